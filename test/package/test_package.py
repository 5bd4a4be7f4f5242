"""Other projects build with Ingot: installed, cloned or fetched, for this machine or another."""

import json
import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest

from models.tflite.family import run_litert
from support.targets import AVX2, AVX512
from support.tools import ROOT

from .application.running_total import running_total
from .test_example import IMAGES, MODEL

CLANG = ["-DCMAKE_C_COMPILER=clang-22", "-DCMAKE_CXX_COMPILER=clang++-22"]
BEST = next((isa.cpu for isa in (AVX512, AVX2) if isa.on_host), "x86-64")
OLDER_PCS = {"qemu-x86_64 -cpu Nehalem": "x86-64", "qemu-x86_64 -cpu Haswell": "x86-64-v3"}
AARCH64 = """
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_FIND_ROOT_PATH /usr/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
"""
WINDOWS = """
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)
"""
CORTEX_M = """
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_CXX_COMPILER arm-none-eabi-g++)
set(CMAKE_CXX_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
"""


def on_aarch64(core):
    return ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", core]


def build(tools, source, *options, folder="build", generator="Ninja"):
    tools.call("cmake", "-S", source, "-B", folder, "-G", generator, *options)
    return rebuild(tools, folder)


def rebuild(tools, folder="build"):
    """Returns the models that were compiled."""
    return set(
        re.findall(r"Compiling the model (\w+)", tools.call("cmake", "--build", folder).stdout)
    )


def cross(tools, toolchain, prefix=None):
    (tools.folder / "toolchain.cmake").write_text(toolchain)
    options = [f"--toolchain={tools.folder / 'toolchain.cmake'}"]
    return [*options, f"-DIngot_DIR={prefix}/lib/cmake/Ingot"] if prefix else options


def run_application(tools, *launcher, program="build/application"):
    """Checks both models' results, and returns their targets."""
    (tools.folder / "images.bin").write_bytes(IMAGES.tobytes())
    *targets, scores, totals = tools.call(*launcher, program).stdout.splitlines()
    assert [int(word) for word in scores.split()] == run_litert(MODEL, [IMAGES])[0].ravel().tolist()
    assert totals.split() == ["6", "12", "6"]
    return targets


def check_packages(tools, folder):
    """Returns the prefix of the unpacked .tar.gz, and what the .deb depends on."""
    tools.call("cpack", "--config", f"{folder}/CPackConfig.cmake", "-B", "packages")
    [archive], [deb] = (list(tools.folder.glob(f"packages/*.{end}")) for end in ("tar.gz", "deb"))
    with tarfile.open(archive) as packed:
        assert any(name.endswith("lib/pkgconfig/ingot.pc") for name in packed.getnames())
    tools.call("tar", "-xf", archive)
    assert "./usr/include/ingot/runtime.h" in tools.call("dpkg-deb", "--contents", deb).stdout
    depends = tools.call("dpkg-deb", "--field", deb, "Depends").stdout
    assert "libc6" in depends
    assert not re.search("llvm|mlir|protobuf", depends)
    return tools.folder / archive.name.removesuffix(".tar.gz")


@pytest.fixture
def application(tools):
    folder = tools.folder / "an application"
    shutil.copytree(Path(__file__).with_name("application"), folder)
    (folder / "digits.tflite").write_bytes(MODEL)
    (folder / "running total.tflite").write_bytes(running_total())
    return folder


@pytest.fixture
def url(tools):
    """A repository of the sources as they are now, committed or not."""
    folder = tools.folder / "origin"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "build", "build-*", "__*__"))
    git = ["git", "-C", str(folder), "-c", "user.name=Test", "-c", "user.email=test@invalid"]
    for command in ("init --initial-branch=main", "add .", "commit --no-gpg-sign --message=All"):
        tools.call(*git, *command.split())
    return folder.as_uri()


@pytest.fixture
def host_compiler(tools):
    return f"-DINGOT_COMPILER={tools.binaries / 'ingot-compile'}"


def test_installed_package_rebuilds_only_what_changed(tools, prefix, application):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DDIGITS_OPTIONS=SHARED;TARGET;opencl"]
    assert build(tools, application, *options, folder="a build") == {"digits", "total"}
    assert run_application(tools, program="a build/application") == ["opencl", BEST]
    assert "no work to do" in tools.call("cmake", "--build", "a build").stdout
    (application / "running total.tflite").touch()
    assert rebuild(tools, "a build") == {"total"}
    (prefix / "bin/ingot-compile").touch()
    planned = tools.call("ninja", "-C", "a build", "-n").stdout
    assert planned.count("Compiling the model") == 2


def test_installed_package_names_no_place_on_this_machine(tools, prefix):
    for path in [*prefix.glob("lib/cmake/Ingot/*"), prefix / "lib/pkgconfig/ingot.pc"]:
        assert str(ROOT) not in path.read_text()
        assert str(tools.folder) not in path.read_text()


def test_installed_python_finds_the_compiler_and_runtime(tools, prefix):
    tools.write_model(MODEL)
    command = [sys.executable, prefix / "bin/ingot-verify", tools.model, "--target=reference"]
    tools.call(*command, env={"INGOT_PREFIX": "", "PYTHONPATH": ""})


def test_cross_build_takes_its_cpu_from_the_toolchain(tools, prefix, application):
    build(tools, application, *cross(tools, AARCH64, prefix), "-DCMAKE_CXX_FLAGS=-mcpu=cortex-a76")
    assert run_application(tools, *on_aarch64("cortex-a76")) == ["armv8.2-a+dotprod+fp16"] * 2


@pytest.mark.parametrize(
    ("toolchain", "flags", "levels"),
    [
        ("", "-march=x86-64-v3", "x86-64-v3,x86-64-v4+vnni"),
        (AARCH64, "-march=armv8-a", "armv8-a,armv8.2-a+dotprod+fp16,armv8.2-a+dotprod+fp16+i8mm"),
        (AARCH64, "-mcpu=cortex-a53", "armv8-a"),
    ],
    ids=["floor", "aarch64", "core"],
)
def test_default_levels(tools, host_compiler, toolchain, flags, levels):
    (tools.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(Levels LANGUAGES CXX)\n"
        f'include("{ROOT}/tools/cmake/IngotAddModel.cmake")\n'
        "ingot_add_model(m MODEL model.tflite PARTS 1)\n"
    )
    tools.write_model(MODEL)
    options = [host_compiler, f"-DCMAKE_CXX_FLAGS={flags}", *cross(tools, toolchain)]
    tools.call("cmake", "-B", "build", "-G", "Ninja", *options)
    tools.call("ninja", "-C", "build", "m.ingot.d/m.h")
    header = (tools.folder / "build/m.ingot.d/m.h").read_text()
    assert set(re.search(r"by Ingot for (.*)\.", header)[1].split(", ")) == set(levels.split(","))


def test_mistakes_are_named(tools, prefix, application):
    mistakes = {
        "CPU;native": "cannot be native",
        "RUNTIME": "needs Ingot's runtime built for Linux on aarch64",
        "STATIC;SHARED": "not both",
        "STATIC;QUICKLY": "unknown argument QUICKLY",
    }
    command = ["cmake", "-S", application, "-B", "build", *cross(tools, AARCH64, prefix)]
    for options, message in mistakes.items():
        printed = tools.call(*command, f"-DDIGITS_OPTIONS={options}", status=1).stderr
        assert message in " ".join(printed.split())


def test_clone_builds_and_packs_the_runtime_alone(tools, url, application, host_compiler):
    tools.call("git", "clone", url, "clone")
    alone = ["-DINGOT_BUILD_COMPILER=OFF", "-DINGOT_BUILD_RUN=OFF", "-DINGOT_BUILD_TESTS=OFF"]
    no_llvm = "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON"
    build(tools, "clone", *CLANG, *alone, no_llvm, "-DCMAKE_BUILD_TYPE=None", folder="clone/build")
    prefix = check_packages(tools, "clone/build")
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", host_compiler, "-DDIGITS_OPTIONS=RUNTIME"]
    build(tools, application, *CLANG, *options)
    assert run_application(tools) == [BEST] * 2


def test_fetch_content(tools, url, application, host_compiler):
    build(tools, application, *CLANG, f"-DINGOT_URL={url}", host_compiler)
    assert run_application(tools) == [BEST] * 2
    assert not list(tools.folder.rglob("libingot_runtime*"))


def test_a_fetched_compiler_does_not_take_on_fast_math(tools, url, application):
    tools.call("cmake", "-S", application, "-B", "build", *CLANG, f"-DINGOT_URL={url}")
    entries = json.loads((tools.folder / "build/compile_commands.json").read_text())
    commands = [entry["command"] for entry in entries if "/ingot-src/" in entry["file"]]
    assert any("Evaluator.cpp" in command for command in commands)
    for command in commands:
        assert "-fno-fast-math -ffp-contract=off" in command.rpartition("-ffast-math")[2]


def test_cmake_example(tools, prefix):
    example = prefix / "share/doc/ingot/examples/cmake"
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *CLANG]
    assert build(tools, example, *options, generator="Unix Makefiles") == {"digits"}
    for launcher, level in {"env": BEST, **OLDER_PCS}.items():
        printed = tools.call(*launcher.split(), "build/classify").stdout
        assert re.fullmatch(rf"7 with probability [01]\.\d\d, on {re.escape(level)}\n", printed)
    assert not rebuild(tools)


def test_make_example(tools, prefix):
    example = prefix / "share/doc/ingot/examples/make"
    make = ["make", "-C", example, "CXX=clang++-22"]
    env = {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    tools.call(*make, env=env)
    # With a GPU it takes that.
    printed = tools.call(example / "classify").stdout
    assert re.fullmatch(rf"7 with probability [01]\.\d\d, on (opencl|{re.escape(BEST)})\n", printed)
    tools.call(*make, "--question", env=env)
    later = (example / "classify").stat().st_mtime + 1
    os.utime(example / "../digits/digits.tflite", (later, later))
    tools.call(*make, "--question", env=env, status=1)


@pytest.mark.full
def test_fetched_runtime_picks_an_aarch64_level(tools, url, application, host_compiler):
    options = [
        f"-DINGOT_URL={url}",
        host_compiler,
        "-DDIGITS_OPTIONS=RUNTIME;CPU;cortex-a53;cortex-a76",
    ]
    build(tools, application, *cross(tools, AARCH64), *options)
    assert run_application(tools, *on_aarch64("cortex-a53")) == ["armv8-a"] * 2
    assert run_application(tools, *on_aarch64("cortex-a76")) == ["armv8.2-a+dotprod+fp16"] * 2


@pytest.mark.full
@pytest.mark.usefixtures("wine")
def test_cross_build_for_windows(tools, prefix, application):
    build(tools, application, *cross(tools, WINDOWS, prefix))
    assert run_application(tools, "wine", program="build/application.exe") == [BEST] * 2


def test_cross_build_for_cortex_m(tools, prefix, application):
    """Links with no start-up code and no system calls, so nothing can need a heap or an OS."""
    tools.call(
        "cmake", "-S", application, "-B", "build", "-Wno-dev", *cross(tools, CORTEX_M, prefix)
    )
    tools.call("cmake", "--build", "build", "--target", "digits")
    (tools.folder / "main.c").write_text(
        '#include "digits.h"\n'
        "digits_memory memory;\nint8_t image[64], scores[10];\n"
        "int start(void) {\n  digits_session session;\n"
        "  return digits_open(&session, memory.state, memory.arena) ||\n"
        "         digits_run(&session, image, scores);\n}\n"
    )
    flags = re.search('FLAGS_INIT "(.*)"', CORTEX_M)[1].split()
    flags += ["-nostartfiles", "-Wl,--entry=start", "-Ibuild/digits.ingot.d"]
    tools.call("arm-none-eabi-gcc", *flags, "main.c", "build/libdigits.a", "-lm", "-o", "firmware")
    symbols = tools.call("arm-none-eabi-nm", "--demangle", "firmware").stdout
    assert re.search(r"digits_armv7e_m_\w+::run", symbols)
    assert not re.search("malloc|__cxa|_Unwind", symbols)


@pytest.mark.from_source
def test_clone_builds_packages_that_need_no_llvm(tools, url, application):
    tools.call("git", "clone", url, "clone")
    options = ["-DINGOT_STATIC_LLVM=ON", "-DINGOT_BUILD_TESTS=OFF"]
    build(tools, "clone", *CLANG, *options, folder="clone/build")
    prefix = check_packages(tools, "clone/build")
    shutil.rmtree(tools.folder / "clone")
    assert not re.search(
        "LLVM|MLIR|protobuf", tools.call("ldd", prefix / "bin/ingot-compile").stdout
    )
    build(tools, application, f"-DCMAKE_PREFIX_PATH={prefix}", "-DDIGITS_OPTIONS=TARGET;opencl")
    assert run_application(tools) == ["opencl", BEST]


@pytest.mark.from_source
def test_fetch_content_builds_the_compiler(tools, url, application):
    options = [f"-DINGOT_URL={url}", "-DCMAKE_BUILD_TYPE=Release", "-DDIGITS_OPTIONS=RUNTIME"]
    build(tools, application, *CLANG, *options)
    assert run_application(tools) == [BEST] * 2
