"""One line of JSON Lines, or one Python mapping, as a record with fields of the right shape."""

import json
import re
import struct
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import starmap
from typing import Any

import msgspec

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.logs.names import unknown
from exact_linucb.reals.reading import Arithmetic

Record = Any  # a struct with every field of `_fields`, None where it is absent

# The fields that version 1 of the format did not have. `ignore` switches off any of them.
NEW_FIELDS = ("contexts", "shared", "alpha", "offsets", "weight", "score", "event")
EVENT_FIELDS = ("arm", "arms", "factor", "lambda", "V", "b", "updates", "energy")
EVENTS = ("publish", "discount", "restore", "reset", "add", "remove")

_BY_OPTION = (*PER_OPTION, "rewards", "det", "alpha", "offsets")
VECTOR_FIELDS = frozenset(("context", "contexts", "actions"))
_MOST_FIELDS = 64
_LONG_LINE = 10**6


class ByArm(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """A float for every arm, in their order. It decodes much faster than a dict."""


def _fields(number: Any, reward: Any, arms: tuple[str, ...] = ()) -> dict[str, Any]:
    by_option: Any = list[number] | dict[str, number]
    if arms:
        rename = {f"arm{k}": arm for k, arm in enumerate(arms)}
        fields = [(name, float) for name in rename]
        by_option = msgspec.defstruct("ByArm", fields, bases=(ByArm,), rename=rename)
    return {
        "context": list[number],
        "actions": list[list[number]],
        "eligible": list[str | int],
        "choice": str | int | list[str | int],
        "reward": reward if reward is Any else reward | list[reward],
        "rewards": list[reward] | dict[str, reward],
        "scores": by_option,
        "predicted": by_option,
        "bonus": by_option,
        "rho": number,
        "beta": number,
        "theta": Any,
        "det": Any,
        "forced": bool,
        "id": str | int,
        "contexts": list[list[number]] | dict[str, list[number]],
        "shared": list[list[number]] | dict[str, list[number]],
        "alpha": Any,
        "offsets": list[reward] | dict[str, reward],
        "weight": Any,
        "score": Any,
        "event": Any,  # the whole line, once it is known to be one of EVENTS
    }


NAMES = tuple(_fields(Any, Any))


@lru_cache(maxsize=128)
def _record_type(
    number: Any, reward: Any, extra: tuple[str, ...], arms: tuple[str, ...], off: tuple[str, ...]
) -> Any:
    """`extra` are the fields to skip. Those that are `off` are never filled in from a line."""
    types = _fields(number, reward, arms)
    fields: list[Any] = [(name, Any if t is Any else t | None, None) for name, t in types.items()]
    rename = {f"extra{i}": name for i, name in enumerate(extra)}
    fields += [(name, msgspec.Raw, None) for name in rename]
    rename |= {name: f"{name} (switched off)" for name in off}
    fields.append(("is_other_event", bool, False))
    rename["is_other_event"] = "event (of another kind)"
    return msgspec.defstruct("Record", fields, rename=rename, forbid_unknown_fields=True, gc=False)


def parse_object(line: str) -> dict[str, Any]:
    """A JSON object. Its decimals stay text, so that nothing is rounded before it should be."""
    try:
        value = json.loads(line, parse_float=str, parse_int=lambda n: int(n) if len(n) < 40 else n)
    except RecursionError:
        raise InputError("the nesting is past the limit") from None
    except json.JSONDecodeError as error:
        hint = "; JSON Lines has one whole object on each line" if len(line.strip()) < 3 else ""
        raise InputError(f"not JSON: {error.msg} at column {error.colno}{hint}") from None
    if not isinstance(value, dict):
        raise InputError("expected a JSON object: JSON Lines has one on each line")
    return value


def check_size(line: bytes) -> None:
    """Refuse a line that would take long to parse, before parsing it."""
    limits.check("the count of numbers on a line", line.count(b","), limits.ROUND_NUMBERS)
    limits.check("the count of lists on a line", line.count(b"["), 3 * limits.OPTIONS)
    limits.check("the count of keys on a line", line.count(b":"), 10 * limits.OPTIONS)


class Decoder:
    """Makes records, and notes the fields that the format does not know.

    Given a dimension and a float arithmetic, it packs each plain feature vector into the bytes of
    its nearest float64s at once. Holding millions of Python floats would double the time.
    """

    def __init__(
        self,
        ignore: Sequence[str] | None,
        arithmetic: Arithmetic = "exact",
        d: int = 0,
        arms: Sequence[str] = (),
    ) -> None:
        self._understood = (*NAMES, *(ignore or ()))
        self._off = tuple(name for name in NEW_FIELDS if name in (ignore or ()))
        self._read = frozenset(NAMES) - {*self._off}
        self._pack = struct.Struct(f"{d}d").pack if d and arithmetic != "exact" else None
        self._types = float if self._pack else Any, float if arithmetic == "float64" else Any
        is_worth_it = self._pack and len(arms) <= _MOST_FIELDS and all(map(_is_plain, arms))
        self._arms = tuple(arms) if is_worth_it else ()
        self.ignored: dict[str, None] = {}
        self._prepare()

    def _prepare(self) -> None:
        extra = tuple(filter(_is_plain, self.ignored))[:_MOST_FIELDS]
        off = tuple(dict.fromkeys([*self._off, "event"]))  # an event's line takes the slow way
        kind = _record_type(*self._types, extra, self._arms, off)
        self._quick = msgspec.json.Decoder(kind, float_hook=str).decode

    def from_line(self, line: bytes) -> Record:
        if len(line) > _LONG_LINE:
            check_size(line)
        try:
            record, pack = self._quick(line), self._pack
            if pack and record.context:
                record.context = pack(*record.context)
            elif pack and record.actions:
                record.actions = list(starmap(pack, record.actions))
            elif pack and type(record.contexts) is list:
                record.contexts = list(starmap(pack, record.contexts))
            elif record.reward is None and record.choice is None and b'"event"' in line:
                record = self.from_mapping(parse_object(line.decode()))
        except (msgspec.MsgspecError, RecursionError, UnicodeError, struct.error):
            # Strings for numbers, NaN, a new field, or a mistake that needs a good message.
            known = len(self.ignored)
            record = self.from_mapping(parse_object(line.decode()))
            is_explained = len(self.ignored) > known or b'"event"' in line
            if self._arms and not is_explained:  # perhaps not every arm is reported
                self._arms = ()
                self._prepare()
        return record

    def from_mapping(self, mapping: Any) -> Record:
        if not isinstance(mapping, Mapping):
            raise InputError(f"expected a mapping of fields, not {quoted(mapping)}")
        if "event" in self._read and is_event(mapping):
            return _record_type(Any, Any, (), (), ())(event=_event(mapping))
        # An `event` of another kind is a field like any unknown one.
        read = self._read - {"event"}
        names = [str(name) for name in mapping if name not in read and name not in self.ignored]
        if names and "algorithm" in names and not VECTOR_FIELDS & {*mapping}:
            raise InputError("settings belong on the first line only: is this two logs in one?")
        if names:
            unknown([name for name in names if name not in self._understood], NAMES, NEW_FIELDS)
            room = len(self.ignored) < _MOST_FIELDS
            self.ignored |= dict.fromkeys(names)
            if room:
                self._prepare()
        known = plain_fields({name: value for name, value in mapping.items() if name in read})
        if known.get("forced") in (0, 1):
            known["forced"] = bool(known["forced"])
        for name in ("choice", "id"):
            if isinstance(known.get(name), float) and known[name].is_integer():
                known[name] = int(known[name])
        try:
            record = msgspec.convert(known, _record_type(Any, Any, (), (), ()))
        except msgspec.ValidationError as error:
            problem, _, path = str(error).partition(" - at `$.")
            problem = re.sub(r" \| null|`", "", problem)
            raise InputError(problem[0].lower() + problem[1:], path.rstrip("`")) from None
        record.is_other_event = mapping.get("event") is not None
        return record


def is_event(line: Mapping[str, Any]) -> bool:
    """Whether a line is one of EVENTS. A round or a reward may have an `event` of its own."""
    event = line.get("event")
    has_more = any(line.get(name) is not None for name in (*VECTOR_FIELDS, "reward"))
    return isinstance(event, str) and event in EVENTS and not has_more


def _event(line: Mapping[str, Any]) -> dict[str, Any]:
    """An event's line. Other fields, such as a time, are skipped."""
    unknown([str(name) for name in line if name != "event"], (*EVENT_FIELDS, "id"))
    return plain_fields({name: x for name, x in line.items() if name in (*EVENT_FIELDS, "event")})


def _is_plain(name: str) -> bool:
    """Whether msgspec takes it as the name of a field."""
    return name.isprintable() and not {*name} & {*'\\"'}


def plain_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A record in Python's own types. A pandas Series of values by arm keeps its labels."""

    def labelled(name: str, value: Any) -> Any:
        is_series = name in _BY_OPTION and getattr(value, "ndim", 0) == 1 and hasattr(value, "keys")
        return dict(value) if is_series and list(value.keys()) != [*range(len(value))] else value

    return {name: _plain(labelled(name, value), 3) for name, value in fields.items()}


def _plain(value: Any, depth: int) -> Any:
    """NumPy's arrays and scalars as Python's, and keys as the text that JSON would make them."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if depth and isinstance(value, Mapping):
        return {str(key): _plain(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple) and value and type(value[0]) not in (float, str):
        return [_plain(item, depth - 1) for item in value]
    return value
