"""A finding of the judge's, with the digits that let a reader check it."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from exact_linucb.auditing.integers import FIELDS
from exact_linucb.auditing.proving import Ruling
from exact_linucb.auditing.refining import Hearing
from exact_linucb.auditing.segment import Segment
from exact_linucb.errors import quoted
from exact_linucb.events.arms import Arm
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.kernel import judge
from exact_linucb.kernel.ranges import Range, Ratio, magnitude, minus, scaled
from exact_linucb.kernel.scores import lead
from exact_linucb.policies.ranking import winner
from exact_linucb.reals.text import exact_text, to_digits

_DIGITS, _MOST_DIGITS = 17, 100
_NAMES = {number: name for name, number in FIELDS.items()}
KIND_OF_RULE = {
    judge.NON_FINITE: "non-finite",
    judge.WRONG_VALUE: "wrong-value",
    judge.NOT_ELIGIBLE: "wrong-choice",
    judge.OUTSCORED: "wrong-choice",
    judge.AGAINST_OWN_SCORES: "wrong-choice",
    judge.TIE_RULE: "tie-rule",
}


@dataclass(frozen=True)
class Finding:
    """The first thing of its kind that is wrong in a round.

    For a value, `logged` and `exact` are numbers as text, and `option` is the arm or action that it
    belongs to. For a choice they are arms or indices, and `gap` is the lead of `exact`'s score.
    """

    round: int
    line: int
    kind: str
    field: str
    option: Arm | None
    logged: Arm
    exact: Arm
    gap: str | None = None
    allowed: str | None = None
    scores: Mapping[str, str] | None = None  # for a choice: the exact scores of the two
    place: int | None = None  # in a slate, from 1
    against_own_scores: bool | None = None  # only the port's own scores rule rounding out
    id: str | None = None
    time: str | None = None
    group: str | None = None
    source: str | None = dataclasses.field(default=None, compare=False)  # the file
    unit: str = dataclasses.field(default="line", compare=False)  # what `line` counts

    def as_json(self) -> dict[str, Any]:
        values = asdict(self) | {"unit": None if self.unit == "line" else self.unit}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def subject(self) -> str:
        if self.place is not None:
            return f"{self.field}, place {self.place}"
        return self.field if self.option is None else f"{self.field}[{quoted(self.option)}]"

    def __str__(self) -> str:
        logged, exact = quoted(self.logged), quoted(self.exact)
        chosen = f"{logged} was chosen" + (f" for place {self.place}" if self.place else "")
        what = f"{self.subject} is logged as {self.logged}, but is {self.exact}"
        if self.kind == "tie-rule":
            what = f"{chosen}, but it ties with {exact}, which the tie rule prefers"
        elif self.against_own_scores:
            what = f"{chosen} against the port's own scores, and {exact} scores higher"
        elif self.kind == "wrong-choice":
            why = f"{exact} scores higher" if self.gap else f"it is not eligible; {exact} wins"
            what = f"{chosen}, but {why}"
        gap = f" (gap {self.gap}, allowed {self.allowed})" if self.allowed else ""
        return f"round {self.round} ({self.unit} {self.line}): {self.kind}: {what}{gap}"


def describe(segment: Segment, ruling: Ruling, kind: str) -> Finding:
    """The ruling's first finding of this kind."""
    decisions, i = segment.events.decisions, ruling.i
    first = next(x for x in ruling.findings if KIND_OF_RULE[x.rule] == kind)
    places = decisions.places
    finding = replace(
        Finding(decisions.numbers.item(i), places.lines.item(i), kind, "choice", None, "", ""),
        id=None if places.ids is None else places.ids[i],
        time=None if places.times is None else places.times.text(i),
        group=None if places.groups is None else places.groups[i],
        source=places.origin(i).name,
        unit=places.origin(i).unit,
    )
    if kind in ("non-finite", "wrong-value"):
        return _of_value(segment, ruling, first, finding)
    return _of_choice(segment, ruling, first, finding)


def _of_value(segment: Segment, ruling: Ruling, found: judge.Finding, finding: Finding) -> Finding:
    decisions, hearing = segment.events.decisions, ruling.hearing
    reported, eligible = hearing.decision.reported[found.subject], hearing.decision.eligible
    is_probe, field = reported.option >= eligible, _NAMES[reported.field]
    table = decisions.tables[is_probe]
    j = table.starts.item(ruling.i) + reported.option - (eligible if is_probe else 0)
    value = table.reported[field].values.item(j)
    is_by_option = decisions.arms is not None if is_probe else field in PER_OPTION
    option = decisions.name(table.positions.item(j)) if is_by_option else None
    if is_probe and field == "predicted":
        field = f"theta[{table.rows[j]}]"

    def real() -> Range:
        return judge.real_value(hearing.state, hearing.decision, hearing.real, reported)

    gap = Decimal(0)
    if (given := reported.value) is not None:
        gap = hearing.digits(lambda: magnitude(minus(scaled(given, hearing.real.U), real())), 3)
        finding = replace(
            finding, gap=f"{gap:g}", allowed=_allowed(ruling.tolerance.values[found.subject])
        )
    logged = exact_text(value) if isinstance(value, Fraction) else repr(value)
    return replace(
        finding, field=field, option=option, logged=logged, exact=_shown(hearing, real, gap)
    )


def _of_choice(segment: Segment, ruling: Ruling, found: judge.Finding, finding: Finding) -> Finding:
    decisions, hearing, place = segment.events.decisions, ruling.hearing, found.subject
    decision, positions = (
        hearing.decision,
        decisions.options.positions[decisions.options.of_decision(ruling.i)],
    )
    logged = decisions.name(decisions.choices.item(ruling.i, place))
    finding = replace(
        finding, logged=logged, place=place + 1 if len(decision.choices) > 1 else None
    )

    rivals = [x.rival for x in ruling.findings if x[:2] == found[:2]]
    if found.rule == judge.NOT_ELIGIBLE:
        rivals = [j for j in range(decision.eligible) if j not in decision.choices[:place]] or [0]
    reach = max(hearing.real.scores[j].score.low for j in rivals)
    best = winner(
        [j for j in rivals if hearing.real.scores[j].score.high >= reach], segment.settings.ties
    )
    finding = replace(finding, exact=decisions.name(positions.item(best)))
    if found.rule == judge.NOT_ELIGIBLE:
        return finding

    choice = decision.choices[place]
    gap = hearing.digits(
        lambda: lead(hearing.state, decision.options, hearing.real, best, choice), 3
    )
    scores = {
        "logged": _shown(hearing, lambda: hearing.real.scores[choice].score, gap),
        "exact": _shown(hearing, lambda: hearing.real.scores[best].score, gap),
    }
    finding = replace(finding, gap=f"{gap:g}", scores=scores)
    if found.rule == judge.OUTSCORED:
        return replace(
            finding, allowed=_allowed(*(ruling.tolerance.scores[j] for j in (best, choice)))
        )
    return (
        replace(finding, against_own_scores=True)
        if found.rule == judge.AGAINST_OWN_SCORES
        else finding
    )


def _allowed(*parts: Ratio) -> str:
    return f"{to_digits(sum((Fraction(*x) for x in parts), Fraction(0)), 2):g}"


def _shown(hearing: Hearing, value: Callable[[], Range], gap: Decimal) -> str:
    """A value to 17 digits, or to as many more as it takes to see the gap."""
    low, high = value()
    if low < 0 < high and hearing.is_rounded:  # rounded sums cannot show that it is exactly 0
        return f"0 to within {to_digits(Fraction(2 * max(-low, high), hearing.real.U), 1):g}"
    rounded = hearing.digits(value, _DIGITS)
    if gap and (needed := rounded.adjusted() - gap.adjusted() + 2) > _DIGITS:
        rounded = hearing.digits(value, min(needed, _MOST_DIGITS))
    return f"{rounded:g}"
