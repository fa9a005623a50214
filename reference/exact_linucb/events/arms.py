"""Arms by name, in their order."""

from collections import Counter
from collections.abc import Iterable
from itertools import count, islice

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted

Arm = str | int

_LARGEST_NUMBER = 2**128


class Arms:
    """Arms in their order. JSON's keys are text, so the arm 1 is also called "1"."""

    def __init__(self, names: Iterable[Arm]) -> None:
        if isinstance(names, str | set | frozenset) or not isinstance(names, Iterable):
            raise InputError("must be a list of names, in order", "arms")
        listed = list(islice(names, limits.OPTIONS + 1))
        are_text = set(map(type, listed)) == {str}
        listed = listed if are_text else list(map(_checked, listed))
        limits.check("the number of arms", len(listed), limits.OPTIONS)
        if not listed:
            raise InputError("must not be empty", "arms")
        self.names: tuple[Arm, ...] = tuple(listed)
        self.keys = tuple(map(str, listed))
        self.positions: dict[Arm, int] = dict(zip(self.keys, count()))
        if len(self.positions) < len(listed):
            repeated = Counter(self.keys).most_common(1)[0][0]
            raise InputError(f"{quoted(repeated)} is listed twice", "arms")
        if not are_text:
            self.positions.update(zip(listed, count()))

    def __len__(self) -> int:
        return len(self.names)

    def position(self, arm: Arm, field: str) -> int:
        """Where an arm stands in the order."""
        name = arm.item() if isinstance(arm, np.generic) else arm
        if type(name) in (str, int):
            if name in self.positions:
                return self.positions[name]
            if _is_name(name) and str(name) in self.positions:
                return self.positions[str(name)]
        arms = quoted(list(self.names[:20]))
        raise InputError(f"{quoted(arm)} is not one of the arms {arms}", field)

    def offered(self, eligible: Iterable[Arm], field: str = "eligible") -> list[int]:
        """The positions of the eligible arms, in order."""
        if isinstance(eligible, str) or not isinstance(eligible, Iterable):
            raise InputError("must be a list of arms", field)
        listed = [self.position(arm, field) for arm in eligible]
        positions = sorted(set(listed))
        if not positions:
            raise InputError("must not be empty", field)
        has_repeats = len(listed) == len(self) > len(positions)
        if has_repeats and {self.keys[k] for k in positions} <= {"0", "1"}:
            raise InputError("must name the arms, and this looks like a mask", field)
        return positions

    def added(self, arm: Arm) -> "Arms":
        """These arms, and then one more."""
        if str(_checked(arm)) in self.positions:
            raise InputError(f"{quoted(arm)} is one of the arms already", "arm")
        return Arms([*self.names, arm])

    def removed(self, arm: Arm) -> "Arms":
        """These arms but one."""
        k = self.position(arm, "arm")
        if len(self) == 1:
            raise InputError("the last arm cannot be removed: add its successor first", "arm")
        return Arms(self.names[:k] + self.names[k + 1 :])


def _is_name(name: object) -> bool:
    return type(name) is str or (type(name) is int and abs(name) <= _LARGEST_NUMBER)


def _checked(arm: Arm) -> Arm:
    name: Arm = arm.item() if isinstance(arm, np.generic) else arm
    if not _is_name(name):
        raise InputError(f"{quoted(name)} is not a string or an integer", "arms")
    return name
