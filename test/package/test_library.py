"""Model libraries, as --emit=cpp, static and shared write them."""

import ctypes
import json
import re
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import onnx.parser
import pytest

from models.onnx.graph import write as write_onnx
from models.tflite.family import make_subject, run_litert
from models.tflite.ops.elementwise import add, softmax, tanh
from models.tflite.ops.products import conv, fully_connected
from support.compare import failures
from support.standalone import (
    AARCH64_GCC,
    HOST_CLANG,
    HOST_GCC,
    MINGW,
    WARNINGS,
    Program,
    emit,
)
from support.targets import AVX2, AVX512
from support.tflite_writer import Model, Quant

EVERY_LEVEL = "--cpu=x86-64,x86-64-v4+vnni,x86-64-v3,cortex-a53,cortex-a76"


def write(tools, build, dtype="int8", seed=1):
    subject = make_subject({"net": build}, dtype, seed)
    tools.write_model(subject.content)
    return subject


def write_small(tools, dtype="int8", seed=1):
    return write(tools, lambda n: fully_connected(n.input(2, 19), 5), dtype, seed)


def check(program, core=""):
    """Compares the results with LiteRT's, and returns the target that ran."""
    subject = program.subject
    target, passes = program.run(subject.input_arrays, core)
    for outputs in passes:
        assert not failures(subject, outputs, run_litert(subject.content, subject.input_arrays))
    return target


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def run_cpp(tools, text, *arguments):
    """Builds and runs a program with the library `model`, and returns what it prints."""
    (tools.folder / "main.cpp").write_text(text)
    flags = ["-std=c++17", *WARNINGS, "-Wpedantic", "-Isource"]
    tools.call("g++", *flags, "main.cpp", *arguments, "-o", "main")
    return tools.call("./main").stdout


def test_one_folder_builds_everywhere_and_picks_the_best_level(tools):
    subject = write_small(tools)
    emit(tools, EVERY_LEVEL)
    program = Program(tools, subject, HOST_GCC)
    assert check(program, "Nehalem") == "x86-64"
    assert check(program, "Haswell") == "x86-64-v3"
    assert (check(program) == AVX512.cpu) == AVX512.on_host
    program = Program(tools, subject, AARCH64_GCC)
    assert check(program, "cortex-a53") == "armv8-a"
    assert check(program, "cortex-a76") == "armv8.2-a+dotprod+fp16"


@pytest.mark.parametrize(
    ("cpu", "own", "old_core", "other"),
    [
        ("x86-64-v3", HOST_CLANG, "Nehalem", AARCH64_GCC),
        ("armv8.2-a+dotprod", AARCH64_GCC, "cortex-a53", HOST_CLANG),
    ],
    ids=["x86_64", "aarch64"],
)
def test_old_cpu_gets_an_error_and_another_kind_portable_code(tools, cpu, own, old_core, other):
    subject = write_small(tools)
    emit(tools, f"--cpu={cpu}")
    message = Program(tools, subject, own).call(subject.input_arrays, old_core, status=1)
    assert f"lacks instructions that the model needs: it was compiled for {cpu}" in message
    assert check(Program(tools, subject, other)) == "portable"


def test_artifact_picks_the_best_level(tools):
    subject = write_small(tools)
    tools.compile("--cpu=x86-64,x86-64-v3,armv8-a")
    want = run_litert(subject.content, subject.input_arrays)
    for core in ("Nehalem", "Haswell"):
        got = tools.run(subject.input_arrays, under=["qemu-x86_64", "-cpu", core])
        assert not failures(subject, got, want)
    info = tools.call("ingot-run", "model.ingot", "--info").stdout
    assert re.findall(r"x86-64[-\w]*|armv8-a", info)[:3] == ["x86-64-v3", "x86-64", "armv8-a"]


@pytest.mark.parametrize("form", ["artifact", "static"])
def test_compiler_for_another_architecture_is_refused(tools, form):
    write_small(tools)
    flags = [f"--emit={form}", "--name=model", "--cpu=x86-64", f"--cxx={AARCH64_GCC.cxx}"]
    assert "builds for aarch64, but the model is for x86-64" in tools.compile(*flags, status=1)
    assert tools.files() == {"model.tflite"}


@pytest.mark.full
@pytest.mark.usefixtures("wine")
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_windows(tools, dtype):
    subject = write(tools, lambda n: softmax(tanh(conv(n.input(1, 9, 9, 7), 43, 3))), dtype)
    emit(tools, EVERY_LEVEL)
    best = next((isa.cpu for isa in (AVX512, AVX2) if isa.on_host), "x86-64")
    assert check(Program(tools, subject, MINGW)) == best
    # Unoptimised code keeps every vector on the stack.
    assert check(Program(tools, subject, replace(MINGW, flags="-O0"))) == best
    emit(tools, "--cpu=x86-64", f"--cxx={MINGW.cxx}", form="shared")
    shutil.move(tools.folder / "source/model.dll", tools.folder)
    assert check(Program(tools, subject, MINGW, ["model.dll"])) == "x86-64"


def test_static_library_needs_nothing_and_is_small(tools):
    subject = write(tools, lambda n: softmax(conv(n.input(1, 4, 4, 3), 5, 3)))
    emit(tools, form="static")
    assert set(contents(tools.folder / "source")) == {"libmodel.a", "model.h", "model.hpp"}
    check(Program(tools, subject, HOST_GCC, ["source/libmodel.a"]))
    tools.call("ld", "-r", "--whole-archive", "source/libmodel.a", "-o", "all.o")
    needed = set(tools.call("nm", "--undefined-only", "--just-symbols", "all.o").stdout.split())
    assert needed <= {"memcpy", "memset", "strcmp", "_GLOBAL_OFFSET_TABLE_"}
    sections = dict(re.findall(r"^(\S+) +(\d+) ", tools.call("size", "-A", "all.o").stdout, re.M))
    assert int(sections.get(".data", 0)) == int(sections.get(".bss", 0)) == 0
    assert sum(map(int, sections.values())) < 16_000


def test_two_plug_ins_with_one_name_keep_their_own_models(tools):
    plug_in = """#include "model.hpp"
    extern "C" int run(const int8_t *x, int8_t *y) { return model_model().run(x, y); }
    extern "C" const void *shape() { return model_model::Input0::shape; }"""
    (tools.folder / "plug_in.cpp").write_text(plug_in)
    for seed in (1, 2):
        subject = write_small(tools, seed=seed)
        emit(tools, "--cpu=generic", form="static")
        path = tools.folder / f"plug_in{seed}.so"
        sources = ["plug_in.cpp", "source/libmodel.a"]
        tools.call("g++", "-std=c++17", "-shared", "-fPIC", "-Isource", *sources, "-o", path)
        exported = tools.call("nm", "--dynamic", "--defined-only", "--just-symbols", path).stdout
        assert sorted(exported.split()) == ["run", "shape"]
        x, y = subject.input_arrays[0][0], np.zeros((2, 5), np.int8)
        assert ctypes.CDLL(str(path)).run(x.ctypes, y.ctypes) == 0
        assert (y == run_litert(subject.content, subject.input_arrays)[0][0]).all()


@pytest.mark.parametrize(
    ("flags", "target"),
    [("--cpu=generic", "generic"), ("--target=opencl", "opencl")],
)
def test_shared_library_exports_its_functions_alone(tools, flags, target):
    subject = write_small(tools)
    command = ["ingot-compile", "model.tflite", "--emit=shared", "--name=model", flags]
    tools.call(*command, "-o", "source/libother.so")
    assert check(Program(tools, subject, HOST_GCC, ["source/libother.so"])) == target
    exported = tools.call("nm", "-D", "--defined-only", "--just-symbols", "source/libother.so")
    assert all(symbol.startswith("model_") for symbol in exported.stdout.split())


@pytest.mark.parametrize("toolchain", [HOST_GCC, HOST_CLANG], ids=["gcc", "clang"])
def test_weights_as_arrays_keep_every_byte_within_the_limits_of_msvc(tools, toolchain):
    """With stretches that have no zero, trigraphs, and digits after escapes."""
    noise = np.random.default_rng(0).integers(0, 256, 100_000).astype(np.uint8)
    awkward = np.frombuffer(b'??/"\\\x001\x018\n' * 99, np.uint8)
    table = np.concatenate([noise, noise | 1, noise | 128, awkward, noise[:9] * 0])
    model, inputs = write_onnx(lambda g: g.Concat(g.given(table[:1]), table, axis=0))
    tools.write_model(model.SerializeToString())
    emit(tools, "--target=reference", "--weights=array")
    source = (tools.folder / "source/model.cpp").read_text()
    assert "uint64_t part" in source
    assert len(source) < 4 * table.size
    assert max(map(len, source.splitlines())) < 16_380
    want = np.concatenate([table[:1], table])
    subject = SimpleNamespace(inputs=inputs, outputs=[want])
    strict = replace(toolchain, flags="-Wpedantic -Woverlength-strings")
    assert (Program(tools, subject, strict).run([inputs[0][None]])[1][0][0][0] == want).all()


@pytest.mark.parametrize("weights", ["incbin", "array"])
def test_weights_link_for_macos(tools, weights):
    write_small(tools)
    emit(tools, "--target=reference")
    [data] = [path.read_bytes() for path in tools.folder.glob("source/*.weights")]
    emit(tools, "--target=reference", f"--weights={weights}")
    (tools.folder / "source/string.h").write_text("#define memcpy __builtin_memcpy\n")
    (tools.folder / "source/sys").mkdir()
    (tools.folder / "source/sys/sysctl.h").write_text("int sysctlbyname(...);\n")
    flags = ["--target=arm64-apple-macos12", "-std=c++17", "-ffreestanding", "-Dstrcmp(a,b)=0"]
    flags += ["-shared", "-nostdlib", "-fuse-ld=lld", "-O2", "-fno-stack-protector", "-Isource"]
    tools.call("clang++-22", *flags, *tools.folder.glob("source/*.cpp"), "-o", "model.dylib")
    assert (tools.folder / "model.dylib").read_bytes().index(data) % 64 == 0


@pytest.mark.full
def test_a_library_past_two_gibibytes_is_refused(tools):
    size = 2040 << 20
    with (tools.folder / "data").open("wb") as data:
        data.write(b"\1")
        data.truncate(size)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (int32[1] i) => (float[1] y) {y = Gather(w, i)}'
    )
    table = model.graph.initializer.add(name="w", data_type=1, dims=[size // 4], data_location=1)
    table.external_data.add(key="location", value="data")
    tools.write_model(model.SerializeToString())
    assert "would hold 2040 MiB of weights" in tools.compile("--emit=cpp", "--name=m", status=1)


@pytest.mark.parametrize("form", ["cpp", "static", "shared", "artifact"])
def test_output_is_reproducible_and_names_no_path(tools, form):
    write_small(tools)
    results = []
    for place, jobs in (("first", 1), ("second place", 3)):
        folder = tools.folder / place
        (folder / "temporary").mkdir(parents=True)
        shutil.copy(tools.folder / "model.tflite", folder)
        flags = [f"--emit={form}", "--name=model", "--cpu=generic", f"--jobs={jobs}"]
        command = ["ingot-compile", folder / "model.tflite", *flags, "-o", folder / "out/model"]
        tools.call(*command, env={"TMPDIR": str(folder / "temporary")})
        assert not list((folder / "temporary").iterdir())
        results.append(contents(folder / "out"))
    assert results[0] == results[1]
    assert not any(str(tools.folder).encode() in data for data in results[0].values())


def test_long_plan_in_several_sources(tools):
    def chain(n):
        x = n.input(1, 4)
        for layer in range(140):
            x = add(x, tanh(fully_connected(x, 4))) if layer % 7 == 0 else fully_connected(x, 4)
        return x

    subject = write(tools, chain, "float32")
    emit(tools, "--cpu=generic", "--parts=9")
    emit(tools, "--cpu=generic", "--parts=3")
    parts = [path.read_text() for path in sorted(tools.folder.glob("source/model.part*.cpp"))]
    assert len(parts) == 3
    assert sum("INGOT_KERNEL" in text for text in parts) > 1
    assert "plan1(call, &status);" in "".join(parts)
    assert not any("embed.h" in text for text in parts)
    check(Program(tools, subject, HOST_CLANG))


def test_names_stay_text_and_constants_are_right(tools):
    names = ['*/ "a\\b"\n#error ??/ {{name}} <é>', "class", "Class", ""]
    model = Model()
    graph = model.main
    for i, name in enumerate(names):
        x = graph.input(name or "7", (2, 3) if name else (), "int8", Quant(0.5, -3))
        y = graph.output(graph.tensor(f"{name} {i}", x.table.shape, "int8", Quant(0.25, 4)))
        graph.op("QUANTIZE", [x], [y])
    tools.write_model(model.to_bytes())
    emit(tools, "--target=reference", form="static")
    program = """#include "model.hpp"
    #include <cstdio>
    using In = model_model::Input0;
    using Out = model_model::Output0;
    static_assert(In::rank == 2 && In::shape[1] == 3 && In::elements == 6 && In::bytes == 6);
    static_assert(In::scale == 0.5f && In::zeroPoint == -3 && model_model::Input3::rank == 0);
    int main() {
      for (float real : {0.25f, -0.25f, 0.24f, 1e9f, -1e9f})
        std::printf("%d ", In::quantize(real));
      std::printf("%g|%s", Out::dequantize(-6), In::name);
    }"""
    printed = run_cpp(tools, "#include <initializer_list>\n" + program)
    assert printed == f"-2 -4 -3 127 -128 -2.5|{names[0]}"


def test_functions_check_their_arguments_and_use_the_callers_threads(tools):
    write(tools, lambda n: fully_connected(n.input(64, 64), 128), "float32")
    emit(tools, "--cpu=generic", form="static")
    program = """#include "model.h"
    #include <cstdio>
    #include <cstring>
    static model_memory memory;
    static float x[64 * 64 + 1], y[2][64 * 128];
    int main() {
      model_session session;
      std::printf("[%d", model_open(nullptr, memory.state, memory.arena));
      std::printf(",%d", model_open(&session, nullptr, memory.arena));
      std::printf(",%d", model_run(&session, nullptr, y[0]));
      std::printf(",%d", model_run(&session, reinterpret_cast<float *>(memory.arena + 1), y[0]));
      std::printf(",%d", model_run_buffers(&session, nullptr, nullptr));
      for (int i = 0; i < 64 * 64; ++i)
        x[i] = i % 17;
      std::printf(",%d", model_run(&session, x, y[0]));
      int tasks = 0;
      session.context = &tasks;
      session.parallel_for = [](void *context, auto task, void *closure, int32_t count) {
        for (*static_cast<int *>(context) += count; count > 0; --count)
          task(closure, count - 1, count);
      };
      std::printf(",%d", model_run(&session, x, y[1]));
      std::printf(",%d,%d", tasks > 1, std::memcmp(y[0], y[1], sizeof y[0]));
      model_close(&session);
      std::printf(",%d,%d]", model_run(&session, x, y[0]), model_target(&session) == nullptr);
    }"""
    printed = run_cpp(tools, program, "source/libmodel.a")
    assert json.loads(printed) == [1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--emit=static", "--name"),
        ("--emit=cpp --name=ingot_session", "'ingot'"),
        ("--emit=cpp --name=features", "<features.h>"),
        ("--emit=cpp --name=m --parts=0", "--parts"),
        ("--emit=cpp --name=m --parts=1 --cpu=x86-64,armv8-a", "from 2"),
        ("--emit=cpp --name=m --parts=1 --target=opencl", "runtime"),
        ("--emit=cpp --name=m --cpu=generic,cortex-m4", "generic and armv7e-m"),
        ("--cpu=x86-64,abacus", "abacus"),
        ("--dim=seq", "NAME=16"),
        ("--dim=seq=4,4", "repeats"),
        ("--dim=seq=4 --dim=seq=5", "twice"),
    ],
)
def test_bad_flags_exit_2(tools, flags, message):
    assert message in tools.compile(*flags.split(), status=2)
