"""The ways in which a model with open extents is compiled once, and run at several sizes.

Each takes the flags that bound its dimensions, which not all need; the inputs of each run; and the
expected outputs, for their types and ranks. Any other flags come last.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from models.tflite.net import Array

from .standalone import AARCH64_GCC, WARNINGS, Toolchain, emit
from .targets import AVX2, AVX512, PORTABLE, Isa, sanitized
from .tools import Tools

Runs = Sequence[Sequence[Array]]
Way = Callable[..., list[list[Array]]]


def run_series(
    tools: Tools, runs: Runs, *flags: str, under: Sequence[str] = ()
) -> list[list[Array]]:
    files = []
    for number, inputs in enumerate(runs):
        np.savez(tools.folder / f"in{number}.npz", *inputs)
        files += [f"--inputs=in{number}.npz", f"--outputs=out{number}.npz"]
    tools.call(*under, "ingot-run", "model.ingot", *files, *flags)
    return [list(np.load(tools.folder / f"out{n}.npz").values()) for n in range(len(runs))]


def _artifact(*flags: str, is_bounded: bool = False, threads: int = 1) -> Way:
    def run(
        tools: Tools, ranges: Sequence[str], runs: Runs, _: Runs, more: Sequence[str] = ()
    ) -> list[list[Array]]:
        tools.compile(*flags, *more, *(ranges if is_bounded or not is_onnx(tools) else ()))
        device = [f"--device={tools.device}"] if "--target=opencl" in flags else []
        return run_series(tools, runs, f"--threads={threads}", *device)

    return run


def is_onnx(tools: Tools) -> bool:
    return (tools.folder / tools.model).read_bytes()[4:8] != b"TFL3"


def _cpu(isa: Isa, is_bounded: bool = False, threads: int = 1) -> Way:
    portable = () if isa.on_host else (f"--cxx-flag={PORTABLE}",)
    return _artifact(f"--cpu={isa.cpu}", *portable, is_bounded=is_bounded, threads=threads)


def _library(cpu: str, toolchain: Toolchain, core: str = "") -> Way:
    """Builds the sources of --emit=cpp into series.c."""

    def run(
        tools: Tools, ranges: Sequence[str], runs: Runs, like: Runs, more: Sequence[str] = ()
    ) -> list[list[Array]]:
        emit(tools, f"--cpu={cpu}", *ranges, *more)
        flags = [*toolchain.flags.split(), *WARNINGS, "-Isource"]
        sources = sorted((tools.folder / "source").glob("*.cpp"))
        tools.call(toolchain.cxx, "-std=c++17", *flags, "-fno-sanitize=vptr", "-c", *sources)
        ranks = ",".join(str(array.ndim) for array in like[0])
        objects = [source.with_suffix(".o").name for source in sources]
        driver = [f"-DOUTPUT_RANKS={ranks}", str(Path(__file__).with_name("series.c"))]
        tools.call(toolchain.c, "-std=c11", *flags, *driver, *objects, "-lm", "-o", "series.exe")
        with (tools.folder / "in.bin").open("wb") as file:
            for array in (array for inputs in runs for array in inputs):
                file.write(np.array([array.ndim, array.nbytes, *array.shape], np.int64).tobytes())
                file.write(array.tobytes())
        tools.call(*toolchain.command(core, "./series.exe", "in.bin", "out.bin", str(len(runs))))
        with (tools.folder / "out.bin").open("rb") as results:

            def read(model: Array) -> Array:
                room, *shape = np.frombuffer(results.read(8 + 8 * model.ndim), np.int64)
                elements = np.frombuffer(results.read(room), model.dtype)
                return elements[: np.prod(shape, dtype=int)].reshape(shape)

            return [[read(array) for array in outputs] for outputs in like]

    return run


WAYS: dict[str, Way] = {
    "reference": _artifact("--target=reference"),
    "avx2": _cpu(AVX2, threads=3),
    "avx512": _cpu(AVX512, is_bounded=True),
    "opencl": _artifact("--target=opencl"),
    "asan": _library(AVX2.cpu, sanitized("", AVX2, "").toolchain),
    "dotprod": _library("cortex-a76", AARCH64_GCC, "cortex-a76"),
}
# For kernels that differ with the CPU's dot instruction.
MORE_WAYS: dict[str, Way] = {
    "i8mm": _library("cortex-a710", AARCH64_GCC, "max,sve=off,sme=off,pauth=off"),
    "scalar": _cpu(Isa("scalar", "")),
}
