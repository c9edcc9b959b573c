"""A template → each student's paper. A step's numbers vary; or, with no step, the sizes do."""

from collections.abc import Collection
from functools import cached_property
from typing import Protocol

from nnctl.api.calls import ConfigLike, ProgressBar, note
from nnctl.api.papers import open_assignment, open_paper
from nnctl.classroom.assignment import Assignment
from nnctl.classroom.exercises.drawing import Tree
from nnctl.classroom.exercises.graph_variants import GraphSetter, graph_digest
from nnctl.classroom.exercises.screening import Screen
from nnctl.classroom.exercises.size_variants import SizeSetter, size_digest
from nnctl.classroom.exercises.variants import Plan, Setter
from nnctl.classroom.paper import Paper
from nnctl.documents.classroom.graph_part import GraphPart
from nnctl.documents.classroom.handout import Issued, Part
from nnctl.documents.classroom.parts import SizePart, StepPart
from nnctl.wording import phrase, series


class Issuer(Protocol):
    asked: list[str]

    def follow(self, earlier: ConfigLike) -> None:
        """Ask new students for as many places as this variant does."""

    def prepare(self) -> None:
        """Whatever all the draws need, which may have a progress bar of its own."""

    def expect(self, students: Collection[str]) -> None:
        """These will be drawn next, so work on them may begin."""

    def draw(self, student: str, taken: Collection[str]) -> tuple[Tree, Issued]:
        """`taken` has the givens of the other students."""

    def reopen(self, config: ConfigLike) -> Issued: ...


class StepIssuer:
    """Sizes that are asked for beside the step's values are the same for everyone."""

    def __init__(self, setter: Setter, progress: ProgressBar) -> None:
        self.setter = setter
        self.progress = progress
        template = Assignment.of_step(setter.template.paper)
        self.asked = list(template.asked)
        sizes = template.asked_of(template.sizes)
        self.size_parts: list[Part] = [SizePart(template.sizes.lines, sizes)] if sizes else []
        self.earlier: ConfigLike | None = None

    def follow(self, earlier: ConfigLike) -> None:
        self.earlier = earlier

    def prepare(self) -> None:
        _ = self.plan

    @cached_property
    def plan(self) -> Plan:
        digits = _digits(open_paper(self.earlier)) if self.earlier else None
        plan = self.setter.plan(self.progress, digits)
        if plan.nameless:
            text = phrase(
                "At {digits} decimal places, these mistakes cost marks but are too faint for the "
                "feedback to name: {mistakes}. A higher exercise.digits helps.",
                digits=plan.digits,
                mistakes=series(sorted({mistake for mistake, _ in plan.nameless})),
            )
            note(text)
        return plan

    def expect(self, students: Collection[str]) -> None:
        self.setter.start(self.plan, students)

    def draw(self, student: str, taken: Collection[str]) -> tuple[Tree, Issued]:
        tree, screen = self.setter.variant(self.plan, student, taken)
        return tree, self._issued(screen, self.plan.digits)

    def reopen(self, config: ConfigLike) -> Issued:
        paper = open_paper(config)
        return self._issued(Screen(paper), _digits(paper) or self.plan.digits)

    def _issued(self, screen: Screen, digits: int) -> Issued:
        parts = [StepPart(screen, digits, with_sizes=not self.size_parts), *self.size_parts]
        return Issued(screen.paper.config.title or "", screen.givens, digits, parts)


def _digits(paper: Paper) -> int | None:
    return paper.config.exercise.digits if paper.config.exercise else None


class SizeIssuer:
    def __init__(self, tree: Tree) -> None:
        self.setter = SizeSetter(tree, open_assignment)
        self.asked = list(self.setter.template.asked)

    def follow(self, earlier: ConfigLike) -> None:
        """Sizes have no decimal places."""

    def prepare(self) -> None:
        """Each draw stands alone."""

    def expect(self, students: Collection[str]) -> None:
        """A draw is too short to have stages."""

    def draw(self, student: str, taken: Collection[str]) -> tuple[Tree, Issued]:
        tree = self.setter.variant(student, taken)
        return tree, self.reopen(tree)

    def reopen(self, config: ConfigLike) -> Issued:
        own = open_assignment(config)
        part = SizePart(own.sizes.lines, own.asked)
        return Issued(own.config.title or "", size_digest(own), 0, [part])


class GraphIssuer:
    def __init__(self, setter: GraphSetter) -> None:
        self.setter = setter
        self.asked = list(setter.asked)

    def follow(self, earlier: ConfigLike) -> None:
        """The template alone decides the places."""

    def prepare(self) -> None:
        """Each draw stands alone."""

    def expect(self, students: Collection[str]) -> None:
        """A draw is too short to have stages."""

    def draw(self, student: str, taken: Collection[str]) -> tuple[Tree, Issued]:
        tree = self.setter.variant(student, taken)
        return tree, self.reopen(tree)

    def reopen(self, config: ConfigLike) -> Issued:
        own = open_assignment(config)
        assert own.graph is not None
        digits = own.exercise.digits or self.setter.digits
        part = GraphPart(own.graph, own.asked, digits)
        return Issued(own.config.title or "", graph_digest(own.graph.graph), digits, [part])
