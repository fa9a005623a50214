"""What the filter assumes of the machine's logarithms, in plain Python and in compiled code."""

import mpmath
import numba
import numpy as np
import pytest

EXACT = mpmath.mp.clone()
EXACT.prec = 200
RNG = np.random.default_rng(0)
SAMPLES = {
    "log": np.concatenate([np.exp(RNG.uniform(-700, 700, 300)), 1 + RNG.normal(size=300) * 1e-9]),
    "log1p": np.exp(RNG.uniform(-700, 700, 600)),
    "exp": RNG.uniform(-700, 700, 600),
}


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_function_is_within_16_units_in_the_last_place(name, is_compiled):
    plain = getattr(np, name)
    function = numba.njit(lambda x: plain(x)) if is_compiled else plain
    for x in SAMPLES[name].tolist():
        exact = getattr(EXACT, name)(x)
        assert abs(EXACT.mpf(float(function(x))) - exact) <= abs(exact) * 2.0**-48, x
