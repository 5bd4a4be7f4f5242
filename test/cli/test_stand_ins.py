"""What stands in for ONNX Runtime and LiteRT, beside those; pickling; and torch.compile."""

import json
import pickle
import sys

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter as LiteRt

import ingot
from package.test_example import IMAGES, MODEL
from support.tflite_writer import Model


def parse(text):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> g {text}')


PAIR = parse(
    "(float[n,3] x, float[3] b) => (float[n,3] y, float[n,3] z) { y = Add(x, b) z = Neg(y) }"
)
onnx.helper.set_model_props(PAIR, {"character": "a\nb\né"})
FEED = {"b": np.float32([1, 2, 3]), "x": np.arange(15, dtype="f").reshape(5, 3)}


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "models"))


@pytest.mark.parametrize("form", ["path", "bytes", "proto"])
def test_a_session_is_as_onnx_runtime_s(tmp_path, form):
    onnx.save(PAIR, path := tmp_path / "m.onnx")
    options = ingot.SessionOptions()
    options.intra_op_num_threads = 2
    source = {"path": path, "bytes": path.read_bytes(), "proto": PAIR}[form]
    ours = ingot.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    theirs = onnxruntime.InferenceSession(path)

    def facts(session):
        ports = [(p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()]
        return (
            ports,
            session.get_modelmeta().custom_metadata_map,
            session.get_modelmeta().graph_name,
        )

    assert facts(ours) == facts(theirs)
    path.unlink()
    for session in (ours, pickle.loads(pickle.dumps(ours))):
        for names, feed in ((None, FEED), (["z"], {**FEED, "x": FEED["x"][:2]})):
            np.testing.assert_equal(session.run(names, feed), theirs.run(names, feed))


@pytest.mark.parametrize(
    ("names", "feed", "message"),
    [
        (["w"], FEED, "no output 'w'"),
        (None, {"x": FEED["x"]}, "inputs are"),
        (None, {**FEED, "x": np.zeros((2, 4), "f")}, "'x'"),
    ],
)
def test_a_bad_run_is_refused(names, feed, message):
    with pytest.raises(ingot.Error, match=message):
        ingot.InferenceSession(PAIR).run(names, feed)


def test_a_bad_model_is_refused(tmp_path):
    for source, message in (
        (tmp_path / "no", "No such file"),
        (b"text", "model"),
        (MODEL, "Interpreter"),
    ):
        with pytest.raises(ingot.Error, match=message):
            ingot.InferenceSession(source)


def test_a_model_that_needs_its_values_is_compiled_for_each():
    session = ingot.InferenceSession(
        parse("(float[2,3] x, int64[1] axis) => (y) { y = ReduceSum<keepdims=0>(x, axis) }")
    )
    for axis in (0, 1, 0):
        [y] = session.run(None, {"x": FEED["x"][:2], "axis": np.int64([axis])})
        np.testing.assert_equal(y, FEED["x"][:2].sum(axis))


def invoke(interpreter, x):
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], x)
    interpreter.invoke()
    return interpreter.get_tensor(interpreter.get_output_details()[0]["index"])


def test_an_interpreter_is_as_litert_s():
    ours, theirs = ingot.Interpreter(model_content=MODEL), LiteRt(model_content=MODEL)
    with pytest.raises(RuntimeError, match="allocate_tensors"):
        ours.invoke()
    for each in (ours, theirs):
        each.allocate_tensors()
    np.testing.assert_equal(ours.get_input_details(), theirs.get_input_details())
    np.testing.assert_equal(ours.get_output_details(), theirs.get_output_details())
    for each in (ours, pickle.loads(pickle.dumps(ours))):
        assert invoke(each, IMAGES[0]).argmax() == invoke(theirs, IMAGES[0]).argmax()
    with pytest.raises(ValueError, match="takes int8"):
        invoke(ours, np.float32(IMAGES[0]))


def test_an_interpreter_is_resized(tmp_path):
    model = Model()
    x = model.main.input("x", (1, 4), "float32")
    model.main.op("NEG", [x], [model.main.output(model.main.tensor("y", (1, 4), "float32"))])
    model.save(tmp_path / "m.tflite")
    interpreter = ingot.Interpreter(tmp_path / "m.tflite", num_threads=2)
    for rows in (1, 3, 7, 2, 3):
        interpreter.resize_tensor_input(0, [rows, 4])
        interpreter.allocate_tensors()
        assert [*interpreter.get_output_details()[0]["shape"]] == [rows, 4]
        values = np.arange(rows * 4, dtype="f").reshape(rows, 4)
        np.testing.assert_equal(invoke(interpreter, values), -values)
    with pytest.raises(ValueError, match="cannot take"):
        interpreter.resize_tensor_input(0, [2, 4], strict=True)


def test_other_packages_import_the_stand_ins(tools):
    code = """import ingot; ingot.stand_in()
from onnxruntime import InferenceSession
import tflite_runtime.interpreter as old
from ai_edge_litert.interpreter import Interpreter
print(InferenceSession is ingot.InferenceSession,
      old.Interpreter is Interpreter is ingot.Interpreter)"""
    env = {"PYTHONPATH": str(tools.binaries.parent / "share/ingot/python")}
    assert tools.call(sys.executable, "-c", code, env=env).stdout == "True True\n"


TOTAL = parse("(float[2] x, float[2] sum) => (y, next) { next = Add(x, sum) y = Neg(next) }")


@pytest.mark.parametrize("loads", [False, True])
def test_a_pickled_session_keeps_its_state(tmp_path, loads):
    model = ingot.compile(TOTAL.SerializeToString(), tmp_path / "m.ingot", state={"sum": "next"})
    session = (ingot.load(tmp_path / "m.ingot") if loads else model).session()
    (tmp_path / "m.ingot").unlink()
    session.run([1, 2])
    assert [*pickle.loads(pickle.dumps(session)).run([10, 20])["y"]] == [-11, -22]


def test_a_worker_with_another_cpu_compiles_for_itself(tools, monkeypatch):
    pickled = pickle.dumps(ingot.compile(PAIR.SerializeToString()))
    (worker := tools.folder / "worker/bin").mkdir(parents=True)
    emulated = f'exec qemu-x86_64 -cpu Nehalem "{tools.binaries}/ingot-compile" "$@"'
    (worker / "ingot-compile").write_text(f"#!/bin/sh\n{emulated}\n")
    (worker / "ingot-compile").chmod(0o755)
    monkeypatch.setenv("INGOT_PREFIX", str(worker.parent))
    session = pickle.loads(pickled).session()
    assert session.variant.cpu == "x86-64"
    np.testing.assert_equal(session.run(FEED)["y"], FEED["x"] + FEED["b"])


def test_a_file_s_declaration_is_json(tools):
    onnx.save(PAIR, tools.folder / "m.onnx")
    for _ in range(2):
        tools.call("ingot-compile", "m.onnx", "--emit=json", "-o", "m.json")
    facts = json.loads((tools.folder / "m.json").read_text())
    assert facts["inputs"][0] == {"name": "x", "type": "float", "shape": ["n", 3]}


def test_torch_compile():
    torch = pytest.importorskip("torch")
    from ingot._torch import backend

    layers = (
        torch.nn.Conv2d(3, 5, 3),
        torch.nn.BatchNorm2d(5),
        torch.nn.GELU(),
        torch.nn.Linear(6, 4),
    )
    model = torch.nn.Sequential(*layers).eval()
    compiled = torch.compile(model, backend=backend)
    with torch.no_grad():
        for batch in (1, 3, 3):
            x = torch.randn(batch, 3, 8, 8)
            torch.testing.assert_close(compiled(x), model(x), rtol=0, atol=1e-4)
            model[0].weight.mul_(2)
    with pytest.raises(ingot.Error, match="no gradients"):
        compiled(x).sum().backward()
