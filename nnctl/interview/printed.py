"""Which conventions produce an answer that the book prints."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import product
from typing import NamedTuple

from nnctl.errors import UserError, quoted
from nnctl.interview import entries
from nnctl.interview.asking import flag
from nnctl.wording import paragraph, phrase, series

Answers = Mapping[str, str]
# Within each group, one answer can take another's place with the same numbers typed.
_ALTERNATIVES = {
    "loss": ["mse", "mse_sum", "mse_mean", "cross_entropy"],
    "order": ["by_destination", "by_source"],
    "delta": ["gradient", "negative"],
    "bias_form": ["each", "threshold"],
    "bias_learns": ["yes", "no"],
    "batch": ["each", "mean", "sum"],
    "rule": ["perceptron", "perceptron_margin"],
    "at_zero": ["1", "0", "-1"],
    "flip": ["no", "yes"],
}
_EXACT = 1e-9
# From so many digits on, the last may be one out, since books carry rounded values.
_DIGITS_WITH_SLACK = 3


class Printed(NamedTuple):
    name: str
    text: str
    value: float

    def agrees(self, value: float) -> bool:
        plain = unicodedata.normalize("NFKC", self.text).replace("。", ".")
        decimal = re.fullmatch(r"\D?([0-9]*)\.([0-9]+)", plain)
        tolerance = 0.0
        if decimal:
            digits = len((decimal[1] + decimal[2]).lstrip("0"))
            unit = 10.0 ** -len(decimal[2])
            tolerance = unit if digits >= _DIGITS_WITH_SLACK else unit / 2
        return abs(value - self.value) <= tolerance + _EXACT * abs(value)


def read_printed(text: str) -> Printed | None:
    if entries.is_none(text):
        return None
    name, _, value = text.replace("＝", "=").rpartition("=")
    if not name.strip():
        cause = phrase("{text} is not a name and a value", text=quoted(text))
        raise UserError(cause, phrase("Type it as w5+=0.86875."))
    return Printed(name.strip(), value.strip(), entries.number(value.strip()))


class Finding(NamedTuple):
    printed: Printed
    value: float  # with the answers as they are
    answers: Answers
    fits: list[dict[str, str]]  # the changes to them that give what is printed; fewest first

    @property
    def agrees(self) -> bool:
        return self.printed.agrees(self.value)

    @property
    def nearest(self) -> list[dict[str, str]]:
        return [fit for fit in self.fits if len(fit) == len(self.fits[0])]

    def sentences(self) -> str:
        shown = f"{self.printed.name} = {self.printed.text}"
        if self.agrees:
            return paragraph(self._agreement(shown))
        first = phrase(
            "The book has {printed}, and these conventions give {value:.7g}.",
            printed=shown,
            value=self.value,
        )
        if not self.fits:
            cure = phrase(
                "No other convention gives it. Look over the numbers: the book may also be wrong."
            )
            return paragraph([first, cure])
        ways = reduce(_either, map(as_options, self.nearest))
        return paragraph([first, phrase("To get the book's number, use {options}.", options=ways)])

    def _agreement(self, shown: str) -> Iterator[str]:
        names = [name for name, choices in _choices(self.answers).items() if len(choices) > 1]
        is_open = {name: any(list(fit) == [name] for fit in self.fits) for name in names}
        yield phrase("These conventions give {printed}, as the book has it.", printed=shown)
        if settled := {name: self.answers[name] for name in names if not is_open[name]}:
            yield phrase("That confirms {options}.", options=as_options(settled))
        if unsettled := [flag(name) for name in names if is_open[name]]:
            yield phrase("It does not settle {options}.", options=series(unsettled))


def _either(one: str, other: str) -> str:
    return phrase("{one} or {other}", one=one, other=other)


def as_options(answers: Answers) -> str:
    return " ".join(f"{flag(name)} {text}" for name, text in answers.items())


def _choices(answers: Answers) -> dict[str, list[str]]:
    """For each convention that was used: its answer, then the others."""
    choices = {}
    for name, group in _ALTERNATIVES.items():
        if name in answers:
            own = entries.word(answers[name]) if name != "at_zero" else answers[name]
            can_change = own in group or name == "loss"
            choices[name] = [own, *(each for each in group if can_change and each != own)]
    return choices


def find_conventions(
    printed: Printed, answers: Answers, value_with: Callable[[Answers], float]
) -> Finding:
    value = value_with(answers)
    choices = _choices(answers)
    fits = []
    for chosen in product(*choices.values()):
        pairs = zip(choices, chosen, strict=True)
        changes = {name: text for name, text in pairs if text != choices[name][0]}
        try:
            if printed.agrees(value_with({**answers, **changes})):
                fits.append(changes)
        except UserError:  # such as cross-entropy after a ReLU
            continue
    return Finding(printed, value, answers, sorted(fits, key=len))
