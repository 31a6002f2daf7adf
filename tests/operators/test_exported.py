"""Models load just as PyTorch and scikit-learn export them. tests/exported/export.py made them."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from modelling import Point, flat, literal

MODELS = sorted((Path(__file__).parents[1] / "exported").glob("*.onnx"))


def test_every_kind_of_model_is_there() -> None:
    kinds, exporters = ["mlp", "cnn", "resnet", "encoder"], ["torchscript", "dynamo"]
    wanted = {f"{kind}_{exporter}" for kind in kinds for exporter in exporters}
    assert wanted | {"sklearn_classifier"} <= {path.stem for path in MODELS}


@pytest.mark.parametrize("source", MODELS, ids=lambda path: path.stem)
def test_runs_and_bounds_agree_with_onnxruntime(source: Path, tmp_path: Path) -> None:
    session = onnxruntime.InferenceSession(source)
    (declared,) = session.get_inputs()
    rng = np.random.default_rng(0)
    centre = rng.normal(size=[length or 1 for length in declared.shape]).astype(np.float32)

    def run(x: np.ndarray) -> list[float]:
        last = session.run(None, {declared.name: x.astype(np.float32)})[-1]
        return list(last[0].values()) if isinstance(last, list) else flat([last])

    model = tmp_path / source.name
    model.write_bytes(source.read_bytes())
    expected = run(centre)
    assert Point(model, flat([centre]), len(expected)).outputs() == pytest.approx(
        expected, abs=1e-5
    )

    # Bounds must hold sampled runs, yet not be far wider than they are.
    box = Point(model, flat([centre]), len(expected), radius=0.01)
    highest = max(run(centre + rng.choice([-0.0099, 0.0099], centre.shape))[0] for _ in range(100))
    assert box.bound_verdict(f"(>= Y_0 {literal(highest - 1e-6)})") != "unsat"
    assert (
        box.bound_verdict(f"(>= Y_0 {literal(highest + 5 * (highest - expected[0]))})") == "unsat"
    )
