"""Runs libFuzzer on each reader, from seeds that the other tests' cases give."""

import fcntl
import struct
import subprocess

import numpy as np
import pytest

import ingot
from models.armnn import test_cpuref
from models.armnn.network import Network
from models.onnx.cases import FAMILIES as ONNX_FAMILIES
from models.onnx.graph import write
from models.tflite.cases import FAMILIES
from models.tflite.family import make_subject

# A mutation seldom hits the structure of a file that is mostly weights.
LARGEST_SEED = 16_000
# Without --fuzz: how many mutations follow the seeds.
SHORT_RUN = {"ingot-fuzz-models": 2000, "ingot-fuzz-data": 10_000}


def tflite_seeds(folder, tools):
    for pack in (pack for family in FAMILIES for pack in family.packs()):
        for i, (name, build) in enumerate(pack.cases.items()):
            (folder / f"{pack.name}-{i}").write_bytes(
                make_subject({name: build}, pack.dtype).content
            )


def onnx_seeds(folder, tools):
    for family in ONNX_FAMILIES:
        for i, (build, opset) in enumerate(family.builds.values()):
            (folder / f"{family.name}-{i}").write_bytes(write(build, opset)[0].SerializeToString())


def armnn_seeds(folder, tools):
    for dtype in ("float32", "uint8", "int8"):
        for group in test_cpuref.GROUPS.get(dtype, test_cpuref.COMMON):
            network = Network(dtype)
            group(network)
            network.save(tools.folder / "seed.armnn")
            (tools.folder / "seed.armnn").rename(folder / f"{group.__name__}-{dtype}")


def tuning_seeds(folder, tools):
    entries = "opencl: product 8 -> tiled 4 # timed\r\n\nx86-64-v3:\tproduct  9 -> direct\n"
    (folder / "tuning").write_text(f"\ufeff# comment\ningot-tuning 1\n{entries}", "utf-8")


def artifact_seeds(folder, tools):
    subprocess.run([tools.binaries / "ingot-write-samples"], cwd=folder, check=True)


def state_seeds(folder, tools):
    artifact_seeds(tools.folder, tools)
    (folder / "state").write_bytes(ingot.load(tools.folder / "cpu.ingot").session().save_state())


def parameters_seeds(folder, tools):
    parts = struct.pack("<4sI8sIf8s3I6f", b"INGP", 1, b"bias", 0, 1, b"weights", 2, 2, 3, *range(6))
    (folder / "parameters").write_bytes(parts)


ARRAYS = [
    np.ones((2, 3), ">f4", "F"),
    np.int64(5),
    np.zeros((0, 2), bool),
    np.arange(9, dtype="i1"),
]


def npy_seeds(folder, tools):
    for i, array in enumerate(ARRAYS):
        np.save(folder / str(i), array)


def npz_seeds(folder, tools):
    np.savez(folder / "stored", *ARRAYS)
    np.savez_compressed(folder / "deflated", *ARRAYS)


READERS = {
    "tflite": ("ingot-fuzz-models", tflite_seeds),
    "onnx": ("ingot-fuzz-models", onnx_seeds),
    "armnn": ("ingot-fuzz-models", armnn_seeds),
    "tuning": ("ingot-fuzz-models", tuning_seeds),
    "artifact": ("ingot-fuzz-data", artifact_seeds),
    "state": ("ingot-fuzz-data", state_seeds),
    "parameters": ("ingot-fuzz-data", parameters_seeds),
    "npy": ("ingot-fuzz-data", npy_seeds),
    "npz": ("ingot-fuzz-data", npz_seeds),
}


def build_fuzzer(build, program):
    if not (build / "test/fuzz/CMakeFiles" / f"{program}.dir").exists():
        pytest.skip("needs a build by Clang")
    with (build / "test/fuzz.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["cmake", "--build", build, "--target", program], check=True)


@pytest.mark.parametrize("reader", READERS)
def test_fuzz(pytestconfig, tools, seed, reader):
    program, write_seeds = READERS[reader]
    build_fuzzer(tools.binaries.parent, program)
    seeds = tools.folder / "seeds"
    seeds.mkdir()
    write_seeds(seeds, tools)
    for path in seeds.iterdir():
        if reader in ("tflite", "onnx") and path.stat().st_size > LARGEST_SEED:
            path.unlink()

    if seconds := pytestconfig.option.fuzz:
        # The corpus grows from one long run to the next.
        corpus, length = tools.binaries.parent / "test/fuzz" / reader, f"-max_total_time={seconds}"
    else:
        runs = len(list(seeds.iterdir())) + SHORT_RUN[program]
        corpus, length = tools.folder / "corpus", f"-runs={runs}"
    corpus.mkdir(parents=True, exist_ok=True)
    # A context keeps what it has seen, which would start a slow search for leaks after each input.
    # There is still one at exit.
    flags = [f"-seed={seed}", length, "-timeout=300", "-rss_limit_mb=2500", "-detect_leaks=0"]
    done = subprocess.run(
        [tools.binaries / program, f"--reader={reader}", *flags, "-print_funcs=0", corpus, seeds],
        cwd=tools.folder,
        # LLVM's libraries are not instrumented, so they do not undo what its headers poison.
        env={"ASAN_OPTIONS": "allow_user_poisoning=0", "PATH": "/usr/lib/llvm-22/bin"},
        stderr=subprocess.PIPE,
        errors="replace",
    )
    print(done.stderr.splitlines()[-1])
    if done.returncode:
        pytest.fail(f"The input is in {tools.folder}:\n{done.stderr[-6000:]}", pytrace=False)
