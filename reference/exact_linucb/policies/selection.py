"""What a policy answers: its choice, and the exact values behind it, worked out when asked for."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from exact_linucb.events.arms import Arm
from exact_linucb.events.kinds import Options
from exact_linucb.filter import loop
from exact_linucb.kernel.linear import Vector
from exact_linucb.policies.ranking import Ties, contenders, winner
from exact_linucb.policies.widths import Radius, Width, fixed_maximizers
from exact_linucb.reals.arrays import Array, Floats, Indices, Mask, fractions
from exact_linucb.reals.reading import Number, whole_number
from exact_linucb.reals.real import UNKNOWN, Real, outward
from exact_linucb.reals.text import printable
from exact_linucb.ridge.exact import ExactRidge
from exact_linucb.ridge.state import Ridge

T = TypeVar("T")
Enclosure = tuple[float, float]

_MOST_SHOWN = 20


class RoundOptions(NamedTuple):
    """One round's options, as events/kinds.py describes them."""

    positions: Indices
    models: Indices
    rows: Indices
    vectors: Array
    alphas: Array
    offsets: Array


def offer_of(options: Options, i: int) -> RoundOptions:
    """The options of decision i."""
    own = options.of_decision(i)
    rows = options.rows[own]
    first, last = int(rows.min()), int(rows.max())
    vectors, numbers = (
        options.vectors[first : last + 1],
        (options.alphas[own], options.offsets[own]),
    )
    return RoundOptions(
        options.positions[own], options.models[own], rows - first, vectors, *numbers
    )


class _Moments:
    """The exact predicted and variance of a round's options, each worked out at most once."""

    def __init__(self, ridges: Sequence[Ridge], offer: RoundOptions) -> None:
        self._ridges, self._offer = ridges, offer
        self._known: dict[tuple[Ridge, int], tuple[Fraction, Fraction]] = {}

    def of(self, options: Sequence[int]) -> list[tuple[Fraction, Fraction]]:
        keys = [(self._ridges[j], self._offer.rows.item(j)) for j in options]
        wanted: dict[Ridge, list[int]] = {}  # untrained arms share one ridge
        for ridge, row in dict.fromkeys(keys):
            if (ridge, row) not in self._known:
                wanted.setdefault(ridge, []).append(row)
        vectors = self._offer.vectors
        for ridge, rows in wanted.items():
            moments = ridge.all_moments(vectors if len(vectors) == 1 else vectors[rows])
            self._known.update(((ridge, row), x) for row, x in zip(rows, moments, strict=True))
        return [self._known[key] for key in keys]


class Score(Real):
    """predicted + width * sqrt(variance) + offset."""

    def __init__(
        self, moments: _Moments, j: int, width: Real, offset: Fraction, enclosures: list[Enclosure]
    ) -> None:
        whole, self._predicted, self._root, self._bonus = enclosures
        super().__init__(lambda: (self.bonus + (self.predicted + offset)).terms, whole)
        self._moments, self._j, self.width, self.offset = moments, j, width, offset

    @property
    def predicted(self) -> Fraction:
        return printable(self._moments.of([self._j])[0][0])

    @property
    def variance(self) -> Fraction:
        return printable(self._moments.of([self._j])[0][1])

    @property
    def mean(self) -> Real:
        """predicted as an exact real, whose first digits cost no big-number work."""
        return Real(lambda: Real.of(self.predicted).terms, self._predicted)

    @property
    def root(self) -> Real:
        """sqrt(variance)."""
        return Real(lambda: Real.sqrt(self.variance).terms, self._root)

    @property
    def bonus(self) -> Real:
        return Real(lambda: (self.width * Real.sqrt(self.variance)).terms, self._bonus)


class Selection:
    """One round. Values are by arm if there are arms, and in action order otherwise.

    An option is known by its position: that of its arm, or its index among the actions. `index` is
    the choice's, and `best` has all that tie with it. Inside, j counts the options on offer.
    """

    def __init__(
        self,
        offer: RoundOptions,
        ridges: Sequence[Ridge],
        width: Width,
        arms: Sequence[Arm] | None,
        ties: Ties,
        filtered: Floats | None,
    ) -> None:
        """`ridges` has each option's model as it stands, and `filtered` the filter's output."""
        self.offer, self.ridges, self.width_rule = offer, ridges, width
        self._arms, self._ties, self._filtered = arms, ties, filtered
        self._moments = _Moments(ridges, offer)
        self._scores: dict[int, Score] = {}
        self._best: list[int] | None = None

    def _highest(self, among: list[int] | None = None) -> list[int]:
        """The options with the highest score, among these or all."""
        if self._filtered is None:
            return self._exactly_highest(list(range(len(self.ridges))) if among is None else among)
        rows = self._filtered[loop.SCORE : loop.SCORE_ERROR + 1]
        kept = contenders(*(rows if among is None else rows[:, among]).tolist())
        among = kept if among is None else [among[i] for i in kept]
        if len(among) == 1:
            return among
        alike = self._plainly_tied(among)
        highest = self._exactly_highest(list(alike)) if len(alike) > 1 else alike
        return sorted(j for first in highest for j in alike[first])

    def _exactly_highest(self, among: list[int]) -> list[int]:
        offsets = fractions(self.offer.offsets[among]).tolist()
        moments = self._moments.of(among)
        p = [predicted + offset for (predicted, _), offset in zip(moments, offsets, strict=True)]
        v = [variance for _, variance in moments]
        if isinstance(self.width_rule, Radius):
            return [among[i] for i in self.width_rule.maximizers(p, v, self.ridges[0])]
        alphas = fractions(self.offer.alphas[among]).tolist()
        return [among[i] for i in fixed_maximizers(p, v, alphas)]

    def _plainly_tied(self, among: list[int]) -> dict[int, list[int]]:
        """The options in groups whose scores are plainly equal, each under its first."""
        assert self._filtered is not None
        _, _, rows, vectors, alphas, offsets = self.offer
        errors = self._filtered[loop.PREDICTED_ERROR] + self._filtered[loop.BONUS_ERROR]
        same: dict[tuple[object, ...], list[int]] = {}  # the very same vector and state
        for j in among:
            is_zero = errors[j] == 0  # predicted and bonus are both known to be 0
            parts = () if is_zero else (self.ridges[j], rows.item(j), alphas.item(j))
            same.setdefault((offsets.item(j), *parts), []).append(j)
        is_only_model = len({self.ridges[j] for j in among}) == 1
        groups: dict[tuple[object, ...], list[int]] = {}
        for key, options in same.items():
            j, ridge = options[0], self.ridges[options[0]]
            if len(same) > 1 and len(key) > 1 and isinstance(ridge, ExactRidge):
                moments = ridge.structure.key(vectors[rows[j]], is_only_model)
                groups.setdefault((moments, offsets.item(j), alphas.item(j)), []).extend(options)
            else:
                groups[key] = options
        return {options[0]: options for options in groups.values()}

    @property
    def best(self) -> list[int]:
        """The positions with the highest score."""
        if self._best is None:
            self._best = list(map(self.offer.positions.item, self._highest()))
        return self._best

    @property
    def index(self) -> int:
        """The position of the choice."""
        return winner(self.best, self._ties)

    @property
    def maximizers(self) -> Mask:
        """By position, whether an option has the highest score."""
        mask = np.zeros(len(self._arms or self.ridges), bool)
        mask[self.best] = True
        return mask

    def best_of(self, positions: Iterable[int]) -> list[int]:
        """Those of these positions that have the highest score among them."""
        among = sorted(map(self._places.__getitem__, positions))
        return [self.options[j] for j in self._highest(among)]

    def slate(self, length: Number) -> list[Arm]:
        """So many options, best first. Each place goes to the best option that is left."""
        left, slate = list(self.options), []
        for _ in range(whole_number(length, "length", 1, len(left))):
            slate.append(winner(self.best_of(left), self._ties))
            left.remove(slate[-1])
        return list(map(self.name, slate))

    @cached_property
    def options(self) -> list[int]:
        """The positions of the options on offer."""
        return list(self.offer.positions.tolist())

    @cached_property
    def _places(self) -> dict[int, int]:
        return {position: j for j, position in enumerate(self.options)}

    def name(self, option: int) -> Arm:
        """An arm's name, or an action's index."""
        return self._arms[option] if self._arms else option

    def ridge(self, option: int) -> Ridge:
        """The model that scores an option, as it stood when the choice was made."""
        return self.ridges[self._places[option]]

    def vector(self, option: int) -> Vector:
        """The vector that its model scores."""
        return list(fractions(self.offer.vectors[self.offer.rows[self._places[option]]]))

    def score(self, option: int) -> Score:
        """The score of the option at this position."""
        if option not in self._scores:
            j = self._places[option]
            has_radius = isinstance(self.width_rule, Radius)
            width = self.width if has_radius else Real.of(self.offer.alphas.item(j))
            rows = loop.SCORE, loop.PREDICTED, loop.ROOT, loop.BONUS
            enclosures = [self._enclosure(row, j) for row in rows]
            offset = Fraction(self.offer.offsets.item(j))
            self._scores[option] = Score(self._moments, j, width, offset, enclosures)
        return self._scores[option]

    def _enclosure(self, row: int, j: int) -> Enclosure:
        """From a row of the filter's output, and the row of errors after it."""
        if self._filtered is None:
            return UNKNOWN
        x, error = self._filtered.item(row, j), self._filtered.item(row + 1, j)
        if not abs(x) + error < math.inf:
            return UNKNOWN
        return outward(x - error, x + error) if error else (x, x)

    @property
    def ln_det(self) -> Enclosure:
        """Bounds on ln D, where there is a radius."""
        return self._enclosure(loop.LN_DET, 0)

    def moments(self, options: Sequence[int]) -> tuple[Vector, Vector]:
        """The exact predicted and variance of these options."""
        pairs = self._moments.of([self._places[option] for option in options])
        return [p for p, _ in pairs], [v for _, v in pairs]

    def _each(self, values: Iterable[T]) -> Any:
        """A dict by arm, or a list. Which it is depends on the policy, so a caller knows."""
        if not self._arms:
            return list(values)
        return dict(zip(map(self._arms.__getitem__, self.options), values, strict=True))

    @property
    def choice(self) -> Any:
        """The chosen arm's name, or the chosen action's index."""
        return self.name(self.index)

    @property
    def action(self) -> Vector:
        """The chosen feature vector, A_t, as its model sees it."""
        return self.vector(self.index)

    @property
    def tied(self) -> list[Arm]:
        """Every option with the highest score."""
        return list(map(self.name, self.best))

    @property
    def scores(self) -> Any:
        return self._each(map(self.score, self.options))

    @property
    def predicted(self) -> Any:
        return self._each(map(printable, self.moments(self.options)[0]))

    @property
    def variance(self) -> Any:
        return self._each(map(printable, self.moments(self.options)[1]))

    @property
    def bonus(self) -> Any:
        return self._each(self.score(option).bonus for option in self.options)

    @cached_property
    def width(self) -> Real:
        """sqrt(beta_t), or the choice's alpha."""
        radius, ridge, rho = self.width_rule, self.ridges[0], self.rho
        if rho is None:
            return Real.of(self.offer.alphas.item(self._places[self.index]))
        lower, upper = rho.enclosure
        return Real(lambda: radius.exact(ridge).terms, (max(lower, 1.0), max(upper, 1.0)))

    @property
    def rho(self) -> Real | None:
        radius, ridge = self.width_rule, self.ridges[0]
        if not isinstance(radius, Radius):
            return None
        return Real(lambda: radius.rho(ridge).terms, self._enclosure(loop.RHO, 0))

    @property
    def beta(self) -> Real | None:
        return self.width * self.width if isinstance(self.width_rule, Radius) else None

    def __repr__(self) -> str:
        return f"Selection(choice={self.choice!r}, scores={self.scores!r})"

    def _repr_html_(self) -> str:
        """How Jupyter shows it."""
        from html import escape

        shown = sorted({*self.options[:_MOST_SHOWN], self.index})
        rows = ["<tr><th><th>predicted<th>bonus<th>score<th>"]
        for option, score in zip(shown, map(self.score, shown), strict=True):
            note = "chosen" if option == self.index else "tied" if option in self.best else ""
            digits = "".join(f"<td>{x:.6f}" for x in (score.mean, score.bonus, score))
            rows.append(f"<tr><th>{escape(str(self.name(option)))}{digits}<td>{note}")
        if hidden := len(self.options) - len(shown):
            rows.append(f"<tr><td colspan=5>and {hidden:,} more")
        return f"<table>{''.join(rows)}</table>"
