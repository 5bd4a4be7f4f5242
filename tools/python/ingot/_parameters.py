"""New values for the weights that were left replaceable."""

import ctypes
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import aligned_copy, aligned_empty
from ._errors import Error, Status
from ._info import Array

#: Arrays by name, or a file: its path or its bytes.
Values = Mapping[str, ArrayLike] | str | os.PathLike[str] | bytes


@dataclass(frozen=True, eq=False)
class Parameters:
    """What `Session.prepare` packs. It suits every session of the same model and variant."""

    _memory: Array
    #: It keeps the model alive, so that no other can come to be taken for it.
    _model: object
    #: For a session that is pickled.
    _values: Values


def _floats(name: str, value: ArrayLike) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise Error(f"the parameter '{name}' takes numbers, not {array.dtype}")
    return np.array(array, np.float32, order="C")


def pack(session: ctypes.c_void_p, size: int, values: Values) -> tuple[Array, Values]:
    """Gives the memory, and a copy of the values."""
    library, memory = _native.library(), aligned_empty((size,), np.dtype(np.uint8))
    if isinstance(values, Mapping):
        values = arrays = {name: _floats(name, value) for name, value in values.items()}
        views = (_native.NamedArray * len(arrays))()
        for view, (name, array) in zip(views, arrays.items(), strict=True):
            view.name, view.data, view.rank = os.fsencode(name), array.ctypes.data, array.ndim
            view.shape = (ctypes.c_int64 * array.ndim)(*array.shape)
        status = library.ingot_session_prepare(session, views, len(views), memory.ctypes.data)
    else:
        try:
            values = values if isinstance(values, bytes) else Path(values).read_bytes()
        except OSError as error:
            raise Error(
                f"cannot read '{values!s}': {error.strerror}", Status.SYSTEM_ERROR
            ) from None
        file = aligned_copy(np.frombuffer(values, np.uint8))
        status = library.ingot_session_prepare_file(
            session, file.ctypes.data, file.size, memory.ctypes.data
        )
    _native.check(status)
    return memory, values
