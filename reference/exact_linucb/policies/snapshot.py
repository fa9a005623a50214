"""A policy as versioned JSON. W, D and theta follow from V and b, so they are not stored.

Version 2 adds to version 1 only what may be left out, so one reader serves both.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal

import msgspec
import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.events.kinds import EVERY_MODEL, Learn, Restore
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.replay import apply
from exact_linucb.events.variant import VARIANT_SETTINGS, Algorithm, Batch, DiscountModels
from exact_linucb.policies.ranking import Ties
from exact_linucb.policies.widths import admitted
from exact_linucb.reals.arrays import Array, Exact, exact_array
from exact_linucb.reals.reading import stored_number, whole_number
from exact_linucb.reals.text import fraction_text
from exact_linucb.ridge.admissible import check_state
from exact_linucb.ridge.models import Models
from exact_linucb.ridge.state import Ridge

VERSION = 2
_NUMBERS = ("alpha", "lam", "delta", "m2", "noise", "L", "discount")


class _PolicyStamp(msgspec.Struct):
    format: Literal["exact-linucb-policy"]
    version: int


class StoredModel(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """`energy` is the weighted sum of the squared rewards."""

    V: list[list[str]]
    b: list[str]
    updates: int
    energy: str | None = None


class StoredUpdate(msgspec.Struct, forbid_unknown_fields=True):
    """`model` is a place among the snapshot's models, or None if its arm is gone."""

    model: int | None
    a: list[str]
    reward: str
    weight: str


class Snapshot(_PolicyStamp, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    algorithm: Algorithm
    dimension: int
    shared_dimension: int | None = None
    ties: Ties
    alpha: str | None = None
    lam: str = msgspec.field(name="lambda")
    delta: str | None = None
    m2: str | None = None
    noise: str | None = None
    L: str | None = None
    arms: tuple[str | int, ...] | None = None
    intercept: bool = False
    batch: Batch = 1
    discount: str | None = None
    discount_models: DiscountModels = "all"
    discount_lambda: bool = False
    window: int | None = None
    models: list[StoredModel | None]  # None is untrained
    waiting: list[StoredUpdate] | None = None  # for the next batch
    remembered: list[StoredUpdate] | None = None  # within the window


def _texts(numbers: Iterable[Exact]) -> list[str]:
    texts = [fraction_text(Fraction(x)) for x in numbers]
    # Each discount lengthens the exact sums, and a snapshot that would not open is never made.
    limits.check(
        "the length of a number in the snapshot", max(map(len, texts)), limits.STORED_DIGITS
    )
    return texts


def _numbers(texts: list[str], field: str) -> list[Fraction]:
    return [stored_number(x, field) for x in texts]


def _model_numbers(lowering: Lowering) -> list[int]:
    """The models in the order of the arms, or the only one."""
    return list(dict.fromkeys(lowering.models.tolist()))


def _stored_model(ridge: Ridge) -> StoredModel:
    V = [_texts(row) for row in ridge.V]
    return StoredModel(V, _texts(ridge.b), ridge.n, *_texts([ridge.energy]))


def encode(settings: dict[str, Any], lowering: Lowering, models: Models) -> str:
    """A policy's snapshot. `settings` are those of its algorithm, with L and the tie rule."""
    names = (*VARIANT_SETTINGS, "algorithm", "dimension")
    values = settings | {name: getattr(lowering.variant, name) for name in names}
    values["discount"] = None if values["discount"] == 1 else values["discount"]
    if values["discount_models"] == "all":  # msgspec omits only the very object that is the default
        del values["discount_models"]
    values |= {name: fraction_text(x) for name, x in values.items() if isinstance(x, Fraction)}

    numbers = _model_numbers(lowering)
    unnamed: StoredModel | None = _stored_model(models[EVERY_MODEL])
    is_large = len(numbers) * models.d**2 > limits.STATE_NUMBERS // 16
    if is_large and models[EVERY_MODEL].trace == models.d * models.lam:
        unnamed = None
    values["models"] = [
        _stored_model(models[k]) if models.is_named(k) else unnamed for k in numbers
    ]

    places, schedule = {k: place for place, k in enumerate(numbers)}, lowering.schedule
    for name, updates in ("waiting", schedule.waiting), ("remembered", schedule.remembered):
        stored = [
            StoredUpdate(places.get(k), _texts(a), *_texts([X, w])) for k, a, X, w, _ in updates
        ]
        values[name] = stored or None
    return msgspec.json.encode(Snapshot("exact-linucb-policy", VERSION, **values)).decode()


def decode(text: str | bytes) -> Snapshot:
    try:
        if (version := msgspec.json.decode(text, type=_PolicyStamp).version) not in (1, VERSION):
            raise InputError(f"this release reads versions 1 and 2, not {version}", "version")
        return msgspec.json.decode(text, type=Snapshot)
    except (msgspec.MsgspecError, RecursionError, UnicodeError, TypeError) as error:
        raise InputError(f"not a policy snapshot: {error}") from None


def stored_settings(snapshot: Snapshot, own: Iterable[str]) -> dict[str, Any]:
    """The keywords of the policy's class, whose algorithm has these settings of its own."""
    names = (*own, *VARIANT_SETTINGS, "L", "dimension", "ties")
    values = {name: getattr(snapshot, name) for name in names}
    values |= {x: stored_number(values[x], x) for x in _NUMBERS if values.get(x) is not None}
    values["discount"] = 1 if snapshot.discount is None else values["discount"]
    return values


def load_state(snapshot: Snapshot, lowering: Lowering, models: Models) -> None:
    """Put the stored state into the lowering and models of a fresh policy."""
    count = len(_model_numbers(lowering))
    if len(snapshot.models) != count:
        raise InputError("wrong shape: there must be one model for each arm, or just one", "models")
    untrained = _stored_model(models[EVERY_MODEL])
    for k, model in enumerate(snapshot.models):
        if model is not None and model != untrained:
            models.restore(_restore(k, model))

    schedule = lowering.schedule
    schedule.waiting += [_update(x, lowering, count) for x in snapshot.waiting or ()]
    schedule.remembered += [_update(x, lowering, count) for x in snapshot.remembered or ()]
    lowering.model_count += 1  # for the updates of arms that are gone
    batch, window = lowering.variant.batch, lowering.variant.window
    if batch != "manual" and len(schedule.waiting) >= batch:
        raise InputError("a whole batch cannot still be waiting", "waiting")
    if len(schedule.remembered) > (window or 0):
        raise InputError("there are more than the window holds", "remembered")
    _check_window(lowering, models, count)


def _restore(k: int, model: StoredModel) -> Restore:
    V = exact_array([_numbers(row, "V") for row in model.V], 2, "V")
    b = exact_array(_numbers(model.b, "b"), 1, "b")
    energy = None if model.energy is None else stored_number(model.energy, "energy")
    energy = None if energy is None else admitted(energy, "energy")
    return Restore(k, V, b, whole_number(model.updates, "updates", 0, 2**53), energy)


def _update(update: StoredUpdate, lowering: Lowering, count: int) -> Learn:
    a: Array = exact_array(_numbers(update.a, "a"), 1, "a")
    is_short = len(a) < lowering.dimension and lowering.variant.algorithm != "hybrid"  # it grows
    if len(a) > lowering.dimension or is_short:
        raise InputError(f"wrong shape: expected {lowering.dimension} numbers", "a")
    k = count if update.model is None else whole_number(update.model, "model", 0, count - 1)
    w = admitted(stored_number(update.weight, "weight"), "weight")
    return Learn(k, a, stored_number(update.reward, "reward"), w)


def _check_window(lowering: Lowering, models: Models, count: int) -> None:
    """V must stay positive definite as the window takes its updates back."""
    remembered = [x for x in lowering.schedule.remembered if x.model < count]
    if not remembered:
        return
    emptied = models.copy()
    for update in remembered:
        apply(update._replace(w=-update.w), emptied, models.d)
    for k in np.unique([x.model for x in remembered]).tolist():
        try:
            check_state(emptied[k].V, emptied[k].b, models.d)
        except InputError:
            raise InputError("V does not hold these updates", "remembered") from None
