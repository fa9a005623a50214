"""From the evidence of one or more logs to the explanations that fit it.

`search.py` states the objective. Here it is put to ever less simple candidates, and the first
step that has a fit ends the search:

1. one fault, number or schedule, or a reading that the log's digits show;
2. noise, or a reading that only the size of the errors speaks for;
3. one difference that begins at the first failure;
4. incidents;
5. a second and a third difference, added to the candidates that got furthest;
6. rounding that no replay has the digits of: a solver's, or unstable arithmetic.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exact_linucb.auditing.diagnosis import digits, resemblance
from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause, Difference, Forms
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.explanation import Explanation
from exact_linucb.auditing.diagnosis.fitting import typed
from exact_linucb.auditing.diagnosis.incidents import Story, find_incidents
from exact_linucb.auditing.diagnosis.partial_fits import partial_fits, warm_start
from exact_linucb.auditing.diagnosis.pattern import what_failures_share
from exact_linucb.auditing.diagnosis.proposals import NUMBERS, proposals, rarer_proposals
from exact_linucb.auditing.diagnosis.readings import (
    ANY_TIES,
    FLOAT32_BY_SIZE,
    UNSCORED_ARMS,
    Readings,
    arm_order,
    has_unscored_arms,
    logged_values,
)
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.auditing.diagnosis.sample import can_be_replayed, sample_of
from exact_linucb.auditing.diagnosis.search import ENOUGH, Result, Search, are_too_few
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.diagnosis.wording import (
    explanation_of,
    incident_entries,
    incident_leads,
    label,
)
from exact_linucb.auditing.faults.choosing import TiesByName
from exact_linucb.auditing.faults.numbers import RoundedValues
from exact_linucb.auditing.proving import MOST_WORK_BY_DEFAULT, work_of_judging
from exact_linucb.auditing.segment import Timeline
from exact_linucb.auditing.tally import Job, tally
from exact_linucb.errors import counted
from exact_linucb.logs.log import open_log

_SHORT = 16  # rounds
_MOST_DIFFERENCES = 3
_PARENTS = 2  # candidates that are given a further difference


def diagnose_logs(logs: Iterable[Any], **settings: Any) -> list[Explanation]:
    """What explains all of one port's logs that fail, and agrees with those that pass."""
    evidence = []
    for log in logs:
        with open_log(log, "float64", settings) as source:
            timeline = Timeline(source.settings)
            evidence.append(Evidence(source.settings))
            for segment in map(timeline.segment, source.blocks()):
                is_short = work_of_judging(segment) <= MOST_WORK_BY_DEFAULT
                timeline.add_history(segment, may_compile=not is_short)
                evidence[-1].add(segment, tally(Job(segment, by_judge=is_short)))
    return explain(evidence, is_audit=False)


@np.errstate(all="ignore")
def explain(evidence: Sequence[Evidence], is_audit: bool = True) -> list[Explanation]:
    """The likeliest first. There is none if nothing fails, and else at least one."""
    if error := next((x.error for x in evidence if x.error), None):
        raise error
    if not any(x.first_failure for x in evidence):
        return []
    runs = [KeptRun(x) for x in evidence if x.counts["judged"]]
    if not all(map(can_be_replayed, runs)):
        return [Explanation("none", None, "Nothing was tried: the models are too large to replay.")]
    return _Diagnosis(Search([Trial(sample_of(run)) for run in runs], is_audit)).entries()


class _Diagnosis:
    def __init__(self, search: Search) -> None:
        self._search, self._readings, self._trial = search, Readings(search), search.failing[0]
        self._is_one_audit = search.is_audit and search.is_one_log
        # The reading that further differences start from: all that the digits show.
        self._reading = CORRECT.plus(self._readings.shown()[-1])
        self._story: Story | None = None

    def entries(self) -> list[Explanation]:
        search = self._search
        is_rounded = all(x.settings.input_decimals is not None for x in search.failing)
        if is_rounded and are_too_few(search.count("judged"), search.count("coarse")):
            return self._none(
                "None is named: the rounding of the inputs leaves too few rounds to tell by."
            )
        if not search.count("wrong-value", "non-finite", "wrong-choice"):
            return self._named(self._tie_rules()) or self._none_fits()

        fits = (
            self._one_difference()
            or self._noise()
            or self._by_size()
            or self._from_the_first_failure()
        )
        if fits and not self._may_fit_by_chance():
            return self._named(fits, self._rival_incident(fits[0].candidate))
        if entries := self._incidents():
            return entries
        if not self._may_fit_by_chance():
            return (
                self._named(self._more_differences() or self._solver() or self._unstable())
                or self._none_fits()
            )
        if not fits:
            return self._none_fits()
        choices = counted(search.count("wrong-choice"), "wrong choice")
        hints = [f"Lead: {label(x.candidate)} fits." for x in fits[:3]] + [*warm_start(search)]
        return self._none(f"None is named: with only {choices}, a fault can fit by chance.", hints)

    # The steps

    def _fits(self, parent: CandidateCause, proposed: Iterable[Forms]) -> list[Result]:
        return [x for x in self._search.results(parent, proposed) if x.fits]

    def _tie_rules(self) -> list[Result]:
        """`any` fits wherever a rule does, so it is named only when no rule that is known does."""
        search, rules = self._search, self._readings.tie_rules
        results = [search.exactly(CORRECT.plus([rule])) for rule in rules[:-1]]
        fits = [x for x in results if x.fits and not search.is_contradicted(x.candidate)]
        if search.algorithms == {"disjoint"} and not search.in_floats(CORRECT).fits:
            fits += self._fits(CORRECT, [[[Difference.of_fault(TiesByName)]]])
        if fits or not (free := search.exactly(CORRECT.plus([ANY_TIES]))).fits:
            return fits
        order = arm_order(self._trial) if search.is_audit else None
        return (
            [free, free._replace(candidate=CORRECT.plus([order]), is_exact=False)]
            if order
            else [free]
        )

    def _one_difference(self) -> list[Result]:
        search, readings = self._search, self._readings
        if (
            self._is_one_audit
            and not search.count("wrong-value")
            and has_unscored_arms(self._trial)
        ):
            unscored = search.exactly(CORRECT.plus([UNSCORED_ARMS]))
            if unscored.fits:
                return [unscored]
        if short := self._printed_short():
            return [short]
        forms = [
            form for reading in readings.shown() for form in readings.with_ties(reading) if form
        ]
        # If a correct port in floats fits, so does every fault that these logs do not bring out.
        if search.in_floats(CORRECT).misfit is None:
            return self._fits(CORRECT, [forms])
        faults = self._simplest(self._fits(CORRECT, proposals(search, CORRECT)))
        if search.count("non-finite") and not search.count("wrong-value"):
            # Any fault that gives NaN there would fit.
            unstable = self._unstable()
            if unstable:
                return unstable + [
                    x for x in faults if getattr(x.candidate.port(), "out_of_range", False)
                ]
        faults = faults or (self._by_size() if readings.is_cut_alike else [])
        return faults or self._fits(CORRECT, [forms])

    def _printed_short(self) -> Result | None:
        """A port's cases have scores of all sizes, so no one number of places stands for digits."""
        search = self._search
        if search.is_audit or not search.count("wrong-value") or self._readings.shows_float32:
            return None
        most = digits.printed_digits(logged_values(search.failing + search.passing))
        if not most:
            return None
        reach = 0
        for trial in search.failing:
            largest = abs(logged_values([trial])).max(initial=0) or 1
            places = most - 1 - int(np.floor(np.log10(largest)))
            if places >= 0 and trial.outcome(CORRECT.but(decimals=places)).misfit is not None:
                return None
            reach += len(trial.rounds) if places >= 0 else 0
        cause = f"The scores or other values are printed to {counted(most, 'significant digit')}."
        repair = "Print 17 significant digits (%.17g in C), or leave the values out."
        printed = Difference("setting", RoundedValues.name, cause, repair)
        return Result(CORRECT.plus([printed]), reach, fits=True) if reach else None

    def _by_size(self) -> list[Result]:
        """Float32 and rounded inputs can cause errors of one size, and are then both given."""
        fits: dict[str, Result] = {}
        for reading in self._readings.by_size():
            name = reading[0].name
            if name not in fits and self._is_credible(CORRECT.plus(reading)):
                found = self._search.results(CORRECT, [self._readings.with_ties(reading)])
                if found and found[0].fits:
                    fits[name] = found[0]
        return list(fits.values())[::-1]

    def _is_credible(self, candidate: CandidateCause) -> bool:
        if not self._search.in_floats(candidate.plus([ANY_TIES])).fits:
            return False
        places = candidate.changes.get("input_decimals")
        if isinstance(places, int):
            significant = self._readings.input_roundings[places]
            return resemblance.is_like_rounded_inputs(self._trial, candidate, places, significant)
        return resemblance.is_like_float32(self._trial, candidate)

    def _from_the_first_failure(self) -> list[Result]:
        """The port may have been changed while it ran. Choices alone would not show when."""
        search, run = self._search, self._trial.run
        has_started_well = run.judged_before_failure >= _SHORT
        if not (search.is_one_log and has_started_well and search.count("with values")):
            return []
        late = CandidateCause(is_late=True)
        if search.count("failing") < ENOUGH or search.in_floats(late).misfit is None:
            return []
        return self._simplest(self._fits(late, proposals(search, late)))

    def _incidents(self) -> list[Explanation]:
        if not self._is_one_audit:
            return []
        run, reading = self._trial.run, self._reading
        if reading.differences:
            *_, evidence = run.audited(reading)
            if not evidence.first_failure:
                return []
            run = KeptRun(evidence)
        self._story = story = find_incidents(run)
        if story.is_mostly_stale and 2 * self._search.count("failing") > self._search.count(
            "judged"
        ):
            return []  # a model that is nearly always behind is no accident
        if not story.rest.first_failure or story.is_at_limit:
            return incident_entries(story, run, reading)
        return []

    def _rival_incident(self, candidate: CandidateCause) -> list[str]:
        """A fault that only one update or decision brings out may as well be an accident."""
        run = self._trial.run
        if not self._is_one_audit or candidate.is_late or run.evidence.first_failure <= _SHORT:
            return []
        story = find_incidents(run, most=1)
        if story.rest.first_failure:
            return []
        return [f"One incident fits as well. {story.incidents[0].difference.cause}"]

    def _more_differences(self) -> list[Result]:
        search = self._search
        parents = list(dict.fromkeys([CORRECT, self._reading]))
        parents = [x for x in parents if search.in_floats(x).misfit is not None]
        if not parents:
            return []
        for parent in parents:
            first = [] if parent is CORRECT else self._fits(parent, proposals(search, parent))
            if fits := self._simplest(first or self._fits(parent, rarer_proposals(search, parent))):
                return fits
        if self._readings.may_be_float32:
            single = CORRECT.plus([FLOAT32_BY_SIZE])
            fits = (
                []
                if search.in_floats(single).fits
                else self._fits(single, proposals(search, single))
            )
            if fits := [x for x in fits if self._is_credible(x.candidate)]:
                return self._simplest(fits)
        if not search.count("wrong-value"):  # choices alone fit some pair by chance
            return self._fits(CORRECT, self._with_other_ties())
        reach = max(search.in_floats(x).reach for x in parents)
        for _ in range(_MOST_DIFFERENCES - 1):
            further = [x for x in search.partial if x.reach > reach and not x.candidate.is_late]
            further.sort(key=lambda x: (-x.reach, len(x.candidate.differences)))
            for parent in (x.candidate for x in further[:_PARENTS]):
                rules = [[rule] for rule in self._readings.tie_rules]
                fits = self._fits(parent, [rules]) or self._fits(parent, proposals(search, parent))
                if fits := [x for x in fits if self._needs_each_part(x.candidate)]:
                    return self._simplest(fits)
            reach = max([reach, *(x.reach for x in further)])
        return []

    def _with_other_ties(self) -> Iterator[Forms]:
        for rule in self._readings.tie_rules[:1]:
            for forms in proposals(self._search, CORRECT.plus([rule])):
                yield ([rule, *form] for form in forms)

    def _needs_each_part(self, candidate: CandidateCause) -> bool:
        parts = candidate.differences
        fewer = (
            CandidateCause(parts[:i] + parts[i + 1 :]) for i, x in enumerate(parts) if not x.edits
        )
        return not any(self._search.in_floats(x).fits for x in fewer)

    def _noise(self) -> list[Result]:
        return self._resembled(resemblance.noise_on_scores(self._trial))

    def _solver(self) -> list[Result]:
        return self._resembled(resemblance.unconverged_solver(self._trial, self._reading))

    def _resembled(self, cause: Difference | None) -> list[Result]:
        if cause is None or not self._is_one_audit or not self._search.count("wrong-value"):
            return []
        return [Result(CORRECT.plus([cause]), len(self._trial.rounds), fits=True)]

    def _unstable(self) -> list[Result]:
        search, candidate = self._search, self._reading.plus([resemblance.UNSTABLE, ANY_TIES])
        if search.count("with values") and not search.count("wrong-value", "non-finite"):
            return []
        for trial in search.failing:
            if not (
                resemblance.is_ill_conditioned(trial, candidate)
                and resemblance.is_within_rounding(trial, candidate)
            ):
                return []
        reach = sum(len(x.rounds) for x in search.failing)
        return [Result(self._reading.plus([resemblance.UNSTABLE]), reach, fits=True)]

    def _simplest(self, fits: list[Result]) -> list[Result]:
        """A fault has no free number, so beside one only a number that was likely typed counts."""

        def is_fitted(result: Result) -> bool:
            return result.candidate.differences[-1].is_fitted

        def is_typed(result: Result) -> bool:
            numbers = [x for name, x in result.candidate.changes.items() if name in NUMBERS]
            return bool(numbers) and all(x == typed(float(x), 2) for x in numbers)  # type: ignore[arg-type]

        faults = [x for x in fits if not is_fitted(x)]
        numbers = [x for x in fits if is_fitted(x) and (not faults or is_typed(x))]
        is_well_fitted = (
            len(self._search.failing) == 1 and self._search.count("wrong-value") > ENOUGH
        )
        return numbers + faults if is_well_fitted else faults + numbers

    def _may_fit_by_chance(self) -> bool:
        """Whether the only findings are so few wrong choices that some fault may happen to fit."""
        search = self._search
        failing = search.count("failing")
        if failing != search.count("wrong-choice") or search.count("wrong-value", "non-finite"):
            return False
        if search.count("with values"):  # they rule out all but the faults in choosing
            return failing == 1 and search.count("judged") > _SHORT
        return failing < (ENOUGH if search.is_one_log else 2)

    # The entries

    def _named(self, fits: list[Result], rivals: Sequence[str] = ()) -> list[Explanation]:
        entries, run = [], self._trial.run
        for place, fit in enumerate(fits, start=1):
            is_late, rounds = fit.candidate.is_late, self._search.count("judged")
            entry = explanation_of(fit.candidate, run.evidence.first_failure if is_late else None)
            if is_late:
                rounds -= run.judged_before_failure
            entries.append(
                replace(
                    entry,
                    replayed=fit.reach - fit.coarse,
                    coarse=fit.coarse,
                    rounds=rounds,
                    method="exact" if fit.is_exact else "floating point",
                    notes=(*self._caveats(), *entry.notes, *rivals) if place == 1 else entry.notes,
                    place=place,
                    fitting=len(fits),
                )
            )
        return entries

    def _none_fits(self) -> list[Explanation]:
        hints = [
            *(incident_leads(self._story, self._trial.run) if self._story else ()),
            *partial_fits(self._search, self._readings),
        ]
        return self._none(
            "None fits: no known fault, setting or incident explains the findings.", hints
        )

    def _none(self, cause: str, hints: Sequence[str] = ()) -> list[Explanation]:
        notes = (*hints, *self._caveats(), *what_failures_share(self._search))
        return [Explanation("none", None, cause, rounds=self._search.count("judged"), notes=notes)]

    def _caveats(self) -> Iterator[str]:
        search = self._search
        if search.is_cut_short:
            yield "The search reached its limit of work before it had tried everything."
        if search.count("coarse") > search.count("judged") / 2:
            yield "Most rounds are too coarse to be evidence: log the numbers with more places."
        if not search.count("with values") and search.count("wrong-choice"):
            yield "Different faults can make the same choices: log the scores too."
