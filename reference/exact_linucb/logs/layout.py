"""What each column of a table is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from exact_linucb.errors import InputError, quoted
from exact_linucb.logs.cells import Shape, contents, first_filled
from exact_linucb.logs.columns import Names, find, flag, folded, listing, matching, plain_name
from exact_linucb.logs.feature_columns import features_among
from exact_linucb.logs.names import near_miss
from exact_linucb.logs.settings import Settings

_PER_OPTION = {"score": "scores", "predicted": "predicted", "bonus": "bonus", "reward": "rewards"}
_BY_OPTION = ("scores", "predicted", "bonus", "rewards", "offsets")
_NUMBERS = ("reward", "score", "weight", "alpha", "rho", "beta", "det", *_BY_OPTION)


class UnknownLayoutError(InputError):
    """The table has names of its own, which flags must explain."""


@dataclass
class Layout:
    """Columns are by their place in the header. The `nested` ones hold lists or mappings."""

    header: list[str]
    names: Names
    features: list[int] = field(default_factory=list)
    single: dict[str, int] = field(default_factory=dict)  # by field
    by_arm: dict[str, dict[str, int]] = field(default_factory=dict)  # by field, then by arm
    ignored: list[int] = field(default_factory=list)
    nested: set[int] = field(default_factory=set)
    shapes: dict[int, Shape] = field(default_factory=dict)  # of the nested columns of vectors
    row_is_action: bool = False  # and else a row is a round

    @property
    def dimension(self) -> int:
        return sum(self.shapes[j].size if j in self.shapes else 1 for j in self.features)

    @property
    def used(self) -> dict[str, list[int]]:
        used = {"features": self.features} | {name: [j] for name, j in self.single.items()}
        return used | {name: list(columns.values()) for name, columns in self.by_arm.items()}

    @property
    def numeric(self) -> list[int]:
        """The columns that have one number to a cell."""
        used = [x for name, x in self.used.items() if name in ("features", *_NUMBERS)]
        words = {j for name, j in self.single.items() if name not in _NUMBERS}
        return [j for some in used for j in some if j not in self.nested and j not in words]

    def described(self) -> dict[str, list[str]]:
        """The columns that were used, for the report."""
        return {name: [self.header[j] for j in columns] for name, columns in self.used.items()}


def read_layout(
    header: Sequence[str], sample: Sequence[Sequence[Any]], settings: Settings, names: Names
) -> Layout:
    """`sample` holds the first few cells of each column."""
    layout = Layout([name.strip() for name in header], names)
    keys, firsts = list(map(plain_name, header)), list(map(first_filled, sample))
    unwanted = set(map(folded, settings.ignore or ()))
    holders = {j for j, cell in enumerate(firsts) if contents(cell) is not None}

    layout.features = [find(header, name, "features") for name in names.features or ()]
    vector_names = ("context", "contexts", "actions", "features")
    vectors = [j for j in sorted(holders) if keys[j] in vector_names and keys[j] not in unwanted]
    layout.features = layout.features or vectors[:1]
    layout.shapes = {j: shape for j in layout.features if (shape := Shape.of(firsts[j]))}
    is_by_option = any(shape.is_by_option for shape in layout.shapes.values())
    if is_by_option and len(layout.features) > 1:
        raise InputError("a column with a vector for each option must be the only one", "features")
    layout.row_is_action = not settings.has_arms and not is_by_option

    known = _take_named_columns(layout, _known_names(layout, settings))
    chooser = "chosen" if layout.row_is_action else "choice"
    is_log = (chooser in keys or chooser not in known) and (
        "reward" in keys or "reward" not in known or names.rewards_are_apart
    )
    prefixes = {x: name for x, name in _PER_OPTION.items() if x != "reward" or not is_log}
    prefixes = {x: name for x, name in prefixes.items() if name != "scores" or not names.scores}
    taken = {j for columns in layout.used.values() for j in columns}
    has_features = bool(layout.features)
    others: dict[str, int] = {}
    for j, key in enumerate(keys):
        prefix, arm, *_ = *re.split("[_ ]", layout.header[j], maxsplit=1), ""
        if j in taken:
            continue
        if folded(header[j]) in unwanted:
            layout.ignored.append(j)
        elif key in known:
            layout.single[known[key]] = j if keys.count(key) == 1 else _twice(key)
        elif key in _BY_OPTION and (j in holders or firsts[j] is None) and key not in layout.used:
            layout.single[key] = j
        elif settings.has_arms and arm and folded(prefix) in prefixes:
            columns = layout.by_arm.setdefault(prefixes[folded(prefix)], {})
            columns[arm] = j if arm not in columns else _twice(header[j])
        else:
            layout.ignored.append(j)
            if not has_features and key not in (chooser, "reward"):
                others.setdefault(key, j)

    _check_complete(layout, settings)
    for j in layout.ignored:
        if folded(header[j]) not in unwanted:
            _refuse_near_miss(keys[j], header[j], settings.has_arms, [*known], names)
    for key in features_among({key: sample[j] for key, j in others.items()}):
        layout.features.append(others[key] if keys.count(key) == 1 else _twice(key))
        layout.ignored.remove(others[key])
    if not layout.features:
        raise UnknownLayoutError("there are no feature columns")
    layout.nested = {*layout.shapes, *(holders & {*layout.single.values()})}
    if not layout.row_is_action:
        layout.nested |= {j for name, j in layout.single.items() if name in _BY_OPTION}
    if (j := layout.single.get("shared", -1)) >= 0:
        if (shape := Shape.of(firsts[j])) is None or not shape.is_by_option:
            raise InputError("must hold a vector for each arm", quoted(layout.header[j]))
        layout.shapes[j] = shape
    return layout


def _known_names(layout: Layout, settings: Settings) -> dict[str, str]:
    """The field of each column that needs no flag."""
    known = ["reward", "forced", "round", "score"]
    known += ["chosen", "predicted", "bonus"] if layout.row_is_action else ["choice"]
    known += ["eligible"] if settings.has_arms else ["det"]
    if settings.algorithm == "hybrid":
        known.append("shared")
    if settings.algorithm == "self-normalized":
        known += ["rho", "beta"]
    if layout.names.rewards_are_apart:
        known.append("id")
    return {name: name for name in known} | ({"score": "scores"} if layout.row_is_action else {})


def _take_named_columns(layout: Layout, known: dict[str, str]) -> dict[str, str]:
    """Give the columns that flags name their fields. Return the names that are still free."""
    header, names = layout.header, layout.names
    fields = {"round_alpha": "alpha"}
    if layout.row_is_action:
        fields |= {"choice": "chosen", "score": "scores"}
    for role, name in names.roles.items():
        if matching(header, name) or not names.may_lack(role):
            layout.single[fields.get(role, role)] = find(header, name, role)
    if names.scores is not None:
        size, prefix = len(names.scores) + 1, plain_name(names.scores + "_")
        prefixed = {j: x for j, x in enumerate(header) if plain_name(x).startswith(prefix)}
        by_arm = {x[size:]: j for j, x in prefixed.items()}
        if len(by_arm) < len(prefixed):
            raise InputError("two columns have the scores of one arm", "scores")
        if by_arm and not matching(header, names.scores) and not layout.row_is_action:
            layout.by_arm["scores"] = by_arm
        else:
            layout.single["scores"] = find(header, names.scores, "scores")
    named = {*layout.used, *names.roles}
    return {name: field for name, field in known.items() if field not in named}


def _twice(name: str) -> int:
    raise InputError(f"there is more than one column {quoted(name)}")


def _refuse_near_miss(key: str, name: str, by_arm: bool, known: list[str], names: Names) -> None:
    word = near_miss(key, [x for x in known if x != "id" and (x != "score" or not by_arm)])
    if by_arm and not word and not names.scores:
        prefix = near_miss(re.split(r"[^a-z]", key)[0], ["score", "predicted"])
        word = prefix and f"{prefix}_<arm>"
    if word:
        problem = f"unknown column; did you mean {word!r}?"
        raise InputError(f"{problem} If not, name it in --features or --ignore", quoted(name))


def _check_complete(layout: Layout, settings: Settings) -> None:
    if layout.row_is_action and "round" not in layout.single and "id" in layout.single:
        layout.single["round"] = layout.single["id"]
    is_scenario = "rewards" in layout.used
    needed = ["round"] if layout.row_is_action else [] if is_scenario else ["choice"]
    if layout.names.rewards_are_apart:
        needed.append("id")
    elif not is_scenario:
        needed.append("reward")
    if settings.algorithm == "hybrid":
        needed.append("shared")
    for name in needed:
        if name not in layout.single:
            hint = f"{flag('id' if name == 'round' else name)} names another"
            columns = listing(layout.header)
            raise UnknownLayoutError(f"there is no column {name!r} in {columns}; {hint}")
    foreign = ["shared"] if settings.algorithm != "hybrid" else []
    foreign += ["alpha"] if settings.algorithm == "self-normalized" else []
    foreign += [] if settings.has_arms else ["eligible"]
    for name in foreign:
        if name in layout.single:
            column = quoted(layout.header[layout.single[name]])
            raise InputError(f"`{name}` is not a field of {settings.algorithm}", column)
