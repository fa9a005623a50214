"""`--literal` chooses through the kernel alone, and calls it as the theorems assume."""

import sys
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import pytest

from exact_linucb import audit, run
from exact_linucb.policies import widths

# Floats and ints on purpose. The first round is a tie, and the last a near one.
CONTEXTS = [[1, 0.5], [0.25, 1], [1, 1e-30]]
ROUNDS = [{"actions": [x, x[::-1]], "rewards": [0.5, 1]} for x in CONTEXTS]
SCENARIOS = {
    "disjoint": [
        {"algorithm": "disjoint", "alpha": 1, "arms": ["a", "b"]},
        *({"context": x, "rewards": {"a": 0.5, "b": 1}} for x in CONTEXTS),
    ],
    "shared": [{"algorithm": "shared", "alpha": 0.5}, *ROUNDS],
    "self-normalized": [{"algorithm": "self-normalized", "delta": 0.1, "m2": 1}, *ROUNDS],
}
FAST_PATH = {"ridge/adjugate", "ridge/exact", "filter/filter", "filter/loop"}


@contextmanager
def calls():
    """The file, name and arguments of each call within the package."""
    seen = []

    def note(frame, event, _):
        path, name = Path(frame.f_code.co_filename), frame.f_code.co_name
        if event == "call" and name.isidentifier() and path.parent.parent.name == "exact_linucb":
            seen.append((f"{path.parent.name}/{path.stem}", name, {**frame.f_locals}))

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        yield seen
    finally:
        sys.setprofile(before)


def types(value):
    return set().union(*map(types, value)) if isinstance(value, list) else {type(value)}


@pytest.mark.parametrize("algorithm", SCENARIOS)
def test_the_fast_path_never_runs_and_only_fractions_reach_the_kernel(algorithm):
    with calls() as default:
        run(SCENARIOS[algorithm])
    with calls() as literal:
        run(SCENARIOS[algorithm], literal=True)
    assert FAST_PATH & {file for file, _, _ in default}
    assert not FAST_PATH & {file for file, _, _ in literal}

    kernel = [(name, given) for file, name, given in literal if file.startswith("kernel/")]
    assert {"update", "gauss_jordan", "variance", "compare"} <= {name for name, _ in kernel}
    for name, given in kernel:
        for parameter, value in given.items():
            wanted = int if parameter in ("d", "i", "k", "bits") else Fraction
            assert types(value) == {wanted}, (name, parameter)


@pytest.mark.parametrize("algorithm", SCENARIOS)
def test_an_audit_takes_its_hints_from_the_row_procedure_and_its_verdict_from_the_judge(algorithm):
    records = run(SCENARIOS[algorithm])
    with calls() as default:
        audit(records)
    with calls() as literal:
        assert audit(records, literal=True).basis == "proved"
    assert "in_floats" in {name for _, name, _ in default}
    assert not {"in_floats", "_by_flint"} & {name for _, name, _ in literal}
    assert not {"filter/filter", "filter/loop"} & {file for file, _, _ in literal}
    assert sum((file, name) == ("kernel/judge", "judge") for file, name, _ in literal) >= 3
    matrices = [given["V"] for _, name, given in literal if name == "gauss_jordan"]
    assert types(matrices) == {Fraction}


@pytest.mark.parametrize("algorithm", SCENARIOS)
def test_every_choice_is_the_kernels_own(algorithm, monkeypatch):
    """Even a clear lead is not settled elsewhere: a kernel that answers wrongly is obeyed."""
    scenario = SCENARIOS[algorithm]
    for option, name in enumerate(scenario[0].get("arms", [0, 1])):
        for function in "first_maximizer", "first_maximizer_between":
            monkeypatch.setattr(widths, function, lambda *_, answer=option: answer)
        assert [line["choice"] for line in run(scenario, literal=True)[1:]] == [name] * 3
