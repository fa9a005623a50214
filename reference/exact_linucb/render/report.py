"""An audit's report in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.report import Report
from exact_linucb.errors import counted, quoted
from exact_linucb.render.terminal import safe, table

_MOST_LISTED, _MOST_FILES = 20, 3
_BASES = {
    "proved": "proved: the judge that is proved in Coq established this verdict",
    "certified": "certified by error bounds; --proved puts the whole log through the proved judge",
}


def _listed(values: Any) -> str:
    if not isinstance(values, list):
        return str(values)
    more = [f"and {len(values) - _MOST_LISTED:,} more"] * (len(values) > _MOST_LISTED)
    return ", ".join([*map(quoted, values[:_MOST_LISTED]), *more])


def _pairs(values: Mapping[str, Any]) -> str:
    return "; ".join(f"{name} {_listed(value)}" for name, value in values.items())


def _coverage(counts: Mapping[str, int]) -> str:
    rounds = f"{counts['judged']:,} of {counted(counts['rounds'], 'round')} judged"
    paid = f"{counts['nonzero_rewards']:,} with a nonzero reward"
    updates = f"{counted(counts['updates'], 'update')}, {paid}"
    return f"{rounds}, {counts['tied']:,} at a tie; {updates}"


def _sources(report: Report) -> Iterator[tuple[str, str]]:
    for role in ("log", "rewards", "state"):
        sources = [source for source in report.sources if source.role == role]
        for source in sources[:_MOST_FILES]:
            yield role.capitalize(), source.name
            yield "SHA-256", source.sha256 or ""
        if (more := len(sources) - _MOST_FILES) > 0:
            yield (
                role.capitalize(),
                f"and {counted(more, 'more file')}, which --json and --html list",
            )


def _impact(report: Report) -> str:
    _, decisions, differed, cost = report.impact.total
    if not differed:
        return ""
    return (
        f"{differed:,} of {counted(decisions, 'decision')} differed, at a cost in score of {cost}"
    )


def _closest_call(report: Report) -> str:
    if (closest := report.closest_call) is None:
        return "none: no round had two different scores"
    origin = report.origins[closest.round]
    file = f"{origin.name}, " if report.has_many_files else ""
    return f"round {closest.round:,} ({file}{origin.unit} {closest.line:,}), by {closest.margin:g}"


def place_of(finding: Finding, with_file: bool) -> str:
    """Where and when a finding's round was logged."""
    parts = [f"round {finding.round:,}", finding.source if with_file else None]
    parts.append(f"{finding.unit} {finding.line:,}")
    parts.append(None if finding.id is None else f"id {quoted(finding.id)}")
    parts.append(None if finding.group is None else f"group {quoted(finding.group)}")
    return ", ".join(filter(None, [*parts, finding.time]))


def particulars(report: Report) -> list[tuple[str, str]]:
    """Everything but the verdict, the findings and the diagnosis, as labels and text."""
    choices, values = report.checked.values()
    counts = ", ".join(f"{kind} {count:,}" for kind, count in report.counts.items() if count)
    rows = [
        ("Impact", _impact(report)),
        ("Checked", f"{counted(choices, 'choice')} and {counted(values, 'reported value')}"),
        ("Coverage", _coverage(report.coverage)),
        ("Basis", _BASES[report.basis]),
        ("Rounds by kind", counts or "none with a finding"),
        ("Closest call", _closest_call(report)),
        ("Assumed", _pairs(report.assumed)),
        *(("Not checked", note) for note in report.unchecked),
        ("Ignored", _listed(report.ignored)),
        ("Note", report.upgrade_note or ""),
        *(("Note", note) for note in report.notes),
        ("Columns", _pairs(report.columns or {})),
        ("Settings", _pairs(report.settings.as_json())),
        ("Timing", _pairs(report.timing)),
        *_sources(report),
        ("Version", f"exact-linucb {report.version}"),
    ]
    return [(label, text) for label, text in rows if text]


def evidence(finding: Finding) -> list[tuple[str, str]]:
    """What was logged and what is right, as labels and text."""

    def side(name: str) -> str:
        value = getattr(finding, name)
        score = f", with the exact score {finding.scores[name]}" if finding.scores else ""
        return f"{quoted(value)}{score}" if finding.field == "choice" else str(value)

    allowed = f" (allowed: {finding.allowed})" if finding.allowed else ""
    if finding.kind == "tie-rule":
        allowed = " (an exact tie; --ties names the port's rule: first, last or any)"
    if finding.against_own_scores:
        allowed = " (rounding is no excuse: the port's own scores favour another option)"
    if finding.field == "choice" and not finding.scores:
        return [("logged", f"{side('logged')}, which is not eligible"), ("exact", side("exact"))]
    gap = [("gap", f"{finding.gap}{allowed}")] if finding.gap else []
    return [("logged", side("logged")), ("exact", side("exact")), *gap]


def firsts(report: Report) -> list[Finding]:
    """The first finding of each kind, in order."""
    first: dict[str, Finding] = {}
    for finding in report.findings:
        first.setdefault(finding.kind, finding)
    return list(first.values())


def report_lines(report: Report) -> Iterator[str]:
    yield report.headline
    for finding in firsts(report):
        place = place_of(finding, report.has_many_files)
        yield from ("", safe(f"First {finding.kind}: {place}, {finding.subject}"))
        yield from (f"  {line}" for line in table(evidence(finding), "<<"))
    if report.diagnosis:
        yield from ("", "Diagnosis")
        yield from (f"  {safe(x)}" for entry in report.diagnosis for x in str(entry).splitlines())
    yield ""
    yield from table(particulars(report), "<<")
    if report.blind_spots:
        yield from ("", "Blind spots", f"  {report.blind_spots.headline}")
        yield from (f"  {fault.name}: {fault.cause}" for fault in report.blind_spots.faults)
