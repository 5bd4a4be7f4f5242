"""Compiles, loads and runs neural networks on NumPy arrays.

>>> session = ingot.compile("model.tflite").session()
>>> outputs = session.run(image)
"""

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

from . import litert, onnxruntime
from ._compile import compile
from ._errors import CompileError, Error, Status
from ._info import KernelEvent, KernelTime, Tensor, Variant
from ._model import Model, load
from ._parameters import Parameters
from ._session import BoundRun, Session
from .litert import Interpreter
from .onnxruntime import InferenceSession, SessionOptions

__version__ = "0.1.0"
__all__ = [
    "BoundRun",
    "CompileError",
    "Error",
    "InferenceSession",
    "Interpreter",
    "KernelEvent",
    "KernelTime",
    "Model",
    "Parameters",
    "Session",
    "SessionOptions",
    "Status",
    "Tensor",
    "Variant",
    "compile",
    "load",
    "stand_in",
]


def stand_in() -> None:
    """Makes any package's later imports of ONNX Runtime and LiteRT's interpreter give Ingot's."""
    sys.modules["onnxruntime"] = onnxruntime
    for name in ("ai_edge_litert", "tflite_runtime"):
        sys.modules[name] = package = ModuleType(name)
        sys.modules[f"{name}.interpreter"] = vars(package)["interpreter"] = litert
        package.__spec__ = ModuleSpec(name, None, is_package=True)
