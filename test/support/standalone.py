"""Builds a model library named `model` into standalone.c, with one toolchain or another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.tflite.family import Runnable
from models.tflite.net import Array

from .tools import ROOT, Tools

WARNINGS = ("-Wall", "-Wextra", "-Werror")


@dataclass(frozen=True)
class Toolchain:
    c: str
    cxx: str
    flags: str = "-O2"
    # What runs its programs, if they need that or a test asks for another CPU.
    emulator: str = "qemu-x86_64"
    # What else a program is linked with.
    start_up: Sequence[str | Path] = ()

    def launcher(self, core: str) -> list[str]:
        if core:
            return [self.emulator, "-cpu", core]
        return [] if self.emulator == "qemu-x86_64" else [self.emulator]

    def command(self, core: str, program: str, *arguments: str) -> list[str]:
        return [*self.launcher(core), program, *arguments]


HOST_GCC = Toolchain("gcc", "g++")
HOST_CLANG = Toolchain("clang-22", "clang++-22")
AARCH64_GCC = Toolchain(
    "aarch64-linux-gnu-gcc", "aarch64-linux-gnu-g++", "-O2 -static", "qemu-aarch64"
)
AARCH64_CLANG = Toolchain(
    "clang-22", "clang++-22", "-O2 -static --target=aarch64-linux-gnu", "qemu-aarch64"
)
ARMV7_GCC = Toolchain(
    "arm-linux-gnueabihf-gcc",
    "arm-linux-gnueabihf-g++",
    "-O2 -static -mcpu=cortex-a7 -mfpu=neon-vfpv4",
    "qemu-arm",
)
ARMV7_CLANG = Toolchain(
    "clang-22", "clang++-22", f"{ARMV7_GCC.flags} --target=arm-linux-gnueabihf", "qemu-arm"
)
MINGW = Toolchain("x86_64-w64-mingw32-gcc", "x86_64-w64-mingw32-g++", "-O2", "wine")


@dataclass(frozen=True)
class Board(Toolchain):
    """A Cortex-M with no operating system. Where others take a core, this takes QEMU's board."""

    def command(self, core: str, program: str, *arguments: str) -> list[str]:
        board = [self.emulator, "-M", core, "-nodefaults", "-nic", "none", "-display", "none"]
        return [*board, "-semihosting", "-kernel", program, "-append", " ".join(arguments)]


@dataclass(frozen=True)
class Node(Toolchain):
    def launcher(self, core: str) -> list[str]:
        script = str(Path(__file__).with_name("wasi.mjs"))
        return ["node", "--no-warnings", "--experimental-wasi-unstable-preview1", script]


WASM = Node(
    "clang-22",
    "clang++-22",
    "-O2 --target=wasm32-wasi -Wno-deprecated",
    start_up=["-Wl,-z,stack-size=1048576"],
)


def cortex_m(flags: str, ram: int) -> Board:
    link = f"--specs=rdimon.specs -Wl,--section-start=.vectors=0,-Ttext-segment={ram:#x}"
    return Board(
        "arm-none-eabi-gcc",
        "arm-none-eabi-g++",
        f"-O2 -fno-exceptions {flags}",
        "qemu-system-arm",
        (*link.split(), ROOT / "examples/board/startup.c"),
    )


def emit(tools: Tools, *flags: str, form: str = "cpp") -> None:
    """Writes the library to the folder `source`."""
    command = ["ingot-compile", tools.model, f"--emit={form}", "--name=model", "-o", "source"]
    tools.call(*command, *flags)


class Program:
    """Links `libraries`, or else all the sources. The C compiler links, so no C++ library is."""

    def __init__(
        self,
        tools: Tools,
        subject: Runnable,
        toolchain: Toolchain,
        libraries: Sequence[str | Path] = (),
    ) -> None:
        self.tools, self.subject, self.toolchain = tools, subject, toolchain
        flags = [*toolchain.flags.split(), *WARNINGS, "-Isource"]
        if not libraries:
            sources = sorted((tools.folder / "source").glob("*.cpp"))
            tools.call(toolchain.cxx, "-std=c++17", *flags, "-fno-sanitize=vptr", "-c", *sources)
            libraries = [source.with_suffix(".o").name for source in sources]
        sizes = [
            f"-D{role}_SIZES=" + ",".join(f"MODEL_{role}_{i}_BYTES" for i in range(len(values)))
            for role, values in (("INPUT", subject.inputs), ("OUTPUT", subject.outputs))
        ]
        driver = Path(__file__).with_name("standalone.c")
        link = [*libraries, *toolchain.start_up, "-lm", "-o", "standalone.exe"]
        tools.call(toolchain.c, "-std=c11", *flags, *sizes, driver, *link)

    def call(self, inputs: Sequence[Array], core: str = "", status: int = 0) -> str:
        """Returns what the program prints."""
        # The second pass follows a reset, so it must repeat the first.
        steps = list(zip(*inputs, strict=True))
        data = b"".join(array.tobytes() for step in steps * 2 for array in step)
        (self.tools.folder / "in.bin").write_bytes(data)
        command = ["./standalone.exe", "in.bin", "out.bin", str(len(steps)), "2"]
        result = self.tools.call(*self.toolchain.command(core, *command), status=status)
        return result.stderr if status else result.stdout.strip()

    def run(self, inputs: Sequence[Array], core: str = "") -> tuple[str, list[list[Array]]]:
        """Returns the target that ran, and the outputs of two passes."""
        target = self.call(inputs, core)
        record = np.dtype([("", value.dtype, value.shape) for value in self.subject.outputs])
        passes = np.fromfile(self.tools.folder / "out.bin", record).reshape(2, -1)
        return target, [[records[name] for name in record.names or ()] for records in passes]
