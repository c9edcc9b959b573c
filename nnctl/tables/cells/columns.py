"""A column: its cells as the file has them, and their readings as numbers and as labels."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from nnctl.arrays import Array
from nnctl.tables.cells.amounts import PLAIN, POINT, Amount, number_text, read_amount, without_flag
from nnctl.tables.cells.dates import DateTexts, look_like_dates
from nnctl.tables.cells.durations import are_durations, read_duration
from nnctl.tables.cells.labels import MISSING, NONE, Labels, Tally, clean, is_yes_or_no
from nnctl.tables.cells.reading import Reading
from nnctl.tables.cells.shapes import shapes_of

# Among words these may be categories, so they are missing only among numbers.
_MISSING_NUMBER = re.compile(
    r"[-–—:…]|\.{1,3}|--|none|missing|n/?a|n\.a\.|-?nan|null", re.IGNORECASE
)
_LONGEST_MISSING = len("missing")
_FEWEST_FLAGGED_VALUES = 20
_SECONDS = "s"
_CODE = re.compile(r"[A-Z]{2,5}")


def is_missing_number(text: str) -> bool:
    text = text.strip()
    if len(text) > _LONGEST_MISSING:
        return False
    return not text or text in MISSING or bool(_MISSING_NUMBER.fullmatch(text))


@dataclass(frozen=True, eq=False, repr=False)
class Column:
    """A cell is in `stored` if it is a number beyond doubt, in `texts` if not, or else empty."""

    name: str
    stored: Array
    texts: Labels
    # Every cell as it was written, where `stored` has lost that. Few columns ever need it.
    spell: Callable[[], Labels] | None = None
    stored_mark: str | None = None
    # What stands for a missing value, in place of the usual texts.
    missing: Sequence[str] | None = None
    is_declared_category: bool = False
    problem: str | None = None  # why the file's format could not give its cells, with the cure
    declared: Reading | None = None  # by the user or by a model, whatever the cells look like

    @classmethod
    def of_texts(cls, name: str, texts: Labels) -> "Column":
        return cls(name, np.broadcast_to(np.nan, len(texts.codes)), texts)

    def read_as(self, reading: Reading) -> "Column":
        """With that kind, and with no cell already converted in another way."""
        column = replace(self, declared=reading)
        has_other_mark = self.stored_mark and self.stored_mark != (reading.decimal or POINT)
        if reading.kind in ("date", "duration") or (reading.kind == "number" and has_other_mark):
            no_numbers = np.broadcast_to(np.nan, len(self.stored))
            column = replace(column, stored=no_numbers, texts=self.written, stored_mark=None)
        return column

    def without_flags(self) -> "Column":
        texts = self.texts.renamed([without_flag(text) for text in self.texts.names])
        return replace(self, texts=texts, spell=lambda: self.written)

    def take(self, rows: Array) -> "Column":
        spell = self.spell and (lambda: self.written[rows])
        return replace(self, stored=self.stored[rows], texts=self.texts[rows], spell=spell)

    @cached_property
    def written(self) -> Labels:
        return self.spell() if self.spell else self.texts

    @property
    def is_filled(self) -> Array:
        is_number = ~np.isnan(self.stored)
        return is_number | (self.texts.codes != NONE) if self.texts.names else is_number

    def cells_as_written(self) -> list[str]:
        names = [*self.written.names, ""]  # the last is for an empty cell
        return [names[code] for code in self.written.codes.tolist()]

    def text_at(self, row: int) -> str:
        if self.texts.codes[row] != NONE:
            return self.texts.names[self.texts.codes[row]].strip()
        return "" if np.isnan(self.stored[row]) else number_text(self.stored[row])

    @cached_property
    def words(self) -> Tally:
        """How often each text occurs, but for those that stand for a missing number."""
        names = self.texts.names
        counts = self.texts.counts if names else []
        if gaps := self._gaps():
            counts = [0 if text in gaps else n for text, n in zip(names, counts, strict=True)]
        return Tally(names, counts)

    def _gaps(self) -> set[str]:
        if self.missing is not None:
            return {text for text in self.texts.names if clean(text) in self.missing}
        # None of the usual texts has a digit.
        return set(filter(is_missing_number, self.texts.shapes))

    @cached_property
    def amounts(self) -> dict[str, Amount]:
        if self.is_durations:
            seconds = {text: self._seconds(text) for text in self.words}
            return {text: Amount(n, n, _SECONDS) for text, n in seconds.items() if n is not None}
        if self.has_multipliers:
            return {text: each.multiplied_out() for text, each in self._written_amounts.items()}
        return self._written_amounts

    @cached_property
    def _written_amounts(self) -> dict[str, Amount]:
        fitting = set(filter(read_amount, self.texts.shapes))
        if not fitting:
            return {}
        texts = list(self.words)
        likely = compress(texts, map(fitting.__contains__, shapes_of(texts)))
        return {text: amount for text in likely if (amount := read_amount(text))}

    @property
    def powers(self) -> set[int]:
        """The powers of ten that its cells are written in: 3 for 51K, and 0 for 800."""
        amounts = self._written_amounts.values()
        powers = {each.power for each in amounts if each.by_point != 0}
        return powers | {0} if powers and np.any(np.abs(self.stored) > 0) else powers

    @cached_property
    def has_multipliers(self) -> bool:
        """As in 51K beside 1.2M. One such letter may be a unit, and 1B and 2K may be codes."""
        if self.declared:
            return self.declared.has_multipliers
        if len(self.powers - {0}) < 2:
            return False
        amounts = self._written_amounts.values()
        units = {each.multiplied_out().unit for each in amounts} - {""}
        has_fractions = any(each.value(None) % 1 for each in amounts)
        return len(units) < 2 and (has_fractions or len(amounts) > _FEWEST_FLAGGED_VALUES)

    def _seconds(self, text: str) -> float | None:
        reading = self.declared or Reading()
        if reading.is_declared and PLAIN.fullmatch(text.strip()):
            return (amount := read_amount(text)) and amount.by_point
        return read_duration(text, reading.format)

    @cached_property
    def doubtful_numbers(self) -> list[str]:
        """Such as 1.234, whose value depends on the decimal mark."""
        return [text for text, amount in self.amounts.items() if amount.has_two_readings]

    @cached_property
    def filled_count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.stored))) + self.words.total()

    @cached_property
    def unit(self) -> str:
        """What most cells carry, as in 5.2 kg. One code such as 4wd among others is no unit."""
        if self.is_durations:
            return _SECONDS
        units = Counter(amount.unit for amount in self.amounts.values())
        not_bare = len(self.words) - units.pop("", 0)
        for unit, texts in units.most_common(1):
            cells = sum(
                self.words[text] for text, each in self.amounts.items() if each.unit == unit
            )
            if 2 * texts > not_bare and 2 * cells > self.filled_count:
                return unit
        return ""

    @property
    def unit_is_everywhere(self) -> bool:
        """A flag, unlike a unit, leaves some numbers bare."""
        is_bare = any(not amount.unit and amount.by_point for amount in self.amounts.values())
        return bool(self.unit) and not is_bare and bool(np.isnan(self.stored).all())

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of its cells are numbers or durations."""
        if self.declared:
            return self.declared.kind in ("number", "duration")
        if self.words and not self.amounts and np.isnan(self.stored).all():
            return False
        others = [
            text for text in self.words if text not in self.amounts or self.amounts[text].unit
        ]
        if self.is_declared_category or (others and self.is_yes_or_no):
            return False
        if self.unit or 2 * sum(self.words[text] for text in others) < self.filled_count:
            return True
        has_bare_numbers = len(others) < len(self.words) or self.words.total() < self.filled_count
        is_varied = len(self.words) > _FEWEST_FLAGGED_VALUES
        return has_bare_numbers and is_varied and all(without_flag(text) != text for text in others)

    @property
    def _is_mostly_text(self) -> bool:
        return 2 * self.words.total() > self.filled_count and not self.is_declared_category

    @cached_property
    def is_durations(self) -> bool:
        if self.declared:
            return self.declared.kind == "duration"
        return self._is_mostly_text and are_durations(list(self.words))

    @cached_property
    def is_dates(self) -> bool:
        if self.declared:
            return self.declared.kind == "date"
        may_be_dates = self._is_mostly_text and not self.is_durations
        return may_be_dates and look_like_dates(list(self.words)) and self.dates.are_dates()

    @cached_property
    def dates(self) -> DateTexts:
        """In the order of `words`."""
        return DateTexts(list(self.words))

    @property
    def is_yes_or_no(self) -> bool:
        numbers = np.unique(self.stored[~np.isnan(self.stored)])[:3]
        return len(self.words) < 50 and is_yes_or_no(
            [*map(clean, self.words), *map(number_text, numbers)]
        )

    @cached_property
    def marks(self) -> Counter[str]:
        """How many cells show each decimal mark beyond doubt."""
        marks: Counter[str] = Counter()
        if self.stored_mark:
            marks[self.stored_mark] = max(
                1, int(np.count_nonzero(self.stored > np.floor(self.stored)))
            )
        for text, amount in self.amounts.items():
            if amount.mark:
                marks[amount.mark] += self.words[text]
        return marks

    @cached_property
    def missing_values(self) -> list[float]:
        return [amount.value(None) for text in self.missing or () if (amount := read_amount(text))]

    def numbers(self, mark: str | None = None) -> Array:
        """NaN where a cell is missing, or is no number."""
        values = self.stored
        if self.texts.names and self.amounts:
            amounts = map(self.amounts.get, self.texts.names)
            by_name = [each.value(mark) if each else np.nan for each in amounts]
            read = self.texts.by_row(by_name, np.nan)
            values = np.where(np.isnan(read), values, read)
        if self.missing_values:
            values = np.where(np.isin(values, self.missing_values), np.nan, values)
        return values

    def rows_with(self, texts: Sequence[str]) -> Array:
        chosen = set(texts)
        return np.flatnonzero(
            self.texts.by_row((name in chosen for name in self.texts.names), False)
        )

    @cached_property
    def has_code_na(self) -> bool:
        """Whether NA stands among codes such as EU and US, and so may be one of them."""
        names = {name.strip() for name in self.texts.names if name in self.words}
        has_na = self.missing is None and "NA" in map(str.strip, self.texts.names)
        return (
            has_na and bool(names) and all(map(_CODE.fullmatch, names)) and not is_yes_or_no(names)
        )

    def labels(self, never_missing: Sequence[str] = ()) -> Labels:
        """Each cell's label as it is spelt, less stray spaces."""
        return self._labels(never_missing) if never_missing else self._usual_labels

    @cached_property
    def _usual_labels(self) -> Labels:
        return self._labels(())

    def _labels(self, never_missing: Sequence[str]) -> Labels:
        gaps = set(MISSING if self.missing is None else self.missing) - set(never_missing)
        gaps |= {form.format(value) for value in self.missing_values for form in ("{}", "{:.17g}")}
        names = map(clean, self.written.names)
        return self.written.renamed([None if name in gaps else name for name in names])
