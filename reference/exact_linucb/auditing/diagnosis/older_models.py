"""Whether a failing round has the values of an earlier state of the models."""

from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT
from exact_linucb.auditing.diagnosis.learner import PortLearner
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.auditing.diagnosis.sample import Sample
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.events.kinds import Learns
from exact_linucb.reals.arrays import Indices

_ROOM = 2**20  # numbers in the earlier states of one model
_MOST_STEPS = 256
_FEW_ROUNDS, _MOST_ROUNDS = 4, 4096


class OlderModel(NamedTuple):
    """It `served` these positions, and had so many of the run's `updates` at the first.

    If it stood still, it lacked those up to `lacked_until` at the last.
    """

    served: Indices
    updates: int
    lacked_until: int


def older_model(run: KeptRun) -> OlderModel | None:
    """One that served the first failure. It may stand still, or move on and stay behind."""
    failing, found = np.flatnonzero(run.failing), None
    for count in (_FEW_ROUNDS, _MOST_ROUNDS):
        found = _served(Trial(Sample(run, failing[:count])))
        if found is None or len(found.served) < count:
            break
    return found


def _served(trial: Trial) -> OlderModel | None:
    stretches = trial.sample.stretches
    if len({x.dimension for x in stretches}) > 1 or any(x.scales for x in stretches):
        return None
    learns, learned = trial.sample.learns, trial.sample.learned.tolist()
    _, port, _ = next(trial.play(CORRECT))
    learner, at = PortLearner(port), learned[0]

    def matches(i: int, count: int) -> bool:
        """Whether round i has the values of the model that had so many updates."""
        nonlocal at
        if count != at:
            between = learns.take(slice(min(at, count), max(at, count)))
            learner.learn(between._replace(weights=between.weights * np.sign(count - at)))
            at = count
        round = trial.rounds[i]
        if round.alphas is not None:
            port.alpha = round.alphas
        values = port.select(round.A, round.offered, round.offsets)
        return len(round.logged) > 0 and trial.matches(i, port, values, trial.allowances()[i])

    def starting_with(first: int) -> OlderModel:
        served, positions = 1, trial.sample.positions
        while served < len(learned):
            counts = [at, at + learned[served] - learned[served - 1]]
            if not trial.run.judged[positions[served - 1] + 1 : positions[served]].any():
                # No round has passed since, so it may have been renewed without catching up.
                counts += range(learned[served] - 1, at, -1)[:_MOST_STEPS]
            if not any(matches(served, count) for count in counts):
                break
            served += 1
        return OlderModel(positions[:served], first, learned[served - 1])

    # One arm's score is the same under all the updates of the others, so several counts may match.
    found: list[OlderModel] = []
    for count in _likely_counts(trial, port, learns.take(slice(at)))[:_MOST_STEPS]:
        if matches(0, count):
            found.append(starting_with(count))
            if len(found[-1].served) == len(learned):
                break
        elif found:
            break
    return max(found, key=lambda x: len(x.served), default=None)


def _likely_counts(trial: Trial, port: FloatPort, learns: Learns) -> list[int]:
    """After how many updates the first round's worst score was the logged one, the latest first."""
    round, correct = trial.rounds[0], trial.reference[0].values
    places, logged = round.scores
    if not len(places):
        return list(range(len(learns.models)))[::-1]
    errors = logged - correct.scores[places]
    worst = abs(errors).argmax()
    place = places[worst]
    k, x = place % len(port.V), round.A[place % len(round.A)]
    own = np.flatnonzero(learns.models == k)[::-1][: _ROOM // port.d**2]
    A, w = learns.vectors[own], learns.weights[own]
    V = port.V[k] - (w[:, None, None] * A[:, :, None] * A[:, None, :]).cumsum(0)
    b = port.b[k] - ((w * learns.rewards[own])[:, None] * A).cumsum(0)
    try:
        y = np.linalg.solve(V, x)
    except np.linalg.LinAlgError:  # the updates came before a reset
        return []
    width = correct.bonus[place] / np.sqrt(correct.variance[place])
    if port.has_radius:
        growth = np.linalg.slogdet(V)[1] - port.d * np.log(port.lam)
        width = np.fmax(1, port.prior() + port.noise * np.sqrt(port.confidence() + growth))
    scores = np.vecdot(y, b) + width * np.sqrt(y @ x)
    moves = scores - correct.predicted[place] - correct.bonus[place]
    ends = np.append(own[1:], -1)
    best = np.argsort(abs(moves - errors[worst]), kind="stable")[:2]
    return [count for j in best.tolist() for count in range(own[j], ends[j], -1)]
