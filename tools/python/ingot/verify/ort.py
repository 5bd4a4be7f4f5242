"""ONNX Runtime."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._info import Array
from .engines import Job, Results


def _operator_types(nodes: Any) -> Iterator[str]:
    for node in nodes:
        yield node.op_type
        for attribute in node.attribute:
            yield from _operator_types(attribute.g.node)


def _loosen_shapes(graph: Any, job: Job) -> None:
    """--input-shape may contradict the stored shapes, which are then only in the way."""
    shapes = {tensor.name: tensor.shape for tensor in job.inputs}
    for value in graph.input:
        stored = value.type.tensor_type.shape.dim
        for dim, extent in zip(stored, shapes.get(value.name, ()), strict=False):
            if dim.HasField("dim_value") and dim.dim_value != extent:
                dim.Clear()
    del graph.value_info[:]
    for value in graph.output:
        if value.type.HasField("tensor_type"):
            value.type.tensor_type.ClearField("shape")


def _spell_out_sigmoids(nodes: Any) -> None:
    """ONNX Runtime's own is 1e-7 off however small it is. This keeps its relative precision."""
    from onnx import helper

    for place in reversed(range(len(nodes))):
        node = nodes[place]
        for attribute in node.attribute:
            _spell_out_sigmoids(attribute.g.node)
        if node.op_type == "Sigmoid":
            node.op_type = "Exp"
            for i, operator in enumerate(["Neg", "Softplus", "Neg"]):
                result = f"{node.output[0]} (sigmoid, part {i})"
                nodes.insert(place + i, helper.make_node(operator, node.input, [result]))
                node.input[0] = result


def library() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def load(job: Job) -> tuple[Any, list[dict[str, Array]]]:
    """The model, and for each step its inputs and the job's constants."""
    import onnx

    model = onnx.load(job.path, format="protobuf")
    graph = model.graph
    bound = {}
    for value in graph.input:
        if value.name in job.values:
            kind = value.type.tensor_type
            shape = [dim.dim_value or 1 for dim in kind.shape.dim]
            dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            bound[value.name] = job.constant(value.name, shape, dtype)
    _loosen_shapes(graph, job)
    names = [tensor.name for tensor in job.inputs]
    return model, [bound | dict(zip(names, inputs, strict=True)) for inputs in job.steps]


def run(job: Job) -> Results:
    onnxruntime = library()
    model, feeds = load(job)
    graph = model.graph
    outputs = [value.name for value in graph.output]
    computed = {name for node in graph.node for name in node.output}
    for name in sorted({tap.name for tap in job.taps} & computed - {*outputs}):
        graph.output.add().name = name

    nodes = [*graph.node, *(node for function in model.functions for node in function.node)]
    types = " ".join(_operator_types(nodes))
    has_integer_products = "QLinear" in types or "Integer" in types
    is_mixed = has_integer_products or "Quant" in types
    if not is_mixed:
        for owner in (graph, *model.functions):
            _spell_out_sigmoids(owner.node)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    # Without VNNI its 8-bit products saturate, unless its optimiser is told to prevent that. Any
    # other model runs as it is written.
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not has_integer_products:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )

    names = [value.name for value in graph.output]
    results = Results("ONNX Runtime", is_mixed)
    for feed in feeds:
        values = dict(zip(names, map(np.asarray, session.run(names, feed)), strict=True))
        results.outputs.append([values[name] for name in outputs])
        results.taps.append([values.get(tap.name) for tap in job.taps])
    return results
