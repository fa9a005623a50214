"""Writing a certificate: a folder in which anyone can check a verdict, with nothing installed."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from exact_linucb.auditing import transcript, verify
from exact_linucb.auditing.integers import judge_settings
from exact_linucb.auditing.report import Report
from exact_linucb.auditing.segment import Segment
from exact_linucb.errors import ExactLinUCBError, InputError
from exact_linucb.events.kinds import Learns, Restore, Scale
from exact_linucb.events.replay import replay
from exact_linucb.files import PathLike, writing

_CONTENTS = ("events.jsonl", "hints.jsonl", "claim.json", "verify.py")
_PACKAGE = "exact_linucb"


class Certificate:
    """Takes each judged segment in turn. To the replay it is one more learner, which writes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._events: list[bytes] = []  # the lines that are not written yet
        self._has_started = False

    def learn(self, events: Learns) -> None:
        self._events.extend(map(transcript.learn_line, events.each()))

    def scale(self, event: Scale) -> None:
        self._events.append(transcript.scale_line(event))

    def restore(self, event: Restore) -> None:
        self._events.append(transcript.restore_line(event))

    def add(self, segment: Segment, lines: Sequence[tuple[bytes, bytes]]) -> None:
        """`lines` has each decision's line of events, and its line of hints."""
        if not self._has_started:
            settings = judge_settings(segment.settings, segment.events.dimension)
            self._events.append(transcript.start_line(settings))
            self._has_started = True
        for i in replay(segment.events, self, range(len(segment.events.decisions))):
            self._events.append(lines[i][0])
        self._append("events.jsonl", self._events)
        self._append("hints.jsonl", [hints for _, hints in lines])
        self._events = []

    def _append(self, name: str, lines: list[bytes]) -> None:
        with writing(self._folder), (self._folder / name).open("ab") as file:
            file.writelines(lines)

    def finish(self, report: Report) -> None:
        """The claim is what verify.py makes of the files, so it is never one that they lack."""
        with writing(self._folder):
            claim = {"version": verify.VERSION} | self._confirmed(report)
            claim["sources"] = [source._asdict() for source in report.sources]
            claim["audit"] = {"version": report.version, "settings": report.settings.as_json()}

            kernel = self._folder / _PACKAGE / "kernel"
            kernel.mkdir(parents=True)
            for package in (kernel.parent, kernel):
                (package / "__init__.py").touch()
            for path in verify.JUDGE:
                shutil.copyfile(path, kernel / path.name)
            shutil.copyfile(verify.__file__, self._folder / "verify.py")
            (self._folder / "claim.json").write_text(json.dumps(claim, indent=2) + "\n", "utf-8")

    def _confirmed(self, report: Report) -> verify.Json:
        problem = f"no certificate is written, since verify.py does not confirm {report.headline!r}"
        try:
            facts = verify.established(self._folder)
        except ValueError as error:
            raise ExactLinUCBError(f"{problem}: {error}") from None
        first_wrong = facts["first_wrong"]["round"] if facts["first_wrong"] else None
        if first_wrong != (report.findings[0].round if report.findings else None):
            raise ExactLinUCBError(problem)
        return facts


@contextmanager
def open_certificate(path: PathLike) -> Iterator[Certificate]:
    """The folder must be new or empty. If the audit ends with no verdict, it is left as it was."""
    folder = Path(path)
    with writing(folder):
        is_new = not folder.exists()
        if not is_new and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError("a certificate needs a new or empty folder", source=str(folder))
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield Certificate(folder)
    except BaseException:
        shutil.rmtree(folder / _PACKAGE, ignore_errors=True)
        for name in _CONTENTS:
            (folder / name).unlink(missing_ok=True)
        if is_new:
            folder.rmdir()
        raise
