"""A checkpoint that a service saved for itself, as the models that an audit starts from."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.kinds import Restore
from exact_linucb.events.lowering import Lowering
from exact_linucb.kernel.linear import gauss_jordan
from exact_linucb.logs import numbers
from exact_linucb.logs.columns import listing
from exact_linucb.reals.arrays import Array, approximate, fractions
from exact_linucb.reals.reading import Arithmetic, whole_number
from exact_linucb.ridge.admissible import check_state

_MATRICES, _INVERSES, _VECTORS = ("V", "A"), ("W", "A_inv"), ("b", "theta")
_UNIT = {"float64": 2.0**-53, "float32": 2.0**-24}
_MOST_ASYMMETRY = {
    "float64": 1e-6,
    "float32": 1e-2,
}  # of sqrt(M_ii M_jj): the tolerance's caps, or more


def read_npz(data: bytes) -> dict[str, Any]:
    """The arrays that a checkpoint may have. Nothing is unpickled."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            size = sum(entry.file_size for entry in arrays.zip.infolist())
            limits.check("the size of the arrays", size, 8 * limits.STATE_NUMBERS)
            known = (*_MATRICES, *_INVERSES, *_VECTORS, "arms", "updates")
            return {name: arrays[name] if name in known else None for name in arrays.files}
    except InputError:
        raise
    except (ValueError, OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"cannot read this .npz file (a pickle is never read): {error}") from None


class Checkpoint:
    """V or its inverse, and b or theta, stacked in the order of the arms or keyed by them."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        by_arm = [x for x in given.values() if isinstance(x, Mapping)]
        if (
            by_arm
            and len(by_arm) == len(given)
            and {*by_arm[0]} & {*_VECTORS}
            and not {*given} & {*_MATRICES, *_INVERSES}
        ):
            given = {name: {arm: x.get(name) for arm, x in given.items()} for name in by_arm[0]}
        self._given = given
        matrix = next((name for name in (*_MATRICES, *_INVERSES) if name in given), None)
        vector = next((name for name in _VECTORS if name in given), None)
        if matrix is None or vector is None:
            problem = "a state has V, A, W or A_inv, and b or theta"
            raise InputError(f"{problem}; this one has {listing(list(map(str, given)))}")
        self._matrix, self._vector = matrix, vector

    @property
    def arms(self) -> list[Any] | None:
        """In their order, if it says."""
        arms, matrices = self._given.get("arms"), self._given[self._matrix]
        arms = list(matrices) if arms is None and isinstance(matrices, Mapping) else arms
        arms = arms.tolist() if isinstance(arms, np.ndarray) else arms
        if not isinstance(arms, list | None):
            raise InputError("must be a list of names, in order", "arms")
        return arms

    @property
    def is_float32(self) -> bool:
        """Whether it was saved in float32, whatever the service computes in."""
        kinds = (getattr(self._given[x], "dtype", None) for x in (self._matrix, self._vector))
        return any(kind is not None and kind == np.float32 for kind in kinds)

    def restores(self, lowering: Lowering, arithmetic: Arithmetic) -> list[Restore]:
        by_arm = lowering.variant.algorithm == "disjoint" and lowering.arms is not None
        keys = lowering.arms.keys if by_arm and lowering.arms else ("",)
        d, order = lowering.dimension, list(map(str, self.arms or keys)) if by_arm else [""]
        if sorted(order) != sorted(keys):
            raise InputError(f"the state's are {listing(order)}, not {listing(keys)}", "arms")
        matrices = self._stacked(self._matrix, order, (d, d), arithmetic)
        vectors = self._stacked(self._vector, order, (d,), arithmetic)
        counts = np.ravel(self._given.get("updates", 0)).tolist()
        updates = max((whole_number(x, "updates", 0, 2**53) for x in counts), default=0)
        restores = []
        for key, M, v in zip(order, matrices, vectors, strict=True):
            try:
                V, b, roundings = self._model(M, v, arithmetic)
            except InputError as error:
                field = self._matrix + (f" of {quoted(key)}" if by_arm else "")
                raise InputError(error.problem, field) from None
            model = lowering.models.item(keys.index(key))
            restores.append(Restore(model, V, b, updates + roundings))
        return restores

    def _stacked(
        self, name: str, order: list[str], shape: tuple[int, ...], arithmetic: Arithmetic
    ) -> Array:
        given = self._given[name]
        if isinstance(given, Mapping):
            given = list(map({str(arm): x for arm, x in given.items()}.get, order))
        if getattr(given, "mask", np.False_).any():
            raise InputError("an entry is masked", name)
        try:
            array = np.asarray(given) if hasattr(given, "dtype") else np.array(given, object)
        except ValueError:
            raise InputError("wrong shape: its rows differ in length", name) from None
        wanted = (len(order), *shape)
        # Axes of length 1 come and go: b is often a column.
        if [n for n in array.shape if n != 1] != [n for n in wanted if n != 1]:
            sizes = (" by ".join(map(str, x)) or "one number" for x in (wanted, array.shape))
            raise InputError("wrong shape: expected {}, not {}".format(*sizes), name)
        flat = array.ravel().astype(float) if array.dtype.kind == "f" else array.ravel().tolist()
        return numbers.inputs(flat, arithmetic, lambda _: (name, 0)).reshape(wanted)

    @np.errstate(all="ignore")
    def _model(self, M: Array, v: Array, arithmetic: Arithmetic) -> tuple[Array, Array, int]:
        """V, b, and as how many roundings the tolerance is to count the checkpoint's own error."""
        roundings = 0
        if arithmetic != "exact":
            saved_as = "float32" if self.is_float32 else arithmetic
            roots = np.sqrt(abs(M.diagonal()))
            asymmetry = np.nan_to_num(abs(M - M.T) / np.outer(roots, roots)).max()
            if asymmetry > _MOST_ASYMMETRY[saved_as]:
                raise InputError("not symmetric")
            M = M / 2 + M.T / 2
            roundings = int(4 * (asymmetry + len(M) * _UNIT[saved_as]) / _UNIT[arithmetic])
        check_state(fractions(M).tolist(), fractions(v).tolist(), len(M))
        V = _inverse(M) if self._matrix in _INVERSES else M
        b = v
        if self._vector == "theta":
            b = fractions(V) @ fractions(v)
            b = b if arithmetic == "exact" else approximate(b)
        if arithmetic != "exact" and not (np.isfinite(V).all() and np.isfinite(b).all()):
            raise InputError("V or b is too large for floats")
        return V, b, roundings


def _inverse(W: Array) -> Array:
    """Exact for exact numbers. For floats, as near as their own rounding lets it be known."""
    if W.dtype == object:
        result = gauss_jordan([list(map(Fraction, row)) for row in W])
        assert result is not None  # W is positive definite
        return np.array(result[0], object)
    try:
        root = np.linalg.inv(np.linalg.cholesky(W))
    except np.linalg.LinAlgError:
        raise InputError("too near to singular: give V") from None
    V = root.T @ root
    return np.asarray(V / 2 + V.T / 2)
