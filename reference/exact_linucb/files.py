"""Whole files in and out."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from exact_linucb.errors import InputError

PathLike = str | os.PathLike[str]


def read_bytes(path: PathLike, most_bytes: int) -> bytes:
    """A small file."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(most_bytes + 1)
    except (OSError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error), source=str(path)) from None
    if len(data) > most_bytes:
        raise InputError(f"the file is past the limit of {most_bytes:,} bytes", source=str(path))
    return data


def read_text(path: PathLike, most_bytes: int, encoding: str = "utf-8-sig") -> str:
    """A small file's text."""
    try:
        return read_bytes(path, most_bytes).decode(encoding)
    except (UnicodeError, LookupError) as error:
        raise InputError(str(error), source=str(path)) from None


@contextmanager
def writing_whole(path: PathLike) -> Iterator[IO[bytes]]:
    """A file that takes this name once the block has ended well, with the old file's mode."""
    with writing(path):
        target = Path(path)
        is_device = target.exists() and not target.is_file()  # or a pipe: it cannot be replaced
        target = target if is_device else target.resolve()
        draft = target if is_device else target.with_name(f".{secrets.token_hex(8)}.part")
        file = draft.open("wb")
    try:
        with writing(path):
            if not is_device and target.exists():
                shutil.copymode(target, draft)
        yield file
        with writing(path):
            file.close()
            if not is_device:
                draft.replace(target)
    finally:
        if not is_device:
            draft.unlink(missing_ok=True)
        with suppress(OSError):  # the first error is the one to report
            file.close()


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """An error of the system becomes an InputError that names the path."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write: {error.strerror}", source=str(path)) from None


def write_whole(path: PathLike, content: str | bytes) -> None:
    """Write a file completely, or leave what was there."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with writing_whole(path) as file, writing(path):
        file.write(data)
