"""Rows that are copies of one another. A copy in training would give a held-out row away."""

import math
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from nnctl.arrays import Array
from nnctl.data.samples.samples import Samples
from nnctl.tables.cells.labels import Labels

# A row that chance alone would repeat this often will come again in new data, so it is no copy.
_EXPECTED_REPEATS = 0.1
_VALUES_IN_A_BLOCK = 100_000
_found: WeakKeyDictionary[Samples, Array | None] = WeakKeyDictionary()


def input_hashes(samples: Samples) -> Array:
    """Equal for rows with equal inputs, in any file and any format."""
    return _hashes([samples.numbers, *samples.categories], first=1)


def row_hashes(samples: Samples, of_inputs: Array | None = None) -> Array:
    """As `input_hashes`, with the targets."""
    of_inputs = input_hashes(samples) if of_inputs is None else of_inputs
    if samples.targets is None:
        return of_inputs
    return of_inputs + _hashes([samples.targets], first=1 + len(samples.fields.inputs))


def _hashes(parts: list[Array | Labels], first: int) -> Array:
    """Σ cell × its column's factor, modulo 2⁶⁴."""
    total = np.zeros(1, np.uint64)
    for part in parts:
        width = 1 if isinstance(part, Labels) else part.shape[1]
        factors = _factors(np.arange(first, first + width, dtype=np.uint64))
        first += width
        if isinstance(part, Labels):
            total = total + _label_hashes(part) * factors
        else:
            total = total + _number_hashes(part, factors)
    return total


def _factors(columns: Array) -> Array:
    """Odd numbers that look random, by SplitMix64 (Steele et al., 2014)."""
    mixed = columns * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return (mixed ^ (mixed >> 31)) | 1


def _label_hashes(labels: Labels) -> Array:
    from hashlib import blake2b

    texts = (name.casefold().encode(errors="replace") for name in [*labels.names, ""])
    digests = b"".join(blake2b(text, digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, "<u8")[labels.codes]


@np.errstate(over="ignore")
def _number_hashes(numbers: Array, factors: Array) -> Array:
    hashes = np.empty(len(numbers), np.uint64)
    size = max(1, _VALUES_IN_A_BLOCK // max(1, numbers.shape[1]))
    for start in range(0, len(numbers), size):
        # Some formats keep only seven digits.
        block = numbers[start : start + size].astype(np.float32)
        block += 0  # turns −0 into 0
        np.fmin(block, np.inf, block)  # gives every NaN the same bits
        hashes[start : start + size] = np.einsum("rc,c->r", block.view(np.uint32), factors)
    return hashes


def copy_sets(samples: Samples) -> Array | None:
    """A number for each row, which its copies share; or None where no row has a copy."""
    if samples not in _found:
        are_wanted = samples.fields.rules.keeps_copies_together
        _found[samples] = _copy_sets(samples) if are_wanted else None
    return _found[samples]


def _copy_sets(samples: Samples) -> Array | None:
    return _sets_among([samples], input_hashes(samples), by_chance=not samples.files)


def copies_between(one: Samples, other: Samples, *, by_chance: bool) -> tuple[Array, Array]:
    """Whether each row of each file has a copy in the other, judged as if they were one table."""
    of_one, of_other = input_hashes(one), input_hashes(other)
    sets = None
    if np.isin(of_other, of_one).any():
        sets = _sets_among([one, other], np.concatenate([of_one, of_other]), by_chance=by_chance)
    if sets is None:
        return np.zeros(len(one), bool), np.zeros(len(other), bool)
    in_one, in_other = np.split(sets, [len(one)])
    return np.isin(in_one, in_other), np.isin(in_other, in_one)


def _sets_among(files: Sequence[Samples], of_inputs: Array, *, by_chance: bool) -> Array | None:
    """`by_chance` says whether rows can be equal by chance, as pictures cannot."""
    count = len(of_inputs)
    if not by_chance:
        _, firsts, sets = np.unique(of_inputs, return_index=True, return_inverse=True)
        return firsts[sets] if len(firsts) < count else None
    of_targets = [row_hashes(each, np.zeros(len(each), np.uint64)) for each in files]
    of_rows = of_inputs + np.concatenate(of_targets)
    if np.diff(np.sort(of_rows)).all():
        return None
    _, same_row, repeats = np.unique(of_rows, return_inverse=True, return_counts=True)
    # Rows with a copy's inputs go with it whatever their target. Left in training on their own,
    # they would teach the opposite of the rows that are held out.
    _, firsts, sets, sizes = np.unique(of_inputs, True, True, True)
    has_copy = np.bincount(sets, repeats[same_row] > 1) > 0
    # So common a row is a kind of row, such as one of all zeros, and has to be learnt.
    is_common = sizes > math.sqrt(count)
    is_suspect = has_copy & ~is_common
    is_kept_together = (is_suspect & ~_are_chance(files, firsts, is_suspect))[sets]
    if not is_kept_together.any():
        return None
    return np.where(is_kept_together, firsts[sets], np.arange(count))


def _are_chance(files: Sequence[Samples], distinct: Array, is_suspect: Array) -> Array:
    """Which suspects among these distinct rows would come anyway, from independent columns."""
    fields = files[0].fields
    expected = is_suspect * float(sum(map(len, files)))
    for name in fields.inputs:
        if expected.max() < _EXPECTED_REPEATS:
            break
        cells = np.concatenate([_comparable(each.column(name)) for each in files])
        counts = _counts(cells[distinct])
        # A category will come again. A measurement or a sentence is no likelier for having come.
        is_category = name in fields.categorical and name not in fields.texts
        expected *= (counts if is_category else counts - 1) / len(distinct)
    return expected >= _EXPECTED_REPEATS


def _comparable(cells: Array | Labels) -> Array:
    """Each file numbers its labels in its own way."""
    return _label_hashes(cells) if isinstance(cells, Labels) else cells


def _counts(values: Array) -> Array:
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[inverse]


def joined(groups: Array, samples: Samples) -> Array:
    """The groups, with those merged that share a copy."""
    sets = copy_sets(samples)
    if sets is None:
        return groups
    merged = groups
    while True:
        wider = _lowest_within(groups, _lowest_within(sets, merged))
        if np.array_equal(wider, merged):
            return np.unique(merged, return_inverse=True)[1]
        merged = wider


def _lowest_within(groups: Array, values: Array) -> Array:
    lowest = np.full(groups.max() + 1, values.max())
    np.minimum.at(lowest, groups, values)
    return lowest[groups]
