"""What the digits of a log's numbers show: that they were rounded, or are float32 numbers."""

import numpy as np

from exact_linucb.reals.arrays import Floats

_MOST_PLACES = 14
_SOME = 256
_FLOAT32_DIGITS = 8  # with fewer, almost any number is a float32 number that was rounded


def fewest_places(values: Floats) -> int | None:
    """The fewest decimal places in which all these numbers can be written."""
    for k in range(_MOST_PLACES + 1):
        scaled = abs(values) * 10.0**k
        if not (scaled < 10.0**_MOST_PLACES).all():
            break
        if (abs(scaled - np.rint(scaled)) <= scaled * 2.0**-50).all():
            return k
    return None


def fewest_digits(values: Floats) -> int | None:
    """The same in significant digits."""
    values = values[values != 0]
    places = fewest_places(values / 10.0 ** np.floor(np.log10(abs(values))))
    return None if places is None or not len(values) else places + 1


def roundings(values: Floats) -> dict[int, int | None]:
    """The places to which the largest may have been rounded, the most first.

    With each go the significant digits that all were rounded to, or None for fixed places.
    """
    if not values.any():
        return {}
    fixed, digits = fewest_places(values), fewest_digits(values)
    found: dict[int, int | None] = {} if fixed is None else {fixed: None}
    if digits:
        exponent = int(np.floor(np.log10(abs(values).max())))
        fewest, largest = digits - 1 - exponent, np.unique(values[abs(values) >= 10.0**exponent])
        # Among numbers of few digits only the small ones have many places. But a few large ones
        # can all end in 0 by chance.
        if fixed is None or fixed > fewest + (len(largest) < 4):
            found[fewest] = digits
    return found


def are_shortest_float32(values: Floats) -> bool:
    """Whether they have just the digits that tell float32 numbers apart."""
    some = values[values != 0][:_SOME]
    is_shortest = (some.astype(np.float32).astype(str).astype(float) == some).all()
    return bool(is_shortest and fewest_digits(some) in (8, 9))


def are_float32(values: Floats) -> bool:
    """Whether all are float32 numbers, however printed, and not merely because they are short."""
    if (values.astype(np.float32) == values).all():
        return fewest_places(values) is None
    some = values[values != 0][:_SOME]
    digits = fewest_digits(some) or 0
    is_printed = digits >= _FLOAT32_DIGITS and all(
        float(f"{np.float32(x):.{digits}g}") == x for x in some.tolist()
    )
    return is_printed or are_shortest_float32(some)


def printed_digits(values: Floats) -> int | None:
    """The most significant digits that the values have, if they seem to be rounded to so many."""
    return [None, *roundings(values).values()][-1]
