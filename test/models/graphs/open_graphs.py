"""Random ONNX graphs with open dimensions, as exporters write them.

A graph starts from an image `[n, channels, h, w]` or a sequence `[n, w, channels]`. A rule takes a
tensor and its number of channels, and gives the next.
"""

import numpy as np
import onnx
from onnx import helper

from models.onnx.graph import Graph

BOUNDS = {"n": 3, "h": 20, "w": 70}
IMAGE_RULES, SEQUENCE_RULES = [], []


def rule(*groups):
    return lambda write: [group.append(write) for group in groups]


def pick(g, *choices):
    return choices[g.rng.integers(len(choices))]


def weights(g, *shape):
    return g.random(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))


def extent(g, x, axis):
    return g.Gather(g.Shape(x), [axis])


def channels(g):
    return pick(g, 1, 3, 8, 16, 24, 35)


@rule(IMAGE_RULES, IMAGE_RULES)
def convolution(g, x, c):
    k, stride, depthwise = pick(g, 1, 3, 3, 5), pick(g, 1, 1, 2), pick(g, False, False, True)
    out = c if depthwise else channels(g)
    padding = pick(g, {"pads": [k // 2] * 4}, {"auto_pad": "SAME_UPPER"})
    w = weights(g, out, 1 if depthwise else c, k, k)
    group = c if depthwise else 1
    return g.Conv(x, w, g.random(out), strides=[stride] * 2, group=group, **padding), out


@rule(IMAGE_RULES)
def transposed(g, x, c):
    k, out = pick(g, 2, 4), channels(g)
    w = weights(g, c, out, 1, k)
    return g.ConvTranspose(x, w, strides=[1, 2], pads=[0, k // 2 - 1] * 2), out


@rule(IMAGE_RULES)
def pool(g, x, c):
    options = {"kernel_shape": [3, 3], "pads": [1] * 4, "strides": [pick(g, 1, 2)] * 2}
    return pick(g, g.MaxPool, g.AveragePool)(x, **options), c


@rule(IMAGE_RULES)
def gate(g, x, c):
    return g.Mul(x, g.Sigmoid(g.Conv(g.GlobalAveragePool(x), weights(g, c, c, 1, 1)))), c


@rule(IMAGE_RULES)
def resize(g, x, c):
    mode = pick(g, "nearest", "linear")
    if pick(g, True, False):
        return g.Resize(x, None, [1.0, 1.0, 1.0, 2.0], mode=mode), c
    return g.Resize(x, None, None, g.Add(g.Shape(x), [0, 0, 1, 3]), mode="linear"), c


@rule(IMAGE_RULES)
def turn(g, x, c):
    return g.Transpose(x, perm=[0, 1, 3, 2]), c


@rule(IMAGE_RULES)
def pad(g, x, c):
    return g.Pad(x, [0, 0, 1, 0, 0, 0, 0, 2], mode=pick(g, "constant", "edge")), c


@rule(IMAGE_RULES)
def join(g, x, c):
    axis = pick(g, 0, 1, 2, 3)
    return g.Concat(x, g.Tanh(x), axis=axis), c * 2 if axis == 1 else c


@rule(IMAGE_RULES)
def center(g, x, c):
    reduce = pick(g, g.ReduceMean, g.ReduceMax)
    return g.Sub(x, g.Mul(reduce(x, pick(g, [1], [2], [3], [2, 3])), 0.5)), c


@rule(IMAGE_RULES, SEQUENCE_RULES)
def activation(g, x, c):
    return g.Add(pick(g, g.Relu, g.Tanh, g.HardSwish, g.Erf)(x), x), c


@rule(IMAGE_RULES, SEQUENCE_RULES)
def softmax(g, x, c):
    return g.Add(x, g.Softmax(x, axis=pick(g, -1, -2, 1))), c


@rule(SEQUENCE_RULES, SEQUENCE_RULES)
def linear(g, x, c):
    out = channels(g)
    return g.Add(g.MatMul(x, weights(g, out, c).T.copy()), g.random(out)), out


@rule(SEQUENCE_RULES)
def attention(g, x, c):
    heads, width = pick(g, 1, 2, 3), pick(g, 4, 16, 20)
    front = g.Concat(extent(g, x, 0), extent(g, x, 1), axis=0)

    def project(*order):
        y = g.MatMul(x, weights(g, heads * width, c).T.copy())
        return g.Transpose(g.Reshape(y, g.Concat(front, [heads, width], axis=0)), perm=order)

    scores = g.Mul(g.MatMul(project(0, 2, 1, 3), project(0, 2, 3, 1)), width**-0.5)
    if pick(g, True, False):
        places = g.Range(0, g.Squeeze(extent(g, x, 1), [0]), 1)
        scores = g.Where(g.LessOrEqual(places, g.Unsqueeze(places, [1])), scores, -1e9)
    mixed = g.Transpose(g.MatMul(g.Softmax(scores), project(0, 2, 1, 3)), perm=[0, 2, 1, 3])
    return g.Reshape(mixed, [0, 0, heads * width]), heads * width


@rule(SEQUENCE_RULES)
def norm(g, x, c):
    return g.LayerNormalization(x, g.random(c), g.random(c), epsilon=0.1), c


@rule(SEQUENCE_RULES)
def recurrence(g, x, c):
    (operator, gates), cells = pick(g, (g.LSTM, 4), (g.GRU, 3)), pick(g, 5, 16)
    w, r = (weights(g, gates * cells, n)[None] for n in (c, cells))
    way = pick(g, "forward", "reverse")
    y = operator(g.Transpose(x, perm=[1, 0, 2]), w, r, hidden_size=cells, direction=way)
    return g.Transpose(g.Squeeze(y, [1]), perm=[1, 0, 2]), cells


@rule(SEQUENCE_RULES)
def temporal(g, x, c):
    out, dilation = channels(g), pick(g, 1, 3)
    x = g.Transpose(x, perm=[0, 2, 1])
    y = g.Conv(x, weights(g, out, c, 3), dilations=[dilation], pads=[2 * dilation, 0])
    return g.Transpose(y, perm=[0, 2, 1]), out


@rule(SEQUENCE_RULES)
def positions(g, x, c):
    return g.Add(
        x, g.Gather(g.random(7, c), g.Mod(g.Range(0, g.Squeeze(extent(g, x, 1), [0]), 1), 7))
    ), c


@rule(SEQUENCE_RULES)
def cut(g, x, c):
    begin, end, step = pick(g, (0, 2**62, 2), (-1, -(2**62), -1), (-5, 2**62, 1), (0, 17, 1))
    return g.Slice(x, [begin], [end], [1], [step]), c


@rule(SEQUENCE_RULES)
def repeat(g, x, c):
    return g.Tile(x, [1, 2, 1]), c


@rule(SEQUENCE_RULES)
def running(g, x, c):
    return g.Mul(g.CumSum(x, 1, reverse=pick(g, 0, 1)), 0.2), c


@rule(SEQUENCE_RULES)
def greatest(g, x, c):
    return g.TopK(x, g.Div(g.Add(extent(g, x, 1), 1), 2), axis=1, outputs=2)[0], c


def write(seeds):
    """One model with a graph for each seed. Its inputs are an image and a sequence."""
    g = Graph(np.random.default_rng(0))
    shapes = {"image": ["n", 3, "h", "w"], "sequence": ["n", "w", 8]}
    for name, shape in shapes.items():
        g.proto.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
    image, sequence = (type(g.constant(None))(name) for name in shapes)
    # The steps whose first value is positive, and the first step: how many depends on the data.
    firsts = g.Gather(g.Gather(sequence, 0, axis=2), 0)
    is_first = g.Equal(g.Range(0, g.Squeeze(extent(g, sequence, 1), [0]), 1), 0)
    chosen = g.Compress(sequence, g.Or(g.Greater(firsts, 0.0), is_first), axis=1)
    for seed in seeds:
        g.rng = np.random.default_rng(seed)
        x, c, rules = pick(
            g,
            *[(image, 3, IMAGE_RULES)] * 3,
            *[(sequence, 8, SEQUENCE_RULES)] * 2,
            (chosen, 8, SEQUENCE_RULES),
        )
        steps = [pick(g, *rules) for _ in range(g.rng.integers(2, 6))]
        for step in steps:
            x, c = step(g, x, c)
        name = f"{seed}: {', '.join(step.__name__ for step in steps)}"
        g.proto.node.append(helper.make_node("Identity", [x], [name]))
        g.proto.output.add(name=name)
    return helper.make_model(g.proto, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def series(rng):
    """The bound comes first, so that what it leaves in memory would show in the smaller ones."""
    near_tiles = (2, 3, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65)
    sizes = [tuple(BOUNDS.values()), (1, 1, 1)]
    sizes += [
        (rng.integers(1, 4), rng.choice(near_tiles[:9]), w)
        for w in rng.choice(near_tiles, 5, False)
    ]
    return [
        [rng.standard_normal(shape, np.float32) for shape in ((n, 3, h, w), (n, w, 8))]
        for n, h, w in sizes
    ]
