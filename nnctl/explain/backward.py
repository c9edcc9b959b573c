"""The backward pass, written out by differentiating the layers' forward lines."""

from collections.abc import Iterator

from nnctl.explain.forward import class_weight, output_loss_equations
from nnctl.explain.symbols import Symbols
from nnctl.formula.chain_rule import Backward
from nnctl.formula.expression import ONE, ZERO, Equation, Expr, Symbol, total
from nnctl.formula.ref import Ref


def gives_delta_directly(symbols: Symbols, index: int) -> bool:
    """Whether this is an output whose slope cancels against the loss's."""
    return index == len(symbols.layers) - 1 and symbols.trace.network.loss.pairs_with is not None


class Gradients:
    """Each value's gradient, from those of the values that use it.

    Textbooks give a neuron one line, δ. With `through_outputs`, ∂L/∂out has a line too.
    """

    def __init__(self, symbols: Symbols, *, through_outputs: bool = False) -> None:
        trace = symbols.trace
        self.symbols = symbols
        self.sign = trace.delta_sign
        self.through_outputs = through_outputs or not trace.has_neurons
        self.backward = Backward(symbols.sheet.uses, self._arriving, self._into_whole)
        last = len(symbols.layers) - 1
        # Where the loss's own derivative starts the pass.
        self.start = Ref("net" if gives_delta_directly(symbols, last) else "out", (last,))
        self._lines: dict[Ref, Equation] = {}

    def has_line(self, ref: Ref) -> bool:
        if ref.role == "out" and not self.through_outputs:
            return False
        return self.symbols.sheet.quantity_of(ref).gradient is not None

    def error(self, ref: Ref, sign: int = 1) -> Expr:
        """± the loss's derivative, for an entry of `start`."""
        symbols = self.symbols
        if symbols.trace.of is not None:
            return ONE if ref == symbols.loss.ref else ZERO
        if symbols.trace.is_given_gradient:
            return symbols.gradient(ref)
        _, y, t = symbols.output_at(ref)
        difference = y - t if sign > 0 else t - y
        return class_weight(symbols, ref.sample) * symbols.loss_working.derivative(difference)

    def _arriving(self, value: Symbol) -> Expr | None:
        """With the sign that the notation gives δ."""
        ref = value.identity
        if self.has_line(ref):
            gradient = self.symbols.gradient(ref)
            return gradient if ref.role == "net" or self.sign > 0 else -gradient
        return self.error(ref, self.sign) if ref.array == self.start else None

    def _into_whole(self, value: Symbol) -> Expr:
        """What arrives at a softmax is called u, unless it has a line already."""
        ref = value.identity
        if self.symbols.trace.has_neurons or not self.has_line(ref):
            worked = self.backward.arriving(value).evaluate()
            return self.symbols.symbol(ref.at("arriving"), self._engines(ref, worked))
        return self.backward.arriving(value)

    def _engines(self, ref: Ref, otherwise: float) -> float:
        """The engine's own number for u."""
        if ref.role not in ("activated", "out"):
            return otherwise
        if ref.array == self.start:
            arriving = self.symbols.trace.output_gradient
        else:
            arriving = self.symbols.trace.values_at(ref.node).upstream
        return self.sign * arriving[0].item(ref.place)

    def line(self, ref: Ref) -> Equation:
        if ref not in self._lines:
            self._lines[ref] = self._written(ref)
        return self._lines[ref]

    def _written(self, ref: Ref) -> Equation:
        symbols = self.symbols
        left = symbols.gradient(ref)
        if ref.array == self.start:
            return Equation(left, self.error(ref, self.sign if ref.role == "net" else 1))
        if ref.array == symbols.output.ref:
            _, y, t = symbols.output_at(ref)
            by_output = symbols.loss_working.by_output(y, t)
            return Equation(left, class_weight(symbols, ref.sample) * by_output)
        right = self.backward.formula(symbols.sheet[ref])
        return Equation(left, right if ref.role == "net" or self.sign > 0 else -right)

    def lines_into_wholes(self, ref: Ref) -> Iterator[Equation]:
        """The lines of u that this value's gradient needs."""
        if ref.array == self.start:
            return
        for use in self.symbols.sheet.uses(self.symbols.sheet[ref]):
            for output in use.right.whole.outputs if use.right.whole else ():
                left = self._into_whole(output)
                if isinstance(left, Symbol) and left.identity.stage == "arriving":
                    yield Equation(left, self.backward.arriving(output))

    def lines(self, sample: int) -> Iterator[Equation]:
        """For one sample, from the loss back. What the samples share comes with the first."""
        done: set[str] = set()
        for ref in self._in_order(sample):
            for line in (*self.lines_into_wholes(ref), self.line(ref)):
                if line.left.name not in done:
                    done.add(line.left.name)
                    yield line

    def _in_order(self, sample: int) -> Iterator[Ref]:
        """A quantity at a time, from the last that was defined."""
        sheet = self.symbols.sheet
        trace = self.symbols.trace
        is_given = trace.is_given_gradient and trace.of is None
        skips_output = self.start.role == "net" or is_given
        for quantity in reversed(sheet.quantities.values()):
            is_skipped = skips_output and quantity is self.symbols.output
            is_skipped |= sample > 0 and not quantity.by_sample
            if quantity.formula and self.has_line(quantity.ref) and not is_skipped:
                yield from map(quantity.entry, quantity.places(sample))


def delta_equations(
    symbols: Symbols, sample: int, *, through_gradients: bool = False
) -> Iterator[Equation]:
    # In matrix form dA is always a line of its own, and a student's dZ follows from it.
    through_outputs = through_gradients or symbols.trace.is_in_arrays
    if through_outputs and symbols.trace.has_neurons:
        return Gradients(symbols, through_outputs=True).lines(sample)
    return symbols.kept(Gradients).lines(sample)


def inner_gradient_equations(symbols: Symbols, sample: int) -> Iterator[Equation]:
    """Of the hidden layers' outputs, from the top down, and then of the inputs."""
    gradients = symbols.kept(Gradients)
    for quantity in reversed(symbols.sheet.quantities.values()):
        is_inner = quantity.ref.role in ("input", "out") and quantity is not symbols.output
        if is_inner and quantity.gradient is not None:
            yield from (gradients.line(quantity.entry(each)) for each in quantity.places(sample))


def output_gradient_equations(symbols: Symbols, sample: int) -> Iterator[Equation]:
    if symbols.trace.is_given_gradient:
        return
    gradients = symbols.kept(Gradients)
    for place in symbols.output.places(sample):
        yield gradients.line(symbols.output.entry(place))


def side_equations(symbols: Symbols) -> Iterator[Equation]:
    """Lines that an answer key leaves out, and a student may still be asked for."""
    for sample in range(symbols.batch.rows):
        if symbols.trace.has_gradients:
            yield from output_gradient_equations(symbols, sample)
            yield from inner_gradient_equations(symbols, sample)
        yield from output_loss_equations(symbols, sample)


def long_way_equations(symbols: Symbols) -> Iterator[Equation]:
    """The loss and the deltas as lecture notes reach them: through those side lines."""
    samples = range(symbols.batch.rows)
    for sample in samples:
        if shares := list(output_loss_equations(symbols, sample)):
            yield from shares
            yield Equation(symbols.row_loss(sample), total(line.left for line in shares))
    if symbols.trace.has_gradients:
        for sample in samples:
            yield from delta_equations(symbols, sample, through_gradients=True)
