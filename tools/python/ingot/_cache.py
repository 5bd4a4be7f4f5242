"""Keeps compiled models, for any number of processes.

An entry is KEY.ingot, and KEY.json with a hash of each other file that the compiler read.
"""

import fcntl
import hashlib
import json
import os
import platform
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from . import _locate
from ._errors import Error, Status

DEFAULT_BYTES = 4 << 30
Opened = TypeVar("Opened")


def folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("INGOT_CACHE_DIR") or caches / "ingot").absolute() / "models"


def _limit() -> int:
    text = os.environ.get("INGOT_CACHE_BYTES", str(DEFAULT_BYTES))
    if not text.isdecimal():
        raise Error(f"INGOT_CACHE_BYTES must be a number, not '{text}'")
    return int(text)


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _processor() -> str:
    with open("/proc/cpuinfo") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")


def _key(content: str, arguments: Sequence[str]) -> str:
    compiler = _locate.compiler().stat()
    facts = [content, arguments, compiler.st_size, compiler.st_mtime_ns]
    text = json.dumps([*facts, platform.machine(), _processor()])
    return hashlib.sha256(text.encode()).hexdigest()


def _prerequisites(depfile: Path) -> list[Path]:
    """Those after the compiler itself."""
    lines = os.fsdecode(depfile.read_bytes()).split("\n\n")[0].split(" \\\n  ")[2:]
    return [Path(re.sub(r"\\(.)|\$(\$)", r"\1\2", line)) for line in lines]


def _open(artifact: Path, home: Path, load: Callable[[Path], Opened]) -> Opened | None:
    """Nothing if the entry is missing, damaged or out of date."""
    with suppress(OSError, ValueError, AttributeError, Error):
        others = json.loads(artifact.with_suffix(".json").read_bytes())
        if all(_hash(home / name) == digest for name, digest in others.items()):
            model = load(artifact)
            with suppress(OSError):
                artifact.touch()
            return model
    return None


def _evict(root: Path) -> None:
    """Keeps the entries that were used last."""
    room, entries = _limit(), []
    for artifact in root.glob("*.ingot"):
        with suppress(FileNotFoundError):
            entries.append((artifact.stat().st_mtime_ns, artifact.stat().st_size, artifact))
    for _, size, artifact in sorted(entries, reverse=True):
        if (room := room - size) < 0:
            for path in root.glob(f"{artifact.stem}.*"):
                path.unlink(missing_ok=True)


def cached(
    model: Path | bytes,
    arguments: Sequence[str],
    build: Callable[[Path, Sequence[str]], object],
    load: Callable[[Path], Opened],
) -> Opened | None:
    """`build` compiles the model to a path, with some more flags. None if nothing can be kept."""
    if os.environ.get("INGOT_CACHE_DIR") == "":
        return None
    try:
        content = hashlib.sha256(model).hexdigest() if isinstance(model, bytes) else _hash(model)
    except OSError as error:
        raise Error(f"cannot read '{model!s}': {error.strerror}", Status.SYSTEM_ERROR) from None
    artifact = folder() / f"{_key(content, arguments)}.ingot"
    home = model.parent if isinstance(model, Path) else artifact.parent
    if known := _open(artifact, home, load):
        return known

    # An artifact is native code, which no one else may be able to replace.
    with suppress(OSError):
        artifact.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not os.access(artifact.parent, os.W_OK):
        return None
    depfile, hashes = artifact.with_suffix(".d"), artifact.with_suffix(".json")
    with artifact.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if known := _open(artifact, home, load):
            return known
        for stale in (hashes, artifact):
            stale.unlink(missing_ok=True)
        build(artifact, [f"--depfile={depfile}"])
        others = {
            str(path.relative_to(home) if path.is_relative_to(home) else path): _hash(path)
            for path in _prerequisites(depfile)[1:]
        }
        hashes.write_text(json.dumps(others))
        depfile.unlink()
        opened = load(artifact)
    _evict(artifact.parent)
    return opened
