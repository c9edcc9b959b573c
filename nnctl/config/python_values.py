"""Python's values → the plain ones that a YAML file would hold."""

import os
from collections.abc import Mapping
from typing import Any

from nnctl.errors import Key, UserError, dotted
from nnctl.wording import phrase

MAX_DEPTH = 32


def plain_value(value: Any, key: Key = ()) -> Any:
    """A copy made of dicts, lists, text, numbers, booleans and None. `key` is where it belongs."""
    if len(key) > MAX_DEPTH:
        cause = phrase("values are nested more than {most} deep", most=MAX_DEPTH)
        raise UserError(cause, phrase("Check that no value contains itself."), key[0])
    if hasattr(value, "__array__"):
        import numpy as np

        value = np.asarray(value).tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(name): plain_value(inner, (*key, str(name))) for name, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain_value(item, (*key, index)) for index, item in enumerate(value)]
    if value is None or isinstance(value, str | int | float):
        return value
    raise UserError(
        phrase("a value of type {type} is not allowed here", type=type(value).__name__),
        phrase("Use numbers, text, lists, dicts, arrays or paths."),
        dotted(key),
    )
