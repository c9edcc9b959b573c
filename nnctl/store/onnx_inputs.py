"""The encoding as ONNX nodes: from cells to the network's inputs."""

import numpy as np

from nnctl.data.encoding.encoding import Encoding
from nnctl.data.encoding.transform import OnnxCells
from nnctl.data.encoding.words import WORDS_OPSET
from nnctl.store.onnx_cells import cell_nodes
from nnctl.store.onnx_graph import Graph
from nnctl.training.model import Model

_OPSET = 17


def input_nodes(graph: Graph, model: Model) -> str:
    if model.config.model.takes_tokens:
        return cell_nodes(graph, model)  # a missing token is not filled in
    encoding = model.encoding
    cells = OnnxCells(model.config.data, encoding.fields, encoding.known_labels, encoding.spellings)
    if encoding.scaled_numbers.width:
        cells = encoding.scaled_numbers.with_nodes(graph, cells, cell_nodes(graph, model))
    parts = [part for _, each in encoding.transforms for part in each.export(graph, cells)]
    return graph.add("Concat", *(graph.cast(part, np.float32) for part in parts), axis=1)


def opset_of(encoding: Encoding) -> int:
    return WORDS_OPSET if encoding.words else _OPSET
