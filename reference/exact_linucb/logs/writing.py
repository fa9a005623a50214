"""Blocks and played rounds as the lines of a log."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.logs.settings import VERSION, Settings, number_json
from exact_linucb.logs.steps import Interlude, Step
from exact_linucb.policies.ranking import winner
from exact_linucb.reals.arrays import Array, Exact
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import fraction_text

Line = dict[str, Any]


def settings_line(settings: Settings, places: int | None = None) -> Line:
    """The values that follow are those of the inputs as written, so no other allowance is due."""
    settings = replace(settings, decimals=places, input_decimals=None, tolerance=None, ignore=None)
    settings = (
        replace(settings, missing_reward="skip") if settings.missing_reward is None else settings
    )
    return settings.as_json() | {"version": VERSION}


def _listed(numbers: Array) -> list[Any]:
    return [number_json(x) for x in numbers.tolist()]


def _one_or_list(numbers: Sequence[Exact | None]) -> Any:
    written = [None if x is None else number_json(x) for x in numbers]
    return written[0] if len(written) == 1 else written


def entry_line(entry: Payment | Notice) -> Line:
    """A late reward or an event."""
    if isinstance(entry, Payment):
        line: Line = {"id": entry.id, "reward": _one_or_list(entry.rewards)}
        return line | ({"weight": _one_or_list(entry.weights)} if entry.weights else {})
    line = {"event": entry.event}
    if entry.arms is not None:
        is_one = len(entry.arms) == 1 and entry.event != "discount"
        line |= {"arm": entry.arms[0]} if is_one else {"arms": list(entry.arms)}
    if entry.event == "discount":
        line |= {"factor": number_json(entry.factor), "lambda": entry.with_lambda}
    if entry.V is not None and entry.b is not None:
        line |= {"V": list(map(_listed, entry.V)), "b": _listed(entry.b)}
    if entry.updates:
        line["updates"] = entry.updates
    if entry.energy:
        line["energy"] = number_json(entry.energy)
    return line


def offer_line(block: Block, i: int, d: int) -> Line:
    """What round i offered. Its contexts or actions have dimension d."""
    own = slice(block.starts.item(i), block.starts.item(i + 1))
    positions, rows = block.positions[own].tolist(), block.rows[own].tolist()
    if block.arms is None:
        line: Line = {"actions": [_listed(block.vectors[row]) for row in rows]}
        keys = list(map(str, positions))
    else:
        keys = [block.arms.keys[k] for k in positions]
        # A choice that was not eligible is learned from, so it needs its vector too.
        chosen = zip(block.choices[i].tolist(), block.chosen_rows[i].tolist(), strict=True)
        by_arm = dict(zip(keys, rows, strict=True)) | {
            block.arms.keys[k]: r for k, r in chosen if k >= 0
        }
        contexts = block.vectors[list(by_arm.values()), :d]
        if (contexts == contexts[0]).all():
            line = {"context": _listed(contexts[0])}
        else:
            line = {"contexts": dict(zip(by_arm, map(_listed, contexts), strict=True))}
        if block.vectors.shape[1] > d:
            line["shared"] = {key: _listed(block.vectors[row, d:]) for key, row in by_arm.items()}
        if len(positions) < len(block.arms):
            line["eligible"] = [block.arms.names[k] for k in positions]
    for name in ("alpha", "offsets"):
        if name in block.by_option and block.by_option[name].present[own].any():
            values, present = block.by_option[name].take(own)
            if name == "alpha" and present.all() and (values == values[0]).all():
                line[name] = number_json(values.item(0))
            else:
                line[name] = {keys[j]: number_json(values.item(j)) for j in np.flatnonzero(present)}
    return line


def input_line(event: Step | Interlude, settings: Settings) -> Line:
    """What was offered, chosen and paid."""
    if isinstance(event, Interlude):
        return entry_line(event.entry)
    line = offer_line(event.block, event.i, settings.dimension or 1)
    names = list(map(event.selection.name, event.choices))
    line["choice"] = names[0] if len(names) == 1 else names
    if any(place.reward is not None for place in event.slate):
        line["reward"] = _one_or_list([place.reward for place in event.slate])
    elif event.id is not None:
        line["id"] = event.id
    if any(place.weight != 1 for place in event.slate):
        line["weight"] = _one_or_list([place.weight for place in event.slate])
    return line


def _is_the_references(step: Step, settings: Settings) -> bool:
    """Whether each place of the slate went to an option that the tie rule allows."""
    left = list(step.selection.options)
    for place, choice in enumerate(step.choices):
        if choice not in left:
            return False
        best = step.selection.best_of(left) if place else step.selection.best
        if choice not in (best if settings.ties == "any" else [winner(best, settings.ties)]):
            return False
        left.remove(choice)
    return True


def exact_line(
    event: Step | Interlude, settings: Settings, places: int, with_fractions: bool
) -> Line:
    """The same, with the reference's values correctly rounded, and their rational parts in full."""
    line = input_line(event, settings)
    if isinstance(event, Interlude):
        return line
    selection = event.selection

    def each(values: Any, text: Callable[[Any], str]) -> Any:
        if isinstance(values, dict):
            return {str(arm): text(value) for arm, value in values.items()}
        return [text(value) for value in values]

    def digits(x: Any) -> str:
        return f"{Real.of(x):.{places}f}"

    if event.forced or not _is_the_references(event, settings):
        line["forced"] = True
    predicted = selection.predicted if with_fractions else None  # one solve for all the options
    line["scores"] = each(selection.scores, digits)
    if with_fractions:
        line["predicted"] = each(predicted, digits)
        line["bonus"] = each(selection.bonus, digits)
        if (rho := selection.rho) is not None:
            line |= {"rho": digits(rho), "beta": digits(selection.beta)}
        line["exact"] = {
            "predicted": each(predicted, fraction_text),
            "variance": each(selection.variance, fraction_text),
        }
    return line
