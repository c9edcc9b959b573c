"""A config's data section, or a file for a trained model → samples."""

import csv
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnctl.config.defaults import is_by_hand
from nnctl.config.schema import Config, DataFile
from nnctl.data.arrays import read_array
from nnctl.data.cells import LARGEST, number_text
from nnctl.data.columns import Column, Labels, column_of
from nnctl.data.files import STDIN, open_data, shown_name
from nnctl.data.limits import MAX_CATEGORIES
from nnctl.data.samples import Fields, Samples, Sources, numbered
from nnctl.data.selection import choose_fields, named_column, select
from nnctl.data.table import Table, parse_table
from nnctl.data.typed import stated_units, typed_rows
from nnctl.engine.activations import ACTIVATIONS
from nnctl.engine.arrays import Array
from nnctl.errors import Key, UserError, counted, listing, quoted


def load_sources(config: Config) -> Sources:
    data = config.data
    spellings: dict[float, str] = {}
    if data.path is None:
        main = _from_arrays(*typed_rows(config), place="")
    else:
        _check_exists(data.path, data.labels, ("data",))
        content = _read(data.path, [*(data.target or ()), *(data.features or ())])
        if isinstance(content, Table):
            if data.labels:
                hint = "Name its target column in data.target."
                raise UserError(f"{data.path} is a table, not an array", hint, key=("data", "labels"))
            main = select(content, choose_fields(content, data), with_targets=True)
            if main.fields.targets:
                spellings = named_column(content, main.fields.targets[0]).spellings
        elif data.target:
            hint = "Put its targets in a second array, and name that in data.labels."
            raise UserError(f"{data.path} is an array, with no column names", hint, key=("data", "target"))
        else:
            main = _from_arrays(content, _read_labels(data.labels), data.path)
    main = _with_classes(main, config, spellings)
    files = {}
    for name, part in (("validation", data.validation), ("test", data.test)):
        if isinstance(part, DataFile):
            _check_exists(part.path, part.labels, ("data", name))
            files[name] = load_samples(part.path, main.fields, with_targets=True, labels=part.labels)
    return Sources(main, files)


def load_samples(path: str, fields: Fields, *, with_targets: bool, labels: str | None = None) -> Samples:
    content = _read(path, fields.inputs + fields.targets)
    place = shown_name(path)
    if isinstance(content, Table):
        return select(content, fields, with_targets=with_targets)
    if content.shape[1] != len(fields.inputs) or fields.categorical:
        cause = f"the array has {counted(content.shape[1], 'value')} a row"
        raise UserError(cause, f"The model reads {len(fields.inputs)}: {listing(fields.inputs, 6)}.", place)
    if with_targets and fields.targets and labels is None:
        raise UserError("an array has no target column", "Name the array of its labels too.", place)
    samples = _from_arrays(content, _read_labels(labels), place)
    targets = samples.targets
    if fields.labelled and isinstance(targets, np.ndarray) and targets.shape[1] == 1:
        targets = column_of("", targets[:, 0]).labels
    elif targets is not None and (samples.fields.labelled, len(samples.fields.targets)) != (
        fields.labelled,
        len(fields.targets),
    ):
        raise UserError("these labels are not of the kind that the model learnt", "Check the file.", labels)
    return replace(samples, fields=fields, targets=targets)


def samples_from_text(rows: Sequence[str], fields: Fields) -> Samples:
    """Rows typed on the command line, such as 1,0.5."""
    cells = [next(csv.reader([row.strip("[] ").replace("\n", " ")], skipinitialspace=True)) for row in rows]
    for row, values in zip(rows, cells, strict=True):
        if len(values) != len(fields.inputs):
            cause = f"{quoted(row)} has {counted(len(values), 'value')} and the model takes {len(fields.inputs)}"
            raise UserError(cause, f"Give, with commas between: {listing(fields.inputs, 30)}.", "--input")
    by_column = zip(fields.inputs, zip(*cells, strict=True), strict=True)
    columns = [column_of(name, np.array(values)) for name, values in by_column]
    samples = select(Table("--input", columns, np.arange(1, len(rows) + 1)), fields, with_targets=False)
    return replace(samples, lines=None)


def _check_exists(path: str, labels: str | None, key: Key) -> None:
    for name, each in (("path", path), ("labels", labels)):
        if each not in (None, STDIN) and not Path(str(each)).exists():
            hint = "A path in a config is relative to the config; one in --set, to the working folder."
            raise UserError(f"there is no file {each}", hint, key=(*key, name))


def _read(path: str, wanted: Sequence[str]) -> Table | Array:
    with open_data(path) as (stream, kind):
        if kind in ("npy", "idx"):
            return read_array(stream, kind, shown_name(path))
        return parse_table(stream, kind, shown_name(path), wanted)


def _read_labels(path: str | None) -> Array | None:
    labels = None if path is None else _read(path, ())
    if isinstance(labels, Table):
        raise UserError("labels must be an IDX or .npy array", "Save them with numpy.save.", path)
    return labels


def _from_arrays(inputs: Array, targets: Array | None, place: str) -> Samples:
    if inputs.dtype.kind == "U" or (targets is not None and targets.dtype.kind == "U" and targets.shape[1] > 1):
        raise UserError("the array holds text", "Save numbers, or use a table.", place)
    for values in (inputs, targets):
        if values is not None and values.dtype.kind == "f":
            largest = np.fmax(np.fmax.reduce(values, 1), -np.fmin.reduce(values, 1)).astype(float)
            if (rows := np.flatnonzero(largest >= LARGEST)).size:
                cause = f"row {rows[0] + 1} holds a value that is infinite or beyond {LARGEST:g}"
                raise UserError(cause, "Correct it.", place, key=("data",))
    fields = Fields(numbered("x", inputs.shape[1]))
    if targets is None:
        return Samples(fields, inputs, place=place)
    if len(targets) != len(inputs):
        cause = f"there are {len(inputs):,} rows and {len(targets):,} labels"
        raise UserError(cause, "Check that the two files belong together.", place)

    labelled = targets.dtype.kind == "U"
    known = column_of("", targets[:, 0]).labels.codes >= 0 if labelled else ~np.isnan(targets).any(1)
    notes = []
    if not known.all():
        if not known.any():
            raise UserError("no row has a target", "Fill them in.", place, key=("data",))
        notes.append(f"{place or 'data'}: dropped {counted(int((~known).sum()), 'row')} with no target.")
        inputs, targets = inputs[known], targets[known]
    names = ["t"] if targets.shape[1] == 1 else numbered("t", targets.shape[1])
    read = column_of("", targets[:, 0]).labels if labelled else targets.astype(float)
    return Samples(replace(fields, targets=names, labelled=labelled), inputs, [], read, place, None, notes)


def _with_classes(samples: Samples, config: Config, spellings: dict[float, str]) -> Samples:
    """Read a single numeric target as class names where the output layer can only mean that."""
    targets, output = samples.targets, ACTIVATIONS[config.model.layers[-1].activation]
    target_key = ("data", "targets" if config.data.inputs else "labels" if config.data.labels else "target")
    if isinstance(targets, np.ndarray) and targets.shape[1] == 1 and output.bounds:
        values = np.unique(targets)
        units, column = stated_units(config, -1), Column("", targets[:, 0], spellings=spellings)
        if output.name == "softmax" or (units or 1) > 1:
            if len(values) > 20 and np.any(values % 1):
                cause = f"a {output.name} output gives classes, and the target holds measurements"
                raise UserError(cause, "End the network with {activation: linear}.", key=target_key)
            targets = column.labels
            if units and len(values) < units <= MAX_CATEGORIES and np.isin(values, range(units)).all():
                names = [number_text(index) for index in range(units)]
                targets = Labels(targets.recoded(names), names)
        elif len(values) == 2 and config.data.path and (output.discrete or not is_by_hand(config)):
            targets = column.labels
    if not isinstance(targets, Labels):
        return samples
    if not 2 <= len(targets.names) <= MAX_CATEGORIES:
        cause = f"the target has {len(targets.names):,} classes: {listing(targets.names, 3)}"
        hint = f"A classifier needs from 2 to {MAX_CATEGORIES:,}. For a number, end with a linear layer."
        raise UserError(cause.replace(" 1 classes", " one class"), hint, key=target_key)
    return replace(samples, fields=replace(samples.fields, labelled=True), targets=targets)
