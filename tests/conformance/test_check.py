"""`check`: verdicts, tiers, filters, skip lists and JUnit."""

import json
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from exact_linucb import audit
from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.conformance.check import check, read_skips, selected
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.conformance.script import Script
from exact_linucb.conformance.terms import Terms
from exact_linucb.errors import InputError
from exact_linucb.render.conformance import junit, outcome_lines
from support.adapters import (
    PORTS,
    PYTHON_PORT,
    checked,
    edited_port,
    example_port,
    faulty_port,
    golden,
    policy_port,
)
from support.files import command, read_json_lines
from support.numpy_ports import METHODS
from support.protocol_ports import NumpyPolicy, PrecisePolicy, QRPolicy

EVERY_VALUE = ("scores", "predicted", "bonus", "rho", "beta", "theta", "det")
LAMBDA_CASES = ["basics/disjoint/lambda", "basics/disjoint/lambda-trained"]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def result_of(*arguments):
    done = command("check", "--json", *arguments)
    return done.returncode, json.loads(done.stdout)


def ids(outcome, status):
    return [trial.case.id for trial in outcome.having(status)]


def lacking(*needs):
    default = selected(golden().values())
    return sum(bool({*needs} & {*case.needs}) for case in default), len(default)


def test_the_python_example_passes():
    status, result = result_of("--", *PYTHON_PORT)
    unsupported, total = lacking("ties-last")
    unsupported += sum({"hybrid", "discount"} <= {*case.needs} for case in golden().values())
    assert (status, result["verdict"], result["failed"]) == (0, "pass", 0)
    assert (result["passed"], result["unsupported"]) == (total - unsupported, unsupported)


def test_the_javascript_example_passes():
    status, result = result_of("--", program("node"), PORTS / "port.js")
    unsupported, total = lacking("row-procedure", "hybrid", "discount")
    assert (status, result["passed"]) == (0, total - unsupported)


def test_the_c_example_passes_the_robust_tier(tmp_path):
    build = [program("cc"), "-Wall", "-Werror", "-o", tmp_path / "port", PORTS / "port.c", "-lm"]
    subprocess.run(build, check=True)
    status, result = result_of("--tier", "robust", "--", tmp_path / "port")
    cases = selected(golden().values(), "robust", algorithms=["shared", "self-normalized"])
    assert (status, result["passed"]) == (0, sum({*case.needs} <= {"weights"} for case in cases))


@pytest.mark.parametrize("arithmetic", ["float64", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_every_correct_float_port_passes_the_default_tier(method, arithmetic):
    outcome = checked(
        policy_port(NumpyPolicy, method=method, report=EVERY_VALUE), arithmetic=arithmetic
    )
    assert outcome, list(outcome_lines(outcome, "case"))
    assert outcome.values > 5000


def test_the_tiers_tell_plain_from_robust_from_exact_ports():
    hard = "hard/timestamps", "hard/lambda-absorbed"
    plain = checked(policy_port(NumpyPolicy, method="sherman-morrison"), *hard, tier="robust")
    assert "hard/timestamps" in ids(plain, "failed")
    assert checked(policy_port(QRPolicy), "hard/", tier="robust")

    exact = [case.id for case in golden().values() if case.tier == "exact"]
    assert sorted(ids(checked(example_port(), *exact, tier="exact"), "unsupported")) == sorted(
        exact
    )
    assert len(ids(checked(policy_port(PrecisePolicy), *exact, tier="exact"), "passed")) == len(
        exact
    )


def test_a_float_port_that_claims_to_be_exact_fails():
    def boast(request, reply):
        return reply | {"supports": ["exact"]} if request["op"] == "start" else reply

    outcome = checked(example_port(boast), "hard/lead", "hard/tenths", tier="exact")
    assert ids(outcome, "failed") == ["hard/lead-1e-30", "hard/lead-1e-200", "hard/tenths"]
    assert not audit(outcome.counterexample)


def test_a_bug_is_named_and_shown_as_a_log_that_audit_fails(tmp_path):
    port = edited_port(tmp_path, "lam * float(i == j)", "float(i == j) / lam")
    done = command("check", "--", *port)
    assert done.returncode == 1
    assert "lambda-as-variance" in done.stdout
    log = "\n".join(line for line in done.stdout.splitlines() if line.startswith("{"))
    assert len(read_json_lines(log)) == 2
    assert command("audit", "-", stdin=log).returncode == 1


@pytest.mark.parametrize("name", ["untrained-inverse", "one-model", "clamp-missing"])
def test_a_fault_is_named_from_choices_alone(name):
    outcome = checked(faulty_port(FAULTS[name], report=()))
    assert outcome.verdict == "fail"
    assert name in [entry.name for entry in outcome.diagnosis]
    assert not audit(outcome.counterexample, diagnose=False)


@pytest.mark.parametrize(
    ("name", "terms"),
    [
        ("ties-last", {"ties": "last"}),
        ("ties-random", {"ties": "any"}),
        ("rounded-values", {"decimals": 6}),
        ("float32", {"arithmetic": "float32"}),
    ],
)
def test_a_variant_passes_once_it_is_declared(name, terms):
    some = "ties/disjoint/first", "lesson/", "basics/shared/rewards"
    assert checked(faulty_port(FAULTS[name]), *some).verdict == "fail"
    assert checked(faulty_port(FAULTS[name]), *some, **terms)


def test_noise_in_the_scores_does_not_excuse_a_broken_tie():
    def nudge(request, reply):
        if request["op"] == "choose":
            reply["scores"]["b"] += 1e-16
            reply["choice"] = max(reply["scores"], key=reply["scores"].get)
        return reply

    outcome = checked(example_port(nudge), "hand-derivation")
    assert outcome.smallest.finding.kind == "tie-rule"
    assert not audit(outcome.counterexample, diagnose=False)


@pytest.mark.parametrize(
    ("spoil", "case", "words"),
    [
        (lambda x: x | {"det": abs(x["det"])}, "rows/swap", "gave 1.0 in det, where -1 is right"),
        (lambda x: x | {"det": float("nan")}, "rows/swap", "in det"),
        (lambda x: x | {"inverse": [[1, 0], [0, 1]]}, "rows/swap", "in inverse"),
        (lambda x: {"failure": True}, "rows/swap", "must not fail"),
        (lambda x: {"inverse": [[0, 0], [0, 0]], "det": 0}, "rows/singular", "must fail"),
    ],
)
def test_a_wrong_row_procedure_fails(spoil, case, words):
    port = example_port(lambda request, reply: spoil(reply) if "matrix" in request else reply)
    outcome = checked(port, case)
    assert outcome.verdict == "fail"
    assert words in "\n".join(outcome_lines(outcome, "case"))


def test_a_counterexample_says_what_its_unpaid_decisions_mean():
    def spoil(request, reply):
        return reply | {"scores": {"a": 9, "b": 9}} if request.get("context") == [3] else reply

    script = Script("disjoint", 1).choose([2]).play([1], [1, 1]).choose([3])
    outcome = check(example_port(spoil), [script.case("unpaid", "")], Terms())
    assert audit(outcome.counterexample, diagnose=False).findings[0].round == 3


def test_an_error_in_the_diagnosis_leaves_the_verdict(monkeypatch):
    monkeypatch.setattr(
        "exact_linucb.auditing.diagnosis.diagnose.diagnose_logs", lambda logs: 1 / 0
    )
    port = example_port(lambda request, reply: reply | {"choice": "b"})
    result = checked(port, "hand-derivation").as_json()
    assert (result["verdict"], result["diagnosis"][0]["kind"]) == ("fail", "none")


def test_all_unsupported_is_no_pass(tmp_path):
    port = edited_port(tmp_path, 'request["ties"] == "last"', "True")
    status, result = result_of("--junit", tmp_path / "out.xml", "--", *port)
    assert (status, result["verdict"], result["passed"]) == (2, "error", 0)
    assert result["unsupported"] == len(selected(golden().values()))
    assert ElementTree.parse(tmp_path / "out.xml").getroot().get("errors") == "1"


def test_a_pass_on_choices_alone_says_so():
    port = example_port(
        lambda request, reply: reply | {"scores": None} if "eligible" in request else reply
    )
    outcome = checked(port, "lesson/", "basics/shared/root", "rows/swap")
    assert outcome
    assert "In 2 cases the port reported no values" in list(outcome_lines(outcome, "case"))[-1]


def test_filters_and_float32_select_cases():
    cases = golden().values()
    assert [x.id for x in selected(cases, patterns=["basics/dis*/lambda"])] == LAMBDA_CASES
    assert {x.settings["algorithm"] for x in selected(cases, algorithms=["shared"])} == {"shared"}
    robust = {x.id for x in selected(cases, "robust")}
    assert "hard/timestamps" in robust - {x.id for x in selected(cases, "robust", float32=True)}
    with pytest.raises(InputError, match="no case up to the default tier matches 'timestamps'"):
        selected(cases, patterns=["lesson", "timestamps"])


def test_a_skip_list_excuses_failures_and_a_stale_entry_fails():
    def run(*skips):
        port = faulty_port(FAULTS["untrained-inverse"])
        return checked(port, "basics/disjoint/lambda", "hand-derivation", skips=skips)

    assert ids(run(LAMBDA_CASES[0]), "failed") == LAMBDA_CASES[1:]
    assert run(*LAMBDA_CASES)
    assert ids(run("basics/*/lambda*"), "skipped") == LAMBDA_CASES
    assert run(*LAMBDA_CASES, "hard/timestamps")  # it was not run, so nothing is known of it
    for stale in ("lesson/hand-derivation", "no/such-case"):
        outcome = run(*LAMBDA_CASES, stale)
        assert (outcome.verdict, outcome.stale) == ("fail", [stale])


def test_skipping_everything_is_no_pass():
    assert checked(InProcess(lambda request: 1 / 0), "lesson/", skips=["*"]).verdict == "error"


def test_a_skip_list_as_people_save_it(tmp_path):
    (tmp_path / "skips").write_bytes(b"\xef\xbb\xbf# known\r\n\r\n  a/b  # why\r\nc/*")
    assert read_skips(tmp_path / "skips") == ["a/b", "c/*"]


def test_a_stale_skip_fails_the_command_and_its_junit(tmp_path):
    (tmp_path / "skips").write_text("lesson/eight-steps\n")
    files = "--skip", tmp_path / "skips", "--junit", tmp_path / "out.xml"
    done = command("check", "--filter", "lesson/", *files, "--", *PYTHON_PORT)
    assert done.returncode == 1
    assert "Stale entries" in done.stdout
    suite = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")


def test_junit_has_each_outcome_and_keeps_a_ports_text_as_text():
    def spoil(request, reply):
        if request.get("alpha") == 0:
            return {"error": "<b>&\x00\x1b[2J"}
        return reply | {"choice": "b"} if request.get("context") == [3] else reply

    names = "disjoint/root", "disjoint/greedy", "disjoint/last-fresh", "hand-derivation"
    outcome = checked(example_port(spoil), *names)
    suite = ElementTree.fromstring(junit(outcome))
    assert {case.get("name"): [x.tag for x in case] for case in suite} == {
        "basics/disjoint/root": ["failure"],
        "basics/disjoint/greedy": ["error"],
        "ties/disjoint/last-fresh": ["skipped"],
        "lesson/hand-derivation": [],
    }
    assert [suite.get(x) for x in ("tests", "failures", "errors", "skipped")] == [*"4111"]
    times = [float(case.get("time")) for case in suite]
    assert times == pytest.approx([trial.seconds for trial in outcome.trials], abs=1e-3)
    assert float(suite.get("time")) == pytest.approx(sum(times), abs=1e-2)
    assert all(trial.seconds > 0 for trial in outcome.trials)
    assert r"<b>&\x00\x1b[2J" in suite.find("*/error").get("message")
    assert not audit(read_json_lines(suite.find("*/failure").text.partition("\n")[2]))
    assert all(line.isprintable() for line in outcome_lines(outcome, "case"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "give either the port's command"),
        (["--library", "coba", "--", "cat"], "give either the port's command"),
        (["--ties", "random", "--", "cat"], "ties"),
        (["--float32", "--arithmetic", "exact", "--", "cat"], "disagree"),
        (["--timeout", "nan", "--", "cat"], "--timeout"),
        (["--skip", "missing.txt", "--", "cat"], "missing.txt"),
        (["--", "python port.py"], "give the command as separate words"),
    ],
)
def test_bad_usage(arguments, words):
    done = command("check", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr
