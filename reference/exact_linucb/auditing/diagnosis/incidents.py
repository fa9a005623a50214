"""Accidents in a service that is otherwise right, found one after another.

At the first failure, each accident that could have caused it is put into the events and replayed.
The one that gets furthest, and then leaves the smallest errors, is kept if the audit of the mended
events gets past that failure. The search then goes on from the next one.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.accidents import Incident, Scene
from exact_linucb.auditing.diagnosis.candidate import CandidateCause
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.run import KeptRun

MOST_INCIDENTS = 20
_ROUNDS_APART = 12  # on average; incidents that come more often are a fault
_LOOK_BACK_IF_DISCOUNTED = 512  # rounds; each discount is a step of its own in every replay


class Story(NamedTuple):
    """The incidents in the order in which they show, and the evidence of the mended log."""

    incidents: list[Incident]
    rest: Evidence
    is_dense: bool = False

    @property
    def is_mostly_stale(self) -> bool:
        return 2 * sum(x.name == "stale-model" for x in self.incidents) > len(self.incidents)

    @property
    def is_at_limit(self) -> bool:
        return len(self.incidents) == MOST_INCIDENTS


def find_incidents(run: KeptRun, most: int | None = None) -> Story:
    """Mend one failure after another, for as long as an incident explains the next."""
    story, start = Story([], run.evidence), run.evidence.first_failure
    while len(story.incidents) < (most or MOST_INCIDENTS):
        if len(story.incidents) > 4 + abs(run.evidence.first_failure - start) / _ROUNDS_APART:
            return story._replace(is_dense=True)
        if any(events.scales for events in run.stretches):
            run = run.since(run.first_failure - _LOOK_BACK_IF_DISCOUNTED)
        incident = _best_incident(run, {x.name for x in story.incidents})
        if incident is None:
            break
        *_, evidence = run.audited(CandidateCause((incident.difference,)))
        if evidence.first_failure in run.numbers[: run.first_failure + 1]:
            break
        story = Story([*story.incidents, incident], evidence)
        if not evidence.first_failure:
            break
        run = KeptRun(evidence)
    return story


def _best_incident(run: KeptRun, earlier: set[str]) -> Incident | None:
    tried = [x for x in Scene(run).incidents() if x.reach > run.first_failure]
    if not tried:
        return None
    furthest = [x for x in tried if x.reach == max(y.reach for y in tried)]
    least = min(x.errors for x in furthest)
    # Of those with like errors a kind that the log has had wins, and else the simplest.
    alike = [x for x in furthest if x.errors <= 4 * least + 1e-6 or x.errors == np.inf]
    best, *others = sorted(alike, key=lambda x: x.name not in earlier - {"wrong-reward"})
    if best.name != "wrong-reward":
        others = [x for x in others if x.name != "wrong-reward"]
    rivals = sorted({x.label for x in others} - {best.label})
    if not rivals:
        return best
    note = f"The log cannot tell this from {', or '.join(rivals[:3])}."
    return best._replace(difference=replace(best.difference, note=note))
