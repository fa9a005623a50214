"""A problem, checked. Its updates and rounds are read as a log's are."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block
from exact_linucb.kernel.linear import ZERO, Matrix, Vector
from exact_linucb.kernel.ridge import initial
from exact_linucb.logs.jsonl import Chunk, Items, RecordReader
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.matrices import square_matrix
from exact_linucb.reals.reading import rational
from exact_linucb.ridge.admissible import check_state, is_at_least
from exact_linucb.textbook import notation, values
from exact_linucb.textbook.algebra import Entry
from exact_linucb.textbook.sheets import Sheet, table

VERSION = 1  # of the format; a problem that names none has this one

SETTINGS = ("algorithm", "alpha", "lambda", "delta", "m2", "noise", "L", "arms", "ties")
ROUND = ("context", "actions", "eligible", "choice", "reward", "rewards")
ABOUT = ("version", "title", "name", "places")
STATE = ("V", "b")
KEYS = (*ABOUT, *SETTINGS, "arithmetic", "dimension", *STATE, "updates", "rounds", *ROUND, "matrix")
_DEPTHS = {"context": 1, "action": 1, "actions": 2, "reward": 0}


class Problem(NamedTuple):
    """`start` has the given V and b, by model. Each update or round is a block of one."""

    settings: Settings
    start: dict[int, tuple[Matrix, Vector]]
    updates: list[Block]
    rounds: list[Block]


def read_problem(sheet: Sheet) -> Problem | Matrix:
    """A problem of LinUCB, or a matrix for the row procedure."""
    with sheet.at():
        if sheet.fields.get("version", VERSION) not in (VERSION, str(VERSION)):
            raise InputError(f"this release reads version {VERSION} of the format", "version")
        fields = table(sheet.fields, KEYS)
        if not fields.keys() - {*ABOUT}:
            raise InputError("there is no problem: give a context, actions, updates or a matrix")
        if "matrix" in fields:
            for key in fields.keys() - {*ABOUT, "matrix"}:
                raise InputError("does not belong in a problem that is one matrix", key)
            matrix = square_matrix(_numbers(fields["matrix"], 2, "matrix"))
            _check_size([x for row in matrix for x in row], len(matrix))
            return matrix
        places = list(_places(fields))
        settings = _settings(fields, places)
    records = []
    for path, given in places:
        with sheet.at(*path):
            records.append(_record(given, settings, is_update=path[:1] == ("updates",)))
    given_state = dict(_given_state(sheet, settings))
    with sheet.at():
        settings = replace(settings, dimension=_dimension(settings, records, given_state))
    rounds, arms = [], Arms(settings.arms) if settings.arms else None
    for line, ((path, _), record) in enumerate(zip(places, records, strict=True)):
        with sheet.at(*path):
            (block,) = RecordReader(settings).blocks(Chunk(Items(line, [record]), arms))
            rounds.append(block)
    with sheet.at():
        _check_size(list(_all_numbers(settings, rounds, given_state)), settings.dimension or 1)
    start = dict(_start(sheet, settings, given_state))
    updates = sum(path[:1] == ("updates",) for path, _ in places)
    return Problem(settings, start, rounds[:updates], rounds[updates:])


def _numbers(value: Any, depth: int, field: str) -> Any:
    """A rational, or lists of them to this depth. Text such as `1, 0` may stand for a list."""
    try:
        if isinstance(value, str) and depth:
            value = notation.read(value, depth)
            value = value if isinstance(value, list) else [value]
            value = [value] if depth == 2 and not isinstance(value[0], list) else value
        if isinstance(value, Entry):
            if (value := values.as_fraction(value.value)) is None:
                raise InputError("must be rational")
        elif isinstance(value, list) and depth:
            return [_numbers(item, depth - 1, field) for item in value]
        if depth or isinstance(value, list):
            shape = ("a number", "a list of numbers", "a list of rows")[depth]
            raise InputError(f"expected {shape}; write decimals with a point")
        return rational(value)
    except InputError as error:
        raise error.at(field) from None


def _places(fields: dict[str, Any]) -> Iterator[tuple[tuple[object, ...], Any]]:
    """Each update and then each round, with its place. A single round may stand at the top."""
    lists = {key: fields.get(key, []) for key in ("updates", "rounds")}
    for key, items in lists.items():
        if not isinstance(items, list):
            raise InputError(f"expected a list: write [[{key}]] above each one", key)
    limits.check("the number of rounds", sum(map(len, lists.values())), limits.PROBLEM_ROUNDS)
    yield from (((key, n), x) for key, items in lists.items() for n, x in enumerate(items, 1))
    if single := {key: fields[key] for key in ROUND if key in fields}:
        if lists["rounds"]:
            raise InputError("belongs in one of the [[rounds]]", next(iter(single)))
        yield (), single


def _settings(fields: dict[str, Any], places: list[tuple[Any, Any]]) -> Settings:
    given = {key: fields[key] for key in (*SETTINGS, "arithmetic", "dimension") if key in fields}
    if {"delta", "m2"} & given.keys():
        given.setdefault("algorithm", "self-normalized")
    by_arm = "arms" in given or any(isinstance(x, dict) and "context" in x for _, x in places)
    given.setdefault("algorithm", "disjoint" if by_arm else "shared")
    settings = Settings.read(given)
    for key in settings.ignored:
        raise InputError(f"is not a setting of the {settings.algorithm} algorithm", key)
    if settings.algorithm == "disjoint" and not settings.arms:
        raise InputError("is missing: list every arm, in order", "arms")
    limits.check("the number of arms", len(settings.arms or ()), limits.PROBLEM_OPTIONS)
    return settings


def _update(given: Any, by_arm: bool) -> dict[str, Any]:
    """A table, a list in the order of its keys, or text such as `a: 1, 0 = 1`."""
    keys = ("arm", "context", "reward") if by_arm else ("action", "reward")
    if isinstance(given, str):
        left, equals, reward = given.rpartition("=")
        arm, colon, features = left.rpartition(":")
        if not equals or bool(colon) != by_arm:
            raise InputError(f"expected {'ARM:' * by_arm}FEATURES=REWARD, not {quoted(given)}")
        given = [arm.strip()] * by_arm + [features, reward]
    if isinstance(given, list) and len(given) == len(keys):
        given = dict(zip(keys, given, strict=True))
    for key in keys:
        if key not in table(given, keys):
            raise InputError("is missing", key)
    return dict(given)


def _record(given: Any, settings: Settings, is_update: bool) -> dict[str, Any]:
    """An update or a round, as a line of a log."""
    given = _update(given, bool(settings.arms)) if is_update else table(given, ROUND)
    record = {k: _numbers(x, _DEPTHS[k], k) if k in _DEPTHS else x for k, x in given.items()}
    if is_update and settings.arms:
        arms = Arms(settings.arms)
        record["choice"] = arms.names[arms.position(record.pop("arm"), "arm")]
    elif is_update:
        record |= {"actions": [record.pop("action")], "choice": 0}
    needed = "context" if settings.arms else "actions"
    if not record.get(needed) or [] in record.get("actions", ()):
        raise InputError(f"is missing or empty: {settings.algorithm} needs it", needed)
    if "reward" in record and "rewards" in record:
        raise InputError("give either reward or rewards", "rewards")
    limits.check("the number of actions", len(record.get("actions", ())), limits.PROBLEM_OPTIONS)
    return record


def _given_state(sheet: Sheet, settings: Settings) -> Iterator[tuple[tuple[str, int], Any]]:
    """Each V and b that is given, under its name and its model."""
    for key, depth in (("V", 2), ("b", 1)):
        if (given := sheet.fields.get(key)) is None:
            continue
        with sheet.at(key):
            if not settings.arms:
                yield (key, 0), _numbers(given, depth, "")
            elif isinstance(given, dict):
                arms = Arms(settings.arms)
                for arm, x in given.items():
                    yield (key, arms.position(arm, arm)), _numbers(x, depth, arm)
            else:
                raise InputError(f"name its arm, as in {key}.ARM = ..., or --{key} ARM:...")


def _dimension(settings: Settings, records: list[dict[str, Any]], state: dict[Any, Any]) -> int:
    vectors = [*state.values(), *(x.get("context") or x["actions"][0] for x in records)]
    if not vectors:
        raise InputError("there is nothing to work: give a context, actions, updates, or V and b")
    d = settings.dimension or len(vectors[0]) or 1
    limits.check("the dimension of a problem", d, limits.PROBLEM_DIMENSION)
    return d


def _all_numbers(
    settings: Settings, rounds: list[Block], state: dict[Any, Any]
) -> Iterator[Fraction]:
    yield settings.lam
    for round in rounds:
        yield from (Fraction(x) for x in [*round.vectors.flat, *round.rewards.values.flat])
        yield from (Fraction(x) for column in round.by_option.values() for x in column.values)
    for (key, _), given in state.items():
        yield from given if key == "b" else (x for row in given for x in row)


def _check_size(numbers: list[Fraction], d: int) -> None:
    """A determinant is about d times as long as the numbers are over one denominator."""
    limits.check("the dimension of a problem", d, limits.PROBLEM_DIMENSION)
    what, common = "the dimension times the size in bits of the numbers", 1
    for x in numbers:
        common = math.lcm(common, x.denominator)
        limits.check(what, d * max(common, abs(x.numerator)).bit_length(), limits.PROBLEM_BITS)


def _start(
    sheet: Sheet, settings: Settings, state: dict[Any, Any]
) -> Iterator[tuple[int, tuple[Matrix, Vector]]]:
    d, lam = settings.dimension or 1, settings.parameters()["lam"]
    for k in sorted({k for _, k in state}):
        V, b = state.get(("V", k), initial(d, lam)[0]), state.get(("b", k), [ZERO] * d)
        try:
            check_state(V, b, d)
            if not is_at_least(V, lam):  # in a problem that is more likely a slip than a prior
                raise InputError(
                    "no updates lead here: V - lambda I is not positive semidefinite", "V"
                )
        except InputError as error:
            with sheet.at(error.field, *(settings.arms or ())[k : k + 1]):
                hint = f"; lambda is {lam}, so give a smaller one" * ("lambda" in error.problem)
                raise InputError(error.problem + hint) from None
        yield k, (V, b)
