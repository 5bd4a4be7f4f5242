#!/usr/bin/env python3
"""Times the networks of examples/amplifier in blocks, beside ONNX Runtime and Eigen.

Each figure is the median of some rounds in which the engines take turns on one signal, after their
results have been compared. ONNX Runtime is called from Python, with its buffers bound.
"""

import argparse
import ctypes
import runpy
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
NETWORKS = runpy.run_path(str(ROOT / "examples/amplifier/networks.py"))
DILATIONS = NETWORKS["DILATIONS"]
#: The cells or the channels, and a WaveNet's dilations.
MODELS: dict[str, tuple[int, Sequence[int]]] = {
    "lstm8": (8, ()),
    "lstm16": (16, ()),
    "lstm24": (24, ()),
    "lstm40": (40, ()),
    "wavenet8": (8, DILATIONS),
    "wavenet16": (16, DILATIONS),
    "wavenet16_long": (16, [4 * dilation for dilation in DILATIONS]),
}

Signal = NDArray[np.float32]
#: Fills its second signal from its first, and gives the nanoseconds that it took.
Engine = Callable[[Signal, Signal], int]


def address(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def aligned(size: int) -> NDArray[np.uint8]:
    room = np.zeros(size + 64, np.uint8)
    return room[-room.ctypes.data % 64 :][:size]


class Contest:
    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.width, self.dilations = MODELS[name]
        self.folder, self.options = folder, options
        onnx.save(self.model(has_state=False), folder / "model.onnx")
        self.libraries = [self.compile("fixed"), self.compile("replaceable", "--parameter=*")]
        flags = [
            "-O3",
            f"-march={options.march}",
            "-DNDEBUG",
            f"-DWIDTH={self.width}",
            "-shared",
            "-fPIC",
        ]
        source = Path(__file__).with_name("audio_peer.cpp")
        subprocess.run([options.cxx, *flags, source, "-o", folder / "peer.so"], check=True)
        self.peer = ctypes.CDLL(str(folder / "peer.so"))
        self.peer.openPeer.restype, self.peer.timeBlocks.restype = ctypes.c_void_p, ctypes.c_int64

    def model(self, has_state: bool) -> Any:
        if self.dilations:
            return NETWORKS["wavenet"](self.width, self.dilations, has_state=has_state)
        return NETWORKS["lstm"](self.width, has_state=has_state)

    def compile(self, name: str, *flags: str) -> ctypes.CDLL:
        library, options = self.folder / name / "net.so", self.options
        command = [options.bin / "ingot-compile", self.folder / "model.onnx", "-o", library, *flags]
        command += ["--stream", "--dim=time=1..256", "--emit=shared", "--name=net"]
        command += [f"--cxx={options.cxx}", f"--cpu={options.march}"]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise SystemExit(done.stderr)
        return ctypes.CDLL(str(library))

    def native(self, run: Any, session: ctypes.c_void_p, block: int, *kept: object) -> Engine:
        def engine(x: Signal, y: Signal, _: object = kept) -> int:
            return int(self.peer.timeBlocks(run, session, address(x), address(y), len(x), block))

        return engine

    def ingot(self, library: ctypes.CDLL, block: int) -> Engine:
        # Far more than any of these models needs.
        session, state, arena = aligned(1024), aligned(16 << 20), aligned(4 << 20)
        shapes = (ctypes.c_void_p * 1)(address(shape := np.array([1, 1, block], np.int64)))
        if library.net_open(address(session), address(state), address(arena)):
            raise SystemExit("this CPU cannot run the library")
        library.net_set_input_shapes(address(session), shapes)
        return self.native(library.net_run, address(session), block, session, state, arena, shape)

    def eigen(self, block: int) -> Engine:
        tensors = self.model(has_state=False).graph.initializer
        weights = np.concatenate([numpy_helper.to_array(tensor).ravel() for tensor in tensors])
        dilations = np.array(self.dilations, np.int32)
        peer = self.peer.openPeer(address(weights), address(dilations), len(dilations), block)
        return self.native(self.peer.runPeer, ctypes.c_void_p(peer), block)

    def onnxruntime(self, block: int) -> Engine:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self.model(True).SerializeToString(), options)
        signals = np.zeros((2, 1, 1, block), np.float32)
        states = [np.zeros((2, *port.shape), np.float32) for port in session.get_inputs()[1:]]
        # The two copies of each state take turns.
        bindings = [session.io_binding(), session.io_binding()]
        for turn, binding in enumerate(bindings):
            for bind, ports, side in (
                (binding.bind_input, session.get_inputs(), 0),
                (binding.bind_output, session.get_outputs(), 1),
            ):
                arrays = [signals[side], *(state[turn ^ side] for state in states)]
                for port, array in zip(ports, arrays, strict=True):
                    bind(port.name, "cpu", 0, np.float32, array.shape, array.ctypes.data)

        def engine(x: Signal, y: Signal, _: object = states) -> int:
            total = 0
            for first in range(0, len(x), block):
                signals[0] = x[first : first + block]
                start = time.perf_counter_ns()
                session.run_with_iobinding(bindings[first // block % 2])
                total += time.perf_counter_ns() - start
                y[first : first + block] = signals[1].ravel()
            return total

        return engine

    def race(self, block: int) -> list[float]:
        """Nanoseconds a sample: Ingot, Ingot with parameters, Eigen and ONNX Runtime."""
        engines = [self.ingot(library, block) for library in self.libraries]
        engines += [self.eigen(block), self.onnxruntime(block)]
        x = np.random.default_rng(0).uniform(-1, 1, 8192).astype(np.float32)
        # ONNX Runtime's calls are so slow that a few dozen tell its time.
        signals = [x, x, x, x[: 64 * block]]
        results = [np.empty_like(signal) for signal in signals]
        runs = list(zip(engines, signals, results, strict=True))
        for engine, signal, y in runs:
            engine(signal, y)
            if not np.abs(y - results[0][: len(y)]).max() <= 1e-4 * np.abs(results[0]).max():
                raise SystemExit("the engines disagree")
        if not np.array_equal(results[0], results[1]):
            raise SystemExit("replaceable weights change the results")
        rounds = [[run(s, y) / len(s) for run, s, y in runs] for _ in range(self.options.rounds)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"any of {', '.join(MODELS)}")
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--cxx", default="clang++-22", help="builds both Ingot's code and Eigen's")
    parser.add_argument("--march", default="native", help="likewise; or a level, as x86-64-v3")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if unknown := set(options.models) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()}")
    print("| Model | Block | Ingot, ns | Replaceable | Eigen | ONNX Runtime | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    for name in options.models or MODELS:
        with tempfile.TemporaryDirectory() as folder:
            contest = Contest(name, Path(folder), options)
            for block in (1, 32, 256):
                times = contest.race(block)
                ratios.append(min(times[2:]) / times[0])
                cells = " | ".join(f"{each:,.0f}" for each in times)
                print(f"| `{name}` | {block} | {cells} | {ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | | | | {statistics.geometric_mean(ratios):.2f} |")


if __name__ == "__main__":
    main()
