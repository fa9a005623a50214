"""What the symbols in an answer stand for, so that a side such as `x' W x` can be checked."""

from functools import partial

from exact_linucb.kernel.linear import identity
from exact_linucb.reals.real import Real
from exact_linucb.textbook.algebra import Exact, ShapeError
from exact_linucb.textbook.notation import MATRIX, Symbol
from exact_linucb.textbook.questions import Question, Questions, Subject
from exact_linucb.textbook.solution import Solution, WorkedState, setting

# Each symbol, with the step that it names. The lesson and Li et al. write A for V.
_OF_MATRIX = {"V": "V", "A": "V", "W": "W", "D": "D"}
_OF_STATE = {"b": "b", "theta": "theta"}
_OF_RADIUS = {"rho": "rho", "beta": "beta"}
_OF_OPTION = {"predicted": "predicted", "variance": "variance", "bonus": "bonus", "score": "scores"}


def symbols_of(questions: Questions, question: Question) -> dict[str, Symbol]:
    """The settings, and the right values of the steps around this question."""
    subject = questions.subjects[question]
    steps = dict(_OF_MATRIX)
    if isinstance(subject.model, WorkedState):
        steps |= _OF_STATE
        if subject.model.radius:
            steps |= _OF_RADIUS
    if subject.option:
        steps |= _OF_OPTION
    if question.name in ("V", "b"):
        # In `V = V + x x'` the symbol has two values, so it is left as a label.
        steps = {symbol: step for symbol, step in steps.items() if step != question.name}
    symbols = {name: Symbol(partial(_step, subject, step), True) for name, step in steps.items()}
    if subject.option:
        features = subject.option.features
        symbols["x"] = symbols["a"] = Symbol(lambda: features, True)
        symbols["offset"] = Symbol(partial(Real.of, subject.option.offset))
    d = len(subject.model.V)
    if question.shape == MATRIX:
        symbols["I"] = symbols["i"] = Symbol(partial(identity, d))
    if isinstance(questions.solution, Solution):
        for name, value in _settings(questions.solution, subject, question).items():
            symbols[name] = Symbol(partial(Real.of, value))
    return symbols


def _step(subject: Subject, name: str) -> Exact:
    if (value := subject.value(name)) is None:
        raise ShapeError("names an inverse that does not exist")
    return value


def _settings(solution: Solution, subject: Subject, question: Question) -> dict[str, Real]:
    settings, roots, d = solution.settings, solution.roots, len(subject.model.V)
    lam = setting(settings, roots, "lam")
    found = {"lambda": lam, "d": Real.of(d), "D0": lam**d}
    if settings.algorithm != "self-normalized":
        alpha = subject.option.width.value if subject.option else setting(settings, roots, "alpha")
        return found | {"alpha": alpha}
    found |= {name: setting(settings, roots, name) for name in ("delta", "m2", "noise")}
    if question.name == "rho":  # elsewhere students use sigma for the root of the variance
        found["sigma"] = found["noise"]
    return found
