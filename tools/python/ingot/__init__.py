"""Compiles, loads and runs neural networks on NumPy arrays.

>>> session = ingot.compile("model.tflite").session()
>>> outputs = session.run(image)
"""

from ._compile import compile
from ._errors import CompileError, Error, Status
from ._info import KernelEvent, KernelTime, Tensor, Variant
from ._model import Model, load
from ._parameters import Parameters
from ._session import BoundRun, Session

__version__ = "0.1.0"
__all__ = [
    "BoundRun",
    "CompileError",
    "Error",
    "KernelEvent",
    "KernelTime",
    "Model",
    "Parameters",
    "Session",
    "Status",
    "Tensor",
    "Variant",
    "compile",
    "load",
]
