"""Other systems' compilers, build systems and the wheel. docs/toolchains.md says what runs."""

import os
import re
import shutil
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from models.tflite.ops.elementwise import softmax, tanh
from models.tflite.ops.products import conv
from support.standalone import HOST_CLANG, MINGW, WASM, Program, emit
from support.tools import ROOT

from .test_example import IMAGES, MODEL
from .test_library import EVERY_LEVEL, check, write, write_small
from .test_package import BEST, CORTEX_M, WINDOWS, build, cross

SEVEN = r"7 with probability [01]\.\d\d"
# For a Bazel too old to read the example's MODULE.bazel.
WORKSPACE = """local_repository(name = "ingot", path = "../../tools/bazel")
load("@ingot//:defs.bzl", "ingot_compiler")
ingot_compiler(name = "ingot_compiler")
"""
DTYPES = pytest.mark.parametrize("dtype", ["int8", "float32"])


def write_network(tools, dtype="int8"):
    return write(tools, lambda n: softmax(tanh(conv(n.input(1, 9, 9, 7), 43, 3))), dtype)


def sources(tools):
    return sorted(tools.folder.glob("source/*.cpp"))


@pytest.fixture
def zig(tools):
    """Writes a C++ compiler for a target, from the package that the wheel depends on."""
    pytest.importorskip("ziglang")

    def write_script(target, driver="c++"):
        path = tools.folder / f"{target}-{driver}"
        command = f'"{sys.executable}" -m ziglang {driver} --target={target} -g0'
        path.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        path.chmod(0o755)
        return path

    return write_script


@pytest.mark.parametrize("cpu", ["cortex-a76", "cortex-a7", "cortex-m4", "cortex-m55", "wasm32"])
def test_a_level_that_is_not_built_is_not_named(tools, cpu):
    subject = write_small(tools)
    emit(tools, f"--cpu={cpu}")
    assert check(Program(tools, subject, HOST_CLANG)) == "portable"


@pytest.mark.full
@pytest.mark.usefixtures("wine")
@DTYPES
@pytest.mark.parametrize(
    "compiler",
    [
        "clang-cl-22",
        "clang-cl-14",
        # What the sources do for MSVC, which takes every intrinsic anywhere.
        "clang-cl-22 /U__clang__ /U__clang_major__ /clang:-march=native -Wno-unknown-pragmas",
    ],
)
def test_microsoft_s_dialect(tools, dtype, compiler):
    subject = write_network(tools, dtype)
    emit(tools, EVERY_LEVEL if "/U" not in compiler else f"--cpu={BEST}", "--weights=array")
    # Microsoft's C library cannot be installed, and these are all that the code needs of it.
    (headers := tools.folder / "crt").mkdir()
    (headers / "string.h").write_text(
        '#include <stddef.h>\nextern "C" { int strcmp(const char *, const char *);\n'
        "void *memcpy(void *, const void *, size_t), *memset(void *, int, size_t); }\n"
    )
    (headers / "math.h").write_text('extern "C" float sqrtf(float), fmaf(float, float, float);\n')
    flags = "/std:c++17 /O2 /W4 /WX /GS- /Zl /clang:-ffreestanding /clang:-mno-stack-arg-probe"
    tools.call(*compiler.split(), *flags.split(), "/imsvc", "crt", "/c", "--", *sources(tools))
    (tools.folder / "crt.c").write_text("int _fltused;\n")
    objects = ["crt.c", *tools.folder.glob("*.obj")]
    assert check(Program(tools, subject, MINGW, objects)) == BEST
    listing = tools.call("llvm-objdump-22", "-d", "standalone.exe").stdout
    assert re.search("vpdpbusd|vpmadd" if dtype == "int8" else r"vfmadd\w+ps", listing)


@pytest.mark.full
@pytest.mark.usefixtures("wine")
def test_the_runtime_on_windows(tools):
    tools.write_model(MODEL)
    build(tools, ROOT, *cross(tools, WINDOWS), f"-DCMAKE_C_COMPILER={MINGW.c}")
    assert (tools.folder / "build/bin/libingot_runtime.dll").exists()
    client = [Path(__file__).with_name("run_artifact.c"), f"-I{ROOT}/runtime/include"]
    libraries = ["build/lib/libingot_runtime.a", "-lsynchronization", "-lstdc++", "-static"]
    tools.call(MINGW.c, *client, *libraries, "-o", "client.exe")
    (tools.folder / "in.bin").write_bytes(IMAGES[0].tobytes())
    tools.compile()
    expected = tools.run([IMAGES[:1]])[0].ravel()
    refusal = tools.call("wine", "client.exe", status=1).stderr
    assert "its code is for x86_64, and this CPU is x86_64-windows" in refusal
    tools.compile(f"--cxx={MINGW.cxx}")
    assert [*map(int, tools.call("wine", "client.exe").stdout.split())] == [*expected]
    assert (
        "x86_64-windows" in tools.call("ingot-run", "model.ingot", "--bench=0.1", status=1).stderr
    )


@pytest.mark.full
@pytest.mark.parametrize("target", ["aarch64-macos", "x86_64-macos"])
def test_macos_is_built(tools, zig, target):
    write_network(tools)
    levels = "--cpu=cortex-a76,cortex-a710" if "aarch64" in target else "--cpu=x86-64-v3"
    flags = levels, f"--cxx={zig(target, 'cc')}"
    for form in ("static", "shared", "shared"):
        emit(tools, *flags, form=form)
    listing = tools.call("llvm-objdump-22", "-d", "--mattr=+all", "source/libmodel.dylib").stdout
    assert ("sdot" if "aarch64" in target else "vpmadd") in listing
    assert "_model_run" in tools.call("llvm-nm-22", "--print-armap", "source/libmodel.a").stdout
    tools.compile(*flags)
    assert target.encode() in (tools.folder / "model.ingot").read_bytes()


@pytest.mark.full
def test_the_runtime_is_built_for_macos(tools, zig):
    target = "aarch64-macos"
    tools_of = f"set(CMAKE_C_COMPILER {zig(target, 'cc')})\nset(CMAKE_CXX_COMPILER {zig(target)})"
    toolchain = f"set(CMAKE_SYSTEM_NAME Darwin)\n{tools_of}\nset(CMAKE_INSTALL_NAME_TOOL true)\n"
    build(tools, ROOT, *cross(tools, toolchain))
    symbols = tools.call("llvm-nm-22", "-gU", "build/lib/libingot_runtime.dylib").stdout
    assert "_ingot_session_open" in symbols


@pytest.mark.full
@pytest.mark.parametrize("target", ["arm64-apple-ios", "aarch64-linux-android"])
def test_phones_get_their_instructions(tools, target):
    """With another system's C headers, since theirs cannot be installed."""
    folder = Path(pytest.importorskip("ziglang").__file__).parent / "lib/libc/include"
    write_network(tools)
    emit(tools, "--cpu=cortex-a53,cortex-a710")
    headers = ["any-darwin-any"] if "apple" in target else ["aarch64-linux-musl", "generic-musl"]
    flags = [
        f"--target={target}",
        "-std=c++17",
        "-O2",
        "-Wall",
        "-Werror",
        "-nostdlibinc",
        "-Isource",
        "-c",
    ]
    tools.call("clang-22", *flags, *(f"-idirafter{folder / h}" for h in headers), *sources(tools))
    assert (
        "sdot"
        in tools.call("llvm-objdump-22", "-d", "--mattr=+all", *tools.folder.glob("*.o")).stdout
    )


@pytest.mark.full
@DTYPES
def test_webassembly_in_node(tools, dtype):
    subject = write_network(tools, dtype)
    emit(tools, "--cpu=wasm32")
    assert check(Program(tools, subject, WASM)) == "wasm32"
    listing = tools.call("llvm-objdump-22", "-d", "standalone.exe").stdout
    assert ("i32x4.dot_i16x8_s" if dtype == "int8" else "f32x4.mul") in listing
    assert "--emit=static" in tools.compile("--cpu=wasm32", status=1)


@pytest.mark.full
def test_a_page_runs_a_model_in_a_browser(tools):
    tools.call(ROOT / "tools/dev", "example", "web", "--folder=.", "--build-only")
    handler = partial(SimpleHTTPRequestHandler, directory=tools.folder / "site")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        flags = "--headless --no-sandbox --disable-background-networking --virtual-time-budget=9000"
        page = ["--user-data-dir=profile", "--dump-dom", f"http://127.0.0.1:{server.server_port}"]
        shown = tools.call("chromium", *flags.split(), *page).stdout
        server.shutdown()
    assert re.search(f'"answer">{SEVEN}<', shown)


@pytest.mark.full
def test_bazel_takes_another_checkout_s_results_from_a_cache(tools):
    # Debian's Bazel has these built in, and would download a package that passes them on.
    (rules := tools.folder / "rules_cc").joinpath("cc/common").mkdir(parents=True)
    wrap = "def {0}(**arguments): native.{0}(**arguments)\n".format
    texts = {
        **dict.fromkeys(["WORKSPACE", "cc/BUILD", "cc/common/BUILD"], ""),
        **dict.fromkeys(
            ["cc/defs.bzl", "cc/cc_library.bzl", "cc/cc_binary.bzl"],
            "".join(wrap(f"cc_{x}") for x in ("library", "binary", "toolchain", "toolchain_suite")),
        ),
        "cc/common/cc_common.bzl": 'load(":own.bzl", "common")\ncc_common = common',
        "cc/common/cc_info.bzl": 'load(":own.bzl", "info")\nCcInfo = info',
        "cc/common/own.bzl": "common, info = cc_common, CcInfo",
    }
    for name, text in texts.items():
        (rules / name).write_text(text)

    def run(checkout):
        for folder in ("examples", "tools/bazel"):
            shutil.copytree(ROOT / folder, tools.folder / checkout / folder)
        workspace = tools.folder / checkout / "examples/bazel/WORKSPACE"
        workspace.write_text(f'local_repository(name = "rules_cc", path = "{rules}")\n{WORKSPACE}')
        bazel = ["bazel", "--batch", f"--output_user_root={tools.folder / checkout}/out", "run"]
        cache = f"--disk_cache={tools.folder}/cache", "--incompatible_strict_action_env"
        cache += ("--override_repository=rules_java=/usr/share/bazel/rules/java",)
        env = {"PATH": f"{tools.binaries}:{os.environ['PATH']}"}
        done = tools.call(
            "env", "-C", f"{checkout}/examples/bazel", *bazel, *cache, "classify", env=env
        )
        assert re.fullmatch(f"{SEVEN}, on {re.escape(BEST)}\n", done.stdout)
        return re.search(r"processes: (.*)", done.stderr)[1]

    assert "cache hit" not in run("first")
    assert re.fullmatch(r"\d+ \w+ cache hit, \d+ internal\.", run("second"))


def test_the_zephyr_module(tools, prefix):
    """Zephyr's part is played by its two targets and one setting."""
    (zephyr := tools.folder / "zephyr").mkdir()
    (zephyr / "ZephyrConfig.cmake").write_text(f"""enable_language(C CXX)
        set(CONFIG_CPU_CORTEX_M4 y)
        add_library(zephyr_interface INTERFACE)
        target_compile_options(zephyr_interface INTERFACE -mcpu=cortex-m4 -Os
            $<$<COMPILE_LANGUAGE:CXX>:-std=c++11>)
        add_custom_target(zephyr_generated_headers)
        add_library(app STATIC)
        target_link_libraries(app PRIVATE zephyr_interface)
        add_subdirectory("{prefix}/share/ingot/zephyr" module)""")
    toolchain = re.sub(
        r"set\(CMAKE_CXX_FLAGS_INIT.*", "set(CMAKE_C_COMPILER arm-none-eabi-gcc)", CORTEX_M
    )
    project = tools.folder / "examples/zephyr/CMakeLists.txt"
    shutil.copytree(ROOT / "examples", tools.folder / "examples")
    first, find, *rest = project.read_text().splitlines(keepends=True)
    project.write_text("".join([first, "project(Kernel NONE)\n", find, *rest]))
    assert build(tools, project.parent, *cross(tools, toolchain), f"-DZephyr_DIR={zephyr}") == {
        "digits"
    }
    assert "smlad" in tools.call("arm-none-eabi-objdump", "-d", "build/libdigits.a").stdout


def test_a_platformio_library_is_written_and_replaced(tools):
    subject = write_small(tools)
    command = ["ingot-compile", tools.model, "--emit=platformio", "--name=model", "-o", "library"]
    tools.call(*command, "--parts=3")
    tools.call(*command)
    assert '"name": "model"' in (tools.folder / "library/library.json").read_text()
    (tools.folder / "library/src").rename(tools.folder / "source")
    assert len(sources(tools)) == 2
    check(Program(tools, subject, HOST_CLANG))


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("pio"), reason="needs PlatformIO, with its platform 'native'")
def test_platformio(tools):
    shutil.copytree(ROOT / "examples", tools.folder / "examples")
    inside = ["env", "-C", "examples/platformio"]
    _, *flags = (
        (ROOT / "examples/platformio/platformio.ini").read_text().splitlines()[1][1:].split()
    )
    tools.call(*inside, tools.binaries / "ingot-compile", *flags)
    tools.call(*inside, "pio", "run")
    assert re.match(SEVEN, tools.call(*inside, ".pio/build/native/program").stdout)


@pytest.mark.from_source
def test_the_wheel_needs_no_compiler(tools):
    tools.call(ROOT / "tools/dev", "wheel")
    [wheel] = ROOT.glob("build/dist/ingot_compiler-*-py3-none-manylinux*.whl")
    tools.call(sys.executable, "-m", "venv", "venv")
    tools.call("venv/bin/pip", "install", wheel)
    tools.write_model(MODEL)
    code = """import ingot, numpy
session = ingot.compile("model.tflite").session()
print(session.variant.cpu, session.run(numpy.zeros((1, 8, 8, 1), "int8")))"""
    alone = ["env", "-i", f"PATH={tools.folder}/venv/bin"]
    assert "x86-64" in tools.call(*alone, "python", "-c", code).stdout
    path = {"PATH": f"{tools.folder}/venv/bin:{os.environ['PATH']}"}
    tools.call("cmake", "-S", ROOT / "examples/cmake", "-B", "build", env=path)
    tools.call("cmake", "--build", "build")
    assert re.match(SEVEN, tools.call("build/classify").stdout)
