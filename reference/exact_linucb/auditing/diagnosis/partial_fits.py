"""When no cause is named: what explains a part of the findings. A lead is only a hint."""

from collections.abc import Iterator

import numpy as np

from exact_linucb.auditing.diagnosis import digits
from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause, Difference
from exact_linucb.auditing.diagnosis.readings import FLOAT32, Readings, logged_values
from exact_linucb.auditing.diagnosis.search import Search
from exact_linucb.auditing.diagnosis.wording import label
from exact_linucb.auditing.faults.catalogue import faults_of
from exact_linucb.errors import counted

_ENOUGH = 5  # failing rounds


def partial_fits(search: Search, readings: Readings) -> Iterator[str]:
    yield from warm_start(search)
    if search.count("wrong-value"):
        yield from _trained_at_first(search)
        yield from _tiny_errors(search)
        yield from _few_digits(search, readings)
    if readings.allows_float32 and _may_be_float32(search):
        yield (
            "Lead: the errors are small enough for float32 to cause. So can a small fault in"
            " float64, such as an added epsilon, and declaring float32 would hide that."
        )
    elif len(search.failing) > 1:
        yield from _faults_of_some_logs(search)
    elif search.count("with values"):
        yield from _furthest(search)


def warm_start(search: Search) -> Iterator[str]:
    """The only findings are choices, and they crowd into an opening stretch."""
    last = search.failing[0].run.evidence.failing_span[1]
    if not search.is_one_log or search.count("wrong-value", "non-finite"):
        return
    if search.count("failing") > 1 and last <= min(
        4 * search.count("failing"), search.count("judged") / 2
    ):
        yield (
            f"Lead: the only findings are choices, and none comes after round {last:,}. If the run"
            " began with a warm start (in turn, or at random), log those rounds as `forced`."
        )


def _trained_at_first(search: Search) -> Iterator[str]:
    """Before any update, a longer vector never scores less, whatever the settings are. And a state
    that the log does not hold goes on to spoil the later rounds.
    """
    trial = search.failing[0]
    round, later = trial.rounds[0], trial.values.is_wrong[trial.values.updates > 0]
    places, scores = round.scores
    if not search.is_one_log or round.number > 1 or round.offsets is not None:
        return
    if not len(places) or not len(later) or later.mean() < 0.9:
        return
    bonus = trial.reference[0].values.bonus[places]
    in_order = scores[np.lexsort((-scores, bonus))]
    if (np.diff(in_order) < -abs(scores).max() / 100).any():
        yield (
            "Lead: round 1 has scores that untrained models do not give, and the errors last. If"
            " the log starts in mid-run or from a saved model, pass --state, or the earlier rounds."
        )


def _tiny_errors(search: Search) -> Iterator[str]:
    for places in (11, 8):
        if search.in_floats(CORRECT.but(decimals=places, ties="any")).fits:
            yield (
                f"Lead: the errors are tiny, and --ties any --decimals {places} would allow them."
                " Look for noise that is added to break ties, or a small constant that guards a"
                " root or a division."
            )
            return


def _few_digits(search: Search, readings: Readings) -> Iterator[str]:
    values = logged_values(search.failing + search.passing)
    most = None if readings.shows_float32 else digits.printed_digits(values)
    if most and search.failing[0].settings.decimals is None:
        yield (
            f"Lead: no value has more than {counted(most, 'significant digit')}. If they were"
            " rounded, print 17 or leave them out."
        )


def _may_be_float32(search: Search) -> bool:
    """Values that pass as they are rule it out."""
    if search.count("with values") and not search.count("wrong-value"):
        return False
    is_declared = all(x.settings.arithmetic == "float32" for x in search.failing)
    return not is_declared and search.exactly(CORRECT.plus([FLOAT32])).fits


def _furthest(search: Search) -> Iterator[str]:
    """The one difference that mends the most failing rounds before one that it does not match."""
    trial = search.failing[0]
    ends = [
        (x.misfit[1], x.candidate) for x in search.partial if x.misfit and x.candidate.differences
    ]
    ends = [(end, x) for end, x in ends if sum(not y.is_reading for y in x.differences) == 1]
    if ends:
        end, candidate = max(ends, key=lambda pair: (pair[0], -len(pair[1].differences)))
        if trial.sample.failing[:end].sum() >= _ENOUGH:
            number = trial.rounds[end].number
            yield f"Lead: {label(candidate)} fits until round {number:,}, but not that round."


def _faults_of_some_logs(search: Search) -> Iterator[str]:
    """The fault that fits the most logs, and then that which fits the most of the others."""
    left = list(search.failing)
    faults = {
        x: None for name in sorted(search.algorithms) for x in faults_of(name) if not x.setting
    }
    for _ in range(2):
        fitted: dict[CandidateCause, int] = {}
        rests = {}
        for fault in faults:
            candidate = CORRECT.plus([Difference.of_fault(fault)])
            own = [x for x in left if fault in faults_of(x.settings.algorithm)]
            if any(x.outcome(candidate).misfit is None for x in own[:4]):
                mended = [
                    x
                    for x in own
                    if x.outcome(candidate).misfit is None and x.outcome(CORRECT).misfit is not None
                ]
                fitted[candidate], rests[candidate] = (
                    len(mended),
                    [x for x in left if x not in mended],
                )
        ranked = sorted((x for x in fitted if fitted[x] > 1), key=lambda x: -fitted[x])
        best = next((x for x in ranked if not search.is_contradicted(x)), None)
        if best is None:
            return
        yield f"Lead: {label(best)} fits {fitted[best]} of the {len(search.failing)} that fail."
        left = rests[best]
