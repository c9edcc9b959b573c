"""However the program ends, its exit code is a documented one and there is no traceback."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import typer
from conftest import HOMEWORK, PROGRAM, XOR, shell, write

from nnctl.cli.standard_streams import _Outlet
from nnctl.tables.formats.database import Database

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or a POSIX shell")
ENDINGS = [
    (["--help"], 0),
    (["--version"], 0),
    (["train", XOR, "--format", "json"], 0),
    (["check", HOMEWORK, "w5+=7"], 1),
    (["train", "--no-such-option"], 2),
    (["train", "none.yaml"], 2),
]


@pytest.fixture
def shared_database():
    """These tests change DuckDB's settings, so each table has a database of its own."""


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def after(preparation, *arguments):
    """The real program, in a process that has first run some Python."""
    script = f"{preparation}\nfrom nnctl.cli.main import main\nmain()"
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    "error",
    [
        ZeroDivisionError("two\nlines"),
        MemoryError(),
        RecursionError(),
        EOFError(),
        typer.Abort(),
        SystemExit(1),
        SystemExit("a library gave up"),
        BaseException("a panic"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("place", ["api.train.open_plan", "api.results.Result.render"])
def test_an_unexpected_failure_has_its_own_code(nnctl, monkeypatch, error, place):
    monkeypatch.setattr(f"nnctl.{place}", raising(error))
    message = nnctl.refuses("train", HOMEWORK, code=4, saying="error: ")
    assert len(message.strip().splitlines()) <= 3


def test_the_traceback_is_shown_on_request(nnctl, monkeypatch):
    monkeypatch.setattr("nnctl.api.train.open_plan", raising(KeyError("k")))
    nnctl.refuses("train", HOMEWORK, code=4, saying=["KeyError", "NNCTL_TRACEBACK=1"])
    monkeypatch.setenv("NNCTL_TRACEBACK", "1")
    nnctl.refuses("train", HOMEWORK, code=4, saying=["Traceback", "in fail"])


def test_a_broken_installation_is_no_wrong_answer():
    done = after("import sys; sys.modules['typer'] = None", "--help")
    assert done.returncode == 4 and "typer" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("arguments", "code"), ENDINGS)
def test_a_pipe_with_no_reader_changes_no_exit_code(arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, *arguments], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == code


def test_a_pipe_with_no_reader_on_windows(monkeypatch):
    with open("out", "wb") as file, monkeypatch.context() as patch:
        patch.setattr(os, "write", raising(OSError(errno.EINVAL, "Invalid argument")))
        assert _Outlet(file.fileno(), holds_results=True).write(b"four") == 4


def redirected(redirection, *arguments):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *PROGRAM, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@posix_only
@pytest.mark.parametrize(("arguments", "code"), [*ENDINGS, (["describe", "-"], 2)])
def test_closed_streams_change_no_exit_code(arguments, code):
    assert redirected("<&- >&- 2>&-", *arguments).returncode == code


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_matters_for_the_result_and_not_for_messages():
    done = redirected(">/dev/full", "explain-step", HOMEWORK)
    assert (done.returncode, done.stderr) == (2, "error: no space left on device\n")
    assert redirected("2>/dev/full", "predict", HOMEWORK).returncode == 0


def test_a_typed_answer_in_another_encoding_is_only_unreadable():
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    done = shell("practice", HOMEWORK, input="不会\n".encode("gbk"), env=environment)
    assert (done.returncode, done.stderr) == (1, b"")  # the step is left unfinished


SIGNAL_AT_IMPORT = """
import signal, sys, time

def plainly():
    signal.raise_signal({number})

def disguised():
    try:
        plainly()
    except KeyboardInterrupt:
        pass
    raise ImportError("initialization failed")

def in_a_finaliser():
    type("Litter", (), dict(__del__=lambda self: plainly()))()
    for _ in range(1000):
        time.sleep(0.01)

class Finder:
    def find_spec(self, name, *rest):
        if name == "{module}":
            {how}()

sys.meta_path.insert(0, Finder())
"""


@pytest.mark.parametrize(
    ("module", "how", "number"),
    [
        ("nnctl.cli.standard_streams", "plainly", signal.SIGINT),
        ("typer", "plainly", signal.SIGINT),
        ("typer", "plainly", signal.SIGTERM),
        ("numpy", "disguised", signal.SIGINT),
        ("numpy", "in_a_finaliser", signal.SIGINT),
    ],
)
def test_ctrl_c_during_start_up(module, how, number):
    # The tests themselves may be a background job, which ignores Ctrl-C.
    heed = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    script = SIGNAL_AT_IMPORT.format(module=module, how=how, number=int(number)) + heed
    done = after(script, "explain-step", HOMEWORK)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


ENDLESS_QUERY = """
import contextlib, os, signal, threading
from nnctl.tables.formats.database import Database

signal.signal(signal.SIGINT, signal.default_int_handler)
fetch = Database._fetch

def interrupt_if_open(connection):
    with contextlib.suppress(Exception):
        connection.interrupt()

def endless(self, expressions):
    self.cells = self.connection.sql("SELECT sum(hash(range)) FROM range(1000000000000000)")
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    # DuckDB looks for a signal only between tasks, and this query is a single one.
    threading.Timer(1, interrupt_if_open, [self.connection]).start()
    return fetch(self, ["#1"])

Database._fetch = endless
"""
CATCHING_CTRL_C = """
import nnctl
try:
    nnctl.describe("t.csv")
except KeyboardInterrupt:
    raise SystemExit(77)
"""


@posix_only
@pytest.mark.parametrize(("caller", "code"), [("", 130), (CATCHING_CTRL_C, 77)], ids=["cli", "api"])
def test_ctrl_c_during_a_query(caller, code):
    done = after(ENDLESS_QUERY + caller, "describe", write("t.csv", "a,b\n1,2\n3,4\n"))
    assert (done.returncode, done.stderr) == (code, "")


def test_a_query_that_runs_out_of_memory_is_not_blamed_on_the_file(nnctl, monkeypatch):
    duckdb.sql("SELECT 1 AS a").write_parquet("t.parquet")
    fetch = Database._fetch

    def greedy(self, expressions):
        self.connection.execute("SET memory_limit = '1MB'")
        self.cells = self.connection.sql("SELECT list(range) FROM range(10000000)")
        return fetch(self, ["#1"])

    monkeypatch.setattr(Database, "_fetch", greedy)
    nnctl.refuses("describe", "t.parquet", code=4, saying="memory")


def test_json_that_does_not_fit_in_memory_is_not_called_invalid(nnctl, monkeypatch):
    start = Database.__init__

    def cramped(self):
        start(self)
        self.connection.execute("SET memory_limit = '1MB'")

    monkeypatch.setattr(Database, "__init__", cramped)
    nnctl.refuses("describe", write("t.jsonl", '{"a": 1}\n{"a": 2}\n'), code=4, saying="memory")
