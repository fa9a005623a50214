"""A LinUCB service in plain NumPy, with its accidents. It shares no code with the search."""

import copy

import numpy as np

ARMS = ["banner", "coupon", "email", "video"]


class Models:
    def __init__(self, count, d, lam, real):
        self.V = np.array([lam * np.eye(d)] * count, real)
        self.b = np.zeros((count, d), real)

    def scores(self, A, alpha):
        """A has a row for each option. One model scores them all, or each has its own."""
        W = np.linalg.inv(self.V)
        return np.vecdot(np.matvec(W, self.b), A) + alpha * np.sqrt(np.vecdot(np.matvec(W, A), A))

    def learn(self, k, a, reward):
        self.V[k] += np.outer(a, a)
        self.b[k] += a * self.b.dtype.type(reward)


def service_log(
    accidents=(),
    *,
    algorithm="disjoint",
    rounds=120,
    d=4,
    seed=0,
    real=np.float64,
    only_chosen=False,
    delay=0,
    decimals=None,
    retrain=None,
):
    """`accidents` has a name by round, from 1. With `retrain`, a model is served from those rounds.

    Rewards are clicks. With a delay, each comes so many rounds late, on a line of its own.
    """
    rng, accidents, by_arm = np.random.default_rng(seed), dict(accidents), algorithm == "disjoint"
    settings = {"algorithm": algorithm, "alpha": 0.8, "lambda": 2, "arithmetic": real.__name__}
    settings |= {"arms": ARMS} if by_arm else {}
    settings |= {"decimals": decimals} if decimals else {}
    truth, count = rng.normal(size=(len(ARMS), d)), len(ARMS) if by_arm else 1
    models, log, waiting, past = Models(count, d, 2, real), [settings], [], []
    served = copy.deepcopy(models)
    for t in range(1, rounds + 1):
        accident = accidents.get(t)
        if accident == "reset":
            models = Models(count, d, 2, real)
        past = [*past[-11:], copy.deepcopy(models)]
        if retrain is None or t in retrain:
            served = past[0] if accident == "stale-model" else past[-1]
        A = rng.normal(size=(1 if by_arm else len(ARMS), d)).astype(real).repeat(count, axis=0)
        scores = served.scores(A, real(0.8))
        j = int(scores.argmin() if accident == "unmarked-override" else scores.argmax())
        k = j if by_arm else 0
        reward = float(rng.random() < 1 / (1 + np.exp(-A[j] @ truth[k])))
        line = {"id": f"r{t}", "choice": ARMS[j] if by_arm else j}
        line |= {"context": A[0].tolist()} if by_arm else {"actions": A.tolist()}
        shown = scores.astype(float).round(decimals) if decimals else scores
        line |= {"score": shown.item(j)} if only_chosen else {"scores": shown.tolist()}
        log.append(line if delay else line | {"reward": reward})
        waiting.append((t, k, A[j], reward))
        if len(waiting) > delay:
            number, k, a, reward = waiting.pop(0)
            log += [{"id": f"r{number}", "reward": reward}] if delay else []
            accident = accidents.get(number)
            k = (k + 1) % count if accident == "wrong-arm" else k
            for _ in range({"lost-update": 0, "duplicated-update": 2}.get(accident, 1)):
                models.learn(k, a, 1 - reward if accident == "wrong-reward" else reward)
    return log
