"""What must be the same for a run to go on from a saved model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from nnctl.config.sections import Config, DataFile
from nnctl.errors import UserError, listing
from nnctl.training.model import Model
from nnctl.training.planning import Plan
from nnctl.training.run import Run
from nnctl.training.stopping import stop_reason
from nnctl.training.trained_data import is_same_data
from nnctl.wording import paragraph, phrase, plural

if TYPE_CHECKING:
    from nnctl.training.ensemble import Ensemble

_FIXED_DATA = (
    *("validation", "test", "horizon", "series", "window"),
    *("scale", "bins", "pool", "words", "seasons", "trend", "target_transform", "extrapolate"),
)
_FIXED_TRAINING = (
    "half_life",
    "rule",
    "loss",
    "loss_scale",
    "batch_reduction",
    "class_weight",
    "optimizer",
)


def _fixed_settings(config: Config) -> dict[str, object]:
    settings: dict[str, object] = {"seed": config.seed, "dtype": config.dtype}
    for name in _FIXED_DATA:
        value = getattr(config.data, name)
        settings[f"data.{name}"] = phrase("a file") if isinstance(value, DataFile) else value
    settings["model.ensemble"] = config.model.ensemble
    training = config.training
    for name in _FIXED_TRAINING:
        settings[f"training.{name}"] = getattr(training, name) if training else None
    if training and training.momentum:
        settings["training.optimizer"] = phrase(
            "{optimizer} with momentum", optimizer=training.optimizer
        )
    settings["training.nesterov"] = bool(training and training.nesterov)
    return settings


def _changed_settings(old: Config, new: Config) -> list[str]:
    before = _fixed_settings(old)
    return [
        phrase("{key} was {before} and is now {now}", key=key, before=before[key], now=now)
        for key, now in _fixed_settings(new).items()
        if now != before[key]
    ]


def continued_plan(plan: Plan, model: Model, place: object) -> Plan:
    """The plan with the earlier model's encodings. A candidate that it lacks starts afresh."""
    if model.progress is None or model.origin is None:
        cause = phrase("this config has no run to go on from")
        raise UserError(cause, phrase("Train it first, or name a model file."), place)
    hint = phrase("Use the config and the data that made it, or train afresh.")
    if not is_same_data(model, plan.sources):
        raise UserError(phrase("the data has changed since this model was trained"), hint, place)
    saved = model.named_parts
    if not saved.keys() & plan.candidates.keys():
        raise UserError(
            phrase("this model has other candidates than the config's blend"), hint, place
        )
    candidates = dict(plan.candidates)
    for name in saved.keys() & candidates.keys():
        _check_same_run(saved[name], candidates[name], hint, place)
        candidates[name] = _with_encoding_of(saved[name], candidates[name])
    return Plan(plan.sources, candidates.get("", plan.whole), candidates)


def _with_encoding_of(model: Model, run: Run) -> Run:
    # These change only how the model is scored, so they follow the config as it is now.
    fresh = run.dataset.encoding
    encoding = replace(
        model.encoding, positive=fresh.positive, threshold=fresh.threshold, guess=fresh.guess
    )
    return replace(run, dataset=replace(run.dataset, encoding=encoding))


def _check_same_run(model: Model, run: Run, hint: str, place: object) -> None:
    if changes := _changed_settings(model.config, run.config):
        cause = phrase(
            "this model was trained with other settings: {changes}", changes=listing(changes)
        )
        raise UserError(cause, hint, place)
    if model.network != run.network:
        cause = phrase("this model has another architecture than the config's model.layers")
        raise UserError(cause, hint, place)


def resume_notes(model: Model, ensemble: "Ensemble") -> list[str]:
    """Where there is nothing left to do, or the result will differ from an unbroken run's."""
    if ensemble.stopped and model.progress and model.progress.stopped:
        return [_already_stopped_note(ensemble)]
    before = model.config.training
    assert before is not None
    changed = [name for name, value in ensemble.training if value != getattr(before, name)]
    if ensemble.training.schedule == "constant" and "epochs" in changed:
        changed.remove("epochs")
    if not changed:
        return []
    note = phrase(
        "The earlier epochs ran with another {settings}; the new setting applies from here on.",
        settings=listing(changed),
    )
    return [note]


def _already_stopped_note(ensemble: "Ensemble") -> str:
    reason = ensemble.stopped
    note = plural(
        ensemble.epoch,
        "This run had already stopped ({reason}) after {count:,} epoch.",
        "This run had already stopped ({reason}) after {count:,} epochs.",
        reason=stop_reason(reason),
    )
    if reason == "converged":
        return note
    cure = phrase("Change training.{setting} to go on.", setting=reason)
    return paragraph([note, cure])
