"""An opened artifact."""

import ctypes
import os
import statistics
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import Error
from ._info import KernelEvent, KernelTime, Tensor, Variant, read_tensors
from ._kept import KeptFile
from ._scratch import scratch_folder
from ._session import Session


class Model:
    """Any number of sessions, on any threads, share its weights and code."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        library = _native.library()
        self._handle = ctypes.c_void_p()
        _native.check(library.ingot_model_open_file(os.fsencode(path), self._handle))
        weakref.finalize(self, library.ingot_model_close, self._handle).atexit = False
        info = library.ingot_model_get_info(self._handle).contents
        self.producer = _native.text(info.producer)
        self.variants = tuple(
            Variant._read(v.contents) for v in info.variants[: info.variant_count]
        )
        self.state = read_tensors(info.state, info.state_count)
        self._recipe: tuple[Callable[..., Model], tuple[Any, ...]] = _from_bytes, (KeptFile(path),)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe

    def __deepcopy__(self, _: object) -> "Model":
        return self

    def __copy__(self) -> "Model":
        return self

    @property
    def inputs(self) -> tuple[Tensor, ...]:
        """Those of the first variant."""
        return self.variants[0].inputs

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return self.variants[0].outputs

    def session(self, **options: Any) -> Session:
        """Opens a session in the initial state. `Session` lists the options."""
        return Session(self, **options)

    def profile(
        self,
        inputs: Sequence[ArrayLike] | Mapping[str, ArrayLike] | None = None,
        *,
        runs: int = 20,
        **options: Any,
    ) -> list[KernelTime]:
        """Times each kernel, in a session of its own. The inputs are random unless given."""
        if runs < 1:
            raise Error(f"runs must be positive, not {runs}")
        events: list[KernelEvent] = []
        with self.session(on_kernel=events.append, **options) as session:
            if inputs is None:
                generator = np.random.default_rng(0)
                inputs = [tensor.random(generator) for tensor in session.inputs]
            run = session.bind(inputs) if isinstance(inputs, Mapping) else session.bind(*inputs)
            run()  # The first may build kernels.
            totals: dict[tuple[str, str], list[int]] = defaultdict(lambda: [0] * runs)
            for number in range(runs):
                events.clear()
                run()
                for event in events:
                    totals[event.operators, event.kernel][number] += event.nanoseconds
        calls = Counter((event.operators, event.kernel) for event in events)
        return [
            KernelTime(*key, statistics.median(times) / 1e3, calls[key])
            for key, times in totals.items()
        ]


def _from_bytes(artifact: bytes) -> Model:
    with scratch_folder() as folder:
        (folder / "model.ingot").write_bytes(artifact)
        return Model(folder / "model.ingot")


def load(path: str | os.PathLike[str]) -> Model:
    """Opens an .ingot file. It holds native code: trust it as you would a shared library."""
    return Model(path)
