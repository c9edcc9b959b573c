"""The number that a cell's text stands for, under each decimal mark."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

# Larger values overflow when they are squared for scaling.
LARGEST = 1e150
POINT = "."
COMMA = ","
MARKS = {"point": POINT, "comma": COMMA}
_POWERS_OF_TEN = {"k": 3, "K": 3, "M": 6, "B": 9, "T": 12, "千": 3, "万": 4, "亿": 8, "万亿": 12}
MULTIPLIERS = {"%", *_POWERS_OF_TEN}
_CURRENCIES = "$€£¥₹"

# Full-width letters and digits, and the dashes and spaces of word processors.
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_PLAIN_SIGNS = NARROW | str.maketrans("−–’￥\u00a0\u202f\u2009", "--'¥   ", "\u200b\ufeff")
PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_AMOUNT = re.compile(
    r"(?P<sign>[-+]?)(?P<currency>[$€£¥₹]?) ?(?P<late_sign>[-+]?)"
    r"(?P<digits>[0-9.,' ]*[0-9]\.?)(?P<power>([eE][-+]?[0-9]+)?)"
    r" ?(?P<unit>(?!(st|nd|rd|th)$)([^\W\d_⁰¹²³⁴-⁹¼-¾⅐-⅞]|[%‰°℃$€£¥₹])\D{0,7})?"
)
# Accountants write −2.50 as (2.50) or as 2.50-. A bare 1- is a grade.
_NEGATIVE = re.compile(r"\(([^-+()]+)\)|([^-+]*[.,]\d+)-")
# Statistics offices mark a value as estimated or provisional: 12.5 e, 12.5*, 12.5 (p).
_FLAGGED = re.compile(r"(.*\d)\s*(?P<flag>[A-Za-z]{1,3}|[*†‡]+|\(\w{1,3}\)|\[\w{1,3}\])\s*")
_DIGITS = {
    POINT: re.compile(r"(\d*|[1-9]\d{0,2}([, ']\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d*)?"),
    COMMA: re.compile(r"(\d*|[1-9]\d{0,2}([. ']\d{3})+)(,\d+)?"),
}
_AS_PYTHON_WRITES = {POINT: str.maketrans("", "", ", '"), COMMA: str.maketrans(",", ".", ". '")}


class Amount(NamedTuple):
    """A reading is NaN where the text does not fit that mark. 1,234 fits both."""

    by_point: float
    by_comma: float
    unit: str = ""

    @property
    def mark(self) -> str | None:
        """The decimal mark, where the text allows only one."""
        if math.isnan(self.by_comma):
            return POINT
        return COMMA if math.isnan(self.by_point) else None

    @property
    def has_two_readings(self) -> bool:
        return self.mark is None and self.by_point != self.by_comma

    @property
    def power(self) -> int:
        """Of ten, where the unit may be a multiplier, as in 51K or $1.2M."""
        return _POWERS_OF_TEN.get(self.unit.strip(_CURRENCIES), 0)

    def multiplied_out(self) -> "Amount":
        """In decimal, so that 1.1K is exactly 1100."""
        if not self.power:
            return self
        by_point, by_comma = (float(Decimal(str(each)).scaleb(self.power)) for each in self[:2])
        currency = "".join(sign for sign in self.unit if sign in _CURRENCIES)
        return Amount(by_point, by_comma, currency)

    def value(self, mark: str | None) -> float:
        """The cell's own mark comes before its column's."""
        return self.by_comma if (self.mark or mark) == COMMA else self.by_point


def read_amount(text: str) -> Amount | None:
    """A finite number, with any unit or currency: 1,234.5, 5.2 kg, 12%, $40."""
    text = text.strip() if text.isascii() else text.translate(_PLAIN_SIGNS).strip()
    if negative := _NEGATIVE.fullmatch(text):
        text = "-" + (negative[1] or negative[2])
    parts = _AMOUNT.fullmatch(text)
    if parts is None or (parts["sign"] and parts["late_sign"]):
        return None
    by_point = _reading(parts, POINT)
    by_comma = _reading(parts, COMMA)
    if not (abs(by_point) < LARGEST or abs(by_comma) < LARGEST):
        return None
    return Amount(by_point, by_comma, parts["currency"] + (parts["unit"] or ""))


def _reading(parts: re.Match[str], mark: str) -> float:
    if not _DIGITS[mark].fullmatch(parts["digits"]):
        return math.nan
    digits = parts["digits"].translate(_AS_PYTHON_WRITES[mark])
    return float(parts["sign"] + parts["late_sign"] + digits + parts["power"])


def without_flag(text: str) -> str:
    parts = _FLAGGED.fullmatch(text)
    is_flagged = parts and parts["flag"] not in MULTIPLIERS and read_amount(parts[1])
    return parts[1] if parts and is_flagged else text


def number_text(value: float) -> str:
    """How a typed number is spelt as a label: 3 and 3.0 are one."""
    return str(int(value)) if float(value).is_integer() else repr(float(value))
