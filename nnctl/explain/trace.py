"""Run the real step, and keep a copy of all that it left behind."""

import copy
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from nnctl.arrays import Array, PerRun
from nnctl.engine.losses import OneOutput
from nnctl.engine.network import Network
from nnctl.engine.step import Learner, Stack
from nnctl.engine.workspace import Workspace
from nnctl.errors import UserError, quoted
from nnctl.explain.endings import Ending, Epochs
from nnctl.formula.ref import Path, Ref
from nnctl.layers.dense import are_neurons
from nnctl.layers.values import LayerValues, all_values
from nnctl.training.epochs import train_epochs
from nnctl.training.feeding import Feed
from nnctl.training.health import divergence
from nnctl.training.model import Member, Model
from nnctl.training.run import Run
from nnctl.training.stopping import stop_reason
from nnctl.training.trainer import Trainer
from nnctl.wording import phrase, plural

MAX_RANGE = 1_000
MAX_REPLAYED = 1_000_000
ALL_STEPS = range(1, sys.maxsize)
_RANGE_VALUES = 20_000_000
_FIXED_ROWS = 256
_COPIES_OF_PARAMETERS = 8  # that one trace holds, at most


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Flat arrays are (size,). A fixed network's trace is a forward pass, with no update."""

    run: Run
    step: int
    epoch: int
    rows: Array  # the batch's places among the training rows
    batch: Workspace
    before: Array
    after: Array
    gradient: Array
    update: Array
    rate: float = 0.0
    row_losses: Array | None = None
    loss: float | None = None
    loss_after: float | None = None
    output_after: Array | None = None  # of the same samples, with the new weights
    state_before: dict[str, Array] = field(default_factory=dict)
    state_after: dict[str, Array] = field(default_factory=dict)
    ending: Ending | None = None  # on the last of all the steps

    @property
    def network(self) -> Network:
        return self.run.network

    @property
    def learns(self) -> bool:
        return self.run.config.training is not None

    @cached_property
    def has_neurons(self) -> bool:
        return are_neurons(self.network.layers) and not self.is_given_gradient

    @property
    def is_given_gradient(self) -> bool:
        """Whether ∂L/∂output is given, so that there are no targets and no loss to show."""
        return self.run.config.data.upstream is not None

    @property
    def output_ref(self) -> Ref:
        return Ref("out", self.network.outer_nodes[-1].path)

    @property
    def has_targets(self) -> bool:
        return self.batch.targets.size > 0 and not self.is_given_gradient

    @property
    def is_in_arrays(self) -> bool:
        """Whether values go by the names of their layers' arrays, such as Z1."""
        return not self.has_neurons or self.run.config.notation.form == "matrix"

    def has_column_per_neuron(self, parameter: Ref) -> bool:
        _, slot = self.network.slot_of(parameter)
        return slot.has_row_per_unit and self.run.config.notation.matrix == "column_per_neuron"

    @cached_property
    def delta_sign(self) -> int:
        return -1 if self.has_neurons and self.run.config.notation.delta == "negative" else 1

    @property
    def of(self) -> int | None:
        """The output that takes the place of the loss under --of."""
        loss = self.network.loss
        return loss.unit if isinstance(loss, OneOutput) else None

    @property
    def has_deltas(self) -> bool:
        return self.learns or self.of is not None

    @property
    def has_gradients(self) -> bool:
        return self.has_deltas and self.network.backpropagates

    @property
    def totals(self) -> dict[str, float]:
        losses = {"loss": self.loss, "loss_after": self.loss_after}
        return {name: value for name, value in losses.items() if value is not None}

    def place(self, sample: int | None) -> str:
        """What follows the name of a sample's own value."""
        return f"[{sample + 1}]" if sample is not None and self.batch.rows > 1 else ""

    def values_at(self, path: Path) -> LayerValues:
        values = self.batch.layers[path[0]]
        for place in path[1:]:
            values = values.inner[place]
        return values

    def weighted(self, values: Array) -> Array:
        batch = self.batch
        return values if batch.row_weights is None else values * batch.weights_for(values)

    @cached_property
    @np.errstate(all="ignore")
    def input_gradient(self) -> Array:
        """As with δ, L is each sample's own loss."""
        return Stack(self.network, self.before[None].copy()).input_gradient(self.batch)

    @cached_property
    @np.errstate(all="ignore")
    def output_gradient(self) -> Array:
        batch = self.batch
        return self.weighted(self.network.loss.output_gradient(batch.output, batch.targets))

    def same_batch(self, network: Network, sample: int | None = None) -> Workspace:
        """A fresh workspace with this step's rows, or one of them, and their dropout masks."""
        return _same_batch(self.batch, network, sample)


def _same_batch(old: Workspace, network: Network, sample: int | None = None) -> Workspace:
    rows = list(range(old.rows)) if sample is None else [sample]
    batch = Workspace(
        network,
        1,
        len(rows),
        targets=old.targets.size > 0,
        weighted=False,
        is_training=old.is_training,
    )
    batch.input_rows[:] = old.input_rows[:, rows]
    batch.target_rows[:] = old.target_rows[:, rows]
    batch.row_weights = old.row_weights if sample is None else None
    for values, old_values in zip(batch.dropping, old.dropping, strict=True):
        assert old_values.mask is not None
        values.mask = old_values.mask[..., rows]
    return batch


def capture(
    run: Run, learner: Learner, batch: Workspace, rate: float, epoch: int, rows: Array
) -> Trace:
    def state() -> dict[str, Array]:
        return {name: values[0].copy() for name, values in learner.optimizer.state.items()}

    before = learner.parameters.copy()
    state_before = state()
    shown = batch
    if batch.is_lean:  # the step leaves no working in it
        shown = _same_batch(batch, learner.network)
        learner.forward(shown)
        learner.fill_deltas(shown)
    learner.step(batch, rate)
    trace = Trace(
        run=run,
        step=learner.steps,
        epoch=epoch,
        rows=rows,
        batch=copy.deepcopy(shown),
        before=before[0],
        after=learner.parameters[0].copy(),
        gradient=learner.gradient[0].copy(),
        update=learner.update[0].copy(),
        rate=rate,
        state_before=state_before,
        state_after=state(),
    )
    learner.forward(batch)
    trace = replace(trace, output_after=batch.output.out[0].copy())
    if not trace.has_targets:
        return trace
    trace = _with_loss(trace, Stack(learner.network, before, run.training.l2))
    return replace(trace, loss_after=float(learner.loss(batch)[0]))


def _with_loss(trace: Trace, stack: Stack) -> Trace:
    return replace(
        trace, row_losses=stack.row_losses(trace.batch)[0], loss=float(stack.loss(trace.batch)[0])
    )


def parse_steps(text: str) -> range:
    if text.strip().lower() == "all":
        return ALL_STEPS
    match = re.fullmatch(r"\s*([0-9]{1,15})\s*(?:(?:-|–|\.\.)\s*([0-9]{1,15})\s*)?", text)
    steps = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not steps or steps[0] < 1:
        cause = phrase("{text} is not a step", text=quoted(text))
        raise UserError(cause, phrase("Give a number from 1, or a range such as 1-8."), "--step")
    return steps


class _AllTraced(Exception):
    """Ends training in the middle of an epoch, after the last step that was asked for."""


@np.errstate(all="ignore")
def trace_steps(
    run: Run,
    steps: range | None,
    saved: Member | None = None,
    show_step: Callable[[int], None] = lambda step: None,
) -> list[Trace]:
    """Replay training up to the steps; with none given, the next one."""
    if run.config.training is None:
        if steps not in (None, range(1, 2), ALL_STEPS):
            cause = phrase("a fixed network has no updates")
            raise UserError(cause, phrase("Leave --step out for its forward pass."), "--step")
        return [_forward_only(run)]
    if saved and saved.progress and saved.progress.epochs >= run.training.epochs:
        # A finished model is given one more epoch, so that it has a next step.
        longer = run.training.model_copy(update={"epochs": saved.progress.epochs + 1})
        run = replace(run, config=run.config.model_copy(update={"training": longer}))
    trainer = Trainer([run])
    if saved is not None:
        trainer.restore(0, saved)
    learner = trainer.learner
    first = learner.steps + 1
    is_all = steps == ALL_STEPS
    if is_all:
        steps = range(first, first + _most_steps(run) + 1)  # the last shows that there are more
    else:
        steps = steps or range(first, first + 1)
        _check_range(run, steps, first)
    epochs = Epochs(run, trainer.epoch, learner.parameters)

    traces = []

    def traced_step(batch: Workspace, rate: PerRun) -> None:
        if learner.steps + 1 not in steps:
            learner.step(batch, rate)
            show_step(learner.steps)
            return
        positions = trainer.schedule.order[0, trainer.schedule.start :][: batch.rows]
        rows = np.searchsorted(trainer.feeds["train"].index[0], positions)
        traces.append(capture(run, learner, batch, float(rate), trainer.epoch + 1, rows))
        if not np.isfinite([traces[-1].loss_after or 0, traces[-1].after.sum()]).all():
            raise divergence([trainer], trainer.epoch + 1)
        if learner.steps == steps[-1]:
            raise _AllTraced

    trainer.step = traced_step
    try:
        for epoch in train_epochs(trainer):
            # A member goes on while any other does, which a replay of it alone cannot know.
            if run.config.model.ensemble == 1 or epoch >= run.training.epochs:
                trainer.stop_each()
            is_open = is_all and trainer.stopping.reasons[0] != "converged"
            if is_open and (repeated := epochs.repeated(epoch, learner.parameters)):
                return _ended(traces, Ending("repeats", repeated))
    except _AllTraced:
        return _ended(traces[:-1], Ending("limit")) if is_all else traces
    if trainer.stopping.reasons[0] == "diverged":
        raise divergence([trainer])
    if is_all and traces:
        return _ended(traces, Ending(str(trainer.stopping.reasons[0])))
    cause = phrase(
        "training stops ({reason}) after step {last}, before step {wanted}",
        reason=stop_reason(trainer.stopping.reasons[0]),
        last=learner.steps,
        wanted=steps[-1],
    )
    raise UserError(cause, phrase("Choose from 1 to {last}.", last=learner.steps), "--step")


def _ended(traces: list[Trace], ending: Ending) -> list[Trace]:
    return [*traces[:-1], replace(traces[-1], ending=ending)]


def _most_steps(run: Run) -> int:
    size = _COPIES_OF_PARAMETERS * run.network.size + run.batch_size * run.network.values_per_row
    return max(1, min(MAX_RANGE, _RANGE_VALUES // size))


def _check_range(run: Run, steps: range, first: int) -> None:
    epochs = run.training.epochs
    last = epochs * run.steps_per_epoch
    if last > first:
        hint = phrase(
            "Choose from {first} to {last}; --set training.epochs=N gives more.",
            first=first,
            last=last,
        )
    else:
        hint = phrase("The only step is {step}; --set training.epochs=N gives more.", step=first)
    if steps[0] < first:
        cause = phrase("the model has already taken step {step}", step=steps[0])
        raise UserError(cause, hint, "--step")
    if steps[-1] > last:
        cause = plural(
            epochs,
            "step {step} is past the end of {count:,} epoch of {steps}",
            "step {step} is past the end of {count:,} epochs of {steps}",
            step=steps[-1],
            steps=plural(run.steps_per_epoch, "{count:,} step", "{count:,} steps"),
        )
        raise UserError(cause, hint, "--step")
    if steps[0] - first > MAX_REPLAYED:
        cause = phrase(
            "step {step:,} needs more than the limit of {limit:,} steps to be replayed",
            step=steps[0],
            limit=MAX_REPLAYED,
        )
        hint = phrase("Train for most of them, and give that model with --model.")
        raise UserError(cause, hint, "--step")
    most = _most_steps(run)
    if len(steps) > most:
        cause = phrase(
            "{count:,} steps are more than the limit for this network, {most:,}",
            count=len(steps),
            most=most,
        )
        raise UserError(cause, phrase("Ask for a shorter range."), "--step")


def _forward_only(run: Run) -> Trace:
    model = Model.untrained(run)
    stack = model.stack
    feed = Feed(run.network, [run.dataset.rows("train")])
    positions = feed.positions()[:, :_FIXED_ROWS]
    batch = feed.workspace(positions.shape[1])
    feed.load(batch, positions)
    for values in all_values(batch.layers):
        values.is_training = True  # so that it is normalised by its own statistics
    stack.forward(batch)
    nothing = np.zeros_like(model.parameters)
    trace = Trace(
        run,
        1,
        1,
        np.arange(batch.rows),
        batch,
        model.parameters,
        model.parameters,
        nothing,
        nothing,
    )
    return _with_loss(trace, stack) if feed.has_targets else trace
