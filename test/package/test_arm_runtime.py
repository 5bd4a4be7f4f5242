"""The runtime and ingot-run, built for Arm in both widths and run under QEMU."""

import pytest

from models.tflite.family import run_litert
from support.compare import difference
from support.tools import ROOT, Tools

from .test_example import IMAGES, MODEL

ARM32 = "-mcpu=cortex-a7 -mfpu=neon-vfpv4"
# There is no OpenCL driver to emulate, and QEMU 7 cannot start a thread after a fork.
LEFT_OUT = ["*OpenCl*", "*opencl*", "ProgramCache.*", "Allocation.*Each*", "*.SavesStateThatEvery*"]
LEFT_OUT += ["Api.PassesOver*", "Fork.ASession*", "Fork.ARun*"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("triple", "flags", "core"),
    [("aarch64-linux-gnu", "", "cortex-a76"), ("arm-linux-gnueabihf", ARM32, "cortex-a7")],
    ids=["aarch64", "armv7"],
)
def test_runtime_and_ingot_run(tools, triple, flags, core):
    processor = triple.split("-")[0]
    qemu = [f"qemu-{processor}", "-L", f"/usr/{triple}", "-cpu", core]
    cross = ["-GNinja", "-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_SYSTEM_PROCESSOR={processor}"]
    cross += [f"-DCMAKE_C_COMPILER={triple}-gcc", f"-DCMAKE_CXX_COMPILER={triple}-g++"]
    cross += [f"-DCMAKE_CXX_FLAGS={flags} -Wno-psabi", f"-DCMAKE_INSTALL_PREFIX={tools.folder}/usr"]
    tools.call("cmake", "-S", "/usr/src/googletest", "-B", "gtest", *cross)
    tools.call("ninja", "-C", "gtest", "install")
    tools.call("cmake", "-S", ROOT, "-B", "build", "-DINGOT_UNITY_BUILD=ON", *cross)
    tools.call("ninja", "-C", "build", "bin/ingot-run", "bin/ingot-runtime-tests")
    tools.call(*qemu, "build/bin/ingot-runtime-tests", "--gtest_filter=-" + ":".join(LEFT_OUT))

    tools.write_model(MODEL)
    tools.compile(
        f"--cpu={core}", f"--cxx={triple}-g++", *(f"--cxx-flag={f}" for f in flags.split())
    )
    emulated = Tools(tools.folder / "build/bin", tools.folder, tools.device)
    (got,) = emulated.run([IMAGES], "--threads=2", under=qemu)
    assert difference(got, run_litert(MODEL, [IMAGES])[0]) is None
