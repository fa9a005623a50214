"""Playing a scenario with the reference."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from exact_linucb import limits
from exact_linucb.errors import InputError
from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.events.kinds import NO_CHOICE, Options
from exact_linucb.events.rewards import Played
from exact_linucb.logs.log import Log, open_log
from exact_linucb.logs.steps import Interlude, Step
from exact_linucb.logs.writing import exact_line, settings_line
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.selection import offer_of
from exact_linucb.reals.arrays import Exact
from exact_linucb.reals.reading import whole_number

LOG_PLACES = 20


def play(scenario: Log, literal: bool = False) -> Iterator[Step | Interlude]:
    """Its lines, as played. A round that names a choice is followed."""
    blocks = scenario.blocks()
    first = next(blocks, None)
    if first is None:
        raise InputError("there are no rounds to play")
    return play_blocks(scenario.settings.policy(literal), chain([first], blocks))


def play_blocks(policy: LinUCB, blocks: Iterable[Block]) -> Iterator[Step | Interlude]:
    """Each line is yielded once the policy has followed all the events that it gives."""
    for block in blocks:
        options = None
        for entry in block.in_order():
            if isinstance(entry, Payment | Notice):
                changes = policy.lowering.follow(entry)
                policy.follow(changes)
                yield Interlude(entry, changes)
            else:
                # The arms are those of the block's rounds only after the lines that open it.
                options = policy.lowering.options(block) if options is None else options
                yield _play_round(policy, block, options, entry)


def _play_round(policy: LinUCB, block: Block, options: Options, i: int) -> Step:
    lowering, line = policy.lowering, block.places.lines.item(i)
    selection = policy.consider(offer_of(options, i))
    choices = [k for k in block.choices[i].tolist() if k != NO_CHOICE]
    rows = block.chosen_rows[i, : len(choices)]
    values, present = block.rewards.take(np.array([i]))
    rewards = [
        x if given else None for x, given in zip(values[0].tolist(), present[0], strict=True)
    ]
    if not choices:
        choices = [selection.index]
        j = block.starts.item(i) + selection.options.index(selection.index)
        rows, rewards = block.rows[j : j + 1], [_reward(block, i, j, rewards[0])]
    positions = np.array(choices)
    vectors, rows = lowering.model_vectors(block.vectors[rows], np.arange(len(rows)), positions)
    places = (
        lowering.models_of(positions).tolist(),
        vectors[rows],
        rewards,
        block.weights[i].tolist(),
    )
    slate = list(map(Played, *places))
    name = None if block.places.ids is None else block.places.ids[i]
    changes = lowering.decided(slate, bool(block.forced[i]), name, line)
    policy.follow(changes)
    return Step(lowering.rounds, block, i, selection, choices, slate, changes)


def _reward(block: Block, i: int, j: int, given: Exact | None) -> Exact | None:
    """What option j pays in round i, where the reference makes the choice."""
    listed = block.by_option.get("rewards")
    if given is not None or listed is None:
        return given
    if listed.present[j]:
        reward: Exact = listed.values.item(j)
        return reward
    if listed.present[block.starts[i] : block.starts[i + 1]].any():
        problem = "has none for the option that is chosen"
        raise InputError(problem, "rewards", block.places.lines.item(i))
    return None


def run(
    scenario: Any, *, digits: int = LOG_PLACES, literal: bool = False, **settings: Any
) -> list[dict[str, Any]]:
    """Play a scenario, given as `audit` takes a log. The result is a log, settings first."""
    places = whole_number(digits, "digits", 0, limits.PRINTED_DIGITS)
    with open_log(scenario, "exact", settings) as log:
        lines = [exact_line(event, log.settings, places, True) for event in play(log, literal)]
        return [settings_line(log.settings, places), *lines]
