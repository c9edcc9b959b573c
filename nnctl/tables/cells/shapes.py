"""Texts that differ only in their digits have one shape, so a pattern is tried once for all."""

from collections.abc import Sequence

import numpy as np

from nnctl.arrays import Array
from nnctl.tables.cells.distinct import factorize

_DIGITS_AS_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


def shapes_of(texts: Sequence[str]) -> list[str]:
    """Such as 1111-11-11. The texts are translated as one, which is several times as fast."""
    shapes = _shape("\0".join(texts)).split("\0")
    # A text may hold the separator itself.
    return shapes if len(shapes) == len(texts) else list(map(_shape, texts))


def _shape(text: str) -> str:
    return text.encode(errors="replace").translate(_DIGITS_AS_ONES).decode()


def by_shape(texts: Sequence[str]) -> dict[str, Array]:
    """The texts' positions under each shape."""
    numbers, shapes = factorize(shapes_of(texts))
    ends = np.cumsum(np.bincount(numbers))
    positions = np.split(np.argsort(numbers, stable=True), ends)[:-1]
    return dict(zip(shapes, positions, strict=True))
