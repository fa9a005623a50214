"""The faults that proofs/plant-faults plants."""

from typing import NamedTuple

KERNEL = "reference/exact_linucb/kernel/"


class Fault(NamedTuple):
    """Put `new` for the first `old` in a file, or make the file. The check must then complain."""

    name: str
    file: str
    old: str
    new: str
    complaint: str
    changes_results: bool = False


def wrong(function: str, name: str, old: str, new: str) -> Fault:
    """Wrong arithmetic within the subset, which the function's own theorem must reject."""
    module, _, f = function.partition(".")
    return Fault(name, f"{KERNEL}{module}.py", old, new, f"Coq rejects {f}_correct", True)


IN_THE_ARITHMETIC = [
    wrong("linear.gauss_jordan", "a swap keeps the sign", "else -s", "else s"),
    wrong("linear.gauss_jordan", "W is transposed", "M[j][d + c]", "M[c][d + j]"),
    wrong("linear.least_nonzero_row", "negative pivots are skipped", "!= ZERO)", "> ZERO)"),
    wrong("linear.eliminate", "a row is added", "M[j][c] - M[j][k]", "M[j][c] + M[j][k]"),
    wrong("linear.largest_row", "the pivot is signed", "< abs(M[i][k])", "< M[i][k]"),
    wrong("linear.solve", "no row is swapped", "largest_row(M, k), k)", "k, k)"),
    wrong("ridge.initial", "lambda is ignored", "lam * I[i][j]", "I[i][j]"),
    wrong("ridge.update", "b ignores the reward", "A[i] * X", "A[i]"),
    wrong("compare.sign_with_root", "p is not squared", "q - p * p", "q + p"),
    wrong("compare.compare", "a negative side is squared", "== -1:", "== -2:"),
    wrong("compare.first_maximizer", "the last tie wins", "== 1 else", "!= -1 else"),
    wrong("bounds.sqrt_upper", "the bound is the lower one", "y + ONE / TWO**bits", "y"),
    wrong("bounds.ln_lower", "one rounding goes up", "= round_down(power", "= round_up(power"),
    wrong("bounds.ln_upper", "the tail is dropped", "(total + power * y)", "total"),
    wrong("radius.log_argument", "delta is not squared", "delta * delta", "delta"),
    wrong("radius.beta_bounds", "the cross term is halved", "TWO * sqrt_upper", "sqrt_upper"),
    wrong("radius.first_maximizer_between", "one end is not tried", "p, v, upper)", "p, v, lower)"),
]


def unsound(function: str, name: str, old: str, new: str) -> Fault:
    """A fault in the judge, which the lemma about that very function must reject."""
    module, _, f = function.partition(".")
    return Fault(name, f"{KERNEL}{module}.py", old, new, f"Coq rejects {f}_", True)


IN_THE_JUDGE = [
    unsound("ranges.over", "an upper end is rounded down", "-(-x.high // k)", "x.high // k"),
    unsound("ranges.root", "a root is rounded down", "isqrt(x.high - 1) + 1", "isqrt(x.high)"),
    unsound("sums.learned", "a negative weight keeps the floor", "min(dot(", "max(dot("),
    unsound("sums.discounted", "b is not discounted", "gamma.top * v for", "gamma.bottom * v for"),
    unsound("sums.shortened", "rounding V adds no error", "// V.unit + 2", "// V.unit"),
    unsound("sums.with_floor", "the discs have no radius", " - one_norm(row) for", " for"),
    unsound("residuals.form", "guesses are trusted", "middle + from_guesses", "middle"),
    unsound("residuals.determinant", "a pivot's low end serves for both", "l.high", "l.low"),
    unsound(
        "state.scale",
        "unnamed models escape",
        "scaled_model(settings, state.others, gamma, with_lambda)",
        "state.others",
    ),
    unsound("scores.enclose_width", "beta may be under 1", "at_least(rho2, U * U)", "rho2"),
    unsound(
        "scores.lead",
        "two models are taken for one",
        " and are_one_model(state, x.model, y.model)",
        " and are_one_model(state, x.model, x.model)",
    ),
    unsound("judge.unless_within", "a doubt passes", "x.high <= allowed", "x.low <= allowed"),
    unsound("judge.unless_apart", "a near tie is sure", "ahead.low == ahead.high", "True"),
    unsound("judge.judge_choice", "a slate may repeat", "choices[:place]", "choices[:0]"),
    unsound(
        "judge.judge",
        "the first value is skipped",
        "range(len(decision.rep",
        "range(1, len(decision.rep",
    ),
]

IN_THE_TIE = [
    Fault(
        "a function is replaced after it is defined",
        KERNEL + "ridge.py",
        "    return dot(a, times(W, a))\n",
        "    return dot(a, times(W, a))\nvariance = dot\n",
        "outside the subset",
    ),
    Fault(
        "a function has no theorem",
        KERNEL + "ridge.py",
        "def estimate(",
        "def same(b: Vector) -> Vector:\n    return b\ndef estimate(",
        "no theorem covers ridge.same",
    ),
    Fault("a compiled module", KERNEL + "ridge.so", "", "", "no theorem covers kernel/ridge.so"),
    Fault("an unused proof file", "proofs/algebra/Spare.v", "", "", "no theorem covers algebra/"),
    Fault("an admitted proof", "proofs/theorems/Ties.v", "Qed.", "Admitted.", "not allowed"),
    Fault(
        "an axiom from a library",
        "proofs/examples/Algebra.v",
        "Definition a ",
        "From Coq Require Eqdep.\nExample rigid := Eqdep.Eq_rect_eq.eq_rect_eq.\nDefinition a ",
        "an axiom outside the list",
    ),
    Fault(
        "an example leaves a hypothesis open",
        "proofs/examples/Algebra.v",
        " V_unit divisor_nonzero.",
        " V_unit.",
        "Coq rejects sherman_morrison_is_not_vacuous",
    ),
    Fault(
        "a golden vector is wrong",
        "vectors/golden/rows.json",
        '"-1/4"',
        '"1/4"',
        "Coq rejects rows_one_by_one",
    ),
]

FAULTS = IN_THE_ARITHMETIC + IN_THE_JUDGE + IN_THE_TIE
