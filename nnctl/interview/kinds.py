"""The kinds of question, and which answer each key of their configs came from."""

from collections.abc import Callable

from nnctl.errors import Key
from nnctl.interview.asking import Interview
from nnctl.interview.entries import one_of, word
from nnctl.interview.images import convolution_config, sizes_config
from nnctl.interview.neurons import Tree, dense_config, perceptron_config
from nnctl.wording import phrase

KINDS: dict[str, Callable[[Interview], Tree]] = {
    "dense": dense_config,
    "perceptron": perceptron_config,
    "convolution": convolution_config,
    "sizes": sizes_config,
}
_OTHER_NAMES = {
    "conv": "convolution",
    "size": "sizes",
    "感知机": "perceptron",
    "卷积": "convolution",
}
# An option that only one kind has, in order of precedence.
_TELLING = {
    "input_size": "sizes",
    "image": "convolution",
    "kernel": "convolution",
    "rule": "perceptron",
    "layers": "dense",
}
_ANSWERS_BY_KEY = {"learning_rate": "rate", "loss_scale": "loss", "upstream": "targets"}


def ask_kind(interview: Interview) -> str:
    told = [kind for name, kind in _TELLING.items() if name in interview.given]
    if told and "kind" not in interview.given:
        is_one_layer = len(interview.given.get("layers", "").split("-")) == 2
        has_steps = word(interview.given.get("activation", "")) in ("step", "sign")
        return "perceptron" if told == ["dense"] and is_one_layer and has_steps else told[0]
    interview.is_thorough = not told and "inputs" not in interview.given
    question = phrase(
        "What kind of exercise is it: dense (a step of backpropagation), perceptron, convolution, "
        "or sizes (shapes and parameter counts)?"
    )
    return interview.answer(
        "kind", question, lambda text: one_of(KINDS)(_OTHER_NAMES.get(word(text), text))
    )


def answer_behind(key: Key, interview: Interview) -> str | None:
    """The answer to ask for again, when the config is refused at this key."""
    names = [_ANSWERS_BY_KEY.get(str(part), str(part)) for part in reversed(key)]
    if key[:2] == ("model", "layers") and "pool" in interview.used:
        is_filter = key[2:3] == (0,) and "stride" in interview.used
        names.append("kernel" if is_filter else "pool")
    return next((name for name in names if name in interview.used), None)
