"""What was measured, as it is saved, and the figures that follow from it."""

import dataclasses
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._errors import Error, Status

_FORMAT = "ingot-benchmark 1"


@dataclass
class PeerTimes:
    #: Each round's median, with the call from Python and of an empty call.
    rounds_us: list[float]
    empty_us: list[float]
    #: Its distance from the reference, in the L2 norm.
    error: float

    @property
    def microseconds(self) -> float:
        """A tenth is always left, so that noise cannot make a tiny model take no time."""
        best = min(self.rounds_us)
        return max(best - min(self.empty_us), best / 10)


@dataclass
class Race:
    threads: int
    #: Ingot's median in each round.
    rounds_us: list[float] = field(default_factory=list)
    peers: dict[str, PeerTimes] = field(default_factory=dict)
    #: Why a peer that reads the format did not finish.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def microseconds(self) -> float:
        return min(self.rounds_us)

    @property
    def fastest_peer(self) -> str | None:
        return min(self.peers, key=lambda name: self.peers[name].microseconds, default=None)

    @property
    def ratio(self) -> float | None:
        """Above 1 if Ingot is faster than every peer."""
        peer = self.fastest_peer
        return self.peers[peer].microseconds / self.microseconds if peer else None


@dataclass
class ModelResult:
    name: str
    flags: list[str]
    #: Why it was not measured.
    failure: str = ""
    #: As ingot-run names it.
    variant: str = ""
    device: str = ""
    compile_seconds: float = 0
    first_result_ms: float = 0
    peak_memory_bytes: int | None = None
    multiply_adds: dict[str, int] = field(default_factory=dict)
    races: list[Race] = field(default_factory=list)
    #: What checked its result, if the usual reference could not.
    checked_against: str = ""


@dataclass
class Results:
    machine: str
    versions: dict[str, str]
    threads: list[int]
    rounds: int
    seconds: float
    compile_jobs: int
    #: One core's multiply-adds in a microsecond, by the same kinds as a model's.
    peak: dict[str, float] = field(default_factory=dict)
    models: list[ModelResult] = field(default_factory=list)

    @property
    def measured(self) -> list[ModelResult]:
        return [model for model in self.models if not model.failure]

    def ratios(self, place: int) -> list[float]:
        """`place` is that of the thread count."""
        return [ratio for model in self.measured if (ratio := model.races[place].ratio)]

    def mean_ratio(self, place: int) -> float | None:
        ratios = self.ratios(place)
        return statistics.geometric_mean(ratios) if ratios else None

    def share_of_peak(self, model: ModelResult, race: Race) -> float | None:
        if not self.peak or model.device != "CPU":
            return None
        ideal = sum(count / self.peak[kind] for kind, count in model.multiply_adds.items())
        return ideal / race.threads / race.microseconds

    def to_json(self) -> str:
        return json.dumps({"format": _FORMAT, **dataclasses.asdict(self)}, indent=1) + "\n"


def read(path: Path) -> Results:
    def race(fields: Any) -> Race:
        peers = {name: PeerTimes(**times) for name, times in fields["peers"].items()}
        return Race(**fields | {"peers": peers})

    def model(fields: Any) -> ModelResult:
        return ModelResult(**fields | {"races": list(map(race, fields["races"]))})

    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") != _FORMAT:
            raise ValueError(f"its format is not '{_FORMAT}'")
        results = Results(**fields | {"models": list(map(model, fields["models"]))})
        if any(r <= 0 for place in range(len(results.threads)) for r in results.ratios(place)):
            raise ValueError("a time is not positive")
        return results
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise Error(f"{path}: not results of ingot-benchmark: {error}", Status.BAD_DATA) from None


def count_threads(count: int) -> str:
    return f"{count} thread{'s' * (count != 1)}"
