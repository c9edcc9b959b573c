"""The mistakes that can be made with any network, and those of its own kinds of layer."""

from collections.abc import Callable, Iterator
from functools import cache, partial

from nnctl.classroom.marking.layer_mistakes import Made, changed_lines, named_by_layers, under
from nnctl.classroom.marking.mistake import (
    Lines,
    Mistake,
    choices_of_layers,
    is_forward,
    plain,
    sends_back,
    with_symbols,
)
from nnctl.classroom.marking.neuron_mistakes import hidden_sums, transposed
from nnctl.classroom.paper import Paper
from nnctl.engine.losses import SquaredError
from nnctl.explain.backward import Gradients, delta_equations
from nnctl.explain.clipping import clips
from nnctl.explain.forward import class_weight, loss_equations, output_loss_equations
from nnctl.explain.symbols import Symbols
from nnctl.explain.updates import gradient_equation
from nnctl.formula.expression import ONE, ZERO, Call, Equation, Expr, Symbol
from nnctl.formula.ref import Path, Ref
from nnctl.formula.sheet import Formula, Quantity
from nnctl.layers.activation_formulas import WRITTEN, applied, slope_at
from nnctl.layers.mistakes import LayerMistake
from nnctl.wording import phrase, series

_FIRST_LAYER = (0,)


def common_mistakes(paper: Paper) -> list[Mistake]:
    """Each is made at every step of the paper. One id may come in several forms."""
    found: dict[tuple[str, int], Mistake] = {}
    for step, lines in paper.equations.items():
        forms: dict[str, int] = {}
        for mistake in _in_step(paper.steps[step], lines):
            forms[mistake.id] = forms.get(mistake.id, 0) + 1
            changes = {
                paper.key(name, step): paper.linked(right, step)
                for name, right in mistake.changes.items()
            }
            earlier = found.get((mistake.id, forms[mistake.id]), mistake._replace(changes={}))
            found[mistake.id, forms[mistake.id]] = earlier._replace(
                changes={**earlier.changes, **changes}
            )
    return [mistake for mistake in found.values() if mistake.changes]


def described(mistake: Mistake, line: Equation | None) -> str:
    """With the weights at fault, where the spoiled line shows them."""
    if mistake.id != "updated_weights" or line is None:
        return mistake.description
    weights = [
        each.name for each in line.right.symbols() if each.ref and each.ref.role == "parameter"
    ]
    return phrase("The hidden delta used the already updated {weights}.", weights=series(weights))


def _in_step(symbols: Symbols, lines: Lines) -> Iterator[Mistake]:
    learns = symbols.trace.learns
    backpropagates = learns and symbols.trace.network.backpropagates
    if backpropagates:
        yield _updated_weights(symbols, lines)
    if learns:
        yield from _signs(symbols, lines)
    yield from _other_losses(symbols)
    if backpropagates:
        yield from _wrong_slopes(symbols)
    if backpropagates and symbols.trace.has_neurons:
        yield from hidden_sums(symbols)
    if symbols.trace.has_neurons:
        yield from transposed(symbols, lines)
    slot_of = symbols.trace.network.slot_of
    offsets = [
        symbols.weight(each)
        for each in symbols.all_parameters()
        if slot_of(each)[1].key in ("bias", "threshold")
    ]
    zeros = {each.name: ZERO for each in offsets}
    yield plain("missing_bias", with_symbols(lines, zeros, is_forward))
    yield plain("missing_learning_rate", with_symbols(lines, {symbols.rate.name: ONE}))
    negated = {each.name: -each for each in offsets}
    yield plain("bias_sign", with_symbols(lines, negated, is_forward))
    yield plain("sigmoid_sign", dict(_mirrored_sigmoids(lines)))
    if not symbols.trace.has_neurons:
        yield from _of_layers(symbols)


def _of_layers(symbols: Symbols) -> Iterator[Mistake]:
    for made in [*named_by_layers(symbols), *_inner_slopes(symbols)]:
        mistake, *_ = made.values()
        if not mistake.mixes_up:  # which changes no line
            yield Mistake(mistake.id, mistake.description, changed_lines(symbols, made))


def _mirrored_sigmoids(lines: Lines) -> Iterator[tuple[str, Expr]]:
    """1/(1 + exp(z)) is σ(−z)."""
    for name, (_, right, _) in lines.items():
        if isinstance(right, Call) and right.name == WRITTEN["sigmoid"].symbol:
            yield name, Call(right.name, right.function, -right.parts[0])


def _updated_weights(symbols: Symbols, lines: Lines) -> Mistake:
    """A layer's own gradients come before its update, so only those that it sends on can change."""
    changes: dict[str, Expr] = {}
    if clips(symbols.trace):  # no weight is updated until every gradient is known
        return plain("updated_weights", changes)
    for name, (left, right, _) in lines.items():
        if left.ref and sends_back(left.ref):
            updated = {
                each.name: symbols.new_weight(each.ref)
                for each in right.symbols()
                if each.ref and _is_learnt(symbols, each.ref)
                if each.ref.node not in (left.ref.node, _FIRST_LAYER)
            }
            changes |= with_symbols({name: lines[name]}, updated)
    return plain("updated_weights", changes)


def _is_learnt(symbols: Symbols, ref: Ref) -> bool:
    return ref.role == "parameter" and symbols.sheet.quantity_of(ref).gradient is not None


def _signs(symbols: Symbols, lines: Lines) -> Iterator[Mistake]:
    yield plain("sign", with_symbols(lines, {symbols.rate.name: -symbols.rate}))
    subtracted = {
        symbols.new_weight(each).name: symbols.weight(each) - symbols.update(each)
        for each in symbols.all_parameters()
    }
    yield plain("sign", subtracted)
    negated = {
        name: -right
        for name, (left, right, _) in lines.items()
        if left.ref and (left.ref.role, left.ref.stage) == ("parameter", "gradient")
    }
    yield plain("sign", negated)


def _other_losses(symbols: Symbols) -> Iterator[Mistake]:
    network = symbols.trace.network
    outputs = network.output.units
    if not (symbols.batch.targets.size and network.backpropagates):
        return
    factors = [] if symbols.trace.loss is None else [0.5, 1.0, 1 / outputs, 0.5 / outputs]
    for factor in dict.fromkeys(factors):
        if SquaredError(factor) == network.loss:
            continue
        other = under(symbols, loss=SquaredError(factor))
        formula = other.loss_working.formula()
        if isinstance(network.loss, SquaredError):
            description = phrase("The loss was taken to be {formula}.", formula=formula)
            yield Mistake("loss_scale", description, _loss_lines(other))
        elif factor in (0.5, 1.0):
            description = phrase(
                "These values fit loss: mse, {formula}, and the config's loss is {loss}.",
                formula=formula,
                loss=network.loss.name,
            )
            yield Mistake("other_loss", description, _loss_lines(other))
    if symbols.batch.rows > 1:
        description = phrase("The mean over the batch was taken in place of the sum.")
        if network.batch_mean:
            description = phrase("The sum over the batch was taken in place of the mean.")
        other = under(symbols, batch_mean=not network.batch_mean)
        yield Mistake("loss_scale", description, _loss_lines(other))


def _loss_lines(symbols: Symbols) -> dict[str, Expr]:
    lines = list(loss_equations(symbols))
    for sample in range(symbols.batch.rows):
        lines += output_loss_equations(symbols, sample)
    if symbols.trace.learns:
        for sample in range(symbols.batch.rows):
            lines += delta_equations(symbols, sample)
        if symbols.batch.rows > 1:
            lines += [gradient_equation(symbols, each) for each in symbols.all_parameters()]
    return {line.left.name: line.right for line in lines}


def _wrong_slopes(symbols: Symbols) -> Iterator[Mistake]:
    sheets = symbols.sheet.by_layer
    activations = {
        path: sheet.node.layer.activation
        for path, sheet in sheets.items()
        if sheet.node.layer.has_activation
    }

    def deltas(paths: list[Path], right: Callable[[Ref], Expr]) -> dict[str, Expr]:
        nets = (
            sheets[path].net.entry(place)
            for path in paths
            for sample in range(symbols.batch.rows)
            for place in sheets[path].net.places(sample)
        )
        return {symbols.gradient(net).name: right(net) for net in nets}

    dropped = cache(partial(_before_slope, Gradients(symbols)))

    def of_output(net: Ref) -> Expr:
        activation = activations[net.node]
        out = _activated(symbols, net)
        return dropped(net) * slope_at(activation, out, applied(activation, out))

    def with_net(net: Ref) -> Expr:
        own = symbols.sheet[net]
        return dropped(net) * slope_at(activations[net.node], own, own)

    last = symbols.output.ref.node
    curved = [path for path, activation in activations.items() if not activation.is_linear]
    s_shaped = [path for path in curved if activations[path].can_saturate]
    for paths in choices_of_layers(curved, last):
        yield plain("missing_derivative", deltas(paths, dropped))
    for paths in choices_of_layers(s_shaped, last):
        description = phrase("f′ was taken of the output, in place of the net.")
        yield Mistake("derivative_argument", description, deltas(paths, of_output))
        description = phrase(
            "The net was put where f′'s formula has the output, as in net·(1 - net)."
        )
        yield Mistake("derivative_argument", description, deltas(paths, with_net))


def _activated(symbols: Symbols, net: Ref) -> Symbol:
    """The output before any dropout."""
    before_dropout = net._replace(role="activated")
    has_dropout = before_dropout.array in symbols.sheet.quantities
    return symbols.sheet[before_dropout if has_dropout else net._replace(role="out")]


def _before_slope(gradients: Gradients, net: Ref) -> Expr:
    """± ∂L/∂out, even where the answer key lets the output's slope cancel."""
    symbols = gradients.symbols
    if net.array != gradients.start:
        return gradients.backward.arriving(_activated(symbols, net))
    _, y, t = symbols.output_at(net)
    by_output = symbols.loss_working.by_output(y, t)
    return class_weight(symbols, net.sample) * (
        by_output if symbols.trace.delta_sign > 0 else -by_output
    )


def _inner_slopes(symbols: Symbols) -> Iterator[Made]:
    """The slopes left out of the activations that a layer applies itself, as in a gate."""

    def straightened(quantity: Quantity) -> Formula:
        return lambda *place: _without_activations(quantity.line(place).right)

    for path, sheet in symbols.sheet.by_layer.items():
        formulas = {}
        for quantity in (*sheet.defined.values(), sheet.net):
            if quantity.formula and _has_activation(quantity.line(quantity.places()[0]).right):
                formulas[quantity] = straightened(quantity)
        if formulas:
            name, description, _ = plain("missing_derivative", {})
            yield {path: LayerMistake(name, description, formulas=formulas, only_backward=True)}


def _is_activation(expr: Expr) -> bool:
    return isinstance(expr, Call) and any(expr.name == each.symbol for each in WRITTEN.values())


def _has_activation(expr: Expr) -> bool:
    return _is_activation(expr) or any(map(_has_activation, expr.parts))


def _without_activations(expr: Expr) -> Expr:
    """The same values, through functions whose slope is 1."""
    if not expr.parts:
        return expr
    changed = expr.with_parts(map(_without_activations, expr.parts))
    if isinstance(changed, Call) and _is_activation(changed):
        changed.slope = lambda *_: ONE
    return changed
