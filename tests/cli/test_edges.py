"""Answers that are right only if the last digit is."""

import json
import re
from decimal import Decimal

import numpy as np
import pytest
from command import cinch
from models import write_dense


def question(folder, low, high, condition):
    """About the ReLU of one input."""
    layer = (np.ones((1, 1)), np.zeros(1))
    prop = folder / "property.vnnlib"
    prop.write_text(
        "(declare-const X_0 Real) (declare-const Y_0 Real)"
        f"(assert (>= X_0 {low})) (assert (<= X_0 {high})) (assert {condition})"
    )
    return write_dense(folder / "model.onnx", [layer, layer], [1, 1]), prop


@pytest.mark.parametrize("options", [["--method", "interval-network"], ["--weight-rel", "1e-12"]])
def test_a_thin_witness_is_widened(options, tmp_path):
    # The centre of the box is a counterexample with no margin.
    files = question(tmp_path, 0, 1, "(>= Y_0 0.5)")
    answer = json.loads(cinch("verify", *files, *options, "--no-attack", "--json").stdout)
    assert answer["witness"]["outputs"][0] > 0.501


def test_printed_bounds_hold_as_exact_decimals(tmp_path):
    # The double nearest 0.3 is below it, and that nearest 0.4 is above it.
    low, high = Decimal.from_float(0.3), Decimal.from_float(0.4)
    text = cinch("tighten", *question(tmp_path, low, high, "(>= Y_0 0)")).stdout
    lower, upper = map(Decimal, re.search(r"X_0 +\[(\S+), (\S+)\]", text).groups())
    assert low - Decimal("2e-6") < lower <= low
    assert high <= upper < high + Decimal("2e-6")
