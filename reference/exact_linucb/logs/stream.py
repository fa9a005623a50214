"""A file as runs of whole lines, hashed on the way."""

import codecs
import gzip
import hashlib
import io
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import IO, NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted

CHUNK = 2**22
_HEAP_HINT = 30 * 2**20
_PACKED = ". An archive must first be unpacked, unless it is gzip"


class Lines(NamedTuple):
    first: int  # the number of the first line
    text: str

    def filled(self) -> tuple[Sequence[int], list[bytes]]:
        """The numbers and the UTF-8 of the lines that are not blank."""
        lines = io.BytesIO(self.text.encode(errors="replace")).readlines()
        numbers = range(self.first, self.first + len(lines))
        if not any(map(bytes.isspace, lines)):
            return numbers, lines
        kept = [not line.isspace() for line in lines]
        return list(compress(numbers, kept)), list(compress(lines, kept))


class Stream:
    def __init__(self, file: IO[bytes], encoding: str | None) -> None:
        self._file, self.sha256, self.bytes_read = file, hashlib.sha256(), 0
        self._ahead = b""
        self._encoding = encoding or "utf-8"
        try:
            io.TextIOWrapper(io.BytesIO(), self._encoding)  # refuses codecs that are not for text
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {quoted(encoding)}") from None

    def read(self, size: int = -1) -> bytes:
        """The stored bytes."""
        if self._ahead:
            data, self._ahead = self._ahead[:size], self._ahead[size:]
            return data
        data = self._file.read(size)
        if isinstance(data, str):
            raise InputError("pass the file's path, or open it in binary mode")
        self.sha256.update(data)
        self.bytes_read += len(data)
        return data

    def start(self) -> bytes:
        """The first of the stored bytes, which are still to be read."""
        self._ahead = self._ahead or self.read(CHUNK)
        return self._ahead

    def seek(self, offset: int, /) -> int:
        raise io.UnsupportedOperation("a log is read once")

    def _texts(self) -> Iterator[str]:
        # Once glibc has freed a block this large, it stops handing memory back after each chunk.
        bytes(_HEAP_HINT)
        is_gzip = self.start().startswith(b"\x1f\x8b")
        source = gzip.GzipFile(fileobj=self, mode="rb") if is_gzip else self
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self._encoding)(), True)
        data = source.read(CHUNK)
        while data:
            following = source.read(CHUNK)
            # The last line gets its end here, so that a short file is always one run.
            text = decoder.decode(data, final=not following)
            yield text if following or text.endswith("\n") else text + "\n"
            data = following

    def lines(self) -> Iterator[Lines]:
        """Runs of lines, each line with its newline."""
        line, size = 1, 0
        held: list[str] = []
        try:
            for text in self._texts():
                text = text if size or line > 1 else text.removeprefix("\ufeff")
                whole, newline, rest = text.rpartition("\n")
                size += text.find("\n") if newline else len(text)
                limits.check("the length of a line", size, limits.LINE_CHARACTERS)
                if "\0" in text:
                    raise UnicodeError
                if newline:
                    yield Lines(line, "".join([*held, whole, newline]))
                    line, size, held = line + whole.count("\n") + 1, len(rest), []
                held.append(rest)
        except UnicodeError as error:
            line += error.object.count(b"\n", 0, error.start) if hasattr(error, "start") else 0  # type: ignore[attr-defined]
            problem = f"this is not {self._encoding} text: name its encoding with --encoding"
            raise InputError(f"{problem}, such as cp1252 or utf-16{_PACKED}", line=line) from None
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"cannot read: {error}", line=line) from None
        except InputError as error:
            raise error.at(line=line) from None


def regrouped(runs: Iterator[Lines], cut: Callable[[str], int]) -> Iterator[Lines]:
    """The same lines, with each run ending where `cut` says that it may."""
    held = Lines(0, "")
    for run in runs:
        first, text = held.first or run.first, held.text + run.text
        end = cut(text)
        if end:
            yield Lines(first, text[:end])
        held = Lines(run.first - held.text.count("\n") + text.count("\n", 0, end), text[end:])
        if len(held.text) > limits.LINE_CHARACTERS:
            problem = f"a round or quoted cell is past the limit of {limits.LINE_CHARACTERS:,}"
            raise InputError(f"{problem} characters", line=held.first)
    if held.text:
        yield held
