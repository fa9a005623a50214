"""A candidate: the ways in which a port may differ from what its log declares."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from exact_linucb.auditing.diagnosis.editing import Edit
from exact_linucb.auditing.diagnosis.explanation import Kind
from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.events.kinds import Events
from exact_linucb.logs.settings import Settings


@dataclass(frozen=True, eq=False)
class Difference:
    """One fault, other setting, looser reading or edit to the events, with the words for it.

    `repair` is for the port, and `flag` makes the audit accept the port as it is. A difference
    `is_exact` if the audit itself can be run with it, and `is_fitted` if it has a free number.
    """

    kind: Kind
    name: str
    cause: str
    repair: str
    flag: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    fault: type[FloatPort] | None = None
    edits: Sequence[Edit] = ()
    is_exact: bool = False
    is_fitted: bool = False
    note: str | None = None

    @property
    def is_reading(self) -> bool:
        """Whether it only reads the log in another way, and leaves the port as it is."""
        return self.is_exact and not self.is_fitted

    @staticmethod
    def of_fault(fault: type[Fault]) -> "Difference":
        kind: Kind = "variant" if fault.variant else "fault"
        return Difference(kind, fault.name, fault.cause, fault.fix, fault=fault)


# Forms of one explanation, of which only the first that fits is wanted: a number to more and more
# digits, say. Each form has one difference, or several that only work together.
Forms = Iterable[Sequence[Difference]]


class CandidateCause(NamedTuple):
    """With no differences it is a correct port. One that `is_late` was correct until it failed."""

    differences: tuple[Difference, ...] = ()
    is_late: bool = False

    def plus(self, more: Iterable[Difference]) -> "CandidateCause":
        return self._replace(differences=(*self.differences, *more))

    @property
    def names(self) -> list[str]:
        return [x.name for x in self.differences]

    @property
    def is_exact(self) -> bool:
        return all(x.is_exact for x in self.differences)

    @property
    def changes(self) -> dict[str, object]:
        """The settings that it changes."""
        return {name: value for x in self.differences for name, value in x.settings.items()}

    def settings(self, declared: Settings) -> Settings:
        return replace(declared, **self.changes) if self.changes else declared  # type: ignore[arg-type]

    def but(self, fault: type[FloatPort] | None = None, **settings: object) -> "CandidateCause":
        """With a difference that is only for a test, and needs no words."""
        return self.plus([Difference("none", "", "", "", settings=settings, fault=fault)])

    def port(self) -> type[FloatPort]:
        """The port that has all of its faults. The later of two wraps the earlier."""
        faults = list(dict.fromkeys(x.fault for x in reversed(self.differences) if x.fault))
        return type("Faults", tuple(faults), {}) if len(faults) > 1 else [*faults, FloatPort][0]

    def edited(self, log: Iterable[Events], with_readings: bool = True) -> Iterable[Events]:
        for difference in self.differences:
            if with_readings or not difference.is_reading:
                for edit in difference.edits:
                    log = edit(log)
        return log


CORRECT = CandidateCause()
