"""A batch, and every intermediate that a step leaves behind for it."""

from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.engine.network import Network
from nnctl.engine.shards import shard_rows
from nnctl.layers.sequential import allocate, reuse_buffers
from nnctl.layers.values import all_values

# In numbers. A batch's values that are fewer than this stay in the cache as they are.
_MOST_KEPT_VALUES = 100_000


class Shard(NamedTuple):
    rows: slice
    batch: "Workspace"


class Workspace:
    """A large one for training is lean: its values overwrite each other, or lie in its shards."""

    def __init__(
        self,
        network: Network,
        runs: int,
        rows: int,
        *,
        targets: bool,
        weighted: bool,
        is_training: bool,
        may_be_lean: bool = False,
        is_shard: bool = False,
    ) -> None:
        self.rows = rows
        self.is_training = is_training
        # The batch arrives row by row, as the data is stored; the layers see it transposed.
        self.input_rows = np.ones((runs, rows, network.layers[0].inputs + 1), network.dtype)
        self.target_rows = np.zeros(
            (runs, rows, network.output.units if targets else 0), network.dtype
        )
        shape = network.output.out_shape if targets else (0,)
        self.targets = self.target_rows.swapaxes(1, 2).reshape((runs, *shape, rows), copy=False)
        self.row_weights = np.ones((runs, rows), network.dtype) if weighted else None

        inputs = self.input_rows.swapaxes(1, 2)
        self.layers = allocate(network.layers, inputs, is_training=is_training, ends_network=True)
        self.output = self.layers[-1]
        self.dropping = [values for values in all_values(self.layers) if values.mask is not None]
        parts = shard_rows(network, rows) if may_be_lean and not is_shard else []
        is_large = runs * rows * network.values_per_row > _MOST_KEPT_VALUES
        self.is_lean = may_be_lean and (is_large or bool(parts))
        if self.is_lean:
            # The loss needs all of the last layer's values.
            reuse_buffers(network.layers[:-1], self.layers[:-1])
        self.shards: list[Shard] = []
        for part in parts:
            own = Workspace(
                network,
                runs,
                part.stop - part.start,
                targets=targets,
                weighted=weighted,
                is_training=True,
                may_be_lean=True,
                is_shard=True,
            )
            self.shards.append(Shard(part, own))

    def loaded(self, shard: Shard) -> "Workspace":
        """Its workspace, with its part of the rows and of the dropout masks."""
        rows, own = shard
        own.input_rows[:] = self.input_rows[:, rows]
        own.target_rows[:] = self.target_rows[:, rows]
        if self.row_weights is not None:
            own.row_weights = self.row_weights[:, rows]
        for values, whole in zip(own.dropping, self.dropping, strict=True):
            assert values.mask is not None and whole.mask is not None
            values.mask[:] = whole.mask[..., rows]
        return own

    def weights_for(self, values: Array) -> Array:
        """The rows' weights, in a shape that multiplies these values."""
        assert self.row_weights is not None
        return self.row_weights.reshape(-1, *[1] * (values.ndim - 2), self.rows)
