"""A network's sizes: a table, and then each layer's working."""

from collections.abc import Iterator, Sequence

from nnctl.documents.arrays import shape_text
from nnctl.documents.document import Block, Cell, Equations, Grid, Heading, Text
from nnctl.documents.layer_settings import layer_settings
from nnctl.documents.terms import term
from nnctl.explain.sizes import LayerSizes, NetworkSizes
from nnctl.formula.expression import Equation, Symbol
from nnctl.wording import deferred, paragraph, phrase, plural

# Enough that no size is rounded.
WHOLE_DIGITS = 17
_AXIS_NOTES = {
    1: deferred("N is the length of a vector."),
    2: deferred("T is a sequence's steps, and D its features."),
    3: deferred("C, H and W are an image's channels, height and width."),
}


def size_blocks(sizes: NetworkSizes) -> Iterator[Block]:
    layers = sorted(sizes.all_layers, key=lambda each: each.node.path)
    yield _table(sizes, layers)
    yield Text(
        plural(
            sizes.parameter_count,
            "The network has {count:,} parameter.",
            "The network has {count:,} parameters.",
        )
    )
    yield Text(paragraph(size_notes(sizes)), "quiet")
    for layer in sizes.all_layers:
        node = layer.node
        yield Heading(
            phrase("Layer {number} ({kind})", number=node.label, kind=term(node.layer.name))
        )
        if settings := layer_settings(node.layer):
            yield Text(settings, "quiet")
        yield Equations(list(_lines(layer, _is_square(sizes))))
    yield Heading(phrase("All layers"))
    yield Equations([sizes.parameters])


def _lengths(symbols: Sequence[Symbol]) -> str:
    return shape_text([round(each.value) for each in symbols])


def _table(sizes: NetworkSizes, layers: Sequence[LayerSizes]) -> Grid:
    header = [phrase("layer"), phrase("kind"), phrase("output shape"), phrase("parameters")]
    rows: list[list[Cell]] = [["0", phrase("input"), _lengths(sizes.inputs.shape), None, None]]
    for each in layers:
        layer = each.node.layer
        field = _lengths([line.left for line in each.field])
        shape = shape_text(layer.out_shape)
        rows.append([each.node.label, term(layer.name), shape, layer.parameter_count, field])
    if any(each.field for each in layers):
        return Grid([*header, phrase("receptive field")], rows)
    return Grid(header, [row[:-1] for row in rows])


def _is_square(sizes: NetworkSizes) -> bool:
    """Whether every receptive field is worked alike down and across."""
    pairs = (lines for layer in sizes.all_layers for lines in (layer.field, layer.jump))
    return all(len({line.left.value for line in lines}) < 2 for lines in pairs)


def size_notes(sizes: NetworkSizes) -> Iterator[str]:
    layers = sizes.all_layers
    yield phrase("A letter is followed by its layer's number, and P counts parameters.")
    axes = {len(sizes.inputs.shape), *(len(each.shape) for each in layers)}
    yield from (phrase(_AXIS_NOTES[count]) for count in sorted(axes, reverse=True))
    conventions = (each for layer in layers for each in layer.node.layer.size_conventions())
    yield from dict.fromkeys(conventions)
    if any(each.field for each in layers):
        yield phrase(
            "r is the receptive field: the span of the input, padding included, that one output "
            "depends on. j is the jump between neighbouring outputs. Both start at 1."
        )
        if len(sizes.inputs.fields) > 1 and _is_square(sizes):
            yield phrase("They are the same across as down.")


def _lines(layer: LayerSizes, is_square: bool) -> Iterator[Equation]:
    axes = 1 if is_square else None
    groups = {
        phrase("shape"): layer.shape,
        phrase("parameters"): [layer.parameters],
        phrase("receptive field"): [*layer.field[:axes], *layer.jump[:axes]],
    }
    for remark, lines in groups.items():
        yield from (line._replace(remark=remark) for line in lines[:1])
        yield from lines[1:]
