"""Small logs whose verdicts are derived by hand."""

import math

import numpy as np
import pytest

from exact_linucb import InputError, audit, run

AB = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"]}
SHARED = {"algorithm": "shared", "alpha": 1}
RADIUS = {"algorithm": "self-normalized", "delta": 0.1, "m2": 1}
AFTER_ONE = 0.5 + math.sqrt(2) / 4  # arm a's score, once it is paid 1 on [1]


def arm(choice, reward=1, context=(1,), **more):
    return {"context": list(context), "choice": choice, "reward": reward, **more}


@pytest.fixture(params=[False, True], ids=["fast", "literal"])
def judge(request):
    return lambda *log, **flags: audit(log, literal=request.param, diagnose=False, **flags)


def found(report):
    return [(finding.round, finding.kind) for finding in report.findings]


def test_a_wrong_value_is_shown_with_its_line_the_exact_value_and_the_gap(judge):
    report = judge(AB, arm("a"), arm("a", scores={"a": 0.75, "b": 0.5}))
    (finding,) = report.findings
    assert (finding.round, finding.line, finding.kind, finding.option) == (2, 3, "wrong-value", "a")
    assert (finding.logged, finding.exact, finding.gap) == ("0.75", "0.85355339059327376", "0.104")
    assert (report.verdict, bool(report)) == ("fail", False)
    assert report.checked == {"choices": 2, "values": 2}


def test_the_logged_choice_is_followed(judge):
    # After b's wrong turn it has 2/2 + 0.35, and is the right choice.
    report = judge(AB, arm("a"), arm("b", 2), arm("b"))
    assert found(report) == [(2, "wrong-choice")]
    assert (report.findings[0].exact, report.findings[0].gap) == ("a", "0.354")
    assert (report.closest_call.round, str(report.closest_call.margin)) == (2, "0.354")


def test_a_forced_round_is_learned_from_and_not_judged(judge):
    report = judge(AB, arm("b", forced=True), arm("b"))
    assert report
    assert report.checked["choices"] == 1
    assert "the choice in 1 forced round" in report.unchecked


def test_only_eligible_arms_compete(judge):
    abc = AB | {"arms": ["a", "b", "c"]}
    assert judge(abc, arm("a"), arm("b", eligible=["c", "b"]))
    assert found(judge(abc, arm("a"), arm("a", eligible=["b", "c"]))) == [(2, "wrong-choice")]


def test_a_late_reward_is_learned_from_when_it_arrives(judge):
    log = [
        AB | {"missing_reward": "skip"},
        arm("a", None, id=7),
        arm("a", None, id="never", scores=[0.5, 0.5]),
        {"id": 7, "reward": 1},
        arm("a", scores=[AFTER_ONE, 0.5]),
    ]
    report = judge(*log)
    assert (report.verdict, report.rounds) == ("pass", 3)
    assert "learning from 1 decision whose reward never came" in report.unchecked
    assert found(judge(*log[:2], log[3], log[2])) == [(2, "wrong-value")]
    paid_twice = judge(*log[:4], log[3], log[4])
    assert (paid_twice.verdict, paid_twice.coverage["skipped_rewards"]) == ("pass", 1)


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "NaN"])
def test_a_value_that_is_not_finite_is_a_finding(judge, value):
    assert found(judge(AB, arm("a", scores={"a": value, "b": 0.5}))) == [(1, "non-finite")]


@pytest.mark.parametrize(
    ("ties", "choice", "findings"),
    [("first", "b", 1), ("last", "a", 1), ("last", "b", 0), ("any", "b", 0)],
)
def test_fresh_arms_follow_the_tie_rule(judge, ties, choice, findings):
    assert found(judge(AB, arm(choice), ties=ties)) == [(1, "tie-rule")] * findings


def test_rounding_explains_a_tie_between_unlike_histories_unless_the_scores_are_equal(judge):
    pulls = [("a", (1, 0)), ("a", (1, 1)), ("b", (1, 1)), ("b", (1, 0))]
    warm = [AB, *(arm(name, 0, x, forced=True) for name, x in pulls)]
    score = math.sqrt(0.6) / 2
    for scores in (None, [score, math.nextafter(score, 1)]):
        report = judge(*warm, arm("b", 0, (1, 1), scores=scores))
        assert (report.verdict, report.counts["rounding"]) == ("pass", 1)
    assert found(judge(*warm, arm("b", 0, (1, 1), scores=[score] * 2))) == [(5, "tie-rule")]
    assert found(judge(*warm, arm("b", 0, (1, 1)), arithmetic="exact")) == [(5, "tie-rule")]


def test_underflow_is_rounding(judge):
    report = judge(AB, arm("a", 0, (0, 5.5e-238), scores=[0, 0]))
    assert (report.verdict, report.counts["rounding"]) == ("pass", 1)


@pytest.mark.parametrize(("text", "passes"), [("0.007812", 1), ("0.007813", 1), ("0.007814", 0)])
@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
def test_declared_rounding_allows_half_a_unit(judge, text, passes, arithmetic):
    line = {"actions": [["1/128"]], "choice": 0, "reward": 0, "scores": [text]}
    assert bool(judge(SHARED, line, decimals=6, arithmetic=arithmetic)) == passes
    assert not judge(SHARED, line, arithmetic=arithmetic)


def test_the_floor_for_underflow_does_not_excuse_small_predictions(judge):
    first = {"actions": [[1]], "choice": 0, "reward": 1e-170}
    second = {"actions": [[1], [-1]], "choice": 1}
    assert found(judge(SHARED, first, second, alpha=0)) == [(2, "wrong-choice")]


def test_a_score_that_is_lost_beside_a_huge_one_does_not_count_as_checked(judge):
    x = (1.7e9, 1)
    report = judge(AB, arm("a", 1, x), arm("b", 0, x, scores=[-100, 8.5e8]))
    assert report.checked == {"choices": 2, "values": 1}
    assert "1 value too small to judge beside the round's largest score" in report.unchecked


def test_a_round_that_one_rounding_of_b_could_explain_does_not_count_as_checked(judge):
    first = {"actions": [[1, 0, 0]], "choice": 0, "reward": 1e7}
    second = {"actions": [[0, 1, 0], [0, 0, 0.1]], "choice": 1, "scores": [0, 0.2]}
    with pytest.raises(InputError, match=r"nothing to judge.*rounding could explain"):
        judge(SHARED, first, second, arithmetic="float32")


def test_rounded_inputs_exactly_at_the_edge_of_their_bound(judge):
    rounds = [{"actions": [[a], [0]], "choice": 0, "reward": 0} for a in (1, 0, 1)]
    with pytest.raises(InputError, match="nothing to judge"):  # and no PrecisionError
        judge(SHARED, *rounds, input_decimals=0)


def test_exact_arithmetic_allows_nothing(judge):
    line = {"actions": [[1, 0], [1, "1e-200"]], "choice": 0, "reward": 0}
    assert found(judge(SHARED, line, arithmetic="exact")) == [(1, "wrong-choice")]
    assert judge(SHARED, line)


@pytest.mark.parametrize(("second", "rounding"), [(1e-4, 1), (1e-5, 0)])
def test_rounding_counts_a_choice_only_if_it_is_behind_by_more_than_a_tie(judge, second, rounding):
    # The leads are 5e-9 and 5e-11, on either side of 2^-30.
    line = {"actions": [[1, 0], [1, second]], "choice": 0, "reward": 0}
    report = judge(SHARED, line, arithmetic="float32")
    assert (report.verdict, report.counts["rounding"]) == ("pass", rounding)


@pytest.mark.parametrize("field", ["predicted", "bonus", "rho", "beta", "theta", "det"])
def test_each_reported_value_is_judged(judge, field):
    rho = 1 + math.sqrt(2 * math.log(10) + math.log(2))
    values = {"predicted": [0.5, 0], "bonus": [rho * 0.5**0.5, rho], "theta": [0.5, 0]}
    values |= {"rho": rho, "beta": rho * rho, "det": 2}
    first = {"actions": [[1, 0], [0, 1]], "choice": 0, "reward": 1}
    second = first | {"choice": 1} | values
    assert judge(RADIUS, first, second)
    off = {field: (np.array(values[field]) * (1 + 1e-8)).tolist()}
    (finding,) = judge(RADIUS, first, second | off).findings
    assert (finding.kind, finding.field.removesuffix("[0]")) == ("wrong-value", field)


@pytest.mark.parametrize(
    "log",
    [
        [],
        [AB],
        [AB, arm("a", forced=True)],
        [AB, arm("a", eligible=["a"])],
        [SHARED, {"actions": [[1]], "choice": 0, "reward": 1}],
        [AB | {"input_decimals": 0}, arm("a", scores=[0.6, 0.6])],
    ],
)
def test_a_log_with_nothing_to_judge_is_no_pass(judge, log):
    with pytest.raises(InputError, match=r"nothing to judge|is missing"):
        judge(*log)


def test_theta_is_judged_when_rounds_offer_different_numbers_of_actions(judge):
    first = {"actions": [[1, 0, 0], [0, 1, 0]], "choice": 0, "reward": 1, "theta": [0, 0, 0]}
    second = {"actions": [[1, 1, 1]], "choice": 0, "theta": [0.5, 0, 0.001]}
    assert [(f.round, f.field) for f in judge(SHARED, first, second).findings] == [(2, "theta[2]")]


def test_the_report_says_what_was_assumed_and_ignored(judge):
    report = judge(AB | {"team": "x"}, arm("a", user=3), arm("a", user=4), alpha=0.1)
    assert report.as_json()["settings"]["alpha"] == 0.1
    assert report.assumed == {"lambda": 1, "ties": "first", "arithmetic": "float64"}
    assert report.ignored == ["team", "user"]
    assert report.unchecked == ["the scores: only an error that changed a choice can show"]


@pytest.mark.parametrize("settings", [AB, SHARED, RADIUS], ids=lambda s: s["algorithm"])
@pytest.mark.parametrize("digits", [0, 6, 60])
def test_a_run_is_a_log_that_passes(judge, settings, digits):
    offer = {"context": [0.1, "1/3"]} if "arms" in settings else {"actions": [[0.1, 1], [1, "1/3"]]}
    late = [offer | {"id": 1}, offer | {"choice": settings.get("arms", [0, 1])[1], "reward": 2}]
    scenario = [settings, *[offer | {"rewards": [1, 0.3]}] * 4, *late, {"id": 1, "reward": 1}]
    log = run(scenario, digits=digits)
    assert log == run(scenario, digits=digits, literal=True)
    report = judge(*log)
    assert (report.verdict, report.rounds) == ("pass", 6)
