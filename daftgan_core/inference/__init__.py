"""A fill: windows, guide, detail, blend."""
