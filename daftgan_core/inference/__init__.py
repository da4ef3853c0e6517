"""The public import path of `Control`."""
