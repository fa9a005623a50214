"""The filter's loop and its error bound. docs/numerics.md derives each line of it.

For any guesses y of W a and z of W c, with residuals r = a - V y and s = c - V z,

    a' W c = y'c + r'z + r' W s,    and    |r' W s| <= sum(|r_i| omega_i) sum(|s_i| omega_i),

where V >= diag(floor) and omega_i = 1 / sqrt(floor_i). Each vector gets one number, its slack,
such that the floating-point value of y'c + r'z is within slack(a) slack(c) of a' W c. Nothing is
assumed of the guesses. Whatever goes wrong ends in NaN or infinity, which certify nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exact_linucb.events.kinds import EVERY_MODEL, LEARN, SCALE
from exact_linucb.filter.compiling import Loop, part, sum_in_any_order
from exact_linucb.reals.arrays import Floats, Indices

EPS = 2.0**-52  # twice the unit roundoff: the other half covers second-order terms
LIBM = 2.0**-47  # twice what is assumed of the relative error of log and log1p
TINY = 2.0**-1000  # covers an underflow in the last few operations
SMALL = 2.0**-200  # covers every other underflow, while floor_i >= SMALL^2
MOST_LEVERAGE = 1e3  # past this, updating an inverse cancels too many digits to be a good guess
LARGE_DIMENSION = 32  # from here on, it pays to skip a vector's zeros, and not to tabulate W

SHARED_SLOT = 0  # of the models that no event has named

# What a model needs before it is next used.
READY, NEEDS_THETA, NEEDS_INVERSE = range(3)

SCALARS = np.dtype(
    [
        ("needs", np.int64),
        ("is_paid", np.int64),  # b may be other than 0
        ("b_roundings", float),
        ("least_slack", float),
        ("b_slack", float),
        ("ln_det", float),
        ("ln_det_error", float),
        ("fit", float),  # theta . b
        ("uses", np.int64),  # since it last changed
        ("table_accuracy", float),  # of a variance from the table, relative; 0 if there is none
        # The discounts that V and b do not have yet: V is to become gamma V + rest I.
        ("discounts", np.int64),
        ("gamma", float),
        ("rest", float),
    ]
)

# The rows of the output, which has a column for each option. It may stop before RHO.
PREDICTED, PREDICTED_ERROR, ROOT, ROOT_ERROR, BONUS, BONUS_ERROR, SCORE, SCORE_ERROR, FIT = range(9)
RHO, RHO_ERROR, LN_DET, LN_DET_ERROR, SPREAD, THETA_SIZE = range(9, 15)
BRIEF_OUTPUT, FULL_OUTPUT = 9, 15


class FloatModels(NamedTuple):
    """Models in floats. The first axis is the slot.

    V_ij is within EPS sqrt(roundings_i roundings_j) / 2 of the exact entry, and b_i within
    EPS sqrt(roundings_i b_roundings) / 2. W and theta are mere guesses.
    """

    V: Floats
    W: Floats
    b: Floats
    theta: Floats
    roundings: Floats
    on_y: Floats  # the weight of each |y_i| in the slack
    on_r: Floats  # that of each |r_i|: 2 omega_i
    table: Floats  # see `tabulate`
    table_vectors: Floats
    scalars: NDArray[np.void]
    work: Floats  # two matrices to work in, each with at least three rows
    products: Floats  # a_i a_j, in the order of a table


class Offers(NamedTuple):
    """Options in floats. Decision i has those from starts[t, i] to starts[t, i + 1], for each t."""

    starts: Indices
    slots: Indices
    rows: Indices
    vectors: Floats
    alphas: Floats
    offsets: Floats


class Changes(NamedTuple):
    """Learn and Scale events in floats. `rests` is what a Scale adds to the diagonal."""

    learn_slots: Indices
    vectors: Floats
    rewards: Floats
    weights: Floats
    scale_slots: Indices
    factors: Floats
    rests: Floats


@sum_in_any_order
def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@sum_in_any_order
def dot_of_magnitudes(x: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += abs(x[i]) * weights[i]
    return total


@part
def multiply(M: Floats, x: Floats, out: Floats) -> None:
    """out = M x, for a symmetric M."""
    d = len(x)
    if d < LARGE_DIMENSION:
        for i in range(d):
            out[i] = dot(M[i], x)
        return
    for i in range(d):
        out[i] = 0.0
    for j in range(d):
        factor, row = x[j], M[j]
        if factor != 0:
            for i in range(d):
                out[i] += factor * row[i]


@part
def add_outer(M: Floats, c: float, x: Floats) -> None:
    """M += c x x'."""
    for i in range(len(x)):
        if x[i] != 0:
            factor, row = c * x[i], M[i]
            for j in range(len(x)):
                row[j] += factor * x[j]


@part
def solve(m: FloatModels, k: int, c: Floats, y: Floats, r: Floats) -> float:
    """Put a guess of W c in y and its residual in r, and return the slack."""
    multiply(m.W[k], c, y)
    multiply(m.V[k], y, r)
    for i in range(len(c)):
        r[i] = c[i] - r[i]
    least: float = m.scalars[k]["least_slack"]
    return dot_of_magnitudes(y, m.on_y[k]) + dot_of_magnitudes(r, m.on_r[k]) + least


@part
def size(m: FloatModels, k: int, i: int) -> float:
    """S_i, such that |V_ij| <= sqrt(S_i S_j) for the float V and the exact one."""
    return float(abs(m.V[k, i, i]) + 2 * EPS * m.roundings[k, i])


@part
def weight(m: FloatModels, k: int, i: int) -> float:
    """D_i^2. EPS D_i D_j covers the error of V_ij, and the roundings of a product with it."""
    return float(m.roundings[k, i] + (m.V.shape[1] + 8) * size(m, k, i))


@part
def b_size(m: FloatModels, k: int) -> float:
    """N^2, such that |b_i| <= sqrt(S_i) N."""
    most = 0.0
    for i in range(m.V.shape[1]):
        ratio = m.b[k, i] / size(m, k, i) * m.b[k, i]
        if not ratio <= most:
            most = ratio if ratio == ratio else np.inf
    return most


@part
def count_roundings(m: FloatModels, k: int, times: int) -> None:
    """Every entry of V and b has just been rounded so many times."""
    m.scalars[k]["b_roundings"] += times * b_size(m, k)
    for i in range(m.V.shape[1]):
        m.roundings[k, i] += times * size(m, k, i)


@part
def cholesky(V: Floats, L: Floats) -> bool:
    """Factor V, with the diagonal that L comes with, into L. False if a pivot is not positive."""
    for i in range(len(V)):
        for j in range(i):
            L[i, j] = (V[i, j] - dot(L[i, :j], L[j, :j])) / L[j, j]
        pivot = L[i, i] - dot(L[i, :i], L[i, :i])
        if not 0 < pivot < np.inf:
            return False
        L[i, i] = np.sqrt(pivot)
    return True


@part
def invert(L: Floats, M: Floats, W: Floats) -> None:
    """From a Cholesky factor, a guess of the inverse. Row j of M gets column j of L's inverse."""
    d = len(W)
    for j in range(d):
        M[j, j] = 1 / L[j, j]
        for i in range(j + 1, d):
            M[j, i] = -dot(L[i, j:i], M[j, j:i]) / L[i, i]
    for i in range(d):
        for j in range(i + 1):
            W[i, j] = W[j, i] = dot(M[i, i:], M[j, i:])


@part
def certify(m: FloatModels, k: int) -> bool:
    """A new guess of W, a certified floor under V, and an enclosure of ln det V."""
    V, W, L, floor, model = m.V[k], m.W[k], m.work[0], m.on_r[k], m.scalars[k]
    d = len(V)
    for i in range(d):
        L[i, i] = V[i, i]
    if not cholesky(V, L):
        return False
    ln_det, magnitudes = 0.0, 0.0
    for i in range(d):
        term = 2 * np.log(L[i, i])
        ln_det, magnitudes = ln_det + term, magnitudes + abs(term)
    invert(L, m.work[1], W)

    # Guess a multiple of V's diagonal that lies below V, and check it by factoring what is left.
    for i in range(d):
        floor[i] = np.sqrt(V[i, i])
    largest = 0.0
    for i in range(d):
        largest = max(largest, floor[i] * dot_of_magnitudes(W[i], floor))
    eta = 0.0
    for i in range(d):
        floor[i] = V[i, i] / (2 * largest)
        if not SMALL * SMALL <= floor[i] <= V[i, i]:
            return False
        rounding = d * EPS * weight(m, k, i)
        L[i, i] = V[i, i] - (floor[i] + 2 * rounding)
        eta = max(eta, rounding / floor[i])
        m.on_r[k, i] = 2 / np.sqrt(floor[i])

    # The first factor was that of a matrix between (1 - eta) V and (1 + eta) V.
    model["ln_det"] = ln_det
    model["ln_det_error"] = 2 * d * eta + (LIBM + d * EPS) * magnitudes if eta < 0.5 else np.inf
    return cholesky(V, L)


@part
def catch_up(m: FloatModels, k: int) -> None:
    """Apply the discounts that model k has missed."""
    model, V = m.scalars[k], m.V[k]
    gamma = model["gamma"]
    # A product of factors may underflow, which only a huge entry would make matter.
    if gamma < SMALL and not b_size(m, k) < 1 / SMALL**2:
        model["b_roundings"] = np.nan
    for i in range(len(V)):
        is_huge = gamma < SMALL and not size(m, k, i) < 1 / SMALL**2
        m.roundings[k, i] *= np.nan if is_huge else gamma
        for j in range(len(V)):
            V[i, j] *= gamma
        V[i, i] += model["rest"]
        m.b[k, i] *= gamma
    model["b_roundings"] *= gamma
    count_roundings(m, k, 3 * model["discounts"])  # in reading a factor, a product and a sum
    model["discounts"], model["gamma"], model["rest"] = 0, 1.0, 0.0
    model["needs"] = NEEDS_INVERSE


@part
def make_ready(m: FloatModels, k: int) -> None:
    """Work out what is the same for every option: the weights of the slack, and theta."""
    model, d = m.scalars[k], m.V.shape[1]
    if model["discounts"] > 0:
        catch_up(m, k)
    if model["needs"] == NEEDS_INVERSE and not certify(m, k):
        for i in range(d):
            m.on_r[k, i] = np.nan
        model["ln_det_error"] = np.nan
    for i in range(d):
        m.on_y[k, i] = np.sqrt(weight(m, k, i))
    factor = 2 * np.sqrt(EPS) + EPS * dot(m.on_y[k], m.on_r[k])
    for i in range(d):
        m.on_y[k, i] *= factor
    model["least_slack"] = factor * SMALL
    slack = solve(m, k, m.b[k], m.theta[k], m.work[0, 0])
    model["b_slack"] = slack + factor * np.sqrt(model["b_roundings"] + (d + 8) * b_size(m, k))
    model["fit"] = dot(m.theta[k], m.b[k])
    model["needs"], model["uses"], model["table_accuracy"] = READY, 0, 0.0


@part
def tabulate(m: FloatModels, k: int) -> None:
    """Enclose every entry of W and theta, as the values for the unit vectors.

    That costs d residuals, and spares every later option its own. The table has W's lower
    triangle, doubled off the diagonal. Its vectors are each unit vector's slack, theta_i, and the
    error of that. Both errors take in the roundings of a sum over the table.
    """
    model, d = m.scalars[k], m.V.shape[1]
    guesses, r, unit, at = m.work[0], m.work[1, 1], m.work[1, 2], 0
    for i in range(d):
        for j in range(d):
            unit[j] = 1.0 if i == j else 0.0
        slack = solve(m, k, unit, guesses[i], r)
        for j in range(i + 1):
            m.table[k, at] = (1 if i == j else 2) * (guesses[i, j] + dot(r, guesses[j]))
            at += 1
        most = abs(m.table[k, at - 1]) + 2 * slack * slack
        if not most < 1 / SMALL**2:
            return
        theta = dot(guesses[i], m.b[k]) + dot(r, m.theta[k])
        m.table_vectors[k, 0, i] = np.sqrt(slack * slack + (m.table.shape[1] + 6) * EPS * most)
        m.table_vectors[k, 1, i] = theta
        m.table_vectors[k, 2, i] = slack * model["b_slack"] + (d + 4) * EPS * abs(theta)
    # About what an option's own residual would give, if V were well-conditioned.
    model["table_accuracy"] = d * EPS * max(1024.0, 16 * m.roundings[k, 0] / m.V[k, 0, 0])


@part
def learn(m: FloatModels, k: int, a: Floats, X: float, w: float, with_det: bool) -> None:
    """V += w a a' and b += w X a, with Sherman-Morrison on the guess of W."""
    if w == 0:
        return
    model, y, r = m.scalars[k], m.work[1, 0], m.work[1, 1]
    if model["discounts"] > 0:
        catch_up(m, k)
    # The floor stands while V grows. One that could not be certified is tried again.
    if w < 0 or model["needs"] == NEEDS_INVERSE or not m.on_r[k, 0] > 0:
        model["needs"] = NEEDS_INVERSE
    else:
        if with_det:  # the determinant lemma: D gains the factor 1 + w a' W a
            if model["needs"] != READY:
                make_ready(m, k)
            slack = solve(m, k, a, y, r)
            leverage = w * (dot(y, a) + dot(r, y))
            step = np.log1p(max(leverage, 0.0))
            model["ln_det"] += step
            model["ln_det_error"] += (
                w * slack * slack + LIBM * step + EPS * abs(model["ln_det"]) + TINY
            )
        else:
            multiply(m.W[k], a, y)
            leverage = w * dot(y, a)
            model["ln_det_error"] = np.nan
        is_mild = 0 <= leverage <= MOST_LEVERAGE
        if is_mild:
            add_outer(m.W[k], -w / (1 + leverage), y)
        model["needs"] = NEEDS_THETA if is_mild else NEEDS_INVERSE

    add_outer(m.V[k], w, a)
    # Each term has at most five roundings: three in reading its factors, and two products.
    term = 5 * abs(w) if SMALL <= abs(w) <= 1 / SMALL else np.nan
    for i in range(len(a)):
        m.b[k, i] += w * X * a[i]
        m.roundings[k, i] += term * a[i] * a[i]
    model["b_roundings"] += term * X * X
    count_roundings(m, k, 1)
    if X != 0:
        model["is_paid"] = 1


@part
def scale(m: FloatModels, k: int, factor: float, rest: float) -> None:
    """Note a discount of model k, or of every model. It is applied when the model is next used."""
    first, stop = (0, len(m.scalars)) if k == EVERY_MODEL else (k, k + 1)
    for j in range(first, stop):
        model = m.scalars[j]
        model["gamma"] *= factor
        model["rest"] = factor * model["rest"] + rest
        model["discounts"] += 1
        model["needs"] = NEEDS_INVERSE


@part
def fill_products(a: Floats, products: Floats) -> None:
    at = 0
    for i in range(len(a)):
        for j in range(i + 1):
            products[at] = a[i] * a[j]
            at += 1


@part
def are_offered_alike(offers: Offers, i: int, j: int) -> bool:
    same_terms = offers.alphas[i] == offers.alphas[j] and offers.offsets[i] == offers.offsets[j]
    return bool(offers.rows[i] == offers.rows[j] and same_terms)


@part
def is_zero(a: Floats) -> bool:
    for x in a:  # noqa: SIM110 (Numba has no `all` over a generator)
        if x != 0:
            return False
    return True


@part
def enclose_rho(ln_det: float, ln_det_error: float, radius: Floats) -> tuple[float, float]:
    """rho and its error. `radius` has sqrt(lambda) m2, noise, ln(Q / det V) and its error."""
    ln_Q = ln_det + radius[2]
    error = ln_det_error + radius[3] + 4 * EPS * (abs(ln_det) + abs(radius[2]))
    if not error < np.inf:
        return np.nan, np.nan
    high = radius[0] + radius[1] * np.sqrt(max(ln_Q + error, 0.0))
    low = radius[0] + radius[1] * np.sqrt(max(ln_Q - error, 0.0))
    return (high + low) / 2, (high - low) / 2 + 4 * EPS * high + TINY


@part
def enclose(
    m: FloatModels, offers: Offers, first: int, stop: int, radius: Floats, out: Floats
) -> None:
    """Enclose the values of these options. `radius` is empty if the width is alpha."""
    y, r, d = m.work[1, 0], m.work[1, 1], m.V.shape[1]
    multiplied = -1  # the row whose products are at hand
    untrained = -1  # the last option whose model no event has named
    for j in range(first, stop):
        k, a = offers.slots[j], offers.vectors[offers.rows[j]]
        if k == SHARED_SLOT:
            if untrained >= 0 and are_offered_alike(offers, untrained, j):
                for row in range(len(out)):
                    out[row, j] = out[row, untrained]
                continue
            untrained = j
        model = m.scalars[k]
        if model["needs"] != READY:
            make_ready(m, k)
        model["uses"] += 1
        if model["uses"] == 4 * d and d < LARGE_DIMENSION:
            tabulate(m, k)

        variance, slack = 0.0, np.nan
        # The table pays where several models score one vector.
        is_shared = j + 1 < stop and offers.rows[j + 1] == offers.rows[j]
        if model["table_accuracy"] > 0 and (is_shared or multiplied == offers.rows[j]):
            if multiplied != offers.rows[j]:
                multiplied = offers.rows[j]
                fill_products(a, m.products)
            variance = dot(m.table[k], m.products)
            slack = dot_of_magnitudes(a, m.table_vectors[k, 0]) + model["least_slack"]
        if slack * slack <= model["table_accuracy"] * variance:
            predicted = dot(a, m.table_vectors[k, 1])
            predicted_error = dot_of_magnitudes(a, m.table_vectors[k, 2])
            predicted_error += model["least_slack"] * model["b_slack"] + EPS * abs(predicted)
        else:
            slack = solve(m, k, a, y, r)
            variance = dot(y, a) + dot(r, y)
            predicted = dot(y, m.b[k]) + dot(r, m.theta[k])
            predicted_error = slack * model["b_slack"] + EPS * abs(predicted)

        # |sqrt(x) - sqrt(v)| = |x - v| / (sqrt(x) + sqrt(v))
        root = np.sqrt(variance)
        root_error = slack * (slack / root) + 2 * EPS * root
        # No enclosure shows that a value is exactly 0, so the two plain cases are told apart.
        if variance == 0 and is_zero(a):
            predicted, predicted_error, root, root_error = 0.0, 0.0, 0.0, 0.0
        if not model["is_paid"]:
            predicted, predicted_error = 0.0, 0.0

        rho, rho_error = 0.0, 0.0
        width, width_error = offers.alphas[j], 0.0
        if len(radius) > 0:
            rho, rho_error = enclose_rho(model["ln_det"], model["ln_det_error"], radius)
            width, width_error = (1.0 if rho < 1 else rho), rho_error
        bonus, bonus_error = 0.0, 0.0
        if width != 0 and root_error != 0:
            bonus = width * root
            bonus_error = width * root_error + width_error * (root + root_error)
            bonus_error += 2 * EPS * (bonus + bonus_error) + TINY * (1 + root)
        offset = offers.offsets[j]
        score_error = predicted_error + bonus_error + (TINY if offset != 0 else 0.0)
        score_error += 2 * EPS * (abs(predicted) + bonus + abs(offset) + score_error)

        out[PREDICTED, j], out[PREDICTED_ERROR, j] = predicted, predicted_error
        out[ROOT, j], out[ROOT_ERROR, j] = root, root_error
        out[BONUS, j], out[BONUS_ERROR, j] = bonus, bonus_error
        out[SCORE, j], out[SCORE_ERROR, j] = predicted + bonus + offset, score_error
        out[FIT, j] = model["fit"]
        if len(out) == FULL_OUTPUT:
            out[RHO, j], out[RHO_ERROR, j] = rho, rho_error
            out[LN_DET, j], out[LN_DET_ERROR, j] = model["ln_det"], model["ln_det_error"]
            out[SPREAD, j], out[THETA_SIZE, j] = 0.0, 0.0
            for i in range(len(a)):
                out[SPREAD, j] += np.sqrt(m.W[k, i, i])
                out[THETA_SIZE, j] += abs(m.theta[k, i])


def _follow(
    m: FloatModels, kinds: Indices, changes: Changes, offers: Offers, radius: Floats, out: Floats
) -> None:
    """Follow the events in order, and enclose each option in the state of its own moment."""
    with_det = len(out) == FULL_OUTPUT
    learned = scaled = decided = 0
    for kind in kinds:
        if kind == LEARN:
            k, a = changes.learn_slots[learned], changes.vectors[learned]
            learn(m, k, a, changes.rewards[learned], changes.weights[learned], with_det)
            learned += 1
        elif kind == SCALE:
            scale(m, changes.scale_slots[scaled], changes.factors[scaled], changes.rests[scaled])
            scaled += 1
        else:
            for starts in offers.starts:
                enclose(m, offers, starts[decided], starts[decided + 1], radius, out)
            decided += 1


follow = Loop(_follow)
