"""Faults that no formula shows: a port that remembers too much, or mixes up its arms."""

import re
from collections import Counter

import numpy as np
import pytest

from exact_linucb import audit
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.terms import Terms
from support.adapters import checked, policy_port
from support.protocol_ports import NumpyPolicy


class Remembering(NumpyPolicy):
    """A correct port that keeps notes, and reports its choices alone. Subclasses misuse them."""

    supports = ()

    def __init__(self, settings):
        super().__init__(settings)
        self.chosen, self.updated, self.asked = [], [], []

    def preference(self, option):
        """Among tied options, the highest wins, and then the first."""
        return 0

    def scores(self, offer, options):
        values = self.values(offer)["scores"]
        return {x: values[self.arms.index(x) if self.arms else x] for x in options}

    def select(self, offer, eligible=None):
        scores = self.scores(offer, eligible or range(len(offer)))
        self.asked.append(scores)
        self.chosen.append(max(scores, key=lambda x: (scores[x], self.preference(x))))
        return self.chosen[-1]

    def update(self, *update):
        self.updated.append(update[0])
        super().update(*update)


def preferring(preference):
    return type("Preferring", (Remembering,), {"preference": preference})


def adding(bonus):
    class Adding(Remembering):
        def scores(self, offer, options):
            return {x: s + bonus(self, x) for x, s in super().scores(offer, options).items()}

    return Adding


def width_times(factor):
    class Scheduled(Remembering):
        def values(self, offer):
            values = super().values(offer)
            bonus = np.array(values["bonus"]) * factor(len(self.chosen))
            return {"scores": values["predicted"] + bonus}

    return Scheduled


def cached_by(key):
    class Caching(Remembering):
        def values(self, offer):
            cache = vars(self).setdefault("cache", {})
            name = len(self.updated), key(np.array(offer, float))
            return cache.setdefault(name, super().values(offer))

    return Caching


class ForgetsAbsentArms(Remembering):
    def select(self, offer, eligible):
        for k, arm in enumerate(self.arms):
            if len(self.asked) > 20 and all(arm not in x for x in self.asked[-20:]):
                self.port.models[k] = NumpyPolicy(self.settings).port.models[k]
        return super().select(offer, eligible)


TIE_FAULTS = {
    "previous choice": preferring(lambda port, x: port.chosen[-1:] == [x]),
    "not the previous choice": preferring(lambda port, x: port.chosen[-1:] != [x]),
    "most chosen": preferring(lambda port, x: port.chosen.count(x)),
    "least chosen": preferring(lambda port, x: -port.chosen.count(x)),
}
FAULTS_OF_ANY_ALGORITHM = TIE_FAULTS | {
    "halved after 300": width_times(lambda n: 0.5 if n >= 300 else 1),
    "halved after 1,024": width_times(lambda n: 0.5 if n >= 1024 else 1),
    "slow decay after 500": width_times(lambda n: 0.99999 ** max(0, n - 500)),
    "greedy every 500th": width_times(lambda n: n % 500 != 499),
    "cap on repeats": adding(lambda port, x: -1e9 * (port.chosen[-250:] == [x] * 250)),
    "hysteresis": adding(lambda port, x: 1e-6 * (port.chosen[-1:] == [x])),
    "cache by sum": cached_by(lambda x: x.sum()),
    "cache by length": cached_by(lambda x: (x * x).sum()),
    "cache by rounded entries": cached_by(lambda x: x.round().tobytes()),
}
FAULTS_OF_ARMS = {
    "last updated": preferring(lambda port, x: port.updated[-1:] == [x]),
    "least updated": preferring(lambda port, x: -port.updated.count(x)),
    "absent arms expire": ForgetsAbsentArms,
}


def test_the_port_that_the_faults_start_from_passes():
    outcome = checked(policy_port(Remembering), "memory/", "names/", tier="robust")
    assert outcome and not outcome.having("unsupported")


@pytest.mark.parametrize("algorithm", ["disjoint", "shared", "self-normalized"])
@pytest.mark.parametrize("name", FAULTS_OF_ANY_ALGORITHM)
def test_a_fault_of_memory_is_caught_from_choices_alone(name, algorithm):
    outcome = checked(policy_port(FAULTS_OF_ANY_ALGORITHM[name]), f"memory/{algorithm}/")
    assert outcome.verdict == "fail"
    assert not audit(outcome.counterexample, diagnose=False)


@pytest.mark.parametrize("name", FAULTS_OF_ARMS)
def test_a_fault_in_remembering_arms_is_caught_from_choices_alone(name):
    assert checked(policy_port(FAULTS_OF_ARMS[name]), "memory/disjoint/").verdict == "fail"


def finding_arms_by(matches, order):
    """A port whose updates go to the first arm that matches, searching in this direction."""

    class Finding(Remembering):
        def update(self, arm, x, reward):
            super().update(next(a for a in self.arms[::order] if matches(a, arm)), x, reward)

    return Finding


def same(key):
    return lambda a, b: key(a) == key(b)


def java_hash(name):
    return sum(ord(c) * 31**i for i, c in enumerate(reversed(name)))


MATCHES = {
    "starts with": lambda known, name: known.startswith(name),
    "is started by": lambda known, name: name.startswith(known),
    "ends with": lambda known, name: known.endswith(name),
    "contains": lambda known, name: name in known,
    "any case": same(str.lower),
    "first 32 characters": same(lambda name: name[:32]),
    "last 32 characters": same(lambda name: name[-32:]),
    "its number": same(lambda name: [int(x) for x in re.findall(r"\d+", name)] or name),
    "without punctuation": same(lambda name: re.sub(r"[-_]", "", name)),
    "its letters": same(Counter),
    "Java's hash": same(java_hash),
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("name", MATCHES)
def test_a_fault_of_names_is_caught_from_choices_alone(name, order):
    assert checked(policy_port(finding_arms_by(MATCHES[name], order)), "names/").verdict == "fail"


class EligibleBySubstring(Remembering):
    def select(self, offer, eligible):
        return super().select(offer, [arm for arm in self.arms if arm in ",".join(eligible)])


class DigitsAsIndex(Remembering):
    def update(self, arm, x, reward):
        super().update(self.arms[int(arm)] if arm.isdigit() else arm, x, reward)


@pytest.mark.parametrize("make", [EligibleBySubstring, DigitsAsIndex])
def test_other_misreadings_of_a_name_are_caught(make):
    assert checked(policy_port(make), "names/").verdict == "fail"


@pytest.mark.parametrize(
    "make", [TIE_FAULTS["previous choice"], finding_arms_by(MATCHES["starts with"], 1)]
)
def test_the_search_finds_them_too(make):
    assert fuzz(policy_port(make), Terms.read("disjoint"), examples=400).verdict == "fail"
