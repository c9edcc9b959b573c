"""The latest targets of each series, which a model keeps so that a baseline can repeat them."""

from typing import NamedTuple

from nnctl.arrays import Array


class Past(NamedTuple):
    """Its arrays have an entry for each series and time, with each series' times rising."""

    labels: list[list[str]]  # for each series, its category in each column of `data.series`
    series: Array  # places in `labels`
    times: Array
    targets: Array  # (entries, targets)
    mean: Array  # of every row's targets, however old
