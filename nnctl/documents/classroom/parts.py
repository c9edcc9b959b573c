"""Each topic's part of a handout, of its key and of a quiz."""

from collections.abc import Iterator

from nnctl.classroom.exercises.givens import lines_behind
from nnctl.classroom.exercises.screening import Screen
from nnctl.classroom.marking.size_topic import size_text
from nnctl.classroom.size_lines import SizeLines
from nnctl.documents.classroom.handout import Blank
from nnctl.documents.classroom.size_task import meaning, size_task_blocks
from nnctl.documents.classroom.task import task_blocks
from nnctl.documents.document import Block, Cell, Equations, Grid, Heading, Text
from nnctl.documents.model.sizes import size_notes
from nnctl.documents.step.answer_key import given_blocks, setting, step_blocks
from nnctl.layers.typed_arrays import shape_text
from nnctl.wording import paragraph, phrase


class StepPart:
    def __init__(self, screen: Screen, digits: int, *, with_sizes: bool = True) -> None:
        self.screen = screen
        self.with_sizes = with_sizes
        self.paper = screen.paper
        self.digits = digits
        self.points = screen.points

    def task(self, *, is_quiz: bool) -> Iterator[Block]:
        yield from task_blocks(self.screen, with_sizes=self.with_sizes)
        places = phrase("Work out these values, to {digits} decimal places.", digits=self.digits)
        yield Text(paragraph([places, *(self._about_blanks() if is_quiz else self._about_rows())]))

    def _about_rows(self) -> Iterator[str]:
        if self.paper.matrices:
            yield phrase("Write a matrix row by row, as in [1, 2; 3, 4].")
        shapes = map(self.paper.shape, self.points)
        if any(sum(length > 1 for length in shape) > 2 for shape in shapes):
            yield phrase("Write a larger array as the rows of its grids, in order.")

    def _about_blanks(self) -> Iterator[str]:
        if not self.paper.has_neurons:
            yield phrase("Each entry of an array has a blank, named by its place.")
        elif self.paper.matrices:
            yield phrase("Each entry of a matrix has a blank, named [row,column].")

    def symbols(self) -> Grid:
        if not (self.paper.has_neurons or self.with_sizes):
            return Grid([phrase("name"), ""], [[name, None] for name in self.points])
        if not self.paper.has_neurons:
            shapes = [[name, shape_text(self.paper.shape(name))] for name in self.points]
            return Grid([phrase("name"), phrase("shape")], shapes)
        lines = {name: self.paper.line(name) for name in self.points}
        rows = [[name, line.left if line else None] for name, line in lines.items()]
        return Grid([phrase("name"), phrase("symbol")], rows)

    def answer(self, question: str) -> str:
        return self.screen.right_answer(question, self.digits)

    def working(self) -> Iterator[Block]:
        paper = self.paper
        needed = lines_behind(paper, self.screen.right)
        for step, symbols in paper.steps.items():
            yield Heading(phrase("Step {step}", step=step))
            if paper.matrices:
                yield from step_blocks(symbols)
                continue
            lines = paper.equations[step].items()
            yield from (setting(symbols.trace), *given_blocks(symbols))
            if working := [line for name, line in lines if paper.key(name, step) in needed]:
                yield Equations(working)

    def blanks(self) -> Iterator[Blank]:
        screen, digits = self.screen, self.digits
        for name, points in self.points.items():
            entries = screen.entries[name]
            for key, sign, row, column in entries:
                label = self.paper.entry_name(name, row, column)
                right = sign * screen.right[key]
                tolerance = screen.tolerance(key, digits)
                wrong = [(sign * value, why) for value, why in screen.mistaken_values(key, digits)]
                yield Blank(label, points / len(entries), right, digits, tolerance, wrong)


class SizePart:
    def __init__(self, lines: SizeLines, points: dict[str, float]) -> None:
        self.lines = lines
        self.points = points

    def task(self, *, is_quiz: bool) -> Iterator[Block]:
        yield from size_task_blocks(self.lines, self.points)
        if is_quiz:
            yield Text(phrase("Each entry of an array has a blank, named by its place."))

    def symbols(self) -> Grid:
        rows: list[list[Cell]] = [[name, meaning(name)] for name in self.points]
        return Grid([phrase("name"), ""], rows)

    def answer(self, question: str) -> str:
        return size_text(self.lines.right(question))

    def working(self) -> Iterator[Block]:
        needed = {name for question in self.points for name in self.lines.behind(question)}
        yield Heading(phrase("Sizes"))
        yield Text(paragraph(size_notes(self.lines.sizes)), "quiet")
        yield Equations([line for name, line in self.lines.lines.items() if name in needed])

    def blanks(self) -> Iterator[Blank]:
        slips = [
            (self.lines.worked(changes=each.changes), each.description)
            for each in self.lines.mistakes
        ]
        for question, points in self.points.items():
            lines = self.lines.questions[question]
            for left, _, _ in lines:
                wrong = {results[left.name]: why for results, why in slips}
                wrong.pop(left.value, None)
                yield Blank(left.name, points / len(lines), left.value, 0, 0, list(wrong.items()))
