"""A document as one offline page, or as a part of a notebook. The markup is in templates/."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from nnctl.documents.charts import Diagram, Figure, Flow
from nnctl.documents.document import (
    Cell,
    Document,
    Equations,
    Grid,
    Heading,
    NewPage,
    Room,
    Text,
    Typeset,
    split_at_heading,
)
from nnctl.documents.step.walkthrough import Walkthrough
from nnctl.formula.expression import Equation
from nnctl.render.diagram import FONT_SIZE, Drawing, lay_out
from nnctl.render.flow import lay_out_flow
from nnctl.render.formulas import BREAK, TYPESET_WIDTH, equation_lines, format_cell
from nnctl.render.html import widths
from nnctl.render.html.mathml import MATHML
from nnctl.render.html.stepping import Stage, set_stage
from nnctl.render.palette import OUTLINE
from nnctl.render.text.console import visible
from nnctl.wording import LANGUAGES, current_language

if TYPE_CHECKING:
    from nnctl.render.html.animation import Player

_BEFORE_A_FORM = re.compile(f"(?={MATHML.equals}|{MATHML.approximately})")
MOST_REPORT_BYTES = 2_999_999


@cache
def signature(kind: str) -> Markup:
    return Markup('<meta name="generator" content="{}">').format(f"nnctl {kind}".strip())


def to_html(document: Document) -> str:
    if document.step is not None:
        walk = Walkthrough(document.step, document.blocks, document.asked_digits)
        if walk.lines:
            stage = set_stage(walk, document.digits)
            return _page(document, [*walk.before, stage, *walk.after], stage=stage)
    return _page(document, document.blocks)


def to_html_with_animation(document: Document, player: "Player") -> str:
    before, after = split_at_heading(document.blocks)
    blocks = [*before, player, *after]
    page = _page(document, blocks, player=player)
    excess = len(page.encode(errors="replace")) - MOST_REPORT_BYTES
    if excess <= 0:
        return page
    player.shorten(excess)
    return _page(document, blocks, player=player)


def _page(
    document: Document,
    blocks: Sequence[object],
    stage: Stage | None = None,
    player: "Player | None" = None,
) -> str:
    page = TEMPLATES.get_template("page.html")
    text = page.render(
        document=document,
        blocks=blocks,
        stage=stage,
        player=player,
        signature=signature(document.kind),
    )
    return visible(text)


def typeset_once(document: Document) -> Document:
    body = TEMPLATES.get_template("document.html").render(document=document._replace(title=""))
    return document._replace(blocks=[Typeset(Markup(body))])


def to_html_fragment(document: Document) -> str:
    """For a notebook: it has no script, and its styles reach nothing outside it."""
    return visible(TEMPLATES.get_template("fragment.html").render(document=document))


def _cell(cell: Cell, digits: int) -> str:
    return format_cell(cell, MATHML, digits)


def _table_rows(grid: Grid, digits: int, as_cards: bool) -> Iterator[tuple[bool, object]]:
    """Whether each is the header; and its cells' text, alignment, label and shade."""
    numeric = grid.numeric
    nothing = repeat(None)
    header = [_cell(cell, digits) for cell in grid.header]
    yield True, zip(header, numeric, nothing, nothing, strict=False)
    labels = [widths.plain_cell(cell, digits) for cell in grid.header] if as_cards else nothing
    shades = grid.shades if grid.shaded else repeat(nothing)
    for row, own_shades in zip(grid.rows, shades, strict=False):
        cells = [_cell(cell, digits) for cell in row]
        yield False, zip(cells, numeric, labels, own_shades, strict=False)


def _in_pieces(form: str) -> str:
    """A browser wraps only between <math>s."""
    return MATHML.inline("</math><math>".join(filter(None, form.split(BREAK))))


def _typeset(equation: Equation, digits: int) -> tuple[str, list[list[str]]]:
    """The left side, and each line's forms."""
    left, lines = equation_lines(equation, MATHML, digits, TYPESET_WIDTH)
    forms = [list(map(_in_pieces, _BEFORE_A_FORM.split(line)[1:])) for line in lines]
    return MATHML.inline(left), forms


def _points(points: Sequence[tuple[float, float]]) -> str:
    return " ".join(f"{x},{y}" for x, y in points)


def _diagram(drawing: Drawing) -> Markup:
    template = TEMPLATES.get_template("diagram.svg")
    return Markup(template.render(drawing=drawing, font_size=FONT_SIZE, outline=OUTLINE))


def _svg(figure: Figure) -> Markup:
    if isinstance(chart := figure.panels[0], Diagram):
        return _diagram(lay_out(chart))
    if isinstance(chart, Flow):
        return _diagram(lay_out_flow(chart))
    from nnctl.render.plots.figures import to_inline_svg

    # Matplotlib's one style rule is for every element, which in a page means the whole page.
    svg = to_inline_svg(figure).replace('"text/css">*{', '"text/css">.nnctl svg *{', 1)
    return Markup(svg)


TEMPLATES = Environment(
    loader=PackageLoader("nnctl.render"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
TEMPLATES.globals.update(language_tag=lambda: LANGUAGES[current_language()])
TEMPLATES.filters.update(cell=_cell, typeset=_typeset, svg=_svg, diagram=_diagram, points=_points)
TEMPLATES.globals.update(most_letters_on_a_phone=widths.MOST_LETTERS_ON_A_PHONE)
TEMPLATES.filters.update(
    table_rows=_table_rows,
    table_letters=widths.table_letters,
    matrix_letters=widths.matrix_letters,
)
TEMPLATES.tests.update(
    typeset=lambda block: isinstance(block, Typeset),
    heading=lambda block: isinstance(block, Heading),
    new_page=lambda block: isinstance(block, NewPage),
    room=lambda block: isinstance(block, Room),
    text=lambda block: isinstance(block, Text),
    equations=lambda block: isinstance(block, Equations),
    grid=lambda block: isinstance(block, Grid),
    stage=lambda block: isinstance(block, Stage),
    figure=lambda block: isinstance(block, Figure),
)
