"""Builds the plug-in, gives it another capture, and plays a note through it."""

import argparse
import os
import subprocess
import wave
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from networks import wavenet

RATE = 48000


def call(*command: str | Path, **environment: str) -> None:
    subprocess.run(command, env=os.environ | environment, stdout=subprocess.DEVNULL, check=True)


def main() -> None:
    prefix = Path(os.environ["INGOT_PREFIX"])
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=prefix / "amplifier", help="to build in")
    folder = parser.parse_args().folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    first, second, bundle = folder / "first.onnx", folder / "second.onnx", folder / "amplifier.lv2"
    onnx.save(wavenet(8), first)
    onnx.save(wavenet(8, seed=1), second)

    source = Path(__file__).parent
    call("cmake", "--install", prefix, "--prefix", folder / "ingot")
    call("cmake", "-S", source, "-B", folder, f"-DMODEL={first}", f"-DIngot_ROOT={folder}/ingot")
    call("cmake", "--build", folder, "--parallel", str(os.cpu_count()))
    convert = ["--parameter=*", "--emit=parameters", f"--from={second}"]
    call(prefix / "bin/ingot-compile", first, *convert, "-o", bundle / "second.parameters")

    time = np.arange(RATE // 2) / RATE
    note = np.round(8000 * np.exp(-4 * time) * np.sin(2 * np.pi * 110 * time)).astype("<i2")
    dry, wet, plugins = folder / "dry.wav", folder / "wet.wav", folder / "plugins"
    with wave.open(str(dry), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(note.tobytes())
    plugins.mkdir(exist_ok=True)
    (plugins / bundle.name).unlink(missing_ok=True)
    (plugins / bundle.name).symlink_to(bundle)
    for number, model in enumerate([first, second]):
        options = ["-c", "capture", str(number), "urn:ingot:amplifier"]
        call("lv2apply", "-i", dry, "-o", wet, *options, LV2_PATH=str(plugins))
        with wave.open(str(wet)) as result:
            heard = np.frombuffer(result.readframes(len(note)), "<i2")
        signal = note.astype(np.float32).reshape(1, 1, -1) / 32768
        [wanted] = onnxruntime.InferenceSession(model).run(None, {"x": signal})
        error = np.abs(heard - 32767 * wanted.ravel()).max()
        print(
            f"capture {number}: peak {np.abs(heard).max()}, at most {error:.1f} from ONNX Runtime"
        )


if __name__ == "__main__":
    main()
