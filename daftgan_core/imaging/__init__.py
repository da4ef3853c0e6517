"""Pixels, colour, masks and geometry."""
