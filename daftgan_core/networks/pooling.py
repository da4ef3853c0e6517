"""Adaptive average pooling that runs on every device."""

import torch
from torch import Tensor


def pooled(x: Tensor, height: int, width: int | None = None) -> Tensor:
    """As `adaptive_avg_pool2d`, which Apple's MPS has only for sizes that divide."""
    width = width or height
    if x.shape[2] % height == x.shape[3] % width == 0:
        return torch.nn.functional.adaptive_avg_pool2d(x, (height, width))
    with torch.autocast(x.device.type, enabled=False):
        return _shares(x, x.shape[2], height) @ x @ _shares(x, x.shape[3], width).T


def _shares(like: Tensor, length: int, count: int) -> Tensor:
    """A row for each output, with the weight of each input in it."""
    outputs = torch.arange(count, device=like.device)[:, None]
    inputs = torch.arange(length, device=like.device)
    inside = ((inputs + 1) * count > outputs * length) & (inputs * count < (outputs + 1) * length)
    return (inside / inside.sum(1, keepdim=True)).to(like.dtype)
