"""The cache of compiled models, which the Python package keeps."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import onnx
import onnx.parser
import pytest

import ingot


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))
    return lambda: {p: p.stat().st_ino for p in (tmp_path / "cache").rglob("*.ingot")}


def save(folder, addend):
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 19]> g (float[3] x) => (y) { y = Add(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(3, addend, "f"), "w"))
    (folder / "w.bin").unlink(missing_ok=True)
    path = folder / "m.onnx"
    onnx.save(model, path, save_as_external_data=True, location="w.bin", size_threshold=0)
    return path


def addend_of(path, **options):
    return ingot.compile(path, cache=True, **options).session().run(np.zeros(3))["y"][0]


def test_an_entry_is_used_until_the_flags_or_the_weights_change(tmp_path, cache):
    path = save(tmp_path, 1)
    assert addend_of(path) == 1
    first = cache()
    assert (addend_of(path), cache()) == (1, first)
    assert (addend_of(path, cpu="generic"), len(cache())) == (1, 2)
    assert addend_of(save(tmp_path, 2)) == 2


@pytest.mark.parametrize("suffix", [".ingot", ".json"])
@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"[]", bytes.swapcase])
def test_a_damaged_entry_is_compiled_again(tmp_path, cache, suffix, damage):
    path = save(tmp_path, 3)
    addend_of(path)
    [entry] = [each.with_suffix(suffix) for each in cache()]
    entry.write_bytes(damage(entry.read_bytes()))
    assert addend_of(path) == 3


def test_the_entry_used_last_stays_within_the_limit(tmp_path, cache, monkeypatch):
    path = save(tmp_path, 1)
    addend_of(path)
    [old] = cache()
    monkeypatch.setenv("INGOT_CACHE_BYTES", str(old.stat().st_size * 3 // 2))
    addend_of(path, cpu="generic")
    assert len(cache()) == 1
    assert old not in cache()


def test_processes_share_one_entry(tmp_path, cache):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        assert list(pool.map(addend_of, [save(tmp_path, 4)] * 3)) == [4] * 3
    assert len(cache()) == 1
