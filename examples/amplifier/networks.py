"""The two kinds of network that amplifiers are modelled with, as ONNX, with random weights.

A real capture is one of these after training. Run as a program, it writes a WaveNet to a file.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

DILATIONS = tuple(1 << n for n in range(10)) * 2


class Network:
    """From `x` to `y`, each [1, 1, time]. With `has_state`, also from `past.N` to `next.N`."""

    def __init__(self, seed: int, has_state: bool) -> None:
        self.random, self.has_state = np.random.default_rng(seed), has_state
        self.weights: dict[str, NDArray[np.float32]] = {}
        self.nodes: list[onnx.NodeProto] = []
        self.states: list[list[int]] = []

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def numbers(self, *values: int) -> str:
        return self.add("Constant", value_ints=values)

    def weight(self, name: str, terms: int, *shape: int) -> str:
        self.weights[name] = (self.random.uniform(-1, 1, shape) / terms**0.5).astype(np.float32)
        return name

    def state(self, *shape: int) -> tuple[str, str]:
        self.states.append(list(shape))
        return f"past.{len(self.states) - 1}", f"next.{len(self.states) - 1}"

    def convolve(self, name: str, x: str, inputs: int, outputs: int, dilation: int = 0) -> str:
        """Causal, over three taps if it has a dilation, and otherwise over one."""
        taps, history = (3, 2 * dilation) if dilation else (1, 0)
        weights = self.weight(f"{name}.weight", inputs * taps, outputs, inputs, taps)
        bias = self.weight(f"{name}.bias", 16 * inputs * taps, outputs)
        if history and self.has_state:
            past, following = self.state(1, inputs, history)
            x = self.add("Concat", past, x, axis=2)
            ends = self.numbers(-history), self.numbers(2**62), self.numbers(2)
            self.nodes.append(helper.make_node("Slice", [x, *ends], [following]))
        pads = [0 if self.has_state else history, 0]
        return self.add("Conv", x, weights, bias, dilations=[dilation or 1], pads=pads)

    def finish(self, y: str) -> onnx.ModelProto:
        def ports(signal: str, state: str) -> list[onnx.ValueInfoProto]:
            shapes: dict[str, Sequence[int | str]] = {signal: [1, 1, "time"]}
            shapes |= {f"{state}.{i}": shape for i, shape in enumerate(self.states)}
            kind = onnx.TensorProto.FLOAT
            return [helper.make_tensor_value_info(name, kind, s) for name, s in shapes.items()]

        nodes = [*self.nodes, helper.make_node("Identity", [y], ["y"])]
        weights = [numpy_helper.from_array(array, name) for name, array in self.weights.items()]
        graph = helper.make_graph(nodes, "amp", ports("x", "past"), ports("y", "next"), weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def wavenet(
    channels: int, dilations: Sequence[int] = DILATIONS, *, seed: int = 0, has_state: bool = False
) -> onnx.ModelProto:
    net = Network(seed, has_state)
    x, total = net.convolve("input", "x", 1, channels), ""
    for i, dilation in enumerate(dilations):
        z = net.add("Tanh", net.convolve(f"layers.{i}.dilated", x, channels, channels, dilation))
        total = net.add("Add", total, z) if total else z
        if i + 1 < len(dilations):
            x = net.add("Add", x, net.convolve(f"layers.{i}.residual", z, channels, channels))
    y = net.convolve("head", total, channels, 1)
    net.weights["head.weight"] /= len(dilations) / 2
    return net.finish(y)


def lstm(cells: int, *, seed: int = 0, has_state: bool = False) -> onnx.ModelProto:
    net = Network(seed, has_state)
    inputs = [
        net.add("Transpose", "x", perm=[2, 0, 1]),
        net.weight("lstm.input", 1, 1, 4 * cells, 1),
        net.weight("lstm.recurrent", cells, 1, 4 * cells, cells),
        net.weight("lstm.bias", cells, 1, 8 * cells),
    ]
    outputs = ["hidden"]
    if has_state:
        past, following = zip(net.state(1, 1, cells), net.state(1, 1, cells), strict=True)
        inputs, outputs = [*inputs, "", *past], [*outputs, *following]
    net.nodes.append(helper.make_node("LSTM", inputs, outputs, hidden_size=cells))
    y = net.add("MatMul", "hidden", net.weight("head.weight", cells, cells, 1))
    y = net.add("Add", y, net.weight("head.bias", cells, 1))
    return net.finish(net.add("Reshape", y, net.numbers(1, 1, -1)))


if __name__ == "__main__":
    onnx.save(wavenet(8), sys.argv[1])
