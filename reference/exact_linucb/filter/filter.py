"""A floating-point copy of the models, which follows the events and encloses each option."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from exact_linucb.events.kinds import DECIDE, EVERY_MODEL, LEARN, SCALE, Events, Learn, Scale
from exact_linucb.filter import loop
from exact_linucb.filter.loop import SHARED_SLOT, Changes, FloatModels, Offers
from exact_linucb.reals.arrays import Array, Floats, Indices, approximate
from exact_linucb.reals.reading import to_float
from exact_linucb.ridge.exact import ExactRidge
from exact_linucb.ridge.models import Models

# After so many roundings, a model's sums are read again from the exact state. Discounted sums
# take longer to work out, and a policy's, which are never rounded, longer still.
_MOST_ROUNDINGS, _MOST_DISCOUNTED_ROUNDINGS, _MOST_ONLINE_ROUNDINGS = 2**11, 2**16, 2**24
_NO_SLOT = -1
_BY_SLOT = FloatModels._fields.index("work")  # the arrays before it have a part for each slot
_LEAST = 5e-324
_DECIDE, _LEARN, _SCALE = (np.array([kind]) for kind in (DECIDE, LEARN, SCALE))
_LEARN_AND_DECIDE = np.array([LEARN, DECIDE])


def radius_constants(
    d: int, lam: Fraction, delta: Fraction, m2: Fraction, noise: Fraction
) -> Floats:
    """What `loop.enclose_rho` needs. Settings that are huge or tiny certify nothing."""
    if not all(x == 0 or loop.SMALL < x < 1 / loop.SMALL for x in (lam, delta, m2, noise)):
        return np.full(4, np.nan)
    ln_D_0, ln_delta = d * math.log(lam), math.log(delta)
    error = loop.LIBM * (abs(ln_D_0) + 2 * abs(ln_delta)) + loop.EPS * (d + 2)
    return np.array([math.sqrt(lam) * float(m2), float(noise), -ln_D_0 - 2 * ln_delta, error])


class Filter:
    """It is told each event that the exact models are, and reads a model from them when it must.

    `radius` is empty if the width is alpha. With `in_full`, the output has all of its rows.
    """

    def __init__(self, d: int, lam: Fraction, radius: Floats, in_full: bool = False) -> None:
        self.d, self._lam, self._radius = d, lam, radius
        self._rows = loop.FULL_OUTPUT if in_full or len(radius) else loop.BRIEF_OUTPUT
        self._floats = _allocate(2, d)
        self._slots = np.full(1, _NO_SLOT)  # by model
        self._used = 0  # slots
        self._most_roundings = _MOST_ROUNDINGS

    def forget(self, k: int) -> None:
        """Model k, or every model, has been restored."""
        if k == EVERY_MODEL:
            self._slots[:], self._used = _NO_SLOT, 0
        elif k < len(self._slots) and self._slots[k] > SHARED_SLOT:
            self._floats.roundings[self._slots[k]] = np.inf  # so it is read again
        elif k < len(self._slots):
            self._slots[k] = _NO_SLOT

    def _read(self, slot: int, models: Models, k: int) -> None:
        """Put the floats nearest to model k in a slot. Reading counts as two roundings."""
        ridge, floats = models[k], self._floats
        assert isinstance(ridge, ExactRidge)
        G = ridge.G.nearest()
        V, b = G[:-1, :-1], G[:-1, -1]
        floats.V[slot], floats.b[slot], floats.roundings[slot] = V, b, 2 * V.diagonal()
        with np.errstate(all="ignore"):
            b_roundings = 2 * (b / V.diagonal() * b).max()
        is_paid = ridge.G.integers[:-1, -1].any() or (ridge.sums.is_rounded and ridge.energy != 0)
        floats.scalars[slot] = 0
        model = floats.scalars[slot]
        model["needs"], model["is_paid"] = loop.NEEDS_INVERSE, bool(is_paid)
        model["b_roundings"], model["gamma"] = b_roundings, 1

    def _new_slots(self, count: int) -> Indices:
        used, self._used = self._used, self._used + count
        if self._used > len(self._floats.V):
            larger = _allocate(max(self._used, 2 * used), self.d)
            for old, new in zip(self._floats[:_BY_SLOT], larger, strict=False):
                new[:used] = old[:used]
            self._floats = larger
        return np.arange(used, self._used)

    def prepare(self, models: Models, used: Indices, changed: Indices) -> None:
        """Give a slot to each of these models. One that is going to change needs its own."""
        if not self._used:
            self._read(self._new_slots(1).item(), models, EVERY_MODEL)
        if len(used) and used.max() >= len(self._slots):
            more = np.full(used.max() + 1 - len(self._slots), _NO_SLOT)
            self._slots = np.append(self._slots, more)
        slots, floats = self._slots[used], self._floats
        owners, own = used[slots > SHARED_SLOT], slots[slots > SHARED_SLOT]
        with np.errstate(all="ignore"):
            limit = self._most_roundings * floats.V.diagonal(0, 1, 2)[own]
            is_worn = ~(floats.roundings[own] <= limit).all(1)
        for k, slot in zip(owners[is_worn].tolist(), own[is_worn].tolist(), strict=True):
            self._read(slot, models, k)

        new = used[slots == _NO_SLOT]
        self._slots[new] = SHARED_SLOT
        named = np.array(models.named_among(new.tolist()), dtype=np.intp)
        self._slots[named] = self._new_slots(len(named))
        for k in named.tolist():
            self._read(self._slots.item(k), models, k)
        leaving = changed[self._slots[changed] == SHARED_SLOT]
        self._slots[leaving] = own = self._new_slots(len(leaving))
        for array in self._floats[:_BY_SLOT] if len(own) else ():
            array[own] = array[SHARED_SLOT]

    def enclose_events(self, models: Models, events: Events) -> Floats:
        """The output for a block's options and then its probes.

        `models` must have had the block's restores, and none of its other events.
        """
        for restore in events.restores:
            self.forget(restore.model)
        learns, tables = events.learns, events.decisions.tables
        changed = np.union1d(learns.models, np.array([x.model for x in events.scales], np.intp))
        if events.scales:
            self._most_roundings = _MOST_DISCOUNTED_ROUNDINGS
        self.prepare(models, events.models, changed[changed != EVERY_MODEL])
        options = np.cumsum([0, *map(len, tables)])
        vectors = np.cumsum([0, *(len(x.vectors) for x in tables)])
        offers = Offers(
            np.array([x.starts + first for x, first in zip(tables, options, strict=False)]),
            self._slots[np.concatenate([x.models for x in tables])],
            np.concatenate([x.rows + first for x, first in zip(tables, vectors, strict=False)]),
            _floats([x.vectors for x in tables]),
            _floats([x.alphas for x in tables]),
            _floats([x.offsets for x in tables]),
        )
        changes = Changes(
            self._slots[learns.models],
            _floats([learns.vectors]),
            _floats([learns.rewards]),
            _floats([learns.weights]),
            *self._scales(events.scales),
        )
        return self.follow(events.kinds, changes, offers)

    def _scales(self, scales: Sequence[Scale]) -> tuple[Indices, Floats, Floats]:
        slots = [x.model if x.model == EVERY_MODEL else self._slots[x.model] for x in scales]
        factors, rests = [], []
        last, rest = Scale(0, Fraction(1), True), 0.0
        for scale in scales:
            if scale.factor is not last.factor or scale.with_lambda != last.with_lambda:
                last, factor = scale, float(scale.factor)
                rest = 0.0 if scale.with_lambda else to_float((1 - scale.factor) * self._lam)
            factors.append(factor)
            rests.append(rest)
        return np.array(slots, dtype=np.intp), np.array(factors, float), np.array(rests, float)

    def follow(self, kinds: Indices, changes: Changes, offers: Offers) -> Floats:
        """Run the loop, for models that have been prepared."""
        out = np.empty((self._rows, len(offers.slots)))
        steps = len(offers.slots) + 3 * len(kinds) + self.d * len(changes.factors)
        run = loop.follow.for_work(steps * (2 * self.d * self.d + 200) + self.d**3 // 8)
        run(self._floats, kinds, changes, offers, self._radius, out)
        return out


class OnlineFilter(Filter):
    """The filter of a policy, which is given its events one at a time.

    A call of the loop costs more than its work, so an update is held back for the next call.
    """

    def __init__(self, d: int, lam: Fraction, radius: Floats) -> None:
        super().__init__(d, lam, radius)
        no_slots, no_numbers, no_vectors = np.empty(0, np.intp), np.empty(0), np.empty((0, d))
        self._no_offers = Offers(
            np.zeros((1, 1), np.intp), no_slots, no_slots, no_vectors, no_numbers, no_numbers
        )
        self._no_changes = Changes(no_slots, no_vectors, no_numbers, no_numbers, *self._scales([]))
        self._update = Changes(
            np.zeros(1, np.intp), np.zeros((1, d)), np.zeros(1), np.zeros(1), *self._scales([])
        )
        self._is_update_held = False
        self._starts = np.zeros((1, 2), np.intp)
        self._prepared: Indices | None = None  # the models of the last decision, and their slots
        self._prepared_slots = no_slots
        self._updates: dict[int, int] = {}  # by model

    def _release_update(self) -> None:
        if self._is_update_held:
            self._is_update_held = False
            self.follow(_LEARN, self._update, self._no_offers)

    def prepare(self, models: Models, used: Indices, changed: Indices) -> None:
        self._release_update()
        super().prepare(models, used, changed)

    def forget(self, k: int) -> None:
        self._release_update()
        super().forget(k)
        self._prepared, self._updates = None, {}

    def _own_slot(self, models: Models, k: int) -> int:
        """The slot of a model that is about to change. Its wear is looked at now and then."""
        updates = self._updates.get(k, 0)
        if updates % 256 == 0:
            self.prepare(models, np.array([k]), np.array([k]))
            self._prepared = None
        self._updates[k] = updates + 1
        return int(self._slots.item(k))

    def learn(self, models: Models, event: Learn, a: Array) -> None:
        """Follow an update that `models` have not had yet. `a` is its vector, at full length."""
        self._release_update()
        update = self._update
        update.learn_slots[0] = self._own_slot(models, event.model)
        update.vectors[0] = approximate(a)
        update.rewards[0], update.weights[0] = _float(event.X), _float(event.w)
        self._is_update_held = True

    def scale(self, models: Models, event: Scale) -> None:
        """Follow a discount that `models` have not had yet."""
        self._release_update()
        self._most_roundings = _MOST_ONLINE_ROUNDINGS
        if event.model != EVERY_MODEL:
            self._own_slot(models, event.model)
        slots, factors, rests = self._scales([event])
        changes = self._no_changes._replace(scale_slots=slots, factors=factors, rests=rests)
        self.follow(_SCALE, changes, self._no_offers)

    def enclose(
        self,
        models: Models,
        used: Indices,
        rows: Indices,
        vectors: Array,
        alphas: Array,
        offsets: Array,
    ) -> Floats:
        """The output for one decision's options, which the models `used` score."""
        if used is not self._prepared:
            self.prepare(models, used, used[:0])
            self._prepared, self._prepared_slots = used, self._slots[used]
        self._starts[0, 1] = len(used)
        floats = (
            np.ascontiguousarray(approximate(vectors)),
            approximate(alphas),
            approximate(offsets),
        )
        offers = Offers(self._starts, self._prepared_slots, rows, *floats)
        kinds, self._is_update_held = _LEARN_AND_DECIDE if self._is_update_held else _DECIDE, False
        return self.follow(kinds, self._update, offers)


def _allocate(slots: int, d: int) -> FloatModels:
    triangle = d * (d + 1) // 2 if d < loop.LARGE_DIMENSION else 0
    return FloatModels(
        V=np.zeros((slots, d, d)),
        W=np.zeros((slots, d, d)),
        b=np.zeros((slots, d)),
        theta=np.zeros((slots, d)),
        roundings=np.zeros((slots, d)),
        on_y=np.zeros((slots, d)),
        on_r=np.zeros((slots, d)),
        table=np.zeros((slots, triangle)),
        table_vectors=np.zeros((slots, 3, d)),
        scalars=np.zeros(slots, loop.SCALARS),
        work=np.zeros((2, max(d, 3), d)),
        products=np.zeros(triangle),
    )


def _floats(arrays: Sequence[Array]) -> Floats:
    """One writable array in C order, so that the loop is compiled for only one type."""
    parts = [approximate(x) for x in arrays]
    return np.require(parts[0] if len(parts) == 1 else np.concatenate(parts), float, ["C", "W"])


def _float(x: Fraction | float) -> float:
    if isinstance(x, float) or x == 0:
        return float(x)
    return to_float(x) or (_LEAST if x > 0 else -_LEAST)
