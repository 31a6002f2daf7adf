"""Small models to ask questions about, and onnxruntime to answer for them."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from command import parse
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
Layers = list[tuple[Array, Array]]


def write_dense(path: Path, layers: Layers, shape: list[int], last: str | None = None) -> Path:
    """Flatten, then `x @ weight + bias` with a Relu between each two, then the operator `last`."""
    nodes, constants, value = [helper.make_node("Flatten", ["input"], ["flat"])], [], "flat"
    for i, (weight, bias) in enumerate(layers):
        if i > 0:
            nodes.append(helper.make_node("Relu", [value], [value := f"relu{i}"]))
        constants.append(numpy_helper.from_array(weight.astype(np.float32), f"w{i}"))
        constants.append(numpy_helper.from_array(bias.astype(np.float32), f"b{i}"))
        nodes.append(helper.make_node("Gemm", [value, f"w{i}", f"b{i}"], [value := f"dense{i}"]))
    if last:
        nodes.append(helper.make_node(last, [value], [value := "output"]))
    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, shape)
    result = helper.make_tensor_value_info(value, TensorProto.FLOAT, [1, len(layers[-1][1])])
    graph = helper.make_graph(nodes, "dense", [source], [result], constants)
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)
    return path


def write_model(path: Path, text: str) -> Path:
    """A graph in ONNX's textual syntax, from its inputs on."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 17]> net {text}')
    onnx.save(model, path)
    return path


def random_layers(random: np.random.Generator, sizes: list[int]) -> Layers:
    def draw(*shape: int) -> Array:
        return random.normal(size=shape).astype(np.float32).astype(np.float64)

    return [(draw(sizes[i], sizes[i + 1]), draw(sizes[i + 1]) / 4) for i in range(len(sizes) - 1)]


def layers_of(path: Path) -> Layers:
    arrays = [numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def forward(layers: Layers, points: Array) -> Array:
    for i, (weight, bias) in enumerate(layers):
        points = (np.maximum(points, 0) if i > 0 else points) @ weight + bias
    return points


def replay(model: Path, result_file: Path) -> tuple[Array, Array]:
    """The inputs of a witness, and onnxruntime's outputs on them."""
    verdict, pairs = parse(result_file.read_text())
    assert verdict == "sat"
    session = onnxruntime.InferenceSession(model)
    tensor = session.get_inputs()[0]
    inputs = np.array([float(value) for _, value in pairs[: math.prod(tensor.shape)]])
    assert np.array_equal(inputs, inputs.astype(np.float32))
    feed = {tensor.name: inputs.astype(np.float32).reshape(tensor.shape)}
    return inputs, session.run(None, feed)[0].ravel()
