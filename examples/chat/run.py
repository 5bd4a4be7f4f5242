"""A chat with SmolLM2 in the terminal. The conversation is the session's cache."""

import argparse
import operator
import sys
import time
from itertools import takewhile
from pathlib import Path

import numpy as np
from export import export
from huggingface_hub import snapshot_download
from transformers import AutoTokenizer

import ingot

REPOSITORY, CONTEXT, LONGEST_ANSWER = "HuggingFaceTB/SmolLM2-135M-Instruct", 2048, 256


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bits", type=int, choices=(4, 8), default=8, help="for each weight")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--temperature", type=float, default=0.2, help="0 picks the likeliest token"
    )
    options = parser.parse_args()

    folder = Path(snapshot_download(REPOSITORY, allow_patterns=["*.json", "model.safetensors"]))
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = ingot.compile(
        export(folder, CONTEXT, options.bits),
        state={"past.*": "present.*"},
        dims={"past": f"0..{CONTEXT}"},
        cache=True,
    )
    session, random = model.session(threads=options.threads), np.random.default_rng()
    messages: list[dict[str, str]] = []
    seen: list[int] = []

    def next_token(tokens: list[int]) -> int:
        [logits] = session.run(np.array([tokens])).values()
        seen.extend(tokens)
        return int(np.argmax(logits[0] + options.temperature * random.gumbel(size=logits.size)))

    def prompt() -> list[int]:
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return list(tokenizer.encode(text, add_special_tokens=False))

    print("> ", end="", flush=True)
    for line in sys.stdin:
        messages.append({"role": "user", "content": line.strip()})
        while len(tokens := prompt()) > CONTEXT - LONGEST_ANSWER and len(messages) > 1:
            del messages[:2]
        # What the cache already holds of the prompt is not computed again.
        del seen[sum(takewhile(bool, map(operator.eq, seen, tokens[:-1]))) :]
        session.truncate(len(seen))
        try:
            answer, shown = [next_token(tokens[len(seen) :])], ""
        except ingot.Error as error:
            sys.exit(f"the message is too long: {error}")
        start = time.perf_counter()
        while answer[-1] != tokenizer.eos_token_id and len(seen) < min(
            len(tokens) + LONGEST_ANSWER, CONTEXT
        ):
            # A character may take several tokens.
            text = str(tokenizer.decode(answer)).rstrip("\ufffd")
            print(text[len(shown) :], end="", flush=True)
            shown = text
            answer.append(next_token(answer[-1:]))
        messages.append({"role": "assistant", "content": shown})
        rate = (len(answer) - 1) / (time.perf_counter() - start)
        print(f"\n({rate:.0f} tokens a second)\n> ", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
