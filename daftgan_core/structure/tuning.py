"""The structure stage's constants. Lengths are in hole depths: how far its deepest pixel is from its edge.

A *misfit* is a mean difference over the surroundings' own contrast: 0 for a copy, about 1.4 for an unrelated one.
"""

from dataclasses import dataclass


@dataclass
class Tuning:
    depth: float = 24
    """In pixels of the miniature that repeats are looked for in."""
    margin: float = 8
    """How far around the hole they are looked for."""
    least_depth: float = 10
    """In pixels of the photo. A shallower hole is left to the patch search."""
    contrast_floor: float = 4
    """In levels of a byte. It keeps the noise of a plain wall from counting as a misfit."""

    # Looking for repeats.
    scout_size: float = 1.4
    scout_misfit: tuple[float, float] = (0.15, 5)
    """The search goes on if a scout's misfit is below the first, plus the second times the straightness."""
    probe_sizes: tuple[float, ...] = (0.8, 2.4, 4.0)
    probe_spacing: float = 1.2
    """In probe sizes."""
    ring: float = 1.5
    """A known pixel's weight falls by 1/e over this distance from the hole."""
    samples: int = 400
    scales: tuple[tuple[float, float], ...] = (
        *((scale, scale) for scale in (1, 0.87, 1.15, 0.75, 1.33, 0.6, 1.6)),
        *((0.7, 0.9), (1.4, 1.1), (0.55, 0.75), (1.8, 1.35)),  # a wall that recedes narrows faster than it lowers
        *((-scale, scale) for scale in (1, 0.87, 1.15)),
    )
    """Across and down, that a search starts from. A negative one mirrors."""
    starts: int = 24
    kept: int = 4
    """Repeats for each probe, if their misfit is below `worst_kept`."""
    worst_kept: float = 1.0
    damping: float = 0.01
    outlier: float = 20
    least_straightness: float = 0.085
    """Surroundings with fewer straight edges than this are not searched."""

    # What a warp costs, as misfit.
    distortion: float = 0.18
    enlargement: float = 2.0
    mirror: float = 0.05

    # Choosing among them.
    edge_weight: float = 0.75
    """Of differences in gradient, against those in colour."""
    reaches: tuple[float, ...] = (0.15, 0.4, 1.0, 2.5)
    """The misfit in the hole is predicted from that around it, by blurs of these widths."""
    reach_falloff: float = 0.35
    unseen: float = 1.4
    """The misfit of a part of the ring that a copy has nothing for."""
    seam: float = 3.8
    border: float = 0.3
    """Weight of a seam along the hole's border, against one inside it."""
    search_misfit: float = 1.2
    engine_misfit: float = 0.6
    """What it costs to leave a pixel to the patch search, and to an outside engine."""
    easy: float = 0.25
    """That falls where straight lines across the hole disagree by less than this: the patch search does well there."""
    search_seam: float = 0.4
    most_pieces: int = 36
    sameness: float = 0.6
    """What a further variant pays for looking like an earlier one."""


TUNING = Tuning()
