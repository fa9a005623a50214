"""Diagnosis of ports that were not built from the catalogue, and of real libraries' logs."""

import shlex

import numpy as np
import pytest

from exact_linucb import audit
from exact_linucb.auditing.diagnosis.diagnose import diagnose_logs
from faults.plain import diagnosis, names, plain_log, rewritten
from support.faulty_logs import SETTINGS
from support.files import LOGS

BUGS = [
    ("disjoint", "W = V at first", "untrained-inverse"),
    ("disjoint", "[V] * n", "one-v"),
    ("disjoint", "1 / lambda", "lambda-as-variance"),
    ("disjoint", "intercept", "added-intercept"),
    ("disjoint", "if reward", "zero-reward-skipped"),
    ("disjoint", "last tie", "ties-last"),
    ("disjoint", "argmin", "lowest-wins"),
    ("shared", "no root", "root-missing"),
    ("shared", "frozen", "never-learns"),
    ("shared", "W before V", "inverse-lags"),
    ("shared", "a @ a.T", "inner-product"),
    ("shared", "reward squared", "reward-squared"),
    ("self-normalized", "no D0", "d0-missing"),
    ("self-normalized", "log10", "log-base-10"),
    ("self-normalized", "beta as width", "beta-not-rooted"),
    ("self-normalized", "single", "float32"),
]


def places(k):
    return lambda x: round(x, k)


def unscaled(rng, shape):
    """A bias, a full one-hot group and an amount."""
    count, group = shape[0], shape[1] - 2
    hot = np.eye(group)[rng.integers(group, size=count)]
    return np.c_[np.ones(count), hot, rng.uniform(100, 5000, count)]


def passes_as_advised(log, entry):
    words = shlex.split(entry.fix.partition("Pass ")[2].partition(", or change")[0])
    flags = {k[2:].replace("-", "_"): x for k, x in zip(words[::2], words[1::2], strict=True)}
    return bool(flags) and audit(log, **flags).verdict == "pass"


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("mabwiser-wine-lambda4", ["untrained-inverse"]),
        ("numpy-diabetes-faulty", ["d0-missing"]),
    ],
)
def test_the_sample_logs(file, expected):
    assert names(LOGS / f"{file}.jsonl") == expected


def test_a_real_float32_state_behind_float64_scores():
    (entry,) = diagnosis(LOGS / "contextualbandits-wine-float32.jsonl", arithmetic="float64")
    assert entry.name == "float32"
    assert "Only the size of the errors" in str(entry)


@pytest.mark.parametrize("algorithm", ["disjoint", "shared", "self-normalized"])
def test_the_plain_port_passes_without_its_bugs(algorithm):
    report = audit(plain_log(algorithm))
    assert (report.verdict, report.diagnosis) == ("pass", [])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("algorithm", "bug", "name"), BUGS)
def test_a_bug_gets_its_name_and_no_other(algorithm, bug, name, seed):
    assert names(plain_log(algorithm, bug, seed=seed, d=3 + 2 * seed)) == [name]


@pytest.mark.parametrize(
    ("algorithm", "used", "cause"),
    [
        ("disjoint", {"alpha": 1}, "alpha is 1, not 0.5."),
        ("shared", {"alpha": 2.375}, "alpha is 2.375, not 0.5."),
        ("shared", {"lambda": 0.37}, "lambda is 0.37, not 3."),
        ("self-normalized", {"lambda": 1}, "lambda is 1, not 3."),
        ("self-normalized", {"delta": 0.05}, "delta is 0.05, not 0.2."),
        ("self-normalized", {"m2": 2}, "m2 is 2, not 1.3."),
        ("self-normalized", {"noise": 0.25}, "noise is 0.25, not 0.6."),
        ("disjoint", {"alpha": 2, "lambda": 10}, "alpha is 2, not 0.5. lambda is 10, not 3."),
    ],
)
def test_a_wrong_number(algorithm, used, cause):
    declared = {} if algorithm == "self-normalized" else {"alpha": 0.5}
    log = plain_log(algorithm, used=used, **declared)
    entry = diagnosis(log)[0]
    assert (entry.kind, entry.cause, entry.settings) == ("setting", cause, used)
    assert passes_as_advised(log, entry)


def test_several_that_fit_are_all_given():
    first, second = diagnosis(plain_log("disjoint", used={"alpha": 1}))
    assert (first.name, second.name) == ("alpha", "alpha-missing")
    assert str(first).splitlines()[:2] == [
        "2 explanations fit, and the replay cannot tell them apart.",
        "alpha is 1, not 0.7.",
    ]


@pytest.mark.parametrize(
    ("bugs", "change", "fields", "settings"),
    [
        ((), places(6), ["scores"], {"decimals": 6}),
        ((), places(2), ["scores"], {"decimals": 2}),
        ((), lambda x: float(f"{x:g}"), ["scores"], {"decimals": 5}),
        ((), places(4), ["context", "reward"], {"input_decimals": 4}),
        ((), places(4), ["context", "reward", "scores"], {"input_decimals": 4, "decimals": 4}),
        (("single",), float, [], {"arithmetic": "float32"}),
        (("single",), lambda x: float(str(np.float32(x))), ["scores"], {"arithmetic": "float32"}),
    ],
)
def test_numbers_that_were_rounded(bugs, change, fields, settings):
    log = rewritten(plain_log("disjoint", *bugs), change, *fields)
    (entry,) = diagnosis(log)
    assert (entry.settings, entry.method, entry.notes) == (settings, "exact", ())
    assert passes_as_advised(log, entry)


def test_the_words_for_rounded_values():
    (entry,) = diagnosis(rewritten(plain_log("shared"), places(6), "scores"))
    assert "values were rounded to 6 places" in entry.cause
    assert entry.fix.startswith("Pass --decimals 6")


def test_floats_that_were_declared_exact():
    assert names(plain_log("shared", rounds=20), arithmetic="exact") == ["float64"]


def test_a_fault_behind_rounding_or_float32():
    (entry,) = diagnosis(rewritten(plain_log("disjoint", "no root"), places(4), "scores"))
    assert (entry.name, entry.settings) == ("root-missing", {"decimals": 4})
    (entry,) = diagnosis(plain_log("disjoint", "intercept", "single"))
    assert (entry.name, entry.settings) == ("added-intercept", {"arithmetic": "float32"})


@pytest.mark.parametrize("declared", ["float32", "float64"])
def test_a_float32_inverse_that_drifts(declared):
    log = plain_log("shared", "single", "rank one", d=6, rounds=400, draw=unscaled)
    (entry,) = diagnosis(log, arithmetic=declared)
    assert (entry.kind, entry.name) == ("unstable", "unstable-arithmetic")
    assert ("--arithmetic float32" in entry.fix) == (declared == "float64")


def test_a_fault_on_ill_conditioned_data_is_not_put_down_to_instability():
    log = plain_log("shared", "no root", "rank one", d=6, rounds=100, draw=unscaled)
    assert names(log) == ["root-missing"]


@pytest.mark.parametrize(
    ("bug", "name"),
    [("1 / lambda", "lambda-as-variance"), ("[V] * n", "one-v"), ("a @ a.T", "inner-product")],
)
def test_a_bug_from_choices_alone(bug, name):
    (entry,) = diagnosis(plain_log("disjoint", bug, scores=False))
    assert entry.name == name
    assert "log the scores too" in str(entry)


def test_a_number_from_choices_alone_is_only_approximate():
    (entry,) = diagnosis(plain_log("disjoint", used={"alpha": 2}, rounds=200, scores=False))
    assert entry.cause == "alpha is about 2, not 0.7."


def test_ties_in_another_order_of_the_arms():
    log = [SETTINGS["disjoint"], {"context": [0, 2], "choice": "d"}]
    entry = next(x for x in diagnosis(log) if x.name == "arm-order")
    assert entry.settings["arms"][0] == "d"
    assert audit(log, **entry.settings).verdict == "pass"


def test_logs_that_pass_rule_explanations_out():
    """With lambda 3 alone, `lambda is 1` fits too. A correct log with lambda 2 refutes both."""
    failing = plain_log("shared", used={"lambda": 1}, rounds=10)
    assert {x.name for x in diagnose_logs([failing])} == {"lambda", "lambda-ignored"}
    passing = plain_log("shared", rounds=10, **{"lambda": 2})
    assert [x.name for x in diagnose_logs([failing, passing])] == [None]
    assert diagnose_logs([passing]) == []


def test_several_logs_tell_a_fault_from_a_number():
    used = [(2, 4), (3, 9)]
    logs = [plain_log("shared", used={"alpha": y}, alpha=x, rounds=10) for x, y in used]
    assert [x.name for x in diagnose_logs(logs)] == ["alpha-squared"]


def test_two_faults_in_different_logs_are_leads():
    bugs = ["no root"] * 3 + ["frozen"] * 2
    (entry,) = diagnose_logs(plain_log("shared", x, seed=i, rounds=8) for i, x in enumerate(bugs))
    assert entry.kind == "none"
    assert [note.split()[1] for note in entry.notes[:2]] == ["root-missing", "never-learns"]


def test_two_faults_at_once():
    (entry,) = diagnosis(plain_log("shared", "no root", "if reward"))
    assert entry.name == "root-missing"
    assert entry.notes == ("It takes more than one fault: also zero-reward-skipped.",)


@pytest.mark.parametrize(
    ("bug", "name", "words"),
    [
        ("0.003 I each time", "constant-each-update", "The constant is 0.003."),
        ("floor", "variance-floor", "The constant is 0.07."),
        ("W every fifth", "inverse-cached", "only every 5 updates."),
        ("estimate for m2", "estimate-as-m2", "stands in for m2."),
    ],
)
def test_a_fault_is_named_with_its_own_number(bug, name, words):
    (entry,) = diagnosis(plain_log("self-normalized" if "m2" in bug else "disjoint", bug))
    assert entry.name == name
    assert entry.cause.endswith(words)


def test_a_random_first_theta_needs_more_scores_than_it_has_entries():
    for d, expected in [(2, "random-first-theta"), (4, None)]:  # a round has four actions
        log = plain_log("shared", d=d)
        actions, choice = np.array(log[1]["actions"]), log[1]["choice"]
        log[1]["scores"] = (log[1]["scores"] + actions @ actions[choice] / 1000).tolist()
        assert names(log) == [expected]


def test_conjugate_gradients_that_stop_after_d_steps():
    def scaled(rng, shape):
        return rng.random(shape) * 10 ** np.linspace(0, 2.5, shape[1])

    log = plain_log("disjoint", "conjugate gradients", d=10, rounds=100, draw=scaled)
    assert names(log) == ["truncated-solver"]
    assert names(plain_log("disjoint", "tanh", d=10, rounds=100, draw=scaled)) == [None]
