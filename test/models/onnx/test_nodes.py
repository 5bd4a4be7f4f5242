"""A fixed part of the onnx package's node tests. tools/scripts/onnx_node_tests.py runs them all."""

import re
from dataclasses import replace

import numpy as np
import pytest

from onnx_node_tests import by_operator, load_cases
from onnx_packs import Case, Verdict, judge
from support.tools import ROOT

# On OpenCL: functions, gathers, scatters, rankings and loops.
FEW = ["Atan", "GatherND", "If", "LayerNormalization", "Scan", "ScatterElements", "TopK"]


@pytest.mark.parametrize("backend", ["cpu"])
def test_one_node_test_of_each_operator(runner, tools):
    """Takes the first test that compiles. The manual says why an operator has none."""
    left = (ROOT / "docs/operators.md").read_text().partition("### What is left")[2]
    chosen = {}
    for operator, group in by_operator(load_cases(tools.binaries.parent / "test")).items():
        if case := next((c for c in group if not runner.refusal(c)), None):
            chosen[operator] = case
        elif group[0].model.graph.node[-1].domain != "ai.onnx.ml" and "Sequence" not in operator:
            assert re.search(rf"\b{operator}\b", left), f"every test of {operator} is refused"
    assert len(chosen) > 180
    opencl = replace(
        runner, compile_flags=["--target=opencl"], run_flags=[f"--device={tools.device}"]
    )
    for on, cases in ((runner, [*chosen.values()]), (opencl, [chosen[name] for name in FEW])):
        faults = [
            f"{case.name} with {on.compile_flags}: {outcome.verdict}: {outcome.reason}"
            for case, outcome in zip(cases, on.run(cases), strict=True)
            if outcome.verdict not in (Verdict.PASS, Verdict.CLOSE, Verdict.RANDOM)
        ]
        assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (np.float32([100.01, 0, np.nan]), Verdict.PASS),
        (np.float32([100, 0.001, np.nan]), Verdict.CLOSE),
        (np.float32([100, 0.1, np.nan]), Verdict.WRONG),
        (np.float32([100, 0, 0]), Verdict.WRONG),
        (np.float32([[100, 0, np.nan]]), Verdict.WRONG),
        (np.float16([100, 0, np.nan]), Verdict.WRONG),
    ],
)
def test_verdicts(result, verdict):
    case = Case("case", None, [], [np.float32([100, 0, np.nan])], rtol=1e-3, atol=1e-7)
    assert judge(case, [result]).verdict == verdict
