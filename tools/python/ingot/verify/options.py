"""The command line."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path

from .. import _command
from .._command import MODEL_FLAGS, positive

_DESCRIPTION = """Compiles a model, runs it beside its reference, and names the first operator that
differs. The reference is LiteRT for TFLite, ONNX Runtime for ONNX, and otherwise Ingot's reference
target."""

_TARGET_FLAGS = (*_command.TARGET_FLAGS, "--tuning")


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _command.make_parser(
        "ingot-verify",
        _DESCRIPTION,
        "Exit status: 0 if all agrees, 1 for a difference or a bad model, 2 for bad usage.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("--against", choices=["litert", "onnxruntime", "reference"], help="another reference")
    add("--inputs", type=Path, metavar="IN.npz", help="arrays by name, or arr_0, arr_1...")
    add("--steps", action="store_true", help="those arrays have a leading axis of steps")
    add("--runs", type=positive, default=4, metavar="N", help="steps of random inputs (default 4)")
    add("--seed", type=int, default=0, metavar="N", help="draws other random inputs")
    _command.add_size_flag(parser)
    add("--tolerance", type=float, metavar="SHARE", help="the relative error to allow")
    add("--all", action="store_true", help="list every operator, even if the outputs agree")
    add("--threads", type=positive, default=1, metavar="N")
    add("--device", metavar="TEXT", help="the OpenCL device whose name or platform holds TEXT")
    _command.add_compile_flags(parser, _TARGET_FLAGS + MODEL_FLAGS)

    options = parser.parse_args(arguments)
    if options.steps and not options.inputs:
        parser.error("--steps needs --inputs")
    if options.seed < 0 or not 0 <= (options.tolerance or 0) < math.inf:
        parser.error("--seed and --tolerance take numbers from 0 up")
    options.model_flags = _command.given_flags(options, MODEL_FLAGS)
    options.target_flags = _command.given_flags(options, _TARGET_FLAGS)
    _command.read_compile_flags(options)
    return options
