"""ingot/runtime.h, for ctypes."""

import ctypes
import functools
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)
from typing import Any

from . import _locate
from ._errors import Error, Status


class TensorInfo(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("bytes", c_size_t),
        ("scale", c_float),
        ("zero_point", c_int32),
        ("operators", c_char_p),
        ("formulas", POINTER(c_char_p)),
        ("least_shape", POINTER(c_int64)),
        ("greatest_shape", POINTER(c_int64)),
        ("greatest_bytes", c_size_t),
        ("length", c_char_p),
    )


class VariantInfo(Structure):
    _fields_ = (
        ("target", c_char_p),
        ("cpu", c_char_p),
        ("input_count", c_size_t),
        ("inputs", POINTER(POINTER(TensorInfo))),
        ("output_count", c_size_t),
        ("outputs", POINTER(POINTER(TensorInfo))),
        ("weight_bytes", c_size_t),
        ("arena_bytes", c_size_t),
        ("launches", c_uint64),
        ("tap_count", c_size_t),
        ("taps", POINTER(POINTER(TensorInfo))),
        ("is_open", c_int32),
        ("entry", c_char_p),
    )


class ModelInfo(Structure):
    _fields_ = (
        ("producer", c_char_p),
        ("format_version", c_uint32),
        ("variant_count", c_size_t),
        ("variants", POINTER(POINTER(VariantInfo))),
        ("state_count", c_size_t),
        ("state", POINTER(POINTER(TensorInfo))),
        ("state_bytes", c_size_t),
        ("saved_state_bytes", c_size_t),
    )


class KernelEvent(Structure):
    _fields_ = (
        ("operators", c_char_p),
        ("kernel", c_char_p),
        ("nanoseconds", c_uint64),
        ("start_nanoseconds", c_uint64),
    )


ProfileFunction = CFUNCTYPE(None, c_void_p, POINTER(KernelEvent))
TapFunction = CFUNCTYPE(None, c_void_p, POINTER(TensorInfo), c_void_p)


class SessionOptions(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("threads", c_size_t),
        ("variant", c_char_p),
        ("device", c_char_p),
        ("opencl_library", c_char_p),
        ("cache_directory", c_char_p),
        ("profile", ProfileFunction),
        ("profile_context", c_void_p),
        ("tap", TapFunction),
        ("tap_context", c_void_p),
        ("parallel_for", c_void_p),
        ("parallel_context", c_void_p),
        ("opencl_context", c_void_p),
        ("opencl_queue", c_void_p),
    )


class NamedArray(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("data", c_void_p),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
    )


class SessionInfo(Structure):
    _fields_ = (
        ("model", POINTER(ModelInfo)),
        ("variant", POINTER(VariantInfo)),
        ("variant_index", c_size_t),
        ("skip_reasons", POINTER(c_char_p)),
        ("device", c_char_p),
        ("context_nanoseconds", c_uint64),
        ("built_from_source", c_int32),
        ("open_count", c_size_t),
        ("open_variants", c_void_p),
        ("steps", c_size_t),
        ("opencl_context", c_void_p),
        ("opencl_queue", c_void_p),
        ("parameter_count", c_size_t),
        ("parameters", POINTER(NamedArray)),
        ("parameter_bytes", c_size_t),
    )


class Shape(Structure):
    _fields_ = (("rank", c_size_t), ("extents", POINTER(c_int64)))


_BUFFER = (c_void_p, c_size_t)
# Each function's result, then its parameters. c_int is a status.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "last_error": (c_char_p,),
    "type_name": (c_char_p, c_int),
    "model_open_file": (c_int, c_char_p, POINTER(c_void_p)),
    "model_close": (None, c_void_p),
    "model_get_info": (POINTER(ModelInfo), c_void_p),
    "session_open": (c_int, c_void_p, POINTER(SessionOptions), POINTER(c_void_p)),
    "session_close": (None, c_void_p),
    "session_get_info": (POINTER(SessionInfo), c_void_p),
    "session_set_input_shapes": (c_int, c_void_p, POINTER(Shape), c_size_t),
    "session_select_entry": (c_int, c_void_p, c_char_p),
    "session_get_length": (c_int, c_void_p, c_char_p, POINTER(c_int64)),
    "session_truncate": (c_int, c_void_p, c_char_p, c_int64),
    "session_set_steps": (c_int, c_void_p, c_size_t),
    "session_bind_input": (c_int, c_void_p, c_size_t, *_BUFFER),
    "session_bind_output": (c_int, c_void_p, c_size_t, *_BUFFER),
    "session_run": (c_int, c_void_p),
    "session_get_output": (c_int, c_void_p, c_size_t, POINTER(c_void_p)),
    "session_set_seed": (c_int, c_void_p, c_uint64),
    "session_prepare": (c_int, c_void_p, POINTER(NamedArray), c_size_t, c_void_p),
    "session_prepare_file": (c_int, c_void_p, *_BUFFER, c_void_p),
    "session_set_parameters": (c_int, c_void_p, c_void_p),
    "session_reset": (c_int, c_void_p),
    "session_save_state": (c_int, c_void_p, *_BUFFER),
    "session_restore_state": (c_int, c_void_p, *_BUFFER),
}


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(str(_locate.runtime()))
    except OSError as error:
        raise Error(f"cannot load the runtime: {error}", Status.SYSTEM_ERROR) from None
    for name, (result, *parameters) in _FUNCTIONS.items():
        function = getattr(loaded, f"ingot_{name}")
        function.restype, function.argtypes = result, parameters
    return loaded


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def check(status: int) -> None:
    if status:
        known = next((each for each in Status if each == status), status)
        raise Error(text(library().ingot_last_error()), known)
