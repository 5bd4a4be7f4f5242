"""The GPU's schedules for large layers, which the packs of small cases do not reach."""

import itertools
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

from models.tflite.family import make_subject, run_litert
from models.tflite.ops.elementwise import add, mul, softmax
from models.tflite.ops.movement import reshape, transpose
from models.tflite.ops.products import batch_matmul, conv, depthwise, fully_connected
from models.tflite.ops.recurrent import Lstm, lstm
from support.compare import difference, failures
from support.targets import TARGETS

DEVICES = {target.name: target for target in TARGETS}
ELEMENTS = {"f32": "float32", "i8": "int8", "ui8": "uint8", "i32": "int32"}


def tensor(element, *shape):
    return f"tensor<{'x'.join(map(str, shape))}x{element}>"


@dataclass(frozen=True)
class Product:
    """A padded convolution along one axis, for each of two batches of weights, plus an addend."""

    # Empty for the schedule that the compiler chooses.
    tiles: tuple[int, ...]
    rows: int
    columns: int
    channels: int
    taps: int = 1
    columns_last: bool = True
    factors: tuple[str, str] = ("f32", "f32")
    zeros: tuple[int, int] = (0, 0)

    @property
    def total(self):
        return "f32" if "f32" in self.factors else "i32"

    def arrays(self, rng):
        weights = (2, self.taps, self.channels, self.columns)
        shapes = (self.rows, self.channels), weights, (self.columns,), (2, self.rows, self.columns)
        kinds = [ELEMENTS[element] for element in (*self.factors, self.total, self.total)]
        return [
            (rng.uniform(-128, 127, shape) + 128 * (kind == "uint8")).astype(kind)
            for shape, kind in zip(shapes, kinds, strict=True)
        ]

    def expected(self, x, w, bias, addend):
        padded = np.pad(x.astype(float), [(self.taps // 2,) * 2, (0, 0)], constant_values=1)
        windows = np.lib.stride_tricks.sliding_window_view(padded - self.zeros[0], self.taps, 0)
        sums = np.einsum("mct,btcn->bmn", windows, w.astype(float) - self.zeros[1])
        return (sums + bias + addend).astype(bias.dtype)

    def stored(self, x, w, *others):
        return [x, w if self.columns_last else w.transpose(0, 3, 1, 2).copy(), *others]

    def text(self, i, types):
        """Computes %y{i} from the arguments %a{4 * i} and on, which have these types."""
        x, w, bias, addend = (f"%a{4 * i + j}" for j in range(4))
        shape = 2, self.rows, self.columns, self.taps, self.channels
        lhs, rhs = (tensor(element, *shape) for element in self.factors)
        total = self.total
        operation, one = ("addf", "1.0") if total == "f32" else ("addi", "1")
        zeros = f"lhs_zero = {self.zeros[0]} : si32, rhs_zero = {self.zeros[1]} : si32"
        tiles = f"gpu.tiles = array<i64: {str(self.tiles)[1:-1]}>, " if self.tiles else ""
        order = "b, t, c, n" if self.columns_last else "b, n, t, c"
        return f"""
  %x{i} = prim.view {x} affine_map<(b, m, n, t, c) -> (m + t - {self.taps // 2}, c)>
          fill({one} : {total}) : {types[0]} to {lhs}
  %w{i} = prim.view {w} affine_map<(b, m, n, t, c) -> ({order})> : {types[1]} to {rhs}
  %b{i} = prim.view {bias} affine_map<(b, m, n) -> (n)> : {types[2]} to {types[3]}
  %y{i} = prim.contract %x{i}, %w{i} init %b{i}({addend})
      attributes {{{tiles}{zeros}}}
      : ({lhs}, {rhs}, {types[3]}, {types[3]}) -> {types[3]} {{
  ^bb0(%sum: {total}, %addend: {total}):
    %y = arith.{operation} %sum, %addend : {total}
    prim.yield %y : {total}
  }}"""


def write_products(tools, products, inputs):
    elements = {name: element for element, name in ELEMENTS.items()}
    types = [tensor(elements[x.dtype.name], *x.shape) for x in inputs]
    results = ", ".join(types[3::4])
    text = f"func.func @main({', '.join(f'%a{i}: {t}' for i, t in enumerate(types))})"
    text += f" -> ({results}) {{"
    text += "".join(p.text(i, types[4 * i :]) for i, p in enumerate(products))
    text += f"\n  return {', '.join(f'%y{i}' for i in range(len(products)))} : {results}\n}}\n"
    tools = replace(tools, model="model.mlir")
    tools.write_model(text.encode())
    return tools


def check_products(tools, device, products, seed):
    rng = np.random.default_rng(seed)
    arrays = [product.arrays(rng) for product in products]
    inputs = [x for p, own in zip(products, arrays, strict=True) for x in p.stored(*own)]
    tools = write_products(tools, products, inputs)
    steps = SimpleNamespace(input_arrays=[x[None] for x in inputs])
    ((_, outputs),) = DEVICES[device].runs(tools, steps)
    for product, own, got in zip(products, arrays, outputs, strict=True):
        assert difference(got, product.expected(*own)[None]) is None, product


# Between them: one buffer and two, no split and a deep one, several passes over the shares, words
# of either sign, and every way to fetch, with ragged ends along each axis.
PRODUCTS = {
    "oclgrind": [
        Product((16, 16, 4, 4, 32, 2), 11, 12, 28, 3),
        Product((32, 32, 4, 4, 8, 1), 9, 5, 12, 3, False, ("ui8", "ui8"), (3, 130)),
    ],
    "opencl": [
        Product((128, 128, 8, 8, 4, 2), 130, 136, 20),
        Product((16, 32, 8, 4, 32, 1), 19, 21, 13, 3, False, ("i8", "i8"), (3, -5)),
        Product((32, 32, 4, 4, 16, 1), 40, 36, 80, 3, False, ("i8", "i8"), (-7, 0)),
    ],
    "nvidia": [
        Product((256, 128, 16, 8, 32, 1), 260, 132, 40),
        Product((16, 32, 4, 4, 256, 1), 19, 36, 100, 3),
    ],
    "mali": [
        Product((), 521, 128, 48, 3, False, ("ui8", "ui8"), (3, 130)),
        Product((), 21, 37, 76, 3, False, ("i8", "i8"), (-7, 0)),
        Product((), 262, 132, 20),
    ],
    "adreno": [
        Product((), 130, 136, 20),
        Product((), 21, 37, 76, 3, False, ("i8", "ui8"), (-7, 9)),
    ],
    "grindmali": [Product((), 9, 16, 80, 3, False, ("i8", "ui8"), (0, 5))],
    "grindadreno": [Product((16, 16, 4, 4, 32, 2), 11, 12, 28, 3)],
}


def need_full(pytestconfig):
    if not pytestconfig.option.full:
        pytest.skip("needs --full")


@pytest.mark.parametrize("device", PRODUCTS)
def test_products(tools, device, seed):
    check_products(tools, device, PRODUCTS[device], seed)


@pytest.mark.parametrize("item", [(4, 4), (8, 4), (8, 8)], ids=str)
def test_every_tile(tools, item, seed, pytestconfig):
    need_full(pytestconfig)
    rng, products = np.random.default_rng(seed), []
    for rows, columns in itertools.product((16, 32, 64, 128), repeat=2):
        splits, buffers = 256 * item[0] * item[1] // (rows * columns), int(rng.integers(1, 3))
        depth = 2 ** int(np.log2(4096 / (rows + columns) / buffers))
        if 1 <= splits <= depth:
            sizes = (int(rng.integers(2, 40) * rng.choice([1, 4])) for _ in range(3))
            options = [int(rng.choice([1, 3])), rng.random() < 0.4]
            if rng.random() < 0.6:
                options += [tuple(rng.choice(["i8", "ui8"], 2)), tuple(rng.choice([0, 9, 127], 2))]
            products.append(Product((rows, columns, *item, depth, buffers), *sizes, *options))
    check_products(tools, "opencl", products, seed)


def test_tiles_that_do_not_fit(tools):
    product = Product((128, 128, 8, 8, 64, 1), 4, 4, 4)
    tools = write_products(tools, [product], product.arrays(np.random.default_rng(0)))
    assert "gpu.tiles" in tools.compile("--target=opencl", status=1)


# What the runtime and the drivers define on other GPUs. The portable form then does not build.
DOT_EXTENSIONS = {
    "arm": """
#define INGOT_ARM_DOT
static int arm_dot(char4 a, char4 b) {
  int4 p = convert_int4(a) * convert_int4(b);
  return p.s0 + p.s1 + p.s2 + p.s3;
}
#undef as_uchar4
""",
    "khr": """
#define INGOT_KHR_DOT
#define __opencl_c_integer_dot_product_input_4x8bit_packed 1
static int dot_4x8packed_us_int(uint a, uint b) {
  int4 p = convert_int4(as_uchar4(a)) * convert_int4(as_char4(b));
  return p.s0 + p.s1 + p.s2 + p.s3;
}
#undef as_uchar4
""",
}


@pytest.mark.parametrize("extension", DOT_EXTENSIONS)
def test_dot_extension(tools, extension, seed):
    product = Product((), 9, 17, 76, 3, False, ("ui8", "i8"), (3, -5))
    arrays = product.arrays(np.random.default_rng(seed))
    inputs = product.stored(*arrays)
    tools = write_products(tools, [product], inputs)
    tools.compile("--target=opencl", "--gpu=mali")
    (got,) = tools.run_on_mock([x[None] for x in inputs], prelude=DOT_EXTENSIONS[extension])
    assert difference(got, product.expected(*arrays)[None]) is None


def test_unknown_gpu(tools):
    tools.write_model(b"")
    assert "desktop, nvidia, mali, adreno" in tools.compile(
        "--target=opencl", "--gpu=abacus", status=2
    )


def attention(n, tokens, heads, width):
    def by_head(x, *order):
        return transpose(reshape(x, tokens, heads, width), *order)

    q, k, v = (n.input(tokens, heads * width) for _ in range(3))
    weights = softmax(batch_matmul(by_head(q, 1, 0, 2), by_head(k, 1, 2, 0)), beta=0.2)
    return transpose(batch_matmul(weights, by_head(v, 1, 0, 2)), 1, 0, 2)


def block(n):
    x = n.input(1, 14, 14, 32)
    y = depthwise(conv(conv(x, 64, 3, act="RELU"), 96, 1, act="RELU6"), 3)
    return add(conv(y, 32, 1), x)


def across_rows(n):
    """Each row of the last step needs every row of the one before."""
    y = softmax(n.input(128, 128))
    return mul(y, transpose(y, 1, 0))


# Each has its type and the most launches that it may take with the default profile.
NETWORKS = {
    "attention": (lambda n: attention(n, 64, 8, 16), "float32", 1),
    "rows": (lambda n: softmax(n.input(8, 1024)), "float32", 1),
    "across_rows": (across_rows, "float32", 2),
    "block": (block, "int8", 4),
    "wide_layer": (lambda n: fully_connected(n.input(1, 2048), 36), "float32", 1),
    "kept_weights": (lambda n: lstm(n.input(1, 8, 4), Lstm(48)), "float32", 1),
    "some_kept_weights": (lambda n: lstm(n.input(1, 9, 4), Lstm(128)), "float32", 1),
    # The input's product, one for each step, and two for the step that has no partner.
    "two_buffers": (lambda n: lstm(n.input(1, 5, 4), Lstm(192)), "float32", 7),
}
BY_DEFAULT = (
    "attention-opencl across_rows-opencl two_buffers-opencl rows-oclgrind kept_weights-oclgrind "
    "two_buffers-nvidia block-mali attention-adreno rows-grindmali rows-grindadreno"
)


@pytest.mark.parametrize("device", PRODUCTS)
@pytest.mark.parametrize("name", NETWORKS)
def test_network(tools, name, device, seed, pytestconfig):
    if f"{name}-{device}" not in BY_DEFAULT.split():
        need_full(pytestconfig)
    build, dtype, most_launches = NETWORKS[name]
    subject, target = make_subject({name: build}, dtype, seed), DEVICES[device]
    tools.write_model(subject.content)
    want = run_litert(subject.content, target.inputs(subject))
    ((_, got),) = target.runs(tools, subject)
    assert not failures(subject, got, want)
    info = tools.call("ingot-run", "model.ingot", "--info").stdout
    assert target.gpu != "desktop" or int(info.split("launches")[1].split()[0]) <= most_launches


@pytest.mark.parametrize("steps", [4, 31])
def test_a_large_recurrence_is_one_launch(tools, steps, seed):
    subject = make_subject({"": lambda n: lstm(n.input(1, steps, 4), Lstm(256))}, "float32", seed)
    tools.write_model(subject.content)
    ((_, got),) = DEVICES["nvidia"].runs(tools, subject)
    assert not failures(subject, got, run_litert(subject.content, subject.input_arrays))
    info = tools.call("ingot-run", "model.ingot", "--info").stdout
    assert int(info.split("launches")[1].split()[0]) <= 4


@pytest.mark.parametrize(("name", "items"), [("Mali-G78", 64), ("Adreno(TM)", 128), ("H100", 256)])
def test_a_device_takes_its_own_profile(tools, name, items, seed):
    product = Product((), 9, 17, 76, 3, False, ("ui8", "i8"), (3, -5))
    arrays = product.arrays(np.random.default_rng(seed))
    inputs = product.stored(*arrays)
    tools = write_products(tools, [product], inputs)
    tools.compile("--target=opencl", "--gpu=desktop,mali,adreno")
    # The kernels of any other profile then fail to build.
    prelude = (
        f"#define reqd_work_group_size(x, y, z) reqd_work_group_size(x == {items} ? x : -1, y, z)"
    )
    (got,) = tools.run_on_mock([x[None] for x in inputs], prelude, name=name)
    assert difference(got, product.expected(*arrays)[None]) is None
