"""Seeded logs of every variant, as the port in variant_ports.py plays them."""

from typing import NamedTuple

import numpy as np

from exact_linucb import audit
from support.variant_ports import Floats, VariantPort

EVENTS = ("publish", "discount", "restore", "reset", "add", "remove")
FIELDS = ("contexts", "eligible", "weight", "slate", "alpha", "offsets", "score", "late", "forced")


class Variant(NamedTuple):
    """Settings besides the algorithm's own, and the FIELDS and EVENTS that the log uses."""

    algorithm: str
    settings: dict
    uses: tuple

    def __str__(self):
        settings = [f"{name}={value}" for name, value in self.settings.items()]
        return " ".join([self.algorithm, *settings, *self.uses])


def variant(algorithm, *uses, **settings):
    return Variant(algorithm, settings, uses)


def combination(seed):
    """Any settings, fields and events that the manual allows together."""
    rng = np.random.default_rng(seed)
    algorithm = ("disjoint", "hybrid", "shared", "disjoint", "self-normalized")[seed % 5]
    settings = {"intercept": bool(rng.integers(2)), "batch": [1, 3, "manual"][rng.integers(3)]}
    uses = {name for name in (*FIELDS, *EVENTS) if rng.random() < 0.5}
    if (memory := rng.integers(3)) == 1:
        settings["window"] = int(rng.integers(1, 9))
        uses -= {"discount", "restore", "reset"}
    elif memory == 2:
        settings["discount"] = 0.95
        if algorithm != "hybrid" and rng.integers(2):
            settings["discount_models"] = "updated"
        if algorithm != "self-normalized" and rng.integers(2):
            settings["discount_lambda"] = True
    uses |= {"publish"} if settings["batch"] == "manual" else set()
    uses -= {
        "disjoint": set(),
        "hybrid": {"restore", "remove"},
        "shared": {"contexts", "eligible", "add", "remove"},
        "self-normalized": {"contexts", "eligible", "add", "remove", "alpha"},
    }[algorithm]
    return Variant(algorithm, settings, tuple(sorted(uses)))


SINGLE = [
    variant("hybrid"),
    variant("hybrid", "contexts", "eligible", intercept=True),
    variant("hybrid", "add", "late", batch=3),
    variant("hybrid", "reset", "discount"),
    variant("hybrid", "weight", "add", window=7),
    variant("hybrid", "add", discount=0.9, discount_lambda=True),
    variant("disjoint", "contexts"),
    variant("disjoint", intercept=True),
    variant("disjoint", "weight", "late"),
    variant("disjoint", discount=0.9),
    variant("disjoint", discount=0.9, discount_models="updated", batch=2),
    variant("disjoint", discount=0.97, discount_lambda=True),
    variant("disjoint", "discount"),
    variant("disjoint", window=5),
    variant("disjoint", "add", "remove", "late", window=5),
    variant("disjoint", "publish", batch=4),
    variant("disjoint", "publish", batch="manual"),
    variant("disjoint", "add", "remove", "eligible"),
    variant("disjoint", "reset", "restore"),
    variant("disjoint", "slate"),
    variant("disjoint", "alpha", "offsets"),
    variant("disjoint", "score"),
    variant("shared", "slate", "late", "weight", "score"),
    variant("shared", "alpha", "offsets", "restore", intercept=True),
    variant("shared", discount=0.9, discount_lambda=True),
    variant("self-normalized", "weight", intercept=True),
    variant("self-normalized", "discount", "reset", "restore", discount=0.9),
    variant("self-normalized", "slate", "offsets", window=4),
]
VARIANTS = [*SINGLE, *map(combination, range(15))]


def first_line(kind, **more):
    settings = {"algorithm": kind.algorithm, "dimension": 2, "lambda": 0.5}
    if kind.algorithm == "self-normalized":
        settings |= {"delta": 0.125, "m2": 0.5, "noise": 0.25}
    else:
        settings["alpha"] = 0.75
    if kind.algorithm in ("disjoint", "hybrid"):
        settings["arms"] = ["a", "b", "c"]
    if kind.algorithm == "hybrid":
        settings["shared_dimension"] = 3
    return settings | kind.settings | more


class World:
    """Makes up the lines that a port is given. With a `grain`, numbers are its multiples."""

    def __init__(self, kind, port, seed, grain=None):
        self.kind, self.port, self.grain = kind, port, grain
        self.rng = np.random.default_rng(seed)
        self.has_arms = "arms" in port.settings

    def numbers(self, *shape, least=-1, most=1):
        x = self.rng.uniform(least, most, shape)
        return (x if self.grain is None else np.round(x / self.grain) * self.grain).tolist()

    def vector(self):
        return self.numbers(self.port.settings["dimension"])

    def reward(self):
        return self.numbers()

    def weight(self):
        return 0 if self.rng.random() < 0.1 else self.numbers(least=0, most=3)

    def sometimes(self, name, chance=0.7):
        return name in self.kind.uses and self.rng.random() < chance

    def by_option(self, make):
        """In order, or for arms as often by name and backwards."""
        if self.has_arms and self.rng.integers(2):
            return {arm: make() for arm in reversed(self.port.arms)}
        return [make() for _ in (self.port.arms if self.has_arms else range(3))]

    def some_arms(self, least):
        arms = self.rng.permutation(list(self.port.arms)).tolist()
        return arms[: self.rng.integers(least, len(arms) + 1)]

    def offer(self):
        if not self.has_arms:
            line = {"actions": self.by_option(self.vector)}
        elif self.sometimes("contexts"):
            line = {"contexts": self.by_option(self.vector)}
        else:
            line = {"context": self.vector()}
        if self.port.k:
            line["shared"] = self.by_option(lambda: self.numbers(self.port.k))
        if self.sometimes("eligible"):
            line["eligible"] = self.some_arms(2)
        if self.sometimes("alpha"):
            each = self.by_option(lambda: self.numbers(least=0.25))
            line["alpha"] = each if self.rng.integers(2) else self.numbers(least=0.25)
        if self.sometimes("offsets"):
            line["offsets"] = self.by_option(self.numbers)
        return line

    def payment(self, places):
        def each(make):
            return [make() for _ in range(places)] if places > 1 else make()

        line = {"reward": each(self.reward)}
        return line | ({"weight": each(self.weight)} if self.sometimes("weight") else {})

    def events(self):
        """The lines between two rounds. The port must follow each before the next is made."""
        port, rng, algorithm = self.port, self.rng, self.kind.algorithm
        for name, (chosen, _) in list(port.unpaid.items()):
            if rng.random() < 0.3:
                yield {"id": name} | self.payment(len(chosen))
        if self.sometimes("publish", 0.3):
            yield {"event": "publish"}
        if self.sometimes("discount", 0.15):
            line = {"event": "discount", "factor": 0.75}
            if algorithm == "disjoint" and rng.integers(2):
                line["arms"] = self.some_arms(1)
            yield line | {"lambda": algorithm != "self-normalized" and bool(rng.integers(2))}
        if self.sometimes("restore", 0.1):
            M = np.round(8 * np.array(self.numbers(port.d, port.d))) / 4
            V = M @ M.T + np.eye(port.d) / 4  # not at least lambda I
            line = {"event": "restore", "V": V.tolist(), "b": self.numbers(port.d)}
            yield line | ({"arm": self.some_arms(1)[0]} if self.has_arms else {})
        if self.sometimes("reset", 0.1):
            is_single = algorithm == "disjoint" and rng.integers(3)
            yield {"event": "reset"} | ({"arm": self.some_arms(1)[0]} if is_single else {})
        if self.sometimes("remove", 0.1) and len(port.arms) > 2:
            yield {"event": "remove", "arm": self.some_arms(1)[0]}
        if self.sometimes("add", 0.12) and len(port.arms) < 5:  # perhaps under a name used before
            yield {"event": "add", "arm": next(x for x in "abcde" if x not in port.arms)}

    def round(self, t):
        port, line = self.port, self.offer()
        scores = {option: port.values(line, option)[3] for option in port.options(line)}
        slate = port.slate(scores, 2 if self.sometimes("slate") else 1)
        if self.sometimes("forced", 0.2):
            line["forced"], slate = True, list(scores)[-len(slate) :]
        line["choice"] = slate if len(slate) > 1 else slate[0]
        if self.sometimes("score"):
            chosen = [float(scores[option]) for option in slate]
            line["score"] = chosen if len(slate) > 1 else chosen[0]
        else:
            floats = {option: float(score) for option, score in scores.items()}
            line["scores"] = floats if self.has_arms else list(floats.values())
        line |= self.payment(len(slate))
        if self.sometimes("late", 0.5):
            del line["reward"]
            line["id"] = t
        return line

    def log(self, rounds):
        lines = [self.port.settings]
        for t in range(1, rounds + 1):
            for event in self.events():
                lines.append(event)
                self.port.follow(event)
            lines.append(self.round(t))
            self.port.follow(lines[-1])
        return lines


def float_log(kind, rounds=30, arithmetic="float64", seed=0, grain=None):
    port = VariantPort(first_line(kind, arithmetic=arithmetic), Floats(arithmetic))
    return World(kind, port, seed, grain).log(rounds)


def rounds_of(log):
    return [line for line in log if "choice" in line]


def found(report):
    return [(finding.round, finding.kind) for finding in report.findings]


def by_filter(log, monkeypatch, **options):
    """The report of a log that is taken for a long one."""
    with monkeypatch.context() as patch:
        patch.setattr("exact_linucb.auditing.basis.MOST_WORK_BY_DEFAULT", -1)
        return audit(log, diagnose=False, **options)


def gist(report):
    """All that must not depend on how a log was judged."""
    return {
        name: x
        for name, x in report.as_json().items()
        if name not in ("basis", "source", "sources", "sha256")
    }
