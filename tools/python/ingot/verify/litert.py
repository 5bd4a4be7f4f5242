"""LiteRT's reference kernels."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np

from .._info import Array, Tensor
from .engines import Job, Results

_REFERENCE = "LiteRT's reference kernels"
_DELEGATED = "LiteRT with XNNPACK"


def _repair(content: bytearray, model: Any) -> None:
    """Old converters gave 1-D biases the quantised axis 3, which LiteRT now refuses."""
    axis_field = 16
    for graph in map(model.Subgraphs, range(model.SubgraphsLength())):
        for tensor in map(graph.Tensors, range(graph.TensorsLength())):
            scales = tensor.Quantization()
            if scales and tensor.ShapeLength() == 1 and scales.QuantizedDimension():
                place = scales._tab.Pos + scales._tab.Offset(axis_field)
                content[place : place + 4] = bytes(4)


def _is_mixed(model: Any, schema: Any) -> bool:
    """Whether floats that the model computes are rounded: by QUANTIZE, or in a hybrid layer."""

    def kinds(graph: Any, indices: Any) -> set[str]:
        tensors = [graph.Tensors(i) for i in indices if i >= 0]
        floats = {"float" for t in tensors if t.Type() == schema.TensorType.FLOAT32}
        return floats | {
            "scaled"
            for t in tensors
            if t.Quantization()
            and t.Quantization().ScaleLength()
            and t.Type() != schema.TensorType.FLOAT32
        }

    for number, graph in enumerate(map(model.Subgraphs, range(model.SubgraphsLength()))):
        given = {graph.Inputs(i) for i in range(graph.InputsLength()) if number == 0}
        for op in map(graph.Operators, range(graph.OperatorsLength())):
            inputs = [op.Inputs(i) for i in range(op.InputsLength())]
            read = kinds(graph, inputs)
            written = kinds(graph, map(op.Outputs, range(op.OutputsLength())))
            if "float" in read and (
                "scaled" in read or ("scaled" in written and not given >= set(inputs))
            ):
                return True
    return False


def _open(content: bytes, keeps_tensors: bool) -> tuple[Any, str]:
    """Takes the first set of kernels that has every operator."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    def make(resolver: Any, keeps_tensors: bool) -> Any:
        interpreter = Interpreter(
            model_content=content,
            experimental_op_resolver_type=resolver,
            experimental_preserve_all_tensors=keeps_tensors,
        )
        interpreter.allocate_tensors()
        return interpreter

    for resolver, engine in [
        (OpResolverType.BUILTIN_REF, _REFERENCE),
        (OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES, "LiteRT's ordinary kernels"),
    ]:
        with suppress(ValueError, RuntimeError):
            return make(resolver, keeps_tensors), engine
    # It alone has MediaPipe's custom operators. It hides the tensors between operators.
    return make(OpResolverType.BUILTIN, False), _DELEGATED


class Graph:
    """The subgraph that a job runs, with its tensors by index."""

    def __init__(self, model: Any, interpreter: Any, signature: str | None) -> None:
        signatures = map(model.SignatureDefs, range(model.SignatureDefsLength()))
        self.signature = next(
            (
                s
                for s in signatures
                if (s.SignatureKey().decode() == signature if signature else s.SubgraphIndex() == 0)
            ),
            None,
        )
        self.number = self.signature.SubgraphIndex() if self.signature else 0
        self.table, self.interpreter = model.Subgraphs(self.number), interpreter
        self.inputs = [self.table.Inputs(i) for i in range(self.table.InputsLength())]
        self.outputs = [self.table.Outputs(i) for i in range(self.table.OutputsLength())]

    def name(self, index: int) -> str:
        return str((self.table.Tensors(index).Name() or b"").decode(errors="backslashreplace"))

    def input_name(self, index: int) -> str:
        entries = (
            map(self.signature.Inputs, range(self.signature.InputsLength()))
            if self.signature
            else ()
        )
        return next(
            (e.Name().decode() for e in entries if e.TensorIndex() == index), self.name(index)
        )

    def feeds(self, job: Job) -> list[dict[int, Array]]:
        """For each step, its inputs and the job's constants."""
        details = {d["index"]: d for d in self.interpreter.get_tensor_details(self.number)}
        bound = {
            index: job.constant(name, details[index]["shape"], details[index]["dtype"])
            for index in self.inputs
            if (name := self.input_name(index)) in job.values
        }
        free = [index for index in self.inputs if index not in bound]
        return [bound | dict(zip(free, inputs, strict=True)) for inputs in job.steps]

    def invoke(self, feed: dict[int, Array]) -> None:
        interpreter = self.interpreter
        if self.signature and self.number:
            runner = interpreter.get_signature_runner(self.signature.SignatureKey().decode())
            runner(**{self.input_name(index): array for index, array in feed.items()})
            return
        stored = {d["index"]: tuple(d["shape"]) for d in interpreter.get_input_details()}
        # Allocating again may reset the state.
        if resized := [index for index, array in feed.items() if array.shape != stored[index]]:
            for index in resized:
                interpreter.resize_tensor_input(index, feed[index].shape)
            interpreter.allocate_tensors()
        for index, array in feed.items():
            interpreter.set_tensor(index, array)
        interpreter.invoke()

    def read(self, index: int) -> Array:
        return np.array(self.interpreter.get_tensor(index, self.number))

    def read_tap(self, tap: Tensor) -> Array | None:
        """A tap's operator is named as in "CONV_2D #3 'output'"."""
        if not (number := re.search(r" #(\d+)", tap.operators)):
            return None
        op = self.table.Operators(int(number[1]))
        named = [i for i in map(op.Outputs, range(op.OutputsLength())) if self.name(i) == tap.name]
        return self.read(named[0]) if named else None


def load(job: Job) -> tuple[bytes, Any]:
    """The model's bytes as LiteRT takes them, and its root table."""
    from ai_edge_litert import schema_py_generated as schema

    warnings.simplefilter("ignore")
    content = bytearray(job.path.read_bytes())
    model = schema.Model.GetRootAs(content)
    _repair(content, model)
    return bytes(content), model


def run(job: Job) -> Results:
    from ai_edge_litert import schema_py_generated as schema

    content, model = load(job)
    interpreter, engine = _open(content, bool(job.taps))
    graph = Graph(model, interpreter, job.signature)
    results = Results(engine, _is_mixed(model, schema))
    results.is_stand_in = engine != _REFERENCE
    for feed in graph.feeds(job):
        graph.invoke(feed)
        results.outputs.append([graph.read(index) for index in graph.outputs])
        results.taps.append(
            [None if engine == _DELEGATED else graph.read_tap(tap) for tap in job.taps]
        )
    return results
