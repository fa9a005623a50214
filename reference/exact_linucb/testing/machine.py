"""A Hypothesis state machine that drives a port, and audits it after every choice."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Unpack

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from exact_linucb.conformance import moves, strategies
from exact_linucb.conformance.adapter import Make, Policy, PolicyAdapter
from exact_linucb.conformance.case import variants_in
from exact_linucb.conformance.dialogue import Dialogue
from exact_linucb.conformance.moves import Move, Scope
from exact_linucb.conformance.protocol import InProcess, UnsupportedError
from exact_linucb.conformance.script import Script
from exact_linucb.conformance.terms import Declarations, Terms
from exact_linucb.testing.assertions import require_trial


def state_machine(
    make: Make,
    algorithm: str | Sequence[str] | None = None,
    *,
    harsh: bool = False,
    extensions: str | Iterable[str] = (),
    **terms: Unpack[Declarations],
) -> type[RuleBasedStateMachine]:
    """Subclass it to add rules of your own, which may use or replace `self.policy`."""
    declared = Terms.read(algorithm, **terms)
    scope = Scope.of(declared, extensions, harsh)
    declared = replace(declared, algorithms=tuple(scope.algorithms))

    class LinUCBMachine(RuleBasedStateMachine):
        def __init__(self) -> None:
            super().__init__()
            self._adapter = PolicyAdapter(make)

        @property
        def policy(self) -> Policy:
            return self._adapter.policy

        @policy.setter
        def policy(self, policy: Policy) -> None:
            self._adapter.policy = policy

        @initialize(script=strategies.scripts(scope))
        def start(self, script: Script) -> None:
            self._script = script
            case = script.case("machine", "A sequence of moves.", "robust")
            self._dialogue = Dialogue(InProcess(self._adapter), case, declared)
            try:
                self._dialogue.start()
            except UnsupportedError:
                hypothesis.reject()

        def _send(self, move: Move) -> None:
            """Add the move to the script, and send the port its steps."""
            done = len(self._script.steps)
            move()
            steps = self._script.steps[done:]
            hypothesis.assume(moves.in_range(steps))
            try:
                self._dialogue.require(variants_in(self._script.settings, steps))
            except UnsupportedError as why:
                raise AssertionError(f"the test {why}: list it in the port's `supports`") from None
            self._dialogue.put(steps)

        @rule(data=st.data())
        def update(self, data: st.DataObject) -> None:
            self._send(data.draw(moves.updates(self._script, scope)))

        @rule(data=st.data())
        def choose(self, data: st.DataObject) -> None:
            self._send(data.draw(moves.choices(self._script, scope)))
            require_trial(self._dialogue.judge(), harsh)

        @rule(data=st.data())
        def near_tie(self, data: st.DataObject) -> None:
            self._send(data.draw(moves.near_ties(self._script, scope)))
            require_trial(self._dialogue.judge(), harsh)

    LinUCBMachine.TestCase.settings = hypothesis.settings(
        deadline=None,
        max_examples=50,
        stateful_step_count=12,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    return LinUCBMachine
