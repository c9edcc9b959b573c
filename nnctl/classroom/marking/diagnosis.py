"""Name a mistake only where the answers are evidence for it.

A guess may land on a mistake's value by luck. That chance is the width that would count as a hit,
over the width within which guesses fall, for each rival value. It must be small.
"""

import math
from collections.abc import Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from nnctl.classroom.marking.mistake import CUT_OFF, SUMMARIES, Mistake
from nnctl.classroom.marking.mistake_book import MistakeBook, Mistaken
from nnctl.classroom.marking.mistakes import described
from nnctl.classroom.marking.reworking import Reworking, Written
from nnctl.classroom.marking.rounding import Habit, Precision
from nnctl.classroom.paper import Paper
from nnctl.formula.expression import Equation
from nnctl.wording import phrase

_MOST_LUCK = 0.05
# Someone whose other answers are all worked out is not guessing, so less evidence will do.
_MOST_LUCK_AFTER_WORK = 0.15
# An answer that is right to so many digits was worked out.
_WORKED_DIGITS = 3
# Guesses are taken to fall within at least this share of the right value.
_GUESSING_SHARE = 0.2
# Another answer that the mistake would have changed, and did not, speaks against it.
_CONTRADICTION = 3


class Diagnosis(NamedTuple):
    id: str
    description: str
    redo: Equation | None  # the first line that the mistake spoils


class _Fit(NamedTuple):
    mistake: Mistake
    mistaken: Reworking
    chances: dict[str, float]  # for each wrong answer that it gives: the chance of that by luck
    is_contradicted: bool


class Diagnoser:
    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self.book = MistakeBook()

    @cached_property
    def _mistakes(self) -> tuple[list[Mistaken], Mapping[str, float]]:
        return self.book.look_up(self.paper)

    def diagnose(
        self, written: Mapping[str, Written], wrong: Sequence[str]
    ) -> dict[str, list[Diagnosis]]:
        """For each wrong answer, the mistakes that give it from the student's own values."""
        paper = self.paper
        wrong = [key for key in wrong if key in paper.formulas]
        if not wrong:
            return {}
        sound = Reworking(paper.formulas, written, paper.refs)
        ways, numbers = self._mistakes
        reworkings = [Reworking(each.formulas, written, paper.refs, numbers) for each in ways]
        spreads = {key: _spread(written[key], sound.result(key)) for key in wrong}
        fits = [self._cut_off(sound, spreads)]
        for (mistake, _), mistaken in zip(ways, reworkings, strict=True):
            fits.append(self._fit(mistake, mistaken, sound, spreads))
        has_worked = self._has_worked(sound, wrong)
        may_be_made = cache(partial(self._may_be_made, sound=sound, wrong=wrong))
        found = {}
        for key in wrong:
            near = (each for each in reworkings if _is_near(each, sound, key, spreads[key]))
            values = (each.result(key) for each in near if may_be_made(each))
            rivals = _count_rivals(written[key], [sound.result(key), *values])
            likely = [
                fit
                for fit in fits
                if key in fit.chances and _is_evident(fit, rivals, len(wrong), has_worked)
            ]
            found[key] = self._best(key, likely, sound)
        return found

    def _may_be_made(self, mistaken: Reworking, sound: Reworking, wrong: Sequence[str]) -> bool:
        """A mistake that would have spoilt one of the right answers is no rival to another."""
        return all(
            mistaken.allowance(key, answer, self.paper.precision) is not None
            for key, answer in sound.written.items()
            if key not in wrong and key in sound.formulas and _differ(mistaken, sound, key)
        )

    def _has_worked(self, sound: Reworking, wrong: Sequence[str]) -> bool:
        return any(
            answer.significant >= _WORKED_DIGITS
            and not self.paper.takes_no_work(answer.value)
            and sound.allowance(key, answer, self.paper.precision) is not None
            for key, answer in sound.written.items()
            if key not in wrong and key in sound.formulas
        )

    def _fit(
        self, mistake: Mistake, mistaken: Reworking, sound: Reworking, spreads: dict[str, float]
    ) -> _Fit:
        precision = self.paper.precision

        def is_changed(key: str) -> bool:
            return key in sound.formulas and _differ(mistaken, sound, key)

        chances = {}
        for key in filter(is_changed, spreads):
            answer = sound.written[key]
            allowance = mistaken.allowance(key, answer, precision)
            if allowance is None:
                continue
            in_full = answer._replace(unit=answer.likely_unit)
            if in_full.agrees(mistaken.result(key), precision):
                width = answer.likely_unit
            else:
                width = answer.unit + allowance
            chances[key] = min(1, width / spreads[key])
        if not chances:
            return _Fit(mistake, mistaken, chances, is_contradicted=False)
        is_contradicted = any(
            mistaken.allowance(key, answer, precision) is None
            for key, answer in sound.written.items()
            if key not in chances and is_changed(key)
        )
        return _Fit(mistake, mistaken, chances, is_contradicted)

    def _cut_off(self, sound: Reworking, spreads: dict[str, float]) -> _Fit:
        chances = {}
        for key, spread in spreads.items():
            answer = sound.written[key]
            kept = Precision(answer.places)
            results = (sound.result(key, habit) for habit in (None, Habit(kept, cuts=True)))
            is_cut = any(answer.agrees(kept.cut(result), 0) for result in results)
            if is_cut and not answer.agrees(sound.result(key), 0):
                chances[key] = min(1, answer.unit / spread)
        return _Fit(
            Mistake(CUT_OFF, phrase(SUMMARIES[CUT_OFF]), {}), sound, chances, is_contradicted=False
        )

    def _best(self, key: str, fits: list[_Fit], sound: Reworking) -> list[Diagnosis]:
        """Those that give the most wrong answers, and among them the least contradicted."""

        def merit(fit: _Fit) -> tuple[int, bool]:
            return len(fit.chances), not fit.is_contradicted

        best = max(map(merit, fits), default=None)
        by_id: dict[str, Diagnosis] = {}
        for fit in fits:
            mistake = fit.mistake
            if merit(fit) == best and mistake.id not in by_id:
                redo = self._first_spoiled(key, fit, sound)
                by_id[mistake.id] = Diagnosis(mistake.id, described(mistake, redo), redo)
        return list(by_id.values())

    def _first_spoiled(self, key: str, fit: _Fit, sound: Reworking) -> Equation | None:
        unwritten = sound.ancestors(key) - sound.written.keys()
        lines = (unwritten | {key}) & fit.mistake.changes.keys() & sound.formulas.keys()
        for line in sorted(lines, key=self.paper.in_working_order):
            if _differ(fit.mistaken, sound, line):
                return self.paper.equation(line)
        return self.paper.equation(key)


def _differ(mistaken: Reworking, sound: Reworking, key: str) -> bool:
    return not math.isclose(mistaken.result(key), sound.result(key), rel_tol=1e-9)


def _is_near(mistaken: Reworking, sound: Reworking, key: str, spread: float) -> bool:
    return abs(mistaken.result(key) - sound.result(key)) <= spread


def _spread(answer: Written, sound: float) -> float:
    return max(answer.unit, 2 * abs(answer.value - sound), _GUESSING_SHARE * abs(sound))


def _count_rivals(answer: Written, values: list[float]) -> int:
    """How many different values, among the sound one and the mistakes', a guess might have hit."""
    return max(1, len({round(value / answer.likely_unit) for value in values}) - 1)


def _is_evident(fit: _Fit, rivals: int, wrong: int, has_worked: bool) -> bool:
    if fit.mistake.id == CUT_OFF:
        rivals = 1  # no other value is so near the right one by design
    ways = math.comb(wrong, len(fit.chances))
    luck = math.prod(fit.chances.values()) * rivals * ways
    if fit.is_contradicted:
        luck *= _CONTRADICTION
    explains_all = len(fit.chances) == wrong and not fit.is_contradicted
    return luck <= (_MOST_LUCK_AFTER_WORK if has_worked and explains_all else _MOST_LUCK)
