"""The detail stage: a hole at full size, from the photo's own texture and an engine's picture. No torch."""
