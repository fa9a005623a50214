"""What each column of a table is."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from exact_linucb.errors import InputError, quoted
from exact_linucb.logs.names import near_miss
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.strays import features_among

_PER_OPTION = {"score": "scores", "predicted": "predicted", "bonus": "bonus", "reward": "rewards"}


class Names(NamedTuple):
    """The columns that the user named."""

    features: Sequence[str] | None = None
    choice: str | None = None
    reward: str | None = None

    @staticmethod
    def of(features: Any, choice: Any, reward: Any) -> "Names":
        """As Python gives them: a data frame's labels need not be text."""
        listed = features.split(",") if isinstance(features, str) else features
        features = None if listed is None else list(map(str, listed))
        return Names(features, *(None if x is None else str(x) for x in (choice, reward)))


def folded(name: str) -> str:
    """A name without its case, its surrounding spaces and its choice of accent encoding."""
    return unicodedata.normalize("NFC", name).strip().casefold()


@dataclass
class Layout:
    header: list[str]
    features: list[int] = field(default_factory=list)
    single: dict[str, int] = field(default_factory=dict)  # by field
    by_arm: dict[str, dict[str, int]] = field(default_factory=dict)  # by field, then by arm
    ignored: list[int] = field(default_factory=list)

    def described(self) -> dict[str, list[str]]:
        """The columns that were used, for the report."""
        used = {"features": self.features} | {name: [j] for name, j in self.single.items()}
        used |= {name: list(columns.values()) for name, columns in self.by_arm.items()}
        return {name: [self.header[j] for j in columns] for name, columns in used.items()}


def read_layout(
    header: Sequence[str], sample: Sequence[Sequence[Any]], settings: Settings, names: Names
) -> Layout:
    """`sample` holds the first few cells of each column."""
    layout = Layout([name.strip() for name in header])
    keys, by_arm = list(map(_key, header)), settings.algorithm == "disjoint"
    unwanted = set(map(folded, settings.ignore or ()))

    def find(name: str) -> int:
        found = [j for j, column in enumerate(layout.header) if column == name.strip()]
        found = found or [j for j, column in enumerate(header) if folded(column) == folded(name)]
        if len(found) != 1:
            count = "more than one" if found else "no"
            raise InputError(f"there is {count} column {quoted(name)} in {quoted(layout.header)}")
        return found[0]

    chooser = "choice" if by_arm else "chosen"
    known = {name: name for name in (chooser, "reward", "forced", "round")}
    if by_arm:
        known |= {"eligible": "eligible", "score": "score"}
    else:
        known |= {"score": "scores", "predicted": "predicted", "bonus": "bonus", "det": "det"}
    if settings.algorithm == "self-normalized":
        known |= {"rho": "rho", "beta": "beta"}
    layout.features = [find(name) for name in names.features or ()]
    for role, name in ((chooser, names.choice), ("reward", names.reward)):
        if name is not None:
            layout.single[known.pop(role)] = find(name)

    is_log = all(role in keys or role not in known for role in (chooser, "reward"))
    per_option = _PER_OPTION.keys() - ({"reward"} if is_log else set())
    others: dict[str, int] = {}
    for j, key in enumerate(keys):
        if j in layout.single.values() or (names.features and j in layout.features):
            continue
        prefix, arm, *_ = *re.split("[_ ]", layout.header[j], maxsplit=1), ""
        if folded(header[j]) in unwanted:
            layout.ignored.append(j)
        elif key in known:
            layout.single[known[key]] = find(header[j]) if keys.count(key) == 1 else _twice(key)
        elif by_arm and arm and folded(prefix) in per_option:
            columns = layout.by_arm.setdefault(_PER_OPTION[folded(prefix)], {})
            columns[arm] = j if arm not in columns else _twice(header[j])
        else:
            _refuse_near_miss(key, header[j], by_arm, [*known])
            layout.ignored.append(j)
            if not names.features and key not in (chooser, "reward"):
                others.setdefault(key, j)
    for key in features_among({key: sample[j] for key, j in others.items()}):
        layout.features.append(others[key] if keys.count(key) == 1 else _twice(key))
        layout.ignored.remove(others[key])
    _check_complete(layout, by_arm)
    return layout


def _key(name: str) -> str:
    """`User ID` and `userId` as `user_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    return re.sub(r"[ -]+", "_", folded(words)).replace(":_", ": ")


def _twice(name: str) -> int:
    raise InputError(f"there is more than one column {quoted(name)}")


def _refuse_near_miss(key: str, name: str, by_arm: bool, known: list[str]) -> None:
    word = near_miss(key, [x for x in known if x != "score" or not by_arm])
    if by_arm and not word:
        prefix = near_miss(re.split(r"[^a-z]", key)[0], ["score", "predicted"])
        word = prefix and f"{prefix}_<arm>"
    if word:
        problem = f"unknown column; did you mean {word!r}?"
        raise InputError(f"{problem} If not, name it in --features or --ignore", quoted(name))


def _check_complete(layout: Layout, by_arm: bool) -> None:
    needed = ["choice", "reward"] if by_arm else ["round", "reward"]
    for name in [] if "rewards" in layout.by_arm else needed:
        if name not in layout.single:
            hint = "" if name == "round" else f"; --{name} names another"
            raise InputError(f"there is no column {name!r} in {quoted(layout.header)}{hint}")
    if not layout.features:
        raise InputError("there are no feature columns")
