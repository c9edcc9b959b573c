"""Formulas as MathML, which browsers typeset with no script."""

import re
from functools import lru_cache

from markupsafe import Markup

from nnctl.formula.expression import Matrix, Symbol
from nnctl.render.syntax import Syntax, typeset_subscript

_MARKS = {"⁺": "<mo>+</mo>", "⁻": "<mo>−</mo>"}


def _operator(sign: str) -> str:
    return f'<mo form="infix">{sign}</mo>'


@lru_cache(1024)
def _subscript(text: str) -> str:
    parts = []
    for number, letters in re.findall(r"([\d,]+)|(\D+)", text):
        parts.append(f"<mn>{number}</mn>" if number else f"<mi>{letters}</mi>")
    return f"<mrow>{''.join(parts)}</mrow>"


class _MathML(Syntax):
    """Only `inline` gives markup. Any other text is escaped by the template that shows it."""

    plus = _operator("+")
    minus = _operator("−")
    comma = _operator(",")
    equals = _operator("=")
    approximately = _operator("≈")
    by_entries = _operator("⊙")
    negate = '<mo form="prefix">−</mo>'
    dot = _operator("⋅")
    dot_between_partials = dot
    times = _operator("×")
    half = '<mfrac displaystyle="false"><mn>1</mn><mn>2</mn></mfrac>'
    stacks_fractions = True

    def inline(self, formula: str) -> str:
        return Markup(f"<math>{formula}</math>")

    def number(self, text: str) -> str:
        digits, _, exponent = text.replace("-", "−").partition("e")
        if exponent and digits.lstrip("−") == "1":
            return f"<msup><mn>{digits}0</mn><mn>{exponent}</mn></msup>"
        if exponent:
            return f"<mn>{digits}</mn><mo>⋅</mo><msup><mn>10</mn><mn>{exponent}</mn></msup>"
        return f"<mn>{digits}</mn>"

    def symbol(self, symbol: Symbol) -> str:
        written = f"<mi>{symbol.base.removeprefix('Δ')}</mi>"
        below = _subscript(typeset_subscript(symbol))
        if symbol.sub and symbol.mark:
            written = f"<msubsup>{written}{below}{_MARKS[symbol.mark]}</msubsup>"
        elif symbol.sub:
            written = f"<msub>{written}{below}</msub>"
        elif symbol.mark:
            written = self.power(written, _MARKS[symbol.mark])
        if symbol.base.startswith("Δ"):
            written = f'<mi mathvariant="normal">Δ</mi>{written}'
        if symbol.sample:
            written += f"<mtext>{symbol.sample}</mtext>"
        return written

    def matrix_name(self, matrix: Matrix) -> str:
        if not matrix.sub.isdigit():
            return self.symbol(matrix)
        letters = "".join(f"<mi>{letter}</mi>" for letter in matrix.base)
        layer = self.brackets(f"<mn>{matrix.sub}</mn>")
        upright = letters.replace("<mi>Δ", '<mi mathvariant="normal">Δ')
        return self.power(upright, layer + _MARKS.get(matrix.mark, ""))

    def matrix(self, rows: list[list[str]]) -> str:
        cells = ["".join(f"<mtd>{cell}</mtd>" for cell in row) for row in rows]
        body = "".join(f"<mtr>{row}</mtr>" for row in cells)
        return f"<mrow><mo>[</mo><mtable>{body}</mtable><mo>]</mo></mrow>"

    def transposed(self, matrix: str) -> str:
        return self.power(matrix, '<mi mathvariant="normal">T</mi>')

    def partial(self, top: str, bottom: str) -> str:
        return self.fraction(f"<mi>∂</mi>{top}", f"<mi>∂</mi>{bottom}")

    def brackets(self, inner: str) -> str:
        opening = '<mo form="prefix" stretchy="false">(</mo>'
        closing = '<mo form="postfix" stretchy="false">)</mo>'
        return opening + inner + closing

    def divided(self, top: str, bottom: str) -> str:
        return f"{top}<mo>/</mo>{bottom}"

    def fraction(self, top: str, bottom: str) -> str:
        return f"<mfrac><mrow>{top}</mrow><mrow>{bottom}</mrow></mfrac>"

    def power(self, base: str, exponent: str) -> str:
        return f"<msup><mrow>{base}</mrow><mrow>{exponent}</mrow></msup>"

    def call(self, name: str, argument: str) -> str:
        if name == "√":
            return f"<msqrt>{argument}</msqrt>"
        if name == "floor":
            return f"<mrow><mo>⌊</mo>{argument}<mo>⌋</mo></mrow>"
        return f"<mi>{name}</mi>{self.brackets(argument)}"


MATHML = _MathML()
