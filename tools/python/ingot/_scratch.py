"""Temporary folders that not even SIGKILL leaves behind."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

# Waits until no process holds the other end of its input. The path is an argument, never code.
_SWEEPER = ["/bin/sh", "-c", 'read -r line; exec rm -rf -- "$1"', "ingot-sweeper"]


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """If this process dies, the folder lasts until its children with `close_fds=False` end."""
    prefix = ".ingot-" if parent else "ingot-"
    with ExitStack() as stack, tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as name:
        folder = Path(name).absolute()
        # A system without a shell does without.
        with suppress(FileNotFoundError):
            sweeper = stack.enter_context(
                subprocess.Popen([*_SWEEPER, folder], stdin=subprocess.PIPE, start_new_session=True)
            )
            stack.callback(sweeper.kill)
            assert sweeper.stdin
            os.set_inheritable(sweeper.stdin.fileno(), True)
        yield folder
