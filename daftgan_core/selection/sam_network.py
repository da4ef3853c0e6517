"""Segment Anything's ViT-B (Kirillov et al., 2023), run straight from the tensors of facebook/sam-vit-base.

Only inference with points and boxes is needed, which is too little to take on a modelling library for.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

HEADS, DECODER_HEADS = 12, 8


class Weights:
    """The tensors below one name."""

    def __init__(self, tensors: dict[str, Tensor], prefix: str = "") -> None:
        self._tensors, self._prefix = tensors, prefix

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self._tensors, f"{self._prefix}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[self._prefix + name]

    def pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"], self[f"{name}.bias"]

    def linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, *self.pair(name))

    def norm(self, name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], *self.pair(name), eps=1e-6)

    def norm_channels(self, name: str, x: Tensor) -> Tensor:
        return self.norm(name, x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)

    def perceptron(self, x: Tensor) -> Tensor:
        return self.linear("proj_out", self.linear("layers.0", self.linear("proj_in", x).relu()).relu())


def embed(weights: Weights, image: Tensor, reached: Callable[[float], None]) -> Tensor:
    """From a standardised square picture, at best 1 x 3 x 1024 x 1024, to 256 features for each 16 px patch."""
    encoder = weights / "vision_encoder"
    x = F.conv2d(image, *encoder.pair("patch_embed.projection"), stride=16)
    x = (x + F.interpolate(encoder["pos_embed"].permute(0, 3, 1, 2), x.shape[2:], mode="area")).permute(0, 2, 3, 1)
    for index in range(12):
        layer = encoder / f"layers.{index}"
        x = x + _attend_in_windows(layer / "attn", layer.norm("layer_norm1", x), lambda: reached(index / 12))  # noqa: B023
        x = x + layer.linear("mlp.lin2", F.gelu(layer.linear("mlp.lin1", layer.norm("layer_norm2", x))))
    neck = encoder / "neck"
    x = neck.norm_channels("layer_norm1", F.conv2d(x.permute(0, 3, 1, 2), neck["conv1.weight"]))
    return neck.norm_channels("layer_norm2", F.conv2d(x, neck["conv2.weight"], padding=1))[0].flatten(1).T


def _attend_in_windows(weights: Weights, x: Tensor, check: Callable[[], None]) -> Tensor:
    grid, reach = x.shape[1], len(weights["rel_pos_h"]) // 2
    side = min(reach + 1, grid)  # 14, or the whole grid
    count = math.ceil(grid / side)
    padded = F.pad(x[0], (0, 0, *(0, count * side - grid) * 2))
    windows = padded.view(count, side, count, side, -1).transpose(1, 2).reshape(count**2, side**2, -1)
    queries, keys, values = weights.linear("qkv", windows).unflatten(2, (3, HEADS, -1)).permute(2, 3, 0, 1, 4)
    steps = torch.arange(side, device=x.device)
    rows, columns = (weights[name][steps[:, None] - steps + reach] for name in ("rel_pos_h", "rel_pos_w"))
    heads = []
    for query, key, value in zip(
        queries, keys, values, strict=True
    ):  # one head at a time takes a twelfth of the memory
        check()
        placed = query.unflatten(1, (side, side))
        bias = (
            torch.einsum("nyxc,ykc->nyxk", placed, rows)[..., None]
            + torch.einsum("nyxc,xkc->nyxk", placed, columns)[..., None, :]
        )
        heads.append(
            F.scaled_dot_product_attention(query[None], key[None], value[None], bias.reshape(1, -1, side**2, side**2))[
                0
            ]
        )
    joined = weights.linear("proj", torch.cat(heads, 2)).view(count, count, side, side, -1).transpose(1, 2)
    return joined.reshape(1, count * side, count * side, -1)[:, :grid, :grid]


def decode(weights: Weights, features: Tensor, points: Tensor, labels: list[int]) -> tuple[Tensor, Tensor]:
    """Return four masks as logits, at a quarter of the picture's side, and how good the network thinks each is.

    `points` are x and y from 0 to 1. A label is 0 off the object, 1 on it, and 2 or 3 for a box's corners.
    """
    prompts, decoder = weights / "prompt_encoder", weights / "mask_decoder"

    def encode(places: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * places - 1) @ weights["shared_image_embedding.positional_embedding"]
        return torch.cat([angles.sin(), angles.cos()], 1)

    marks = encode(points) + torch.cat([prompts[f"point_embed.{label}.weight"] for label in labels])
    filler = [] if 2 in labels else [prompts["not_a_point_embed.weight"]]
    tokens = asked = torch.cat([decoder["iou_token.weight"], decoder["mask_tokens.weight"], marks, *filler])
    grid = math.isqrt(len(features))
    centres = (torch.arange(grid, device=points.device) + 0.5) / grid
    pixels, places = features + prompts["no_mask_embed.weight"], encode(torch.cartesian_prod(centres, centres).flip(1))
    transformer = decoder / "transformer"
    for index in range(2):
        layer = transformer / f"layers.{index}"
        own = tokens + asked if index else tokens
        tokens = layer.norm("layer_norm1", (tokens if index else 0) + _attend(layer / "self_attn", own, own, tokens))
        tokens = layer.norm(
            "layer_norm2",
            tokens + _attend(layer / "cross_attn_token_to_image", tokens + asked, pixels + places, pixels),
        )
        tokens = layer.norm("layer_norm3", tokens + layer.linear("mlp.lin2", layer.linear("mlp.lin1", tokens).relu()))
        pixels = layer.norm(
            "layer_norm4",
            pixels + _attend(layer / "cross_attn_image_to_token", pixels + places, tokens + asked, tokens),
        )
    tokens = tokens + _attend(transformer / "final_attn_token_to_image", tokens + asked, pixels + places, pixels)
    tokens = transformer.norm("layer_norm_final_attn", tokens)
    x = F.conv_transpose2d(pixels.view(1, grid, grid, -1).permute(0, 3, 1, 2), *decoder.pair("upscale_conv1"), stride=2)
    x = F.gelu(
        F.conv_transpose2d(
            F.gelu(decoder.norm_channels("upscale_layer_norm", x)), *decoder.pair("upscale_conv2"), stride=2
        )
    )
    filters = torch.stack([(decoder / f"output_hypernetworks_mlps.{n}").perceptron(tokens[1 + n]) for n in range(4)])
    return torch.einsum("mc,cyx->myx", filters, x[0]), (decoder / "iou_prediction_head").perceptron(tokens[0])


def _attend(weights: Weights, *inputs: Tensor) -> Tensor:
    query, key, value = (
        weights.linear(f"{name}_proj", x).unflatten(1, (DECODER_HEADS, -1)).transpose(0, 1)[None]
        for name, x in zip("qkv", inputs, strict=True)
    )
    return weights.linear("out_proj", F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1))
