"""A problem, or one round of a log, played by the one replay loop and written down."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from exact_linucb.errors import InputError, counted
from exact_linucb.events.arms import Arm
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import Restore
from exact_linucb.events.replay import replay_all
from exact_linucb.kernel.linear import Vector
from exact_linucb.logs.log import open_log
from exact_linucb.logs.running import play_blocks
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.steps import Step, textbook_updates
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.model import Model
from exact_linucb.policies.widths import Radius
from exact_linucb.reals.arrays import fractions
from exact_linucb.reals.reading import whole_number
from exact_linucb.textbook.elimination import Elimination, elimination
from exact_linucb.textbook.problem import Problem, read_problem
from exact_linucb.textbook.scoring import RadiusSteps, Scoring, radius_steps, scoring
from exact_linucb.textbook.sheets import Sheet


class State(Model):
    """One model at one moment: that of an arm, or with `arm` None the only one."""

    def __init__(self, policy: LinUCB, k: int, arm: Arm | None, given: bool) -> None:
        super().__init__(policy.models[k])
        self._width, self.arm, self.given = policy.width, arm, given

    @property
    def fresh(self) -> bool:
        return not self.given and not self.updates

    @cached_property
    def elimination(self) -> Elimination:
        return elimination(self.V)

    @cached_property
    def radius(self) -> RadiusSteps | None:
        """That of a round that this state scores."""
        return radius_steps(self._width, self._ridge) if isinstance(self._width, Radius) else None


class Update(NamedTuple):
    action: Vector
    reward: Fraction
    before: State
    after: State


class WorkedRound(NamedTuple):
    """`states` has every model as it scores the round. `played` is a position.

    `logged` has the scores that a log reports, by position.
    """

    number: int
    states: list[State]
    scoring: Scoring
    played: int
    update: Update | None
    logged: Mapping[int, Fraction | float] = {}
    forced: bool = False


class Solution(NamedTuple):
    """The states at the `start`, the updates before the first round, the rounds, and the `end`."""

    settings: Settings
    start: list[State]
    updates: list[Update]
    rounds: list[WorkedRound]
    end: list[State]
    log: str | None = None  # the name of the log, if this is a round of one


def _states(policy: LinUCB, settings: Settings, given: Iterable[int] = ()) -> list[State]:
    arms: Iterable[Arm | None] = settings.arms or [None]
    return [State(policy, k, arm, k in given) for k, arm in enumerate(arms)]


def _played(
    policy: LinUCB, settings: Settings, states: list[State], blocks: list[Block]
) -> Iterator[tuple[Step, list[State], Update | None]]:
    """Each round with the states before it. `states` follows the policy."""
    for event in play_blocks(policy, blocks):
        before, update = list(states), None
        for k, a, X, _, _ in textbook_updates(event, settings, "a worked round"):
            states[k] = State(policy, k, before[k].arm, before[k].given)
            update = Update(list(fractions(a)), Fraction(X), before[k], states[k])
        if isinstance(event, Step):
            yield event, before, update


def work(sheet: Sheet) -> Solution | Elimination:
    """Work the problem on a sheet, with every option of every round."""
    if not isinstance(problem := read_problem(sheet), Problem):
        return elimination(problem)
    settings, policy = problem.settings, problem.settings.policy()
    for k, (V, b) in problem.start.items():
        policy.follow([Restore(k, np.array(V, dtype=object), np.array(b, dtype=object))])
    start = _states(policy, settings, problem.start)
    states, rounds = list(start), list[WorkedRound]()
    updates = [
        update for _, _, update in _played(policy, settings, states, problem.updates) if update
    ]
    for number, round in enumerate(problem.rounds, start=1):
        with sheet.at(*(("rounds", number) if "rounds" in sheet.fields else ())):
            ((step, before, update),) = _played(policy, settings, states, [round])
        steps = scoring(step.selection, settings, step.selection.options)
        rounds.append(WorkedRound(number, before, steps, step.choice, update))
    return Solution(settings, start, updates, rounds, states)


def work_log(source: Any, number: Any, flags: Mapping[str, Any], **reading: Any) -> Solution:
    """One round of a log, read as `audit` reads it, so that it is the round that `audit` judged."""
    number = whole_number(number, "round", 1, 2**53)
    with open_log(source, "float64", flags, **reading) as log:
        policy = log.settings.policy()
        for block in log.blocks():
            if policy.lowering.rounds + len(block) >= number:
                break
            replay_all(policy.lowering.events(block), policy.models)
        else:
            total = counted(policy.lowering.rounds, "round")
            raise InputError(f"there is no round {number:,}: the log has {total}")
        states = _states(policy, log.settings)
        played = _played(policy, log.settings, states, [block])
        step, before, update = next(x for x in played if x[0].number == number)
    steps = scoring(step.selection, log.settings, [step.choice])
    logged = {}
    if scores := block.by_option.get("scores"):
        at = {k: block.starts[step.i] + j for j, k in enumerate(step.selection.options)}
        shown = (option.position for option in steps.options)
        logged = {k: scores.values.item(at[k]) for k in shown if scores.present[at[k]]}
    worked = WorkedRound(number, before, steps, step.choice, update, logged, step.forced)
    return Solution(log.settings, before, [], [worked], states, log.name)
