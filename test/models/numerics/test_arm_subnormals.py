"""The vectors of 32-bit Arm take subnormals for zero, which no default may let show."""

import numpy as np
import pytest

from models.tflite.family import make_subject
from models.tflite.net import STEPS
from models.tflite.ops.products import conv
from support.standalone import ARMV7_CLANG, ARMV7_GCC, Program, cortex_m, emit

HELIUM = cortex_m("-mcpu=cortex-m55 -mfloat-abi=hard -O3", ram=0x60000000)


def doubled(n):
    x = n.feed(np.arange(STEPS * 64, dtype=np.float32).reshape(STEPS, 64) * np.float32(1e-42))
    return n.apply("ADD", [x, x], np.add)


@pytest.mark.parametrize(
    ("cpu", "toolchain", "core"),
    [
        ("cortex-a7", ARMV7_GCC, "cortex-a7"),
        ("cortex-a7", ARMV7_CLANG, "cortex-a7"),
        ("cortex-m55", HELIUM, "mps3-an547"),
        ("generic", HELIUM, "mps3-an547"),
    ],
    ids=["gcc", "clang", "helium", "generic"],
)
def test_subnormals_are_kept(tools, cpu, toolchain, core):
    subject = make_subject({"doubled": doubled}, "float32")
    tools.write_model(subject.content)
    emit(tools, f"--cpu={cpu}", "--keep-subnormals")
    _, ((got,), _) = Program(tools, subject, toolchain).run(subject.input_arrays, core)
    np.testing.assert_array_equal(got, 2 * subject.input_arrays[0])


def test_integers_keep_the_vectors(tools):
    subject = make_subject({"conv": lambda n: conv(n.input(1, 5, 5, 4), 8, 3)}, "int8")
    tools.write_model(subject.content)
    emit(tools, "--cpu=cortex-m55", "--keep-subnormals")
    assert "for armv8.1-m+mve" in (tools.folder / "source/model.h").read_text()
