"""Names from a model never become code, a path, a command or markup.

test_report.py has the report and Graphviz, and test_benchmark.py its table and chart.
"""

import json
import re

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import ingot
from package.test_library import run_cpp
from support.standalone import emit
from support.tflite_writer import Model
from support.tools import ROOT

# Wherever one of these escapes, it breaks the build, or makes a file that the tests look for.
NAMES = [
    '*/ #error "escaped" /*',
    '"); escaped(); //',
    "\n#error escaped\n",
    "\r#error escaped\r",
    "ends in a backslash \\",
    "ends in a trigraph ??/",
    "../../escaped",
    "/escaped",
    "$(touch escaped)`touch escaped`;${escaped}",
    "<script>escaped()</script>",
    "{{name}} {0} %s%n $0",
    "\x1b]0;escaped\x07",
    "é中\N{RIGHT-TO-LEFT OVERRIDE}\N{LINE SEPARATOR}",
    *("class", "kernel", "global", "session", "inputs", "NULL", "7", "-o", " ", "x" * 3000),
]
X = np.float32([[1, -2, 3], [4, 5, -6]])
MAKE_SYNTAX = "$(shell touch escaped) `touch escaped` #${escaped} %.bin"


def save(tools, nodes, inputs, outputs, constants=()):
    graph = helper.make_graph(nodes, NAMES[0], inputs, outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    tools.write_model(model.SerializeToString())


def port(name, shape=None):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


@pytest.fixture(params=["tflite", "onnx"])
def flags(request, tools):
    """Writes a model that gives each name to an input, and with a mark to its negative."""
    if request.param == "onnx":
        nodes = [helper.make_node("Neg", [name], [f"={name}"], name) for name in NAMES]
        inputs = [port(name, [NAMES[0], NAMES[2]]) for name in NAMES]
        save(tools, nodes, inputs, [port(f"={name}") for name in NAMES])
        return [f"--dim={NAMES[0]}=2,1", f"--dim={NAMES[2]}=3"]
    model = Model()
    graph = model.main
    for name in NAMES:
        negative = graph.output(graph.tensor(f"={name}", X.shape))
        graph.op("NEG", [graph.input(name, X.shape)], [negative])
    tools.write_model(model.to_bytes())
    return []


def test_artifacts_and_what_ingot_run_writes(tools, flags):
    tools.compile("--target=opencl,reference", "--taps", "--schedules=schedules.json", *flags)
    inputs = {name: X + i for i, name in enumerate(NAMES)}
    np.savez(tools.folder / "in.npz", **inputs)
    want = {f"={name}": (-array).tolist() for name, array in inputs.items()}
    files = ["--inputs=in.npz", "--outputs=out.npz", "--taps=taps.npz", "--trace=trace.json"]
    for variant in ("opencl", "reference"):
        where = [f"--variant={variant}", f"--device={tools.device}"]
        printed = tools.call("ingot-run", "model.ingot", *files, *where, "--top=1", "--profile")
        assert not re.search("[\x07\x1b]|^#error", printed.stdout, re.MULTILINE)
        for file in ("out.npz", "taps.npz"):
            with np.load(tools.folder / file) as arrays:
                assert {name: array.tolist() for name, array in arrays.items()} == want
        assert json.loads((tools.folder / "trace.json").read_text())["traceEvents"]
    outputs = ingot.load(tools.folder / "model.ingot").session(variant="reference").run(inputs)
    assert {name: array.tolist() for name, array in outputs.items()} == want
    written = {"model.ingot", "schedules.json", "out.npz", "taps.npz", "trace.json"}
    assert tools.files() == {"model.tflite", "in.npz", *written}


def test_a_library_builds_without_warnings_and_keeps_every_byte(tools, flags):
    emit(tools, "--target=reference", *flags)
    assert all(re.fullmatch(r"[\w./]+", path) for path in tools.files())
    header = (tools.folder / "source/model.h").read_text(encoding="ascii")
    macros = re.findall(r"#define (\w+_INPUT_\d+_NAME) ", header)[: len(NAMES)]
    program = f"""#include "model.hpp"
    #include <cstdio>
    #include <initializer_list>
    int main() {{
      for (const char *name : {{{", ".join(macros)}}}) {{
        while (*name)
          std::printf("%02x", *name++ & 255);
        std::puts("");
      }}
      return model_model().status();
    }}"""
    printed = run_cpp(tools, program, *tools.folder.glob("source/*.cpp"))
    assert [bytes.fromhex(line).decode() for line in printed.split()] == NAMES


def test_messages_hold_no_control_characters(tools):
    name = "\x1b[2J\r\x07"
    save(tools, [helper.make_node(name, [name], ["y"], name)], [port(name, [1])], [port("y")])
    assert "\\x1b[2J\\x0d\\x07" in tools.compile(status=1)
    save(tools, [helper.make_node("Neg", [name], ["y"])], [port(name, [name])], [port("y")])
    assert not re.search("[\x07\x1b]", tools.compile("--dim=other=1", status=1))


def write_external(tools, location):
    """A model whose weights are in a file of that name."""
    weights = numpy_helper.from_array(X, "w")
    (tools.folder / location).write_bytes(weights.raw_data)
    onnx.external_data_helper.set_external_data(weights, location)
    weights.ClearField("raw_data")
    add = helper.make_node("Add", ["x", "w"], ["y"])
    save(tools, [add], [port("x", X.shape)], [port("y")], [weights])


@pytest.mark.parametrize("location", ["a\nb:\n\ttouch escaped", "a;b", "a:b", ".IGNORE"])
def test_a_depfile_refuses_what_it_cannot_quote(tools, location):
    write_external(tools, location)
    assert "a depfile cannot hold" in tools.compile("--emit=dot", "--depfile=model.d", status=1)


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_the_cmake_rule_takes_a_data_file_as_a_file_and_survives_a_bad_model(tools, generator):
    write_external(tools, MAKE_SYNTAX)
    (tools.folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(Names LANGUAGES CXX)\n"
        f'include("{ROOT}/tools/cmake/IngotAddModel.cmake")\n'
        "ingot_add_model(m MODEL model.tflite TARGET reference)\n"
    )
    compiler = f"-DINGOT_COMPILER={tools.binaries / 'ingot-compile'}"
    tools.call("cmake", "-B", "a build", "-G", generator, compiler)
    for _ in range(2):
        tools.call("cmake", "--build", "a build")
    assert not list(tools.folder.rglob("escaped"))

    generated = tools.folder / "a build/m.ingot.d"
    before = {path: path.read_bytes() for path in generated.glob("m.*") if path.suffix != ".d"}
    (tools.folder / MAKE_SYNTAX).write_bytes(b"short")
    tools.call("cmake", "--build", "a build", status=(1, 2))
    assert {path: path.read_bytes() for path in before} == before
