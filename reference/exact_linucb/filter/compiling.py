"""Plain Python functions that Numba compiles, once there is enough work to pay for loading it.

Numba's cache notices a change only in a loop's own file, so a loop's parts stand in that file.
"""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, ParamSpec, TypeVar, cast

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")

# Loading Numba takes as long as about so many multiplications in plain Python.
_WORK_OF_LOADING = 1_500_000

_parts: dict[Callable[..., object], bool] = {}  # and whether each may add up in any order
_plain_work = 0


def spare_scipy() -> None:
    """Keep Numba from loading SciPy, which doubles its start-up and which no loop here uses.

    It hides SciPy from the whole process, so it is only for the product's own commands.
    """
    sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]


def part(function: Callable[P, R]) -> Callable[P, R]:
    """A function that compiled loops call. Its operations are done as written."""
    _parts[function] = False
    return function


def sum_in_any_order(function: Callable[P, R]) -> Callable[P, R]:
    """A part that is one sum of products. The compiler may reorder and fuse it, and only it."""
    _parts[function] = True
    return function


class Loop(Generic[P, R]):
    """A function that runs as plain Python at first, and compiled from then on."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = part(function)
        self._plain: Callable[P, R] = np.errstate(all="ignore")(function)
        self._compiled: Callable[P, R] | None = None

    def for_work(self, multiplications: int) -> Callable[P, R]:
        """The form of the function to call for about so much work."""
        global _plain_work
        if self._compiled is None:
            _plain_work += multiplications
            if _plain_work <= _WORK_OF_LOADING:
                return self._plain
            self._compiled = _compile(self._function)
        return self._compiled

    @property
    def plain(self) -> Callable[P, R]:
        """The form that never loads Numba."""
        return self._plain


@cache
def _register(function: Callable[..., object], in_any_order: bool) -> None:
    """Let compiled code call a function."""
    from numba.extending import register_jitable

    fastmath = {"reassoc", "contract"} if in_any_order else False
    # No part allocates, so none needs to count references to its arrays.
    register_jitable(fastmath=fastmath, error_model="numpy", _nrt=False, forceinline=True)(function)


def _compile(function: Callable[P, R]) -> Callable[P, R]:
    import numba

    for other, in_any_order in list(_parts.items()):
        _register(other, in_any_order)
    options: dict[str, Any] = {"error_model": "numpy", "nogil": True, "_nrt": False}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder for the cache can be written
        compiled = numba.njit(**options)(function)
    return cast("Callable[P, R]", compiled)
