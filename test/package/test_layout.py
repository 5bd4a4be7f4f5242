"""The tree keeps to the folders and dependencies that docs/architecture.md gives."""

import re
from pathlib import Path

import pytest

from support.tools import ROOT

MLIR = ("mlir/", "llvm/")
# Beside its own files and the C and C++ libraries: how what a folder includes may start.
MAY_INCLUDE = {
    "dialect": MLIR,
    "codegen": (
        *MLIR,
        "dialect/",
        "runtime/include/ingot/abi.h",
        "runtime/core/SavedState.h",
        "runtime/core/SizeProgram.h",
        "runtime/os/",
        "artifact_generated.h",
    ),
    "compiler": (
        *(*MLIR, "dialect/", "codegen/", "flatbuffers/", "google/protobuf/"),
        *("armnn_generated.h", "tflite_generated.h", "onnx.pb.h"),
    ),
    "runtime": ("flatbuffers/", "CL/", "xxhash.h", "artifact_generated.h", "linux/futex.h"),
    # Copied into model libraries, which need nothing.
    "codegen/support": ("abi.h",),
    "runtime/include": (),
}
# The stages of the pipeline, each with the others that it may include.
STAGES = {
    "compiler/driver": "compiler/import compiler/passes compiler/report codegen/generate "
    "codegen/package codegen/plan codegen/print codegen/target compiler/evaluate",
    # Importers decompose to evaluate the constants that shapes depend on.
    "compiler/import/common": "compiler/evaluate compiler/passes",
    **{
        f"compiler/import/{name}": "compiler/import/common compiler/evaluate compiler/passes"
        for name in ("tflite", "onnx", "armnn")
    },
    "compiler/passes/operators": "compiler/import/common compiler/evaluate "
    "compiler/passes/decompose",
    "compiler/passes/decompose": "compiler/evaluate compiler/passes/primitives",
    "compiler/passes/primitives": "compiler/evaluate",
    "compiler/evaluate": "",
    "compiler/report": "codegen/generate codegen/plan codegen/target",
    "codegen/target": "",
    "codegen/plan": "codegen/target",
    "codegen/generate": "codegen/plan codegen/target",
    "codegen/cpu": "codegen/generate codegen/plan codegen/target",
    "codegen/gpu": "codegen/generate codegen/plan codegen/target",
    "codegen/print": "codegen/generate codegen/target",
    "codegen/support": "",
    "codegen/toolchain": "codegen/target",
    "codegen/package": "codegen/generate codegen/plan codegen/print codegen/target "
    "codegen/toolchain",
}
FOLDERS = {
    "dialect": "ingot prim kernel support",
    "compiler": "driver import passes evaluate report",
    "compiler/import": "common tflite onnx armnn",
    "compiler/passes": "operators decompose primitives",
    "codegen": "target plan generate print support package toolchain cpu gpu",
    "codegen/cpu": "pack kernels microtiles",
    "runtime": "include core cpu opencl os",
    "tools": "ingot-compile ingot-opt ingot-run ingot-translate python cmake bazel zephyr scripts",
    "test": "dialect compiler codegen runtime models cli package compatibility fuzz support",
}
C_HEADERS = (
    "dirent dlfcn fcntl glob malloc math pthread sched semaphore std(def|int|lib) string unistd "
    "linux/limits sys/\\w+ arm_(neon|mve) cpuid \\w*intrin wasm_simd128 io process windows"
)
C_LIBRARIES = r"lib(c|m|dl|pthread|gcc_s|stdc\+\+)\.so|ld-linux"


def includes(path):
    return re.findall(r'^\s*(?:#\s*)?include\s*([<"])(.+?)[>"]', path.read_text(), re.MULTILINE)


def is_allowed(folder, source, quote, name):
    if quote == "<" and re.fullmatch(rf"\w+|({C_HEADERS.replace(' ', '|')})\.h", name):
        return True
    home = ROOT / folder
    places = [(base / name).resolve() for base in (source.parent, home, home / "include", ROOT)]
    is_own = any(place.is_relative_to(home) and place.exists() for place in places)
    # Those that TableGen writes are in the build folder.
    is_generated = name.startswith(f"{folder}/") and name.endswith(".inc")
    return is_own or is_generated or (name.startswith(MAY_INCLUDE[folder]) and ".." not in name)


def sources(folder):
    """But for those of inner folders that have a rule of their own."""
    inner = [ROOT / other for other in MAY_INCLUDE if other.startswith(f"{folder}/")]
    found = [
        path
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".hpp", ".cpp", ".td") and not any(map(path.is_relative_to, inner))
    ]
    assert found
    return found


@pytest.mark.parametrize("folder", MAY_INCLUDE)
def test_a_folder_includes_only_what_it_may(folder):
    assert not [
        f"{source.relative_to(ROOT)} includes {name}"
        for source in sources(folder)
        for quote, name in includes(source)
        if not is_allowed(folder, source, quote, name)
    ]


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("runtime/core/Model.cpp", '"llvm/ADT/StringRef.h'),
        ("runtime/core/Model.cpp", '"../dialect/support/Support.h'),
        ("runtime/core/Model.cpp", "<zlib.h"),
        ("dialect/support/Storage.cpp", '"codegen/target/Target.h'),
        ("codegen/target/Target.cpp", '"compiler/driver/Compile.h'),
        ("codegen/target/Target.cpp", '"runtime/core/Model.h'),
        ("compiler/driver/Compile.cpp", "<CL/cl.h"),
    ],
)
def test_the_rule_refuses(source, include):
    assert not is_allowed(Path(source).parts[0], ROOT / source, include[0], include[1:])


def test_the_runtime_calls_the_operating_system_from_one_folder():
    headers = (
        r"dirent|dlfcn|fcntl|pthread|sched|semaphore|unistd|io|process|windows|(sys|linux)/\w+"
    )
    standard = r"chrono|csignal|ctime|filesystem|fstream|thread"
    calls = r"\b(fopen|(secure_)?getenv|clock_gettime|realpath|pthread_\w+)\("
    found = {
        str(source.relative_to(ROOT))
        for source in sources("runtime")
        if re.search(rf"<(({headers})\.h|{standard})>|{calls}", source.read_text())
    }
    # Model libraries carry a copy of this one, so it stands alone.
    assert {name for name in found if "/os/" not in name} == {"runtime/cpu/HostFeatures.h"}


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_includes_only_those_that_it_may(stage):
    allowed = tuple(f"{folder}/" for folder in (stage, *STAGES[stage].split()))
    assert not [
        f"{source.relative_to(ROOT)} includes {name}"
        for source in sources(stage)
        for _, name in includes(source)
        if name.startswith(("compiler/", "codegen/", "../"))
        and not (name.startswith(allowed) or name.endswith(".inc"))
    ]


def test_every_source_of_the_compiler_is_in_a_stage():
    staged = {source for stage in STAGES for source in sources(stage)}
    assert not {*sources("compiler"), *sources("codegen")} - staged


def subfolders(folder):
    """Those that hold more than Python's caches."""
    files = (path for path in folder.glob("*/**/*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(folder).parts[0] for path in files}


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_holds_only_its_stages(folder):
    assert set() < subfolders(ROOT / folder) <= set(FOLDERS[folder].split())


@pytest.mark.parametrize("top", ["dialect", "compiler", "codegen"])
def test_the_tests_mirror_the_sources(top):
    tests = [path for path in (ROOT / "test" / top).rglob("*.*") if "Inputs" not in path.parts]
    folders = {path.parent.relative_to(ROOT / "test") for path in tests if path.suffix != ".pyc"}
    assert folders
    assert not [folder for folder in folders if not (ROOT / folder).is_dir()]


@pytest.mark.parametrize(
    ("binary", "may_need"),
    [
        ("lib/libingot_runtime.so", C_LIBRARIES),
        ("bin/ingot-run", rf"{C_LIBRARIES}|libz\.so"),
        # A driver such as PoCL loads an LLVM of its own, so the compiler has no OpenCL.
        ("bin/ingot-compile", rf"{C_LIBRARIES}|lib(LLVM|MLIR|protobuf|z\.so|zstd)"),
    ],
)
def test_a_binary_links_only_what_it_may(tools, binary, may_need):
    path = tools.binaries.parent / binary
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", tools.call("readelf", "--dynamic", path).stdout)
    assert needed
    assert not [name for name in needed if not re.match(may_need, name)]
