"""How a caller follows, stops and limits a fill."""

from daftgan_core.tasks import Control

__all__ = ["Control"]
