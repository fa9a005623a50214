"""Whether a verdict is proved, or only certified.

It is proved if the judge itself followed every event from the start of the log: to the end for a
pass, and to a wrong round for a fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Literal

import numpy as np

from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.integers import JudgeModels, judge_settings
from exact_linucb.auditing.proving import (
    MOST_WORK_BY_DEFAULT,
    rulings,
    work_of_following,
    work_of_judging,
)
from exact_linucb.auditing.segment import Segment, Timeline
from exact_linucb.errors import InputError
from exact_linucb.events.replay import replay_all


class Basis:
    """Sends a log to the judge if it is short or `must_prove`, and else to the filter."""

    def __init__(self, timeline: Timeline, must_prove: bool) -> None:
        self._timeline, self._must_prove = timeline, must_prove
        self._settings = judge_settings(timeline.settings, timeline.models.d)
        self.is_by_judge = self._is_proved = must_prove
        self._opening: list[Segment] = []  # as much of the log as the judge can follow in a second
        self._opening_work = 0.0

    def prepared(self, segments: Iterator[Segment]) -> Iterator[Segment]:
        """The segments, ready to be judged."""
        first, work, is_short = [], 0.0, True
        for segment in segments:
            first.append(segment)
            work += work_of_judging(segment)
            if work > MOST_WORK_BY_DEFAULT:
                is_short = False
                break
        self.is_by_judge = self._is_proved = is_short or self._must_prove
        models, earlier = JudgeModels(self._settings), None
        for segment in chain(first, segments):
            self._timeline.add_history(segment, may_compile=not is_short)
            if segment.has_grown:  # the judge's own models keep their dimension
                self._refuse_to_prove_growth()
            elif self.is_by_judge:
                if earlier is not None:
                    replay_all(earlier.events, models)
                segment.judge_state, earlier = models.state, segment
            if not segment.has_grown and self._opening_work <= MOST_WORK_BY_DEFAULT:
                self._opening.append(segment)
                self._opening_work += (
                    work_of_following(segment.events) + work_of_judging(segment) / 64
                )
            yield segment

    def _refuse_to_prove_growth(self) -> None:
        self._is_proved = False
        if self._must_prove:
            problem = "the proof does not cover a hybrid model that gains an arm"
            raise InputError(
                f"{problem}: list it among the arms from the start, as not yet eligible"
            )

    def of_verdict(self, findings: Sequence[Finding]) -> Literal["proved", "certified"]:
        """That of the whole log's verdict, once every segment is judged."""
        is_proved = self._is_proved or (bool(findings) and self._proves_wrong(findings[0].round))
        return "proved" if is_proved else "certified"

    def _proves_wrong(self, number: int) -> bool:
        """Whether the judge can reach this round in about a second, and finds it wrong."""
        work = 0.0
        for place, segment in enumerate(self._opening):
            found = np.flatnonzero(segment.events.decisions.numbers == number)
            work += work_of_following(segment.events, found.item() if len(found) else None)
            if len(found) and work <= MOST_WORK_BY_DEFAULT:
                models = JudgeModels(self._settings)
                for earlier in self._opening[:place]:
                    replay_all(earlier.events, models)
                proved = rulings(replace(segment, judge_state=models.state), found)
                return any(ruling.findings for ruling in proved)
        return False
