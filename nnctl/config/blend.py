"""A blend's candidates: each is the config with some keys changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nnctl.config.defaults import resolve
from nnctl.config.overrides import is_within, parse_key, with_value
from nnctl.config.sections import Config
from nnctl.config.validate import validate
from nnctl.errors import Key, Problem, UserError, dotted, listing
from nnctl.wording import phrase

# The other keys say which rows are read and how they are split, and all candidates share those.
_ENCODING_KEYS = (
    "scale",
    "bins",
    "pool",
    "words",
    "seasons",
    "trend",
    "target_transform",
    "extrapolate",
)
_OWN_KEYS: list[Key] = [
    ("dtype",),
    *(("data", name) for name in _ENCODING_KEYS),
    ("model", "layers"),
    ("model", "ensemble"),
    ("training",),
]
_CLASS_WEIGHT = ("training", "class_weight")


def complete_config(tree: dict[str, Any]) -> Config:
    """Raw values → a config with every default spelled out, in its candidates too."""
    config = resolve(validate(tree))
    if not config.blend:
        return config
    _check_held_out_rows(config)
    blend = {}
    for name, changes in config.blend.items():
        with in_candidate(name):
            candidate = resolve(validate(_changed(tree, changes or {})))
            _check_same_folds(candidate, config)
        blend[name] = _differences(candidate, config)
    return config.model_copy(update={"blend": blend})


def candidate_configs(config: Config) -> dict[str, Config]:
    """Each candidate of a complete config, as a config of its own."""
    tree = config.model_dump()
    return {
        name: Config.model_validate(_changed(tree, changes or {}))
        for name, changes in (config.blend or {}).items()
    }


@contextmanager
def in_candidate(name: str) -> Iterator[None]:
    """An error about a key is then placed at the candidate's line."""
    try:
        yield
    except UserError as error:
        error.problems = [_at_candidate(problem, name) for problem in error.problems]
        raise


def _at_candidate(problem: Problem, name: str) -> Problem:
    if not (name and problem.key):
        return problem
    cause = phrase("{place}: {cause}", place=dotted(problem.key), cause=problem.cause)
    return problem._replace(cause=cause, key=("blend", name))


def _changed(tree: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    candidate = {name: section for name, section in tree.items() if name != "blend"}
    for key, value in _by_key(changes):
        if key == _CLASS_WEIGHT or not any(is_within(key, own) for own in _OWN_KEYS):
            cause = phrase("all candidates share this key")
            hint = phrase(
                "Set it outside the blend. A candidate may change: {keys}.",
                keys=listing(map(dotted, _OWN_KEYS)),
            )
            raise UserError(cause, hint, key=key)
        candidate = with_value(candidate, key, value)
    # Class weights say what a good answer is, so they outlast a new training section.
    if class_weight := (tree.get("training") or {}).get("class_weight"):
        candidate = with_value(candidate, _CLASS_WEIGHT, class_weight)
    return candidate


def _by_key(changes: dict[str, Any]) -> Iterator[tuple[Key, Any]]:
    """`data: {bins: 0}` means the same as `data.bins: 0`."""
    for name, value in changes.items():
        if name in ("data", "model") and isinstance(value, dict):
            yield from (((name, *parse_key(inner)), each) for inner, each in value.items())
        else:
            yield parse_key(name), value


def _differences(candidate: Config, config: Config) -> dict[str, Any]:
    own, shared = candidate.model_dump(), config.model_dump()
    differences = {}
    for key in _OWN_KEYS:
        if _value_at(own, key) != _value_at(shared, key):
            differences[dotted(key)] = _value_at(own, key)
    return differences


def _value_at(tree: Any, key: Key) -> Any:
    for part in key:
        tree = tree[part]
    return tree


def _check_held_out_rows(config: Config) -> None:
    data, training = config.data, config.training
    if training is None or not data.has_targets:
        cause = phrase("has no effect without training and targets")
        raise UserError(cause, phrase("Remove it."), key=("blend",))
    if config.model.ensemble == 1 and data.validation is None and data.order is None:
        cause = phrase("candidates are weighted on held-out rows, and there are none")
        hint = phrase("Set model.ensemble: 4 or data.validation: 0.2, or remove the blend.")
        raise UserError(cause, hint, key=("blend",))


def _check_same_folds(candidate: Config, config: Config) -> None:
    # Forecasts are scored at the same cut-offs, however many members make them.
    if candidate.model.ensemble != config.model.ensemble and config.data.order is None:
        cause = phrase("all candidates train on the same folds")
        raise UserError(cause, phrase("Set it outside the blend."), key=("model", "ensemble"))
