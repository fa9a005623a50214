"""Every variant of LinUCB, from Li et al.'s paper and the manual's formulas. Nothing is lowered.

The same port runs in float64, in float32, in Fractions and in Arb's balls. Use the last two inside
`ctx.workprec`.
"""

from fractions import Fraction

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from support.oracle import ball, maximizers


class Floats:
    def __init__(self, name):
        self.dtype = np.dtype(name)

    def of(self, x):
        return np.array(x, float).astype(self.dtype)[()]

    def inverse(self, V):
        return np.linalg.inv(V)

    def ln_det(self, V):
        return np.linalg.slogdet(V)[1]

    def real(self, x):
        return x

    def best(self, scores):
        return int(np.argmax(scores))


class Balls:
    def of(self, x):
        return np.frompyfunc(ball, 1, 1)(np.array(x, object))

    def inverse(self, V):
        return np.array(arb_mat(V.tolist()).inv().tolist(), object)

    def ln_det(self, V):
        return arb_mat(self.real(V).tolist()).det().log()

    def real(self, x):
        return x

    def best(self, scores):
        return maximizers(scores)[0]


class Fractions(Balls):
    def of(self, x):
        return np.frompyfunc(Fraction, 1, 1)(np.array(x, object))

    def inverse(self, V):
        W = fmpq_mat([[fmpq(*x.as_integer_ratio()) for x in row] for row in V]).inv().tolist()
        return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in W], object)

    def real(self, x):
        return Balls().of(x)


def _apply(function, x):
    """NumPy's function for a float, and the method of that name for a ball."""
    return getattr(x, function)() if hasattr(x, function) else getattr(np, function)(x)


class Sums:
    """One arm's A and b, and for the hybrid model its B."""

    def __init__(self, port):
        self.port = port
        self.forget()

    def forget(self):
        port = self.port
        self.A, self.b = port.identity(port.d) * port.lam, port.numbers.of(np.zeros(port.d))
        self.B = port.numbers.of(np.zeros((port.d, port.k)))


class VariantPort:
    """Follows the lines of a log. `settings` is its first line, with the dimensions."""

    def __init__(self, settings, numbers):
        self.settings, self.numbers = settings, numbers
        self.d = settings["dimension"] + settings.get("intercept", False)
        self.k = settings.get("shared_dimension", 0)
        self.lam = numbers.of(settings.get("lambda", 1))
        self.arms = {arm: Sums(self) for arm in settings.get("arms", [None])}
        self.unpaid, self.waiting, self.learned = {}, [], []
        self.forget()

    def identity(self, d):
        return self.numbers.of(np.eye(d))

    def forget(self):
        self.A0, self.b0 = self.identity(self.k) * self.lam, self.numbers.of(np.zeros(self.k))
        for arm in self.arms.values():
            arm.forget()

    def options(self, line):
        """The names on offer, in order."""
        if "actions" in line:
            return list(range(len(line["actions"])))
        offered = line.get("eligible") or self.arms
        return [arm for arm in self.arms if arm in offered]

    def _own(self, values, option):
        """An option's item, from a dict by arm or a list in order."""
        if isinstance(values, dict) or None in self.arms:
            return values[option]
        return values[list(self.arms).index(option)]

    def features(self, line, option):
        """The option's sums, its x and its z."""
        x = line.get("context") or self._own(line.get("contexts") or line["actions"], option)
        z = self._own(line["shared"], option) if self.k else []
        x = [*x, 1] if self.settings.get("intercept") else x
        return self.arms.get(option) or self.arms[None], self.numbers.of(x), self.numbers.of(z)

    def moments(self, line, option):
        """predicted and variance: lines 8 and 9 of algorithm 1, or 5, 12 and 13 of algorithm 2."""
        arm, x, z = self.features(line, option)
        W = self.numbers.inverse(arm.A)
        if not self.k:
            return (W @ arm.b) @ x, x @ W @ x
        W0 = self.numbers.inverse(self.A0)
        beta, BWx = W0 @ self.b0, arm.B.T @ W @ x
        theta = W @ (arm.b - arm.B @ beta)
        return z @ beta + x @ theta, z @ W0 @ z - 2 * (z @ W0 @ BWx) + x @ W @ x + BWx @ W0 @ BWx

    def _real(self, x):
        return self.numbers.real(self.numbers.of(x))

    def rho(self):
        s, lam = self.settings, self.numbers.real(self.lam)
        growth = self.numbers.ln_det(self.arms[None].A) - self.d * _apply("log", lam)
        root = _apply("sqrt", growth - 2 * _apply("log", self._real(s["delta"])))
        return _apply("sqrt", lam) * self._real(s["m2"]) + self._real(s.get("noise", 1)) * root

    def values(self, line, option):
        """predicted, the root of the variance, the bonus and the score."""
        predicted, variance = map(self.numbers.real, self.moments(line, option))
        if "delta" in self.settings:
            width = self._real(1) if (rho := self.rho()) < 1 else rho
        else:
            alpha = line.get("alpha", self.settings["alpha"])
            width = self._real(self._own(alpha, option) if type(alpha) in (list, dict) else alpha)
        offset = self._real(self._own(line["offsets"], option) if "offsets" in line else 0)
        root = _apply("sqrt", variance)
        return predicted, root, width * root, predicted + width * root + offset

    def slate(self, scores, length):
        """So many options, best first, from their scores by name."""
        left, slate = dict(scores), []
        for _ in range(length):
            slate.append(list(left)[self.numbers.best(list(left.values()))])
            del left[slate[-1]]
        return slate

    def follow(self, line):
        """Take in a round whose choice has been made, a late reward or an event."""
        if "event" in line:
            getattr(self, line["event"])(line)
            return
        if "choice" in line:
            chosen = [self.features(line, option) for option in listed(line["choice"])]
            self.unpaid[line.get("id")] = chosen, line.get("weight", 1)
        if "reward" in line:
            chosen, weight = self.unpaid.pop(line.get("id"))
            weights = np.broadcast_to(np.array(line.get("weight", weight), object), len(chosen))
            for features, r, w in zip(chosen, listed(line["reward"]), weights, strict=True):
                self.waiting.append((*features, self.numbers.of(r), self.numbers.of(w)))
                if len(self.waiting) == self.settings.get("batch", 1):
                    self.publish()

    def _move_schur_term(self, arm, sign):
        """Lines 17 and 18 of algorithm 2, or with the other sign the end of lines 22 and 23."""
        if self.k:
            BW = arm.B.T @ self.numbers.inverse(arm.A)
            self.A0, self.b0 = self.A0 + sign * (BW @ arm.B), self.b0 + sign * (BW @ arm.b)

    def _learn(self, arm, x, z, r, w):
        self._move_schur_term(arm, 1)
        arm.A, arm.b = arm.A + np.outer(x, x) * w, arm.b + x * (w * r)
        arm.B = arm.B + np.outer(x, z) * w
        self.A0, self.b0 = self.A0 + np.outer(z, z) * w, self.b0 + z * (w * r)
        self._move_schur_term(arm, -1)

    def _discount(self, arms, factor, with_lambda):
        gamma = self.numbers.of(factor)
        rest = self.numbers.of(0) if with_lambda else (1 - gamma) * self.lam
        for arm in arms:
            self._move_schur_term(arm, 1)
        self.A0, self.b0 = self.A0 * gamma + self.identity(self.k) * rest, self.b0 * gamma
        for arm in arms:
            arm.A = arm.A * gamma + self.identity(self.d) * rest
            arm.b, arm.B = arm.b * gamma, arm.B * gamma
            self._move_schur_term(arm, -1)

    def publish(self, line=None):
        s, batch, self.waiting = self.settings, self.waiting, []
        if batch and "discount" in s:
            arms = list(self.arms.values())
            if s.get("discount_models") == "updated":
                arms = [arm for arm in arms if any(arm is update[0] for update in batch)]
            self._discount(arms, s["discount"], s.get("discount_lambda"))
        if "window" in s:  # start again, rather than take an update back
            batch = self.learned = [*self.learned, *batch][-s["window"] :]
            self.forget()
        for update in batch:
            self._learn(*update)

    def discount(self, line):
        arms = [self.arms[arm] for arm in line.get("arms", self.arms)]
        self._discount(arms, line["factor"], line.get("lambda"))

    def restore(self, line):
        arm = self.arms[line.get("arm")]
        arm.A, arm.b = self.numbers.of(line["V"]), self.numbers.of(line["b"])

    def reset(self, line):
        (self.arms[line["arm"]] if "arm" in line else self).forget()

    def add(self, line):
        self.arms[line["arm"]] = Sums(self)

    def remove(self, line):
        del self.arms[line["arm"]]


def listed(x):
    return x if isinstance(x, list) else [x]
