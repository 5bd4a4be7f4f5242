"""Random graphs, compiled once and run at many sizes, give what ONNX Runtime gives."""

import numpy as np
import onnx
import pytest

from models.onnx.graph import run_onnxruntime
from support.compare import difference
from support.series import WAYS

from . import open_graphs

BATCH = 6


def pytest_generate_tests(metafunc):
    """Without --graphs, each way runs one batch of its own."""
    count = metafunc.config.option.graphs
    cases = [
        pytest.param(way, first, id=f"{way}-{first}")
        for place, way in enumerate(WAYS)
        for first in (range(0, count, BATCH) if count else [BATCH * place])
    ]
    metafunc.parametrize(("way", "first"), cases)


def test_open_graphs(tools, seed, way, first):
    model = open_graphs.write(10**6 * seed + number for number in range(first, first + BATCH))
    onnx.save(model, tools.folder / tools.model)
    runs = open_graphs.series(np.random.default_rng([seed, first]))
    expected = [run_onnxruntime(model, inputs) for inputs in runs]
    ranges = [f"--dim={name}=1..{bound}" for name, bound in open_graphs.BOUNDS.items()]
    results = WAYS[way](tools, ranges, runs, expected)
    faults = [
        f"graph {port.name} at {inputs[0].shape}: {fault}"
        for inputs, gots, wants in zip(runs, results, expected, strict=True)
        for port, got, want in zip(model.graph.output, gots, wants, strict=True)
        if (fault := difference(got[None], want[None]))
    ]
    assert not faults, "\n".join(faults)
