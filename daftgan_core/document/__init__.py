"""Layers, and edits that undo."""
