"""Numbers in and out."""

import decimal
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import ctx
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb import InputError, PrecisionError, Real
from exact_linucb.reals.reading import as_read, parse
from support.mangling import mangled_text
from support.oracle import PRECISION, ball, within

fractions = st.fractions(-50, 50, max_denominator=1000)
sizes = fractions.map(abs)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", Fraction(1, 10)),
        (" -3 / 4 ", Fraction(-3, 4)),
        ("1E-30", Fraction(1, 10**30)),
        ("0x1.8p1", 3),
        ("\N{MINUS SIGN}.5", Fraction(-1, 2)),
        ("+5.", 5),
        pytest.param("1" + "0" * 4999, 10**4999, id="long"),
    ],
)
def test_text_is_read_exactly(text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    "text", ["", ".", "1_0", "1/0", "nan", "1e3000000", "٣", "1,5", "9" * 5001]
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        parse(text)


@settings(max_examples=300)
@given(st.sampled_from(["-12.5e-3", "3/4", "0x1.8p1"]).flatmap(mangled_text))
def test_any_text_is_a_number_or_a_clear_error(text):
    try:
        value = parse(text)
    except InputError as error:
        assert error.problem
    else:
        plain = text.replace(" ", "")
        assert value == (float.fromhex(plain) if "x" in text else Fraction(plain)) or "x" in text


def test_float32_is_not_rounded_twice():
    just_above_halfway = 1 + Fraction(1, 2**24) + Fraction(1, 2**80)
    assert as_read(just_above_halfway, "float32") == 1 + 2.0**-23
    assert as_read(1 + Fraction(1, 2**24), "float32") == 1


@given(st.floats(-3e38, 3e38))
def test_float32_is_numpys(x):
    with np.errstate(under="ignore"):
        assert as_read(x, "float32") == float(np.float32(x))


@given(fractions, st.integers(1, 30))
def test_significant_digits_are_decimals(x, digits):
    context = decimal.Context(prec=digits, rounding=decimal.ROUND_HALF_EVEN)
    assert Real.of(x).to_digits(digits) == context.divide(x.numerator, x.denominator)


@given(fractions, sizes, sizes, sizes, st.integers(0, 120))
def test_digits_are_arbs(p, q, r, excess, places):
    x = (Real.sqrt(q) + Real.sqrt_ln(1 + excess)) * Real.sqrt(r) + p
    with ctx.workprec(PRECISION):
        exact = (ball(q).sqrt() + ball(1 + excess).log().sqrt()) * ball(r).sqrt() + ball(p)
    hair = 1 + Fraction(1, 10**200)
    assert within(exact, Fraction(x.to_places(places)), Fraction(1, 2 * 10**places) * hair)
    assert within(exact, float(x), Fraction(math.ulp(float(x))) / 2 * hair)


def test_equal_values_in_unlike_forms_are_equal():
    assert Real.sqrt(Fraction(8)) == Real.sqrt(Fraction(2)) * 2
    assert Real.sqrt(Fraction(9, 4)) == Fraction(3, 2) == Real.of(1.5)
    assert hash(Real.sqrt(Fraction(9, 4))) == hash(1.5)
    assert Real.sqrt(Fraction(2)) != math.sqrt(2)
    assert f"{Real.sqrt(Fraction(1, 64)):.2f}" == "0.12"


@pytest.mark.parametrize("spec", [".3e", ".2f", ">8.1%", "+.0f"])
@pytest.mark.parametrize("x", [0.0, 3.1e12])
def test_formats_are_pythons(x, spec):
    assert format(Real.of(x), spec) == format(x, spec)


def test_approx_takes_an_exact_real():
    assert Real.sqrt(Fraction(2)) == pytest.approx(1.414214, abs=1e-6)
    assert Real.sqrt(Fraction(2)) != pytest.approx(1.414214, abs=1e-7)


def test_where_mpmaths_interval_log_is_wrong():
    x = Real.sqrt_ln(1 + Fraction(1, 2**40))
    u = Fraction(1, 2**40)
    assert u - u**2 / 2 < x * x < u - u**2 / 2 + u**3 / 3


def test_a_question_left_open_at_the_cap_is_an_error_and_not_a_guess():
    x = Real.sqrt_ln(Fraction(10))
    with pytest.raises(PrecisionError):
        (x - x.bounds(8192)[0] - Fraction(1, 2**9000)).sign()


def test_mpmath_and_sympy():
    x = Real.sqrt_ln(Fraction(100)) + 1
    assert sympy.simplify(x.to_sympy() - 1 - sympy.sqrt(2 * sympy.log(10))) == 0
    with mpmath.workdps(80):
        assert abs(x.evalf(60) - (1 + mpmath.sqrt(2 * mpmath.log(10)))) < mpmath.mpf(10) ** -59


def test_mpmath_does_the_evaluating_and_the_proved_bounds_check_it(monkeypatch):
    x = Real.sqrt_ln(Fraction(100)) + 1
    assert str(x.evalf(20)) == "3.1459660262893472396"
    log1p = mpmath.MPContext.log1p
    monkeypatch.setattr(mpmath.MPContext, "log1p", lambda self, y: log1p(self, y) + 1e-15)
    with pytest.raises(PrecisionError, match="mpmath's value"):
        x.evalf(20)


def test_mpmath_keeps_its_digits_where_terms_cancel_and_its_settings_are_left_alone():
    with mpmath.workprec(5):
        x = (Real.sqrt(Fraction(10**200 + 1)) - 10**100).evalf(30)
        tiny = Real.sqrt_ln(1 + Fraction(1, 10**200)).evalf(30)
        assert mpmath.mp.prec == 5
    with mpmath.workdps(40):
        assert abs(x * 2 * 10**100 - 1) < 1e-30
        assert abs(tiny * 10**100 - 1) < 1e-30
    assert Real.of(0).evalf() == 0


@pytest.mark.parametrize("digits", [5, 15, 200])
def test_mpmath_takes_a_real_at_its_own_precision(digits):
    x = Real.sqrt(Fraction(2))
    with mpmath.workdps(digits):
        assert mpmath.mpf(x) == mpmath.mpmathify(x) == mpmath.sqrt(2)
        assert mpmath.exp(x) == mpmath.exp(mpmath.sqrt(2))
        assert mpmath.mpf(1) + x == 1 + mpmath.sqrt(2)


def test_sympy_takes_a_real_as_its_closed_form():
    x = Real.sqrt(Fraction(8)) + "1/3"
    assert sympy.sympify(x) == sympy.S(x) == 2 * sympy.sqrt(2) + sympy.Rational(1, 3)
    assert sympy.Matrix([x])[0] == sympy.sqrt(2) + (x - Real.sqrt(Fraction(2)))


def test_powers_and_quotients():
    root, rho = Real.sqrt(Fraction(2)), Real.sqrt_ln(Fraction(100)) + 1
    assert (root**2, root**0, root**-2, Real.of(2) ** 0.5) == (2, 1, Fraction(1, 2), root)
    assert (1 + root) ** 3 == 7 + 5 * root
    assert 1 / (1 + root) == root - 1
    assert Real.sqrt(Fraction(8)) / root == 2
    assert float(rho**2) == pytest.approx((1 + math.sqrt(math.log(100))) ** 2)
    for exponent in (-1, 0.5, Fraction(1, 3)):
        with pytest.raises(TypeError, match="not an exact real"):
            rho**exponent
    with pytest.raises(ZeroDivisionError):
        root / (root - root)
    with pytest.raises(InputError, match="past the limit"):
        root**10**9
