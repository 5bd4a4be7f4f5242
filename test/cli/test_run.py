"""Drives ingot-run on hand-made artifacts, with NumPy as the judge of its files."""

import itertools
import json
import os
import re
import resource
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

BIN = Path(os.environ["INGOT_PREFIX"]) / "bin"
SHAPES = {
    "float32": (2, 3, 4),
    "float16": (3, 2),
    "int8": (5,),
    "uint8": (1, 7),
    "int16": (2, 2),
    "int32": (2, 0, 3),
    "int64": (),
    "bool": (3, 3),
    **dict.fromkeys(["uint16", "uint32", "uint64", "float64"], (2,)),
}
X = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
INDEX = np.array([5, 0, 3, 1], np.int32)
SUMS = 100 + np.cumsum(X * np.arange(1, 7).reshape(2, 3), axis=0)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("INGOT_CACHE_DIR", str(tmp_path / "cache"))
    subprocess.run([BIN / "ingot-write-samples"], check=True)
    np.savez("step.npz", X[0], INDEX[0])
    np.savez("steps.npz", index=INDEX, x=X)


def run(line, status=0, wrapper=(), **options):
    command = [*wrapper, BIN / "ingot-run", *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done


def earlier_result():
    run("cpu.ingot --outputs out.npz")
    return Path("out.npz").read_bytes()


def load(path="out.npz"):
    with np.load(path) as arrays:
        return dict(arrays)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("layout", ["C<", "F<", "F>"])
@pytest.mark.parametrize("steps", [(), (3,), (0,)])
def test_every_type_and_layout_comes_back(save, layout, steps):
    random = np.random.default_rng(1)
    want = {t: random.integers(0, 100, steps + s).astype(t) for t, s in SHAPES.items()}
    want["bool"] = random.random(steps + SHAPES["bool"]) < 0.5
    order, endian = layout
    save("in.npz", **{t: a.astype(a.dtype.newbyteorder(endian), order) for t, a in want.items()})
    run("types.ingot --inputs in.npz --outputs=out.npz" + (" --steps" if steps else ""))
    got = load()
    assert list(got) == list(want)
    for name, array in want.items():
        np.testing.assert_array_equal(got[name], array, strict=True)


def test_reads_a_zip64_directory_and_its_own_output(monkeypatch):
    want = {t: np.ones(s, t) for t, s in SHAPES.items()}
    with monkeypatch.context() as patch:
        patch.setattr("zipfile.ZIP64_LIMIT", 1)
        np.savez("in.npz", **want)
    assert b"PK\6\6" in Path("in.npz").read_bytes()
    run("types.ingot --inputs in.npz --outputs own.npz")
    run("types.ingot --inputs own.npz --outputs out.npz")
    np.testing.assert_equal(load(), want)


def test_awkward_names_lose_no_output():
    np.savez("in.npz", *np.arange(6, dtype=np.int32))
    run("names.ingot --inputs in.npz --outputs out.npz")
    names = ["a/b:0 =é", "twin", "twin_2", "arr_3", "arr_4", "twin.npy_5"]
    assert list(load().items()) == list(zip(names, range(6), strict=True))


@pytest.mark.parametrize("model", ["cpu.ingot", "cpu.ingot --threads=3", "opencl.ingot"])
def test_steps_keep_state(model):
    run(f"{model} --inputs steps.npz --steps --outputs out.npz")
    np.testing.assert_equal(load(), {"sums": SUMS, "picked": INDEX + 1})


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="Oclgrind is not installed")
def test_oclgrind_finds_no_fault():
    wrapper = ["oclgrind", "--check-api", "--data-races", "--uninitialized"]
    line = "opencl.ingot --device Oclgrind --inputs steps.npz --steps --outputs out.npz"
    for _ in ("cold", "cached"):
        assert run(line, wrapper=wrapper).stderr == ""
        np.testing.assert_equal(load()["sums"], SUMS)


@pytest.mark.parametrize(
    ("arrays", "flags", "message"),
    [
        ({"x": X[0], "i": INDEX[0]}, "", "no array is named 'index' or 'arr_1'"),
        ({"x": X[0], "index": INDEX[0], "y": X}, "", "no input takes the array 'y'"),
        ({"x": X[0], "index": 0.5}, "", "type int32, which does not hold the float64 value 0.5"),
        ({"x": X[0].T, "index": INDEX[0]}, "", "shape (2, 3), not (3, 2)"),
        ({"x": X, "index": INDEX}, "", "add --steps"),
        ({"x": X, "index": INDEX[:3]}, "--steps", "shape (4,), not (3,)"),
        ({"x": X, "index": INDEX + 1}, "--steps", "step 0: an index"),
        ({"x": np.array(["text"]), "index": INDEX[0]}, "", "array 'x': its type 'U4'"),
    ],
)
def test_bad_inputs_are_named_and_leave_the_output_alone(arrays, flags, message):
    np.savez("in.npz", **arrays)
    old = earlier_result()
    assert message in run(f"cpu.ingot --inputs in.npz --outputs out.npz {flags}", 1).stderr
    assert Path("out.npz").read_bytes() == old


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_is_refused_or_harmless(save):
    save("in.npz", X[0], INDEX[0])
    whole = Path("in.npz").read_bytes()
    want = run("cpu.ingot --inputs in.npz").stdout
    assert want == "sums: float32 (2, 3) = 100 102 106 112 120 130\npicked: float32 () = 6\n"
    for i in range(0, len(whole), 3):
        Path("in.npz").write_bytes(whole[:i] + bytes([whole[i] ^ 0x81]) + whole[i + 1 :])
        done = subprocess.run(
            [BIN / "ingot-run", "cpu.ingot", "--inputs=in.npz"], capture_output=True
        )
        assert (done.returncode, done.stdout.decode()) in [(0, want), (1, "")]
    Path("in.npz").write_bytes(whole[:-30])
    assert "truncated" in run("cpu.ingot --inputs in.npz", 1).stderr


def test_a_failed_write_leaves_the_old_file_and_no_litter():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    np.savez("in.npz", np.zeros((50_000, 2, 3), np.float32), np.zeros(50_000, np.int32))
    old = earlier_result()
    before = set(Path().iterdir())
    done = run("cpu.ingot --inputs in.npz --steps --outputs out.npz", 1, preexec_fn=limit_file_size)
    assert "cannot write out.npz" in done.stderr
    assert Path("out.npz").read_bytes() == old
    assert set(Path().iterdir()) == before


def test_writes_through_a_link_and_into_a_pipe():
    Path("out.npz").touch()
    Path("link").symlink_to("out.npz")
    run("cpu.ingot --inputs step.npz --outputs link")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        run("cpu.ingot --inputs step.npz --outputs pipe")
        assert pipe.read() == Path("out.npz").read_bytes()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no model"),
        ("cpu.ingot other", "not expected: other"),
        ("cpu.ingot --in x", "--in"),
        ("cpu.ingot --input x=", "FILE or NAME=FILE"),
        ("cpu.ingot --input a --inputs b", "cannot go together"),
        ("cpu.ingot --input-shape x=2,", "takes NAME=1,224,224,3"),
        ("cpu.ingot --seed=-1", "whole number"),
        ("cpu.ingot --inputs --steps", "--inputs needs a value"),
        ("cpu.ingot --steps=1", "steps"),
        ("cpu.ingot --outputs= --steps", "takes a file"),
        ("cpu.ingot --threads 0", "positive whole number"),
        ("cpu.ingot --bench inf", "positive number of seconds"),
        ("cpu.ingot --json", "need --bench"),
    ],
)
def test_bad_usage(line, message):
    assert message in run(line, 2).stderr


def test_information():
    assert "--steps" in run("--help").stdout
    assert re.fullmatch(r"ingot-run \d+\.\d+\.\d+\n", run("--version").stdout)
    assert "int8: int8 (5,), scale 0.5, zero point -3" in run("types.ingot --info").stdout
    assert "platform: " in run("--list-devices").stdout
    assert "not an Ingot artifact" in run("step.npz --info", 1).stderr


def test_a_fallback_is_announced():
    done = run("both.ingot --inputs step.npz --device abacus")
    assert "using cpu baseline instead of opencl: no OpenCL device matches 'abacus'" in done.stderr
    assert "abacus" in run("opencl.ingot --inputs step.npz --device abacus", 1).stderr


@pytest.mark.parametrize(
    ("model", "variant", "launches"),
    [("cpu.ingot", "cpu baseline", 0), ("both.ingot --resident --variant opencl", "opencl", 8)],
)
def test_bench(model, variant, launches):
    result = json.loads(run(f"{model} --inputs step.npz --bench 0.01 --json").stdout)
    assert 0 < result["min_us"] <= result["median_us"] <= result["p90_us"]
    assert (result["variant"], result["launches"]) == (variant, launches)


def test_profile_sums_the_rounds_of_a_loop():
    rows = run("opencl.ingot --profile").stdout.splitlines()[2:-1]
    want = [["1", "multiply", "MUL"], ["6", "accumulate", "ADD"], ["1", "pick", "GATHER"]]
    assert [row.split()[2:] for row in rows] == want


def test_trace_lists_each_launch_in_order():
    run("opencl.ingot --trace trace.json --bench 0.01")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    runs, kernels = ([e for e in events if e.get("cat") == kind] for kind in ("run", "kernel"))
    assert [e["name"] for e in kernels] == ["MUL", *["ADD"] * 6, "GATHER"] * len(runs)
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-6 for a, b in itertools.pairwise(kernels))
    assert kernels[0]["args"] == {"kernel": "multiply"}


def test_names_stay_text():
    printed = run("awkward.ingot --top 1 --profile --trace trace.json --bench 0.01").stdout
    assert (printed + run("awkward.ingot --info").stdout).count('"\\\\x0a\\x1b</é>') == 3
    names = {event["name"] for event in json.loads(Path("trace.json").read_text())["traceEvents"]}
    assert '"\\\n\x1b</é>' in names


def test_single_arrays_as_npy_and_raw_bytes():
    np.save("x.npy", X)
    INDEX.tofile("index.bin")
    run("cpu.ingot --input index=index.bin --input x=x.npy --steps --output s.npy --output p")
    np.testing.assert_equal(np.load("s.npy"), SUMS)
    np.testing.assert_equal(np.fromfile("p", np.float32), INDEX + 1)
    for flags, message in [
        ("--input x.npy", "input 'index' has no --input"),
        ("--input x.npy --input x=x.npy", "input 'x' is given twice"),
        ("--input y=x.npy", "no input 'y': the model has 'x', 'index'"),
        ("--input index.bin --input index.bin", "16 raw bytes, and input 'x' takes 24"),
        ("--input step.npz --input index.bin", "goes with --inputs"),
        ("--output a --output b --output c", "no output for c"),
    ]:
        assert message in run(f"cpu.ingot {flags}", 1).stderr
    assert not Path("a").exists()


def test_random_inputs_follow_the_seed():
    first, again, other = (run(f"cpu.ingot {flags}") for flags in ("", "--seed 0", "--seed 1"))
    assert first.stdout == again.stdout != other.stdout
    assert "random" in first.stderr


def test_quantises_at_the_edges():
    real = np.array([[0, 0.25, -0.25, 0.7], [1e9, -np.inf, 3, -3]])
    np.save("real.npy", real)
    real.astype(np.float32).tofile("real.bin")
    stored = np.int8([[-3, -2, -4, -2], [127, -128, 3, -9]])
    assert "--quantize converts it" in run("int8.ingot --inputs real.npy", 1).stderr
    run("int8.ingot --inputs real.npy --quantize --outputs out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), stored, strict=True)
    run("int8.ingot --input q==real.bin --quantize --dequantize --output q==out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), (np.float32(stored) + 3) / 2, strict=True)
    np.save("real.npy", real * np.nan)
    assert "NaN" in run("int8.ingot --inputs real.npy --quantize", 1).stderr


def test_top_values_and_their_labels():
    np.save("q.npy", np.int8([[1, 7, -3, 7], [9, 0, 0, 11]]))
    Path("labels").write_bytes(b"\xef\xbb\xbfant\r\nbee\r\ncat\r\ndog")
    printed = run("int8.ingot --input q.npy --top 2 --labels labels --dequantize").stdout
    rows = [" ".join(line.split()) for line in printed.splitlines()[1:]]
    assert rows == ["row 0", "1 5 bee", "3 5 dog", "row 1", "3 7 dog", "0 6 ant"]
    assert "has 4 lines" in run("cpu.ingot --labels labels", 1).stderr


def test_picks_the_variant_by_shape():
    run("shapes.ingot --inputs steps.npz --steps --outputs out.npz")
    np.testing.assert_equal(load()["sums"], SUMS)
    np.savez("flat.npz", X.reshape(4, 6), INDEX)
    run("shapes.ingot --inputs flat.npz --steps --outputs out.npz --profile --bench 0.01")
    np.testing.assert_equal(load()["sums"], (2 * SUMS - 100).reshape(4, 6))
    assert "sums: float32 (6,)" in run("shapes.ingot --input-shape x=6").stdout
    refusal = run("shapes.ingot --inputs flat.npz", 1).stderr
    assert "shape (2, 3), not (4, 6)" in refusal
    assert "shape (6,), not (4, 6)" in refusal


def test_writes_taps_and_carries_state_between_processes():
    run("taps.ingot --inputs steps.npz --steps --taps taps.npz --outputs out.npz --save-state s")
    np.testing.assert_equal([load(), load("taps.npz")], [{"sums": SUMS}, {"picked": INDEX + 1}])
    run("opencl.ingot --inputs step.npz --load-state s --outputs out.npz")
    np.testing.assert_equal(load()["sums"], SUMS[-1] + SUMS[0] - 100)
    assert "compile the model with --taps" in run("cpu.ingot --taps taps.npz", 1).stderr
    assert "step.npz: the data is not saved" in run("cpu.ingot --load-state step.npz", 1).stderr


def test_processes_share_a_cold_cache():
    def compute(number):
        run(f"opencl.ingot --inputs steps.npz --steps --outputs {number}.npz")
        return load(f"{number}.npz")["sums"]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_equal(list(pool.map(compute, range(4))), [SUMS] * 4)
    assert len(list(Path("cache").iterdir())) == 1
    assert not json.loads(run("opencl.ingot --bench 0.01 --json").stdout)["built_from_source"]


def test_the_cache_follows_the_environment(monkeypatch):
    monkeypatch.delenv("INGOT_CACHE_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("caches").resolve()))
    run("opencl.ingot --inputs step.npz")
    assert len(list(Path("caches/ingot").glob("*.clbin"))) == 1
