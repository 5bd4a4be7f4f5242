"""The README and the pages in docs: their commands run, their code builds, their links lead on."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

from models.armnn.test_files import small_network
from models.onnx.graph import write
from support.tflite_writer import Model, Quant
from support.tools import COMMANDS, ROOT

from .test_example import MODEL as DIGITS
from .test_package import AARCH64

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These take many seconds, so by default only their flags are checked.
SLOW_PAGES = ("benchmarking", "performance")
# Commands that install packages, or that build or test Ingot itself.
ON_THE_CHECKOUT = re.compile(
    r"(\w+=\S+ )*(sudo apt-get|pip install|tools/|\.ci/|\.venv/bin/|build/bin/|python3 tools/)"
    r"|cmake (--install build|--build build\b|-B build|-S \. -B build(-arm| -DINGOT_))"
)
# Those of other projects, or for a GPU.
ELSEWHERE = re.compile(r"ExecuteNetwork |.*--device=NVIDIA")
# What a page's fragments of C take for granted.
C_CONTEXT = {
    "c-api": "ingot_session *session, ingot_done_fn on_done, void *context, "
    "void prepare_next_frame(void)",
    "libraries": "const int8_t *features, int8_t *scores",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    text = re.sub(r"(?<=\|)\n|\\\n", " ", "".join(blocks(page, "sh")))
    return [line for line in text.splitlines() if shlex.split(line, comments=True)]


def user_commands(page):
    return [c for c in commands(page) if not ON_THE_CHECKOUT.match(c) and not ELSEWHERE.match(c)]


def write_models(folder):
    model = Model()
    x = model.main.input("x", (1, 10), "int8", Quant(0.1))
    y = model.main.output(model.main.tensor("y", (1, 10), "int8", Quant(1 / 256, -128)))
    model.main.op("LOGISTIC", [x], [y])
    (folder / "models").mkdir()
    for name in ("model", "kws", "models/model"):
        model.save(folder / f"{name}.tflite")
    (folder / "digits.tflite").write_bytes(DIGITS)
    small_network().save(folder / "model.armnn")
    onnx_model, _ = write(lambda g: g.Relu(g.input(1, 16)), opset=17)
    (folder / "model.onnx").write_bytes(onnx_model.SerializeToString())
    batch, seq = onnx_model.graph.input[0].type.tensor_type.shape.dim
    batch.dim_param, seq.dim_param = "batch", "seq"
    (folder / "encoder.onnx").write_bytes(onnx_model.SerializeToString())


def write_streams_and_decoders(folder):
    def save(name, graph):
        model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> g {graph}')
        onnx.save(model, folder / f"{name}.onnx")

    for name, last in (("amplifier", 3), ("capture", 4)):
        weights = f"<float[1,1,3] w = {{1, 2, {last}}}>"
        save(name, f"(float[1,1,time] x) => (y) {weights} {{ y = Conv<pads=[2,0]>(x, w) }}")
    x, cache = "float[batch_size,n,4] x", 'float[batch_size,{},4] "past_key_values.{}"'.format
    grow = '"present.{0}" = Concat<axis=1>("past_key_values.{0}", x)'.format
    ports = f'({x}, {cache("past_sequence_length", 0)}) => (y, "present.0")'
    save("decoder", f'{ports} {{ {grow(0)} y = ReduceSum("present.0") }}')
    caches = cache("past_decoder_sequence_length", 0), cache("encoder_sequence_length_out", 1)
    save(
        "decoder_model_merged",
        f'({x}, bool[1] use_cache_branch, {", ".join(caches)}) => (y, "present.0", "present.1") '
        f"{{ {grow(0)} {grow(1)} other = Neg(x) y = Where(use_cache_branch, x, other) }}",
    )
    save("encoder_model", f"({x}) => (y, attentions) {{ y = Neg(x) attentions = Abs(x) }}")
    for name, length in (("prompt", 5), ("token", 1)):
        np.savez(folder / f"{name}.npz", np.ones((1, length, 4), np.float32))


def write_other_files(folder):
    np.savez(folder / "in.npz", np.zeros((1, 10), np.int8))
    np.savez(folder / "tokens.npz", np.ones((1, 16), np.float32))
    for name in ("in.npy", "image.npy"):
        np.save(folder / name, np.zeros((1, 10), np.float32))
    texts = {
        "labels.txt": "\n".join("abcdefghij"),
        "models.txt": "",
        "shapes.txt": "",
        "aarch64.cmake": AARCH64,
        "CMakeLists.txt": blocks(PAGES["tutorial"], "cmake")[0],
        "classify.cpp": blocks(PAGES["tutorial"], "cpp")[0] + "int main() {}\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


@pytest.fixture
def shell(tools, prefix):
    """Runs a line for a user who has Ingot in ~/ingot, and the files that the pages name."""
    prefix = prefix.rename(tools.folder / "ingot")
    write_models(tools.folder)
    write_streams_and_decoders(tools.folder)
    write_other_files(tools.folder)
    path = [prefix / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    env = {"HOME": str(tools.folder), "PATH": os.pathsep.join(map(str, path)), "INGOT_PREFIX": ""}
    env["PYTHONPATH"] = str(prefix / "share/ingot/python")
    return lambda line: tools.call("bash", "-o", "pipefail", "-c", line, env=env)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.full] * (name in SLOW_PAGES))
        for name, page in PAGES.items()
        if user_commands(page)
    ],
)
def test_commands_run(shell, name):
    if name == "ingot-run":
        shell("ingot-compile model.tflite -o model.ingot --target=reference")
    for line in user_commands(PAGES[name]):
        if not line.startswith("dot ") or shutil.which("dot"):
            shell(line.replace("MODELS...", "model.tflite"))


def test_code_builds(tools, shell):
    shell("ingot-compile kws.tflite --emit=cpp --name=kws --target=opencl -o kws")
    for name, context in C_CONTEXT.items():
        code = blocks(PAGES[name], "c")
        functions = [text for text in code if re.search(r"^\w.*\) {$", text, re.MULTILINE)]
        body = "".join(text for text in code if text not in functions)
        source = f'#include "kws.h"\n#include <stdio.h>\n{"".join(functions)}'
        (tools.folder / "page.c").write_text(f"{source}void use({context}) {{\n{body}}}\n")
        shell("gcc -std=c11 -pedantic-errors -fsyntax-only -Ikws -Iingot/include page.c")
    (tools.folder / "page.cpp").write_text(blocks(PAGES["c-api"], "cpp")[0])
    shell("g++ -std=c++17 -fsyntax-only -Iingot/include page.cpp")
    image = "import numpy\nimage = numpy.zeros((1, 10), 'int8')\n"
    (tools.folder / "page.py").write_text(image + blocks(PAGES["python"], "python")[0])
    shell("python page.py")
    image = image.replace("(1, 10), 'int8'", "(1, 16), 'float32'")
    (tools.folder / "page.py").write_text(image + blocks(PAGES["README"], "python")[0])
    shell("python page.py")


def test_the_manual_and_the_tools_have_the_same_flags(tools):
    known = {command: tools.flags(command) for command in COMMANDS}
    manual = "".join(page.read_text() for page in PAGES.values())
    for command, flags in known.items():
        assert not flags - {*re.findall(r"--?[a-z][a-z-]*", manual), "--version", "-h"}, command
    for line in (line for page in PAGES.values() for line in commands(page)):
        command, *words = shlex.split(line.split("&&")[0], comments=True)
        if command in known:
            assert {w.split("=")[0] for w in words if w.startswith("-")} <= known[command], line


def test_commands_on_the_checkout_name_what_it_has():
    """test_package.py runs their like."""
    options = (ROOT / "CMakeLists.txt").read_text()
    for line in (line for page in PAGES.values() for line in commands(page)):
        if not ON_THE_CHECKOUT.match(line):
            continue
        assert all(option in options for option in re.findall(r"-D(INGOT_\w+)", line)), line
        for path in re.findall(r"(?<![\w/])(?:test|tools)/[\w/]+(?:\.py)?(?=\s|$)", line):
            assert (ROOT / path).exists(), line
        if verb := re.match(r"tools/dev (\w+)", line):
            assert f"run_{verb[1]}() " in (ROOT / "tools/dev").read_text(), line


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in [*PAGES.values(), ROOT / "CHANGELOG.md", *ROOT.glob("examples/*/README.md")]:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
    listed = re.findall(
        r"\(docs/(.*?)\.md\)", PAGES["README"].read_text().split("## Documentation")[1]
    )
    assert {"README", *listed} == set(PAGES)
