"""Train a config."""

import operator
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnctl.analysis.appraisal import appraise
from nnctl.analysis.expectations import judge, parse_conditions
from nnctl.api.calls import ConfigLike, FilePath, ProgressBar, as_source, no_progress, note, public
from nnctl.api.models import Model
from nnctl.api.opening import open_model, open_plan
from nnctl.config.overrides import Overrides
from nnctl.config.sections import Config
from nnctl.config.source import open_config
from nnctl.data.dataset import dataset_notes
from nnctl.data.samples.samples import Sources
from nnctl.data.samples.sources import files_digest
from nnctl.data.splits.copies import row_hashes
from nnctl.errors import Diverged, dotted
from nnctl.explain.values import TrainedValues
from nnctl.thread_pool import ThreadPool
from nnctl.training.cores import at_most, one_blas_thread
from nnctl.training.fitting import Fitting
from nnctl.training.model import Model as TrainedModel
from nnctl.training.model import Origin
from nnctl.training.planning import Plan, plan_training, require_loss
from nnctl.training.run import require_training
from nnctl.training.session import Session
from nnctl.wording import current_language, phrase, speaking

if TYPE_CHECKING:
    from nnctl.documents.document import Document
    from nnctl.store.saving import RunFile


class Training(Model):
    """A model that has just been trained, with how that went."""

    path: Path | None = None
    seconds: float = 0.0
    advice: Sequence[str] = ()

    def document(self) -> "Document":
        from nnctl.documents.document import Document, Text
        from nnctl.documents.model.results import loss_curve, outcome
        from nnctl.documents.verdicts import verdict_blocks

        model = self.trained
        blocks = [
            *outcome(model, with_gradients=False),
            *loss_curve(model),
            *verdict_blocks(self.expectations),
        ]
        if self.path:
            blocks.append(Text(phrase("Saved {path}", path=self.path)))
        return Document("", blocks)

    def json_fields(self) -> dict[str, Any]:
        from nnctl.render.json import training_fields, verdict_fields

        saved = {
            "model": self.path and str(self.path),
            "fit_seconds": self.seconds,
            "advice": self.advice,
        }
        return saved | training_fields(self.trained) | verdict_fields(self.expectations)


@public
def train(
    config: ConfigLike,
    *,
    overrides: Overrides = (),
    save: bool | FilePath = False,
    resume: FilePath | Model | None = None,
    expect: Sequence[str] = (),
    jobs: int | None = None,
    progress: ProgressBar = no_progress,
) -> Training:
    """`save` is a file, or True for a new one in runs/. It also gets checkpoints on the way."""
    from nnctl.store.runs import reserve
    from nnctl.store.saving import RunFile

    with open_config(as_source(config), overrides) as (settings, source):
        require_training(settings)
        require_loss(settings)
        earlier = _earlier_model(resume)
        out = None if isinstance(save, bool) else Path(save)
        with reserve(source.path, out) if save else nullcontext() as destination:
            place = "resume" if isinstance(resume, Model) else resume
            tasks = [partial(open_plan, settings, earlier, place), partial(files_digest, settings)]
            pool = ThreadPool()
            with pool.on_threads(1 if jobs == 1 else len(tasks)):
                plan, digest = pool.map(operator.call, tasks)
            changed = [dotted(key) for key in source.overridden]
            fingerprint = plan.sources.fingerprint()
            origin = Origin(str(source.path), source.checksum, changed, fingerprint, digest)
            file = RunFile(destination, origin) if destination else None
            return _train(plan, origin, earlier, file, expect, jobs, progress)


def train_config(
    config: Config,
    sources: Sources,
    origin_name: str = "fit",
    jobs: int | None = None,
    progress: ProgressBar = no_progress,
) -> Training:
    """For a config that has no file, and whose rows have been read."""
    origin = Origin(origin_name, 0, [], sources.fingerprint())
    return _train(plan_training(config, sources), origin, None, None, (), jobs, progress)


def _train(
    plan: Plan,
    origin: Origin,
    earlier: TrainedModel | None,
    file: "RunFile | None",
    expect: Sequence[str],
    jobs: int | None,
    progress: ProgressBar,
) -> Training:
    whole = plan.whole
    encodings = [run.dataset.encoding for run in plan.candidates.values()]
    note(*dataset_notes(whole.dataset, whole.config, encodings))
    # Conditions are checked for their names now, so that a typo wastes no training.
    names = TrainedValues.of_plan(plan)
    conditions = parse_conditions(whole.config.expect, names, ("expect",))
    conditions += parse_conditions(expect, names)
    with progress(phrase("epochs"), plan.epochs) as show:
        session = Session(show, file)
        fitting = Fitting(plan, session, earlier=earlier, jobs=jobs, record=True)
        with session.deferring_signals(), at_most(jobs):
            model = replace(_fitted(fitting, file), origin=origin)
            if file:
                file.finish(model)
    result = Training(model, Path(origin.config_path).stem)
    result.path = file.destination.model if file else None
    result.seconds = session.seconds
    result.expectations = judge(conditions, TrainedValues(model))
    result.advice = model.doubts
    note(*fitting.notes, *result.advice)
    return result


def _fitted(fitting: Fitting, file: "RunFile | None") -> TrainedModel:
    whole = fitting.plan.whole
    try:
        fitted = fitting.fit()
    except Diverged:
        if file:
            file.discard()
        raise
    with one_blas_thread(whole.network, max(whole.dataset.counts)):
        model = appraise(fitted, fitting.plan)
    samples, rows = whole.dataset.splits["train"]
    return replace(model, row_hashes=row_hashes(samples)[rows])


def _earlier_model(resume: FilePath | Model | None) -> TrainedModel | None:
    if isinstance(resume, Model):
        return resume.trained
    # The language is the config's, not the earlier model's.
    with speaking(current_language()):
        return None if resume is None else open_model(Path(resume))
