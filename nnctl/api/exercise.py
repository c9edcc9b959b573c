"""Set an exercise: a variant of a config, or of a paper of several, for each student."""

import json
from pathlib import Path
from typing import Any

from nnctl.api.calls import ConfigLike, FilePath, ProgressBar, as_source, no_progress, note, public
from nnctl.api.edition import KINDS, Edition, Template
from nnctl.api.explain_step import trace_config
from nnctl.api.issuing import GraphIssuer, Issuer, SizeIssuer, StepIssuer
from nnctl.api.papers import is_about_sizes, is_graph, open_assignment, open_paper, open_variant
from nnctl.api.results import Result
from nnctl.api.summary import layers_of
from nnctl.classroom.assignment import Assignment
from nnctl.classroom.exercises.course import (
    Course,
    Entry,
    alone_in,
    digest,
    open_course,
)
from nnctl.classroom.exercises.drawing import Tree
from nnctl.classroom.exercises.graph_variants import GraphSetter
from nnctl.classroom.exercises.size_variants import size_tree
from nnctl.classroom.exercises.students import Students, listed, numbered
from nnctl.classroom.exercises.template import (
    default_ask,
    require_printable_givens,
    require_short_working,
    require_typed_rows,
    typed_tree,
)
from nnctl.classroom.exercises.variants import Setter
from nnctl.config.exam import Configs, in_one_language, overrides_by_question, read_exam
from nnctl.config.graph import GraphConfig
from nnctl.config.overrides import Overrides
from nnctl.config.sections import Config
from nnctl.config.source import ConfigSource, open_config
from nnctl.documents.document import Document, Grid, Text
from nnctl.errors import UserError, suggestion
from nnctl.wording import ENGLISH, current_language, phrase, plural


class Homework(Result):
    """`variants` has every student of the folder, and `added` those of this call."""

    def __init__(self, folder: Path, course: Course, added: list[str], files: list[str]) -> None:
        self.folder = folder
        self.added = added
        self.files = [folder / name for name in files]
        self.variants = [_variant_fields(folder, entry) for entry in course.entries.values()]

    def document(self) -> Document:
        summary = plural(
            len(self.variants),
            "{folder} has {count:,} variant ({added:,} new).",
            "{folder} has {count:,} variants ({added:,} new).",
            folder=self.folder,
            added=len(self.added),
        )
        rows = [[f"{self.folder / name}/"] for name in ("handouts", "keys", "configs")]
        rows += [[str(file)] for file in self.files]
        warning = phrase("Keep the keys and the configs to yourself: both give the answers away.")
        return Document("", [Text(summary), Grid([phrase("files")], rows), Text(warning, "quiet")])

    def json_fields(self) -> dict[str, Any]:
        return {"variants": self.variants, "added": self.added, "files": list(map(str, self.files))}


def _variant_fields(folder: Path, entry: Entry) -> dict[str, Any]:
    configs = [str(folder / file) for file in entry.configs.values()]
    return {
        "student": entry.student,
        **({"config": configs[0]} if "" in entry.configs else {"configs": configs}),
        "handout": str(folder / entry.handout),
        "key": str(folder / entry.key),
    }


@public
def exercise(
    config: ConfigLike,
    out: FilePath,
    *,
    students: FilePath | None = None,
    count: int | None = None,
    id_column: str | None = None,
    kind: str = "html",
    overrides: Overrides = (),
    progress: ProgressBar = no_progress,
) -> Homework:
    """`config` may be a paper. Those of the `students` who have a variant in `out` keep it."""
    if kind not in KINDS:
        cause = phrase("an exercise has no format '{kind}'", kind=kind)
        raise UserError(cause, suggestion(kind, KINDS))
    wanted = _students(students, count, id_column)
    folder = Path(out)
    exam, configs = read_exam(as_source(config), overrides)
    with in_one_language(exam):
        templates = _templates(configs, overrides_by_question(exam, overrides), progress)
        trees = [template.tree for template in templates.values()]
        if not exam.is_one_config:
            exam = exam._replace(
                title=exam.title or phrase("Exercise"), language=current_language()
            )
        setting = [*trees, kind] if exam.is_one_config else [*trees, kind, exam]
        with alone_in(folder):
            course = open_course(folder, digest(json.dumps(setting, sort_keys=True).encode()), exam)
            added, files = Edition(folder, course, templates, kind, progress).complete(wanted)
    return Homework(folder, course, added, files)


def _templates(
    configs: Configs, overrides: dict[str, Overrides], progress: ProgressBar
) -> dict[str, Template]:
    templates: dict[str, Template] = {}
    for label, config in configs.items():
        own = _open_template(config, overrides[label], progress)
        templates[label] = next((each for each in templates.values() if each.tree == own.tree), own)
    return templates


def _open_template(config: ConfigLike, overrides: Overrides, progress: ProgressBar) -> Template:
    for_sizes = is_about_sizes(config, overrides)
    with open_config(as_source(config), overrides, for_sizes=for_sizes, takes_graph=True) as (
        settings,
        source,
    ):
        issuer: Issuer
        if isinstance(settings, GraphConfig):
            setter = GraphSetter(_titled(source.tree, settings), open_assignment(config, overrides))
            tree, issuer = setter.tree, GraphIssuer(setter)
        elif for_sizes:
            tree = _titled(_size_template(settings, source), settings)
            issuer = SizeIssuer(tree)
        else:
            require_typed_rows(settings)
            require_printable_givens(settings)
            tree = _titled(_template(settings, source), settings)
            require_short_working(open_paper(tree))
            issuer = StepIssuer(_setter(tree, settings), progress)
        return Template(tree, issuer, source)


def _titled(tree: Tree, settings: Config) -> Tree:
    tree = {"title": settings.title or phrase("Exercise")} | tree
    if "language" in tree or current_language() != ENGLISH:
        tree["language"] = current_language()
    return tree


def _setter(tree: Tree, settings: Config) -> Setter:
    is_typed = all(not layer.needs_training for layer in settings.model.layers)
    return Setter(tree, open_variant, has_chosen_weights=is_typed)


def variant_config(config: ConfigLike, overrides: Overrides, student: str) -> dict[str, Any]:
    """One variant to practise on. It asks for what the config does, or else for every line."""
    if is_graph(config, overrides):
        with open_config(as_source(config), overrides, takes_graph=True) as (_, source):
            return GraphSetter(source.tree, open_assignment(config, overrides)).variant(student, ())
    if is_about_sizes(config, overrides):
        with open_config(as_source(config), overrides, for_sizes=True) as (settings, source):
            return SizeIssuer(_size_template(settings, source)).setter.variant(student, ())
    with open_config(as_source(config), overrides) as (settings, source):
        require_typed_rows(settings)
        tree = _setter(_template(settings, source), settings).for_practice(student)
    if not (settings.exercise and settings.exercise.ask):
        del tree["exercise"]["ask"]
    return tree


def _students(file: FilePath | None, count: int | None, id_column: str | None) -> Students:
    if file is not None and count is None:
        notes: list[str] = []
        students = listed(Path(file), id_column, notes)
        note(*notes)
        return students
    if file is None and count is not None and id_column is None:
        return numbered(count)
    cause = phrase("an exercise needs either a class list or a number of students")
    raise UserError(cause, phrase("Give --students FILE, with --id if needed; or --count N."))


def _size_template(settings: Config, source: ConfigSource) -> Tree:
    return size_tree(source.tree, Assignment(settings, layers_of(settings)))


def _template(settings: Config, source: ConfigSource) -> Tree:
    open_paper(source.tree)  # refuses what `check` would
    (trace,) = trace_config(settings, None, None)
    tree = typed_tree(source.tree, trace)
    section = tree.get("exercise") or {}
    return tree | {"exercise": section | {"ask": section.get("ask") or default_ask(trace)}}
