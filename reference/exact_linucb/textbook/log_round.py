"""One round of a log, worked from the state that the rounds before it lead to."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import Any

from exact_linucb.errors import InputError, counted
from exact_linucb.events.arms import Arm
from exact_linucb.events.block import Block
from exact_linucb.events.replay import replay_all
from exact_linucb.logs.log import Log, open_log
from exact_linucb.logs.running import play_blocks
from exact_linucb.logs.steps import Step
from exact_linucb.policies.core import LinUCB
from exact_linucb.reals.reading import Number, whole_number
from exact_linucb.ridge.models import Models
from exact_linucb.textbook.scoring import is_costly, scoring
from exact_linucb.textbook.solution import Solution, WorkedRound
from exact_linucb.textbook.working import StateHistory


def work_log(
    source: object, round: Number, flags: Mapping[str, object], **reading: Any
) -> Solution:
    """The log is read as `audit` reads it, so that this is the round that `audit` judged."""
    number = whole_number(round, "round", 1, 2**53)
    with open_log(source, "float64", flags, **reading) as log:
        policy, block = _policy_before(log, number)
        step, models = _play_until(policy, block, number)
    selection, lowering = step.selection, policy.lowering
    settings = replace(log.settings, arms=lowering.arms.names if lowering.arms else None)
    steps = scoring(selection, settings, step.choices, rounds=number)

    played = list(map(selection.name, step.choices))
    arms: dict[int, Arm | None] = {0: None}
    if settings.algorithm == "disjoint":
        positions = {*(option.position for option in steps.options), *step.choices}
        arms = {lowering.models.item(k): selection.name(k) for k in sorted(positions)}
    costly = is_costly(settings, models.d, number)
    history = StateHistory(policy, models, arms, roots={}, given={}, costly=costly)
    before = history.states
    update = history.update(step, played if settings.arms else [None] * len(played))
    worked = WorkedRound(number, before, steps, played, update, _logged(step), step.forced)
    return Solution(settings, {}, before, [], [worked], history.states, log.name)


def _policy_before(log: Log, number: int) -> tuple[LinUCB, Block]:
    """The block that holds a round, and a policy that has followed all the blocks before it."""
    blocks = log.blocks()
    if (first := next(blocks, None)) is None:
        raise InputError(f"there is no round {number:,}: the log has no rounds")
    policy = log.settings.policy()
    for block in chain([first], blocks):
        if policy.lowering.rounds + len(block) >= number:
            return policy, block
        if log.settings.discount:
            # Playing keeps the policy's enclosures up to date. Starting them afresh would need the
            # exact sums, which grow with every discount.
            deque(play_blocks(policy, [block]), maxlen=0)
            continue
        events = policy.lowering.events(block)
        policy.follow([])  # a hybrid model widens here if the block has added an arm
        replay_all(events, policy.models)
    rounds = counted(policy.lowering.rounds, "round")
    raise InputError(f"there is no round {number:,}: the log has {rounds}")


def _play_until(policy: LinUCB, block: Block, number: int) -> tuple[Step, Models]:
    """A round of this block as it is played, and the models as they stood just before."""
    models = policy.models.copy()
    for line in play_blocks(policy, [block]):
        if isinstance(line, Step) and line.number == number:
            return line, models
        if policy.lowering.rounds == number - 1:
            models = policy.models.copy()
    raise AssertionError("the block holds the round")


def _logged(step: Step) -> dict[int, Fraction | float]:
    """The scores that the log reports for a round, by position."""
    block = step.block
    if (scores := block.by_option.get("scores")) is None:
        return {}
    options = range(block.starts.item(step.i), block.starts.item(step.i + 1))
    return {block.positions.item(j): scores.values.item(j) for j in options if scores.present[j]}
