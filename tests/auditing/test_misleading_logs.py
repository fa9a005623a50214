"""Logs on which a careless audit would accuse a correct port, or pass a faulty one."""

import io
import math
import warnings

import numpy as np
import pytest

from exact_linucb import DisjointLinUCB, InputError, audit
from support.files import command, json_lines
from support.numpy_ports import play, random_log, settings_for
from support.variant_logs import by_filter, found

AB = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"]}
SHARED = {"algorithm": "shared", "alpha": 1}
AFTER_ONE = 0.5 + math.sqrt(2) / 4  # arm a's score, once it is paid 1 on [1]


def arm(choice, reward=1, context=(1,), **more):
    return {"context": list(context), "choice": choice, "reward": reward, **more}


@pytest.fixture(params=[False, True], ids=["judge", "filter"])
def judge(request, monkeypatch):
    if request.param:
        return lambda *log, **flags: by_filter(log, monkeypatch, **flags)
    return lambda *log, **flags: audit(log, diagnose=False, **flags)


def table(text, **flags):
    return audit(io.BytesIO(text.encode()), diagnose=False, **flags)


def has_note(report, words):
    return any(words in note for note in report.unchecked)


# Ties, where the scores do not show them


@pytest.mark.parametrize("decimals", [None, 6])
@pytest.mark.parametrize("seed", range(3))
def test_a_vectorized_port_may_break_ties_by_its_last_bits(seed, decimals):
    rng, arms, d = np.random.default_rng(seed), 10, 16
    V, b = np.tile(np.eye(d), (arms, 1, 1)), np.zeros((arms, d))
    log = [{"algorithm": "disjoint", "alpha": 1, "arms": list(range(arms)), "decimals": decimals}]
    for _ in range(25):
        x, W = rng.random(d), np.linalg.inv(V)
        scores = (W @ b[..., None])[..., 0] @ x + np.sqrt(W @ x @ x)
        scores *= 1 + 2.0**-52 * rng.integers(2, size=arms)  # as some BLAS would
        k, reward = int(np.argmax(scores)), float(rng.random() < 0.1)
        log.append(arm(k, reward, x, scores=decimals and scores.round(decimals)))
        V[k] += np.outer(x, x)
        b[k] += reward * x
    report = audit(log, diagnose=False)
    assert report
    assert has_note(report, "against the tie rule")


@pytest.mark.parametrize(
    ("context", "more", "flags", "counts"),
    [
        ((0, 3), {}, {}, True),
        ((0, 0), {}, {}, True),
        ((1, 3), {}, {}, False),
        ((3, 4), {"scores": [2.5, 2.5]}, {}, True),
        ((3, 4), {"scores": [2.5, 2.5]}, {"decimals": 3}, False),
        ((0, 4), {"scores": [2, 2]}, {"decimals": 3}, True),
        ((3, 4), {"score": 2.5}, {}, False),
        ((3, 4), {}, {"arithmetic": "exact"}, True),
    ],
)
def test_which_ties_count_against_a_port(judge, context, more, flags, counts):
    report = judge(AB, arm("b", 0, context, **more), **flags)
    assert found(report) == ([(1, "tie-rule")] if counts else [])
    assert has_note(report, "1 tie that went against the tie rule") != counts


@pytest.mark.parametrize(("order", "counts"), [((1, 2), True), ((2, 1), False)])
def test_a_tie_counts_only_after_the_same_updates_in_the_same_order(judge, order, counts):
    pulls = [("a", 1), ("a", 2), *(("b", x) for x in order)]
    report = judge(AB, *(arm(name, 1, [x], forced=True) for name, x in pulls), arm("b"))
    assert found(report) == ([(5, "tie-rule")] if counts else [])


def test_equal_actions_tie_but_mirrored_ones_need_not(judge):
    assert found(judge(SHARED, {"actions": [[2, 0], [2, 0]], "choice": 1})) == [(1, "tie-rule")]
    assert judge(SHARED, {"actions": [[2, 0], [0, 2]], "choice": 1})


# A choice against the port's own scores


@pytest.mark.parametrize(
    ("lead", "own_lead", "fails"),
    [(2**-23, 70, True), (2**-23, 60, False), (0, 70, False), (-(2**-23), 70, False)],
)
def test_a_choice_may_not_contradict_the_ports_own_scores(judge, lead, own_lead, fails):
    # With so small a lambda, the tolerance after one update is far wider than 64 roundings.
    first = {"actions": [[0, 0, 30]], "choice": 0, "reward": 0}
    line = {"actions": [[1, 0, 0], [0, 1 + lead, 0]], "choice": 0, "reward": 0}
    line["scores"] = [1, 1 + own_lead * 2**-24]
    report = judge(SHARED, first, line, arithmetic="float32")
    assert found(report) == ([(2, "wrong-choice")] if fails else [])
    assert all(finding.against_own_scores for finding in report.findings)


def test_a_high_score_of_an_arm_that_is_not_eligible_contradicts_nothing(judge):
    abc = AB | {"arms": ["a", "b", "c"]}
    assert judge(abc, arm("a"), arm("b", eligible=["b", "c"], scores=[AFTER_ONE, 0.5, 0.5]))


# Errors that are large beside the bonus


def float32_log(fault, mean, rounds=6000, alpha=1):
    rng, arms, d = np.random.default_rng(0), 3, 8
    V, b = np.tile(np.eye(d, dtype="f4"), (arms, 1, 1)), np.zeros((arms, d), "f4")
    log = [{"algorithm": "disjoint", "alpha": alpha, "arms": [0, 1, 2], "arithmetic": "float32"}]
    contexts = np.column_stack([np.ones(rounds), rng.random((rounds, d - 1))]).astype("f4")
    for t, x in enumerate(contexts, 1):
        W = np.linalg.inv(V)
        scores = (W @ b[..., None])[..., 0] @ x + np.float32(alpha) * np.sqrt(W @ x @ x)
        k = int(scores.astype("f2" if fault == "argmax in float16" else "f4").argmax())
        reward = np.float32(mean + rng.normal())
        log.append(arm(k, float(reward), x.tolist(), scores=scores.tolist()))
        is_dropped = fault == "drops half" and t > rounds - 1000 and t % 2
        if not is_dropped and (fault != "loses one" or t != rounds // 2):
            V[k] += np.outer(x, x)
            b[k] += reward * x
    return log


@pytest.mark.parametrize(("mean", "alpha"), [(0.5, 1), (100, 1), (0.5, 0)])
def test_a_correct_float32_port_gets_its_pass(mean, alpha):
    assert audit(float32_log(None, mean, 3000, alpha), diagnose=False)


@pytest.mark.parametrize(
    ("fault", "kind"), [("argmax in float16", "wrong-choice"), ("loses one", "wrong-value")]
)
def test_a_faulty_float32_port_fails(fault, kind):
    assert audit(float32_log(fault, 0.5, 1500, alpha=3), diagnose=False).findings[0].kind == kind


@pytest.mark.parametrize("alpha", [1, 0])
def test_a_float32_port_that_drops_half_its_updates_does_not_pass(alpha):
    try:
        report = audit(float32_log("drops half", 100, alpha=alpha), diagnose=False)
    except InputError as error:
        assert "no verdict" in error.problem
    else:
        assert not report


def test_an_error_past_a_tenth_of_the_bonus_gets_no_verdict_unless_it_is_accepted(judge):
    # The prediction is 500,000, the bonus 0.707 and the standard error of the prediction 0.
    def log(error):
        state = {"event": "restore", "V": [[2]], "b": [1e6], "arm": "a"}
        scores = [5e5 + math.sqrt(0.5) + error, 1]
        return AB | {"arithmetic": "float32", "alpha": 1}, state, arm("a", scores=scores)

    assert judge(*log(0.03))
    with pytest.raises(InputError, match=r"line 3: no verdict.*round 1.*--tolerance"):
        judge(*log(0.4))
    assert judge(*log(0.4), tolerance=1e-3)
    assert judge(*log(0.4), allow_large_errors=True)
    assert judge(*log(0.4), decimals=0)
    assert found(judge(*log(0.4), arm("b"))) == [(2, "wrong-choice")]


def test_a_greedy_port_keeps_traces_of_the_rewards_that_left_its_window(judge):
    rewards, b, log = [0.1, 0.2, 0, 0, 0, 0], 0, [SHARED | {"alpha": 0, "window": 2}]
    for t, reward in enumerate(rewards):
        score = b / (1 + min(t, 2))
        log.append({"actions": [[1]], "choice": 0, "reward": reward, "scores": [score]})
        b = b + reward - (rewards[t - 2] if t >= 2 else 0)
    assert 0 < score < 1e-16
    assert judge(*log)


# Blank rewards

CLICKS = {
    "learned as 0": """x1,x2,choice,reward,score_a,score_b
1,0,a,,0.5,0.5
1,1,b,1.0,0.6123724356957945,0.7071067811865476
1,2,b,,1.0606601717798212,1.7071067811865475
1,0,b,,0.3535533905932738,0.7415816237971964
""",
    "skipped": """x1,x2,choice,reward,score_a,score_b
1,0,a,,0.5,0.5
1,1,a,1.0,0.7071067811865476,0.7071067811865476
1,2,a,,1.7071067811865475,1.118033988749895
1,0,a,,0.7415816237971964,0.5
""",
}


@pytest.mark.parametrize("blanks", CLICKS)
def test_a_log_of_clicks_must_say_what_a_blank_means(blanks):
    with pytest.raises(InputError, match=r"round 1 has no reward.*--missing-reward 0.*skip"):
        table(CLICKS[blanks], **AB)
    assert bool(table(CLICKS[blanks], **AB, missing_reward=0)) == (blanks == "learned as 0")
    assert bool(table(CLICKS[blanks], **AB, missing_reward="skip")) == (blanks == "skipped")


@pytest.mark.parametrize(
    ("lines", "asks"),
    [
        ([arm("a", None), arm("a", 1)], True),
        ([arm("a", None, id=1), arm("a", 5), arm("a", 5)], True),
        ([arm("a", None), arm("a", 1), arm("a", 0, forced=True)], True),
        ([arm(["a", "b"], [1, None]), arm("a", 1)], True),
        ([arm("a", 1), arm("a", None)], False),  # no round could show it
        ([arm("a", None, forced=True), arm("a", 1)], False),
        ([arm("a", None), arm("a", 1), arm("a", 2)], False),
        ([arm("a", None), arm("a", 1), arm("a", 0)], False),
        ([arm("a", None), arm("a", -1)], False),
        ([arm("a", None), arm("a", None)], False),
    ],
)
def test_when_an_audit_asks_what_a_blank_means(judge, lines, asks):
    if asks:
        with pytest.raises(InputError, match="--missing-reward"):
            judge(AB, *lines)
    else:
        report = judge(AB, *lines)
        assert (report.verdict, report.assumed["missing_reward"]) == ("pass", "skip")


def test_a_reward_that_only_comes_late_is_no_blank(judge):
    report = judge(AB, arm("a", None, id=1), arm("a"), {"id": 1, "reward": 1}, arm("a"))
    assert report
    assert "missing_reward" not in report.assumed


# Settings and data that cannot be taken as they stand


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ({"gamma": 0.5}, "`discount`"),
        ({"forgetting_factor": "0.99"}, "`discount`"),
        ({"decayRate": 0.9}, "`discount`"),
        ({"window_size": 100}, "`window`"),
        ({"batch_size": 32}, "`batch`"),
        ({"fit_intercept": True}, "`intercept"),
        ({"l2": 10}, "`lambda`"),
        ({"V": [[2]]}, "`restore`"),
        ({"state": {"a": {"A": [[2]], "b": [1]}}}, "`restore`"),
    ],
    ids=str,
)
def test_a_foreign_setting_that_changes_the_arithmetic_is_refused(setting, named):
    with pytest.raises(InputError, match=f"line 1.*{named}"):
        audit([AB | setting, arm("a")])
    assert audit([AB | setting, arm("a")], ignore=list(setting)).ignored == list(setting)


@pytest.mark.parametrize(
    "setting",
    [{"gamma": 1}, {"state": "prod"}, {"fit_intercept": False}, {"batch_size": 1}, {"b": [0, 0]}],
    ids=str,
)
def test_one_that_does_not_is_listed(setting):
    assert audit([AB | setting, arm("a")]).ignored == list(setting)


@pytest.mark.parametrize(
    ("line", "field"),
    [
        (arm("a", 1, rewards=[0, 5]), "reward"),
        (arm("a", score=0.4, scores=[0.5, 0.5]), "score"),
        (arm("a", contexts=[[1], [2]]), "contexts"),
    ],
)
def test_a_line_that_contradicts_itself_is_refused(line, field):
    with pytest.raises(InputError, match=f"line 2, {field}"):
        audit([AB, line])


def test_the_chosen_entry_of_rewards_is_learned(judge):
    lines = [arm("a", None, rewards=[reward, 0]) for reward in (1, -5, -5)]
    assert found(judge(AB, *lines)) == [(3, "wrong-choice")]


@pytest.mark.parametrize("rhos", [("3.145966026289347", "999"), ("", "999")])
def test_a_radius_on_a_row_that_was_not_chosen_is_not_skipped(rhos):
    text = "round,x1,x2,chosen,reward,rho\n1,1,0,1,1,{}\n1,0,1,0,,{}\n".format(*rhos)
    try:
        report = table(text, algorithm="self-normalized", delta=0.1, m2=1)
    except InputError as error:
        assert "rho" in str(error)
    else:
        assert found(report) == [(1, "wrong-value")]


# The feature bound


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("d", [2, 50])
def test_vectors_that_were_scaled_in_floats_keep_the_bound(dtype, d):
    contexts = np.random.default_rng(0).normal(size=(30, d)).astype(dtype)
    contexts /= np.linalg.norm(contexts, axis=1, keepdims=True)
    log = play(settings_for("disjoint", L=1, arithmetic=dtype), contexts, lambda t, *_: t % 2)
    assert audit(log, diagnose=False)
    policy = DisjointLinUCB(["a"], d, alpha=1, L=1)
    for x in contexts:
        policy.update("a", x, 1)
    assert policy.model("a").updates == 30


def test_the_bound_allows_no_more_than_rounding():
    assert audit([AB, arm("a", 1, [0.6, 0.8])], L=1)
    assert audit([AB, arm("a", 1, [0.578, 0.578, 0.577])], L=1, input_decimals=3)
    for context in ([0.6, 0.80000000001], [0.578, 0.578, 0.577]):
        with pytest.raises(InputError, match="longer than L = 1"):
            audit([AB, arm("a", 1, context)], L=1)


# How much a pass covers


def test_the_headline_says_how_many_rounds_were_judged(judge):
    report = judge(AB, arm("a", 0), *[arm("b", 0, forced=True)] * 299)
    assert report.headline == "PASS: nothing is wrong in 1 of 300 rounds"
    assert judge(AB, arm("a"), arm("a")).headline == "PASS: nothing is wrong in 2 rounds"


def test_coverage(judge):
    lines = [
        arm("a", 0),  # a tie of untrained arms
        arm("b", 0),
        arm("a", 2),  # a tie after the same updates
        arm("b", 3, forced=True),
        arm("a", None, eligible=["a"]),
        {"id": "unknown", "reward": 1},
        arm("b", 1, weight=0),
    ]
    assert judge(AB, *lines).coverage == {
        "rounds": 6,
        "judged": 4,
        "tied": 2,
        "updates": 5,
        "nonzero_rewards": 2,
        "skipped_rewards": 1,
    }


def test_a_pass_says_what_could_not_have_shown(judge):
    assert has_note(judge(AB, arm("a", 0), arm("b", 0)), "b and theta")
    assert has_note(judge(AB, *[arm("a", 0)] * 20, alpha=0), "a tie decided 20 of 20")
    ordinary = judge(*random_log("disjoint"))
    assert not has_note(ordinary, "b and theta") and not has_note(ordinary, "a tie decided")


# What must not cost the verdict


def test_an_error_in_the_diagnosis_leaves_the_verdict(monkeypatch):
    def broken(*_):
        raise InputError("the search is broken")

    monkeypatch.setattr("exact_linucb.auditing.diagnosis.diagnose.explain", broken)
    report = audit([AB, arm("a", scores=[9, 0.5])])
    assert found(report) == [(1, "wrong-value")]
    assert "broke down" in str(report)


@pytest.mark.parametrize(
    "log",
    [
        [
            {"algorithm": "self-normalized", "delta": 1e-50, "m2": 1},
            {"actions": [[1, 0], [0, 1]], "choice": 0, "reward": 1, "scores": [9, 9]},
        ],
        [AB, arm("a", 1, [1e160, 1], scores=[1, 2])],
    ],
    ids=["past float32", "past float64"],
)
def test_extreme_numbers_get_their_fail_with_no_warning(judge, log):
    done = command("audit", "-", stdin=json_lines(log))
    assert (done.returncode, done.stdout[:4], done.stderr) == (1, "FAIL", "")
    with warnings.catch_warnings(action="error"):
        assert found(judge(*log)) == [(1, "wrong-value")]


@pytest.mark.parametrize(
    "lines",
    [
        [{"actions": [[1e160, 0], [0, 1e160]], "choice": 0, "scores": [1, 1], "forced": True}],
        [{"actions": [[1e160, 0], [0, 2e160]], "choice": 0}],
        [
            {"actions": [[1e100, 0], [0, 1e100]], "choice": [0, 1], "reward": [0, 0]},
            {"actions": [[1, 0], [0, 2]], "choice": 1, "det": 1},
        ],
    ],
    ids=["score", "choice", "det"],
)
def test_an_overflow_excuses_nothing(judge, lines):
    report = judge(
        SHARED, {"actions": [[2, 0], [0, 1]], "choice": 0}, *lines, missing_reward="skip"
    )
    assert [finding.round for finding in report.findings] == [1 + len(lines)]
