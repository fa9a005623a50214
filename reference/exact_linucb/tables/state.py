"""The state between two audits: each group's policy, and the decisions that are not yet learned."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import msgspec

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.kinds import Learn, Restore
from exact_linucb.events.lowering import Lowering
from exact_linucb.events.rewards import Played
from exact_linucb.events.times import Clock
from exact_linucb.files import read_bytes
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.sources import is_path
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.widths import admitted
from exact_linucb.reals.arrays import Exact, exact_array, stacked
from exact_linucb.reals.reading import stored_number, to_float, whole_number
from exact_linucb.reals.text import fraction_text
from exact_linucb.ridge.models import Models
from exact_linucb.tables.checkpoint import Checkpoint, read_npz

FORMAT, VERSION = "exact-linucb-state", 1
_MOST_TICKS = 2**62
# What a snapshot says of how its log is to be judged.
_SETTINGS: tuple[str, ...] = (
    "algorithm",
    "alpha",
    "lambda",
    "delta",
    "m2",
    "noise",
    "ties",
    "arms",
    "intercept",
)
_SETTINGS += ("batch", "discount", "discount_models", "discount_lambda", "window")


class _Place(msgspec.Struct, forbid_unknown_fields=True):
    """`model` is a place among the policy's models, or None if its arm is gone."""

    model: int | None
    a: list[str]
    reward: str | None
    weight: str


class _Decision(msgspec.Struct, forbid_unknown_fields=True):
    id: str | None
    time: int | None
    reward_time: int | None
    slate: list[_Place]


class _Group(msgspec.Struct, forbid_unknown_fields=True):
    """`horizon` is that of its last decision."""

    name: str | None
    policy: msgspec.Raw
    horizon: int | None
    decisions: list[_Decision]


class _Stamp(msgspec.Struct):
    format: str = ""
    version: object = None


class _State(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["exact-linucb-state"]
    version: int
    clock: Clock | None
    groups: list[_Group]


class Unlearned(NamedTuple):
    """A decision of an earlier audit. It waits for its reward, or for a decision to see that."""

    id: str | None
    time: int | None
    reward_time: int | None
    slate: list[Played]


@dataclass
class GroupStart:
    """Where one group's models start, and the updates that its schedule holds."""

    restores: list[Restore] = field(default_factory=list)
    waiting: list[Learn] = field(default_factory=list)
    remembered: list[Learn] = field(default_factory=list)


class StoredState:
    """What --state gives. A checkpoint or a snapshot is where every group starts."""

    def __init__(self, source: Any) -> None:
        self.name = str(source) if is_path(source) else "state"
        self.sha256: str | None = None
        self.clock: Clock | None = None
        self.groups: dict[str | None, _Group] = {}
        self._checkpoint: Checkpoint | None = None
        self._for_every_group: GroupStart | None = None
        self.is_saved_audit = False
        try:
            self._read(source)
        except InputError as error:
            raise error.at(source=self.name) from None

    def _read(self, source: Any) -> None:
        if isinstance(source, Mapping):
            self._checkpoint = Checkpoint(source)
            return
        if not is_path(source) and not isinstance(source, LinUCB):
            raise InputError("expected a path, a policy, or arrays by name")
        data = read_bytes(source, limits.SNAPSHOT_BYTES) if is_path(source) else b""
        self.sha256 = hashlib.sha256(data).hexdigest() if data else None
        data = source.to_json().encode() if isinstance(source, LinUCB) else data
        if data.startswith(b"PK"):
            self._checkpoint = Checkpoint(read_npz(data))
            return
        try:
            data = data.decode("utf-8-sig").encode()
            stamp = msgspec.json.decode(data, type=_Stamp)
            if stamp.format == FORMAT:
                if stamp.version != VERSION:
                    problem = f"this release reads version {VERSION}, not {quoted(stamp.version)}"
                    raise InputError(problem, "version")
                state = msgspec.json.decode(data, type=_State)
                self.clock, self.groups = state.clock, {x.name: x for x in state.groups}
                self.is_saved_audit = True
                if any(abs(x.horizon or 0) >= _MOST_TICKS for x in state.groups):
                    raise InputError("is past the limit on times", "horizon")
            elif stamp.format.startswith("exact-linucb"):
                self.groups = {None: _Group(None, msgspec.Raw(data), None, [])}
            else:
                self._checkpoint = Checkpoint(json.loads(data, parse_float=str))
        except InputError:
            raise
        except (msgspec.MsgspecError, RecursionError, ValueError) as error:
            raise InputError(f"neither a state in JSON nor an .npz file: {error}") from None

    @property
    def defaults(self) -> dict[str, Any]:
        """The settings that it gives, where the log and the flags do not."""
        if self._checkpoint is not None:
            # The usual cap on relative error is below what a float32 holds.
            tolerance = {"tolerance": "1e-3"} if self._checkpoint.is_float32 else {}
            return {"arms": self._checkpoint.arms} | tolerance
        stored = self._header(next(iter(self.groups.values()))) if self.groups else {}
        return {
            name: stored[name] for name in _SETTINGS if stored.get(name) not in (None, "manual")
        }

    def _header(self, group: _Group) -> dict[str, Any]:
        """A snapshot's fields, apart from the long ones."""
        try:
            fields = msgspec.json.decode(group.policy, type=dict[str, msgspec.Raw])
            wanted = (*_SETTINGS, "dimension")
            return {name: msgspec.json.decode(x) for name, x in fields.items() if name in wanted}
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"not a policy snapshot: {error}", source=self.name) from None

    def start(self, name: str | None, settings: Settings, lowering: Lowering) -> GroupStart:
        """Where a group starts. One that a saved audit has not met is untrained."""
        try:
            if self.is_saved_audit:
                group = self.groups.get(name)
                return GroupStart() if group is None else self._resumed(group, settings, lowering)
            if self._for_every_group is None and self._checkpoint is not None:
                self._for_every_group = GroupStart(
                    self._checkpoint.restores(lowering, settings.arithmetic)
                )
            elif self._for_every_group is None:
                self._for_every_group = self._resumed(self.groups[None], settings, lowering)
            return self._for_every_group
        except InputError as error:
            raise error.at(source=self.name) from None

    def _resumed(self, group: _Group, settings: Settings, lowering: Lowering) -> GroupStart:
        policy, fresh = LinUCB.from_json(bytes(group.policy)), settings.policy()
        stored, given = policy.variant, fresh.variant
        pairs: dict[str, tuple[object, object]] = {
            "algorithm": (stored.algorithm, given.algorithm),
            "dimension": (stored.dimension, given.dimension),
            "intercept": (stored.intercept, given.intercept),
            "shared_dimension": (stored.shared_dimension, given.shared_dimension),
            "window": (stored.window, given.window),
        }
        if abs(to_float(policy.lam / fresh.lam) - 1) > 1e-6:  # it may be read as a float
            pairs["lambda"] = (f"{to_float(policy.lam):g}", f"{to_float(fresh.lam):g}")
        for name, (old, new) in pairs.items():
            if old != new:
                raise InputError(f"is {old} in the state, but {new} in this audit", name)
        schedule, models = policy.lowering.schedule, self._models(group, lowering)
        if given.batch != "manual" and len(schedule.waiting) >= given.batch:
            raise InputError("more updates wait in the state than a batch holds", "batch")
        restores = []
        for k in policy.models.named:
            ridge = policy.models[k]
            V, b = exact_array(ridge.V, 2, "V"), exact_array(ridge.b, 1, "b")
            restores.append(Restore(models[k], V, b, ridge.n, ridge.energy))
        waiting, remembered = (
            [update._replace(model=models[update.model]) for update in updates]
            for updates in (schedule.waiting, schedule.remembered)
        )
        return GroupStart(restores, waiting, remembered)

    def _models(self, group: _Group, lowering: Lowering) -> list[int]:
        """This audit's number for each of the state's models, and one for arms that are gone."""
        arms = list(map(str, self._header(group).get("arms") or ()))
        keys = list(lowering.arms.keys) if lowering.arms else []
        is_hybrid = lowering.variant.algorithm == "hybrid"
        if {*arms} - {*keys} or (is_hybrid and arms != keys):
            raise InputError(
                f"the state's are {quoted(arms)}, and this audit's {quoted(keys)}", "arms"
            )
        lowering.model_count = max(lowering.model_count, len(keys) + 1, 2)
        places = {key: k for k, key in enumerate(keys)}
        own = [0] if is_hybrid or not arms else [places[arm] for arm in arms]
        return [*own, lowering.model_count - 1]

    def unlearned(self, name: str | None, lowering: Lowering) -> list[Unlearned]:
        """A group's decisions that are not yet learned, in order."""
        group = self.groups[name]
        try:
            models = self._models(group, lowering) if group.decisions else []
            return [_unlearned(x, models, lowering, self.clock) for x in group.decisions]
        except InputError as error:
            raise error.at(source=self.name) from None


def _unlearned(
    x: _Decision, models: list[int], lowering: Lowering, clock: Clock | None
) -> Unlearned:
    slate, d = [], lowering.dimension
    for place in x.slate:
        a = exact_array([stored_number(text, "a") for text in place.a], 1, "a")
        if len(a) > d or (len(a) < d and lowering.variant.algorithm != "hybrid"):
            raise InputError(f"wrong shape: expected {d} numbers", "a")
        k = -1 if place.model is None else whole_number(place.model, "model", 0, len(models) - 2)
        reward = None if place.reward is None else _number(place.reward, "reward")
        weight = _number(
            fraction_text(admitted(stored_number(place.weight, "weight"), "weight")), "weight"
        )
        slate.append(Played(models[k], stacked([a], d)[0], reward, weight))
    is_far = any(abs(time or 0) >= _MOST_TICKS for time in (x.time, x.reward_time))
    if not slate or is_far or (x.time is None) != (clock is None):
        raise InputError("each has a slate, and a time just if the state has a clock", "decisions")
    return Unlearned(x.id, x.time, x.reward_time, slate)


def _number(text: str, field: str) -> Exact:
    number: Exact = exact_array([stored_number(text, field)], 1, field).item(0)
    return number


class StateWriter:
    """Gathers each group's final state."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._groups: list[_Group] = []

    def add(
        self,
        name: str | None,
        lowering: Lowering,
        models: Models,
        horizon: int | None,
        unlearned: Iterable[Unlearned],
    ) -> None:
        policy = self._settings.policy()
        policy.lowering, policy.models = lowering, models
        places = {k: j for j, k in enumerate(dict.fromkeys(lowering.models.tolist()))}
        decisions = [
            _Decision(x.id, x.time, x.reward_time, [_stored(y, places) for y in x.slate])
            for x in unlearned
        ]
        text = policy.to_json()
        self._groups.append(_Group(name, msgspec.Raw(text.encode()), horizon, decisions))

    def encode(self, clock: Clock | None) -> bytes:
        data = msgspec.json.encode(_State("exact-linucb-state", VERSION, clock, self._groups))
        limits.check("the size of the state", len(data), limits.SNAPSHOT_BYTES)
        return data + b"\n"


def _stored(place: Played, models: Mapping[int, int]) -> _Place:
    def texts(numbers: Sequence[Exact]) -> list[str]:
        return [fraction_text(Fraction(x)) for x in numbers]

    reward = None if place.reward is None else texts([place.reward])[0]
    return _Place(models.get(place.model), texts(place.a.tolist()), reward, *texts([place.weight]))
