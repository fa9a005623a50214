"""When no cause is named: what the failures have in common. These are facts, not guesses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from exact_linucb.auditing.diagnosis.editing import all_updates
from exact_linucb.auditing.diagnosis.search import Search
from exact_linucb.auditing.diagnosis.trial import Trial, are_close
from exact_linucb.errors import counted, quoted
from exact_linucb.events.kinds import DECIDE, LEARN
from exact_linucb.reals.arrays import Floats, Indices, Mask

_FEW = 3  # values; fewer show no pattern
_MOST_ARMS = 5


class ValueTable(NamedTuple):
    """A row for each logged value of a sample, with what a correct port has in its place."""

    rounds: Indices
    fields: np.typing.NDArray[np.str_]
    models: Indices
    updates: Floats
    predicted: Floats
    bonus: Floats
    errors: Floats
    allowed: Floats
    is_wrong: Mask


def value_table(trial: Trial) -> ValueTable:
    """The sample must report some value."""
    rows = []
    for i, (round, reference) in enumerate(zip(trial.rounds, trial.reference, strict=True)):
        if not round.reported:
            continue
        names = [("theta" if x.is_probe and x.field != "det" else x.field) for x in round.reported]
        places = np.concatenate([x.places for x in round.reported])
        allowed = trial.allowances()[i].values + trial.allowances()[i].printing
        rows.append(
            (
                np.full(len(places), i),
                np.repeat(names, [len(x.places) for x in round.reported]),
                places % len(trial.sample.settings.arms or [0]),
                reference.updates[places],
                reference.values.predicted[places],
                reference.values.bonus[places],
                round.logged - reference.replayed,
                allowed,
                ~are_close(round.logged, reference.replayed, allowed) & trial.sample.failing[i],
            )
        )
    return ValueTable(*map(np.concatenate, zip(*rows, strict=True)))


def what_failures_share(search: Search) -> Iterator[str]:
    """Of the largest failing log."""
    trial = search.failing[-1]
    counts, evidence = trial.counts, trial.run.evidence
    where = f"from round {evidence.first_failure:,} to round {evidence.last_failure:,}"
    if counts["failing"] == 1:
        where = f"round {evidence.first_failure:,}"
    whose = "" if search.is_one_log else " of the largest case that fails"
    judged = counted(counts["judged"], "judged round")
    yield f"Failing: {counts['failing']:,} of {judged}{whose}, {where}."

    table = value_table(trial) if any(x.reported for x in trial.rounds) else None
    if table is None or not table.is_wrong.any():
        facts = list(_of_choices(trial, table is not None))
    else:
        facts = [*_of_models(trial, table), *_of_updates(trial, table), *_of_errors(table)]
    if facts and len(trial.rounds) < counts["judged"]:
        yield f"What follows is from a sample of {len(trial.rounds):,} rounds."
    yield from facts


def _arms(trial: Trial, models: Indices) -> str:
    names = [quoted((trial.sample.settings.arms or ())[k]) for k in np.unique(models).tolist()]
    if len(names) > _MOST_ARMS:
        return f"{len(names):,} arms"
    return f"arm{'s' if len(names) > 1 else ''} {', '.join(names)}"


def _of_choices(trial: Trial, has_values: bool) -> Iterator[str]:
    if not trial.counts["wrong-choice"] or trial.counts["wrong-value"]:
        return
    if has_values:
        yield "Every logged value is right: only choices are wrong."
    pairs = zip(trial.rounds, trial.reference, trial.sample.failing, strict=True)
    wrong = [(x.choices[0], y.values) for x, y, fails in pairs if fails and x.choices[0] >= 0]
    wrong = [(choice, values) for choice, values in wrong if choice != values.choice]
    if len(wrong) < _FEW:
        return
    if trial.sample.settings.arms and len({choice for choice, _ in wrong}) == 1:
        yield f"Every wrong choice is {_arms(trial, np.array([wrong[0][0]]))}."
    if all(x.bonus[choice] > x.bonus[x.choice] for choice, x in wrong):
        yield "Each wrong choice has a larger bonus than the right one: it explores more."
    elif all(x.predicted[choice] > x.predicted[x.choice] for choice, x in wrong):
        yield "Each wrong choice has a larger prediction than the right one: it explores less."


def _of_models(trial: Trial, table: ValueTable) -> Iterator[str]:
    wrong = table.is_wrong
    if trial.sample.settings.arms:
        has_right_arms = np.setdiff1d(table.models, table.models[wrong]).size > 0
        if has_right_arms:
            yield f"Only the values of {_arms(trial, table.models[wrong])} are wrong."
        else:
            yield "Every arm that has values has wrong ones."
    is_trained = table.updates > 0
    if is_trained.all() or not is_trained.any():
        return
    if not wrong[is_trained].any():
        yield "Only untrained models have wrong values: look at the initial state."
    elif not wrong[~is_trained].any():
        yield "Untrained models have the right values: only trained ones go wrong."
    else:
        yield "Values are wrong both before and after a model's first update."


def _of_updates(trial: Trial, table: ValueTable) -> Iterator[str]:
    """What came directly before each model's first wrong value."""
    stretches = trial.sample.stretches
    if len({x.dimension for x in stretches}) > 1:
        return
    learns = all_updates(x.learns for x in stretches)
    kinds = np.concatenate([x.kinds for x in stretches])
    learned = (kinds == LEARN).cumsum()[kinds == DECIDE]
    wrong = np.flatnonzero(table.is_wrong)
    latest = []
    for row in np.sort(wrong[np.unique(table.models[wrong], return_index=True)[1]]).tolist():
        own = np.flatnonzero(learns.models[: learned[table.rounds[row]]] == table.models[row])
        if not len(own):
            return
        latest.append((own.item(-1), len(own)))
    j, count = latest[0]
    nth = f"update {count:,} of that model, " if trial.run.is_from_start else ""
    yield (
        f"The first wrong value comes after {nth}the update of round {learns.rounds[j]:,}, with the"
        f" reward {learns.rewards[j]:.6g}."
    )
    rewards = learns.rewards[[j for j, _ in latest]]
    if len(latest) > 1 and len({count for _, count in latest}) == 1 and trial.run.is_from_start:
        yield f"Each arm that goes wrong does so after its update {count:,}."
    elif len(latest) > 1:
        kinds_of_reward = {"of 0": rewards == 0, "below 0": rewards < 0, "above 1": rewards > 1}
        for words, holds in (kinds_of_reward | {"other than 0": rewards != 0}).items():
            if holds.all() and (words != "other than 0" or (learns.rewards == 0).mean() > 1 / 2):
                yield f"Each arm that goes wrong does so after a reward {words}."
                return


def _of_errors(table: ValueTable) -> Iterator[str]:
    """Whether the error follows the prediction or the bonus."""
    wrong_fields = set(table.fields[table.is_wrong].tolist())
    if right_fields := set(table.fields.tolist()) - wrong_fields:
        bad, good = (", ".join(sorted(fields)) for fields in (wrong_fields, right_fields))
        yield f"Wrong: {bad}. Always right: {good}."
    scores = ValueTable(*(column[table.fields == "scores"] for column in table))
    wrong = scores.is_wrong & np.isfinite(scores.errors)
    if wrong.sum() < _FEW:
        return
    errors, allowed = scores.errors[wrong], scores.allowed[wrong]
    sides = (
        "too high" if (errors > 0).all() else "too low" if (errors < 0).all() else "off both ways"
    )
    yield f"The wrong scores are {sides}, by {abs(errors).min():.2g} to {abs(errors).max():.2g}."

    predicted, bonus = scores.predicted[wrong], scores.bonus[wrong]
    forms = {
        "Each is off by the same amount, {:.6g}.": np.ones(len(errors)),
        "The error follows the bonus: it is {:.6g} times that.": bonus,
        "The error follows the prediction: it is {:.6g} times that.": predicted,
        "The error is {:.6g} times the score.": predicted + bonus,
    }
    for words, part in forms.items():
        factor = (errors @ part) / (part @ part)
        if len(np.unique(bonus)) >= _FEW and (abs(errors - factor * part) <= 2 * allowed).all():
            yield words.format(factor)
            return
    # Where b is 0, so is the prediction, and the score is the bonus alone.
    is_bare = (scores.predicted == 0) & (scores.bonus > 0)
    if scores.is_wrong[is_bare].any():
        yield "Scores are wrong even where the prediction is 0: the error is not in b alone."
    elif (is_bare & (scores.updates > 0)).sum() >= _FEW:
        yield "Scores are right while a trained model's b is 0: the error follows the prediction."
    else:
        for name, part in (("prediction", predicted), ("bonus", bonus)):
            if len(errors) >= 8 * _FEW and abs(link := np.corrcoef(errors, part)[0, 1]) >= 0.7:
                yield f"The error follows the {name}, with a correlation of {link:.2f}."
