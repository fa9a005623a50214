"""A port's requests and replies, written down as a log that the audit can judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from exact_linucb.conformance.case import (
    Arm,
    Choose,
    Message,
    Observation,
    Step,
    UpdateMany,
    observations,
)
from exact_linucb.conformance.protocol import OPTION_VALUES, REPORTED

Log = list[Message]


class Exchange(NamedTuple):
    """A step that was sent once, and its reply. `number` counts the requests, from 1."""

    number: int
    step: Step
    reply: Message


@dataclass
class Transcript:
    """`exchanges` has the request behind each choice, by the number of its line in the log."""

    log: Log
    exchanges: dict[int, Exchange] = field(default_factory=dict)


def transcript_of(settings: Message, exchanges: Sequence[Exchange]) -> Transcript:
    """The log of a port that was started with these settings."""
    # A batch is discounted once. Only then must the log say where each batch ends.
    has_bulk = any(isinstance(exchange.step, UpdateMany) for exchange in exchanges)
    marks_batches = has_bulk and "discount" in settings
    transcript = Transcript([settings | {"batch": "manual"} if marks_batches else settings])
    log = transcript.log
    for exchange in exchanges:
        if isinstance(exchange.step, Choose):
            log.append(decision_line(settings, exchange.step, exchange.reply))
            transcript.exchanges[len(log)] = exchange
        for seen in observations(exchange.step):
            _add_reward(log, seen)
        if marks_batches and observations(exchange.step):
            log.append({"event": "publish"})
    return transcript


def decision_line(settings: Message, step: Choose, reply: Message) -> Message:
    """The round that a port was offered, with what it said."""
    said = {name: reply[name] for name in ("choice", *REPORTED) if reply.get(name) is not None}
    if step.eligible is None:
        return {"actions": step.actions, **said}
    line: Message = {}
    if step.context is not None:
        line["context"] = step.context
    if step.contexts is not None:
        line["contexts"] = _by_arm(step.eligible, step.contexts)
    if step.shared is not None:
        line["shared"] = _by_arm(step.eligible, step.shared)
    if step.eligible != settings["arms"]:
        line["eligible"] = step.eligible
        # A reply's list may follow `eligible`, but a log's list covers all the arms.
        for name in OPTION_VALUES:
            values = said.get(name)
            if isinstance(values, list) and len(values) == len(step.eligible):
                said[name] = _by_arm(step.eligible, values)
    return line | said


def _by_arm(arms: Sequence[Arm], values: Sequence[object]) -> Message:
    return dict(zip(map(str, arms), values, strict=True))


def _add_reward(log: Log, seen: Observation) -> None:
    """Log it as the reward of the last decision if it is that, and else as a forced round."""
    payment: Message = {"reward": seen.reward}
    if seen.weight is not None:
        payment["weight"] = seen.weight
    if _pays_for(log[-1], seen):
        log[-1] |= payment
        return
    if seen.choice is None:
        line: Message = {"actions": [seen.action], "choice": 0}
    elif seen.shared is None:
        line = {"context": seen.context, "choice": seen.choice}
    else:
        arm = [seen.choice]
        line = {"contexts": _by_arm(arm, [seen.context]), "shared": _by_arm(arm, [seen.shared])}
        line |= {"eligible": arm, "choice": seen.choice}
    log.append(line | payment | {"forced": True})


def _pays_for(line: Message, seen: Observation) -> bool:
    """Whether the line is an unpaid decision for the very option that was observed."""
    if "reward" in line or "choice" not in line:
        return False
    if isinstance(actions := line.get("actions"), list):
        return (line["choice"], seen.action) in list(enumerate(actions))
    contexts, shared = line.get("contexts"), line.get("shared")
    x = contexts.get(str(seen.choice)) if isinstance(contexts, dict) else line["context"]
    z = shared.get(str(seen.choice)) if isinstance(shared, dict) else None
    return (line["choice"], x, z) == (seen.choice, seen.context, seen.shared)


def self_contained(log: Log) -> Log:
    """The log with a setting for its unpaid decisions, if an audit might ask what they mean."""
    decisions = [line for line in log[1:] if "choice" in line and "forced" not in line]
    if {"reward" in line for line in decisions} == {True, False}:
        return [log[0] | {"missing_reward": "skip"}, *log[1:]]
    return log


def without_repeats(log: Log) -> Log:
    """The log without each unpaid decision that is the very same as the line before it."""
    return [log[0], *(line for last, line in pairwise(log) if line != last or "reward" in line)]


def choices_alone(log: Log) -> Log:
    """The log without its reported values."""
    return [{name: x for name, x in line.items() if name not in REPORTED} for line in log]
