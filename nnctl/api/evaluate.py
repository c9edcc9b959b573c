"""Scores on labelled rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nnctl.analysis.doubts import doubts_about
from nnctl.analysis.evaluation import best_guess, evaluate, scores_by_target
from nnctl.analysis.expectations import judge, parse_conditions
from nnctl.analysis.importance import Importance, error_name, importances
from nnctl.analysis.uncertainty import PARTS, standard_errors
from nnctl.api.calls import note
from nnctl.api.new_rows import read_rows, refuse_pixels_as_columns
from nnctl.api.results import Result
from nnctl.config.sections import Data
from nnctl.data.encoding.cell_notes import cell_notes, outlying_target_notes
from nnctl.data.samples.samples import Samples, Sources
from nnctl.data.splits.copies import row_hashes
from nnctl.data.splits.parts import independent_parts
from nnctl.documents.document import Document
from nnctl.documents.model.predictions import evaluation_blocks
from nnctl.documents.model.reasons import importance_blocks
from nnctl.documents.model.scores import target_table
from nnctl.documents.verdicts import verdict_blocks
from nnctl.training.model import Model
from nnctl.wording import phrase, plural


class Scores(Result):
    importance: list[Importance] | None = None

    def __init__(self, model: Model, samples: Samples, expect: Sequence[str]) -> None:
        self.model = model
        self.evaluation = evaluate(model, samples)
        self.baseline_kind, guess = best_guess(model, samples, np.arange(len(samples)))
        self.metrics = self.evaluation.metrics
        self.baseline = guess.metrics
        parts = independent_parts(samples, np.arange(len(samples)), PARTS)
        self.uncertainty = standard_errors(model, self.evaluation, parts)
        self.by_target = scores_by_target(model.encoding, self.evaluation)
        self.trained_rows = _trained_rows(model, samples)
        self.advice = doubts_about(model, self.evaluation, guess, self.baseline_kind)
        self.advice += outlying_target_notes(samples, model.config)
        if samples.history:
            self.advice.append(
                phrase(
                    "Each row was predicted from the true targets before it, so these scores are "
                    "for one step ahead."
                )
            )
        if self.trained_rows == len(samples):
            warning = phrase(
                "These are the rows of the training file, so the scores flatter the model. "
                "Trust its validation scores, or give it new rows."
            )
            self.advice.insert(0, warning)
        elif self.trained_rows:
            warning = plural(
                self.trained_rows,
                "{count:,} of these {rows:,} rows equals a training row, which may flatter the "
                "scores.",
                "{count:,} of these {rows:,} rows equal training rows, which may flatter the "
                "scores.",
                rows=len(samples),
            )
            self.advice.insert(0, warning)
        values = self.metrics | {f"test.{name}": value for name, value in self.metrics.items()}
        self.expectations = judge(parse_conditions(expect, values), values)

    def document(self) -> Document:
        blocks = list(
            evaluation_blocks(
                self.model.encoding,
                self.evaluation,
                self.baseline,
                self.baseline_kind,
                self.uncertainty,
            )
        )
        blocks += target_table(self.by_target)
        if self.importance:
            blocks += importance_blocks(self.importance, error_name(self.model))
        return Document("", [*blocks, *verdict_blocks(self.expectations)])

    def json_fields(self) -> dict[str, Any]:
        from nnctl.render.json import evaluation_fields, positive_fields, verdict_fields

        fields = evaluation_fields(self.evaluation) | positive_fields(self.model.encoding)
        fields |= {"baseline": self.baseline, "baseline_kind": self.baseline_kind}
        fields["advice"] = self.advice
        fields |= {"uncertainty": self.uncertainty, "by_target": self.by_target}
        fields["trained_rows"] = self.trained_rows
        if self.importance is not None:
            fields["importance"] = [each._asdict() for each in self.importance]
            fields["importance_metric"] = error_name(self.model)
        return fields | verdict_fields(self.expectations)


def _trained_rows(model: Model, samples: Samples) -> int | None:
    """None where the model cannot tell. One without row hashes knows only its whole file."""
    if model.row_hashes is not None:
        return int(np.isin(row_hashes(samples), model.row_hashes).sum())
    origin = model.origin
    if origin is None:
        return None
    if origin.rows_signature:
        is_whole_file = origin.rows_signature == samples.signature()
    else:
        is_whole_file = origin.data_fingerprint == Sources(samples, {}).fingerprint()
    return len(samples) if is_whole_file else None


def score_rows(
    model: Model, reading: Data, data: Any, labels: Any, expect: Sequence[str], *, importance: bool
) -> Scores:
    if importance:
        refuse_pixels_as_columns(model, "--importance")
    samples = read_rows(model, reading, data, with_targets=True, labels=labels)
    scores = Scores(model, samples, expect)
    if importance:
        scores.importance = importances(model, samples)
    note(*samples.notes, *cell_notes(model.encoding, samples, model.encodings), *scores.advice)
    return scores
