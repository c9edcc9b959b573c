"""Mark a graph's values, gradients and updates."""

from collections.abc import Iterable
from dataclasses import replace

from nnctl.classroom.graph_paper import GraphPaper
from nnctl.classroom.marking.answers import Answer
from nnctl.classroom.marking.graph_mistakes import graph_mistakes
from nnctl.classroom.marking.judging import Mark
from nnctl.classroom.marking.mistake_book import MistakeBook
from nnctl.classroom.marking.step_topic import StepTopic
from nnctl.formula.expression import Equation

# One number in so many blanks, and in all of them, was filled in and not worked.
_FEWEST_REPEATS = 3


class GraphTopic(StepTopic):
    paper: GraphPaper

    def __init__(self, paper: GraphPaper) -> None:
        super().__init__(paper)
        self.graph = paper.graph
        self.judge.diagnoser.book = MistakeBook(lambda _: graph_mistakes(paper.graph))

    def require(self, answer: Answer) -> str:
        self.graph.require(answer.name, answer.place)
        return self.graph.find(answer.name) or answer.name

    def find(self, typed: str) -> str | None:
        return self.graph.find(typed)

    def names(self) -> Iterable[str]:
        return self.graph

    def to_practise(self, asked: list[str]) -> list[str]:
        return [key for key in self.graph.lines if key in asked] or self.paper.usual_questions

    def right(self, key: str) -> float:
        return self.graph[key]

    def hint(self, mark: Mark) -> tuple[str, Equation]:
        return mark.answer.name, self.graph.lines[mark.answer.name]

    def marks(self, answers: dict[str, Answer]) -> dict[str, Mark]:
        """A sum hands its gradient on unchanged, so one repeated number would follow through."""
        marks = super().marks(answers)
        values = [each.value for each in answers.values() if each.value is not None]
        is_one_number = len(values) >= _FEWEST_REPEATS and len(set(values)) == 1
        if is_one_number and len({mark.expected for mark in marks.values()}) > 1:
            for key, mark in marks.items():
                if mark.verdict == "follow_through":
                    marks[key] = replace(
                        mark, verdict="wrong", points=0, follows=[], is_trivial=True
                    )
        return marks
