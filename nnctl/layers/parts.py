"""Large values are worked a part at a time, so that a part stays in the cache and threads share."""

import copy
import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from nnctl.layers.protocol import Kernel
from nnctl.layers.values import LayerValues

_Values = TypeVar("_Values", bound=LayerValues)
# In numbers. With smaller parts, threads would mostly wait for their turn at the interpreter.
_LEAST_SHARED = 200_000
_PART = 1_000_000
_BUFFERS = ("net", "activated", "out", "mask", "out_gradient", "upstream", "delta", "slope")


def slices(length: int, size: int) -> list[slice]:
    """Of an axis, for an array of that many numbers in all. An even count suits two threads."""
    count = min(length, 2 * math.ceil(size / _PART / 2)) if size >= _LEAST_SHARED else 1
    # The longer ones come first, so that threads which take turns get equally many of them.
    each, longer = divmod(length, count)
    edges = [part * each + min(part, longer) for part in range(count + 1)]
    return [slice(start, end) for start, end in pairwise(edges)]


def part_of(values: _Values, axis: int, part: slice) -> _Values:
    """Views of its buffers, which an activation can work on."""
    view = copy.copy(values)
    for name in _BUFFERS:
        buffer = getattr(values, name)
        if buffer is not None:
            setattr(view, name, buffer[(slice(None),) * axis + (part,)])
    # Every part reads the same zeros, which then stay in the cache.
    view.zeros = values.zeros.ravel()[: view.net.size].reshape(view.net.shape)
    return view


class KernelInParts(Kernel):
    def share(self, work: Callable[[Any], object], parts: Sequence[Any]) -> None:
        if self.pool and len(parts) > 1:
            self.pool.map(work, parts)
        else:
            for part in parts:
                work(part)

    def activate(self, part: LayerValues) -> None:
        if not part.is_plain:
            self.activation.forward(part)
        if part.mask is not None:
            np.multiply(part.activated, part.mask, part.out)
