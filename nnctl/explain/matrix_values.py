"""A step's values as matrices, with one column for each sample.

Each entry is one of the step's scalar values, so the two forms cannot disagree.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.explain.naming import Layout, array_name
from nnctl.explain.spellings import without_markup
from nnctl.explain.symbols import Symbols
from nnctl.formula.expression import Symbol
from nnctl.formula.ref import Index, Ref, Stage
from nnctl.formula.sheet import Quantity
from nnctl.wording import phrase, series

_NAME = re.compile(
    r"(?P<kind>d|update_|)(?P<letter>[ZAW]|b|theta)_?[(\[]?(?P<layer>[0-9]{1,6})[)\]]?(?P<new>\+?)"
)
_ENTRY = re.compile(r"(.+)\[([0-9]{1,9})(?:,([0-9]{1,9}))?\]")
# In this form b1 is a layer's vector, so the single biases go by their places in it.
_SINGLE_OFFSET = re.compile(r"(grad_|d|)(b|theta)[0-9]+\+?")


class Table(NamedTuple):
    """An array of a step. One with more than two axes is folded into rows of its last."""

    values: Array
    shape: Index  # before folding
    whole: Ref
    ref: Callable[[int, int], Ref]
    # The single value at each (row, column), which is `sign` times its entry.
    symbol: Callable[[int, int], Symbol]
    sign: int = 1

    @property
    def places(self) -> list[tuple[int, int]]:
        """Row by row."""
        return list(np.ndindex(self.values.shape))

    def scalar(self, row: int, column: int) -> str:
        return self.symbol(row, column).name

    def unfolded(self, row: int, column: int) -> Index:
        return (*map(int, np.unravel_index(row, self.shape[:-1])), column)


class MatrixValues(Mapping[str, Any]):
    """A matrix is a list of rows. Scalar names, and entries such as dW1[1,2], give numbers."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.trace = symbols.trace

    @cached_property
    def tables(self) -> dict[str, Table]:
        return {
            array_name(quantity, stage): self._table(quantity, stage, values)
            for quantity, stage, values in self._arrays()
            if self.is_shown(quantity.ref)
        }

    def is_shown(self, ref: Ref) -> bool:
        return ref.role not in ("activated", "kept")

    def _arrays(self) -> Iterator[tuple[Quantity, Stage, Array]]:
        trace = self.trace
        quantities = self.symbols.sheet.quantities.values()
        by_stage: dict[Stage, Array] = {"update": trace.update, "new": trace.after}
        for quantity in quantities:
            if not (quantity.ref.role == "target" and trace.of is not None):
                yield quantity, "value", quantity.values
        for quantity in quantities:
            if quantity.gradient is None:
                continue
            if trace.has_gradients:
                yield quantity, "gradient", quantity.gradient
            if trace.learns and quantity.ref.role == "parameter":
                node, slot = trace.network.slot_of(quantity.ref)
                for stage, flat in by_stage.items():
                    yield quantity, stage, slot.read(node.block(flat))
        if trace.output_after is not None:
            yield self.symbols.output, "new", trace.output_after

    def _table(self, quantity: Quantity, stage: Stage, values: Array) -> Table:
        symbols = self.symbols
        layout = Layout.of(quantity, self.trace)

        def ref(row: int, column: int) -> Ref:
            place = layout.engines_place(table.unfolded(row, column), values.ndim)
            return quantity.entry(place).at(stage)

        def symbol(row: int, column: int) -> Symbol:
            own = ref(row, column)
            if stage == "gradient":
                return symbols.gradient(own)
            return symbols.symbol(own, table.values.item(row, column))

        is_delta = stage == "gradient" and quantity.ref.role == "net"
        sign = self.trace.delta_sign if is_delta else 1
        folded = layout.arranged(values).reshape(-1, layout.shape[-1])
        table = Table(folded, layout.shape, quantity.ref.at(stage), ref, symbol, sign)
        return table

    def entry_name(self, name: str, row: int, column: int) -> str:
        return f"{name}[{row + 1},{column + 1}]"

    def find(self, typed: str) -> str | None:
        """A matrix's name. Letter case tells W1 from the single weight w1."""
        name = without_markup(typed).replace("Δ", "update_").replace("θ", "theta")
        if name in self.tables:
            return name
        name = re.sub(r"^(?:∂L/∂|grad_)(?=[ZAWX])", "d", name)
        name = re.sub(r"^d?[za](?=[_(\[0-9])", lambda match: match[0].swapcase(), name)
        name = re.sub(r"^D", "d", name)
        name = {"X": "A0", "dX": "dA0"}.get(name, name)
        if match := _NAME.fullmatch(name):
            name = "".join(match.groups())
        return name if name in self.tables else None

    def find_entry(self, typed: str) -> tuple[str, int, int] | None:
        """A vector's entry needs only one number."""
        match = _ENTRY.fullmatch(without_markup(typed))
        name = self.find(match[1]) if match else None
        if match is None or name is None:
            return None
        rows, columns = self.tables[name].values.shape
        if match[3]:
            row = int(match[2]) - 1
            column = int(match[3]) - 1
        elif 1 in (rows, columns):
            row, column = divmod(int(match[2]) - 1, columns)
        else:
            return None
        return (name, row, column) if 0 <= row < rows and 0 <= column < columns else None

    def is_scalar(self, typed: str) -> bool:
        """Whether it is a name of the scalar form that nobody could take for a matrix's."""
        if typed not in self.symbols.values or re.match(r"[dΔ]?W", without_markup(typed)):
            return False
        return not _SINGLE_OFFSET.fullmatch(self.symbols.values.canonical(typed))

    def scalar_value(self, typed: str) -> float:
        return self.symbols.values[typed]

    @cached_property
    def owners(self) -> dict[str, tuple[str, int, int]]:
        """Each scalar value's matrix, row and column."""
        return {
            table.scalar(*place): (name, *place)
            for name, table in self.tables.items()
            for place in table.places
        }

    def __getitem__(self, typed: str) -> Any:
        if name := self.find(typed):
            table = self.tables[name]
            return (table.values + 0).reshape(table.shape).tolist()  # adding 0 turns -0 into 0
        if entry := self.find_entry(typed):
            name, row, column = entry
            return 0.0 + self.tables[name].values.item(row, column)
        if self.is_scalar(typed):
            return self.scalar_value(typed)
        raise KeyError(typed)

    def __contains__(self, typed: Any) -> bool:
        return bool(self.find(typed) or self.find_entry(typed)) or self.is_scalar(typed)

    def pairs(self) -> Iterator[tuple[str, Any]]:
        return iter(self.items())

    def __iter__(self) -> Iterator[str]:
        yield from self.trace.totals
        yield from self.tables

    def __len__(self) -> int:
        return len(self.trace.totals) + len(self.tables)

    def require(self, typed: str, place: str) -> Any:
        if typed in self:
            return self[typed]
        cause = phrase("this step has no value {name}", name=quoted(typed))
        if name := self.find(typed.rpartition("[")[0]):
            raise UserError(cause, self.entries_hint(name), place)
        of_first_layer = [name for name, table in self.tables.items() if table.whole.node == (0,)]
        first_place = ",".join("1" for _ in self.tables[of_first_layer[0]].shape)
        entry = f"{of_first_layer[0]}[{first_place}]"
        hint = phrase(
            "In matrix form, names are like {examples}, up to layer {last}; {entry} is one entry.",
            examples=series([*of_first_layer, *self.trace.totals]),
            last=len(self.trace.network.layers),
            entry=entry,
        )
        raise UserError(cause, hint, place)

    def entries_hint(self, name: str) -> str:
        rows, columns = self.tables[name].values.shape
        return phrase(
            "The entries of {name} are {first} to {last}, by row and column.",
            name=name,
            first=self.entry_name(name, 0, 0),
            last=self.entry_name(name, rows - 1, columns - 1),
        )

    def require_single(self, typed: str) -> None:
        if name := self.find(typed):
            cause = phrase("{name} is a matrix, and this follows one weight", name=quoted(typed))
            raise UserError(cause, self.entries_hint(name), "--weight")
        self.require(typed, "--weight")

    def require_parameter(self, typed: str) -> Ref:
        self.require_single(typed)
        if entry := self.find_entry(typed):
            name, row, column = entry
            typed = self.tables[name].scalar(row, column)
        return self.symbols.values.require_parameter(typed)
