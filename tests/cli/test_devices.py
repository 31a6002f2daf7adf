"""The GPU's code path, with its kernels on the host, and what happens without a GPU."""

import csv
import subprocess
from pathlib import Path

import pytest
from command import CASES, CINCH, EXAMPLES, ROOT, cinch, verdict_of
from test_cases import ROWS, check_case

DIGITS = EXAMPLES / "digits.onnx"
ROBUST = EXAMPLES / "digits_robust.vnnlib"
DATA = ["--data", EXAMPLES / "digits.csv", "--scale", 16, "--rows", "0:3"]
COMMANDS = {
    "verify": [DIGITS, ROBUST],
    "bounds": [DIGITS, ROBUST, "--method", "dual"],
    "tighten": [EXAMPLES / "cruise.onnx", EXAMPLES / "cruise_closing.vnnlib"],
    "robust": [DIGITS, *DATA, "--eps", "1/16"],
    "radius": [DIGITS, *DATA, "--max-eps", "1/32", "--norm", 2],
    "batch": [EXAMPLES / "instances.csv", "--out", "results"],
}


def emulated(*arguments):
    script = ROOT / "tests/backend/on_device.sh"
    command = [script, Path(CINCH).parents[1], "emulated", CINCH, *arguments, "--device=emulated"]
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, timeout=120, check=False
    )


@pytest.mark.parametrize("row", ROWS, ids=[row["vnnlib"] for row in ROWS])
def test_case(row):
    check_case(row, emulated, [])


def test_proofs_alone_leave_counterexamples_alone():
    for row in [row for row in ROWS if row["expected"] == "sat"][::4]:
        run = emulated("verify", CASES / row["onnx"], CASES / row["vnnlib"], "--no-attack")
        assert verdict_of(run) == "sat", row["why"]


def test_data_sets_and_lists_get_the_same_verdicts(tmp_path):
    for name in ("robust", "batch"):
        tables = []
        for runner in (cinch, emulated):
            folder = tmp_path / name / runner.__name__
            folder.mkdir(parents=True)
            table = folder / "results.csv"
            if name == "batch":
                run = runner(name, COMMANDS[name][0], "--out", folder)
            else:
                run = runner(name, *COMMANDS[name], "--csv", table)
            assert run.returncode == 0, run.stderr
            rows = csv.DictReader(table.read_text().splitlines())
            tables.append([row["result"] for row in rows])
        assert tables[0] == tables[1]
        assert len(tables[0]) >= 3


@pytest.mark.parametrize("name", ["bounds", "tighten", "radius"])
def test_other_commands_run(name):
    run = emulated(name, *COMMANDS[name])
    assert run.returncode == 0, run.stderr
    assert run.stdout


@pytest.mark.parametrize("name", COMMANDS)
def test_no_gpu_is_an_error(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    run = cinch(name, *COMMANDS[name], "--device", "cuda")
    assert (run.returncode, run.stdout) == (1, "")
    assert "no usable GPU: " in run.stderr


@pytest.mark.parametrize("device", ["gpu", "cuda:", "cuda:x", "cuda:-1", "../cuda", "cpu:0", ""])
def test_unknown_device(device):
    run = cinch("verify", DIGITS, ROBUST, "--device", device)
    assert (run.returncode, run.stdout) == (1, "")
    assert "must be cpu, cuda or cuda:N" in run.stderr
