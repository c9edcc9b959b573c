"""One step as an answer key."""

from collections.abc import Iterator, Sequence
from itertools import chain

from nnctl.documents import networks
from nnctl.documents.charts import Figure
from nnctl.documents.document import Block, Cell, Grid, Heading, Named, Text, as_given
from nnctl.documents.step.conventions import default_conventions
from nnctl.documents.step.matrix_key import MOST_LAYERS, given_matrices, matrix_blocks, section
from nnctl.documents.step.outputs_after import output_grids
from nnctl.documents.step.step_summary import summary_blocks
from nnctl.explain.names import Parameter
from nnctl.explain.naming import array_name, entry_text
from nnctl.explain.optimizers import optimizer_working
from nnctl.explain.rules import rule_working
from nnctl.explain.symbols import INPUTS, TARGETS, Symbols
from nnctl.explain.trace import Trace
from nnctl.explain.working import held, is_small, write_out
from nnctl.formula.expression import Symbol
from nnctl.formula.ref import Ref
from nnctl.formula.sheet import Quantity
from nnctl.wording import clauses, paragraph, phrase, series


def setting(trace: Trace, *, with_sizes: bool = True) -> Text:
    """The network, the loss and the way of learning, in a few sentences."""
    network = trace.network
    training = trace.run.config.training
    sentences = [
        *([networks.describe(network)] if with_sizes else []),
        *networks.layer_activations(network),
        *networks.definitions(network),
    ]
    if trace.loss is not None and network.backpropagates:
        sentences += _loss_sentences(trace)
    elif trace.is_given_gradient and trace.of is None:
        sentences += _upstream_sentences(trace)
    if training and not network.parameter_count:
        sentences.append(phrase("There is nothing to update."))
    elif training:
        working = optimizer_working if network.backpropagates else rule_working
        sentences.append(working(Symbols(trace)).sentence(training.learning_rate or 0))
        if training.schedule == "cosine":
            sentences.append(phrase("η then falls on a cosine schedule."))
    return Text(paragraph(sentences))


def _loss_sentences(trace: Trace) -> Iterator[str]:
    formula = networks.loss_formula(trace.network)
    rows = trace.batch.rows
    if rows == 1:
        yield phrase("The loss is {formula}.", formula=formula)
    elif trace.network.batch_mean:
        yield phrase(
            "The loss is {formula}, averaged over {rows} samples.", formula=formula, rows=rows
        )
    else:
        yield phrase(
            "The loss is {formula}, summed over {rows} samples.", formula=formula, rows=rows
        )
    if trace.batch.row_weights is not None:
        yield phrase("A sample's loss is multiplied by its class weight c.")
    yield from _penalty_sentences(trace)


def _upstream_sentences(trace: Trace) -> Iterator[str]:
    yield phrase("The gradient of the outputs is given, in place of targets and a loss.")
    if trace.batch.rows > 1 and trace.network.batch_mean:
        yield phrase("The loss is averaged over {rows} samples.", rows=trace.batch.rows)
    yield from _penalty_sentences(trace)


def _penalty_sentences(trace: Trace) -> Iterator[str]:
    training = trace.run.config.training
    if training and training.l2:
        yield phrase("(λ/2)Σw² is added to it, with λ = {l2:.10g}.", l2=training.l2)
    for node in trace.network.nodes:
        if node.layer.l1:
            yield phrase(
                "λΣ|w| over the weights of layer {number} is added to it, with λ = {l1:.10g}.",
                number=node.label,
                l1=node.layer.l1,
            )


def has_matrix_key(symbols: Symbols) -> bool:
    trace = symbols.trace
    return trace.has_neurons and trace.is_in_arrays and len(symbols.layers) <= MOST_LAYERS


def step_blocks(symbols: Symbols) -> list[Block]:
    trace = symbols.trace
    if has_matrix_key(symbols):
        body = matrix_blocks(symbols, given_blocks(symbols))
    elif is_small(trace) and not trace.has_neurons:
        from nnctl.documents.step.array_key import array_blocks

        body = chain(given_blocks(symbols), array_blocks(symbols))
    elif is_small(trace):
        body = _answer_key(symbols)
    else:
        body = summary_blocks(symbols)
    return [setting(trace), *default_conventions(trace), *body]


def _answer_key(symbols: Symbols) -> Iterator[Block]:
    trace = symbols.trace
    working = write_out(symbols)
    held(working, trace)
    yield from given_blocks(symbols)
    yield from step_diagram(symbols)
    yield from section(phrase("Forward pass"), working.forward)
    yield from section(phrase("Loss"), working.loss)
    if not trace.learns:
        return
    if trace.network.backpropagates:
        yield from section(phrase("Deltas"), working.deltas, delta_note(symbols))
    else:
        yield from section(phrase("Margins"), working.deltas)
    yield from section(phrase("Weight updates"), working.updates, update_note(trace))
    yield Heading(phrase("Result"))
    yield result_table(symbols, list(symbols.names.all_parameters()))
    if trace.network.backpropagates:
        yield from output_grids(symbols)
        yield Grid(["loss", "loss_after"], [[trace.loss, trace.loss_after]])


def delta_note(symbols: Symbols) -> str:
    definition = "δ = ∂L/∂net" if symbols.trace.delta_sign > 0 else "δ = -∂L/∂net"
    note = phrase("{definition}, from the output back.", definition=definition)
    if symbols.trace.network.loss.pairs_with:
        note = paragraph(
            [note, phrase("At the output, the activation's slope cancels against the loss's.")]
        )
    return note


def update_note(trace: Trace) -> str:
    return optimizer_working(Symbols(trace)).note()


def given_blocks(
    symbols: Symbols, samples: Grid | None = None, *, with_sizes: bool = True
) -> Iterator[Block]:
    """`samples` stands in for the table of this step's own rows."""
    if not symbols.trace.has_neurons:
        from nnctl.documents.step.array_key import given_arrays

        yield from given_arrays(symbols, samples, with_sizes=with_sizes)
        return
    names = symbols.names
    encoding = symbols.trace.run.dataset.encoding
    if encoding.fields.columns and is_small(symbols.trace):
        meanings = [
            f"{names.unit_name(-1, unit)}: {name}" for unit, name in enumerate(encoding.input_names)
        ]
        for unit in range(symbols.batch.targets.shape[1]):
            meanings.append(f"{names.unit_name(names.last, unit)}: {encoding.output_names[unit]}")
        yield Text(phrase("{meanings}.", meanings=clauses(meanings)), "quiet")
    if has_matrix_key(symbols):
        yield from given_matrices(symbols, samples)
        return
    yield samples or sample_table(symbols)
    if names.notation.weights == "from_to":
        yield _unit_numbers(symbols)
    for index in range(len(symbols.layers)):
        yield networks.weight_table(names, index, lambda each: Named(symbols.weight(each)))


def sample_table(symbols: Symbols) -> Grid:
    trace = symbols.trace
    batch = symbols.batch
    samples, training_rows = trace.run.dataset.splits["train"]
    rows = training_rows[trace.rows]
    columns: dict[str, list[Cell]] = {}
    if batch.rows > 1:
        columns[phrase("sample")] = list(range(1, batch.rows + 1))
    if len(samples) > 1 and samples.lines is None:
        columns[phrase("row")] = (rows + 1).tolist()
    elif len(samples) > 1 and samples.lines is not None:
        columns[phrase("line")] = samples.lines[rows].tolist()
    for quantity in symbols.sheet.quantities.values():
        if quantity.ref == INPUTS or (quantity.ref == TARGETS and trace.of is None):
            for position, values in enumerate(quantity.values.reshape(-1, batch.rows)):
                columns[column_name(symbols, quantity, position)] = list(
                    map(as_given, values.tolist())
                )
    return Grid(list(columns), list(zip(*columns.values(), strict=True)))


def column_name(symbols: Symbols, quantity: Quantity, position: int) -> str:
    """What all the samples call an input or a target, by its place in a flat row."""
    symbol = quantity.flat(position, 0)
    if symbols.trace.has_neurons:
        return symbol.base + symbol.sub
    return array_name(quantity) + entry_text(symbol.identity.indices, quantity.shape)


def _unit_numbers(symbols: Symbols) -> Text:
    names = symbols.names
    sizes = [symbols.layers[0].inputs, *(layer.units for layer in symbols.layers)]
    numbers = [
        phrase(
            "{number} is {unit}",
            number=names.number(index, unit),
            unit=names.unit_name(index, unit),
        )
        for index, size in enumerate(sizes, -1)
        for unit in range(size)
    ]
    text = phrase(
        "A weight is named after the two units that it joins: {numbers}.",
        numbers=series(numbers),
    )
    return Text(text, "quiet")


def unit_notes(symbols: Symbols, layer: int, unit: int, sample: int) -> list[tuple[str, Symbol]]:
    out = symbols.out(layer, unit, sample)
    if layer < 0:
        return [("", out)]
    found = [("net", symbols.net(layer, unit, sample)), ("out", out)]
    if symbols.trace.has_gradients:
        delta = symbols.delta(layer, unit, sample)
        if symbols.trace.is_in_arrays:
            # The working has dZ, which is ∂L/∂Z whichever sign δ has.
            value = 0.0 + symbols.trace.delta_sign * delta.value
            found.append(("dZ", Symbol("dZ", value, name=delta.name)))
        else:
            found.append(("δ", delta))
    return found


def step_diagram(symbols: Symbols) -> Iterator[Figure]:
    trace = symbols.trace
    if not (trace.has_neurons and networks.fits_diagram(trace.network)):
        return

    def notes(layer: int, unit: int) -> list[tuple[str, float]]:
        return [(label, each.value) for label, each in unit_notes(symbols, layer, unit, 0)]

    after = trace.after if trace.learns else None
    chart = networks.diagram(symbols.names, trace.run.dataset.encoding, trace.before, after, notes)
    units = phrase("Each unit carries its values.")
    if trace.batch.rows > 1:
        units = phrase("Each unit carries its values for the first sample.")
    lines = phrase("Each line carries its weight.")
    if trace.learns:
        lines = phrase("Each line carries its weight, before and after the step.")
    yield Figure("network", paragraph([units, lines]), [chart])


def result_table(symbols: Symbols, parameters: Sequence[Parameter | Ref]) -> Grid:
    columns = {
        "grad_w": symbols.gradient,
        "dw": symbols.update,
        "w+": symbols.new_weight,
    }
    if not symbols.trace.network.backpropagates:
        del columns["grad_w"]
    rows: list[list[Cell]] = [
        [
            symbols.weight(each),
            as_given(symbols.weight(each).value),
            *(column(each).value for column in columns.values()),
        ]
        for each in parameters
    ]
    return Grid(["", "w", *columns], rows)
