"""The command line, and the file of settings for single models."""

import argparse
import copy
import fnmatch
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from .. import _command
from .._command import MODEL_FLAGS, TARGET_FLAGS, amount, positive
from .._errors import Error, Status
from .peers import PEERS

_DESCRIPTION = """Checks Ingot's result for each TFLite or ONNX model, and races it against LiteRT,
ONNX Runtime and OpenVINO, whichever are installed. Prints a table in Markdown."""

COMPILE_FLAGS = (*TARGET_FLAGS, "--tuning", *MODEL_FLAGS)


def _counts(text: str) -> list[int]:
    return sorted({positive(word) for word in text.split(",")})


def _peers(text: str) -> list[str]:
    if not set(names := text.split(",")) <= set(PEERS):
        raise argparse.ArgumentTypeError(f"takes some of {','.join(PEERS)}, not '{text}'")
    return names


def _add_model_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tolerance", type=amount, metavar="SHARE", help="the relative error to allow Ingot")
    _command.add_size_flag(parser)
    _command.add_compile_flags(parser, COMPILE_FLAGS)


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = _command.make_parser(
        "ingot-benchmark",
        _DESCRIPTION,
        "Exit status: 0 if every model was measured, 1 if not, 2 for bad usage.",
    )
    add = parser.add_argument
    add("models", type=Path, nargs="*", metavar="MODEL")
    add("--settings", type=Path, metavar="FILE", help="lines of a model's file name and its flags")
    add("--threads", type=_counts, default=[1], metavar="N,...", help="a race for each (default 1)")
    add("--peers", type=_peers, metavar="NAME,...", help=f"some of {','.join(PEERS)}")
    add("--rounds", type=positive, default=5, metavar="N", help="turns for each engine (default 5)")
    add("--seconds", type=amount, default=0.15, metavar="S", help="for one turn (default 0.15)")
    add("--jobs", type=positive, default=1, metavar="N", help="models to compile at once")
    add("--device", metavar="TEXT", help="the OpenCL device whose name or platform holds TEXT")
    add("--json", type=Path, metavar="FILE", help="saves every measurement")
    add("--markdown", type=Path, metavar="FILE", help="also writes the table there")
    add("--chart", type=Path, metavar="FILE.svg", help="draws the ratios")
    add("--redraw", type=Path, metavar="FILE.json", help="reads saved measurements instead")
    _add_model_flags(parser)
    options = parser.parse_intermixed_args(arguments)
    if bool(options.models) == bool(options.redraw):
        parser.error("give either models or --redraw")
    return options


def for_each_model(options: argparse.Namespace) -> list[argparse.Namespace]:
    """The options with one `model` each, and with the flags that the settings add for it."""
    each = [argparse.Namespace(**copy.deepcopy(vars(options)), model=m) for m in options.models]
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _add_model_flags(parser)
    text = options.settings.read_text("utf-8-sig", "surrogateescape") if options.settings else ""
    for number, line in enumerate(text.splitlines(), 1):
        place = f"{options.settings}:{number}"
        try:
            if not line.isprintable() and not "".join(line.split()).isprintable():
                raise ValueError("not UTF-8 text")
            if not (words := shlex.split(line, comments=True)):
                continue
            if unknown := parser.parse_known_args(words[1:])[1]:
                raise ValueError(f"'{unknown[0]}' is not a flag for one model")
        except (ValueError, argparse.ArgumentError) as error:
            raise Error(f"{place}: {error}", Status.BAD_DATA) from None
        matches = [one for one in each if _matches(one.model.name, words[0])]
        if not matches:
            print(f"ingot-benchmark: warning: {place}: no model is '{words[0]}'", file=sys.stderr)
        for one in matches:
            parser.parse_args(words[1:], one)
    for one in each:
        _command.read_compile_flags(one)
    return each


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatch.fnmatchcase(name, pattern)
