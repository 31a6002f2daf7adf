"""Small queries with known answers, each aimed at one way of being wrong."""

import csv

import pytest
from command import CASES, EXAMPLES, check_witness, cinch, verdict_of

ROWS = list(csv.DictReader((CASES / "expected.csv").read_text().splitlines()))


def check_case(row, runner, options):
    model, prop, expected = CASES / row["onnx"], CASES / row["vnnlib"], row["expected"]
    run = runner("verify", model, prop, "--timeout", 2 if expected == "not-unsat" else 30, *options)
    if expected == "error":
        assert (run.returncode, run.stdout) == (1, "")
        assert model.name in run.stderr or prop.name in run.stderr
    elif expected == "not-unsat":
        assert verdict_of(run) in ("sat", "unknown", "timed-out"), row["why"]
    else:
        assert verdict_of(run) == expected, row["why"]
        if expected == "sat":
            check_witness(model, prop, run)


@pytest.mark.parametrize("options", [[], ["--no-attack"]], ids=["attack", "no-attack"])
@pytest.mark.parametrize("row", ROWS, ids=[row["vnnlib"] for row in ROWS])
def test_case(row: dict[str, str], options: list[str]) -> None:
    check_case(row, cinch, options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("digits_robust", "unsat"),
        ("digits_fragile", "sat"),
        ("cruise_brakes", "unsat"),
        ("cruise_closing", "sat"),
    ],
)
def test_example(name: str, expected: str) -> None:
    model, prop = EXAMPLES / f"{name.partition('_')[0]}.onnx", EXAMPLES / f"{name}.vnnlib"
    run = cinch("verify", model, prop)
    assert verdict_of(run) == expected
    if expected == "sat":
        check_witness(model, prop, run)
