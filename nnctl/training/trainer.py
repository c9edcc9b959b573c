"""One epoch's steps and bookkeeping, for one run or for a stack of runs of one shape."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from nnctl.arrays import Array, PerRun
from nnctl.engine.step import Learner, Stack
from nnctl.engine.workspace import Workspace
from nnctl.thread_pool import ThreadPool, piece_count
from nnctl.training.building import build_optimizer, starting_parameters
from nnctl.training.feeding import Feed
from nnctl.training.held_out import HeldOutAnswers
from nnctl.training.history import History, is_logged, sampled_rows
from nnctl.training.metrics import Metrics
from nnctl.training.model import Member, Progress
from nnctl.training.probe import Probe, has_gradient_ratio, probe
from nnctl.training.run import Run
from nnctl.training.schedule import per_run, schedule_of
from nnctl.training.scoring import Scorer, scorer_of
from nnctl.training.stopping import Stopping

# A run has diverged if it ends with a loss this many times its first, even a finite one.
BLOW_UP = 1e6


class Trainer:
    """It finds reasons to stop, and leaves acting on them to its caller."""

    @np.errstate(all="ignore")
    def __init__(self, runs: Sequence[Run], *, record: bool = False) -> None:
        self.runs = runs
        first = runs[0]
        self.network = first.network
        self.training = first.training
        parameters = self.network.zeros(len(runs))
        parameters[:] = [starting_parameters(run.config, self.network, run.member) for run in runs]
        l2 = per_run([run.training.l2 for run in runs])
        # Layers that share their weights have much work, but few parameters to update.
        pieces = piece_count(min(first.widest_product, first.batch_size * self.network.size))
        self.pool = ThreadPool(pieces) if first.is_wide else None
        optimizer = build_optimizer(self.training)
        self.learner = Learner(
            self.network, parameters, l2, optimizer, self.pool, self.training.clip_norm
        )
        # Explaining puts a step here that also keeps a trace.
        self.step: Callable[[Workspace, PerRun], object] = self.learner.step
        self.stopping = Stopping(parameters, keep_best=first.keeps_best)
        self.encodings = [run.dataset.encoding for run in runs]
        self.feeds = {
            split: Feed(self.network, [run.dataset.rows(split) for run in runs])
            for split in first.dataset.splits
        }
        self.schedule = schedule_of(runs, self.feeds["train"])
        self._scorers: dict[str, Scorer] = {}
        self.epoch = 0
        self._is_logged = True
        self.reasons: dict[str, Array] = {}
        self._has_no_mistake = np.zeros(len(runs), bool)
        self.history = History(self.feeds, first, self.pool) if record else None
        self.held_out = HeldOutAnswers(runs) if first.config.model.ensemble > 1 else None
        self.start_loss = self.sampled_loss(self.learner)

    @property
    def has_stopped(self) -> bool:
        return not self.stopping.any_active

    def sampled_loss(self, stack: Stack) -> Array:
        most = sampled_rows(self.runs[0])
        return scorer_of(self.feeds["train"], self.encodings, most).run(stack).loss

    def _scorer(self, split: str) -> Scorer:
        """One that is kept, for use at every epoch."""
        if split not in self._scorers:
            self._scorers[split] = scorer_of(self.feeds[split], self.encodings)
        return self._scorers[split]

    @np.errstate(all="ignore")
    def train_epoch(self) -> dict[str, Array]:
        """Returns the reasons to stop."""
        step = self.step
        for batch, rate in self.next_epoch():
            step(batch, rate)
        return self.reasons

    def next_epoch(self) -> Iterator[tuple[Workspace, PerRun]]:
        """Each batch and its rate, for the caller to step on; then the epoch's bookkeeping."""
        can_converge = self.network.rule.can_converge
        if can_converge:
            self._has_no_mistake.fill(True)
        for batch in self.schedule.epoch():
            yield batch, self.schedule.rate(self.epoch + 1, self.learner.steps + 1)
            if can_converge:
                self._has_no_mistake &= ~batch.output.delta.any((1, 2))
        self.epoch += 1
        self._is_logged = is_logged(self.epoch)
        if self._is_logged or self.stopping.keep_best:
            self._validate_and_log()
        self.reasons = self.find_reasons()

    def _validate_and_log(self) -> None:
        learner = self.learner
        watched = None
        if self.stopping.keep_best:
            watched = self._scorer("validation").run(learner)
            is_kept = self.stopping.offer(watched.loss, self.epoch)
            if self.held_out is not None:
                self.held_out.offer(watched, is_kept)
        if self.history is not None and self._is_logged:
            self.history.add(self.epoch, learner)
            if watched is not None:
                self.history.add_scores("validation", self._scorer("validation"), watched)

    def find_reasons(self) -> dict[str, Array]:
        """For each reason to stop, by precedence, the runs that have it. Most epochs have none."""
        training, epoch = self.training, self.epoch
        parameters = self.learner.parameters
        found: dict[str, Any] = {}
        if self._is_logged and not math.isfinite(np.add.reduce(parameters, None)):
            found["diverged"] = ~np.isfinite(parameters).all(1)
        if self.network.rule.can_converge:
            found["converged"] = self._has_no_mistake
        if training.target_loss is not None:
            loss = self._scorer("train").run(self.learner).loss
            found["target_loss"] = loss <= training.target_loss
        if training.patience:
            found["patience"] = epoch - self.stopping.best_epoch >= training.patience
        if epoch >= training.epochs:
            found["epochs"] = np.ones(len(parameters), bool)
        return found

    def shared_reasons(self) -> list[str]:
        """For the members of one model: what all of them have, or any one's divergence."""
        return [
            reason
            for reason, runs in self.reasons.items()
            if (runs.any() if reason == "diverged" else runs.all())
        ]

    def stop_each(self) -> None:
        """For runs that have nothing to do with one another."""
        for reason, runs in self.reasons.items():
            self.stopping.stop(runs, reason, self.epoch)

    def results(self) -> Stack:
        return Stack(self.network, self.stopping.results(), pool=self.pool)

    @np.errstate(all="ignore")
    def probe(self) -> Probe:
        return probe(self.network, self.stopping.results(), self.feeds["train"])

    def gradient_ratio(self) -> dict[str, Array]:
        has_ratio = has_gradient_ratio(self.network)
        return {"gradient_ratio": self.probe().gradient_ratio} if has_ratio else {}

    @np.errstate(all="ignore")
    def finish(self) -> list[dict[str, Metrics]]:
        """Each run's metrics, freshly worked out from the weights that it ends with."""
        stack = self.results()
        scores = {
            split: scorer_of(feed, self.encodings).score(stack)
            for split, feed in self.feeds.items()
        }
        scores["train"] |= self.gradient_ratio()
        if "loss" in scores["train"]:
            self.mark_blown_up(scores["train"]["loss"])
        return [
            {
                split: {name: float(values[run]) for name, values in each.items()}
                for split, each in scores.items()
            }
            for run in range(len(self.runs))
        ]

    def has_blown_up(self, loss: Array) -> Array:
        return ~(loss <= BLOW_UP * (1 + self.start_loss)) | np.isinf(loss)

    def mark_blown_up(self, loss: Array) -> None:
        for run in np.flatnonzero(self.has_blown_up(loss)):
            self.stopping.reasons[run] = "diverged"

    def snapshot(self, run: int) -> Member:
        learner, stopping = self.learner, self.stopping
        state = learner.optimizer.state
        progress = Progress(
            epochs=self.epoch,
            steps=learner.steps,
            stopped=stopping.reasons[run],
            start_loss=float(self.start_loss[run]),
            best_epoch=int(stopping.best_epoch[run]),
            best_loss=float(stopping.best_loss[run]),
            random=self.schedule.random_state(run),
            latest=learner.parameters[run].copy(),
            optimizer={name: values[run].copy() for name, values in state.items()},
            history=self.history.columns(run) if self.history else {},
            held_out=self.held_out.state(run) if self.held_out else {},
        )
        return Member(stopping.results()[run].copy(), progress)

    def _answers_at_best(self, run: int) -> dict[str, Array]:
        """For a member that was saved without its held-out answers."""
        return {"outputs": self._scorer("validation").run(self.results()).outputs[run]}

    def restore(self, run: int, member: Member) -> None:
        """Take up a snapshot, which `resuming.continued_plan` has passed."""
        progress, learner, stopping = member.progress, self.learner, self.stopping
        assert progress is not None
        self.epoch = progress.epochs
        self.start_loss[run] = progress.start_loss
        learner.steps = progress.steps
        learner.parameters[run] = progress.latest
        for name, values in learner.optimizer.state.items():
            values[run] = progress.optimizer[name]
        stopping.kept[run] = member.parameters
        if stopping.keep_best:
            stopping.best_loss[run] = progress.best_loss
            # Patience that is new to the run counts from here.
            stopping.best_epoch[run] = progress.best_epoch or progress.epochs
        if self.held_out is not None:
            self.held_out.restore(run, progress.held_out or self._answers_at_best(run))
        self.schedule.restore(run, progress.random)
        if self.history is not None:
            self.history.restore(run, progress.history)
