"""The objective: find the fewest differences under which every finding goes and none appears.

The one measure of fit is a candidate's reach: the rounds that it matches before its first misfit.
A candidate that reaches the end fits. One that only gets further than its parent is not named,
but it is worth a second difference.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause, Forms
from exact_linucb.auditing.diagnosis.trial import Match, Trial

MOST_WORK = 2**31  # multiplications, or about two seconds
ENOUGH = 8  # rounds; fewer than this often fit some fault by chance


class Result(NamedTuple):
    """`reach` counts the `coarse` rounds too, although they are no evidence.

    `misfit` is the first round that is not matched, as its log and its index in the sample.
    """

    candidate: CandidateCause
    reach: int
    coarse: int = 0
    misfit: tuple[Trial, int] | None = None
    fits: bool = False
    is_exact: bool = False  # the audit itself was run again


def are_too_few(rounds: int, coarse: int) -> bool:
    """Whether, of so many rounds, those that are not coarse are a few and a minority."""
    return rounds - coarse < min(coarse, ENOUGH)


def _passes_hurdle(candidate: CandidateCause, hurdle: tuple[Trial, int] | None) -> bool:
    """Most candidates fail where their parent does, and that one round is quick to try."""
    try:
        return hurdle is None or hurdle[0].matches_round(candidate, hurdle[1])
    except (ValueError, TypeError):
        if sum(x.fault is not None for x in candidate.differences) > 1:
            return False  # two faults whose steps do not go together, which no port has
        raise


class Search:
    """Unless it `is_audit`, the logs are a port's answers to inputs and settings that we chose."""

    def __init__(self, trials: Sequence[Trial], is_audit: bool) -> None:
        by_size = sorted(trials, key=lambda x: len(x.rounds) * (x.settings.dimension or 1))
        self.failing = [x for x in by_size if x.counts["failing"]]
        # A port may well have a fault in its code for one algorithm only.
        self.algorithms = {x.settings.algorithm for x in self.failing}
        others = (x for x in by_size if not x.counts["failing"])
        self.passing = [x for x in others if x.settings.algorithm in self.algorithms]
        self.is_audit, self.is_one_log = is_audit, len(trials) == 1
        self.is_cut_short = False
        self.partial: list[Result] = []  # those that got past their parent's misfit, and no more
        self._known: dict[CandidateCause, Result] = {}

    def count(self, *names: str) -> int:
        """So many rounds of the failing logs are of these kinds: see `Evidence.counts`."""
        return sum(trial.counts[name] for trial in self.failing for name in names)

    def can_go_on(self) -> bool:
        work = sum(trial.work for trial in self.failing)
        self.is_cut_short |= work > MOST_WORK * min(4, len(self.failing))
        return not self.is_cut_short

    def results(self, parent: CandidateCause, proposals: Iterable[Forms]) -> list[Result]:
        """For each proposal, its first form that fits, or else the one that gets furthest."""
        found, hurdle = [], self.in_floats(parent).misfit
        for forms in proposals:
            tried: list[Result] = []
            for form in forms:
                if not self.can_go_on():
                    break
                candidate = parent.plus(form)
                if not _passes_hurdle(candidate, hurdle):
                    continue
                tried.append(self.result(candidate))
                if tried[-1].fits:
                    break
            if tried:
                found.append(max(tried, key=lambda x: (x.fits, x.reach)))
            if self.is_cut_short:
                break
        self.partial += [x for x in found if not x.fits]
        return found

    def result(self, candidate: CandidateCause) -> Result:
        """Replay a candidate in floats, and then, if the audit can take it, exactly."""
        result = self.in_floats(candidate)
        if result.fits and candidate.differences and candidate.is_exact and not candidate.is_late:
            return self.exactly(candidate)
        return result

    def in_floats(self, candidate: CandidateCause) -> Result:
        if candidate not in self._known:
            self._known[candidate] = self._replayed(candidate)
        return self._known[candidate]

    def _replayed(self, candidate: CandidateCause) -> Result:
        reach = coarse = failing = coarse_failing = 0
        for trial in self.failing:
            outcome, allowances = trial.outcome(candidate), trial.allowances(candidate)
            reach += len(outcome.matched)
            if outcome.misfit is not None:
                return Result(candidate, reach, misfit=(trial, outcome.misfit))
            mended = [i for i in outcome.matched if trial.sample.failing[i]]
            if not mended:  # a stepwise port that never got to a finding
                return Result(candidate, reach)
            failing += len(mended)
            coarse += sum(allowances[i].is_coarse for i in outcome.matched)
            coarse_failing += sum(allowances[i].is_coarse for i in mended)
        is_evident = not are_too_few(reach, coarse) and not are_too_few(failing, coarse_failing)
        fits = is_evident and not self.is_contradicted(candidate)
        return Result(candidate, reach, coarse, fits=fits)

    def is_contradicted(self, candidate: CandidateCause) -> bool:
        """By a log that passes. One on which a correct port in floats fails says nothing."""

        def fails(outcome: Match) -> bool:
            return outcome.misfit is not None

        return any(
            fails(trial.outcome(candidate)) and not fails(trial.outcome(CORRECT))
            for trial in self.passing
        )

    def exactly(self, candidate: CandidateCause) -> Result:
        """Run the audit itself again, on all that was kept of the failing logs."""
        reach = coarse = 0
        for trial in self.failing:
            for evidence in trial.run.audited(candidate):
                if evidence.first_failure:
                    return Result(candidate, reach)
            reach += evidence.counts["judged"]
            coarse += evidence.counts["coarse"]
        return Result(candidate, reach, coarse, fits=not are_too_few(reach, coarse), is_exact=True)
