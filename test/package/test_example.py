"""The examples."""

import os
import re
import signal
import subprocess
import sys
import time
from functools import partial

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
def test_a_table_is_embedded_though_a_worker_is_lost(tools, monkeypatch):
    tools.call(ROOT / "tools/dev", "example", "embed", "--help")
    import onnxruntime
    import pandas
    from distributed import Client, LocalCluster
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    texts = [f"Order {i} holds {'very ' * (i % 9)}ripe pears." for i in range(4000)]
    table = pandas.DataFrame({"text": [*texts, None]})
    table.to_parquet(tools.folder / "table.parquet", row_group_size=200)
    command = [sys.executable, ROOT / "examples/embed/run.py", "table.parquet", "out"]
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tools/python"))
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
        subprocess.Popen(
            [*command, f"--scheduler={cluster.scheduler_address}"], cwd=tools.folder
        ) as job,
    ):
        workers = client.run(os.getpid)
        while len(done := [*tools.folder.glob("out/*")]) < 3 and job.poll() is None:
            time.sleep(0.05)
        os.kill(next(iter(workers.values())), signal.SIGKILL)
        assert len(done) < 20
        assert job.wait() == 0
    result = pandas.read_parquet(tools.folder / "out")
    assert sorted(result.text.dropna()) == sorted(texts)
    assert result.embedding.isna().tolist() == result.text.isna().tolist()
    download = partial(hf_hub_download, "Xenova/all-MiniLM-L6-v2")
    tokenizer = Tokenizer.from_file(download("tokenizer.json"))
    tokenizer.no_padding()
    reference = onnxruntime.InferenceSession(download("onnx/model.onnx"))
    for text, vector in result.dropna().values[::97]:
        ids = np.array([tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = reference.run(None, feed)[0][0].mean(0)
        np.testing.assert_allclose(vector, mean / np.linalg.norm(mean), rtol=0, atol=1e-5)


@pytest.mark.full
def test_a_chat_remembers(tools):
    command = [ROOT / "tools/dev", "example", "chat", "--temperature=0"]
    turns = "What is the capital of France?\nAnd of Italy?\n"
    first, second = subprocess.check_output(command, input=turns, text=True).split("> ")[-3:-1]
    assert "Paris" in first
    assert "Rome" in second
