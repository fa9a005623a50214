"""LinUCB in plain Python floats, with the row procedure and every variant of the protocol.

exact-linucb check -- python3 port.py

`Ridge` and `Port` are the whole of a basic port. A comment marks what each extension adds.
"""

import json
import math
import sys

SUPPORTS = ["row-procedure", "contexts", "hybrid", "weights", "discount", "intercept", "bulk"]


def dot(x, y):
    return sum(x_i * y_i for x_i, y_i in zip(x, y, strict=True))


def times(M, x):
    return [dot(row, x) for row in M]


def gauss_jordan(V):
    """The inverse and the determinant, or None."""
    d = len(V)
    M = [[*V[i], *(float(i == j) for j in range(d))] for i in range(d)]
    D = 1.0
    for k in range(d):
        i = next((i for i in range(k, d) if M[i][k]), None)
        if i is None:
            return None
        if i != k:
            M[i], M[k], D = M[k], M[i], -D
        pivot = M[k][k]
        D *= pivot
        M[k] = [x / pivot for x in M[k]]
        for j in range(d):
            if j != k:
                M[j] = [x - M[j][k] * y for x, y in zip(M[j], M[k], strict=True)]
    return [row[d:] for row in M], D


class Ridge:
    def __init__(self, d, lam):
        self.V = [[lam * float(i == j) for j in range(d)] for i in range(d)]
        self.b = [0.0] * d

    def update(self, a, reward, weight):
        for i, a_i in enumerate(a):
            self.b[i] += weight * a_i * reward
            for j, a_j in enumerate(a):
                self.V[i][j] += weight * a_i * a_j

    def discount(self, s):
        """Extension `discount`. Unless lambda I is discounted too, what it loses is put back."""
        gamma = s["discount"]
        self.b = [gamma * x for x in self.b]
        self.V = [[gamma * x for x in row] for row in self.V]
        if not s["discount_lambda"]:
            for i, row in enumerate(self.V):
                row[i] += (1 - gamma) * s["lambda"]

    def scores(self, actions, s):
        W, D = gauss_jordan(self.V)
        theta = times(W, self.b)
        if s["algorithm"] == "self-normalized":
            logs = 2 * math.log(1 / s["delta"]) + math.log(D / s["lambda"] ** len(W))
            width = max(1, math.sqrt(s["lambda"]) * s["m2"] + s["noise"] * math.sqrt(logs))
        else:
            width = s["alpha"]
        return [dot(theta, a) + width * math.sqrt(dot(a, times(W, a))) for a in actions]


class Hybrid:
    """Extension `hybrid`: algorithm 2 of Li, Chu, Langford and Schapire (2010).

    `own[arm]` holds its A and b, and `common` holds A0 and b0. `Bt[arm]` is its B, transposed.
    """

    def __init__(self, own, d, k, lam):
        self.own, self.common = own, Ridge(k, lam)
        self.Bt = {arm: [[0.0] * d for _ in range(k)] for arm in own}

    def add_schur_terms(self, arm, sign):
        """A0 gains sign B' A^-1 B, and b0 gains sign B' A^-1 b."""
        W, _ = gauss_jordan(self.own[arm].V)
        for i, column in enumerate(self.Bt[arm]):
            y = times(W, column)
            self.common.b[i] += sign * dot(y, self.own[arm].b)
            for j, other in enumerate(self.Bt[arm]):
                self.common.V[i][j] += sign * dot(y, other)

    def update(self, arm, x, z, reward, weight):
        self.add_schur_terms(arm, +1)
        self.own[arm].update(x, reward, weight)
        for column, z_j in zip(self.Bt[arm], z, strict=True):
            for i, x_i in enumerate(x):
                column[i] += weight * x_i * z_j
        self.common.update(z, reward, weight)
        self.add_schur_terms(arm, -1)

    def score(self, arm, x, z, alpha):
        """With y = A^-1 x and u = z - B' y, the paper's four terms are x . y + u' A0^-1 u."""
        (W, _), (W0, _) = gauss_jordan(self.own[arm].V), gauss_jordan(self.common.V)
        y = times(W, x)
        u = [z_j - dot(column, y) for column, z_j in zip(self.Bt[arm], z, strict=True)]
        predicted = dot(y, self.own[arm].b) + dot(u, times(W0, self.common.b))
        return predicted + alpha * math.sqrt(dot(x, y) + dot(u, times(W0, u)))


class Port:
    def start(self, request):
        if request["ties"] == "last":
            return {"unsupported": "ties go to the first"}
        if request["algorithm"] == "hybrid" and "discount" in request:
            return {"unsupported": "no discount for hybrid"}
        d, lam = request["dimension"], request["lambda"]
        self.settings, self.hybrid = request, None
        self.constant = [1.0] if request.get("intercept") else []  # extension `intercept`
        d += len(self.constant)
        # Without arms there is one model, which is kept under None.
        self.models = {arm: Ridge(d, lam) for arm in request.get("arms", [None])}
        if request["algorithm"] == "hybrid":
            self.hybrid = Hybrid(self.models, d, request["shared_dimension"], lam)
        return {"ok": True, "supports": SUPPORTS}

    def choose(self, request):
        s = self.settings
        if "actions" in request:
            scores = self.models[None].scores([a + self.constant for a in request["actions"]], s)
            return {"choice": scores.index(max(scores)), "scores": scores}
        scores = {}
        for i, arm in enumerate(request["eligible"]):
            # Extension `contexts`: a vector for each eligible arm.
            x = request["contexts"][i] if "contexts" in request else request["context"]
            x = x + self.constant
            if self.hybrid:
                scores[arm] = self.hybrid.score(arm, x, request["shared"][i], s["alpha"])
            else:
                scores[arm] = self.models[arm].scores([x], s)[0]
        return {"choice": max(scores, key=scores.get), "scores": scores}

    def update(self, request):
        return self.update_many({"updates": [request]})

    def update_many(self, request):
        """Extension `bulk`. A batch is discounted once."""
        if "discount" in self.settings:
            updated = {update.get("choice") for update in request["updates"]}
            for arm, model in self.models.items():
                if self.settings["discount_models"] == "all" or arm in updated:
                    model.discount(self.settings)
        for update in request["updates"]:
            arm, reward = update.get("choice"), update["reward"]
            x = (update.get("context") or update["action"]) + self.constant
            weight = update.get("weight", 1)  # extension `weights`
            if self.hybrid:
                self.hybrid.update(arm, x, update["shared"], reward, weight)
            else:
                self.models[arm].update(x, reward, weight)
        return {"ok": True}

    def invert(self, request):
        """Extension `row-procedure`."""
        result = gauss_jordan(request["matrix"])
        return {"inverse": result[0], "det": result[1]} if result else {"failure": True}


if __name__ == "__main__":
    port = Port()
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(port, request["op"])(request)), flush=True)
