"""The models on which Cinch must agree with onnxruntime."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from modelling import Array, Case, Op, W, X, grid
from onnx import TensorProto, numpy_helper

INT64_MAX = 2**63 - 1
SAME = ["SAME_UPPER", "SAME_LOWER"]


def positive(*shape: int) -> W:
    return W(*shape, low=0.5)


def floats(*values: float) -> Array:
    return np.array(values, np.float32)


def mostly_zero(*shape: int) -> Array:
    rng = np.random.default_rng(1)
    return (rng.normal(size=shape) * (rng.random(shape) < 0.03)).astype(np.float32)


def matrices() -> Iterator[Case]:
    for options in grid(transA=[0, 1], transB=[0, 1]):
        a = (3, 2) if options["transA"] else (2, 3)
        b = (4, 3) if options["transB"] else (3, 4)
        yield Case(Op("Gemm", X(*a), W(*b), W(4), **options), 7)
        yield Case(Op("Gemm", W(*a), X(*b), W(2, 1), alpha=0.3, beta=-1.7, **options))
        yield Case(Op("Gemm", X(*a), X(*b), X(2, 4), alpha=-2.0, beta=0.1, **options))
    yield Case(Op("Gemm", X(1, 37), W(19, 37), transB=1))
    yield Case(Op("Gemm", W(2, 3), W(3, 4), X()))
    yield Case(Op("Gemm", X(2, 3), W(3, 4), W(1), alpha=0.3, beta=0.7), dtype=np.float64)
    yield Case(Op("Gemm", X(2, 70), mostly_zero(60, 70), transB=1, alpha=0.3))
    yield Case(Op("MatMul", mostly_zero(2, 40, 60), X(60, 2)))
    yield Case(Op("MatMul", X(2, 1, 70), mostly_zero(70, 60)))
    shapes: list[tuple[tuple[int, ...], tuple[int, ...]]] = [
        ((3,), (3,)),
        ((3,), (2, 3, 4)),
        ((2, 4, 3), (3,)),
        ((2, 2, 3), (3, 4)),
        ((2, 1, 2, 3), (3, 3, 2)),
    ]
    for left, right in shapes:
        for first, second in [(X, W), (W, X), (X, X)]:
            yield Case(Op("MatMul", first(*left), second(*right)))


def convolutions() -> Iterator[Case]:
    for options in grid(strides=[[1, 1], [2, 3]], dilations=[[1, 1], [2, 1]], group=[1, 2]):
        weights = W(4, 4 // options["group"], 2, 3)
        yield Case(Op("Conv", X(1, 4, 5, 4), weights, W(4), pads=[1, 0, 2, 1], **options))
        yield Case(Op("ConvTranspose", X(1, 4, 2, 2), weights, pads=[1, 0, 0, 1], **options))
    for options in grid(auto_pad=[*SAME, "VALID"], strides=[[1], [2], [3]]):
        yield Case(Op("Conv", X(2, 2, 7), W(3, 2, 4), **options), 7)
        yield Case(Op("ConvTranspose", X(2, 2, 3), W(2, 3, 4), W(3), **options), 11)
    yield Case(Op("Conv", X(1, 3, 4, 4), W(3, 1, 3, 3), X(3), group=3, kernel_shape=[3, 3]))
    yield Case(Op("Conv", X(1, 2, 3, 3, 3), W(2, 2, 2, 1, 2), pads=[1, 0, 0, 0, 0, 1]))
    yield Case(Op("Conv", X(1, 1, 2), W(2, 1, 1), W(2), pads=[2, 2]))
    extras: list[dict[str, Any]] = [
        {"output_padding": [1, 0], "pads": [1, 1, 1, 1]},
        {"output_shape": [6, 5]},
        {"output_shape": [6, 5], "auto_pad": "SAME_UPPER"},
        {"output_shape": [8, 8]},
    ]
    for options in extras:
        yield Case(Op("ConvTranspose", X(1, 1, 3, 3), W(1, 2, 3, 3), strides=[2, 2], **options))


def pools() -> Iterator[Case]:
    image = X(1, 2, 6, 5, high=-1)
    for options in grid(
        kernel_shape=[[3, 2]],
        strides=[[2, 2], [1, 3]],
        pads=[[0, 0, 0, 0], [1, 1, 2, 1]],
        ceil_mode=[0, 1],
    ):
        yield Case(Op("MaxPool", image, **options))
        yield Case(Op("AveragePool", image, **options))
        yield Case(Op("AveragePool", image, count_include_pad=1, **options))
    for kind in ["MaxPool", "AveragePool"]:
        for mode in [*SAME, "VALID"]:
            yield Case(Op(kind, X(2, 1, 7), kernel_shape=[4], strides=[2], auto_pad=mode), 7)
        yield Case(Op(kind, image, kernel_shape=[2, 2], dilations=[2, 3], pads=[1, 0, 0, 1]))
        yield Case(Op(f"Global{kind}", X(2, 2, 3, 3)))
    yield Case(Op("Relu", Op("MaxPool", X(1, 1, 4), kernel_shape=[2], outputs=2).output(0)))


def arithmetic() -> Iterator[Case]:
    for kind in ["Add", "Sub", "Mul", "Div"]:
        yield Case(Op(kind, X(2, 3), positive(2, 1)), 7)
        yield Case(Op(kind, W(2, 1, 3), X(2, 1, low=0.5)))
        yield Case(Op(kind, X(3, 1), X(1, 2, high=-0.5)))
        yield Case(Op(kind, X(), positive(3)), dtype=np.float64)
        same = X(3, low=0.5)
        yield Case(Op(kind, same, same))
        yield Case(Op("Mul", X(2, 3), Op(kind, W(3), positive(2, 1))))
    yield Case(Op("Neg", X(3)))
    for exponent in [0.0, 1.0, 2, 3.0, 6.0, -2.0, -3.0, [2.0, 1.0, 2.0]]:
        yield Case(Op("Pow", X(3, high=-0.5), exponent))
    for power in [0.5, 1.7, -0.3, W(2, 1), X(3), Op("Div", 1.0, 3.0)]:
        yield Case([Op("Pow", X(3, low=0.5), power), Op("Add", X(), Op("Pow", 1.5, power))])
    for shape, opset in [((2, 3), 9), ((2, 3, 2), 14), ((1, 3, 2, 2), 15)]:
        statistics = W(3), W(3), W(3), positive(3)
        yield Case(Op("BatchNormalization", X(*shape), *statistics, epsilon=0.25), opset)
    statistics = W(3, 2), W(3, 2), W(3, 2), positive(3, 2)
    yield Case(Op("BatchNormalization", X(2, 3, 2), *statistics, spatial=0), 7)


def activations() -> Iterator[Case]:
    x = X(2, 6, low=-4, high=4)
    piecewise_linear = ["Relu", "LeakyRelu", "Abs", "Sign", "HardSigmoid", "Clip"]
    curved = ["Elu", "Sigmoid", "Tanh", "Softsign", "Softplus", "HardSwish", "Gelu", "Erf", "Exp"]
    for kind in [*piecewise_linear, *curved, "Reciprocal", "Sin", "Cos", "Floor", "Ceil", "Round"]:
        yield Case([Op(kind, x), Op("Add", x, Op(kind, W(6, low=-4, high=4)))])
    for kind in ["Log", "Sqrt"]:
        yield Case(Op("Add", Op(kind, X(6, low=0.01)), Op(kind, positive(6))))
    yield Case([Op(kind, Op("Add", Op("Floor", x), 0.5)) for kind in ["Round", "Floor", "Ceil"]])
    for kind in ["LeakyRelu", "Elu", "HardSigmoid"]:
        yield Case([Op(kind, x, alpha=2.5), Op(kind, x, alpha=-0.3)])
    yield Case(Op("HardSigmoid", x, alpha=0.4, beta=0.1))
    yield Case(Op("Gelu", x, approximate="tanh"))
    yield Case([Op("PRelu", x, W(1)), Op("PRelu", x, W(6)), Op("PRelu", x, W(2, 1))])
    yield Case([Op("Clip", x, min=-1.0), Op("Clip", x, min=0.0, max=0.5)], 7)
    for limits in [(-1.0, None), (None, 0.5), (-np.inf, 1.0), (0.5, np.inf), (1.0, -1.0)]:
        yield Case(Op("Clip", x, *limits))
    yield Case(Op("Clip", x, 0.0, Op("Cast", np.array(np.inf), to=TensorProto.FLOAT)))
    for kind in ["Softmax", "LogSoftmax"]:
        for opset in [11, 13]:
            cube = X(2, 3, 2)
            yield Case([Op(kind, cube, axis=axis) for axis in [0, 1, -1]], opset)
            yield Case(Op(kind, cube), opset)
        yield Case([Op(kind, X(2, 33, 2), axis=1), Op(kind, X(2, 1))])
    yield Case(Op("LogSoftmax", X(2, 5, low=-900, high=900)))


def transformers() -> Iterator[Case]:
    x = X(2, 3, 4)
    yield Case(Op("LayerNormalization", x, W(4), W(4)))
    yield Case(Op("LayerNormalization", x, X(3, 4), axis=1, epsilon=0.5))
    yield Case(Op("RMSNormalization", x, W(4)), 23)
    for length in [4, 34]:
        scores, hidden = X(2, length), np.arange(length) % 3 == 1
        for low in [-np.inf, -1e9, np.finfo(np.float32).min]:
            added = Op("Add", scores, Op("Unsqueeze", Op("Where", hidden, float(low), 0.0), [0]))
            filled = Op("Softmax", Op("Where", hidden, float(low), scores))
            yield Case([Op("Softmax", added), Op("Where", Op("IsNaN", filled), 0.0, filled)])
    heads = X(1, 4, 2, 2), X(1, 2, 3, 2), X(1, 2, 3, 3)
    yield Case(Op("Attention", *heads, W(2, 3), scale=0.3), 23)
    yield Case(Op("Attention", *heads, [[True, False, True], [False, True, True]]), 23)
    yield Case(Op("Attention", x, x, x, q_num_heads=2, kv_num_heads=2, is_causal=1), 23)


def choices() -> Iterator[Case]:
    x, y = X(2, 3), X(3)
    for kind in ["Max", "Min"]:
        yield Case([Op(kind, x, y), Op(kind, 0.3, x), Op(kind, y, W(2, 1)), Op(kind, x)])
        yield Case(Op(kind, x, Op("Div", W(3), 3.0), y, Op(kind, W(3), W(3))))
        yield Case(Op("Add", x, Op("Cast", Op(kind, Op("Shape", y), [2, 5, 3]), to=1)))
    whole = Op("Floor", x)
    for kind in ["Less", "LessOrEqual", "Equal", "Greater", "GreaterOrEqual"]:
        yield Case(
            [Op("Where", Op(kind, x, y), x, W(3)), Op("Where", Op(kind, whole, 0.0), 2.0, y)]
        )
    high, low = Op("Greater", x, -1.0), Op("Less", y, 0.5)
    for kind in ["And", "Or"]:
        others = [Op("Not", low), [True, False, True], True, False]
        yield Case([Op("Where", Op(kind, high, other), x, y) for other in others])
    yield Case(Op("Cast", Op("Cast", whole, to=TensorProto.BOOL), to=TensorProto.FLOAT))
    yield Case([Op("Trilu", X(2, 3, 4)), Op("Trilu", x, -1), Op("Trilu", x, 1, upper=0)])


def quantisation() -> Iterator[Case]:
    def round_trip(x: Any, *parameters: Any, **options: Any) -> Op:
        whole = Op("Transpose", Op("QuantizeLinear", x, *parameters, **options), perm=[0, 1])
        return Op("DequantizeLinear", whole, *parameters, **options)

    x = X(4, 3)
    yield Case(round_trip(x, 0.005), 13)
    for kind in ["u1", "i1", "u2", "i2"]:
        scalar = 0.007, np.array(20, kind)
        by_axis = floats(0.3, 0.01, 0.004, 1), np.array([0, 7, 100, 3], kind)
        yield Case([round_trip(x, *scalar), round_trip(x, *by_axis, axis=0)])
        yield Case(Op("Mul", x, round_trip(W(4, 3), *by_axis, axis=-2)))
    yield Case(Op("Cast", Op("Cast", Op("Mul", x, 3.7), to=TensorProto.INT32), to=1))
    yield Case(Op("Cast", Op("QuantizeLinear", x, 0.01, output_dtype=TensorProto.INT8), to=1))
    yield Case(Op("Add", x, Op("DequantizeLinear", np.array([-70000, 3, 9], "i4"), 1e-5)))


def gated_units(x: X) -> Iterator[Op]:
    """GELU and SiLU in the groupings that exporters use."""
    gate = Op("Add", Op("Erf", Op("Div", x, 1.4142135)), 1.0)
    yield Op("Mul", Op("Mul", x, gate), 0.5)
    yield Op("Mul", Op("Mul", 0.5, x), gate)
    yield Op("Mul", Op("Mul", Op("Add", 1.0, Op("Erf", Op("Mul", 0.7071, x))), 0.5), x)
    for cube in [Op("Pow", x, 3.0), Op("Mul", x, Op("Mul", x, x))]:
        inner = Op("Mul", 0.7978846, Op("Add", x, Op("Mul", 0.044715, cube)))
        yield Op("Mul", x, Op("Mul", 0.5, Op("Add", 1.0, Op("Tanh", inner))))
    factor = Op("Add", 1.0, Op("Mul", Op("Mul", 0.044715, x), x))
    inner = Op("Mul", Op("Mul", x, 0.7978846), factor)
    yield Op("Mul", Op("Mul", 0.5, x), Op("Add", Op("Tanh", inner), 1.0))
    yield Op("Mul", x, Op("Sigmoid", x))
    yield Op("Mul", Op("Sigmoid", Op("Mul", x, 1.702)), x)


def patterns() -> Iterator[Case]:
    x = X(6, low=-3, high=3)
    yield from map(Case, gated_units(x))
    yield Case(Op("Mul", Op("Neg", x), Op("Sigmoid", Op("Mul", x, -3.0))))
    # Near misses, which must not be taken for a single activation.
    yield Case(Op("Mul", x, Op("Add", Op("Erf", x), 2.0)))
    yield Case(Op("Mul", x, Op("Add", Op("Tanh", x), 1.0)))
    yield Case(Op("Mul", x, Op("Sigmoid", Op("Add", x, 1.0))))
    yield Case(Op("Mul", x, Op("Sigmoid", Op("Mul", x, W(6)))))
    yield Case(Op("Mul", x, Op("Sigmoid", Op("Mul", x, x))))
    yield Case(Op("Mul", x, Op("Sigmoid", Op("Gather", x, [5, 4, 3, 2, 1, 0]))))
    yield Case(Op("Mul", Op("Add", x, W(6)), Op("Sigmoid", x)))
    yield Case(Op("Mul", x, Op("Sigmoid", X(6))))


def reductions() -> Iterator[Case]:
    x = X(2, 3, 2)
    for kind in ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"]:
        yield Case([Op(kind, x, axes=[0, -1]), Op(kind, x)], 11)
        yield Case(Op("Add", Op(kind, x, [1], keepdims=0), W(2, 1)))
        yield Case(Op(kind, x, noop_with_empty_axes=1))
        yield Case(Op("Add", x, Op(kind, W(2, 3, 2), [1])))


def reshaping() -> Iterator[Case]:
    x = X(2, 1, 3, 2)
    nodes = [
        (Op("Reshape", x, [0, -1, 2]), 7),
        (Op("Reshape", x, [3, 4], allowzero=1), 14),
        *[(Op("Flatten", x, axis=axis), 13) for axis in [0, 3, -2, 4]],
        (Op("Squeeze", x), 13),
        (Op("Squeeze", x, axes=[1]), 7),
        (Op("Squeeze", x, [-3]), 13),
        (Op("Unsqueeze", x, axes=[4, 0]), 7),
        (Op("Unsqueeze", x, [-1, 2]), 13),
        (Op("Identity", x), 7),
        (Op("Dropout", x, ratio=0.3, outputs=2).output(0), 7),
        (Op("Dropout", x, 0.3, False), 13),
        (Op("Cast", x, to=TensorProto.FLOAT), 9),
    ]
    for node, opset in nodes:
        # The shape is an output too, as the flat values alone would not show it.
        shape = Op("Cast", Op("Shape", node), to=TensorProto.FLOAT)
        yield Case([Op("Transpose", node), shape], opset)


def indexing() -> Iterator[Case]:
    x = X(2, 3, 4)
    yield Case(Op("Transpose", x, perm=[1, 2, 0]))
    yield Case([Op("Concat", x, W(2, 1, 4), x, axis=-2), Op("Concat", x, X(2, 3, 1), axis=2)])
    yield Case(Op("Concat", Op("Slice", x, [1], [1]), x, axis=0))
    yield Case(Op("Split", x, axis=2, outputs=2), 7)
    yield Case(Op("Split", x, axis=2, split=[1, 3], outputs=2), 11)
    yield Case(Op("Split", x, [2, 0, 1], axis=-2, outputs=3), 13)
    yield Case(Op("Split", X(2, 7), axis=1, num_outputs=3, outputs=3), 18)
    yield Case(Op("Slice", x, starts=[1, -3], ends=[1000, -1], axes=[0, 2]), 9)
    yield Case(Op("Slice", x, [0, 1], [1, INT64_MAX]))
    yield Case(Op("Slice", x, [-1, 9], [-INT64_MAX, 0], [-1, 1], [-2, -1]))
    yield Case(Op("Slice", x, [0], [4], [2], [INT64_MAX]))
    yield Case([Op("Gather", x, -1), Op("Gather", x, np.array([[0, 3], [-2, 0]], "i4"), axis=2)])
    yield Case([Op("Expand", X(3, 1), [2, 1, 2]), Op("Tile", X(2, 2), [2, 3])])
    yield Case(Op("Where", [[True], [False], [True]], x, W(4)))
    for mode in ["constant", "reflect", "edge"]:
        yield Case(Op("Pad", x, mode=mode, pads=[0, 2, 1, 1, 0, 3], value=0.5), 7)
        yield Case(Op("Pad", x, [0, 1, -1, 0, -1, 2], mode=mode), 11)
    yield Case(Op("Pad", x, [1, 0, 0, 2], -1.5, [-1, 0]))
    yield Case(Op("Pad", x, [0, 2, 1, 0, 1, 3], mode="wrap"))


def resizing() -> Iterator[Case]:
    x = X(1, 1, 4, 5)
    for mode in ["nearest", "linear"]:
        yield Case(Op("Upsample", x, mode=mode, scales=[1.0, 1.0, 2.0, 1.5]), 7)
        yield Case(Op("Upsample", x, floats(1, 1, 1.7, 3), mode=mode), 9)
        yield Case(Op("Resize", x, floats(1, 1, 0.6, 1.5), mode=mode), 10)
    transforms = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners"]
    for options in grid(
        mode=["nearest", "linear", "cubic"],
        coordinate_transformation_mode=[*transforms, "asymmetric"],
    ):
        scaled = Op("Resize", x, None, floats(1, 1, 1.7, 0.7), **options)
        sized = [Op("Resize", x, None, None, [1, 1, n, 7], **options) for n in (1, 6)]
        yield Case([scaled, *sized])
    for options in grid(
        nearest_mode=["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"],
        coordinate_transformation_mode=["half_pixel", "asymmetric", "tf_half_pixel_for_nn"],
    ):
        yield Case(Op("Resize", x, floats(), floats(), [1, 1, 6, 10], **options), 11)
    for options in grid(mode=["linear", "cubic"], exclude_outside=[0, 1]):
        yield Case(Op("Resize", X(1, 1, 7, 8), None, None, [1, 1, 3, 5], antialias=1, **options))
    cubic: dict[str, Any] = {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1}
    yield Case(Op("Resize", x, None, floats(1, 1, 2, 1.5), **cubic))
    for options in grid(keep_aspect_ratio_policy=["not_larger", "not_smaller"], axes=[[3, 2]]):
        yield Case(Op("Resize", x, None, None, [7, 3], mode="linear", **options))
    for options in grid(
        mode=["nearest", "linear"], coordinate_transformation_mode=["tf_crop_and_resize"]
    ):
        roi = floats(0, 0, 0.4, -0.3, 1, 1, 1.2, 0.8)
        yield Case(Op("Resize", x, roi, None, [1, 1, 3, 4], extrapolation_value=9.0, **options))


def folding() -> Iterator[Case]:
    x = X(2, 3, 4)
    shape = Op("Shape", x)
    length = Op("Gather", shape, 2)
    ones = Op("ConstantOfShape", [2], value=numpy_helper.from_array(np.array([1])))
    as_real = Op("Cast", shape, to=TensorProto.FLOAT)
    integers = [
        Op("Shape", x, start=-2),
        Op("Shape", x, start=1, end=-1),
        Op("Size", x),
        Op("Concat", Op("Unsqueeze", length, [0]), [-1], axis=0),
        *[Op(kind, [[-7], [7]], shape) for kind in ["Add", "Sub", "Mul", "Div", "Mod"]],
        Op("Mod", [-7, 7], -4, fmod=1),
        Op("Neg", shape),
        Op("ReduceProd", shape),
        Op("ReduceSum", shape),
        Op("Range", 9, length, -2),
        Op("Range", 0, length, 3),
        Op("Where", Op("Equal", [-1, 4], Op("Mul", ones, -1)), ones, [-1, 4]),
        Op("Pad", shape, [1, 1]),
        Op("Cast", Op("Div", as_real, -3.0), to=TensorProto.INT32),
        Op("Not", Op("Cast", [0.0, 0.2], to=TensorProto.BOOL)),
        *[Op(kind, shape, 3) for kind in ["Less", "LessOrEqual"]],
        *[Op(kind, as_real, 3.0) for kind in ["Equal", "Greater", "GreaterOrEqual"]],
        Op("Constant", value_int=3),
        Op("Constant", value_ints=[1, 2]),
    ]
    yield Case([Op("Relu", x), *[Op("Cast", value, to=TensorProto.FLOAT) for value in integers]])
    reals = [
        Op("Constant", value_float=0.1),
        Op("Constant", value_floats=[0.1, 0.2, 0.3, 0.4]),
        Op("Constant", value=numpy_helper.from_array(floats(0.3))),
        Op("ConstantOfShape", shape),
        Op("Range", 0.5, 2.25, 0.5),
        Op("Sqrt", positive(4)),
        Op("Floor", W(4)),
        Op("Ceil", W(4)),
        Op("CastLike", length, x),
    ]
    yield Case([Op("Add", x, value) for value in reals])
    yield Case(Op("MatMul", x, Op("Transpose", Op("Div", W(2, 4), 3.0))))
    yield Case(Op("Conv", x, Op("Sign", W(2, 3, 2))))


GROUPS = [
    matrices,
    convolutions,
    pools,
    arithmetic,
    activations,
    transformers,
    choices,
    quantisation,
    patterns,
    reductions,
    reshaping,
    indexing,
    resizing,
    folding,
]
CASES = [case for group in GROUPS for case in group()]
