"""Limits that the library enforces and its front ends offer. Importing this loads nothing else."""

MOST_WIDENING = 2_000
"""Pixels by which a mask may be grown or feathered."""
MOST_SEED = 2**63 - 1
MOST_STEPS = 500
"""Of a diffusion model, as is the guidance."""
MOST_GUIDANCE = 50
