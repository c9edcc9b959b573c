"""Values by name: what --get, --expect, `check` and JSON's `values` share."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from nnctl.analysis.expectations import Value
from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.explain.names import Names, Parameter
from nnctl.explain.spellings import normalise
from nnctl.formula.ref import Ref, Stage
from nnctl.layers.dense import are_neurons
from nnctl.likeness import nearest
from nnctl.training.model import Member, Model, flat_metrics
from nnctl.training.planning import Plan
from nnctl.wording import paragraph, phrase, series

if TYPE_CHECKING:
    from nnctl.explain.trace import Trace

_MOST_COMPARED = 5_000
_STAGES: dict[str, Stage] = {"{}": "value", "grad_{}": "gradient", "d{}": "update", "{}+": "new"}
TOTALS = {"loss": Ref("loss"), "loss_after": Ref("loss", stage="new")}
_OF_WEIGHT = re.compile(r"(grad_|d|)(w[0-9_,]+)(\+?)")
_OF_SAMPLE = re.compile(r"(\w+\+?)\[([0-9]{1,9})\]")


@lru_cache(4096)
def _without_unit_number(name: str) -> str:
    """A lone output is y, and not y1."""
    return re.sub(r"(^|[_∂])([yt])1(?=$|[\[/+])", r"\1\2", name)


class ParameterValues(Mapping[str, float]):
    """`forms` gives the flat array behind each way to write a name, such as `grad_{}` or `{}+`."""

    def __init__(self, names: Names, forms: dict[str, Array]) -> None:
        self.names = names
        self.forms = forms

    def __getitem__(self, name: str) -> float:
        form, parameter = self._parsed(name)
        return self.names.read(self.forms[form], parameter)

    def ref(self, name: str) -> Ref:
        form, parameter = self._parsed(name)
        return self.names.ref(parameter).at(_STAGES[form])

    def _parsed(self, name: str) -> tuple[str, Parameter]:
        for form in self.forms:
            prefix, _, suffix = form.partition("{}")
            if not (name.startswith(prefix) and name.endswith(suffix)):
                continue
            if parameter := self.names.find(name.removeprefix(prefix).removesuffix(suffix)):
                return form, parameter
        raise KeyError(name)

    def pairs(self) -> Iterator[tuple[str, float]]:
        for parameter in self.names.all_parameters():
            name = self.names.parameter_name(parameter)
            position, sign = self.names.locate(parameter)
            for form, flat in self.forms.items():
                yield form.format(name), 0.0 + sign * flat.item(position)

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.pairs())

    def __len__(self) -> int:
        return len(self.forms) * self.names.network.parameter_count


class TrainedValues(Mapping[str, Value]):
    """What a condition on a trained model may name: metrics, `epochs`, `stopped` and parameters."""

    def __init__(self, model: Model, coming_metrics: Iterable[str] = ()) -> None:
        progress = model.progress
        self.results: dict[str, Value] = {
            **dict.fromkeys(coming_metrics),
            **flat_metrics(model.metrics),
        }
        if progress is not None:
            self.results |= {"epochs": progress.epochs, "stopped": progress.stopped}
        self.parameters: Mapping[str, Value] = {}
        self.matrices: dict[str, Array] = {}
        if not model.members:  # a blend has no one set of weights
            return
        if not are_neurons(model.network.layers):
            for node, slot in model.network.slots:
                self.matrices[slot.letter + node.label] = slot.read(node.block(model.parameters))
            return
        names = Names(model.network, model.config.notation)
        self.parameters = ParameterValues(names, {"{}": model.parameters, "{}+": model.parameters})
        if names.notation.form == "matrix":
            for index in range(len(names.network.layers)):
                for letter in names.letters(index):
                    matrix = names.matrix(model.parameters, index, letter)
                    self.matrices[f"{letter}{index + 1}"] = matrix

    @classmethod
    def of_plan(cls, plan: Plan) -> "TrainedValues":
        """The names that the trained model will have."""
        run = plan.whole
        members = [] if plan.is_blend else [Member(run.network.zeros(1)[0])]
        model = Model(run.config, run.dataset.encoding, run.network, members)
        return cls(model, [*run.metric_names, "epochs", "stopped"])

    def __getitem__(self, name: str) -> Value:
        if name in self.results:
            return self.results[name]
        if self.matrices and not name.startswith("w"):  # W1 and b1 are then whole matrices
            return self.matrices[name.removesuffix("+")].tolist()
        return self.parameters[normalise(name)]

    def __iter__(self) -> Iterator[str]:
        return chain(self.results, self.matrices or self.parameters)

    def __len__(self) -> int:
        return len(self.results) + len(self.matrices or self.parameters)


class StepValues(Mapping[str, float]):
    def __init__(self, trace: "Trace") -> None:
        self.trace = trace
        self.names = Names(trace.network, trace.run.config.notation)
        self.rows = trace.batch.rows
        forms = {"{}": trace.before}
        if self.trace.has_deltas:
            forms["grad_{}"] = trace.gradient
        if trace.learns:
            forms |= {"d{}": trace.update, "{}+": trace.after}
        self.parameters = ParameterValues(self.names, forms)
        self.totals = trace.totals
        series = list(self._series(trace))
        self.series = {name: values for name, _, values in series}
        self._refs = {name: ref for name, ref, _ in series}
        self._canonical: dict[str, str] = {}

    def _series(self, trace: "Trace") -> Iterator[tuple[str, Ref, Array]]:
        """The names that have one value for each sample."""
        names = self.names
        batch = trace.batch
        for unit, inputs in enumerate(batch.input_rows[0].T[:-1]):
            yield names.unit_name(-1, unit), Ref("input", indices=(unit,)), inputs
        if self.trace.of is None:
            for unit, targets in enumerate(batch.targets[0]):
                _, number = names.unit(names.last, unit)
                yield f"t{number}", Ref("target", indices=(unit,)), targets
        for layer, values in enumerate(batch.layers):
            for unit in range(values.net.shape[1]):
                name = names.unit_name(layer, unit)
                net = Ref("net", (layer,), indices=(unit,))
                yield f"net_{name}", net, values.net[0, unit]
                yield name, net._replace(role="out"), values.out[0, unit]
                if self.trace.has_deltas:
                    delta = self.trace.delta_sign * values.delta[0, unit]
                    yield f"delta_{name}", net.at("gradient"), delta
        if trace.output_after is not None:
            for unit, outputs in enumerate(trace.output_after):
                ref = trace.output_ref._replace(indices=(unit,), stage="new")
                yield f"{names.unit_name(names.last, unit)}+", ref, outputs
        if trace.has_gradients:
            hidden = [values.out_gradient for values in batch.layers[:-1]]
            by_layer = [trace.input_gradient, *hidden, trace.output_gradient]
            for layer, gradients in enumerate(by_layer, -1):
                array = Ref("out", (layer,)) if layer >= 0 else Ref("input")
                for unit, gradient in enumerate(gradients[0]):
                    ref = array._replace(indices=(unit,), stage="gradient")
                    yield f"grad_{names.unit_name(layer, unit)}", ref, gradient
        if trace.row_losses is None:
            return
        shares = trace.network.loss.per_output(batch.output.net, batch.output.out, batch.targets)
        for unit, share in enumerate(trace.weighted(shares)[0]):
            ref = Ref("loss", (names.last,), indices=(unit,))
            yield f"loss_{names.unit_name(names.last, unit)}", ref, share
        if self.rows > 1:
            yield "loss", Ref("loss"), trace.row_losses

    def canonical(self, name: str) -> str:
        if name not in self._canonical:
            self._canonical[name] = self._respelt(name)
        return self._canonical[name]

    def _respelt(self, name: str) -> str:
        name = normalise(name)
        if self.names.network.output.units == 1:
            name = _without_unit_number(name)
        differentiated = "loss"
        if self.trace.of is not None:
            differentiated = self.names.unit_name(self.names.last, self.trace.of)
        name = name.replace(f"∂{differentiated}/∂", "grad_")
        if self.trace.delta_sign > 0:
            name = name.replace("grad_net_", "delta_")
        if match := _OF_WEIGHT.fullmatch(name):
            prefix, weight, suffix = match.groups()
            if found := self.names.find(weight):
                return prefix + self.names.parameter_name(found) + suffix
        return name.removesuffix("[1]") if self.rows == 1 else name

    def __getitem__(self, name: str) -> float:
        name = self.canonical(name)
        if name in self.totals:
            return self.totals[name]
        if name.startswith("grad_net_"):
            return 0.0 - self[name.replace("grad_net_", "delta_")]
        if found := self._of_sample(name):
            return 0.0 + float(self.series[found[0]][found[1]])
        return self.parameters[name]

    def ref(self, name: str) -> Ref:
        name = self.canonical(name)
        if name in self.totals:
            return TOTALS[name]
        if name.startswith("grad_net_"):
            return self.ref(name.replace("grad_net_", "delta_"))._replace(detail="negated")
        if found := self._of_sample(name):
            return self._refs[found[0]]._replace(sample=found[1])
        return self.parameters.ref(name)

    def _of_sample(self, name: str) -> tuple[str, int] | None:
        match = _OF_SAMPLE.fullmatch(name if self.rows > 1 else f"{name}[1]")
        if match and match[1] in self.series and 1 <= int(match[2]) <= self.rows:
            return match[1], int(match[2]) - 1
        return None

    def pairs(self) -> Iterator[tuple[str, float]]:
        yield from self.totals.items()
        for name, values in self.series.items():
            for sample, value in enumerate(values.tolist()):
                yield name + self.trace.place(sample), 0.0 + value  # adding 0 turns -0 into 0
        yield from self.parameters.pairs()

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.pairs())

    def __len__(self) -> int:
        return len(self.totals) + len(self.series) * self.rows + len(self.parameters)

    def require(self, name: str, place: str) -> float:
        if name in self:
            return self[name]
        cause = phrase("this step has no value {name}", name=quoted(name))
        raise UserError(cause, self._hint(self.canonical(name)), place)

    def _hint(self, typed: str) -> str:
        bare = typed.partition("[")[0]
        if self.rows > 1 and bare in self.series:
            return phrase(
                "Each sample of the batch has its own: {name}[1] to {name}[{rows}].",
                name=bare,
                rows=self.rows,
            )
        if close := nearest(typed, islice(self, _MOST_COMPARED)):
            question = phrase("Did you mean {name}?", name=quoted(close))
            return paragraph([question, self.guide()])
        return self.guide()

    def require_parameter(self, name: str) -> Ref:
        parameter = self.names.find(normalise(name).removesuffix("+"))
        if parameter is None:
            cause = phrase("there is no weight {name}", name=quoted(name))
            hint = phrase("Use {names}.", names=series(self.names.spans()))
            raise UserError(cause, hint, "--weight")
        return self.names.ref(parameter)

    def guide(self) -> str:
        names = self.names
        first = names.unit_name(0, 0)
        weight = names.parameter_name(Parameter(0, 0, 0))
        typical = ["x1", f"net_{first}", first, names.unit_name(names.last, 0), f"delta_{first}"]
        examples = [
            name + self.trace.place(0) for name in dict.fromkeys(typical) if name in self.series
        ]
        examples += [form.format(weight) for form in self.parameters.forms]
        examples += self.totals
        return phrase(
            "Names are like {examples}; the parameters are {parameters}.",
            examples=series(examples),
            parameters=series(names.spans()),
        )
