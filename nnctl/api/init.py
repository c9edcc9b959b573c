"""Write a first config: for a table, a folder of pictures or a text, or a shipped example."""

import shlex
from collections.abc import Sequence
from os import PathLike
from os.path import abspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnctl.api.calls import FilePath, note, public
from nnctl.api.results import Result
from nnctl.config.overrides import Overrides
from nnctl.config.source import data_settings
from nnctl.documents.document import Block, Document, Sketch, Text
from nnctl.errors import UserError, listing, suggestion
from nnctl.store.examples import example_names, write_example
from nnctl.store.safe_files import check_new, write_new
from nnctl.wording import paragraph, phrase

if TYPE_CHECKING:
    from nnctl.recipe.first_config import FirstConfig

_TASKS = ("classification", "regression", "text")


class NewConfig(Result):
    """`files` are the config and any data written beside it."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.path = files[0]

    def document(self) -> Document:
        lines = self.path.read_text("utf-8").splitlines()
        blocks: list[Block] = [
            Sketch(lines),
            Text(phrase("Wrote {files}.", files=listing(self.files))),
            Sketch([f"nnctl {_next_command(lines)} {shlex.quote(str(self.path))}"]),
        ]
        return Document("", blocks)

    def json_fields(self) -> dict[str, Any]:
        return {"config": str(self.path), "files": [str(path) for path in self.files]}


def _next_command(lines: list[str]) -> str:
    if "search:" in lines:
        return "search"
    if "exercise:" in lines or "questions:" in lines:
        return "exercise --count 30 --out homework"
    if "graph:" in lines or ("  epochs: 1" in lines and any("weights" in line for line in lines)):
        return "explain-step"
    return "train" if any(line.startswith("training:") for line in lines) else "predict"


@public
def init(
    data: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    task: str | None = None,
    ignore: Sequence[str] = (),
    example: str | None = None,
    out: FilePath | None = None,
    overrides: Overrides = (),
) -> NewConfig:
    path = None if out is None else Path(out)
    if example is not None and data is None and not (target or task or ignore or overrides):
        return NewConfig(write_example(example, path))
    if example is not None or data is None:
        cause = phrase("give either a table with --target NAME, or --example NAME")
        raise UserError(
            cause, phrase("The examples are: {names}.", names=listing(example_names(), 40))
        )
    is_file = isinstance(data, str | PathLike)
    name = Path(abspath(data)).name.removesuffix(".gz") if is_file else ""
    path = path or Path(name or "data").with_suffix(".yaml")
    check_new(path)
    first = config_for(data, target, task, ignore, overrides)

    from nnctl.training.run import plan_run

    # Planning the run now makes init refuse whatever train would.
    plan_run(first.config, first.sources)
    note(*dict.fromkeys(first.sources.main.notes), *first.warnings)
    if not is_file:
        return _init_from_memory(data, first, path)
    write_new(path, first.text(path.parent).encode())
    return NewConfig([path])


def config_for(
    data: Any,
    target: str | Sequence[str] | None,
    task: str | None,
    ignore: str | Sequence[str],
    overrides: Overrides,
) -> "FirstConfig":
    """`data` is a file, a folder of pictures, or rows in memory."""
    from nnctl.data.samples.from_files import hints_from, named_table, path_of
    from nnctl.process_settings import single_threaded_blas
    from nnctl.recipe.first_config import first_config
    from nnctl.tables.formats.picture_folders import is_pictures

    if task is not None and task not in _TASKS:
        raise UserError(phrase("there is no such task"), suggestion(task, _TASKS), "--task")
    settings = data_settings(path_of(data), overrides)
    if task == "text" or settings.text:
        from nnctl.recipe.text import text_config

        if target or ignore:
            cause = phrase("a text's targets are its own characters")
            raise UserError(cause, phrase("Leave out --target and --ignore."))
        return text_config(data, settings, overrides)
    if is_pictures(data):
        from nnctl.recipe.pictures import picture_config

        if target or ignore or task == "regression":
            cause = phrase("a folder's classes are the names of its subfolders")
            raise UserError(cause, phrase("Leave out --target, --ignore and --task."), data)
        return picture_config(Path(data), settings, overrides)
    targets = _names(target) or settings.target or []
    table = named_table(data, hints_from(settings, targets))
    if not targets:
        hint = phrase("Add --target with one of: {names}.", names=listing(table.names, 40))
        if len(table.names) == 1:
            hint = paragraph([hint, phrase("To learn the lines as text, add --task text.")])
        raise UserError(phrase("which column is to be predicted?"), hint)
    chosen = {"target": targets, "ignore": [*(settings.ignore or ()), *_names(ignore)]}
    # The products are small, and BLAS's threads take longer to wake than to work them out.
    with single_threaded_blas():
        return first_config(table, settings.model_copy(update=chosen), task, overrides)


def _names(given: str | Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    return [str(given)] if isinstance(given, str | int) else [str(name) for name in given]


def _init_from_memory(rows: Any, first: "FirstConfig", path: Path) -> NewConfig:
    """A config must name a file, so the rows are written beside it."""
    from nnctl.store.saved_rows import save_rows

    if first.config.data.text:
        cause = phrase("a config must name a file of lines")
        raise UserError(cause, phrase("Save the lines in one, or train on them with nnctl.fit."))
    rows_path = path.with_suffix(".csv")
    if rows_path == path:
        rows_path = path.with_suffix(".rows.csv")
    write_new(path, save_rows(rows, first, rows_path).text(path.parent).encode())
    return NewConfig([path, rows_path])
