"""A number as text."""

import math
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

from nnctl.documents.document import Places
from nnctl.wording import phrase

# Up to this many digits of a worked-out float64 are the ones that exact arithmetic would give.
SURE_DIGITS = 12
# The powers of ten that are written out in full: 0.0001 is, and 1e-5 is not.
_PLAIN_POWERS = range(-4, 12)
# Of a number that its decimal places would round away.
_DIGITS_OF_A_TINY_NUMBER = 2
# A page of working shows each number many times.
_REMEMBERED_NUMBERS = 4096


def format_number(value: float, digits: int) -> str:
    """To significant digits, rounding as on paper.

    Only zero shows as 0, and whole digits are never lost.
    """
    if isinstance(value, int):
        return str(value)
    if math.isnan(value):
        return phrase("n/a")
    return _rounded(float(value), getattr(value, "DIGITS", digits))


@lru_cache(_REMEMBERED_NUMBERS, typed=True)
def _rounded(value: float, digits: int) -> str:
    if math.isinf(value):
        return str(value)
    if value == 0:
        return "0"
    text = repr(float(value)) if digits > SURE_DIGITS else f"{value:.{SURE_DIGITS}g}"
    if isinstance(digits, Places):
        digits += Decimal(text).adjusted() + 1
        if digits < 1:
            digits = _DIGITS_OF_A_TINY_NUMBER
    if digits <= SURE_DIGITS and abs(value) < 10 ** (digits - 1) and not _may_be_a_tie(text):
        # Python rounds as on paper, but for a tie, and is several times as quick as Decimal.
        return f"{value:.{digits}g}".replace("e-0", "e-")
    if 1 <= abs(value) < 10**_PLAIN_POWERS.stop:
        whole_digits = len(str(int(abs(value))))
        digits = max(digits, whole_digits)
    context = Context(digits, ROUND_HALF_UP)
    number = context.create_decimal(text).normalize(context)
    if number.adjusted() in _PLAIN_POWERS:
        return f"{number:f}"
    return f"{number:e}".replace("e+", "e")


def _may_be_a_tie(text: str) -> bool:
    return text.partition("e")[0].removesuffix(".0").endswith("5")
