"""A file, or rows from the command line → samples. An array loads no rules for reading cells."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import IN_MEMORY, Config, Data, DataFile
from nnctl.data.samples.classes import are_classes
from nnctl.data.samples.from_arrays import labels_of, samples_from_arrays
from nnctl.data.samples.samples import Fields, Samples
from nnctl.data.samples.shapes import flat_rows
from nnctl.errors import Key, UserError, listing
from nnctl.tables.cells.amounts import MARKS
from nnctl.tables.cells.labels import Labels, match_names
from nnctl.tables.cells.reading import Reading
from nnctl.tables.formats.picture_folders import is_pictures
from nnctl.tables.formats.streams import STDIN, shown_name
from nnctl.tables.reader import read_file, read_table
from nnctl.tables.table import Hints, Table
from nnctl.wording import phrase, plural

if TYPE_CHECKING:
    from nnctl.tables.cells.columns import Column

# The labels that training saw, by column.
Known = Mapping[str, Sequence[str]]


def hints_from(data: Data, wanted: Sequence[str]) -> Hints:
    return Hints(
        wanted,
        data.missing,
        MARKS.get(data.decimal or ""),
        data.charset,
        data.header,
        data.skip or (),
    )


def path_of(source: object) -> str:
    """As `data.path` names a file, or rows in memory."""
    return fspath(source) if isinstance(source, str | PathLike) else IN_MEMORY


def named_table(source: object, hints: Hints) -> Table:
    """From a file, or from rows in memory whose columns have names."""
    if isinstance(source, str | PathLike):
        return read_table(fspath(source), hints)
    from nnctl.tables.formats.frames import table_from_memory

    table = table_from_memory(source)
    if not table.has_header:
        cause = phrase("these rows have no column names")
        raise UserError(cause, phrase("Give a data frame, or a dict of columns."), table.place)
    columns = [replace(column, missing=hints.missing) for column in table.columns]
    return replace(table, columns=columns, decimal=hints.decimal)


def read_training_file(
    path: str, config: Config, remembered: Mapping[str, Reading] | None
) -> Samples:
    data = config.data
    _check_exists(path, data.labels, ("data",))
    if is_pictures(path):
        from nnctl.data.samples.from_pictures import training_pictures

        return training_pictures(path, data)
    if data.may_be_pictures and config.training and config.training.needs_targets:
        cause = phrase("this file is no folder of pictures, so it needs targets")
        raise UserError(cause, phrase("Set data.target or data.labels."), key=("data", "path"))
    hints = hints_from(data, [*(data.target or ()), *(data.features or ())])
    content = read_file(path, replace(hints, vet=partial(_vet, data=data)))
    if isinstance(content, Table):
        from nnctl.data.samples.readings import with_declared_kinds

        if data.labels:
            hint = phrase("Name its target column in data.target.")
            raise UserError(
                phrase("{path} is a table, not an array", path=path), hint, key=("data", "labels")
            )
        return training_samples(with_declared_kinds(content, data, remembered), config)
    if data.target:
        hint = phrase("Put its targets in a second array, and name that in data.labels.")
        raise UserError(
            phrase("{path} is an array, with no column names", path=path),
            hint,
            key=("data", "target"),
        )
    return samples_from_arrays(
        flat_rows(content, data.shape, path), _read_labels(data.labels), path
    )


def _vet(column: "Column", place: str, data: Data) -> None:
    from nnctl.data.samples.categories import refuse_early

    refuse_early(column, place, data)


def training_samples(table: Table, config: Config) -> Samples:
    """The table's columns already have their declared kinds."""
    from nnctl.data.samples.readings import read_values
    from nnctl.data.samples.roles import choose_fields
    from nnctl.data.samples.selection import select

    fields = choose_fields(table, config.data)
    if len(fields.targets) == 1 and not fields.labelled:
        target = table.find(fields.targets[0])
        assert target is not None
        if are_classes(read_values(table, target, fields.readings[target.name]), config):
            fields = replace(fields, labelled=True)
    return select(table, fields, config.data, with_targets=True)


def read_split_file(
    file: DataFile, split: str, main: Samples, data: Data, *, forecasts: bool
) -> Samples:
    _check_exists(file.path, file.labels, ("data", split))
    reading = data.for_later_files().with_layout_of(file)
    is_forecast = forecasts and main.times is not None
    return read_samples(
        file.path,
        main.fields,
        main.known_labels,
        reading,
        with_targets=True,
        labels=file.labels,
        timed_by=data if is_forecast else None,
    )


def read_samples(
    path: str,
    fields: Fields,
    known: Known,
    data: Data,
    *,
    with_targets: bool,
    labels: str | None = None,
    keep: Sequence[str] = (),
    timed_by: Data | None = None,
) -> Samples:
    """A later file. `data` has that file's own layout, and not the training file's."""
    if is_pictures(path):
        from nnctl.data.samples.from_pictures import later_pictures

        if labels is not None:
            cause = phrase("a folder's classes are the names of its subfolders")
            raise UserError(cause, phrase("Leave the labels out."), labels)
        return later_pictures([path], fields, _classes(fields, known) if with_targets else None)
    hints = hints_from(data, fields.inputs + fields.targets)
    content = read_file(path, replace(hints, keeps_gaps=True))
    if isinstance(content, Table):
        from nnctl.data.samples.selection import select

        return select(
            content,
            fields,
            data,
            with_targets=with_targets,
            known=known,
            keep=keep,
            timed_by=timed_by,
        )
    return _later_array(content, labels, fields, known, shown_name(path), with_targets=with_targets)


def _classes(fields: Fields, known: Known) -> Sequence[str]:
    return known[fields.targets[0]] if fields.labelled else ()


def _later_array(
    content: Array,
    labels: str | None,
    fields: Fields,
    known: Known,
    place: str,
    *,
    with_targets: bool,
) -> Samples:
    content = flat_rows(content, fields.shape, place)
    if content.shape[1] != len(fields.inputs) or fields.categorical:
        cause = plural(
            content.shape[1],
            "the array has {count:,} value a row",
            "the array has {count:,} values a row",
        )
        raise UserError(
            cause,
            phrase(
                "The model reads {count}: {inputs}.",
                count=len(fields.inputs),
                inputs=listing(fields.inputs, 6),
            ),
            place,
        )
    if with_targets and fields.targets and labels is None:
        raise UserError(
            phrase("an array has no target column"),
            phrase("Name the array of its labels too."),
            place,
        )
    samples = samples_from_arrays(content, _read_labels(labels), place)
    targets = samples.targets
    if fields.labelled and isinstance(targets, np.ndarray) and targets.shape[1] == 1:
        targets = labels_of(targets[:, 0])
    if isinstance(targets, Labels) and fields.labelled:
        found = match_names(targets.names, known[fields.targets[0]])
        targets = targets.renamed([found.get(name, name) for name in targets.names])
    elif targets is not None and (
        samples.fields.labelled or len(samples.fields.targets) != len(fields.targets)
    ):
        raise UserError(
            phrase("these labels are not of the kind that the model learnt"),
            phrase("Check the file."),
            labels,
        )
    return replace(samples, fields=fields, targets=targets)


def samples_from_memory(
    source: object,
    fields: Fields,
    known: Known,
    data: Data,
    *,
    with_targets: bool,
    keep: Sequence[str] = (),
) -> Samples:
    """A data frame or a dict of columns, by name; an array or a list of rows, by position.

    Every row gives one sample. Only with targets is a row that has none dropped, with a note.
    """
    from nnctl.data.samples.selection import named_by_position, select
    from nnctl.tables.formats.frames import table_from_memory

    if len(fields.shape) == 3:
        from nnctl.data.samples.from_pictures import given_pictures, later_pictures

        source = list(source) if isinstance(source, Iterator) else source
        if pictures := given_pictures(source):
            return later_pictures(
                pictures, fields, _classes(fields, known) if with_targets else None
            )
    array = _shaped_array(source, fields)
    if array is not None:
        return _later_array(array, None, fields, known, "", with_targets=with_targets)
    needed = fields.inputs + fields.targets if with_targets else fields.inputs
    table = table_from_memory(source, flat_is_column=len(needed) == 1)
    if not table.has_header:
        whole_row = fields.columns or fields.inputs + fields.targets
        layouts = [whole_row] if with_targets else [fields.inputs, whole_row]
        table = named_by_position(table, [*layouts, needed])
    columns = [replace(column, missing=data.missing) for column in table.columns]
    table = replace(table, columns=columns)
    return select(table, fields, data, with_targets=with_targets, known=known, keep=keep)


def _shaped_array(source: object, fields: Fields) -> Array | None:
    """The images or sequences that were given in memory, unless they are a table's rows."""
    if not fields.shape or hasattr(source, "columns"):
        return None
    try:
        array = np.asarray(source)
    except ValueError:
        cause = phrase("these samples differ in shape")
        raise UserError(
            cause, phrase("Give an array of that shape, or correct the config.")
        ) from None
    if array.dtype.kind not in "biuf" or not (array.ndim and array.size):
        return None
    row_widths = [len(fields.columns), len(fields.inputs) + len(fields.targets)]
    has_more_columns = array.shape[-1] > len(fields.inputs) and array.shape[-1] in row_widths
    if array.ndim < 3 and has_more_columns:
        return None
    return array.view("u1") if array.dtype.kind == "b" else array


def _check_exists(path: str, labels: str | None, key: Key) -> None:
    for name, each in (("path", path), ("labels", labels)):
        if each not in (None, STDIN) and not Path(str(each)).exists():
            hint = phrase(
                "A path in a config is relative to the config; one in --set, to the working folder."
            )
            raise UserError(phrase("there is no file {each}", each=each), hint, key=(*key, name))


def _read_labels(path: str | None) -> Array | None:
    labels = None if path is None else read_file(path, Hints())
    if isinstance(labels, Table):
        raise UserError(
            phrase("labels must be an IDX or .npy array"),
            phrase("Save them with numpy.save."),
            path,
        )
    return None if labels is None else labels.reshape(len(labels), -1)
