"""Runs the backend node tests of the onnx package, and says how each one ends.

Inputs that name axes or size tables become constants. All others stay inputs, so generated code is
what runs, and finds the sizes that they give.
"""

import argparse
import os
import pickle
import re
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from onnx_packs import Case, Outcome, Runner, Verdict

ROOT = Path(__file__).resolve().parents[2]
PACK_SIZE = 100

# The inputs that an operator needs to know at compile time.
SHAPE_INPUTS = {
    operator: places
    for places, operators in {
        (0,): "BlackmanWindow HammingWindow HannWindow",
        (0, 1): "Loop",
        (0, 1, 2, 3, 4): "MelWeightMatrix",
        (1,): "AffineGrid ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean "
        "ReduceMin ReduceProd ReduceSum ReduceSumSquare SplitToSequence Squeeze Unpack Unsqueeze "
        "Upsample",
        (2,): "MaxUnpool",
        (3,): "Pad",
        (1, 2): "Col2Im DFT Dropout",
        (1, 2, 3): "Resize",
        (1, 3): "STFT",
        (3, 4): "Slice",
    }.items()
    for operator in operators.split()
}
# How many of an operator's first inputs have elements that matter, where that is not all.
VALUE_INPUTS = {"Shape": 0, "Size": 0, "EyeLike": 0, "CastLike": 1}


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    """Each node comes after those of its own graphs."""
    for node in graph.node:
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)
        yield node


def shape_giving(graph: onnx.GraphProto) -> set[str]:
    """The names of the tensors on whose elements some shape depends."""
    names: set[str] = set()
    for node in reversed(list(all_nodes(graph))):
        places = SHAPE_INPUTS.get(node.op_type, ())
        names.update(name for place, name in enumerate(node.input) if name and place in places)
        if names.intersection(node.output):
            names.update(filter(None, node.input[: VALUE_INPUTS.get(node.op_type)]))
            names.update(port.name for attribute in node.attribute for port in attribute.g.output)
    return names


def as_array(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic | float | int) else value


def as_case(test: Any) -> Case:
    [(inputs, outputs)] = test.data_sets
    graph = test.model.graph
    bound, ports, arrays = shape_giving(graph), [], []
    for port, array in zip(graph.input, map(as_array, inputs), strict=True):
        if port.name in bound and isinstance(array, np.ndarray):
            graph.initializer.append(numpy_helper.from_array(array, port.name))
            continue
        if port.type.HasField("tensor_type"):
            element = port.type.tensor_type.elem_type
            port.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, array.shape))
        ports.append(port)
        arrays.append(array)
    graph.ClearField("input")
    graph.input.extend(ports)
    expected = [as_array(output) for output in outputs]
    name = test.name.removeprefix("test_")
    is_random = re.match("bernoulli|random|multinomial|training_dropout(?!_zero)", name) is not None
    return Case(name, test.model, arrays, expected, test.rtol, test.atol, is_random=is_random)


def load_cases(cache: Path) -> list[Case]:
    """The package takes long to make its tests, so they are kept in the folder `cache`."""
    path = cache / f"onnx-{onnx.__version__}-node-tests.pickle"
    if not path.exists():
        from onnx.backend.test.loader import load_model_tests

        with warnings.catch_warnings(action="ignore"):
            content = pickle.dumps(load_model_tests(kind="node"))
        cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(content)
        partial.replace(path)
    return [as_case(test) for test in pickle.loads(path.read_bytes())]


def classify(cases: Sequence[Case], runner: Runner, jobs: int = 1) -> dict[str, Outcome]:
    with ThreadPoolExecutor(jobs) as pool:
        refusals = zip(cases, pool.map(runner.refusal, cases), strict=True)
        outcomes = {case.name: refusal for case, refusal in refusals if refusal}
        accepted = [case for case in cases if case.name not in outcomes]
        packs = [accepted[i : i + PACK_SIZE] for i in range(0, len(accepted), PACK_SIZE)]
        for pack, found in zip(packs, pool.map(lambda p: list(runner.run(p)), packs), strict=True):
            outcomes.update(zip((case.name for case in pack), found, strict=True))
    return {case.name: outcomes[case.name] for case in cases}


def by_operator(cases: Sequence[Case]) -> dict[str, list[Case]]:
    """An expanded test counts for the operator that it spells out."""
    by_name, groups = {case.name: case for case in cases}, defaultdict(list)
    for case in cases:
        whole = by_name.get(case.name.partition("_expanded")[0], case)
        groups[whole.model.graph.node[-1].op_type].append(case)
    return dict(sorted(groups.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("filter", nargs="?", default="", help="a regular expression for the names")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin", help="where the tools are")
    parser.add_argument("--target", default="cpu", help="cpu (default), opencl or reference")
    parser.add_argument("--compile", action="append", default=[], help="a flag for ingot-compile")
    parser.add_argument("--run", action="append", default=[], help="a flag for ingot-run")
    parser.add_argument("--jobs", type=int, default=1, help="how many tools run at once")
    options = parser.parse_args()
    binaries = options.bin.resolve()
    cases = [c for c in load_cases(binaries.parent / "test") if re.search(options.filter, c.name)]
    if not cases:
        parser.error(f"no test matches '{options.filter}'")
    runner = Runner(binaries, [f"--target={options.target}", *options.compile], options.run)
    outcomes = classify(cases, runner, options.jobs)
    for name, outcome in outcomes.items():
        if outcome.verdict != Verdict.PASS:
            print(f"{outcome.verdict} {name}: {outcome.reason}")
    counts = Counter(outcome.verdict for outcome in outcomes.values())
    print(f"Of {len(cases)} tests:", ", ".join(f"{counts[v]} {v}" for v in Verdict))
    return int(counts[Verdict.WRONG] + counts[Verdict.CRASH] > 0)


if __name__ == "__main__":
    sys.exit(main())
