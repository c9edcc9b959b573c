"""Every test runs in its own empty folder, and drives nnctl by its command line."""

import gc
import json
import os
import subprocess
import sys
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import duckdb
import pytest
from browsing import browser, tab, visit  # noqa: F401 (fixtures)

from nnctl.cli.main import run

ROOT = Path(__file__).parents[1]
CONFIGS, DATASETS, WORKED = ROOT / "configs", ROOT / "datasets", ROOT / "tests" / "worked"
HOMEWORK, XOR, PENGUINS = (CONFIGS / f"{name}.yaml" for name in ("homework", "xor", "penguins"))
PROGRAM = [sys.executable, "-m", "nnctl"]

# As the program does for itself, before NumPy and Pydantic are imported.
os.environ.setdefault("OPENBLAS_DEFAULT_NUM_THREADS", "1")
os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
gc.set_threshold(200_000)
# Otherwise each process that a test starts would compile nnctl again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(tryfirst=True)
def pytest_sessionfinish():
    gc.freeze()  # spares the collector's last passes over every library


class Result(NamedTuple):
    code: int
    out: str
    err: str


class Cli:
    def __init__(self, capture):
        self.capture = capture

    def __call__(self, *arguments):
        with pytest.raises(SystemExit) as exit_info:
            run([str(argument) for argument in arguments])
        return Result(exit_info.value.code, *self.capture.readouterr())

    def ok(self, *arguments):
        result = self(*arguments)
        assert result.code == 0, result.err
        return result

    def json(self, *arguments, code=0):
        result = self(*arguments, "--format", "json")
        assert result.code == code, result.err
        return json.loads(result.out, parse_constant=pytest.fail)

    def refuses(self, *arguments, saying, code=2):
        result = self(*arguments)
        assert (result.code, result.out) == (code, ""), result.err
        for words in [saying] if isinstance(saying, str) else saying:
            assert words in result.err
        return result.err


@pytest.fixture
def nnctl(capsys):
    return Cli(capsys)


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def _database(connect=duckdb.connect, **settings):
    return connect(config=settings)


_CONNECTIONS = count()


@pytest.fixture(autouse=True)
def shared_database(monkeypatch):
    """Starting DuckDB takes longer than reading a small table, so each table gets only a schema.

    A module that tests DuckDB's own settings overrides this fixture with an empty one.
    """

    def connect(config):
        schema = f"connection_{next(_CONNECTIONS)}"
        return _database(**config).cursor().execute(f"CREATE SCHEMA {schema}; USE {schema}")

    monkeypatch.setattr(duckdb, "connect", connect)


@pytest.fixture
def blank_plots(monkeypatch):
    """A report's plots are built but left blank on its page, for tests that do not look at them."""
    from nnctl.render.plots import figures

    def blank(spec):
        figures._draw(spec)
        return "<svg></svg>"

    monkeypatch.setattr(figures, "to_inline_svg", blank)


@pytest.fixture
def few_trials(monkeypatch):
    """Sets an exercise in a fifth of the draws, for tests that do not judge its fairness."""
    monkeypatch.setattr("nnctl.classroom.exercises.variants._TRIAL_DRAWS", 12)
    monkeypatch.setattr("nnctl.classroom.exercises.variants._ENOUGH_FAIR", 4)


def write(name, content):
    """Text, bytes, or a config given as a dict."""
    content = json.dumps(content) if isinstance(content, dict) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def sets(settings):
    """The --set options for a dict, or for a string of key=value words."""
    pairs = (
        settings.split()
        if isinstance(settings, str)
        else [f"{k}={json.dumps(v)}" for k, v in settings.items()]
    )
    return [word for pair in pairs for word in ("--set", pair)]


def in_pairs(longest, second, third):
    """Triples in which each two options meet in every way, for a fraction of the full product."""
    assert len(longest) >= len(second) >= len(third)
    return [
        (one, other, third[(row + column) % len(third)])
        for row, one in enumerate(longest)
        for column, other in enumerate(second)
    ]


def shell(*arguments, **options):
    """The real program, as its own process."""
    return subprocess.run(
        [*PROGRAM, *map(str, arguments)], capture_output=True, timeout=120, **options
    )
