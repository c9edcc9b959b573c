"""Conditions on a result, such as `validation.accuracy >= 0.95`."""

import math
import re
from collections.abc import Container
from typing import Any, NamedTuple

from nnctl.errors import UserError, listing, quoted
from nnctl.wording import phrase

STOP_REASONS = ("epochs", "converged", "target_loss", "patience")
# 5.05 − 4 is not quite 1.05 in binary, and `== 1.05` should hold.
_EQUAL_WITHIN = 1e-9
_CONDITION = re.compile(r"\s*([^\s<>=!]+)\s*(<=|>=|==|!=|<|>|=)\s*(\[.*\]|[^\s<>=!]+)\s*")
# In matrix form, W1 is a matrix and w1 is one weight.
_NAMES_A_MATRIX = re.compile(r"(d|update_|grad_)?(W[^a-zA-Z]|[TX]$|[TX]\[)")


class Condition(NamedTuple):
    text: str
    name: str
    operator: str
    bound: Any  # a number, a reason for stopping, or a matrix's entries row by row

    def holds(self, value: Any) -> bool:
        """For a matrix it must hold at every entry, and != is the opposite of ==."""
        if isinstance(value, list) or isinstance(self.bound, list):
            return self._holds_throughout(value)
        if isinstance(value, str) or isinstance(self.bound, str):
            if self.operator == "!=":
                return value != self.bound
            return value == self.bound
        if value is None or math.isnan(value):
            return False
        if math.isclose(value, self.bound, rel_tol=_EQUAL_WITHIN):
            return self.operator in ("==", "=", "<=", ">=")
        if value < self.bound:
            return self.operator in ("<", "<=", "!=")
        return self.operator in (">", ">=", "!=")

    def _holds_throughout(self, value: Any) -> bool:
        if self.operator == "!=":
            return not self._replace(operator="==").holds(value)
        entries = _entries(value)
        bounds = self.bound if isinstance(self.bound, list) else [self.bound for _ in entries]
        if len(bounds) != len(entries):
            return False
        pairs = zip(bounds, entries, strict=True)
        return all(self._replace(bound=bound).holds(entry) for bound, entry in pairs)


def _entries(value: Any) -> list[Any]:
    """Of an array with any number of axes, in reading order."""
    if not isinstance(value, list):
        return [value]
    return [entry for part in value for entry in _entries(part)]


def parse_condition(text: str, names: Container[str] = ()) -> Condition:
    """One of `names` is taken just as it is typed."""
    match = _CONDITION.fullmatch(text.replace("≥", ">=").replace("≤", "<=").replace("−", "-"))
    if not match:
        raise _not_a_condition(text)
    name, operator, bound = match.groups()
    # Δ and δ are different values, so only plain names are taken in any letter case.
    if name.isascii() and name not in names and not _NAMES_A_MATRIX.match(name):
        name = name.lower()
    if name == "stopped":
        if bound not in STOP_REASONS or operator not in ("==", "=", "!="):
            cause = phrase("{condition} can never be tested", condition=quoted(text))
            hint = phrase(
                "Compare stopped by == or != with one of: {reasons}.", reasons=listing(STOP_REASONS)
            )
            raise UserError(cause, hint)
        return Condition(text, name, operator, bound)
    from nnctl.config.yaml_loader import scalar

    numbers = re.findall(r"[^\s,;\[\]]+", bound) if bound.startswith("[") else [bound]
    if not numbers or any(type(scalar(each)) not in (int, float) for each in numbers):
        raise _not_a_condition(text)
    if bound.startswith("["):
        return Condition(text, name, operator, list(map(float, numbers)))
    return Condition(text, name, operator, float(bound))


def _not_a_condition(text: str) -> UserError:
    hint = phrase(
        "Write a name, one of < <= == != >= >, and a number, in quotes: "
        "'validation.accuracy >= 0.95'."
    )
    return UserError(phrase("{text} is not a condition", text=quoted(text)), hint)
