"""Find the students whose answers were worked from another student's numbers.

An answer is evidence only if it is wrong on the student's own paper, and does not follow from
their earlier answers. It counts by how seldom a wrong answer would come so near by luck.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.classroom.marking import reworking
from nnctl.classroom.marking.judging import Mark
from nnctl.classroom.marking.matrix_answers import MatrixMark
from nnctl.classroom.marking.scripts import Marking
from nnctl.classroom.marking.size_topic import SizeMark
from nnctl.classroom.paper import Paper
from nnctl.likeness import is_within

# The chance that an honest student's wrong answers fit anybody's in the class as well.
_MOST_LUCK_OF_ALL = 1e-3
# Where only some answers fit, one slip may lie behind them all, and count more than once.
_MOST_LUCK_OF_SOME = 1e-6
# Rounding on the way moves an answer by up to so many units of its last place.
_MOST_UNITS = 5
# How often a copied answer is far from its source: it was miscopied, or was wrong there too.
_CHANCE_OF_A_SLIP = 0.05
# One answer is never proof, however many digits it has.
_FEWEST_ANSWERS = 2
_EXACT = 1e-12


@dataclass(frozen=True, kw_only=True)
class Copied(Marking):
    source: str  # the student whose numbers the answers fit


class Written(NamedTuple):
    value: float
    unit: float  # one in its last typed place
    is_own: bool  # right on the student's paper, or explained there by a mistake or a slip
    is_evidence: bool


class Work(NamedTuple):
    """What the test needs of one student's paper and script. Single values are by their keys."""

    givens: dict[str, float]
    key: dict[str, float]
    written: dict[str, Written]
    # Kept only where the script may be a copy, since a whole class's would fill the memory.
    paper: Paper | None = None

    @property
    def evidence(self) -> dict[str, Written]:
        """Empty, if the student's own paper explains it all."""
        found = {name: each for name, each in self.written.items() if each.is_evidence}
        is_too_little = len(found) < _FEWEST_ANSWERS or all(each.is_own for each in found.values())
        return {} if is_too_little else found


def copied_from(marking: Marking) -> str | None:
    return marking.source if isinstance(marking, Copied) else None


def work_of(paper: Paper, marking: Marking) -> Work:
    symbols = (symbol for formula in paper.formulas.values() for symbol in formula.symbols())
    givens = {each.name: each.value for each in symbols if each.name not in paper.formulas}
    key = {}
    written = {}
    for name, expected, value, mark in _single_values(paper, marking):
        key[name] = expected
        if value is None:
            continue
        unit = mark.answer.unit
        is_own = mark.is_sound or bool(mark.diagnoses or mark.follows)
        # These come from no work at all.
        at_hand = [0, paper.unchanged(name) or 0]
        is_at_hand = any(abs(value - each) <= _MOST_UNITS * unit for each in at_hand)
        is_evidence = not (mark.is_sound or mark.is_trivial or mark.follows or is_at_hand)
        written[name] = Written(value, unit, is_own, is_evidence)
    work = Work(givens, key, written)
    return work._replace(paper=paper) if work.evidence else work


def _grain(value: float) -> float:
    """One in its last place that is not 0."""
    return 10.0 ** min(0, int(Decimal(f"{value:.12f}").normalize().as_tuple().exponent))


def _single_values(
    paper: Paper, marking: Marking
) -> Iterator[tuple[str, float, float | None, Mark]]:
    """Each one's name, right value, written value and mark."""
    for mark in marking.marks:
        if isinstance(mark, SizeMark):  # which many of a class may share
            continue
        if not isinstance(mark, MatrixMark):
            yield mark.answer.name, mark.expected, mark.given, mark
            continue
        marks = dict(mark.entries)  # none, if the matrix is blank or has the wrong shape
        for entry in paper.entries(mark.answer.name):
            each = marks.get(entry)
            yield entry.key, paper.expected(entry.key), each.given if each else None, each or mark


def without_copies(markings: Sequence[Marking], works: Sequence[Work]) -> list[Marking]:
    """The same markings, but that a copied script earns nothing."""
    test = _CopyTest(works)
    sources = map(test.source_of, range(len(works)))
    return [
        marking if source is None else _copied(marking, markings[source].script.student)
        for marking, source in zip(markings, sources, strict=True)
    ]


def _copied(marking: Marking, source: str) -> Copied:
    marks = [
        replace(mark, verdict="wrong", points=0, follows=[], diagnoses=[])
        if mark.answer.text
        else mark
        for mark in marking.marks
    ]
    return Copied(marking.script, marks, findings=[], source=source)


class _CopyTest:
    """Its arrays have a row for each student and a column for each value."""

    def __init__(self, works: Sequence[Work]) -> None:
        self.works = works
        names = list(dict.fromkeys(name for work in works for name in work.key))
        self.column = {name: index for index, name in enumerate(names)}
        blank = Written(math.nan, math.nan, is_own=False, is_evidence=False)
        scripts = [[work.written.get(name, blank) for name in names] for work in works]
        self.keys = np.array([[work.key.get(name, math.nan) for name in names] for work in works])
        self.answers = np.array([[each.value for each in script] for script in scripts])
        self.is_own = np.array([[each.is_own for each in script] for script in scripts])
        # Where the right values are round, as in a ReLU network, there are few others to hit.
        grains = [[_grain(work.key[name]) for work in works if name in work.key] for name in names]
        self.key_grains = np.array([np.median(each) for each in grains])

    def source_of(self, student: int) -> int | None:
        work = self.works[student]
        evidence = work.evidence
        if not evidence:
            return None
        columns = [self.column[name] for name in evidence]
        values, units, *_ = np.array(list(evidence.values())).T
        grains = np.array([_grain(value) for value in values])
        keys = self.keys[:, columns]
        own_key = np.array([work.key[name] for name in evidence])
        # A wrong answer might have fallen anywhere among the class's, or this far from its key.
        spread = np.fmax(4 * np.nanstd(keys, axis=0), 2 * abs(values - own_key))

        key_grains = np.clip(self.key_grains[columns], units, grains)
        by_key = _luck(abs(keys - values), units, key_grains, spread)
        # A mistaken script is copied too. It is the work of the one whose paper explains it.
        distances = abs(self.answers[:, columns] - values)
        distances[~self._authors(work)] = np.inf
        by_script = _luck(distances, units, grains, spread)

        luck = np.minimum(by_key, by_script) + math.log(len(self.works))
        luck[student] = np.inf
        most = np.log(np.where(self._fits_whole(work), _MOST_LUCK_OF_ALL, _MOST_LUCK_OF_SOME))
        source = int((luck - most).argmin())
        if luck[source] > most[source] or _is_misreading(work, self.works[source]):
            return None
        return source

    def _fits_whole(self, work: Work) -> Array:
        """Whose key or script gives every one of the answers, right or wrong, to its last place."""
        columns = [self.column[name] for name in work.written]
        values, units, *_ = np.array(list(work.written.values())).T
        fits_key = (abs(self.keys[:, columns] - values) < units).all(axis=1)
        fits_script = (abs(self.answers[:, columns] - values) < units).all(axis=1)
        return fits_key | fits_script

    def _authors(self, work: Work) -> Array:
        """Who wrote the same answers, and has a paper that explains clearly more of them."""
        columns = [self.column[name] for name in work.written]
        values, units, is_own, *_ = np.array(list(work.written.values())).T
        is_same = abs(self.answers[:, columns] - values) <= _MOST_UNITS * units
        explained = (is_same & self.is_own[:, columns]).sum(axis=1)
        return explained >= is_own.sum() + _FEWEST_ANSWERS


def _luck(distances: Array, units: Array, grains: Array, spread: Array) -> Array:
    """For each row, the logarithm of the chance of coming so near it without copying."""
    is_near = distances <= _MOST_UNITS * units
    widths = np.where(distances < _EXACT, grains, np.fmax(2 * distances, units))
    by_width = widths / spread
    # Where many of the class share a value, it is easily hit, however many digits it has.
    by_count = ((distances <= units).sum(axis=0) - 1) / max(len(distances), 1)
    chance = np.clip(np.maximum(by_width, by_count), None, 1)
    luck = np.log(np.where(is_near, chance, 1 / _CHANCE_OF_A_SLIP)).sum(axis=1)
    return np.where(is_near.sum(axis=1) >= _FEWEST_ANSWERS, luck, np.inf)


def _is_misreading(work: Work, other: Work) -> bool:
    """Whether one misread number, or two that are swapped, would give the other's answers."""
    own = work.givens
    theirs = {name: other.givens.get(name, math.nan) for name in own}
    names = [name for name in own if theirs[name] != own[name]]
    is_swap = [own[name] for name in names] == [theirs[name] for name in reversed(names)]
    if len(names) <= 2 and is_swap:
        return True
    for name in names:
        is_likely = theirs[name] in own.values() or _looks_like(own[name], theirs[name])
        if is_likely and (len(names) == 1 or _follows_from(work, name, theirs[name])):
            return True
    return False


def _follows_from(work: Work, name: str, misread: float) -> bool:
    """Whether the student's own paper gives the answers, with that number for that given."""
    assert work.paper is not None
    given = {name: reworking.Written(misread, 0, 0)}
    lines = reworking.Reworking(work.paper.formulas, given, work.paper.refs)
    return all(
        abs(lines.result(key) - each.value) <= each.unit
        for key, each in work.evidence.items()
        if key in lines.formulas
    )


def _looks_like(number: float, other: float) -> bool:
    """0.53 may be read as 0.58, 0.35, 5.3 or -0.53, or rounded; but hardly as 0.91."""
    if math.isnan(other):
        return False
    last_place = min(_grain(number), _grain(other))
    is_rounding = abs(number - other) <= 10 * last_place + _EXACT
    return is_rounding or is_within(_digits(number), _digits(other), slips=1)


def _digits(number: float) -> str:
    return f"{abs(number):f}".replace(".", "").strip("0")
