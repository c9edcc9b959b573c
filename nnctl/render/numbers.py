"""A number as text."""

import math
from decimal import ROUND_HALF_UP, Context

# Up to this many digits of a worked-out float64 are the ones that exact arithmetic would give.
SURE_DIGITS = 12


def format_number(value: float, digits: int) -> str:
    """To significant digits, rounding as on paper. Only zero shows as 0, and whole digits are never lost."""
    if isinstance(value, int):
        return str(value)
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else str(value)
    if value == 0:
        return "0"
    digits = getattr(value, "DIGITS", digits)
    text = repr(float(value)) if digits > SURE_DIGITS else f"{value:.{SURE_DIGITS}g}"
    if 1 <= abs(value) < 1e12:
        digits = max(digits, len(str(int(abs(value)))))
    context = Context(digits, ROUND_HALF_UP)
    number = context.create_decimal(text).normalize(context)
    return f"{number:f}" if -5 < number.adjusted() < 12 else f"{number:e}".replace("e+", "e")
