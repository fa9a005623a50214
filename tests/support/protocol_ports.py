"""Independent ports with `select` and `update`, as `exact_linucb.testing` takes them."""

from fractions import Fraction

import mpmath
import numpy as np

from support.numpy_ports import Port


class NumpyPolicy:
    """One of the correct NumPy ports. It reports the values named."""

    supports = ("ties-last",)

    def __init__(self, settings, method="solve", report=("scores",)):
        self.settings, self.arms, self.report = settings, settings.get("arms"), report
        self.port = Port(settings, settings["dimension"], method)

    def values(self, offer):
        with np.errstate(all="ignore"):
            return self.port.values(offer)

    def select(self, offer, eligible=None):
        values = self.values(offer)
        names = self.arms or list(range(len(offer)))
        order = (eligible or names)[:: -1 if self.settings["ties"] == "last" else 1]
        choice = max(order, key=lambda name: values["scores"][names.index(name)])
        return {"choice": choice} | {name: values[name] for name in self.report if name in values}

    def update(self, *update):
        *arm, x, reward = update
        self.port.update(self.arms.index(*arm) if arm else 0, x, reward)


class QRPolicy(NumpyPolicy):
    """Least squares by QR, in float64 whatever the settings say: a robust port."""

    def __init__(self, settings):
        super().__init__(settings)
        d = settings["dimension"]
        start = np.eye(d, d + 1) * np.sqrt(settings["lambda"])
        self.rows = {arm: list(start) for arm in self.arms or [None]}

    def update(self, *update):
        *arm, x, reward = update
        self.rows[arm[0] if arm else None].append(np.array([*x, reward], float))

    def values(self, offer):
        s, scores = self.settings, []
        for rows in self.rows.values():
            largest_first = sorted(rows, key=lambda row: -abs(row[:-1]).max())
            Rz = np.linalg.qr(np.array(largest_first), mode="r")[: s["dimension"]]
            R, z = Rz[:, :-1], Rz[:, -1]
            width = s.get("alpha")
            if width is None:
                growth = np.log(np.diag(R) ** 2 / s["lambda"]).sum()
                root = np.sqrt(growth - 2 * np.log(s["delta"]))
                width = max(1, np.sqrt(s["lambda"]) * s["m2"] + s["noise"] * root)
            for a in np.array(offer, float, ndmin=2):
                y = np.zeros(len(a))
                for i in range(len(a)):
                    y[i] = (a[i] - R[:i, i] @ y[:i]) / R[i, i]
                scores.append(y @ z + width * np.linalg.norm(y))
        return {"scores": scores}


class VariantPolicy:
    """Every variant in NumPy, from its formula. Hybrid is algorithm 2, with its Schur complement.

    The tests plant faults by overriding its small methods.
    """

    supports = ("ties-last", "contexts", "hybrid", "weights", "discount", "intercept", "bulk")

    def __init__(self, settings, report=True):
        self.s, self.report = settings, report
        self.real = np.dtype(settings.get("arithmetic", "float64")).type
        self.arms, self.lam = settings.get("arms"), self.real(settings["lambda"])
        d, k = len(self.x([0] * settings["dimension"])), settings.get("shared_dimension", 0)
        self.A = {arm: self.initial(d) for arm in self.arms or [None]}
        self.b = {arm: np.zeros(d, self.real) for arm in self.A}
        self.B = {arm: np.zeros((d, k), self.real) for arm in self.A}
        self.A0, self.b0 = self.lam * np.eye(k, dtype=self.real), np.zeros(k, self.real)

    def initial(self, d):
        return self.lam * np.eye(d, dtype=self.real)

    def x(self, features):
        return np.array([*features, 1] if self.s.get("intercept") else features, self.real)

    def width(self):
        if "alpha" in self.s:
            return self.real(self.s["alpha"])
        growth = np.linalg.slogdet(self.A[None] / self.lam)[1]
        root = np.sqrt(growth - 2 * np.log(self.real(self.s["delta"])))
        return max(1, np.sqrt(self.lam) * self.s["m2"] + self.s["noise"] * root)

    def variance(self, x, z, W, W0, B):
        return z @ W0 @ z - 2 * z @ W0 @ B.T @ W @ x + x @ W @ x + x @ W @ B @ W0 @ B.T @ W @ x

    @np.errstate(all="ignore")
    def score(self, arm, features, shared=()):
        x, z = self.x(features), np.array(shared, self.real)
        W, W0, B = np.linalg.inv(self.A[arm]), np.linalg.inv(self.A0), self.B[arm]
        beta = W0 @ self.b0
        predicted = z @ beta + x @ W @ (self.b[arm] - B @ beta)
        return float(predicted + self.width() * np.sqrt(self.variance(x, z, W, W0, B)))

    def select(self, offer=None, eligible=None, *, contexts=None, shared=None):
        if not self.arms:
            scores = {i: self.score(None, a) for i, a in enumerate(offer)}
        elif shared:
            scores = {arm: self.score(arm, contexts[arm], shared[arm]) for arm in eligible}
        else:
            scores = {
                arm: self.score(arm, contexts[arm] if contexts else offer) for arm in eligible
            }
        choice = max(list(scores)[:: -1 if self.s["ties"] == "last" else 1], key=scores.get)
        values = scores if self.arms else list(scores.values())
        return {"choice": choice, "scores": values} if self.report else choice

    def schur(self, arm, sign):
        Y = np.linalg.solve(self.A[arm], self.B[arm]).T
        self.A0 += sign * Y @ self.B[arm]
        self.b0 += sign * Y @ self.b[arm]

    def weights_of_V_and_b(self, weight):
        return weight, weight

    def learn(self, arm, x, z, reward, weight):
        w, w_b = self.weights_of_V_and_b(weight)
        self.schur(arm, 1)
        self.A[arm] += w * np.outer(x, x)
        self.B[arm] += w * np.outer(x, z)
        self.b[arm] += w_b * reward * x
        self.A0 += w * np.outer(z, z)
        self.b0 += w_b * reward * z
        self.schur(arm, -1)

    def faded(self, A, b):
        gamma = self.real(self.s["discount"])
        regained = 0 if self.s["discount_lambda"] else (1 - gamma) * self.lam
        return gamma * A + regained * np.eye(len(A), dtype=self.real), gamma * b

    def discount(self, updated):
        if "discount" not in self.s:
            return
        for arm in self.A:
            self.schur(arm, 1)
        self.A0, self.b0 = self.faded(self.A0, self.b0)
        for arm in self.A:
            if self.s["discount_models"] == "all" or arm in updated:
                self.A[arm], self.b[arm] = self.faded(self.A[arm], self.b[arm])
                self.B[arm] *= self.real(self.s["discount"])
            self.schur(arm, -1)

    def learn_batch(self, batch):
        self.discount({arm for arm, *_ in batch})
        for update in batch:
            self.learn(*update)

    def update(self, *update, weight=1):
        self.update_many(*([x] for x in update), weights=[weight])

    def update_many(self, *columns, weights=None):
        count = len(columns[0])
        arms, contexts, *shared, rewards = columns if self.arms else ([None] * count, *columns)
        zs = np.array(shared[0] if shared else [()] * count, self.real)
        numbers = np.array(rewards, self.real), np.array(weights or [1] * count, self.real)
        self.learn_batch(list(zip(arms, map(self.x, contexts), zs, *numbers, strict=True)))


MP = mpmath.mp.clone()
MP.dps = 500
EQUAL = MP.mpf(10) ** -450


def precise(x):
    x = Fraction(str(x))
    return MP.mpf(x.numerator) / x.denominator


class PrecisePolicy:
    """mpmath at 500 digits, where scores within 1e-450 count as tied.

    It has every variant. For `hybrid` it keeps the sums A, B, b, Z'Z and Z'r, and scores with the
    paper's own four terms.
    """

    supports = ("exact", "ties-last", "row-procedure")
    supports += ("contexts", "hybrid", "weights", "discount", "intercept", "bulk")

    def __init__(self, settings):
        self.settings, self.arms = settings, settings.get("arms")
        self.constant = [1] if settings.get("intercept") else []
        d, k = settings["dimension"] + len(self.constant), settings.get("shared_dimension", 0)
        self.lam, self.is_hybrid = precise(settings["lambda"]), k > 0
        self.V = {arm: MP.eye(d) * self.lam for arm in self.arms or [None]}
        self.b = {arm: MP.zeros(d, 1) for arm in self.V}
        if self.is_hybrid:
            self.B = {arm: MP.zeros(d, k) for arm in self.V}
            self.ZZ, self.Zr = MP.eye(k) * self.lam, MP.zeros(k, 1)
        self.solved = {}

    def vector(self, x):
        return MP.matrix([precise(x_i) for x_i in [*x, *self.constant]])

    def update(self, *update, weight=1, times=1):
        if "discount" not in self.settings:
            weight, times = Fraction(str(weight)) * times, 1
        for _ in range(times):
            self.update_many(*([x] for x in update), weights=[weight])

    def update_many(self, *columns, weights=None):
        arms, *columns = columns if self.arms else ([None] * len(columns[0]), *columns)
        if "discount" in self.settings:
            self.discount(set(arms) if self.settings["discount_models"] == "updated" else self.V)
        for i, (arm, x, *z, reward) in enumerate(zip(arms, *columns, strict=True)):
            w, a, r = precise(weights[i] if weights else 1), self.vector(x), precise(reward)
            self.V[arm] += w * a * a.T
            self.b[arm] += w * a * r
            if self.is_hybrid:
                z = MP.matrix([precise(z_j) for z_j in z[0]])
                self.B[arm] += w * a * z.T
                self.ZZ += w * z * z.T
                self.Zr += w * z * r
            self.solved.pop(arm, None)

    def discount(self, arms):
        gamma = precise(self.settings["discount"])
        kept = 0 if self.settings["discount_lambda"] else self.lam

        def faded(V):
            return gamma * (V - kept * MP.eye(V.rows)) + kept * MP.eye(V.rows)

        for arm in arms:
            self.V[arm], self.b[arm] = faded(self.V[arm]), gamma * self.b[arm]
        if self.is_hybrid:
            self.B = {arm: gamma * B for arm, B in self.B.items()}
            self.ZZ, self.Zr = faded(self.ZZ), gamma * self.Zr
        self.solved = {}

    def factors(self, arm):
        if arm not in self.solved:
            self.solved[arm] = MP.LU_decomp(self.V[arm].copy())
        return self.solved[arm]

    def det(self, arm):
        LU, _ = self.factors(arm)
        return abs(MP.fprod(LU[i, i] for i in range(LU.rows)))

    def rho(self):
        s = self.settings
        growth = MP.log(self.det(None) / self.lam ** self.V[None].rows)
        root = MP.sqrt(growth - 2 * MP.log(precise(s["delta"])))
        return MP.sqrt(self.lam) * precise(s["m2"]) + precise(s["noise"]) * root

    def moments(self, arm, x):
        LU, swaps = self.factors(arm)
        a = self.vector(x)
        y = MP.U_solve(LU, MP.L_solve(LU, a.copy(), swaps))
        return MP.fdot(y, self.b[arm]), MP.fdot(y, a)

    def hybrid_moments(self, contexts, shared):
        W = {arm: V**-1 for arm, V in self.V.items()}
        A0, b0 = self.ZZ, self.Zr
        for arm, B in self.B.items():
            A0, b0 = A0 - B.T * W[arm] * B, b0 - B.T * W[arm] * self.b[arm]
        W0 = A0**-1
        beta = W0 * b0
        for arm, context in contexts.items():
            x, z, B = self.vector(context), MP.matrix(list(map(precise, shared[arm]))), self.B[arm]
            theta = W[arm] * (self.b[arm] - B * beta)
            s = z.T * W0 * z - 2 * z.T * W0 * B.T * W[arm] * x + x.T * W[arm] * x
            s += x.T * W[arm] * B * W0 * B.T * W[arm] * x
            yield MP.fdot(z, beta) + MP.fdot(x, theta), s[0]

    def values(self, offer=None, eligible=None, *, contexts=None, shared=None):
        s, found = self.settings, {"predicted": [], "variance": [], "bonus": [], "scores": []}
        width = precise(s["alpha"]) if "alpha" in s else max(1, self.rho())
        if self.is_hybrid:
            moments = self.hybrid_moments(contexts, shared)
        elif self.arms:
            moments = [self.moments(arm, contexts[arm] if contexts else offer) for arm in eligible]
        else:
            moments = [self.moments(None, a) for a in offer]
        for p, v in moments:
            bonus = width * MP.sqrt(v)
            for column, value in zip(found.values(), (p, v, bonus, p + bonus), strict=True):
                column.append(value)
        return found

    def final(self):
        """V, b and the determinant of each model. A hybrid has one, over z and then each x."""
        if not self.is_hybrid:
            return [(self.V[arm], self.b[arm], self.det(arm)) for arm in self.V]
        k, d = self.ZZ.rows, self.B[self.arms[0]].rows
        V, b = MP.zeros(k + d * len(self.arms)), MP.zeros(k + d * len(self.arms), 1)
        V[:k, :k], b[:k, 0] = self.ZZ, self.Zr
        for i, arm in enumerate(self.arms):
            own = slice(k + i * d, k + (i + 1) * d)
            V[own, own], V[own, :k], V[:k, own] = self.V[arm], self.B[arm], self.B[arm].T
            b[own, 0] = self.b[arm]
        return [(V, b, MP.det(V))]

    def tied(self, scores, eligible):
        names = eligible or range(len(scores))
        return [name for name, x in zip(names, scores, strict=True) if max(scores) - x < EQUAL]

    def select(self, offer=None, eligible=None, **by_arm):
        scores = self.values(offer, eligible, **by_arm)["scores"]
        choice = self.tied(scores, eligible)[-1 if self.settings["ties"] == "last" else 0]
        texts = [MP.nstr(x, 120) for x in scores]
        by_arm = eligible and dict(zip(eligible, texts, strict=True))
        return {"choice": choice, "scores": by_arm or texts}

    def invert(self, matrix):
        import sympy

        M = sympy.Matrix([[sympy.Rational(str(x)) for x in row] for row in matrix])
        if M.det() == 0:
            return {"failure": True}
        return {"inverse": [list(map(str, row)) for row in M.inv().tolist()], "det": str(M.det())}
