"""What an audit is asked to read and to write: its keywords, and a TOML file of them."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.files import PathLike, read_text
from exact_linucb.logs.columns import KEYWORDS, Names, flag
from exact_linucb.logs.names import near_miss
from exact_linucb.logs.settings import NAMES as SETTINGS
from exact_linucb.logs.sources import expanded, is_path
from exact_linucb.logs.times import length_in_ticks

_OWN = ("rewards", "wait", "retrain", "state", "save_state", "save_log", "encoding", "title")
_OUTPUTS = ("save_state", "save_log", "html", "certificate")
_PATHS = ("files", "rewards", "state", *_OUTPUTS)
_SWITCHES = ("proved", "literal", "allow_large_errors", "blind_spots", "json")
COMMAND_LINE_ONLY = ("html", "jobs", "json")


@dataclass(frozen=True)
class Request:
    """`given` has every keyword that was given, so that the audit can be repeated."""

    given: dict[str, Any]
    names: Names
    settings: dict[str, Any]
    rewards: list[Any]
    wait: object = None
    retrain: object = None
    state: Any = None
    save_state: PathLike | None = None
    save_log: PathLike | None = None
    encoding: str | None = None
    title: str | None = None

    @staticmethod
    def of(keywords: Mapping[str, Any]) -> "Request":
        given = {key: value for key, value in keywords.items() if value is not None}
        if isinstance(given.get("rewards"), list | tuple) and not given["rewards"]:
            del given["rewards"]
        own = {key: given[key] for key in _OWN if key in given}
        own |= {key: str(own[key]) for key in ("title", "encoding") if key in own}
        own["rewards"] = expanded(own["rewards"]) if "rewards" in own else []
        names = Names.of({key: given.get(key) for key in KEYWORDS}, bool(own["rewards"]))
        settings = {key: x for key, x in given.items() if key not in (*_OWN, *KEYWORDS)}
        request = Request(given, names, settings, **own)
        request._check()
        return request

    def _check(self) -> None:
        given = self.given
        for keyword in ("rewards", "wait", "retrain", "trained_until", "reward_time"):
            if keyword in given and "time" not in given:
                problem = "needs --time: which column has the time of each decision?"
                raise InputError(problem, flag(keyword))
        for keyword in ("wait", "retrain"):
            if keyword in given:
                length_in_ticks(given[keyword], None, flag(keyword))
        ways = [flag(x) for x in ("retrain", "trained_until", "batch") if x in given]
        if len(ways) > 1:
            raise InputError(f"{' and '.join(ways)} exclude one another: each says when it learns")
        if "trained_until" in given and "save_state" in given:
            problem = "--trained-until and --save-state exclude one another"
            raise InputError(f"{problem}: servers that lag have no one final state")

    def as_flags(self) -> dict[str, Any]:
        """The keywords that bear on the verdict, as a command line would give them."""
        flags = {key: x for key, x in self.given.items() if key not in (*_OUTPUTS, "title")}
        if self.names.features is not None:
            flags["features"] = list(self.names.features)
        if "rewards" in flags:
            given = flags["rewards"]
            is_list = isinstance(given, list | tuple) and is_path(given[0])
            flags["rewards"] = [
                x if is_path(x) else "REWARDS" for x in (given if is_list else [given])
            ]
        if "state" in flags and not is_path(flags["state"]):
            flags["state"] = "STATE"
        for key, value in flags.items():
            if isinstance(value, timedelta):
                flags[key] = f"{value.total_seconds():f}".rstrip("0").removesuffix(".") + "s"
            elif hasattr(value, "tolist"):
                flags[key] = value.tolist()
            elif isinstance(value, range):
                flags[key] = list(value)
        return flags

    @property
    def sets_batches(self) -> bool:
        return self.retrain is not None or self.names.trained_until is not None

    @property
    def is_ordered(self) -> bool:
        """Whether the rounds are replayed in another order than that of the files."""
        return self.names.time is not None or self.names.group is not None


def refuse_to_overwrite(log: Any, keywords: Mapping[str, Any]) -> None:
    """No output may be an input or another output, but the new state may replace the old."""
    outputs = {key: keywords[key] for key in _OUTPUTS if keywords.get(key) is not None}
    if not outputs:
        return
    sources = [(x, "the log itself") for x in expanded(log)]
    if (rewards := keywords.get("rewards")) is not None:
        sources += [(x, "a table of rewards") for x in expanded(rewards)]
    sources += [(keywords.get(key), f"the file of {flag(key)}") for key in ("state", "config")]
    for key, output in outputs.items():
        others = [(x, f"the file of {flag(other)}") for other, x in outputs.items() if other != key]
        for source, what in [*sources, *others]:
            may_replace = key == "save_state" and what.endswith("--state")
            if is_path(source) and not may_replace and _is_same_file(source, output):
                raise InputError(f"this is {what}", flag(key), source=str(output))


def _is_same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return Path(first).samefile(second)
    except (OSError, ValueError):  # one is yet to be written
        return os.path.normcase(Path(first).absolute()) == os.path.normcase(Path(second).absolute())


def read_config(path: PathLike) -> dict[str, Any]:
    """Keywords from TOML. `files` are the logs. A path is taken from the file's own folder."""
    try:
        given = tomllib.loads(read_text(path, limits.CONFIG_BYTES), parse_float=str)
        keywords = {key.replace("-", "_"): value for key, value in given.items()}
        return {
            "lam" if key == "lambda" else key: _value(key, x, path) for key, x in keywords.items()
        }
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not TOML: {error}", source=str(path)) from None
    except InputError as error:
        raise error.at(source=str(path)) from None


def _value(key: str, value: Any, config: PathLike) -> Any:
    known = [*SETTINGS, *KEYWORDS, *_OWN, *_PATHS, *_SWITCHES, "jobs", "lam"]
    if key not in known:
        meant = "files" if key in ("log", "logs") else near_miss(key, known)
        hint = f"; did you mean {meant!r}?" if meant else ""
        raise InputError(f"is no flag or setting of `audit`{hint}", quoted(key))
    if key in _SWITCHES and not isinstance(value, bool):
        raise InputError("must be true or false", key)
    if key == "jobs" and not (type(value) is int and 0 <= value <= limits.JOBS):
        raise InputError(f"must be a whole number from 0 to {limits.JOBS}", key)
    if key in ("arms", "ignore") and isinstance(value, str):
        return [name.strip() for name in value.split(",")]
    if key not in _PATHS:
        return value
    is_list = key in ("files", "rewards")
    listed = value if is_list and isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in listed):
        raise InputError("must be the name of a file", key)
    paths = [name if name == "-" else str(Path(config).parent / name) for name in listed]
    return paths if is_list else paths[0]
