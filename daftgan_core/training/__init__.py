"""Training the networks on a folder of captioned photos."""
