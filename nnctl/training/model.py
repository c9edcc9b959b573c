"""A model: all that predicting needs, and all that resuming needs."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config, DataFile
from nnctl.data.encoding.encoding import Encoding
from nnctl.data.samples.samples import Samples
from nnctl.engine.network import Network
from nnctl.engine.step import Stack
from nnctl.errors import UserError
from nnctl.layers.dense import are_neurons, as_dense
from nnctl.tables.cells.labels import name_key
from nnctl.thread_pool import ThreadPool
from nnctl.training.building import starting_parameters
from nnctl.training.cores import prediction_pool
from nnctl.training.feeding import Feed
from nnctl.training.metrics import Metrics, loss_of_outputs
from nnctl.training.past import Past
from nnctl.training.residuals import Residuals
from nnctl.training.run import Run
from nnctl.training.scoring import Scorer, scorer_of
from nnctl.wording import phrase

_BLOCK_VALUES = 4_000_000
_BLOCK_ROWS = 4096  # more would leave the cache


class Progress(NamedTuple):
    """Where training stands, at the end of an epoch."""

    epochs: int
    steps: int
    stopped: str | None  # None while there is more to do
    start_loss: float
    best_epoch: int
    best_loss: float
    random: dict[str, Any]
    latest: Array  # the last parameters; the model's own are the best, under early stopping
    optimizer: dict[str, Array]
    history: dict[str, Array]  # `epoch`, metrics such as `train.loss`, and `gradient` by layer
    held_out: dict[str, Array]  # the state of an ensemble's `HeldOutAnswers`


@dataclass(frozen=True, eq=False, repr=False)
class Origin:
    """What a model was made from."""

    config_path: str
    config_checksum: int
    overridden: list[str]  # the keys given with --set
    data_fingerprint: str
    files_digest: str = ""  # of the data files' bytes, which is quicker to check
    rows_signature: str = ""  # of the whole table, where the model has no hash for each row


class Member(NamedTuple):
    parameters: Array  # (size,)
    progress: Progress | None = None


class Outputs(NamedTuple):
    values: Array  # (rows, units)
    loss: float


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Its outputs are the mean of its members'. Whatever speaks of one network means the first."""

    config: Config
    encoding: Encoding
    network: Network
    members: list[Member]
    metrics: dict[str, Metrics] = field(default_factory=dict)
    origin: Origin | None = None
    baseline: dict[str, Metrics] = field(default_factory=dict)  # the metrics of a naive guess
    residuals: list[Residuals] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # raised by training, and not saved
    baseline_kind: str = "constant"  # or for a forecast, `last_value` or `last_season`
    past: Past | None = None  # what a forecast's baseline repeats
    linear: dict[str, Metrics] = field(default_factory=dict)  # a linear candidate's metrics
    uncertainty: dict[str, Metrics] = field(default_factory=dict)  # standard errors
    by_target: dict[str, dict[str, Metrics]] = field(default_factory=dict)
    # For each output, the lowest and the highest that its target can be; None if there is no limit.
    limits: list[list[float | None]] = field(default_factory=list)
    # Whether the rows showed the limits to hold. A trend may pass those that are only assumed.
    limits_are_firm: bool = False
    row_hashes: Array | None = None  # of the rows that it was trained on
    # In a checkpoint, the answers of the outer folds that are finished.
    fold_answers: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def untrained(cls, run: Run) -> "Model":
        start = Member(starting_parameters(run.config, run.network))
        return cls(run.config, run.dataset.encoding, run.network, [start])

    def only(self, member: int) -> "Model":
        return replace(self, members=[self.members[member]])

    def unfinished(self) -> "Model":
        """As a checkpoint holds it, while there is more to train."""
        members = []
        for parameters, progress in self.members:
            assert progress is not None
            members.append(Member(parameters, progress._replace(stopped=None)))
        return replace(self, members=members, metrics={})

    @property
    def parts(self) -> list[tuple[float, "Model"]]:
        """The models whose answers are mixed, with their weights."""
        return [(1.0, self)]

    @property
    def encodings(self) -> list[Encoding]:
        return [part.encoding for _, part in self.parts]

    @property
    def named_parts(self) -> dict[str, "Model"]:
        return {"": self}

    @property
    def lead_name(self) -> str:
        """Of the part with the largest weight."""
        return ""

    @property
    def lead(self) -> "Model":
        return self.named_parts[self.lead_name]

    @property
    def parameters(self) -> Array:
        return self.members[0].parameters

    @property
    def progress(self) -> Progress | None:
        return self.members[0].progress if self.members else None

    @property
    def matrices(self) -> list[Array]:
        """For a network of neurons: each layer's (inputs + 1, units), with the bias last."""
        layers = zip(as_dense(self.network.layers), self.network.outer_nodes, strict=True)
        return [layer.matrix(node.block(self.parameters)) for layer, node in layers]

    @property
    def history(self) -> dict[str, Array]:
        """The mean of the members' histories."""
        histories = [each.progress.history for each in self.members if each.progress]
        if len(histories) < 2:
            return histories[0] if histories else {}
        means = {name: np.mean([each[name] for each in histories], 0) for name in histories[0]}
        return means | {"epoch": histories[0]["epoch"]} if means else {}

    @property
    def gives_probabilities(self) -> bool:
        output = self.network.output.activation
        return self.encoding.task == "classes" and bool(output.bounds) and not output.discrete

    def require_probabilities(self, place: str = "") -> None:
        if not self.gives_probabilities:
            hint = phrase("They come from a model of classes that ends in softmax or sigmoid.")
            raise UserError(phrase("this model gives no probabilities"), hint, place)

    def with_threshold(self, threshold: float | None) -> "Model":
        if threshold is None:
            return self
        self.require_probabilities("--threshold")
        if not 0 <= threshold <= 1:
            cause = phrase("{level} is not between 0 and 1", level=threshold)
            raise UserError(cause, phrase("Give a probability, such as 0.2."), "--threshold")
        if self.encoding.positive is None:
            cause = phrase("with more than two classes, a threshold needs a positive one")
            raise UserError(cause, phrase("Add --set data.positive=NAME."), "--threshold")
        return replace(self, encoding=replace(self.encoding, threshold=threshold))

    @property
    def stack(self) -> Stack:
        return self._stack_on(None)

    def _stack_on(self, pool: ThreadPool | None) -> Stack:
        parameters = np.array([member.parameters for member in self.members])
        return Stack(self.network, parameters, pool=pool)

    def scorer(self, samples: Samples, rows: Array) -> Scorer:
        encoded = self.encoding.encode(samples, rows, self.network.dtype)
        return scorer_of(Feed.of_all(self.network, encoded, len(self.members)), [self.encoding])

    @np.errstate(all="ignore")
    def run(self, samples: Samples, rows: Array) -> Outputs:
        with prediction_pool(self.network, len(rows)) as pool:
            stack = self._stack_on(pool)
            return self._run(stack, self._with_forecasts(stack, samples), rows)

    def _with_forecasts(self, stack: Stack, samples: Samples) -> Samples:
        """Its own prediction takes the place of each unknown target in the history, in order."""
        if samples.history is None:
            return samples
        history = replace(samples.history, targets=samples.history.targets.copy())
        inputs = replace(samples, targets=None, history=history)
        for rows in samples.history.turns():
            history.targets[rows] = self.as_answers(self._run(stack, inputs, rows).values)
        return replace(samples, history=history)

    def _run(self, stack: Stack, samples: Samples, rows: Array) -> Outputs:
        """Rows are encoded a block at a time."""
        size = max(1, min(_BLOCK_ROWS, _BLOCK_VALUES // self.encoding.width))
        blocks = []
        total = 0.0
        for start in range(0, len(rows), size):
            block = rows[start : start + size]
            scorer = self.scorer(samples, block)
            answers = scorer.run(stack)
            blocks.append(self.continued(answers.outputs.mean(0), samples, block))
            loss = answers.loss[0]
            if (len(self.members) > 1 or self.encoding.trends) and samples.targets is not None:
                loss = loss_of_outputs(self.network, self.encoding, blocks[-1], scorer.targets[0])
            total += float(loss) * len(block)
        values = np.concatenate(blocks)
        if self.config.data.text:
            targets = self.encoding.encode_targets(samples, rows, self.network.dtype)
            return Outputs(values, loss_of_outputs(self.network, self.encoding, values, targets))
        return Outputs(values, total / len(rows))

    def continued(self, outputs: Array, samples: Samples, rows: Array) -> Array:
        """Along the trends that go on beyond the training range."""
        if not self.encoding.trends:
            return outputs
        return outputs + self.encoding.continuation(samples, rows)

    def answers(self, samples: Samples, rows: Array) -> Array:
        """What models with different encodings can share: amounts are in the target's units."""
        return self.as_answers(self.run(samples, rows).values)

    def as_answers(self, outputs: Array) -> Array:
        is_amount = self.encoding.task == "regression"
        return self.encoding.in_target_units(outputs) if is_amount else outputs

    def as_outputs(self, answers: Array) -> Array:
        is_amount = self.encoding.task == "regression"
        return self.encoding.from_target_units(answers) if is_amount else answers

    @property
    def bounds(self) -> tuple[Array, Array]:
        """The limits as arrays, which are infinite where there is none."""
        low, high = np.array(self.limits, float).T
        return np.fmax(low, -np.inf), np.fmin(high, np.inf)

    def within_limits(self, amounts: Array, samples: Samples, rows: Array) -> Array:
        """A trend may lead past an assumed limit, as degrees Celsius lead below 0 °F."""
        if not self.limits:
            return amounts
        limited = np.clip(amounts, *self.bounds)
        if self.limits_are_firm:
            return limited
        is_continued = self.encoding.continued_rows(samples, rows, but=self.order_column)
        return np.where(is_continued[:, None], amounts, limited)

    @property
    def is_scored_by_forecasts(self) -> bool:
        data = self.config.data
        held_out = data.test or data.validation
        may_be = self.encoding.fields.rules.scores_by_forecasts
        return data.order is not None and may_be and not isinstance(held_out, DataFile)

    @property
    def order_column(self) -> str | None:
        """`data.order`, as the inputs spell it, if it is one of them."""
        order = name_key(self.config.data.order or "")
        return next(
            (each for each in self.encoding.fields.numeric if name_key(each) == order), None
        )

    def outputs(self, samples: Samples) -> Array:
        """(rows, units) of the last layer."""
        return self.run(replace(samples, targets=None), np.arange(len(samples))).values

    def as_one_layer(self) -> tuple[Array, Array] | None:
        """W′ and b′, where every hidden layer is linear."""
        hidden = self.network.layers[:-1]
        if not hidden or not are_neurons(self.network.layers):
            return None
        if any(not layer.activation.is_linear for layer in hidden):
            return None
        combined, *rest = self.matrices
        for matrix in rest:
            combined = combined @ matrix[:-1]
            combined[-1] += matrix[-1]
        return combined[:-1].T, combined[-1]


def flat_metrics(metrics: dict[str, Metrics]) -> Metrics:
    return {
        f"{split}.{name}": value
        for split, scores in metrics.items()
        for name, value in scores.items()
    }
