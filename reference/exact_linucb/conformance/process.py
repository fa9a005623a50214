"""A port that is a command. Whatever it does, waiting for it takes bounded time and memory."""

import json
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from exact_linucb import limits
from exact_linucb.conformance.case import Message
from exact_linucb.conformance.protocol import PortError, PortTimeoutError
from exact_linucb.errors import InputError, quoted

_GRACE = 1.0  # seconds for a port to end once its input is closed
_POLL = 0.1
_KEPT_ERRORS = 2000  # bytes from the end of its standard error
_LOGGING = "print anything else to standard error"


class Process:
    """It starts at the first request. `close` ends it, and every process that it started."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        if sys.platform == "win32":  # it can neither wait on pipes nor end a group of processes
            raise InputError(
                "a port cannot be run as a command on Windows: run exact-linucb under WSL, or "
                "test a Python port with exact_linucb.testing"
            )
        self._command, self._timeout = list(command), timeout
        self._child: _Child | None = None

    def ask(self, request: Message) -> object:
        self._child = child = self._child or _Child(self._command)
        try:
            line = child.exchange(json.dumps(request).encode() + b"\n", self._timeout)
            try:
                reply = json.loads(line)
            except (ValueError, RecursionError):
                text = line.decode(errors="replace")
                raise PortError(f"the reply is not JSON: {quoted(text)}; {_LOGGING}") from None
            if child.output.strip():
                raise PortError(f"the port printed more than one line; {_LOGGING}")
        except PortError as error:
            if text := child.errors.decode(errors="replace").strip():
                error.add_note("\n".join(["Its standard error ends:", *text.splitlines()[-12:]]))
            raise
        return reply

    def close(self) -> None:
        child, self._child = self._child, None
        if child:
            child.stop()


class _Child:
    """One run of the command, with the output that has been read from it and not yet taken."""

    def __init__(self, command: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._process = process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            hint = "; give the command as separate words" if " " in command[0] else ""
            raise InputError(f"cannot run {quoted(command[0])}: {why}{hint}") from None
        pipes = cast(list[IO[bytes]], [process.stdin, process.stdout, process.stderr])
        self._stdin, self._stdout, self._stderr = pipes
        self._selector = selectors.DefaultSelector()
        os.set_blocking(self._stdin.fileno(), False)
        for source in (self._stdout, self._stderr):
            self._selector.register(source, selectors.EVENT_READ)
        self.output, self.errors, self._has_line = bytearray(), b"", False

    def exchange(self, request: bytes, timeout: float) -> bytes:
        """Send a line, and take the next line that is not blank."""
        deadline = time.monotonic() + timeout
        while request or not self._has_line:
            request = self._send(request)
            heard = self._listen(0.001 if request else _POLL)
            if len(self.output) > limits.REPLY_BYTES:
                raise PortError(f"the reply is past the limit of {limits.REPLY_BYTES:,} bytes")
            if self._has_line and not request:
                break
            if self._stdout.closed or (not heard and self._process.poll() is not None):
                raise PortError(self._how_it_ended())
            if time.monotonic() > deadline:
                raise PortTimeoutError(self._why_it_is_late(timeout))
        line, _, self.output = self.output.partition(b"\n")
        self.output, self._has_line = self.output.lstrip(), False
        return bytes(line)

    def _send(self, data: bytes) -> bytes:
        """Write what the pipe takes without waiting, and return the rest."""
        try:
            return data and data[os.write(self._stdin.fileno(), data) :]
        except BlockingIOError:
            return data
        except BrokenPipeError:
            return b""  # its output, or its end, will say more

    def _listen(self, seconds: float) -> bool:
        """Read what the port prints within so many seconds. Say whether anything came."""
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if not (data := os.read(key.fd, 2**16)):
                self._selector.unregister(key.fileobj)
                cast(IO[bytes], key.fileobj).close()
            elif key.fileobj is self._stderr:
                self.errors = (self.errors + data)[-_KEPT_ERRORS:]
            elif len(self.output) <= limits.REPLY_BYTES:
                data = data if self.output else data.lstrip()
                self.output += data
                self._has_line |= b"\n" in data
        return bool(ready)

    def _let_end(self) -> None:
        """Close its input, and give it a moment to exit by itself."""
        self._stdin.close()
        deadline = time.monotonic() + _GRACE
        while (self._listen(0.005) or self._process.poll() is None) and time.monotonic() < deadline:
            pass

    def _how_it_ended(self) -> str:
        self._let_end()
        status = self._process.poll()
        if status is None:
            return "the port closed its standard output before it replied"
        if status < 0:
            return f"the port was killed before it replied: {signal.strsignal(-status)}"
        hint = "" if status else "; it must keep reading requests until its input ends"
        return f"the port exited with status {status} before it replied{hint}"

    def _why_it_is_late(self, timeout: float) -> str:
        late = f"no reply came in {timeout:g} s"
        if self.output:
            return f"{late}: the port printed text, but did not end the line"
        self._let_end()
        if self.output:
            return f"{late}, but one came once its input was closed: flush after each reply"
        return f"{late}: the port hangs, does not flush its output, or needs a longer --timeout"

    def stop(self) -> None:
        try:
            if not self._stdin.closed:
                self._let_end()
        finally:
            with suppress(ProcessLookupError, PermissionError):  # the group is already gone
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            for part in (self._stdout, self._stderr, self._selector):
                part.close()
