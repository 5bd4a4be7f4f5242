"""Finds the compiler and the runtime."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from ._errors import Error, Status


def _prefixes() -> Iterator[Path]:
    if chosen := os.environ.get("INGOT_PREFIX"):
        yield Path(chosen)
        return
    folder = Path(__file__).absolute().parents[1]
    # Where a wheel's other files are: in its environment, or with `pip --target` beside it.
    if folder.match("lib*/python3*/*-packages"):
        yield folder.parents[2]
    if (folder / "bin").is_dir():
        yield folder
    if folder.match("share/ingot/python"):
        yield folder.parents[2]
    if folder.match("tools/python"):
        yield folder.parents[1] / "build"
    for name in ("ingot-compile", "ingot-run"):
        if program := shutil.which(name):
            yield Path(program).resolve().parents[1]


def _find(name: str, *folders: str) -> Path:
    for prefix in _prefixes():
        for folder in folders:
            for path in prefix.glob(f"{folder}/{name}"):
                return path.absolute()
    raise Error(
        f"cannot find {name}: put Ingot's bin folder on PATH, "
        "or set INGOT_PREFIX to its installation or build folder",
        Status.SYSTEM_ERROR,
    )


def compiler() -> Path:
    return _find("ingot-compile", "bin")


def runner() -> Path:
    return _find("ingot-run", "bin")


def runtime() -> Path:
    return _find("libingot_runtime.so.0", "lib", "lib64", "lib/*-linux-*")
