"""Transcribes a sound file with Whisper tiny, whose encoder and decoder become one model."""

import argparse
import io
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from scipy.signal import resample_poly
from transformers import AutoTokenizer, WhisperFeatureExtractor

import ingot

REPOSITORY, RATE, WINDOW, LONGEST = "Xenova/whisper-tiny", 16000, 30 * 16000, 448
SENTENCE = "The quick brown fox jumps over the lazy dog, and then it runs back into the forest."
Array = NDArray[Any]
# Given a window's features, gives what takes more tokens and returns the logits after the last.
Engine = Callable[[Array], Callable[[list[int]], Array]]


def with_ingot(encoder: str, decoder: str, threads: int) -> Engine:
    """The decoder's branch for the first step fills the caches of the encoder's keys and values."""
    model = ingot.compile(
        decoder,
        entries={"encode": encoder, "first": None, "next": None},
        input_shapes={
            "input_features": (1, 80, 3000),
            "first:encoder_hidden_states": (1, 1500, 384),
        },
        input_values={"first:use_cache_branch": False, "next:use_cache_branch": True},
        state={"past_key_values.*": "present.*"},
        drop_outputs=["*attentions*"],
        dims={
            "batch_size": 1,
            "past_decoder_sequence_length": f"0..{LONGEST}",
            "encoder_sequence_length_out": "0..1500",
        },
        cache=True,
    )
    session = model.session(threads=threads)

    def start(features: Array) -> Callable[[list[int]], Array]:
        session.reset()
        [encoded] = session.select("encode").run(features).values()

        def step(tokens: list[int]) -> Array:
            session.select("next" if session.length("past_decoder_sequence_length") else "first")
            logits: Array = session.run(np.array([tokens]), encoded)["logits"][0, -1]
            return logits

        return step

    return start


def with_onnxruntime(encoder: str, decoder: str, threads: int) -> Engine:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    first, second = (onnxruntime.InferenceSession(path, options) for path in (encoder, decoder))
    past = [port.name for port in second.get_inputs() if port.name.startswith("past")]
    wanted = ["logits", *(name.replace("past_key_values", "present") for name in past)]

    def start(features: Array) -> Callable[[list[int]], Array]:
        feed = {name: np.zeros((1, 6, 0, 64), np.float32) for name in past}
        [feed["encoder_hidden_states"]] = first.run(
            ["last_hidden_state"], {"input_features": features}
        )

        def step(tokens: list[int]) -> Array:
            given = {
                "input_ids": np.array([tokens]),
                "use_cache_branch": np.array([feed[past[0]].size > 0]),
            }
            logits, *present = second.run(wanted, feed | given)
            feed.update((name, new) for name, new in zip(past, present, strict=True) if new.size)
            return np.asarray(logits[0, -1])

        return step

    return start


def decode(engine: Engine, features: Array, prompt: list[int], end: int) -> list[int]:
    """Greedily. The tokens after `end` are not text."""
    step, tokens = engine(features), list[int]()
    while len(prompt) + len(tokens) < LONGEST:
        if (token := int(step(tokens[-1:] or prompt)[: end + 1].argmax())) == end:
            break
        tokens.append(token)
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sound", nargs="?", type=Path, help="default: a sentence that eSpeak says")
    parser.add_argument("--language", default="en")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--compare", action="store_true", help="run ONNX Runtime too")
    options = parser.parse_args()
    speak = ["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", SENTENCE]
    try:
        file = (
            options.sound.open("rb")
            if options.sound
            else io.BytesIO(subprocess.check_output(speak))
        )
        samples, rate = soundfile.read(file, dtype="float32", always_2d=True)
    except (OSError, soundfile.LibsndfileError) as error:
        parser.error(str(error))
    samples = resample_poly(samples.mean(1), RATE, rate)

    tokenizer = AutoTokenizer.from_pretrained(REPOSITORY)
    marks = ["startoftranscript", options.language, "transcribe", "notimestamps", "endoftext"]
    if f"<|{options.language}|>" not in (vocabulary := tokenizer.get_vocab()):
        parser.error(f"Whisper has no language '{options.language}'")
    *prompt, end = (vocabulary[f"<|{mark}|>"] for mark in marks)
    extract = WhisperFeatureExtractor()
    windows = [
        extract(
            samples[first : first + WINDOW], sampling_rate=RATE, return_tensors="np"
        ).input_features
        for first in range(0, len(samples), WINDOW)
    ]
    files = [
        hf_hub_download(REPOSITORY, f"onnx/{name}.onnx")
        for name in ("encoder_model", "decoder_model_merged")
    ]

    engines = {"Ingot": with_ingot} | (
        {"ONNX Runtime": with_onnxruntime} if options.compare else {}
    )
    results = []
    for name, make in engines.items():
        engine, times = make(files[0], files[1], options.threads), []
        for _ in range(3 if options.compare else 1):
            start = time.perf_counter()
            tokens = [token for window in windows for token in decode(engine, window, prompt, end)]
            times.append(time.perf_counter() - start)
        print(f"{str(tokenizer.decode(tokens)).strip()}\n({name}: {min(times) * 1000:.0f} ms)")
        results.append(tokens)
    if results[0] != results[-1]:
        sys.exit("the engines' tokens differ")


if __name__ == "__main__":
    main()
