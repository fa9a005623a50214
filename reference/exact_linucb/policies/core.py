"""What every policy shares: it checks its input, lowers it to events, and follows those.

    score = theta . a + width sqrt(a' W a) + offset

The filter encloses each score, and exact arithmetic ranks the options that it cannot tell apart.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import ClassVar, Self, TypedDict, Unpack, get_args

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.arms import Arm, Arms
from exact_linucb.events.block import Notice
from exact_linucb.events.kinds import Change, Learn, Learns, Restore, Scale
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.variant import (
    VARIANT_SETTINGS,
    Algorithm,
    Batch,
    DiscountModels,
    Variant,
    checked_discount,
    checked_flag,
    checked_variant_setting,
)
from exact_linucb.files import PathLike, read_text, write_whole
from exact_linucb.filter.filter import OnlineFilter
from exact_linucb.kernel.linear import ZERO
from exact_linucb.policies import snapshot
from exact_linucb.policies.bound import past_bound
from exact_linucb.policies.ranking import Ties
from exact_linucb.policies.selection import RoundOptions, Selection
from exact_linucb.policies.widths import Radius, Width, admitted, float_radius
from exact_linucb.reals.arrays import (
    Array,
    Indices,
    Numbers,
    exact_array,
    exact_numbers,
    exact_scalar,
    filled,
    joined,
    stacked,
)
from exact_linucb.reals.reading import Number, whole_number
from exact_linucb.reals.text import exact_text
from exact_linucb.ridge.models import Models


class Keywords(TypedDict, total=False):
    """What every policy's constructor takes, besides its algorithm's own settings."""

    ties: Ties
    L: Number | None
    literal: bool
    intercept: bool
    batch: Batch
    discount: Number
    discount_models: DiscountModels
    discount_lambda: bool
    window: int | None


def checked_dimension(dimension: Number, field: str = "dimension") -> int:
    return whole_number(dimension, field, 1, limits.DIMENSION)


def make_models(d: int, lam: Fraction, width: Width, literal: bool, may_round: bool) -> Models:
    """Untrained models for a policy or an audit."""
    least = width.least_determinant if isinstance(width, Radius) else ZERO
    return Models(d, lam, literal=literal, may_round=may_round, least_determinant=least)


class LinUCB:
    """The base of the four policies."""

    algorithm: ClassVar[Algorithm]
    own_settings: ClassVar[tuple[str, ...]]  # the algorithm's, as its constructor names them
    classes: ClassVar[dict[str, type["LinUCB"]]] = {}  # by algorithm

    def __init_subclass__(cls) -> None:
        if "algorithm" in vars(cls):
            LinUCB.classes.setdefault(cls.algorithm, cls)

    def __init__(
        self,
        arms: Arms | None,
        dimension: Number,
        width: Width,
        lam: Number,
        shared_dimension: int = 0,
        **keywords: Unpack[Keywords],
    ) -> None:
        if unknown := keywords.keys() - Keywords.__annotations__.keys():
            raise TypeError(f"{type(self).__name__} has no setting {min(unknown)!r}")
        self.ties: Ties = keywords.get("ties", "first")
        if self.ties not in get_args(Ties):
            raise InputError(f"must be first, last or any, not {quoted(self.ties)}", "ties")
        self.dimension, self.lam = checked_dimension(dimension), admitted(lam, "lambda")
        self.width, self.literal = width, keywords.get("literal", False)
        self.L = None if keywords.get("L") is None else admitted(keywords["L"], "L")
        given = {
            name: checked_variant_setting(name, value)
            for name, value in keywords.items()
            if name in VARIANT_SETTINGS
        }
        self.variant = Variant(self.algorithm, self.dimension, shared_dimension, **given)  # type: ignore[arg-type]
        self.lowering = Lowering(
            self.variant, arms, ZERO if isinstance(width, Radius) else width.alpha
        )
        self.models = make_models(self.lowering.dimension, self.lam, width, self.literal, False)
        self._filter: OnlineFilter | None = None
        self._usual: RoundOptions | None = (
            None  # the last offer of every arm, or of so many actions
        )

    def copy(self) -> Self:
        """A policy in the same state that learns on its own."""
        other = copy.copy(self)
        other.lowering, other.models, other._filter = self.lowering.copy(), self.models.copy(), None
        return other

    # Checking a user's input

    def _vectors(self, values: Numbers, ndim: int, field: str, d: int | None = None) -> Array:
        """A user's vector or vectors as rows, checked. Only contexts and actions are held to L."""
        A = exact_array(values, ndim, field)
        A = A if ndim == 2 else A[None]
        if A.shape[1] != (d or self.dimension):
            problem = f"has {A.shape[1]} features, but the dimension is {d or self.dimension}"
            raise InputError(problem if A.size or ndim == 1 else "must not be empty", field)
        if self.L is not None and d is None:
            is_float32 = getattr(values, "dtype", None) == np.float32
            if past_bound(A, self.L, is_float32) is not None:
                raise InputError(
                    f"is longer than the feature bound L = {exact_text(self.L)}", field
                )
        return A

    def _by_option(self, values: Numbers, positions: Indices, field: str) -> list[Numbers]:
        """The items for these positions, from a dict by arm or a list with one for each option."""
        arms = self.lowering.arms
        if isinstance(values, Mapping) and arms is not None:
            given = {arms.position(arm, field): x for arm, x in values.items()}
            if missing := [k for k in positions.tolist() if k not in given]:
                raise InputError(f"has none for {quoted(arms.names[missing[0]])}", field)
            return [given[k] for k in positions.tolist()]
        count = len(positions) if arms is None else len(arms)
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(values, str) or not isinstance(values, Sequence):
            raise InputError("expected one for each option, as a list", field)
        if len(values) != count:
            raise InputError(f"expected one for each option, {count} in all", field)
        return [values[k] for k in positions.tolist()]

    # Choosing

    def _select(
        self,
        vectors: Array,
        positions: Indices | None,
        alpha: Numbers | None = None,
        offsets: Numbers | None = None,
    ) -> Selection:
        """Select among some positions, or all. There is one vector for all, or one for each."""
        lowering, usual = self.lowering, self._usual
        count = len(vectors) if lowering.arms is None else len(lowering.models)
        is_usual = positions is None and usual is not None and len(usual.vectors) == len(vectors)
        if usual is None or not is_usual:
            at = np.arange(count) if positions is None else positions
            rows = np.arange(len(at)) if len(vectors) > 1 else np.zeros(len(at), np.intp)
            numbers = filled(len(at), lowering.alpha), filled(len(at), 0.0)
            usual = RoundOptions(at, lowering.models_of(at), rows, vectors, *numbers)
            self._usual = usual if positions is None else self._usual
        at, models, rows, _, alphas, added = usual
        vectors, rows = lowering.model_vectors(vectors, rows, at)
        if alpha is not None:
            if isinstance(self.width, Radius):
                raise InputError(
                    "is not a setting of self-normalized: its width is the radius", "alpha"
                )
            is_one = not isinstance(alpha, Mapping | list | tuple) and np.ndim(alpha) == 0
            each = [alpha] * len(at) if is_one else self._by_option(alpha, at, "alpha")
            alphas = exact_numbers([admitted(x, "alpha") for x in each])
        if offsets is not None:
            added = exact_array(self._by_option(offsets, at, "offsets"), 1, "offsets")
        return self.consider(RoundOptions(at, models, rows, vectors, alphas, added))

    def consider(self, offer: RoundOptions) -> Selection:
        """Select among options that are already checked and lowered. Nothing changes."""
        filtered = None
        if not self.literal:
            if self._filter is None:
                self._filter = OnlineFilter(self.models.d, self.lam, float_radius(self.width))
            filtered = self._filter.enclose(self.models, *offer[1:])
        ridges = self.models.each(offer.models.tolist())
        arms = None if self.lowering.arms is None else self.lowering.arms.names
        return Selection(offer, ridges, self.width, arms, self.ties, filtered)

    # Learning

    def _update(self, position: int, vector: Array, reward: Number, weight: Number) -> None:
        """Learn from one row that is already checked."""
        X = exact_scalar(reward, "reward")
        w = 1.0 if type(weight) is int and weight == 1 else admitted(weight, "weight")
        lowering, model = self.lowering, self.lowering.models.item(position)
        if self.variant.intercept or self.variant.shared_dimension:
            vector, _ = lowering.model_vectors(vector, np.zeros(1, np.intp), np.array([position]))
        self.models.make_room([model])
        self.follow(lowering.schedule.add(Learn(model, vector[0], X, w)))

    def _update_many(
        self, positions: Indices, vectors: Array, rewards: Numbers, weights: Numbers | None
    ) -> None:
        """Learn from rows that are already checked, in order."""
        X = exact_array(rewards, 1, "rewards")
        w = np.ones(len(X)) if weights is None else exact_array(weights, 1, "weights")
        for field, numbers in ("arms", positions), ("rewards", X), ("weights", w):
            if len(numbers) != len(vectors):
                problem = (
                    f"there are {counted(len(vectors), 'vector')}, and {len(numbers):,} of these"
                )
                raise InputError(problem, field)
        if (w < 0).any():
            raise InputError("must not be negative", "weights")
        lowering = self.lowering
        vectors, _ = lowering.model_vectors(vectors, np.arange(len(X)), positions)
        updates = Learns(lowering.models_of(positions), vectors, X, w, np.zeros(len(X), np.intp))
        self.models.make_room(np.unique(updates.models).tolist())
        if lowering.schedule.is_plain:
            self._filter = None
            self.models.learn(updates)
        else:
            for update in updates.each():
                self.follow(lowering.schedule.add(update))

    def follow(self, changes: Iterable[Change]) -> None:
        """Follow events that the lowering gave."""
        if self.models.d != self.lowering.dimension:
            self.models.widen(self.lowering.dimension)
            self._filter = None
        for change in changes:
            if isinstance(change, Learn):
                self._learn(change)
            elif isinstance(change, Scale):
                if self._filter is not None:
                    self._filter.scale(self.models, change)
                self.models.scale(change)
            else:
                self.models.restore(change)
                if self._filter is not None:
                    self._filter.forget(change.model)

    def _learn(self, event: Learn) -> None:
        k, a, X, w, _ = event
        d = self.models.d
        if len(a) == d and a.dtype != object and isinstance(X, float):
            row = np.empty((1, d + 1))
            row[0, :d], row[0, d] = a, X
        else:
            row = joined([stacked([a], d), exact_numbers([X])[None]], axis=1)
        if self._filter is not None:
            self._filter.learn(self.models, event, row[0, :d])
        self.models.update(k, row, None if w == 1 else exact_numbers([w]))

    def _notice(self, notice: Notice) -> None:
        self._usual = None
        self.follow(self.lowering.follow(notice))

    def publish(self) -> None:
        """Learn the updates that wait, if there are any, as one batch."""
        self._notice(Notice(0, "publish"))

    def apply_discount(
        self, factor: Number, arms: Sequence[Arm] | None = None, with_lambda: bool = False
    ) -> None:
        """Multiply b and V - lambda I, or with lambda the whole of V, by the factor, now."""
        if isinstance(arms, str) or not isinstance(arms, Iterable | None):
            raise InputError("must be a list of arms", "arms")
        with_lambda = checked_flag(with_lambda, "with_lambda")
        self._notice(Notice(0, "discount", arms, checked_discount(factor, "factor"), with_lambda))

    def reset(self, arm: Arm | None = None) -> None:
        """Make this arm's model, or every model, untrained again."""
        self._notice(Notice(0, "reset", None if arm is None else [arm]))

    def _restore(self, arm: Arm | None, V: Numbers, b: Numbers, updates: int) -> None:
        given = exact_array(V, 2, "V"), exact_array(b, 1, "b")
        n = whole_number(updates, "updates", 0, 2**53)
        arms = None if arm is None else [arm]
        (event,) = self.lowering.follow(Notice(0, "restore", arms, V=given[0], b=given[1]))
        assert isinstance(event, Restore)
        self.follow([event._replace(updates=n)])

    # Snapshots

    def to_json(self) -> str:
        """The settings and the state, with nothing lost."""
        settings = {name: getattr(self, name) for name in (*self.own_settings, "L", "ties")}
        return snapshot.encode(settings, self.lowering, self.models)

    @classmethod
    def from_json(cls, text: str | bytes, *, literal: bool = False) -> Self:
        """The policy that `to_json` wrote. A corrupted one is refused."""
        stored = snapshot.decode(text)
        kind = cls.classes[stored.algorithm]
        if not issubclass(kind, cls):
            raise InputError(f"this is a {stored.algorithm} policy", "algorithm")
        policy = kind(**snapshot.stored_settings(stored, kind.own_settings), literal=literal)
        snapshot.load_state(stored, policy.lowering, policy.models)
        return policy

    def save(self, path: PathLike) -> None:
        write_whole(path, self.to_json())

    @classmethod
    def load(cls, path: PathLike, *, literal: bool = False) -> Self:
        try:
            return cls.from_json(read_text(path, limits.SNAPSHOT_BYTES), literal=literal)
        except InputError as error:
            raise error.at(source=str(path)) from None
