"""The Python package, and through it the taps of each importer."""

import gc
import os
import shutil
import signal
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

import ingot
from support.tflite_writer import Model, Quant
from support.tools import ROOT

X = np.float32([[1, -2, 3], [4, 5, -6]])


def accumulator():
    """total += |x|; picked = x[index]."""
    model = Model()
    graph = model.main
    x, old = graph.input("x", [2, 3]), graph.input("old", [2, 3])
    index = graph.input("in/dex:0", [], "int32")
    size, new = graph.tensor("size", [2, 3]), graph.tensor("new", [2, 3])
    total, picked = graph.tensor("total", [2, 3]), graph.tensor("picked", [3])
    graph.op("ABS", [x], [size])
    graph.op("ADD", [size, old], [new])
    graph.op("RELU", [new], [total])
    graph.op("GATHER", [x, index], [picked])
    for tensor in (total, picked, new):
        graph.output(tensor)
    return model.to_bytes()


@pytest.fixture(scope="module")
def model():
    return ingot.compile(
        accumulator(), target=["reference", "opencl"], state={"old": "new"}, taps=True
    )


def test_describes_the_model(model):
    assert model.inputs == (
        ingot.Tensor("x", np.dtype("float32"), (2, 3)),
        ingot.Tensor("in/dex:0", np.dtype("int32"), ()),
    )
    assert [tensor.name for tensor in (*model.outputs, *model.state)] == ["total", "picked", "old"]
    assert model.producer == f"Ingot {ingot.__version__}"
    session = model.session(variant="opencl")
    assert session.variant.launches > 0
    assert session.skipped == [(model.variants[0], "only 'opencl' was asked for")]


@pytest.mark.parametrize("variant", ["reference", "opencl"])
def test_runs_keeps_state_and_shows_taps(model, variant):
    taps = []
    session = model.session(variant=variant, on_tap=lambda *tap: taps.append(tap))
    first = session.run(X, 1)
    assert [(tensor.operators, tensor.name) for tensor, _ in taps] == [
        ("ABS #0 'size'", "size"),
        ("ADD #1 'new'", "new"),
        ("RELU #2 'total'", "total"),
        ("GATHER #3 'picked'", "picked"),
    ]
    saved = session.save_state()
    # Column-major, and wider than the model's.
    second = session.run({"in/dex:0": np.int64(0), "x": np.asfortranarray(X, np.float64)})
    np.testing.assert_equal(
        [first, second], [{"total": abs(X), "picked": X[1]}, {"total": 2 * abs(X), "picked": X[0]}]
    )
    np.testing.assert_equal([array for _, array in taps[4:6]], [abs(X), 2 * abs(X)])
    session.restore_state(saved)
    totals = session.run_steps(np.stack([X, 2 * X]), [0, 1])["total"]
    np.testing.assert_equal(totals, [2 * abs(X), 4 * abs(X)])

    session.reset()
    bound = session.bind(X, 0)
    bound()
    session.run(X, 1)
    bound.inputs["x"] *= 3
    bound()
    np.testing.assert_equal(bound.outputs, {"total": 5 * abs(X), "picked": 3 * X[0]})


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([X], r"inputs are \['x', 'in/dex:0'\]"),
        ([{"x": X, "y": 0}], "given: x, y"),
        ([X.T, 0], r"not compiled for 'x' \(3, 2\)"),
        ([X, 0.5], "values that int32 does not hold"),
        ([X, "0"], "takes int32, not <U1"),
        ([X, 2**32], "values that int32 does not hold"),
        ([X, 2], "out of range"),
    ],
)
def test_bad_inputs_are_refused(model, inputs, message):
    with pytest.raises(ingot.Error, match=message):
        model.session().run(*inputs)


def test_misuse_raises_and_never_crashes(model):
    session = model.session(on_kernel=lambda _: session.close())
    with pytest.raises(ingot.Error, match="callback cannot use") as caught:
        session.run(X, 0)
    assert caught.value.status is ingot.Status.BUSY
    bound = session.bind(X, 0)
    session.close()
    with pytest.raises(ingot.Error, match="closed"):
        bound()
    with pytest.raises(ingot.Error, match="not an Ingot artifact"):
        ingot.load(__file__)
    with pytest.raises(ingot.CompileError, match="no input named 'y'"):
        ingot.compile(accumulator(), input_values={"y": [True, False]})


def test_threads_take_turns_on_one_session(model):
    session = model.session()
    with ThreadPoolExecutor(8) as pool:
        totals = list(pool.map(lambda _: session.run(X, 0)["total"][0, 0], range(200)))
    assert sorted(totals) == list(range(1, 201))


def test_a_forked_child_takes_a_session_back_from_another_thread(model):
    is_inside, may_go_on = threading.Event(), threading.Event()

    def pause(*_):
        if not is_inside.is_set():
            is_inside.set()
            may_go_on.wait()

    session = model.session(variant="reference", on_tap=pause)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(session.run, X, 0)
        is_inside.wait()
        if (child := os.fork()) == 0:
            signal.alarm(120)
            try:
                session.reset()
                os._exit(int(session.run(X, 0)["total"][0, 1]))
            finally:
                os._exit(1)
        may_go_on.set()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 2


def test_the_inputs_shapes_pick_the_variant(tools):
    tools.call("ingot-write-samples")
    session = ingot.load(tools.folder / "shapes.ingot").session()
    square = session.bind(np.ones((2, 3)), 0)
    assert session.run(np.ones(6), 0)["sums"].tolist() == [102, 104, 106, 108, 110, 112]
    assert session.variant is session.model.variants[1]
    square()
    assert square.outputs["sums"].tolist() == [[103, 106, 109], [112, 115, 118]]


def test_profile_names_the_operators(model):
    rows = model.profile(runs=3, variant="reference")
    assert {"ABS #0", "ADD #1", "GATHER #3"} <= {row.operators for row in rows}
    assert all(row.calls >= 1 and row.microseconds >= 0 for row in rows)


def test_quantised_edges_and_a_kept_artifact(tmp_path):
    model = Model()
    graph = model.main
    x = graph.input("x", [1], "int8", Quant(0.5, -3))
    graph.op("DEQUANTIZE", [x], [graph.output(graph.tensor("y", [1]))])
    ingot.compile(model.to_bytes(), tmp_path / "kept", target="reference", input_shapes={"x": [5]})
    session = ingot.load(tmp_path / "kept").session()
    gc.collect()
    stored = session.inputs[0].quantize([0.25, -0.25, 0.7, 1e38, -np.inf])
    np.testing.assert_array_equal(stored, np.int8([-2, -4, -2, 127, -128]), strict=True)
    np.testing.assert_equal(session.run(x=stored)["y"], session.inputs[0].dequantize(stored))
    with pytest.raises(ingot.Error, match=r"Tensor\.quantize"):
        session.run(np.zeros(5))


def test_the_distribution_holds_every_module():
    folder = ROOT / "tools/python"
    listed = tomllib.loads((folder / "pyproject.toml").read_text())["tool"]["setuptools"][
        "packages"
    ]
    found = {
        ".".join(path.parent.relative_to(folder).parts) for path in folder.glob("ingot/**/*.py")
    }
    assert found == set(listed)


def test_installs_with_pip_and_finds_ingot_on_the_path(tools, pytestconfig):
    if not pytestconfig.option.full:
        pytest.skip("pip fetches setuptools: run with --full")
    shutil.copytree(ROOT / "tools/python", tools.folder / "source")
    tools.call(sys.executable, "-m", "pip", "install", "--no-deps", "--target=site", "./source")
    env = {"PYTHONPATH": "site", "INGOT_PREFIX": "", "PATH": "/nowhere"}
    command = [sys.executable, "site/bin/ingot-verify", ROOT / "examples/digits/digits.tflite"]
    assert "set INGOT_PREFIX" in tools.call(*command, env=env, status=1).stderr
    env["PATH"] = f"{tools.binaries}:{os.environ['PATH']}"
    assert "The results agree" in tools.call(*command, env=env).stdout


def test_open_sizes_and_the_state_after_a_refusal():
    text = """<ir_version: 10, opset_import: ["": 21]>
        sums (float[rows, 3] x, float[3] old) => (float[3] new, int64[2, n] places) {
          axes = Constant <value_ints = [0]> ()  sum = ReduceSum <keepdims = 0> (x, axes)
          new = Add(old, sum)  high = Relu(x)  places = NonZero(high) }"""
    source = onnx.parser.parse_model(text).SerializeToString()
    model = ingot.compile(source, target="reference", dims={"rows": "1..4"}, state={"old": "new"})
    assert (model.inputs[0].shape, model.inputs[0].formulas) == ((-1, 3), ("rows", "3"))
    session = model.session()
    for x in (X, X[:1], np.tile(X, (2, 1))):
        assert np.array_equal(session.run(x)["places"], np.nonzero(x > 0))
    saved = session.save_state()
    with pytest.raises(ingot.Error, match=r"'rows'.* must be from 1 to 4, not 6") as refusal:
        session.run(np.tile(X, (3, 1)))
    assert refusal.value.status == ingot.Status.BAD_SHAPE
    assert session.save_state() == saved
