"""Gradients and weight updates, written out."""

from collections.abc import Iterator

from nnctl.arrays import Array
from nnctl.explain.backward import Gradients
from nnctl.explain.forward import batch_factor
from nnctl.explain.names import Parameter
from nnctl.explain.optimizers import Subject, optimizer_working
from nnctl.explain.rules import rule_working
from nnctl.explain.symbols import Symbols
from nnctl.formula.chain_rule import pulled_back
from nnctl.formula.expression import ZERO, Equation, Expr, Symbol, sgn, total
from nnctl.formula.ref import Ref
from nnctl.wording import phrase


def is_frozen(symbols: Symbols, parameter: Ref | Parameter) -> bool:
    _, slot = symbols.trace.network.slot_of(symbols.ref(parameter))
    return slot.is_frozen


def over_batch(symbols: Symbols, parameter: Ref, shares: Expr) -> Expr:
    """The gradient, from the sum of the samples' shares."""
    _, slot = symbols.trace.network.slot_of(parameter)
    gradient = batch_factor(symbols) * shares
    return (
        penalised(symbols, gradient, symbols.weight(parameter)) if slot.is_penalised else gradient
    )


def penalised(symbols: Symbols, gradient: Expr, weights: Symbol) -> Expr:
    if symbols.l2.value:
        gradient += symbols.l2 * weights
    if l1 := symbols.l1.get(weights.identity.node):
        gradient += l1 * sgn(weights)
    return gradient


def gradient_equation(symbols: Symbols, parameter: Ref | Parameter) -> Equation:
    ref = symbols.ref(parameter)
    left, shares, _ = symbols.kept(Gradients).line(ref)
    return Equation(left, over_batch(symbols, ref, shares))


def update_equations(symbols: Symbols, of: Ref | Parameter) -> Iterator[Equation]:
    """From the gradient, or from the rule, to the new value."""
    parameter = symbols.ref(of)
    update = symbols.update(parameter)
    if is_frozen(symbols, parameter):
        yield Equation(update, ZERO, phrase("frozen"))
    elif symbols.trace.network.backpropagates:
        yield from symbols.kept(optimizer_working).equations(_subject(symbols, parameter))
    else:
        yield Equation(update, _by_rule(symbols, parameter))
    yield Equation(symbols.new_weight(parameter), symbols.weight(parameter) + update)


def _subject(symbols: Symbols, parameter: Ref) -> Subject:
    def state(letter: str, value: float, mark: str) -> Symbol:
        ref = parameter._replace(stage="state", detail=letter, step=-1 if mark else 0)
        return symbols.symbol(ref, value)

    def previous_update(flat: Array) -> Symbol:
        ref = parameter._replace(stage="update", step=-1)
        return symbols.symbol(ref, symbols.read(flat, parameter))

    return Subject(
        symbols.weight(parameter),
        symbols.gradient(parameter),
        symbols.update(parameter),
        lambda flat: symbols.read(flat, parameter),
        state,
        previous_update,
        lambda square: _mixed_gradients(symbols, Parameter.of(parameter), square),
    )


def _mixed_gradients(symbols: Symbols, parameter: Parameter, square: Array) -> Expr:
    """The parameter's row of the square, times the gradients of its unit's weights and bias."""
    sources = [*range(symbols.layers[parameter.layer].inputs), None]
    row = sources.index(parameter.source)
    return total(
        Symbol("P", square[row, column], f"{row + 1},{column + 1}")
        * symbols.gradient(Parameter(parameter.layer, source, parameter.unit))
        for column, source in enumerate(sources)
    )


def _by_rule(symbols: Symbols, parameter: Ref) -> Expr:
    """The rule's signal goes back to the parameter as a δ would."""
    rule = rule_working(symbols)
    weight = symbols.weight(parameter)
    shares = []
    for use in symbols.sheet.uses(weight):
        if signal := rule.signal(*use.left.identity.place):
            shares += pulled_back(signal, use, weight)
    if not shares:
        return ZERO
    return symbols.rate * batch_factor(symbols) * total(shares)
