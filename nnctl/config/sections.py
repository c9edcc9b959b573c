"""The config's keys, each with its type, default and description.

The reference page is made from it.
A default of None that depends on other keys is filled in by `defaults.py`.
"""

from typing import Annotated, Any, Literal

from pydantic import Field

from nnctl.config.value_types import Charset, ColumnKinds, HeaderLine, Markers, Name, NameList, Zone
from nnctl.engine.losses import LOSSES
from nnctl.engine.optimizers import OPTIMIZERS
from nnctl.engine.rules import RULES
from nnctl.errors import Key
from nnctl.keys import (
    AnyCase,
    Count,
    Counts,
    Fraction,
    NotBoolean,
    NotNegative,
    Positive,
    Rate,
    Section,
    TypedArray,
    key,
    one_of,
)
from nnctl.layers.kinds import AnyLayer
from nnctl.wording import ENGLISH, LANGUAGES, deferred

MAX_LAYERS = 1_000
MAX_BINS = 256
MAX_WINDOW = 1_000
MAX_MEMBERS = 100
MAX_CANDIDATES = 50
MAX_CHARACTERS = 1_000  # in a line of text
MAX_EPOCHS = 10_000_000
# The `data.path` of rows that were given in memory, and have no file.
IN_MEMORY = "<memory>"
# The keys of `data` that are about one file alone.
LAYOUT_KEYS = ("charset", "header", "skip")


class DataFile(Section):
    path: str = Field(description=deferred("A file like `data.path`."))
    labels: str | None = key(None, "The file of targets, if `path` is an array.")
    charset: Charset | None = key(None, "As `data.charset`, for this file.")
    header: HeaderLine | None = key(None, "As `data.header`, for this file.")
    skip: Counts | None = key(None, "As `data.skip`, for this file.")


class Data(Section):
    inputs: TypedArray | None = key(
        None,
        "The input rows, typed in the config. A flat list will do if it can be divided into rows "
        "in only one way.",
    )
    targets: TypedArray | list[str] | None = key(
        None, "The target of each typed row: numbers, or class names."
    )
    upstream: TypedArray | None = key(
        None,
        "The gradient ∂L/∂output for each typed row. Use it in place of targets and a loss when a "
        "question gives it to you.",
    )
    image: Annotated[list[Count], Field(min_length=3, max_length=3)] | None = key(
        None,
        "Makes each sample an image of [channels, height, width]. Type it in that shape or as a "
        "flat list. Pictures from a folder are resized to it.",
    )
    sequence: Annotated[list[Count], Field(min_length=2, max_length=2)] | None = key(
        None,
        "Makes each sample a sequence of [steps, features]. Type it in that shape or as a flat "
        "list.",
    )
    text: Annotated[int, Field(ge=1, le=MAX_CHARACTERS), NotBoolean] | None = key(
        None,
        "Each line of `path` is an example of at most this many characters. The model predicts "
        "each next character, and the line's end.",
    )
    path: str | None = key(
        None,
        "A table, an IDX or `.npy` array, or a folder of pictures with a subfolder for each class. "
        "Paths are relative to the config.",
    )
    labels: str | None = key(None, "The file of targets, if `path` is an array.")
    target: NameList | None = key(None, "The column or columns to predict.")
    features: NameList | None = key(None, "The input columns. Default: all but the target.")
    ignore: NameList | None = key(None, "Columns to leave out.")
    categorical: NameList | None = key(
        None, "Columns to read as categories even though they hold numbers."
    )
    exact: NameList | None = key(
        None, "Columns whose labels are taken exactly as spelt, so `Male` and `male` stay apart."
    )
    columns: ColumnKinds | None = key(
        None,
        "The kind of each column named here: `number`, `category`, `text`, `duration`, or `date` "
        "with an optional format, as in `date %d.%m.%y`.",
    )
    header: HeaderLine | None = key(
        None,
        "The header's line number, counting from 1, or `false` if there is no header. By default "
        "nnctl finds it.",
    )
    skip: Counts | None = key(None, "The numbers of lines to leave out, counting from 1.")
    missing: Markers | None = key(
        None,
        "The texts and numbers that mean a missing value. They replace the usual ones, such as "
        "`NA`. An empty cell is always missing.",
    )
    decimal: Annotated[Literal["point", "comma"], AnyCase] | None = key(
        None, "The decimal mark, for a column whose cells could be read either way, as `1,234` can."
    )
    charset: Charset | None = key(
        None, "The file's character set, such as `gbk` or `cp1251`. By default nnctl detects it."
    )
    dates: Annotated[Literal["day_first", "month_first", "year_first"], AnyCase] | None = key(
        None,
        "The order of day, month and year, for a column whose dates could be read in several ways, "
        "as `03/04/05` can.",
    )
    zone: Zone | None = key(
        None, "The time zone of times that name none, such as `UTC+8` or `Europe/Berlin`."
    )
    group: Name | None = key(
        None,
        "A column such as a patient's id. Rows that share a value are trained on or held out "
        "together. It is not an input unless `features` lists it.",
    )
    id: Name | None = key(
        None,
        "An input such as a returning customer's id. The model is also scored on ids that it was "
        "not trained on, as `new_groups`.",
    )
    order: Name | None = key(
        None,
        "The column of dates or numbers that puts the rows in time order. The model is scored by "
        "forecasting later rows from earlier ones, and is then fitted on all of them.",
    )
    horizon: Count | None = key(
        None,
        "How many time steps each trial forecast covers: 24 is two years of monthly rows. An "
        "ensemble's default is an eighth of the different values of `order`.",
    )
    series: NameList | None = key(
        None,
        "With `order`, the columns of categories that tell several series apart, such as a shop. "
        "Each series has its own trend and its own baseline.",
    )
    window: Annotated[int, Field(ge=1, le=MAX_WINDOW), NotBoolean] | None = key(
        None,
        "With `order`, predict each row from a sequence of this many earlier rows and their "
        "targets, taken from the same `series` and `group`.",
    )
    positive: Name | None = key(
        None,
        "The class that `precision`, `recall`, `f1`, `average_precision` and `--threshold` are "
        "about. Default: the rarer of two classes. With more classes, the scores are means over "
        "all of them.",
    )
    threshold: Annotated[float, Field(ge=0, le=1), NotBoolean] | None = key(
        None, "A row gets the positive class if its probability is at least this."
    )
    validation: Fraction | DataFile | None = key(
        None,
        "Rows held out of training, to decide when to stop and which model is best. Give a file, "
        "or a fraction of the rows, which keeps the mix of classes. Each member of an ensemble of "
        "K holds out this fraction, by default 1/K.",
    )
    test: Fraction | DataFile | None = key(
        None,
        "Rows held out of training and scored only once, at the end. Give a file or a fraction of "
        "the rows.",
    )
    scale: Annotated[Literal["trimmed", "robust", "standard", "minmax", "none"], AnyCase] | None = (
        key(
            None,
            "How numeric inputs, and a linear output's target, are scaled. `standard` gives the "
            "training rows a mean of 0 and a standard deviation of 1. `trimmed` caps outliers "
            "first. `robust` also squashes extreme values and marks missing ones. Default: `none` "
            "by hand, else `trimmed`. Images are scaled by channel and sequences by feature, with "
            "nothing capped.",
        )
    )
    bins: Annotated[int, Field(ge=0, le=MAX_BINS), NotBoolean] = key(
        0,
        "Cut each number's range into up to this many intervals, with an extra input for each. "
        "This helps a network to learn steps and thresholds.",
    )
    pool: Count | None = key(
        None,
        "Categories with fewer training rows than this share one input, which new categories also "
        "use.",
    )
    words: Count = key(1_000, "How many of a `text` column's commonest words become inputs.")
    seasons: list[Annotated[Literal["month", "week", "weekday", "hour"], AnyCase]] = key(
        ["month", "weekday", "hour"],
        "The parts of a date that become inputs. `month` gives one input for each month, and so "
        "on.",
    )
    target_transform: Annotated[Literal["log"], AnyCase] | None = key(
        None, "`log` learns the target's logarithm. Predictions and scores stay in its own units."
    )
    trend: bool = key(
        True,
        "With `order`, `false` reads every time as the latest in training, and keeps other numbers "
        "within their training range. `training.half_life` then counts back from each series' own "
        "last row.",
    )
    extrapolate: bool = key(
        False,
        "Continue clear trends in a straight line beyond the training range. The network itself "
        "then sees only numbers within that range.",
    )

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one sample, where it is not a vector."""
        if self.text:
            return self.text + 1, 1  # a token for the line's start, and one for each character
        return tuple(self.image or self.sequence or ())

    @property
    def may_be_pictures(self) -> bool:
        """Only the disk can tell, and a saved model's folder may be gone."""
        return bool(self.path and self.image and not (self.target or self.labels))

    @property
    def has_targets(self) -> bool:
        return bool(self.targets or self.target or self.labels or self.may_be_pictures or self.text)

    @property
    def shape_key(self) -> Key:
        return "data", "image" if self.image else "sequence"

    def for_later_files(self) -> "Data":
        """Without the keys about the training file's layout, and those that a model remembers."""
        forgotten = (*LAYOUT_KEYS, "columns", "dates", "decimal", "zone")
        return self.model_copy(update=dict.fromkeys(forgotten))

    def with_layout_of(self, file: "Data | DataFile") -> "Data":
        """A key that is already set here stays."""
        unset = [name for name in LAYOUT_KEYS if getattr(self, name) is None]
        return self.model_copy(update={name: getattr(file, name) for name in unset})


class Architecture(Section):
    layers: list[AnyLayer] = Field(
        min_length=1, description=deferred("The hidden layers, then the output layer.")
    )
    ensemble: Annotated[int, Field(ge=1, le=MAX_MEMBERS), NotBoolean] = key(
        1,
        "How many such networks, called members, to train and average. Each holds out different "
        "rows, and keeps the weights that did best on them.",
    )

    @property
    def takes_tokens(self) -> bool:
        return self.layers[0].type == "embedding"

    @property
    def output_activation(self) -> str:
        return self.layers[-1].output_activation


class Training(Section):
    rule: Annotated[str, one_of(RULES), AnyCase] = key(
        "backprop",
        "The learning rule. `backprop` follows the gradient of the loss. `perceptron`: Δw = η(t − "
        "y)x. `perceptron_margin`: Δw = ηtx when t·net ≤ 0. `hebb`: Δw = ηtx, or ηyx with no "
        "targets.",
    )
    loss: Annotated[str, one_of(LOSSES), AnyCase] | None = key(
        None,
        "The error to minimise. Default: `cross_entropy` after softmax, `binary_cross_entropy` "
        "after sigmoid, else `mse`.",
    )
    loss_scale: Annotated[Literal["half_sum", "sum", "mean"], AnyCase] | None = key(
        None,
        "How `mse` combines the outputs' errors: ½Σ(y − t)² (the default), Σ(y − t)², or their "
        "mean, as in PyTorch. `mae` and `huber` take it too, with the default `sum`.",
    )
    huber_delta: Positive | None = key(
        None, "The error beyond which `huber` is linear, on the scaled target. Default 1."
    )
    optimizer: Annotated[str, one_of(OPTIMIZERS), AnyCase] = key(
        "sgd",
        "How gradients become updates. Each follows PyTorch's definition, except `newton`, which "
        "takes a damped Newton step on all the rows and needs a network of one layer.",
    )
    learning_rate: Positive | None = key(
        None,
        "The step size η. Default 0.1 for `sgd`, 1 for `newton`, 0.001 for `adam` and `adamw`, "
        "else 0.01.",
    )
    momentum: Rate = key(
        0.0,
        "The share μ of the previous update that `sgd` repeats: Δw = μ·(previous Δw) − η·gradient.",
    )
    nesterov: bool = key(False, "Nesterov's form of momentum.")
    beta1: Rate | None = key(
        None, "The decay β₁ of the mean gradient in `adam` and `adamw`. Default 0.9."
    )
    beta2: Rate | None = key(
        None, "The decay of the mean squared gradient. Default 0.999, or 0.99 for `rmsprop`."
    )
    epsilon: NotNegative | None = key(
        None,
        "The small number ε that is added to the root of the squared gradients, to avoid dividing "
        "by 0. Default 1e-8, or 1e-10 for `adagrad`.",
    )
    damping: Positive | None = key(
        None,
        "The damping μ of `newton` at its first step, which acts as a ridge penalty. Default 1.",
    )
    damping_decay: Annotated[float, Field(gt=0, le=1), NotBoolean] | None = key(
        None, "`newton` multiplies its damping by this after each step. Default 0.5."
    )
    weight_decay: NotNegative | None = key(
        None,
        "The rate λ at which weights and biases shrink. `adamw` adds −ηλw to the update, with "
        "default 0.01. The other optimisers add λw to the gradient.",
    )
    l2: NotNegative = key(
        0.0,
        "The strength λ of the L2 penalty, which adds (λ/2)ΣW² to the batch's loss. Biases are "
        "left out.",
    )
    clip_norm: Positive | None = key(
        None,
        "Gradient clipping. If the norm of the whole gradient is above this, the gradient is "
        "scaled down to that norm.",
    )
    schedule: Annotated[Literal["constant", "cosine", "warmup_cosine"], AnyCase] = key(
        "constant",
        "How the learning rate changes. `cosine` uses η·½(1 + cos(π(epoch − 1)/epochs)). "
        "`warmup_cosine` rises to η over the first 3% of the steps, and then falls along a cosine, "
        "step by step.",
    )
    class_weight: Annotated[Literal["balanced"], AnyCase] | dict[str, Positive] | None = key(
        None,
        "Makes some classes count for more in the loss. Give a factor for each class name, or "
        "`balanced` for rows / (classes × rows of the class).",
    )
    half_life: Positive | None = key(
        None,
        "Makes older rows count for less. A row's loss is halved for every this many time steps of "
        "`data.order` that come after it.",
    )
    batch_size: Count | Annotated[Literal["all"], AnyCase] | None = key(
        None,
        "How many rows each update uses. Default: 32, but `all` for `newton` and by hand, and 1 "
        "for rules other than `backprop`.",
    )
    batch_reduction: Annotated[Literal["mean", "sum"], AnyCase] = key(
        "mean", "How a batch's losses and gradients are combined."
    )
    shuffle: bool | None = key(
        None,
        "Whether to take the rows in a new order each epoch. Default: `false` for `newton` and by "
        "hand, else `true`.",
    )
    random_flip: Annotated[Literal["horizontal", "vertical", "both"], AnyCase] | None = key(
        None,
        "Mirror half of each batch's images at random. Digits and letters must not be flipped.",
    )
    random_shift: Annotated[int, Field(ge=0), NotBoolean] = key(
        0, "Move each image of a batch by up to this many pixels each way, repeating its edge."
    )
    epochs: Annotated[int, Field(ge=1, le=MAX_EPOCHS), NotBoolean] = key(
        100, "How many passes to make over the training rows."
    )
    target_loss: NotNegative | None = key(
        None, "Stop after an epoch that brings the training loss this low."
    )
    patience: Count | None = key(
        None,
        "Early stopping. Stop after this many epochs with no new best validation loss, and keep "
        "the best weights.",
    )

    @property
    def needs_targets(self) -> bool:
        return RULES[self.rule].needs_targets

    @property
    def augments(self) -> bool:
        return bool(self.random_flip or self.random_shift)

    @property
    def backpropagates(self) -> bool:
        return RULES[self.rule].uses_gradients


class Notation(Section):
    form: Annotated[Literal["scalar", "matrix"], AnyCase] = key(
        "scalar", "Work a step unit by unit, or layer by layer in matrices."
    )
    weights: Annotated[Literal["by_destination", "by_source", "from_to"], AnyCase] = key(
        "by_destination",
        "How the weights are numbered: neuron by neuron, input by input, or by the two units that "
        "each one joins.",
    )
    delta: Annotated[Literal["gradient", "negative"], AnyCase] = key(
        "gradient", "The sign of δ: `gradient` is δ = ∂L/∂net, and `negative` is δ = −∂L/∂net."
    )
    matrix: Annotated[Literal["row_per_neuron", "column_per_neuron"], AnyCase] = key(
        "row_per_neuron", "The layout of typed and printed weight matrices."
    )


class Search(Section):
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = key(
        {}, "Dotted config keys, each with the values to try."
    )
    seeds: Count = key(1, "How many seeds to try, counting up from `seed`.")
    folds: Annotated[int, Field(ge=2), NotBoolean] | None = key(
        None, "The number of cross-validation folds."
    )
    metric: Name | None = key(
        None, "What to rank by. Default: accuracy or RMSE, on validation rows where there are any."
    )


class Exercise(Section):
    ask: dict[str, Positive] | NameList | None = key(
        None,
        "The values to ask for, each with its points. In a plain list, each is worth one point.",
    )
    digits: Annotated[int, Field(ge=1, le=12), NotBoolean] | None = key(
        None, "The decimal places to ask for. A student who gives fewer gets one small deduction."
    )
    vary: list[Annotated[Literal["inputs", "targets", "weights"], AnyCase]] = key(
        ["inputs", "targets", "weights"],
        "What differs between students. Weights include biases. `[]` gives everyone the same "
        "paper.",
    )
    follow_through: Annotated[float, Field(ge=0, le=1), NotBoolean] = key(
        1.0,
        "The share of its points that a wrong answer earns if it follows correctly from an earlier "
        "mistake.",
    )

    @property
    def points(self) -> dict[str, float]:
        return self.ask if isinstance(self.ask, dict) else dict.fromkeys(self.ask or (), 1)


class Config(Section):
    """An nnctl config."""

    title: Name | None = key(None, "The heading of explanations, handouts and feedback.")
    language: Annotated[str, one_of(LANGUAGES), AnyCase] = key(
        ENGLISH, "The language of messages and pages. `--lang` overrules it."
    )
    seed: Annotated[int, Field(ge=0), NotBoolean] = key(
        0, "The random seed for the split, the starting weights, the row order and dropout."
    )
    dtype: Annotated[Literal["float64", "float32"], AnyCase] = key(
        "float64", "The precision of the arithmetic. `float32` is faster."
    )
    data: Data = Field(description=deferred("The rows to learn from."))
    model: Architecture = Field(description=deferred("The network."))
    training: Training | None = key(None, "How to learn. Without it the network is fixed.")
    blend: Annotated[dict[Name, dict[str, Any] | None], Field(max_length=MAX_CANDIDATES)] | None = (
        key(
            None,
            "Several models, called candidates, whose predictions are averaged. Each has a name, "
            "and lists the dotted keys in which it differs from this config. Their errors on the "
            "same held-out rows decide their weights.",
        )
    )
    notation: Notation = Field(
        default_factory=Notation, description="The conventions of your textbook."
    )
    expect: NameList = key([], "Conditions on the result of `train`, as for `--expect`.")
    search: Search | None = key(None, "What `nnctl search` tries.")
    exercise: Exercise | None = key(None, "What `exercise` sets, and how `check` marks it.")
