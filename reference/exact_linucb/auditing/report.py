"""The result of an audit."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from exact_linucb.auditing.diagnosis.explanation import BlindSpots, Explanation
from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.impact import Impact
from exact_linucb.auditing.notes import ClosestCall, LargeError
from exact_linucb.auditing.profile import Profile
from exact_linucb.auditing.provenance import Source
from exact_linucb.auditing.segment import Segment
from exact_linucb.auditing.tally import KINDS, Listed, Tally
from exact_linucb.errors import counted
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import Decisions, Origin
from exact_linucb.events.rewards import Rewards
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.selection import Selection, offer_of
from exact_linucb.reals.arrays import Floats
from exact_linucb.ridge.exact import ExactRidge
from exact_linucb.ridge.state import CHEAP_DIMENSION
from exact_linucb.tables.request import Request
from exact_linucb.version import VERSION

MOST_FINDINGS = 200  # and the first of each kind, wherever it comes
_FEW_FINDINGS = 10  # where the judge takes long over each
_MANY_OPTIONS = 100
_MOST_IGNORED = 50
_NEARLY_ALL = 0.9

_UNCHECKED = {
    "forced": ("the choice in {}", "forced round"),
    "lone": ("the choice in {} with only one option", "round"),
    "coarse": ("{} in which rounding could explain almost anything", "round"),
    "vague": ("{} too small to judge beside the round's largest score", "value"),
    "missing": ("{} left blank beside others (pandas saves a NaN as a blank)", "value"),
    "bare": ("the scores in {} that reported none", "round"),
    "ineligible": ("{} reported for arms that were not eligible", "value"),
    "excused": ("{} that went against the tie rule, as rounding may", "tie"),
    "unpaid": ("learning from {} whose reward never came", "decision"),
}
_SKIPPED = {
    "no decision": "that no decision waited for",
    "second": "for a decision that had one already",
    "late": "that came after the wait",
    "early": "with a time before that of its decision",
    "blank": "left blank",
}


@dataclass
class Report:
    """It is true only if the log passes. `counts` has the rounds with a finding of each kind.

    `selections` has the reference's own, by round, for the first finding of each kind.
    """

    source: str
    settings: Settings
    title: str | None = None
    sources: list[Source] = field(default_factory=list)
    command: str = field(default="", compare=False)  # that repeats the audit
    timing: dict[str, str] = field(default_factory=dict)  # the flags that say when it learns
    skipped: dict[str, int] = field(default_factory=dict)  # rewards, by the reason
    notes: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] | None = None
    assumed_features: bool = False
    basis: Literal["proved", "certified"] = "certified"
    rounds: int = 0
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))
    findings: list[Finding] = field(default_factory=list)
    closest_call: ClosestCall | None = None
    ignored: list[str] = field(default_factory=list)
    diagnosis: list[Explanation] = field(default_factory=list)
    blind_spots: BlindSpots | None = None  # of a pass, if they were asked for
    version: str = VERSION
    profile: Profile = field(default_factory=Profile, compare=False)
    selections: dict[int, Selection] = field(default_factory=dict, compare=False)
    impact: Impact = field(default_factory=Impact, compare=False)
    large_error: LargeError | None = None
    origins: dict[int, Origin] = field(default_factory=dict, compare=False)  # of the notes' rounds
    first_open: int | None = None  # of the rounds that no hint could settle
    last_judged: int = 0  # the round
    new_names: set[str] = field(default_factory=set)  # used, that version 1 of logs did not have
    _tallies: Counter[str] = field(default_factory=Counter)
    _assumed: dict[str, str] = field(default_factory=dict)
    _last_judged: tuple[Segment, int, Floats] | None = field(default=None, compare=False)

    def room(self, segment: Segment) -> int:
        """How many of a segment's findings may be listed, besides the first of each kind.

        With groups, its rounds may come before those of the findings so far.
        """
        most, numbers = _most_findings(segment), segment.events.decisions.numbers
        if not len(numbers):
            return 0
        first = numbers.min()
        room = max(0, most - sum(finding.round < first for finding in self.findings))
        if len(self.findings) < most:
            return room
        rounds = int(np.count_nonzero(numbers < self.findings[most - 1].round))
        return min(room, rounds * len(KINDS))

    def known_kinds(self, segment: Segment) -> set[str]:
        """The kinds that have a finding before any of a segment's rounds."""
        first = segment.events.decisions.numbers.min(initial=2**62)
        return {finding.kind for finding in self.findings if finding.round < first}

    def add_block(self, block: Block) -> None:
        """Take in what the reader noticed."""
        self._tallies.update(missing=block.blank_values, ineligible=block.ineligible_values)
        self.ignored = sorted({*self.ignored, *block.ignored})[:_MOST_IGNORED]
        self.new_names.update(block.new_names)

    def add(self, segment: Segment, tally: Tally) -> None:
        """Take in the next segment."""
        decisions = segment.events.decisions
        if tally.listed:
            self._add_findings(segment, tally.listed)
        if tally.last_judged and decisions.numbers[tally.last_judged[0]] > self.last_judged:
            self._last_judged = segment, *tally.last_judged
        for kind, rounds in tally.kinds.items():
            self.counts[kind] += int(np.count_nonzero(rounds))
        self.rounds += len(decisions)
        self._tallies.update(tally.counts)
        self.closest_call = min(filter(None, [self.closest_call, tally.closest]), default=None)
        self.large_error = max(filter(None, [self.large_error, tally.large_error]), default=None)
        self.first_open = self.first_open or tally.first_open
        for note in filter(None, [self.closest_call, self.large_error]):
            if note in (tally.closest, tally.large_error):
                self.origins[note.round] = decisions.places.origin(
                    int((decisions.numbers == note.round).argmax())
                )
        self.last_judged = int(decisions.numbers[tally.judged].max(initial=self.last_judged))
        times = decisions.places.times
        self.profile.add(decisions.numbers, tally.ratios, tally.losses.decisions, times)
        self.impact.add(decisions, tally.losses)

    def _add_findings(self, segment: Segment, listed: list[Listed]) -> None:
        merged = sorted([*self.findings, *(x.finding for x in listed)], key=lambda x: x.round)
        firsts = list({x.kind: x for x in reversed(merged)}.values())
        most = max(_most_findings(segment), len(self.findings) - len(firsts))
        self.findings = merged[:most] + [x for x in merged[most:] if x in firsts]
        for i, finding, estimates in listed:
            if finding in firsts and (selection := _selection(segment, i, estimates)):
                self.selections[finding.round] = selection
        rounds = sorted({x.round for x in firsts} & self.selections.keys())
        self.selections = {number: self.selections[number] for number in rounds}

    def example(self) -> tuple[Decisions, Selection] | None:
        """A pass's last judged round. It needs the exact sums, so it waits until it is shown."""
        if not self._last_judged or self.findings or not (last := _selection(*self._last_judged)):
            return None
        segment, i, _ = self._last_judged
        return segment.events.decisions.take(np.array([i])), last

    def add_rewards(self, rewards: Rewards) -> None:
        """Take in what came of the rewards, once the log has ended."""
        self._tallies.update(
            updates=rewards.updates,
            nonzero_rewards=rewards.nonzero,
            skipped_rewards=rewards.skipped.total(),
            unpaid=rewards.unpaid,
        )
        self.skipped = {reason: count for reason, count in sorted(rewards.skipped.items()) if count}

    def add_reading(self, request: Request, assumed: dict[str, str]) -> None:
        """Take in how the times were read."""
        flags, self._assumed = request.as_flags(), assumed
        names = ("wait", "retrain", "time_unit", "time_zone")
        self.timing = {name: str(flags[name]) for name in names if name in flags}

    @property
    def has_many_files(self) -> bool:
        return sum(source.role == "log" for source in self.sources) > 1

    @property
    def sha256(self) -> str | None:
        """That of the log, if it is one file."""
        hashes = [source.sha256 for source in self.sources if source.role == "log"]
        return hashes[0] if len(hashes) == 1 else None

    @property
    def verdict(self) -> Literal["pass", "fail"]:
        return "fail" if self.findings else "pass"

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    @property
    def checked(self) -> dict[str, int]:
        """How many choices, and how many reported values, were judged."""
        return {name: self._tallies[name] for name in ("choices", "values")}

    @property
    def coverage(self) -> dict[str, int]:
        """How much of the log could have shown a fault."""
        names = ("judged", "tied", "updates", "nonzero_rewards", "skipped_rewards")
        return {"rounds": self.rounds} | {name: int(self._tallies[name]) for name in names}

    @property
    def assumed(self) -> dict[str, Any]:
        """The settings that neither the log nor the caller gave."""
        settings = self.settings.as_json()
        assumed = {name: settings[name] for name in self.settings.assumed} | self._assumed
        if self._tallies["unpaid"] and self.settings.missing_reward is None:
            assumed["missing_reward"] = "skip"
        return assumed | ({"features": "every other column"} if self.assumed_features else {})

    @property
    def unchecked(self) -> list[str]:
        tallies = self._tallies
        notes = [
            text.format(counted(tallies[name], noun))
            for name, (text, noun) in _UNCHECKED.items()
            if tallies[name] and (name != "bare" or tallies["values"])
        ]
        notes += [f"{counted(n, 'skipped reward')} {_SKIPPED[x]}" for x, n in self.skipped.items()]
        if not tallies["values"]:
            notes.insert(0, "the scores: only an error that changed a choice can show")
        if not tallies["nonzero_rewards"]:
            notes.append("b and theta: no nonzero reward was learned, so they were never tested")
        if tallies["tied"] and tallies["tied"] >= _NEARLY_ALL * tallies["choices"]:
            ties = f"{tallies['tied']:,} of {counted(tallies['choices'], 'choice')}"
            notes.append(f"the ranking of unequal scores, or hardly: a tie decided {ties}")
        if "alpha" in self.new_names:
            notes.append("the alpha that each round gives: it was taken as given")
        if self.settings.ties == "any":
            notes.append("the order of ties")
        return notes

    @property
    def upgrade_note(self) -> str | None:
        """For a log that fails, and may be from before some of its names had a meaning."""
        if not self.findings or not self.new_names or self.settings.version > 1:
            return None
        names = ",".join(sorted(self.new_names))
        news = f"{names} had no meaning before release 0.2"
        return f"{news}. If the log means something else, --ignore {names}"

    def as_json(self) -> dict[str, Any]:
        closest = self.closest_call
        return {
            "verdict": self.verdict,
            "basis": self.basis,
            "rounds": self.rounds,
            "checked": self.checked,
            "coverage": self.coverage,
            "counts": self.counts,
            "impact": self.impact.as_json(),
            "findings": [finding.as_json() for finding in self.findings],
            "diagnosis": [entry.as_json() for entry in self.diagnosis],
            "blind_spots": self.blind_spots and self.blind_spots.as_json(),
            "closest_call": closest and closest._asdict() | {"margin": f"{closest.margin:g}"},
            "assumed": self.assumed,
            "unchecked": self.unchecked,
            "ignored": self.ignored,
            "upgrade_note": self.upgrade_note,
            "columns": self.columns,
            "settings": self.settings.as_json(),
            "timing": self.timing,
            "skipped": self.skipped,
            "notes": self.notes,
            "title": self.title,
            "source": self.source,
            "sources": [source._asdict() for source in self.sources],
            "sha256": self.sha256,
            "version": self.version,
        }

    @property
    def headline(self) -> str:
        if self.findings:
            return f"FAIL: first at round {self.findings[0].round:,} of {self.rounds:,}"
        judged = self._tallies["judged"]
        part = f"{judged:,} of " if judged < self.rounds else ""
        return f"PASS: nothing is wrong in {part}{counted(self.rounds, 'round')}"

    def __str__(self) -> str:
        return "\n".join(map(str, [self.headline, *self.findings[:1], *self.diagnosis]))

    def __repr__(self) -> str:
        return f"<Report {self}>"


def _most_findings(segment: Segment) -> int:
    options = segment.events.decisions.options.counts.max(initial=0)
    is_large = segment.events.dimension > CHEAP_DIMENSION or options > _MANY_OPTIONS
    return _FEW_FINDINGS if is_large else MOST_FINDINGS


def _selection(segment: Segment, i: int, estimates: Floats) -> Selection | None:
    """The reference's selection in decision i. Rounded sums have no exact values to show."""
    decisions = segment.events.decisions
    offer = offer_of(decisions.options, i)
    ((_, models),) = segment.models_at([i])
    ridges = [models[k] for k in offer.models.tolist()]
    if any(isinstance(ridge, ExactRidge) and ridge.sums.is_rounded for ridge in ridges):
        return None
    return Selection(
        offer,
        ridges,
        segment.width,
        decisions.arms,
        segment.settings.ties,
        estimates[:, : len(ridges)],
    )
