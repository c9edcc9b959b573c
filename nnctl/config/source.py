"""A config with its overrides: the values, and the place that each came from."""

import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnctl.config.blend import complete_config
from nnctl.config.conflicts import find_size_conflicts
from nnctl.config.defaults import resolve
from nnctl.config.overrides import (
    Overrides,
    is_within,
    override_place,
    parsed_overrides,
    with_value,
)
from nnctl.config.paths import map_paths, seen_from_here
from nnctl.config.python_values import plain_value
from nnctl.config.sections import Config, Data
from nnctl.config.validate import validate
from nnctl.errors import Key, Problem, UserError, dotted
from nnctl.wording import ENGLISH, LANGUAGES, phrase, prefer_language

if TYPE_CHECKING:
    from nnctl.config.yaml_tree import YamlTree

# What stands for the file of a config that was given as a dict. Its folder is the working one.
DICT_PATH = Path("config")


class ConfigSource:
    """`tree` holds the raw values, with paths as seen from the working folder."""

    def __init__(self, config: Path | Mapping[str, Any], overrides: Overrides = ()) -> None:
        self.overrides = overrides
        self.overridden: list[Key] = []
        self.is_file = not isinstance(config, Mapping)
        self._lines: dict[Key, int] = {}
        self.repeats: list[Problem] = []
        if isinstance(config, Mapping):
            self.path = DICT_PATH
            written = plain_value(config)
        else:
            self.path = config
            document = _read_config_file(config)
            written = document.value
            self._lines = document.lines
            self.repeats = document.repeats
        if "training" in written and written["training"] is None:
            written = written | {"training": {}}
        _prefer_written_language(written)
        # Comments, layout and the language don't count as a change.
        settings = {name: value for name, value in written.items() if name != "language"}
        self.checksum = zlib.crc32(json.dumps(settings, sort_keys=True).encode())
        self.tree = map_paths(written, lambda path: seen_from_here(path, self.path.parent))

    def override(self) -> None:
        for key, value in parsed_overrides(self.overrides):
            self.overridden.append(key)
            self.tree = with_value(self.tree, key, value)
        _prefer_written_language(self.tree)

    def load(self, *, for_sizes: bool = False, takes_graph: bool = False) -> Config:
        """For its sizes alone, a config needs no rows, weights or training."""
        self.override()
        if "questions" in self.tree:
            cause = phrase("this is a paper, and one question's config is needed")
            hint = phrase("Name that config. Only exercise and check take a paper.")
            raise UserError(cause, hint, self.path)
        try:
            if "graph" in self.tree:
                config = _graph_config(self.tree, is_taken=takes_graph)
            else:
                config = _sized_config(self.tree) if for_sizes else complete_config(self.tree)
        except UserError as error:
            error.problems = self.repeats + error.problems
            raise
        UserError.raise_any(self.repeats)
        return config

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Any error raised inside about one of the config's keys gains its place."""
        try:
            yield
        except UserError as error:
            error.problems = [self.locate(problem) for problem in error.problems]
            raise

    def locate(self, problem: Problem) -> Problem:
        if problem.place or not problem.key:
            return problem
        return problem._replace(place=self._place_of(problem.key))

    def _place_of(self, key: Key) -> str:
        if not self.is_file:
            return dotted(key)
        if self._comes_from_override(key):
            return override_place(key, self.overrides)
        written = key
        while written not in self._lines:
            written = written[:-1]
        return f"{self.path}:{self._lines[written]}: {dotted(key)}"

    def _comes_from_override(self, key: Key) -> bool:
        for changed in self.overridden:
            if is_within(key, changed):
                return True
            # Setting a.b also makes the section a, where the file has none.
            if is_within(changed, key) and key not in self._lines:
                return True
        return False


def _graph_config(tree: dict[str, Any], *, is_taken: bool) -> Config:
    from nnctl.config.graph import GraphConfig, find_graph_conflicts

    if not is_taken:
        cause = phrase("this command needs data and a model, and the config has a graph")
        hint = phrase("A graph works with explain-step, check, practice and exercise.")
        raise UserError(cause, hint, key=("graph",))
    return validate(tree, find_graph_conflicts, GraphConfig)


def _sized_config(tree: dict[str, Any]) -> Config:
    return resolve(validate(tree | {"data": tree.get("data") or {}}, find_size_conflicts))


def _prefer_written_language(tree: dict[str, Any]) -> None:
    """Before the rest is validated, so that the config's own errors are in its language."""
    name = str(tree.get("language")).strip().lower()
    prefer_language(name if name in LANGUAGES else ENGLISH)


def _read_config_file(path: Path) -> "YamlTree":
    from nnctl.config.yaml_tree import YamlTree

    if path.suffix == ".safetensors":
        cause = phrase("this is a model file, and a config is needed")
        raise UserError(cause, phrase("Name the YAML file."), path)
    document = YamlTree.read(path)
    if isinstance(document.value, dict):
        return document
    hint = phrase(
        "A config has data, model and training sections; `nnctl init --example xor` writes one."
    )
    if document.value is None:
        raise UserError(phrase("the file is empty"), hint, path)
    raise UserError(phrase("this is not an nnctl config"), hint, path)


@contextmanager
def open_config(
    config: Path | Mapping[str, Any],
    overrides: Overrides = (),
    *,
    for_sizes: bool = False,
    takes_graph: bool = False,
) -> Iterator[tuple[Config, ConfigSource]]:
    """Any error raised inside about one of the config's keys gains its place."""
    source = ConfigSource(config, overrides)
    with source.locating():
        yield source.load(for_sizes=for_sizes, takes_graph=takes_graph), source


def overridden(tree: dict[str, Any], overrides: Overrides) -> dict[str, Any]:
    for key, value in parsed_overrides(overrides):
        tree = with_value(tree, key, value)
    return tree


def validate_options(tree: dict[str, Any], overrides: Overrides = ()) -> Config:
    """A config that has no file, so that any fault lies in the overrides already set in it."""
    try:
        return complete_config(tree)
    except UserError as error:
        error.problems = [
            problem._replace(place=override_place(problem.key, overrides))
            for problem in error.problems
        ]
        raise


def data_settings(path: str, overrides: Overrides) -> Data:
    """The data section alone, for reading a file that has no config yet."""
    tree = {"data": {"path": path}, "model": {"layers": [{"weights": [1]}]}}
    for key, value in parsed_overrides(overrides):
        if key[0] == "data":
            tree = with_value(tree, key, value)
    return validate_options(tree, overrides).data
