"""What the tensor operators refuse, and what they do without moving elements one by one."""

import numpy as np
import onnx
import pytest

from .cases import tensors
from .graph import write

REFUSALS = {
    "gives string": lambda g: g.Cast(g.input(2), to=onnx.TensorProto.STRING),
    "a whole exponent, or 0.5": lambda g: g.Pow(g.integers(1, 9, 2), 0.3),
    "rounds or compares doubles": lambda g: g.Cast(g.Exp(g.given(np.ones(2))), to=7),
    "has the attribute 'slope'": lambda g: g.Relu(g.input(2), slope=0.1),
    "has the attribute 'alpha'": lambda g: g.HardSwish(g.input(2), alpha=0.1),
    "has an input 1, 't2'": lambda g: g.Relu(g.input(2), 6.0),
    "operands of one element type": lambda g: g.Add(g.input(2), np.float16(1)),
    "cannot reshape [2, 3] to [4, -1]": lambda g: g.Reshape(g.input(2, 3), [4, -1]),
    "cannot read entry -5 of an axis of 4": lambda g: g.Gather(g.input(4), -5),
    "crop no more than there is": lambda g: g.Pad(g.input(3), [-2, -2]),
    "a keepdims of 0 or 1": lambda g: g.ReduceSum(g.input(3), keepdims=2),
    "a table of at most": lambda g: g.Range(0, 2**40, 1),
    "an input that fits 'ijk'": lambda g: g.Einsum(g.input(2, 2), equation="ijk->i"),
    "needs more inputs": lambda g: g.Einsum(g.input(2, 2), equation="ij,jk->ik"),
    "is ambiguous": lambda g: g.AveragePool(
        g.input(1, 1, 6),
        kernel_shape=[2],
        strides=[2],
        dilations=[2],
        ceil_mode=1,
        count_include_pad=1,
    ),
}


def translate(tools, build, status=0):
    onnx.save(write(build)[0], tools.folder / "model.onnx")
    return tools.call("ingot-translate", "--import-onnx", "model.onnx", status=status)


@pytest.mark.parametrize("message", REFUSALS)
def test_refused(tools, message):
    assert message in translate(tools, REFUSALS[message], status=1).stderr


@pytest.mark.parametrize("name", ["assigned_slices", "known_indices", "reflect", "edge", "doubled"])
def test_known_positions_are_views(tools, name):
    text = translate(tools, tensors.cases.builds[name][0]).stdout
    assert "ingot.gather" not in text
    assert "ingot.scatter" not in text
