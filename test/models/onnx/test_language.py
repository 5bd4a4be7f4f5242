"""Decoders: caches that grow, weights in blocks, attention, and entries."""

import itertools
import re

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper

import ingot
from support.compare import difference
from support.series import MORE_WAYS, WAYS

from .graph import Graph, Name, open_onnxruntime, run_onnxruntime

MS = {"domain": "com.microsoft"}
HEADS, GROUPS, WIDTH, CAPACITY = 4, 2, 16, 150
CACHE = ["--state=past.*=present.*", f"--dim=past=0..{CAPACITY}"]
# Either side of a tile of queries, and of a block of keys.
LENGTHS = (33, 1, 1, 28, 1, 2, 70, 1)


def save(tools, build, path=None, opset=23, seed=0, **shapes):
    """`build` takes the inputs by name, and gives the outputs by name."""
    g = Graph(np.random.default_rng(seed))
    for name, shape in shapes.items():
        element = onnx.TensorProto.INT64 if name == "rows" else onnx.TensorProto.FLOAT
        g.proto.input.append(helper.make_tensor_value_info(name, element, shape))
    for name, value in build(g, *map(Name, shapes)).items():
        g.proto.node.append(helper.make_node("Identity", [value], [name]))
        g.proto.output.add(name=name)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    model = helper.make_model(g.proto, opset_imports=opsets, ir_version=10)
    onnx.save(model, tools.folder / (path or tools.model))
    return model


def assert_close(results, expected, rule="float"):
    for gots, wants in zip(results, expected, strict=True):
        for got, want in zip(gots, wants, strict=True):
            assert got.shape == want.shape
            if rule == "float":
                assert difference(got[None], want[None]) is None
            else:
                assert np.linalg.norm(got - want) <= 0.01 * np.linalg.norm(want)


def project(g, x, heads):
    return g.MatMul(x, g.random(24, heads * WIDTH) / 4)


def apart(g, x, heads):
    return g.Transpose(g.Reshape(project(g, x, heads), [1, -1, heads, WIDTH]), perm=[0, 2, 1, 3])


def spelled_out(g, x, keys, values):
    """As PyTorch exports it."""
    past = g.Squeeze(g.Shape(keys, start=2, end=3))
    keys, values = (g.Concat(old, apart(g, x, GROUPS), axis=2) for old in (keys, values))
    total = g.Squeeze(g.Shape(keys, start=2, end=3))

    def shared(cache):
        repeated = g.Expand(g.Unsqueeze(cache, [2]), [1, 1, HEADS // GROUPS, 1, 1])
        return g.Reshape(repeated, [1, HEADS, -1, WIDTH])

    turned = g.Mul(g.Transpose(shared(keys), perm=[0, 1, 3, 2]), 0.5)
    seen = g.LessOrEqual(g.Range(0, total, 1), g.Unsqueeze(g.Range(past, total, 1), [1]))
    scores = g.Add(g.MatMul(g.Mul(apart(g, x, HEADS), 0.5), turned), g.Where(seen, 0.0, -np.inf))
    weights = g.Softmax(scores)
    y = g.MatMul(g.Where(g.IsNaN(weights), 0.0, weights), shared(values))
    return {"y": y, "present.key": keys, "present.value": values}


def grouped(g, x, keys, values):
    total = g.Cast(g.Add(g.Shape(x, start=1, end=2), g.Shape(keys, start=2, end=3)), to=6)
    lengths = g.Sub(total, np.int32(1)), g.Squeeze(total)
    angles = g.random(CAPACITY, WIDTH // 2)
    y, keys, values = g.GroupQueryAttention(
        *(project(g, x, HEADS + 2 * GROUPS), None, None, keys, values, *lengths),
        *(np.cos(angles), np.sin(angles)),
        **dict(num_heads=HEADS, kv_num_heads=GROUPS, do_rotary=1, softcap=4.0, **MS),
        local_window_size=40,
        outputs=3,
    )
    return {"y": y, "present.key": keys, "present.value": values}


def sliding(g, x, keys, values):
    """A cache that does more than grow is copied."""
    parts = apart(g, x, HEADS), apart(g, x, GROUPS), apart(g, x, GROUPS)
    y, *caches = g.Attention(*parts, None, keys, values, outputs=3)
    keys, values = (g.Slice(cache, [-40], [2**31], [2]) for cache in caches)
    return {"y": y, "present.key": keys, "present.value": values}


def decoder(tools, build):
    cache = [1, GROUPS, "past", WIDTH]
    return save(tools, build, x=[1, "count", 24], **{"past.key": cache, "past.value": cache})


def converse(model, runs):
    engine = open_onnxruntime(model.SerializeToString())
    caches = [np.zeros((1, GROUPS, 0, WIDTH), np.float32)] * 2
    for [x] in runs:
        y, *caches = engine.run(None, {"x": x, "past.key": caches[0], "past.value": caches[1]})
        yield [y]


def tokens(lengths, seed=0):
    rng = np.random.default_rng(seed)
    return [[rng.standard_normal((1, count, 24), np.float32)] for count in lengths]


@pytest.mark.parametrize(
    ("build", "way"),
    [*((grouped, way) for way in WAYS), (spelled_out, "avx512"), (spelled_out, "opencl")]
    + [(sliding, way) for way in ("avx2", "opencl")],
)
def test_a_conversation(tools, seed, build, way):
    model, runs = decoder(tools, build), tokens(LENGTHS, seed)
    expected = list(converse(model, runs))
    assert_close(WAYS[way](tools, ["--dim=count=1..70"], runs, expected, CACHE), expected)


@pytest.mark.parametrize("build", [grouped, spelled_out])
def test_memory_is_linear_and_the_cache_is_not_copied(tools, build):
    decoder(tools, build)

    def arena(capacity, count):
        flags = [CACHE[0], f"--dim=past=0..{capacity}", f"--dim=count=1..{count}"]
        return ingot.compile(tools.folder / tools.model, flags=flags).variants[0].arena_bytes

    assert arena(4000, 2) - arena(1000, 2) < 3000 * WIDTH * 4
    assert arena(4000, 4000) < 4000 * 4000


@pytest.mark.parametrize("target", ["cpu", "opencl"])
def test_a_cache_is_cut_saved_and_kept_whole(tools, target):
    model, runs = decoder(tools, grouped), tokens([30, 5, 1, 130])
    compiled = ingot.compile(tools.folder / tools.model, target=target, flags=CACHE)
    session, other = (compiled.session(device=tools.device) for _ in range(2))
    session.run(*runs[0])
    saved = session.save_state()
    session.run(*runs[1])
    with pytest.raises(ingot.Error, match=f"the cache needs room .* capacity is {CAPACITY}"):
        session.run(*runs[3])
    assert session.length() == session.length("past") == 35
    with pytest.raises(ingot.Error, match="35 rows cannot be cut back to 36"):
        session.truncate(36)
    with pytest.raises(ingot.Error, match="no cache that grows along count"):
        session.length("count")

    session.truncate(30)
    assert session.save_state() == saved
    other.restore_state(saved)
    expected = list(converse(model, [runs[0], runs[2]]))[1]
    assert_close([each.run(*runs[2]).values() for each in (session, other)], [expected] * 2)
    session.reset()
    assert_close([session.run(*runs[3]).values()], converse(model, runs[3:]))


def test_caches_need_a_capacity_and_one_open_axis(tools):
    decoder(tools, grouped)
    with pytest.raises(ingot.CompileError, match=r"needs a capacity: add --dim=past=0\.\.N"):
        ingot.compile(tools.folder / tools.model, flags=CACHE[:1])
    save(tools, lambda g, old: {"present.x": g.Neg(old)}, **{"past.x": ["batch", "past"]})
    with pytest.raises(ingot.CompileError, match="a cache grows along one axis"):
        ingot.compile(tools.folder / tools.model, flags=CACHE)


def test_sequences_of_their_own_lengths_in_a_cache_with_room(tools):
    def build(g, x, keys, values):
        lengths = np.array([2, 6], np.int32), np.int32(7)
        parts = project(g, x, HEADS), project(g, x, GROUPS), project(g, x, GROUPS)
        y, keys, _ = g.GroupQueryAttention(
            *parts, keys, values, *lengths, num_heads=HEADS, kv_num_heads=GROUPS, outputs=3, **MS
        )
        return {"y": y, "all": g.Slice(keys, [0], [3], [2])}

    shapes = {"x": [2, 1, 24], "keys": [2, GROUPS, 9, WIDTH], "values": [2, GROUPS, 9, WIDTH]}
    model, rng = save(tools, build, **shapes), np.random.default_rng(0)
    runs = [[rng.standard_normal(shape, np.float32) for shape in shapes.values()]]
    expected = [run_onnxruntime(model, runs[0])]
    assert_close(WAYS["avx2"](tools, [], runs, expected), expected)


@pytest.mark.parametrize("way", ["avx2", "avx512", "asan"])
def test_attention_with_masks_that_hide_all(tools, way):
    def build(g, q, k, v, bias):
        weights = g.Softmax(g.Add(g.MatMul(q, g.Transpose(k, perm=[0, 2, 1])), bias))
        zeroed = g.Softmax(g.Sub(g.MatMul(q, g.Transpose(k, perm=[0, 2, 1])), g.Neg(bias)))
        return {"y": g.MatMul(weights, v), "z": g.MatMul(g.Where(g.IsNaN(zeroed), 0.0, zeroed), v)}

    shapes = {"q": [2, "m", 20], "k": [2, "n", 20], "v": [2, "n", 9], "bias": ["m", "n"]}
    save(tools, build, **shapes)
    rng, runs, expected = np.random.default_rng(0), [], []
    for m, n in (45, 131), (3, 70), (4, 0), (300, 300):
        sizes = [[{"m": m, "n": n}.get(size, size) for size in s] for s in shapes.values()]
        q, k, v, bias = (rng.standard_normal(size, np.float32) for size in sizes)
        bias[0], bias[1, :66], bias[2, -1:] = -np.inf, -np.inf, np.nan
        with np.errstate(invalid="ignore"):
            powers = np.exp(q.astype(float) @ k.transpose(0, 2, 1) + bias)
            y = (powers / powers.sum(2, keepdims=True) @ v).astype(np.float32)
        runs.append([q, k, v, bias])
        expected.append([y, np.nan_to_num(y)])
    ranges = ["--dim=m=0..300", "--dim=n=0..300"]
    assert_close(WAYS[way](tools, ranges, runs, expected), expected)


def in_blocks(g, x, bits, block, zeros, level, depth=80, outputs=37):
    count = -(-depth // block)
    stored = g.rng.integers(0, 256, (outputs, count, block * bits // 8), np.uint8)
    points = {
        None: None,
        "packed": g.rng.integers(0, 256, (outputs, -(-count * bits // 8)), np.uint8),
        "float": g.random(outputs, count) + np.float32(8),
    }[zeros]
    options = {"K": depth, "N": outputs, "bits": bits, "block_size": block, "accuracy_level": level}
    return g.MatMulNBits(
        x, stored, g.random(outputs, count), points, None, g.random(outputs), **options, **MS
    )


FORMS = [(4, 32, None), (4, 16, "packed"), (4, 128, "float"), (8, 32, "packed"), (2, 64, None)]


@pytest.mark.parametrize("way", [*WAYS, *MORE_WAYS])
def test_weights_in_blocks(tools, seed, way):
    def build(levels):
        def products(g, x):
            return {
                f"y{n}": in_blocks(g, x, *form, level)
                for n, (level, form) in enumerate(itertools.product(levels, FORMS))
            }

        return products

    exact = save(tools, build((0, 0)), x=["m", 80])
    save(tools, build((0, 4)), x=["m", 80])
    rng = np.random.default_rng(seed)
    runs = [[rng.standard_normal((m, 80), np.float32)] for m in (19, 1, 2)]
    expected = [run_onnxruntime(exact, inputs) for inputs in runs]
    results = (WAYS | MORE_WAYS)[way](tools, ["--dim=m=1..19"], runs, expected)
    assert_close([each[:5] for each in results], [each[:5] for each in expected])
    assert_close([each[5:] for each in results], [each[5:] for each in expected], "rounded")


def test_rounded_blocks_pass_on_nan(tools):
    save(tools, lambda g, x: {"y": in_blocks(g, x, 4, 32, None, 4)}, x=[3, 80])
    x = np.zeros((3, 80), np.float32)
    x[0, 70], x[1, 3] = np.nan, np.inf
    [y] = ingot.compile(tools.folder / tools.model).session().run(x).values()
    assert np.isfinite(y).sum(1).tolist() == [0, 0, 37]


@pytest.mark.parametrize("way", ["avx2", "opencl"])
def test_tables_and_dequantised_blocks(tools, way):
    def build(g, x, rows):
        def small(dtype, *shape):
            limits = ml_dtypes.iinfo(dtype)
            return g.rng.integers(limits.min, limits.max + 1, shape).astype(dtype)

        int4, uint4, results = ml_dtypes.int4, ml_dtypes.uint4, []
        for dtype, block, has_zeros in (
            (int4, 32, 0),
            (uint4, 16, 1),
            (np.uint8, 48, 1),
            (int4, 5, 0),
        ):
            shape = (-(-64 // block), 10)
            zeros = small(dtype, *shape) if has_zeros else None
            real = g.DequantizeLinear(
                small(dtype, 64, 10), g.random(*shape), zeros, axis=0, block_size=block
            )
            results.append(g.MatMul(x, real))
        for table, zeros, bits in [
            (small(np.uint8, 9, 24), None, 4),
            (small(np.uint8, 9, 24), small(np.uint8, 9, 2), 4),
            (small(np.uint8, 9, 48), small(np.uint8, 9, 3), 8),
            (small(int4, 9, 48), None, 4),
            (small(uint4, 9, 40), small(uint4, 9, 3), 4),
        ]:
            scales = g.random(9, 3)
            results.append(
                g.GatherBlockQuantized(table, rows, scales, zeros, block_size=16, bits=bits, **MS)
            )
        return {f"y{n}": result for n, result in enumerate(results)}

    model = save(tools, build, opset=21, x=[3, 64], rows=[2, 2])
    runs = [
        [np.random.default_rng(0).standard_normal((3, 64), np.float32), np.array([[0, 8], [-2, 3]])]
    ]
    expected = [run_onnxruntime(model, runs[0])]
    assert_close(WAYS[way](tools, [], runs, expected), expected)


@pytest.mark.parametrize("target", ["cpu", "opencl"])
def test_weights_take_the_bits_that_they_need(tools, target):
    def build(g, x):
        narrow = [
            g.random(512, 600).astype(each).astype(np.float32)
            for each in (ml_dtypes.bfloat16, np.float16)
        ]
        return {
            "y": g.MatMul(x, narrow[0]),
            "z": g.MatMul(x, narrow[1]),
            "w": in_blocks(g, x, 4, 128, None, 0, 512, 600),
        }

    model, x = (
        save(tools, build, x=["m", 512]),
        np.random.default_rng(0).standard_normal((9, 512), np.float32),
    )
    compiled = ingot.compile(tools.folder / tools.model, target=target)
    assert compiled.variants[0].weight_bytes < 512 * 600 * 5.1
    results = compiled.session(device=tools.device).run(x).values()
    assert_close([results], [run_onnxruntime(model, [x])])


def test_a_gpu_reads_bfloat16_weights_in_vectors(tools):
    def build(g, x):
        return {"y": g.MatMul(x, g.random(512, 600).astype(ml_dtypes.bfloat16).astype(np.float32))}

    model = save(tools, build, x=[9, 512])
    x = np.random.default_rng(0).standard_normal((9, 512), np.float32)
    tools.call("ingot-compile", tools.model, "--target=opencl", "--emit=opencl", "-o", "kernels.cl")
    assert "as_float4(v" in (tools.folder / "kernels.cl").read_text()
    compiled = ingot.compile(tools.folder / tools.model, target="opencl")
    results = compiled.session(device=tools.device).run(x).values()
    assert_close([results], [run_onnxruntime(model, [x])])


ENTRIES = ["--entry=add", "--entry=peek=peek.onnx", "--state=add:past.key=present.key"]
ENTRIES += ["--state=peek:past.key=same", "--dim=past=0..9", "--dim=count=1..4"]


def save_entries(tools):
    def add(g, x, past):
        return {
            "present.key": g.Concat(past, g.MatMul(x, g.random(300, 300)), axis=0),
            "y": g.Neg(x),
        }

    def peek(g, past):
        return {"sum": g.MatMul(g.ReduceSum(past, [0]), g.random(300, 300)), "same": past}

    save(tools, add, x=["count", 300], **{"past.key": ["past", 300]})
    save(tools, peek, "peek.onnx", **{"past.key": ["past", 300]})
    return Graph(np.random.default_rng(0)).random(300, 300)


@pytest.mark.parametrize("target", ["cpu", "opencl"])
def test_entries_share_weights_and_state(tools, target):
    weights, x = save_entries(tools), np.ones((3, 300), np.float32)
    tools.compile(f"--target={target}", *ENTRIES)
    assert (tools.folder / "model.ingot").stat().st_size < 2 * weights.nbytes
    session = ingot.load(tools.folder / "model.ingot").session(device=tools.device)
    for count in (3, 6):
        assert (session.select("add").run(x)["y"] == -1).all()
        total = session.select("peek").run()["sum"]
        assert_close([[total]], [[count * x[:1] @ weights @ weights]])
    with pytest.raises(ingot.Error, match="no entry named 'look'; it has 'add', 'peek'"):
        session.select("look")


@pytest.mark.parametrize("flags", [[], ["--with-runtime"]])
def test_entries_of_a_library(tools, flags):
    weights = save_entries(tools)
    tools.call(
        "ingot-compile", tools.model, "--emit=shared", "--name=pair", "-o", ".", *ENTRIES, *flags
    )
    (tools.folder / "main.cpp").write_text("""
        #include "pair.hpp"
        #include <stdio.h>
        static pair_model model;
        static float x[4 * 300] = {1}, y[4 * 300], sum[PAIR_PEEK_OUTPUT_0_ELEMENTS];
        int main() {
          const int64_t shape[] = {4, 300}, *shapes[] = {shape};
          printf("%d ", model.setInputShapesAdd(shapes));
          for (int i = 0; i < 3; ++i)
            printf("%d ", model.runAdd(x, y));
          printf("%d ", int(model.length()));
          printf("%d ", model.truncate(2));
          printf("%d ", model.runPeek(sum));
          printf("%f", sum[0]);
        }""")
    tools.call("c++", "-std=c++17", "main.cpp", "./libpair.so", "-o", "main")
    *statuses, first = tools.call("./main").stdout.split()
    assert statuses == ["0", "0", "0", "10", "8", "0", "0"]
    assert float(first) == pytest.approx((weights @ weights)[0, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--input-value=peek:x=1", "no entry has .* 'peek:x'"),
        ("--state=a*=b*", r"no entry has .* 'a\*=b\*'"),
        ("--dim=width=3", "no entry has .* 'width'"),
        ("--entry=Add", "a new name"),
    ],
)
def test_flags_for_entries_are_checked(tools, flag, message):
    save_entries(tools)
    done = tools.call(
        "ingot-compile",
        tools.model,
        "-o",
        "m.ingot",
        *ENTRIES,
        flag,
        status=2 if "--entry" in flag else 1,
    )
    assert re.search(message, done.stderr)
    assert "m.ingot" not in tools.files()


def test_a_replaced_cache_may_have_an_inputs_dimension(tools):
    shapes = {"x": ["count", 4], "past.key": ["count", 4]}
    save(tools, lambda g, x, past: {"present.key": g.Neg(x), "y": x}, **shapes)
    save(tools, lambda g, x, past: {"present.key": past, "y": g.Mul(x, past)}, "use.onnx", **shapes)
    session = ingot.compile(
        tools.folder / tools.model,
        entries={"fill": None, "use": tools.folder / "use.onnx"},
        state={"past.*": "present.*"},
        dims={"count": "0..9"},
    ).session()
    for count in (5, 2):
        x = np.full((count, 4), count, np.float32)
        session.select("fill").run(x)
        assert session.select("use").run(x)["y"].tolist() == (-x * x).tolist()
    with pytest.raises(ingot.Error, match="'count'"):
        session.run(np.ones((3, 4), np.float32))


def test_outputs_are_dropped(tools):
    save(tools, lambda g, x: {"a.0": g.Exp(x), "a_1": g.Neg(x), "a.2": g.Sin(x)}, x=[3])
    model = ingot.compile(tools.folder / tools.model, drop_outputs=["a.*"])
    assert list(model.session().run(np.ones(3, np.float32))) == ["a_1"]
    assert "matches none of the outputs" in tools.compile("--drop-output=b*", status=1)
    assert "matches all of the outputs" in tools.compile("--drop-output=*", status=1)
