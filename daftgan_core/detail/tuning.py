"""The detail stage's constants. benchmarks/removal.py measures them; a change should be checked on other photos too."""

from dataclasses import dataclass


@dataclass
class Tuning:
    # What patches are compared on.
    chroma: float = 2.5
    """Weight of colour against brightness."""
    most_gain: float = 2.0
    grain: float = 5.0
    """Weight of the contrast at full size."""
    texture: float = 5.0
    """Weight of each coarser level's own contrast."""

    # Where the pyramid stops.
    start_depths: tuple[float, float] = (6.0, 20.0)
    """Synthesis starts where no hole pixel is deeper than this: at full size, or else at a coarser level. Any coarser,
    and a patch is too large to fit beside the hole, where the best sources are."""
    smallest: int = 24
    enough: float = 0.125
    """A coarse pixel is known when this share of it is."""
    variety: float = 0.6
    """A level must keep this share of the full-size level's usable patches."""

    # The layout that coarse levels are drawn toward.
    layout_side: int = 200
    leanings: tuple[tuple[float, float], ...] = ((4, 0), (4, 90), (6, 30), (6, -30))
    """For successive variants: how much more a line counts in bridging the hole, and at what angle. The first is
    horizontal, since horizons are the commonest long edges."""
    given_layout: float = 0.7
    """How far it goes from the bridges toward the carried edges' picture."""
    tolerance: float = 4.0
    tolerance_doubt: float = 1.5
    tolerance_texture: float = 0.1
    """The fill is drawn back when it strays from the layout by more than the first, plus the others times the bridges'
    spread and the contrast. That keeps a neighbour's leg or a cloud from being copied into plain ground."""
    hold_texture: float = 0.35
    """How much of a fall in contrast a round makes up: averaging drifts toward haze."""
    plain_hold: float = 0.7
    plain: float = 40.0
    """In an extension, the tolerance shrinks by up to the first where the texture is below the second."""
    hold_area: int = 20_000
    """Levels with a larger hole than this are left free."""

    # A trusted guide.
    trusted_tolerance: float = 2.0
    flat_guide: float = 0.35
    """A guide is read at half its size while it has less than this share of the photo's contrast there."""
    coarsest_guide: int = 64

    # A guide that only steers.
    steered_tolerance: float = 30.0
    label_weight: float = 60.0
    """How far apart a patch on the subject and one off it are, in levels of a byte."""
    hold_label: float = 0.3
    most_oblong: float = 1.6
    """A subject that is no longer than this, for its width, is also copied from mirrored and turned."""
    symmetries: int = 3
    copy_penalty: float = 1.0
    """Extra cost, as a share, of a source in such a copy."""

    # Colours that the photo lacks. Distances are in levels of a byte.
    foreign: tuple[float, float] = (45.0, 65.0)
    """A colour is dyed in from the first of these distances from the photo's, and fully at the second."""
    same_colour: float = 60.0
    most_shading: float = 0.25
    """The spread of the logarithm of brightness in dyed texture."""

    # The search. Distances are in units of the hole's width.
    near_y: float = 2.2
    near_x: float = 1.1
    reuse_penalty: float = 0.45
    """Extra cost, as a share, for each time that a source's pixels are already used."""
    most_reuse: int = 120
    base: float = 0.5
    """Share of the median cost that every patch pays. Without it a flat source matches for nothing, however used."""
    coherence: float = 0.8
    """Share of its cost that a patch pays for continuing its neighbour's source."""

    # The vote.
    most_bias: float = 40.0
    """A source is shifted to its target's mean colour, by up to this much. Any less than the whole step would cut an
    edge into a clear sky, where sources from its two sides meet."""
    least_bias: float = 4.0
    hazy: float = 14.0
    """The limit is half way down to `least_bias` where the bridges' spread is this large."""
    inward: float = 1.7
    """At coarse levels a patch's vote falls by this factor for each pixel that it lies deeper in the hole."""
    inward_pitch: int = 2
    misfit: float = 3.0
    """A patch's vote falls by 1/e when its cost is this many times the upper quartile."""
    taper: float = 4.0

    areas: tuple[int, ...] = (8_000, 80_000, 250_000)
    """Hole areas, in a level's own pixels, at which the grid of patches thins from every pixel to every fourth."""
    rounds: tuple[int, ...] = (12, 10, 6, 3)
    """Of search and vote, at each of those pitches."""
    thin_pitch: int = 2
    thin_rounds: tuple[int, int] = (2, 3)
    """At a thin hole's full size, and at the level that it starts from."""
    thin_reach: int = 64
    """How far a thin hole's patches look for sources."""
    last_tapers: tuple[float, ...] = (0.5, 0.8, 0.9, 1.1)
    """The last vote is this narrow: a wider one smooths the grain away, and a narrower one leaves edges ragged."""


TUNING = Tuning()
