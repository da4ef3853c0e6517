"""What dragging on the canvas does."""
