"""Each operator can be branched on until a tight claim is proved, and attacked until one fails."""

from pathlib import Path

import numpy as np
import pytest
from modelling import Case, Op, Point, X, build, literal, save


def query(root: Op, centre: float, radius: float, folder: Path, outputs: int = 1) -> Point:
    model, feed = build(Case(root))
    inputs = sum(x.size for x in feed.values())
    return Point(save(model, folder), [centre] * inputs, outputs, radius)


def less(a: Op, b: Op | X) -> Op:
    return Op("Sub", a, b)


def greatest_values(x: Op | X) -> list[tuple[Op, float, float, float]]:
    """A function of x, the centre and radius of a range, and its supremum there."""
    rounded = Op("DequantizeLinear", Op("QuantizeLinear", x, 0.25), 0.25)
    return [
        (less(Op("Log", x), x), 2, 2, -1),
        (less(Op("Sqrt", x), x), 2, 2, 0.25),
        (less(Op("Pow", x, 1.5), Op("Mul", x, x)), 2, 2, 27 / 256),
        (less(Op("Pow", x, 2.0), Op("Pow", x, 4.0)), 0, 2, 0.25),
        (Op("Add", Op("Sin", x), Op("Cos", x)), 0, 10, 2**0.5),
        (Op("Mul", Op("Erf", x), Op("Erf", Op("Neg", x))), 0.5, 2, 0),
        (Op("Min", x, Op("Sub", 1.0, x)), 0, 2, 0.5),
        (less(Op("Floor", x), Op("Round", x)), 0, 3.25, 0),
        (Op("Mul", less(Op("Round", x), x), x), 0.5, 1.75, 0.75),
        (less(rounded, x), 0, 0.0625 * 9, 0.5625),
        (Op("Where", Op("Greater", x, 1.0), Op("Neg", x), Op("Mul", x, x)), 1, 1.5, 1),
    ]


# The mean of many inputs leaves the search no choice but to branch on neurons.
WIDE = Op("ReduceMean", X(20))


@pytest.mark.parametrize(
    ("root", "centre", "radius", "top"), greatest_values(X(1)) + greatest_values(WIDE), ids=repr
)
def test_supremum(root: Op, centre: float, radius: float, top: float, tmp_path: Path) -> None:
    box = query(root, centre, radius, tmp_path)
    assert box.verdict(f"(>= Y_0 {literal(top + 0.01)})", "--no-attack") == "unsat"
    assert box.verdict(f"(>= Y_0 {literal(top - 0.01)})") == "sat"


@pytest.mark.parametrize("kind", ["Sign", "Floor", "Round"])
def test_the_attack_sees_through_jumps(kind: str, tmp_path: Path) -> None:
    # One random point in 2^64 has every element on the top step.
    signs = np.resize(np.array([1, -1], np.float32), 64)
    root = Op("ReduceSum", Op(kind, Op("Mul", X(64), signs)))
    box = query(root, 0, 1.25, tmp_path)
    assert box.verdict("(>= Y_0 64.0)", "--method", "interval") == "sat"


@pytest.mark.parametrize("x", [X(1), WIDE], ids=["inputs", "neurons"])
def test_a_pole_that_only_the_bounds_reach_is_split_away(x: Op | X, tmp_path: Path) -> None:
    positive = Op("Add", less(Op("Abs", x), Op("Relu", x)), 0.1)
    for root in [Op("Reciprocal", positive), Op("Neg", Op("Log", positive))]:
        assert query(root, 0.5, 2, tmp_path).verdict("(>= Y_0 10.5)", "--no-attack") == "unsat"


@pytest.mark.parametrize("kind", ["Log", "Sqrt", "Reciprocal"])
def test_nothing_is_proved_of_a_function_outside_its_domain(kind: str, tmp_path: Path) -> None:
    run = query(Op(kind, X(1)), 0, 1, tmp_path).run("(>= Y_0 5.0)", "--method", "crown")
    assert run.returncode == 0
    assert run.stdout.split()[0] != "unsat"
    assert "nan" not in run.stdout


@pytest.mark.parametrize("length", [3, 40])
@pytest.mark.parametrize("kind", ["Softmax", "LogSoftmax"])
def test_classes_are_compared_by_their_logits(kind: str, length: int, tmp_path: Path) -> None:
    # The first logit leads the second by at least 0.001, and the others may dwarf both.
    weights = np.eye(length, dtype=np.float32) * 30
    weights[1, 1], weights[0, 1] = 0.5, 30
    logits = Op("Gemm", X(1, length), weights, [0.501] + [0.0] * (length - 1))
    box = query(Op(kind, logits), 0, 1, tmp_path, length)
    assert box.bound_verdict("(>= Y_1 Y_0)") == "unsat"
    assert box.verdict("(>= Y_2 Y_0)") == "sat"
    # Neither of these is a comparison of logits.
    near = "(>= (+ Y_1 0.0005) Y_0)" if kind == "Softmax" else "(>= (+ Y_1 0.5) Y_0)"
    assert box.verdict(near) == "sat"
    scaled = "(>= (* 2 Y_1) Y_0)" if kind == "Softmax" else "(>= Y_1 (* 2 Y_0))"
    assert box.verdict(scaled) == "sat"


def test_many_boxes_are_all_covered(tmp_path: Path) -> None:
    def claims(faulty: int | None) -> str:
        parts = []
        for i in range(10_000):
            limit = f"{i}.25" if i == faulty else f"{i}.75"
            parts.append(f"(and (>= X_0 {i}.0) (<= X_0 {i}.5) (>= Y_0 {limit}))")
        return f"(or {' '.join(parts)})"

    region = query(Op("Relu", X(1)), 0, 1e5, tmp_path)
    assert region.verdict(claims(None), "--no-attack") == "unsat"
    assert region.verdict(claims(9876)) == "sat"
    assert region.bound_verdict(claims(9876)) != "unsat"
