"""What a column's name and values say about whether its plain numbers are times."""

import re

import numpy as np

from nnctl.arrays import Array
from nnctl.recipe.survey import is_named_as_numbering, is_whole
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.reading import Reading

_YEARS = (1700, 2200)
# From about 1955 to 2065 as a spreadsheet's days; from 1973 to 2100 as Unix seconds, and as ms.
_CLOCKS = (_YEARS, (20_000, 60_000), (1e8, 4.1e9), (1e11, 4.1e12))
_DIGIT_FORMATS = {"%Y%m": 2, "%Y%m%d": 4, "%Y%m%d%H": 6, "%Y%m%d%H%M": 8, "%Y%m%d%H%M%S": 10}
_TIME_NAME = re.compile(
    r"(unix|epoch|decimal|serial|elapsed)?[\W_]*"
    r"(time|time[\W_]*step|step|tick|period|epoch|year|quarter|month|week|day|hour|minute|ts|(?-i:t))"
    r"[\W_]*(no|nr|num|number|index|idx|id|\(\w+\))?"
    r"|(.*[\W_])?(date|datetime|timestamp)([\W_].*)?"
    r"|.*日期|时间戳?|时刻|年份?|年月|季度|月份?|周次?|[天日]|期数?",
    re.I,
)
# pandas names its index so, and x is the input of a curve.
_NO_TIME_NAME = re.compile(r"unnamed: \d+|x\d*", re.I)
_HEAD = 1_000
_MOSTLY = 0.9


def is_named_as_time(column: Column) -> bool:
    return bool(_TIME_NAME.fullmatch(column.name.strip()))


def is_named_otherwise(column: Column) -> bool:
    name = column.name.strip()
    return is_named_as_numbering(name) or bool(_NO_TIME_NAME.fullmatch(name))


def holds_years(column: Column) -> bool:
    return column.is_numeric and _lies_within(column.stored, *_YEARS) and is_whole(column)


def reads_like_a_clock(column: Column) -> bool:
    """As decimal years, a spreadsheet's serial dates or Unix times do."""
    return any(_lies_within(column.stored, *limits) for limits in _CLOCKS)


def may_count_time(column: Column) -> bool:
    """A quick look at the first rows, since a table may have thousands of columns."""
    if column.is_dates or not column.is_numeric or column.is_declared_category:
        return False
    if is_named_as_time(column):
        return True
    head = column.stored[:_HEAD]
    if not (np.all(head % 1 == 0) or reads_like_a_clock(column)):
        return False
    return follows_the_rows(head, _MOSTLY) or len(np.unique(head)) == len(head)


def follows_the_rows(times: Array, share: float) -> bool:
    """Whether that share of the steps go one way, forwards or backwards."""
    steps = np.diff(times)
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rising, falling) > share * (rising + falling))


def as_digit_dates(column: Column) -> Column | None:
    """The column as dates, if every cell is one in digits alone, as 20230704 and 202307 are."""
    if column.declared or column.is_dates or not column.is_numeric:
        return None
    for date_format, digits in _DIGIT_FORMATS.items():
        low, high = (year * 10**digits for year in _YEARS)
        if not _lies_within(column.stored, low, high):
            continue
        # Ids such as 202301 to 202312 never jump, as dates do at the end of a year or a month.
        if np.ptp(column.stored) < len(np.unique(column.stored)) and not is_named_as_time(column):
            return None
        dated = column.read_as(Reading.declared(f"date {date_format}"))
        seconds = dated.dates.parsed("year_first", date_format).seconds
        return dated if np.isfinite(seconds).all() else None
    return None


def _lies_within(values: Array, low: float, high: float) -> bool:
    return bool(low <= values[0] <= high and low <= values.min() and values.max() <= high)
