import sys
from contextlib import suppress
from typing import Annotated, Any

import typer

import nnctl
from nnctl.cli.options import FORMAT, Overrides, PageFormat
from nnctl.cli.output import say_written, show
from nnctl.errors import UserError
from nnctl.render.text.console import encoding_of, readable, say
from nnctl.wording import phrase


def new(
    kind: Annotated[
        str | None,
        typer.Option("--kind", metavar="NAME", help="dense, perceptron, convolution or sizes."),
    ] = None,
    book: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="lecture-notes, mazur, mitchell, han-kamber, nielsen, ng or zhou.",
        ),
    ] = None,
    layers: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="As in 2-2-1; for sizes, as in 'conv 6 5; max_pool 2; dense 10'."
        ),
    ] = None,
    activation: Annotated[
        str | None, typer.Option(metavar="NAMES", help="One for all the layers, or one for each.")
    ] = None,
    inputs: Annotated[
        str | None, typer.Option(metavar="NUMBERS", help="With ; between samples.")
    ] = None,
    targets: Annotated[
        str | None,
        typer.Option(metavar="NUMBERS", help="Sample by sample, or none for a forward pass."),
    ] = None,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Weights' names: by_destination (the default), by_source, from_to or matrix.",
        ),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(metavar="NUMBERS", help="In the order of their names.")
    ] = None,
    no_bias: Annotated[bool, typer.Option("--no-bias", help="There are no biases.")] = False,
    bias: Annotated[
        str | None,
        typer.Option(
            metavar="NUMBERS", help="One for each neuron, layer or filter; for sizes, yes or no."
        ),
    ] = None,
    threshold: Annotated[
        str | None,
        typer.Option(metavar="NUMBERS", help="In place of biases: net = w.x - threshold."),
    ] = None,
    bias_form: Annotated[
        str | None, typer.Option(metavar="NAME", help="none, each, shared or threshold.")
    ] = None,
    bias_learns: Annotated[
        str | None,
        typer.Option(metavar="yes|no", help="Whether biases are updated.  [default: yes]"),
    ] = None,
    loss: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="mse (half the sum of squares), mse_sum, mse_mean or cross_entropy.",
        ),
    ] = None,
    rate: Annotated[str | None, typer.Option(metavar="NUMBER", help="The learning rate.")] = None,
    batch: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Update after each sample, or by their mean or sum."),
    ] = None,
    delta: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The sign of delta: gradient (the default) or negative."),
    ] = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="perceptron (the default), perceptron_margin or hebb."),
    ] = None,
    at_zero: Annotated[
        str | None,
        typer.Option(metavar="NUMBER", help="A perceptron's output at net = 0.  [default: 1]"),
    ] = None,
    image: Annotated[
        str | None,
        typer.Option(metavar="NUMBERS", help="With ; between rows and | between channels."),
    ] = None,
    kernel: Annotated[
        str | None,
        typer.Option(
            metavar="NUMBERS", help="Typed as the image is, filter after filter; or none."
        ),
    ] = None,
    stride: Annotated[
        str | None, typer.Option(metavar="N", help="The convolution's stride.  [default: 1]")
    ] = None,
    padding: Annotated[
        str | None, typer.Option(metavar="N", help="A number, same or full.  [default: 0]")
    ] = None,
    flip: Annotated[
        str | None,
        typer.Option(
            metavar="yes|no", help="Whether the kernel is turned half round.  [default: no]"
        ),
    ] = None,
    pool: Annotated[
        str | None, typer.Option(metavar="TEXT", help="As in 'max 2' or 'mean 3 stride 1'.")
    ] = None,
    input_size: Annotated[
        str | None,
        typer.Option(metavar="SIZE", help="For sizes: height x width, or a vector's length."),
    ] = None,
    channels: Annotated[
        str | None, typer.Option(metavar="N", help="For sizes: the input's channels.")
    ] = None,
    printed: Annotated[
        str | None,
        typer.Option(
            metavar="NAME=VALUE", help="An answer from the book. Says which conventions produce it."
        ),
    ] = None,
    out: Annotated[
        str | None, typer.Option(metavar="CONFIG", help="The file to write, which must be new.")
    ] = None,
    overrides: Overrides = None,
    output_format: Annotated[PageFormat, FORMAT] = PageFormat.table,
) -> None:
    """Turn an exercise into a config and its working, by questions.

    Options answer ahead, and the rest is asked. Example: nnctl new --book mazur
    """
    answers: dict[str, Any] = dict(locals())  # every option but these is an answer by its name
    for name in ("no_bias", "out", "overrides", "output_format"):
        del answers[name]
    if no_bias:
        if bias or threshold:
            raise UserError(
                phrase("biases are given too"), phrase("Give only one of them."), "--no-bias"
            )
        answers["bias"] = "none"
    sheet = nnctl.new(out, ask=_ask, overrides=overrides or (), **answers)
    say_written(sheet.path)
    show(sheet, output_format)


def _ask(question: str, complaint: str) -> str:
    """The question has a line to itself, so that editing the answer cannot rub it out."""
    from rich.console import Console
    from rich.prompt import Prompt
    from rich.text import Text

    if sys.stdin.isatty():
        with suppress(ImportError):  # a Windows console edits lines by itself
            import readline  # noqa: F401
    if complaint:
        say(f"  {complaint}")
    lines = [readable(line, encoding_of(sys.stderr)) for line in question.splitlines()]
    prompt = Prompt(Text("\n".join(lines), "bold"), console=Console(stderr=True))
    prompt.prompt_suffix = "\n"
    return str(prompt())
