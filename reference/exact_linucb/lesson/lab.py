"""The laboratory: the eight-step trace, and the controllers side by side in a world.

Each result is plain data, the same that is stored in vectors/lesson/.
"""

import copy
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any, Protocol

from exact_linucb.errors import InputError, quoted
from exact_linucb.kernel.linear import ZERO
from exact_linucb.lesson import script
from exact_linucb.lesson.contract import Candidate, Decision, Outcome, State, stable_best
from exact_linucb.lesson.controllers import NAMES, make_controller
from exact_linucb.lesson.records import Record
from exact_linucb.lesson.worlds import PLACES, Offer, World, make_world
from exact_linucb.policies.widths import admitted
from exact_linucb.reals.reading import Number, rational
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import exact_text, fraction_text, to_places

VERSION = 1
TRACE, COMPARISON = "exact-linucb-trace", "exact-linucb-comparison"

Artifact = dict[str, Any]  # JSON, as docs/lesson.md describes it
Row = dict[str, Any]  # one step of an artifact


class Player(Protocol):
    """What the laboratory needs of a controller."""

    def select(self, state: State, candidates: list[Candidate], /) -> Decision | None: ...

    def observe(self, outcome: Outcome, /) -> Mapping[str, object]: ...


Players = Player | Iterable[Player] | Mapping[str, Player]


def experiment(
    world: str | None,
    seed: int | None,
    steps: int | None,
    drift_at: int | None,
    alpha: Number,
    controllers: Players,
) -> Artifact:
    """The comparison in a world or, with no world, the eight-step trace."""
    width, own = admitted(alpha, "alpha"), _by_name(controllers)
    if world is not None:
        return _comparison(make_world(world, seed, steps, drift_at), width, own)
    if (seed, steps, drift_at) != (None, None, None):
        raise InputError("the eight-step trace is scripted: a seed, length or drift needs a world")
    return _trace(width, own)


def _by_name(controllers: Players) -> dict[str, Player]:
    """Copies of a user's controllers, so that an experiment can be repeated with the same ones."""
    named: list[tuple[object, Player]]
    if isinstance(controllers, Mapping):
        named = list(controllers.items())
    else:
        listed = controllers if isinstance(controllers, Iterable) else [controllers]
        named = [(getattr(x, "name", type(x).__name__), x) for x in listed]
    players: dict[str, Player] = {}
    for given, controller in named:
        has_methods = hasattr(controller, "select") and hasattr(controller, "observe")
        if isinstance(controller, type) or not has_methods:
            problem = f"{quoted(controller)} is not an object with select and observe"
            raise InputError(problem, "controllers")
        name = f"your {given}" if given in NAMES else str(given)
        if name in players:
            raise InputError(f"two are called {quoted(given)}: pass a dict by name", "controllers")
        players[name] = copy.deepcopy(controller)
    return players


def _digits(x: Number) -> str:
    rounded = x.to_places(PLACES) if isinstance(x, Real) else to_places(rational(x), PLACES)
    return f"{rounded:f}"


def _play(controller: Player, offers: Iterable[Offer], lag: int, attribute: bool) -> list[Row]:
    """One row a step. Rewards that are on their way at the end still count, and are delivered.

    With `attribute`, each row has the controller's answer to its outcome.
    """
    rows, total = [], ZERO
    due: deque[tuple[Row, Outcome]] = deque()

    def deliver() -> None:
        row, outcome = due.popleft()
        answer = controller.observe(outcome)
        if not isinstance(answer, Mapping) or "applied" not in answer:
            raise InputError("observe must return a dict with `applied`", "controllers")
        row["learning_applied"] = bool(answer["applied"])
        if attribute:
            row["attribution"] = _attribution(outcome, row, answer)

    for state, candidates, rewards in offers:
        decision = controller.select(state, list(candidates))
        offered = {(candidate.candidate_id, candidate.family) for candidate in candidates}
        if (
            not isinstance(decision, Decision)
            or (decision.candidate_id, decision.family) not in offered
        ):
            problem = f"at step {state.step}, select gave no Decision for one of the candidates"
            raise InputError(problem, "controllers")
        reward = rewards[decision.family]
        total += reward
        rows.append(_row(state, decision, reward, total))
        address = decision.decision_id, decision.candidate_id, state.run_id
        due.append((rows[-1], Outcome(*address, "clean", reward)))
        if len(due) == lag:
            deliver()
    while due:
        deliver()
    return rows


def _attribution(outcome: Outcome, row: Row, answer: Mapping[str, object]) -> dict[str, object]:
    """Which decision an outcome went to, and what was credited or why nothing was."""
    record = {"decision_id": outcome.decision_id, "applied": row["learning_applied"]}
    if answer["applied"]:
        family = str(answer.get("family", row["chosen_family"]))
        return record | {
            "family": family,
            "reward": _digits(answer.get("reward", outcome.feedback)),
        }
    return record | {"reason": str(answer.get("reason", ""))}


def _row(state: State, decision: Decision, reward: Fraction, total: Fraction) -> Row:
    row: Row = {"step": state.step, "chosen_family": decision.family}
    row["chosen_candidate"] = decision.candidate_id
    row |= {"reward": _digits(reward), "cumulative_reward": _digits(total)}
    by_family = decision.scores.get("by_family", {})
    # Another controller's scores may have any form. Only those of LinUCB's own are recorded.
    if by_family and all(isinstance(parts, Record) for parts in by_family.values()):
        row["x"] = [exact_text(x_i) for x_i in state.vector()]
        row["scores"] = {
            family: {name: _digits(parts[name]) for name in parts}
            for family, parts in by_family.items()
        }
    return row


def _scripted() -> Iterator[Offer]:
    candidates = [Candidate(family, family) for family in script.FAMILIES]
    for step, signal in enumerate(script.SIGNALS):
        state = State("eight-steps", step, {"bias": 1, "signal": signal}, "toy-v1")
        yield Offer(state, candidates, {f: Fraction(r) for f, r in script.payouts(signal).items()})


def _trace(alpha: Fraction, own: Mapping[str, Player]) -> Artifact:
    linucb, controllers = make_controller("linucb", learn=True, alpha=alpha), {}
    for name, controller in {"linucb": linucb, **own}.items():
        rows = _play(controller, _scripted(), lag=1, attribute=True)
        controllers[name] = {"total_reward": rows[-1]["cumulative_reward"], "trace": rows}
    return {
        "format": TRACE,
        "version": VERSION,
        "alpha": fraction_text(alpha),
        "controllers": controllers,
        "families": linucb.snapshot()["families"],
    }


def _comparison(world: World, alpha: Fraction, own: Mapping[str, Player]) -> Artifact:
    offers = list(world.episode())
    fixed = {f: list(accumulate(offer.rewards[f] for offer in offers)) for f in offers[0].rewards}
    best = stable_best(fixed, score_of=lambda family: fixed[family][-1], tiebreak_of=str)
    assert best
    built_in = {name: make_controller(name, learn=True, alpha=alpha) for name in NAMES}
    controllers = {}
    for name, controller in {**built_in, **own}.items():
        rows = _play(controller, offers, world.lag, attribute=name in own)
        total = rows[-1]["cumulative_reward"]  # exact: no reward has more places than are printed
        regret = _digits(fixed[best][-1] - Fraction(total))
        controllers[name] = {"total_reward": total, "regret": regret, "trace": rows}
    return {
        "format": COMPARISON,
        "version": VERSION,
        "world": world.name,
        "seed": world.seed,
        "steps": world.steps,
        "drift_at": world.drift_at,
        "lag": world.lag,
        "alpha": fraction_text(alpha),
        "controllers": controllers,
        "best_fixed_family": {
            "family": best,
            "total_reward": _digits(fixed[best][-1]),
            "cumulative_reward": [_digits(total) for total in fixed[best]],
        },
    }
