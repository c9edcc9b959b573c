"""All that a student needs to work out a network's sizes, and none of the sizes."""

import re
from collections.abc import Iterable, Iterator

from nnctl.classroom.size_lines import SizeLines, size_name
from nnctl.documents.document import Block, Cell, Grid, Text
from nnctl.documents.layer_settings import layer_settings
from nnctl.documents.terms import term
from nnctl.layers.typed_arrays import shape_text
from nnctl.wording import deferred, paragraph, phrase

_MEANINGS = {
    "shape": deferred("the shape of layer {number}'s output"),
    "parameters": deferred("the number of parameters in layer {number}"),
    "field": deferred("the receptive field of layer {number}'s output"),
    "jump": deferred("the jump between layer {number}'s outputs"),
}
_ORDERS = {
    2: deferred("A sequence's shape is steps × features."),
    3: deferred("An image's shape is channels × height × width."),
}


def meaning(question: str) -> str:
    kind, number = re.split("(?<=[a-z])(?![a-z])", question)
    if not number:
        return phrase("the number of parameters in the whole network")
    return phrase(_MEANINGS[kind], number=number)


def size_form() -> str:
    return phrase("Write a count as a whole number, and a shape as in 8×5×5.")


def size_task_blocks(lines: SizeLines, asked: Iterable[str]) -> Iterator[Block]:
    nodes = sorted((each.node for each in lines.sizes.all_layers), key=lambda node: node.path)
    shape = nodes[0].layer.in_shape
    rows: list[list[Cell]] = [["0", phrase("input"), shape_text(shape)]]
    rows += [[node.label, term(node.layer.name), layer_settings(node.layer)] for node in nodes]
    yield Grid([phrase("layer"), phrase("kind"), ""], rows)
    sentences = [phrase(_ORDERS[len(shape)])] if len(shape) in _ORDERS else []
    if lines.exact_divisions:
        sentences.append(phrase("A padding is added on each side, and sizes are rounded down."))
    if any(node.inner for node in nodes):
        sentences.append(phrase("Layer 2.1 would be the first inside layer 2, and counts in it."))
    kinds = {re.sub("[^a-z]", "", name) for name in asked if size_name(name)}
    if "parameters" in kinds:
        sentences.append(phrase("Count all that is learnt, biases included."))
    if kinds & {"field", "jump"}:
        sentences.append(
            phrase(
                "A receptive field is the span of the input, padding included, that one output "
                "depends on. The jump is how far it moves between neighbouring outputs."
            )
        )
    yield Text(paragraph([*sentences, size_form()]))
