"""--precision=fp16 and bf16, against LiteRT in float32."""

import numpy as np
import pytest

from support.standalone import AARCH64_CLANG, AARCH64_GCC, HOST_CLANG, Program, emit
from support.targets import BF16, PORTABLE

from .family import make_subject, run_litert
from .ops.products import conv, depthwise, fully_connected

# The largest error allowed, as a share of the output's largest magnitude.
TOLERANCE, BF16_TOLERANCE = 5e-3, 2e-2


def network(n):
    x = depthwise(conv(n.input(1, 12, 11, 6), 20, 3, act="RELU"), 3)
    return fully_connected(conv(x, 9, 1, act="RELU6"), 37)


@pytest.mark.parametrize("backend", ["reference", "cpu", "opencl"])
def test_half_precision(tools, backend):
    subject = make_subject({"net": network}, "float32")
    tools.write_model(subject.content)
    sizes = []
    for precision in ("fp32", "fp16"):
        flags = [f"--target={backend}", f"--precision={precision}", "--summary"]
        summary = tools.call("ingot-compile", tools.model, "-o", "model.ingot", *flags).stdout
        sizes.append(int(summary.split("weights ")[1].split()[0]))
    assert sizes[1] < 0.6 * sizes[0]

    device = [f"--device={tools.device}"] if backend == "opencl" else []
    (got,) = tools.run(subject.input_arrays, *device)
    (want,) = run_litert(subject.content, subject.input_arrays)
    assert got.dtype == np.float32
    assert np.abs(got - want).max() <= TOLERANCE * np.abs(want).max()


def test_bfloat16(tools):
    subject = make_subject({"net": network}, "float32")
    tools.write_model(subject.content)
    portable = [] if BF16.on_host else [f"--cxx-flag={PORTABLE}"]
    tools.compile(f"--cpu={BF16.cpu}", "--precision=bf16", *portable)
    (got,) = tools.run(subject.input_arrays)
    (want,) = run_litert(subject.content, subject.input_arrays)
    assert 1e-4 < np.abs(got - want).max() / np.abs(want).max() <= BF16_TOLERANCE


def deep_network(n):
    """Its sums are short and long, in one run and in many, with rows and columns left over."""
    x = conv(conv(n.input(1, 7, 9, 5), 43, 3, act="RELU"), 12, 3)
    return fully_connected(conv(x, 11, 1, act="RELU6"), 37)


@pytest.mark.parametrize(
    "toolchain", [AARCH64_GCC, AARCH64_CLANG, HOST_CLANG], ids=["gcc", "clang", "portable"]
)
def test_half_arithmetic(tools, toolchain):
    subject = make_subject({"net": deep_network}, "float32")
    tools.write_model(subject.content)
    emit(tools, "--cpu=cortex-a76", "--precision=fp16")
    assert "f16Dot" in (tools.folder / "source/model.part1.cpp").read_text()
    core = "" if toolchain is HOST_CLANG else "cortex-a76"
    _, ((got,), _) = Program(tools, subject, toolchain).run(subject.input_arrays, core)
    (want,) = run_litert(subject.content, subject.input_arrays)
    assert np.abs(got - want).max() <= TOLERANCE * np.abs(want).max()
