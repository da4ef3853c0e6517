"""Segment Anything's ViT-B (Kirillov et al., 2023), run straight from the tensors of facebook/sam-vit-base.

Only inference with points and boxes is needed, which is too little to take on a modelling library for.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from daftgan_core.selection.objects import SIDE

HEADS, DECODER_HEADS = 12, 8
PATCH = 16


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
    """From a standardised 1 x 3 x H x W picture to rows x columns x 256 features, for each 16 px patch.

    The network was trained on pictures padded to a square. Leaving the padding out changes little and saves its time.
    """
    encoder = weights / "vision_encoder"
    x = F.conv2d(image, *encoder.pair("patch_embed.projection"), stride=PATCH).permute(0, 2, 3, 1)
    x = x + encoder["pos_embed"][:, : x.shape[1], : x.shape[2]]
    for index in range(12):
        layer = encoder / f"layers.{index}"
        x = x + _attend_in_windows(layer / "attn", layer.norm("layer_norm1", x), lambda: reached(index / 12))  # noqa: B023
        x = x + layer.linear("mlp.lin2", F.gelu(layer.linear("mlp.lin1", layer.norm("layer_norm2", x))))
    neck = encoder / "neck"
    x = neck.norm_channels("layer_norm1", F.conv2d(x.permute(0, 3, 1, 2), neck["conv1.weight"]))
    return neck.norm_channels("layer_norm2", F.conv2d(x, neck["conv2.weight"], padding=1))[0].permute(1, 2, 0)


def _attend_in_windows(weights: Weights, x: Tensor, check: Callable[[], None]) -> Tensor:
    (_, height, width, _), reach = x.shape, len(weights["rel_pos_h"]) // 2
    tall, wide = min(reach + 1, height), min(reach + 1, width)  # 14, or the whole grid
    down, across = math.ceil(height / tall), math.ceil(width / wide)
    padded = F.pad(x[0], (0, 0, 0, across * wide - width, 0, down * tall - height))
    windows = padded.view(down, tall, across, wide, -1).transpose(1, 2).reshape(down * across, tall * wide, -1)
    queries, keys, values = weights.linear("qkv", windows).unflatten(2, (3, HEADS, -1)).permute(2, 3, 0, 1, 4)
    rows, columns = (
        weights[name][(steps := torch.arange(side, device=x.device))[:, None] - steps + reach]
        for name, side in (("rel_pos_h", tall), ("rel_pos_w", wide))
    )
    heads = []
    for query, key, value in zip(queries, keys, values, strict=True):  # one head at a time takes little memory
        check()
        placed = query.unflatten(1, (tall, wide))
        by_row, by_column = (
            torch.einsum("nyxc,ykc->nyxk", placed, rows),
            torch.einsum("nyxc,xkc->nyxk", placed, columns),
        )
        bias = (by_row[..., None] + by_column[..., None, :]).reshape(1, -1, tall * wide, tall * wide)
        heads.append(F.scaled_dot_product_attention(query[None], key[None], value[None], bias)[0])
    joined = weights.linear("proj", torch.cat(heads, 2)).view(down, across, tall, wide, -1).transpose(1, 2)
    return joined.reshape(1, down * tall, across * wide, -1)[:, :height, :width]


def decode(weights: Weights, features: Tensor, points: Tensor, labels: list[int]) -> tuple[Tensor, Tensor]:
    """Return four masks as logits, at a quarter of the picture's size, and how good the network thinks each is.

    `points` are x and y, in units of SIDE. A label is 0 off the object, 1 on it, and 2 or 3 for a box's corners.
    """
    prompts, decoder = weights / "prompt_encoder", weights / "mask_decoder"

    def encode(places: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * places - 1) @ weights["shared_image_embedding.positional_embedding"]
        return torch.cat([angles.sin(), angles.cos()], 1)

    marks = encode(points) + torch.cat([prompts[f"point_embed.{label}.weight"] for label in labels])
    filler = [] if 2 in labels else [prompts["not_a_point_embed.weight"]]
    tokens = asked = torch.cat([decoder["iou_token.weight"], decoder["mask_tokens.weight"], marks, *filler])
    rows, columns, _ = features.shape
    centres = [(torch.arange(side, device=points.device) + 0.5) * PATCH / SIDE for side in (rows, columns)]
    pixels = features.flatten(0, 1) + prompts["no_mask_embed.weight"]
    places = encode(torch.cartesian_prod(*centres).flip(1))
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
    x = F.conv_transpose2d(
        pixels.view(1, rows, columns, -1).permute(0, 3, 1, 2), *decoder.pair("upscale_conv1"), stride=2
    )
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
