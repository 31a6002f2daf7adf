"""Networks and queries that the tests of the package share."""

import csv
from pathlib import Path

import numpy as np
import onnxruntime
from command import CASES, EXAMPLES
from models import random_layers, write_dense

import cinch

CRUISE = EXAMPLES / "cruise.onnx"
DIGITS = EXAMPLES / "digits.onnx"


def dense(folder: Path, sizes: list[int], seed: int = 0) -> cinch.Network:
    layers = random_layers(np.random.default_rng(seed), sizes)
    return cinch.load(write_dense(folder / "dense.onnx", layers, [1, sizes[0]]))


def in_onnxruntime(path, inputs):
    session = onnxruntime.InferenceSession(path)
    tensor = session.get_inputs()[0]
    return session.run(None, {tensor.name: inputs.reshape(tensor.shape)})[0].ravel()


def digits(count: int):
    table = np.loadtxt(EXAMPLES / "digits.csv", delimiter=",")[:count]
    return table[:, 1:], table[:, 0].astype(int)


def decided_cases():
    with (CASES / "expected.csv").open() as file:
        rows = [list(row.values())[:3] for row in csv.DictReader(file)]
    return [
        (CASES / a, CASES / b, verdict) for a, b, verdict in rows if verdict in ("sat", "unsat")
    ]


def endless(folder: Path):
    """A network, assumptions and a true claim that take hours."""
    net = dense(folder, [14, 100, 100, 100, 100, 1])
    return net, [net.input >= -1, net.input <= 1], net.output <= 50_000
