"""Reading an encoder's ONNX graph: its lower layers, and its table of word pieces."""

import re

import numpy as np
import onnx
from numpy.typing import NDArray

_LAYER_END = re.compile(r"layer\.\d+\.(output\.LayerNorm|output_layer_norm)\.bias$")


def lower_layers(graph: bytes) -> bytes:
    """Return the graph of the first two thirds of the layers, or all of one whose layers are not named as BERT's.

    The top layers of a sentence encoder blur each word into its sentence. Those below tag better, and cost less.
    """
    model = onnx.load_from_string(graph)
    nodes = model.graph.node
    ends = [index for index, node in enumerate(nodes) if any(map(_LAYER_END.search, node.input))]
    if len(ends) < 3:
        return graph
    del nodes[ends[len(ends) * 2 // 3 - 1] + 1 :]
    del model.graph.output[:]
    model.graph.output.add(name=nodes[-1].output[0])
    return model.SerializeToString()


def piece_vectors(graph: bytes, width: int) -> NDArray[np.float32]:
    """Return the main components of each word piece's input vector: the largest table that the graph looks up."""
    model = onnx.load_from_string(graph)
    looked_up = {node.input[0] for node in model.graph.node if node.op_type == "Gather"}
    tables = [table for table in model.graph.initializer if table.name in looked_up and len(table.dims) == 2]
    table = onnx.numpy_helper.to_array(max(tables, key=lambda table: table.dims[0])).astype(np.float32)
    table -= table.mean(axis=0)  # this and the next line also undo a quantised table's offset and scale
    table /= np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9)
    return table @ np.linalg.eigh(table.T @ table)[1][:, -width:]
