"""Descriptions of a model and of its runs. They hold nothing of the runtime's."""

import functools
import importlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import Error, Status
from ._native import text

Array = NDArray[Any]


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def _dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(
            importlib.import_module("ml_dtypes").bfloat16 if name == "bfloat16" else name
        )
    except ImportError:
        raise Error(
            "NumPy alone has no bfloat16: pip install ml_dtypes", Status.UNSUPPORTED
        ) from None


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: np.dtype[Any]
    #: An open extent is -1.
    shape: tuple[int, ...]
    #: real = scale * (stored - zero_point). It is 0 unless the tensor is quantised.
    scale: float = 0.0
    zero_point: int = 0
    #: For a tap, the source operator that computes it.
    operators: str = ""
    #: If an extent is open, for each axis: a number, a dimension's name or a formula of such names.
    formulas: tuple[str, ...] = ()
    #: Likewise, its least and greatest extents. The greatest is -1 if there is none.
    ranges: tuple[tuple[int, int], ...] = ()
    #: For state that is a cache, the dimension that counts the rows along its first axis.
    length: str = ""

    @classmethod
    def _read(cls, info: _native.TensorInfo) -> Self:
        dtype = _dtype(text(_native.library().ingot_type_name(info.type)))
        shape = tuple(info.shape[: info.rank])
        axes = range(info.rank if info.formulas else 0)
        return cls(
            *(text(info.name), dtype, shape, info.scale, info.zero_point, text(info.operators)),
            tuple(text(info.formulas[axis]) for axis in axes),
            tuple((info.least_shape[axis], info.greatest_shape[axis]) for axis in axes),
            text(info.length),
        )

    def at(self, dims: Mapping[str, int]) -> Self:
        """This input with the extents that `dims` gives its open dimensions."""
        names = self.formulas or [""] * len(self.shape)
        shape = (
            dims.get(name, n) if n < 0 else n for n, name in zip(self.shape, names, strict=True)
        )
        return replace(self, shape=tuple(shape))

    def quantize(self, real: ArrayLike) -> Array:
        """Converts to the tensor's type. Rounds halves away from zero, and saturates."""
        if not self.scale:
            return np.asarray(real, self.dtype)
        with np.errstate(over="ignore"):
            quanta = (np.asarray(real, np.float32) / np.float32(self.scale)).astype(np.float64)
        if np.isnan(quanta).any():
            raise Error(f"a NaN has no {self.dtype} value in '{self.name}'")
        stored = np.trunc(quanta + np.copysign(0.5, quanta)) + self.zero_point
        limits = np.iinfo(self.dtype)
        return np.asarray(np.clip(stored, limits.min, limits.max), self.dtype)

    def dequantize(self, stored: ArrayLike) -> Array:
        """Converts a quantised tensor's values to float32, and leaves any other's alone."""
        if not self.scale:
            return np.asarray(stored)
        real = (np.asarray(stored, np.float64) - self.zero_point) * self.scale
        return np.asarray(real, np.float32)

    def random(self, generator: np.random.Generator) -> Array:
        """Floats lie within ±1. Wide integers are 0 or 1, because they are often indices."""
        if -1 in self.shape:
            name = self.formulas[self.shape.index(-1)]
            raise Error(f"input '{self.name}' needs an extent for its open dimension '{name}'")
        if is_float(self.dtype):
            return np.asarray(generator.uniform(-1, 1, self.shape), self.dtype)
        if self.dtype.kind == "b" or self.dtype.itemsize > 2:
            return np.asarray(generator.integers(0, 2, self.shape), self.dtype)
        limits = np.iinfo(self.dtype)
        return np.asarray(generator.integers(limits.min, limits.max + 1, self.shape), self.dtype)


def read_tensors(pointers: Any, count: int) -> tuple[Tensor, ...]:
    return tuple(Tensor._read(pointer.contents) for pointer in pointers[:count])


@dataclass(frozen=True)
class Variant:
    """One way to run a model, on inputs of one shape, which may be open."""

    target: str
    cpu: str
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    taps: tuple[Tensor, ...]
    weight_bytes: int
    arena_bytes: int
    #: The OpenCL kernels that one run enqueues.
    launches: int
    #: Whether any extent is open, if only that of an intermediate tensor.
    is_open: bool = False
    #: Which of the model's entries it runs, if it has named ones.
    entry: str = ""

    @classmethod
    def _read(cls, info: _native.VariantInfo) -> Self:
        return cls(
            text(info.target),
            text(info.cpu),
            read_tensors(info.inputs, info.input_count),
            read_tensors(info.outputs, info.output_count),
            read_tensors(info.taps, info.tap_count),
            info.weight_bytes,
            info.arena_bytes,
            info.launches,
            bool(info.is_open),
            text(info.entry),
        )

    @functools.cached_property
    def found_by_runs(self) -> list[list[bool]]:
        """For each axis of each output, whether its extent needs a dimension that no input has."""
        given = {formula for tensor in self.inputs for formula in tensor.formulas}
        names = re.compile(r"[A-Za-z_][\w.]*+(?!\()")
        return [
            [not given.issuperset(names.findall(f)) for f in y.formulas or [""] * len(y.shape)]
            for y in self.outputs
        ]


@dataclass(frozen=True)
class KernelEvent:
    """One execution of one kernel."""

    operators: str
    #: Its name in the generated code.
    kernel: str
    nanoseconds: int
    #: From the start of the step's first kernel.
    start_nanoseconds: int


@dataclass(frozen=True)
class KernelTime:
    """The calls of one kernel for the same operators."""

    operators: str
    kernel: str
    #: The median over the runs of the sum over `calls`.
    microseconds: float
    calls: int
