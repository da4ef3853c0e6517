"""What every step of a fill is. fill/plan.py lists them for each window."""

from daftgan_core.imaging.window import Window
from daftgan_core.inference.control import Control


class Step:
    """Takes a window, and returns it with less of its hole left, or with a drawing for what is left.

    A step is made for one window. It never changes the arrays that it is given, and is skipped once the hole is filled.
    """

    name = ""
    """What a plan calls it."""
    slow = False
    """Whether `apply` takes seconds. It then runs alone, and reports its own progress."""

    def prepare(self, window: Window, control: Control) -> Window:
        """Do what is the same for every seed. All of a plan's steps are prepared before any is applied."""
        return window

    def apply(self, window: Window, seed: int, control: Control) -> Window:
        """Do the rest, for one variant. Other windows may be at this on other threads."""
        return window
