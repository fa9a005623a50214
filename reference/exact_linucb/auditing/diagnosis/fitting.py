"""Free numbers, fitted to the logged values and then written as a person would have typed them."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CandidateCause, Difference, Forms
from exact_linucb.auditing.diagnosis.search import Search
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.reals.arrays import Floats

_ROUNDS = 12  # the failing rounds that a fit uses
_MOST_STEPS = 24
_NUDGE = 1e-6
_LEAST_GAIN = 4  # a fit must make the errors so many times smaller
# For a log with no values, the likeliest first.
_USUAL = "1 2 0.5 0.1 5 10 0.01 0.05 0.2 0.25 0.3 1.5 3 4 0.4 0.6 0.7 0.75 0.8 2.5 20 100 0.001"
_USUAL_SHARES = "0.1 0.05 0.01 0.5 0.2 0.001 0.9 0.95 0.99 0.999 0.98 0.8"


class Unknown(NamedTuple):
    """A positive number, below 1 if it `is_share`. The declared one gives no `difference`."""

    start: float
    is_share: bool
    difference: Callable[[Fraction], Difference | None]


def typed(x: float, digits: int) -> Fraction:
    """A number to so many significant digits."""
    return Fraction(f"{x:.{digits - 1}e}")


def _form(unknowns: Sequence[Unknown], numbers: Sequence[Fraction]) -> list[Difference]:
    differences = (x.difference(number) for x, number in zip(unknowns, numbers, strict=True))
    return [x for x in differences if x]


def usual_values(unknown: Unknown) -> Forms:
    """Choices fix a number only roughly, so only the usual ones are tried."""
    numbers = (_USUAL_SHARES if unknown.is_share else _USUAL).split()
    return filter(None, (_form([unknown], [Fraction(x)]) for x in numbers))


def fitted(
    search: Search, parent: CandidateCause, unknowns: Sequence[Unknown]
) -> Iterator[list[Difference]]:
    """The numbers that fit the first wrong values, to more and more digits."""
    rounds = _rounds_to_fit(search, parent)
    # A free number can be made to fit any one round.
    spare = sum(map(len, rounds.values())) - len(unknowns)
    if spare < 0 or (spare < 2 and len(unknowns) > 1):
        return
    allowed = np.concatenate([trial.allowed(parent, some) for trial, some in rounds.items()])
    is_share = np.array([x.is_share for x in unknowns])

    def numbers(point: Floats) -> Floats:
        return np.where(is_share, 1 / (1 + np.exp(-point)), np.exp(point))

    def errors_of(candidate: CandidateCause) -> Floats:
        errors = np.concatenate([trial.errors(candidate, some) for trial, some in rounds.items()])
        # A stepwise port stops at the first gap in a sample.
        return errors / allowed if len(errors) == len(allowed) else np.full(len(allowed), np.nan)

    def errors(values: Sequence[Fraction]) -> Floats:
        return errors_of(parent.plus(_form(unknowns, values)))

    start = np.array([x.start for x in unknowns])
    start = np.log(np.where(is_share, start / (1 - start), start))
    point = _least_squares(lambda x: errors([*map(Fraction, numbers(x).tolist())]), start, search)
    if point is None:
        return
    best = numbers(point).tolist()
    most = np.linalg.norm(np.nan_to_num(errors_of(parent), nan=np.inf)) / _LEAST_GAIN
    earlier, found = None, 0
    for digits in range(1, 3 if spare < 2 else 18):
        values = [typed(x, digits) for x in best]
        is_possible = all(x < 1 for x, share in zip(values, is_share, strict=True) if share)
        if values != earlier and is_possible and (form := _form(unknowns, values)):
            left = errors(values)
            if abs(left).max() <= 2 and np.linalg.norm(left) <= most:
                yield form
                found += 1
        if found == 4:
            return
        earlier = values


def _rounds_to_fit(search: Search, parent: CandidateCause) -> dict[Trial, list[int]]:
    """The first rounds with wrong values that the parent leaves, and a few later ones."""
    rounds: dict[Trial, list[int]] = {}
    for trial in search.failing[::-1]:
        findings, positions = trial.run.findings, trial.sample.positions
        is_wrong = findings["wrong-value"][positions] & ~findings["non-finite"][positions]
        misfit = search.in_floats(parent).misfit
        if misfit and misfit[0] is trial:
            is_wrong[: misfit[1]] = False
        wrong = np.flatnonzero(is_wrong).tolist()
        room = _ROUNDS - sum(map(len, rounds.values()))
        if wrong and room > 0:
            rounds[trial] = wrong[: room // 2] + wrong[room // 2 : 4 * room : 7][: room - room // 2]
    return rounds


def _least_squares(
    errors: Callable[[Floats], Floats], point: Floats, search: Search
) -> Floats | None:
    """Gauss and Newton's method. None unless it brings every error near its allowance of 1."""
    current = errors(point)
    for _ in range(_MOST_STEPS):
        if not np.isfinite(current).all() or not search.can_go_on():
            return None
        nudged = [errors(point + _NUDGE * unit) for unit in np.eye(len(point))]
        slopes = (np.array(nudged) - current).T / _NUDGE
        if not np.isfinite(slopes).all():
            return None
        step = np.linalg.lstsq(slopes, -current)[0]
        # Even the best straight line leaves most of the error: these numbers are not the cause.
        if np.linalg.norm(current + slopes @ step) > 0.95 * np.linalg.norm(current):
            break
        step /= max(1, abs(step).max() / 2)
        for length in (1, 1 / 4, 1 / 16):
            following = errors(point + length * step)
            if np.linalg.norm(following) < np.linalg.norm(current):
                point, current = point + length * step, following
                break
        else:
            break
    return point if abs(current).max() <= 2 else None
