"""Calls the command-line tools as a user would."""

import os
import re
import shlex
import subprocess
import sys
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from models.tflite.net import Array

ROOT = Path(__file__).resolve().parents[2]
_PYTHON_COMMANDS = ("ingot-verify", "ingot-tune", "ingot-benchmark")
# Those for users, as opposed to the compiler's developers.
COMMANDS = ("ingot-compile", "ingot-run", *_PYTHON_COMMANDS)
# Only there to end a hang.
_TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Tools:
    """Runs commands in one test's own folder, with Ingot's tools taken from `binaries`."""

    binaries: Path
    folder: Path
    device: str
    model: str = "model.tflite"

    def call(
        self,
        *command: str | Path,
        status: int | tuple[int, ...] = 0,
        env: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Fails the test unless the command exits with `status`, or with one of several."""
        words = [
            str(self.binaries / word if str(word).startswith("ingot-") else word)
            for word in command
        ]
        if command[0] in _PYTHON_COMMANDS:
            words.insert(0, sys.executable)
        # OpenCL's caches go into the build folder, not the user's home.
        cache = {"XDG_CACHE_HOME": str(self.binaries.parent / "test/cache")}
        result = subprocess.run(
            words,
            cwd=self.folder,
            env={**os.environ, **cache, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
        if result.returncode not in np.atleast_1d(status):
            pytest.fail(
                f"cd {self.folder} && {shlex.join(words)}\n"
                f"exited with {result.returncode}, not {status}:\n{result.stderr[:6000]}",
                pytrace=False,
            )
        return result

    def flags(self, command: str) -> set[str]:
        """Those that its help lists, but for LLVM's other forms of help."""
        text = self.call(command, "--help").stdout
        listed = re.findall(r"^  (?:-[-\w]+, )?-[-\w]+", text, re.MULTILINE)
        return {f for f in re.findall(r"-[-\w]+", " ".join(listed)) if not f.startswith("--help-")}

    def write_model(self, content: bytes) -> None:
        (self.folder / self.model).write_bytes(content)

    def compile(self, *flags: str, status: int = 0) -> str:
        """Compiles the model to model.ingot, and returns the messages."""
        command = ["ingot-compile", self.model, "-o", "model.ingot", *flags]
        return self.call(*command, status=status).stderr

    def run(
        self,
        inputs: Sequence[Array],
        *flags: str,
        under: Sequence[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> list[Array]:
        """Runs model.ingot once for each step, and returns the outputs in model order."""
        np.savez(self.folder / "in.npz", *inputs)
        files = ["--inputs", "in.npz", "--outputs", "out.npz"]
        self.call(*under, "ingot-run", "model.ingot", *files, "--steps", *flags, env=env)
        # By place, not by name: a model may list one tensor twice.
        with zipfile.ZipFile(self.folder / "out.npz") as archive:
            return [np.lib.format.read_array(archive.open(entry)) for entry in archive.infolist()]

    def run_on_mock(
        self, inputs: Sequence[Array], prelude: str, fp_config: int | None = None, name: str = ""
    ) -> list[Array]:
        """As `run`, through test/runtime/support/MockOpenCl.h."""
        library = self.binaries.parent / "test/runtime/libingot_mock_opencl.so"
        env = {"MOCK_PRELUDE": prelude}
        if fp_config is not None:
            env["MOCK_SINGLE_FP_CONFIG"] = str(fp_config)
        if name:
            env["MOCK_DEVICE_NAME"] = name
        flags = f"--device={self.device}", f"--opencl-library={library}", "--cache-dir="
        return self.run(inputs, *flags, env=env)

    def files(self) -> set[str]:
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}
