"""What a column says about the target that the other columns do not, on a sample of the rows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.labels import NONE

_MOST_ROWS = 20_000
_MOST_CELLS = 1_000_000
_FEWEST_SAMPLED = 2_000
_MOST_TERMS = 150
_MOST_LEVELS = 9
_MOST_CLASSES = 10
_MOST_DEVIATIONS = 2.5
_PENALTY = 1.0


def cell_values(column: Column, rows: Array | None = None) -> Array:
    """Numbers, or a code for each text. A missing cell is NaN."""
    if column.is_numeric:
        return column.numbers() if rows is None else column.numbers()[rows]
    # Rows are taken first, since putting every id of a long table in order is slow.
    labels = column.labels() if rows is None else column.take(rows).labels()
    return np.where(labels.codes == NONE, np.nan, labels.codes)


def codes_of(values: Array) -> Array:
    """From 0, in rising order. Missing values share the last."""
    return np.unique(values, return_inverse=True)[1]


class Effect(NamedTuple):
    """A one-way analysis of variance."""

    share: float  # of the variance, that lies between the groups: the intraclass correlation
    z: float  # how many standard errors that is above chance
    smoothness: float  # the correlation of neighbouring groups' effects


def group_effect(groups: Array, outcomes: Array) -> Effect:
    """`groups` count from 0, and some repeat. `outcomes` is (rows, outputs)."""
    sizes = np.bincount(groups)
    # A few far rows that happen not to repeat would pass for an effect.
    outcomes = outcomes - outcomes.mean(0)
    farthest = _MOST_DEVIATIONS * outcomes.std(0)
    outcomes = outcomes.clip(-farthest, farthest)
    outcomes -= outcomes.mean(0)
    means = np.column_stack([np.bincount(groups, each) / sizes for each in outcomes.T])
    between_df, within_df = len(sizes) - 1, len(groups) - len(sizes)
    between = float(sizes @ (means**2).sum(1)) / between_df
    within = float(((outcomes - means[groups]) ** 2).sum()) / within_df
    if between <= within:
        return Effect(0.0, 0.0, 0.0)
    variance = (between - within) / sizes.mean()
    z = np.log(between / max(within, 1e-12 * between)) / np.sqrt(2 / between_df + 2 / within_df)
    weights = np.sqrt(sizes[1:] * sizes[:-1])
    covariance = np.average((means[1:] * means[:-1]).sum(1), weights=weights)
    return Effect(variance / (variance + within), float(z), float(covariance / variance))


class RowSample:
    """Different rows that have a target, in the file's order. Nothing is read until it is used."""

    def __init__(self, inputs: list[Column], target: Column, *, has_classes: bool) -> None:
        self.inputs = inputs
        self.has_classes = has_classes
        self._target = target

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        """The rows' places, and their cells with the target last."""
        target = cell_values(self._target)
        rows = np.flatnonzero(~np.isnan(target))
        most = int(np.clip(_MOST_CELLS // (len(self.inputs) + 1), _FEWEST_SAMPLED, _MOST_ROWS))
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        cells = np.column_stack([*(cell_values(each, rows) for each in self.inputs), target[rows]])
        # Copies of a row would make each of its cells look like an id.
        whole_rows = cells.view(f"V{cells.strides[0]}").ravel()
        first = np.sort(np.unique(whole_rows, return_index=True)[1])
        return rows[first], np.asfortranarray(cells[first])

    @property
    def rows(self) -> Array:
        return self._cells[0]

    @property
    def target(self) -> Array:
        return self._cells[1][:, -1]

    @cached_property
    def values(self) -> dict[str, Array]:
        return {column.name: self._cells[1][:, at] for at, column in enumerate(self.inputs)}

    def unexplained_without(self, name: str) -> Array:
        """What a ridge regression of the other columns leaves of the target: (rows, outputs)."""
        terms, owners, weights, left = self._ridge
        is_own = owners == name
        return left + terms[:, is_own] @ weights[is_own]

    @cached_property
    def _ridge(self) -> tuple[Array, Array, Array, Array]:
        if self.has_classes:
            outcomes = _indicators(self.target, _MOST_CLASSES)
        else:
            outcomes = _bounded(self.target)[:, None]
        outcomes = outcomes - outcomes.mean(0)
        blocks = [np.empty((len(outcomes), 0))]
        owners: list[str] = []
        for column in self.inputs:
            if len(owners) >= min(_MOST_TERMS, len(outcomes) // 5):
                break
            blocks.append(_terms(column, self.values[column.name]))
            owners += [column.name] * blocks[-1].shape[1]
        terms = np.hstack(blocks)
        terms -= terms.mean(0)
        gram = terms.T @ terms + _PENALTY * np.eye(len(owners))
        weights = np.linalg.solve(gram, terms.T @ outcomes)
        return terms, np.array(owners, str), weights, outcomes - terms @ weights


def _terms(column: Column, values: Array) -> Array:
    if column.is_numeric:
        return _bounded(values)[:, None]
    # A column of many names may be an id, or may hold one's effect.
    has_few = len(column.written.names) <= _MOST_LEVELS
    return _indicators(values, _MOST_LEVELS if has_few else 0)


def _indicators(values: Array, most: int) -> Array:
    codes = codes_of(values)
    commonest = np.argsort(-np.bincount(codes), kind="stable")[:most]
    return (codes[:, None] == commonest).astype(float)


def _bounded(values: Array) -> Array:
    """From 0 to 1, with the outermost hundredths at the ends and gaps at the median."""
    known = np.sort(values[np.isfinite(values)])
    if not len(known):
        return np.zeros(len(values))
    low, middle, high = known[[len(known) // 100, len(known) // 2, -1 - len(known) // 100]]
    filled = np.where(np.isnan(values), middle, values)
    return (np.clip(filled, low, high) - low) / ((high - low) or 1)
