"""Loading, deciding, stopping and showing."""

import os
import pickle
import signal
import threading
import time

import numpy as np
import onnx
import pytest
from command import CASES, EXAMPLES
from networks import CRUISE, DIGITS, decided_cases, dense, endless, in_onnxruntime

import cinch

CLOSING = EXAMPLES / "cruise_closing.vnnlib"


@pytest.mark.filterwarnings("ignore:the property admits no input")
def test_every_case_from_files_and_from_a_pickled_network():
    for model, prop, expected in decided_cases():
        assert str(cinch.verify(model, prop, timeout=30).verdict) == expected, prop
        net = pickle.loads(pickle.dumps(cinch.load(model)))
        assert cinch.verify(net, prop, timeout=30).verdict == expected, prop


@pytest.mark.parametrize("read", [str, lambda path: path.read_bytes(), onnx.load])
def test_a_model_loads_from(read):
    net = cinch.load(read(CRUISE))
    point = np.array([30, 25, 4], np.float32)
    np.testing.assert_allclose(net(point), in_onnxruntime(CRUISE, point), rtol=1e-5)
    assert cinch.verify(net, CLOSING.read_bytes()).verdict == "sat"


def test_a_network_outlives_its_files(tmp_path):
    for name in ("external_sigmoid.onnx", "external_sigmoid.onnx.data"):
        (tmp_path / name).write_bytes((CASES / name).read_bytes())
    net = cinch.load(tmp_path / "external_sigmoid.onnx")
    for file in tmp_path.iterdir():
        file.unlink()
    assert pickle.loads(pickle.dumps(net)).weights.keys() == net.weights.keys() != set()
    with pytest.raises(cinch.ModelError, match="in memory cannot have the external data"):
        cinch.load((CASES / "external_sigmoid.onnx").read_bytes())


def test_a_pytorch_module_loads_in_evaluation_mode():
    torch = pytest.importorskip("torch")
    nn = torch.nn
    module = nn.Sequential(nn.Linear(3, 8), nn.Dropout(), nn.ReLU(), nn.Linear(8, 2))
    point = torch.rand(1, 3)
    net = cinch.load(module, point)
    assert module.training
    np.testing.assert_allclose(net(point), module.eval()(point).detach()[0], atol=1e-6)
    with pytest.raises(cinch.ModelError, match="example input"):
        cinch.load(module)


@pytest.mark.parametrize("inputs", [3, 40])
def test_witnesses_are_distinct_and_true(tmp_path, inputs):
    net = dense(tmp_path, [inputs, 20, 20, 2])
    x, y = net.input, net.output
    level = float(net(np.zeros(inputs))[0])
    result = cinch.prove(net, [x >= -1, x <= 1, x[0] + x[1] <= 1], y[0] < level, witnesses=12)
    assert len({found.input.tobytes() for found in result.witnesses}) == 12
    for found in result.witnesses:
        assert found.input.dtype == np.float32
        assert np.abs(found.input).max() <= 1
        assert found.input[:2].astype(float).sum() <= 1
        assert in_onnxruntime(net.name, found.input)[0] >= level - 1e-4


def test_two_networks_by_name(tmp_path):
    first, second = (dense(tmp_path, [2, 5, 1], seed) for seed in (0, 1))
    query = b"""(vnnlib-version <2.0>)
        (declare-network f (declare-input A real [1, 2]) (declare-output P real [1, 1]))
        (declare-network g (declare-input B real [1, 2]) (declare-output Q real [1, 1]))
        (assert (and (>= A[0, 0] -1) (<= A[0, 0] 1) (>= A[0, 1] -1) (<= A[0, 1] 1)))
        (assert (and (== A[0, 0] B[0, 0]) (== A[0, 1] B[0, 1])))
        (assert (or (>= P[0, 0] (+ Q[0, 0] 0.1)) (>= Q[0, 0] (+ P[0, 0] 0.1))))"""
    result = cinch.verify({"f": first, "g": second}, query, witnesses=3)
    assert len(result.witnesses) == 3
    for found in result.witnesses:
        np.testing.assert_array_equal(found.tensors["A"], found.tensors["B"])
        assert abs(first(found.tensors["A"]) - second(found.tensors["B"])) >= 0.1
    assert cinch.verify({"f": first, "g": first}, query, timeout=30).holds


def test_a_region_of_one_point_has_one_witness():
    net = cinch.load(CRUISE)
    assert len(cinch.verify(net, net.input == [1, 2, 3], witnesses=5).witnesses) == 1


@pytest.mark.parametrize(
    ("model", "prop", "options", "kind", "message"),
    [
        ("missing.onnx", CLOSING, {}, cinch.ModelError, "missing.onnx: cannot read"),
        (b"junk", CLOSING, {}, cinch.ModelError, "not an ONNX model"),
        ("caf\udce9.onnx", CLOSING, {}, cinch.ModelError, "caf\udce9.onnx: cannot read"),
        (CRUISE, "missing.vnnlib", {}, cinch.PropertyError, "missing.vnnlib: cannot read"),
        (CRUISE, b"(assert", {}, cinch.PropertyError, "the property"),
        (DIGITS, CLOSING, {}, cinch.PropertyError, "declares 3 inputs"),
        (CRUISE, CLOSING, {"timeout": -1}, cinch.OptionError, "timeout: expected a positive"),
        (CRUISE, CLOSING, {"method": "best"}, cinch.OptionError, "method: expected one of"),
        (CRUISE, CLOSING, {"timout": 1}, cinch.OptionError, "timout: .* no such option"),
        (CRUISE, CLOSING, {"device": "abacus"}, cinch.OptionError, "must be cpu, cuda"),
        (CRUISE, CLOSING, {"witnesses": 0}, cinch.OptionError, "witnesses"),
        (CRUISE, CLOSING, {"weights_lower": {"w": 0}}, cinch.OptionError, "no weights named 'w'"),
    ],
)
def test_errors_have_types(model, prop, options, kind, message):
    with pytest.raises(kind, match=message):
        cinch.verify(model, prop, **options)


def test_options_reach_the_engine():
    lines = []
    brakes = EXAMPLES / "cruise_brakes.vnnlib"
    result = cinch.verify(CRUISE, brakes, arithmetic="float", attack=False, log=lines.append)
    assert (result.verdict, result.arithmetic) == ("unsat", "float32")
    assert lines
    assert not any(line.startswith("attack") for line in lines)


def test_an_empty_region_warns():
    net = cinch.load(CRUISE)
    with pytest.warns(UserWarning, match="admits no input"):
        assert cinch.prove(net, [net.input >= 1, net.input <= 0], net.output <= 0).holds


def test_the_time_limit_holds(tmp_path):
    result = cinch.prove(*endless(tmp_path), timeout=0.2)
    assert result.verdict == "timed-out"
    assert result.seconds < 0.7


def test_ctrl_c_from_a_thread_that_needs_the_gil(tmp_path):
    query = endless(tmp_path)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        cinch.prove(*query, timeout=20)
    signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - start < 5


def test_results_show_in_a_notebook_and_names_stay_text(tmp_path):
    path = tmp_path / "<script>.onnx"
    path.write_bytes(CRUISE.read_bytes())
    net = cinch.load(path)
    assert "&lt;script&gt;.onnx: 3 inputs" in net._repr_html_()
    result = pickle.loads(pickle.dumps(cinch.verify(net, CLOSING)))
    assert repr(result).startswith("<cinch.Result sat: violated in float32")
    assert "<th>input</th>" in result._repr_html_()
    with pytest.raises(TypeError, match="no truth value"):
        bool(result)
