"""The golden vectors, read as another language would read them: with a JSON parser alone."""

import hashlib
import json
import re
from decimal import Context, Decimal
from fractions import Fraction
from itertools import islice
from pathlib import Path

import jsonschema
import pytest

from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.conformance.check import check
from exact_linucb.conformance.golden import seeded, sets
from exact_linucb.conformance.golden.store import files_of, load
from exact_linucb.conformance.golden.verify import changed_cases, wrong_answers
from exact_linucb.conformance.terms import Terms
from exact_linucb.errors import InputError
from support.adapters import (
    GOLDEN,
    PORTS,
    catchers,
    checked,
    edited_port,
    example_port,
    policy_port,
)
from support.conformance_tables import faults
from support.files import ROOT, command, json_lines
from support.numpy_ports import METHODS
from support.protocol_ports import EQUAL, MP, NumpyPolicy, PrecisePolicy, precise


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=lambda word: pytest.fail(word))


FILES = {path.stem: strict_json(path) for path in sorted(GOLDEN.glob("*.json"))}
SCHEMA = FILES.pop("schema")
CASES = {case["id"]: case for file in FILES.values() for case in file["cases"]}


def arguments(step):
    """Those of `select` or `update`, as docs/testing.md gives them."""
    if "reward" in step:
        return [step[x] for x in ("choice", "context", "shared", "action", "reward") if x in step]
    return [step["actions"]] if "actions" in step else [step.get("context"), step["eligible"]]


def by_arm(step, name):
    return dict(zip(step["eligible"], step[name], strict=True)) if name in step else None


def expectations(id):
    return [step["expect"] for step in CASES[id]["steps"] if "expect" in step]


def floats(values, places=6):
    return [round(value["float64"], places) for value in values]


def assert_value(stored, right):
    if "exact" in stored:
        assert abs(precise(stored["exact"]) - right) < EQUAL
        assert stored["float64"] == float(Fraction(stored["exact"]))
    else:
        many = Decimal(MP.nstr(right, 480))
        assert Decimal(stored["digits"]).as_tuple() == Context(prec=50).plus(many).as_tuple()
        assert stored["float64"] == float(many)


def long_ratio(text):
    """Decimal reads more than the 4,300 digits that int does."""
    top, _, bottom = text.partition("/")
    return MP.mpf(int(Decimal(top))) / int(Decimal(bottom or 1))


@pytest.mark.parametrize("name", FILES)
def test_every_answer_agrees_with_mpmath_and_sympy(name):
    for case in FILES[name]["cases"]:
        policy = PrecisePolicy(case["settings"])
        for step in case["steps"]:
            if step["op"] == "update":
                policy.update(
                    *arguments(step), weight=step.get("weight", 1), times=step.get("repeat", 1)
                )
            elif step["op"] == "update_many":
                weights = [update.get("weight", 1) for update in step["updates"]]
                policy.update_many(
                    *zip(*map(arguments, step["updates"]), strict=True), weights=weights
                )
            elif step["op"] == "choose":
                assert_choice(policy, step)
            else:
                assert_inverse(policy.invert(step["matrix"]), step["expect"])
        for (V, b, det), model in zip(policy.final(), case["final"], strict=True):
            theta = MP.matrix(list(map(long_ratio, model["theta"])))
            stored = [x for row in model["V"] for x in row] + model["b"] + [model["det"]]
            for text, right in zip(stored, [*V, *b, det], strict=True):
                assert abs(long_ratio(text) - right) <= EQUAL * max(1, abs(right)), case["id"]
            assert MP.norm(V * theta - b) < EQUAL


def assert_choice(policy, step):
    vectors = {name: by_arm(step, name) for name in ("contexts", "shared")}
    expect, values = (
        step["expect"],
        policy.values(*arguments(step), **vectors),
    )
    for name, column in values.items():
        for stored, right in zip(expect[name], column, strict=True):
            assert_value(stored, right)
    tied = policy.tied(values["scores"], step.get("eligible"))
    assert expect["tied"] == tied
    assert expect["choice"] == tied[-1 if policy.settings["ties"] == "last" else 0]
    if "delta" in policy.settings:
        assert_value(expect["rho"], rho := policy.rho())
        assert_value(expect["beta"], max(1, rho**2))


def assert_inverse(right, expect):
    if "failure" in right:
        assert expect == right
    else:
        assert [[x["exact"] for x in row] for row in expect["inverse"]] == right["inverse"]
        assert expect["det"]["exact"] == right["det"]


def test_the_figures_of_the_specifications_and_the_hard_cases():
    fresh, trained = expectations("lesson/hand-derivation")
    assert floats(fresh["scores"]) == [0.5, 0.5]
    parts = [trained[name][0] for name in ("predicted", "bonus", "scores")]
    assert floats(parts) == [0.5, 0.353553, 0.853553]
    choices = [expect["choice"] for expect in expectations("lesson/eight-steps")]
    assert (len(choices), choices.index("fam-b")) == (8, 6)
    radii = [expect["rho"] for expect in expectations("radius/first-rounds")[:2]]
    assert floats(radii, 9) == [3.145966026, 3.301807413]
    assert {x["beta"]["exact"] for x in expectations("radius/clamped")} == {"1"}
    assert [x["exact"] for x in expectations("hard/unlike-tie")[0]["scores"]] == ["7/9"] * 2
    winners = "logarithm-second", "logarithm-first", "lead-1e-200", "clamped-tie", "box", "tenths"
    assert [expectations(f"hard/{x}")[0]["choice"] for x in winners] == [1, 0, 1, 0, 1, "a"]
    assert "exact" in expectations("hard/rho-below-1")[0]["beta"]
    assert "digits" in expectations("hard/rho-above-1")[0]["beta"]
    swaps = [expectations(f"rows/{x}")[0]["det"] for x in ("swap", "late-swap", "two-swaps")]
    assert floats(swaps) == [-1, -1, 1]


def test_the_variants_agree_with_answers_worked_by_hand():
    def first(id, name):
        return [value["exact"] for value in expectations(id)[0][name]]

    # a learns x = 1, z = 2 and reward 3, so V = [[5, 2], [2, 2]] over (z, x) and theta = (1, 1/2).
    # It is offered (z, x) = (1/2, 1). b is offered (2, -1/2), and knows only beta.
    assert first("hybrid/one-update", "predicted") == ["1", "2"]
    assert first("hybrid/one-update", "variance") == ["7/12", "19/12"]
    # V = 2 I + (1, 2)(1, 2)' and b = (3, 6), with nothing yet to discount: theta = (3/7, 6/7).
    assert first("discount/shared/first-update", "predicted") == ["6/7", "3/2"]
    # V = diag(1, 1, 2) and b = (0, 0, 4).
    assert first("intercept/shared/zero-vector", "predicted") == ["2", "2"]
    assert first("intercept/shared/zero-vector", "variance") == ["7/4", "19/4"]
    # Only (1, -1) is learned, with reward 1: theta = (1/3, -1/3).
    assert first("weights/shared/zero", "predicted") == ["1/6", "-5/6"]


def test_the_default_tier_spans_the_inputs():
    default = [case for case in CASES.values() if case["tier"] == "default"]
    settings = [case["settings"] for case in default]
    assert {1, 2, 8, 32} <= {s["dimension"] for s in settings}
    assert {s["dimension"] > len(s["arms"]) for s in settings if "arms" in s} == {True, False}
    assert {1e-6, 1, 10**6} <= {s["lambda"] for s in settings}
    assert {s["ties"] for s in settings} == {"first", "last"}
    assert max(sum(step.get("repeat", 1) for step in case["steps"]) for case in default) > 1000


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_correct_ports_are_within_the_stored_tolerances(method, arithmetic):
    report = "scores", "predicted", "bonus", "rho", "beta"
    for case in CASES.values():
        if case["tier"] != "default" or not set(case["needs"]) <= {"ties-last"}:
            continue
        if arithmetic == "float32" and not case["float32"]:
            continue
        policy = NumpyPolicy(case["settings"] | {"arithmetic": arithmetic}, method, report)
        for step in case["steps"]:
            if step["op"] == "update":
                for _ in range(step.get("repeat", 1)):
                    policy.update(*arguments(step))
                continue
            reply, expect = policy.select(*arguments(step)), step["expect"]
            allowed = expect["tolerance"][arithmetic]
            assert reply["choice"] in allowed["choices"], case["id"]
            for name in report[:3]:
                values = reply[name]
                if policy.arms:
                    values = [values[policy.arms.index(arm)] for arm in step["eligible"]]
                for x, right, most in zip(values, expect[name], allowed["scores"], strict=True):
                    assert abs(x - right["float64"]) <= most, case["id"]
            for name in {"rho", "beta"} & {*reply}:
                assert abs(reply[name] - expect[name]["float64"]) <= allowed[name], case["id"]


def test_the_stored_tolerances_are_tight():
    for id in (id for id in CASES if id.startswith(("basics/", "radius/"))):
        for expect in expectations(id):
            parts = zip(expect["predicted"], expect["bonus"], strict=True)
            size = max(abs(p["float64"]) + bonus["float64"] for p, bonus in parts)
            assert max(expect["tolerance"]["float64"]["scores"]) <= 1.1e-6 * size + 1e-150, id


def test_the_schema_takes_every_file_and_refuses_damage():
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    for name in ("lesson", "rows", "hard", "radius", "ties"):  # `load` takes all by the same types
        validator.validate(FILES[name])
    text = json.dumps(FILES["lesson"])
    for old, new in [('"1/2"', "0.5"), ('"default"', '"easy"'), ('"pins"', '"pin"')]:
        assert not validator.is_valid(json.loads(text.replace(old, new)))


def fingerprint(case):
    steps = [{k: x for k, x in step.items() if k != "expect"} for step in case["steps"]]
    text = json.dumps([case["settings"], steps], sort_keys=True)
    return f"{case['id']} {hashlib.sha256(text.encode()).hexdigest()[:8]}"


def test_ids_and_their_inputs_never_change():
    """A new case adds a line to ids.txt. No line is ever changed or removed."""
    published = Path(__file__).with_name("ids.txt").read_text().splitlines()
    assert set(map(fingerprint, CASES.values())) == set(published)


def test_regeneration_is_byte_identical(tmp_path):
    assert command("vectors", "generate", tmp_path).returncode == 0
    for name in {path.name for path in (*tmp_path.iterdir(), *GOLDEN.iterdir())} - {"schema.json"}:
        assert (tmp_path / name).read_bytes() == (GOLDEN / name).read_bytes(), name

    def fields(schema):  # msgspec's releases word the rest of a schema differently
        return {name: set(part["properties"]) for name, part in schema["$defs"].items()}

    assert fields(strict_json(tmp_path / "schema.json")) == fields(SCHEMA)


@pytest.mark.parametrize("name", FAULTS)
def test_every_catalogued_fault_is_caught(name):
    fault = FAULTS[name]
    assert next(catchers(fault)).tier == ("robust" if fault.out_of_range else "default")
    # These change no choice: the last scales all arms alike.
    if name not in ("rounded-values", "values-by-name", "identity-until-first-update"):
        assert any(catchers(fault, report=()))


VARIANCE, UPDATE = "dot(a, times(W, a))", "for i, a_i in enumerate(a):"


@pytest.mark.parametrize(
    ("old", "new", "id"),
    [
        (VARIANCE, f"min(1e6, {VARIANCE})", "disjoint/large-variance"),
        (VARIANCE, f"min(1e6, {VARIANCE})", "shared/large-variance"),
        (
            UPDATE,
            "for i, a_i in enumerate(a := [min(1e4, x) for x in a]):",
            "shared/large-features",
        ),
        (UPDATE, "for i, a_i in enumerate(a := [round(x, 6) for x in a]):", "shared/all-digits"),
        (UPDATE, "for i, a_i in enumerate(a * (self.V[0][0] < 1000)):", "disjoint/many-updates"),
        ('= s["alpha"]', '= round(s["alpha"], 6)', "disjoint/all-digits"),
        ('= s["alpha"]', '= min(s["alpha"], 100)', "disjoint/large-width"),
        ('= s["alpha"]', '= max(s["alpha"], 0.001)', "disjoint/small-width"),
        ('request["eligible"]', 'request["eligible"][:128]', "disjoint/many-options"),
        ("max(scores))", "max(scores[:128]))", "shared/many-options"),
        (
            "[arm].update(x, reward, weight)\n        return",
            "[arm.lower()].update(x, reward, weight)\n        return",
            "disjoint/arm-names",
        ),
        ("if M[i][k])", "if abs(M[i][k]) > 1e-12)", "rows/tiny-pivot"),
    ],
)
def test_guards_and_caps_that_no_catalogue_lists_are_caught(tmp_path, old, new, id):
    port = example_port(path=edited_port(tmp_path, old, new)[1])
    assert checked(port, id, tier="robust").verdict == "fail"


def test_the_manual_shows_what_catches_each_fault():
    assert faults() in (ROOT / "docs" / "vectors.md").read_text()


def test_list_and_export(tmp_path):
    listed = json.loads(command("vectors", "--json").stdout)["cases"]
    assert {case["id"]: case["pins"] for case in listed} == {x: CASES[x]["pins"] for x in CASES}
    for source, flags in (GOLDEN, []), (PORTS, ["--ports"]):
        assert command("vectors", "export", tmp_path / source.name, *flags).returncode == 0
        copies = {path.name: path.read_bytes() for path in (tmp_path / source.name).iterdir()}
        assert copies == {x.name: x.read_bytes() for x in source.iterdir() if x.is_file()}


def test_export_replaces_no_file_that_differs(tmp_path):
    export = "vectors", "export", tmp_path, "--ports"
    assert [command(*export).returncode for _ in range(2)] == [0, 0]
    (tmp_path / "port.c").unlink()
    (tmp_path / "port.py").write_text("mine")
    done = command(*export)
    assert (done.returncode, "port.py: differs" in done.stderr) == (2, True)
    assert ((tmp_path / "port.py").read_text(), (tmp_path / "port.c").exists()) == ("mine", False)


def test_a_seed_gives_its_own_set_every_time(tmp_path):
    def small(seed):
        cases = seeded.cases(seed, "new")
        return files_of([next(cases), next(cases)])["new.json"]

    assert small(1) == small(1) != small(2)
    (tmp_path / "new.json").write_text(small(1))
    assert check(example_port(), load(tmp_path), Terms()).counts["passed"] == 2


def test_a_scenario_becomes_a_case(tmp_path):
    scenario = [
        {"algorithm": "disjoint", "alpha": 0.1, "arms": ["a", "b"]},
        {"context": [1], "choice": "b", "id": "x"},
        {"context": [1], "rewards": {"a": 0, "b": 5}},
        {"id": "x", "reward": 3},
        {"context": [1], "rewards": {"a": 0, "b": 5}},
    ]
    (tmp_path / "My Run.jsonl").write_text(json_lines(scenario))
    command("vectors", "generate", tmp_path / "set", "--scenario", tmp_path / "My Run.jsonl")
    [case] = strict_json(tmp_path / "set" / "scenario-my-run.json")["cases"]
    expected = [step["expect"] for step in case["steps"] if "expect" in step]
    assert [expect["choice"] for expect in expected] == ["a", "a", "b"]
    assert expected[0]["scores"][0]["exact"] == "1/10"
    assert [model["b"] for model in case["final"]] == [["0"], ["8"]]
    assert command("vectors", "verify", tmp_path / "set").stdout == "PASS: 1 case\n"


def damaged(folder, old, new):
    text = (GOLDEN / "lesson.json").read_text()
    assert old in text
    (folder / "lesson.json").write_text(text.replace(old, new, 1))
    return folder


def test_verify_finds_a_wrong_digit_and_a_wrong_state(tmp_path):
    done = command("vectors", "verify", damaged(tmp_path, "0.85355339059", "0.85355339058"))
    assert (done.returncode, done.stdout.splitlines()[1:]) == (
        1,
        ["lesson/hand-derivation: step 3 has a wrong or missing answer"],
    )
    [problem] = wrong_answers(load(damaged(tmp_path, '"det":"2"', '"det":"3"')))
    assert "the final state" in problem


def test_version_1_as_it_was_released_opens_verifies_and_checks():
    folder = Path(__file__).with_name("version-1")
    assert command("vectors", "verify", folder).stdout == "PASS: 7 cases\n"
    outcome = check(policy_port(PrecisePolicy), load(folder), Terms())
    assert outcome.counts["passed"] == 7


def test_verify_checks_answers_and_not_tolerances(tmp_path):
    text = (GOLDEN / "lesson.json").read_text()
    other, count = re.subn(r'("choices":\[[^]]*\],"scores":\[)[^,]*', r"\g<1>0.125", text)
    (tmp_path / "lesson.json").write_text(other)
    assert count and not list(wrong_answers(load(tmp_path)))


@pytest.mark.parametrize("choices", ['["a","b"]', '["b"]'])
def test_verify_holds_a_strict_case_to_its_one_choice(tmp_path, choices):
    [problem] = wrong_answers(load(damaged(tmp_path, '"choices":["a"]', f'"choices":{choices}')))
    assert problem == "lesson/hand-derivation: step 1 lists the wrong choices as passing"


def test_verify_takes_crlf_and_any_schema_but_no_other_inputs(tmp_path):
    (tmp_path / "lesson.json").write_bytes(
        (GOLDEN / "lesson.json").read_bytes().replace(b"\n", b"\r\n")
    )
    (tmp_path / "schema.json").write_text("{}")
    made = list(islice(sets.golden(), 2))
    assert [*wrong_answers(load(tmp_path)), *changed_cases(load(tmp_path), made)] == []
    [problem] = changed_cases(load(damaged(tmp_path, '"reward":1', '"reward":2')), made)
    assert problem.startswith("lesson/hand-derivation")
    assert len(list(changed_cases(made[:1], made))) == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 3', "not a vector file of version 1 or 2"),
        ("]}\n", "", "not a vector file"),
        ('"lambda": 1', '"lambda": 0', "lambda"),
        ('"context":[1,0]', '"context":[1]', "case lesson/hand-derivation"),
        ('"choice":"a","reward"', '"choice":"z","reward"', "'z'"),
        ('"reward":1', '"reward":"1/0"', "case lesson/hand-derivation"),
        ('"reward":1', '"reward":1,"repeat":1000000', "past the limit"),
        ('"arms": ["a", "b"], ', "", "arms"),
        ('"reward":1', '"reward":1,"weight":2', "needs: must list weights"),
        (',"eligible":["a","b"]', "", "eligible"),
        ("lesson/eight-steps", "lesson/hand-derivation", "two cases have the id"),
    ],
)
def test_a_bad_vector_file_is_refused_and_no_port_is_blamed(tmp_path, old, new, words):
    with pytest.raises(InputError, match=re.escape(words)):
        load(damaged(tmp_path, old, new))


def test_an_empty_folder_is_no_set(tmp_path):
    with pytest.raises(InputError, match="no vectors"):
        load(tmp_path)
