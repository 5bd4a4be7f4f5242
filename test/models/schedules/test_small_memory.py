"""--ram, and the overlap of results and operands that meets it."""

import re

import pytest

from models.tflite.family import make_subject, run_litert
from models.tflite.ops.products import conv, depthwise
from support.compare import difference
from support.standalone import Program, Toolchain, emit

SANITIZED = Toolchain("clang-22", "clang++-22", "-O1 -fsanitize=address")


def network(n):
    """It widens, keeps its size, pads and narrows."""
    x = depthwise(conv(n.input(1, 29, 23, 3), 8, 1), 3)
    x = conv(conv(x, 24, 1, act="RELU"), 20, 3)
    return conv(depthwise(x, 5), 3, 1)


def arena_of(tools, *flags):
    emit(tools, *flags)
    return int(re.search(r"ARENA_BYTES (\d+)", (tools.folder / "source/model.h").read_text())[1])


@pytest.mark.parametrize(
    ("cpu", "dtype"), [("cortex-m4", "int8"), ("cortex-m55", "uint8"), ("x86-64", "float32")]
)
def test_a_budget_is_met_or_refused(tools, cpu, dtype, seed):
    subject = make_subject({"net": network}, dtype, seed)
    tools.write_model(subject.content)
    roomy = arena_of(tools, f"--cpu={cpu}", "--ram=100M")
    refusal = tools.compile(f"--cpu={cpu}", "--ram=1K", status=1)
    least = int(re.search(r"CONV_2D #\d.* needs (\d+) bytes of RAM, .* allows 1024", refusal)[1])
    assert least < 0.8 * roomy
    assert arena_of(tools, f"--cpu={cpu}", f"--ram={least}") <= least

    _, (got, _) = Program(tools, subject, SANITIZED).run(subject.input_arrays)
    assert difference(got[0], run_litert(subject.content, subject.input_arrays)[0]) is None


@pytest.mark.parametrize("budget", ["", "-1", "48KB", "1.5M"])
def test_a_budget_is_a_number_of_bytes(tools, budget):
    assert "as in 50000, 48K or 2M" in tools.compile(f"--ram={budget}", status=2)
