"""Logs to time an audit on, written by a correct floating-point port."""

import csv
import json
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy_replay import Port


@dataclass(frozen=True)
class Workload:
    algorithm: str = "disjoint"
    rounds: int = 100_000
    d: int = 16
    options: int = 10
    features: str = "normal"  # or decimals, unscaled, timestamp, one-hot, items, by-arm
    rewards: str = "linear"  # or rare
    scores: str = "right"  # or none, wrong
    delay: int = 0
    eligible: int = 0  # of the arms, in each round; 0 is all
    discount: float = 0
    window: int = 0
    suffix: str = "jsonl"

    @property
    def name(self):
        return "-".join(map(str, list(vars(self).values())[:-1])) + f".{self.suffix}"

    @property
    def settings(self):
        settings = {"algorithm": self.algorithm}
        settings |= {"delta": 0.1, "m2": 1} if self.algorithm == "self-normalized" else {"alpha": 1}
        settings |= {name: x for name in ("discount", "window") if (x := getattr(self, name))}
        arms = [f"arm{k}" for k in range(self.options)]
        return settings | ({"arms": arms} if self.algorithm == "disjoint" else {})

    def offer(self, rng, t):
        count = 1 if self.algorithm == "disjoint" and self.features != "by-arm" else self.options
        if self.features == "items":  # the user's features, and then a one-hot item
            user = rng.normal(size=self.d - count).round(3)
            return np.hstack([np.tile(user, (count, 1)), np.eye(count)])
        if self.features == "one-hot":
            return np.eye(self.d)[rng.integers(self.d, size=count)]
        A = rng.normal(size=(count, self.d)) / np.sqrt(self.d)
        if self.features == "unscaled":  # a bias, then columns from ratios to incomes
            A = (1 + abs(A) * 4) * np.logspace(-1, 4.5, self.d)
            A[:, 0] = 1
        if self.features == "timestamp":  # in milliseconds
            A[:, 0] = 1_700_000_000_000 + 1000 * t
        return A.round(2) if self.features == "decimals" else A

    def records(self):
        rng, arms = np.random.default_rng(1), self.settings.get("arms")
        port, waiting = Port(self.settings, self.d), deque()
        truth = rng.normal(size=(len(arms or [0]), self.d))
        key = "actions" if not arms else "contexts" if self.features == "by-arm" else "context"
        for t in range(self.rounds):
            A = self.offer(rng, t)
            A, offered, line = A[0] if key == "context" else A, None, {}
            if self.eligible:
                offered = np.sort(rng.choice(self.options, self.eligible, replace=False))
                line["eligible"] = [arms[k] for k in offered]
            scores = port.scores(A, offered)
            option = int(scores.argmax() if offered is None else offered[scores.argmax()])
            k, a = option if arms else 0, A[option] if A.ndim == 2 else A
            reward = float(np.tanh(a[1:] @ truth[k, 1:]) + rng.normal() / 10)
            if self.rewards == "rare":
                reward = int(rng.random() < 0.01)
            line |= {key: A.tolist(), "choice": arms[option] if arms else option}
            line |= {"id": t} if self.delay else {"reward": reward}
            logged = (scores * (1.001 if self.scores == "wrong" else 1)).tolist()
            if self.scores != "none":
                names = line.get("eligible", arms)
                line["scores"] = dict(zip(names, logged, strict=True)) if arms else logged
            yield line
            waiting.append((t, k, a, reward))
            if len(waiting) > self.delay:
                paid, k, a, reward = waiting.popleft()
                port.update(k, a, reward)
                yield from [{"id": paid, "reward": reward}] if self.delay else []

    def rows(self):
        names, arms = [f"x{i}" for i in range(self.d)], self.settings.get("arms")
        if arms:
            yield [*names, "choice", "reward", *(f"score_{arm}" for arm in arms)]
        else:
            yield ["round", *names, "chosen", "reward", "score"]
        for t, r in enumerate(self.records(), 1):
            if arms:
                yield [*r["context"], r["choice"], r["reward"], *r["scores"].values()]
            for j, action in enumerate(r.get("actions", [])):
                chosen = j == r["choice"]
                yield [t, *action, int(chosen), r["reward"] if chosen else "", r["scores"][j]]

    def file(self, folder):
        """The log, written if the folder does not hold it yet."""
        path, draft = folder / self.name, folder / "draft"
        if not path.exists():
            with draft.open("w", newline="") as file:
                if self.suffix == "csv":
                    csv.writer(file, lineterminator="\n").writerows(self.rows())
                else:
                    print(json.dumps(self.settings), file=file)
                    file.writelines(json.dumps(record) + "\n" for record in self.records())
            draft.rename(path)
        return path


def hybrid_file(folder, rounds=10_000, arms=100, offered=20, d=6):
    """A log of algorithm 2 at the size of Li et al.'s experiment, where z is an outer product."""
    path = folder / f"hybrid-{rounds}.jsonl"
    if path.exists():
        return path
    rng, k = np.random.default_rng(1), d * d
    A0, b0, articles = np.eye(k), np.zeros(k), rng.dirichlet(np.ones(d), arms)
    A, B, b = np.tile(np.eye(d), (arms, 1, 1)), np.zeros((arms, d, k)), np.zeros((arms, d))
    lines = [{"algorithm": "hybrid", "alpha": 0.5, "arms": list(range(arms))}]
    for _ in range(rounds):
        pool, x = np.sort(rng.choice(arms, offered, replace=False)), rng.dirichlet(np.ones(d))
        Z = (x[:, None] * articles[pool, None, :]).reshape(offered, k)
        A0_inv, A_inv = np.linalg.inv(A0), np.linalg.inv(A[pool])
        beta, U = A0_inv @ b0, Z - np.vecmat(A_inv @ x, B[pool])
        predicted = Z @ beta + np.matvec(A_inv, b[pool] - B[pool] @ beta) @ x
        scores = predicted + 0.5 * np.sqrt(np.vecdot(U @ A0_inv, U) + A_inv @ x @ x)
        j, reward, names = int(scores.argmax()), int(rng.random() < 0.05), list(map(str, pool))
        a, z = pool[j], Z[j]
        line = {"context": x.tolist(), "shared": dict(zip(names, Z.tolist(), strict=True))}
        line["scores"] = dict(zip(names, scores.tolist(), strict=True))
        lines.append(line | {"choice": int(a), "reward": reward})
        A0, b0 = A0 + B[a].T @ A_inv[j] @ B[a], b0 + B[a].T @ A_inv[j] @ b[a]
        A[a], B[a], b[a] = A[a] + np.outer(x, x), B[a] + np.outer(x, z), b[a] + reward * x
        G = B[a].T @ np.linalg.inv(A[a])
        A0, b0 = A0 + np.outer(z, z) - G @ B[a], b0 + reward * z - G @ b[a]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path
