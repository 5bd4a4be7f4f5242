"""The examples."""

import re
import subprocess
import sys

import numpy as np
import pytest

from models.tflite.family import run_litert
from support.compare import difference
from support.tools import ROOT

EXAMPLE = ROOT / "examples/digits"
MODEL = (EXAMPLE / "digits.tflite").read_bytes()
SAMPLES = np.loadtxt(EXAMPLE / "samples.csv", np.int8, delimiter=",")
LABELS, IMAGES = SAMPLES[:, 0], SAMPLES[:, 1:].reshape(-1, 1, 8, 8, 1)


@pytest.fixture
def expected():
    return run_litert(MODEL, [IMAGES])[0]


def test_digits_model_is_trained(expected):
    assert (expected[:, 0].argmax(1) == LABELS).mean() >= 0.9


def test_digits_model_compiles_exactly(tools, expected):
    tools.write_model(MODEL)
    tools.compile()
    assert difference(tools.run([IMAGES])[0], expected) is None


def test_demo_prints_the_predictions(tools, expected):
    printed = tools.call(sys.executable, EXAMPLE / "demo.py", "--bin", tools.binaries).stdout
    predictions = expected[:, 0].argmax(1)
    assert [int(digit) for digit in re.findall(r"predicted (\d)", printed)] == [*predictions[:4]]
    assert f"{(predictions == LABELS).sum()} of {len(LABELS)} held-out" in printed


def test_keyword_spotter_on_a_board(tools):
    script = ROOT / "examples/board/run.py"
    printed = tools.call(sys.executable, script, "--build", tools.binaries.parent).stdout
    assert "'okay nahboo': heard the wake word" in printed
    assert "'good morning': heard no wake word" in printed


def test_a_host_runs_the_plug_in_with_each_capture(tools):
    script, build = ROOT / "examples/amplifier/run.py", str(tools.binaries.parent)
    printed = tools.call(sys.executable, script, "--folder=.", env={"INGOT_PREFIX": build}).stdout
    (first, error), (second, other) = np.array(
        re.findall(r"peak (\d+), at most (\S+)", printed), float
    )
    assert min(first, second, abs(first - second)) > 100
    assert max(error, other) <= 1.5


@pytest.mark.full
def test_the_audio_benchmark_runs(tools):
    command = [ROOT / "tools/scripts/measure_audio.py", "lstm8", "wavenet8", "--rounds=1"]
    assert (
        tools.call(sys.executable, *command, "--bin", tools.binaries).stdout.count("| 256 |") == 2
    )


def test_instructions_are_counted(tools):
    command = [ROOT / "tools/scripts/count_instructions.py", EXAMPLE / "digits.tflite"]
    cores = ["--core=cortex-m4", "--core=cortex-a76"]
    printed = tools.call(sys.executable, *command, "--bin", tools.binaries, *cores).stdout
    scalar, vector = (int(n.replace(",", "")) for n in re.findall(r"\d: ([\d,]+)", printed))
    assert 1000 < vector < scalar < 1_000_000


@pytest.mark.full
def test_a_page_is_read(tools):
    printed = tools.call(ROOT / "tools/dev", "example", "ocr").stdout
    assert "Compile once\nEvery line of this page has another width.\nInvoice 2048" in printed


@pytest.mark.full
def test_speech_is_spoken_and_heard(tools):
    sentence = "The weather is cold today."
    tools.call(ROOT / "tools/dev", "example", "piper", sentence)
    printed = tools.call(ROOT / "tools/dev", "example", "whisper", "speech.wav", "--compare").stdout
    assert printed.count(sentence) == 2


@pytest.mark.full
def test_a_chat_remembers(tools):
    command = [ROOT / "tools/dev", "example", "chat", "--temperature=0"]
    turns = "What is the capital of France?\nAnd of Italy?\n"
    first, second = subprocess.check_output(command, input=turns, text=True).split("> ")[-3:-1]
    assert "Paris" in first
    assert "Rome" in second
