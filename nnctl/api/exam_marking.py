"""Mark scripts against an exam's configs. A config that is set alone is its only question."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from nnctl.api.calls import ConfigLike, ProgressBar
from nnctl.classroom.assignment import Assignment
from nnctl.classroom.groups import in_groups
from nnctl.classroom.marking.answers import Script
from nnctl.classroom.marking.copying import Work, without_copies, work_of
from nnctl.classroom.marking.exams import added_up, by_teacher, split_script
from nnctl.classroom.marking.mistake_book import MistakeBook
from nnctl.classroom.marking.scripts import Marker, Marking
from nnctl.config.exam import Exam
from nnctl.wording import phrase

# A question's label, a config for it, and the names answered
OpenAssignment = Callable[[str, ConfigLike, Sequence[str]], Assignment]


class ExamMarker:
    def __init__(self, exam: Exam, assignment_of: OpenAssignment, progress: ProgressBar) -> None:
        self.exam = exam
        self.assignment_of = assignment_of
        self.progress = progress
        self.samples: dict[str, Assignment] = {}  # one for each question that has been marked

    def mark_alike(self, scripts: list[Script], configs: Mapping[str, ConfigLike]) -> list[Marking]:
        """Everyone had the same numbers."""
        return self._mark(scripts, partial(self._alike, configs))

    def mark_variants(
        self, scripts: list[Script], configs: Mapping[str, Mapping[str, ConfigLike]]
    ) -> list[Marking]:
        """`configs` go by student, and then by label."""
        return self._mark(scripts, partial(self._variants, configs))

    def _mark(
        self, scripts: list[Script], mark: Callable[[str, list[Script]], list[Marking]]
    ) -> list[Marking]:
        split = [split_script(self.exam, script) for script in scripts]
        labels = [question.label for question in self.exam.questions]
        # The teacher's points come first, so that a slip in them stops the run at once.
        marked = {
            question.label: [by_teacher(question, each[question.label]) for each in split]
            for question in self.exam.questions
            if question.is_in_words
        }
        for label in labels:
            if label not in marked:
                marked[label] = mark(label, [each[label] for each in split])
        return [
            added_up(script, {label: marked[label][row] for label in labels})
            for row, script in enumerate(scripts)
        ]

    def _open(self, label: str, config: ConfigLike, script: Script) -> Assignment:
        assignment = self.assignment_of(label, config, [each.name for each in script.answers])
        self.samples.setdefault(label, assignment)
        return assignment

    def _alike(
        self, configs: Mapping[str, ConfigLike], label: str, scripts: list[Script]
    ) -> list[Marking]:
        marker = Marker(self._open(label, configs[label], scripts[0]))
        markings = []
        with self.progress(phrase("students"), len(scripts)) as show:
            for script in scripts:
                markings.append(marker.mark(script))
                show(len(markings))
        return markings

    def _variants(
        self, configs: Mapping[str, Mapping[str, ConfigLike]], label: str, scripts: list[Script]
    ) -> list[Marking]:
        markings: list[Marking] = []
        works: list[Work] = []
        book = MistakeBook()

        def mark(group: Sequence[Script]) -> None:
            assignments = [self._open(label, configs[each.student][label], each) for each in group]
            for own in assignments:
                own.prepare(book)
            marked = [Marker(own).mark(each) for own, each in zip(assignments, group, strict=True)]
            markings.extend(marked)
            for own, marking in zip(assignments, marked, strict=True):
                if worked := own.step or own.graph:
                    works.append(work_of(worked, marking))

        with self.progress(phrase("students"), len(scripts)) as show:
            for group in in_groups(scripts):
                mark(group)
                show(len(markings))
        return without_copies(markings, works) if works else markings
