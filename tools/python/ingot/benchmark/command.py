"""Compiles every model, and then, on a quiet machine, races them one by one."""

import argparse
import importlib.metadata
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from .. import __version__
from .._command import exit_status, given_flags, printable
from .._errors import CompileError, Error, Status
from .._outputs import check_output, write_atomically
from .._scratch import scratch_folder
from ..verify.engines import Worker
from . import chart, machine, table
from .artifact import Artifact
from .options import COMPILE_FLAGS, for_each_model, parse
from .peers import PEERS
from .race import Contest
from .results import ModelResult, Results, read


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def _installed_peers(wanted: Sequence[str] | None) -> dict[str, str]:
    """Their versions."""
    found = {}
    for name, peer in PEERS.items():
        if name in (wanted or PEERS):
            with suppress(importlib.metadata.PackageNotFoundError):
                found[name] = importlib.metadata.version(peer.package)
            if wanted and name not in found:
                raise Error(f"{peer.title} is not installed: pip install {peer.package}")
    return found


def _compile_all(
    each: Sequence[argparse.Namespace], folder: Path, jobs: int
) -> list[Artifact | Error]:
    def compile_one(number: int, one: argparse.Namespace) -> Artifact | Error:
        _say(f"compiling {number}/{len(each)} {one.model.name}")
        try:
            sizes = [f"--typical={name}={extent}" for name, extent in dict(one.at).items()]
            flags = [*given_flags(one, COMPILE_FLAGS), *sizes]
            return Artifact(one.model, folder / f"{number}.ingot", flags)
        except CompileError as error:
            if error.status == Status.INVALID_ARGUMENT:
                raise
            return error

    with ThreadPoolExecutor(jobs) as pool:
        return list(pool.map(compile_one, range(1, len(each) + 1), each))


def _measure(options: argparse.Namespace, stack: ExitStack) -> Results:
    each, peers = for_each_model(options), _installed_peers(options.peers)
    folder = stack.enter_context(scratch_folder())
    workers = {name: stack.enter_context(closing(Worker())) for name in PEERS}
    versions = {"Ingot": __version__} | {PEERS[name].title: peers[name] for name in peers}
    results = Results(
        machine.describe(), versions, options.threads, options.rounds, options.seconds, options.jobs
    )
    artifacts = _compile_all(each, folder, options.jobs)
    for number, (one, artifact) in enumerate(zip(each, artifacts, strict=True), 1):
        result = ModelResult(one.model.name, given_flags(one, COMPILE_FLAGS))
        try:
            if isinstance(artifact, Error):
                raise artifact
            Contest(one, artifact, workers, list(peers)).measure(result)
            if result.device == "CPU" and not results.peak:
                flags = given_flags(one, ["--cpu"])
                results.peak = machine.measure_peak(folder, flags)
                versions["built with"] = machine.compiler_version(artifact.path) or "C++"
        except Error as error:
            result.failure = str(error)
        ratios = [f"{race.ratio:.2f}" if race.ratio else "no peer" for race in result.races]
        _say(f"racing {number}/{len(each)} {result.name}: {result.failure or ', '.join(ratios)}")
        results.models.append(result)
        if options.json:
            write_atomically(options.json, results.to_json())
    return results


def _benchmark(options: argparse.Namespace) -> bool:
    taken = [*options.models, *filter(None, [options.settings, options.redraw])]
    # Each file, how it is made, and how one that was made so starts.
    files = [
        (options.json, Results.to_json, r'\{\s*"format": "ingot-benchmark '),
        (options.markdown, table.markdown, table.START),
        (options.chart, chart.svg, r"<svg .*\n<title>Ingot's speed "),
    ]
    for path, _, own_start in files:
        if path:
            check_output(path, taken, own_start)
            taken.append(path)
    with ExitStack() as stack:
        results = read(options.redraw) if options.redraw else _measure(options, stack)
    for path, render, _ in files:
        if path:
            write_atomically(path, render(results))
    print(table.markdown(results), end="")
    return len(results.measured) == len(results.models)


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    return exit_status("ingot-benchmark", lambda: _benchmark(options))
