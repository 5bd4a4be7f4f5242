"""Weights that are replaced at run time."""

from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper

import ingot
from support.standalone import WARNINGS
from support.tflite_writer import Model

from .graph import run_onnxruntime
from .test_language import assert_close, save
from .test_streams import STREAM, conv, gated, padded_once, recurrent

ALL = "--parameter=*"


def picture(g, x):
    """With a batch norm that is folded, Winograd's form, and constants that are no weights."""
    y = g.Conv(x, g.random(32, 24, 3, 3) / 8, pads=[1] * 4)
    y = g.BatchNormalization(y, g.random(32), g.random(32), g.random(32), g.random(32) ** 2 + 1)
    y = g.Resize(g.Clip(y, 0.0, 6.0), None, [1.0, 1.0, 2.0, 2.0])
    y = g.Conv(y, g.random(32, 1, 3, 3), g.random(32), group=32)
    return {
        "y": g.Gemm(g.Flatten(g.GlobalAveragePool(y)), g.random(10, 32), g.random(10), transB=1)
    }


def weights_of(model, names):
    arrays = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    return {name: arrays[name] for name in names}


def convert(tools, *flags, other="other.onnx", status=0):
    command = [tools.model, "--emit=parameters", f"--from={other}", "-o", "other.parameters"]
    return tools.call("ingot-compile", *command, *flags, status=status).stderr


@pytest.mark.parametrize(
    ("build", "shape", "target"),
    [
        (picture, [1, 24, 24, 24], "cpu"),
        (gated, [1, 3, 50], "reference"),
        (recurrent, [1, 3, 9], "cpu"),
    ],
)
def test_new_values_give_what_a_new_compile_does(tools, seed, build, shape, target):
    first = save(tools, build, seed=seed, x=shape)
    other = save(tools, build, "other.onnx", seed=seed + 1, x=shape)
    x = np.random.default_rng(seed).standard_normal(shape, np.float32)
    session = ingot.compile(tools.folder / tools.model, parameters=["*"], target=target).session()
    own = session.run(x)["y"]
    assert_close([[own]], [run_onnxruntime(first, [x])])
    wanted = ingot.compile(tools.folder / "other.onnx", target=target).session().run(x)["y"]
    convert(tools, ALL)
    for values in (weights_of(other, session.parameters), tools.folder / "other.parameters"):
        session.set_parameters(session.model.session().prepare(values))
        np.testing.assert_array_equal(session.run(x)["y"], wanted)
        session.set_parameters(None)
        np.testing.assert_array_equal(session.run(x)["y"], own)


def test_tflite(tools):
    def build(seed):
        rng, model = np.random.default_rng(seed), Model()
        weights = rng.standard_normal((5, 8), np.float32)
        x = model.main.input("x", (2, 8), "float32")
        y = model.main.output(model.main.tensor("y", (2, 5), "float32"))
        model.main.op(
            "FULLY_CONNECTED", [x, model.main.constant("dense/kernel", weights), None], [y]
        )
        return model, weights

    build(0)[0].save(tools.folder / tools.model)
    other, weights = build(1)
    other.save(tools.folder / "other.tflite")
    convert(tools, "--parameter=dense/*", other="other.tflite")
    session = ingot.compile(tools.folder / tools.model, parameters=["dense/*"]).session()
    session.set_parameters(tools.folder / "other.parameters")
    x = np.arange(16, dtype=np.float32).reshape(2, 8)
    assert_close([[session.run(x)["y"]]], [[x @ weights.T]])


def two_layers(g, x, width=4, dilation=2):
    return {"y": conv(g, conv(g, x, 3, width), width, 2, 3, dilation)}


def test_a_mismatch_is_refused_by_name(tools):
    model = save(tools, two_layers, x=[1, 3, 9])
    session = ingot.compile(tools.folder / tools.model, parameters=["t4", "t5*"]).session()
    assert session.parameters == {"t4": (2, 4, 3), "t5": (2,)}
    good = weights_of(model, session.parameters)
    for values, message in [
        ({"t4": good["t4"]}, "'t5' is missing"),
        ({}, "'t4' is missing"),
        (good | {"t1": 0}, "'t1' is not one of the model's"),
        (good | {"t4": good["t4"].T}, "'t4' has another shape"),
        (good | {"t5": ["a", "b"]}, "'t5' takes numbers"),
        (tools.folder / tools.model, "not a file of parameters"),
        (tools.folder / "absent", "cannot read"),
    ]:
        with pytest.raises(ingot.Error, match=message):
            session.set_parameters(values)
    stranger = ingot.compile(tools.folder / tools.model, parameters=["*"]).session()
    with pytest.raises(ingot.Error, match="not prepared for this model"):
        stranger.set_parameters(session.prepare(good))

    save(tools, two_layers, "other.onnx", x=[1, 3, 9])
    convert(tools, "--parameter=t4", "--parameter=t5")
    file = tools.folder / "other.parameters"
    with pytest.raises(ingot.Error, match="'t1' is not where it belongs"):
        stranger.prepare(file)
    whole = file.read_bytes()
    for data in [whole + b"\0", *(whole[:length] for length in range(len(whole)))]:
        file.write_bytes(data)
        with pytest.raises(ingot.Error, match="parameter"):
            session.prepare(file)


@pytest.mark.parametrize(
    ("change", "flag", "message"),
    [
        (
            {"width": 5},
            ALL,
            "other.onnx: its parameter 't1' has the shape [5, 3, 3], not [4, 3, 3]",
        ),
        (
            {"dilation": 3},
            ALL,
            "other.onnx: Conv #1 't3': differs from the compiled model in its attributes",
        ),
        (
            {},
            "--parameter=t4",
            "other.onnx: Conv #1 't3': differs from the compiled model in a constant",
        ),
        ({}, "--parameter=t9", "--parameter=t9 matches no float32 weights"),
    ],
)
def test_another_architecture_is_refused(tools, change, flag, message):
    save(tools, two_layers, x=[1, 3, 9])
    save(tools, lambda g, x: two_layers(g, x, **change), "other.onnx", seed=1, x=[1, 3, 9])
    assert message in convert(tools, flag, status=1)
    assert "other.parameters" not in tools.files()


def test_a_first_state_cannot_depend_on_parameters(tools):
    save(tools, padded_once, opset=19, x=[1, 3, "time"])
    assert "cannot be streamed" in tools.compile(*STREAM, ALL, status=1)


@pytest.mark.parametrize("mode", ["quiet", "threads"])
@pytest.mark.parametrize("runtime", [False, True], ids=["alone", "runtime"])
def test_runs_and_swaps_are_real_time(tools, mode, runtime):
    save(tools, gated, x=[1, 3, "time"])
    save(tools, gated, "other.onnx", seed=1, x=[1, 3, "time"])
    convert(tools, ALL)
    emit = ["--emit=cpp", "--name=net", "-o", "net", "--cpu=x86-64", *["--with-runtime"] * runtime]
    tools.call("ingot-compile", tools.model, *STREAM, ALL, *emit)
    root = Path(__file__).parents[3]
    sources = [root / "test/package/real_time/main.cpp", *(tools.folder / "net").glob("*.cpp")]
    flags = ["-std=c++20", "-O1", "-pthread", *WARNINGS, "-Inet", "-o", "real_time"]
    if runtime and mode == "threads":
        # TSan must see the runtime's own atomics.
        schema = tools.binaries.parent / "runtime/ingot_artifact_schema"
        sources += [root / "runtime/core/Api.cpp", root / "runtime/cpu/CpuExecutor.cpp"]
        flags += [
            f"-I{root}/runtime",
            f"-I{root}/runtime/include",
            f"-isystem{schema}",
            '-DINGOT_VERSION=""',
            "-fno-rtti",
        ]
    libraries = [tools.binaries.parent / "lib/libingot_runtime.a"] * runtime
    sanitizer = "-fsanitize=thread" if mode == "threads" else "-DCOUNTS_CALLS"
    tools.call("clang++-22", *flags, sanitizer, *sources, *libraries)
    assert tools.call("./real_time", "other.parameters").stdout == "ok\n"
