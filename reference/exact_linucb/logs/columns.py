"""The user's own names for the fields of a log."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from exact_linucb.errors import InputError, quoted
from exact_linucb.events.times import Clock
from exact_linucb.logs.times import UNITS, checked_zone

TIME_ROLES = ("time", "trained_until", "reward_time")
# The roles that one column has. `round_alpha` is the field `alpha` of a round.
ROLES: tuple[str, ...] = (
    "choice",
    "reward",
    "score",
    "eligible",
    "forced",
    "weight",
    "id",
    "group",
)
ROLES += (*TIME_ROLES, "shared", "offsets", "round_alpha")


@dataclass(frozen=True)
class Names:
    """The columns that the user named, and how to read their times."""

    features: Sequence[str] | None = None
    scores: str | None = None  # one column, or the prefix of one for each arm
    choice: str | None = None
    reward: str | None = None
    score: str | None = None
    eligible: str | None = None
    forced: str | None = None
    weight: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    trained_until: str | None = None
    reward_time: str | None = None
    shared: str | None = None
    offsets: str | None = None
    round_alpha: str | None = None
    time_unit: Clock | None = None
    time_zone: str | None = None
    rewards_are_apart: bool = False  # in tables of their own

    @staticmethod
    def of(given: Mapping[str, Any], rewards_are_apart: bool = False) -> "Names":
        """As Python gives them: a data frame's labels need not be text."""
        names: dict[str, Any] = {key: str(x) for key, x in given.items() if x is not None}
        if (features := given.get("features")) is not None:
            listed = features.split(",") if isinstance(features, str) else features
            names["features"] = list(map(str, listed if hasattr(listed, "__iter__") else [listed]))
        if names.get("time_unit", "s") not in UNITS:
            problem = f"{quoted(names['time_unit'])} is not one of {', '.join(UNITS)}"
            raise InputError(problem, "time_unit")
        if "time_zone" in names:
            names["time_zone"] = checked_zone(names["time_zone"])
        return Names(**names, rewards_are_apart=rewards_are_apart)

    @cached_property
    def roles(self) -> dict[str, str]:
        """The column of each of ROLES that has one."""
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    @cached_property
    def columns(self) -> list[str]:
        """Every name that was given."""
        return [*(self.features or ()), *self.roles.values(), *filter(None, [self.scores])]

    def may_lack(self, role: str) -> bool:
        """Whether the decisions need not have a column that was named, as the rewards may."""
        return self.rewards_are_apart and role in ("reward", "reward_time", "weight")


KEYWORDS = tuple(field.name for field in fields(Names))[:-1]


def flag(keyword: str) -> str:
    """A keyword as the command line spells it."""
    return "--lambda" if keyword == "lam" else "--" + keyword.replace("_", "-")


def folded(name: str) -> str:
    """A name without its case, its surrounding spaces and its choice of accent encoding."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def plain_name(name: str) -> str:
    """`User ID` and `userId` as `user_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[ -]+", "_", folded(words)).replace(":_", ": ")


def matching(header: Sequence[str], name: str) -> list[int]:
    """The columns of this name, or else of this name spelt in another way."""
    found = [j for j, column in enumerate(header) if column.strip() == name.strip()]
    return found or [j for j, column in enumerate(header) if plain_name(column) == plain_name(name)]


def listing(header: Sequence[str]) -> str:
    """A table's columns, for a message."""
    more = f" and {len(header) - 60:,} more" if len(header) > 60 else ""
    return ", ".join(map(quoted, header[:60])) + more


def find(header: Sequence[str], name: str, keyword: str | None = None) -> int:
    """The one column of this name."""
    found = matching(header, name)
    if len(found) > 1:
        raise InputError(f"there is more than one column {quoted(name)}")
    if not found:
        purpose = f" for {flag(keyword)}" if keyword else ""
        problem = f"there is no column {quoted(name)}{purpose}"
        raise InputError(f"{problem}; the columns are {listing(header)}")
    return found[0]
