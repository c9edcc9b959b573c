"""Which of a table's columns are inputs and targets, and of what kind."""

from collections.abc import Iterator

from nnctl.config.sections import Data
from nnctl.data.samples.categories import check_categories
from nnctl.data.samples.date_columns import check_seasons
from nnctl.data.samples.readings import decide_reading, declaration, layout_of, refuse_unreadable
from nnctl.data.samples.samples import Fields
from nnctl.errors import Key, Problem, UserError, listing, quoted, suggestion
from nnctl.tables.cells.columns import Column
from nnctl.tables.table import Table
from nnctl.wording import paragraph, phrase


def named_column(table: Table, name: str, key: Key = ()) -> Column:
    column = table.find(name)
    if column is not None:
        return column
    if table.has_header:
        hint = suggestion(name, table.names)
    else:
        hint = phrase(
            "The file has no header, so its columns are column1 to column{count}.",
            count=len(table.columns),
        )
    cause = phrase("{place} has no column {name}", place=table.place, name=quoted(name))
    raise UserError(cause, paragraph([hint, *table.notes]), key=key)


def named_columns(table: Table, data: Data) -> dict[str, dict[str, Column]]:
    """For each key of the data section that lists columns, those columns by name.

    The categories of `data.columns` are also under `categorical`, and its texts under `texts`.
    """
    problems: list[Problem] = []
    named: dict[str, dict[str, Column]] = {}
    for key in (
        "target",
        "features",
        "ignore",
        "categorical",
        "exact",
        "group",
        "order",
        "id",
        "series",
        "columns",
    ):
        named[key] = {}
        given = getattr(data, key) or []
        for name in [given] if isinstance(given, str) else given:
            try:
                column = named_column(table, name, ("data", key))
                named[key][column.name] = column
            except UserError as error:
                problems.extend(error.problems)
    for name in named["target"]:
        if name in named["features"]:
            cause = phrase(
                "the target {name} is also a feature, which would give the answer away",
                name=quoted(name),
            )
            problems.append(
                Problem(cause, phrase("Remove it from data.features."), key=("data", "features"))
            )
        if name in named["ignore"]:
            cause = phrase("the target {name} is also ignored", name=quoted(name))
            problems.append(
                Problem(cause, phrase("Remove it from data.ignore."), key=("data", "ignore"))
            )
    kinds = {name: each.kind for name in named["columns"] if (each := declaration(name, data))}
    UserError.raise_any([*problems, *_contradictions(named, kinds)])
    for key, kind in (("categorical", "category"), ("texts", "text")):
        declared = {name: named["columns"][name] for name in kinds if kinds[name] == kind}
        named[key] = named.get(key, {}) | declared
    return named


def _contradictions(
    named: dict[str, dict[str, Column]], kinds: dict[str, str]
) -> Iterator[Problem]:
    for name, kind in kinds.items():
        if kind not in ("text", "category") and name in named["categorical"] | named["exact"]:
            cause = phrase(
                "{name} cannot be both categories and a {kind}", name=quoted(name), kind=kind
            )
            yield Problem(cause, phrase("Keep one of the two."), key=("data", "columns"))
        if kind == "date" and name in named["target"]:
            cause = phrase("the target {name} holds dates or times", name=quoted(name))
            yield Problem(cause, phrase("Give it another kind."), key=("data", "columns"))
    texts = [name for name, kind in kinds.items() if kind == "text"]
    for key in ("target", "categorical", "exact", "order"):
        for name in filter(named[key].__contains__, texts):
            cause = phrase(
                "{name} is free text, so it cannot be in data.{key}", name=quoted(name), key=key
            )
            yield Problem(cause, phrase("Keep one of the two."), key=("data", "columns"))


def choose_fields(table: Table, data: Data) -> Fields:
    named = named_columns(table, data)
    check_seasons(table, data)
    targets = named["target"]
    features = named["features"]
    texts = named["texts"]
    asked = named["categorical"] | named["exact"] | texts
    if data.features is None:
        left_out = targets | named["ignore"] | named["group"]
        others = [each for each in table.columns if each.name not in left_out]
        for column in others:
            refuse_unreadable(table, column)
        features = {
            each.name: named_column(table, each.name) for each in others if each.filled_count
        }
        if empty := [quoted(each.name) for each in others if not each.filled_count]:
            table.notes.append(
                phrase(
                    "{place}: left out {empty}, with no values.",
                    place=table.place,
                    empty=listing(empty),
                )
            )
    if not features:
        raise UserError(
            phrase("no column is left to be an input"),
            phrase("Check data.ignore and data.features."),
            table.place,
        )

    used = features | targets
    for column in used.values():
        refuse_unreadable(table, column)

    def is_category(column: Column) -> bool:
        if column.name in features and column.name not in asked and column.is_dates:
            return False
        return column.name in asked or (bool(column.filled_count) and not column.is_numeric)

    for column in filter(is_category, features.values()):
        if column.name not in texts:
            check_categories(column, table.place, data, asked=column.name in asked)
    return Fields(
        inputs=list(features),
        categorical=[name for name, column in features.items() if is_category(column)],
        targets=list(targets),
        labelled=len(targets) == 1 and is_category(*targets.values()),
        readings={
            name: decide_reading(table, column, data)
            for name, column in used.items()
            # Several targets are each a number, even those that say yes or no.
            if not is_category(column) or (name in targets and len(targets) > 1)
        },
        layout=layout_of(table),
        columns=table.names,
        texts=[name for name in features if name in texts],
    )
