"""Guesses for the judge, which trusts none of them. A poor one only leaves a round open."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from operator import mul

import numpy as np

from exact_linucb.kernel.linear import gauss_jordan, times
from exact_linucb.kernel.sums import Matrix, Vector
from exact_linucb.reals.arrays import Floats
from exact_linucb.ridge.gram import over_one_denominator

_FLOAT_BITS = 56
_SPARE_BITS = 2**16  # of a factor, beyond what Gershgorin's bound needs


class Solver:
    """Guesses of x with V.rows x = c. A short c stands for V's leading block of its size."""

    def __init__(self, V: Matrix) -> None:
        self.V, self.d = V, len(V.rows)

    @cached_property
    def _floats(self) -> tuple[Floats, Floats] | None:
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

    def in_floats(self, columns: Sequence[list[int]], refinements: int) -> list[Vector]:
        """Each refinement gains as many bits again. Raises ValueError if floats cannot do it."""
        guesses = self._rough(columns)
        for _ in range(refinements):
            residuals = [
                [
                    y.unit * x - sum(map(mul, row, y.entries))
                    for x, row in zip(c, self.V.rows, strict=False)
                ]
                for c, y in zip(columns, guesses, strict=True)
            ]
            guesses = [
                Vector(
                    [x * z.unit + dx for x, dx in zip(y.entries, z.entries, strict=True)],
                    y.unit * z.unit,
                )
                for y, z in zip(guesses, self._rough(residuals), strict=True)
            ]
        return guesses

    def _rough(self, columns: Sequence[list[int]]) -> list[Vector]:
        if self._floats is None:
            raise ValueError("V is too ill-conditioned for floats")
        shifts, M = self._floats
        d, top = self.d, int(shifts.max())
        # Each column is scaled by a power of two that brings it within the range of floats.
        cuts = [max(max(map(abs, c)).bit_length() - 900, 0) for c in columns]
        rows = [
            c if not cut else [x >> cut for x in c] for c, cut in zip(columns, cuts, strict=True)
        ]
        is_whole = all(len(c) == d for c in columns)
        C = np.array(rows if is_whole else [c + [0] * (d - len(c)) for c in rows], float)
        Z = np.ldexp(C, top - shifts - 64) @ M.T
        if not is_whole:
            Z *= np.arange(d) < np.array([len(c) for c in columns])[:, None]
        X = Z @ M
        exponents = np.frexp(abs(X).max(1))[1]
        whole = np.ldexp(X, (_FLOAT_BITS - exponents)[:, None] + (top - shifts)).tolist()
        guesses = []
        for c, x, exponent, cut in zip(columns, whole, exponents.tolist(), cuts, strict=True):
            places = 2 * top - 64 + _FLOAT_BITS - exponent - cut
            entries = list(map(int, x[: len(c)]))
            if places < 0:
                entries, places = [entry << -places for entry in entries], 0
            guesses.append(Vector(entries, 1 << places))
        return guesses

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
        if self._floats is None:
            columns = [[int(i == j) for j in range(self.d)] for i in range(self.d)]
            exact = self.exactly(columns, literal=False)
            return np.array(
                [math.sqrt(y.entries[i] * self.V.unit / y.unit) for i, y in enumerate(exact)]
            )
        shifts, M = self._floats
        half = self.V.unit.bit_length() // 2
        return np.asarray(
            np.ldexp(np.sqrt((M * M).sum(0) * (self.V.unit / 4**half)), half - shifts)
        )

    def least_eigenvalue(self, is_exact: bool, literal: bool) -> int:
        """A guess of a whole number below V.rows' eigenvalues, and not far below them.

        Floats can factor a V that is singular to their precision, and then guess far too high.
        """
        if is_exact or self._floats is None:
            columns = [[int(i == j) for j in range(self.d)] for i in range(self.d)]
            exact = self.exactly(columns, literal)
            return math.floor(
                1 / (2 * sum(Fraction(y.entries[i], y.unit) for i, y in enumerate(exact)))
            )
        shifts, M = self._floats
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
