"""Separated mask convolution: equations 1 to 4. Masks are 1 in the hole."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def update_mask(hole: Tensor, kernel: int, stride: int, padding: int) -> Tensor:
    """Equation 4: a feature is valid when any pixel that it was computed from is."""
    return -F.max_pool2d(-hole, kernel, stride, padding)


class MaskNorm(nn.Module):
    """Group normalisation in which the valid region and the hole each have their own statistics."""

    def __init__(self, channels: int, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.scale = nn.Parameter(torch.ones(2, channels))
        self.shift = nn.Parameter(torch.zeros(2, channels))

    def forward(self, x: Tensor, hole: Tensor) -> Tensor:
        count, channels, height, width = x.shape
        with torch.autocast(x.device.type, enabled=False):  # sums of squares overflow half precision
            pixels = x.float().flatten(2).transpose(1, 2)  # N, HW, C
            regions = torch.cat([1 - hole, hole], 1).float().flatten(2)  # N, 2, HW
            shares = regions / regions.sum(2, keepdim=True).clamp_min(1)
            mean, square = (self._by_group(shares @ values) for values in (pixels, pixels.square()))  # N, 2, C
            scale = self.scale * ((square - mean.square()).clamp_min(0) + 1e-3).rsqrt()
            spread = regions.transpose(1, 2)
            normalised = torch.addcmul(spread @ (self.shift - mean * scale), pixels, spread @ scale)
        return normalised.to(x.dtype).view(count, height, width, channels).permute(0, 3, 1, 2)

    def _by_group(self, means: Tensor) -> Tensor:
        grouped = means.unflatten(2, (self.groups, -1))
        return grouped.mean(3, keepdim=True).expand_as(grouped).flatten(2)


class SmcBlock(nn.Module):
    """One encoder step. The first keeps its size and is linear; the others halve it.

    With `separate` off this is the ablation's plain block: one convolution and one set of statistics.
    """

    def __init__(self, inputs: int, outputs: int, groups: int, first: bool, separate: bool = True) -> None:
        super().__init__()
        self.geometry = (3, 1, 1) if first else (4, 2, 1)
        self.valid = nn.Conv2d(inputs, outputs, *self.geometry)
        self.invalid = nn.Conv2d(inputs, outputs, *self.geometry) if separate else None
        self.norm = None if first else MaskNorm(outputs, groups)

    def forward(self, x: Tensor, hole: Tensor) -> tuple[Tensor, Tensor]:
        updated = update_mask(hole, *self.geometry)
        if self.invalid is None:
            x = self.valid(x)
            region = torch.zeros_like(updated)
        else:
            inside = x * hole.to(x.dtype)
            valid = self.valid(x - inside)
            x = torch.lerp(valid, self.invalid(inside), updated.to(valid.dtype))
            region = updated
        return (x if self.norm is None else F.silu(self.norm(x, region))), updated
