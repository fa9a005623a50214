"""Writing a port's log. Each line is read back as `audit` would read it before it is written."""

import io
import json
from collections.abc import Iterable
from numbers import Rational
from pathlib import Path
from threading import Lock
from typing import Any

from exact_linucb.errors import InputError
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import REPORTED
from exact_linucb.files import PathLike, write_whole
from exact_linucb.logs.jsonl import Chunk, RecordReader
from exact_linucb.logs.log import open_log
from exact_linucb.logs.records import VECTOR_FIELDS, parse_object, plain_fields
from exact_linucb.logs.settings import VERSION, Settings, written
from exact_linucb.logs.stream import Lines
from exact_linucb.policies.core import LinUCB, make_models
from exact_linucb.reals.reading import rational
from exact_linucb.reals.text import exact_text

_ANY_NUMBERS = ("context", "contexts", "actions", "shared", "reward", "offsets", *REPORTED)
_LARGEST = 1e38  # within the range of every arithmetic
_MOST_SHAPES = 4096


class Recorder:
    """Starts a log with these settings. Call it with the fields of each round, reward or event.

    Each line is in the file when the call returns, so there is nothing to close. A line that
    `audit` would refuse raises an InputError and is not written.
    """

    def __init__(self, path: PathLike, *, overwrite: bool = False, **settings: Any) -> None:
        self.path = Path(path).absolute()
        given = {"arithmetic": "float64", "version": VERSION}
        self._first = _line(
            plain_fields(given | {written(name): x for name, x in settings.items()})
        )
        checked = Settings.read(parse_object(self._first))
        if checked.has_arms and not checked.arms:
            raise InputError("is missing: list every arm, in order", "arms")
        if not overwrite and self.path.is_file() and self.path.stat().st_size:
            raise InputError("already exists: pass overwrite=True to replace it", source=str(path))
        if self.path.suffix == ".gz":
            raise InputError("a log is recorded as plain text; gzip it later", source=str(path))
        write_whole(path, self._first)
        self._checkers: tuple[RecordReader, LinUCB] | None = None
        self._early = ""  # the lines before the first round, which gives the dimension
        self._good_shapes: set[object] = set()
        self._has_no_bound = checked.L is None
        self._lines, self._lock = 1, Lock()

    def __call__(self, **fields: Any) -> None:
        with self._lock:
            try:
                fields = plain_fields(fields)
                line, shape = _line(fields), _shape(fields)
                if shape not in self._good_shapes:
                    self._check(line, is_round=bool(VECTOR_FIELDS & fields.keys()))
            except InputError as error:
                error.source = str(self.path)
                raise error.at(line=self._lines + 1) from None
            if "event" in fields or len(self._good_shapes) > _MOST_SHAPES:
                self._good_shapes.clear()  # the arms may have changed
            elif shape is not None and self._has_no_bound:
                self._good_shapes.add(shape)
            with self.path.open("ab") as file:
                file.write(line.encode())
            self._lines += 1

    def _check(self, line: str, is_round: bool) -> None:
        if self._checkers is not None:
            reader, policy = self._checkers
            _follow(
                policy, reader.blocks(Chunk(Lines(self._lines + 1, line), policy.lowering.arms))
            )
            return
        with open_log(io.BytesIO((self._first + self._early + line).encode())) as log:
            policy = log.settings.policy()
            _follow(policy, log.blocks(), knows_dimension=is_round)
        self._early += line
        if is_round:
            self._checkers = RecordReader(log.settings), policy


def _follow(policy: LinUCB, blocks: Iterable[Block], knows_dimension: bool = True) -> None:
    """Lower the blocks, and check each state that they restore. The policy learns nothing."""
    for block in blocks:
        for restore in policy.lowering.events(block).restores:
            if restore.V is not None:
                d = policy.lowering.dimension if knows_dimension else len(restore.V)
                make_models(d, policy.lam, policy.width, False, False).restore(restore)


def _shape(fields: dict[str, Any]) -> object:
    """All that decides whether a plain round is well formed, or None if the line is not one.

    A line with the shape of an earlier one need not be read back.
    """
    shape: list[object] = []
    for name, value in fields.items():
        if name in ("choice", "forced") and type(value) in (str, int, bool):
            shape.append((name, type(value), value))
        elif (
            name == "id"
            and type(value) in (str, int)
            and type(fields.get("reward")) in (int, float)
        ):
            shape.append(name)
        elif name in _ANY_NUMBERS and (part := _shape_of_numbers(value, 2)) is not None:
            shape.append((name, part))
        else:
            return None
    return tuple(shape) if "choice" in fields else None


def _shape_of_numbers(value: Any, depth: int) -> object:
    """The lengths and keys around some ordinary numbers, or None if there is anything else."""
    if type(value) in (int, float):
        return "number" if abs(value) < _LARGEST else None
    if type(value) not in (list, dict) or not depth:
        return None
    keys, items = (len(value), value) if type(value) is list else (tuple(value), value.values())
    if set(map(type, items)) == {float}:
        return (keys, "numbers") if sum(map(abs, items)) < _LARGEST else None
    parts = tuple(_shape_of_numbers(item, depth - 1) for item in items)
    return None if None in parts else (keys, parts)


def _line(fields: dict[str, Any]) -> str:
    return _ENCODER.encode(fields) + "\n"


def _text(value: Any) -> str:
    """A fraction in full, and anything else, such as a time or a UUID, as it prints."""
    return exact_text(rational(value)) if isinstance(value, Rational) else str(value)


_ENCODER = json.JSONEncoder(default=_text)
