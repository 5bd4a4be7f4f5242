"""Sizes that depend on data, sizes of zero, and sizes that a model cannot take."""

import numpy as np
import onnx
import pytest
from onnx import helper

from support.compare import difference
from support.series import WAYS, run_series

from .graph import Graph, Name, run_onnxruntime


def save(tools, build, *shapes, dtype=np.float32):
    """`build` takes an input for each shape, and gives a list of outputs."""
    g, element = Graph(np.random.default_rng(0)), helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    for place, shape in enumerate(shapes):
        g.proto.input.append(helper.make_tensor_value_info(f"x{place}", element, shape))
    for name in build(g, *(Name(port.name) for port in g.proto.input)):
        g.proto.output.add(name=name)
    model = helper.make_model(g.proto, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    onnx.save(model, tools.folder / tools.model)
    return model


def selections(g, x):
    """Each of these is empty when `x` is."""
    column, whole = g.Gather(x, 0, axis=1), g.Cast(g.Mul(x, 3.0), to=7)
    is_high = g.Greater(column, 0.0)
    count = g.ReduceSum(g.Cast(is_high, to=7))
    high = g.Compress(x, is_high, axis=0)
    boxes, scores = g.Unsqueeze(g.Slice(x, [0], [4], [1]), [0]), g.Reshape(column, [1, 1, -1])
    branches = {
        "then_branch": g.body(lambda: g.Concat(x, x, axis=0)),
        "else_branch": g.body(lambda: g.Neg(x)),
    }
    return [
        g.NonZero(g.Relu(x)),
        g.MatMul(high, g.random(6, 19)),
        g.ReduceSum(high, [0]),
        *g.Unique(whole, outputs=4),
        g.Unique(g.Reshape(whole, [-1]), sorted=0),
        g.Range(0, g.Squeeze(count), 2),
        g.Slice(x, count, [2**62], [0]),
        g.Reshape(g.Slice(x, [0], count, [0]), [-1, 3]),
        g.TopK(column, count, outputs=2)[1],
        g.Pad(column, g.Concat(count, [1], axis=0)),
        g.Expand(g.random(1, 2), g.Concat(count, [1], axis=0)),
        g.Tile(g.random(2), count),
        g.ConstantOfShape(count),
        g.NonMaxSuppression(boxes, scores, [9], [0.3], [-0.5]),
        g.If(g.Equal(g.Mod(count, 2), 0), **branches),
    ]


@pytest.mark.parametrize("way", WAYS)
def test_sizes_from_data(tools, seed, way):
    model, rng = save(tools, selections, ["rows", 6]), np.random.default_rng(seed)
    runs = [[rng.standard_normal((n, 6), np.float32)] for n in (40, 0, 1, 17, 16)]
    runs += [[-abs(runs[3][0])], [abs(runs[0][0])]]
    expected = [run_onnxruntime(model, inputs) for inputs in runs]
    ranges = ["--dim=rows=0..40", "--dim=Range_" + str(range_node(model)) + "=0..40"]
    results = WAYS[way](tools, ranges, runs, expected)
    for inputs, gots, wants in zip(runs, results, expected, strict=True):
        faults = [difference(got[None], want[None]) for got, want in zip(gots, wants, strict=True)]
        assert not any(faults), (inputs[0].shape, faults)


def range_node(model):
    return next(i for i, node in enumerate(model.graph.node) if node.op_type == "Range")


def test_a_loop_that_data_ends(tools):
    def build(g, x):
        body = g.body(
            lambda i, go, y: (g.Less(y, 99.0), g.Add(y, y), y), np.int64, bool, np.float32
        )
        return g.Loop(None, True, x, body=body, outputs=2)

    model = save(tools, build, [])
    tools.compile()
    runs = [[np.array(x, np.float32)] for x in (0.01, 200, 30)]
    np.testing.assert_equal(run_series(tools, runs), [run_onnxruntime(model, x) for x in runs])


def ones(*shapes):
    return [np.ones(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize("target", ["cpu", "opencl"])
def test_bad_sizes_are_named(tools, target):
    def build(g, x, y):
        return [g.Add(x, y), g.Reshape(x, [-1, 4]), g.Range(0.0, g.ReduceSum(y, keepdims=0), 1.0)]

    save(tools, build, ["n", 2], ["n", 1])
    tools.compile(f"--target={target}", "--dim=n=2..10", "--dim=Range_3=0..8")
    for inputs, message in [
        (
            ones((12, 2), (12, 1)),
            "dimension 'n', which is axis 0 of input 'x0', must be from 2 to 10, not 12",
        ),
        (
            ones((4, 2), (6, 1)),
            "axis 0 of input 'x1' must equal dimension 'n', as axis 0 of input 'x0' does, not 6",
        ),
        (ones((3, 2), (3, 1)), "Reshape #1"),
        (
            ones((10, 2), (10, 1)),
            "dimension 'Range_3', which depends on the data, must be from 0 to 8, not 10",
        ),
        (ones((4, 3), (4, 1)), "input 'x0' must have shape (n, 2), not (4, 3)"),
    ]:
        np.savez(tools.folder / "in.npz", *inputs)
        files = ["--inputs=in.npz", "--outputs=out.npz", f"--device={tools.device}"]
        assert message in tools.call("ingot-run", "model.ingot", *files, status=1).stderr
        assert "out.npz" not in tools.files()


def test_flags_name_dimensions(tools):
    save(tools, lambda g, x: [g.Relu(x)], ["n", 2])
    assert "no open dimension named 'm'; it has 'n'" in tools.compile("--dim=m=1..4", status=1)
    assert "NAME=1..512, not 'n=4..1'" in tools.compile("--dim=n=4..1", status=2)
    library = ["ingot-compile", tools.model, "--emit=cpp", "--name=m", "-o", "source"]
    assert "--dim=n=LOW..HIGH" in tools.call(*library, status=1).stderr
    tools.compile("--typical=n=9", "--report=page.html")
    assert "at n = 9" in (tools.folder / "page.html").read_text()
    assert "add --dim n=N" in tools.call("ingot-run", "model.ingot", status=1).stderr
    assert "float32 (5, 2)" in tools.call("ingot-run", "model.ingot", "--dim", "n=5").stdout
    assert "Relu #0" in tools.call("ingot-run", "model.ingot", "--dim=n=5", "--profile").stdout
    assert (
        "add --at n=N"
        in tools.call("ingot-verify", tools.model, "--against=reference", status=1).stderr
    )
    assert (
        "(7, 2)"
        in tools.call(
            "ingot-verify", tools.model, "--against=onnxruntime", "--at=n=7", "--all"
        ).stdout
    )


def test_random_operators(tools):
    def build(g, x):
        return [
            g.RandomUniformLike(x, low=2.0, high=4.0),
            g.RandomNormalLike(x, mean=1.0, scale=3.0),
            g.Bernoulli(g.Mul(x, 0.3)),
            g.Multinomial(np.log(np.float32([[0.1, 0.2, 0.7]])), sample_size=40000),
            g.Dropout(x, 0.75, True),
        ]

    save(tools, build, ["n"])
    tools.compile("--target=cpu,reference")
    runs = [ones(40000)] * 2
    first, second = run_series(tools, runs)
    uniform, normal, coins, picks, dropped = first
    assert 2 < uniform.min() < 2.01
    assert 3.99 < uniform.max() <= 4
    np.testing.assert_allclose([uniform.mean(), normal.mean(), normal.std()], [3, 1, 3], atol=0.06)
    np.testing.assert_allclose([coins.mean(), dropped.mean()], [0.3, 1], atol=0.03)
    np.testing.assert_allclose(np.bincount(picks[0]) / picks.size, [0.1, 0.2, 0.7], atol=0.01)
    others = [normal, second[0], run_series(tools, runs, "--seed=1")[0][0], np.roll(uniform, 1)]
    assert np.abs(np.corrcoef([uniform, *others])[0, 1:]).max() < 0.02
    np.testing.assert_array_equal(run_series(tools, runs, "--variant=reference")[1][2], second[2])
