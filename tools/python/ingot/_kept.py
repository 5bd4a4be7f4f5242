"""Files that are read only if what was made of them is pickled."""

import os
import weakref
from pathlib import Path
from typing import Any

from ._errors import Error, Status


class KeptFile:
    """Pickles as the file's bytes. It holds the file open, so that may be deleted or replaced."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._descriptor = path, os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._facts = self._look()

    def _look(self) -> tuple[int, int]:
        facts = os.fstat(self._descriptor)
        return facts.st_size, facts.st_mtime_ns

    def __reduce__(self) -> tuple[Any, ...]:
        if self._look() != self._facts:
            raise Error(f"'{self._path}' has changed since it was read", Status.BAD_DATA)
        return bytes, (Path(f"/proc/self/fd/{self._descriptor}").read_bytes(),)


def keep(source: Path | bytes) -> tuple[KeptFile | bytes, Path | None]:
    """What `recover` takes, once it has been pickled."""
    return (source, None) if isinstance(source, bytes) else (KeptFile(source), source)


def recover(content: bytes, path: Path | None) -> Path | bytes:
    """The path, beside which any external weights lie, if this machine has the same file there."""
    return path if path and path.is_file() and path.read_bytes() == content else content
