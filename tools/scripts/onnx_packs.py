"""Runs many small ONNX models through Ingot as one, since each C++ compilation takes a second."""

import re
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper

Array = NDArray[Any]
# Only there to end a hang.
_TIMEOUT_SECONDS = 900


class Verdict(StrEnum):
    PASS = "pass"
    # Outside the case's own tolerance for some element, but right by docs/numerics.md.
    CLOSE = "close"
    # Of the right type and shape. The case holds another generator's random numbers.
    RANDOM = "random"
    REFUSED = "refused"
    WRONG = "wrong"
    CRASH = "crash"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    reason: str = ""


@dataclass(frozen=True)
class Case:
    """A model, with an array for each of its inputs and outputs."""

    name: str
    model: onnx.ModelProto
    inputs: Sequence[Array]
    expected: Sequence[Array]
    rtol: float = 0
    atol: float = 0
    # For a quantised model, the relative error in the L2 norm that is still right.
    l2: float = 0
    is_random: bool = False


def pack(cases: Sequence[Case]) -> onnx.ModelProto:
    """Makes each case a local function, in which it keeps its own names and opsets."""
    model = helper.make_model(helper.make_graph([], "pack", [], []))
    model.opset_import.append(helper.make_opsetid("cases", 1))
    for number, case in enumerate(cases):
        graph, name = case.model.graph, f"case{number}"
        constants = [helper.make_node("Constant", [], [t.name], value=t) for t in graph.initializer]
        model.functions.extend(case.model.functions)
        model.functions.append(
            helper.make_function(
                "cases",
                name,
                [port.name for port in graph.input],
                [port.name for port in graph.output],
                [*constants, *graph.node],
                case.model.opset_import,
            )
        )
        call = model.graph.node.add(op_type=name, domain="cases")
        for names, ports, outer, side in (
            (call.input, graph.input, model.graph.input, "x"),
            (call.output, graph.output, model.graph.output, "y"),
        ):
            for place, port in enumerate(ports):
                names.append(f"{name}_{side}{place}")
                outer.add(name=names[-1], type=port.type)
    return model


def judge(case: Case, results: Sequence[Array]) -> Outcome:
    outcome = Outcome(Verdict.PASS)
    for place, (got, want) in enumerate(zip(results, case.expected, strict=True)):
        share = {"float16": 2.0**-9, "bfloat16": 2.0**-6}.get(want.dtype.name, 1e-4)
        if want.dtype.name == "bfloat16":
            want = want.astype(np.float32)  # As ingot-run saves it.
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            found = f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
            return Outcome(Verdict.WRONG, f"output {place} is {found}")
        if case.is_random and not np.array_equal(got, want):
            outcome = Outcome(Verdict.RANDOM, "it draws other numbers")
            continue
        if case.l2 and np.linalg.norm(got - want.astype(float)) <= case.l2 * np.linalg.norm(want):
            continue
        if want.dtype.kind != "f":
            if wrong := np.count_nonzero(got != want):
                return Outcome(Verdict.WRONG, f"output {place} has {wrong} wrong elements")
            continue
        got, want = got.astype(np.float64), want.astype(np.float64)
        if np.allclose(got, want, case.rtol, case.atol, equal_nan=True):
            continue
        peak = np.abs(want[np.isfinite(want)]).max(initial=0)
        differs = ~np.isclose(got, want, 0, 0, equal_nan=True)
        error = np.abs(got[differs] - want[differs]).max()
        reason = f"output {place} is off by {error:.2g}, and its peak is {peak:.2g}"
        if not error <= share * peak:
            return Outcome(Verdict.WRONG, reason)
        outcome = Outcome(Verdict.CLOSE, reason)
    return outcome


@dataclass(frozen=True)
class Runner:
    """Compiles and runs cases with the tools in `binaries`."""

    binaries: Path
    compile_flags: Sequence[str] = ()
    run_flags: Sequence[str] = ()
    environment: Mapping[str, str] | None = field(default=None, repr=False)

    def refusal(self, case: Case) -> Outcome | None:
        """Only imports the case's own model. None if that succeeds."""
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(case.model, Path(folder, "model.onnx"))
            done = self._call(folder, "ingot-translate", "--import-onnx", "model.onnx")
        reason = re.search(r"error: (.*(\n  .*)*)", done.stderr)
        if done.returncode == 1 and reason:
            return Outcome(Verdict.REFUSED, " ".join(reason[1].split()))
        return _crash(done) if done.returncode else None

    def run(self, cases: Sequence[Case]) -> Iterator[Outcome]:
        """An outcome for each case. A pack that fails is halved until the culprit is alone."""
        results = self._results(cases)
        if not isinstance(results, Outcome):
            for case in cases:
                yield judge(case, [next(results) for _ in case.expected])
        elif len(cases) == 1:
            yield self.refusal(cases[0]) or results
        else:
            yield from self.run(cases[: len(cases) // 2])
            yield from self.run(cases[len(cases) // 2 :])

    def _results(self, cases: Sequence[Case]) -> Iterator[Array] | Outcome:
        with tempfile.TemporaryDirectory() as folder:
            onnx.save(pack(cases), Path(folder, "model.onnx"))
            np.savez(Path(folder, "in.npz"), *(x for case in cases for x in case.inputs))
            files = ["--inputs", "in.npz", "--outputs", "out.npz"]
            for command in (
                ["ingot-compile", "model.onnx", "-o", "model.ingot", *self.compile_flags],
                ["ingot-run", "model.ingot", *files, *self.run_flags],
            ):
                if (done := self._call(folder, *command)).returncode:
                    return _crash(done)
            with zipfile.ZipFile(Path(folder, "out.npz")) as archive:
                entries = archive.infolist()
                return iter([np.lib.format.read_array(archive.open(entry)) for entry in entries])

    def _call(self, folder: str, tool: str, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [str(self.binaries / tool), *words],
            cwd=folder,
            env=self.environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )


def _crash(done: subprocess.CompletedProcess[str]) -> Outcome:
    tool = Path(done.args[0]).name
    return Outcome(Verdict.CRASH, f"{tool} ended with {done.returncode}: {done.stderr[:300]}")
