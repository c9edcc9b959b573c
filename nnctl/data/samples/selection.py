"""Read the chosen columns of a training table, or of a later one, as samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.samples.categories import later_labels, merged_labels, training_labels
from nnctl.data.samples.free_text import text_labels
from nnctl.data.samples.readings import (
    as_in_training,
    check_later_kinds,
    overruled,
    read_values,
    refuse_unreadable,
    training_values,
    with_declared_kinds,
)
from nnctl.data.samples.roles import named_column
from nnctl.data.samples.samples import Fields, Samples, numbered
from nnctl.data.samples.windows import history_hint, with_history
from nnctl.errors import UserError, listing, quoted
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.labels import NONE, Labels, fold
from nnctl.tables.cells.number_columns import refuse_other_marks
from nnctl.tables.cells.reading import Reading
from nnctl.tables.table import Table, row_place
from nnctl.wording import paragraph, phrase, plural


def select(
    table: Table,
    fields: Fields,
    data: Data,
    *,
    with_targets: bool,
    known: Mapping[str, Sequence[str]] | None = None,
    keep: Sequence[str] = (),
    timed_by: Data | None = None,
) -> Samples:
    """Without targets, every row gives one sample. A later file brings the `known` labels.

    It gets its times only with `timed_by`, the settings by which the training file's were read.
    """
    needed = fields.inputs + fields.targets if with_targets else fields.inputs
    table = _matched_by_position(table, fields, needed)
    _check_has_columns(table, needed)
    if known is not None:
        check_later_kinds(fields, data)
    for name in needed:
        refuse_unreadable(table, named_column(table, name))

    def values(table: Table, names: list[str]) -> Array:
        if known is None:
            return _numbers(table, [named_column(table, name) for name in names], fields.readings)
        return _later_numbers(table, fields, names, data)

    def labels(table: Table, name: str) -> Labels:
        column = named_column(table, name)
        if name in fields.texts:
            return text_labels(column)
        if known is None:
            return training_labels(table, column, data, is_target=name in fields.targets)
        return later_labels(table, column, known[name], data, fields)

    targets: Array | Labels | None = None
    if with_targets and fields.targets:
        name = fields.targets[0]
        if fields.labelled:
            targets = labels(table, name)
            has_target = targets.codes != NONE
        else:
            targets = values(table, fields.targets)
            has_target = ~np.isnan(targets).any(1)
        if not has_target.all():
            table = _without_untargeted(table, has_target, name)
            targets = targets[has_target]
    categories = [labels(table, name) for name in fields.categorical]
    numbers = values(table, fields.numeric)
    # A skipped row keeps its place in a file of predictions, unless it comes after the table.
    gaps = [
        line
        for line, reason in table.skipped
        if reason == "empty" or table.lines[0] < line < table.lines[-1]
    ]
    samples = Samples(
        fields,
        numbers,
        categories,
        targets,
        table.place,
        table.lines,
        table.notes,
        gaps,
        table.counts_rows,
        groups=_groups(table, data.group, data) if known is None else None,
        group_names=_group_names(table, data),
        ids=_groups(table, data.id, data) if known is None else None,
        times=_times(table, data) if known is None else None,
        kept={
            each.name: each.cells_as_written()
            for each in (named_column(table, name) for name in keep)
        },
        spellings={
            name: named_column(table, name).written.names
            for name in fields.categorical
            if name not in fields.texts
        },
    )
    if timed_by:
        samples = replace(samples, times=_later_times(table, samples, timed_by))
    if not (data.window and fields.targets and not fields.labelled):
        return samples
    if any(table.find(name) is None for name in fields.targets):
        cause = phrase("this model reads earlier targets, and these rows have none")
        raise UserError(cause, history_hint(data.window), table.place)
    order = fields.number_named(data.order)
    times = _times(table, data, None if order is None else numbers[:, order])
    assert times is not None
    groups = _groups(table, data.group, data) if samples.groups is None else samples.groups
    return with_history(samples, data, times, groups, values(table, fields.targets))


def _groups(table: Table, name: str | None, data: Data) -> Array | None:
    if name is None:
        return None
    column = named_column(table, name)
    labels = merged_labels(column, data, table.place, table.notes)
    # A row that names no group is a group of its own.
    alone = len(labels.names) + np.arange(len(labels.codes))
    return np.unique(np.where(labels.codes == NONE, alone, labels.codes), return_inverse=True)[1]


def _group_names(table: Table, data: Data) -> Labels | None:
    """A later file need not have the column."""
    column = table.find(data.group) if data.group else None
    return merged_labels(column, data, table.place, []) if column else None


def _times(table: Table, data: Data, as_input: Array | None = None) -> Array | None:
    if data.order is None:
        return None
    column = named_column(table, data.order)
    times = training_values(table, column, data) if as_input is None else as_input
    if (gaps := np.flatnonzero(np.isnan(times))).size:
        cause = phrase("this row has no place in data.order")
        hint = phrase("Fill in the cell, or remove the row.")
        raise UserError(cause, hint, table.place_of(gaps[0], column))
    return times


def _later_times(table: Table, samples: Samples, data: Data) -> Array | None:
    assert data.order
    _check_has_columns(table, [data.order])
    order = samples.fields.number_named(data.order)
    if order is None:
        return _times(with_declared_kinds(table, data), data)
    return _times(table, data, samples.numbers[:, order])


def _check_has_columns(table: Table, needed: list[str]) -> None:
    missing = [quoted(name) for name in needed if table.find(name) is None]
    if not missing:
        return
    cause = plural(
        len(missing),
        "missing {count:,} column: {names}",
        "missing {count:,} columns: {names}",
        names=listing(missing, 30),
    )
    if table.has_header:
        hint = phrase(
            "Columns are matched by name, and these were given: {names}.",
            names=listing(table.names),
        )
    else:
        hint = phrase("Columns are matched by name, and the file has no header.")
    raise UserError(cause, paragraph([hint, *table.notes]), table.place)


def _numbers(table: Table, columns: list[Column], readings: Mapping[str, Reading]) -> Array:
    matrix = np.empty((len(table.lines), len(columns)), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = read_values(table, column, readings[column.name])
    return matrix


def _later_numbers(table: Table, fields: Fields, names: list[str], data: Data) -> Array:
    columns = []
    readings = {}
    for name in names:
        column = named_column(table, name)
        reading = overruled(name, fields.readings.get(name, Reading()), data)
        if fields.rules.lower_case_units and fold(column.unit) == reading.unit:
            reading = replace(reading, unit=column.unit)
        readings[column.name] = reading
        columns.append(as_in_training(column, reading))
    numbers = [column for column in columns if readings[column.name].kind == "number"]
    refuse_other_marks(table, numbers, readings)
    return _numbers(table, columns, readings)


def _without_untargeted(table: Table, has_target: Array, name: str) -> Table:
    if not has_target.any():
        raise UserError(
            phrase("no row has a value for {name}", name=name), phrase("Fill them in."), table.place
        )
    rows = np.flatnonzero(~has_target)
    note = plural(
        len(rows),
        "{place}: dropped {count:,} row, which has no target.",
        "{place}: dropped {count:,} rows with no target, of which this is the first.",
        place=row_place(table.place, table.lines[rows[0]], counts_rows=table.counts_rows),
    )
    if text := named_column(table, name).text_at(rows[0]):
        note = paragraph(
            [note, phrase("If {cell} is a value, set data.missing.", cell=quoted(text))]
        )
    table.notes.append(note)
    return table.take(np.flatnonzero(has_target))


def _matched_by_position(table: Table, fields: Fields, needed: list[str]) -> Table:
    """Where the model or the file has no names, the count of columns says which is which."""
    if fields.columns:
        by_number = set(numbered("column", len(fields.columns)))
        if table.has_header or not set(needed) <= by_number:
            return table
        without_targets = [name for name in fields.columns if name not in fields.targets]
        layouts = [fields.columns, without_targets, fields.inputs]
    else:
        if table.has_header and any(table.find(name) for name in fields.inputs):
            return table
        layouts = [fields.inputs, fields.inputs + fields.targets]
    return named_by_position(table, [names for names in layouts if set(needed) <= set(names)])


def named_by_position(table: Table, layouts: list[list[str]]) -> Table:
    """With the first of these lists of names that has one for each column."""
    for names in layouts:
        if len(names) == len(table.columns):
            pairs = zip(table.columns, names, strict=True)
            columns = [replace(column, name=name) for column, name in pairs]
            return replace(table, columns=columns, has_header=True)
    shortest = min(layouts, key=len)
    cause = plural(
        len(table.columns),
        "there is {count:,} column and the model needs {needed:,}",
        "there are {count:,} columns and the model needs {needed:,}",
        needed=len(shortest),
    )
    hint = phrase("Name the columns, or give them in this order: {names}.", names=listing(shortest))
    raise UserError(cause, hint, table.place)
