"""A config's samples, split and ready to encode."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config
from nnctl.data.encoding.encoding import EncodedRows, Encoding
from nnctl.data.encoding.fitting import fit_encoding
from nnctl.data.samples.samples import Samples, Sources
from nnctl.data.samples.target_codes import refuse_target_codes
from nnctl.data.splits.outlying_targets import rows_learnt_from
from nnctl.data.splits.overlap import settle_overlap
from nnctl.data.splits.splits import Fold, split_rows
from nnctl.data.splits.splitters import Partition

_ORDER = ["train", "validation", "fold", "test"]


class Selection(NamedTuple):
    encoded: EncodedRows
    rows: Array


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    encoding: Encoding
    splits: dict[str, tuple[Samples, Array]]  # by name: the samples, and which of their rows
    dtype: str
    members: list[dict[str, Array]] = field(default_factory=list)  # as in `Splits`
    outer_folds: dict[str, list[Partition]] = field(default_factory=dict)
    overlap_notes: list[str] = field(default_factory=list)
    # Each file is encoded once, for all its splits and members.
    _encoded: dict[int, EncodedRows] = field(default_factory=dict)

    def count(self, split: str) -> int:
        return len(self.splits[split][1])

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(map(self.count, self.splits))

    def rows(self, split: str) -> Selection:
        samples, rows = self.splits[split]
        if id(samples) not in self._encoded:
            every_row = np.arange(len(samples))
            is_main = samples is self.splits["train"][0]
            self._encoded[id(samples)] = self.encoding.encode(
                samples, every_row, self.dtype, by_age=is_main
            )
        return Selection(self._encoded[id(samples)], rows)

    @property
    def partition(self) -> Partition:
        """The rows of a search's fold, if there is one, and those that are learnt from."""
        _, held = self.splits.get("fold", (None, np.arange(0)))
        main, rest = self.splits["train"]
        samples, validation = self.splits.get("validation", (None, rest))
        return Partition(held, np.union1d(rest, validation) if samples is main else rest)

    def encoded_for(self, config: Config) -> "Dataset":
        """The same rows, with another config's encoding."""
        encoding = fit_encoding(*self.splits["train"], config)
        return replace(self, encoding=encoding, dtype=config.dtype, _encoded={})

    def release(self) -> None:
        """Free the encoded rows, which a blend has no room to keep for every candidate."""
        self._encoded.clear()

    def of_member(self, member: int) -> "Dataset":
        """What one member of an ensemble trains on and is watched on."""
        splits = {name: self.splits[name] for name in ("train", "validation")}
        if self.members:
            samples = self.splits["train"][0]
            splits = {name: (samples, rows) for name, rows in self.members[member].items()}
        return replace(self, splits=splits, members=[])


def dataset_notes(dataset: Dataset, config: Config, parts: list[Encoding]) -> list[str]:
    """`parts` are the encodings of the candidates that will learn from it."""
    from nnctl.data.encoding.cell_notes import cell_notes, outlying_target_notes

    main = dataset.splits["train"][0]
    notes = []
    for samples in {id(samples): samples for samples, _ in dataset.splits.values()}.values():
        notes += cell_notes(dataset.encoding, samples, parts, is_training=samples is main)
        notes += outlying_target_notes(samples, config)
    return notes + dataset.overlap_notes


def prepare(
    sources: Sources,
    config: Config,
    fold: Fold | None = None,
    encoding: Encoding | None = None,
) -> Dataset:
    """Split the rows and, unless a saved model brings its encoding, fit one."""
    refuse_target_codes(sources.main, config)
    overlap = settle_overlap(sources, config)
    parts = split_rows(sources.main, config, fold, overlap.is_trained)
    splits = {name: (sources.main, rows) for name, rows in parts.rows.items()}
    splits |= {name: (sources.files[name], rows) for name, rows in overlap.scored.items()}
    if "validation" in sources.files:
        samples, rows = splits["validation"]
        splits["validation"] = (samples, rows_learnt_from(samples, rows, config))
    ordered = {name: splits[name] for name in _ORDER if name in splits}
    encoding = encoding or fit_encoding(*splits["train"], config)
    return Dataset(encoding, ordered, config.dtype, parts.members, parts.outer_folds, overlap.notes)
