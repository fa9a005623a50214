"""The differences worth trying in a port's formulas, numbers and schedule."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CandidateCause, Difference, Forms
from exact_linucb.auditing.diagnosis.editing import rescheduled
from exact_linucb.auditing.diagnosis.fitting import Unknown, fitted, usual_values
from exact_linucb.auditing.diagnosis.search import ENOUGH, Search
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.faults.catalogue import faults_of
from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.numbers import AddedIntercept, LastFeatureDropped, without_feature
from exact_linucb.auditing.faults.regularizer import RandomFirstTheta
from exact_linucb.auditing.faults.updating import NeverLearns
from exact_linucb.events.variant import VARIANT_SETTINGS, Variant
from exact_linucb.logs.settings import number_json, written
from exact_linucb.policies.algorithms import PARAMETERS
from exact_linucb.reals.reading import to_float

NUMBERS = ("alpha", "lam", "delta", "m2", "noise")
_SUSPECT_FEATURES = 12
_EARLY_UPDATES = 512  # a discount shows within so many


def proposals(search: Search, parent: CandidateCause) -> Iterator[Forms]:
    """Every difference that the parent does not have yet. The cheapest to try come first."""
    catalogues = [faults_of(algorithm) for algorithm in sorted(search.algorithms)]
    faults = [x for x in catalogues[0] if all(x in other for other in catalogues)]
    faults = [x for x in faults if not x.setting and x.name not in parent.names]
    yield from (_forms(search, parent, x) for x in faults if x.constant is None)

    names = [x for x in NUMBERS if all(x in PARAMETERS[other] for other in search.algorithms)]
    unknowns = [_number(search, name) for name in names if name not in parent.changes]
    yield from (_values(search, parent, unknown) for unknown in unknowns)
    yield from (_values(search, parent, _constant(x)) for x in faults if x.constant is not None)
    if search.is_one_log and search.is_audit and not parent.is_late:
        yield from _schedules(search, parent)


def rarer_proposals(search: Search, parent: CandidateCause) -> Iterator[Forms]:
    """Several wrong numbers at once, and a column that is no feature."""
    names = [x for x in NUMBERS if all(x in PARAMETERS[other] for other in search.algorithms)]
    if search.count("wrong-value") and not parent.changes.keys() & {*names}:
        unknowns = [_number(search, name) for name in names]
        fewer = [unknowns[:i] + unknowns[i + 1 :] for i in range(len(unknowns))]
        yield (
            x for some in [unknowns, *fewer] if len(some) > 1 for x in fitted(search, parent, some)
        )
    if search.is_one_log and "hybrid" not in search.algorithms:
        # An id or a time is mostly among the largest.
        sizes = np.max([abs(x.A).max(0) for x in search.failing[0].rounds], axis=0)
        for j in np.argsort(-sizes, kind="stable")[:_SUSPECT_FEATURES].tolist():
            yield [[Difference.of_fault(without_feature(j, len(sizes)))]]


def as_text(x: Fraction) -> int | float | str:
    """As a person would have typed it, if it is a float."""
    return float(x) if x.denominator > 1 and to_float(x) == x else number_json(x)


def _forms(search: Search, parent: CandidateCause, fault: type[Fault]) -> Forms:
    difference = Difference.of_fault(fault)
    if fault is RandomFirstTheta:
        return _first_thetas(search, parent)
    if fault is AddedIntercept and search.is_audit:
        return [[replace(difference, flag="--intercept")]]
    if fault is LastFeatureDropped and all(x.settings.intercept for x in search.failing):
        cause, repair = "The port has no intercept.", "Append a constant 1 to every vector."
        flag = "--no-intercept" if search.is_audit else ""
        return [
            [Difference("setting", "intercept", cause, repair, flag, {"intercept": False}, fault)]
        ]
    return [] if fault.is_random else [[Difference.of_fault(form)] for form in fault.forms()]


def _values(search: Search, parent: CandidateCause, unknown: Unknown) -> Forms:
    if search.count("wrong-value"):
        return fitted(search, parent, [unknown])
    return usual_values(unknown) if search.count("wrong-choice") > 2 else []


def _about(search: Search, value: Fraction) -> str:
    return f"{as_text(value)}" if search.count("wrong-value") else f"about {as_text(value)}"


def _number(search: Search, name: str) -> Unknown:
    symbol, given = written(name), [getattr(trial.settings, name) for trial in search.failing]
    is_one = len(set(given)) == 1
    instead = f"not {as_text(given[0])}" if is_one else "whatever it is set to"

    def difference(value: Fraction) -> Difference | None:
        if is_one and to_float(value) == to_float(given[0]):
            return None
        cause = f"{symbol} is {_about(search, value)}, {instead}."
        flag = f"--{symbol} {as_text(value)}" if search.is_audit else ""
        repair = f"Use the declared {symbol}."
        return Difference("setting", symbol, cause, repair, flag, {name: value}, is_fitted=True)

    return Unknown(to_float(given[-1]) or 1.0, name == "delta", difference)


def _constant(fault: type[Fault]) -> Unknown:
    def difference(value: Fraction) -> Difference:
        form = fault.with_values(constant=to_float(value))
        cause = f"{fault.cause} The constant is {as_text(value)}."
        return replace(Difference.of_fault(form), cause=cause, is_fitted=True)

    return Unknown(1.0, False, difference)


def _first_thetas(search: Search, parent: CandidateCause) -> Forms:
    """Solve for the theta of each untrained model, if its scores are more than it takes."""
    if not search.is_one_log or parent.is_late:
        return
    trial, equations = search.failing[0], dict[int, list[list[float]]]()
    untrained = set(trial.values.rounds[trial.values.updates == 0].tolist())
    for i, port, values in trial.play(parent, untrained):
        round = trial.rounds[i]
        for place, logged in zip(*round.scores, strict=True):
            if not port.n[k := int(place) % len(port.V)]:
                error = logged - values.scores[place]
                equations.setdefault(k, []).append([*round.A[place % len(round.A)], error])
    systems = {k: np.unique(rows, axis=0) for k, rows in equations.items()}
    if not all(np.isfinite(rows).all() for rows in systems.values()):
        return
    solved = {k: np.linalg.lstsq(rows[:, :-1], rows[:, -1]) for k, rows in systems.items()}
    if sum(len(np.unique(systems[k][:, :-1], axis=0)) - x[2] for k, x in solved.items()) >= 2:
        form = RandomFirstTheta.with_values(thetas={k: x[0] for k, x in solved.items()})
        yield [replace(Difference.of_fault(form), is_fitted=True)]


def _schedules(search: Search, parent: CandidateCause) -> Iterator[Forms]:
    """Another batch, window or discount. They are counted from the start of the log."""
    trial = search.failing[0]
    settings = parent.settings(trial.settings)
    if not trial.run.is_from_start or settings.batch == "manual":
        return
    if not trial.counts["with values"] and trial.counts["failing"] < ENOUGH:
        return
    schedule = partial(_schedule, search, parent)
    before_failure = _updates_before(trial, trial.run.first_failure)

    if "batch" not in parent.changes:
        # Until its first batch, a port is one that never learns.
        frozen = trial.outcome(parent.plus([Difference.of_fault(NeverLearns)])).misfit
        if frozen is not None:
            sizes = _counts_up_to(_updates_before(trial, trial.rounds[frozen].position))
            yield ([schedule("batch", size)] for size in sizes if size > (settings.batch or 1))
    has_scales = any(x.scales for x in trial.run.stretches)
    if "window" in parent.changes or "discount" in parent.changes:
        return
    if not has_scales and not any(x.restores for x in trial.run.stretches):
        # Until its window is full, a port is one that has none.
        endless = schedule("window", None)
        full = trial.outcome(parent.plus([endless])).misfit
        if full is None:
            yield [[endless]]
        else:
            sizes = _counts_up_to(_updates_before(trial, trial.rounds[full].position) - 1)
            yield ([schedule("window", size)] for size in sizes if size != settings.window)
    if (settings.discount or 1) != 1:
        yield [[schedule("discount", Fraction(1))]]
    if settings.window is None and before_failure <= _EARLY_UPDATES:
        models = ["all", "updated"] if settings.algorithm == "disjoint" else ["all"]
        lambdas = [False] if settings.algorithm == "self-normalized" else [False, True]
        for which, with_lambda in product(models, lambdas):
            more = {"discount_models": which, "discount_lambda": with_lambda}
            yield _values(
                search, parent, Unknown(0.95, True, partial(schedule, "discount", **more))
            )


def _updates_before(trial: Trial, position: int) -> int:
    """A window's taking back of an update is not one more."""
    sample = trial.sample
    learned = sample.learned[np.searchsorted(sample.positions, position)]
    return int(np.count_nonzero(sample.learns.weights[:learned] >= 0))


def _counts_up_to(most: int) -> list[int]:
    """The last few, and the round numbers that are not far below: a change may show late."""
    usual = {m * 10**k for m in (1, 2, 3, 4, 5, 15, 25) for k in range(7)} | {
        2**k for k in range(21)
    }
    near = {*range(most - 3, most + 1), *(x for x in usual if most / 4 <= x <= most)}
    return sorted((x for x in near if x > 0), reverse=True)


def _schedule(
    search: Search, parent: CandidateCause, name: str, value: int | Fraction | None, **more: object
) -> Difference:
    declared = search.failing[0].settings
    defaults = Variant(declared.algorithm, 1)

    def current(setting: str) -> object:
        given = getattr(declared, setting)
        return getattr(defaults, setting) if given is None else given

    more = {setting: x for setting, x in more.items() if x != current(setting)}
    changes = {name: value, **more}
    settings = parent.but(None, **changes).settings(declared)
    given = {x: getattr(settings, x) for x in VARIANT_SETTINGS if getattr(settings, x) is not None}
    has_own_discount = (parent.settings(declared).discount or 1) != 1
    edit = rescheduled(replace(defaults, **given), has_own_discount)

    flag = f"--ignore {name}" if value is None else f"--{name} {as_text(Fraction(value))}"
    if value is None or (name, value) == ("discount", 1):
        cause = f"{name} is declared, but the port has none."
    elif name == "batch":
        cause = f"batch is {value:,}: the updates wait until so many have gathered."
    elif name == "window":
        cause = f"window is {value:,}: only so many of the latest updates count."
    else:
        whose = (
            "the models that it updates" if settings.discount_models == "updated" else "every model"
        )
        what = "V" if settings.discount_lambda else "V - lambda I"
        number = _about(search, Fraction(value))
        cause = f"discount is {number}: before each update, it multiplies {what} and b in {whose}."
        if "discount_models" in more:
            flag += f" --discount-models {more['discount_models']}"
        if "discount_lambda" in more:
            flag += " --discount-lambda" if more["discount_lambda"] else " --no-discount-lambda"
    repair = "Learn as the settings declare."
    return Difference(
        "setting", name, cause, repair, flag, changes, edits=[edit], is_exact=True, is_fitted=True
    )
