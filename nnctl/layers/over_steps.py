"""The gradient of a matrix that every step of a sequence shares."""

import numpy as np

from nnctl.arrays import Array


def sum_over_steps(left: Array, right: Array) -> Array:
    """Σ left·rightᵀ over the steps and the rows. One step at a time stays in the cache."""
    summed = left[:, 0] @ right[:, 0].mT
    term = np.empty_like(summed)
    for step in range(1, left.shape[1]):
        summed += np.matmul(left[:, step], right[:, step].mT, term)
    return summed
