"""DAFT-GAN as an engine. `engine` and `reading` import no torch."""
