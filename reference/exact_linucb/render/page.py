"""An audit's report as one web page that needs no other file."""

import math
import re
from datetime import UTC, datetime
from fractions import Fraction
from typing import NamedTuple

from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.profile import Profile
from exact_linucb.auditing.report import Report
from exact_linucb.errors import quoted
from exact_linucb.events.kinds import Decisions
from exact_linucb.kernel.ridge import initial
from exact_linucb.logs.settings import number_json
from exact_linucb.policies.selection import Selection
from exact_linucb.reals.text import to_digits
from exact_linucb.render.report import evidence, particulars, place_of
from exact_linucb.render.terminal import safe
from exact_linucb.render.worked.scores import scoring_text
from exact_linucb.ridge.state import CHEAP_DIMENSION, Ridge
from exact_linucb.textbook.scoring import scoring

_MOST_LISTED, _MOST_COLUMNS = 20, 64
_DIGITS, _MOST_ROWS, _MOST_COLUMNS_OF_V = 6, 16, 8
_COVERAGE = ("Checked", "Rounds by kind", "Closest call", "Not checked", "Ignored", "Note")
_LOWEST, _HIGHEST = -8, 12  # the powers of ten at which bars are cut off


class _Bar(NamedTuple):
    """Places are in percent of the plot's width and height."""

    left: float
    width: float
    height: float
    is_past: bool
    rounds: str


class _Plot(NamedTuple):
    bars: list[_Bar]
    powers: dict[int, float]  # of ten, and their heights
    rounds: dict[int, float]


def _plot(profile: Profile) -> _Plot | None:
    logs = {
        j * profile.span: min(max(math.log10(peak), _LOWEST + 0.2), _HIGHEST)
        for j, peak in enumerate(profile.peaks)
        if peak > 0
    }
    if not logs:
        return None
    low, high = math.ceil(min(*logs.values(), 0)) - 1, math.floor(max(*logs.values(), 0)) + 1
    n, step = profile.rounds, math.ceil((high - low) / 8)

    def height(power: float) -> float:
        return round(100 * (power - low) / (high - low), 1)

    def bar(start: int, power: float) -> _Bar:
        stop = min(start + profile.span, n)
        rounds = f"rounds {start + 1:,} to {stop:,}" if stop > start + 1 else f"round {stop:,}"
        left, width = (round(100 * x / n, 3) for x in (start, stop - start))
        return _Bar(left, width, height(power), power > 0, rounds)

    unit = 10 ** (len(str(n)) - 1)
    every = next(x for x in (unit // 5, unit // 2, unit, 2 * unit) if x and n <= 6 * x)
    return _Plot(
        [bar(*pair) for pair in logs.items()],
        {power: height(power) for power in range(low, high + 1) if power % step == 0},
        {t: round(100 * (t - 0.5) / n, 2) for t in range(every, n + 1, every)},
    )


class _Column(NamedTuple):
    """A bar of the decisions that differed. Places are in percent."""

    left: float
    width: float
    height: float
    label: str


class _Course(NamedTuple):
    columns: list[_Column]
    most: int
    span: int
    marks: list[tuple[float, str, str]]  # a place, a round and its time


def _course(profile: Profile) -> _Course | None:
    """The decisions that differed, along the log."""
    each = math.ceil(len(profile.differed) / _MOST_COLUMNS)
    if not any(profile.differed):
        return None
    points, n = range(0, len(profile.differed), each), profile.rounds
    counts = {j: sum(profile.differed[j : j + each]) for j in points}
    most, span = max(counts.values()), each * profile.span

    def column(j: int) -> _Column:
        start = j * profile.span
        stop, time = min(start + span, n), profile.time_of(j)
        label = f"{counts[j]:,} in rounds {start + 1:,} to {stop:,}" + (
            f", from {time}" if time else ""
        )
        left, width = (round(100 * x / n, 3) for x in (start, stop - start))
        return _Column(left, width, round(100 * counts[j] / most, 1), label)

    marked = points[:: math.ceil(len(points) / 4)]
    marks = [
        (column(j).left, f"{j * profile.span + 1:,}", _to_the_second(profile.time_of(j)))
        for j in marked
    ]
    return _Course([column(j) for j in points if counts[j]], most, span, marks)


def _to_the_second(time: str | None) -> str:
    return re.sub(r"(?<=:\d\d)\.\d+", "", time or "")


class _Model(NamedTuple):
    """Each row has a row of V, and then the entries of b and theta. An untrained one has none."""

    name: str
    dimension: int
    rows: list[list[str]]


class _Worked(NamedTuple):
    number: int
    findings: list[Finding]
    models: list[_Model]
    steps: str


def _entry(x: Fraction) -> str:
    rounded = to_digits(x, _DIGITS)
    return f"{rounded.normalize():f}" if x == rounded and 1e-4 < abs(x) < 1e6 else f"{rounded:g}"


def _model(name: str, ridge: Ridge, lam: Fraction) -> _Model:
    V, b = ridge.V, ridge.b
    if not any(b) and initial(len(b), lam)[0] == V:
        return _Model(name, len(b), [])
    shown = min(len(b), _MOST_ROWS)
    theta = list(map(_entry, ridge.theta[:shown])) if len(b) <= CHEAP_DIMENSION else [""] * shown
    rows = [[*map(_entry, V[i][:_MOST_COLUMNS_OF_V]), _entry(b[i]), theta[i]] for i in range(shown)]
    return _Model(name, len(b), rows)


def _worked(report: Report, round: int, selection: Selection) -> _Worked:
    """A round's findings, and its models and steps for the options that they name."""
    findings = [f for f in report.findings if f.round == round]
    pairs = ((f.logged, f.exact) if f.field == "choice" else (f.option,) for f in findings)
    named = {name for pair in pairs for name in pair}
    show = [option for option in selection.options if selection.name(option) in named]
    steps = scoring(selection, report.settings, show, most=2)
    ridges = {"The model": selection.ridges[0]}
    if report.settings.algorithm == "disjoint":
        ridges = {f"Arm {x.name!r}": selection.ridge(x.position) for x in steps.options}
    lam = report.settings.parameters()["lam"]
    models = [_model(name, ridge, lam) for name, ridge in ridges.items()]
    return _Worked(round, findings, models, scoring_text(steps))


def _example(decision: Decisions) -> list[tuple[str, str]]:
    """What the log says of the round that a pass shows."""
    places, options = decision.places, decision.options
    origin, chosen = places.origin(0), decision.chosen.item(0, 0)
    rows = [("Place", ", ".join(filter(None, [origin.name, f"{origin.unit} {places.lines[0]:,}"])))]
    rows += [
        (label, x[0])
        for label, x in (("Id", places.ids), ("Group", places.groups))
        if x is not None and x[0]
    ]
    if places.times is not None:
        rows.append(("Time", places.times.text(0)))
    rows.append(("Logged choice", quoted(decision.name(decision.choices.item(0, 0)))))
    if (scores := options.reported.get("scores")) and chosen >= 0 and scores.present[chosen]:
        rows.append(("Its logged score", str(number_json(scores.values.item(chosen)))))
    return rows


def _settings(report: Report) -> list[tuple[str, str]]:
    """Every setting and column, with no list cut short."""

    def text(value: object) -> str:
        return ", ".join(map(repr, value)) if isinstance(value, list) else str(value)

    given = report.settings.as_json() | report.timing | report.assumed
    rows = [
        (name, text(x) + (" (assumed)" if name in report.assumed else ""))
        for name, x in given.items()
    ]
    return rows + [(f"Column of {name}", text(x)) for name, x in (report.columns or {}).items()]


def report_page(report: Report) -> str:
    """The report as HTML, with no script and no link to anything else."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("exact_linucb.render", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["visible"] = safe
    environment.filters["thousands"] = "{:,}".format
    selections, example = report.selections, []
    if last := report.example():
        selections, example = {report.last_judged: last[1]}, _example(last[0])
    return environment.get_template("page.html").render(
        report=report,
        date=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        settings=_settings(report),
        coverage=[row for row in particulars(report) if row[0] in _COVERAGE],
        evidence=evidence,
        place_of=place_of,
        course=_course(report.profile),
        plot=_plot(report.profile),
        example=example,
        worked=[_worked(report, round, x) for round, x in selections.items()],
        listed=report.findings[:_MOST_LISTED],
    )
