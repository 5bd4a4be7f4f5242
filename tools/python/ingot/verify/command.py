"""Compares the outputs, and then, if they differ, every operator's."""

import argparse
import dataclasses
import functools
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from .._arrays import in_model_order, model_shapes
from .._command import exit_status, inputs_at, printable
from .._compile import compile
from .._errors import Error, Status
from .._info import Array, Tensor, Variant
from .._model import Model
from . import litert, ort
from .engines import Job, Results, run_apart, run_ingot, usual_reference
from .options import parse
from .rules import Rule, Verdict


def _say(line: str) -> None:
    print(printable(line), flush=True)


def _read_steps(path: Path, inputs: Sequence[Tensor], has_step_axis: bool) -> list[list[Array]]:
    try:
        with path.open("rb") as file:
            if file.peek().startswith(np.lib.format.MAGIC_PREFIX):
                named = {"arr_0": np.lib.format.read_array(file)}
            else:
                named = dict(np.lib.npyio.NpzFile(file))
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(
            f"{path}: not a readable .npz file (numpy.savez writes one): {error}", Status.BAD_DATA
        ) from None
    places = {f"arr_{i}": tensor.name for i, tensor in enumerate(inputs)}
    if len(named) == len(inputs) == 1:
        places = dict.fromkeys(named, inputs[0].name)
    arrays = in_model_order(inputs, (), {places.get(k, k): array for k, array in named.items()})
    if not has_step_axis:
        return [arrays]
    counts = {array.shape[:1] for array in arrays}
    if len(counts) != 1 or counts & {(), (0,)}:
        raise Error("--steps needs arrays whose first axes count the same steps")
    return [[np.asarray(array) for array in step] for step in zip(*arrays, strict=True)]


class _Check:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.compile = functools.cache(self._compile)
        self.compile(taps=False)
        self.against = options.against or usual_reference(options.model)

    def _compile(self, taps: bool, is_reference: bool = False) -> Model:
        flags = ["--target=reference"] if is_reference else self.options.target_flags
        return compile(self.options.model, taps=taps, flags=self.options.model_flags + flags)

    def jobs(self) -> Iterator[Job]:
        """One for the given inputs, or else one for each compiled shape."""
        options, model = self.options, self.compile(taps=False)
        generator = np.random.default_rng(options.seed)
        for inputs in dict.fromkeys(variant.inputs for variant in model.variants):
            if options.inputs:
                steps = _read_steps(options.inputs, inputs, options.steps)
            else:
                sized = inputs_at(inputs, dict(options.at))
                steps = [[x.random(generator) for x in sized] for _ in range(options.runs)]
            variant = _variant_for(model, steps[0])
            shapes = model_shapes([variant], [array.shape for array in steps[0]])
            steps = [[a.reshape(s) for a, s in zip(step, shapes, strict=True)] for step in steps]
            given = zip(variant.inputs, shapes, strict=True)
            yield Job(
                options.model,
                options.signature,
                [dataclasses.replace(tensor, shape=shape) for tensor, shape in given],
                variant.outputs,
                options.values,
                steps,
            )
            if options.inputs:
                return

    def run(self, job: Job) -> tuple[Results, Results, Rule]:
        options = self.options
        got = run_ingot(
            job, self.compile(taps=bool(job.taps)), threads=options.threads, device=options.device
        )
        want = self.run_reference(job)
        return got, want, Rule(want.is_mixed, options.is_half, options.tolerance)

    def run_reference(self, job: Job) -> Results:
        if self.against == "reference":
            return run_ingot(job, self.compile(taps=bool(job.taps), is_reference=True))
        return run_apart(litert.run if self.against == "litert" else ort.run, job)

    def nudged_references(self, job: Job) -> Callable[[], Iterator[Results]]:
        """Each runs only when it is first needed."""

        @functools.cache
        def run(seed: int) -> Results:
            generator = np.random.default_rng(seed)
            steps = [[_nudge(array, generator) for array in step] for step in job.steps]
            return self.run_reference(dataclasses.replace(job, steps=steps))

        return lambda: map(run, range(3))

    def compare_outputs(self, job: Job) -> bool:
        got, want, rule = self.run(job)
        shapes = ", ".join(str(tensor.shape) for tensor in job.inputs)
        _say(f"{got.engine} against {want.engine}; steps: {len(job.steps)}; inputs: {shapes}")
        agrees, nudged = True, self.nudged_references(job)
        for i, tensor in enumerate(job.outputs):
            others = (_stack(each.outputs, i) for each in nudged())
            verdict = rule.judge(tensor, _stack(got.outputs, i), _stack(want.outputs, i), others)
            _report(f"output '{tensor.name}'", verdict)
            agrees &= verdict.agrees
        return agrees

    def compare_operators(self, job: Job) -> bool:
        taps = _variant_for(self.compile(taps=True), job.steps[0]).taps
        job = dataclasses.replace(job, taps=taps)
        (got, want, rule), nudged = self.run(job), self.nudged_references(job)
        if taps and all(array is None for array in want.taps[0]):
            raise Error(f"{want.engine} cannot show single operators: use --against=reference")
        # State can carry a late operator's error to an early one, so earlier steps come first.
        faults = []
        for i, tap in enumerate(taps):
            if want.taps[0][i] is None:
                continue
            ours, theirs = _stack(got.taps, i), _stack(want.taps, i)
            verdict = rule.judge(tap, ours, theirs, (_stack(each.taps, i) for each in nudged()))
            if self.options.all:
                _report(tap.operators, verdict)
            if not verdict.agrees:
                steps = range(1, len(ours) + 1)
                step = next(n for n in steps if not rule.judge(tap, ours[:n], theirs[:n]).agrees)
                faults.append((step - 1, i, verdict.text))
        if faults:
            step, i, text = min(faults)
            _say(f"The first operator that differs is {taps[i].operators}, in step {step}:")
            _say(f"  '{taps[i].name}' {taps[i].dtype} {taps[i].shape}: {text}")
        return not faults


def _nudge(array: Array, generator: np.random.Generator) -> Array:
    """Moves half of the floats to their neighbours. Whole numbers may be counts, and stay."""
    if array.dtype.kind != "f":
        return array
    stays = (generator.random(array.shape) < 0.5) | (array == np.trunc(array))
    return np.where(stays, array, np.nextafter(array, np.zeros_like(array)))


def _stack(steps: Sequence[Sequence[Array | None]], index: int) -> Array:
    """Results whose sizes follow the data count as one step."""
    arrays = [np.asarray(step[index]) for step in steps]
    is_ragged = len({array.shape for array in arrays}) > 1
    return np.concatenate(arrays, axis=None)[None] if is_ragged else np.stack(arrays)


def _report(subject: str, verdict: Verdict) -> None:
    _say(f"  {'ok     ' if verdict.agrees else 'DIFFERS'} {subject}: {verdict.text}")


def _variant_for(model: Model, arrays: Sequence[Array]) -> Variant:
    shapes = model_shapes(model.variants, [array.shape for array in arrays])
    offered = [[tensor.shape for tensor in variant.inputs] for variant in model.variants]
    for variant, own in zip(model.variants, offered, strict=True):
        if list(map(len, own)) == list(map(len, shapes)) and all(
            a in (b, -1) for a, b in zip(sum(own, ()), sum(shapes, ()), strict=True)
        ):
            return variant
    raise Error(f"the inputs have the shapes {shapes}, and the model takes {offered[0]}")


def _verify(options: argparse.Namespace) -> bool:
    check, agrees = _Check(options), True
    for job in check.jobs():
        outputs_agree = check.compare_outputs(job)
        agrees &= outputs_agree
        # The compiler makes no taps in a model that is written in its dialect.
        if (outputs_agree and not options.all) or options.model.suffix == ".mlir":
            continue
        operators_agree = check.compare_operators(job)
        if operators_agree and not outputs_agree:
            _say("With taps no operator differs: suspect fusion or memory reuse.")
        agrees &= operators_agree
    _say("The results agree." if agrees else "The results differ.")
    return agrees


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse(arguments)
    return exit_status("ingot-verify", lambda: _verify(options))
