"""Products on AMX, bfloat16 and tensor cores; where the machine lacks them, through their portable
definitions. The floats are small whole numbers, which 16 bits hold, so every result is exact."""

import json

import numpy as np
import pytest

import ingot
from support.series import run_series
from support.targets import AMX, BF16, PORTABLE, VNNI256

from .graph import run_onnxruntime, write
from .test_language import save


def whole(g, *shape):
    return g.rng.integers(-4, 5, shape).astype(np.float32)


def floats(g):
    def x(*shape):
        return g.given(whole(g, *shape))

    # Halves are fetched in chunks, and floats are gathered.
    def w(*shape):
        return whole(g, *shape).astype(np.float16)

    image = g.Transpose(g.given(w(2, 9, 19, 24)), perm=[0, 3, 1, 2])
    return [
        g.Add(g.MatMul(g.given(w(70, 200)), w(200, 72)), g.given(w(70, 72))),
        g.MatMul(x(2, 45, 131), whole(g, 131, 37)),
        g.MatMul(g.given(w(3, 33, 96)), g.Transpose(g.given(w(3, 41, 96)), perm=[0, 2, 1])),
        g.Relu(g.Conv(image, w(40, 24, 2, 2), w(40), pads=[1] * 4)),
        g.Conv(x(1, 3, 40, 41), whole(g, 32, 3, 4, 4), pads=[2] * 4, strides=[2, 2]),
    ]


def integers(g):
    def stored(dtype, *shape):
        return g.rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max + 1, shape, dtype)

    def product(lhs, rhs, rows, depth, columns, zeros):
        x, w = g.given(stored(lhs, rows, depth)), stored(rhs, depth, columns)
        return g.MatMulInteger(x, w, lhs(zeros[0]), rhs(zeros[1]))

    def conv(shape, outputs, taps, stride):
        x = g.Transpose(g.given(stored(np.uint8, *shape)), perm=[0, 3, 1, 2])
        w = stored(np.int8, outputs, shape[-1], taps, taps)
        return g.ConvInteger(x, w, np.uint8(77), pads=[taps // 2] * 4, strides=[stride] * 2)

    return [
        product(np.uint8, np.int8, 49, 272, 72, (3, 0)),
        product(np.int8, np.int8, 131, 64, 47, (0, 0)),
        product(np.uint8, np.uint8, 41, 160, 83, (200, 126)),
        product(np.uint8, np.int8, 33, 149, 100, (0, 0)),
        conv((2, 7, 19, 32), 40, 3, 1),
        conv((1, 30, 28, 3), 64, 7, 2),
    ]


def check(tools, build, seed, flags, *run_flags, under=()):
    model, inputs = write(build, seed=seed)
    tools.write_model(model.SerializeToString())
    tools.compile(*flags)
    [results] = run_series(tools, [inputs], *run_flags, under=under)
    for got, want in zip(results, run_onnxruntime(model, inputs), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def cpu_flags(isa):
    return [f"--cpu={isa.cpu}", *([] if isa.on_host else [f"--cxx-flag={PORTABLE}"])]


def kernels(tools, **options):
    profile = ingot.load(tools.folder / "model.ingot").profile(runs=1, **options)
    return [entry.kernel for entry in profile]


@pytest.mark.parametrize(
    ("isa", "cxx", "build", "precision", "tiled"),
    [
        (AMX, "clang++-22", integers, "fp32", 5),
        (AMX, "clang++-22", floats, "bf16", 2),
        (BF16, "g++", floats, "bf16", 0),
        (VNNI256, "g++", integers, "fp32", 0),
    ],
    ids=["amx", "amx-bf16", "bf16", "vnni256"],
)
def test_cpu(tools, seed, cxx, isa, build, precision, tiled):
    flags = [f"--precision={precision}", f"--cxx={cxx}"]
    if not isa.on_host:
        # The instructions assemble, which is all that this host can show of them.
        tools.write_model(write(build)[0].SerializeToString())
        tools.compile(f"--cpu={isa.cpu}", *flags)
    check(tools, build, seed, [*cpu_flags(isa), *flags], "--threads=3")
    assert sum("_tiles_" in kernel for kernel in kernels(tools)) >= tiled


def test_tiles_have_a_fallback_with_the_same_weights(tools, seed):
    check(tools, integers, seed, cpu_flags(AMX), "--variant=x86-64-v4+vnni")
    variants = ingot.load(tools.folder / "model.ingot").variants
    assert [variant.cpu for variant in variants] == ["x86-64-v4+amx", "x86-64-v4+vnni"]
    assert variants[0].weight_bytes == variants[1].weight_bytes
    # A model that has no use for them does not ask for them.
    tools.write_model(write(floats)[0].SerializeToString())
    tools.compile(*cpu_flags(AMX))
    assert [each.cpu for each in ingot.load(tools.folder / "model.ingot").variants] == [
        "x86-64-v4+vnni"
    ]


NVIDIA = ["--target=opencl", "--gpu=nvidia", "--precision=fp16"]


@pytest.mark.parametrize("way", ["amx", "nvidia"])
def test_open_sizes(tools, seed, way):
    def build(g, x):
        return {"y": g.Conv(g.Neg(x), whole(g, 48, 32, 1, 3), pads=[0, 1] * 2)}

    model, rng = save(tools, build, x=[1, 32, "height", "width"]), np.random.default_rng(seed)
    sizes = [(3, 37), (1, 1), (2, 16), (5, 15), (1, 17)]
    runs = [[rng.integers(-4, 5, (1, 32, *size)).astype(np.float32)] for size in sizes]
    tools.compile(*(NVIDIA if way == "nvidia" else [*cpu_flags(AMX), "--precision=bf16"]))
    for inputs, [got] in zip(
        runs, run_series(tools, runs, f"--device={tools.device}"), strict=True
    ):
        np.testing.assert_array_equal(got, run_onnxruntime(model, inputs)[0], strict=True)


@pytest.mark.parametrize(
    "schedule",
    [
        None,
        "tile=128x128 warp=64x32 slice=64 stages=3 splits=1",
        "tile=32x32 warp=32x16 slice=256 stages=2 splits=4",
    ],
)
@pytest.mark.parametrize("build", [floats, integers])
def test_tensor_cores(tools, seed, build, schedule):
    tools.write_model(write(build)[0].SerializeToString())
    tools.compile(*NVIDIA, "--schedules=all.json")
    decisions = json.loads((tools.folder / "all.json").read_text())
    problems = [each["problem"] for each in decisions if each["problem"].startswith("mma")]
    assert len(problems) >= 4
    entries = [f"opencl: {problem} -> {schedule}" for problem in problems if schedule]
    (tools.folder / "tuning").write_text("\n".join(["ingot-tuning 1", *entries]))
    check(tools, build, seed, [*NVIDIA, "--tuning=tuning"], f"--device={tools.device}")


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "width"), [(70, 131, 24, 40), (64, 33, 128, 9)]
)
def test_attention_on_tensor_cores(tools, seed, queries, keys, depth, width):
    def build(g):
        q, k, v = (
            g.Neg(g.input(2, *shape)) for shape in ((queries, depth), (keys, depth), (keys, width))
        )
        scores = g.Mul(g.MatMul(q, g.Transpose(k, perm=[0, 2, 1])), depth**-0.5)
        mask = g.given(np.where(g.rng.random(keys) < 0.3, -np.inf, 0).astype(np.float32))
        return g.MatMul(g.Softmax(g.Add(scores, mask)), v)

    model, inputs = write(build, seed=seed)
    tools.write_model(model.SerializeToString())
    tools.compile(*NVIDIA)
    [[got]], [want] = (
        run_series(tools, [inputs], f"--device={tools.device}"),
        run_onnxruntime(model, inputs),
    )
    assert abs(got - want).max() <= 5e-3 * abs(want).max()
    tools.call("ingot-compile", tools.model, *NVIDIA, "--emit=opencl", "-o", "kernels.cl")
    assert "_mma_attention_" in (tools.folder / "kernels.cl").read_text()


def test_tensor_cores_have_no_race(tools, seed):
    def build(g):
        q = g.MatMul(g.given(whole(g, 66, 130)), whole(g, 130, 32))
        return g.Slice(q, [0], [1]), g.Sign(
            g.MatMul(g.Softmax(g.MatMul(q, g.Transpose(q))), g.Add(g.Abs(q), 1.0))
        )

    simulator = ["oclgrind", "--data-races", "--uninitialized", "--local-mem-size", "49152"]
    simulator += ["--build-options", "-cl-opt-disable", "--log", "log"]
    check(tools, build, seed, NVIDIA, "--device=Oclgrind", under=simulator)
    assert not (tools.folder / "log").read_text()
