"""What one run of `exercise` adds to a folder."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nnctl.api.calls import ProgressBar, note
from nnctl.api.issuing import Issuer
from nnctl.api.results import render_document
from nnctl.classroom.exercises.course import Course, Entry, place_combined, write_course
from nnctl.classroom.exercises.drawing import Tree
from nnctl.classroom.exercises.students import Students
from nnctl.classroom.file_names import file_stems
from nnctl.classroom.groups import in_groups
from nnctl.config.exam import labelled
from nnctl.config.source import ConfigSource
from nnctl.config.yaml_writer import to_yaml
from nnctl.documents.classroom import handout as pages
from nnctl.documents.document import Document
from nnctl.errors import UserError, listing
from nnctl.wording import phrase

# For each kind of exercise: the format of its handouts and keys, and their files' ending.
KINDS = {
    "html": ("html", "html"),
    "latex": ("latex", "tex"),
    "markdown": ("markdown", "md"),
    "moodle": ("html", "html"),
}
_SHEET = "answers.csv"
_BANK = "moodle.xml"
# A student's entry, and their papers by label
_Student = tuple[Entry, dict[str, pages.Issued]]


class Template(NamedTuple):
    """A question's config, with its numbers typed and with what it asks."""

    tree: Tree
    issuer: Issuer
    source: ConfigSource


class Edition:
    """The files of new students, and any that have gone missing. `templates` go by label."""

    def __init__(
        self,
        folder: Path,
        course: Course,
        templates: Mapping[str, Template],
        kind: str,
        progress: ProgressBar,
    ) -> None:
        self.folder = folder
        self.course = course
        self.exam = course.exam
        self.templates = templates
        self.kind = kind
        self.syntax, self.ending = KINDS[kind]
        self.progress = progress
        self.title = self.exam.title or templates[""].tree["title"]
        self.earlier = list(course.entries.values())
        self.earlier_files = {name for each in self.earlier for name in each.files}
        self.own: dict[str, bytes] = {}
        self.handouts: list[Document] = []
        # Questions with one template have one issuer, so they never have the same givens.
        self.taken: dict[Issuer, set[str]] = defaultdict(set)
        # By label, and then by their givens.
        self.quiz: dict[str, dict[str, pages.Question]] = defaultdict(dict)

    def complete(self, wanted: Students) -> tuple[list[str], list[str]]:
        """The new students, and the files for the whole class."""
        course = self.course
        new = [student for student in wanted.details if student not in course.entries]
        own = [name for each in self.earlier for name in each.files]
        lost = [name for name in [*own, *self._class_files()] if self._lacks(name)]
        if not new and not lost:
            return [], list(course.combined)
        self._add(new, wanted)
        combined = {}
        for name in self._class_files():
            if new or name in lost:
                combined[self._place(name)] = self._class_file(name, wanted.id_header)
        write_course(self.folder, course, self.own, combined)
        if self.earlier and lost:
            note(phrase("Wrote these missing files again: {files}.", files=listing(lost)))
        return new, list(combined) or list(course.combined)

    def _lacks(self, name: str) -> bool:
        return not os.path.lexists(self.folder / name)

    def _add(self, new: list[str], wanted: Students) -> None:
        stems = file_stems(new, [Path(entry.handout).stem for entry in self.earlier])
        for label, (_, issuer, source) in self.templates.items():
            configs = [entry.configs[label] for entry in self.earlier]
            if kept := [name for name in configs if not self._lacks(name)]:
                issuer.follow(self.folder / kept[0])
            if new:
                with source.locating():
                    issuer.prepare()
        with self.progress(phrase("students"), len(self.earlier) + len(new)) as show:
            for entry in self.earlier:
                papers = {label: self._restored(entry, label) for label in self.templates}
                self._write_up([(entry, papers)])
                show(len(self.handouts))
            for group in in_groups(new, len(self.templates)):
                for label, (_, issuer, source) in self.templates.items():
                    with source.locating():
                        issuer.expect([self._draw_name(each, label) for each in group])
                self._write_up(
                    [self._enrol(each, wanted.details[each], stems[each]) for each in group]
                )
                show(len(self.handouts))

    def _enrol(self, student: str, details: dict[str, str], stem: str) -> _Student:
        configs = {label: f"configs/{labelled(stem, label)}.yaml" for label in self.templates}
        papers = {label: self._drawn(student, label, file) for label, file in configs.items()}
        entry = self.course.entries[student] = Entry(
            student,
            details,
            configs,
            handout=f"handouts/{stem}.{self.ending}",
            key=f"keys/{stem}.{self.ending}",
            givens={label: paper.givens for label, paper in papers.items()},
        )
        return entry, papers

    def _draw_name(self, student: str, label: str) -> str:
        return f"{student} {label} {self.exam.seed}" if label else student

    def _drawn(self, student: str, label: str, file: str) -> pages.Issued:
        _, issuer, source = self.templates[label]
        with source.locating():
            tree, paper = issuer.draw(self._draw_name(student, label), self.taken[issuer])
        self.taken[issuer].add(paper.givens)
        self.own[file] = to_yaml(tree, quickly=True).encode()
        return paper

    def _restored(self, entry: Entry, label: str) -> pages.Issued:
        file = entry.configs[label]
        if not self._lacks(file):
            issuer = self.templates[label].issuer
            self.taken[issuer].add(entry.givens[label])
            return issuer.reopen(self.folder / file)
        paper = self._drawn(entry.student, label, file)
        if paper.givens != entry.givens[label]:
            cause = phrase("this config is missing, and its numbers cannot be drawn again")
            raise UserError(cause, phrase("Put it back from a copy."), self.folder / file)
        return paper

    def _write_up(self, students: Sequence[_Student]) -> None:
        """A stage at a time. An earlier student's files are written only if they are missing."""
        entries = [entry for entry, _ in students]
        sections = [
            [pages.Section(each, papers.get(each.label)) for each in self.exam.questions]
            for _, papers in students
        ]
        pairs = list(zip(entries, sections, strict=True))
        handouts = [pages.handout(entry, self.title, own) for entry, own in pairs]
        handouts = list(map(self._typeset, handouts))
        self.handouts += handouts
        documents = {
            entry.handout: handout
            for entry, handout in zip(entries, handouts, strict=True)
            if self._is_due(entry.handout)
        }
        for entry, own in pairs:
            if self._is_due(entry.key):
                documents[entry.key] = pages.key(entry, self.title, own)
        self.own |= {file: self._page(document) for file, document in documents.items()}
        if self.kind == "moodle":
            for entry, own in pairs:
                self._add_to_quiz(entry, own)

    def _is_due(self, file: str) -> bool:
        return file not in self.earlier_files or self._lacks(file)

    def _add_to_quiz(self, entry: Entry, sections: list[pages.Section]) -> None:
        for section in sections:
            variants = self.quiz[section.question.label]
            givens = section.issued.givens if section.issued else ""
            if givens not in variants:
                variants[givens] = pages.question(entry, section)

    def _typeset(self, handout: Document) -> Document:
        """It is printed twice: alone, and with the rest of the class's."""
        if self.syntax != "html":
            return handout
        from nnctl.render.html.page import typeset_once

        return typeset_once(handout)

    def _page(self, document: Document) -> bytes:
        return render_document(document, self.syntax).encode(errors="replace")

    def _class_files(self) -> list[str]:
        return [f"handouts.{self.ending}", _SHEET, *([_BANK] if self.kind == "moodle" else [])]

    def _class_file(self, name: str, id_header: str) -> bytes:
        if name == _SHEET:
            from nnctl.render.text.csv import to_csv

            entries = list(self.course.entries.values())
            sheet = pages.answer_sheet(id_header, entries, self._columns())
            # Without the byte order mark, Excel garbles Chinese names.
            return to_csv(sheet).encode("utf-8-sig", errors="replace")
        if name == _BANK:
            from nnctl.render.html.moodle import to_moodle

            questions = {label: list(each.values()) for label, each in self.quiz.items()}
            return to_moodle(self.title, questions).encode(errors="replace")
        return self._page(pages.booklet(self.handouts))

    def _columns(self) -> list[str]:
        columns = []
        for question in self.exam.questions:
            names = [""] if question.is_in_words else self.templates[question.label].issuer.asked
            columns += [labelled(question.label, name) for name in names]
        return columns

    def _place(self, name: str) -> str:
        place = place_combined(self.folder, self.course, name)
        if place != name:
            text = phrase(
                "{file} was changed, so it is kept, and the new one is {new}.",
                file=self.folder / name,
                new=self.folder / place,
            )
            note(text)
        return place
