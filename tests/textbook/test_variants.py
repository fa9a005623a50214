"""Problems as textbooks state them, and the variants of LinUCB, each worked by hand."""

import pytest

from exact_linucb import InputError, explain, mark
from support.files import command, json_lines
from support.problems import FRESH, LESSON, SHARED, flat

BY_ARM = 'alpha = 1\narms = ["a","b"]\ncontext.a = [1,0]\ncontext.b = [0,2]\n'
NAMED = {"alpha": 1, "actions": {"left": [1, 0], "up": [0, 2]}, "updates": ["up = 1"]}
HYBRID = {
    "alpha": 1,
    "updates": [{"arm": "a", "context": [1], "shared": [1], "reward": 1}],
    "context": {"a": [1], "b": [1]},
    "shared": {"a": [1], "b": [1]},
}


def scores(problem, **fields):
    options = explain(problem, **fields).as_json()["rounds"][-1]["options"]
    return [option["score"]["exact"] for option in options]


def all_exactly_right(problem, answers, **fields):
    return {x.verdict[:2] for x in mark(problem, answers, **fields).marks} == {("right", "exact")}


@pytest.mark.parametrize(
    "problem",
    [
        BY_ARM,
        BY_ARM.replace("context", "contexts"),
        {"alpha": 1, "arms": ["a", "b"], "contexts": [[1, 0], [0, 2]]},
        {"alpha": 1, "context": "a: 1, 0; b: 0, 2"},
    ],
)
def test_features_by_arm(problem):
    assert scores(problem) == ["1", "2"]
    assert "Arm 'b', x = (0, 2): predicted" in flat(explain(problem))
    assert all_exactly_right(problem, {"variance.b": "x' W x = 4", "choice": "b"})


def test_an_arm_learns_its_own_features():
    assert all_exactly_right(BY_ARM, {"after.V.b": "diag(1, 5)", "after.b.b": "0, 6"}, reward=3)


def test_theta_in_place_of_b_and_W_in_place_of_V():
    given = SHARED | {"updates": [], "theta": "9/11, 8/11"}
    for matrix in ({"V": "4 1; 1 3"}, {"A": "4 1; 1 3"}, {"W": "[3 -1; -1 4]/11"}):
        assert scores(given | matrix) == scores(SHARED)
        assert "b = V theta = (4, 3)" in flat(explain(given | matrix))
    flags = ["--alpha", "1", "--arms", "a,b", "--theta", "b:1,0", "--context", "1,0"]
    assert "Arm 'b' wins" in command("explain", *flags).stdout


def test_named_actions():
    # V = diag(1, 5) and theta = (0, 2/5), so up scores 4/5 + sqrt(4/5).
    assert scores(NAMED) == ["1", "4/5 + 2 sqrt(5)/5"]
    assert "Action 'up' wins. It leads action 'left'" in flat(explain(NAMED))
    assert all_exactly_right(NAMED, {"scores.left": 1, "choice": "action up"})
    played = NAMED | {"choice": "left", "rewards": {"left": 4, "up": 0}}
    assert all_exactly_right(played, {"after.theta": "2, 2/5"})
    assert "The problem plays action 'left' instead" in flat(explain(played))


def test_an_alpha_that_is_a_root():
    # a scores 1/2 + sqrt(2) sqrt(1/2), and b scores sqrt(2).
    assert scores(LESSON, alpha="sqrt(2)") == scores(LESSON, alpha="2/√2") == ["3/2", "sqrt(2)"]
    assert "alpha = sqrt(2), lambda = 1" in flat(explain(LESSON, alpha="sqrt(2)"))
    assert explain(LESSON, alpha="sqrt(2)").as_json()["settings"]["alpha"] == "sqrt(2)"
    assert scores(LESSON, alpha="sqrt(1/4)") == scores(LESSON)
    # 1.414 times 0.707 is 0.999698.
    marked = mark(LESSON, {"bonus.a": "alpha sqrt(1/2) = 1.414 * 0.707"}, alpha="√2", places=3)
    assert marked.marks[0].verdict[:2] == ("right", "working")


@pytest.mark.parametrize(("ties", "winner"), [("first", "a"), ("last", "b")])
def test_a_root_ties_exactly_where_no_decimal_would(ties, winner):
    # a scores 1 + sqrt(2) sqrt(1/2) = 2, and b scores sqrt(2) sqrt(2) = 2.
    problem = {"alpha": "sqrt(2)", "updates": ["a: 1, 0 = 2"], "context": "a: 1, 0; b: 1, 1"}
    (round,) = explain(problem, ties=ties, reward=1).as_json()["rounds"]
    assert (round["tied"], round["choice"], round["update"]["after"]["arm"]) == (
        ["a", "b"],
        winner,
        winner,
    )


def test_an_m2_and_an_L_that_are_roots():
    assert all_exactly_right(FRESH, {"rho": "2 + sqrt(2 ln 10)"}, m2="sqrt(2)", lam=2)
    assert "sqrt(2) (sqrt(2)) + sqrt(2 ln(10)" in flat(explain(FRESH, m2="sqrt(2)", lam=2))
    assert explain(FRESH, L="sqrt(2)", actions=[[1, 1]])
    with pytest.raises(InputError, match=r"longer than L = 'sqrt\(2\)'"):
        explain(FRESH, L="sqrt(2)", actions=[[1, "1.000000000000000000000000000000000000001"]])


def test_an_intercept():
    # x is (1, 1): V = [2 1; 1 2] and theta = (1/3, 1/3). At (0, 1), the variance is 2/3.
    problem = {"alpha": 1, "intercept": True, "updates": ["1 = 1"], "actions": [[0]]}
    assert all_exactly_right(problem, {"V": "2 1; 1 2", "scores.0": "1/3 + sqrt(2/3)"})
    assert "Action 0, a = (0, 1)" in flat(explain(problem))


def test_weights():
    update = {"action": [2], "reward": 1, "weight": "1/2"}
    problem = {"alpha": 1, "updates": [update], "actions": [[1]], "reward": 3, "weight": 2}
    assert all_exactly_right(problem, {"V": 3, "b": 1, "after.V": 5, "after.b": 7})
    assert "with weight w = 1/2. new V = V + w A A' = [ 1 ] + [ 2 ] = [ 3 ]" in flat(
        explain(problem)
    )


def test_a_discount():
    # a has V = 1 + 4 and b = 2. Before b learns, what a has learned is halved.
    problem = LESSON | {"discount": "1/2", "updates": ["a: 2 = 1", "b: 1 = 1"], "context": [1]}
    assert all_exactly_right(problem, {"V.a": 3, "b.a": 1, "V.b": 2})
    assert all_exactly_right(problem, {"V.a": 5}, discount_models="updated")
    assert all_exactly_right(problem, {"V.a": "9/4", "V.b": "5/4"}, discount_lambda=True)
    assert "new V = gamma V + (1 - gamma) lambda I = [ 3 ]" in flat(explain(problem))


def test_an_error_is_carried_through_a_discount():
    problem = {"alpha": 1, "discount": "1/2", "V": [[2]], "actions": [[1]], "reward": 1}
    assert mark(problem, {"V": 5, "after.V": 4}).marks[1].verdict.result == "carried"


def test_a_window_and_a_batch():
    problem = {"alpha": 1, "updates": ["1 = 1", "2 = 1", "3 = 1"], "actions": [[1]]}
    assert all_exactly_right(problem, {"V": 14, "b": 5}, window=2)
    assert all_exactly_right(problem, {"V": 6, "b": 3}, batch=2)
    assert "forgets what leaves the window" in flat(explain(problem, window=2))
    assert "waits for the rest of its batch" in flat(explain(problem, batch=2))


def test_hybrid_has_the_scores_of_algorithm_2():
    # A_a = 2, B_a = 1, b_a = 1, A_0 = 3/2 and b_0 = 1/2, so beta = 1/3 and theta_a = 1/3.
    # s_a = 2/3 - 2/3 + 1/2 + 1/6, and s_b = 2/3 + 1.
    answers = {"predicted": "2/3, 1/3", "variance": "2/3, 5/3", "theta": "1/3, 1/3, 0"}
    assert all_exactly_right(HYBRID, answers | {"choice": "b"})
    assert scores(HYBRID, updates=["a: 1 | 1 = 1"]) == scores(HYBRID)
    assert "Arm 'b', x = (1, 0, 1)" in flat(explain(HYBRID))


def test_offsets_and_a_rounds_own_alpha():
    round = {"actions": [[1], [2]], "alpha": [3, 1], "offsets": ["-3/2", 0]}
    problem = {"alpha": 1, "rounds": [round]}
    assert scores(problem) == ["3/2", "2"]
    assert "Action 0, a = (1), alpha = 3:" in flat(explain(problem))
    marked = mark(problem, {"bonus.0": 4, "scores.0": "5/2", "choice": 0})
    assert [x.verdict.result for x in marked.marks] == ["wrong", "carried", "carried"]


@pytest.mark.parametrize(
    ("problem", "answers", "slip"),
    [
        (BY_ARM, {"variance.b": 4, "bonus.b": 4}, "root-missing"),
        (LESSON | {"alpha": "sqrt(3)"}, {"variance.a": "1/2", "bonus.a": "0.707"}, "alpha-missing"),
        (NAMED | {"alpha": 3}, {"variance.up": "4/5", "bonus.up": "0.894"}, "alpha-missing"),
    ],
)
def test_slips_are_named_in_the_variants_too(problem, answers, slip):
    assert slip in [x.name for x in mark(problem, answers).slips]


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (LESSON | {"lambda": "sqrt(2)"}, "lambda: .* only alpha, m2 and L may be square roots"),
        (FRESH | {"noise": "√2"}, "noise: .* is not rational"),
        (FRESH | {"delta": "1/e"}, "delta: '1/e' is irrational"),
        (
            LESSON | {"alpha": "1 + sqrt(ln(20)/2)"},
            "alpha: .* neither rational nor the square root",
        ),
        (LESSON | {"alpha": "-sqrt(2)"}, "alpha: must not be negative"),
        (LESSON | {"alpha": "sqrt(2)", "arithmetic": "float32"}, "arithmetic: must be exact"),
        (LESSON | {"reward": "sqrt(2)"}, "reward: must be rational"),
        (LESSON | {"choice": ["a", "b"]}, "choice: a slate cannot be worked"),
        (LESSON | {"batch": "manual"}, "batch: cannot be manual"),
        (LESSON | {"b": {"a": [1, 0]}, "theta": {"a": [1, 0]}}, "give only one of b, theta"),
        (LESSON | {"shared": {"a": [1]}, "algorithm": "disjoint"}, "shared: is not a field"),
        (SHARED | {"contexts": [[1, 0]], "algorithm": "shared"}, "contexts: is not a field"),
        ({"alpha": 1, "rounds": [{"actions": [[1]], "event": "reset"}]}, "event: unknown key"),
        (HYBRID | {"V": {"a": [[1]]}}, "V: cannot be by arm"),
        (NAMED | {"choice": "down"}, "'down' is not one of the actions"),
    ],
)
def test_what_cannot_be_worked_is_refused_by_name(problem, message):
    with pytest.raises(InputError, match=message):
        explain(problem)


def test_a_round_of_a_log_with_features_by_arm_a_discount_a_new_arm_and_a_slate(tmp_path):
    lines = [
        {"algorithm": "disjoint", "alpha": 1, "arms": ["a", "b"], "discount": 0.5},
        {"contexts": {"a": [2], "b": [1]}, "choice": "a", "reward": 1},
        {"event": "remove", "arm": "b"},
        {"event": "add", "arm": "c"},
        {"contexts": {"a": [1], "c": [1]}, "choice": "c", "reward": 1},
        {"contexts": {"a": [3], "c": [2]}, "choice": ["c", "a"], "reward": [0, 1]},
    ]
    (log := tmp_path / "log.jsonl").write_text(json_lines(lines))
    # a has V = 3 and b = 1 after the discount, and c has V = 2 and b = 1.
    assert scores(log, round=3) == ["1 + sqrt(3)", "1 + sqrt(2)"]
    assert "plays arm 'c' instead. Its slate goes on with arm 'a'." in flat(explain(log, round=3))


def test_after_many_discounts_the_matrices_are_left_out_and_the_scores_stay(tmp_path):
    settings = {"algorithm": "shared", "alpha": 1, "discount": 0.9}
    round = {"actions": [[1, 0]], "choice": 0, "reward": 1}
    (log := tmp_path / "log.jsonl").write_text(json_lines([settings, *[round] * 300]))
    # b tends to 1/(1 - 0.9) and V to one more, so the score tends to 10/11 + sqrt(1/11).
    text = flat(explain(log, round=300))
    assert "very long fractions, and are left out" in text
    assert "score = predicted + bonus ~ 1.210602" in text
