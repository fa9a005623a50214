"""Long logs that are hard on floats. Their choices are random, so no port has to survive them."""

from fractions import Fraction

import numpy as np

from support.variant_logs import World, first_line
from support.variant_ports import Balls, VariantPort

BITS = 2400  # of Arb's balls: more than the range of float64

# Three features in round t, from three numbers between -1 and 1.
FEATURES = {
    "ordinary": lambda t, x, y, z: [x, y, z],
    "timestamps": lambda t, x, y, z: [1.0, 1.7e9 + 60 * t, x],
    "collinear": lambda t, x, y, z: [1.0, float(x > 0), float(x <= 0)],
    "nearly collinear": lambda t, x, y, z: [1e4 * x, 1e4 * x + 1e-3 * y, z],
    "repeated": lambda t, x, y, z: [0.79, 0.87, 0.1 * (x > 0.98)],
    "scales": lambda t, x, y, z: [1e12 * x, y, 1e-12 * z],
    "huge": lambda t, x, y, z: [1e140 * x, 1e140 * y, 1e150 * z],
    "tiny": lambda t, x, y, z: [1e-140 * x, 1e-160 * y, 1e-310 * z],
    "spikes": lambda t, x, y, z: [x * 1e7 ** (t % 50 == 7), y * 1e7 ** (t % 25 == 7), z],
    "seldom excited": lambda t, x, y, z: [x, y, z * (t % 400 == 399)],
    "rationals": lambda t, x, y, z: [Fraction(round(9 * v), 21) for v in (x, y, z)],
}
REWARDS = {
    "ordinary": lambda t, x: x,
    "cancelling": lambda t, x: (-1) ** t * 1e15 + x,
    "rare": lambda t, x: float(x > 0.98),
    "huge": lambda t, x: 1e150 * x,
    "tiny": lambda t, x: 1e-300 * x,
    "rationals": lambda t, x: Fraction(round(9 * x), 7),
}


class HarshWorld(World):
    """`exact` has the port's balls for some rounds: by option, its values, and then rho if any."""

    def __init__(self, kind, features, rewards="ordinary", seed=0, every=1, **settings):
        super().__init__(
            kind, VariantPort(first_line(kind, dimension=3, **settings), Balls()), seed
        )
        self.features, self.rewards, self.every = FEATURES[features], REWARDS[rewards], every
        self.t, self.exact = 0, {}

    def vector(self):
        return self.features(self.t, *self.numbers(3))

    def reward(self):
        return self.rewards(self.t, self.numbers())

    def round(self, t):
        self.t, port, line = t, self.port, self.offer()
        options = port.options(line)
        if t < 10 or t % self.every in (0, self.every - 1):
            rho = [port.rho()] if "delta" in port.settings else []
            self.exact[t] = {option: [*port.values(line, option), *rho] for option in options}
        return line | {"choice": options[self.rng.integers(len(options))]} | self.payment(1)


def with_scores(log, exact):
    """The log with the nearest floats to the exact scores, and forced where none are known."""
    lines, t = [], 0
    for line in log:
        if "choice" in line:
            t += 1
            scores = {option: float(x[3]) for option, x in exact.get(t, {}).items()}
            is_known = scores and np.isfinite(list(scores.values())).all()
            line = line | ({"scores": scores} if is_known else {"forced": True})
        lines.append(line)
    return lines
