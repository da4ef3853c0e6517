"""The constants of edges and repeats. Lengths are in hole depths: how far its deepest pixel is from its edge.

A *misfit* is a mean difference over the surroundings' own contrast: 0 for a copy, about 1.4 for an unrelated one.
"""

from dataclasses import dataclass
from typing import NamedTuple


class CarryingCost(NamedTuple):
    """The misfit of a carried pixel: a `base`, and weights for the measures in `strips.Carried`."""

    base: float
    distance: float
    change: float
    gap: float
    edge_worth: float
    """Taken off on an edge, so that it goes on until it meets another."""
    vote: float
    """How much a piece pays for lacking such an edge."""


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

    trusted_straightness: tuple[float, float] = (0.085, 0.14)
    trusted_ruling: tuple[float, float] = (0.7, 0.85)
    least_trust: float = 0.3
    """Over either range, trust in edges goes from 0 to 1. With no more than this, none is carried."""

    # Finding the edges that enter a hole.
    edge_margin: float = 2.2
    edge_noise: float = 1.5
    """The line detector's bound on a gradient's error, in levels of a byte."""
    distant_vote: float = 0.15
    """What an edge that does not enter the hole counts for, in choosing vanishing points."""
    nearest_vanishing: float = 1.0
    """In lengths of the hole. Nearer to it, the rails crowd too much."""

    # Carrying them. Differences are in levels of a byte.
    unseen_change: float = 10
    """The change that is assumed along a rail that does not show."""
    wavering: float = 1.2
    """An edge's step counts less by this many times its spread along the rail."""
    clear_edge: float = 8
    least_edge: float = 2.5
    """A step counts as an edge in the choice from about the first, and is laid from the second."""
    longest_edge: float = 3.2
    most_slip: float = 2
    """In pixels of the miniature: how far an edge's two ends may be out of line."""
    most_grain: float = 12
    one_sided = CarryingCost(base=0.2, distance=0.15, change=0.67, gap=1, edge_worth=1, vote=0.8)
    two_sided = CarryingCost(base=0, distance=0.1, change=1, gap=0.5, edge_worth=0.1, vote=2)
    curved: float = 0.2

    # Choosing among the edges.
    edge_contrast: float = 10
    """Added to the surroundings' contrast, before differences are divided by it."""
    edge_border: float = 10
    edge_seam: float = 1.1
    edge_sameness: float = 0.2
    bad_seam: float = 12
    seam_gap: int = 3
    """Nothing is laid within this many pixels of the miniature of a seam with a step of over `bad_seam`."""

    # Choosing among the pieces.
    edge_weight: float = 0.75
    """Of differences in gradient, against those in colour."""
    reaches: tuple[float, ...] = (0.15, 0.4, 1.0, 2.5)
    """The misfit in the hole is predicted from that around it, by blurs of these widths."""
    reach_falloff: float = 0.35
    unseen: float = 1.4
    """The misfit of a part of the ring that a copy has nothing for."""
    most_shift: float = 50
    """Of colour, in levels of a byte, that a piece is forgiven."""
    consensus: float = 0.15
    """Weight of a piece's difference from what the good ones agree on. It keeps one-off things out."""
    seam: float = 3.8
    border: float = 0.3
    """Weight of a seam along the hole's border, against one inside it."""
    search_misfit: float = 1.2
    engine_misfit: float = 0.6
    """What it costs to leave a pixel to the patch search, and to an outside engine."""
    easy: float = 0.3
    """That falls where straight lines across the hole disagree by less than this: the patch search does well there."""
    busy: float = 15
    leaving: tuple[tuple[float, float], tuple[float, float]] = ((0, 0.6), (0.4, 1.1))
    """As the share of the surroundings with gradients over `busy` goes through the first range, that cost is
    multiplied by the second."""
    search_seam: float = 0.4
    most_pieces: int = 36
    sameness: float = 0.6
    """What a further variant pays for looking like an earlier one."""


TUNING = Tuning()
