"""Where the table is among a file's records: titles, the header, units, rows and footnotes."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from nnctl.data.cells import (
    clean,
    evident_mark,
    has_two_readings,
    is_missing_number,
    is_numeric,
    name_key,
    parse_number,
)
from nnctl.data.delimited import JOINER, Record
from nnctl.data.limits import MAX_COLUMNS
from nnctl.errors import UserError, counted, listing, quoted

_RULE = re.compile(r"[-=_\s]*[-=_]{3}[-=_\s]*")
_MOST_ROWS_ABOVE = 100


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


class Layout:
    """`header` is None for a file without one. `wanted` names columns that the caller expects."""

    def __init__(self, records: Iterator[Record], place: str, wanted: Sequence[str], notes: list[str]) -> None:
        self.place, self.notes = place, notes
        head = self._read_head(records)
        widths = Counter(len(cells) for _, cells in head)
        self.width = max(widths, key=lambda width: (widths[width], width))
        sample = [cells for _, cells in head[len(head) // 2 :][:40] if len(cells) == self.width]
        self.numeric = [index for index, cells in enumerate(zip(*sample, strict=True)) if _mostly_numbers(cells)]
        self.used = sum(bool(_filled(list(cells))) for cells in zip(*sample, strict=True))

        top, has_header = self._find_top([cells for _, cells in head[:_MOST_ROWS_ABOVE]], wanted)
        self._note("above the table", [line for line, _ in head[:top]])
        self.header = self._names(*head[top]) if has_header else None
        self._header_text = JOINER.join(head[top][1]) if has_header else None
        body = head[top + has_header :]
        while has_header and body and self._is_units(body[0][1]):
            self._note("as a row of units", [body.pop(0)[0]])
        self._sample = [cells for _, cells in body if len(cells) == self.width]
        self._records = chain(((line, JOINER.join(cells)) for line, cells in body), records)

    def _read_head(self, records: Iterator[Record]) -> list[tuple[int, list[str]]]:
        head = []
        cell_count = 0
        for line, row in records:
            cells = row.split(JOINER, MAX_COLUMNS)
            if len(cells) > MAX_COLUMNS:
                cause = f"{row.count(JOINER) + 1:,} columns are more than the limit of {MAX_COLUMNS:,}"
                raise UserError(cause, "Save such wide data as a .npy array.", f"{self.place}, line {line}")
            if row.strip() and not _RULE.fullmatch(row):
                head.append((line, cells))
                cell_count += len(cells)
            if cell_count > 20_000 and len(head) > 2 * _MOST_ROWS_ABOVE:
                break
        if not head:
            raise UserError("the file is empty: it has no rows", "Save the table into it.", self.place)
        return head

    def _find_top(self, rows: list[list[str]], wanted: Sequence[str]) -> tuple[int, bool]:
        """The index of the table's first row, and whether that row is a header."""
        first_data = next((index for index, cells in enumerate(rows) if self._is_data(cells)), None)
        keys = {name_key(name) for name in wanted}
        if all(parse_number(key) is not None for key in keys) and first_data is not None:
            # A column called 2020 could be matched by a value further down.
            rows = rows[: first_data + 1]

        def as_header(index: int) -> tuple[int, int]:
            cells = _filled(rows[index])
            if len(cells) > self.width + 1 and cells[0].startswith("#"):
                return 0, 0
            names = set(map(name_key, cells)) if keys and index <= (first_data or 0) + 10 else set()
            return len(keys & names), min(len(set(cells)), self.used)

        best = max(range(len(rows)), key=as_header)
        if as_header(best)[0]:
            return best, True
        if first_data is None:
            return best, not (keys and all(re.fullmatch(r"column\d+", key) for key in keys))
        above = max(range(first_data), key=as_header, default=None)
        if above is not None and 2 * len(_filled(rows[above])) > self.used and as_header(above)[1]:
            is_comment = rows[above][0].startswith("#") and len(rows[above]) < self.width
            return (first_data, False) if is_comment else (above, True)
        return next(index for index, cells in enumerate(rows) if self._is_row(cells)), False

    def _is_row(self, cells: list[str]) -> bool:
        """Whether it is data, perhaps with gaps, rather than a title."""
        return self._is_data(cells) or (len(cells) == self.width and self._count_kinds(cells)[0] > 0)

    def _count_kinds(self, cells: list[str]) -> tuple[int, int]:
        """How many numbers, and how many words, stand in the numeric columns."""
        present = [cells[i] for i in self.numeric[:50] if i < len(cells) and not is_missing_number(cells[i])]
        numbers = sum(map(is_numeric, present))
        return numbers, len(present) - numbers

    def _is_data(self, cells: list[str]) -> bool:
        numbers, words = self._count_kinds(cells)
        return numbers > words and 2 * len(_filled(cells)) > self.used

    def _is_units(self, cells: list[str]) -> bool:
        numbers, words = self._count_kinds(cells)
        # A word that starts with a digit is more likely a typo, which must be reported.
        return words > 2 * numbers and not any(re.match(r"\s*-?\d[\d.,]", cell) for cell in cells)

    def _names(self, line: int, cells: list[str]) -> list[str]:
        names = [clean(cell) for cell in cells]
        if names[0] == "#" and len(names) == self.width + 1:
            names.pop(0)
        names[0] = names[0].removeprefix("# ")
        if len(names) == self.width - 1 and self.used == self.width:
            names.insert(0, "")  # R writes no name for its row names.
        if any(names[self.width :]) or len(names) < self.used:
            cause = f"the header has {counted(len(names), 'name')} and the rows have {self.width} cells"
            hint = "Give each column one name, and put a name that holds the separator in quotes."
            raise UserError(cause, hint, f"{self.place}, line {line}")
        return (names + [""] * self.width)[: self.width]

    def _note(self, why: str, lines: list[int]) -> None:
        if lines:
            self.notes.append(f"{self.place}: skipped line{'s' * (len(lines) > 1)} {listing(lines, 6)} {why}.")

    def decimal_marks(self, separator: str) -> list[str | None]:
        """Each column's own evidence decides, then the other columns', then the separator."""
        columns = list(zip(*self._sample, strict=True)) or [()] * self.width
        evident = [evident_mark(cells) for cells in columns]
        usual = Counter(filter(None, evident)).most_common(1)
        return [
            mark or (usual[0][0] if usual else _likely_mark(cells, separator))
            for mark, cells in zip(evident, columns, strict=True)
        ]

    def rows(self) -> Iterator[Record]:
        """The rows of data, each with exactly `width` cells."""
        remarks: list[int] = []
        for line, row in self._records:
            content = row.strip()
            if not content or row == self._header_text or (content[-1] in "-=_" and _RULE.fullmatch(content)):
                continue
            if row.count(JOINER) != self.width - 1 or JOINER not in content:
                cells = row.split(JOINER)
                if self._is_remark(cells, content):
                    remarks.append(line)
                    continue
                row = JOINER.join(self._fitted(line, cells))
            yield line, row
        self._note("as remarks", remarks)

    def _is_remark(self, cells: list[str], content: str) -> bool:
        if content.startswith("#") and not is_missing_number(cells[0]):
            return True
        is_prose = len(cells) == 1 or ":" in content or content.count(" ") > 1
        return self.used > 1 and JOINER not in content and is_prose and not content[0].isdigit()

    def _fitted(self, line: int, cells: list[str]) -> list[str]:
        """Separators at the end of a line may come and go; cells may not."""
        needed = max((i + 1 for i, name in enumerate(self.header or ()) if name), default=self.used)
        if _filled(cells[self.width :]) or len(cells) < needed:
            cause = f"this row has {counted(len(cells), 'cell')} and the others have {self.width}"
            hint = "Put text that holds the separator in quotes, and write a missing value as NA."
            raise UserError(f"{cause}: {quoted(' | '.join(cells))}", hint, f"{self.place}, line {line}")
        return (cells + [""] * self.width)[: self.width]


def _mostly_numbers(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if not is_missing_number(cell)]
    return bool(present) and 2 * sum(map(is_numeric, present)) >= len(present)


def _likely_mark(cells: Sequence[str], separator: str) -> str | None:
    """For a column of whole numbers and values like 1,234, with no evidence anywhere in the file."""
    doubtful = [cell for cell in cells if has_two_readings(cell)]
    if separator == "," or not doubtful:
        return "."
    mark = "," if "," in doubtful[0] else "."
    if all(has_two_readings(cell) or is_missing_number(cell) for cell in cells):
        return mark
    return "." if mark == "." and separator != ";" else None
