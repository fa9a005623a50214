"""A problem's updates and rounds, each brought to the form of a line of a log."""

from collections.abc import Mapping
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.kernel.linear import Vector
from exact_linucb.logs.settings import Settings
from exact_linucb.textbook import given
from exact_linucb.textbook.sheets import Fields, table

_FEATURES = ("context", "contexts", "shared", "actions")
ROUND = (*_FEATURES, "eligible", "offsets", "choice", "reward", "rewards", "weight")


class GivenRound(NamedTuple):
    """`record` is the line of a log. `path` is its place in the problem.

    A log knows an action only by its index, so the `names` that a problem gives are kept here.
    """

    record: Fields
    path: tuple[object, ...]
    names: list[str] | None = None

    def vectors(self, *fields: str) -> list[Vector]:
        """Every vector in these fields."""
        found: list[Vector] = []
        for field in fields:
            value = self.record.get(field, [])
            if field == "context":
                found += [value] if value else []
            else:
                found += value.values() if isinstance(value, dict) else value
        return found


def read_round(fields: object, path: tuple[object, ...], settings: Settings) -> GivenRound:
    record = dict(table(fields, (*ROUND, "alpha")))
    if given.by_name(record.get("context")) is not None:
        if "contexts" in record:
            raise InputError("give either context or contexts", "contexts")
        record["contexts"] = record.pop("context")
    for field in record.keys() & {"contexts", "shared", "actions"}:
        record[field] = _vectors(record[field], field)
        limits.check("the number of actions", len(record[field]), limits.PROBLEM_OPTIONS)
    if "context" in record:
        record["context"] = given.vector(record["context"], "context")
    for field in record.keys() & {"reward", "weight"}:
        record[field] = given.number(record[field], field)
    for field in record.keys() & {"rewards", "offsets", "alpha"}:
        record[field] = _by_option(record[field], field)
    if isinstance(record.get("choice"), list):
        raise InputError("a slate cannot be worked: name one option", "choice")
    if "reward" in record and "rewards" in record:
        raise InputError("give either reward or rewards", "rewards")
    round = GivenRound(record, path)
    needed = ("context", "contexts") if settings.arms else ("actions",)
    if not (vectors := round.vectors(*needed)) or not all(vectors):
        raise InputError(f"is missing or empty: {settings.algorithm} needs it", needed[0])
    return _numbered(round) if isinstance(record.get("actions"), dict) else round


def _vectors(value: object, field: str) -> dict[str, Vector] | list[Vector]:
    if (named := given.by_name(value)) is None:
        return given.matrix(value, field)
    return {name: given.vector(x, f"{field}.{name}") for name, x in named.items()}


def _by_option(value: object, field: str) -> object:
    """Numbers by name or in order, or for alpha one number."""
    if isinstance(value, dict):
        return {name: given.number(x, field) for name, x in value.items()}
    if field == "alpha" and not isinstance(value, list):
        return given.number(value, field)
    return given.vector(value, field)


def _numbered(round: GivenRound) -> GivenRound:
    """The same round with an index in place of each action's name."""
    record, names = dict(round.record), list(round.record["actions"])

    def index(name: object, field: str) -> int:
        if str(name) not in names:
            raise InputError(f"{quoted(name)} is not one of the actions {quoted(names)}", field)
        return names.index(str(name))

    record["actions"] = list(record["actions"].values())
    if "choice" in record:
        record["choice"] = index(record["choice"], "choice")
    for field in ("rewards", "offsets", "alpha"):
        if isinstance(record.get(field), dict):
            record[field] = {str(index(name, field)): x for name, x in record[field].items()}
    return GivenRound(record, round.path, names)


def named_actions(rounds: list[GivenRound]) -> dict[str, Vector | None]:
    """The vector of each action that has a name, or None if rounds give the name to several."""
    actions: dict[str, Vector | None] = {}
    for round in rounds:
        for name, vector in zip(round.names or (), round.vectors("actions"), strict=False):
            actions[name] = vector if actions.get(name, vector) == vector else None
    return actions


def read_update(
    update: object,
    path: tuple[object, ...],
    settings: Settings,
    actions: Mapping[str, Vector | None],
) -> GivenRound:
    """An update is a round that offers only what is played."""
    keys = ["arm", "context", "reward"] if settings.arms else ["action", "reward"]
    if settings.algorithm == "hybrid":
        keys.insert(2, "shared")
    fields = _update_fields(update, keys)
    record: Fields = {"reward": given.number(fields["reward"], "reward")}
    if "weight" in fields:
        record["weight"] = given.number(fields["weight"], "weight")
    if settings.arms:
        arm = settings.arms[Arms(settings.arms).position(fields["arm"], "arm")]
        record |= {"context": _features(fields["context"], "context"), "eligible": [arm]}
        if "shared" in fields:
            record["shared"] = {str(arm): _features(fields["shared"], "shared")}
        return GivenRound(record | {"choice": arm}, path)
    action, names = fields["action"], None
    if isinstance(action, str) and (name := action.strip()) in actions:
        action, names = actions[name], [name]
        if action is None:
            raise InputError(f"{quoted(name)} is not the same in every round", "action")
    return GivenRound(record | {"actions": [_features(action, "action")], "choice": 0}, path, names)


def _features(value: object, field: str) -> Vector:
    if not (vector := given.vector(value, field)):
        raise InputError("is empty", field)
    return vector


def _update_fields(update: object, keys: list[str]) -> Fields:
    """From a table, a list in the order of the keys, or text such as `a: 1, 0 = 1`."""
    if isinstance(update, str):
        left, equals, reward = update.rpartition("=")
        arm, colon, features = left.rpartition(":")
        parts = [arm.strip()] if colon else []
        parts += [*features.split("|"), reward]
        if not equals or len(parts) != len(keys) or bool(colon) != ("arm" in keys):
            form = "ARM:FEATURES|SHARED" if "shared" in keys else "ARM:FEATURES"
            form = form if "arm" in keys else "FEATURES"
            raise InputError(f"expected {form}=REWARD, not {quoted(update)}")
        update = parts
    if isinstance(update, list) and len(update) == len(keys):
        update = dict(zip(keys, update, strict=True))
    fields = table(update, (*keys, "weight"))
    if missing := [key for key in keys if key not in fields]:
        raise InputError("is missing", missing[0])
    return fields
