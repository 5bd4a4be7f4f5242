"""TFLite files as converters of all ages, and other tools, leave them."""

import io
import zipfile

import numpy as np

import ingot
from cli.test_command_line import X, Y, run_by_name
from support.tflite_writer import Model


def test_signature_chooses_a_subgraph(tools):
    model = Model()
    first, second = model.main, model.subgraph("second")
    x, y = first.input("x", [3]), first.output(first.tensor("y", [3]))
    first.op("Unheard of", [x], [y])
    model.signature("train", {"x": x}, {"y": y})
    x, y = second.input("x", [3]), second.output(second.tensor("y", [3]))
    second.output(y)
    second.op("ADD", [x, x], [y])
    model.signature("infer", {"given": x}, {"twice": y, "again": y}, second)
    tools.write_model(model.to_bytes())

    assert "Unheard of" in tools.compile(status=1)
    assert "'serve'; it has 'train', 'infer'" in tools.compile("--signature=serve", status=1)
    tools.compile("--signature=infer", "--target=reference")
    assert run_by_name(tools, {"given": Y}) == dict.fromkeys(["twice", "again"], (2 * Y).tolist())


def test_signatures_are_entries(tools):
    model = Model()
    for name, graph, op in (("sum", model.main, "ADD"), ("square", model.subgraph("other"), "MUL")):
        x, y = graph.input("x", [3]), graph.output(graph.tensor("y", [3]))
        graph.op(op, [x, x], [y])
        model.signature(name, {"x": x}, {name: y}, graph)
    tools.write_model(model.to_bytes())
    session = ingot.compile(
        tools.folder / tools.model, entries={"sum": None, "square": None}
    ).session()
    assert session.select("square").run(Y)["square"].tolist() == (Y * Y).tolist()
    assert session.select("sum").run(Y)["sum"].tolist() == (Y + Y).tolist()


def test_old_codes_outside_buffers_metadata_and_odd_ports(tools):
    model = Model()
    graph = model.main
    x, y = graph.input("", (-1, 3)), graph.input("same", [3])
    c = graph.constant("same", Y)
    difference = graph.tensor("same", [1, 3])
    graph.op("SUB", [x, c], [difference])
    for tensor in (difference, y, c):
        graph.output(tensor)
    # Early files have only the one-byte code, and the other reads as ADD.
    model.table.operatorCodes[0].builtinCode = 0
    buffer = model.table.buffers[c.table.buffer]
    buffer.data, buffer.offset, buffer.size = None, 2049, Y.nbytes
    content = io.BytesIO(model.to_bytes().ljust(buffer.offset) + Y.tobytes())
    with zipfile.ZipFile(content, "a") as metadata:
        metadata.writestr("labels.txt", "cat\ndog\n")
    tools.write_model(content.getvalue())

    tools.compile("--target=reference", "--input-shape=input_0=2,3")
    want = {"same": (X - Y).tolist(), "same_1": (-Y).tolist(), "same_2": Y.tolist()}
    assert run_by_name(tools, {"input_0": X, "same": -Y}) == want


def test_tensors_without_elements(tools):
    model = Model()
    graph = model.main
    x, none = graph.input("x", [2, 3]), graph.input("none", [0, 3])
    indices = graph.input("indices", [0], "int32")
    squashed, taken = graph.tensor("squashed", [0, 3]), graph.tensor("taken", [0, 3])
    joined = graph.tensor("joined", [2, 3])
    graph.op("TANH", [none], [squashed])
    graph.op("GATHER", [x, indices], [taken])
    graph.op("CONCATENATION", [squashed, x, graph.tensor("blank", [0, 3]), taken], [joined])
    graph.output(joined)
    graph.output(taken)
    tools.write_model(model.to_bytes())

    inputs = {"x": X, "none": X[:0], "indices": np.int32([])}
    for flags in ([], [f"--device={tools.device}"]):
        tools.compile("--target=opencl" if flags else "--target=cpu")
        assert run_by_name(tools, inputs, *flags) == {"joined": X.tolist(), "taken": []}
