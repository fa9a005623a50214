"""Whole sets of cases: the golden one, and one from a user's scenario."""

import re
from collections.abc import Iterator
from pathlib import Path

from exact_linucb.conformance.case import Case
from exact_linucb.conformance.golden import (
    basics,
    hard,
    memory,
    names,
    radius,
    scales,
    seeded,
    ties,
    variants,
)
from exact_linucb.conformance.script import Script
from exact_linucb.lesson import script as lesson
from exact_linucb.logs.log import Log, open_log
from exact_linucb.logs.running import play
from exact_linucb.logs.steps import Step, textbook_updates

_TEXTBOOK_SETTINGS = ("arms", "alpha", "lam", "delta", "m2", "noise", "ties")


def golden() -> Iterator[Case]:
    """Every golden case, without its answers."""
    yield from _lesson()
    for theme in (basics, ties, radius, hard, memory, names, scales, variants):
        yield from theme.cases()
    yield from seeded.cases(0, "sweep")


def _lesson() -> Iterator[Case]:
    script = Script("disjoint", 2, alpha=0.5).play([1, 0], [1, 0]).choose([1, 0])
    pins = "0.5, and then 0.5 + 0.353553 = 0.853553."
    yield script.case("lesson/hand-derivation", pins, strict=True)

    with open_log(lesson.scenario()) as scenario:
        pins = "The lesson's trace: fam-b takes over at step 6, counting from 0."
        yield _script_of(scenario).case("lesson/eight-steps", pins, strict=True)


def from_scenario(scenario: Log) -> Case:
    """The case is named after the file."""
    name = re.sub("[^a-z0-9]+", "-", Path(scenario.name).stem.lower())[:100].strip("-")
    return _script_of(scenario).case(f"scenario-{name}", "A scenario, as the reference plays it.")


def _script_of(scenario: Log) -> Script:
    """Its rounds, as `run` plays them. A late reward is an update where it arrives."""
    settings = scenario.settings
    parameters = {name: getattr(settings, name) for name in _TEXTBOOK_SETTINGS}
    given = {name: value for name, value in parameters.items() if value is not None}
    script = Script(settings.algorithm, settings.dimension or 1, **given)
    for event in play(scenario):
        updates = textbook_updates(event, settings, "a case made of a scenario")
        if isinstance(event, Step):
            vectors = event.selection.offer.vectors.tolist()
            offered = [event.selection.name(option) for option in event.selection.options]
            script.choose(vectors[0] if script.arms else vectors, offered)
        for update in updates:
            arm = settings.arms[update.model] if settings.arms else 0
            script.update(update.a.tolist(), update.X, arm)
    return script
