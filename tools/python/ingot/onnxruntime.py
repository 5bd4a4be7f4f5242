"""Stands in for ONNX Runtime: `from ingot import onnxruntime`."""

import enum
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._compile import compile, declared
from ._errors import CompileError, Error
from ._info import Array
from ._kept import keep, recover
from ._session import Session

_PROVIDER = "CPUExecutionProvider"


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """Takes any of ONNX Runtime's settings. Only the threads mean anything to a compiled model."""

    def __init__(self) -> None:
        self.intra_op_num_threads = self.inter_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.dims: dict[str, int] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        pass

    def add_free_dimension_override_by_name(self, name: str, extent: int) -> None:
        self.dims[name] = extent


class RunOptions:
    """None of its settings means anything to a compiled model."""


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


def get_available_providers() -> list[str]:
    return [_PROVIDER]


def get_device() -> str:
    return "CPU"


def disable_telemetry_events() -> None:
    """Ingot has none."""


def set_default_logger_severity(severity: int) -> None:
    """Ingot logs nothing."""


def _mends_by(error: CompileError, *flags: str) -> bool:
    return any(words in str(error) for words in (*flags, "at compile time"))


class InferenceSession:
    """Compiles a model for any size, through the cache.

    One that needs its sizes fixed, or its small integer inputs too, is compiled for each in turn.
    """

    def __init__(
        self,
        path_or_bytes: Any,
        sess_options: Any = None,
        providers: Sequence[Any] | None = None,
        provider_options: Any = None,
        **_: Any,
    ) -> None:
        """Takes a path, bytes or a ModelProto. Whatever the providers, it runs on the CPU."""
        if hasattr(path_or_bytes, "SerializeToString"):
            path_or_bytes = path_or_bytes.SerializeToString()
        if isinstance(path_or_bytes, bytes | bytearray | memoryview):
            self._source: Path | bytes = bytes(path_or_bytes)
        else:
            self._source = Path(path_or_bytes).absolute()
        self._options = sess_options or SessionOptions()
        self._declared = declared(self._source, "onnx")
        self._kept = keep(self._source)
        self._inputs = [port["name"] for port in self._declared["inputs"]]
        self._outputs = {port["name"]: i for i, port in enumerate(self._declared["outputs"])}
        self._lock = threading.Lock()
        self._fixed: dict[object, Session] = {}
        self._fixes_values = False
        self._session: Session | None = None
        try:
            self._session = self._open()
        except CompileError as error:
            if not _mends_by(error, "--dim", "--input-shape", "--input-value"):
                raise

    def _open(self, **fixed: Any) -> Session:
        names = {extent for port in self._declared["inputs"] for extent in port["shape"]}
        dims = {name: n for name, n in getattr(self._options, "dims", {}).items() if name in names}
        threads = self._options.intra_op_num_threads or len(os.sched_getaffinity(0))
        return compile(self._source, cache=True, dims=dims, **fixed).session(threads=threads)

    def _session_for(self, feed: Mapping[str, ArrayLike]) -> Session:
        arrays = {name: np.asarray(value) for name, value in feed.items()}
        shapes = {name: array.shape for name, array in arrays.items()}
        values = {
            name: tuple(array.flat)
            for name, array in arrays.items()
            if self._fixes_values and array.dtype.kind in "iub" and 0 < array.size <= 8
        }
        key = frozenset(shapes.items()), frozenset(values.items())
        if key not in self._fixed:
            try:
                self._fixed[key] = self._open(input_shapes=shapes, input_values=values)
            except CompileError as error:
                if self._fixes_values or not _mends_by(error, "--dim", "--input-value"):
                    raise
                self._fixes_values = True
                return self._session_for(feed)
        return self._fixed[key]

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: Any = None,
    ) -> list[Array]:
        if input_feed.keys() != set(self._inputs):
            raise Error(f"the model's inputs are {self._inputs}; given: {list(input_feed)}")
        if unknown := [name for name in output_names or () if name not in self._outputs]:
            raise Error(f"the model has no output '{unknown[0]}'; it has {list(self._outputs)}")
        if not (session := self._session):
            with self._lock:
                session = self._session_for(input_feed)
        inputs = [input_feed[tensor.name] for tensor in session.inputs]
        outputs = list(session.run(*inputs).values())
        return [outputs[self._outputs[name]] for name in output_names] if output_names else outputs

    def _ports(self, role: str) -> list[NodeArg]:
        ports = self._declared[role]
        return [NodeArg(p["name"], f"tensor({p['type']})", list(p["shape"])) for p in ports]

    def get_inputs(self) -> list[NodeArg]:
        return self._ports("inputs")

    def get_outputs(self) -> list[NodeArg]:
        return self._ports("outputs")

    def get_modelmeta(self) -> SimpleNamespace:
        return SimpleNamespace(**self._declared["metadata"])

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

    def set_providers(self, providers: Any = None, provider_options: Any = None) -> None:
        """As for the constructor, they change nothing."""

    def get_session_options(self) -> Any:
        return self._options

    def __reduce__(self) -> tuple[Any, ...]:
        options = SessionOptions()
        options.intra_op_num_threads = self._options.intra_op_num_threads
        options.dims = getattr(self._options, "dims", {})
        return _reopen, (*self._kept, options)


def _reopen(content: bytes, path: Path | None, options: SessionOptions) -> InferenceSession:
    return InferenceSession(recover(content, path), options)
