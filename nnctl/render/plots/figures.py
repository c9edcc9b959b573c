"""Figures as SVG or PNG: their style, their size, and where each panel goes."""

import io
import math
import warnings
from typing import Any

from matplotlib import backend_bases, figure, font_manager
from matplotlib.layout_engine import ConstrainedLayoutEngine

from nnctl.documents.charts import Bars, Chart, Diagram, Figure, HeatMap, Plot, TileRows, Tiles
from nnctl.process_settings import own_warnings
from nnctl.render.plots.diagram_picture import diagram_size, draw_diagram
from nnctl.render.plots.panels import (
    bars_size,
    draw_bars,
    draw_heat_map,
    draw_plot,
    draw_tile_rows,
    draw_tiles,
    heat_map_size,
    plot_size,
    tile_rows_size,
    tiles_size,
)
from nnctl.render.plots.settings import add_new_fonts, only_these_settings

CREATOR = "nnctl"
_CJK_FONTS = (
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "PingFang SC",
    "Microsoft YaHei",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "Source Han Sans SC",
    "Hiragino Sans GB",
    "SimHei",
    "Arial Unicode MS",
)
_DOTS_AN_INCH = 160
_POINTS_AN_INCH = 72  # an SVG measures its text in points
# Weights hardly compress, so finer heat maps would take a page past 3 MB.
_SCREEN_DOTS_AN_INCH = 96
_PANELS_A_ROW = 2
# In inches, for a figure of several panels.
_ROW_WIDTH = 9.6
_ROW_HEIGHT = 3.7


class MissingGlyphs(Exception):
    """No installed font has some of a picture's characters, which would be drawn as boxes."""


def _style(name: str) -> dict[Any, Any]:
    add_new_fonts()
    installed = set(font_manager.get_font_names())
    cjk_fonts = [font for font in _CJK_FONTS if font in installed]
    return {
        "font.family": ["DejaVu Sans", *cjk_fonts[:1], "sans-serif"],
        "font.size": 11,
        "text.parse_math": False,  # a column called $x$ is text
        "svg.fonttype": "none",  # the viewer draws the text, in any script
        "svg.hashsalt": name,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#556070",
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
    }


def to_picture(spec: Figure, kind: str, dots_an_inch: int = _DOTS_AN_INCH) -> bytes:
    content = io.BytesIO()
    metadata = {"Creator": CREATOR, "Date": None} if kind == "svg" else {"Software": CREATOR}
    with only_these_settings(_style(spec.name)), own_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        canvas = _draw(spec)
        _lay_out(canvas, kind, dots_an_inch)
        canvas.savefig(content, format=kind, dpi=dots_an_inch, metadata=metadata)
    # An SVG's text is drawn by its viewer, which has fonts of its own.
    if kind == "png" and any("missing from" in str(warning.message) for warning in raised):
        raise MissingGlyphs
    return content.getvalue()


def to_inline_svg(spec: Figure) -> str:
    """Without the prologue and the metadata, which only a file needs."""
    is_heat_map = isinstance(spec.panels[0], HeatMap)
    svg = to_picture(spec, "svg", _SCREEN_DOTS_AN_INCH if is_heat_map else _DOTS_AN_INCH).decode()
    opening_tag = svg[svg.index("<svg") : svg.index("<metadata>")]
    _, _, drawing = svg.partition("</metadata>")
    return opening_tag + drawing


def _lay_out(canvas: figure.Figure, kind: str, dots_an_inch: int) -> None:
    """Left to `savefig`, the layout would cost a second drawing of the whole figure."""
    backend_bases.get_registered_canvas_class(kind)(canvas)
    canvas.set_dpi(_POINTS_AN_INCH if kind == "svg" else dots_an_inch)
    ConstrainedLayoutEngine().execute(canvas)
    canvas.set_layout_engine(None)


def _draw(spec: Figure) -> figure.Figure:
    columns = min(len(spec.panels), _PANELS_A_ROW)
    rows = math.ceil(len(spec.panels) / columns)
    size = _size(spec.panels[0]) if len(spec.panels) == 1 else (_ROW_WIDTH, _ROW_HEIGHT * rows)
    canvas = figure.Figure(size, layout="constrained")
    for index, chart in enumerate(spec.panels, 1):
        match chart:
            case Plot():
                draw_plot(canvas.add_subplot(rows, columns, index), chart)
            case Bars():
                draw_bars(canvas.add_subplot(rows, columns, index), chart)
            case HeatMap():
                draw_heat_map(canvas.add_subplot(rows, columns, index), chart)
            case Diagram():
                draw_diagram(canvas.add_subplot(rows, columns, index), chart)
            case Tiles():
                draw_tiles(canvas, chart)
            case TileRows():
                draw_tile_rows(canvas, chart)
    return canvas


def _size(chart: Chart) -> tuple[float, float]:
    match chart:
        case Plot():
            return plot_size(chart)
        case Bars():
            return bars_size(chart)
        case HeatMap():
            return heat_map_size(chart)
        case Diagram():
            return diagram_size(chart)
        case Tiles():
            return tiles_size(chart)
        case TileRows():
            return tile_rows_size(chart)
    raise TypeError(f"no way to plot a {type(chart).__name__}")
