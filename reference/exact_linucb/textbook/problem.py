"""A problem, checked: its settings, the state that it starts from, its updates and its rounds."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.events.arms import Arms
from exact_linucb.events.variant import VARIANT_SETTINGS
from exact_linucb.kernel.linear import ZERO, Matrix, Vector, dot, gauss_jordan, times
from exact_linucb.kernel.ridge import initial
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.matrices import square_matrix
from exact_linucb.reals.real import Real
from exact_linucb.ridge.admissible import check_state, is_at_least
from exact_linucb.textbook import given
from exact_linucb.textbook.problem_rounds import (
    ROUND,
    GivenRound,
    named_actions,
    read_round,
    read_update,
)
from exact_linucb.textbook.sheets import Fields, Sheet, table

VERSION = 1  # of the format; a problem that names none has this one

_NUMBERS = ("alpha", "lambda", "delta", "m2", "noise", "L", "discount")
_WORDS = ("algorithm", "arms", "ties", "arithmetic", "dimension", "missing_reward")
SETTINGS = tuple(dict.fromkeys((*_NUMBERS, *_WORDS, *VARIANT_SETTINGS)))
# Each way to state V, and each way to state b. The lesson and Li et al. write A for V.
_MATRICES, _VECTORS = ("V", "A", "W"), ("b", "theta")
ABOUT = ("version", "title", "name", "places")
KEYS = (*ABOUT, *SETTINGS, *_MATRICES, *_VECTORS, "updates", "rounds", *ROUND, "matrix")
_STAND_IN_DIGITS = 30
_SIZE = "the dimension times the size in bits of the numbers"

Placed = list[tuple[tuple[object, ...], object]]  # each item with its path in the problem


class GivenState(NamedTuple):
    """A model's given state, and the keys that gave it."""

    V: Matrix
    b: Vector
    keys: list[str]


class Problem(NamedTuple):
    """`start` is by model.

    `roots` has an alpha or m2 that is an irrational square root. `settings` holds only rationals,
    and has a decimal in its place, from which no score or choice is taken.
    """

    settings: Settings
    roots: Mapping[str, Real]
    start: dict[int, GivenState]
    updates: list[GivenRound]
    rounds: list[GivenRound]


def read_problem(sheet: Sheet) -> Problem | Matrix:
    """A problem of LinUCB, or a matrix for the row procedure."""
    with sheet.at():
        if sheet.fields.get("version", VERSION) not in (VERSION, str(VERSION)):
            raise InputError(f"this release reads version {VERSION} of the format", "version")
        fields = table(sheet.fields, KEYS)
        if not fields.keys() - {*ABOUT}:
            raise InputError("there is no problem: give a context, actions, updates or a matrix")
        if "matrix" in fields:
            return _bare_matrix(fields)
        given_updates, given_rounds = _updates_and_rounds(fields)
        settings, roots = _settings(fields, [x for _, x in [*given_rounds, *given_updates]])
    rounds, updates = [], []
    for path, round in given_rounds:
        with sheet.at(*path):
            rounds.append(read_round(round, path, settings))
            if "alpha" in roots and "alpha" in rounds[-1].record:
                raise InputError("cannot be worked beside an alpha that is a square root", "alpha")
    actions = named_actions(rounds)
    for path, update in given_updates:
        with sheet.at(*path):
            updates.append(read_update(update, path, settings, actions))
    states = _given_states(sheet, settings)
    with sheet.at():
        settings = _with_dimensions(settings, [*updates, *rounds], states)
        d = _model_dimension(settings)
        _check_size(list(_all_numbers(settings, [*updates, *rounds], states)), d)
    if "L" in roots:
        _check_lengths(sheet, [*updates, *rounds], roots.pop("L"))
    start = {k: _start(sheet, settings, k, state) for k, state in sorted(states.items())}
    return Problem(settings, roots, start, updates, rounds)


def _bare_matrix(fields: Fields) -> Matrix:
    if others := sorted(fields.keys() - {*ABOUT, "matrix"}):
        raise InputError("does not belong in a problem that is one matrix", others[0])
    matrix = square_matrix(given.matrix(fields["matrix"], "matrix"))
    _check_size([x for row in matrix for x in row], len(matrix))
    return matrix


def _updates_and_rounds(fields: Fields) -> tuple[Placed, Placed]:
    """The fields of a single round may stand at the top."""
    placed: dict[str, Placed] = {}
    for key in ("updates", "rounds"):
        if not isinstance(items := fields.get(key, []), list):
            raise InputError(f"expected a list: write [[{key}]] above each one", key)
        placed[key] = [((key, n), item) for n, item in enumerate(items, start=1)]
    limits.check("the number of rounds", sum(map(len, placed.values())), limits.PROBLEM_ROUNDS)
    if single := {key: fields[key] for key in ROUND if key in fields}:
        if placed["rounds"]:
            raise InputError("belongs in one of the [[rounds]]", next(iter(single)))
        placed["rounds"] = [((), single)]
    return placed["updates"], placed["rounds"]


def _settings(fields: Fields, rounds: list[object]) -> tuple[Settings, dict[str, Real]]:
    stated = {key: fields[key] for key in SETTINGS if key in fields}
    roots = {}
    for name in _NUMBERS:
        if stated.get(name) is not None:
            stated[name] = value = given.setting(stated[name], name)
            if isinstance(value, Real):
                roots[name], stated[name] = value, value.to_digits(_STAND_IN_DIGITS)
    if "L" in roots:
        del stated["L"]
    tables = [round for round in rounds if isinstance(round, dict)]
    for round in tables[:1]:  # features by arm name the arms too
        if arms := given.by_name(round.get("contexts", round.get("context"))):
            stated.setdefault("arms", list(arms))
    stated.setdefault("algorithm", _algorithm({*stated}.union(*tables)))
    settings = Settings.read(stated)
    if settings.ignored:
        problem = f"is not a setting of the {settings.algorithm} algorithm"
        raise InputError(problem, settings.ignored[0])
    if settings.has_arms and not settings.arms:
        raise InputError("is missing: list every arm, in order", "arms")
    if settings.batch == "manual":
        raise InputError("cannot be manual, as a problem has no `publish` events", "batch")
    if roots and settings.arithmetic != "exact":
        raise InputError("must be exact where a setting is a square root", "arithmetic")
    limits.check("the number of arms", len(settings.arms or ()), limits.PROBLEM_OPTIONS)
    return settings, roots


def _algorithm(keys: set[str]) -> str:
    """The one that a problem with these keys means, if it names none."""
    if keys & {"delta", "m2"}:
        return "self-normalized"
    if "shared" in keys:
        return "hybrid"
    return "disjoint" if keys & {"arms", "context", "contexts"} else "shared"


def _given_states(sheet: Sheet, settings: Settings) -> dict[int, Fields]:
    """What is given of each model's state."""
    states: dict[int, Fields] = {}
    for key in (*_MATRICES, *_VECTORS):
        if (value := sheet.fields.get(key)) is None:
            continue
        read = given.matrix if key in _MATRICES else given.vector
        with sheet.at(key):
            if settings.algorithm != "disjoint":
                if isinstance(value, dict):
                    raise InputError(f"cannot be by arm: {settings.algorithm} has one model")
                states.setdefault(0, {})[key] = read(value, "")
            elif isinstance(value, dict):
                for arm, x in value.items():
                    k = Arms(settings.arms or ()).position(arm, arm)
                    states.setdefault(k, {})[key] = read(x, arm)
            else:
                raise InputError(f"name its arm, as in {key}.ARM = ..., or --{key} ARM:...")
    return states


def _with_dimensions(
    settings: Settings, rounds: list[GivenRound], states: Mapping[int, Fields]
) -> Settings:
    """The dimensions are those of the first vectors, unless they are stated."""
    own = [len(x) for round in rounds for x in round.vectors("context", "contexts", "actions")]
    if settings.algorithm == "hybrid":
        if not (shared := [x for round in rounds for x in round.vectors("shared")]):
            raise InputError("is missing: hybrid needs the shared features of each arm", "shared")
        settings = replace(settings, shared_dimension=len(shared[0]) or 1)
    else:
        intercept = bool(settings.intercept)
        own = [len(x) - intercept for state in states.values() for x in state.values()] + own
    if not own:
        raise InputError("there is nothing to work: give a context, actions, updates, or V and b")
    return replace(settings, dimension=settings.dimension or max(own[0], 1))


def _model_dimension(settings: Settings) -> int:
    d = (settings.dimension or 1) + bool(settings.intercept)
    if settings.algorithm == "hybrid":
        return (settings.shared_dimension or 0) + d * len(settings.arms or ())
    return d


def _all_numbers(
    settings: Settings, rounds: list[GivenRound], states: Mapping[int, Fields]
) -> Iterator[Fraction]:
    def within(value: object) -> Iterator[Fraction]:
        if isinstance(value, Fraction):
            yield value
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from within(item)

    yield settings.lam
    yield from within([*(round.record for round in rounds), *states.values()])
    if settings.discount:  # each update multiplies the denominators by that of the discount
        limits.check(_SIZE, len(rounds) * _bits(settings.discount), limits.PROBLEM_BITS)
        yield settings.discount ** len(rounds)


def _bits(x: Fraction) -> int:
    return max(abs(x.numerator), x.denominator).bit_length()


def _check_size(numbers: list[Fraction], d: int) -> None:
    """A determinant is about d times as long as the numbers are over one denominator."""
    limits.check("the dimension of a problem", d, limits.PROBLEM_DIMENSION)
    common = 1
    for x in numbers:
        common = math.lcm(common, x.denominator)
        limits.check(_SIZE, d * max(common.bit_length(), _bits(x)), limits.PROBLEM_BITS)


def _check_lengths(sheet: Sheet, rounds: list[GivenRound], L: Real) -> None:
    for round in rounds:
        for a in round.vectors("context", "contexts", "actions"):
            if dot(a, a) > L * L:
                with sheet.at(*round.path):
                    raise InputError(f"a vector is longer than L = {quoted(sheet.fields['L'])}")


def _start(sheet: Sheet, settings: Settings, k: int, state: Fields) -> GivenState:
    """V and b, from however they are stated."""
    d = _model_dimension(settings)
    V, b = initial(d, settings.parameters()["lam"])[0], [ZERO] * d
    arm = (settings.arms or ())[k : k + 1] if settings.algorithm == "disjoint" else ()
    for key, value in state.items():
        with sheet.at(key, *arm):
            kind = _MATRICES if key in _MATRICES else _VECTORS
            if len(state.keys() & {*kind}) > 1:
                raise InputError(f"give only one of {', '.join(kind)}")
            if key in _VECTORS and len(value) != d:
                raise InputError(f"wrong shape: expected {d} numbers")
            if key in _MATRICES and [len(row) for row in value] != [d] * d:
                raise InputError(f"wrong shape: expected {d} by {d}")
            if key == "W":
                if (inverse := gauss_jordan(value)) is None:
                    raise InputError("not positive definite")
                V = inverse[0]
            elif key in _MATRICES:
                V = value
            else:
                b = times(V, value) if key == "theta" else value
            if key in _MATRICES:
                _check_reachable(V, settings)
    return GivenState(V, b, list(state))


def _check_reachable(V: Matrix, settings: Settings) -> None:
    """Refuse a V that no updates lead to. In a problem it is more likely a slip than a prior."""
    lam = settings.parameters()["lam"]
    try:
        check_state(V, [ZERO] * len(V), len(V))
    except InputError as error:
        raise InputError(error.problem) from None  # its place is that of the key that gave V
    if not settings.discount_lambda and not is_at_least(V, lam):
        problem = "no updates lead here: V - lambda I is not positive semidefinite"
        raise InputError(f"{problem}; lambda is {lam}, so give a smaller one")
