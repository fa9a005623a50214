"""Simulated students, who work an exercise with a calculator. They share no code with `mark`."""

from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal, localcontext
from fractions import Fraction

import numpy as np


def number(x):
    x = Fraction(x)
    return Decimal(x.numerator) / x.denominator


def numbers(x):
    return np.vectorize(number, otypes=[object])(np.array(x, dtype=object))


class Student:
    """Uses the right method. `care` is the chance that a root or logarithm is rounded as well.

    `slip` is a step's key, to which 1/4 is added by mistake.
    """

    def __init__(self, random, places=3, slip=None):
        self.random, self.places, self.slip = random, places, slip
        self.halfway = random.choice([ROUND_HALF_UP, ROUND_HALF_EVEN])
        self.care = random.choice([0, 0.5, 1])
        self.inverse = random.choice([self.by_adjugate, self.by_rows])
        self.sheet = {}

    def round(self, x):
        if isinstance(x, np.ndarray):
            return np.vectorize(self.round, otypes=[object])(x)
        return x.quantize(Decimal(10) ** -self.places, self.halfway)

    def perhaps_round(self, x):
        return self.round(x) if self.random.random() < self.care else x

    def write(self, key, x):
        """Round a step, write it down, and go on from what is written."""
        x = self.round(x + Decimal("0.25") * (key == self.slip))
        self.sheet[key] = str(x.tolist() if isinstance(x, np.ndarray) else x)
        self.sheet[key] = self.sheet[key].replace("Decimal('", "").replace("')", "")
        return x

    def by_adjugate(self, V, D):
        d = len(V)
        minors = [[np.delete(np.delete(V, j, 0), i, 1) for j in range(d)] for i in range(d)]
        signed = [[(-1) ** (i + j) * det(minors[i][j]) for j in range(d)] for i in range(d)]
        return np.array(signed) * self.perhaps_round(1 / D) if d == 2 else np.array(signed) / D

    def by_rows(self, V, D):
        d = len(V)
        M = np.hstack([V, numbers(np.eye(d, dtype=int).tolist())])
        for k in range(d):
            M[k] = self.round(M[k] / M[k, k])
            for j in set(range(d)) - {k}:
                M[j] = self.round(M[j] - M[j, k] * M[k])
        return M[:, d:]

    def model(self, problem, arm, d):
        suffix = f".{arm}" if arm else ""
        V, b = numbers(np.eye(d, dtype=int).tolist()) * number(problem["lambda"]), numbers([0] * d)
        for update in problem["updates"]:
            if update.get("arm") == arm:
                x = numbers(update["context" if arm else "action"])
                V, b = V + np.outer(x, x), b + number(update["reward"]) * x
        V, b = self.write(f"V{suffix}", V), self.write(f"b{suffix}", b)
        D = det(V)
        if "delta" in problem:
            D = self.write("D", D)
        W = self.write(f"W{suffix}", self.inverse(V, D))
        return W, D, self.write(f"theta{suffix}", W @ b)

    def width(self, problem, D, d):
        if "delta" not in problem:
            return number(problem["alpha"])
        lam, delta = number(problem["lambda"]), number(problem["delta"])
        under = 2 * self.perhaps_round((1 / delta).ln()) + self.perhaps_round((D / lam**d).ln())
        prior = self.perhaps_round(lam.sqrt()) * number(problem["m2"])
        rho = self.write("rho", prior + self.perhaps_round(under.sqrt()))
        beta = self.write("beta", max(Decimal(1), rho * rho))
        return self.random.choice([max(Decimal(1), rho), self.perhaps_round(beta.sqrt())])

    def work(self, problem):
        """The sheet, with every step shown."""
        with localcontext(prec=50):
            arms = problem.get("arms")
            offers = [problem["context"]] * len(arms) if arms else problem["actions"]
            d, scores = len(offers[0]), {}
            models = {arm: self.model(problem, arm, d) for arm in arms or [None]}
            width = self.width(problem, next(iter(models.values()))[1], d)
            for name, offer in zip(arms or range(len(offers)), offers, strict=True):
                (W, _, theta), x = models[name if arms else None], numbers(offer)
                predicted = self.write(f"predicted.{name}", theta @ x)
                variance = self.write(f"variance.{name}", x @ W @ x)
                bonus = self.write(f"bonus.{name}", width * self.perhaps_round(variance.sqrt()))
                scores[name] = self.write(f"scores.{name}", predicted + bonus)
        return self.sheet | {"choice": str(max(scores, key=scores.get))}


def det(M):
    if len(M) == 1:
        return M[0, 0]
    return sum((-1) ** j * M[0, j] * det(np.delete(M[1:], j, 1)) for j in range(len(M)))


LABELS = {
    "W": ["V^-1", "A^{-1}", "inv(V)", "W"],
    "theta": ["W b", "θ", r"\hat\theta", "A⁻¹b"],
    "predicted": ["theta . x", "θᵀx", "pred"],
    "variance": ["x' W x", "x^T A^-1 x", r"x^\top V_a^{-1} x"],
    "bonus": ["bonus", "exploration term"],
    "scores": ["predicted + bonus", "UCB", "p_{t,a}"],
    "choice": ["argmax", "choice"],
}
QUOTES = ['"{}"', "'{}'", "\u201c{}\u201d", "\u2018{}\u2019", "{}", '"{}', '"{}"  # checked']
HEADINGS = ["Name: {}", 'name = "{}"', "# {}", "{}", "Student: {}\nDate: 4 May\nHomework 3"]


def typed(random, name, answers):
    """A sheet, as one student might type it."""
    lines = [random.choice(HEADINGS).format(name), random.choice(["", "[answers]"])]
    for key, text in answers.items():
        step = key.partition(".")[0]
        if step in LABELS and random.random() < 0.4:
            text = f"{random.choice(LABELS[step])} {random.choice('=≈')} {text}"
        if random.random() < 0.3:
            text = text.replace("], [", "; ").replace("[[", "[").replace("]]", "]")
        elif random.random() < 0.3:
            text = text.replace("], [", "],\n    [").replace("-", "\N{MINUS SIGN}")
        spellings = [key, key.replace("V", "A"), key.replace(".", "_"), key.capitalize()]
        sign = random.choice([" = ", "=", ": "])
        lines.append(random.choice(spellings) + sign + random.choice(QUOTES).format(text))
    return random.choice(["\n", "\r\n", "\n\n"]).join(lines) + "\n"
