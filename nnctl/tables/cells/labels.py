"""Labels, and which spellings are the same label."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import compress, filterfalse

import numpy as np

from nnctl.arrays import Array
from nnctl.tables.cells.amounts import NARROW, PLAIN, number_text, read_amount
from nnctl.tables.cells.distinct import factorize
from nnctl.tables.cells.shapes import shapes_of

NONE = -1
_REMEMBERED_NAMES = 4096
MISSING = frozenset("? NA na N/A n/a #N/A <NA> NaN nan -nan -NaN NaT NULL null".split())  # noqa: SIM905
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_MIDNIGHT = " 00:00:00"
_YES = {"1", "yes", "true", "y", "t", "是"}
_NO = {"0", "no", "false", "n", "f", "否"}
_WHOLE = re.compile(r"\+?(-?(0|[1-9][0-9]*))([.,]0{1,2}|\.0*)?")
_WORD = re.compile(r"[^\W\d_]{3}")
# Genotypes and ratings such as AaBb and Aaa, and formulas such as CoS.
_PAIRED_LETTERS = re.compile(r"((.)\2+)+")
_MIXED_CASE = re.compile(r".?.?[a-z][A-Z].?")


@dataclass(frozen=True)
class Labels:
    """A label for each row: `codes` index `names`, or are NONE."""

    codes: Array
    names: list[str]

    @classmethod
    def of(cls, texts: Sequence[str | None]) -> "Labels":
        numbered, found = factorize(texts)
        names = list(filterfalse(str.isspace, filter(None, found)))
        if len(names) == len(found):
            return cls(numbered, names)
        is_name = [bool(text and not text.isspace()) for text in found]
        codes = np.where(is_name, np.cumsum(is_name) - 1, NONE).astype(np.int32)
        return cls(codes[numbered], names)

    @cached_property
    def shapes(self) -> set[str]:
        """Ids and times have few, and a text with no digits is its own shape."""
        return set(shapes_of(self.names))

    @property
    def counts(self) -> list[int]:
        return np.bincount(self.codes + 1, minlength=len(self.names) + 1)[1:].tolist()

    def __getitem__(self, rows: Array) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def by_row(self, by_name: Iterable[object], default: object) -> Array:
        """A value for each name becomes one for each row; NONE picks the last, the default."""
        return np.array([*by_name, default])[self.codes]

    def name_at(self, row: int) -> str:
        return "" if self.codes[row] == NONE else self.names[self.codes[row]]

    def recoded(self, names: Sequence[str], unknown: int = NONE) -> Array:
        position = {name: code for code, name in enumerate(names)}
        return self.by_row((position.get(name, unknown) for name in self.names), NONE)

    def renamed(self, new_names: Sequence[str | None]) -> "Labels":
        """In order: numbers, then words. A name that no row has, or that becomes None, goes."""
        used = dict.fromkeys(filter(None, compress(new_names, self.counts)))
        names = _in_order(used)
        if len(names) > 1 and is_yes_or_no(names):
            names.sort(key=lambda name: _loose(name) in _YES)
        position: dict[str | None, int] = {name: code for code, name in enumerate(names)}
        codes = self.by_row((position.get(name, NONE) for name in new_names), NONE)
        return Labels(codes.astype(np.int32), names)


class Tally(Mapping[str, int]):
    """How often each text occurs. Ids and times are many, so an index is built only if needed."""

    def __init__(self, texts: list[str], counts: list[int]) -> None:
        self._texts = list(compress(texts, counts))
        self._counts = list(filter(None, counts))

    @cached_property
    def _index(self) -> dict[str, int]:
        return dict(zip(self._texts, self._counts, strict=True))

    def __getitem__(self, text: str) -> int:
        return self._index[text]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def total(self) -> int:
        return sum(self._counts)


def clean(text: str) -> str:
    """Without stray spaces, and with accents in one form."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    return " ".join(text.split())


def fold(text: str) -> str:
    return clean(unicodedata.normalize("NFKC", text)).casefold()


@lru_cache(_REMEMBERED_NAMES)
def name_key(name: str) -> str:
    """Equal for two spellings of one column name."""
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)", "", fold(name))


def _in_order(names: Iterable[str]) -> list[str]:
    """Each sort keeps the order of the last among equals, and is faster than one by tuples."""
    alphabetical = sorted(sorted(names), key=fold)
    return sorted(alphabetical, key=lambda name: float(name) if PLAIN.fullmatch(name) else np.inf)


def _plain(name: str) -> str:
    """Without the differences that never matter: letter width, a last full stop, .0, midnight."""
    name = name.translate(NARROW).removesuffix(_MIDNIGHT)
    whole = _WHOLE.fullmatch(name)
    return whole[1] if whole else name.removesuffix(".") or name


def _loose(name: str, *, long_codes_round: bool = False) -> str:
    """Without letter case or a number's form, either of which may tell two codes apart."""
    name = _plain(name)
    if name.isdecimal() and not long_codes_round:
        return name.lstrip("0") or "0"
    amount = read_amount(name)
    return number_text(amount.value(None)) if amount and not amount.unit else fold(name)


def is_yes_or_no(names: Collection[str]) -> bool:
    """A lone letter counts only beside its opposite, since N and F may be near and far."""
    if not all(_plain(name).lower() in _YES | _NO for name in names):
        return False
    words = {_plain(name).lower() for name in names}
    pairs_hold = ("y" in words) == ("n" in words) and ("t" in words) == ("f" in words)
    return pairs_hold and bool(words & _YES) and bool(words & _NO)


def yes_or_no(name: str) -> bool | None:
    word = _plain(clean(name)).lower()
    return word in _YES if word in _YES | _NO else None


def _is_word(spelling: str) -> bool:
    """Whether its letter case is mere style, as it is not in Co and CO."""
    is_code = _PAIRED_LETTERS.fullmatch(spelling.lower()) or _MIXED_CASE.fullmatch(spelling)
    return bool(_WORD.search(spelling)) and not is_code


def respellings(labels: Labels) -> list[list[str]]:
    """The names in groups that are each one label, with the spelling to keep first."""
    plain = {name: _plain(name) for name in labels.names}
    codes = {text.lower() for text in plain.values() if not _is_word(text)}
    two_valued = is_yes_or_no(labels.names)
    groups: dict[object, list[str]] = defaultdict(list)
    for _, name in sorted(zip(labels.counts, labels.names, strict=True), key=lambda pair: -pair[0]):
        if two_valued:
            groups[yes_or_no(name)].append(name)
        else:
            is_code = plain[name].lower() in codes
            groups[plain[name] if is_code else plain[name].lower()].append(name)
    for group in groups.values():
        if _WHOLE.fullmatch(group[0]):
            group[:] = dict.fromkeys([plain[group[0]], *group])
    return list(groups.values())


def match_names(
    names: Iterable[str], known: Sequence[str], *, long_codes_round: bool = False
) -> dict[str, str]:
    """The known name for each: itself, or else the only one that it could be a respelling of."""
    names = set(names)
    if names.issubset(known):
        return {name: name for name in names}
    keys: list[Callable[[str], object]] = [
        str,
        _plain,
        partial(_loose, long_codes_round=long_codes_round),
    ]
    if is_yes_or_no(known):
        keys.append(yes_or_no)
    found: dict[str, str] = {}
    for key in keys:
        alike = defaultdict(list)
        for name in known:
            alike[key(name)].append(name)
        for name in names - found.keys():
            if len(candidates := alike[key(name)]) == 1:
                found[name] = candidates[0]
    return found
