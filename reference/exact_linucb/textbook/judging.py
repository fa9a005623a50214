"""Whether one value is right, and on what grounds."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, TypeVar, cast

import numpy as np

from exact_linucb.errors import InputError, counted
from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.reals.reading import to_float, to_float32
from exact_linucb.reals.real import Real
from exact_linucb.reals.terms import Bounds
from exact_linucb.textbook import values
from exact_linucb.textbook.algebra import Entry, Exact, Written, entries
from exact_linucb.textbook.rounding import enclosure, roundings

DIGITS = 60
OFF_BY_ONE = "the last digit is off by one: round only at the end"
_ZERO_PLACES = 3
_FLOAT_DIGITS = 14  # a sound computation in floats gets at least so many right

T = TypeVar("T")
Result = Literal["right", "carried", "wrong", "vague", "unreadable", "missing"]
Grounds = Literal["exact", "compared", "rounded", "float", "working"]  # the strongest first
Alternative = Bounds | Fraction | Vector | Matrix  # a value that a student's working may come to


class AnswerVerdict(NamedTuple):
    """docs/problems.md defines the results and the grounds. `places` are those of a rounding."""

    result: Result
    grounds: Grounds | None = None
    places: int | None = None
    note: str = ""

    @property
    def earns_point(self) -> bool:
        return self.result in ("right", "carried")

    def at(self, place: str) -> "AnswerVerdict":
        """The verdict, with a note of the part of the answer that it is about."""
        return self._replace(note=f"{place}: {self.note}" if self.note else place)


def places_of(entry: Entry) -> int | None:
    """The places to which a decimal is rounded. A whole number and 0.0 claim to be exact."""
    if entry.literal is None:
        return None
    _, digits, exponent = entry.literal.as_tuple()
    places = -int(exponent)
    if not entry.literal:
        return places if places >= _ZERO_PLACES else None
    return places if places > 0 or (places < 0 and len(digits) > 1) else None


def paired(
    given: Written, right: T | Sequence[T] | Sequence[Sequence[T]]
) -> list[tuple[str, Entry, T]] | None:
    """Each entry with its place, such as [1][0], and its counterpart. None if the shapes differ."""

    def pairs(given: Written, right: object) -> Iterator[tuple[str, Entry, object]]:
        if not isinstance(right, list):
            while isinstance(given, list):
                (given,) = given
            yield "", given, right
            return
        if isinstance(given, Entry):
            given = [given] * (len(right) if given.literal == 0 else 1)  # 0 is the zero vector too
        if len(given) == 1 < len(right) and isinstance(given[0], list):  # a vector as one row
            given = given[0]
        for i, (item, counterpart) in enumerate(zip(given, right, strict=True)):
            yield from ((f"[{i}]{place}", x, y) for place, x, y in pairs(item, counterpart))

    try:
        return cast(list[tuple[str, Entry, T]], list(pairs(given, right)))
    except ValueError:
        return None


def judge(given: Written, right: Exact, asked: int | None, floats: bool) -> AnswerVerdict:
    """A value against the right one. A vector or matrix gets the verdict of its worst entry.

    `asked` is the least number of places. With `floats`, a float's last digits may be its own.
    """
    pairs: list[tuple[str, Entry, Real | Fraction]] | None = paired(given, right)
    if pairs is None:
        return AnswerVerdict("wrong", note=f"it should be {_shape(right)}")
    verdicts = [(at, _number(x, Real.of(y), asked, floats)) for at, x, y in pairs]
    for result in ("wrong", "vague"):
        for at, verdict in verdicts:
            if verdict.result == result:
                return verdict.at(f"at entry {at}") if at else verdict
    weaker = (verdict for _, verdict in verdicts if verdict.grounds != "exact")
    return min(weaker, key=lambda x: x.places or DIGITS, default=AnswerVerdict("right", "exact"))


def _shape(right: Exact) -> str:
    if not isinstance(right, list):
        return "one number"
    if right and isinstance(right[0], list):
        return f"a matrix of {len(right)} by {len(right)}"
    return f"a list of {counted(len(right), 'number')}, parted by commas"


def _number(entry: Entry, right: Real, asked: int | None, floats: bool) -> AnswerVerdict:
    if verdict := _equal(entry.value, right):
        return verdict
    if entry.literal is None:
        near = abs(right - values.bounds(entry.value)[0]) * 500 < abs(right)
        return AnswerVerdict(
            "wrong", note="it is close, but a formula counts as exact" if near else ""
        )
    error, places = abs(right - Fraction(entry.literal)), places_of(entry)
    if places is None:
        note = "it is not a rounded decimal, so it counts as exact"
        return AnswerVerdict("wrong", note=note if error * 2 <= 1 else "")
    unit = Fraction(10) ** -places
    if error * 2 <= unit:  # exactly halfway, either neighbour will do
        return _rounded("rounded", places, asked)
    if floats and _is_float_of(entry, right, places):
        return AnswerVerdict("right", "float")
    if error * 10**_FLOAT_DIGITS < abs(right):
        return AnswerVerdict(
            "wrong", note="only its last digits are wrong, as a float's are: give fewer"
        )
    if error * 2 <= 3 * unit:
        return AnswerVerdict("wrong", note=OFF_BY_ONE)
    return AnswerVerdict("wrong")


def _rounded(grounds: Grounds, places: int, asked: int | None) -> AnswerVerdict:
    if asked is not None and places < asked:
        return AnswerVerdict("vague", None, places, f"give at least {counted(asked, 'place')}")
    return AnswerVerdict("right", grounds, places)


def _equal(x: values.Value, right: Real) -> AnswerVerdict | None:
    """The verdict on a value that equals the right one. None is certain: they differ."""
    if isinstance(x, Real):
        terms = (x - right).terms
        if not terms:
            return AnswerVerdict("right", "exact")
        if len({term.Q for term in terms if term.k}) <= 1:  # the normal form decides
            return None
    return (
        AnswerVerdict("right", "compared")
        if _agree(values.bounds(x), values.bounds(right))
        else None
    )


def _agree(x: Bounds, y: Bounds) -> bool:
    """Whether two numbers agree to DIGITS digits, and their bounds cannot tell them apart."""
    if x[1] < y[0] or y[1] < x[0]:
        return False
    if (max(x[1], y[1]) - min(x[0], y[0])) * 10**DIGITS > (abs(y[1]) or 1):
        raise InputError("cancels too many digits to be judged: write it more simply")
    return True


def _is_float_of(entry: Entry, right: Real, places: int) -> bool:
    """Whether a decimal is what a float prints, where that float stands for the right value."""
    assert entry.literal is not None
    decimal, digits = Fraction(entry.literal), len(entry.literal.as_tuple().digits)
    if digits <= _FLOAT_DIGITS:  # of a float64, so few digits would be correctly rounded
        single = np.float32(to_float32(values.bounds(right)[0]))
        return bool(np.isfinite(single)) and decimal == Fraction(str(single))
    double = to_float(decimal)
    if not math.isfinite(double) or round(Fraction(double), places) != decimal:
        return False
    return bool(abs(right - decimal) * 10**_FLOAT_DIGITS < (abs(right) or 1))


def judge_by_working(
    given: Written, alternatives: Iterable[Alternative], asked: int | None, places: int | None
) -> AnswerVerdict:
    """A value against what rounding the earlier steps to `places` can lead to."""
    best = AnswerVerdict("wrong")
    for alternative in alternatives:
        pairs: list[tuple[str, Entry, Bounds | Fraction]] | None = paired(given, alternative)
        if pairs is None:
            break
        verdicts = [_reaches(x, enclosure(y), asked, places) for _, x, y in pairs]
        results = {verdict.result for verdict in verdicts}
        if results <= {"right"}:
            return AnswerVerdict("right", "working", places)
        if "wrong" not in results:
            best = next(verdict for verdict in verdicts if verdict.result == "vague")
    return best


def near(given: Written, places: int | None) -> Bounds:
    """Bounds on every value that a number may stand for, if working is rounded to `places`."""
    entry = next(entries(given))
    room = 2 * Fraction(10) ** -((places_of(entry) or 0) if places is None else places)
    lower, upper = values.bounds(entry.value)
    return lower - room, upper + room


def _reaches(entry: Entry, reached: Bounds, asked: int | None, places: int | None) -> AnswerVerdict:
    """Whether an entry is the value that was reached, or a correct rounding of it."""
    given = values.bounds(entry.value)
    if _agree(given, reached):
        return AnswerVerdict("right", "working")
    if places is not None:
        # By value, so that 0.35 is 0.350. A formula of rounded numbers is itself only rounded.
        is_approximate = entry.literal is None and entry.decimals >= max(places, 1)
        claimed = roundings(given, places) if is_approximate else [given[0]]
        if not set(claimed).isdisjoint(roundings(reached, places)):
            return AnswerVerdict("right", "working")
    own_places = places_of(entry)
    if own_places is not None and given[0] in roundings(reached, own_places):
        return _rounded("working", own_places, asked)
    return AnswerVerdict("wrong")
