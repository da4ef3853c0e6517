"""DAFT-GAN Fill for Krita 5 and 6: a docker."""
