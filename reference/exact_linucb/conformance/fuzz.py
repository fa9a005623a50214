"""Searching for a case that a port gets wrong, and shrinking it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

import hypothesis
import msgspec
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import Flaky, Unsatisfiable

from exact_linucb import limits
from exact_linucb.conformance import strategies
from exact_linucb.conformance.case import BASE_ALGORITHMS, Case
from exact_linucb.conformance.check import cases_for, check, selected
from exact_linucb.conformance.dialogue import Attempt, attempt, excusing_instability
from exact_linucb.conformance.moves import VARIANTS, Scope
from exact_linucb.conformance.outcome import Conformance
from exact_linucb.conformance.protocol import Port
from exact_linucb.conformance.script import Script
from exact_linucb.conformance.terms import Terms, fixed_script
from exact_linucb.reals.reading import whole_number

# Shrinking is bounded by a count and not by the clock, so that a seed gives one result.
_SHRINK_BUDGET = 200
_COST_OF_RESTART = 20  # of that budget, if the port has to be started again


class _FoundError(Exception):
    """Tells Hypothesis that an example fails."""


class _StopSearch(BaseException):
    """Ends the search. Hypothesis would take an Exception for one more failure."""


@contextmanager
def leaving_no_files() -> Iterator[None]:
    """Hypothesis keeps caches in the working directory, even with no database."""
    with TemporaryDirectory() as folder:
        set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            set_hypothesis_home_dir(None)


def fuzz(
    port: Port,
    terms: Terms,
    *,
    seed: int = 0,
    examples: int = 200,
    harsh: bool = False,
    progress: Callable[[int], None] | None = None,
) -> Conformance:
    """The outcome's trials are the examples that were tried, and last the shrunk failure."""
    examples = whole_number(examples, "examples", 1, limits.EXAMPLES)

    # The port's replies to `start` say which variants are worth drawing.
    supports: list[object] = []
    for algorithm in terms.algorithms or BASE_ALGORITHMS:
        trial = attempt(port, _settings_alone(fixed_script(algorithm, 1, {}, terms.fixed)), terms)
        if trial.timed_out:
            return Conformance([trial])
        supports += trial.supports
    scope = Scope.of(terms, [name for name in VARIANTS if name in supports], harsh)

    search = _Search(port, terms, harsh, progress)
    _run_hypothesis(search, scope, seed, examples)
    search.drop_needless_steps()
    outcome = Conformance([*search.trials, search.failure] if search.failure else search.trials)
    if outcome.smallest and not outcome.smallest.timed_out:
        # Many faults fit one tiny failure. The golden vectors tell them apart.
        vectors = selected(cases_for(terms), algorithms=terms.algorithms, float32=terms.is_float32)
        outcome.evidence = [outcome.smallest, *check(port, vectors, terms).trials]
    return outcome


def _settings_alone(script: Script) -> Case:
    return script.case("fuzz/start", "The settings alone.")


def _run_hypothesis(search: "_Search", scope: Scope, seed: int, examples: int) -> None:
    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=examples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(st.data())
    def agrees(data: st.DataObject) -> None:
        try:
            script = data.draw(strategies.scripts(scope))
            search.run(_settings_alone(script))  # a refusal is cheap before the steps are drawn
            search.run(data.draw(strategies.steps_for(script, scope)))
        except SystemExit as request:  # as on SIGTERM; Hypothesis would shrink it
            raise _StopSearch from request

    # A port that breaks ties at random is flaky, and what it once got wrong still counts.
    try:
        with suppress(_FoundError, Flaky, Unsatisfiable):
            agrees()
    except _StopSearch as end:
        if end.__cause__:
            raise end.__cause__ from None


class _Search:
    """`run` is Hypothesis's test, and keeps the smallest failure that it sees."""

    def __init__(
        self, port: Port, terms: Terms, harsh: bool, progress: Callable[[int], None] | None
    ) -> None:
        self._port, self._terms, self._harsh, self._progress = port, terms, harsh, progress
        self.trials: list[Attempt] = []
        self.failure: Attempt | None = None
        self._budget = _SHRINK_BUDGET

    def run(self, case: Case) -> None:
        if self._budget <= 0:
            raise _StopSearch
        trial = self._attempt(case)
        if trial.timed_out:  # asking again would cost another timeout
            raise _StopSearch
        if trial.status in ("failed", "broken"):
            raise _FoundError
        if not self.failure and (case.steps or trial.status == "unsupported"):
            self.trials.append(trial)
            if self._progress:
                self._progress(len(self.trials))
        hypothesis.assume(trial.status == "passed")

    def drop_needless_steps(self) -> None:
        """Try the failure without each of its steps. Hypothesis drops only whole moves."""
        if not self.failure or self.failure.timed_out:
            return
        self._budget = _SHRINK_BUDGET
        for i in reversed(range(len(self.failure.case.steps))):
            case = self.failure.case
            fewer = msgspec.structs.replace(case, steps=case.steps[:i] + case.steps[i + 1 :])
            if self._attempt(fewer).timed_out or self._budget <= 0:
                return

    def _attempt(self, case: Case) -> Attempt:
        trial = attempt(self._port, case, self._terms)
        if not self._harsh:
            trial = excusing_instability(trial)
        if self.failure and trial.error:
            self._budget -= _COST_OF_RESTART
        elif self.failure and case.steps:
            self._budget -= 1
        if trial.status in ("failed", "broken"):
            self.failure = min(trial, self.failure or trial, key=_size)
        return trial


def _size(trial: Attempt) -> tuple[bool, int, int]:
    """Smaller is a better report. Wrong arithmetic says more than a crash."""
    lines = len(trial.reproducer or trial.sent)
    return trial.status == "broken", lines, trial.case.settings["dimension"]
