"""A case's right answers, from the literal kernel, with the audit's tolerances."""

import math
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import get_args

import msgspec
import numpy as np

from exact_linucb.auditing.allowances import tolerance_of
from exact_linucb.auditing.tolerance import Tolerance
from exact_linucb.conformance.case import (
    Allowed,
    Case,
    Choose,
    Expected,
    FloatFormat,
    Inverse,
    Invert,
    Model,
    Step,
    Value,
    settings_of,
    values_of,
)
from exact_linucb.conformance.reference import fresh_policy, learn, select
from exact_linucb.errors import InputError, SingularMatrixError
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.matrices import gauss_jordan
from exact_linucb.policies.selection import Selection
from exact_linucb.reals.arrays import Floats
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import fraction_text
from exact_linucb.ridge.state import Ridge

DIGITS = 50


def with_answers(case: Case) -> Case:
    """The case with `expect` and `final` worked out anew."""
    settings = settings_of(case.settings)
    policy = fresh_policy(case.settings, literal=True)
    steps: list[Step] = []
    for step in case.steps:
        if isinstance(step, Choose):
            expect = _expected(settings, select(policy, step), case.strict)
            step = msgspec.structs.replace(step, expect=expect)
        elif isinstance(step, Invert):
            step = Invert(step.matrix, inverse_of(step))
        else:
            learn(policy, step)
        steps.append(step)
    final = [_model(policy.models[k]) for k in dict.fromkeys(policy.lowering.models.tolist())]
    return msgspec.structs.replace(case, steps=steps, final=final)


def inverse_of(step: Invert) -> Inverse:
    """What the row procedure gives for the step's matrix."""
    try:
        W, D = gauss_jordan([values_of(row) for row in step.matrix])
    except SingularMatrixError:
        return Inverse(failure=True)
    return Inverse([[_value(x) for x in row] for row in W], _value(D))


def _value(number: Real | Fraction) -> Value:
    x = Real.of(number)
    if math.isinf(nearest := float(x)):
        raise InputError("a value is too large for a float64")
    if (exact := x.as_fraction()) is not None:
        return Value(exact=fraction_text(exact), float64=nearest)
    return Value(digits=f"{x.to_digits(DIGITS):g}", float64=nearest)


def _model(ridge: Ridge) -> Model:
    b, theta, *V = ([fraction_text(x) for x in row] for row in (ridge.b, ridge.theta, *ridge.V))
    return Model(V, b, theta, fraction_text(ridge.D))


@np.errstate(all="ignore")
def _expected(settings: Settings, selection: Selection, strict: bool) -> Expected:
    scores = [selection.score(option) for option in selection.options]
    rho, beta = selection.rho, selection.beta
    allowed: dict[FloatFormat, Allowed] = {}
    for name in get_args(FloatFormat):
        with suppress(InputError):  # the settings may be out of this format's range
            in_floats = replace(settings, arithmetic=name)
            allowed[name] = _allowed(tolerance_of(in_floats, selection), selection, strict)
    return Expected(
        choice=selection.choice,
        tied=selection.tied,
        predicted=[_value(score.predicted) for score in scores],
        variance=[_value(score.variance) for score in scores],
        bonus=[_value(score.bonus) for score in scores],
        scores=[_value(score) for score in scores],
        rho=None if rho is None else _value(rho),
        beta=None if beta is None else _value(beta),
        tolerance=allowed,
    )


def _allowed(tolerance: Tolerance, selection: Selection, strict: bool) -> Allowed:
    """The allowed errors, and the choices that errors of that size could put first."""
    errors = dict(zip(selection.options, _rounded_up(tolerance.scores), strict=True))
    reach = max(selection.score(j) - errors[j] for j in selection.options)
    near = [selection.name(j) for j in selection.options if selection.score(j) + errors[j] >= reach]
    allowed = Allowed(
        [selection.choice] if strict else near, [errors[j] for j in selection.options]
    )
    if selection.rho is not None:
        allowed.rho, allowed.beta = _rounded_up(tolerance.rho)[0], _rounded_up(tolerance.beta)[0]
    return allowed


def _rounded_up(allowances: Floats) -> list[float]:
    """Each allowance, rounded up to two digits."""
    finite = np.fmin(allowances, 1e308)
    divide = Context(prec=2, rounding=ROUND_CEILING).divide
    return [float(divide(*Fraction(x).as_integer_ratio())) for x in finite.tolist()]
