"""Causes that cannot be replayed digit for digit, and whether a log's errors resemble theirs.

Their allowances are wide enough to hide a fault, so a pass under one is not enough. A port that is
disturbed in that way must move about as far as the log is off.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause, Difference
from exact_linucb.auditing.diagnosis.search import ENOUGH
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.faults.numbers import Float32
from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.auditing.faults.scoring import NoisyScores
from exact_linucb.auditing.faults.solving import TruncatedSolver
from exact_linucb.auditing.tolerance import FORMATS
from exact_linucb.reals.arrays import Array

_ROUNDS = 32  # the first that fail: later, a port's roundings have added up
_LEEWAY = 32  # a factor
_INPUT_LEEWAY = 4  # rounded inputs can be imitated closely
_MANY = 16  # so many errors are not all on one side by chance

UNSTABLE = Difference(
    "unstable",
    "unstable-arithmetic",
    "Unstable arithmetic: the errors are too large to pass, but rounding can cause them on"
    " data this ill-conditioned. A wrong formula could hide behind them.",
    "Scale the features, raise lambda, use float64, and solve with V in place of updating an"
    " inverse.",
    settings={"tolerance": Fraction(2**100)},  # which leaves only the bound on rounding error
)


def _first_failures(trial: Trial) -> list[int]:
    return [int(i) for i in np.flatnonzero(trial.sample.failing)[:_ROUNDS]]


def is_like_float32(trial: Trial, candidate: CandidateCause) -> bool:
    return _is_like(trial, candidate, Float32, _LEEWAY)


def is_like_rounded_inputs(
    trial: Trial, candidate: CandidateCause, places: int, digits: int | None
) -> bool:
    random = np.random.default_rng(0)

    def shaken(x: Array) -> Array:
        unit = 10.0 ** (np.floor(np.log10(abs(x))) + 1 - digits if digits else -places)
        return np.asarray(x + random.uniform(-0.5, 0.5, x.shape) * unit)

    class Shaken(FloatPort):
        def features(self, A: Array) -> Array:
            return shaken(super().features(A))

        def rewards(self, X: Array) -> Array:
            return super().rewards(np.where(np.rint(X) == X, X, shaken(X)))

    return _is_like(trial, candidate, Shaken, _INPUT_LEEWAY)


def _is_like(
    trial: Trial, candidate: CandidateCause, disturbed: type[FloatPort], leeway: float
) -> bool:
    """Whether the log errs in both directions, by about as much as the disturbed port moves."""
    rounds, moved = _first_failures(trial), candidate.but(disturbed)
    if not trial.counts["wrong-value"]:  # a wrong choice shows only a part of the error
        pairs = zip(trial.play(candidate, rounds), trial.play(moved, rounds), strict=True)
        leads, moves = np.transpose(
            [
                (
                    x.scores[x.choice] - x.scores[trial.rounds[i].choices[0]],
                    abs(x.scores - y.scores).max(),
                )
                for (i, _, x), (_, _, y) in pairs
            ]
        )
        return bool(leads.mean() <= leeway * moves.mean())
    errors = trial.errors(candidate, rounds)
    moves = abs(trial.errors(moved, rounds) - errors)
    if disturbed is Float32:  # however exact the state is, each value is rounded once more
        moves += 2.0**-25 * abs(np.concatenate([trial.rounds[i].logged for i in rounds]))
    printing = trial.allowances(candidate)[0].printing
    beyond = errors[abs(errors) > printing]
    if len(beyond) >= _MANY and min((beyond > 0).mean(), (beyond < 0).mean()) < 1 / _MANY:
        return False
    is_small = (abs(errors) - printing).clip(min=0).mean() <= leeway * moves.mean()
    return bool(is_small and np.median(abs(errors)) + printing >= np.median(moves) / _LEEWAY)


def is_ill_conditioned(trial: Trial, candidate: CandidateCause) -> bool:
    """Whether, where the log fails, a few roundings can grow to the cap of the tolerance.

    An inverse magnifies them by the condition number of V. An update of an inverse does so by the
    factor that it shrinks by, which is at most the largest squared length over lambda.
    """
    arithmetic = FORMATS.get(candidate.settings(trial.settings).arithmetic)
    if arithmetic is None:
        return False
    growth = [0.0]
    for i, port, _ in trial.play(CORRECT, _first_failures(trial)):
        growth += [(x.A**2).sum(1).max() / port.lam for x in trial.rounds[max(0, i - 1) : i + 1]]
        V = port.V[port.n > 0]
        growth.append(np.linalg.cond(V).max(initial=0) if np.isfinite(V).all() else np.inf)
        growth.append((V.trace(0, 1, 2) / port.n[port.n > 0]).max(initial=0) / port.lam)
    return bool(16 * arithmetic.u * max(growth) >= arithmetic.cap)


def is_within_rounding(trial: Trial, candidate: CandidateCause) -> bool:
    """Whether the bound on rounding error covers every error. Where it is void, NaN is one."""
    for i, port, values in trial.play(candidate):
        allowance, logged = trial.allowances(candidate)[i], trial.rounds[i].logged
        is_void = allowance.is_coarse or not np.isfinite(values.scores).all()
        if is_void and not (len(logged) and np.isfinite(logged).all()):
            continue
        if not np.isfinite(allowance.values).all() or not trial.matches(i, port, values, allowance):
            return False
    return True


def unconverged_solver(trial: Trial, reading: CandidateCause) -> Difference | None:
    """Conjugate gradients that stop after d steps would be exact but for rounding, so no replay
    has their digits. The log must be right where ours have converged, and as far off elsewhere.
    """
    rounds = range(min(len(trial.rounds), 8 * _ROUNDS))
    errors, allowed = trial.errors(reading, rounds), trial.allowed(reading, rounds)
    is_float32 = reading.settings(trial.settings).arithmetic == "float32"
    for form in TruncatedSolver.unconverged(np.float32 if is_float32 else np.float64):
        moves = errors - trial.errors(reading.but(form), rounds)
        is_off, is_moved = abs(errors) > allowed, abs(moves) > allowed
        has_converged = abs(moves) < allowed / 1000
        if min(is_off.sum(), is_moved.sum(), has_converged.sum()) < ENOUGH:
            continue
        ratios = np.log10(abs(errors[is_off] / moves[is_off]))
        is_alike = np.quantile(abs(ratios), 0.75) <= 1 and abs(np.median(ratios)) <= 0.5
        if is_alike and is_off[has_converged].mean() <= 0.15 and is_off[is_moved].mean() >= 0.5:
            note = "Its errors come from rounding: a replay has their places and sizes, not digits."
            return replace(Difference.of_fault(TruncatedSolver), note=note)
    return None


def noise_on_scores(trial: Trial) -> Difference | None:
    """Noise shows where options that are alike in everything get unlike scores. It must also be
    all that is wrong: of one size throughout, and unrelated to the scores and to the last error.
    """
    scores = trial.values.take(trial.values.fields == "scores")
    errors, sizes = scores.errors, abs(scores.predicted) + scores.bonus
    if len(errors) < 8 * ENOUGH or not errors.std() <= sizes.mean() / 10:  # as a wrong state does
        return None
    order = np.lexsort((scores.predicted, scores.bonus, scores.rounds))
    keys = np.column_stack([scores.rounds, scores.bonus, scores.predicted])[order]
    differences = np.diff(errors[order])[~np.diff(keys, axis=0).any(1)]
    if len(differences) < 3 or np.median(abs(differences)) < errors.std() / 4:
        return None
    spreads = [part.std() for part in np.array_split(errors, 4)]
    by_place = errors[np.argsort(scores.places, kind="stable")]
    pairs = [
        (errors, scores.predicted),
        (errors, scores.bonus),
        (abs(errors), sizes),
        (by_place[1:], by_place[:-1]),
    ]
    link = max(abs(np.nan_to_num(np.corrcoef(x, y)[0, 1])) for x, y in pairs)
    if max(spreads) > 1.75 * min(spreads) or link > 4 / np.sqrt(len(errors)):
        return None
    note = f"The errors have a mean of {errors.mean():.2g} and a spread of {errors.std():.2g}."
    return replace(Difference.of_fault(NoisyScores), note=note)
