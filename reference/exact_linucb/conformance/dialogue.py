"""One case put to a port, from `start` to the verdict."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from exact_linucb.auditing.findings import Finding
from exact_linucb.conformance.case import (
    Case,
    Choose,
    Extension,
    Invert,
    Message,
    Step,
    request_of,
    times_sent,
)
from exact_linucb.conformance.judging import (
    has_non_finite_value,
    has_something_to_judge,
    is_within_error_bound,
    verdict_on,
)
from exact_linucb.conformance.protocol import (
    VERSION,
    Port,
    PortError,
    PortTimeoutError,
    UnsupportedError,
    checked,
    listed_extensions,
    shown,
)
from exact_linucb.conformance.row_procedure import fault_in_inverse
from exact_linucb.conformance.terms import Terms
from exact_linucb.conformance.transcript import (
    Exchange,
    Log,
    decision_line,
    self_contained,
    transcript_of,
)
from exact_linucb.errors import InputError

Status = Literal["passed", "failed", "unsupported", "broken", "skipped", "unrun"]


@dataclass
class Attempt:
    """How a case went. `log` is what was judged, and `finding` the first thing wrong in it."""

    case: Case
    status: Status
    reason: str = ""
    log: Log = field(default_factory=list)
    finding: Finding | None = None
    values: int = 0  # how many reported values were judged
    error: PortError | None = None
    sent: list[Message] = field(default_factory=list)
    supports: list[object] = field(default_factory=list)  # the extensions that the port listed
    seconds: float = 0

    @property
    def timed_out(self) -> bool:
        return isinstance(self.error, PortTimeoutError)

    @property
    def reproducer(self) -> Log:
        """The log up to its first finding. The audit fails it."""
        return self_contained(self.log[: self.finding.line]) if self.finding else []


class Dialogue:
    """Call `start`, and then `put` and `judge` as often as needed."""

    def __init__(self, port: Port, case: Case, terms: Terms) -> None:
        self._port, self._case, self._terms = port, case, terms
        self._settings = terms.settings(case)
        self._exchanges: list[Exchange] = []
        self._stand_in_choices: set[int] = set()  # the numbers of requests that got no choice
        self._fault_in_inverse: str | None = None
        self.sent: list[Message] = []
        self.supports: list[object] = []

    def _ask(self, request: Message) -> Message:
        self.sent.append(request)
        return checked(request["op"], self._port.ask(request))

    def _start_with(self, settings: Message) -> Message:
        reply = self._ask({"op": "start", "protocol": VERSION, **settings})
        self.supports = listed_extensions(reply)
        return reply

    def start(self) -> None:
        """Raise UnsupportedError unless the port takes the settings and has the extensions."""
        if "hybrid" in self._case.needs and "hybrid" not in self._terms.extensions:
            # A port may crash on an algorithm that it has never heard of, so it is asked first.
            known = {name: x for name, x in self._settings.items() if name != "shared_dimension"}
            self._start_with(known | {"algorithm": "disjoint"})
            self.require(["hybrid"])
        reply = self._start_with(self._settings)
        if reply.get("unsupported"):
            raise UnsupportedError(str(reply["unsupported"])[:200])
        self.require(name for name in self._case.needs if name != "hybrid")
        if self._settings["arithmetic"] == "exact":
            self.require(["exact"])

    def require(self, extensions: Iterable[Extension]) -> None:
        for name in extensions:
            if name not in self.supports and name not in self._terms.extensions:
                raise UnsupportedError(f"needs the extension {name}")

    def put(self, steps: Iterable[Step]) -> None:
        """Send the steps, and keep the replies."""
        for step in steps:
            request = request_of(step)
            for _ in range(times_sent(step)):
                reply = self._ask(request)
                if isinstance(step, Choose):
                    reply = self._with_a_choice(step, reply)
                elif isinstance(step, Invert) and not self._fault_in_inverse:
                    arithmetic = str(self._settings["arithmetic"])
                    self._fault_in_inverse = fault_in_inverse(step, reply, arithmetic)
                self._exchanges.append(Exchange(len(self.sent), step, reply))

    def _with_a_choice(self, step: Choose, reply: Message) -> Message:
        """A search for the highest of scores with a NaN may find nothing, and say null or -1.

        That is wrong arithmetic and no broken adapter, so the first option stands in.
        """
        choice = reply.get("choice")
        if choice not in (None, -1) or choice in (step.eligible or ()):
            return reply
        stand_in = reply | {"choice": step.eligible[0] if step.eligible else 0}
        line = decision_line(self._settings, step, stand_in) | {"forced": True}
        if has_non_finite_value(self._settings, line):
            self._stand_in_choices.add(len(self.sent))
            return stand_in
        if choice is None:
            raise PortError(f'the reply should be {{"choice": ...}}, but is {shown(reply)}')
        return reply

    def judge(self) -> Attempt:
        """The verdict on the replies so far. Raise PortError if one cannot be read."""
        if self._fault_in_inverse:
            return Attempt(self._case, "failed", self._fault_in_inverse, sent=self.sent)
        transcript = transcript_of(self._settings, self._exchanges)
        for line, exchange in transcript.exchanges.items():
            if exchange.number in self._stand_in_choices:
                transcript.log[line - 1]["forced"] = True
        if not has_something_to_judge(transcript.log):
            return Attempt(self._case, "passed", sent=self.sent)
        try:
            log, values, finding, reason = verdict_on(transcript.log, self._case.strict)
        except InputError as error:
            if error.line is None or error.line not in transcript.exchanges:
                raise
            number, _, reply = transcript.exchanges[error.line]
            del self.sent[number:]
            problem = f"{error.field}: {error.problem}\nThe reply was {shown(reply)}"
            raise PortError(f"at request {number} (choose), in the reply, {problem}") from None
        status: Status = "failed" if finding else "passed"
        return Attempt(self._case, status, reason, log, finding, values, sent=self.sent)


def attempt(port: Port, case: Case, terms: Terms) -> Attempt:
    """Put a whole case to the port. Whatever the port does, the result is a trial."""
    began = time.perf_counter()
    dialogue = Dialogue(port, case, terms)
    try:
        trial = _play_and_judge(dialogue, port, case)
    except UnsupportedError as why:
        trial = Attempt(case, "unsupported", str(why))
    except PortError as error:
        reason = "\n".join([str(error), *getattr(error, "__notes__", [])])
        trial = Attempt(case, "broken", reason, error=error, sent=dialogue.sent)
    trial.supports, trial.seconds = dialogue.supports, time.perf_counter() - began
    return trial


def _play_and_judge(dialogue: Dialogue, port: Port, case: Case) -> Attempt:
    try:
        dialogue.start()
        dialogue.put(case.steps)
    except PortError as error:
        port.close()
        error.args = (f"at request {len(dialogue.sent)} ({dialogue.sent[-1]['op']}), {error}",)
        trial = dialogue.judge()
        if trial.status == "passed":
            raise
        trial.error = error  # wrong arithmetic came first, and may be the cause
        return trial
    return dialogue.judge()


def excusing_instability(trial: Attempt) -> Attempt:
    """Pass an error that is past the audit's cap but within its bound: it is no wrong formula.

    Nothing is excused in the default tier, where every correct port stays within the cap.
    """
    if not trial.finding or trial.error or trial.case.tier == "default":
        return trial
    if "tolerance" not in trial.log[0] and is_within_error_bound(trial.log):
        return Attempt(trial.case, "passed", values=trial.values)
    return trial
