"""DAFT-GAN. `config`, `vocabulary` and `header` import no torch."""
