"""Training the two small networks that mark damage and letters. Each learns from marks drawn on ordinary photos."""
