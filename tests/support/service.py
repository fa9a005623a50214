"""A simulated service, which shares nothing with the product. It lives through its day by a clock.

Requests, clicks, timeouts and retraining are events on one heap, as they would be in production.
"""

import heapq
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np

START = datetime(2026, 3, 2, tzinfo=UTC)
ARMS, D, ALPHA = ["banner", "coupon", "email"], 3, 0.4
# At one moment, the service retrains, then serves, then reads its clicks, and then gives up on any.
RETRAIN, REQUEST, CLICK, TIMEOUT = range(4)


@dataclass
class Service:
    """Times are whole seconds. Each of the `lags` is a server that reloads its model so often."""

    requests: int = 150
    wait: int | None = None
    retrain: int | None = None
    lags: tuple[int, ...] = ()
    tenants: int = 0
    batch: int = 1
    discount: float = 1
    window: int | None = None
    weighted: bool = False
    slate: int = 0
    by_arm: bool = False
    hybrid: bool = False
    spoiled: tuple[int, ...] = ()  # these requests get the worst arm
    seed: int = 0
    decisions: list = field(default_factory=list)
    clicks: list = field(default_factory=list)
    losses: dict = field(default_factory=dict)

    def __post_init__(self):
        self.rng, self.heap, self.serial = np.random.default_rng(self.seed), [], count()
        self.open, self.batches, self.waiting, self.late = {}, {}, {}, 0
        times = self.rng.integers(0, 40, self.requests).cumsum().tolist()
        for number, time in enumerate(times, 1):
            self.at(time, REQUEST, number)
        for time in range(0, times[-1] + 1, self.retrain) if self.retrain else ():
            self.at(time, RETRAIN, None)
        handlers = [self.publish_all, self.serve, self.click, self.time_out]
        while self.heap:
            self.now, kind, _, subject = heapq.heappop(self.heap)
            handlers[kind](subject)

    def at(self, time, kind, subject):
        heapq.heappush(self.heap, (time, kind, next(self.serial), subject))

    def model(self, tenant, arm, until):
        """V and b from scratch, by the definitions."""
        batches, size = self.batches.get(tenant, []), 2 + 3 * D if self.hybrid else D
        updates = [
            (*update, self.discount ** (len(batches) - 1 - k))
            for k, batch in enumerate(batches)
            for update in batch
        ]
        V, b = np.eye(size), np.zeros(size)
        for time, own, x, reward, w, gamma in updates[-(self.window or len(updates)) :]:
            if (own == arm or self.hybrid) and (until is None or time < until):
                V, b = V + gamma * w * np.outer(x, x), b + gamma * w * reward * x
        return V, b

    def serve(self, number):
        rng, until = self.rng, None
        tenant = f"shop {rng.integers(self.tenants)}" if self.tenants else None
        if self.lags:
            period = int(rng.choice(self.lags))
            until = self.now // period * period
        own = rng.random((3, D)) if self.by_arm else np.tile(rng.random(D), (3, 1))
        shared, vectors = rng.random((3, 2)), own
        if self.hybrid:
            vectors = np.array(
                [[*shared[k], *np.outer(np.eye(3)[k], own[k]).flat] for k in range(3)]
            )
        scores = []
        for arm, x in zip(ARMS, vectors, strict=True):
            V, b = self.model(tenant, arm, until)
            W = np.linalg.inv(V)
            scores.append(float(x @ W @ b + ALPHA * np.sqrt(x @ W @ x)))
        ranking = sorted(range(3), key=lambda k: -scores[k])
        if number in self.spoiled:
            self.losses[number] = max(scores) - min(scores)
            ranking.reverse()
        shown, name = ranking[: self.slate or 1], f"r-{rng.integers(2**40):x}"
        row = {"request_id": name, "ts": moment(self.now), "features": own[0].tolist()}
        row["action"] = [ARMS[k] for k in shown] if self.slate else ARMS[shown[0]]
        row["ucb"] = dict(zip(ARMS, scores, strict=True))
        if self.by_arm:
            row["features"] = dict(zip(ARMS, own.tolist(), strict=True))
        if self.hybrid:
            row["z"] = shared.tolist()
        if self.tenants:
            row["tenant"] = tenant
        if self.lags:
            row["model_ts"] = moment(until)
        self.decisions.append(row)
        self.open[name] = tenant, [(ARMS[k], vectors[k]) for k in shown]
        if rng.random() < 0.6:
            self.at(self.now + int(rng.choice([0, 5, 30, 119, 120, 121, 300])), CLICK, name)
        if self.wait is not None:
            self.at(self.now + self.wait, TIMEOUT, name)

    def click(self, name):
        rewards = self.rng.integers(1, 4, self.slate or 1).tolist()
        w = float(self.rng.integers(1, 9) / 4) if self.weighted else 1
        row = {"request_id": name, "ts": moment(self.now)}
        row["clicked"] = rewards if self.slate else rewards[0]
        self.clicks.append(row | ({"w": w} if self.weighted else {}))
        self.late += name not in self.open
        self.learn(name, rewards, w)

    def time_out(self, name):
        self.learn(name, [0] * (self.slate or 1), 1)

    def learn(self, name, rewards, w):
        tenant, shown = self.open.pop(name, (None, []))
        for (arm, x), reward in zip(shown, rewards, strict=False):
            waiting = self.waiting.setdefault(tenant, [])
            waiting.append((self.now, arm, x, reward, w))
            if len(waiting) == self.batch and not self.retrain:
                self.publish(tenant)

    def publish_all(self, _):
        for tenant in list(self.waiting):
            self.publish(tenant)

    def publish(self, tenant):
        self.batches.setdefault(tenant, []).append(self.waiting.pop(tenant))

    @property
    def flags(self):
        """What its owner would tell `audit`."""
        flags = {"algorithm": "hybrid" if self.hybrid else "disjoint", "alpha": ALPHA, "arms": ARMS}
        flags |= {"features": "features", "choice": "action", "reward": "clicked", "scores": "ucb"}
        flags |= {"id": "request_id", "time": "ts", "window": self.window}
        flags |= {
            "missing_reward": None if self.wait is None else 0,
            "wait": None if self.wait is None else f"{self.wait}s",
            "retrain": self.retrain and f"{self.retrain}s",
            "trained_until": "model_ts" if self.lags else None,
            "group": "tenant" if self.tenants else None,
            "batch": self.batch if self.batch > 1 else None,
            "discount": self.discount if self.discount < 1 else None,
            "weight": "w" if self.weighted else None,
            "shared": "z" if self.hybrid else None,
        }
        return {name: value for name, value in flags.items() if value is not None}


def moment(seconds):
    return START + timedelta(seconds=seconds)


def shuffled(rows, seed=0):
    """In any order, except that rows with one time keep theirs."""
    rng, keys = np.random.default_rng(seed), {}
    return sorted(rows, key=lambda row: keys.setdefault(row["ts"], rng.random()))
