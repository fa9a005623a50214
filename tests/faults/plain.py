"""LinUCB in plain NumPy, with bugs written in. It shares no code with the catalogue."""

import numpy as np

from exact_linucb import audit
from support.faulty_logs import SETTINGS


def solved(V, c):
    """By d steps of conjugate gradients."""
    y, r, p = np.zeros_like(c), c, c
    for _ in c:
        if not r @ r:
            break
        step = r @ r / (p @ V @ p)
        y, earlier, r = y + step * p, r, r - step * V @ p
        p = r + r @ r / (earlier @ earlier) * p
    return y


class Plain:
    """`bugs` may change between rounds. `used` has the numbers that replace the declared ones."""

    def __init__(self, settings, d, bugs=(), used=None):
        self.s, self.d, self.bugs = {"noise": 1} | settings | (used or {}), d, set(bugs)
        self.real = np.float32 if "single" in bugs else np.float64
        self.d += "intercept" in bugs
        count, lam = len(settings.get("arms", [0])), self.s["lambda"]
        start = 1 / lam if "1 / lambda" in bugs else lam
        self.V = [np.eye(self.d, dtype=self.real) * start for _ in range(count)]
        self.V = [self.V[0]] * count if "[V] * n" in bugs else self.V
        self.updates = [0] * count
        self.b = [np.zeros(self.d, self.real) for _ in range(count)]
        self.W = [np.eye(self.d, dtype=self.real) / start for _ in range(count)]
        self.W = [V.copy() for V in self.V] if "W = V at first" in bugs else self.W

    def read(self, rows):
        rows = np.array(rows, self.real, ndmin=2)
        return np.c_[np.ones(len(rows)), rows] if "intercept" in self.bugs else rows

    def width(self):
        s, bugs = self.s, self.bugs
        if "alpha" in s:
            return s["alpha"]
        ln = np.log10 if "log10" in bugs else np.log
        D0 = 1 if "no D0" in bugs else s["lambda"] ** self.d
        root = np.sqrt(2 * ln(1 / s["delta"]) + ln(np.linalg.det(self.V[0]) / D0))
        m2 = np.linalg.norm(self.W[0] @ self.b[0]) if "estimate for m2" in bugs else s["m2"]
        beta = max(1, (np.sqrt(s["lambda"]) * m2 + s["noise"] * root) ** 2)
        return self.real(beta if "beta as width" in bugs else np.sqrt(beta))

    def scores(self, rows):
        bugs, scores, width = self.bugs, [], self.width()
        for V, W, b in zip(self.V, self.W, self.b, strict=True):
            W = np.linalg.inv(V) if "[V] * n" in bugs else W
            for a in self.read(rows):
                mean, variance = a @ W @ b, a @ W @ a
                if "conjugate gradients" in bugs:
                    mean, variance = a @ solved(V, b), a @ solved(V, a)
                variance = max(variance, 0.07) if "floor" in bugs else variance
                root = variance if "no root" in bugs else np.sqrt(variance)
                root = np.cbrt(variance) if "cube root" in bugs else root
                mean = np.tanh(mean) if "tanh" in bugs else mean
                scores.append(mean + width * root + 1e-4 * ("offset" in bugs))
        return np.array(scores, float)

    def choose(self, scores):
        if "last tie" in self.bugs:
            return len(scores) - 1 - int(scores[::-1].argmax())
        return int(scores.argmin() if "argmin" in self.bugs else scores.argmax())

    def update(self, k, a, reward):
        bugs, a = self.bugs, self.read(a)[0]
        if "frozen" in bugs or ("if reward" in bugs and not reward):
            return
        if "discount" in bugs:
            self.V[k] *= 0.99
            self.b[k] *= 0.99
        if "W before V" in bugs:
            self.W[k] = np.linalg.inv(self.V[k])
        self.V[k] += a @ a.T if "a @ a.T" in bugs else np.outer(a, a)
        self.b[k] += self.real(reward**2 if "reward squared" in bugs else reward) * a
        if "0.003 I each time" in bugs:
            self.V[k] += 0.003 * np.eye(self.d)
        self.updates[k] += 1
        if "W every fifth" in bugs and self.updates[k] % 5:
            return
        if "rank one" in bugs:
            u = self.W[k] @ a
            self.W[k] -= np.outer(u, u) / (1 + a @ u)
        elif "W before V" not in bugs:
            self.W[k] = np.linalg.inv(self.V[k])


def plain_log(
    algorithm, *bugs, rounds=60, d=4, seed=0, used=None, start=0, scores=True, draw=None, **declared
):
    """From round `start` + 1 on, the port has the bugs and uses the other numbers."""
    rng, settings = np.random.default_rng(seed), SETTINGS[algorithm] | declared
    arms, truth = settings.get("arms"), rng.normal(size=(4, d))
    port, log = Plain(settings, d, *(() if start else (bugs, used))), [settings]
    for t in range(rounds):
        if t == start:
            port.bugs, port.s = set(bugs), port.s | (used or {})
        shape = (1 if arms else 4, d)
        rows = draw(rng, shape) if draw else rng.normal(size=shape) / 2 + 0.3
        with np.errstate(all="ignore"):
            values = port.scores(rows)
        j = port.choose(values)
        k, a = (j, rows[0]) if arms else (0, rows[j])
        reward = 0.0 if rng.random() < 0.2 else float(np.tanh(a @ truth[k]) + rng.normal() / 2)
        line = {"context": a.tolist()} if arms else {"actions": rows.tolist()}
        line |= {"choice": arms[j] if arms else j, "reward": reward}
        log.append(line | ({"scores": values.tolist()} if scores else {}))
        port.update(k, a, reward)
    return log


def diagnosis(log, **settings):
    report = audit(log, **settings)
    assert report.verdict == "fail"
    return report.diagnosis


def names(log, **settings):
    """[None] if none fits."""
    return [entry.name for entry in diagnosis(log, **settings)]


def rewritten(log, change, *fields):
    """The log with `change` applied to the numbers of these fields."""

    def changed(line):
        return {x: np.vectorize(change)(line[x]).tolist() for x in fields if x in line}

    return [log[0], *(line | changed(line) for line in log[1:])]
