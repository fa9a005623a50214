"""What was audited, and the command that repeats the audit."""

from typing import Any, Literal, NamedTuple

from exact_linucb.logs.log import Log
from exact_linucb.logs.rewardtable import RewardTables
from exact_linucb.logs.sources import is_path
from exact_linucb.logs.suggesting import command_line
from exact_linucb.tables.request import Request
from exact_linucb.tables.state import StoredState


class Source(NamedTuple):
    """A file, with the hash of it as it is stored. What was given in memory has none."""

    role: Literal["log", "rewards", "state"]
    name: str
    sha256: str | None


def sources_of(log: Log, rewards: RewardTables, state: StoredState | None) -> list[Source]:
    """Once they have all been read."""
    sources = [Source("log", x.name, x.sha256) for x in log.inputs]
    sources += [Source("rewards", x.name, x.sha256) for x in rewards.inputs]
    return sources if state is None else [*sources, Source("state", state.name, state.sha256)]


def command_of(log: Any, request: Request, proved: bool, allow_large_errors: bool) -> str:
    """It writes no file. Capitals stand for what was given in memory."""
    given = log if isinstance(log, list | tuple) and log and is_path(log[0]) else [log]
    files = [str(x) if is_path(x) else "LOG" for x in given]
    switches = {"proved": proved or None, "allow_large_errors": allow_large_errors or None}
    return command_line(files, request.as_flags() | switches)
