"""The processes of one run, when torchrun starts several. Each takes its own batches, and gradients are averaged."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from daftgan_core.errors import DaftganWarning
from daftgan_core.networks.devices import NO_KERNELS, choose_training_device, usable


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader prepares the run and writes files."""
        return self.rank == 0

    def barrier(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def broadcast(self, value: float) -> float:
        """Return the leader's `value`."""
        if self.size == 1:
            return value
        shared = torch.tensor(value, device=self.device)
        distributed.broadcast(shared, 0)
        return float(shared)

    def shared(self, module: nn.Module) -> nn.Module:
        return (
            DistributedDataParallel(module, find_unused_parameters=True, broadcast_buffers=False)
            if self.size > 1
            else module
        )


@contextmanager
def joined(device_name: str) -> Iterator[Team]:
    device = choose_training_device(device_name)
    size = int(os.environ.get("WORLD_SIZE", 1))
    if usable(device) != device:
        warnings.warn(f"{NO_KERNELS}, so the CPU is used", DaftganWarning, stacklevel=1)
        device = usable(device)
    if size == 1:
        yield Team(device)
        return
    if device.type == "cuda":
        torch.cuda.set_device(device := torch.device("cuda", int(os.environ["LOCAL_RANK"])))
    # The others wait while the leader trains the text encoder.
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=timedelta(hours=6))
    try:
        yield Team(device, distributed.get_rank(), size)
    finally:
        distributed.destroy_process_group()
