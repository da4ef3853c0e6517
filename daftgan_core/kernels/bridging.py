"""Straight lines across a hole."""

import cython
from cython.cimports.daftgan_core.kernels.arrays import Floats2, Floats3
from cython.cimports.libc.math import cosf, floorf, pi, powf, sinf, sqrtf

LINES = cython.declare(cython.const[cython.int], 16)
TINT = cython.declare(cython.const[cython.float], 16)

# Where a line leaves the hole, and the pixel after that. `nearness` is 1 over the distance, or 0 at the picture's edge.
End = cython.struct(y=cython.int, x=cython.int, past_y=cython.int, past_x=cython.int, nearness=cython.float)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _nearest(place: cython.float) -> cython.int:
    return cython.cast(cython.int, floorf(place + cython.cast(cython.float, 0.5)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _walk(depth: Floats2, y: cython.int, x: cython.int, down: cython.float, across: cython.float) -> End:
    end = cython.declare(End)
    end.y = end.past_y = y
    end.x = end.past_x = x
    end.nearness = 0
    distance: cython.float = 0
    while depth[end.y, end.x] > 0:
        distance += floorf(depth[end.y, end.x] - 1) if depth[end.y, end.x] > 2.5 else 1
        next_y, next_x = _nearest(y + distance * down), _nearest(x + distance * across)
        if not (0 <= next_y < depth.shape[0] and 0 <= next_x < depth.shape[1]):
            return end
        end.y, end.x = next_y, next_x
    end.past_y = min(max(_nearest(end.y + down), 0), depth.shape[0] - 1)
    end.past_x = min(max(_nearest(end.x + across), 0), depth.shape[1] - 1)
    end.nearness = 1 / distance
    return end


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _behind(image: Floats3, depth: Floats2, y: cython.int, x: cython.int, end: End) -> cython.p_float:
    """A colour from further behind the `end` of a line that has only one, if it is much the same.

    Otherwise a tint along the photo's very edge would be drawn out into a band.
    """
    colour = cython.address(image[end.y, end.x, 0])
    share = min(0.5, 4 * end.nearness)
    far_y, far_x = _nearest(end.y + share * (end.y - y)), _nearest(end.x + share * (end.x - x))
    if not (0 <= far_y < depth.shape[0] and 0 <= far_x < depth.shape[1]) or depth[far_y, far_x] > 0:
        return colour
    for c in range(3):
        if abs(image[far_y, far_x, c] - colour[c]) > TINT:
            return colour
    return cython.address(image[far_y, far_x, 0])


def bridge(
    image: Floats3,
    doubt: Floats2,
    smooth: Floats3,
    tensor: Floats3,
    depth: Floats2,
    favoured: cython.float,
    angle: cython.float,
    first: cython.int,
    last: cython.int,
) -> None:
    """Fill `image`, wherever `depth` is above 0, from the ends of the lines through each pixel.

    A line counts for more when it is short, when `smooth` is alike at its ends, when it runs along the edges there, and
    by `favoured` when it is at `angle`. `tensor` holds the yy, xy and xx products of the gradient. `doubt` gets the
    variance, by the same weights, of the colours at the ends.
    """
    channels = image.shape[2]
    sines = cython.declare(cython.float[16])
    cosines = cython.declare(cython.float[16])
    favour = cython.declare(cython.float[16])
    sums = cython.declare(cython.double[8])
    ends = cython.declare(End[2])
    for line in range(LINES):
        sines[line], cosines[line] = sinf(line * pi / LINES), cosf(line * pi / LINES)
        favour[line] = 1 + favoured * powf(cosf(line * pi / LINES - angle), 16)
    with cython.nogil:
        for y in range(first, last):
            for x in range(image.shape[1]):
                if depth[y, x] == 0:
                    continue
                squares: cython.double = 0
                total: cython.double = 0
                for c in range(channels):
                    sums[c] = 0
                for line in range(LINES):
                    down, across = sines[line], cosines[line]
                    ends[0] = _walk(depth, y, x, down, across)
                    ends[1] = _walk(depth, y, x, -down, -across)
                    both = ends[0].nearness + ends[1].nearness
                    if both == 0:
                        continue
                    crossing: cython.float = 0
                    for side in range(2):
                        j = cython.address(tensor[ends[side].y, ends[side].x, 0])
                        along = j[0] * down * down + 2 * j[1] * down * across + j[2] * across * across
                        crossing += ends[side].nearness * (along + 2) / (j[0] + j[2] + 4)
                    gap: cython.float = 0
                    for c in range(3):
                        step = smooth[ends[0].past_y, ends[0].past_x, c] - smooth[ends[1].past_y, ends[1].past_x, c]
                        gap += step * step / 3
                    unlike = sqrtf(gap) + 8 if ends[0].nearness * ends[1].nearness > 0 else 32
                    weight: cython.double = both / unlike / (crossing / both + 0.1)
                    weight = weight * weight * weight * favour[line] / both
                    for side in range(2):
                        if ends[side].nearness == 0:
                            continue
                        colour = cython.address(image[ends[side].y, ends[side].x, 0])
                        if ends[1 - side].nearness == 0:
                            colour = _behind(image, depth, y, x, ends[side])
                        share = weight * ends[side].nearness
                        for c in range(channels):
                            sums[c] += share * colour[c]
                        for c in range(3):
                            squares += share * colour[c] * colour[c]
                        total += share
                if total > 0:
                    for c in range(channels):
                        image[y, x, c] = sums[c] / total
                    for c in range(3):
                        squares -= sums[c] * sums[c] / total
                    doubt[y, x] = max(squares / total / 3, 0)
