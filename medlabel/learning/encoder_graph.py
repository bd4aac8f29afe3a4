"""Cutting an encoder's ONNX graph down to its lower layers."""

import re

import onnx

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
