"""What each model has been through: the plain numbers that the tolerance is made of.

Nothing here is certified, and nothing needs to be: the tolerance is a policy.
"""

import hashlib
from typing import NamedTuple

import numpy as np

from exact_linucb.events.kinds import EVERY_MODEL, LEARN, SCALE, Events, Learns, Restore
from exact_linucb.filter.compiling import Loop, part
from exact_linucb.reals.arrays import Array, Floats, Indices, approximate

# The columns of a table of states. A discount weighs down everything before it.
UPDATES = 0  # the roundings that a sum has met: one for each update, and each discount
TRACE = 1  # the sum of |w| |a|^2
REWARDS = 2  # the root of the sum of |w| X^2
PRIOR = 3  # V is at least this times I
NET_WEIGHT, NET_ENERGY = 4, 5  # the sums of w and w X^2, which a window takes back from
_LN_GAMMA, _DISCOUNTS, _REST = 6, 7, 8  # the clock, when the state was last brought up to date
COLUMNS = 9

_MIXER = 0x2545F4914F6CDD1D  # odd, so that multiplying by it loses nothing


class History(NamedTuple):
    """A table of states, and the row of each option and then of each probe.

    Models with the same updates in the same order have the same label. Others almost never do,
    and no choice is passed on the strength of a label.
    """

    table: Floats
    labels: Indices
    rows: Indices

    def take(self, options: Indices) -> "History":
        """For some of the options, with only the states that they are in."""
        used, rows = np.unique(self.rows[options], return_inverse=True)
        return History(self.table[used], self.labels[used], rows)


class Historian:
    """Follows a log's events, a block at a time."""

    def __init__(self, lam: float) -> None:
        self._lam = lam
        self._reset()

    def _reset(self) -> None:
        # The last row is that of every model past the table's end.
        self.table, self.labels = np.zeros((1, COLUMNS)), np.zeros(1, np.intp)
        self.table[0, PRIOR] = self._lam
        self.clock = np.zeros(4)  # as the last columns, and then the number of discounts

    def _make_room(self, models: int) -> None:
        if models >= len(self.table):
            rows = np.minimum(np.arange(models + 1), len(self.table) - 1)
            self.table, self.labels = self.table[rows], self.labels[rows]

    @np.errstate(all="ignore")
    def _restore(self, event: Restore) -> None:
        if event.model == EVERY_MODEL:
            self._reset()
            return
        self._make_room(event.model + 1)
        row = self.table[event.model]
        row[:_LN_GAMMA], row[_LN_GAMMA:], row[PRIOR] = 0, self.clock[:3], self._lam
        self.labels[event.model] = self.clock[3]
        if event.V is None or event.b is None:
            return
        V, b = (np.nan_to_num(approximate(x)) for x in (event.V, event.b))
        eigenvalues, vectors = np.linalg.eigh(V)
        eigenvalues = np.maximum(eigenvalues, 2.0**-52 * V.diagonal().min())
        # Whatever the rewards were, their energy was at least b' W b.
        energy = max(float(((b @ vectors) ** 2 / eigenvalues).sum()), float(event.energy or 0))
        row[PRIOR] = min(self._lam, eigenvalues[0])
        row[UPDATES] = row[NET_WEIGHT] = event.updates
        row[TRACE] = max(V.trace() - len(V) * row[PRIOR], 0)
        row[REWARDS], row[NET_ENERGY] = np.sqrt(energy), energy
        digest = hashlib.sha256(V.tobytes() + b.tobytes() + self.clock.tobytes()).digest()
        self.labels[event.model] = int.from_bytes(digest[:7])

    @np.errstate(all="ignore")
    def follow(self, events: Events, may_compile: bool = True) -> History:
        """The state of each option's model, in the next block."""
        for event in events.restores:
            self._restore(event)
        self._make_room(int(events.models.max(initial=0)) + 1)
        learns, tables, named = events.learns, events.decisions.tables, events.models
        firsts = np.cumsum([0, *map(len, tables)])
        starts = np.array([x.starts + first for x, first in zip(tables, firsts, strict=False)])
        models = np.concatenate([x.models for x in tables])
        A, X, w = (approximate(x) for x in (learns.vectors, learns.rewards, learns.weights))
        scales = events.scales
        gammas = {id(x.factor): x.factor for x in scales}  # a setting's factor is one object
        nearest = {key: float(factor) for key, factor in gammas.items()}
        factors = [(nearest[id(x.factor)], 0 if x.with_lambda else self._lam) for x in scales]
        may_lag = bool(scales) or self.clock[3] > 0

        size = len(named) + len(events.kinds) + (len(models) if may_lag else 0)
        table, labels = np.empty((size, COLUMNS)), np.empty(size, np.intp)
        table[: len(named)], labels[: len(named)] = self.table[named], self.labels[named]
        current, rows = np.empty(len(self.table), np.intp), np.empty(len(models), np.intp)
        current[named] = np.arange(len(named))
        run = _follow.for_work(10 * size + 10 * len(models)) if may_compile else _follow.plain
        used = run(
            _States(table, labels, current, self.clock),
            len(named),
            events.kinds,
            np.ascontiguousarray(learns.models),
            np.column_stack([np.vecdot(A, A), X, w]),
            _digests(learns),
            np.array([x.model for x in scales], dtype=np.intp),
            np.array(factors, dtype=float).reshape(-1, 2),
            starts,
            models,
            rows,
        )
        self.table[named], self.labels[named] = table[current[named]], labels[current[named]]
        return History(table[:used], labels[:used], rows)


def _digests(learns: Learns) -> Indices:
    """A number for each update, which is the same for equal ones."""
    columns: list[Array] = [learns.vectors, learns.rewards[:, None], learns.weights[:, None]]
    rows = np.concatenate(columns, axis=1)
    if rows.dtype == object:
        return np.array([hash(tuple(row)) for row in rows.tolist()], dtype=np.intp)
    bits = (rows + 0.0).view(np.intp)  # adding 0 turns -0 into 0
    bits = (bits ^ (bits >> 32)) * _MIXER
    bits ^= bits >> 29
    return np.asarray(bits @ np.full(rows.shape[1], _MIXER).cumprod() + 1)


class _States(NamedTuple):
    table: Floats
    labels: Indices
    current: Indices  # each model's row
    clock: Floats


@part
def _discount(row: Floats, gamma: float, discounts: float, rest: float) -> None:
    row[UPDATES] = gamma * row[UPDATES] + discounts
    row[REWARDS] *= np.sqrt(gamma)
    row[PRIOR] = gamma * row[PRIOR] + rest
    row[TRACE] *= gamma
    row[NET_WEIGHT] *= gamma
    row[NET_ENERGY] *= gamma


@part
def _renew(states: _States, k: int, used: int) -> None:
    """Give model k the next free row, with the discounts of every model that it has missed."""
    old, row, clock = states.table[states.current[k]], states.table[used], states.clock
    for column in range(COLUMNS):
        row[column] = old[column]
    if row[_LN_GAMMA] != clock[0]:
        gamma = np.exp(clock[0] - row[_LN_GAMMA])
        rest = max(clock[2] - gamma * row[_REST], 0.0)
        _discount(row, gamma, clock[1] - gamma * row[_DISCOUNTS], rest)
        row[_LN_GAMMA], row[_DISCOUNTS], row[_REST] = clock[0], clock[1], clock[2]
    states.labels[used] = states.labels[states.current[k]]
    states.current[k] = used


def _follow_events(
    states: _States,
    used: int,
    kinds: Indices,
    learn_models: Indices,
    updates: Floats,
    digests: Indices,
    scale_models: Indices,
    factors: Floats,
    starts: Indices,
    models: Indices,
    rows: Indices,
) -> int:
    """Fill in `rows`, and return how many rows of the table are used.

    An update is |a|^2, X and w. A factor comes with the lambda that it keeps whole, or 0.
    """
    table, labels, current, clock = states
    learned = scaled = decided = 0
    for kind in kinds:
        if kind == LEARN:
            _renew(states, learn_models[learned], used)
            row, X, w = table[used], updates[learned, 1], updates[learned, 2]
            row[UPDATES] += 1
            row[TRACE] += abs(w) * updates[learned, 0]
            row[REWARDS] = np.hypot(row[REWARDS], np.sqrt(abs(w)) * X)
            row[NET_WEIGHT] += w
            row[NET_ENERGY] += w * X * X
            labels[used] = (labels[used] + digests[learned]) * _MIXER + int(clock[3])
            learned, used = learned + 1, used + 1
        elif kind == SCALE:
            gamma, k = factors[scaled, 0], scale_models[scaled]
            rest = (1 - gamma) * factors[scaled, 1]
            if k == EVERY_MODEL:
                clock[0], clock[1] = clock[0] + np.log(gamma), gamma * clock[1] + 1
                clock[2], clock[3] = gamma * clock[2] + rest, clock[3] + 1
            else:
                _renew(states, k, used)
                _discount(table[used], gamma, 1.0, rest)
                labels[used] = (labels[used] + int(gamma * 2.0**53) + int(rest > 0)) * _MIXER
                used += 1
            scaled += 1
        else:
            for table_starts in starts:
                for j in range(table_starts[decided], table_starts[decided + 1]):
                    if table[current[models[j]], _LN_GAMMA] != clock[0]:
                        _renew(states, models[j], used)
                        used += 1
                    rows[j] = current[models[j]]
            decided += 1
    return used


_follow = Loop(_follow_events)
