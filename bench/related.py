"""Times proofs that a changed ACAS Xu network stays near the original.

    related.py FOLDER

FOLDER is VNN-COMP's acasxu benchmark. To bound each network alone, the copy ends in two negations,
which change nothing but keep its nodes from being paired.
"""

import argparse
import gzip
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from interval_networks import answer
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
REGIONS = {
    "property 1": [(0.6, 0.6799), (-0.5, 0.5), (-0.5, 0.5), (0.45, 0.5), (-0.5, -0.45)],
    "property 3": [(-0.3035, -0.2986), (-0.00955, 0.00955), (0.4934, 0.5), (0.3, 0.5), (0.3, 0.5)],
}
CHANGES: dict[str, Callable[[Array], Array]] = {
    "its weights in float16": lambda w: w.astype(np.float16).astype(np.float32),
    "a tenth pruned": lambda w: np.where(np.abs(w) > np.quantile(np.abs(w), 0.1), w, 0),
}
LIMITS = {"its weights in float16": 0.005, "a tenth pruned": 0.02}


def write_copy(original: bytes, change: Callable[[Array], Array], apart: bool, path: Path) -> None:
    model = onnx.load_from_string(original)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 2:
            changed = change(numpy_helper.to_array(tensor))
            tensor.CopyFrom(numpy_helper.from_array(changed, tensor.name))
    output = model.graph.output[0]
    for _ in range(2 if apart else 0):
        model.graph.node.append(helper.make_node("Neg", [output.name], [output.name + "_"]))
        output.name += "_"
    onnx.save(model, path)


def query(box: list[tuple[float, float]], limit: float) -> str:
    networks = [
        f"(declare-network {n} (declare-input {x} real [5]) (declare-output {y} real [5]))"
        for n, x, y in [("f", "X", "Y"), ("g", "U", "V")]
    ]
    inputs = [
        f"(assert (and (>= X[{i}] {low}) (<= X[{i}] {high}) (== X[{i}] U[{i}])))"
        for i, (low, high) in enumerate(box)
    ]
    far = [
        f"(>= (- {a}[{j}] {b}[{j}]) {limit})"
        for j in range(5)
        for a, b in zip("YV", "VY", strict=True)
    ]
    return "\n".join(["(vnnlib-version <2.0>)", *networks, *inputs, "(assert (or", *far, "))"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cinch", default="build/bin/cinch")
    parser.add_argument("--timeout", default=10)
    arguments = parser.parse_args()
    network = next(arguments.folder.glob("onnx/ACASXU_run2a_2_1_*"))
    stored = network.read_bytes()
    original = gzip.decompress(stored) if network.suffix == ".gz" else stored
    with tempfile.TemporaryDirectory() as folder:
        copy, prop = Path(folder) / "copy.onnx", Path(folder) / "query.vnnlib"
        options = [f"--network=f={network}", f"--network=g={copy}", "--threads=1", "--json"]
        for name, change in CHANGES.items():
            for region, box in REGIONS.items():
                prop.write_text(query(box, LIMITS[name]))
                cells = [name, region, str(LIMITS[name])]
                for apart in (True, False):
                    write_copy(original, change, apart, copy)
                    run = answer(
                        arguments.cinch, "verify", prop, *options, "--timeout", arguments.timeout
                    )
                    cells.append(
                        f"{run['verdict']}, {run['seconds']:.2f} s, {run['subproblems']:,} boxes"
                    )
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
