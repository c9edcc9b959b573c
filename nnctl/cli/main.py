"""The program: its commands, and the one place where errors become messages and exit codes.

Each command imports what it needs when it runs, so that --help loads no NumPy.
"""

import gc
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from nnctl import __version__
from nnctl.cli.check import check
from nnctl.cli.evaluate import evaluate
from nnctl.cli.explain_step import explain_step
from nnctl.cli.export import export
from nnctl.cli.init import init
from nnctl.cli.inspect import inspect
from nnctl.cli.predict import predict
from nnctl.cli.report import report
from nnctl.cli.schema import schema
from nnctl.cli.search import search
from nnctl.cli.train import train
from nnctl.errors import Interrupted, UserError
from nnctl.render.console import say

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (explain_step, check, init, train, predict, evaluate, inspect, report, search, export, schema):
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"nnctl {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Train neural networks from YAML configs, and see every number of a step.

    Start with: nnctl init --example homework && nnctl explain-step homework.yaml
    """


def _fail(error: UserError) -> NoReturn:
    for cause, hint, place, _ in error.problems:
        text = f"{place}: {cause}" if place else cause
        say(f"nnctl: {text}" if isinstance(error, Interrupted) else f"error: {text}", *[f"  {hint}"] * bool(hint))
    sys.exit(error.exit_code)


def run(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="nnctl")
    except UserError as error:
        _fail(error)
    except OSError as error:
        hint = "Check the path." if error.filename else ""
        _fail(UserError((error.strerror or str(error)).lower(), hint, error.filename or ""))
    except MemoryError:
        _fail(UserError("this machine's memory is too small for the job", "Use fewer rows, units or dtype: float32."))


def main() -> None:
    # Start-up makes many objects and no garbage, and pydantic's search for plugins reads every package.
    gc.set_threshold(200_000)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run()
    finally:
        gc.freeze()  # spares the collector's last pass over every module
