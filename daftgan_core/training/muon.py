"""Muon (Jordan et al., 2024): momentum, made orthogonal. torch's own takes neither convolutions nor a CUDA graph."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
ITERATIONS = 5
STEP_SIZE = 0.2
"""The root mean square of an update at a rate of 1. It is about Adam's, so that the two can share a rate."""


class Muon(torch.optim.Optimizer):
    found_inf: Tensor
    """1 skips the step, as it does fused Adam's."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: Tensor, dtype: torch.dtype) -> None:
        super().__init__(parameters, {"lr": rate})
        self.found_inf = torch.zeros_like(rate)
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        taken = 1 - self.found_inf
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            if not (state := self.state[parameter]):
                state["momentum"] = torch.zeros_like(parameter)
            gradient = parameter.grad.nan_to_num_(0, 0, 0)
            state["momentum"].lerp_(gradient, (1 - MOMENTUM) * taken)
            ahead = gradient.lerp(state["momentum"], MOMENTUM).movedim(1, -1)  # channels last, as it is stored
            matrix = _orthogonal(ahead.flatten(1).to(self._dtype))
            size = group["lr"] * taken * STEP_SIZE * max(matrix.shape) ** 0.5
            parameter.addcmul_(matrix.reshape(ahead.shape).movedim(-1, 1).float(), size, value=-1)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x
