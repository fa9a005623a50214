"""LinUCB in floating point, in steps so small that a fault is one of them written differently."""

from typing import Any, ClassVar, NamedTuple

import numpy as np

from exact_linucb.events.kinds import by_model
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.ranking import winner
from exact_linucb.reals.arrays import Array, Indices, Mask
from exact_linucb.reals.reading import to_float

Models = int | slice | Indices  # one model, or several
ALL = slice(None)


class Values(NamedTuple):
    """One round as a port sees it. The first four are by option."""

    predicted: Array
    variance: Array
    bonus: Array
    scores: Array
    rho: float | None = None
    beta: float | None = None
    choice: int = 0


class FloatPort:
    """A correct port. V, b, W, D and theta have the model as their first axis.

    The steps that learn take a run of updates, with the actions as the rows of A and the rewards
    as X, so that a long log is quick to replay.
    """

    stepwise: ClassVar[bool] = False  # it must be shown every decision, and learns slowly
    lags: ClassVar[bool] = False  # it uses the last update, besides V and b

    alpha: float | Array  # by option, where a log gives its own
    lam: float
    delta: float
    m2: float
    noise: float

    @np.errstate(all="ignore")
    def __init__(self, settings: Settings) -> None:
        """The settings must hold the dimension, and for `disjoint` the arms."""
        self.settings, self.has_radius = settings, settings.algorithm == "self-normalized"
        for name in ("alpha", "lam", "delta", "m2", "noise"):
            setattr(self, name, np.float64(to_float(getattr(settings, name) or 0)))
        count = len(settings.arms or [0])
        self.d = d = self.features(np.ones((1, settings.dimension or 1))).shape[1]
        self.V, self.W = np.empty((2, count, d, d))
        self.reset()

    @np.errstate(all="ignore")
    def reset(self) -> None:
        """Forget every update."""
        count, d = len(self.V), self.d
        self.b, self.theta, self.last_A = np.zeros((3, count, d))
        self.D, self.ln_D, self.n, self.last_X, self.energy = np.zeros((5, count))
        self.V[:], self.b[:] = self.initial_V(), self.initial_b()
        self.stale = np.ones(count, bool)  # W, D and theta are not yet those of V and b

    def restore(self, k: Models, V: Any, b: Any, updates: Any = 1) -> None:
        """Put model k in a given state, which so many updates led to."""
        d = np.shape(b)[-1]
        self.V[k, :d, :d], self.b[k, :d] = np.asarray(V, float), np.asarray(b, float)
        self.n[k], self.stale[k] = updates, True

    def take_state(self, other: "FloatPort") -> None:
        """Go on from what another port has learned."""
        self.restore(ALL, other.V, other.b, other.n)
        self.last_A[:, : other.d], self.last_X[:] = other.last_A, other.last_X

    @np.errstate(all="ignore")
    def update(self, k: Any, A: Any, X: Any) -> None:
        """Model k's action A paid X. Each may also be a list, for several updates in order."""
        A, X = self.features(np.array(A, float, ndmin=2)), np.array(X, float, ndmin=1)
        self.credit(np.broadcast_to(k, len(X)), A, self.rewards(X))

    @np.errstate(all="ignore")
    def select(self, A: Any, offered: Mask | None = None, offsets: Array | None = None) -> Values:
        """Score a context, a context for each model, or some actions. Nothing is learned."""
        self.refresh()
        A = self.features(np.array(A, float, ndmin=2))
        if len(self.V) > 1 and len(A) > 1:
            A = A[:, None]
        predicted, variance = self.predicted(A).ravel(), self.variance(A).ravel()
        bonus = self.bonus(variance)
        scores = self.score(predicted, bonus)
        values = Values(predicted, variance, bonus, scores if offsets is None else scores + offsets)
        if self.has_radius:
            values = values._replace(rho=self.rho(), beta=self.beta())
        offered = np.ones(len(predicted), bool) if offered is None else offered
        return self.reported(values._replace(choice=int(self.choose(values, offered))))

    @np.errstate(all="ignore")
    def refresh(self) -> None:
        """Bring W, D and theta up to date."""
        if not len(k := self.stale.nonzero()[0]):
            return
        untrained = k[self.n[k] == 0]
        if len(untrained) > 1 and (self.V[untrained] == self.V[untrained[0]]).all():
            self._solve(untrained, untrained[:1])  # one inverse serves them all
            k = k[self.n[k] > 0]
        self._solve(k, k)

    def _solve(self, k: Indices, alike: Indices) -> None:
        self.W[k] = self.inverse(alike)
        self.D[k], self.ln_D[k] = self.determinant(alike)
        self.theta[k], self.stale[k] = self.estimate(k), False

    def decided(self, k: int, a: Array) -> None:
        """Model k's action a was played. A correct port waits for the reward."""

    # Reading

    def features(self, A: Array) -> Array:
        return A

    def rewards(self, X: Array) -> Array:
        return X

    # Learning

    def initial_V(self) -> Array:
        return self.lam * np.eye(self.d)

    def initial_b(self) -> Array:
        return np.zeros(self.d)

    def credit(self, models: Indices, A: Array, X: Array) -> None:
        if len(models) == 1:
            self.learn(models.item(), A, X)
            return
        for k, own in by_model(models):
            self.learn(k, A[own], X[own])

    def learn(self, k: Models, A: Array, X: Array) -> None:
        self.V[k], self.b[k] = self.next_V(self.V[k], A, X), self.next_b(self.b[k], A, X)
        self.last_A[k], self.last_X[k], self.stale[k] = A[-1], X[-1], True
        self.n[k] += len(X)
        self.energy[k] += X @ X

    def next_V(self, V: Array, A: Array, X: Array) -> Any:
        return V + A.T @ A

    def next_b(self, b: Array, A: Array, X: Array) -> Any:
        return b + X @ A

    def inverse(self, k: Indices) -> Any:
        return self.invert(self.V[k])

    def determinant(self, k: Indices) -> tuple[Array, Array]:
        """D, and its logarithm, which stays in range where D does not."""
        sign, ln_D = self.slogdet(self.V[k])
        return sign * np.exp(ln_D), ln_D + np.log(sign)

    def estimate(self, k: Indices) -> Any:
        return np.matvec(self.W[k], self.b[k])

    def invert(self, V: Array) -> Array:
        try:
            return np.linalg.inv(V)
        except np.linalg.LinAlgError:
            return np.full_like(V, np.nan)

    def slogdet(self, V: Array) -> Any:
        return np.linalg.slogdet(V)

    def earlier_V(self, k: Models) -> Any:
        """V as it was before the last update."""
        return self.V[k] - self.last_A[k, :, None] * self.last_A[k, None, :]

    # The radius

    def growth(self) -> Any:
        """ln(D / D_0)"""
        return self.ln_D[0] - self.d * np.log(self.lam)

    def confidence(self) -> Any:
        return -2 * np.log(self.delta)

    def prior(self) -> Any:
        return np.sqrt(self.lam) * self.m2

    def rho(self) -> Any:
        return self.prior() + self.noise * np.sqrt(self.confidence() + self.growth())

    def beta(self) -> Any:
        return np.maximum(1, self.rho() ** 2)

    def width(self) -> Any:
        return np.sqrt(self.beta()) if self.has_radius else self.alpha

    # Scoring and choosing

    def predicted(self, A: Array) -> Any:
        return np.vecdot(self.theta[:, None], A)

    def variance(self, A: Array) -> Any:
        return np.vecdot(A @ self.W, A)

    def bonus(self, variance: Array) -> Any:
        return self.width() * np.sqrt(variance)

    def score(self, predicted: Array, bonus: Array) -> Any:
        return predicted + bonus

    def choose(self, values: Values, offered: Mask) -> Any:
        return self.best(values.scores, offered)

    def best(self, scores: Array, offered: Mask) -> Any:
        """As in NumPy's argmax, NaN beats every number."""
        top = scores[offered].max()
        return self.break_tie(offered & (np.isnan(scores) if np.isnan(top) else scores == top))

    def break_tie(self, tied: Mask) -> Any:
        return winner(np.flatnonzero(tied).tolist(), self.settings.ties)

    def reported(self, values: Values) -> Values:
        return values
