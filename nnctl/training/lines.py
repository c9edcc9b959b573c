"""Batches of text. Lines of like length go together, and padding has no target."""

from dataclasses import replace

import numpy as np

from nnctl.arrays import Array
from nnctl.data.encoding.characters import PADDING
from nnctl.engine.network import Network
from nnctl.engine.workspace import Workspace
from nnctl.layers.protocol import Layer
from nnctl.training.feeding import Feed

# A group's lines are up to this many times as long as the last group's. Narrow groups would waste
# less, but each of their batches would teach that all lines end at the same step.
_GROWTH = 1.5


def like_lengths(lengths: Array) -> list[tuple[int, Array]]:
    """For each group, from the shortest: its longest line's steps, and its places in `lengths`."""
    ratios = np.maximum(lengths / np.median(lengths), _GROWTH)
    ranks = np.ceil(np.log(ratios) / np.log(_GROWTH))
    groups = [np.flatnonzero(ranks == rank) for rank in np.unique(ranks)]
    return [(int(lengths[group].max()), group) for group in groups]


def in_batches(group: Array, size: int) -> list[Array]:
    return np.split(group, range(size, len(group), size))


def with_steps(network: Network, steps: int) -> Network:
    """A copy to make workspaces from. Kernels take the number of steps from their values."""

    def shortened(layer: Layer) -> Layer:
        inner = tuple(map(shortened, layer.inner))
        return replace(layer, in_shape=(steps, layer.in_shape[1]), inner=inner)

    return replace(network, layers=tuple(map(shortened, network.layers)))


class LineFeed:
    """All the runs of its stack get the same lines."""

    def __init__(self, feed: Feed, *, is_training: bool = False) -> None:
        assert feed.rows.lengths is not None
        self.feed = feed
        self.lengths = feed.rows.lengths
        self.is_training = is_training
        self._batches: dict[tuple[int, int], Workspace] = {}

    def batch(self, positions: Array, steps: int, weight: float = 1) -> Workspace:
        """Each character's one-hot target is multiplied by `weight`."""
        batch = self._workspace(len(positions), steps)
        batch.input_rows[..., :-1] = self.feed.rows.inputs[positions, :steps]
        tokens = self.feed.rows.targets[positions, :steps]
        row, step = np.nonzero(tokens != PADDING)
        batch.target_rows.fill(0)
        batch.targets[:, step, tokens[row, step], row] = weight
        return batch

    def _workspace(self, rows: int, steps: int) -> Workspace:
        if (rows, steps) not in self._batches:
            if not self.is_training:
                self._batches.clear()  # scoring goes through the sizes in turn
            self._batches[rows, steps] = Workspace(
                with_steps(self.feed.network, steps),
                self.feed.runs,
                rows,
                targets=True,
                weighted=False,
                is_training=self.is_training,
                may_be_lean=self.is_training,
            )
        return self._batches[rows, steps]
