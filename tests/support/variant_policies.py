"""The lines of a log as calls of a policy."""

import numpy as np

from exact_linucb import DisjointLinUCB, HybridLinUCB, SelfNormalizedLinUCB, SharedLinUCB
from support.variant_ports import listed

CLASSES = {
    "disjoint": DisjointLinUCB,
    "hybrid": HybridLinUCB,
    "self-normalized": SelfNormalizedLinUCB,
    "shared": SharedLinUCB,
}


def policy_for(first, **more):
    skipped = ("algorithm", "arithmetic", "lambda")
    settings = {name: value for name, value in first.items() if name not in skipped}
    return CLASSES[first["algorithm"]](**settings, lam=first["lambda"], **more)


def select(policy, line):
    names = ("context", "contexts", "actions", "shared", "eligible", "alpha", "offsets")
    return policy.select(**{name: line[name] for name in names if name in line})


def updates_of(port, line):
    """The arguments of `update` for each place of a round's slate."""
    choices, rewards = listed(line["choice"]), listed(line["reward"])
    weights = np.broadcast_to(line.get("weight", 1), len(choices)).tolist()
    for choice, reward, weight in zip(choices, rewards, weights, strict=True):
        _, x, z = port.features(line, choice)
        arm = [] if "actions" in line else [choice]
        yield *arm, list(x[: port.settings["dimension"]]), *([z] if port.k else []), reward, weight


def follow_event(policy, line):
    arm = [line["arm"]] if "arm" in line else []
    match line["event"]:
        case "publish":
            policy.publish()
        case "discount":
            policy.apply_discount(line["factor"], line.get("arms"), line["lambda"])
        case "restore":
            policy.restore(*arm, line["V"], line["b"])
        case "reset":
            policy.reset(*arm)
        case "add":
            policy.add_arm(*arm)
        case "remove":
            policy.remove_arm(*arm)
