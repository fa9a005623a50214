"""The slips of algorithm 2, written into the paper's own steps."""

import numpy as np
import pytest
from numpy.linalg import inv

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import HYBRID_FAULTS
from faults.plain import names


def hybrid_log(slip=None, arms=3, d=2, k=2):
    rng, log = np.random.default_rng(0), [{"algorithm": "hybrid", "alpha": 0.5, "arms": [0, 1, 2]}]
    A0, b0 = np.eye(k), np.zeros(k)
    A, B, b = np.array([np.eye(d)] * arms), np.zeros((arms, d, k)), np.zeros((arms, d))
    for _ in range(30):
        X, Z, beta, scores = (
            rng.normal(size=(arms, d)),
            rng.normal(size=(arms, k)),
            inv(A0) @ b0,
            [],
        )
        for a, (x, z) in enumerate(zip(X, Z, strict=True)):
            theta = inv(A[a]) @ (b[a] if slip == "theta-without-beta" else b[a] - B[a] @ beta)
            u = B[a].T @ inv(A[a]) @ x
            cross = {"cross-term-sign": 2, "cross-term-halved": -1, "cross-terms-missing": 0}
            s = z @ inv(A0) @ z + cross.get(slip, -2) * z @ inv(A0) @ u + x @ inv(A[a]) @ x
            if slip not in ("cross-terms-missing", "last-term-missing"):
                s += u @ inv(A0) @ u
            with np.errstate(invalid="ignore"):
                scores.append(z @ beta + x @ theta + 0.5 * (s if slip == "root" else np.sqrt(s)))
        a, r = int(np.argmax(scores)), rng.normal()
        line = {"contexts": X.tolist(), "shared": Z.tolist(), "choice": a, "reward": r}
        log.append(line | {"scores": np.array(scores).tolist()})

        x, z, old = X[a], Z[a], inv(A[a])
        if slip not in ("schur-missing", "first-half-missing"):
            A0, b0 = A0 + B[a].T @ old @ B[a], b0 + B[a].T @ old @ b[a]
        A[a], B[a], b[a] = A[a] + np.outer(x, x), B[a] + np.outer(x, z), b[a] + r * x
        A0, b0, new = A0 + np.outer(z, z), b0 + r * z, old if slip == "old-inverse" else inv(A[a])
        if slip != "schur-missing":
            A0, b0 = A0 - B[a].T @ new @ B[a], b0 - B[a].T @ new @ b[a]
    return log


def test_the_papers_steps_pass():
    assert audit(hybrid_log())


@pytest.mark.parametrize("name", [fault.name for fault in HYBRID_FAULTS])
def test_a_slip_is_named(name):
    assert names(hybrid_log(name.removeprefix("hybrid-"))) == [name]


def test_the_faults_of_one_shared_model_apply():
    assert names(hybrid_log("root")) == ["root-missing"]
