"""Arms whose names are easy to mix up. An arm is found by its whole name, and by nothing less."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from exact_linucb.conformance.case import Arm, Case, value_of
from exact_linucb.conformance.script import Script, unit_vector

_LONG = "campaign-2031-spring-homepage-banner-variant"
_MOST_ARMS_IN_TURN = 40

# Letters, digits, hyphens and underscores, which every port must take. A name that is part of
# another comes both before it and after it, since a search may stop at the first or at the last.
LOOKALIKE_NAMES: dict[str, list[str]] = {
    "prefix": ["ad10", "ad1", "ad100"],
    "suffix": ["red_top", "top", "dark_red_top", "red"],
    "letter-case": ["ad", "AD", "Ad"],
    "same-number": ["ad1", "ad01", "arm1", "ad-1", "ad_1"],
    "same-letters": ["ab", "ba", "Aa", "BB"],  # the last two have one hash code in Java
    "long-stem": [f"{_LONG}-b", f"{_LONG}-a", f"b-{_LONG}", f"a-{_LONG}"],
    "digits": ["2", "0", "1", "01"],
}
_PINS = {
    "prefix": "An arm is not found by the start of its name.",
    "suffix": "An arm is not found by the end or the middle of its name.",
    "letter-case": "Names that differ only in case are different arms.",
    "same-number": "An arm is not found by the number in its name.",
    "same-letters": "An arm is not found by a hash of its name.",
    "long-stem": "A long name is not cut short.",
    "digits": "A name that is all digits is neither an index nor a number.",
}

_UNUSUAL_NAMES: list[tuple[str, str, Sequence[Arm]]] = [
    ("spaces", "Spaces are part of a name.", ["a", "a ", " a", "a b", "a  b"]),
    ("punctuation", "A name is no pattern, path or list.", ["a.c", "abc", "a*", "a,c", "a/c", "c"]),
    ("keywords", "A name is no keyword.", ["null", "nan", "true", "__proto__", "scores", "length"]),
    ("accents", "Names are compared as they come.", ["e", "\u00e9", "e\u0301", "\U0001f600"]),
    ("very-long", "A name of 300 characters is not cut short.", ["x" * 299 + end for end in "ba"]),
    ("integers", "An integer name may be negative or large.", [1, -1, 257, 2**32 + 1, 0]),
]


def each_arm_in_turn(script: Script, size: Fraction | int = 1) -> None:
    """Make each arm the best in turn. It must win when it is eligible, and only then."""
    x = unit_vector(script.length, 0, size)
    # These rewards put an arm ahead of the earlier ones and of any bonus.
    step = 8 * math.ceil(1 + value_of(script.settings["alpha"]))
    script.choose(x)
    for turn, arm in enumerate(script.arms[:_MOST_ARMS_IN_TURN], start=1):
        script.update(x, turn * step, arm).choose(x)
        script.choose(x, [other for other in script.arms if other != arm])
    # The best arm is now the last. No name that is eligible may let it in.
    for end in range(2, min(len(script.arms), _MOST_ARMS_IN_TURN)):
        script.choose(x, script.arms[:end])


def _case_for(arms: Sequence[Arm]) -> Script:
    script = Script("disjoint", 1, arms=arms)
    each_arm_in_turn(script)
    return script


def cases() -> Iterator[Case]:
    for name, arms in LOOKALIKE_NAMES.items():
        yield _case_for(arms).case(f"names/{name}", _PINS[name])
    for name, pins, unusual in _UNUSUAL_NAMES:
        yield _case_for(unusual).case(f"names/{name}", pins, "robust")
