"""TFLite's operators whose sizes depend on data, and its models at several sizes."""

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from support.compare import difference
from support.series import WAYS, run_series
from support.tflite_writer import Model, Quant

WHERE_TYPES = ("float32", "int8", "uint8", "int32", "int64", "bool")
UNIQUE_TYPES = ("float32", "int8", "uint8", "int16", "int32", "int64")


def selections():
    """Its inputs are a matrix of each type that WHERE takes, then a vector of each for UNIQUE."""
    model = Model()
    g = model.main
    for kind in WHERE_TYPES:
        g.op("WHERE", [g.input(f"w{kind}", (1, 3), kind)], [g.output(g.tensor("", [], "int64"))])
    for kind in UNIQUE_TYPES:
        outputs = [g.output(g.tensor("", [], each)) for each in (kind, "int32")]
        g.op("UNIQUE", [g.input(f"u{kind}", [1], kind)], outputs, idxOutType=2)
    return model.to_bytes()


def draws():
    model = Model()
    g = model.main
    for kind in ("int32", "int64"):
        for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
            g.op(name, [g.constant("", np.array([20000], kind))], [g.output(g.tensor("", []))])
    inputs = [g.input("logits", (1, 2)), g.constant("", np.int32(20000))]
    g.op("MULTINOMIAL", inputs, [g.output(g.tensor("", [], "int64"))])
    return model.to_bytes()


def layers():
    """An int8 image goes through windows, and floats through what their own shape decides."""
    model, rng = Model(), np.random.default_rng(0)
    g = model.main

    def apply(name, inputs, kind="float32", quant=None, **options):
        result = g.tensor("", (-1, -1), kind, quant)
        g.op(
            name,
            [g.constant("", x) if isinstance(x, np.ndarray | np.generic) else x for x in inputs],
            [result],
            **options,
        )
        return result

    def weights(*shape):
        return g.constant("", rng.integers(-127, 128, shape, np.int8), Quant(0.004))

    q, same = Quant(0.1, 3), {"padding": "SAME", "strideH": 2, "strideW": 1}
    bias = g.constant("", rng.integers(-999, 999, 20, np.int32), Quant(0.0004))
    y = apply(
        "CONV_2D",
        [g.input("image", (1, 9, 9, 5), "int8", q), weights(20, 3, 3, 5), bias],
        "int8",
        q,
        **same,
    )
    y = g.output(
        apply(
            "DEPTHWISE_CONV_2D",
            [y, weights(1, 3, 3, 20), bias],
            "int8",
            q,
            depthMultiplier=1,
            **same,
        )
    )
    g.output(apply("AVERAGE_POOL_2D", [y], "int8", q, filterHeight=2, filterWidth=3, **same))
    g.output(apply("MEAN", [y, np.int32([1, 2])], "int8", Quant(0.05)))
    g.output(apply("RESIZE_BILINEAR", [y, np.int32([4, 7])], "int8", q))
    g.output(apply("SOFTMAX", [y], "int8", Quant(1 / 256, -128), beta=1.0))

    x, end = g.input("x", (2, 4)), g.input("end", [2], "int32")
    shape, start, ones = (
        apply("SHAPE", [x], "int32", outType=2),
        np.int32([0, 0]),
        np.int32([1, 1]),
    )
    g.output(apply("RESHAPE", [x, apply("REVERSE_V2", [shape, np.int32([0])], "int32")]))
    g.output(apply("FILL", [shape, np.float32(2)]))
    g.output(apply("STRIDED_SLICE", [x, start, end, ones]))
    g.output(apply("SLICE", [x, start, end]))
    g.output(apply("TILE", [x, end]))
    g.output(
        apply(
            "RANGE",
            [np.int32(0), apply("SUM", [end, np.int32([0])], "int32"), np.int32(2)],
            "int32",
        )
    )
    return model.to_bytes()


def run_resized(content, inputs):
    engine = Interpreter(
        model_content=content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    for port, array in zip(engine.get_input_details(), inputs, strict=True):
        engine.resize_tensor_input(port["index"], array.shape)
    engine.allocate_tensors()
    for port, array in zip(engine.get_input_details(), inputs, strict=True):
        engine.set_tensor(port["index"], array)
    engine.invoke()
    return [engine.get_tensor(port["index"]) for port in engine.get_output_details()]


def check(tools, way, content, ranges, runs):
    tools.write_model(content)
    expected = [run_resized(content, inputs) for inputs in runs]
    for gots, wants in zip(WAYS[way](tools, ranges, runs, expected), expected, strict=True):
        faults = [difference(got[None], want[None]) for got, want in zip(gots, wants, strict=True)]
        assert not any(faults), faults


def test_selections(tools, seed):
    rng = np.random.default_rng(seed)
    ranges = [f"--input-shape=w{kind}=1..30,3" for kind in WHERE_TYPES]
    ranges += [f"--input-shape=u{kind}=1..30" for kind in UNIQUE_TYPES]
    runs = [
        [rng.integers(0, 3, (n, 3)).astype(kind) for kind in WHERE_TYPES]
        + [rng.integers(0, 9, n).astype(kind) for kind in UNIQUE_TYPES]
        for n in (30, 1, 17)
    ]
    check(tools, "avx2", selections(), ranges, runs)


@pytest.mark.parametrize("way", ["avx2", "avx512", "opencl"])
def test_layers(tools, seed, way):
    rng = np.random.default_rng(seed)
    ranges = ["--input-shape=image=1..2,1..40,1..40,5", "--input-shape=x=1..9,4"]
    runs = [
        [
            rng.integers(-128, 128, (n, h, w, 5), np.int8),
            rng.standard_normal((rows, 4), np.float32),
            np.int32([rows // 2 + 1, 3]),
        ]
        for n, h, w, rows in ((2, 40, 40, 9), (1, 1, 1, 1), (1, 6, 17, 4), (2, 7, 8, 2))
    ]
    check(tools, way, layers(), ranges, runs)


def test_draws(tools):
    tools.write_model(draws())
    tools.compile()
    [results] = run_series(tools, [[np.log(np.float32([[0.25, 0.75]]))]])
    np.testing.assert_allclose([x.mean() for x in results], [0.5, 0, 0.5, 0, 0.75], atol=0.03)
    np.testing.assert_allclose([x.std() for x in results[:4]], [12**-0.5, 1] * 2, atol=0.03)
