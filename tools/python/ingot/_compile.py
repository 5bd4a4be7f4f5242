"""Calls ingot-compile."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import ArrayLike

from . import _locate
from ._cache import Opened, cached
from ._errors import CompileError, Error, Status
from ._kept import keep, recover
from ._model import Model
from ._scratch import scratch_folder


def _listed(values: ArrayLike) -> str:
    array = np.ravel(values)
    return ",".join(map(str, (array.astype(int) if array.dtype == bool else array).tolist()))


def run_compiler(arguments: Sequence[str | Path], stdout: int | None = None) -> str:
    """Returns what it printed, if `stdout` is a pipe."""
    try:
        done = subprocess.run(
            [_locate.compiler(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            errors="backslashreplace",
            close_fds=False,  # See scratch_folder.
        )
    except OSError as error:
        raise CompileError(f"cannot run the compiler: {error}", Status.SYSTEM_ERROR) from None
    if done.returncode:
        message = done.stderr.strip().removeprefix("ingot-compile: error: ")
        status = Status.INVALID_ARGUMENT if done.returncode == 2 else Status.BAD_DATA
        raise CompileError(message or f"ingot-compile ended with {done.returncode}", status)
    return done.stdout or ""


@contextmanager
def _progress(is_shown: bool) -> Iterator[list[str]]:
    """Gives the flags that make the compiler move a bar, if there is a terminal to show it on."""
    if not (is_shown and sys.stderr and sys.stderr.isatty()):
        yield []
        return
    from tqdm import tqdm

    def follow(stages: TextIO) -> None:
        shape = "ingot: {desc} |{bar}| {elapsed}"
        with stages, tqdm(total=4, bar_format=shape, leave=False) as bar:
            for number, stage in enumerate(stages):
                bar.n, bar.total = number, max(bar.total or 0, number + 1)
                bar.set_description_str(stage.strip())

    source, sink = os.pipe()
    os.set_inheritable(sink, True)
    threading.Thread(target=follow, args=[open(source)], daemon=True).start()  # noqa: SIM115
    try:
        yield [f"--stages-fd={sink}"]
    finally:
        os.close(sink)


def compile(
    model: str | os.PathLike[str] | bytes,
    output: str | os.PathLike[str] | None = None,
    *,
    target: str | Sequence[str] | None = None,
    cpu: str | Sequence[str] | None = None,
    precision: str | None = None,
    signature: str | None = None,
    entries: Mapping[str, str | os.PathLike[str] | None] | None = None,
    input_shapes: Mapping[str, Sequence[int | str]] | None = None,
    input_values: Mapping[str, ArrayLike] | None = None,
    dims: Mapping[str, int | str | Sequence[int]] | None = None,
    state: Mapping[str, str] | None = None,
    drop_outputs: Sequence[str] = (),
    stream: bool = False,
    parameters: Sequence[str] = (),
    taps: bool = False,
    cache: bool = False,
    flags: Sequence[str] = (),
) -> Model:
    """Compiles a model file, or its bytes, and loads the result. `output` also keeps that.

    The keywords are ingot-compile's flags, and `flags` passes any others as they are. A range of
    extents is a string, as in "1..512". With `cache`, the result is kept for later processes.
    """
    plain = {"target": target, "cpu": cpu, "precision": precision, "signature": signature}
    named: dict[str, Mapping[str, Any] | None] = {
        "input-shape": input_shapes,
        "input-value": input_values,
        "dim": dims,
        "state": state,
    }
    arguments = [f"--{flag}={_listed(value)}" for flag, value in plain.items() if value is not None]
    for flag, values in named.items():
        arguments += [f"--{flag}={name}={_listed(v)}" for name, v in (values or {}).items()]
    for name, file in (entries or {}).items():
        arguments.append(f"--entry={name}={Path(file).absolute()}" if file else f"--entry={name}")
    arguments += [f"--drop-output={name}" for name in drop_outputs]
    arguments += [f"--parameter={name}" for name in parameters]
    arguments += ["--stream"] * stream + ["--taps"] * taps
    arguments += flags
    # A relative path could start with "-" or "@", and be taken for a flag.
    source = model if isinstance(model, bytes) else Path(model).absolute()
    return _compile(source, arguments, cache, None if output is None else Path(output).absolute())


def _emit(
    source: Path | bytes,
    arguments: Sequence[str],
    load: Callable[[Path], Opened],
    cache: bool,
    output: Path | None = None,
) -> Opened:
    def build(artifact: Path, more: Sequence[str] = ()) -> None:
        with scratch_folder() as folder, _progress(is_shown=cache) as stages:
            path = folder / "model" if isinstance(source, bytes) else source
            if isinstance(source, bytes):
                path.write_bytes(source)
            run_compiler([path, "-o", artifact, *arguments, *more, *stages])

    if cache and output is None and (known := cached(source, arguments, build, load)):
        return known
    # A model stays open when its file is deleted.
    with scratch_folder() as folder:
        build(artifact := output or folder / "model.ingot")
        return load(artifact)


def _compile(
    source: Path | bytes, arguments: Sequence[str], cache: bool, output: Path | None = None
) -> Model:
    model = _emit(source, arguments, Model, cache, output)
    # Another machine compiles it for its own CPU.
    model._recipe = _recompile, (*keep(source), arguments)
    return model


def _recompile(content: bytes, path: Path | None, arguments: Sequence[str]) -> Model:
    return _compile(recover(content, path), arguments, cache=True)


def declared(source: Path | bytes, kind: str, signature: str | None = None) -> dict[str, Any]:
    """What --emit=json says of a file, which must be in the format `kind`."""
    flags = ["--emit=json", *([] if signature is None else [f"--signature={signature}"])]
    facts: dict[str, Any] = _emit(source, flags, lambda path: json.loads(path.read_bytes()), True)
    if facts["format"] != kind:
        other = "Interpreter" if kind == "onnx" else "InferenceSession"
        raise Error(f"the model's format is {facts['format']}, not {kind}: use ingot.{other}")
    return facts
