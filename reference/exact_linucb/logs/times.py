"""Times as tables write them: timestamps, ISO 8601 text or numbers. Also lengths of time."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.times import NO_TIME, TICKS, Clock, Times
from exact_linucb.logs import arrow
from exact_linucb.logs.cells import CellColumn, CellError, is_blank, is_nan
from exact_linucb.reals.arrays import Array, Indices, Mask
from exact_linucb.reals.reading import rational

UNITS: tuple[Clock, ...] = ("s", "ms", "us", "ns")
_YEAR_2000, _YEAR_2100 = 946_684_800, 4_102_444_800  # in seconds
_MOST_TICKS = 2**62  # the year 2116. A time and a length of time add up without overflow
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
_NUMBER = re.compile(r"\s*[+-]?[\d.,]+(e[+-]?\d+)?\s*", re.IGNORECASE)
_NANOSECONDS = re.compile(r"[.,]\d{6}(\d{1,3})")
_LENGTH = re.compile(r"(\d*\.?\d+)\s*([a-z]*)\s*")
_SECONDS = dict.fromkeys(["s", "sec", "second", "seconds"], 1)
_SECONDS |= dict.fromkeys(["m", "min", "minute", "minutes"], 60)
_SECONDS |= dict.fromkeys(["h", "hr", "hour", "hours"], 3600)
_SECONDS |= dict.fromkeys(["d", "day", "days"], 86_400)
_LENGTH_TICKS = {word: 10**9 * x for word, x in _SECONDS.items()} | {x: TICKS[x] for x in UNITS}
_WHICH_ZONE = "some times have a zone and others none: which zone are those in? Give --time-zone"
_OUT_OF_RANGE = "is past the limit: times run from the year 1824 to 2116"


def read_times(column: CellColumn, unit: Clock | None = None, zone: str | None = None) -> Times:
    """`unit` is that of numbers, and `zone` that of the timestamps that have none."""
    if arrow.is_array(column):
        if stamps := arrow.timestamps(column):
            return _of_timestamps(stamps[0], np.full(len(column), stamps[1]), zone)
        column = arrow.listed(column) if (plain := arrow.numbers(column)) is None else plain
    if isinstance(column, np.ndarray) and len(column) and not np.isnan(column).any():
        return _of_numbers(column, unit)
    cells = column.tolist() if isinstance(column, np.ndarray) else column
    at = [i for i, cell in enumerate(cells) if not is_blank(cell) and not is_nan(cell)]
    ticks = np.full(len(cells), NO_TIME)
    if not at:
        return Times(ticks, None)
    given = [cells[i] for i in at]
    try:
        is_date = isinstance(given[0], date | np.datetime64) or not _NUMBER.fullmatch(str(given[0]))
        times = _of_dates(given, zone) if is_date else _of_numbers(given, unit)
    except CellError as error:
        raise CellError(error.problem, at[error.place]) from None
    ticks[at] = times.ticks
    return Times(ticks, times.clock)


def _of_dates(cells: Sequence[Any], zone: str | None) -> Times:
    ticks, has_zone, epochs = [], [], (_EPOCH, _EPOCH.replace(tzinfo=UTC))
    for i, cell in enumerate(cells):
        text = str(cell).strip().upper().replace(" UTC", "Z").replace("/", "-")
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            problem = f"{quoted(cell)} is not an ISO 8601 time such as 2026-03-01T12:00:00Z"
            if re.match(r"\d\d?[./-]\d\d?[./-]\d\d", text):
                problem += ": does the day come first, or the month? Write the year first"
            raise CellError(problem, i) from None
        has_zone.append(moment.tzinfo is not None)
        ticks.append(1000 * ((moment - epochs[has_zone[-1]]) // _MICROSECOND))
        if len(text) > 26 and (more := _NANOSECONDS.search(text)):
            ticks[-1] += int(more[1].ljust(3, "0"))
        if abs(ticks[-1]) >= _MOST_TICKS:
            raise CellError(f"{quoted(cell)} {_OUT_OF_RANGE}", i)
    return _of_timestamps(np.array(ticks, "datetime64[ns]"), np.array(has_zone), zone)


def _of_timestamps(stamps: Array, has_zone: Mask, zone: str | None) -> Times:
    is_given = ~np.isnat(stamps)
    is_far = is_given & (abs(stamps.astype("datetime64[s]").view(np.int64)) >= _MOST_TICKS // 10**9)
    if is_far.any():
        raise CellError(f"{stamps[is_far][0]} {_OUT_OF_RANGE}", int(is_far.argmax()))
    ticks, is_local = stamps.astype("datetime64[ns]").view(np.int64), is_given & ~has_zone
    if zone is not None:
        ticks[is_local] -= _offsets(ticks, is_local, ZoneInfo(zone))
    elif is_local.any() and has_zone.any():
        raise CellError(_WHICH_ZONE, int((has_zone != has_zone[0]).argmax()))
    if not is_given.any():
        return Times(ticks, None)
    return Times(ticks, "local" if zone is None and is_local.any() else "zoned")


def _offsets(ticks: Indices, is_local: Mask, zone: ZoneInfo) -> Indices:
    """How far each local time is ahead of UTC."""
    minutes, places = np.unique(ticks[is_local] // (60 * 10**9), return_inverse=True)
    offsets = []
    for k, minute in enumerate(minutes.tolist()):
        moment = (_EPOCH + timedelta(minutes=minute)).replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            problem = f"the clocks of {zone} changed around this time: which hour is meant?"
            place = np.flatnonzero(is_local)[(places == k).argmax()]
            raise CellError(f"{problem} Write the times in UTC", int(place))
        offsets.append(1000 * ((moment.utcoffset() or timedelta()) // _MICROSECOND))
    return np.asarray(np.array(offsets, dtype=np.intp)[places])


@np.errstate(all="ignore")
def _of_numbers(cells: Sequence[Any] | Array, unit: Clock | None) -> Times:
    """A whole number is exact. Another is read as a float, to nine places at most."""
    numbers = cells if isinstance(cells, np.ndarray) else _as_numbers(cells)
    least, most = numbers.min().item(), numbers.max().item()
    clock = unit or _clock_of(least, most)
    each = TICKS[clock]
    is_wrong = ~(abs(numbers) < _MOST_TICKS / each) | ((each == 1) & (numbers % 1 != 0))
    if is_wrong.any():
        place = int(is_wrong.argmax())
        raise CellError(f"{numbers[place]} is too large for a time in its unit", place)
    if numbers.dtype.kind != "f":
        return Times(numbers.astype(np.intp) * each, clock)
    whole = np.floor(numbers)
    # A float of seconds since 1970 is coarser than a nanosecond: take the decimal that it is for.
    part, short = numbers - whole, np.round(numbers - whole, 6)
    part = np.where(whole + short == numbers, short, part)
    return Times(whole.astype(np.intp) * each + np.rint(part * each).astype(np.intp), clock)


def _as_numbers(cells: Sequence[Any]) -> Array:
    texts = list(map(str, cells))
    with suppress(ValueError, OverflowError):
        return np.array(list(map(int, texts)), dtype=np.intp)
    numbers = np.empty(len(texts))
    for i, text in enumerate(texts):
        try:
            numbers[i] = float(text.replace(",", "."))
        except ValueError:
            problem = f"{quoted(cells[i])} is not a number, as the times before it are"
            raise CellError(problem, i) from None
    return numbers


def _clock_of(least: float, most: float) -> Clock:
    """The one unit, if any, in which these count from the Unix epoch to a date in this century."""
    for unit in UNITS:
        if least * TICKS[unit] >= _YEAR_2000 * 10**9 and most * TICKS[unit] < _YEAR_2100 * 10**9:
            return unit
    return "number" if max(-least, most) < _YEAR_2100 else "large number"


def checked_zone(zone: object) -> str:
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(str(zone)).key
    raise InputError(f"{quoted(zone)} is not a zone such as UTC or Europe/Paris", "time_zone")


def common_clock(first: Clock | None, second: Clock | None) -> Clock | None:
    """The clock of two columns together. It is an error if their times cannot be compared."""
    if first is None or second is None or first == second:
        return first or second
    if {first, second} <= {"zoned", *UNITS}:
        return "zoned"
    if "local" in (first, second) and {first, second} <= {"local", "zoned", *UNITS}:
        raise InputError(_WHICH_ZONE)
    problem = "these times are not written like the others: what do the numbers count?"
    raise InputError(f"{problem} Give --time-unit: s, ms, us or ns from the Unix epoch")


def length_in_ticks(length: object, clock: Clock | None, field: str) -> int:
    """`30m`, `1h30m` or a timedelta. A bare number is in the unit of times that are numbers."""
    text = str(length).strip().lower()
    if isinstance(length, timedelta):
        text = f"{length // _MICROSECOND}us"
    parts = _LENGTH.findall(text) if len(text) < 100 else []
    words = {word for _, word in parts}
    is_bare = words == {""} and len(parts) == 1
    if not parts or _LENGTH.sub("", text) or not (is_bare or words <= _LENGTH_TICKS.keys()):
        raise InputError(f"{quoted(length)} is not a length of time such as 30s, 10m or 1h", field)
    if is_bare and clock is not None and clock not in TICKS and rational(text):
        raise InputError(f"{text} of what? Give a unit, as in {text}s or {text}m", field)
    if not is_bare and clock in ("number", "large number"):
        problem = "the times are plain numbers: what do they count?"
        raise InputError(f"{problem} Give --time-unit, or a bare number in their own unit", field)
    ticks = sum(
        rational(x) * _LENGTH_TICKS.get(word, TICKS.get(clock or "s", 0)) for x, word in parts
    )
    if ticks >= _MOST_TICKS or ticks % 1:
        raise InputError(f"{quoted(length)} is too long, or finer than the times", field)
    return int(ticks)
