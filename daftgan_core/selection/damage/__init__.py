"""Dust, hairs, scratches and cracks on a scan."""
