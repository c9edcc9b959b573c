"""Give each column of a table its role. The user's own choices stand."""

from collections.abc import Collection
from dataclasses import dataclass, field

from nnctl.config.sections import Data
from nnctl.data.samples.readings import refuse_unreadable
from nnctl.errors import UserError, listing, quoted
from nnctl.recipe.effects import RowSample
from nnctl.recipe.free_text import is_free_text
from nnctl.recipe.repeated_ids import RepeatedId, find_repeated_id
from nnctl.recipe.survey import why_categorical, why_left_out
from nnctl.recipe.timeline import Timeline, find_timeline, timeline_of
from nnctl.tables.cells.columns import Column
from nnctl.tables.table import Table
from nnctl.wording import paragraph, phrase

# For each key of the data section that names columns, those columns by name.
Named = dict[str, dict[str, Column]]


@dataclass
class Roles:
    inputs: list[Column]
    left_out: dict[str, str]  # column → why
    categorical: dict[str, str]
    texts: list[str] = field(default_factory=list)
    repeated_id: RepeatedId | None = None
    timeline: Timeline | None = None
    doubtful_date: Column | None = None

    def leave_out(self, name: str, reason: str) -> None:
        self.inputs = [column for column in self.inputs if column.name != name]
        self.left_out[name] = reason
        self.categorical.pop(name, None)


def choose_roles(
    table: Table, data: Data, named: Named, given: Collection[str], *, has_classes: bool
) -> Roles:
    """`given` are the keys of `data` that the user has set, if only to nothing."""
    unused = {*named["target"], *named["group"], *named["ignore"]}
    usable = [column for column in table.columns if column.name not in unused]
    roles = Roles(
        list(named["features"].values()) or usable,
        dict.fromkeys(named["ignore"], phrase("as asked")),
        dict.fromkeys(named["categorical"], phrase("as asked")),
    )
    settled = {name for key in named if key != "features" for name in named[key]}
    roles.texts = list(named["texts"])
    if data.columns or "columns" not in given:
        roles.texts += [c.name for c in roles.inputs if c.name not in settled and is_free_text(c)]

    usable = [column for column in usable if column.name not in roles.texts]
    sample = RowSample(usable, next(iter(named["target"].values())), has_classes=has_classes)
    _find_layout(roles, table, data, named, given, sample)
    settled |= {*roles.texts, *named["features"], *_use_layout(roles, named)}

    others = [column for column in roles.inputs if column.name not in settled]
    is_alone = len(roles.inputs) == 1
    for column in others:
        refuse_unreadable(table, column)
        if reason := why_left_out(column, table, is_alone=is_alone):
            roles.leave_out(column.name, reason)
        elif reason := why_categorical(column, column.texts):
            roles.categorical[column.name] = reason
    if not roles.inputs:
        raise _no_inputs(table, roles)
    return roles


def _find_layout(
    roles: Roles, table: Table, data: Data, named: Named, given: Collection[str], sample: RowSample
) -> None:
    """How the rows depend on each other: through time, or through an id."""
    inputs = [column for column in roles.inputs if column.name not in roles.texts]
    if named["order"]:
        others = [column for column in inputs if column.name not in named["id"]]
        if "series" in given:
            others = list(named["series"].values())
        (order,) = named["order"].values()
        roles.timeline = timeline_of(table, order, data, others)
        return
    if named["group"] or named["id"]:
        return
    repeated = None
    if len(sample.inputs) > 1 and not {"group", "id"} & {*given}:
        repeated = find_repeated_id(sample.inputs, sample)
    if "order" not in given:
        roles.timeline, roles.doubtful_date = find_timeline(table, inputs, data, sample)
    if roles.timeline and roles.timeline.column.name in named["categorical"] | named["exact"]:
        roles.timeline = None
    if repeated and roles.timeline:
        if repeated.fixes_target and repeated.column is not roles.timeline.column:
            # A subject's later rows would be forecast from its earlier ones without a mistake.
            roles.timeline = None
        elif roles.timeline.is_grid or repeated.column is roles.timeline.column:
            repeated = None
    roles.repeated_id = repeated


def _use_layout(roles: Roles, named: Named) -> list[str]:
    """Make ids categories, or take them from the inputs. Gives the columns that are now settled."""
    codes = [*named["series"].values(), *named["id"].values()]
    settled = []
    if roles.timeline:
        codes += roles.timeline.series
        settled.append(roles.timeline.column)
    if repeated := roles.repeated_id:
        name = repeated.column.name
        is_listed = name in named["features"] | named["categorical"] | named["exact"]
        if named["features"] or is_listed or len(roles.inputs) == 1:
            repeated = repeated._replace(is_input=is_listed or not named["features"])
        roles.repeated_id = repeated
        settled.append(repeated.column)
        if not repeated.is_input and roles.timeline:
            # Time alone splits the rows of a forecast.
            roles.leave_out(name, phrase("an id: {count:,} different values", count=repeated.ids))
        elif not repeated.is_input:
            roles.inputs = [column for column in roles.inputs if column.name != name]
        elif repeated.is_category:
            codes.append(repeated.column)
    for column in codes:
        if column.declared:
            continue
        if column.is_numeric or 2 * len(column.words) > column.filled_count:
            roles.categorical.setdefault(column.name, phrase("codes, not amounts"))
    return [column.name for column in (*settled, *codes)]


def _no_inputs(table: Table, roles: Roles) -> UserError:
    cause = phrase("the target is the only column")
    if roles.left_out:
        reasons = listing(f"{quoted(name)} ({reason})" for name, reason in roles.left_out.items())
        cause = phrase("no column is left to be an input: left out {reasons}", reasons=reasons)
    hint = phrase("To use a column of text as categories, add --set data.categorical=NAME.")
    return UserError(cause, paragraph([hint, *table.notes]), table.place)
