"""Stands in for LiteRT's interpreter: `from ingot.litert import Interpreter`."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Shape
from ._compile import compile, declared
from ._errors import CompileError, Error
from ._info import Array
from ._kept import keep
from ._session import Session

Port = dict[str, Any]


class Refusal(Error, ValueError, RuntimeError):  # noqa: N818
    """LiteRT raises one of these two, which programs catch."""


def _details(port: Port, shape: Sequence[int]) -> dict[str, Any]:
    scales, zeros = port["scales"], port["zero_points"]
    return {
        "name": port["name"],
        "index": port["index"],
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(port["shape_signature"], np.int32),
        "dtype": np.dtype(port["type"]).type,
        "quantization": (scales[0], zeros[0]) if len(scales) == len(zeros) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": np.array(scales, np.float32),
            "zero_points": np.array(zeros, np.int32),
            "quantized_dimension": port["axis"],
            "block_size": 0,
        },
        "sparsity_parameters": {},
    }


class SignatureRunner:
    """One graph of a model, compiled for its inputs' shapes.

    From the third set of shapes on, the axes that have changed are left open, if they can be.
    """

    def __init__(self, source: Path | bytes, signature: str | None, threads: int) -> None:
        self._source, self._signature, self._threads = source, signature, threads
        self.declared = declared(source, "tflite", signature)
        self.inputs: list[Port] = self.declared["inputs"]
        self.outputs: list[Port] = self.declared["outputs"]
        self.shapes: list[Shape] = [tuple(port["shape"]) for port in self.inputs]
        self._sessions: dict[tuple[Shape, ...], Session] = {}
        self._seen: set[tuple[Shape, ...]] = set()
        self._may_open = True
        self.session: Session | None = None
        #: The outputs, once they have been computed for these shapes.
        self.results: list[Array] = []

    def _session_for(self, shapes: tuple[Shape, ...]) -> Session:
        """An extent of -1 is open."""
        if shapes not in self._sessions:
            given = {
                port["port"]: ["1.." if n < 0 else n for n in shape]
                for port, shape in zip(self.inputs, shapes, strict=True)
                if list(shape) != port["shape"]
            }
            model = compile(self._source, signature=self._signature, input_shapes=given, cache=True)
            self._sessions[shapes] = model.session(threads=self._threads)
        return self._sessions[shapes]

    def _choose(self) -> Session:
        shapes = tuple(self.shapes)
        self._seen.add(shapes)
        alike = [each for each in self._seen if [*map(len, each)] == [*map(len, shapes)]]
        if self._may_open and shapes not in self._sessions and len(alike) > 2:
            axes = (zip(*port, strict=True) for port in zip(*alike, strict=True))
            opened = tuple(tuple(n[0] if len(set(n)) == 1 else -1 for n in port) for port in axes)
            with suppress(CompileError):
                return self._session_for(opened)
            self._may_open = False
        return self._session_for(shapes)

    def allocate(self) -> Session:
        old, self.session = self.session, self._choose()
        if old and old is not self.session and old.model.state == self.session.model.state != ():
            self.session.restore_state(old.save_state())
        self.results = []
        return self.session

    def output_shape(self, place: int) -> Sequence[int]:
        if self.results:
            return self.results[place].shape
        shape: Sequence[int] = self.outputs[place]["shape"]
        if self.session:
            known = self.session.output_shapes(*self.shapes)[place]
            shape = shape if -1 in known else known
        return shape

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        return {p["port"]: _details(p, s) for p, s in zip(self.inputs, self.shapes, strict=True)}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        return {p["port"]: _details(p, self.output_shape(i)) for i, p in enumerate(self.outputs)}

    def __call__(self, **inputs: ArrayLike) -> dict[str, Array]:
        names = [port["port"] for port in self.inputs]
        if inputs.keys() != set(names):
            raise Refusal(f"the signature's inputs are {names}; given: {list(inputs)}")
        shapes = [np.shape(inputs[name]) for name in names]
        session, self.shapes = self.session if shapes == self.shapes else None, shapes
        self.results = list(
            (session or self.allocate()).run(*map(inputs.__getitem__, names)).values()
        )
        return {port["port"]: y for port, y in zip(self.outputs, self.results, strict=True)}


class Interpreter:
    """Only the model's inputs and outputs can be read or set, since it is compiled."""

    def __init__(
        self,
        model_path: str | os.PathLike[str] | None = None,
        model_content: bytes | None = None,
        experimental_delegates: Any = None,
        num_threads: int | None = None,
        **_: Any,
    ) -> None:
        if (model_path is None) == (model_content is None):
            raise Refusal("give either model_path or model_content")
        self._source = (
            bytes(model_content or b"") if model_path is None else Path(model_path).absolute()
        )
        self._threads = max(num_threads or 1, 1)
        self._main = SignatureRunner(self._source, None, self._threads)
        self._kept = keep(self._source)
        self._runners = {0: self._main}
        self._inputs = {port["index"]: place for place, port in enumerate(self._main.inputs)}
        self._outputs = {port["index"]: place for place, port in enumerate(self._main.outputs)}
        #: The inputs' memory, or None if they are not allocated.
        self._arrays: list[Array] | None = None

    def _allocated(self) -> list[Array]:
        if self._arrays is None:
            raise Refusal("call allocate_tensors first, and again after a resize")
        return self._arrays

    def _input(self, index: int) -> int:
        if index not in self._inputs:
            raise Refusal(f"tensor {index} is not one of the inputs, {list(self._inputs)}")
        return self._inputs[index]

    def allocate_tensors(self) -> None:
        if self._arrays is None:
            self._main.allocate()
            ports = zip(self._main.inputs, self._main.shapes, strict=True)
            self._arrays = [np.zeros(shape, port["type"]) for port, shape in ports]

    def resize_tensor_input(
        self, input_index: int, tensor_size: Sequence[int], strict: bool = False
    ) -> None:
        place, shape = self._input(input_index), tuple(map(int, tensor_size))
        allowed = self._main.inputs[place]["shape_signature"]
        fits = len(shape) == len(allowed) and all(
            own in (-1, n) for own, n in zip(allowed, shape, strict=True)
        )
        if min(shape, default=0) < 0 or (strict and not fits):
            raise Refusal(f"tensor {input_index}, declared as {allowed}, cannot take {list(shape)}")
        if shape != self._main.shapes[place]:
            self._main.shapes[place], self._arrays = shape, None

    def get_input_details(self) -> list[dict[str, Any]]:
        return list(self._main.get_input_details().values())

    def get_output_details(self) -> list[dict[str, Any]]:
        if self._arrays is None:
            return [_details(port, port["shape"]) for port in self._main.outputs]
        return list(self._main.get_output_details().values())

    def get_tensor_details(self) -> list[dict[str, Any]]:
        ports = self.get_input_details() + self.get_output_details()
        return sorted({port["index"]: port for port in ports}.values(), key=lambda p: p["index"])

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        own, given = self._allocated()[self._input(tensor_index)], np.asarray(value)
        if (given.dtype, given.shape) != (own.dtype, own.shape):
            wanted = f"{own.dtype} of the shape {own.shape}"
            raise Refusal(
                f"tensor {tensor_index} takes {wanted}, not {given.dtype} of {given.shape}"
            )
        own[...] = given

    def _view(self, index: int) -> Array:
        inputs, main = self._allocated(), self._main
        if index in self._inputs:
            return inputs[self._inputs[index]]
        if (place := self._outputs.get(index)) is None:
            raise Refusal(
                f"tensor {index} is no input or output: ingot-compile --taps keeps others"
            )
        if main.results:
            return main.results[place]
        return np.zeros(main.output_shape(place), main.outputs[place]["type"])

    def get_tensor(self, tensor_index: int) -> Array:
        return self._view(tensor_index).copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        return lambda: self._view(tensor_index)

    def invoke(self) -> None:
        inputs, main = self._allocated(), self._main
        if [array.shape for array in inputs] != main.shapes:
            raise Refusal("a signature's runner has resized the inputs: resize and allocate again")
        main.results = list((main.session or main.allocate()).run(*inputs).values())

    def reset_all_variables(self) -> None:
        for runner in self._runners.values():
            if runner.session:
                runner.session.reset()

    def _runner(self, key: str) -> SignatureRunner:
        graph = self._main.declared["signatures"][key]
        if graph not in self._runners:
            self._runners[graph] = SignatureRunner(self._source, key, self._threads)
        return self._runners[graph]

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        graphs = {key: self._runner(key).declared for key in self._main.declared["signatures"]}
        return {
            key: {
                role: sorted(port["port"] for port in graph[role]) for role in ("inputs", "outputs")
            }
            for key, graph in graphs.items()
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        keys = list(self._main.declared["signatures"])
        if (
            key := keys[0] if signature_key is None and len(keys) == 1 else signature_key
        ) not in keys:
            raise Refusal(f"name one of the model's signatures, {keys}")
        runner = self._runner(str(key))
        others = [each.session for each in self._runners.values() if each is not runner]
        kept = {tensor.name for session in others if session for tensor in session.model.state}
        if kept & {tensor.name for tensor in (runner.session or runner.allocate()).model.state}:
            raise Refusal("signatures that share variables need ingot.compile(entries=...)")
        return runner

    def __reduce__(self) -> tuple[Any, ...]:
        main = self._main
        state = main.session.save_state() if main.session and self._arrays is not None else None
        return _reopen, (*self._kept, self._threads, main.shapes, self._arrays, state)


def _reopen(
    content: bytes,
    path: Path | None,
    threads: int,
    shapes: list[Shape],
    arrays: list[Array] | None,
    state: bytes | None,
) -> Interpreter:
    interpreter = Interpreter(model_content=content, num_threads=threads)
    interpreter._main.shapes, interpreter._arrays = shapes, arrays
    if state is not None:
        interpreter._main.allocate().restore_state(state)
    return interpreter
