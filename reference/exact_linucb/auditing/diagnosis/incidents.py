"""Accidents in a service that is otherwise right: one update, one restart or one decision.

At the first failure, each kind of accident is put into the events and replayed. The one that gets
furthest, and then the one that leaves the smallest errors, is kept if the audit of the mended
events gets past that failure. The search then goes on from the next one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT, Candidate, Difference
from exact_linucb.auditing.diagnosis.editing import (
    Edit,
    after_change,
    all_updates,
    at_stretch,
    with_decisions,
    with_update_changed,
)
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.fitting import typed
from exact_linucb.auditing.diagnosis.older_models import older_model
from exact_linucb.auditing.diagnosis.run import Run
from exact_linucb.auditing.diagnosis.sample import Sample
from exact_linucb.auditing.diagnosis.trial import Trial, are_close
from exact_linucb.errors import counted, quoted
from exact_linucb.events.kinds import EVERY_MODEL, Events, Learn, Learns, Restore
from exact_linucb.reals.arrays import Floats, Indices, approximate

MOST_INCIDENTS = 20
_AHEAD = 48  # rounds that a candidate is replayed through, besides the first failures
_SUSPECTS = 3  # updates, for each kind of accident
_LOOK_BACK = 2**14  # updates
_EQUATIONS = 16

_REPAIRS = {
    "lost-update": "Find where that reward was dropped, or take it out of the log.",
    "duplicated-update": "Make the update idempotent: remember the ids that were learned.",
    "wrong-reward": "Log the reward that is learned, and check how it is joined to its decision.",
    "wrong-arm": "Keep the arm with the decision, and update that arm.",
    "reset": 'Keep the state over a restart, or log it: {"event": "reset"}.',
    "stale-model": "Serve from the current model, or pass --retrain or --trained-until.",
    "unmarked-override": "Log a choice that the model did not make as `forced`.",
}


class Incident(NamedTuple):
    """`position` is that of the decision concerned, if the run holds it.

    It matches the log up to the position `reach`, with squared errors that sum to `errors`.
    """

    difference: Difference
    round: int
    position: int | None
    reach: int = 0
    errors: float = np.inf  # not known for a decision that is only excused
    id: str | None = None
    time: str | None = None


class Story(NamedTuple):
    """The incidents in the order in which they show, and the evidence of the mended log."""

    incidents: list[Incident]
    rest: Evidence
    is_dense: bool = False  # so many in so few rounds are a fault, not accidents


def find_incidents(run: Run) -> Story:
    """Mend one failure after another, for as long as an incident explains the next."""
    story, passed = Story([], run.evidence), run.evidence.judged_before
    while len(story.incidents) < MOST_INCIDENTS:
        if len(story.incidents) > 2 + (passed + run.first_failure) / 4:
            return story._replace(is_dense=True)
        incident = _best_incident(run)
        if incident is None:
            break
        edited = Candidate((incident.difference,)).edited(run.stretches)
        *_, evidence = run.audited(run.settings, edited)
        mended = Run(evidence)
        is_excused = incident.difference.name == "stale-model"  # then the round itself is gone
        was_mended = evidence.judged_before + np.count_nonzero(
            mended.judged[: mended.first_failure]
        )
        was_right = np.count_nonzero(run.judged[: run.first_failure])
        if evidence.first_failure and was_mended + is_excused <= was_right:
            break
        story = Story([*story.incidents, _with_place(run, incident)], evidence)
        if not evidence.first_failure:
            break
        run, passed = mended, passed + evidence.judged_before
    return story


def _with_place(run: Run, incident: Incident) -> Incident:
    """With the id and the time of its decision, where the log has them."""
    if incident.position is None:
        return incident
    stretch = run.stretch_of(incident.position)
    places, i = run.stretches[stretch].decisions.places, incident.position - run.starts[stretch]
    return incident._replace(
        id=None if places.ids is None else places.ids[i],
        time=None if places.times is None else places.times.text(i),
    )


def _incident(name: str, cause: str, edit: Edit, round: int, position: int | None) -> Incident:
    return Incident(Difference("incident", name, cause, _REPAIRS[name], edit=edit), round, position)


def _best_incident(run: Run) -> Incident | None:
    scene = _Scene(run)
    tried = [*map(scene.replayed, scene.of_updates()), *scene.of_decisions()]
    tried = [x for x in tried if x.reach > run.first_failure]
    if not tried:
        return None
    # With errors that are alike, the earlier kind wins: it has no free number.
    furthest = [x for x in tried if x.reach == max(y.reach for y in tried)]
    least = min(x.errors for x in furthest)
    best, *others = [x for x in furthest if x.errors <= 4 * least + 1e-6 or x.errors == np.inf]
    others = [
        x
        for x in others
        if x.difference.name != "wrong-reward" or best.difference.name == "wrong-reward"
    ]
    rivals = {f"{x.difference.name} at round {x.round:,}" for x in others}
    rivals -= {f"{best.difference.name} at round {best.round:,}"}
    if not rivals:
        return best
    note = f"The log cannot tell this from {', or '.join(sorted(rivals)[:3])}."
    return best._replace(difference=replace(best.difference, note=note))


class _Scene:
    """The rounds from a run's first failure on, and the updates that came before it."""

    def __init__(self, run: Run) -> None:
        self._run, self._first = run, run.first_failure
        self._stretch = run.stretch_of(self._first)  # which begins with the failure
        self._number = run.numbers.item(self._first)
        judged, failing = np.flatnonzero(run.judged), np.flatnonzero(run.failing)
        # With only the chosen arm's score, another arm may show its part much later.
        choices = np.concatenate([x.decisions.choices[:, 0] for x in run.stretches])
        by_arm = failing[np.unique(choices[failing], return_index=True)[1]]
        parts = [judged[judged >= self._first][:_AHEAD], failing[:_AHEAD], np.sort(by_arm)[:_AHEAD]]
        self._trial = Trial(Sample(run, np.unique(np.concatenate(parts))))

    def _reach(self, index: int | None) -> int:
        """The position of a misfit in the sample, or the end of the run."""
        return len(self._run.failing) if index is None else self._trial.rounds[index].position

    def replayed(self, incident: Incident) -> Incident:
        """With its reach and its errors."""
        trial, candidate = self._trial, Candidate((incident.difference,))
        matched, misfit = trial.outcome(candidate)
        errors = trial.errors(candidate, matched) / trial.allowed(CORRECT, matched)
        # A free number, or a free choice among many updates, can be made to fit one value.
        mended = sum(len(trial.rounds[i].logged) > 0 for i in matched if trial.sample.failing[i])
        if mended < (3 if incident.difference.name == "wrong-reward" else 1):
            return incident
        if not self._leaves_earlier_rounds(incident):
            return incident
        return incident._replace(reach=self._reach(misfit), errors=float(np.nansum(errors**2)))

    def _leaves_earlier_rounds(self, incident: Incident) -> bool:
        """Whether the rounds that passed between the incident and the failure still would."""
        start = 0 if incident.position is None else incident.position + 1
        between = start + np.flatnonzero(self._run.judged[start : self._first])
        if not len(between):
            return True
        trial = Trial(Sample(self._run, np.union1d(between[:_AHEAD], between[-_SUSPECTS:])))
        return trial.outcome(Candidate((incident.difference,))).misfit is None

    def of_decisions(self) -> Iterator[Incident]:
        """Accidents that leave the models as they are."""
        run, trial, first = self._run, self._trial, self._first
        if not run.with_values[first] or run.findings["non-finite"][first]:
            return

        def reach_after(position: int) -> int:
            later = np.flatnonzero(trial.sample.failing & (trial.sample.positions > position))
            return self._reach(later.item(0) if len(later) else None)

        if run.findings["wrong-choice"][first] and not run.findings["wrong-value"][first]:
            cause = (
                "The choice in round {} was not the model's, although the logged values are right."
            )
            edit = at_stretch(self._stretch, _with_first_forced)
            yield _incident("unmarked-override", cause, edit, self._number, first)._replace(
                reach=reach_after(first)
            )
        if stale := older_model(run):
            served, lag = stale
            cause = (
                f"Round {{}} was served by a model that lacked the last {counted(lag, 'update')}."
            )
            if len(served) > 1:
                last = run.numbers[served[-1]]
                cause += f" That model, or one as old, served {len(served) - 1:,} more failing"
                cause += f" rounds, up to round {last:,}."
            incident = _incident(
                "stale-model", cause, partial(_without, run, served), self._number, first
            )
            left = np.setdiff1d(trial.sample.positions[trial.sample.failing], served)
            yield incident._replace(reach=left.item(0) if len(left) else self._reach(None))

    def of_updates(self) -> Iterator[Incident]:
        """Accidents that change a model."""
        wrong = self._wrong_models()
        if not wrong:
            return
        k, first, number = wrong[0], self._first, self._number
        at_failure = partial(at_stretch, self._stretch)
        cause = "Every model was untrained again before round {}."
        yield _incident(
            "reset",
            cause,
            at_failure(partial(after_change, change=Restore(EVERY_MODEL))),
            number,
            first,
        )
        if self._run.settings.algorithm == "disjoint":
            cause = f"The model of arm {self._arm(k)} was untrained again before round {{}}."
            yield _incident(
                "reset", cause, at_failure(partial(after_change, change=Restore(k))), number, first
            )
        earlier = self._trial.sample.stretches[: self._stretch]
        if earlier and earlier[0].dimension == self._trial.sample.settings.dimension:
            yield from self._of_suspects(k, wrong[1:])

    def _of_suspects(self, k: int, others: list[int]) -> Iterator[Incident]:
        """Accidents to the updates whose loss, repetition or reward best accounts for model k."""
        learns = all_updates(x.learns for x in self._trial.sample.stretches[: self._stretch])
        recent = np.flatnonzero(learns.weights > 0)[-_LOOK_BACK:]
        own, foreign = recent[learns.models[recent] == k], recent[learns.models[recent] != k]
        effects = _Effects(self._trial, k)

        def suspects(among: Indices, misfits: Floats) -> list[int]:
            """The latest first. Under a discount the misfits are rough, so it is always one."""
            order = np.lexsort((-among, np.nan_to_num(misfits, nan=np.inf).round(6)))
            return sorted({*among[order[:_SUSPECTS]].tolist(), *among[-1:].tolist()}, reverse=True)

        for j in suspects(own, effects.of_weight(learns.take(own), -1)):
            yield self._changed(j, "lost-update", "The update of round {} was lost.", None)
            for other in others[:_SUSPECTS]:
                yield self._misplaced(j, other)
        for j in suspects(own, effects.of_weight(learns.take(own), 1)):
            edit = at_stretch(self._stretch, partial(after_change, change=self._update(j)[2]))
            cause = "The update of round {} was learned twice."
            yield _incident("duplicated-update", cause, edit, *self._decision_of(j))
        for j in suspects(foreign, effects.of_weight(learns.take(foreign), 1)):
            yield self._misplaced(j, k)
        for j in suspects(own, effects.of_reward(learns.take(own))):
            yield from self._other_reward(j)

    def _wrong_models(self) -> list[int]:
        """The models with a wrong value, in the order in which they show one."""
        trial, models = self._trial, dict[int, None]()
        for round, reference, allowance in zip(
            trial.rounds, trial.reference, trial.allowances(), strict=True
        ):
            is_right = are_close(
                round.logged, reference.replayed, allowance.values + allowance.printing
            )
            places = np.concatenate([np.zeros(0, np.intp), *(x.places for x in round.reported)])
            models |= dict.fromkeys(
                (places[~is_right] % len(trial.sample.settings.arms or [0])).tolist()
            )
        return list(models)

    def _arm(self, k: int) -> str:
        """For a cause, in which braces stand for the round."""
        name = quoted((self._trial.sample.settings.arms or ())[k])
        return name.replace("{", "{{").replace("}", "}}")

    def _update(self, j: int) -> tuple[int, int, Learn]:
        """Update j of the run: its stretch, its index there, and itself."""
        ends = np.cumsum([len(x.learns.models) for x in self._run.stretches])
        stretch = int(np.searchsorted(ends, j, side="right"))
        learns = self._run.stretches[stretch].learns
        index = j - (ends.item(stretch) - len(learns.models))
        return stretch, index, next(learns.take(slice(index, index + 1)).each())

    def _decision_of(self, j: int) -> tuple[int, int | None]:
        """The round that update j comes from, and its position."""
        number = self._update(j)[2].round
        found = np.flatnonzero(self._run.numbers[: self._first] == number)
        return number, found.item(-1) if len(found) else None

    def _changed(self, j: int, name: str, cause: str, update: Learn | None) -> Incident:
        stretch, index, _ = self._update(j)
        edit = at_stretch(stretch, partial(with_update_changed, j=index, update=update))
        return _incident(name, cause, edit, *self._decision_of(j))

    def _misplaced(self, j: int, k: int) -> Incident:
        update = self._update(j)[2]
        arms = f"{self._arm(k)}, not to {self._arm(update.model)}"
        cause = f"The update of round {{}} went to arm {arms}."
        return self._changed(j, "wrong-arm", cause, update._replace(model=k))

    def _other_reward(self, j: int) -> Iterator[Incident]:
        """The values are linear in a reward, so two replays give the one that fits best."""
        trial, update = self._trial, self._update(j)[2]
        logged, rounds = float(update.X), range(len(trial.rounds))

        def with_reward(X: float) -> Incident:
            cause = f"The update of round {{}} had the reward {X:.15g}, not {logged:.15g}."
            return self._changed(j, "wrong-reward", cause, update._replace(X=X))

        allowed = trial.allowed(CORRECT, rounds)
        errors = trial.errors(CORRECT, rounds) / allowed
        unit = max(1.0, abs(logged))
        slopes = (
            errors
            - trial.errors(Candidate((with_reward(logged + unit).difference,)), rounds) / allowed
        )
        # Only the first, since a later value may have a second incident in it.
        used = np.flatnonzero((abs(slopes) > 0) & np.isfinite(slopes))[:3]
        errors, slopes = errors[used], slopes[used] / unit
        best = logged + float(errors @ slopes / (slopes @ slopes))
        if not np.isfinite(best):
            return

        def left(X: float) -> float:
            return float(np.linalg.norm(errors - (X - logged) * slopes))

        numbers = [0.0, *(float(typed(best, digits)) for digits in range(1, 18))]
        room = 1.0 if trial.settings.decimals is not None else 0.01
        yield with_reward(next(X for X in numbers if left(X) <= 2 * left(best) + room))


class _Effects:
    """What one update more or less would do to a model's first scores, for many updates at once.

    With u = W a, adding c a a' to V and c X a to b moves a prediction by
    c (x . u) (X - theta . a) / (1 + c a . u), and a variance by -c (x . u)^2 / (1 + c a . u).
    """

    def __init__(self, trial: Trial, k: int) -> None:
        self._values = []
        for i, port, values in trial.play(CORRECT):
            round = trial.rounds[i]
            errors = iter((round.logged - trial.reference[i].replayed).tolist())
            for reported in round.reported:
                for place, error in zip(reported.places.tolist(), errors, strict=False):
                    if reported.field == "scores" and place % len(port.V) == k:
                        x, bonus = round.A[place % len(round.A)], values.bonus[place]
                        state = port.W[k].copy(), port.theta[k].copy()
                        self._values.append(
                            (
                                x,
                                *state,
                                bonus,
                                values.variance[place],
                                error / trial.allowances()[i].scores[place],
                                trial.allowances()[i].scores[place],
                            )
                        )
            if len(self._values) >= _EQUATIONS or (i >= 3 and len(self._values) >= 4):
                break
        del self._values[_EQUATIONS:]

    def of_weight(self, learns: Learns, sign: int) -> Floats:
        """By update: the squared errors that are left if it is learned once more, or once less."""
        A, X, c = approximate(learns.vectors), approximate(learns.rewards), sign * learns.weights
        total = np.zeros(len(X))
        for x, W, theta, bonus, variance, error, allowed in self._values:
            along, divisor = A @ (W @ x), 1 + c * np.vecdot(A @ W, A)
            predicted = c * along * (X - A @ theta) / divisor
            moved = bonus * (np.sqrt(1 - c * along**2 / divisor / variance) - 1)
            total += (error - (predicted + moved) / allowed) ** 2
        return total

    def of_reward(self, learns: Learns) -> Floats:
        """The same, if it had the reward that fits best."""
        if not self._values:
            return np.zeros(len(learns.models))
        slopes = np.array(
            [learns.vectors @ (W @ x) / allowed for x, W, *_, allowed in self._values]
        )
        errors = np.array([value[-2] for value in self._values])
        changes = errors @ slopes / (slopes**2).sum(0)
        return np.asarray(((errors[:, None] - slopes * changes) ** 2).sum(0))


def _with_first_forced(events: Events) -> Events:
    forced = events.decisions.forced.copy()
    forced[0] = True
    return replace(events, decisions=replace(events.decisions, forced=forced))


def _without(run: Run, positions: Indices, log: Iterable[Events]) -> Iterator[Events]:
    for start, events in zip(run.starts, log, strict=False):
        kept = np.setdiff1d(np.arange(len(events.decisions)), positions - start)
        yield with_decisions(events, kept)
