"""What a model is run on, behind one interface."""

import multiprocessing
import signal
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .._errors import Error, Status
from .._info import Array, Tensor
from .._model import Model

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Job:
    """Some steps of one model, from its initial state."""

    path: Path
    signature: str | None
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    #: The text of each --input-value, by name.
    values: Mapping[str, str]
    #: For each step, an array for each of `inputs`.
    steps: Sequence[Sequence[Array]]
    taps: Sequence[Tensor] = ()

    def constant(self, name: str, shape: Sequence[int], dtype: Any) -> Array:
        words = self.values[name].replace("true", "1").replace("false", "0").split(",")
        numbers = np.array(words, np.float64 if np.dtype(dtype).kind == "f" else np.int64)
        return np.asarray(
            np.full(shape, numbers[0]) if len(words) == 1 else numbers.reshape(shape), dtype
        )


@dataclass
class Results:
    engine: str
    is_mixed: bool = False
    #: Whether the usual reference lacks an operator, so that `engine` stands in for it.
    is_stand_in: bool = False
    #: For each step, an array for each output.
    outputs: list[list[Array]] = field(default_factory=list)
    #: Likewise for the job's taps. An engine gives None for one that it cannot show.
    taps: list[list[Array | None]] = field(default_factory=list)


def usual_reference(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(8)
    if start[4:] == b"TFL3":
        return "litert"
    return "onnxruntime" if path.suffix == ".onnx" else "reference"


def run_ingot(job: Job, model: Model, **options: Any) -> Results:
    seen: dict[tuple[str, str], Array] = {}

    def note(tensor: Tensor, array: Array) -> None:
        seen.setdefault((tensor.operators, tensor.name), array)

    with model.session(on_tap=note, **options) as session:
        variant = session.variant
        results = Results(
            " ".join(filter(None, [variant.target, variant.cpu, "on", session.device]))
        )
        for inputs in job.steps:
            seen.clear()
            results.outputs.append(list(session.run(*inputs).values()))
            results.taps.append([seen.get((tap.operators, tap.name)) for tap in job.taps])
    return results


class Worker:
    """A process for another engine, some of whose kernels abort. It restarts after a crash."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def call(self, function: Callable[..., _Result], *arguments: Any) -> _Result:
        # Ctrl-C ends it without a traceback.
        self._pool = self._pool or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_DFL)
        )
        try:
            return self._pool.submit(function, *arguments).result()
        except ImportError as error:
            advice = "pip install ai-edge-litert for TFLite, or onnx and onnxruntime for ONNX"
            raise Error(f"{error} ({advice})", Status.SYSTEM_ERROR) from None
        except BrokenProcessPool:
            self.close()
            raise Error("it crashed", Status.UNSUPPORTED) from None
        except Exception as error:
            raise Error(str(error).strip(), Status.UNSUPPORTED) from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown()
        self._pool = None


def run_apart(engine: Callable[[Job], Results], job: Job) -> Results:
    with closing(Worker()) as worker:
        try:
            return worker.call(engine, job)
        except Error as error:
            if error.status != Status.UNSUPPORTED:
                raise
            raise Error(
                f"the reference cannot run this model: {error}\n"
                "--against=reference compares with Ingot's own unfused, scalar code instead",
                Status.UNSUPPORTED,
            ) from None
