"""Small seeded audits that take the judge down its paths, with good hints and with poor ones.

Made-up arguments would nearly all be refused at the first check. These audits are traced instead,
and their calls are the ones that Python and Coq must agree on.
"""

import random
from contextlib import suppress
from fractions import Fraction
from math import isqrt, lcm

from exact_linucb.kernel import judge, linear, scores, state
from exact_linucb.kernel.ranges import Range, Ratio
from exact_linucb.kernel.sums import Matrix, Vector

MODELS = 3


def some_vector(d: int, rng: random.Random) -> Vector:
    return Vector(rng.choices([0, 0, 1, 1, -1, 2, 3], k=d), rng.choice([1, 1, 2, 3]))


def after_some_event(settings: state.Settings, now: state.State, rng: random.Random) -> state.State:
    d, k = settings.d, rng.randrange(MODELS)
    one_or_all = rng.choice([k, state.EVERY_MODEL])
    match rng.choice(["learn", "learn", "learn", "scale", "scale", "restore", "reset"]):
        case "learn":
            weight = rng.choice([Ratio(1, 1), Ratio(1, 1), Ratio(3, 2), Ratio(-1, 50)])
            return state.learn(now, k, some_vector(d, rng), Ratio(rng.randint(-2, 9), 2), weight)
        case "scale":
            gamma = rng.choice([Ratio(1, 2), Ratio(899_999, 1_000_000)])
            return state.scale(settings, now, one_or_all, gamma, rng.random() < 0.5)
        case "restore":
            rows = [[9 + i if i == j else (i + j) % 3 - 2 for j in range(d)] for i in range(d)]
            return state.restore(settings, now, k, rows, rng.choice([1, 4]), some_vector(d, rng))
    return state.reset(settings, now, one_or_all)


def guess(rows: list[list[int]], c: list[int], rng: random.Random) -> Vector:
    """The y with rows y = c: exact if that is short, and else rounded."""
    y = linear.solve([[Fraction(v) for v in row] for row in rows], [Fraction(x) for x in c])
    y = y or [Fraction(0) for _ in c]
    unit = lcm(*(x.denominator for x in y))
    if unit > 1000 or rng.random() < 0.2:
        unit = rng.choice([30, 1000]) * max(abs(rows[0][0]), 1)
    return Vector([round(x * unit) for x in y], unit)


def model_hint(V: Matrix, b: Vector, rng: random.Random) -> state.ModelHint:
    d = len(V.rows)
    factor = [[0] * i + [isqrt(max(V.rows[i][i], 0) // 8)] for i in range(d)]
    blocks = [[row[: k + 1] for row in V.rows[: k + 1]] for k in range(d)]
    pivots = [guess(block, [0] * k + [1], rng) for k, block in enumerate(blocks)]
    wanted = V.floor < 1 or rng.random() < 0.3
    return state.ModelHint(
        factor if wanted else [],
        rng.choice([1, 2]),
        guess(V.rows, b.entries, rng),
        pivots if rng.random() < 0.9 else [],
    )


def some_value(real: Range, U: int, rng: random.Random) -> Ratio | None:
    if rng.random() < 0.05:
        return None
    return Ratio(real.low + rng.choice([0, 0, 0, 1, U // 4, -U]), U)


def judge_some_decision(settings: state.Settings, now: state.State, rng: random.Random) -> None:
    vectors = [some_vector(settings.d, rng) for _ in range(2)]
    options = [
        scores.Option(
            rng.randrange(MODELS) if settings.radius is None else 0,
            rng.choice(vectors),
            rng.choice([Ratio(1, 2), Ratio(1, 2), Ratio(1, 2), Ratio(2, 1)]),
            rng.choice([Ratio(0, 1), Ratio(0, 1), Ratio(0, 1), Ratio(-1, 8)]),
        )
        for _ in range(3)
    ]
    for k in sorted({option.model for option in options}):
        sums = state.model_of(now, k).sums
        now = state.take_hint(now, k, model_hint(sums.V, sums.b, rng))
    guesses = [guess(state.model_of(now, x.model).sums.V.rows, x.a.entries, rng) for x in options]
    hints = scores.Hints(rng.choice([16, 4096]), rng.randrange(4), guesses)
    real = scores.enclose(settings, now, options, hints)

    fields = [judge.SCORE, judge.PREDICTED, judge.BONUS, judge.DET]
    if settings.radius is not None:
        fields += [judge.RHO, judge.BETA]
    decision = judge.Decision(options, rng.choice([2, 3, 3]), [], [], rng.randrange(3), [0, 0, 1])
    reported = []
    for j in range(rng.choice([0, 2, 3, 3])):
        unknown = judge.Reported(j, rng.choice([judge.SCORE, rng.choice(fields)]), None)
        value = some_value(judge.real_value(now, decision, real, unknown), real.U, rng)
        reported.append(unknown._replace(value=value))
    decision = decision._replace(choices=rng.choices(range(3), k=rng.choice([1, 1, 2])))
    allowed = rng.choice([Ratio(0, 1), Ratio(1, 100), Ratio(2, 1)])
    tolerance = judge.Tolerance(
        rng.random() < 0.9,
        [allowed] * len(reported),
        [allowed] * len(options),
        Ratio(rng.randrange(2), 10),
        rng.random() < 0.5,
        rng.random() < 0.7,
    )
    judge.judge(now, decision._replace(reported=reported), real, tolerance)


def run_audits(count: int = 120) -> None:
    for seed in range(count):
        rng = random.Random(seed)
        radius = state.Radius(Ratio(1, 10), Ratio(rng.randrange(3), 2), Ratio(rng.randrange(4), 2))
        lam = rng.choice([Ratio(1, 1), Ratio(3, 2)])
        settings = state.Settings(
            rng.choice([1, 2, 2, 3]), lam, rng.choice([None, None, radius]), rng.choice([0, 8])
        )
        now = state.start(settings)
        for _ in range(5):
            with suppress(ValueError):  # the hints were too poor
                judge_some_decision(settings, now, rng)
            now = after_some_event(settings, now, rng)
