"""From what a caller passes to the buffers that the runtime takes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._errors import Error
from ._info import Array, Tensor, Variant, is_float

Input = ArrayLike | Mapping[str, ArrayLike]
Shape = tuple[int, ...]
_ALIGNMENT = 64


def aligned_empty(shape: Shape, dtype: np.dtype[Any]) -> Array:
    size = math.prod(shape) * dtype.itemsize
    room = np.empty(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    return room[start : start + size].view(dtype).reshape(shape)


def aligned_copy(array: Array) -> Array:
    copy = aligned_empty(array.shape, array.dtype)
    copy[...] = array
    return copy


def _convert(value: Any, tensor: Tensor) -> Array:
    """Floats may be rounded to the input's type, but integers must keep their values."""
    array, dtype = np.asarray(value), tensor.dtype
    if array.dtype == "V2" and dtype.name == "bfloat16":  # As numpy.save leaves it.
        array = array.view(dtype)
    if array.dtype != dtype:
        if array.size and not (
            array.dtype.kind in "iub" or (is_float(array.dtype) and not tensor.scale)
        ):
            hint = " (Tensor.quantize converts real numbers)" if tensor.scale else ""
            raise Error(f"input '{tensor.name}' takes {dtype}, not {array.dtype}{hint}")
        with np.errstate(all="ignore"):
            converted = array.astype(dtype)
        # A long double holds any integer, where NumPy would compare some pairs as doubles.
        if (
            np.any(np.isinf(converted) != np.isinf(array))
            if is_float(dtype)
            else np.any(converted.astype(np.longdouble) != array.astype(np.longdouble))
        ):
            raise Error(f"input '{tensor.name}' has values that {dtype} does not hold")
        array = converted
    return array if array.flags.c_contiguous and array.flags.aligned else array.copy()


def model_shapes(variants: Sequence[Variant], shapes: list[Shape]) -> list[Shape]:
    """Those of the one variant that differs only in axes of extent 1, or else `shapes` again."""

    def squeezed(each: Sequence[Shape]) -> list[list[int]]:
        return [[extent for extent in shape if extent != 1] for shape in each]

    def closed(tensor: Tensor, given: Shape) -> Shape:
        """An array for an open input may leave out its first axes."""
        whole = (1,) * len(tensor.shape) + given
        pairs = zip(tensor.shape, whole[len(given) :], strict=True)
        return tuple(extent if own < 0 else own for own, extent in pairs)

    offered = {tuple(map(closed, variant.inputs, shapes)) for variant in variants}
    fits = [each for each in offered if squeezed(each) == squeezed(shapes)]
    return list(fits[0]) if len(fits) == 1 else shapes


def in_model_order(
    tensors: Sequence[Tensor], positional: Sequence[Input], named: Mapping[str, ArrayLike]
) -> list[Array]:
    """Matches arguments to inputs as Python does to parameters. A mapping stands for keywords."""
    if len(positional) == 1 and isinstance(positional[0], Mapping):
        return in_model_order(tensors, (), {**positional[0], **named})
    names = [tensor.name for tensor in tensors]
    left = names[len(positional) :]
    if len(positional) > len(names) or set(named) != set(left):
        given = [f"{len(positional)} by place"] if positional or not named else []
        raise Error(f"the model's inputs are {names}; given: {', '.join([*given, *named])}")
    values = [*positional, *(named[name] for name in left)]
    return [_convert(value, tensor) for value, tensor in zip(values, tensors, strict=True)]


def by_name(tensors: Sequence[Tensor], arrays: Sequence[Array]) -> dict[str, Array]:
    """A name that is taken gets its place added, so that no array is lost."""
    named: dict[str, Array] = {}
    for place, (tensor, array) in enumerate(zip(tensors, arrays, strict=True)):
        name = tensor.name
        while name in named:
            name += f"_{place}"
        named[name] = array
    return named
