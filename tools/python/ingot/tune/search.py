"""Finds better schedules. A compile takes seconds, so each tries a candidate of many decisions."""

import statistics
import time
from collections.abc import Callable, Collection, Sequence

from .._errors import Error, Status
from .device import WHOLE, Build, Device, Pairs
from .schedules import Choice, Decision, operator_names

# A clear win saves this share of the time, and comes first in this share of the pairs of runs.
_LEAST_GAIN, _LEAST_WINS = 0.03, 0.7
# The share of the budget that the forms of convolutions may take.
_FORMS_SHARE = 0.4


def ratios(pairs: Pairs, kernels: Collection[str]) -> list[float]:
    """For each pair, the new time over the old."""
    sums = [[sum(times[kernel] for kernel in kernels) for times in pair] for pair in pairs]
    return [new / old if old and new else 1 for old, new in sums]


def wins_clearly(samples: Sequence[float]) -> bool:
    wins = sum(sample < 1 for sample in samples)
    return statistics.median(samples) <= 1 - _LEAST_GAIN and wins >= _LEAST_WINS * len(samples)


def kernels_of(decision: Decision, pairs: Pairs) -> set[str]:
    """Those that it affects. If the profile does not tell, that may be any."""
    names = {name for text in decision.operators for name in operator_names(text)}
    kernels = {*pairs[0][0], *pairs[0][1]}
    return {kernel for kernel in kernels if operator_names(kernel) & names} or kernels


class Search:
    def __init__(self, device: Device, budget: float, report: Callable[["Search"], None]) -> None:
        self.device, self.budget, self.report = device, budget, report
        self.start = time.monotonic()
        #: Always fit to be written, should the search be interrupted.
        self.best: dict[Decision, Choice] = {}
        #: Candidates that were measured, that are waiting, and that failed to build or run.
        self.tried = self.waiting = self.failed = 0
        self._forms: list[Decision] = []
        self._seconds = min(budget / 100, 0.5)
        self._trial_seconds = 0.0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.start

    @property
    def entries(self) -> dict[Decision, Choice]:
        """`best`, and the default forms that it rests on, which a later compiler might change."""
        tuned = {operator for decision in self.best for operator in decision.operators}
        forms = [form for form in self._forms if tuned.intersection(form.operators)]
        return {form: Choice(form.candidates[0]) for form in forms} | self.best

    def run(self) -> float:
        """Returns the whole model's time over the untuned one's, and keeps `best` unless slower."""
        self.report(self)
        untuned = base = self.device.build({})
        self._trial_seconds = self.elapsed + 2 * self._seconds
        forms = self._forms = [decision for decision in base.decisions if decision.shapes_others]
        has_others = len(forms) < len(base.decisions)
        self._settle(base, forms, self.budget * (_FORMS_SHARE if has_others else 1))
        if self.best:
            base = self.device.build(self.best)
        settled = len(self.best)
        self._settle(base, [each for each in base.decisions if not each.shapes_others], self.budget)
        if not self.best:
            return 1
        tuned = base if len(self.best) == settled else self.device.build(self.best)
        pairs = self.device.compare(untuned, tuned, 2 * self._seconds, by_kernel=False)
        ratio = statistics.median(ratios(pairs, [WHOLE]))
        if ratio > 1:
            self.best = {}
        return ratio

    def _settle(self, base: Build, decisions: Sequence[Decision], deadline: float) -> None:
        queues = {each: list(each.candidates[1:]) for each in decisions if each.candidates[1:]}
        if not queues:
            return
        fixed, profile = dict(self.best), self.device.compare(base, base, 0, by_kernel=True)
        kernels = {each: kernels_of(each, profile) for each in queues}
        cost = {each: sum(profile[-1][0][kernel] for kernel in kernels[each]) for each in queues}
        turns = dict.fromkeys(queues, 0)
        self.waiting += sum(map(len, queues.values()))
        # Time is kept for the last build, which confirms the whole.
        while any(queues.values()) and (
            self.elapsed + self._trial_seconds <= min(deadline, self.budget - self._trial_seconds)
        ):
            trial: dict[Decision, Choice] = {}
            taken: set[str] = set()
            # Decisions that share a kernel take turns, since its time cannot tell them apart.
            for each in sorted(queues, key=lambda each: (turns[each], -cost[each])):
                if queues[each] and taken.isdisjoint(kernels[each]):
                    trial[each] = Choice(queues[each].pop(0))
                    taken |= kernels[each]
                    turns[each] += 1
            before = self.elapsed
            self._try(base, fixed, trial)
            self._trial_seconds = self.elapsed - before
            self.waiting -= len(trial)
            self.report(self)

    def _try(
        self, base: Build, fixed: dict[Decision, Choice], trial: dict[Decision, Choice]
    ) -> None:
        try:
            build = self.device.build(fixed | trial)
            # Among many candidates some win by luck, so a win must repeat in new sessions.
            contests = [self.device.compare(base, build, self._seconds, True) for _ in range(2)]
        except Error as error:
            if error.status not in (Status.BAD_DATA, Status.DEVICE_ERROR):
                raise
            self.failed += len(trial)
            return
        self.tried += len(trial)
        for decision, choice in trial.items():
            samples = [ratios(pairs, kernels_of(decision, pairs)) for pairs in contests]
            ratio = max(map(statistics.median, samples))
            if all(map(wins_clearly, samples)) and ratio < self.best.get(decision, choice).ratio:
                self.best[decision] = Choice(choice.candidate, ratio)
