"""Solvers that are right on well-scaled features, and stop short on others."""

import numpy as np
import pytest

from exact_linucb import audit
from exact_linucb.conformance.fuzz import fuzz
from exact_linucb.conformance.terms import Terms
from support.adapters import checked, policy_port
from support.protocol_ports import NumpyPolicy


def conjugate_gradients(V, b, steps):
    x, r, p = np.zeros_like(b), b, b
    for _ in range(steps):
        if r @ r <= (np.finfo(b.dtype).eps * np.linalg.norm(b)) ** 2:
            break
        length = r @ r / (p @ V @ p)
        x, shorter = x + length * p, r - length * (V @ p)
        r, p = shorter, shorter + (shorter @ shorter) / (r @ r) * p
    return x


def with_least_eigenvalue(V, b, share):
    values, vectors = np.linalg.eigh(V)
    return vectors @ (vectors.T @ b / values.clip(min=share * values[-1]))


SOLVERS = {
    "d steps": lambda V, b: conjugate_gradients(V, b, len(b)),
    "20 steps": lambda V, b: conjugate_gradients(V, b, 20),
    "cutoff": lambda V, b: np.linalg.pinv(V, rtol=1e-4) @ b,
    "floor": lambda V, b: with_least_eigenvalue(V, b, 1e-4),
}


def solving_by(solver, report=("scores",)):
    def make(settings):
        policy = NumpyPolicy(settings, report=report)
        for model in policy.port.models:
            model.solve = lambda B, model=model: np.apply_along_axis(
                lambda b: solver(model.V, b), 0, B
            )
        return policy

    return policy_port(make)


@pytest.mark.parametrize("report", [("scores",), ()])
@pytest.mark.parametrize(
    ("name", "arithmetic"), [*((name, "float64") for name in SOLVERS), ("d steps", "float32")]
)
def test_check_catches_a_solver_that_stops_short(name, arithmetic, report):
    outcome = checked(solving_by(SOLVERS[name], report), "scales/", arithmetic=arithmetic)
    assert outcome.verdict == "fail"


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
@pytest.mark.parametrize("algorithm", ["disjoint", "shared"])
def test_fuzz_catches_conjugate_gradients_stopped_after_d_steps(algorithm, arithmetic):
    outcome = fuzz(solving_by(SOLVERS["d steps"]), Terms.read(algorithm, arithmetic=arithmetic))
    assert outcome.verdict == "fail"
    assert not audit(outcome.counterexample, diagnose=False)


def test_conjugate_gradients_that_converge_pass():
    assert checked(solving_by(lambda V, b: conjugate_gradients(V, b, 1000)), "scales/")
