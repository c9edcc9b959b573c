"""Plain text has a matrix as [1, 2; 3, 4]. A terminal draws it over several lines."""

import re

from rich.cells import cell_len

_MATRIX = re.compile(r"(\[[^\[\]]*[,;] [^\[\]]*\])")
_GAP = "  "


def _drawn_matrix(text: str) -> list[str]:
    rows = [row.split(", ") for row in text[1:-1].split("; ")]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [_GAP.join(map(str.rjust, row, widths)) for row in rows]
    if len(lines) == 1:
        return [f"[{lines[0]}]"]
    top, *middle, bottom = lines
    return [f"⎡{top}⎤", *(f"⎢{line}⎥" for line in middle), f"⎣{bottom}⎦"]


def drawn(formula: str) -> list[str]:
    """Lines of equal width, with the text between the matrices on the middle one."""
    parts = [
        _drawn_matrix(part) if _MATRIX.fullmatch(part) else [part]
        for part in _MATRIX.split(formula)
    ]
    height = max(map(len, parts))
    lines = ["" for _ in range(height)]
    for part in parts:
        top = (height - 1) // 2 - (len(part) - 1) // 2
        blank = " " * cell_len(part[0])
        for row in range(height):
            lines[row] += part[row - top] if 0 <= row - top < len(part) else blank
    return lines


def drawn_width(formula: str) -> int:
    return cell_len(drawn(formula)[0] if "[" in formula else formula)
