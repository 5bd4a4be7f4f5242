"""What the package's commands share."""

import argparse
import math
import signal
import sys
from collections.abc import Callable, Mapping, Sequence

from . import __version__
from ._errors import CompileError, Error, Status
from ._info import Tensor

# These mean what they do to ingot-compile. The first group describes the model, whatever runs it.
MODEL_FLAGS = ("--signature", "--input-shape", "--input-value", "--dim")
TARGET_FLAGS = ("--target", "--cpu", "--gpu", "--precision", "--cxx", "--cxx-flag")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"takes a positive whole number, not '{text}'")
    return int(text)


def amount(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"takes a positive number, not '{text}'")
    return float(text)


def _extent(text: str) -> tuple[str, int]:
    name, _, extent = text.rpartition("=")
    if not name or not extent.isdecimal():
        raise argparse.ArgumentTypeError(f"takes NAME=128, not '{text}'")
    return name, int(extent)


def add_size_flag(parser: argparse.ArgumentParser) -> None:
    text = "the extent of an open dimension in random inputs"
    parser.add_argument(
        "--at", type=_extent, action="append", default=[], metavar="NAME=N", help=text
    )


def inputs_at(inputs: Sequence[Tensor], dims: Mapping[str, int]) -> list[Tensor]:
    """With the extents of --at, which must name each open dimension and no other."""
    pairs = (pair for x in inputs if x.formulas for pair in zip(x.formulas, x.shape, strict=True))
    names = dict.fromkeys(name for name, extent in pairs if extent < 0)
    if unknown := [name for name in dims if name not in names]:
        raise Error(f"--at: the open dimensions are {list(names)}, not '{unknown[0]}'")
    if missing := [f"--at {name}=N" for name in names if name not in dims]:
        raise Error(f"the model has open dimensions: add {' '.join(missing)}")
    return [tensor.at(dims) for tensor in inputs]


def make_parser(name: str, description: str, epilog: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        name, description=description, epilog=epilog, allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"{name} {__version__}")
    return parser


def add_compile_flags(parser: argparse.ArgumentParser, flags: Sequence[str]) -> None:
    group = parser.add_argument_group("as for ingot-compile")
    for flag in flags:
        group.add_argument(flag, dest=flag, action="append", default=[], metavar="VALUE")


def given_flags(options: argparse.Namespace, flags: Sequence[str]) -> list[str]:
    return [f"{flag}={value}" for flag in flags for value in vars(options)[flag]]


def read_compile_flags(options: argparse.Namespace) -> None:
    """Adds what a comparison with another engine must know of them."""
    given = vars(options)
    options.signature = next(reversed(given["--signature"]), None)
    options.values = dict(value.rpartition("=")[::2] for value in given["--input-value"])
    options.is_half = "fp16" in given["--precision"]


def printable(text: str) -> str:
    """Names from a model must not drive the terminal, or end a line of a file."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def exit_status(name: str, work: Callable[[], bool]) -> int:
    """Runs a command's work. SIGTERM interrupts it as Ctrl-C does, so that it can tidy up."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return 0 if work() else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (Error, OSError) as error:
        lines = f"{name}: error: {error}".split("\n")
        print(*map(printable, lines), sep="\n", file=sys.stderr)
        is_usage = isinstance(error, CompileError) and error.status == Status.INVALID_ARGUMENT
        return 2 if is_usage else 1
    finally:
        signal.signal(signal.SIGTERM, previous)
