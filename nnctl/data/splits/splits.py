"""Which rows train, which validate and which test."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config, DataFile
from nnctl.data.samples.samples import Samples
from nnctl.data.splits.copies import copy_sets, joined
from nnctl.data.splits.outer_folds import forecast_folds, id_folds, is_forecast
from nnctl.data.splits.outlying_targets import rows_learnt_from
from nnctl.data.splits.splitters import (
    ByCopies,
    ByGroup,
    ByRow,
    ByTime,
    Partition,
    Splitter,
    checked,
)
from nnctl.data.splits.splitters import random_stream as random_stream
from nnctl.layers.activations import ACTIVATIONS
from nnctl.tables.cells.labels import Labels

# Rows that are scored and take no part in training: fold `index` of `count`, or these very rows.
Fold = tuple[int, int] | Partition


class Splits(NamedTuple):
    """Row numbers, in the file's order."""

    rows: dict[str, Array]
    # For an ensemble, each member's own. A split in `rows` is then the union of the members'.
    members: list[dict[str, Array]]
    # The splits that are scored by training again without them.
    outer_folds: dict[str, list[Partition]]


def members_hold_out(config: Config) -> bool:
    return config.model.ensemble > 1 and not isinstance(config.data.validation, DataFile)


def uses_seed(config: Config) -> bool:
    has_fraction = isinstance(config.data.validation, float) or isinstance(config.data.test, float)
    return has_fraction or members_hold_out(config)


def split_rows(
    samples: Samples, config: Config, fold: Fold | None = None, is_free: Array | None = None
) -> Splits:
    """`is_free` is false for the rows that a separate file holds out already."""
    if isinstance(fold, Partition):
        return _around(fold, samples, config)
    if is_forecast(samples):
        outer_folds = forecast_folds(samples, config, fold)
        every_row = Partition(np.arange(0), np.arange(len(samples)))
        (partition,) = outer_folds.pop("fold", [every_row])
        splits = _around(partition, samples, config)._replace(outer_folds=outer_folds)
    else:
        is_free = np.ones(len(samples), bool) if is_free is None else is_free
        splits = _at_random(samples, config, fold, is_free)
    if samples.ids is not None and not fold:
        splits.outer_folds["new_groups"] = id_folds(samples, splits.rows["train"], config)
    return splits


def _at_random(
    samples: Samples, config: Config, fold: tuple[int, int] | None, is_free: Array
) -> Splits:
    data = config.data
    if not (uses_seed(config) or fold):
        rows = rows_learnt_from(samples, np.flatnonzero(is_free), config)
        return Splits({"train": rows}, [], {})
    splitter = _splitter(samples, config)
    rows = splitter.arranged()
    rows = rows[is_free[rows]]
    held = {}
    if isinstance(data.test, float):
        partition = splitter.hold_out(rows, data.test * is_free.sum())
        held["test"], rows = checked(partition, rows, samples, ("data", "test"))
    rows = rows_learnt_from(samples, rows, config)
    wanted = is_free.sum() * data.validation if isinstance(data.validation, float) else 0
    if fold:
        partition = splitter.fold(rows, *fold)
        held["fold"], rows = checked(partition, rows, samples, ("search", "folds"))
        # A blend weighs its candidates on validation rows.
        wanted = len(rows) * _share_within_a_fold(config, weighs=bool(config.blend))
    return _with_validation(splitter, rows, held, wanted, samples, config)


def _around(partition: Partition, samples: Samples, config: Config) -> Splits:
    """The rest is split just as a whole table would be, so that the score is of the same recipe."""
    held = {"fold": partition.held} if partition.held.size else {}
    splitter = _splitter(samples, config)
    rows = splitter.arranged()
    rows = rows[np.isin(rows, partition.rest, kind="table")]
    wanted = len(rows) * _share_within_a_fold(config, weighs=False)
    return _with_validation(splitter, rows, held, wanted, samples, config)


def _share_within_a_fold(config: Config, *, weighs: bool) -> float:
    """The fold gives the score, so validation rows are kept only if they have a choice to make."""
    validation = config.data.validation
    stops_early = config.training and config.training.patience
    return validation if isinstance(validation, float) and (stops_early or weighs) else 0


def _with_validation(
    splitter: Splitter,
    rows: Array,
    held: dict[str, Array],
    wanted: float,
    samples: Samples,
    config: Config,
) -> Splits:
    members = []
    if members_hold_out(config):
        members = _members(splitter, rows, samples, config)
        held["validation"] = _union([each["validation"] for each in members])
        rows = _union([each["train"] for each in members])
    elif wanted:
        partition = splitter.hold_out(rows, wanted)
        held["validation"], rows = checked(partition, rows, samples, ("data", "validation"))
    held["train"] = rows
    return Splits({name: np.sort(held[name]) for name in reversed(held)}, members, {})


def _union(parts: list[Array]) -> Array:
    return np.flatnonzero(np.bincount(np.concatenate(parts)))


def _members(
    splitter: Splitter, rows: Array, samples: Samples, config: Config
) -> list[dict[str, Array]]:
    count = config.model.ensemble
    share = config.data.validation if isinstance(config.data.validation, float) else 1 / count
    members = []
    for partition in splitter.members(rows, count, share):
        held, rest = checked(partition, rows, samples, ("model", "ensemble"))
        members.append({"train": np.sort(rest), "validation": np.sort(held)})
    return members


def _splitter(samples: Samples, config: Config) -> Splitter:
    if samples.times is not None and not is_forecast(samples):
        return ByTime(samples.times, samples.groups)
    random = random_stream(config.seed, "split")
    classes = _classes(samples, config)
    if samples.groups is not None:
        return ByGroup(classes, random, joined(samples.groups, samples))
    sets = copy_sets(samples)
    return ByRow(classes, random) if sets is None else ByCopies(classes, random, sets)


def _classes(samples: Samples, config: Config) -> Array:
    targets = samples.targets
    if isinstance(targets, Labels):
        return targets.codes
    if targets is not None and ACTIVATIONS[config.model.output_activation].couples_units:
        return targets.argmax(1)
    if targets is not None and targets.shape[1] == 1 and np.isin(targets, (-1, 0, 1)).all():
        return targets[:, 0]
    return np.zeros(len(samples))
