"""Times four applications on ONNX Runtime and, with `ingot.stand_in()`, on Ingot.

Each engine has a process of its own, in turns. The answers must agree.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).absolute().parents[2]
SENTENCE = "Alexa, what is the weather like today? Hey Jarvis, set a timer for ten minutes."
Job = Callable[[], Any]


def speech() -> NDArray[np.int16]:
    """At 16 kHz."""
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run(["espeak-ng", "-w", file.name, SENTENCE], check=True)
        with wave.open(file.name) as sound:
            rate, samples = sound.getframerate(), np.frombuffer(sound.readframes(-1), np.int16)
    places = np.arange(0, len(samples), rate / 16000)
    return np.interp(places, np.arange(len(samples)), samples).astype(np.int16)


def rapidocr() -> Job:
    from PIL import Image, ImageDraw, ImageFont
    from rapidocr import RapidOCR

    page = Image.new("RGB", (960, 540), "white")
    lines = "Compile once\nEvery line of this page has another width.\nInvoice 2048: 17.50 EUR\nEnd"
    ImageDraw.Draw(page).text((40, 40), lines, "black", ImageFont.load_default(40), spacing=60)
    engine = RapidOCR(params={"Global.log_level": "error"})
    return lambda: engine(page).txts


def openwakeword() -> Job:
    from openwakeword import Model

    np.random.seed(0)
    model, sound = Model(), np.pad(speech(), (64000, 0))
    # The first scores depend on what it heard before.
    return lambda: np.array([[*step.values()] for step in model.predict_clip(sound)[50:]])


def magika() -> Job:
    from magika import Magika

    model = Magika()
    files = [path.read_bytes() for path in sorted(ROOT.glob("examples/*/*.*"))]
    return lambda: tuple(str(model.identify_bytes(file).output.label) for file in files)


def silero_vad() -> Job:
    import torch
    from silero_vad import load_silero_vad

    model, sound = load_silero_vad(onnx=True), torch.from_numpy(speech() / np.float32(32768))
    return lambda: model.audio_forward(sound, 16000).numpy()


APPLICATIONS = {each.__name__: each for each in (rapidocr, openwakeword, magika, silero_vad)}


def measure(name: str, engine: str, seconds: float) -> tuple[float, Any]:
    if engine == "ingot":
        import ingot

        ingot.stand_in()
    job = APPLICATIONS[name]()
    answer, times = job(), list[float]()
    while sum(times) < seconds:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), answer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*APPLICATIONS])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=1.5)
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.engine:
        sys.stdout.buffer.write(
            pickle.dumps(measure(options.names[0], options.engine, options.seconds))
        )
        return
    print("| Application | Ingot, ms | ONNX Runtime, ms | Ratio |\n|---|---|---|---|")
    for name in options.names:
        command = [sys.executable, __file__, name, f"--seconds={options.seconds}", "--engine"]
        runs = [
            pickle.loads(subprocess.check_output([*command, engine]))
            for engine in ["ingot", "onnxruntime"] * options.rounds
        ]
        (_, answer), (_, expected) = runs[:2]
        if isinstance(expected, np.ndarray):
            np.testing.assert_allclose(answer, expected, rtol=0, atol=1e-4)
        else:
            np.testing.assert_equal(answer, expected)
        ours, theirs = (1e3 * min(seconds for seconds, _ in runs[i::2]) for i in (0, 1))
        print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
