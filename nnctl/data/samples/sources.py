"""A config's data section → its samples."""

from collections.abc import Mapping
from pathlib import Path

from nnctl.config.sections import Config, Data, DataFile
from nnctl.data.samples.classes import with_classes
from nnctl.data.samples.from_arrays import samples_from_arrays
from nnctl.data.samples.samples import Samples, Sources
from nnctl.data.samples.shapes import with_shape
from nnctl.data.samples.typed_numbers import typed_rows
from nnctl.tables.cells.reading import Reading


def load_sources(
    config: Config, remembered: Mapping[str, Reading] | None = None, *, forecasts: bool = True
) -> Sources:
    """Typed rows load no table reader. `remembered` are the readings of a model of this data.

    Without `forecasts`, a validation or test file needs no times.
    """
    if config.data.text:
        from nnctl.data.samples.from_lines import line_sources

        return line_sources(config.data)
    if config.data.path is None:
        return with_split_files(samples_from_arrays(*typed_rows(config), place=""), config)

    from nnctl.data.samples.from_files import read_training_file

    main = read_training_file(config.data.path, config, remembered)
    return with_split_files(main, config, forecasts=forecasts)


def with_split_files(main: Samples, config: Config, *, forecasts: bool = True) -> Sources:
    main = with_classes(with_shape(main, config.data), config)
    files = {}
    for split, part in (("validation", config.data.validation), ("test", config.data.test)):
        if isinstance(part, DataFile):
            from nnctl.data.samples.from_files import read_split_file

            files[split] = read_split_file(part, split, main, config.data, forecasts=forecasts)
    return Sources(main, files)


def data_files(config: Config) -> list[Path]:
    data = config.data
    files: list[Data | DataFile] = [
        data,
        *(each for each in (data.validation, data.test) if isinstance(each, DataFile)),
    ]
    return [Path(path) for file in files for path in (file.path, file.labels) if path]


def files_digest(config: Config) -> str:
    """Empty unless the data is in files that can be read again."""
    paths = data_files(config)
    if not paths or not all(path.is_file() or path.is_dir() for path in paths):
        return ""
    import hashlib

    from nnctl.tables.formats.picture_folders import folder_stamp

    digest = hashlib.sha256()
    for path in paths:
        if path.is_dir():
            digest.update(ascii(folder_stamp(path)).encode())
            continue
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
