"""Small problems for the tutor, each worked by hand."""

# V_a = diag(2, 1), b_a = (1, 0), theta_a = (1/2, 0). Scores: a 1/2 + sqrt(2)/4, b 1/2.
LESSON = {"alpha": "1/2", "arms": ["a", "b"], "updates": [["a", [1, 0], 1]], "context": [1, 0]}

# V = [4 1; 1 3], b = (4, 3), pivots 4 and 11/4, D = 11, W = [3 -1; -1 4]/11, theta = (9, 8)/11.
# Predicted: 25/11 and 8/11. Variance: 15/11 and 4/11.
SHARED = {
    "alpha": 2,
    "lambda": 2,
    "updates": [[[1, 1], 3], [[1, 0], 1]],
    "actions": [[1, 2], [0, 1]],
}

# V = [2 1; 1 2], b = (1, 1), D = 3, W = [2 -1; -1 2]/3, theta = (1/3, 1/3),
# rho = 1 + sqrt(2 ln 10 + ln 3) = 1 + sqrt(ln 300). Predicted: 1/3 and 0. Variance: 2/3 and 2.
RADIUS = {"delta": "1/10", "m2": 1, "updates": [[[1, 1], 1]], "actions": [[1, 0], [1, -1]]}

# rho = 1 + sqrt(2 ln 10), which is both scores: a tie.
FRESH = {"delta": "1/10", "m2": 1, "actions": [[1, 0], [0, 1]]}

# rho = 2/10 + sqrt(2 ln(10/9)) = 0.659..., so beta = 1. W = I/4. Scores: 1/2 and 1.
CLAMPED = {"lambda": 4, "delta": "9/10", "m2": "1/10", "actions": [[1, 0], [0, 2]]}

# V_a = [2 1; 1 2], W_a = [2 -1; -1 2]/3, theta_a = (1/3, 1/3). For a, predicted is 1/3, variance is
# 2/3, bonus is 0.408248 and the score is 0.741582. b scores 1/2.
THIRDS = LESSON | {"updates": ["a: 1, 1 = 1"], "places": 3}

LESSON_TOML = """\
alpha = 0.5
arms = ["a", "b"]
updates = [{ arm = "a", context = [1, 0], reward = 1 }]
context = [1, 0]
"""


def flat(page):
    """Its text, with every run of white space as one space."""
    return " ".join(str(page).split())
