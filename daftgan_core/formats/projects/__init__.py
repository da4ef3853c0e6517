"""Working files with layers: OpenRaster and PSD."""
