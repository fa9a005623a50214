"""An update, in words: what was paid, and how each model changes."""

from collections.abc import Iterator
from fractions import Fraction

from exact_linucb.errors import counted
from exact_linucb.events.kinds import Learn, Scale
from exact_linucb.kernel.linear import Vector
from exact_linucb.reals.arrays import fractions
from exact_linucb.render.worked.document import Block, Equations, Math, Piece, paragraph
from exact_linucb.render.worked.formulas import MOST_ENTRIES, matrix, number, stated, symbol, vector
from exact_linucb.render.worked.scores import called, if_exact
from exact_linucb.textbook.solution import PaidOption, WorkedState, WorkedUpdate

_MOST_CHANGES = 100  # a batch of a log may hold many more
_PLUS = Math("# + #", "# + #")
_NEW_V, _NEW_B = Math("new V", r"V_{\text{new}}"), Math("new b", r"b_{\text{new}}")


def of_model(state: WorkedState) -> list[Piece]:
    """`Arm 'a'`, or `The model` if there is only one."""
    return ["The model"] if state.arm is None else called(state.arm, True, capital=True)


def _symbols(by_arm: bool) -> tuple[Math, Math]:
    """Those of an update's features and its reward."""
    return (symbol("x"), symbol("r")) if by_arm else (symbol("A"), symbol("X"))


def _weighted(weight: Fraction, places: int) -> list[Piece]:
    return [] if weight == 1 else [", with weight ", stated(symbol("w"), number(weight, places))]


def paid(payment: PaidOption, by_arm: bool, places: int) -> list[Piece]:
    """`Arm 'a' at x = (1, 0) pays r = 1`."""
    a, r = _symbols(by_arm)
    subject: list[Piece] = ["The action "]
    if payment.name is not None:
        subject = [*called(payment.name, by_arm, capital=True), " at "]
    features, reward = vector(payment.action, places), number(payment.reward, places)
    weight = _weighted(payment.weight, places)
    return [*subject, stated(a, features), " pays ", stated(r, reward), *weight]


def update_blocks(update: WorkedUpdate, by_arm: bool, places: int) -> Iterator[Block]:
    for payment in update.payments:
        yield paragraph(*paid(payment, by_arm, places), ".")
    if not update.changed:
        yield paragraph("The update waits for the rest of its batch.")
    if any(state.costly for state in update.after.values()):
        return
    if len(update.changed) > _MOST_CHANGES:
        yield paragraph(f"Not shown: {counted(len(update.changed), 'change')} to the models.")
        return
    for state in update.changed:
        assert state.origin
        before, event = state.origin
        if isinstance(event, Scale):
            yield from _discount(event, state, places)
            continue
        if len(update.changed) > 1:
            yield _which_update(state, event, by_arm, places)
        yield _sums(before, event, state, by_arm, places)


def _action(event: Learn) -> Vector:
    return list(fractions(event.a))


def _which_update(state: WorkedState, event: Learn, by_arm: bool, places: int) -> Block:
    a, r = _symbols(by_arm)
    verb = " learns " if event.w >= 0 else " forgets what leaves the window, "
    features, reward = vector(_action(event), places), number(Fraction(event.X), places)
    update = stated(a, features), " and ", stated(r, reward)
    return paragraph(*of_model(state), verb, *update, *_weighted(Fraction(event.w), places), ":")


def _sums(
    before: WorkedState, event: Learn, after: WorkedState, by_arm: bool, places: int
) -> Block:
    A, X, w = _action(event), Fraction(event.X), Fraction(event.w)
    a, r = _symbols(by_arm)
    corner = A[: MOST_ENTRIES + 1]  # all that is shown
    outer = matrix([[w * x * y for y in corner] for x in corner], places)
    sum_V = _PLUS(matrix(before.V, places), outer)
    sum_b = _PLUS(vector(before.b, places), vector([w * X * x for x in A], places))
    weight = "" if w == 1 else "w "
    rule_V = Math(f"V + {weight}# #'", rf"V + {weight}# #^\top")(a, a)
    rule_b = Math(f"b + {weight}# #", f"b + {weight}# #")(r, a)
    return Equations(
        [
            [_NEW_V, rule_V, *if_exact(sum_V), matrix(after.V, places)],
            [_NEW_B, rule_b, *if_exact(sum_b), vector(after.b, places)],
        ]
    )


def _discount(event: Scale, after: WorkedState, places: int) -> Iterator[Block]:
    gamma = stated(symbol("gamma"), number(event.factor, places))
    yield paragraph(*of_model(after), " is discounted by ", gamma, ":")
    rule_V = Math("gamma V + (1 - gamma) lambda I", r"\gamma V + (1 - \gamma) \lambda I")
    if event.with_lambda:
        rule_V = Math("gamma V", r"\gamma V")
    yield Equations(
        [
            [_NEW_V, rule_V, matrix(after.V, places)],
            [_NEW_B, Math("gamma b", r"\gamma b"), vector(after.b, places)],
        ]
    )
