"""Labelling a grid by graph cuts: alpha expansion (Boykov, Veksler and Zabih, 2001), over push-relabel."""

import cython
import numpy as np
from cython.cimports.daftgan_core.kernels.arrays import Floats1, Floats2, Floats3, Ints1, Ints2


@cython.final
@cython.cclass
class Labeller:
    """Finds the `labels` with the least sum of `costs`, and of seams: what neighbours' `colours` differ by.

    `costs` is labels x nodes, and `colours` labels x nodes x channels. `neighbours` is nodes x 4, with -1 for none;
    sides 0 and 1 are opposite, as are 2 and 3.
    """

    _costs: Floats2
    _colours: Floats3
    _neighbours: Ints2
    _labels: Ints1
    _room: Ints2  # what may still flow from each node, to each side
    _excess: Ints1  # what a node holds, or if negative what it may still pass to the sink
    _change: Floats1  # how far each node's colour would move under the label being tried
    _height: Ints1
    _queue: Ints1
    _count: cython.int
    _reached: cython.int  # the length of the queue

    def __init__(self, costs: Floats2, colours: Floats3, neighbours: Ints2, labels: Ints1) -> None:
        self._costs = costs
        self._colours = colours
        self._neighbours = neighbours
        self._labels = labels
        self._count = labels.shape[0]
        self._room = np.zeros((self._count, 4), np.int32)
        self._excess = np.zeros(self._count, np.int32)
        self._change = np.zeros(self._count, np.float32)
        self._height = np.zeros(self._count, np.int32)
        self._queue = np.zeros(self._count, np.int32)

    def expand(self, label: cython.int) -> int:
        """Give `label` to the nodes where that lowers the sum most. Return how many they are."""
        changed: cython.int = 0
        with cython.nogil:
            self._build(label)
            while self._measure_heights():
                for _ in range(4):
                    self._push()
            for node in range(self._count):
                if self._height[node] < self._count and self._labels[node] != label:
                    self._labels[node] = label
                    changed += 1
        return changed

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _apart(self, node: cython.int, a: cython.int, b: cython.int) -> cython.float:
        """How much the colours of two labels differ at a node."""
        total: cython.float = 0
        for c in range(self._colours.shape[2]):
            total += abs(self._colours[a, node, c] - self._colours[b, node, c])
        return total

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _build(self, label: cython.int) -> cython.void:
        """Nodes that end on the sink's side take the label."""
        for node in range(self._count):
            mine = self._labels[node]
            self._excess[node] = cython.cast(cython.int, self._costs[label, node] - self._costs[mine, node])
            self._change[node] = self._apart(node, mine, label)
        for node in range(self._count):
            mine = self._labels[node]
            for side in range(0, 4, 2):
                other = self._neighbours[node, side]
                if other < 0:
                    continue
                # The seam between them as it is now, if only the other takes the label, and if only this one does.
                theirs = self._labels[other]
                now: cython.int = 0
                if_other = if_node = cython.cast(cython.int, self._change[node] + self._change[other])
                if mine != theirs:
                    now = cython.cast(cython.int, self._apart(node, mine, theirs) + self._apart(other, mine, theirs))
                    if_other = cython.cast(cython.int, self._change[node] + self._apart(other, mine, label))
                    if_node = cython.cast(cython.int, self._apart(node, label, theirs) + self._change[other])
                both = max(if_other + if_node - now, 0)
                shift = if_node - now - both // 2
                self._excess[node] += shift
                self._excess[other] -= shift + now
                self._room[node, side] = both - both // 2
                self._room[other, side + 1] = both // 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _measure_heights(self) -> cython.bint:
        """Count each node's steps to the sink, breadth first. Return whether any excess can still get there."""
        length: cython.int = 0
        for node in range(self._count):
            self._height[node] = self._count
            if self._excess[node] < 0:
                self._height[node] = 0
                self._queue[length] = node
                length += 1
        flows: cython.bint = False
        done: cython.int = 0
        while done < length:
            node = self._queue[done]
            done += 1
            for side in range(4):
                other = self._neighbours[node, side]
                if other >= 0 and self._height[other] == self._count and self._room[other, side ^ 1] > 0:
                    self._height[other] = self._height[node] + 1
                    self._queue[length] = other
                    length += 1
                    flows |= self._excess[other] > 0
        self._reached = length
        return flows

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def _push(self) -> cython.void:
        """Move excess downhill, from the highest node to the lowest. A node that is stuck rises."""
        for n in range(self._reached - 1, -1, -1):
            node = self._queue[n]
            if self._excess[node] <= 0:
                continue
            lowest: cython.int = self._count
            for side in range(4):
                other = self._neighbours[node, side]
                if other < 0 or self._room[node, side] == 0:
                    continue
                if self._height[other] < self._height[node]:
                    flow = min(self._excess[node], self._room[node, side])
                    self._room[node, side] -= flow
                    self._room[other, side ^ 1] += flow
                    self._excess[node] -= flow
                    self._excess[other] += flow
                if self._room[node, side]:
                    lowest = min(lowest, self._height[other])
            if self._excess[node]:
                self._height[node] = lowest + 1
