"""Share work among threads, without changing a digit of the result.

BLAS's own threads would change the last digits with their number, and they spin while they wait,
which ruins a busy machine. Here work is cut into pieces by its size alone, and threads sleep.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np

from nnctl.arrays import Array

# In multiplications. Less than this is done before a thread has woken.
_LEAST_PIECE = 10_000_000
_MOST_PIECES = 8


def piece_count(multiplications: int) -> int:
    """A power of two, which the usual numbers of cores share evenly."""
    count = 1
    while count < _MOST_PIECES and multiplications >= 2 * count * _LEAST_PIECE:
        count *= 2
    return count


def even_slices(length: int, count: int) -> list[slice]:
    edges = [length * index // count for index in range(count + 1)]
    return [slice(start, end) for start, end in pairwise(edges)]


class _Helper:
    """A thread. Twice in every step, an executor's futures would cost a tenth of the time."""

    def __init__(self) -> None:
        from queue import SimpleQueue
        from threading import Thread

        self.tasks: SimpleQueue[tuple[Callable[[Any], Any], Sequence[Any]] | None] = SimpleQueue()
        self.results: SimpleQueue[list[Any] | BaseException] = SimpleQueue()
        Thread(target=self._serve, daemon=True).start()

    @np.errstate(all="ignore")
    def _serve(self) -> None:
        for work, items in iter(self.tasks.get, None):
            try:
                self.results.put([work(item) for item in items])
            except BaseException as error:
                self.results.put(error)

    def result(self) -> list[Any]:
        result = self.results.get()
        if isinstance(result, BaseException):
            raise result
        return result


class ThreadPool:
    """The calling thread and its helpers, if it has any. `pieces` is how a gradient is cut."""

    def __init__(self, pieces: int = 1) -> None:
        self.pieces = pieces
        self._helpers: list[_Helper] = []

    @contextmanager
    def on_threads(self, threads: int) -> Iterator[None]:
        self._helpers = [_Helper() for _ in range(threads - 1)]
        try:
            yield
        finally:
            while self._helpers:
                self._helpers.pop().tasks.put(None)

    def map(self, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        if not self._helpers:
            return list(map(work, items))
        helpers = self._helpers[: len(items) - 1]
        threads = len(helpers) + 1
        for turn, helper in enumerate(helpers, 1):
            helper.tasks.put((work, items[turn::threads]))
        results = list(items)
        results[::threads] = map(work, items[::threads])
        for turn, helper in enumerate(helpers, 1):
            results[turn::threads] = helper.result()
        return results

    def matmul(self, left: Array, right: Array, out: Array) -> None:
        def some_rows(part: slice) -> None:
            np.matmul(left[:, part], right, out[:, part])

        def some_columns(part: slice) -> None:
            np.matmul(left, right[..., part], out[..., part])

        def some_terms(part: slice) -> Array:
            summed: Array = left[..., part] @ right[:, part]
            return summed

        _, rows, columns = out.shape
        terms = left.shape[2]
        count = piece_count(rows * columns * terms)
        # Along the longest side, so that the pieces have the least to read twice.
        if count == 1:
            np.matmul(left, right, out)
        elif terms > count * max(rows, columns):
            first, second, *others = self.map(some_terms, even_slices(terms, count))
            np.add(first, second, out)
            for each in others:
                out += each
        elif rows >= columns:
            self.map(some_rows, even_slices(rows, count))
        else:
            self.map(some_columns, even_slices(columns, count))
