"""Runs a model, and keeps its state."""

import ctypes
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from . import _native
from ._arrays import (
    Input,
    Shape,
    aligned_copy,
    aligned_empty,
    by_name,
    in_model_order,
    model_shapes,
)
from ._errors import Error, Status
from ._info import Array, KernelEvent, Tensor, Variant
from ._native import check, text
from ._parameters import Parameters, Values, pack

if TYPE_CHECKING:
    from ._model import Model


def _encode(value: str | os.PathLike[str] | None) -> bytes | None:
    return None if value is None else os.fsencode(value)


def _read_event(event: Any) -> tuple[KernelEvent]:
    raw = event.contents
    return (
        KernelEvent(text(raw.operators), text(raw.kernel), raw.nanoseconds, raw.start_nanoseconds),
    )


def _read_tap(info: Any, data: int) -> tuple[Tensor, Array]:
    tensor = Tensor._read(info.contents)
    array = aligned_empty(tensor.shape, tensor.dtype)
    ctypes.memmove(array.ctypes.data, data, array.nbytes)
    return tensor, array


def _guard(
    callback: Callable[..., object],
    read: Callable[..., tuple[Any, ...]],
    raised: list[BaseException],
) -> Callable[..., None]:
    """An exception cannot pass through the runtime, so it is kept until the run returns."""

    def call(_context: int, *arguments: Any) -> None:
        try:
            if not raised:
                callback(*read(*arguments))
        except BaseException as error:
            raised.append(error)

    return call


class Session:
    """Calls from several threads take turns. Other threads run while the model does."""

    def __init__(
        self,
        model: "Model",
        *,
        threads: int = 1,
        variant: str | None = None,
        device: str | None = None,
        opencl_library: str | os.PathLike[str] | None = None,
        cache_directory: str | os.PathLike[str] | None = None,
        on_kernel: Callable[[KernelEvent], object] | None = None,
        on_tap: Callable[[Tensor, Array], object] | None = None,
    ) -> None:
        """The options are those of ingot_session_options."""
        if threads < 1:
            raise Error(f"threads must be positive, not {threads}")
        self.model, self._seed = model, 0
        self._settings = {
            "threads": threads,
            "variant": variant,
            "device": device,
            "opencl_library": opencl_library,
            "cache_directory": cache_directory,
            "on_kernel": on_kernel,
            "on_tap": on_tap,
        }
        self._library = _native.library()
        self._raised: list[BaseException] = []
        # It also keeps the callbacks alive.
        self._options = _native.SessionOptions(
            ctypes.sizeof(_native.SessionOptions),
            threads,
            *map(_encode, (variant, device, opencl_library, cache_directory)),
        )
        if on_kernel:
            guarded = _guard(on_kernel, _read_event, self._raised)
            self._options.profile = _native.ProfileFunction(guarded)
        if on_tap:
            self._options.tap = _native.TapFunction(_guard(on_tap, _read_tap, self._raised))
        self._handle = ctypes.c_void_p()
        check(self._library.ingot_session_open(model._handle, self._options, self._handle))
        self._close = weakref.finalize(self, self._library.ingot_session_close, self._handle)
        # At exit a daemon thread may still be running the model.
        self._close.atexit = False
        self._lock, self._is_running = threading.RLock(), False
        self._preparing = threading.Lock()
        #: Those that the inputs were given last.
        self._shapes: list[Shape] | None = None
        self._output_shapes: list[Shape] = []
        self._bound: Sequence[Array] = ()

        self._info = self._library.ingot_session_get_info(self._handle).contents
        #: The variant that ran last, or that will run first.
        self.variant: Variant = model.variants[self._info.variant_index]
        #: The OpenCL device's name, or "CPU".
        self.device = text(self._info.device)
        #: The variants that were passed over, and why.
        self.skipped = [
            (each, text(reason))
            for each, reason in zip(model.variants, self._info.skip_reasons, strict=False)
            if reason is not None
        ]
        #: The shapes of the weights that can be replaced, by name.
        self.parameters = {
            text(each.name): tuple(each.shape[: each.rank])
            for each in self._info.parameters[: self._info.parameter_count]
        }
        self._parameters: Parameters | None = None
        _sessions.add(self)

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        return self.variant.inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self.variant.outputs

    def run(self, /, *inputs: Input, **named: ArrayLike) -> dict[str, Array]:
        """Runs one step. Inputs go by place, by name, or in one mapping; outputs are new arrays."""
        return self._run(in_model_order(self.inputs, inputs, named), None)

    def run_steps(self, /, *inputs: Input, **named: ArrayLike) -> dict[str, Array]:
        """Runs once for each index of the arrays' extra first axis, and stacks the outputs."""
        arrays = in_model_order(self.inputs, inputs, named)
        counts = {array.shape[:1] for array in arrays}
        if len(counts) != 1 or () in counts:
            raise Error("the inputs need a first axis of one length, which counts the steps")
        return self._run(arrays, len(arrays[0]))

    def bind(self, /, *inputs: Input, **named: ArrayLike) -> "BoundRun":
        """Copies the inputs to buffers of their own, for running them at the least cost."""
        arrays = [aligned_copy(array) for array in in_model_order(self.inputs, inputs, named)]
        with self._turn():
            return BoundRun(self, arrays, self._make_outputs(arrays, None))

    def output_shapes(self, *shapes: Shape) -> list[Shape]:
        """For inputs of these shapes. An extent that depends on data is -1."""
        with self._turn():
            self._select(list(shapes))
            return self._output_shapes

    def select(self, entry: str) -> Self:
        """Makes the runs that follow use another of the model's entries, with the same state."""
        with self._turn():
            self._select_entry(entry)
        return self

    def length(self, dimension: str | None = None) -> int:
        """How many rows the caches with this dimension hold; by default, the first."""
        with self._turn():
            rows = ctypes.c_int64()
            check(self._library.ingot_session_get_length(self._handle, _encode(dimension), rows))
            return rows.value

    def truncate(self, length: int, dimension: str | None = None) -> None:
        """Cuts those caches back to their first rows."""
        with self._turn():
            check(self._library.ingot_session_truncate(self._handle, _encode(dimension), length))

    def reset(self) -> None:
        with self._turn():
            check(self._library.ingot_session_reset(self._handle))

    def set_seed(self, seed: int) -> None:
        """Starts any random operators on this seed's numbers. A reset goes back to its first."""
        with self._turn():
            check(self._library.ingot_session_set_seed(self._handle, seed))
            self._seed = seed

    def prepare(self, values: Values) -> Parameters:
        """Packs all parameters, from arrays by name or from a file that --emit=parameters wrote.

        It does not wait for a run on another thread, nor hold one up.
        """
        with self._preparing:
            if not self._close.alive:
                raise Error("the session is closed")
            memory, kept = pack(self._handle, self._info.parameter_bytes, values)
            return Parameters(memory, self.model, kept)

    def set_parameters(self, values: Parameters | Values | None) -> None:
        """Makes the runs that follow use these or, for None, the model's own. State is kept."""
        prepared = (
            values if values is None or isinstance(values, Parameters) else self.prepare(values)
        )
        with self._turn():
            memory = prepared._memory.ctypes.data if prepared else None
            check(self._library.ingot_session_set_parameters(self._handle, memory))
            self._parameters = prepared

    def save_state(self) -> bytes:
        with self._turn():
            saved = ctypes.create_string_buffer(self._info.model.contents.saved_state_bytes)
            check(self._library.ingot_session_save_state(self._handle, saved, len(saved)))
            return saved.raw

    def restore_state(self, saved: bytes) -> None:
        data = memoryview(saved).tobytes()
        with self._turn():
            check(self._library.ingot_session_restore_state(self._handle, data, len(data)))

    def close(self) -> None:
        """Frees the session's memory and threads now, rather than when it is collected."""
        if self._close.alive:
            with self._turn(), self._preparing:
                self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._turn():
            values = self._parameters and self._parameters._values
            return _reopen, (
                self.model,
                self._settings,
                self.variant.entry,
                self._seed,
                self.save_state(),
                values,
            )

    def _recover_from_fork(self) -> None:
        """Takes the session back from a thread that the child does not have."""
        self._preparing = threading.Lock()
        if self._lock.acquire(blocking=False):
            self._lock.release()
            return
        self._lock, self._is_running, self._bound = threading.RLock(), False, ()
        self._raised.clear()
        self._shapes = None
        if self._close.alive:
            self.variant = self.model.variants[self._info.variant_index]

    def _check_usable(self) -> None:
        if self._is_running:
            raise Error("a callback cannot use its session", Status.BUSY)
        if not self._close.alive:
            raise Error("the session is closed")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            self._check_usable()
            yield

    def _run(self, inputs: list[Array], steps: int | None) -> dict[str, Array]:
        with self._turn():
            outputs = self._make_outputs(inputs, steps)
            self._bind([*inputs, *outputs], 1 if steps is None else steps)
            self._invoke()
            return by_name(self.outputs, outputs or self._copy_outputs(steps))

    def _copy_outputs(self, steps: int | None) -> list[Array]:
        """They are in the session's memory if only a run can tell their size."""
        arrays, data, variant = [], ctypes.c_void_p(), self._info.variant.contents
        for index, tensor in enumerate(self.outputs):
            shape = tuple(variant.outputs[index].contents.shape[: len(tensor.shape)])
            array = aligned_empty(shape if steps is None else (steps, *shape), tensor.dtype)
            check(self._library.ingot_session_get_output(self._handle, index, data))
            ctypes.memmove(array.ctypes.data, data, array.nbytes)
            arrays.append(array)
        return arrays

    def _select_entry(self, entry: str) -> None:
        if entry != self.variant.entry:
            check(self._library.ingot_session_select_entry(self._handle, _encode(entry)))
            self.variant, self._bound = self.model.variants[self._info.variant_index], ()
            self._shapes = None

    def _select(self, given: list[Shape]) -> None:
        if given == self._shapes:
            return
        self._shapes, shapes = None, given
        shapes = model_shapes([self.variant] if self.variant.entry else self.model.variants, shapes)
        views = [_native.Shape(len(s), (ctypes.c_int64 * len(s))(*s)) for s in shapes]
        array = (_native.Shape * len(views))(*views)
        check(self._library.ingot_session_set_input_shapes(self._handle, array, len(views)))
        self.variant, self._bound = self.model.variants[self._info.variant_index], ()
        infos = self._info.variant.contents.outputs
        self._output_shapes = [
            tuple(
                -1 if is_found else infos[i].contents.shape[axis]
                for axis, is_found in enumerate(axes)
            )
            for i, axes in enumerate(self.variant.found_by_runs)
        ]
        self._shapes = given

    def _make_outputs(self, inputs: Sequence[Array], steps: int | None) -> list[Array]:
        axis = () if steps is None else (steps,)
        self._select([array.shape[len(axis) :] for array in inputs])
        if any(-1 in shape for shape in self._output_shapes):
            return []
        ports = zip(self._output_shapes, self.outputs, strict=True)
        return [aligned_empty(axis + shape, tensor.dtype) for shape, tensor in ports]

    def _bind(self, arrays: Sequence[Array], steps: int) -> None:
        """`arrays` are the inputs and then the outputs."""
        library, count, self._bound = self._library, len(self.inputs), ()
        check(library.ingot_session_set_steps(self._handle, steps))
        for port, array in enumerate(arrays):
            bind = (
                library.ingot_session_bind_input
                if port < count
                else library.ingot_session_bind_output
            )
            index = port if port < count else port - count
            check(bind(self._handle, index, array.ctypes.data, array.nbytes))
        self._bound = arrays

    def _invoke(self) -> None:
        self._is_running = True
        try:
            status = self._library.ingot_session_run(self._handle)
        finally:
            self._is_running = False
        if self._raised:
            raise self._raised.pop()
        check(status)


def _reopen(
    model: "Model",
    settings: dict[str, Any],
    entry: str,
    seed: int,
    state: bytes,
    values: Values | None,
) -> Session:
    session = model.session(**settings).select(entry)
    session.set_seed(seed)
    session.restore_state(state)
    session.set_parameters(values)
    return session


_sessions: weakref.WeakSet[Session] = weakref.WeakSet()


def _recover_sessions() -> None:
    for session in _sessions:
        session._recover_from_fork()


os.register_at_fork(after_in_child=_recover_sessions)


class BoundRun:
    """Each call runs one step on `inputs` and overwrites `outputs`. Change the inputs in place.

    If a size depends on data, each call puts new arrays in `outputs`.
    """

    def __init__(self, session: Session, inputs: list[Array], outputs: list[Array]) -> None:
        self._session, self._arrays = session, [*inputs, *outputs]
        self._entry = session.variant.entry
        self._shapes = [array.shape for array in inputs]
        self.inputs = by_name(session.inputs, inputs)
        self.outputs = by_name(session.outputs, outputs) if outputs else {}

    def __call__(self) -> None:
        session = self._session
        with session._lock:
            session._check_usable()
            if session._bound is not self._arrays:
                session._select_entry(self._entry)
                session._select(self._shapes)
                session._bind(self._arrays, 1)
            session._invoke()
            if len(self._arrays) == len(self._shapes):
                self.outputs.update(by_name(session.outputs, session._copy_outputs(None)))
