"""The config that `init` writes for a table, with the reason for each choice."""

from pathlib import Path
from typing import Any, NamedTuple

from nnctl.config.overrides import Overrides, parsed_overrides
from nnctl.config.paths import map_paths, seen_from
from nnctl.config.sections import Config, Data
from nnctl.config.source import validate_options
from nnctl.config.yaml_writer import with_comments
from nnctl.data.samples.from_files import training_samples
from nnctl.data.samples.readings import refuse_unreadable, with_declared_kinds
from nnctl.data.samples.roles import named_columns
from nnctl.data.samples.samples import Sources
from nnctl.data.samples.sources import with_split_files
from nnctl.errors import Key, listing, quoted
from nnctl.recipe.config_tree import config_tree
from nnctl.recipe.leaks import find_leaks
from nnctl.recipe.numeric_times import as_digit_dates
from nnctl.recipe.roles import choose_roles
from nnctl.recipe.survey import is_whole
from nnctl.recipe.targets import read_targets
from nnctl.tables.table import Table
from nnctl.wording import phrase, plural

_MOST_WARNINGS = 10


class FirstConfig(NamedTuple):
    config: Config
    sources: Sources
    tree: dict[str, Any]
    comments: dict[Key, str]
    heading: str
    warnings: list[str]

    def text(self, folder: Path) -> str:
        """For a file in that folder."""
        tree = map_paths(self.tree, lambda path: seen_from(folder, path))
        lines = (self.heading, *self.warnings)
        header = "".join(f"# {' '.join(line.split())}\n" for line in lines)
        return f"{header}{with_comments(tree, self.comments)}\n"


def first_config(table: Table, data: Data, task: str | None, overrides: Overrides) -> FirstConfig:
    """`data` has the user's choices."""
    table = with_declared_kinds(table, data)
    named = named_columns(table, data)
    for column in named["target"].values():
        refuse_unreadable(table, column)
    categories = {*named["categorical"], *named["exact"]}
    targets = read_targets(table, list(named["target"].values()), task, categories)
    given = {str(key[1]) for key, _ in parsed_overrides(overrides) if key[0] == "data" and key[1:]}
    roles = choose_roles(table, data, named, given, has_classes=targets.has_classes)
    dated = roles.timeline and as_digit_dates(roles.timeline.column)
    if dated and dated.declared:
        # Read as dates, they have even steps and seasons.
        kinds = (data.columns or {}) | {dated.name: f"date {dated.declared.format}"}
        return first_config(table, data.model_copy(update={"columns": kinds}), task, overrides)
    target, *others = targets.columns
    has_numbered_classes = targets.has_classes and not others and target.is_numeric
    if has_numbered_classes and not target.declared and (target.words or not is_whole(target)):
        roles.categorical[target.name] = phrase("the classes")

    def draft() -> FirstConfig:
        tree, comments = config_tree(data, targets, roles, overrides)
        config = validate_options(tree, overrides)
        sources = with_split_files(training_samples(table, config), config)
        comments["data", "path"] = phrase("{rows:,} rows", rows=len(sources.main))
        return FirstConfig(config, sources, tree, comments, targets.heading, [])

    first = draft()
    # New rows are sure to have their time and their series.
    layout = [first.config.data.order, first.config.data.id, *(first.config.data.series or ())]
    leaks = find_leaks(first.sources.main, skipped=[*filter(None, layout), *roles.texts])
    # The user's own list of inputs stands, and a model needs at least one.
    if leaks.copies and not named["features"] and len(leaks.copies) < len(roles.inputs):
        for name in leaks.copies:
            roles.leave_out(name, phrase("the target under other names"))
        first = draft()
    else:
        leaks.suspects.extend([name] for name in leaks.copies)

    warnings = [_leak_warning(names) for names in leaks.suspects[:_MOST_WARNINGS]]
    if roles.doubtful_date:
        warnings.append(
            phrase(
                "The rows follow {name}. If that is their time, set data.order to it, so that "
                "the score is of forecasts.",
                name=quoted(roles.doubtful_date.name),
            )
        )
    return first._replace(warnings=warnings)


def _leak_warning(names: list[str]) -> str:
    return plural(
        len(names),
        "{names} gives the target away almost exactly. Ignore it, unless new rows will have it.",
        "As a sum, {names} give the target away. Ignore them, unless new rows will have them.",
        names=listing(map(quoted, names)),
    )
