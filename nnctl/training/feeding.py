"""Copy each run's rows into a workspace."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from nnctl.arrays import Array
from nnctl.data.dataset import Selection
from nnctl.data.encoding.encoding import EncodedRows
from nnctl.engine.network import Network
from nnctl.engine.workspace import Workspace


def thinned(rows: Array, most: int) -> Array:
    """Every row, or every second, or every third…, so as to leave at most so many."""
    return rows[:: math.ceil(len(rows) / most)]


class Feed:
    """One split's rows for every run of a stack. Runs that share their rows share one copy."""

    def __init__(self, network: Network, by_run: Sequence[Selection]) -> None:
        self.network = network
        self.runs = len(by_run)
        self.count = len(by_run[0].rows)
        distinct = {id(each.encoded): each.encoded for each in by_run}
        parts = list(distinct.values())
        starts = dict(zip(distinct, accumulate(map(len, parts), initial=0), strict=False))
        # (runs, count): where each run's rows are in `rows`.
        self.index = np.array([starts[id(each.encoded)] + each.rows for each in by_run])
        self.rows = parts[0]
        if len(parts) > 1:
            weights = [rows.weights for rows in parts if rows.weights is not None]
            self.rows = EncodedRows(
                np.concatenate([rows.all_inputs() for rows in parts]),
                np.concatenate([rows.targets for rows in parts]),
                np.concatenate(weights) if weights else None,
            )

    @classmethod
    def of_all(cls, network: Network, encoded: EncodedRows, runs: int = 1) -> "Feed":
        return cls(network, [Selection(encoded, np.arange(len(encoded)))] * runs)

    def repeated(self, times: int) -> "Feed":
        return Feed(self.network, [Selection(self.rows, rows) for rows in self.index] * times)

    @property
    def has_targets(self) -> bool:
        return self.rows.targets.size > 0

    def positions(self, most: int | None = None) -> Array:
        """(runs, rows): every row, or at most so many, evenly spaced."""
        count = min(self.count, most or self.count)
        return self.index[:, np.arange(count) * self.count // count]

    def workspace(self, rows: int, *, is_training: bool = False) -> Workspace:
        weighted = self.rows.weights is not None
        return Workspace(
            self.network,
            self.runs,
            rows,
            targets=self.has_targets,
            weighted=weighted,
            is_training=is_training,
            may_be_lean=is_training,
        )

    def load(self, batch: Workspace, positions: Array) -> None:
        rows = self.rows
        rows.take_inputs(positions, batch.input_rows)
        rows.targets.take(positions, 0, batch.target_rows, "clip")
        if rows.weights is not None:
            rows.weights.take(positions, 0, batch.row_weights, "clip")
