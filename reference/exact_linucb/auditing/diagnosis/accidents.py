"""The accidents that could have caused a run's first failure, each as an edit to its events."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis import editing, suspects
from exact_linucb.auditing.diagnosis.candidate import CORRECT, CandidateCause, Difference
from exact_linucb.auditing.diagnosis.editing import Edit
from exact_linucb.auditing.diagnosis.fitting import typed
from exact_linucb.auditing.diagnosis.older_models import OlderModel, older_model
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.auditing.diagnosis.sample import Sample
from exact_linucb.auditing.diagnosis.search import ENOUGH
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.errors import counted, quoted
from exact_linucb.events.kinds import EVERY_MODEL, Events, Learn
from exact_linucb.reals.arrays import Floats, Indices

_AHEAD = 48  # rounds that an accident is replayed through, and as many failing ones
_AHEAD_BY_CHOICES = 512
_RESETS_BY_CHOICES = 16  # so many rounds may pass before a reset changes a choice
_SUSPECTS = 3  # updates, for each kind of accident
_LOOK_BACK = 2**14  # updates
_SHORT_OUTAGE = 8  # updates

_REPAIRS = {
    "lost-update": "Find where that reward was dropped, or take it out of the log.",
    "duplicated-update": "Make the update idempotent: remember the ids that were learned.",
    "wrong-reward": "Log the reward that is learned, and check how it is joined to its decision.",
    "wrong-arm": "Keep the arm with the decision, and update that arm.",
    "reset": "Keep the state over a restart, or log a `reset` or `restore` event.",
    "stale-model": "Serve from the current model, or pass --retrain or --trained-until.",
    "unmarked-override": "Log a choice that the model did not make as `forced`.",
}


class Incident(NamedTuple):
    """`position`, `id` and `time` are of the decision concerned, if the run holds it.

    It matches the log up to the position `reach`, with squared errors that sum to `errors`.
    """

    difference: Difference
    round: int
    position: int | None
    id: str | None
    time: str | None
    reach: int = 0
    errors: float = np.inf  # not known where a decision is only excused

    @property
    def name(self) -> str:
        return self.difference.name

    @property
    def label(self) -> str:
        return f"{self.name} at round {self.round:,}"


class Scene:
    """The rounds from a run's first failure on, and the updates that came before it."""

    def __init__(self, run: KeptRun) -> None:
        self._run, self._first = run, run.first_failure
        self._has_values = bool(run.with_values[self._first :].any())
        self._older = older_model(run) if run.with_values[self._first] else None
        judged, failing = np.flatnonzero(run.judged), np.flatnonzero(run.failing)
        ahead = _AHEAD if self._has_values else _AHEAD_BY_CHOICES
        # With only the chosen arm's score, another arm may show its part much later.
        choices = np.concatenate([x.decisions.choices[:, 0] for x in run.stretches])
        by_arm = np.sort(failing[np.unique(choices[failing], return_index=True)[1]])
        parts = [judged[judged >= self._first][:ahead], failing[:_AHEAD], by_arm[:_AHEAD]]
        if not self._has_values:
            parts.append(judged[judged < self._first][-_RESETS_BY_CHOICES:])
        elif self._older:
            parts.append(judged[judged > self._older.served[-1]][:_AHEAD])
        self._trial = Trial(Sample(run, np.unique(np.concatenate(parts))))
        self._learns = self._trial.sample.learns
        self._learned = self._trial.sample.learned.item(0)  # before the failure

    def incidents(self) -> Iterator[Incident]:
        """Each with its reach, the simplest first."""
        yield from map(self._replayed, self._of_models())
        yield from self._of_decisions()

    def _replayed(self, incident: Incident) -> Incident:
        trial, candidate = self._trial, CandidateCause((incident.difference,))
        matched, misfit = trial.outcome(candidate)
        # A free number can be made to fit a value or two, and a few choices fit by chance.
        needed = 3 if incident.name == "wrong-reward" else 1 if self._has_values else ENOUGH
        if trial.sample.failing[matched].sum() < needed or not self._spares_earlier(incident):
            return incident
        errors = trial.errors(candidate, matched) / trial.allowed(CORRECT, matched)
        reach = len(self._run.failing) if misfit is None else trial.rounds[misfit].position
        return incident._replace(reach=reach, errors=float(np.nansum(errors**2)))

    def _spares_earlier(self, incident: Incident) -> bool:
        """Whether the rounds that passed between the incident and the failure still would."""
        start = incident.position or 0
        between = start + np.flatnonzero(self._run.judged[start : self._first])
        if not len(between):
            return True
        trial = Trial(Sample(self._run, np.union1d(between[:_AHEAD], between[-_SUSPECTS:])))
        return trial.outcome(CandidateCause((incident.difference,))).misfit is None

    # Accidents that leave the models as they are

    def _of_decisions(self) -> Iterator[Incident]:
        run, first = self._run, self._first
        if not run.with_values[first] or run.findings["non-finite"][first]:
            return
        if not run.findings["wrong-value"][first]:
            cause = "The choice in {round} was not the model's, although its values are right."
            edit = editing.at_stretch(run.stretch_of(first), editing.with_first_forced)
            yield self._excusing(self._at(first, "unmarked-override", cause, edit), [first])
        if self._older:
            served, lacked = self._older.served, counted(self._lag(self._older), "update")
            cause = f"The model that served {{round}} was at least {lacked} behind."
            if len(served) > 1:
                more, last = counted(len(served) - 1, "more failing round"), run.numbers[served[-1]]
                cause += f" An older model also served {more}, up to round {last:,}."

            def without_them(log: Iterable[Events]) -> Iterator[Events]:
                for start, events in zip(run.starts, log, strict=False):
                    kept = np.setdiff1d(np.arange(len(events.decisions)), served - start)
                    yield editing.with_decisions(events, kept)

            yield self._excusing(self._at(first, "stale-model", cause, without_them), served)

    def _excusing(self, incident: Incident, positions: Indices | list[int]) -> Incident:
        sample = self._trial.sample
        left = np.setdiff1d(sample.positions[sample.failing], positions)
        return incident._replace(reach=left.item(0) if len(left) else len(self._run.failing))

    def _lag(self, older: OlderModel) -> int:
        return self._learned - older.updates

    # Accidents that change a model

    def _of_models(self) -> Iterator[Incident]:
        if not self._has_values:
            near = [x for x in self._trial.sample.positions.tolist() if 0 < x <= self._first]
            yield from (self._reset(position, EVERY_MODEL) for position in reversed(near))
        values = self._trial.values
        wrong = list(dict.fromkeys(values.models[values.is_wrong].tolist()))
        if not wrong or not self._learned:
            return
        has_grown = len({events.dimension for events in self._run.stretches}) > 1
        if not has_grown:
            yield from self._of_one_update(wrong[0], wrong[1:])
        yield self._reset(self._first, EVERY_MODEL)
        if self._run.settings.algorithm == "disjoint":
            yield self._reset(self._first, wrong[0])
        if self._older and not has_grown:
            yield from self._of_many_updates(self._older)
        if not has_grown:
            yield from self._of_restarts()

    def _of_restarts(self) -> Iterator[Incident]:
        """To untrained models or to the first ones. Late rewards may come before the next round."""
        run = self._run
        stretch = run.stretch_of(self._first)
        counts = [len(events.learns.models) for events in run.stretches[:stretch]]
        loaded = max((i for i in range(stretch) if run.stretches[i].restores), default=None)
        late = min(counts[-1], _SHORT_OUTAGE) if counts else 0
        for j in range(self._learned, self._learned - late - 1, -1):
            if j < self._learned:
                reset = self._reset(self._first, EVERY_MODEL)
                edits = (*reset.difference.edits, self._learning(j, self._learned, 1))
                yield reset._replace(difference=replace(reset.difference, edits=edits))
            if loaded is not None and (start := sum(counts[:loaded])) + 1 < j:
                lost = counted(j - start, "update")
                cause = f"Before {{round}}, the models went back to a state without {lost}."
                yield self._at(self._first, "reset", cause, self._learning(start, j, -1))

    def _reset(self, position: int, k: int) -> Incident:
        whose = "Every model" if k == EVERY_MODEL else f"The model of arm {self._arm(k)}"
        edit = partial(editing.with_reset, number=self._run.numbers.item(position), model=k)
        return self._at(position, "reset", f"{whose} was untrained again before {{round}}.", edit)

    def _of_one_update(self, k: int, others: list[int]) -> Iterator[Incident]:
        """Of those whose loss, repetition or reward best accounts for model k."""
        learns, scores = self._learns, suspects.first_scores(self._trial, k)
        recent = np.flatnonzero(learns.weights[: self._learned] > 0)[-_LOOK_BACK:]
        own, foreign = recent[learns.models[recent] == k], recent[learns.models[recent] != k]

        def likeliest(among: Indices, errors_left: Callable[..., Floats], *sign: int) -> list[int]:
            """The latest first. Under a discount the errors are rough, so the last are added."""
            errors = np.nan_to_num(errors_left(scores, learns.take(among), *sign), nan=np.inf)
            best = among[np.lexsort((-among, errors.round(6)))[:_SUSPECTS]]
            last = [*among[-1:].tolist(), *(recent[-1:].tolist() if among is own else [])]
            return sorted({*best.tolist(), *last}, reverse=True)

        for j in likeliest(own, suspects.errors_left_by_weight, -1):
            yield self._lost(j, j + 1)
            yield from (
                self._misplaced(j, other)
                for other in others[:_SUSPECTS]
                if other != learns.models[j]
            )
        for j in likeliest(own, suspects.errors_left_by_weight, 1):
            cause = "The update of {round} was learned twice."
            yield self._of_update(j, "duplicated-update", cause, self._learning(j, j + 1, 1))
        for j in likeliest(foreign, suspects.errors_left_by_weight, 1):
            yield self._misplaced(j, k)
        for j in likeliest(own, suspects.errors_left_by_reward):
            yield from self._other_reward(j)

    def _of_many_updates(self, older: OlderModel) -> Iterator[Incident]:
        """An older model that is never caught up with: an outage, or a return to a checkpoint."""
        start = older.updates
        ends = {
            *range(start + 2, start + _SHORT_OUTAGE),
            older.lacked_until,
            older.lacked_until + 1,
        }
        for end in sorted(x for x in ends if start + 1 < x <= len(self._learns.models)):
            yield self._lost(start, end)
        if self._lag(older) > 1:
            lost = counted(self._lag(older), "update")
            cause = f"Before {{round}}, the models went back to a state without their last {lost}."
            yield self._at(self._first, "reset", cause, self._learning(start, self._learned, -1))

    def _lost(self, start: int, end: int) -> Incident:
        cause = "The update of {round} was lost."
        if end > start + 1:
            last = self._learns.rounds[end - 1]
            cause += f" So was each one after it, up to that of round {last:,}."
        edit = partial(editing.with_updates_replaced, start=start, end=end, update=None)
        return self._of_update(start, "lost-update", cause, edit)

    def _learning(self, start: int, end: int, sign: int) -> Edit:
        """The edit that learns some updates once more, or takes them back, at the failure."""
        again = self._run.learns.take(slice(start, end))
        again = again._replace(weights=sign * again.weights)
        stretch = self._run.stretch_of(self._first)  # which begins with the failure
        return editing.at_stretch(stretch, partial(editing.after_updates, learns=again))

    def _misplaced(self, j: int, k: int) -> Incident:
        update = self._update(j)
        arms = f"{self._arm(k)}, not to {self._arm(update.model)}"
        cause = f"The update of {{round}} went to arm {arms}."
        return self._replaced(j, "wrong-arm", cause, update._replace(model=k))

    def _other_reward(self, j: int) -> Iterator[Incident]:
        """The values are linear in a reward, so two replays give the one that fits best."""
        trial, update = self._trial, self._update(j)
        logged, rounds = float(update.X), range(len(trial.rounds))

        def with_reward(X: float) -> Incident:
            cause = f"The update of {{round}} had the reward {X:.15g}, not {logged:.15g}."
            return self._replaced(j, "wrong-reward", cause, update._replace(X=X))

        errors, unit = trial.values.errors / trial.values.allowed, max(1.0, abs(logged))
        moved = trial.errors(CandidateCause((with_reward(logged + unit).difference,)), rounds)
        slopes = (errors - moved / trial.values.allowed) / unit
        used = np.flatnonzero(abs(slopes) > 1e-3)[:3]  # a later value may show a second incident
        errors, slopes = errors[used], slopes[used]
        best = logged + float(errors @ slopes / (slopes @ slopes))

        def left(X: float) -> float:
            return float(np.linalg.norm(errors - (X - logged) * slopes))

        if np.isfinite(best):
            room = 0.01 if trial.settings.decimals is None else 1.0
            numbers = [0.0, *(float(typed(best, digits)) for digits in range(1, 18))]
            yield with_reward(next(X for X in numbers if left(X) <= 2 * left(best) + room))

    def _update(self, j: int) -> Learn:
        return next(self._run.learns.take(slice(j, j + 1)).each())

    def _replaced(self, j: int, name: str, cause: str, update: Learn) -> Incident:
        edit = partial(editing.with_updates_replaced, start=j, end=j + 1, update=update)
        return self._of_update(j, name, cause, edit)

    # Putting an accident into words

    def _arm(self, k: int) -> str:
        """For a cause, which is a template."""
        name = quoted((self._trial.sample.settings.arms or ())[k])
        return name.replace("{", "{{").replace("}", "}}")

    def _of_update(self, j: int, name: str, cause: str, edit: Edit) -> Incident:
        """A declared discount or window follows the updates that the service really had."""
        run, variant = self._run, self._run.settings.policy().lowering.variant
        has_schedule = variant.discount != 1 or (variant.window and run.is_from_start)
        edits = [edit]
        if has_schedule and variant.batch == 1:
            edits.append(editing.rescheduled(variant, variant.discount != 1))
        number = self._learns.rounds.item(j)
        found = np.flatnonzero(run.numbers == number)
        return self._at(found.item(0) if len(found) else None, name, cause, *edits, number=number)

    def _at(
        self, position: int | None, name: str, cause: str, *edits: Edit, number: int = 0
    ) -> Incident:
        run, id, time = self._run, None, None
        if position is not None:
            stretch, number = run.stretch_of(position), run.numbers.item(position)
            places, i = run.stretches[stretch].decisions.places, position - run.starts[stretch]
            id = None if places.ids is None else places.ids[i]
            time = None if places.times is None else places.times.text(i)
        known = ", ".join(filter(None, [id and f"id {quoted(id)}", time and f"at {time}"]))
        cause = cause.format(round=f"round {number:,} ({known})" if known else f"round {number:,}")
        difference = Difference("incident", name, cause, _REPAIRS[name], edits=edits)
        return Incident(difference, number, position, id, time)
