"""Speaks a text with a Piper voice. The length of the sound is found during the run."""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download

import ingot

REPOSITORY, VOICE = "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCE = "This sentence was spoken by a model that has been compiled ahead of time."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", default=SENTENCE)
    parser.add_argument("--output", type=Path, default=Path("speech.wav"))
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    config = json.loads(Path(hf_hub_download(REPOSITORY, f"{VOICE}.json")).read_bytes())
    command = ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], "--stdin"]
    clauses = subprocess.check_output(command, input=options.text, encoding="utf-8").splitlines()
    if not (phonemes := ", ".join(filter(None, map(str.strip, clauses)))):
        parser.error("the text has nothing to say")
    # Each symbol is followed by a pad.
    known = config["phoneme_id_map"]
    symbols = [*"_".join(symbol for symbol in f"^{phonemes}.$" if symbol in known)]
    numbers = [number for symbol in symbols for number in known[symbol]]
    scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]

    model = ingot.compile(hf_hub_download(REPOSITORY, VOICE), dims={"batch_size": 1}, cache=True)
    session = model.session(threads=options.threads)
    start = time.perf_counter()
    [sound] = session.run(
        np.array([numbers]), np.array([len(numbers)]), np.array(scales, np.float32)
    ).values()
    taken, rate = time.perf_counter() - start, config["audio"]["sample_rate"]
    soundfile.write(options.output, sound.ravel(), rate)
    print(f"{options.output}: {sound.size / rate:.1f} s of speech in {taken * 1000:.0f} ms")


if __name__ == "__main__":
    main()
