"""A read-only view of one model."""

from fractions import Fraction

from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.text import printable
from exact_linucb.reals.typeset import TypesetList
from exact_linucb.ridge.state import Ridge


def _vector(x: Vector) -> Vector:
    return TypesetList(map(printable, x))


class Model:
    """V, b, W, D and theta at one moment. Each answer is a copy."""

    def __init__(self, ridge: Ridge) -> None:
        self._ridge = ridge

    @property
    def V(self) -> Matrix:
        return TypesetList(map(_vector, self._ridge.V))

    @property
    def b(self) -> Vector:
        return _vector(self._ridge.b)

    @property
    def W(self) -> Matrix:
        return TypesetList(map(_vector, self._ridge.W))

    @property
    def D(self) -> Fraction:
        return printable(self._ridge.D)

    @property
    def theta(self) -> Vector:
        return _vector(self._ridge.theta)

    @property
    def updates(self) -> int:
        return self._ridge.n
