"""The adapters, against the real packages."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from exact_linucb import audit
from exact_linucb.conformance.libraries import LIBRARIES, library_port
from support.adapters import checked, golden
from support.files import command


def installed(name):
    return name if find_spec(name) else pytest.skip(f"{name} is not installed")


def run(name, *patterns, **options):
    return checked(library_port(installed(name)), *patterns, **options)


@pytest.mark.parametrize("tool", ["check", "fuzz"])
def test_mabwisers_untrained_arms_are_found_and_named_without_a_hint(tool):
    done = command(tool, "--json", "--library", installed("mabwiser"))
    result = json.loads(done.stdout)
    assert done.returncode == 1
    assert [entry["name"] for entry in result["diagnosis"]] == ["untrained-inverse"]
    settings, line = result["counterexample"]
    length = sum(x * x for x in line["context"]) ** 0.5
    assert line["scores"]["a"] == pytest.approx(
        settings["alpha"] * length * settings["lambda"] ** 0.5
    )
    assert not audit(result["counterexample"], diagnose=False)


def test_mabwiser_is_right_at_lambda_1_but_overflows_on_integers():
    assert run("mabwiser", "lesson/", "ties/")
    assert run("mabwiser", "large-integer", tier="robust").smallest.finding.kind == "non-finite"


def test_contextualbandits_passes_once_its_noise_on_untrained_arms_is_declared():
    assert run("contextualbandits", "lesson/").verdict == "fail"
    outcome = run("contextualbandits", ties="any", decimals=11, skips=["intercept/*"])
    assert outcome
    assert outcome.counts["passed"] > 60


def test_contextualbandits_leaves_the_intercept_out_of_an_untrained_arms_bonus():
    outcome = run("contextualbandits", "intercept/", ties="any", decimals=11)
    settings, line = outcome.counterexample
    squares = sum(x * x for x in line["context"])
    assert line["scores"]["a"] == pytest.approx((squares / settings["lambda"]) ** 0.5)
    assert [x.case.id for x in outcome.having("passed")] == ["intercept/disjoint/seeded"]


@pytest.mark.parametrize(
    ("name", "case"),
    [
        ("mabwiser", "bulk/disjoint/mixed-arms"),
        ("contextualbandits", "bulk/disjoint/seeded"),
        ("coba", "intercept/disjoint/zero-vector"),
        ("coba", "intercept/shared/zero-vector"),
    ],
)
def test_a_library_passes_a_variant_that_it_has(name, case):
    assert run(name, case, ties="any", decimals=11).counts["passed"] == 1


def test_rivers_smoothing_is_a_discount_of_the_updated_arms_whole_model():
    installed("river")
    settings = golden()["discount/disjoint/updated-arms-and-lambda"].settings
    policy = LIBRARIES["river"](settings)
    policy.update("a", [1, 2], 3)
    policy.update("b", [1, 2], 3)
    # V = I / 2 + x x' and b = 3 x, so x . theta = 3 * 5 / (1/2 + 5).
    assert policy._bandit._bayes_lin_regs["a"].predict_one({0: 1, 1: 2}) == pytest.approx(30 / 11)


def test_contextualbandits_is_unstable_in_float32():
    options = {"tier": "robust", "ties": "any", "decimals": 11}
    assert run("contextualbandits", "unscaled-feature", **options)
    outcome = run("contextualbandits", "unscaled-feature", arithmetic="float32", **options)
    assert outcome.smallest.finding.kind == "non-finite"


def test_river_is_a_known_variant():
    [entry] = run("river", ties="any").diagnosis
    assert (entry.name, entry.kind) == ("noise-in-variance", "variant")


def test_coba_differs_only_in_its_ties():
    assert [entry.name for entry in run("coba").diagnosis] == ["ties-random"]
    outcome = run("coba", ties="any")
    assert outcome
    assert {x.case.settings["algorithm"] for x in outcome.having("passed")} == {
        "disjoint",
        "shared",
    }


@pytest.mark.parametrize("tool", ["check", "fuzz"])
@pytest.mark.parametrize("name", LIBRARIES)
def test_a_missing_package_gets_a_one_line_instruction(tool, name):
    code = f"import sys; sys.modules['{name}'] = None; import exact_linucb.__main__ as m; m.main()"
    words = [sys.executable, "-c", code, tool, "--library", name]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr == f"error: this needs {name}: run `python -m pip install {name}`\n"
