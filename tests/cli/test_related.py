"""The examples about two networks: each is proved, and its faulty variant is refuted."""

import json

import numpy as np
from command import EXAMPLES, cinch
from models import forward, layers_of

RELATED = EXAMPLES / "related"


def verify(query, *models, options=()):
    networks = [f"--network={name}={path}" for name, path in zip("fg", models, strict=False)]
    run = cinch(
        "verify", RELATED / f"{query}.vnnlib", *networks, "--json", "--timeout=30", *options
    )
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def test_equivalence():
    for arithmetic in ("real", "float"):
        options = ["--no-attack", f"--arithmetic={arithmetic}"]
        models = [EXAMPLES / "digits.onnx", RELATED / "digits_pruned.onnx"]
        assert verify("equivalent", *models, options=options)["verdict"] == "unsat"


def test_too_much_pruning():
    models = [EXAMPLES / "digits.onnx", RELATED / "digits_overpruned.onnx"]
    first, second = np.split(np.array(verify("equivalent", *models)["witness"]["inputs"]), 2)
    assert np.array_equal(first, second)
    original, pruned = (forward(layers_of(model), first) for model in models)
    assert np.abs(original - pruned).max() >= 1.2


def test_monotonicity():
    answer = verify("monotone", EXAMPLES / "cruise.onnx", options=["--no-attack"])
    assert (answer["verdict"], answer["arithmetic"]) == ("unsat", "real")
    states = np.random.default_rng(0).uniform([0, 20, -1], [99.9, 30, 2], (10_000, 3))
    layers = layers_of(EXAMPLES / "cruise.onnx")
    assert np.all(forward(layers, states) <= forward(layers, states + np.array([0.1, 0, 0])))


def test_a_region_where_it_is_not_monotone():
    answer = verify("not_monotone", EXAMPLES / "cruise.onnx")
    near, far = np.split(np.array(answer["witness"]["inputs"]), 2)
    assert near[0] < far[0]
    assert np.array_equal(near[1:], far[1:])
    layers = layers_of(EXAMPLES / "cruise.onnx")
    assert forward(layers, near) > forward(layers, far) + 1e-4
