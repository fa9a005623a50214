"""When no cause is named: what the failures have in common. These are facts, not guesses."""

from collections.abc import Iterator

import numpy as np

from exact_linucb.auditing.diagnosis.search import Search
from exact_linucb.auditing.diagnosis.trial import Trial, ValueTable
from exact_linucb.errors import counted, quoted
from exact_linucb.events.kinds import by_model
from exact_linucb.reals.arrays import Floats, Indices

_FEW = 3  # values; fewer show no pattern
_MANY = 24
_MOST_ARMS = 5
_CHANCE = 0.05  # what rewards drawn at random would share more often is not worth saying


def what_failures_share(search: Search) -> Iterator[str]:
    """Of the largest failing log."""
    trial = search.failing[-1]
    counts, (first, last) = trial.counts, trial.run.evidence.failing_span
    where = f"from round {first:,} to round {last:,}" if first < last else f"round {first:,}"
    whose = "" if search.is_one_log else " of the largest case that fails"
    judged = counted(counts["judged"], "judged round")
    yield f"Failing: {counts['failing']:,} of {judged}{whose}, {where}."

    facts = list(_of_choices(trial))
    if trial.values.is_wrong.any():
        facts = [*_of_models(trial), *_of_updates(trial), *_of_errors(trial)]
    if facts and len(trial.rounds) < counts["judged"]:
        yield f"What follows is from a sample of {len(trial.rounds):,} rounds."
    yield from facts


def _arms(trial: Trial, models: Indices) -> str:
    names = [quoted((trial.sample.settings.arms or ())[k]) for k in np.unique(models).tolist()]
    if len(names) > _MOST_ARMS:
        return f"{len(names):,} arms"
    return f"arm{'s' if len(names) > 1 else ''} {', '.join(names)}"


def _of_choices(trial: Trial) -> Iterator[str]:
    if trial.counts["wrong-value"] or trial.counts["non-finite"]:
        return
    if trial.counts["with values"]:
        yield "Every logged value is right: only choices are wrong."
    failing = np.flatnonzero(trial.sample.failing).tolist()
    pairs = [(trial.rounds[i].choices[0], trial.reference[i].values) for i in failing]
    wrong = [(choice, right) for choice, right in pairs if 0 <= choice < len(right.bonus)]
    if len(wrong) < max(_FEW, len(pairs)):
        return
    if trial.sample.settings.arms and len({choice for choice, _ in wrong}) == 1:
        yield f"Every wrong choice is {_arms(trial, np.array([wrong[0][0]]))}."
    if all(x.bonus[choice] > x.bonus[x.choice] for choice, x in wrong):
        yield "Each wrong choice has a larger bonus than the right one: it explores more."
    elif all(x.predicted[choice] > x.predicted[x.choice] for choice, x in wrong):
        yield "Each wrong choice has a larger prediction than the right one: it explores less."


def _of_models(trial: Trial) -> Iterator[str]:
    models, wrong, is_trained = trial.values.models, trial.values.is_wrong, trial.values.updates > 0
    if trial.sample.settings.arms and len(np.setdiff1d(models, models[wrong])):
        yield f"Only the values of {_arms(trial, models[wrong])} are wrong."
    elif trial.sample.settings.arms:
        yield "Every arm that has values has wrong ones."
    if is_trained.all() or not is_trained.any():
        return
    if not wrong[is_trained].any():
        yield "Only untrained models have wrong values: look at the initial state."
    elif not wrong[~is_trained].any():
        yield "Untrained models have the right values: only trained ones go wrong."
    else:
        yield "Values are wrong both before and after a model's first update."


def _of_updates(trial: Trial) -> Iterator[str]:
    """The last update that each model had before its first wrong value."""
    values, learns, learned = trial.values, trial.sample.learns, trial.sample.learned
    wrong, latest, counts = np.flatnonzero(values.is_wrong), [], []
    for row in np.sort(wrong[np.unique(values.models[wrong], return_index=True)[1]]).tolist():
        before = learns.take(slice(learned[values.rounds[row]]))
        own = np.flatnonzero((before.models == values.models[row]) & (before.weights >= 0))
        if not len(own):
            return
        latest.append(own.item(-1))
        counts.append(int(values.updates[row]))
    yield (
        f"The first model to go wrong has had {counted(counts[0], 'update')}. The last is that of"
        f" round {learns.rounds[latest[0]]:,}, with the reward {learns.rewards[latest[0]]:.6g}."
    )
    if len(latest) == 1:
        return
    rewards = learns.rewards
    kinds = {"of 0": rewards == 0, "below 0": rewards < 0, "above 1": rewards > 1}
    telling = [
        words
        for words, holds in kinds.items()
        if holds[latest].all() and holds.mean() ** len(latest) < _CHANCE
    ]
    if len(set(counts)) == 1:
        yield f"Each arm that goes wrong does so after {counted(counts[0], 'update')}."
    elif telling:
        yield f"Each arm that goes wrong does so after a reward {telling[0]}."


def _of_errors(trial: Trial) -> Iterator[str]:
    values = trial.values
    wrong_fields = set(values.fields[values.is_wrong].tolist())
    if right_fields := set(values.fields.tolist()) - wrong_fields:
        bad, good = (", ".join(sorted(fields)) for fields in (wrong_fields, right_fields))
        yield f"Wrong: {bad}. Always right: {good}."
    scores = values.take((values.fields == "scores") & np.isfinite(values.errors))
    errors = scores.errors[scores.is_wrong]
    if len(errors) < _FEW:
        return
    side = "too high" if errors.min() > 0 else "too low" if errors.max() < 0 else "off both ways"
    yield f"The wrong scores are {side}, by {abs(errors).min():.2g} to {abs(errors).max():.2g}."
    if (follows := next(_what_errors_follow(trial, scores), None)) is not None:
        yield follows


def _what_errors_follow(trial: Trial, scores: ValueTable) -> Iterator[str]:
    """The prediction or the bonus. The first of these that holds says the most."""
    wrong = scores.take(scores.is_wrong)
    if len(np.unique(wrong.bonus)) < _FEW:
        return
    forms = {
        "Each is off by the same amount, {:.6g}.": np.ones(len(wrong.errors)),
        "The error follows the bonus: it is {:.6g} times that.": wrong.bonus,
        "The error follows the prediction: it is {:.6g} times that.": wrong.predicted,
        "The error is {:.6g} times the score.": wrong.predicted + wrong.bonus,
    }
    for words, part in forms.items():
        if _is_linear(wrong, part[:, None]):
            yield words.format(wrong.errors @ part / (part @ part))
    for name, part in (("bonus", scores.bonus), ("prediction", scores.predicted)):
        order = np.argsort(part)
        steps, room = np.diff(scores.errors[order]), 2 * scores.allowed.max()
        if len(wrong.errors) >= _MANY and ((steps >= -room).all() or (steps <= room).all()):
            yield f"The error follows the {name}: it rises or falls with that alone."

    rounds = [scores.take(own) for _, own in by_model(scores.rounds)]
    rounds = [x for x in rounds if x.is_wrong.any() and len(np.unique(x.bonus)) > 1]
    if len(rounds) >= _FEW and all(_is_linear(x, x.bonus[:, None]) for x in rounds):
        yield "The error follows the bonus, by a factor that changes from round to round."

    # Between two updates of a model, an error in its theta is linear in the features.
    states = np.unique(
        np.column_stack([scores.models, scores.updates]), axis=0, return_inverse=True
    )
    groups = [scores.take(own) for _, own in by_model(states[1].ravel())]
    verdicts = []
    for group in (x for x in groups if x.is_wrong.any() and len(x.errors) >= _FEW):
        places = zip(group.rounds.tolist(), group.places.tolist(), strict=True)
        A = np.array([trial.rounds[i].A[place % len(trial.rounds[i].A)] for i, place in places])
        if len(np.unique(A, axis=0)) >= np.linalg.matrix_rank(A) + 2:
            verdicts.append(_is_linear(group, A))
    if verdicts and all(verdicts):
        yield "The error follows the prediction: between updates, it is linear in the features."
    elif verdicts:
        yield "Between updates the error is not linear in the features, as one in theta would be."


def _is_linear(scores: ValueTable, columns: Floats) -> bool:
    """Whether some combination of the columns gives every error."""
    fitted = (
        columns
        @ np.linalg.lstsq(columns / scores.allowed[:, None], scores.errors / scores.allowed)[0]
    )
    return bool((abs(scores.errors - fitted) <= 2 * scores.allowed).all())
