"""The compiler's decisions, and the file that overrides them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._command import printable


@dataclass(frozen=True)
class Decision:
    target: str
    problem: str
    operators: tuple[str, ...]
    #: The default, and then the others with the best guess first.
    candidates: tuple[str, ...]

    @property
    def shapes_others(self) -> bool:
        """The form of a convolution decides which products there are."""
        return self.problem.startswith("convolution")


@dataclass(frozen=True)
class Choice:
    candidate: str
    #: Its kernels' time, over that with the default.
    ratio: float = 1


Choices = Mapping[Decision, Choice]


def read_decisions(path: Path) -> list[Decision]:
    return [
        Decision(each["target"], each["problem"], (*each["operators"],), (*each["candidates"],))
        for each in json.loads(path.read_bytes())
    ]


def operator_names(description: str) -> set[str]:
    """Takes apart the likes of "CONV_2D #1, ADD #2 and 3 more" and "CONV_2D #1 'tensor'"."""
    return set(re.sub(r" '.*| and \d+ more$", "", description, flags=re.DOTALL).split(", ")) - {""}


def tuning_text(choices: Choices, comments: Sequence[str] = ()) -> str:
    lines = ["ingot-tuning 1", *(f"# {printable(comment)}" for comment in comments)]
    for decision, choice in choices.items():
        where = printable(", ".join(decision.operators[:3]))
        gain = f"{1 - choice.ratio:.0%} less time than {decision.candidates[0]}"
        is_default = choice.candidate == decision.candidates[0]
        lines += [
            "",
            f"# {'The form that was tuned' if is_default else gain}, in {where}",
            f"{decision.target}: {decision.problem} -> {choice.candidate}",
        ]
    return "\n".join(lines) + "\n"
