"""The mistaken ways to work a paper, written out once for all the variants with the same lines."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from nnctl.classroom.marking.mistake import Mistake
from nnctl.classroom.marking.mistakes import common_mistakes
from nnctl.classroom.marking.reworking import Reworking, needs
from nnctl.classroom.paper import Paper
from nnctl.formula.expression import Expr


class Method(NamedTuple):
    id: str
    description: str
    formulas: Mapping[str, Expr]  # only the lines that the mistake reaches
    sound: frozenset[str]  # the other lines and the givens that those use


class Methods:
    """For papers that all ask for the same values."""

    def __init__(self) -> None:
        self._by_shape: dict[object, tuple[Mapping[str, Expr], list[Method]]] = {}

    def answers(
        self, paper: Paper, asked: Collection[str]
    ) -> Iterator[tuple[Method, dict[str, float]]]:
        """What each gives with this paper's own numbers."""
        shape, numbers = paper.outline
        if shape in self._by_shape:
            formulas, methods = self._by_shape[shape]
        else:
            formulas = paper.formulas
            methods = [_method(mistake, paper, asked) for mistake in common_mistakes(paper)]
            known = numbers.keys() | formulas.keys()
            # A number that only a mistake uses could not be replaced by the next paper's.
            if all(method.sound <= known for method in methods):
                self._by_shape[shape] = formulas, methods
        right = Reworking(formulas, {}, paper.refs, numbers)
        lines = formulas.keys() & {name for method in methods for name in method.sound}
        start = numbers | {key: right.result(key) for key in lines}
        for method in methods:
            own = Reworking(method.formulas, {}, paper.refs, start)
            yield (
                method,
                {key: (own if key in own.formulas else right).result(key) for key in asked},
            )


def _method(mistake: Mistake, paper: Paper, asked: Collection[str]) -> Method:
    formulas = mistake.formulas(paper)
    users: dict[str, list[str]] = {key: [] for key in asked}
    pending = list(asked)
    while pending:
        key = pending.pop()
        for name in needs(formulas[key]) & formulas.keys():
            if name not in users:
                pending.append(name)
            users.setdefault(name, []).append(key)
    reached: dict[str, Expr] = {}
    pending = [key for key in users if formulas[key] is not paper.formulas.get(key)]
    while pending:
        key = pending.pop()
        if key not in reached:
            reached[key] = formulas[key]
            pending += users[key]
    used = frozenset(name for line in reached.values() for name in needs(line))
    return Method(mistake.id, mistake.description, reached, used - reached.keys())
