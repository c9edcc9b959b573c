"""Score a freshly trained model, and set its scores beside those of simpler ones."""

from dataclasses import replace

from nnctl.analysis.doubts import doubts_about
from nnctl.analysis.evaluation import (
    Evaluation,
    baseline_of,
    best_guess,
    judge_answers,
    judge_outputs,
    scores_by_target,
)
from nnctl.analysis.uncertainty import PARTS, standard_errors
from nnctl.data.splits.outer_folds import is_forecast
from nnctl.training.answers import HeldOut
from nnctl.training.blend import Blend
from nnctl.training.feeding import thinned
from nnctl.training.fitting import Fitted
from nnctl.training.metrics import Metrics, shown_split
from nnctl.training.model import Model
from nnctl.training.planning import Plan

# Enough training rows to tell a model from a guess.
_MOST_TRAINING_ROWS = 50_000
# A blend has many networks, and its score on the training rows says little.
_MOST_ROWS_FOR_A_BLEND = 5_000


def with_metrics(fitted: Fitted, plan: Plan) -> tuple[Model, dict[str, Evaluation]]:
    """With the evaluations of its held-out splits."""
    model = fitted.model
    evaluations = {
        split: judge_answers(model, held.samples, held.rows, fitted.answers[split])
        for split, held in fitted.held_out.items()
    }
    if plan.whole.is_plain:
        return model, evaluations
    samples, rows = plan.whole.dataset.splits["train"]
    rows = thinned(rows, _MOST_ROWS_FOR_A_BLEND) if plan.is_blend else rows
    trained = judge_outputs(model, samples, rows, model.run(samples, rows)).metrics
    metrics = {"train": trained | model.metrics.get("train", {})}
    metrics |= {split: each.metrics for split, each in evaluations.items()}
    return replace(model, metrics=metrics), evaluations


def appraise(fitted: Fitted, plan: Plan) -> Model:
    """With its scores, its baselines, its doubts and, for a regression, its held-out errors."""
    if not fitted.model.encoding.fields.targets:
        return fitted.model
    model, evaluations = with_metrics(fitted, plan)
    model = _with_past(model, plan)
    samples, rows = plan.whole.dataset.splits["train"]
    baseline = {"train": baseline_of(model, samples, rows).metrics}
    if not evaluations:
        model = replace(model, baseline=baseline)
        return (
            _with_doubts_on(model, HeldOut(samples, rows, [])) if model.config.data.path else model
        )
    guesses = {split: _guess(model, held) for split, held in fitted.held_out.items()}
    shown = shown_split(model.metrics)
    kind, guess = guesses[shown]
    model = replace(
        model,
        baseline=baseline | {split: each.metrics for split, (_, each) in guesses.items()},
        baseline_kind=kind,
        doubts=[*model.doubts, *doubts_about(model, evaluations[shown], guess, kind)],
        uncertainty={
            split: standard_errors(model, each, fitted.held_out[split].parts(PARTS))
            for split, each in evaluations.items()
        },
        by_target={
            split: by_target
            for split, each in evaluations.items()
            if (by_target := scores_by_target(model.encoding, each))
        },
    )
    if isinstance(model, Blend):
        model = _with_candidates_scored(model, fitted, plan)
    split = next(iter(evaluations))
    if model.encoding.task == "regression" and split != "new_groups":
        from nnctl.analysis.intervals import with_residuals

        straight = fitted.by_candidate.get(_linear_name(fitted, plan), fitted.answers)[split]
        model = with_residuals(model, fitted.held_out[split], evaluations[split], samples, straight)
    return model


def _with_doubts_on(model: Model, training: HeldOut) -> Model:
    samples, rows = training.samples, training.rows
    if model.encoding.task == "regression":
        rows = thinned(rows, _MOST_TRAINING_ROWS)
    evaluation = judge_outputs(model, samples, rows, model.run(samples, rows))
    doubts = doubts_about(model, evaluation, baseline_of(model, samples, rows))
    return replace(model, doubts=[*model.doubts, *doubts])


def _with_past(model: Model, plan: Plan) -> Model:
    samples = plan.sources.main
    if not (is_forecast(samples) and model.encoding.task == "regression"):
        return model
    from nnctl.analysis.naive_forecasts import past_of

    rows = plan.whole.dataset.partition.rest
    return replace(model, past=past_of(samples, rows, model.config.data))


def _guess(model: Model, held: HeldOut) -> tuple[str, Evaluation]:
    if held.are_new_ids:
        return "constant", baseline_of(model, held.samples, held.rows)
    if not (held.is_forecast and model.past):
        return best_guess(model, held.samples, held.rows)
    from nnctl.analysis.naive_forecasts import naive_backtest

    kind, answers = naive_backtest(held.samples, held.folds, model.config.data)
    return kind, judge_answers(model, held.samples, held.rows, answers)


def _with_candidates_scored(blend: Blend, fitted: Fitted, plan: Plan) -> Blend:
    def metrics_of(name: str, split: str) -> Metrics:
        held = fitted.held_out[split]
        answers = fitted.by_candidate[name][split]
        return judge_answers(blend, held.samples, held.rows, answers).metrics

    candidates = [
        each if each.diverged else each._replace(metrics=metrics_of(each.name, "validation"))
        for each in blend.candidates
    ]
    name = _linear_name(fitted, plan)
    linear = {split: metrics_of(name, split) for split in fitted.by_candidate.get(name, ())}
    return replace(blend, candidates=candidates, linear=linear)


def _linear_name(fitted: Fitted, plan: Plan) -> str:
    """The first candidate that is a straight line in the target's own units; or else empty."""
    for name in fitted.by_candidate:
        run = plan.candidates[name]
        if len(run.network.layers) == 1 and not run.config.data.target_transform:
            return name
    return ""
