"""Writes small ONNX models, and asks ONNX Runtime what they give."""

import itertools
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from onnx_packs import Array, Case

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

NEWEST = 24


class Name(str):
    """A tensor of a graph."""


def as_array(value: Any) -> Array:
    """Python's floats become float32, and its integers int64."""
    array = np.asarray(value)
    is_typed = isinstance(value, np.ndarray | np.generic)
    return array.astype(np.float32) if array.dtype.kind == "f" and not is_typed else array


class Graph:
    """`g.Add(x, 1.0)` appends a node. An operand is a Name, None, or the value of a constant.

    Keywords are attributes, except `outputs`, the number of results, and `domain`.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.arrays: list[Array] = []
        self.proto = onnx.GraphProto(name="graph")
        self._nodes = self.proto.node
        self._names: Iterator[Name] = (Name(f"t{i}") for i in itertools.count())

    def random(self, *shape: int) -> Array:
        return np.asarray(self.rng.standard_normal(shape), np.float32)

    def input(self, *shape: int) -> Name:
        return self.given(self.random(*shape))

    def integers(self, low: int, high: int, *shape: int, dtype: Any = np.int64) -> Name:
        return self.given(self.rng.integers(low, high, shape, dtype))

    def given(self, value: Any) -> Name:
        """An input of the model that has this value."""
        array, name = as_array(value), next(self._names)
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.proto.input.append(helper.make_tensor_value_info(name, element, array.shape))
        self.arrays.append(array)
        return name

    def constant(self, value: Any) -> Name:
        if value is None or isinstance(value, Name):
            return value or Name("")
        name = next(self._names)
        self.proto.initializer.append(numpy_helper.from_array(as_array(value), name))
        return name

    def body(self, build: Callable[..., Any], *types: Any) -> onnx.GraphProto:
        """A graph for an attribute. `build` takes a Name for each type, and gives the outputs.

        An argument that is not a float has rank 0.
        """
        inner = onnx.GraphProto(name=next(self._names))
        for dtype in map(np.dtype, types):
            element = helper.np_dtype_to_tensor_dtype(dtype)
            shape = None if dtype.kind == "f" else ()
            inner.input.append(helper.make_tensor_value_info(next(self._names), element, shape))
        outer, self._nodes = self._nodes, inner.node
        for result in _listed(build(*(Name(port.name) for port in inner.input))):
            inner.output.add(name=self.Identity(result))
        self._nodes = outer
        return inner

    def __getattr__(self, operator: str) -> Callable[..., Any]:
        def append(*operands: Any, outputs: int = 1, **attributes: Any) -> Name | list[Name]:
            results = list(itertools.islice(self._names, outputs))
            inputs = [self.constant(operand) for operand in operands]
            self._nodes.append(helper.make_node(operator, inputs, results, **attributes))
            return results[0] if outputs == 1 else results

        return append


Build = Callable[[Graph], Any]


def _listed(results: Any) -> list[Any]:
    if isinstance(results, list | tuple):
        return [name for result in results for name in _listed(result)]
    return [results]


def write(build: Build, opset: int = NEWEST, seed: Any = 0) -> tuple[onnx.ModelProto, list[Array]]:
    """The model whose outputs `build` gives, and its inputs."""
    graph = Graph(np.random.default_rng(seed))
    for result in _listed(build(graph)):
        graph.proto.output.add(name=result)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph.proto, opset_imports=opsets, ir_version=10), graph.arrays


def open_onnxruntime(content: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # Without this, 8-bit products saturate on some CPUs.
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(content, options)


def run_onnxruntime(model: onnx.ModelProto, inputs: list[Array]) -> list[Array]:
    session = open_onnxruntime(model.SerializeToString())
    feeds = {port.name: x for port, x in zip(model.graph.input, inputs, strict=True)}
    return list(session.run(None, feeds))


@dataclass
class Family:
    """Cases that are compiled as one model. `l2` is the error allowed in quantised ones."""

    name: str
    l2: float = 0
    builds: dict[str, tuple[Build, int]] = field(default_factory=dict)

    def add(self, name: str, build: Build, opset: int = NEWEST) -> None:
        assert name not in self.builds
        self.builds[name] = build, opset

    def case(self, opset: int = NEWEST) -> Callable[[Build], None]:
        return lambda build: self.add(build.__name__, build, opset)

    def make(self, name: str, seed: int) -> Case:
        model, inputs = write(*self.builds[name], [seed, zlib.crc32(name.encode())])
        return Case(name, model, inputs, run_onnxruntime(model, inputs), l2=self.l2)
