"""The default exact state. It only notes its events, and does big-number work when asked."""

from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from exact_linucb.kernel.linear import ONE, ZERO, Matrix, Vector
from exact_linucb.reals.arrays import Array, Indices, fractions, joined
from exact_linucb.ridge.discounts import BITS, Affine, Discount, after, powers, shortened
from exact_linucb.ridge.gram import Scaled, gram, scaled_gram, weighted_gram
from exact_linucb.ridge.structure import Structure

if TYPE_CHECKING:
    from exact_linucb.ridge.solver import Solver

_FEATURES = slice(None, -1)
_ROOM_OF_A_NOTE = 40  # in floats
_FEW_CHANGES = 16


class ExactSums(NamedTuple):
    """G = [[V, b], [b', energy]], where V >= floor I. It is exact unless `is_rounded`."""

    G: Scaled
    floor: Fraction
    is_rounded: bool = False


class UpdateRows(NamedTuple):
    """Updates, each an action followed by its reward."""

    rows: Array
    weights: Array | None


class AgedRows(NamedTuple):
    """Updates that have each been discounted by gamma so many times since, for rounded sums."""

    rows: Array
    weights: Array
    gamma: Fraction
    ages: Indices


Change = UpdateRows | AgedRows | Discount


class PendingChanges(NamedTuple):
    """A list of the changes that the sums do not have yet, from the latest back."""

    change: Change
    earlier: "PendingChanges | None"
    room: int  # that the whole list takes, in floats
    has_discount: bool
    made: list[ExactSums]  # the sums with the whole list, once a state has worked them out


class ExactRidge:
    """The sums, the changes not yet made to them, and a solver if exact values were lately used.

    If it `may_round`, discounted sums are rounded as ridge/discounts.py describes.
    """

    __slots__ = ("_solver", "_state", "_structure", "may_round", "n")

    def __init__(
        self,
        sums: ExactSums,
        n: int,
        may_round: bool,
        pending: PendingChanges | None = None,
        solver: "Solver | None" = None,
    ) -> None:
        self._state, self.n, self.may_round, self._solver = (sums, pending), n, may_round, solver
        self._structure: Structure | None = None

    @staticmethod
    def fresh(d: int, lam: Fraction, may_round: bool = False) -> "ExactRidge":
        G = np.diag(np.array([lam.numerator] * d + [0], dtype=object))
        return ExactRidge(ExactSums(Scaled(G, lam.denominator), lam), 0, may_round)

    @staticmethod
    def of(V: Matrix, b: Vector, energy: Fraction, n: int, may_round: bool = False) -> "ExactRidge":
        G = [[*row, b_i] for row, b_i in zip(V, b, strict=True)] + [[*b, energy]]
        return ExactRidge(ExactSums(Scaled.of(np.array(G, dtype=object)), ZERO), n, may_round)

    def __reduce__(self) -> tuple[type[Self], tuple[ExactSums, int, bool]]:
        return type(self), (self.sums, self.n, self.may_round)

    def _after(self, change: Change, n: int, solver: "Solver | None") -> "ExactRidge":
        sums, earlier = self._state
        room = _ROOM_OF_A_NOTE + (0 if isinstance(change, Discount) else change.rows.size)
        has_discount = not isinstance(change, UpdateRows)
        if earlier is not None:
            room, has_discount = room + earlier.room, has_discount or earlier.has_discount
        pending = PendingChanges(change, earlier, room, has_discount, [])
        return ExactRidge(sums, n, self.may_round, pending, solver)

    def updated(self, rows: Array, weights: Array | None = None) -> "ExactRidge":
        if weights is not None:  # taking an update back is not one more
            n = self.n + int(np.count_nonzero(weights >= 0))
            return self._after(UpdateRows(rows, weights), n, None)
        solver = self._solver and self._solver.updated(rows)
        return self._after(UpdateRows(rows, None), self.n + len(rows), solver)

    def updated_earlier(self, updates: AgedRows) -> "ExactRidge":
        """The state with these updates, which came before some of the discounts that it has had."""
        return self._after(updates, self.n + len(updates.rows), None)

    def discounted(self, discount: Discount) -> "ExactRidge":
        return self._after(discount, self.n, None)

    def save_room(self, most: int) -> None:
        """Make the pending changes if they take more than so many floats, and that saves room."""
        sums, pending = self._state
        if pending and pending.room > most and (self.may_round or not pending.has_discount):
            self._state = (_changed(sums, pending, self.may_round), None)

    @property
    def sums(self) -> ExactSums:
        sums, pending = self._state
        if pending is not None:
            sums = _changed(sums, pending, self.may_round)
            pending.made[:] = [sums]
            self._state = (sums, None)
        return sums

    @property
    def G(self) -> Scaled:
        return self.sums.G

    @property
    def solver(self) -> "Solver":
        if self._solver is None:
            from exact_linucb.ridge.solver import Solver  # many audits never need FLINT

            self._solver = Solver()
        return self._solver

    @property
    def V(self) -> Matrix:
        return list(self.G.part(_FEATURES, _FEATURES).tolist())

    @property
    def b(self) -> Vector:
        return list(self.G.part(_FEATURES, -1).tolist())

    @property
    def energy(self) -> Fraction:
        return Fraction(self.G.integers[-1, -1], self.G.denominator)

    @property
    def trace(self) -> Fraction:
        return Fraction(self.G.integers.diagonal()[:-1].sum(), self.G.denominator)

    @property
    def W(self) -> Matrix:
        return self.solver.inverse(self.G)

    @property
    def D(self) -> Fraction:
        return self.solver.determinant(self.G)

    @property
    def theta(self) -> Vector:
        return self.solver.theta(self.G)

    def moments(self, a: Array) -> tuple[Fraction, Fraction]:
        return self.all_moments(a[None])[0]

    def all_moments(self, A: Array) -> list[tuple[Fraction, Fraction]]:
        return self.solver.moments(self.G, A)

    @property
    def structure(self) -> Structure:
        if self._structure is None:
            self._structure = Structure(self.G)
        return self._structure

    def widened(self, d: int, lam: Fraction) -> "ExactRidge":
        """The same model with more features, on which it is untrained."""
        G, floor, is_rounded = self.sums
        old = len(G.integers) - 1
        kept = [*range(old), d]
        integers = np.zeros((d + 1, d + 1), dtype=object)
        integers[np.ix_(kept, kept)] = G.integers
        prior = np.diag(np.array([0] * old + [1] * (d - old) + [0], dtype=object))
        wider = Scaled(integers, G.denominator).plus(Scaled(prior, 1).times(lam))
        return ExactRidge(ExactSums(wider, min(floor, lam), is_rounded), self.n, self.may_round)


def _aged_gram(updates: AgedRows) -> Scaled:
    table, denominator = powers(updates.gamma, 1 << int(updates.ages.max()).bit_length())
    weights = Scaled.of(updates.weights) if (updates.weights != 1).any() else None
    factors = table[updates.ages]
    if weights is not None:
        factors, denominator = factors * weights.integers, denominator * weights.denominator
    return scaled_gram(updates.rows, Scaled(factors, denominator))


def _effect(changes: list[Change], bits: int | None) -> tuple[Affine, list[Scaled]]:
    """The discounts as one step, and what the updates add after it. The latest change is first.

    An update's weight takes in the discounts after it.
    """
    has_discount = any(isinstance(change, Discount) for change in changes)
    if bits is None and has_discount and len(changes) > _FEW_CHANGES:
        # Exact weights are as long as the history. By halves, only a few numbers ever are.
        later, added_later = _effect(changes[: len(changes) // 2], bits)
        earlier, added = _effect(changes[len(changes) // 2 :], bits)
        added = [x.times(later[0]) for x in added] + added_later
        return after(earlier, later, bits), [reduce(Scaled.plus, added)] if added else []

    gamma, rest, added = ONE, ZERO, []
    updates: list[UpdateRows] = []
    for change in changes:
        if isinstance(change, Discount):
            gamma, rest = after(change.combined(bits), (gamma, rest), bits)
        elif isinstance(change, AgedRows):
            added.append(_aged_gram(change).times(gamma))
        elif gamma is ONE:
            updates.append(change)
        elif change.weights is None:
            updates.append(UpdateRows(change.rows, np.full(len(change.rows), gamma, object)))
        else:
            updates.append(UpdateRows(change.rows, fractions(change.weights) * gamma))
    if updates:
        rows = joined([x.rows for x in updates])
        if all(x.weights is None for x in updates):
            added.append(gram(rows))
        else:
            weights = [np.ones(len(x.rows)) if x.weights is None else x.weights for x in updates]
            added.append(weighted_gram(rows, joined(weights)))
    return (gamma, rest), added


def _changed(sums: ExactSums, pending: PendingChanges, may_round: bool) -> ExactSums:
    """The sums with the changes made.

    The floor stands under a negative weight, because a window takes back only what it has added.
    """
    changes, bits = list[Change](), BITS if may_round else None
    link: PendingChanges | None = pending
    while link is not None and (pending.has_discount or not link.made):
        changes.append(link.change)
        link = link.earlier
    G, floor, is_rounded = sums if link is None else link.made[0]
    (gamma, rest), added = _effect(changes, bits)
    if pending.has_discount:
        prior = np.diag(np.array([1] * (len(G.integers) - 1) + [0], dtype=object))
        G = G.times(gamma).plus(Scaled(prior, 1).times(rest))
        _, floor = after((ONE, floor), (gamma, rest), bits)
    G = reduce(Scaled.plus, added, G)
    if not (pending.has_discount and may_round):
        return ExactSums(G, floor, is_rounded)
    length = sum(x.times * x.length for x in changes if isinstance(x, Discount))
    is_rounded = is_rounded or length > BITS or any(isinstance(x, AgedRows) for x in changes)
    short = shortened(G)
    return ExactSums(short, floor, is_rounded or short is not G)
