"""The common mistakes, written out once for all the variants that have the same lines."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from nnctl.classroom.marking.mistake import Mistake
from nnctl.classroom.marking.mistakes import common_mistakes
from nnctl.classroom.paper import Paper
from nnctl.formula.expression import Expr


class Mistaken(NamedTuple):
    mistake: Mistake
    formulas: Mapping[str, Expr]  # all the lines, as someone who makes it has them


class MistakeBook:
    """For the variants of one question."""

    def __init__(self, mistakes_of: Callable[[Paper], list[Mistake]] = common_mistakes) -> None:
        self.mistakes_of = mistakes_of
        self._by_lines: dict[object, list[Mistaken]] = {}
        self._firsts: dict[object, Paper] = {}

    def first_like(self, paper: Paper) -> Paper:
        """The first of the variants that have its lines."""
        return self._firsts.setdefault(paper.outline.lines, paper) if paper.has_neurons else paper

    def look_up(self, paper: Paper) -> tuple[list[Mistaken], Mapping[str, float]]:
        """The mistakes, and the numbers to put in their formulas."""
        # Other layers' mistakes may depend on the numbers, as where a maximum is taken.
        if not paper.has_neurons:
            return self._written_out(paper), {}
        lines, numbers = paper.outline
        if lines not in self._by_lines:
            own = self._written_out(paper)
            if not all(_has_only(numbers, each.formulas) for each in own):
                return own, {}
            self._by_lines[lines] = own
        return self._by_lines[lines], numbers

    def _written_out(self, paper: Paper) -> list[Mistaken]:
        return [Mistaken(each, each.formulas(paper)) for each in self.mistakes_of(paper)]


def _has_only(numbers: Mapping[str, float], formulas: Mapping[str, Expr]) -> bool:
    """A number that only a mistake uses could not be replaced by the next paper's."""
    return all(
        symbol.name in formulas or numbers.get(symbol.name) == symbol.value
        for formula in formulas.values()
        for symbol in formula.symbols()
    )
