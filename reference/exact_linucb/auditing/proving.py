"""Putting decisions to the judge: with their tolerance, and with hints that are good enough."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing import integers
from exact_linucb.auditing.integers import JudgeModels, allowance, judge_settings, model_of_ridge
from exact_linucb.auditing.refining import EFFORTS, FIRST_EXACT, Guessers, Hearing
from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.tolerance import Tolerance, tolerances
from exact_linucb.errors import PrecisionError
from exact_linucb.events.kinds import DECIDE, EVERY_MODEL, LEARN, SCALE, Events
from exact_linucb.events.replay import replay
from exact_linucb.filter import loop
from exact_linucb.kernel import judge as kernel
from exact_linucb.kernel.state import State
from exact_linucb.reals.arrays import Floats, Indices, Mask
from exact_linucb.reals.text import half_unit
from exact_linucb.ridge.exact import ExactRidge
from exact_linucb.ridge.state import Ridge

# Work is counted in about a microsecond each, so this much takes about a second.
MOST_WORK_BY_DEFAULT = 1_000_000
_OPTIONS_AT_ONCE = 1024
_RULES_OF_TIES = (kernel.AGAINST_OWN_SCORES, kernel.TIE_RULE)  # only exact hints can show a tie


class Ruling(NamedTuple):
    """What the judge found in decision i of a segment. Every finding is sure."""

    i: int
    hearing: Hearing
    tolerance: kernel.Tolerance
    findings: list[kernel.Finding]
    estimates: Floats


def work_of_following(events: Events, decisions: int | None = None) -> float:
    """The judge's work on the updates and discounts, or on those before so many decisions."""
    kinds, d = events.kinds, events.dimension
    if decisions is not None:
        kinds = kinds[: np.flatnonzero(kinds == DECIDE)[decisions]]
    every_model = any(x.model == EVERY_MODEL for x in events.scales)
    scaled = np.count_nonzero(kinds == SCALE) * (len(events.models) + 1 if every_model else 1)
    return float(np.count_nonzero(kinds == LEARN) + 4 * scaled + d * len(events.restores)) * (
        15 + d * d / 8
    )


def work_of_judging(segment: Segment) -> float:
    """The judge's work on a whole segment."""
    events, d = segment.events, segment.events.dimension
    work = sum(map(len, events.decisions.tables)) * (20 + d * d / 10) + 80 * len(events.decisions)
    if segment.settings.algorithm == "self-normalized" or (events.learns.weights < 0).any():
        work += len(events.decisions) * (300 + d**3 / 15)
    return work + 2 * work_of_following(events)


def rulings(segment: Segment, decisions: Indices, literal: bool = False) -> Iterator[Ruling]:
    """The judge's ruling on each of these decisions, which are in order.

    One is left out if no hint settles it. That takes a V which is all but singular, and whose sums
    were rounded.
    """
    heard = hearings(segment, decisions, literal)
    most = segment.events.decisions.options.counts.max(initial=1)
    at_once = max(1, _OPTIONS_AT_ONCE // int(most) // (1 + segment.events.dimension**2 // 1024))
    while batch := dict(islice(heard, at_once)):
        done: list[Ruling] = []
        while batch:
            done += _try_to_rule(segment, batch)
            for ruling in done:
                batch.pop(ruling.i, None)
            for i, hearing in list(batch.items()):
                try:
                    hearing.refine()
                except PrecisionError:
                    del batch[i]
        yield from sorted(done, key=lambda ruling: ruling.i)


def hearings(segment: Segment, decisions: Indices, literal: bool) -> Iterator[tuple[int, Hearing]]:
    """Each decision in the judge's own state if the segment has it, or else in the exact sums.

    One is left out if no hint encloses its values.
    """
    events, guessers = segment.events, Guessers()
    settings = judge_settings(segment.settings, events.dimension)

    def hear(i: int, state: State) -> Hearing | None:
        decision = integers.decision(
            events.decisions, i, segment.settings.ties, _histories(segment, i)
        )
        number = events.decisions.numbers.item(i)
        try:
            return Hearing(settings, state, decision, number, guessers, literal)
        except PrecisionError:
            return None

    if segment.judge_state is not None:
        models = JudgeModels(settings, segment.judge_state)
        for i in islice(replay(events, models, decisions.tolist()), len(decisions)):
            if hearing := hear(i, models.state):
                models.state = hearing.state  # what its hints have shown serves later rounds too
                yield i, hearing
        return

    state, converted = JudgeModels(settings).state, dict[int, Ridge]()
    for i, exact in segment.models_at(decisions.tolist()):
        used = {k for x in events.decisions.tables for k in x.models[x.of_decision(i)].tolist()}
        named = {EVERY_MODEL: state.others}
        for k in (EVERY_MODEL, *filter(exact.is_named, used)):
            ridge = exact[k]
            assert isinstance(ridge, ExactRidge)
            kept = state.others if k == EVERY_MODEL else state.named.get(k)
            named[k] = kept if kept and converted.get(k) is ridge else model_of_ridge(ridge)
            converted[k] = ridge
        others = named.pop(EVERY_MODEL)
        state = State(named, others)
        if hearing := hear(i, state):
            state = hearing.state
            yield i, hearing


def _histories(segment: Segment, i: int) -> list[int]:
    """For each option, a number that is the same where the models have had the same updates."""
    assert segment.past is not None
    options = segment.events.decisions.options
    own = options.of_decision(i)
    labels: list[int] = segment.past.labels[segment.past.rows[own]].tolist()
    if segment.settings.input_decimals is None:
        return labels
    # Updates and vectors that look alike may have differed. Untrained models have the label 0.
    rows = options.rows[own].tolist()
    return [j if labels[j] else -1 - rows[j] for j in range(len(rows))]


@np.errstate(all="ignore")
def _try_to_rule(segment: Segment, batch: dict[int, Hearing]) -> list[Ruling]:
    """The rulings that the hints so far are good enough for."""
    assert segment.past is not None
    settings, indices = segment.settings, np.array(list(batch))
    decisions = segment.events.decisions.take(indices)
    each = [x.estimates(settings.input_decimals is not None) for x in batch.values()]
    counts = [x.decision.eligible for x in batch.values()]
    options = [x[:, :count] for x, count in zip(each, counts, strict=True)]
    probes = [x[:, count:] for x, count in zip(each, counts, strict=True)]
    past = segment.past.take(segment.columns(indices))
    tables = tolerances(settings, decisions.tables, np.concatenate(options + probes, axis=1), past)
    is_sharp = np.logical_and.reduce([_is_sharp(x) for x in tables])

    found = []
    for row, (i, hearing) in enumerate(batch.items()):
        # A rounded discount leaves an error that no hint takes away.
        is_last = hearing.level + 1 == len(EFFORTS)
        is_stuck = hearing.level >= FIRST_EXACT and hearing.is_rounded
        if not (is_sharp[row] or is_stuck or is_last):
            continue
        tolerance = _tolerance(tables, row)
        findings = kernel.judge(hearing.state, hearing.decision, hearing.real, tolerance)
        if is_stuck and not all(finding.is_sure for finding in findings):
            # Rounded sums cannot show an exact tie, so the rules that rest on one are waived.
            hearing.decision = hearing.decision._replace(histories=list(range(counts[row])))
            tolerance = tolerance._replace(own_lead=allowance(np.inf), scores_show_ties=False)
            findings = kernel.judge(hearing.state, hearing.decision, hearing.real, tolerance)
        if all(finding.is_sure for finding in findings):
            found.append(Ruling(i, hearing, tolerance, findings, each[row]))
        elif all(x.is_sure or x.rule in _RULES_OF_TIES for x in findings):
            hearing.skip_to_exact()
        hearing.exact_numbers = [*tolerance.values, *tolerance.scores]
    return found


def _is_sharp(tolerance: Tolerance) -> Mask:
    """By decision: whether the estimates are close enough to make a tolerance of."""
    estimates = tolerance.estimates
    size = tolerance.each(np.fmax(tolerance.scale, 2.0**-30 * tolerance.largest_prediction))
    is_blurred = estimates[loop.ROOT_ERROR] > 2.0**-24 * tolerance.root + 1e-323
    is_blurred |= estimates[loop.SCORE_ERROR] > 2.0**-36 * size + 1e-323
    return np.asarray(tolerance.largest(is_blurred.astype(float)) == 0)


def _tolerance(tables: list[Tolerance], row: int) -> kernel.Tolerance:
    """That of one decision, with its values in the order that `integers.decision` gives them."""
    settings = tables[0].settings
    rounding = half_unit(settings.decimals)
    values = []
    for table in tables:
        own = table.options.of_decision(row)
        for name, column in table.options.reported.items():
            allowed = table.allowed(name)[own][column.present[own]]
            values += [allowance(x, rounding) for x in allowed.tolist()]
    scores = tables[0].scores[tables[0].options.of_decision(row)].tolist()
    return kernel.Tolerance(
        is_bounded=not any(table.unbounded[row] for table in tables),
        values=values,
        scores=[allowance(x) for x in scores],
        own_lead=allowance(tables[0].own_lead.item(row)),
        scores_show_ties=settings.decimals is None,
        excuses_ties=settings.arithmetic != "exact" or settings.input_decimals is not None,
    )
