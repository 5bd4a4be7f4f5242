"""Checks and measures one model."""

import argparse
import time
from collections.abc import Mapping, Sequence

import numpy as np

from .._command import inputs_at
from .._errors import Error, Status
from .._info import Array
from .._model import Model
from ..verify import litert, ort
from ..verify.engines import Job, Results, Worker, run_ingot, usual_reference
from ..verify.rules import Rule
from . import peers
from .artifact import Artifact
from .results import ModelResult, PeerTimes, Race

# How much further from the reference than the format's own engine another may be.
_SLACK = 0.05
# Idle thread pools spin for a while, on the cores that the next engine needs.
_SETTLE_SECONDS = 0.05


def distance(got: Sequence[Array], want: Sequence[Array], job: Job) -> float:
    """The largest relative error of any output, in the L2 norm and at most 1."""
    if [array.size for array in got] != [array.size for array in want]:
        return 1
    worst = 0.0
    for tensor, *pair in zip(job.outputs, got, want, strict=True):
        ours, theirs = (np.ravel(a).astype(np.float64) - tensor.zero_point for a in pair)
        finite = np.isfinite(theirs)
        if error := float(np.linalg.norm(ours[finite] - theirs[finite])):
            size = float(np.linalg.norm(theirs[finite]))
            worst = max(worst, error / size if error < size else 1)
    return worst


class Contest:
    def __init__(
        self,
        options: argparse.Namespace,
        artifact: Artifact,
        workers: Mapping[str, Worker],
        entrants: Sequence[str],
    ) -> None:
        self.options, self.artifact, self.workers = options, artifact, workers
        self.own_engine = usual_reference(options.model)
        self.entrants = [name for name in entrants if self.own_engine in peers.PEERS[name].formats]
        if self.own_engine not in workers:
            raise Error("only TFLite and .onnx models have peers", Status.UNSUPPORTED)
        model, generator = Model(artifact.path), np.random.default_rng(0)
        if len({variant.inputs for variant in model.variants}) > 1:
            raise Error("a race needs inputs of one shape")
        sized = inputs_at(model.inputs, dict(options.at))
        inputs = [tensor.random(generator) for tensor in sized]
        self.job = Job(
            options.model, options.signature, sized, model.outputs, options.values, [inputs]
        )
        self.reference = self._check(model)
        self.want = self.reference.outputs[0]
        inputs_file = artifact.path.with_suffix(".npz")
        np.savez(inputs_file, *inputs)
        self.run_flags = [f"--inputs={inputs_file}"] if inputs else []
        self.run_flags += [f"--device={options.device}"] if options.device else []

    def _check(self, model: Model) -> Results:
        """Returns the reference's results."""
        options, engine = self.options, litert.run if self.own_engine == "litert" else ort.run
        try:
            want = self.workers[self.own_engine].call(engine, self.job)
        except Error as error:
            raise Error(f"the reference cannot run it: {error}", error.status) from None
        rule = Rule(want.is_mixed, options.is_half, options.tolerance)
        for threads in options.threads:
            got = run_ingot(self.job, model, threads=threads, device=options.device).outputs[0]
            for tensor, ours, theirs in zip(model.outputs, got, want.outputs[0], strict=True):
                if not (verdict := rule.judge(tensor, ours, theirs)).agrees:
                    raise Error(f"output '{tensor.name}' differs: {verdict.text}", Status.BAD_DATA)
        return want

    def measure(self, result: ModelResult) -> None:
        artifact, flags = self.artifact, [*self.run_flags, f"--threads={self.options.threads[0]}"]
        result.checked_against = self.reference.engine if self.reference.is_stand_in else ""
        result.compile_seconds = artifact.compile_seconds
        result.multiply_adds = artifact.multiply_adds
        result.peak_memory_bytes = artifact.peak_memory_bytes(flags)
        result.first_result_ms = min(artifact.first_result_ms(flags) for _ in range(2))
        result.races = [self._race(threads, result) for threads in self.options.threads]

    def _start_peers(self, race: Race) -> None:
        for name in self.entrants:
            try:
                outputs = self.workers[name].call(peers.start, name, self.job, race.threads)
                race.peers[name] = PeerTimes([], [], distance(outputs, self.want, self.job))
            except Error as error:
                race.left_out[name] = f"cannot run it: {error}"
        # The format's own engine always races: its result is what the model's users get today.
        own = race.peers.get(self.own_engine)
        for name, times in list(race.peers.items()):
            if times is not own and times.error > _SLACK + (own.error if own else 0):
                race.left_out[name] = f"is off by {race.peers.pop(name).error:.0%}"

    def _race(self, threads: int, result: ModelResult) -> Race:
        race, seconds = Race(threads), self.options.seconds
        pause = _SETTLE_SECONDS if threads > 1 else 0
        self._start_peers(race)
        for _ in range(self.options.rounds):
            time.sleep(pause)
            ours = self.artifact.bench(seconds, [*self.run_flags, f"--threads={threads}"])
            result.variant, result.device = ours["variant"], ours["device"]
            race.rounds_us.append(ours["median_us"])
            for name, times in list(race.peers.items()):
                try:
                    whole, empty = self.workers[name].call(peers.measure, seconds)
                    times.rounds_us.append(whole)
                    times.empty_us.append(empty)
                except Error as error:
                    race.left_out[name] = f"cannot run it again: {error}"
                    del race.peers[name]
                time.sleep(pause)
        return race
