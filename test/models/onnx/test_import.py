"""Inputs, external data, functions and bad files, through `ingot-compile`."""

import dataclasses

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from .cases import quantized, recurrent
from .graph import write


@pytest.fixture
def tools(tools):
    return dataclasses.replace(tools, model="model.onnx")


def parse(graph, functions="", opset=17):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1]>'
    return onnx.parser.parse_model(f"{header} graph {graph} {functions}")


def refusal(tools, model, *flags):
    tools.write_model(model if isinstance(model, bytes) else model.SerializeToString())
    message = tools.compile(*flags, status=1)
    assert "model.ingot" not in tools.files()
    return message


def results(tools, model, inputs, *flags):
    tools.write_model(model.SerializeToString())
    tools.compile("--target=reference", *flags)
    return [y[0].tolist() for y in tools.run([np.float32([x]) for x in inputs])]


OPEN = "(float[batch, seq] a, float[seq] b, float[?, 2] c) => (float y, float z) {%s}"
OPEN %= "y = Add(a, b) z = Relu(c)"


def test_a_wrong_dimension_is_told_the_right_ones(tools):
    assert "no dimension named 'sequence'; they have 'batch', 'seq'" in refusal(
        tools, parse(OPEN), "--dim=sequence=3"
    )


def test_one_shape_fixes_the_dimensions_that_others_share(tools):
    flags = "--input-shape=b=2", "--dim=batch=1", "--input-shape=c=1,2", "--input-value=c=-1,4"
    assert results(tools, parse(OPEN), [[[1, 2]], [10, 20]], *flags) == [[[11, 22]], [[0, 4]]]


def test_functions_scopes_and_order(tools):
    model = parse(
        """(float[2] x, float[2] w) => (float[2] y, float[2] z, float[2] w) <float[2] w = {1, -8}> {
             y = local.outer <slope = 0.5> (sum)
             unused = Mystery(x)
             sum = Add(x, w)
             z = local.leaky(sum) }""",
        """<domain: "local", opset_import: ["": 13, "local": 1]>
           outer <slope> (x) => (y) { y = local.leaky <alpha: float = @slope> (x) }
           <domain: "local", opset_import: ["": 16]>
           leaky <alpha: float = 0.25> (sum) => (y) { y = LeakyRelu <alpha: float = @alpha> (sum) }
        """,
    )
    assert results(tools, model, [[1, 4]]) == [[2, -2], [2, -1], [1, -8]]


def test_every_encoding_of_a_constant(tools):
    values, model = [-8, 7, 1], parse("() => () {}", opset=21)
    codes = "FLOAT FLOAT16 DOUBLE INT4 INT8 INT16 INT32 INT64"
    for name in codes.split():
        tensor = helper.make_tensor(name, getattr(TensorProto, name), [3], values)
        raw = numpy_helper.from_array(numpy_helper.to_array(tensor), f"raw_{name}")
        for stored in (tensor, raw):
            model.graph.initializer.append(stored)
            model.graph.node.append(
                helper.make_node("Cast", [stored.name], [stored.name + "'"], to=1)
            )
            model.graph.output.add(name=stored.name + "'")
    model.graph.input.append(helper.make_tensor_value_info("x", TensorProto.FLOAT, []))
    assert results(tools, model, [0]) == [values] * 16


def test_a_constant_of_doubles_is_rounded_once(tools):
    casts = [
        ("INT32", [2**24 + 1, -0.9999999999, 1e10], [2**24 + 1, 0, 2**31 - 1]),
        ("INT64", [2**53 - 1, -(2**40) - 1.5], [2**53 - 1, -(2**40) - 1]),
        ("UINT8", [2.9999999999, 255], [2, 255]),
        ("BOOL", [1e-300, 0], [True, False]),
        ("FLOAT16", [1 + 2**-11 + 2**-40], [1 + 2**-10]),
        ("FLOAT", [1 + 2**-24 + 2**-40, 1e300], [1 + 2**-23, np.inf]),
    ]
    model = parse("(float x) => () {}", opset=21)
    for name, values, _ in casts:
        model.graph.initializer.append(numpy_helper.from_array(np.float64(values), name))
        to = getattr(TensorProto, name)
        model.graph.node.append(helper.make_node("Cast", [name], [name + "'"], to=to))
        model.graph.output.add(name=name + "'")
    assert results(tools, model, [0]) == [want for _, _, want in casts]


def test_sparse_constants(tools):
    model, values = parse("(float[2, 2] x) => (float y) { y = Sum(x, w, c) }"), np.float32([5, 7])

    def sparse(name, indices):
        tensors = numpy_helper.from_array(values, name), numpy_helper.from_array(np.int64(indices))
        return helper.make_sparse_tensor(*tensors, [2, 2])

    model.graph.sparse_initializer.append(sparse("w", [[0, 1], [1, 1]]))
    model.graph.node.append(
        helper.make_node("Constant", [], ["c"], sparse_value=sparse("", [0, 3]))
    )
    model.graph.sparse_initializer[0].dims[1] = 1
    assert "'w' has the index 1, outside [2, 1]" in refusal(tools, model)
    model.graph.sparse_initializer[0].dims[1] = 2
    assert results(tools, model, [[[0, 0], [1, 0]]]) == [[[5, 5], [1, 14]]]


def test_values_for_inputs_of_emulated_types(tools):
    model = parse(
        """(float x, double d, uint32 u, bfloat16 b) => (float y, int64 z, float w) {
             y = Cast<to=1>(d)  z = Cast<to=7>(u)  w = Cast<to=1>(b) }"""
    )
    flags = [f"--input-value={value}" for value in ("d=2.5", "u=4000000000", "b=-3")]
    assert results(tools, model, [0], *flags) == [2.5, 4000000000, -3]


def external(location, **settings):
    model = parse("(float[2] x) => (float[2] y) { y = Add(x, w) }")
    tensor = model.graph.initializer.add(name="w", dims=[2], data_type=1, data_location=1)
    for key, value in {"location": location, **settings}.items():
        tensor.external_data.add(key=key, value=str(value))
    return model


def test_external_data_stays_inside_the_folder(tools):
    outside, folder = tools.folder / "outside", tools.folder / "the model"
    (folder / "data").mkdir(parents=True)
    for path in (outside, folder / "data/w"):
        path.write_bytes(np.float32([1, 2, 3]).tobytes())
    (folder / "link").symlink_to(outside)
    tools = dataclasses.replace(tools, model="the model/model.onnx")
    for model, message in [
        (external("../outside"), "is outside the model's folder"),
        (external(outside), "is outside the model's folder"),
        (external("link"), "is a link to a file outside"),
        (external("lost"), "'lost' is missing"),
        (external("data/w", offset=8), "'w' lies beyond the end of 'data/w'"),
        (external("data/w", length=12), "has 12 bytes, but its shape [2] needs 8"),
    ]:
        assert message in refusal(tools, model)
    assert results(tools, external("data/w", offset=4), [[10, 20]]) == [[12, 23]]


def unary(body, functions="", opset=17, element="float"):
    return parse(f"({element}[1, 2, 4] x) => ({element} y) {{ {body} }}", functions, opset)


def with_tensor(**fields):
    model = unary("y = Add(x, w)")
    model.graph.initializer.add(name="w", **fields)
    return model


def local(name, body):
    return f'<domain: "local", opset_import: ["": 17, "local": 1]> {name} (x) => (y) {{ {body} }}'


REFUSALS = {
    "not an ONNX model": b"\x08\x08",
    "damaged or cut short": unary("y = Relu(x)").SerializeToString()[:-30],
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\n",
    "support:\n  Mystery, at #0 'a', #2 'y'\n  local.Riddle, at #1 'b'": unary(
        "a = Mystery(x) b = local.Riddle(a) y = Mystery(b)"
    ),
    "is of opset 6": unary("y = PRelu(x, x)", opset=6),
    "has the attribute 'broadcast'": unary("y = Add<broadcast=1>(x, x)", opset=6),
    "is of opset 30": unary("y = Relu(x)", opset=30),
    "output 'y' holds string": unary("y = Identity(x)", element="string"),
    "is read before anything writes it": unary("a = Relu(y) y = Relu(a)"),
    "more than 64 deep": unary("y = local.f(x)", local("f", "y = local.f(x)")),
    "Conv #0 'y': needs a tensor as input 1": unary("y = Conv(x)"),
    "a list of integers as its attribute 'kernel_shape'": unary("y = MaxPool<kernel_shape=2>(x)"),
    "a positive size, stride": unary("y = MaxPool<kernel_shape=[2], strides=[0]>(x)"),
    "the auto_pad 'ALL'": unary('y = MaxPool<kernel_shape=[2], auto_pad="ALL">(x)'),
    "2 channels in 2 groups": unary("y = Conv<group=2>(x, x)"),
    "recurrent weights for its": unary("y = GRU<hidden_size=4>(x, x, x)"),
    "cannot give its output 1": unary("a, y = Relu(x)"),
    "'w' has 4 bytes": with_tensor(data_type=1, dims=[2], float_data=[1]),
    "negative extent": with_tensor(data_type=1, dims=[-1]),
    "the limit is 2147483647": with_tensor(data_type=1, dims=[1 << 40, 1 << 40]),
    "'w' holds string": with_tensor(data_type=8),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusals(tools, message):
    assert message in refusal(tools, REFUSALS[message])


@pytest.mark.parametrize(
    "build", [quantized.qdq_network, lambda g: recurrent.layer(g, "GRU")], ids=["qdq", "gru"]
)
def test_a_changed_graph_is_imported_or_refused(tools, pytestconfig, seed, build):
    """Rewires an input, or changes an attribute or the shape of a constant."""
    rng = np.random.default_rng(seed)
    for _ in range(500 if pytestconfig.option.full else 20):
        model = write(build)[0]
        node = model.graph.node[rng.integers(len(model.graph.node))]
        constant = model.graph.initializer[rng.integers(len(model.graph.initializer))]
        lists = [*(a.ints for a in node.attribute if a.ints), constant.dims]
        numbers = lists[rng.integers(len(lists))]
        if rng.random() < 0.5:
            node.input[rng.integers(len(node.input))] = rng.choice(["", "t0", constant.name])
        elif numbers and rng.random() < 0.7:
            numbers[rng.integers(len(numbers))] = rng.choice([-1, 0, 7, 2**31 - 1, 2**62])
        else:
            numbers.insert(0, 1)
        tools.write_model(model.SerializeToString())
        tools.call("ingot-translate", "--import-onnx", tools.model, status=(0, 1))
