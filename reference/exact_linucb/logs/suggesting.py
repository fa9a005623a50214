"""Help for a table that no flag has explained: its columns, and a command to try."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.logs.cells import Shape, contents, first_filled, is_blank, name_of
from exact_linucb.logs.columns import flag, listing, plain_name
from exact_linucb.logs.times import read_times

Sample = Mapping[str, Sequence[Any]]  # the first cells of each column

_TIME = r"(.*_)?(ts|time|timestamp|date|datetime)|.*_at"
_LIKELY = {
    "choice": r"(chosen_|selected_)?(choice|action|arm|item|variant|offer|treatment)(_id|_name)?"
    r"|chosen|decision",
    "reward": r"(is_|was_)?(reward|click(ed)?|conver(ted|sion)|payoff|outcome|feedback|label|r|y)",
    "scores": r"(ucb_)?scores|ucbs?|p",
    "id": r"(request|decision|event|impression)_?id|id|uuid",
    "time": _TIME,
}
_MOST_ARMS = 50


def suggestion(sample: Sample, files: Sequence[str], given: Mapping[str, Any]) -> str:
    """`given` has the flags so far, by keyword. Capitals stand for what the user must fill in."""
    plain = {name: plain_name(name) for name in sample}
    firsts = {name: first_filled(cells) for name, cells in sample.items()}
    flags = {key: value for key, value in given.items() if value is not None}
    for keyword, pattern in _LIKELY.items():
        found = [name for name in sample if re.fullmatch(pattern, plain[name])]
        found.sort(key=lambda name: plain[name] != keyword)
        if keyword == "scores" and not found:
            found = _prefixes_of_arms(sample, flags.get("choice"))
        if found:
            flags.setdefault(keyword, found[0])

    used = {str(value) for value in flags.values()}
    by_arm = f"{flags['scores']}_" if "scores" in flags else ()
    free = [name for name in sample if name not in used and not name.startswith(by_arm)]
    vectors = [name for name in free if Shape.of(firsts[name]) and _is_number(firsts[name])]
    others = rf"{_TIME}|(.*_)?id|(ucb|score|predicted|bonus)(_.*)?|round|forced|"
    numeric = [x for x in free if _is_number(firsts[x]) and not re.fullmatch(others, plain[x])]
    flags.setdefault("features", vectors[:1] or numeric or "COLUMNS")
    flags.setdefault("choice", "COLUMN")
    if "reward" not in flags:
        flags |= {"reward": "COLUMN", "rewards": flags.get("rewards", "FILE")}
        flags.setdefault("id", "COLUMN")

    shape = Shape.of(firsts[vectors[0]]) if vectors else None
    is_shared = "chosen" in plain.values() or (shape and shape.is_by_option)
    flags.setdefault("algorithm", "shared" if is_shared else "disjoint")
    if flags["algorithm"] != "self-normalized":
        flags.setdefault("alpha", "ALPHA")
    if flags["algorithm"] in ("disjoint", "hybrid"):
        scores = contents(firsts.get(flags.get("scores", "")))
        scored = [name.removeprefix(by_arm or "") for name in sample if name.startswith(by_arm)]
        arms = (
            list(scores) if isinstance(scores, dict) else scored or _chosen(sample, flags["choice"])
        )
        flags.setdefault("arms", arms if 1 < len(arms) <= _MOST_ARMS else "EVERY,ARM,IN,ORDER")
    flags = {key: x for key, x in flags.items() if not (isinstance(x, str) and x == key)}
    return f"It has {listing(list(sample))}. Try:\n  {command_line(files, flags)}"


def _chosen(sample: Sample, choice: str | None) -> list[str]:
    """The names in the column of choices, each once."""
    return sorted({name_of(x) for x in sample.get(choice or "", ()) if not is_blank(x)})


def _prefixes_of_arms(sample: Sample, choice: str | None) -> list[str]:
    """Each NAME for which there is a column NAME_<arm> for every arm that was chosen."""
    chosen = _chosen(sample, choice)
    prefixes = [
        x.removesuffix(f"_{arm}") for arm in chosen[:1] for x in sample if x.endswith(f"_{arm}")
    ]
    complete = [x for x in prefixes if all(f"{x}_{arm}" in sample for arm in chosen)]
    # `score_<arm>` needs no flag, and these others are no scores.
    return [x for x in complete if plain_name(x) not in ("score", "reward", "predicted", "bonus")]


def _is_number(cell: Any) -> bool:
    """Whether it is a number, or holds numbers."""
    for _ in range(2):
        if held := contents(cell):
            cell = first_filled(held.values() if isinstance(held, dict) else held)
    with suppress(ValueError, TypeError, OverflowError):
        float(cell)
        return True
    return False


def command_line(files: Sequence[str], flags: Mapping[str, Any]) -> str:
    """`audit` with these keywords, quoted for a shell."""
    words = ["exact-linucb", "audit", *files]
    for keyword, value in flags.items():
        if isinstance(value, bool):
            words.append(flag(keyword if value else f"no_{keyword}"))
        elif keyword == "rewards" and isinstance(value, list | tuple):
            words += [word for name in value for word in (flag(keyword), str(name))]
        elif isinstance(value, list | tuple):
            words += [flag(keyword), ",".join(map(_as_cell, value))]
        elif value is not None:
            words += [flag(keyword), str(value)]
    return shlex.join(words)


def _as_cell(name: object) -> str:
    """A list on the command line is a row of CSV."""
    text = str(name)
    return '"' + text.replace('"', '""') + '"' if "," in text or '"' in text else text


def disorder(sample: Sample) -> tuple[str, float] | None:
    """A column of times that is not in order, and the share of its steps that go backwards."""
    for name, cells in sample.items():
        if re.fullmatch(_TIME, plain_name(name)):
            with suppress(InputError):
                times = read_times([cell for cell in cells if not is_blank(cell)])
                steps = np.diff(times.ticks)
                if times.clock != "number" or plain_name(name) in ("time", "ts", "timestamp"):
                    backwards = np.count_nonzero(steps < 0)
                    return (name, backwards / np.count_nonzero(steps)) if backwards else None
    return None
