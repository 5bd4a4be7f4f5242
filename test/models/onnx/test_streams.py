"""Histories in rings, --stream and --initial-state."""

import numpy as np
import pytest

import ingot
from support.series import WAYS, run_series

from .graph import run_onnxruntime
from .test_language import assert_close, save

STREAM = ["--stream", "--dim=time=1..40"]
# Less than, as many as and more than a history's rows; a tile's tails; several turns of each ring.
BLOCKS = (1, 1, 3, 40, 1, 7, 8, 16, 2, 5, 5, 5, 5, 33, 1, 15, 17, 4, 1, 1, 9, 9, 9, 9, 13)


def conv(g, x, inputs, outputs, taps=3, dilation=1, pads=None, **more):
    weights = g.random(outputs, inputs // more.get("group", 1), taps) / (inputs * taps) ** 0.5
    pads = [(taps - 1) * dilation, 0] if pads is None else pads
    return g.Conv(x, weights, g.random(outputs), dilations=[dilation], pads=pads, **more)


def tail(g, x, first, last=2**62):
    return g.Slice(x, [first], [last], [2])


def recur(g, op, gates, x, inputs, cells, **more):
    weights = g.random(1, gates * cells, inputs) / 2, g.random(1, gates * cells, cells) / cells**0.5
    layer = getattr(g, op)
    y = layer(
        g.Transpose(x, perm=[2, 0, 1]),
        *weights,
        g.random(1, 2 * gates * cells),
        hidden_size=cells,
        **more,
    )
    return g.Transpose(g.Squeeze(y, [1]), perm=[1, 2, 0])


def gated(g, x):
    x = conv(g, x, 3, 16, 1)
    for dilation in (1, 4, 13):
        z = conv(g, x, 16, 32, 3, dilation)
        gate = g.Mul(g.Tanh(g.Slice(z, [0], [16], [1])), g.Sigmoid(g.Slice(z, [16], [32], [1])))
        x = g.Add(x, conv(g, gate, 16, 16, 1))
    return {"y": conv(g, x, 16, 1, 1)}


def chomped(g, x):
    """As a TCN pads both ends, and cuts the last off again."""
    y = g.Relu(tail(g, conv(g, x, 3, 8, 3, 2, pads=[4, 4]), 0, -4))
    y = conv(g, y, 8, 8, 5, 3, group=8)
    return {
        "y": g.MaxPool(y, kernel_shape=[3], pads=[2, 0]),
        "late": tail(g, g.Pad(x, [0, 0, 6, 0, 0, 0], 1.5), 0, -6),
    }


def padded_once(g, x):
    """The layers start from what they make of the padding."""
    x = g.Pad(g.Concat(g.random(1, 3, 2), x, axis=2), [0, 0, 12, 0, 0, 0])
    y = g.Tanh(conv(g, x, 3, 8, 3, 2, pads=[0, 0]))
    return {"y": g.Add(conv(g, y, 8, 8, 3, 5, pads=[0, 0]), tail(g, y, 10))}


def unpadded(g, x):
    """Nothing of the warm-up may reach the padding or the recurrence after it."""
    y = conv(g, conv(g, x, 3, 6, 4, pads=[0, 0]), 6, 6, 3, 2)
    return {"y": recur(g, "GRU", 3, y, 6, 5, linear_before_reset=1), "last": tail(g, y, -3)}


def recurrent(g, x):
    y = recur(g, "LSTM", 4, recur(g, "LSTM", 4, x, 3, 12), 12, 20)
    return {
        "y": g.Transpose(g.MatMul(g.Transpose(y, perm=[0, 2, 1]), g.random(20, 2)), perm=[0, 2, 1])
    }


def cut(signal, blocks=BLOCKS):
    return [[part] for part in np.split(signal, np.cumsum(blocks)[:-1], axis=2)]


def check_stream(tools, seed, build, way, batch=1):
    model = save(tools, build, opset=19, seed=seed, x=[batch, 3, "time"])
    signal = np.random.default_rng(seed).standard_normal((batch, 3, sum(BLOCKS)), np.float32)
    wanted = run_onnxruntime(model, [signal])
    runs = cut(signal)
    results = WAYS[way](tools, [], runs, [wanted] * len(BLOCKS), STREAM)
    whole = [np.concatenate(parts, axis=2) for parts in zip(*results, strict=True)]
    # The warm-up comes first.
    assert_close(
        [[got[..., -want.shape[2] :] for got, want in zip(whole, wanted, strict=True)]], [wanted]
    )
    return signal, whole


@pytest.mark.parametrize(
    ("build", "way", "batch"),
    [
        (gated, "avx2", 1),
        (gated, "avx512", 1),
        (gated, "asan", 1),
        (gated, "opencl", 1),
        (chomped, "avx2", 2),
        (padded_once, "asan", 1),
        (unpadded, "avx512", 2),
        (unpadded, "reference", 1),
        (recurrent, "avx512", 1),
        (recurrent, "avx2", 2),
        (recurrent, "dotprod", 1),
    ],
)
def test_a_stream_gives_what_the_whole_signal_does(tools, seed, build, way, batch):
    signal, whole = check_stream(tools, seed, build, way, batch)
    if way.startswith("avx"):
        others = run_series(tools, cut(signal, [40] * 5 + [sum(BLOCKS) - 200]))
        np.testing.assert_array_equal(np.concatenate([y[0] for y in others], axis=2), whole[0])


@pytest.mark.parametrize(
    ("build", "latency", "field"),
    [(gated, 0, "37"), (padded_once, 0, "15"), (unpadded, 3, "endless")],
)
def test_latency_and_receptive_field(tools, build, latency, field):
    save(tools, build, opset=19, x=[1, 3, "time"])
    done = tools.call("ingot-compile", tools.model, *STREAM, "--emit=cpp", "--name=m", "-o", "m")
    assert f"latency is {latency} and its receptive field is {field}" in done.stderr
    header = (tools.folder / "m/m.h").read_text()
    assert (
        f"M_LATENCY {latency}\n#define M_RECEPTIVE_FIELD ({field.replace('endless', '-1')})"
        in header
    )


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda g, x: conv(g, g.Relu(conv(g, x, 3, 4, pads=[1, 1])), 4, 4),
            "Conv #0 't0': cannot be streamed: it looks ahead in time: "
            "an output's step t needs step t + 1",
        ),
        (
            lambda g, x: recur(g, "RNN", 1, x, 3, 4, direction="reverse"),
            "RNN #1 't1': cannot be streamed: it looks ahead",
        ),
        (lambda g, x: g.Softmax(x), "Softmax #0 't0': cannot be streamed: it looks ahead"),
        (lambda g, x: g.Sub(x, tail(g, x, -1)), "Sub #1 't4': cannot be streamed: it looks ahead"),
        (
            lambda g, x: conv(g, x, 3, 4, strides=[2]),
            "Conv #0 't0': cannot be streamed: it changes the rate",
        ),
        (
            lambda g, x: g.Add(x, tail(g, x, 0, 1)),
            "cannot be streamed: it depends on the signal's length or on a step's number",
        ),
        (
            lambda g, x: g.Pad(x, [0, 0, 2, 0, 0, 0]),
            "gives an output 2 steps longer than the input",
        ),
    ],
)
def test_what_is_not_causal_is_refused(tools, build, message):
    save(tools, lambda g, x: {"y": build(g, x)}, opset=19, x=[1, 3, "time"])
    assert message in tools.compile(*STREAM, status=1)
    assert tools.files() == {tools.model}


def test_a_stream_needs_one_range(tools):
    save(tools, gated, x=["batch", 3, "time"])
    assert "one open dimension, which is time" in tools.compile(*STREAM, status=1)
    assert "as in --dim=time=1..512" in tools.compile("--stream", "--dim=batch=1", status=1)


def shifted(g, x, past, seen):
    joint = g.Concat(past, x, axis=2)
    return {
        "y": conv(g, joint, 3, 5, 3, 6, pads=[0, 0]),
        "next.past": tail(g, joint, -12),
        "next.seen": g.Add(seen, 1.0),
    }


def cut_first(g, x, past, seen):
    window = g.Concat(tail(g, past, 2), x, axis=2)
    return {
        "y": g.Add(window, past),
        "all": window,
        "next.past": window,
        "next.seen": g.Add(seen, 1.0),
    }


STATE = ["--state=past=next.past", "--state=seen=next.seen"]


def expect(model, runs, past=0.0):
    state = [np.full((1, 3, 12), past, np.float32), np.zeros(1, np.float32)]
    for inputs in runs:
        *outputs, state[0], state[1] = run_onnxruntime(model, [*inputs, *state])
        yield outputs


@pytest.mark.parametrize(
    ("build", "time"), [(shifted, "time"), (shifted, 5), (shifted, 12), (cut_first, 2)]
)
def test_saved_state_does_not_show_the_ring(tools, seed, build, time):
    model = save(tools, build, x=[1, 3, time], past=[1, 3, 12], seen=[1])
    blocks = BLOCKS if time == "time" else [time] * len(BLOCKS)
    runs = cut(np.random.default_rng(seed).standard_normal((1, 3, sum(blocks)), np.float32), blocks)
    wanted, ranges = list(expect(model, runs)), ["--dim=time=1..40"] * (time == "time")
    tools.compile(*STATE, *ranges, "--target=cpu,opencl")
    loaded = ingot.load(tools.folder / "model.ingot")
    assert [tensor.shape for tensor in loaded.state] == [(1, 3, 12), (1,)]
    # OpenCL has no rings, and keeps the state as release 0.1 did.
    ring, plain = (
        loaded.session(variant="cpu"),
        loaded.session(variant="opencl", device=tools.device),
    )
    for number, (inputs, want) in enumerate(zip(runs, wanted, strict=True)):
        assert_close([list(session.run(*inputs).values()) for session in (ring, plain)], [want] * 2)
        assert ring.save_state() == plain.save_state()
        if number % 7 == 6:
            ring.reset()
            ring.restore_state(plain.save_state())


@pytest.mark.parametrize("way", ["avx2", "asan"])
def test_initial_state(tools, seed, way):
    model = save(tools, shifted, x=[1, 3, "time"], past=[1, 3, 12], seen=[1])
    runs = cut(np.random.default_rng(seed).standard_normal((1, 3, sum(BLOCKS)), np.float32))
    wanted, flags = list(expect(model, runs, 0.5)), [*STATE, "--dim=time=1..40"]
    tools.compile(*flags, "--initial-state=past=0.5")
    assert_close(run_series(tools, runs[:3], "--save-state=warm"), wanted[:3])
    assert_close(
        WAYS[way](tools, [], runs[3:], wanted[3:], [*flags, "--initial-state=warm"]), wanted[3:]
    )


def test_a_wrong_initial_state_is_refused(tools):
    flags = [*STATE, "--dim=time=1"]
    save(tools, shifted, x=[1, 3, "time"], past=[1, 3, 12], seen=[1])
    tools.compile(*flags)
    tools.call("ingot-run", "model.ingot", "--save-state=warm")
    for given, message in {
        "past=1,2": "needs 1 value or 36, not 2",
        "pats=1": "Nor is it NAME=VALUES for one of 'past', 'seen'",
        "model.ingot": "not saved Ingot state",
    }.items():
        assert message in tools.compile(*flags, f"--initial-state={given}", status=1)
    assert "different state layout" in tools.compile(*flags[1:], "--initial-state=warm", status=1)
    assert (
        "is the model itself"
        in tools.call(
            "ingot-compile", tools.model, *flags, "--initial-state=warm", "-o", "warm", status=1
        ).stderr
    )
    save(tools, shifted, seed=1, x=[1, 3, "time"], past=[1, 3, 12], seen=[1])
    assert "saved by another model" in tools.compile(*flags, "--initial-state=warm", status=1)
