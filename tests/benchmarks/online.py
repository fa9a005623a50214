"""One round at a time from Python: the product, FLINT, and the bandit libraries.

Each player takes the algorithm and the dimension, and returns a function that plays one round.
"""

import math
import time

import numpy as np
from flint import fmpq, fmpq_mat

from exact_linucb import DisjointLinUCB, Recorder, SelfNormalizedLinUCB, SharedLinUCB

OPTIONS = 10


def product(algorithm, d, exact_values=False):
    if algorithm == "disjoint":
        policy = DisjointLinUCB(range(OPTIONS), d, alpha=1)
    elif algorithm == "shared":
        policy = SharedLinUCB(d, alpha=1)
    else:
        policy = SelfNormalizedLinUCB(d, delta=0.1, m2=1)

    def play(offer, reward):
        selection = policy.select(offer)
        values = exact_values and (selection.predicted, selection.variance)
        if algorithm == "disjoint":
            policy.update(selection.choice, offer, reward)
        else:
            policy.update(offer[selection.choice], reward)
        return values

    return play


def product_exact(algorithm, d):
    return product(algorithm, d, exact_values=True)


def flint(algorithm, d):
    """One solve for each model and one determinant a round. It compares the scores as floats."""
    count = OPTIONS if algorithm == "disjoint" else 1
    V = [fmpq_mat(np.eye(d, dtype=int).tolist()) for _ in range(count)]
    b = [fmpq_mat(d, 1) for _ in range(count)]

    def play(offer, reward):
        rows = [[fmpq(*x.as_integer_ratio()) for x in row] for row in np.atleast_2d(offer).tolist()]
        A, scores = fmpq_mat(rows).transpose(), []
        for V_k, b_k in zip(V, b, strict=True):
            Y = V_k.solve(A)
            predicted = b_k.transpose() * Y
            for j, a in enumerate(rows):
                variance = sum(a[i] * Y[i, j] for i in range(d))
                scores.append(float(predicted[0, j]) + math.sqrt(variance))
        choice = scores.index(max(scores))
        k, a = choice % count, fmpq_mat(d, 1, rows[choice % len(rows)])
        V[k] += a * a.transpose()
        b[k] += a * fmpq(*reward.as_integer_ratio())
        return V[k].det()

    return play


def mabwiser(_, d):
    from mabwiser.mab import MAB, LearningPolicy

    bandit = MAB(list(range(OPTIONS)), LearningPolicy.LinUCB(alpha=1))
    bandit.fit([0], [0], np.ones((1, d)))
    return lambda x, reward: bandit.partial_fit([bandit.predict(x[None])], [reward], x[None])


def contextualbandits(_, d):
    from contextualbandits.online import LinUCB

    bandit = LinUCB(OPTIONS, alpha=1, fit_intercept=False, use_float=False, njobs=1)
    bandit.fit(np.ones((OPTIONS, d)), np.arange(OPTIONS), np.zeros(OPTIONS))
    return lambda x, r: bandit.partial_fit(x[None], bandit.predict(x[None]), np.array([r]))


def river(_, d):
    from river.bandit import LinUCBDisjoint

    bandit, arms = LinUCBDisjoint(alpha=1, beta=1, seed=0), list(range(OPTIONS))

    def play(x, reward):
        context = dict(enumerate(x.tolist()))
        bandit.update(bandit.pull(arms, context), context, reward)

    return play


def coba(_, d):
    from coba.learners import LinUCBLearner

    learner, arms = LinUCBLearner(alpha=1, features=["ax"]), np.eye(OPTIONS).tolist()

    def play(x, reward):
        action, probability = learner.predict(x.tolist(), arms)[:2]
        learner.learn(x.tolist(), action, reward, probability)

    return play


PEERS = (mabwiser, contextualbandits, river, coba)


def seconds_a_round(players, algorithm, d, rounds, laps=10):
    """The median lap of each player. They take turns, so that all meet the same machine."""
    rng, times = np.random.default_rng(0), [[] for _ in players]
    plays = [player(algorithm, d) for player in players]
    shape = (d,) if algorithm == "disjoint" else (OPTIONS, d)
    for _ in range(laps):
        for play, count, laps_of_player in zip(plays, rounds, times, strict=True):
            offers, rewards = rng.normal(size=(count, *shape)) / d**0.5, rng.random(count).tolist()
            start = time.process_time()
            for offer, reward in zip(offers, rewards, strict=True):
                play(offer, reward)
            laps_of_player.append((time.process_time() - start) / count)
    return np.median(times, axis=1).tolist()


def seconds_a_recorded_round(path, rounds=2000, d=16):
    """With the reward on the round's line, and on a line of its own."""
    numbers, seconds = np.random.default_rng(0).random((rounds, d + OPTIONS)), {}
    for name in ("a round", "a round and its late reward"):
        record = Recorder(
            path, overwrite=True, algorithm="disjoint", alpha=1, arms=[*range(OPTIONS)]
        )
        start = time.process_time()
        for t, x in enumerate(numbers):
            fields = {"context": x[:d], "choice": t % OPTIONS, "scores": x[d:], "id": t}
            if name == "a round":
                record(**fields, reward=1)
            else:
                record(**fields)
                record(id=t, reward=1)
        seconds[name] = (time.process_time() - start) / rounds
    return seconds
