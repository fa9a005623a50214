"""The lines of a scenario, as they were played."""

from typing import NamedTuple

from exact_linucb.errors import InputError
from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.events.kinds import Change, Learn
from exact_linucb.events.rewards import Played
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.selection import Selection
from exact_linucb.reals.arrays import Exact


class Step(NamedTuple):
    """Round i of a block. The selection holds the state from before the reward.

    `choices` are positions: the round's own if it names any, and else the selection's. `slate` has
    what came of each, and `changes` the events that directly followed.
    """

    number: int
    block: Block
    i: int
    selection: Selection
    choices: list[int]
    slate: list[Played]
    changes: list[Change]

    @property
    def choice(self) -> int:
        """The first choice."""
        return self.choices[0]

    @property
    def reward(self) -> Exact | None:
        """What the round's own line says that the first choice paid."""
        return self.slate[0].reward

    @property
    def forced(self) -> bool:
        return bool(self.block.forced[self.i])

    @property
    def id(self) -> str | None:
        ids = self.block.places.ids
        return None if ids is None else ids.item(self.i)


class Interlude(NamedTuple):
    """A line that is no round, and the events that it gave."""

    entry: Payment | Notice
    changes: list[Change]


def textbook_updates(event: Step | Interlude, settings: Settings, purpose: str) -> list[Learn]:
    """A line's updates, for a purpose that covers only LinUCB as the specifications have it."""
    used = [name for name in settings.new_names if name != "missing_reward"]
    if isinstance(event, Step):
        used += event.block.new_names
        used += ["a slate"] if len(event.choices) > 1 else []
    elif isinstance(event.entry, Notice) or event.entry.weights:
        used.append("event" if isinstance(event.entry, Notice) else "weight")
    if used := [name for name in used if name != "score"]:
        raise InputError(f"{purpose} covers textbook LinUCB only, and this uses {used[0]}")
    return [change for change in event.changes if isinstance(change, Learn)]
