"""Prunes the digit classifier, and writes queries about pairs of runs next to this file."""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

FOLDER = Path(__file__).parent


def write_pruned(name: str, share: float) -> None:
    """Sets that share of each layer's weights to zero, smallest first."""
    model = onnx.load(FOLDER.parent / "digits.onnx")
    for tensor in model.graph.initializer:
        weights = numpy_helper.to_array(tensor)
        if weights.ndim == 2:
            kept = np.abs(weights) > np.quantile(np.abs(weights), share)
            tensor.CopyFrom(numpy_helper.from_array(np.where(kept, weights, 0), tensor.name))
    onnx.save(model, FOLDER / f"{name}.onnx")


def write_query(name: str, claim: str, link: str, sizes: tuple[int, int], body: list[str]) -> None:
    inputs, outputs = (f"real [1, {size}]" for size in sizes)
    lines = [
        f"; {claim}",
        "; The assertions describe a violation, so unsat proves the claim.",
        "(vnnlib-version <2.0>)",
        f"(declare-network f (declare-input X {inputs}) (declare-output Y {outputs}))",
        f"(declare-network g ({link} f) (declare-input U {inputs}) (declare-output V {outputs}))",
        *(f"(assert {assertion})" for assertion in body),
    ]
    (FOLDER / f"{name}.vnnlib").write_text("\n".join(lines) + "\n")


def write_equivalence(radius: float, tolerance: float) -> None:
    image = np.loadtxt(FOLDER.parent / "digits.csv", delimiter=",")[3, 1:] / 16
    body = [
        f"(and (>= X[0,{i}] {max(pixel - radius, 0):.4f}) "
        f"(<= X[0,{i}] {min(pixel + radius, 1):.4f}) (== X[0,{i}] U[0,{i}]))"
        for i, pixel in enumerate(image)
    ]
    far = "".join(
        f"\n  (>= (- Y[0,{j}] V[0,{j}]) {tolerance}) (>= (- V[0,{j}] Y[0,{j}]) {tolerance})"
        for j in range(10)
    )
    claim = f"Within {radius} of one image, the two networks' scores differ by under {tolerance}."
    write_query("equivalent", claim, "isomorphic-to", (64, 10), [*body, f"(or{far})"])


def write_monotonicity(name: str, box: list[tuple[int, int]]) -> None:
    body = [
        f"(and (>= X[0,{i}] {low:.1f}) ({'==' if i else '<='} X[0,{i}] U[0,{i}]) "
        f"(<= U[0,{i}] {high:.1f}))"
        for i, (low, high) in enumerate(box)
    ]
    claim = (
        "In this region, a longer gap never lowers the acceleration."
        "\n; The inputs are the gap (m), the speed (m/s) and the closing speed (m/s)."
    )
    write_query(name, claim, "equal-to", (3, 1), [*body, "(> Y[0,0] V[0,0])"])


if __name__ == "__main__":
    write_pruned("digits_pruned", 0.2)
    write_pruned("digits_overpruned", 0.4)
    write_equivalence(0.2, 1.2)
    write_monotonicity("monotone", [(0, 100), (20, 30), (-1, 2)])
    write_monotonicity("not_monotone", [(0, 100), (20, 40), (-10, 10)])
