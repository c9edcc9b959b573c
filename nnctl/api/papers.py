"""A config → the paper that its students work."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from nnctl.api.calls import ConfigLike, FilePath, as_source
from nnctl.api.explain_graph import refuse_model_options
from nnctl.api.explain_step import Step, saved_model, steps_of, trace_config
from nnctl.classroom.assignment import Assignment
from nnctl.classroom.graph_paper import GraphPaper
from nnctl.classroom.paper import Paper, split_step
from nnctl.classroom.size_lines import size_name
from nnctl.config.graph import GraphConfig
from nnctl.config.overrides import Overrides
from nnctl.config.sections import Config, Exercise
from nnctl.config.source import ConfigSource, overridden
from nnctl.errors import UserError
from nnctl.explain.graph import graph_steps
from nnctl.wording import phrase

if TYPE_CHECKING:
    from nnctl.api.models import Model

MAX_STEPS = 100
# Training is replayed up to the first step that is checked.
MAX_REPLAYED_STEPS = 100_000


def open_assignment(
    config: ConfigLike,
    overrides: Overrides = (),
    step: Step = None,
    model: "FilePath | Model | None" = None,
    names: Sequence[str] = (),
    member: int = 1,
) -> Assignment:
    """`names` are those answered. A step is worked only if a question needs it."""
    source = ConfigSource(as_source(config), overrides)
    tree = overridden(source.tree, overrides)
    if "graph" in tree:
        refuse_model_options({"--model": model is not None, "--member": member != 1})
        return _open_graph(source, steps_of(step))
    if not _asks_only_sizes(tree, names):
        paper = _open_step(source, step, model, names, member)
        with source.locating():
            return Assignment.of_step(paper)
    from nnctl.api.summary import layers_of

    with source.locating():
        settings = source.load(for_sizes=True)
        return Assignment(settings, layers_of(settings))


def is_graph(config: ConfigLike, overrides: Overrides) -> bool:
    return "graph" in overridden(ConfigSource(as_source(config)).tree, overrides)


def _open_graph(source: ConfigSource, steps: range | None) -> Assignment:
    with source.locating():
        settings = source.load(takes_graph=True)
        assert isinstance(settings, GraphConfig)
        if steps and len(steps) > 1:
            cause = phrase("a graph's answers are checked one step at a time")
            raise UserError(cause, phrase("Give --step one number."), "--step")
        (step,) = graph_steps(settings, steps)
        return Assignment(settings, [], graph=GraphPaper(settings, step))


def is_about_sizes(config: ConfigLike, overrides: Overrides) -> bool:
    """Whether all its questions are. It is read unchecked, since this decides what it needs."""
    return _asks_only_sizes(overridden(ConfigSource(as_source(config)).tree, overrides), ())


def _asks_only_sizes(tree: dict[str, Any], names: Sequence[str]) -> bool:
    exercise, data = (tree.get(name) for name in ("exercise", "data"))
    ask = (exercise.get("ask") if isinstance(exercise, dict) else None) or []
    named = [*names, *(ask if isinstance(ask, list | dict) else [ask])]
    if named:
        return all(size_name(str(name)) for name in named)
    return isinstance(data, dict) and bool(data) and data.keys() <= {"image", "sequence"}


def open_paper(
    config: ConfigLike,
    overrides: Overrides = (),
    step: Step = None,
    model: "FilePath | Model | None" = None,
    names: Iterable[str] = (),
    member: int = 1,
) -> Paper:
    source = ConfigSource(as_source(config), overrides)
    paper = _open_step(source, step, model, names, member)
    with source.locating():
        Assignment.of_step(paper)  # a name that the step lacks is reported with its line
    return paper


def open_variant(tree: dict[str, Any]) -> Paper:
    """Of a template that has been opened, so that the names it asks for are known to be sound."""
    return _open_step(ConfigSource(tree), None, None, (), 1)


def _open_step(
    source: ConfigSource,
    step: Step,
    model: "FilePath | Model | None",
    names: Iterable[str],
    member: int,
) -> Paper:
    """Without `step`, names such as w1+@3 say how many steps there are."""
    saved = saved_model(model)
    with source.locating():
        settings = source.load()
        if saved is None:
            _refuse_untyped_layers(settings, source)
        named = [*names, *(settings.exercise or Exercise()).points]
        last = max((split_step(name)[1] or 0 for name in named), default=0)
        steps = steps_of(step)
        done = saved.progress.steps if saved and saved.progress else 0
        if steps is None and last:
            steps = range(min(done + 1, last), last + 1)
        if steps is not None and len(steps) > MAX_STEPS:
            cause = phrase("answers are checked for at most {limit} steps at once", limit=MAX_STEPS)
            raise UserError(cause, phrase("Give a shorter range."), "--step")
        if steps is not None and steps[0] - done > MAX_REPLAYED_STEPS:
            cause = phrase("at most {limit:,} steps are replayed", limit=MAX_REPLAYED_STEPS)
            hint = phrase("Choose an earlier step, or go on from a trained model with --model.")
            raise UserError(cause, hint, "--step")
        return Paper(trace_config(settings, steps, saved, member))


def _refuse_untyped_layers(config: Config, source: ConfigSource) -> None:
    """Among typed layers, a random one is a slip: nobody can have worked with its weights."""
    layers = config.model.layers
    if not any(layer.has_typed_weights for layer in layers):
        return
    for index, layer in enumerate(layers):
        if layer.needs_training and not source.tree["model"]["layers"][index].get("init"):
            cause = phrase(
                "layer {number} has no weights, and would start at random", number=index + 1
            )
            hint = phrase(
                "Type its weights. The inputs are not a layer: if that is what it is, remove it."
            )
            raise UserError(cause, hint, key=("model", "layers", index))
