"""Cases drawn from a seed: a sweep of dimensions, settings, sizes and lengths."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from random import Random
from typing import NamedTuple, TypeVar

from exact_linucb.conformance.case import BASE_ALGORITHMS, Algorithm, Arm, Case
from exact_linucb.conformance.script import COARSE, FINE, Number, Offer, Parameters, Reward, Script

T = TypeVar("T")


class Sizes(NamedTuple):
    """Of the features, of the rewards, and lambda unless it is to be drawn."""

    features: Fraction | int = 1
    rewards: Fraction | int = 1
    lam: Number | None = None


_DIMENSIONS_AND_OPTIONS = ((1, 4), (2, 5), (3, 3), (5, 2), (8, 12), (16, 3), (32, 2))
_SIZES = {
    "small-features": Sizes(Fraction(1, 1024), 1, 1),
    "small-lambda": Sizes(Fraction(1, 1024), 1, 1e-6),
    "large-features": Sizes(1024, 1, 10**6),
    "small-rewards": Sizes(1, Fraction(1, 4096), 1),
    "large-rewards": Sizes(1, 10**6, 1),
}


class SeededCases:
    """Seeded settings and steps. Call `begin` with a script, which the other methods then add to.

    Entries are eighths times a size, so V stays well conditioned, as float32 ports need.
    """

    def __init__(self, seed: str, options: int, reward_size: Fraction | int = 1) -> None:
        self._random = Random(seed).random  # the one method whose sequence Python keeps
        self._options, self._reward_size = options, reward_size

    def pick(self, values: Sequence[T]) -> T:
        return values[int(self._random() * len(values))]

    def parameters(self, lam: Number | None = None) -> Parameters:
        return {
            "arms": [f"arm{k}" for k in range(self._options)],
            "lam": lam or self.pick([0.5, 1, 2.5, 10]),
            "alpha": self.pick([0.25, 0.5, 1, 1.5, 3]),
            "delta": self.pick([0.01, 0.05, 0.1, 0.5]),
            "m2": self.pick([0.5, 1, 2]),
        }

    def begin(
        self, script: Script, sizes: Sequence[Fraction | int], *, contexts: bool = False
    ) -> None:
        """`sizes` has the size of each feature. With `contexts`, each arm has its own vector."""
        self.script, self._sizes = script, sizes
        self._has_one_context = script.algorithm == "disjoint" and not contexts

    def _eighth(self) -> Fraction:
        return Fraction(self.pick(range(-8, 9)), 8)

    def _reward(self) -> Fraction:
        return self._eighth() * 2 * self._reward_size

    def vector(self) -> list[Fraction]:
        """Never the zero vector."""
        while True:
            x = [self._eighth() * size for size in self._sizes]
            if any(x):
                return x

    def observe(self, arm: Arm | None = None) -> Reward:
        """A reward for this arm, or for any."""
        reward, x = self._reward(), self.vector()
        return Reward(x, reward, self.pick(self.script.arms or [0]) if arm is None else arm)

    def train(self, updates: int, repeat: int = 1, arm: Arm | None = None) -> None:
        for _ in range(updates):
            seen = self.observe(arm)
            self.script.update(seen.vector, seen.reward, seen.arm, repeat)

    def play(self, rounds: int) -> None:
        """Rounds with their updates. In every other one, an arm is not eligible."""
        arms = self.script.arms
        for t in range(rounds):
            vectors = [self.vector() for _ in range(1 if self._has_one_context else self._options)]
            absent = self.pick(arms) if len(arms) > 2 and t % 2 else None
            eligible = [arm for arm in arms if arm != absent]
            offer: Offer = vectors[0] if self._has_one_context else vectors[: len(eligible) or None]
            self.script.play(offer, [self._reward() for _ in range(self._options)], eligible)

    def straddle(self, leads: Iterable[Fraction] = (COARSE, FINE)) -> None:
        """Near ties between the last two arms, or between two actions."""
        x, y = self.vector(), self.vector()
        offer: Offer = x if self._has_one_context else [x, y if y != x else [-y_i for y_i in y]]
        self.script.straddle(offer, self.script.arms[-2:], leads)


def unevenly_scaled(script: Script, seed: str, largest: int, unit: Fraction | int = 1) -> None:
    """Train the last model on features whose scales run from 1 to `largest`, and then ask.

    With four updates for each feature, V is ill conditioned only through its scales. A direct
    solver does not mind that. An iterative one needs more steps, and a cutoff loses directions.
    """
    d = script.length
    # The integer nearest below largest^(i / (d - 1)), found without floats.
    powers = (largest**i for i in range(d))
    scales = [max(s for s in range(1, largest + 1) if s ** (d - 1) <= power) for power in powers]
    world = SeededCases(seed, options=2)
    world.begin(script, [scale * unit for scale in scales])
    world.train(4 * d, arm=script.arms[-1] if script.arms else None)
    if script.arms:  # an untrained rival would have a score so large that it hides any error
        world.train(4 * d, arm=script.arms[-2])
    # The error that float64 is allowed here is past the fine lead, so a wider one takes its place.
    world.straddle(leads=(COARSE, Fraction(1, 10**5)))


def _world(
    seed: str, algorithm: Algorithm, dimension: int, options: int, sizes: Sizes | None = None
) -> SeededCases:
    sizes = sizes or Sizes()
    world = SeededCases(seed, options, sizes.rewards)
    script = Script(algorithm, dimension, **world.parameters(sizes.lam))
    world.begin(script, [sizes.features] * dimension)
    return world


def cases(seed: int, group: str) -> Iterator[Case]:
    for algorithm, (d, options) in product(BASE_ALGORITHMS, _DIMENSIONS_AND_OPTIONS):
        id = f"{group}/{algorithm}/d{d}-k{options}"
        world = _world(f"{seed} {id}", algorithm, d, options)
        world.train(d + 2)
        world.play(6 if d < 8 else 2)
        world.straddle()
        pins = f"{options} options in {d} dimensions, with entries of both signs."
        yield world.script.case(id, pins)
    for algorithm, (name, sizes) in product(BASE_ALGORITHMS, _SIZES.items()):
        id = f"{group}/{algorithm}/{name}"
        world = _world(f"{seed} {id}", algorithm, 3, 3, sizes)
        world.play(4)
        world.straddle()
        pins = f"Nothing is clipped, floored or rescaled: {name.replace('-', ' ')}."
        yield world.script.case(id, pins)
    for algorithm in BASE_ALGORITHMS:
        id = f"{group}/{algorithm}/many-rounds"
        world = _world(f"{seed} {id}", algorithm, 2, 2)
        world.play(30)
        world.straddle()
        yield world.script.case(id, "Nothing depends on the number of the round.")

        id = f"{group}/{algorithm}/long-history"
        world = _world(f"{seed} {id}", algorithm, 3, 2)
        world.train(150, repeat=8)
        world.play(2)
        world.straddle()
        yield world.script.case(id, "Nothing is forgotten in 1,200 updates.")
