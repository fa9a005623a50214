"""The one place where a variant of LinUCB becomes the four kinds of event.

| Variant            | Becomes                                                         |
| disjoint           | A model for each arm                                            |
| shared             | One model, which scores each action                             |
| hybrid             | One model over (z, 0, ..., x, ..., 0), with a place for each arm |
| intercept          | One more feature, always 1                                      |
| late rewards       | A Learn where the reward arrives                                |
| batch, discount    | Learns that wait, with a Scale before them                      |
| window             | A second Learn, with the opposite weight                        |
| reset, add, remove | A Restore of the untrained state                                |

events/timing.py places the Learns of a log whose rewards are ordered by their times.
"""

import copy
from fractions import Fraction

import numpy as np

from exact_linucb.errors import InputError
from exact_linucb.events.arms import Arms
from exact_linucb.events.block import Block, Notice, Payment
from exact_linucb.events.kinds import (
    DECIDE,
    EVERY_MODEL,
    LEARN,
    NO_CHOICE,
    REPORTED,
    SCALE,
    Change,
    Decisions,
    Events,
    Learn,
    Learns,
    Options,
    Restore,
    Scale,
    spread,
)
from exact_linucb.events.rewards import Played, Rewards, Waiting
from exact_linucb.events.schedule import Schedule
from exact_linucb.events.variant import Variant
from exact_linucb.reals.arrays import Array, Column, Exact, Indices, filled, joined, zeros


class Lowering:
    """Follows one log or policy. `models` has the model of each arm, by position."""

    def __init__(
        self, variant: Variant, arms: Arms | None, alpha: Exact, missing_reward: Exact | None = None
    ) -> None:
        self.variant, self.arms, self.alpha = variant, arms, alpha
        self.schedule, self.rewards = Schedule(variant), Rewards(missing_reward)
        self.rounds = 0
        count = 1 if arms is None else len(arms)
        variant.check_size(count)
        self.models = np.arange(count) if variant.algorithm == "disjoint" else np.zeros(count, int)
        self.model_count = int(self.models.max()) + 1  # a number is never used twice

    def copy(self) -> "Lowering":
        other = copy.copy(self)
        other.schedule, other.rewards = self.schedule.copy(), copy.deepcopy(self.rewards)
        return other

    @property
    def dimension(self) -> int:
        """That of the models. A hybrid model grows when an arm is added."""
        return self.variant.model_dimension(len(self.models))

    def models_of(self, positions: Indices) -> Indices:
        """The models that score the options at these positions."""
        return np.zeros_like(positions) if self.arms is None else self.models[positions]

    def model_vectors(
        self, vectors: Array, rows: Indices, positions: Indices
    ) -> tuple[Array, Indices]:
        """What the models see of the options at these positions, and each option's row in that."""
        d = self.variant.dimension
        if self.variant.intercept:
            ones = filled((len(vectors), 1), 1.0)
            vectors = joined([vectors[:, :d], ones, vectors[:, d:]], axis=1)
            d += 1
        if self.variant.algorithm != "hybrid":
            return vectors, rows
        k, options = self.variant.shared_dimension, np.arange(len(rows))
        blocks = zeros((len(rows), self.dimension), vectors)
        blocks[:, :k] = vectors[rows, d:]
        blocks[options[:, None], k + d * positions[:, None] + np.arange(d)] = vectors[rows, :d]
        return blocks, options

    def options(self, block: Block) -> Options:
        """The options of a block's rounds, once the notices that open it have been followed."""
        vectors, rows = self.model_vectors(block.vectors, block.rows, block.positions)
        alphas, offsets = filled(len(rows), self.alpha), filled(len(rows), 0.0)
        if given := block.by_option.get("alpha"):
            alphas = given.otherwise(self.alpha)
        if given := block.by_option.get("offsets"):
            offsets = given.values
        reported = {name: block.by_option[name] for name in REPORTED if name in block.by_option}
        models = self.models_of(block.positions)
        return Options(
            block.starts, block.positions, models, rows, vectors, alphas, offsets, reported
        )

    def _probes(self, block: Block) -> Options | None:
        """A reported theta_i is the prediction for e_i. A reported det goes with e_0."""
        if not block.by_model:
            return None
        d, arms = self.dimension, len(self.models)
        keys = {name: x.rounds * arms + x.positions for name, x in block.by_model.items()}
        pairs = np.unique(np.concatenate(list(keys.values())))  # of a round and an arm
        each = d if "theta" in keys else 1
        rounds, positions = np.divmod(pairs.repeat(each), arms)
        reported = {}
        for name, given in block.by_model.items():
            first = np.searchsorted(pairs, keys[name]) * each
            at = spread(first, np.full(len(first), d)) if name == "theta" else first
            field = "predicted" if name == "theta" else name
            reported[field] = Column.of(given.values.ravel(), at, len(rounds))
        return Options(
            np.searchsorted(rounds, np.arange(len(block) + 1)),
            positions,
            self.models_of(positions),
            np.tile(np.arange(each), len(pairs)),
            np.eye(d),
            filled(len(rounds), self.alpha),
            filled(len(rounds), 0.0),
            reported,
        )

    def decided(
        self, slate: list[Played], forced: bool, name: str | None, line: int
    ) -> list[Change]:
        """The events that directly follow the next decision."""
        updates = self.rewards.decided(Waiting(self.rounds + 1, forced, slate), name, line)
        self.rounds += 1
        return self._scheduled(updates)

    def _scheduled(self, updates: list[Learn]) -> list[Change]:
        return [event for update in updates for event in self.schedule.add(update)]

    def follow(self, entry: Payment | Notice) -> list[Change]:
        """The events of a line that is no round."""
        try:
            if isinstance(entry, Payment):
                return self._scheduled(self.rewards.paid(entry))
            return self._notice(entry)
        except InputError as error:
            raise error.at(line=entry.line) from None

    def _notice(self, notice: Notice) -> list[Change]:
        if notice.event == "publish":
            return self.schedule.publish()
        if notice.arms is not None and self.arms is None:
            raise InputError(f"{self.variant.algorithm} has one model, and no arms", "arm")
        if notice.event != "add" and (notice.event != "discount" or notice.factor != 1):
            self.variant.check_event(notice.event, notice.arms is not None, notice.with_lambda)
        if notice.event in ("add", "remove"):
            return self._change_arms(notice)

        models = [EVERY_MODEL]
        if self.arms is not None and notice.arms is not None:
            positions = {self.arms.position(arm, "arm") for arm in notice.arms}
            models = [self.models.item(position) for position in sorted(positions)]
        if notice.event == "discount":
            factor = Fraction(notice.factor)
            return [Scale(k, factor, notice.with_lambda) for k in models if factor != 1]
        if notice.event == "reset":
            return [Restore(k) for k in models]
        if notice.arms is None:
            if self.variant.algorithm == "disjoint" and len(self.models) > 1:
                raise InputError("is missing: each arm has a model of its own", "arm")
            models = [self.models.item(0)]
        state = notice.V, notice.b, notice.updates, notice.energy
        return [Restore(k, *state, line=notice.line or None) for k in models]

    def _change_arms(self, notice: Notice) -> list[Change]:
        if self.arms is None or not notice.arms:
            raise InputError(f"is missing: `{notice.event}` needs an arm", "arm")
        arm = notice.arms[0]
        if notice.event == "remove":
            position, self.arms = self.arms.position(arm, "arm"), self.arms.removed(arm)
            model, self.models = self.models.item(position), np.delete(self.models, position)
            # A window has yet to take the arm's last updates back.
            return [] if self.variant.window else [Restore(model)]
        self.variant.check_size(len(self.arms) + 1)
        self.arms = self.arms.added(arm)
        if self.variant.algorithm == "hybrid":
            self.models = np.append(self.models, 0)
            return []
        self.models = np.append(self.models, self.model_count)
        self.model_count += 1
        # The discounts of every model so far were not this one's.
        return [Restore(self.models.item(-1))]

    def events(self, block: Block) -> Events:
        """The events of the next block of a log."""
        opening = [entry for rounds, entry in block.between if rounds == 0]
        changes = [event for entry in opening for event in self.follow(entry)]
        numbers = self.rounds + 1 + np.arange(len(block))
        decisions, played = self.decisions(block, numbers), self.played(block, numbers)
        has_ids = block.may_wait and block.places.ids is not None
        may_wait = has_ids and not block.rewards.present.all()
        has_slates = block.choices.shape[1] > 1
        if self.schedule.is_plain and not (has_slates or block.between or may_wait):
            return self._at_once(block, decisions, played)
        return self._in_turn(block, decisions, played, changes, len(opening))

    def decisions(self, block: Block, numbers: Indices) -> Decisions:
        """The Decide events of a block's rounds, which have these numbers."""
        if len(unchosen := np.flatnonzero(block.choices[:, 0] == NO_CHOICE)):
            problem = "is missing: a log has one in every round (`run` plays a scenario)"
            raise block.places.error(problem, "choice", unchosen[0])
        return Decisions(
            numbers,
            block.places,
            None if self.arms is None else self.arms.names,
            self.options(block),
            self._probes(block),
            block.choices,
            block.chosen,
            block.forced,
        )

    def played(self, block: Block, numbers: Indices) -> Learns:
        """An update for each place of each round's slate, whether or not it has a reward."""
        positions = np.maximum(block.choices, 0).ravel()
        vectors, rows = self.model_vectors(block.vectors, block.chosen_rows.ravel(), positions)
        return Learns(
            self.models_of(positions),
            vectors[rows],
            block.rewards.values.ravel(),
            block.weights.ravel(),
            numbers.repeat(block.choices.shape[1]),
        )

    def _at_once(self, block: Block, decisions: Decisions, played: Learns) -> Events:
        """The textbook's case, in which each decision's update directly follows it."""
        paid = block.rewards.present[:, 0]
        if self.rewards.missing is not None:
            played = played._replace(rewards=block.rewards.otherwise(self.rewards.missing)[:, 0])
            paid = np.ones_like(paid)
        self.rewards.count_at_once(
            played.rounds, block.forced, paid, played.rewards, played.weights
        )
        self.rounds += len(block)
        kinds = np.full(len(block) + np.count_nonzero(paid), LEARN)
        kinds[np.arange(len(block)) + paid.cumsum() - paid] = DECIDE
        return Events(kinds, decisions, played if paid.all() else played.take(paid))

    def _in_turn(
        self, block: Block, decisions: Decisions, played: Learns, first: list[Change], done: int
    ) -> Events:
        """Line by line. The block's first `done` lines have given the events `first`."""
        width = block.choices.shape[1]
        rewards = played.rewards.astype(object)
        rewards[~block.rewards.present.ravel()] = None
        columns = played.models.tolist(), played.vectors, rewards, played.weights.tolist()
        places = list(map(Played, *columns))
        lengths = np.count_nonzero(block.choices != NO_CHOICE, axis=1).tolist()
        forced, lines, ids = block.forced.tolist(), block.places.lines.tolist(), block.places.ids
        ids = ids if block.may_wait else None

        stream: list[Change | None] = [*first]
        for entry in list(block.in_order())[done:]:
            if isinstance(entry, int):
                slate = places[entry * width : entry * width + lengths[entry]]
                name = None if ids is None else ids[entry]
                stream += [None, *self.decided(slate, forced[entry], name, lines[entry])]
            else:
                stream += self.follow(entry)
        return self.events_of(stream, decisions)

    def events_of(self, stream: list[Change | None], decisions: Decisions) -> Events:
        """Events that are given one by one. None stands for the next of the decisions."""
        kind_of = {type(None): DECIDE, Learn: LEARN, Scale: SCALE}
        return Events(
            np.array([kind_of[type(x)] for x in stream if type(x) is not Restore], dtype=np.intp),
            decisions,
            Learns.of([x for x in stream if type(x) is Learn], self.dimension),
            [x for x in stream if type(x) is Scale],
            [x for x in stream if type(x) is Restore],
        )
