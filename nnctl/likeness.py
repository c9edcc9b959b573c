"""The name that someone meant. A wrong guess misleads more than none, so doubt gives none."""

import re
from collections.abc import Callable, Iterable

# Other libraries' words for what nnctl has.
_SYNONYMS = {
    "eta": "learning_rate",
    "step_size": "learning_rate",
    "neurons": "units",
    "nodes": "units",
    "identity": "linear",
    "logistic": "sigmoid",
    "swish": "silu",
    "lrelu": "leaky_relu",
    "l1": "mae",
    "smooth_l1": "huber",
    "log_loss": "cross_entropy",
    "categorical_crossentropy": "cross_entropy",
}
# These look like slips, and each is a thing of its own.
_NO_SLIPS = {
    *("celu", "crelu", "geglu", "prelu", "rrelu", "selu", "sine", "sinh", "tan", "atanh"),
    *("softmin", "adamax", "nadam", "radam", "rprop", "asgd", "mape", "msle", "rmse", "mase"),
}
_SHORTEST_WITH_A_SLIP = 4
_SHORTEST_WITH_TWO_SLIPS = 8
_SHORTEST_STEM = 3
_LONGEST = 100


def nearest(name: str, options: Iterable[str]) -> str | None:
    by_folded = {option.casefold(): option for option in options}
    typed = name.casefold()[:_LONGEST]
    for exact in (typed, _SYNONYMS.get(typed)):
        if exact in by_folded:
            return by_folded[exact]
    if typed in _NO_SLIPS:
        return None
    # w7 is not a slip for w1.
    candidates = [each for each in by_folded if _numbers(each) == _numbers(typed)]
    for resembles in _LIKENESSES:
        found = [each for each in candidates if resembles(typed, each)]
        if found:
            return by_folded[found[0]] if len(found) == 1 else None
    return None


def _numbers(name: str) -> list[str]:
    return re.findall(r"\d+", name)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+|\+", name)


def _has_same_letters(typed: str, option: str) -> bool:
    """learningRate"""
    return "".join(_words(typed)) == "".join(_words(option))


def _is_initials(typed: str, option: str) -> bool:
    """lr"""
    return len(typed) > 1 and typed == "".join(word[0] for word in _words(option))


def _has_one_slip(typed: str, option: str) -> bool:
    """In a short name, any other letter makes another word, so only a swap counts."""
    is_swap = sorted(typed) == sorted(option)
    return (is_swap or len(typed) >= _SHORTEST_WITH_A_SLIP) and is_within(typed, option, 1)


def _is_shortened(typed: str, option: str) -> bool:
    """Some of its words in order, whole or by their starts: rate, val.acc"""
    remaining = iter(_words(option))
    for stem in _words(typed):
        may_be_start = len(stem) >= _SHORTEST_STEM
        if not any(word == stem or (may_be_start and word.startswith(stem)) for word in remaining):
            return False
    return len("".join(_words(typed))) >= _SHORTEST_STEM


def _has_two_slips(typed: str, option: str) -> bool:
    return len(typed) >= _SHORTEST_WITH_TWO_SLIPS and is_within(typed, option, 2)


def is_within(first: str, second: str, slips: int) -> bool:
    """A slip is a letter that is added, lost, changed, or swapped with the next."""
    if first == second:
        return True
    if not slips or abs(len(first) - len(second)) > slips:
        return False
    while first[:1] == second[:1]:
        first, second = first[1:], second[1:]
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    if first[:2] == second[:2][::-1]:
        rests.append((first[2:], second[2:]))
    return any(is_within(*rest, slips - 1) for rest in rests)


# The surest first.
_LIKENESSES: list[Callable[[str, str], bool]] = [
    _has_same_letters,
    _is_initials,
    _has_one_slip,
    _is_shortened,
    _has_two_slips,
]
