"""Guesses for the judge, which trusts none of them. A poor one only leaves a round open."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from operator import mul

import numpy as np

from exact_linucb.kernel.linear import gauss_jordan, times
from exact_linucb.kernel.sums import Matrix, Vector
from exact_linucb.reals.arrays import Floats
from exact_linucb.reals.reading import to_float
from exact_linucb.ridge.gram import over_one_denominator

_FLOAT_BITS = 56
_SPARE_BITS = 2**16  # of a factor, beyond what Gershgorin's bound needs


class Guesser:
    """Guesses of x with V.rows x = c. A short c stands for V's leading block of its size."""

    def __init__(self, V: Matrix) -> None:
        self.V, self.d = V, len(V.rows)

    @cached_property
    def floats(self) -> tuple[Floats, Floats] | None:
        """s, and the inverse M of a Cholesky factor of V.rows_ij / 2^(s_i + s_j)."""
        shifts = np.array([row[i].bit_length() // 2 for i, row in enumerate(self.V.rows)])
        try:
            scaled = np.ldexp(np.array(self.V.rows, float), -np.add.outer(shifts, shifts))
        except OverflowError:
            s = shifts.tolist()
            rows = zip(s, self.V.rows, strict=True)
            scaled = np.array(
                [[v / (1 << (x + y)) for y, v in zip(s, row, strict=True)] for x, row in rows]
            )
        with suppress(np.linalg.LinAlgError):
            return shifts, np.tril(np.linalg.inv(np.linalg.cholesky(scaled)))
        return None

    def exactly(self, columns: Sequence[list[int]], literal: bool) -> list[Vector]:
        """With no residual: by FLINT, or if `literal` by the row procedure."""
        guesses: dict[int, Vector] = {}
        for size in {len(c) for c in columns}:
            own = [j for j, c in enumerate(columns) if len(c) == size]
            block = [row[:size] for row in self.V.rows[:size]]
            solve = _by_row_procedure if literal else _by_flint
            guesses.update(zip(own, solve(block, [columns[j] for j in own]), strict=True))
        return [guesses[j] for j in range(len(columns))]

    @cached_property
    def roots_of_W(self) -> Floats:
        """Roughly, sqrt(W_ii) for each i."""
        if self.floats is None:
            columns = [[int(i == j) for j in range(self.d)] for i in range(self.d)]
            exact = self.exactly(columns, literal=False)
            W = [Fraction(y.entries[i] * self.V.unit, y.unit) for i, y in enumerate(exact)]
            return np.asarray(np.sqrt([to_float(x) for x in W]))
        shifts, M = self.floats
        half = self.V.unit.bit_length() // 2
        return np.asarray(
            np.ldexp(np.sqrt((M * M).sum(0) * (self.V.unit / 4**half)), half - shifts)
        )

    def least_eigenvalue(self, is_exact: bool, literal: bool) -> int:
        """A guess of a whole number below V.rows' eigenvalues, and not far below them.

        Floats can factor a V that is singular to their precision, and then guess far too high.
        """
        if is_exact or self.floats is None:
            columns = [[int(i == j) for j in range(self.d)] for i in range(self.d)]
            exact = self.exactly(columns, literal)
            return math.floor(
                1 / (2 * sum(Fraction(y.entries[i], y.unit) for i, y in enumerate(exact)))
            )
        shifts, M = self.floats
        least = int(shifts.min())
        trace = float(np.ldexp((M * M).sum(0), 2 * (least - shifts)).sum())
        return math.floor((1 << 2 * least) / Fraction(4 * trace))

    def factor(self, floor: int) -> tuple[list[list[int]], int]:
        """F and k with F F' close to k (V.rows - floor I), by Cholesky's method in integers."""
        largest = max(row[i] for i, row in enumerate(self.V.rows))
        k = 1 << (_SPARE_BITS * self.d**2 * largest // floor**2).bit_length()
        F: list[list[int]] = []
        for i, row in enumerate(self.V.rows):
            f: list[int] = []
            for v, g in zip(row, F, strict=False):
                f.append((k * v - sum(map(mul, f, g))) // g[-1])
            F.append([*f, math.isqrt(max(k * (row[i] - floor) - sum(map(mul, f, f)), 1))])
        return F, k


# A vector c, and the guesser of the V in V.rows x = c.
System = tuple[Guesser, list[int]]


def in_floats(systems: Sequence[System], refinements: int) -> list[Vector]:
    """A guess of each x. Each refinement gains as many bits again.

    It raises ValueError if floats cannot do it.
    """
    guesses = _rough(systems)
    for _ in range(refinements):
        residuals = []
        for (guesser, c), (y, unit) in zip(systems, guesses, strict=True):
            products = (sum(map(mul, row, y)) for row in guesser.V.rows)
            residuals.append((guesser, [unit * x - v for x, v in zip(c, products, strict=False)]))
        for j, ((y, unit), (z, finer)) in enumerate(zip(guesses, _rough(residuals), strict=True)):
            guesses[j] = Vector([x * finer + dx for x, dx in zip(y, z, strict=True)], unit * finer)
    return guesses


def _rough(systems: Sequence[System]) -> list[Vector]:
    """All the systems at once: NumPy takes about as long over ten as over one."""
    d, lengths = systems[0][0].d, [len(c) for _, c in systems]
    # Each c is scaled by a power of two that brings it within the range of floats.
    cuts = [max(max(max(c), -min(c)).bit_length() - 900, 0) for _, c in systems]
    rows = [[x >> cut for x in c] if cut else c for (_, c), cut in zip(systems, cuts, strict=True)]
    X = np.array([c if len(c) == d else c + [0] * (d - len(c)) for c in rows], float)
    factors = []
    for guesser, alike in groupby(guesser for guesser, _ in systems):
        if guesser.floats is None:
            raise ValueError("V is too ill-conditioned for floats")
        factors.append((*guesser.floats, len(list(alike))))
    shifts = np.array([x for x, _, _ in factors]).repeat([count for *_, count in factors], axis=0)
    tops = shifts.max(1, keepdims=True)
    X, first = np.ldexp(X, tops - shifts - 64), 0
    leading = np.arange(d) < np.array(lengths)[:, None] if min(lengths) < d else None
    for _, M, count in factors:
        own, first = slice(first, first + count), first + count
        Z = np.dot(X[own], M.T)
        X[own] = np.dot(Z if leading is None else Z * leading[own], M)

    exponents = _FLOAT_BITS - np.frexp(abs(X).max(1, keepdims=True))[1]
    whole = np.ldexp(X, exponents + tops - shifts).tolist()
    guesses = []
    for x, length, places in zip(
        whole, lengths, (2 * tops - 64 + exponents)[:, 0] - cuts, strict=True
    ):
        entries = list(map(int, x[:length]))
        if places < 0:
            entries = [entry << -int(places) for entry in entries]
        guesses.append(Vector(entries, 1 << max(int(places), 0)))
    return guesses


def _by_flint(V: list[list[int]], columns: list[list[int]]) -> list[Vector]:
    from flint import fmpz_mat

    X, unit = fmpz_mat(V).solve(fmpz_mat(columns).transpose()).numer_denom()  # type: ignore[attr-defined]
    return [Vector(list(map(int, row)), int(unit)) for row in X.transpose().tolist()]


def _by_row_procedure(V: list[list[int]], columns: list[list[int]]) -> list[Vector]:
    result = gauss_jordan([list(map(Fraction, row)) for row in V])
    if result is None:
        raise ValueError("V is singular")
    solutions = (np.array(times(result[0], list(map(Fraction, c))), dtype=object) for c in columns)
    return [Vector(*over_one_denominator(x)) for x in solutions]
