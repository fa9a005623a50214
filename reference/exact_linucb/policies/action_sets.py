"""Exact selectors for compact action sets.

The score is convex in the action, so its maximum over a polytope is attained at a vertex.
"""

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.kernel.linear import Vector
from exact_linucb.policies.shared import View
from exact_linucb.reals.arrays import Numbers, exact_array, fractions, joined


class Polytope:
    """The convex hull of some points. A tie goes by their order."""

    def __init__(self, vertices: Numbers) -> None:
        self.vertices = exact_array(vertices, 2, "vertices")
        if not self.vertices.size:
            raise InputError("must not be empty", "vertices")

    def __call__(self, view: View) -> Vector:
        return list(fractions(self.vertices[view.select(self.vertices).index]))


class Box(Polytope):
    """Every a with lower <= a <= upper. Its vertices are in lexicographic order."""

    def __init__(self, lower: Numbers, upper: Numbers) -> None:
        least, most = exact_array(lower, 1, "lower"), exact_array(upper, 1, "upper")
        if len(least) != len(most) or not len(least) or (least > most).any():
            raise InputError("a box needs as many upper bounds as lower ones, and none below them")
        d = len(least)
        limits.check("the dimension of a box", d, limits.BOX_DIMENSION)
        is_upper = np.indices((2,) * d).reshape(d, -1).T
        self.vertices = joined([least[None], most[None]])[is_upper, np.arange(d)]
