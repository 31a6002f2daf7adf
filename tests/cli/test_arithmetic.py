"""Every command that solves takes `--arithmetic`, and says which arithmetic its answer covers."""

import json

import pytest
from command import EXAMPLES, cinch

DIGITS = EXAMPLES / "digits.onnx"
ROBUST = EXAMPLES / "digits_robust.vnnlib"
CRUISE = [EXAMPLES / "cruise.onnx", EXAMPLES / "cruise_brakes.vnnlib"]
DATA = [DIGITS, "--data", EXAMPLES / "digits.csv", "--scale", 16, "--rows", "0:2"]


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["verify", DIGITS, ROBUST], "arithmetic"),
        (["verify", DIGITS, ROBUST, "--weight-rel", 1e-4], "arithmetic"),
        (["verify", *CRUISE, "--method", "interval-network"], "arithmetic"),
        (["bounds", *CRUISE], "arithmetic"),
        (["tighten", *CRUISE], "arithmetic"),
        (["robust", *DATA, "--eps", 0.01], "proof_arithmetic"),
        (["radius", *DATA, "--max-eps", 0.01], "proof_arithmetic"),
    ],
)
def test_the_answer_names_its_arithmetic(arguments, key):
    for choice, name in [("real", "real"), ("float", "float32")]:
        answer = json.loads(cinch(*arguments, "--arithmetic", choice, "--json").stdout)
        assert answer[key] == name
        assert answer.get("verdict", "unsat") == "unsat"


@pytest.mark.parametrize("command", ["bounds", "tighten"])
def test_ranges_widen(command, tmp_path):
    def ranges(choice):
        prop = EXAMPLES / "cruise_closing.vnnlib"
        quick = ["--method", "crown"] if command == "bounds" else ["--rounds", 0]
        answer = json.loads(
            cinch(command, CRUISE[0], prop, *quick, "--arithmetic", choice, "--json").stdout
        )
        if command == "bounds":
            return [(y["lower"], y["upper"]) for y in answer["outputs"]]
        return answer["clauses"][0]["layers"][0]["before"]

    for real, rounded in zip(ranges("real"), ranges("float"), strict=True):
        assert rounded[0] < real[0] <= real[1] < rounded[1]


def test_a_batch_does_not_resume_in_another_arithmetic(tmp_path):
    batch = ["batch", EXAMPLES / "instances.csv", "--out", tmp_path, "--json"]
    assert json.loads(cinch(*batch, "--arithmetic", "float").stdout)["arithmetic"] == "float"
    run = cinch(*batch, "--resume")
    assert (run.returncode, run.stdout) == (1, "")


def test_an_unknown_arithmetic_is_refused():
    run = cinch("verify", DIGITS, ROBUST, "--arithmetic", "half")
    assert run.returncode != 0
    assert "real or float" in run.stderr
