"""A column's different texts → seconds since 1970, as a wall clock shows them. DuckDB parses."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.tables.cells.date_formats import (
    ORDERS,
    QUARTER,
    fixed_width,
    format_of,
    plain_date,
    zone_start,
)
from nnctl.tables.cells.shapes import by_shape
from nnctl.tables.cells.zones import written_offset
from nnctl.wording import deferred

SERIAL_CURE = deferred(
    "If a spreadsheet saved the dates as serial numbers, such as 45111, format that column as "
    "dates and save the file again."
)
SECONDS_IN_A_YEAR = 31_556_952
_HOUR = 3_600
_FIRST_DAY = -30_610_224_000  # of the year 1000, since %Y would also take 24 for a year
_TIME_ALONE_SHIFT = 2_208_988_800  # strptime puts a time alone in 1900, and nnctl in 1970
_YEARS_AHEAD = 20  # two-digit years are far more often past than to come
_SAMPLE = 50
_LEAST_SHARE = 0.75
# Such as 1.2.10, which is more likely a version or a section than a date.
_NUMBERING = re.compile(r"1\.1+\.11?|1+\.1\.11?")
# Such as 2003-04 or 10-12-30, which may as well be a season or a part's number.
_CODE_LIKE = re.compile(r"1111[-/M]11?|11/1111|11?[-/.]11?[-/.]11?")
# The texts go in as one parameter, since a list would be converted item by item.
_QUERY = """
    SELECT coalesce(
        epoch(try_strptime(text, $format)),
        epoch(try_strptime(replace(text, '24:00', '00:00'), $format)) + 86400,
        'NaN'::DOUBLE
    ) AS seconds
    FROM (SELECT unnest(string_split($texts, chr(10))) AS text)
"""


class Parsed(NamedTuple):
    """An entry for each text."""

    seconds: Array  # NaN where it is no date
    has_short_year: Array
    has_day: Array
    formats: Counter[str]  # how many of the texts have each
    is_ordered: bool


class DateTexts:
    """Texts with their zones taken off, to be parsed in any order of day and month."""

    def __init__(self, texts: Sequence[str]) -> None:
        shapes = by_shape(texts)
        # The shapes show whether any text needs respelling.
        if _plain_dates(list(shapes)) != list(shapes):
            texts = _plain_dates(texts)
            shapes = by_shape(texts)
        self._texts = np.array(texts, object)
        zoneless: dict[str, list[Array]] = defaultdict(list)
        self._parsed: dict[tuple[str, str], Parsed] = {}
        self.offsets = np.full(len(texts), np.nan)  # in seconds; NaN where no zone is named
        for shape, positions in shapes.items():
            end = zone_start(shape)
            if end < len(shape):
                self._take_off_zones(positions, end)
            zoneless[shape[:end]].append(positions)
        self._shapes = {shape: np.concatenate(groups) for shape, groups in zoneless.items()}

    def _take_off_zones(self, positions: Array, end: int) -> None:
        texts = self._texts[positions].tolist()
        offsets = [written_offset(text[end:]) for text in texts]
        self.offsets[positions] = offsets
        self._texts[positions] = [
            "" if offset is None else text[:end]
            for text, offset in zip(texts, offsets, strict=True)
        ]

    def parsed(self, order: str, declared_format: str = "") -> Parsed:
        """A declared format comes first. Other texts take the format that their shape has."""
        formats = [format_of(shape, each) for shape in self._shapes for each in ORDERS]
        if not any(each.is_ordered for each in formats if each):
            order = ORDERS[0]
        if (order, declared_format) not in self._parsed:
            self._parsed[order, declared_format] = self._parse(order, declared_format)
        return self._parsed[order, declared_format]

    def _parse(self, order: str, declared_format: str) -> Parsed:
        count = len(self._texts)
        by_format: dict[str, list[Array]] = defaultdict(list)
        is_ordered = False
        if declared_format and count:
            zoneless = re.sub(" ?%[zZ]$", "", plain_date(declared_format))
            width = fixed_width(zoneless)
            for shape, positions in self._shapes.items():
                if width in (None, len(shape)):
                    by_format[zoneless].append(positions)
        for shape, positions in self._shapes.items():
            if found := format_of(shape, order):
                by_format[found.day + found.clock].append(positions)
                is_ordered |= found.is_ordered
        seconds = np.full(count, np.nan)
        has_short_year, has_day = np.zeros((2, count), bool)
        counts: Counter[str] = Counter()
        for date_format, groups in by_format.items():
            left = np.concatenate(groups)
            left = left[np.isnan(seconds[left])]
            if left.size:
                seconds[left] = _strptime(self._texts[left].tolist(), date_format)
                has_short_year[left] = "%y" in date_format
                has_day[left] = names_a_day(date_format)
                counts[date_format] = int(np.isfinite(seconds[left]).sum())
        return Parsed(seconds, has_short_year, has_day, counts, is_ordered)

    def are_dates(self) -> bool:
        """A few other cells are slips, which reading reports. What may be a code must all fit."""
        is_date = np.isfinite(np.fmax.reduce([self.parsed(order).seconds for order in ORDERS]))
        for shape, positions in self._shapes.items():
            if _CODE_LIKE.fullmatch(shape) and not is_date[positions].all():
                return False
            if _NUMBERING.fullmatch(shape):
                is_date[positions] = False
        return bool(is_date.mean() >= _LEAST_SHARE)


def _plain_dates(texts: Sequence[str]) -> list[str]:
    joined = "\n".join(map(" ".join, map(str.split, texts)))
    return plain_date(joined).split("\n") if texts else []


def look_like_dates(texts: Sequence[str]) -> bool:
    """By the shapes of a few, so that other columns cost no query."""
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    shapes = by_shape(_plain_dates([text for text in sample if len(text) < 100]))
    fitting = sum(
        len(positions)
        for shape, positions in shapes.items()
        if any(format_of(shape[: zone_start(shape)], order) for order in ORDERS)
    )
    return 2 * fitting > len(sample)


def names_a_day(date_format: str) -> bool:
    return bool(re.search("%-?[YyGmbBdjcx]", date_format))


@cache
def _connection() -> Any:
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def _strptime(texts: list[str], date_format: str) -> Array:
    from nnctl.tables.formats.query_errors import querying

    joined = "\n".join(texts).encode(errors="replace").decode()
    with querying(), _connection().cursor() as cursor:
        cursor.execute(_QUERY, {"texts": joined, "format": date_format})
        seconds = np.array(cursor.fetchnumpy()["seconds"])
    seconds[~(np.isfinite(seconds) & (seconds >= _FIRST_DAY))] = np.nan
    # AM and PM are literals beside %H, since %I would refuse 0:05 AM and 13:05 PM.
    if half := re.search("(?<!%)([AP])M", date_format.upper()):
        hours = seconds // _HOUR % 24
        seconds += 12 * _HOUR * ((hours < 12) if half[1] == "P" else -1 * (hours == 12))
    if QUARTER.lower() in date_format.lower():
        quarters = _months(seconds) % 12
        seconds = np.where(quarters < 4, _months_later(seconds, 2 * quarters), np.nan)
    return seconds if names_a_day(date_format) else seconds + _TIME_ALONE_SHIFT


def _months(seconds: Array) -> Array:
    """Since January 1970."""
    return np.nan_to_num(np.floor(seconds)).astype("M8[s]").astype("M8[M]").astype(int)


def _months_later(seconds: Array, months: Array) -> Array:
    before = _months(seconds).astype("M8[M]")
    return seconds + ((before + months).astype("M8[s]") - before.astype("M8[s]")).astype(int)


def _years(seconds: Array) -> Array:
    return 1970 + _months(seconds) // 12


def in_century(parsed: Parsed, first_year: int) -> Array:
    """The seconds, with each two-digit year among the hundred from `first_year` on."""
    if not parsed.has_short_year.any():
        return parsed.seconds
    centuries = -((_years(parsed.seconds) - first_year) // 100)
    return _months_later(parsed.seconds, 1200 * centuries * parsed.has_short_year)


def first_year_of(parsed: Parsed) -> int:
    """Of the hundred years that have a column's dates in their middle, as one unbroken span."""
    is_known = np.isfinite(parsed.seconds)
    seconds = parsed.seconds[is_known]
    this_year = date.today().year
    if not parsed.has_short_year[is_known].any():
        return int(_years(np.median(seconds)) if seconds.size else this_year) - 50
    years = _years(seconds)
    # Counted from next year, so that among equal gaps the one after today is the break.
    digits = np.flatnonzero(np.bincount((years - this_year - 1) % 100))
    gaps = np.diff(digits, prepend=digits[-1] - 100)
    first_year = this_year + 1 + digits[gaps.argmax()] - (gaps.max() - 1) // 2
    latest = this_year + _YEARS_AHEAD - 50
    return int(latest - (latest - first_year) % 100)


def date_text(seconds: float) -> str:
    text = str(np.datetime64(round(seconds), "s")).replace("T", " ")
    return text.removeprefix("1970-01-01 ").removesuffix(" 00:00:00")
