"""A batch, a discount, a window or an intercept that the log does not declare."""

import shlex

import numpy as np
import pytest

from exact_linucb import audit
from faults.plain import diagnosis, plain_log
from support.files import command, json_lines


def scheduled_log(batch=1, discount=1.0, window=None, rounds=90, **declared):
    """Each round's V and b are summed afresh, with each update's weight."""
    rng, past = np.random.default_rng(0), []
    log = [{"algorithm": "disjoint", "alpha": 0.5, "arms": [0, 1, 2], "lambda": 2} | declared]
    for t in range(rounds):
        V, b, batches = np.array([2 * np.eye(3)] * 3), np.zeros((3, 3)), t // batch
        for j, (k, a, reward) in enumerate(past[: batches * batch]):
            weight = discount ** (batches - 1 - j // batch) * (window is None or t - j <= window)
            V[k] += weight * np.outer(a, a)
            b[k] += weight * reward * a
        x, W = rng.normal(size=3), np.linalg.inv(V)
        scores = np.vecdot(W @ x, b) + 0.5 * np.sqrt(W @ x @ x)
        past.append((int(scores.argmax()), x, rng.normal()))
        line = {"context": x.tolist(), "choice": past[-1][0], "reward": past[-1][2]}
        log.append(line | {"scores": scores.tolist()})
    return log


@pytest.mark.parametrize(
    ("used", "flags"),
    [
        ({"batch": 7}, "--batch 7"),
        ({"discount": 0.975}, "--discount 0.975"),
        ({"window": 23}, "--window 23"),
        ({"batch": 8, "discount": 0.9}, "--batch 8 --discount 0.9"),
    ],
)
def test_it_is_fitted_and_the_log_passes_with_it(used, flags):
    log = scheduled_log(**used)
    (entry,) = diagnosis(log)
    assert (entry.kind, entry.name, entry.settings) == ("setting", next(iter(used)), used)
    assert entry.method == "exact"
    assert entry.fix.startswith(f"Pass {flags}, or")
    assert audit(log, **used)


@pytest.mark.parametrize(
    ("used", "declared"),
    [({"discount": 0.9}, 0.99), ({"window": 30}, 10), ({"window": 10}, 30), ({"batch": 10}, 5)],
)
def test_one_that_is_declared_wrongly(used, declared):
    (entry,) = diagnosis(scheduled_log(**used), **dict.fromkeys(used, declared))
    assert entry.settings == used


@pytest.mark.parametrize(
    ("bug", "flags"),
    [
        ("discount", "--discount 0.99 --discount-models updated --discount-lambda"),
        ("intercept", "--intercept"),
    ],
)
def test_the_printed_flags_are_the_commands_own(bug, flags):
    log = plain_log("disjoint", bug)
    (entry,) = diagnosis(log)
    assert entry.fix.startswith(f"Pass {flags}, or")
    assert command("audit", "-", *shlex.split(flags), stdin=json_lines(log)).returncode == 0


def test_an_intercept_that_the_port_lacks():
    (entry,) = diagnosis(plain_log("disjoint"), intercept=True)
    assert (entry.name, entry.settings) == ("intercept", {"intercept": False})


@pytest.mark.parametrize("declared", [{"discount": 0.95}, {"window": 20}])
def test_an_incident_under_a_declared_schedule(declared):
    log = scheduled_log(**declared)
    log[50]["reward"] += 1
    (entry,) = diagnosis(log, **declared)
    assert (entry.name, entry.round) == ("wrong-reward", 50)


@pytest.mark.parametrize(("name", "declared", "used"), [("discount", 0.9, 1), ("window", 10, None)])
def test_one_that_the_port_lacks(name, declared, used):
    (entry,) = diagnosis(scheduled_log(), **{name: declared})
    assert (entry.cause, entry.settings) == (
        f"{name} is declared, but the port has none.",
        {name: used},
    )
