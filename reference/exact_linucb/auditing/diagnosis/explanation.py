"""One entry of a diagnosis."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal, NamedTuple

from exact_linucb.errors import counted

Kind = Literal["fault", "variant", "setting", "incident", "unstable", "none"]
_NOT_REPLAYED = ("noisy-scores", "truncated-solver")  # a note then says what was seen
_IN_FULL = 3  # the rest take a line each


@dataclass(frozen=True)
class Explanation:
    """Under this cause, `replayed` of the `rounds` that were judged have no finding.

    It is number `place` of so many that fit. `settings` are those that the replay changed. A
    cause that holds only `since` some round counts the rounds from there. `coarse` rounds were
    replayed too, but are no evidence. The kind "none" names nothing, and its `notes` may hold
    leads. An incident concerns the decision of one `round`, and the first has a `summary` of all.
    """

    kind: Kind
    name: str | None
    cause: str
    fix: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    replayed: int = 0
    rounds: int = 0
    method: Literal["exact", "floating point"] = "floating point"
    notes: tuple[str, ...] = ()
    place: int = 1
    fitting: int = 1
    since: int | None = None
    coarse: int = 0
    round: int | None = None
    id: str | None = None
    time: str | None = None
    summary: str | None = None

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"notes": list(self.notes)}

    @property
    def needs_name(self) -> bool:
        """Whether the name says more than the first words of the cause."""
        return not self.cause.lower().startswith(str(self.name).replace("-", " "))

    @property
    def evidence(self) -> str:
        rounds = counted(self.rounds, "judged round") + (" from there on" if self.since else "")
        where = f"all {rounds}" if self.rounds > 1 else "the one judged round"
        if self.coarse:
            where = f"{self.replayed:,} of the {rounds}, besides {self.coarse:,} too coarse to tell"
        elif self.replayed < self.rounds:
            where = f"a sample of {self.replayed:,} of the {rounds}"
        if self.kind == "unstable":
            return f"Evidence: the errors are within the bound on rounding error in {where}."
        if self.kind == "incident":
            where = where.replace("a sample of", "the first")
            return f"Evidence: with the incidents put into its events, the log passes in {where}."
        if self.name in _NOT_REPLAYED and self.notes:
            return f"Evidence: the errors are of this kind in {where}."
        if self.method == "exact":
            return f"Evidence: read in this way, the log passes the audit in {where}."
        return f"Evidence: a floating-point replay that does this matches the log in {where}."

    def __str__(self) -> str:
        notes = [f"  {note}" for note in self.notes]
        if self.kind == "none":
            return "\n".join([self.cause, *notes])
        if self.kind == "incident":
            lines = [self.summary, self.evidence] if self.summary else []
            return "\n".join([*lines, f"{self.name}: {self.cause}", f"  Fix: {self.fix}", *notes])
        several = f"{self.fitting} explanations fit, and the replay cannot tell them apart."
        lines = [several] if self.place == 1 < self.fitting else []
        variant = " (a known variant)" if self.kind == "variant" else ""
        lines.append(f"{self.name}{variant}: {self.cause}" if self.needs_name else self.cause)
        if self.place <= _IN_FULL:
            lines += [f"  Fix: {self.fix}", f"  {self.evidence}", *notes]
        return "\n".join(lines)


class BlindSpot(NamedTuple):
    name: str
    cause: str


class BlindSpots(NamedTuple):
    """A port with any of these faults would have written `replayed` of the `rounds` judged too."""

    faults: list[BlindSpot]
    replayed: int
    rounds: int

    @property
    def headline(self) -> str:
        if not self.replayed:
            return "Not known: this log could not be replayed under the faults of the catalogue."
        where = "this log"
        if self.replayed < self.rounds:
            where = f"a sample of {self.replayed:,} of the {self.rounds:,} judged rounds"
        if not self.faults:
            return f"Every fault of the catalogue would have shown in {where}."
        faults = counted(len(self.faults), "fault")
        return f"{faults} of the catalogue would not have shown in {where}."

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"faults": [fault.name for fault in self.faults]}
