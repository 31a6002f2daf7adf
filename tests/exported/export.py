"""Writes the models in this folder. Needs torch, onnxscript, scikit-learn and skl2onnx."""

from pathlib import Path

import numpy as np
import onnx
import torch
from skl2onnx import to_onnx
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn
from torch.nn import functional

FOLDER = Path(__file__).parent


def convolution(before: int, after: int, size: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)
    )


class Residual(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.main = nn.Sequential(
            convolution(before, after, 3, stride), nn.ReLU(), convolution(after, after, 3)
        )
        self.skip = nn.Identity() if stride == 1 else convolution(before, after, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu(self.main(x) + self.skip(x))


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(8, 2, 12, activation="gelu", batch_first=True)
        self.encoder = nn.TransformerEncoder(layer, 1, enable_nested_tensor=False)
        self.head = nn.Linear(8, 3)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.encoder(x).mean(1))


class CausalAttention(nn.Module):
    """Both usual ways to write it."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(4, 12)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (part.view(1, 3, 2, 2).transpose(1, 2) for part in self.project(x).chunk(3, -1))
        future = torch.ones(3, 3).tril() == 0
        scores = (q @ k.transpose(-2, -1) / 2**0.5).masked_fill(future, -torch.inf)
        fused = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return fused + scores.softmax(-1) @ v


def torch_models() -> dict[str, tuple[nn.Module, tuple[int, ...]]]:
    mlp = [nn.Linear(4, 8), nn.ReLU(), nn.Dropout(), nn.Linear(8, 8), nn.SiLU(), nn.Linear(8, 3)]
    cnn = [nn.Conv2d(1, 3, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(12, 3)]
    stem = [convolution(2, 3, 3), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, 3)]
    return {
        "mlp": (nn.Sequential(*mlp), (1, 4)),
        "cnn": (nn.Sequential(*cnn, nn.LogSoftmax(1)), (1, 1, 6, 6)),
        "resnet": (nn.Sequential(*stem, Residual(3, 3, 1), Residual(3, 4, 2), *head), (1, 2, 6, 6)),
        "encoder": (Encoder(), (1, 3, 8)),
        "causal": (CausalAttention(), (1, 3, 4)),
    }


def export_torch(name: str, model: nn.Module, shape: tuple[int, ...], **options: object) -> None:
    path = FOLDER / f"{name}.onnx"
    torch.onnx.export(model.eval(), (torch.randn(shape),), path, external_data=False, **options)
    # The only change: the notes on each node hold stack traces, with this machine's paths.
    saved = onnx.load(path)
    for node in saved.graph.node:
        del node.metadata_props[:]
    onnx.save(saved, path)


def export_sklearn() -> None:
    x = np.random.default_rng(0).normal(size=(60, 4)).astype(np.float32)
    options = {"hidden_layer_sizes": (6,), "max_iter": 50, "random_state": 0}
    models = {
        "regressor": MLPRegressor(**options).fit(x, x[:, 0]),
        "classifier": MLPClassifier(**options).fit(x, x[:, :3].argmax(1)),
        "pipeline": make_pipeline(StandardScaler(), MLPClassifier(**options)).fit(x, x[:, 0] > 0),
    }
    for name, model in models.items():
        onnx.save(to_onnx(model, x[:1], name=name), FOLDER / f"sklearn_{name}.onnx")


def main() -> None:
    torch.manual_seed(0)
    for name, (model, shape) in torch_models().items():
        model.train()(torch.randn(shape))  # Gives batch normalisation its statistics.
        export_torch(f"{name}_torchscript", model, shape, dynamo=False)
        export_torch(f"{name}_dynamo", model, shape, dynamo=True)
        if name in ("encoder", "causal"):
            export_torch(f"{name}_opset23", model, shape, dynamo=True, opset_version=23)
    export_sklearn()


if __name__ == "__main__":
    main()
