"""The ways in which a model is compiled and run."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

import pytest

from models.tflite.family import Pack, Runnable
from models.tflite.net import STEPS, Array

from .standalone import (
    AARCH64_CLANG,
    AARCH64_GCC,
    ARMV7_GCC,
    WASM,
    Program,
    Toolchain,
    cortex_m,
    emit,
)
from .tools import Tools

# A target may run a model more than once. Each run has a description and the outputs.
Runs = Iterator[tuple[str, list[Array]]]


@cache
def _host_features() -> set[str]:
    return set(Path("/proc/cpuinfo").read_text().split())


@dataclass(frozen=True)
class Isa:
    cpu: str
    # As /proc/cpuinfo names them.
    features: str

    @property
    def on_host(self) -> bool:
        return set(self.features.split()) <= _host_features()


SSE2 = Isa("x86-64", "sse2")
AVX2 = Isa("x86-64-v3", "avx2 fma bmi2 f16c")
SKYLAKE = Isa("x86-64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl")
AVX512 = Isa("x86-64-v4+vnni", f"{SKYLAKE.features} avx512_vnni")
VNNI256 = Isa("x86-64-v3+vnni", f"{AVX2.features} avx_vnni")
BF16 = Isa("x86-64-v4+bf16", f"{AVX512.features} avx512_bf16")
AMX = Isa("x86-64-v4+amx", f"{BF16.features} amx_tile amx_int8 amx_bf16")
# Swaps each intrinsic for its portable definition, so that any CPU can run any schedule.
PORTABLE = "-DINGOT_PORTABLE"


@dataclass(frozen=True, kw_only=True)
class Target(ABC):
    name: str
    # Patterns for the packs that run here unless --full is given.
    packs: str = "*"
    steps: int = STEPS

    def takes(self, pack: Pack) -> bool:
        return any(fnmatchcase(pack.name, pattern) for pattern in self.packs.split())

    def inputs(self, subject: Runnable) -> list[Array]:
        return [array[: self.steps] for array in subject.input_arrays]

    @abstractmethod
    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        """Compiles and runs the model in the tools' folder."""


class Reference(Target):
    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        tools.compile("--target=reference")
        yield "one thread", tools.run(self.inputs(subject))


@dataclass(frozen=True, kw_only=True)
class Cpu(Target):
    isa: Isa
    flags: tuple[str, ...] = ()

    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        flags = ["--target=cpu", f"--cpu={self.isa.cpu}", *self.flags]
        tools.compile(*flags)
        if not self.isa.on_host:
            # The intrinsics compiled, which is all that this host can show of them.
            tools.compile(*flags, f"--cxx-flag={PORTABLE}", "--cxx-flag=-O1")
        yield "one thread", tools.run(self.inputs(subject))
        yield "three threads", tools.run(self.inputs(subject), "--threads=3")


@dataclass(frozen=True, kw_only=True)
class OpenCl(Target):
    gpu: str = "desktop"

    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        tools.compile("--target=opencl", f"--gpu={self.gpu}")
        yield tools.device, tools.run(self.inputs(subject), f"--device={tools.device}")


@dataclass(frozen=True, kw_only=True)
class Oclgrind(OpenCl):
    """A simulated device with small limits, which reports races and bad or uninitialised reads."""

    items: int = 256
    local_bytes: int = 16384

    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        log = tools.folder / "oclgrind.log"
        simulator = ["oclgrind", "--data-races", "--uninitialized", "--check-api"]
        simulator += ["--max-wgsize", str(self.items), "--local-mem-size", str(self.local_bytes)]
        # Optimised code holds `freeze` instructions, which Oclgrind cannot run.
        simulator += ["--build-options", "-cl-opt-disable"]
        simulator += ["--max-errors", "5", "--log", str(log)]
        tools.compile("--target=opencl", f"--gpu={self.gpu}")
        outputs = tools.run(self.inputs(subject), "--device=Oclgrind", under=simulator)
        if report := log.read_text().strip():
            pytest.fail(f"Oclgrind reports, in {tools.folder}:\n{report}", pytrace=False)
        yield "Oclgrind", outputs


@dataclass(frozen=True, kw_only=True)
class Emitted(Target):
    """Builds the sources of --emit=cpp into standalone.c, with no warnings."""

    cpu: str
    toolchain: Toolchain
    # The CPU or the board that QEMU emulates.
    core: str = ""

    def runs(self, tools: Tools, subject: Runnable) -> Runs:
        emit(tools, f"--cpu={self.cpu}")
        program = Program(tools, subject, self.toolchain)
        _, passes = program.run(self.inputs(subject), self.core)
        yield from zip(("first pass", "after a reset"), passes, strict=True)


def sanitized(name: str, isa: Isa, packs: str) -> Emitted:
    flags = "-O1 -gline-tables-only -fsanitize=address,undefined -fno-sanitize-recover=all"
    flags += "" if isa.on_host else f" {PORTABLE}"
    toolchain = Toolchain("clang-22", "clang++-22", flags)
    return Emitted(name=name, cpu=isa.cpu, toolchain=toolchain, packs=packs)


GCC = ("--cxx=g++",)
# Between them these reach every CPU schedule, and loads and stores of every type.
EACH_KERNEL = (
    "conv-[fi]* winograd-i8 depthwise-u8 fusion-u8 batch_matmul-i8 pool-f32 softmax-* unary-f32 "
    "conversion-u8 lstm_sequence-f32 any_type-i16 any_type-i64 any_type_by_definition-f16 "
    "every_sum-i8 every_value-i16"
)
TARGETS = [
    Reference(name="reference"),
    Cpu(name="sse2", isa=SSE2, packs=EACH_KERNEL),
    Cpu(name="avx2", isa=AVX2),
    Cpu(name="avx512", isa=AVX512, packs=EACH_KERNEL + " fully_connected-i8"),
    # Without VNNI, only integer products differ.
    Cpu(name="skylake", isa=SKYLAKE, packs="conv-i8 fusion-u8 fully_connected-i8 sixteen_bits-*"),
    Cpu(name="vnni256", isa=VNNI256, packs="fusion-u8"),
    Cpu(name="amx", isa=AMX, packs="conv-u8"),
    Cpu(name="gcc256", isa=AVX2, flags=GCC, packs="fusion-[fi]* conversion-i8 lstm_cell-*"),
    Cpu(
        name="gcc512", isa=AVX512, flags=GCC, packs="depthwise-u8 unary-f32 integer_arithmetic-i64"
    ),
    # PoCL is slow to build kernels, so most families run in one type.
    OpenCl(
        name="opencl",
        packs="control-* conv-i8 depthwise-[fu]* binary-[fi]* unary-f32 conversion-* fusion-f32 "
        "memory-f32 ports-* hybrid-* indexing-f32 integer_* quantized_lstm-* layer-i8 "
        "function-i16 function-bool movement-i8 strided_slice-f32 fully_connected-u8 "
        "batch_matmul-* large-f32 lstm_* small_cell-* pool-i8 mean-u8 softmax-[fi]* variable-* "
        "any_type-i64 sixteen_bits-* any_type_by_definition-f16 every_sum-i8 wrapping_*",
    ),
    Oclgrind(
        name="oclgrind",
        steps=1,
        packs="fully_connected-i8 softmax-f32 memory-f32 lstm_sequence-f32 quantized_lstm-u8",
    ),
    OpenCl(name="nvidia", gpu="nvidia", packs=""),
    OpenCl(name="mali", gpu="mali", packs="fully_connected-u8 softmax-f32"),
    OpenCl(name="adreno", gpu="adreno", packs="batch_matmul-i8"),
    # Devices that allow none of the named profiles.
    Oclgrind(name="grindsmall", items=32, local_bytes=1024, steps=1, packs="softmax-f32"),
    Oclgrind(name="grindsingle", items=1, local_bytes=1024, steps=1, packs="fully_connected-i8"),
    Oclgrind(name="grindmali", gpu="mali", items=64, local_bytes=4096, steps=1, packs=""),
    Oclgrind(name="grindadreno", gpu="adreno", items=128, local_bytes=8192, steps=1, packs=""),
    sanitized(
        name="asan256",
        isa=AVX2,
        packs="conv-i8 depthwise-u8 binary-u8 movement-i8 memory-f32 ports-u8 lstm_sequence-* "
        "variable-i8",
    ),
    sanitized(name="asan512", isa=AVX512, packs="fusion-u8 fully_connected-f32"),
    Emitted(
        name="neon",
        cpu="armv8-a",
        toolchain=AARCH64_CLANG,
        core="cortex-a53",
        packs="depthwise-u8 softmax-i8 unary-f32 any_type_by_definition-f16 fully_connected-f32",
    ),
    Emitted(
        name="dotprod",
        cpu="armv8.2-a+dotprod",
        toolchain=AARCH64_GCC,
        core="cortex-a76",
        packs="fusion-[iu]8 every_sum-i8",
    ),
    Emitted(
        name="i8mm",
        cpu="cortex-a710",
        toolchain=AARCH64_GCC,
        core="max,sve=off,sme=off,pauth=off",
        packs="conv-i8 fully_connected-i8",
    ),
    Emitted(
        name="armv7",
        cpu="cortex-a7",
        toolchain=ARMV7_GCC,
        core="cortex-a7",
        packs="depthwise-i8 fully_connected-[fu]*",
    ),
    Emitted(
        name="dsp",
        cpu="cortex-m4",
        toolchain=cortex_m("-mcpu=cortex-m4 -mfloat-abi=hard", ram=0x21000000),
        core="mps2-an386",
        packs="depthwise-i8 fully_connected-i8 every_sum-i8",
    ),
    Emitted(
        name="helium",
        cpu="cortex-m55",
        toolchain=cortex_m("-mcpu=cortex-m55 -mfloat-abi=hard", ram=0x60000000),
        core="mps3-an547",
        packs="depthwise-f32 function-f32 pruned-i8 fully_connected-u8",
    ),
    Emitted(name="wasm", cpu="wasm32", toolchain=WASM, packs=""),
    Cpu(name="scalar", isa=Isa("scalar", ""), packs="fusion-[fu]* lstm_cell-*"),
]
