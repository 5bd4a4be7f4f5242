"""Builds a keyword spotter for a Cortex-M4, and lets it listen to some phrases on QEMU's board."""

import argparse
import subprocess
import tempfile
import wave
from pathlib import Path

import numpy as np
import pymicro_wakeword

HERE = Path(__file__).resolve().parent
MODEL = Path(pymicro_wakeword.__file__).parent / "models/okay_nabu.tflite"
RATE = 16000
BOARD = "qemu-system-arm -M mps2-an386 -nodefaults -nic none -display none -semihosting"


def call(folder: Path, *command: str | Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def spectra_of(phrase: str, folder: Path) -> bytes:
    """What the model's audio front end makes of the phrase, with silence around it."""
    call(folder, "espeak-ng", "-v", "en-us", "-s", "140", "-w", "phrase.wav", "--", phrase)
    with wave.open(str(folder / "phrase.wav")) as sound:
        spoken = np.frombuffer(sound.readframes(sound.getnframes()), np.int16)
        times = np.arange(0, len(spoken), sound.getframerate() / RATE)
    samples = np.pad(np.interp(times, np.arange(len(spoken)), spoken), RATE).astype(np.int16)
    frames = pymicro_wakeword.MicroWakeWordFeatures().process_streaming(samples.tobytes())
    return np.array(list(frames), np.float32).tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("phrases", nargs="*", default=["okay nahboo", "good morning"])
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="Ingot's")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        call(folder, "cmake", "--install", options.build.resolve(), "--prefix", "ingot")
        settings = [f"-DIngot_DIR={folder}/ingot/lib/cmake/Ingot", f"-DMODEL={MODEL}"]
        call(folder, "cmake", "-S", HERE, "--toolchain", HERE / "cortex-m4.cmake", *settings)
        built = call(folder, "cmake", "--build", ".").splitlines()
        print(*(line.strip() for line in built if "flash about" in line))
        for phrase in options.phrases:
            (folder / "spectra").write_bytes(spectra_of(phrase, folder))
            heard = call(folder, *BOARD.split(), "-kernel", "spotter", "-append", "spectra")
            print(f"{phrase!r}: {heard.strip()}")


if __name__ == "__main__":
    main()
