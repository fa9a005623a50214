"""Logs of a port that speaks the port protocol, on problems that bring out most faults."""

import numpy as np

SETTINGS = {
    "disjoint": {"algorithm": "disjoint", "alpha": 0.7, "lambda": 3, "arms": ["c", "a", "d", "b"]},
    "shared": {"algorithm": "shared", "alpha": 0.7, "lambda": 3},
    "self-normalized": {"algorithm": "self-normalized", "lambda": 3}
    | {"delta": 0.2, "m2": 1.3, "noise": 0.6},
}


def problem(settings, rounds=30, d=3, seed=0, shift=0.0):
    """(request, reward) for each round. Rewards are of both signs, some 0 and some above 1."""
    rng = np.random.default_rng(seed)
    for t in range(rounds):
        if arms := settings.get("arms"):
            offer = {"context": (rng.normal(size=d) / 2 + 1).tolist()}
            if t % 3 == 2:
                offer["eligible"] = [arm for k, arm in enumerate(arms) if k != t // 3 % len(arms)]
        else:
            actions = rng.normal(size=(2 + (t + 1) % 3, d)) / 2 + 1
            offer = {"actions": (actions[[0, 0, 0]] if t % 7 == 0 else actions).tolist()}
        yield offer, 0.0 if t % 5 == 3 else shift + 1.5 * rng.normal()


def logged(port, settings, rounds, report=("scores",), delay=0):
    """The port's log. With a delay, each reward comes so many rounds late, by id."""
    rounds = list(rounds)
    first = rounds[0][0]
    d = len(first["context"] if "context" in first else first["actions"][0])
    port({"op": "start", "protocol": 1, "dimension": d, **settings})
    log, waiting = [settings], []
    for t, (offer, reward) in enumerate(rounds):
        line = dict(offer)
        if not offer.get("forced"):
            reply = port({"op": "choose", **offer})
            line |= {name: reply[name] for name in ("choice", *report) if name in reply}
        update = {"op": "update", "choice": line["choice"], "reward": reward}
        if "context" in offer:
            waiting.append(update | {"context": offer["context"]})
        else:
            waiting.append(update | {"action": offer["actions"][line["choice"]]})
        log.append(line | ({"id": t} if delay else {"reward": reward}))
        if t >= delay:
            port(waiting[t - delay])
            log += [{"id": t - delay, "reward": waiting[t - delay]["reward"]}] * bool(delay)
    return log


def _changed(rounds, change):
    """The rounds, with every feature vector changed."""
    for offer, reward in rounds:
        name = "context" if "context" in offer else "actions"
        yield offer | {name: change(np.array(offer[name])).tolist()}, reward


def _near_tie(settings, lead):
    """In the last round the second option leads by about this much."""
    if arms := settings.get("arms"):
        forced = [{"context": [1.0], "choice": arm, "forced": True} for arm in arms[:2]]
        return [(forced[0], 3.0), (forced[1], 3 + 4 * lead), ({"context": [1.0]}, 0.0)]
    return [({"actions": [[1.0], [2.0]]}, 0.0), ({"actions": [[1.0], [1 + 2 * lead]]}, 0.0)]


def exposing_log(port, fault, algorithm):
    """A log that shows this fault, if the port has it. A few faults need a problem of their own."""
    settings, options = SETTINGS[algorithm], {}
    rounds = problem(settings)
    match fault:
        case "determinant-from-diagonal":
            options = {"report": ("scores", "det")}
        case "predicted-missing" | "b-not-updated":
            options = {"report": ("scores", "predicted")}
        case "random-first-theta":
            options = {"delay": 8}
        case "latest-decision-credited" | "v-updated-at-choice":
            options = {"delay": 2}
        case "determinant-out-of-range":
            settings, rounds = settings | {"lambda": 1e6}, problem(settings, 4, d=64)
        case "clamp-missing":
            settings = settings | {"m2": 0.1, "noise": 0.1}
        case "rounded-comparison":
            rounds = _near_tie(settings, 1e-8)
        case "ties-within-tolerance":
            rounds = _near_tie(settings, 1e-10)
        case "predicted-wins":
            settings = settings | ({"alpha": 5} if "alpha" in settings else {})
        case "best-starts-at-zero" | "ineligible-scores-zero":
            rounds = problem(settings, 60, shift=-20)
        case "integer-overflow":
            settings = settings | {"lambda": 1e19}
            rounds = _changed(problem(settings, 12, d=1), lambda A: np.rint(A * 4e9))
        case "boolean-features":
            forced = {"choice": settings.get("arms", [0])[0], "forced": True}
            binary = _changed(rounds, lambda A: (A > 0.8) * 1.0)
            rounds = [(x | forced if t % 3 else x, r) for t, (x, r) in enumerate(binary)]
    return logged(port, settings, rounds, **options)
