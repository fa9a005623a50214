"""The baseline: a plain NumPy replay that parses with the standard library. It is not exact."""

import csv
import json
import sys
from collections import deque
from itertools import groupby
from pathlib import Path

import numpy as np


class Port:
    """LinUCB with one inverse an update, vectorized over the arms or actions."""

    def __init__(self, settings, d):
        self.settings, self.d, self.lam = settings, d, settings.get("lambda", 1)
        count = len(settings.get("arms", [0]))
        # np.zeros takes no memory until a page is touched, so arms start when they are first seen.
        self.V, self.W = np.zeros((count, d, d)), np.zeros((count, d, d))
        self.b, self.theta = np.zeros((count, d)), np.zeros((count, d))
        self.is_new, self.prior, self.recent = np.ones(count, bool), self.lam * np.eye(d), deque()

    def scores(self, A, eligible=None):
        settings, W, theta = self.settings, self.W, self.theta
        if eligible is not None or self.is_new[0]:
            seen = np.arange(len(W)) if eligible is None else eligible
            new = seen[self.is_new[seen]]
            self.V[new], W[new], self.is_new[new] = self.prior, np.eye(self.d) / self.lam, False
        if eligible is not None:
            W, theta = W[eligible], theta[eligible]
        if "alpha" in settings:
            width = settings["alpha"]
        else:
            growth = np.linalg.slogdet(self.V[0])[1] - self.d * np.log(self.lam)
            root = np.sqrt(growth - 2 * np.log(settings["delta"]))
            width = max(1, np.sqrt(self.lam) * settings["m2"] + root)
        if "arms" not in settings:
            return A @ theta[0] + width * np.sqrt((A @ W[0] * A).sum(1))
        if A.ndim == 2:
            return np.vecdot(theta, A) + width * np.sqrt(np.vecdot(np.matvec(W, A), A))
        return theta @ A + width * np.sqrt(W @ A @ A)

    def update(self, k, a, reward):
        changed = [k]
        if gamma := self.settings.get("discount"):
            self.V = gamma * self.V + (1 - gamma) * self.prior
            self.b *= gamma
            changed = [slice(None)]
        self.V[k] += np.outer(a, a)
        self.b[k] += reward * a
        if "window" in self.settings:
            self.recent.append((k, a, reward))
            if len(self.recent) > self.settings["window"]:
                j, a, reward = self.recent.popleft()
                self.V[j] -= np.outer(a, a)
                self.b[j] -= reward * a
                changed = {k, j}
        for j in changed:
            self.W[j] = np.linalg.inv(self.V[j])
            self.theta[j] = np.matvec(self.W[j], self.b[j])


def json_rounds(file, arms):
    position = {arm: k for k, arm in enumerate(arms or [])}
    for line in file:
        r = json.loads(line)
        features = r.get("context") or r.get("actions") or r.get("contexts")
        scores, eligible = r.get("scores"), r.get("eligible")
        if scores and arms:
            scores = [scores[arm] for arm in eligible or arms]
        if eligible:
            eligible = [position[arm] for arm in eligible]
        choice = position.get(r.get("choice"), r.get("choice"))
        yield features, eligible, choice, r.get("reward"), scores, r.get("id")


def csv_rounds(file, arms):
    rows = csv.reader(file)
    header = next(rows)
    if arms:
        d, position = header.index("choice"), {arm: k for k, arm in enumerate(arms)}
        for row in rows:
            features, scores = list(map(float, row[:d])), list(map(float, row[d + 2 :]))
            yield features, None, position[row[d]], float(row[d + 1]), scores, None
        return
    for _, group in groupby(rows, lambda row: row[0]):
        group = list(group)
        choice = [row[-3] for row in group].index("1")
        actions = [list(map(float, row[1:-3])) for row in group]
        scores = [float(row[-1]) for row in group]
        yield actions, None, choice, float(group[choice][-2]), scores, None


def replay(settings, rounds):
    port, waiting, wrong = None, {}, 0
    for features, eligible, choice, reward, logged, name in rounds:
        if features is None:
            port.update(*waiting.pop(name), reward)
            continue
        A = np.array(features)
        port = port or Port(settings, A.shape[-1])
        scores = port.scores(A, eligible and np.array(eligible))
        wrong += scores[eligible.index(choice) if eligible else choice] < scores.max() - 1e-9
        if logged:
            wrong += abs(scores - logged).max() > 1e-9
        update = choice if "arms" in settings else 0, A[choice] if A.ndim == 2 else A
        if reward is None:
            waiting[name] = update
        else:
            port.update(*update, reward)
    return wrong


if __name__ == "__main__":
    with Path(sys.argv[1]).open() as file:
        is_csv = sys.argv[1].endswith(".csv")
        settings = json.loads(sys.argv[2] if is_csv else next(file))
        read = csv_rounds if is_csv else json_rounds
        print(replay(settings, read(file, settings.get("arms"))))
