"""A problem, or one round of a log, played as `run` plays it and written down."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from exact_linucb.events.arms import Arm
from exact_linucb.events.block import Block
from exact_linucb.events.kinds import EVERY_MODEL, NO_CHOICE, Change, Restore, Scale
from exact_linucb.events.replay import apply
from exact_linucb.logs.jsonl import Chunk, Items, RecordReader
from exact_linucb.logs.running import play_blocks
from exact_linucb.logs.steps import Step
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.selection import offer_of
from exact_linucb.reals.arrays import exact_array, fractions
from exact_linucb.reals.real import Real
from exact_linucb.ridge.models import Models
from exact_linucb.textbook.elimination import Elimination, elimination
from exact_linucb.textbook.problem import Problem, read_problem
from exact_linucb.textbook.problem_rounds import GivenRound
from exact_linucb.textbook.scoring import scoring
from exact_linucb.textbook.sheets import Fields, Sheet
from exact_linucb.textbook.solution import (
    Derivation,
    PaidOption,
    Solution,
    WorkedRound,
    WorkedState,
    WorkedUpdate,
)


class StateHistory:
    """Takes some models through a policy's events one at a time, and keeps every state."""

    def __init__(
        self,
        policy: LinUCB,
        models: Models,
        arms: Mapping[int, Arm | None],
        roots: Mapping[str, Real],
        given: Mapping[int, Sequence[str]],
        costly: bool = False,
    ) -> None:
        """`arms` has the models to follow, each with its arm. `models` is theirs to change."""
        self._policy, self._models, self._roots = policy, models, roots
        self.states = {
            k: WorkedState(models[k], policy, roots, arm, given=given.get(k, ()), costly=costly)
            for k, arm in arms.items()
        }

    def update(self, step: Step, names: Sequence[Arm | None]) -> WorkedUpdate | None:
        """What came of a round whose choices have these names. None if it was paid nothing."""
        missing, payments = self._policy.lowering.rewards.missing, []
        for name, (model, action, reward, weight) in zip(names, step.slate, strict=True):
            if (paid := missing if reward is None else reward) is not None:
                vector = list(fractions(action))
                payments.append(PaidOption(name, model, vector, Fraction(paid), Fraction(weight)))
        changed = self._follow(step.changes)
        return WorkedUpdate(payments, changed, self.states) if payments else None

    def _follow(self, changes: Iterable[Change]) -> list[WorkedState]:
        self.states, changed = dict(self.states), []
        for event in changes:
            assert not isinstance(event, Restore)  # a round gives none
            concerned = [k for k in self.states if event.model in (k, EVERY_MODEL)]
            if concerned:
                apply(event, self._models, self._models.d)
            for k in concerned:
                before = self.states[k]
                if isinstance(event, Scale) and not event.with_lambda and before.fresh:
                    continue  # it has nothing to forget
                origin = Derivation(before, event)
                self.states[k] = WorkedState(
                    self._models[k],
                    self._policy,
                    self._roots,
                    before.arm,
                    origin,
                    costly=before.costly,
                )
                changed.append(self.states[k])
        return changed


def work(sheet: Sheet) -> Solution | Elimination:
    """Work the problem on a sheet, with every option of every round."""
    problem = read_problem(sheet)
    if not isinstance(problem, Problem):
        return elimination(problem)
    player = _Player(problem)
    start, updates, rounds = player.history.states, [], []
    for given in problem.updates:
        with sheet.at(*given.path):
            updates.append(player.learn(given))
    for number, given in enumerate(problem.rounds, start=1):
        with sheet.at(*given.path):
            rounds.append(player.play(given, number))
    return Solution(problem.settings, problem.roots, start, updates, rounds, player.history.states)


class _Player:
    """A problem's policy, from its given state on."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._policy = problem, problem.settings.policy()
        arms: dict[int, Arm | None] = {0: None}
        if problem.settings.algorithm == "disjoint":
            arms = dict(enumerate(problem.settings.arms or ()))
        for k, (V, b, _) in problem.start.items():
            self._policy.follow([Restore(k, exact_array(V, 2, "V"), exact_array(b, 1, "b"))])
        given = {k: start.keys for k, start in problem.start.items()}
        models = self._policy.models.copy()
        self.history = StateHistory(self._policy, models, arms, problem.roots, given)

    def _block(self, record: Fields) -> Block:
        chunk = Chunk(Items(0, [record]), self._policy.lowering.arms)
        (block,) = RecordReader(self._problem.settings).blocks(chunk)
        return block

    def _step(self, record: Fields) -> Step:
        (step,) = play_blocks(self._policy, [self._block(record)])
        assert isinstance(step, Step)
        return step

    def learn(self, given: GivenRound) -> WorkedUpdate:
        name = given.record["choice"] if self._problem.settings.arms else None
        update = self.history.update(self._step(given.record), given.names or [name])
        assert update  # it has a reward
        return update

    def play(self, given: GivenRound, number: int) -> WorkedRound:
        """The choice is made here and then handed to the policy, which knows of no square roots."""
        settings, roots = self._problem.settings, self._problem.roots
        block = self._block(given.record)
        selection = self._policy.consider(offer_of(self._policy.lowering.options(block), 0))
        steps = scoring(selection, settings, selection.options, roots=roots, names=given.names)
        position = block.choices.item(0, 0)
        if position == NO_CHOICE:
            position = steps.winner.position
        states = self.history.states
        step = self._step(given.record | {"choice": selection.name(position)})
        name = given.names[position] if given.names else selection.name(position)
        update = self.history.update(step, [name if settings.arms or given.names else None])
        return WorkedRound(number, states, steps, [name], update)
