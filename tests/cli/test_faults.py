"""Input past the limits, a full disk, a closed pipe and exhausted memory."""

import gzip
import os
import resource
import subprocess

import numpy as np
import pytest
from command import CINCH, EXAMPLES, cinch
from models import random_layers, write_dense, write_model

MODEL = EXAMPLES / "digits.onnx"
FRAGILE = ["verify", MODEL, EXAMPLES / "digits_fragile.vnnlib"]


def limited(kind, size, *arguments, stdout=subprocess.PIPE):
    return subprocess.run(
        [CINCH, *arguments],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=60,
        check=False,
        preexec_fn=lambda: resource.setrlimit(kind, (size, size)),
    )


def assert_error(run, message):
    assert (run.returncode, run.stdout or "") == (1, "")
    assert message in run.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(assert " + "(and " * 10**6, "limit of 2000 deep"),
        ("(declare-const X_99999999999 Real)", "limit of 16777216 inputs"),
        ("(declare-network f (declare-input X real [99999999999,99999999999]))", "limit of 1677"),
        (
            "(declare-network f (declare-input X real []) (declare-output Y real []))"
            f"(assert (< (* {'X ' * 10**4}) 1))",
            "limit of 2000 operations",
        ),
    ],
    ids=["nesting", "index", "shape", "degree"],
)
def test_property_past_a_limit(tmp_path, text, message):
    (tmp_path / "property").write_text(text)
    assert_error(cinch("verify", MODEL, tmp_path / "property"), message)


def test_gzip_past_the_limit(tmp_path):
    (tmp_path / "zeros").write_bytes(gzip.compress(bytes(2**22)) * 750)
    assert_error(cinch("verify", MODEL, tmp_path / "zeros"), "limit of 2048 MiB")


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float[40000000] x) => (float[N] y) { y = Relu(x) }", "limit is 33554432 elements"),
        (
            "(float[1,1,2000,2000] x) => (float[N] y) { y = MaxPool<kernel_shape=[9,9]>(x) }",
            "limit is 67108864 links",
        ),
        (
            "(float[30000000] x) => (float[N] y)"
            "{ a = Relu(x) b = Tanh(a) c = Relu(b) d = Tanh(c) y = Relu(d) }",
            "limit for its graph is 2048 MiB",
        ),
    ],
    ids=["tensor", "links", "graph"],
)
def test_model_past_a_limit(tmp_path, graph, message):
    assert_error(cinch("inspect", write_model(tmp_path / "model.onnx", graph)), message)


@pytest.mark.parametrize("option", ["--result", "--report", "--serialise-assignments"])
def test_full_disk_leaves_no_part_of_a_file(tmp_path, option):
    if option == "--result":
        (tmp_path / "out").write_text("unsat\n")
    run = limited(resource.RLIMIT_FSIZE, 200, *FRAGILE, option, tmp_path / "out")
    assert (run.returncode, run.stdout[:4]) == (1, "sat\n")
    assert "cannot write the file" in run.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_full_disk_leaves_no_part_of_stdout(tmp_path):
    (tmp_path / "log").write_text("earlier\n")
    with (tmp_path / "log").open("a") as log:
        run = limited(resource.RLIMIT_FSIZE, 200, *FRAGILE, stdout=log)
    assert_error(run, "cannot write to stdout")
    assert (tmp_path / "log").read_text() == "earlier\n"


@pytest.mark.parametrize(
    "arguments", [FRAGILE, ["inspect", MODEL], ["--version"], ["supports", "--onnx-operators"]]
)
def test_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    run = limited(resource.RLIMIT_CORE, 0, *arguments, stdout=writer)
    os.close(writer)
    assert_error(run, "cannot write to stdout: Broken pipe")


def test_exhausted_memory(tmp_path):
    layers = random_layers(np.random.default_rng(0), [64, 1000, 1000, 10])
    model, result = write_dense(tmp_path / "wide.onnx", layers, [1, 64]), tmp_path / "result"
    arguments = [FRAGILE[0], model, FRAGILE[2], "--result", result, "--threads=4", "--timeout=0.3"]
    outcomes = set()
    for megabytes in [*range(16, 100, 6), 4000]:
        result.unlink(missing_ok=True)
        run = limited(resource.RLIMIT_DATA, megabytes << 20, *arguments)
        if run.returncode != 0:
            assert_error(run, "error: ")
            assert result.read_text() == "error\n"
        outcomes.add(run.returncode)
    assert outcomes == {0, 1}
