"""A certificate is checked as a third party would: by its own verify.py, with nothing installed."""

import hashlib
import json
import random
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

from exact_linucb import InputError, audit, kernel
from exact_linucb.auditing import verify
from exact_linucb.kernel.ranges import Ratio

SETTINGS = {"algorithm": "disjoint", "alpha": 0.5, "lambda": 1, "arms": ["a", "b"]}
# Once (1, 0) has paid 1, V = diag(2, 1) and b = (1, 0): the score is 1/2 + sqrt(1/2) / 2.
SCORE = 0.8535533905932737


def log(score=SCORE):
    return [
        SETTINGS,
        {"context": [1, 0], "choice": "a", "reward": 1, "scores": [0.5, 0.5]},
        {"context": [1, 0], "choice": "a", "reward": 0.1, "scores": [score, 0.5]},
        {"context": [0.3, 0.7], "choice": "a", "reward": 0},
    ]


def certified(folder, records, **options):
    audit(records, certificate=folder, diagnose=False, **options)
    return folder


def verified(folder):
    """With -I and -S, Python sees neither PYTHONPATH nor any installed package."""
    command = [sys.executable, "-I", "-S", folder / "verify.py"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert "Traceback" not in run.stderr
    return run.returncode, run.stdout + run.stderr


def replace(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def mend_the_hash(folder):
    """What someone who had edited the events would do next."""
    claim = json.loads((folder / "claim.json").read_text())
    digest = hashlib.sha256((folder / "events.jsonl").read_bytes()).hexdigest()
    claim["sha256"]["events.jsonl"] = digest
    (folder / "claim.json").write_text(json.dumps(claim))


@pytest.fixture
def passing(tmp_path):
    return certified(tmp_path / "certificate", log())


def test_the_command_writes_a_pass_that_states_its_tolerance_and_sources(tmp_path):
    source, folder = tmp_path / "log.jsonl", tmp_path / "new" / "certificate"
    source.write_text("".join(json.dumps(line) + "\n" for line in log()))
    command = [sys.executable, "-m", "exact_linucb", "audit", source, "--certificate", folder]
    run = subprocess.run([*command, "--decimals", "3", "--json"], capture_output=True, text=True)
    assert (run.returncode, json.loads(run.stdout)["basis"]) == (0, "proved")
    before = sorted(folder.rglob("*"))
    status, output = verified(folder)
    assert status == 0
    assert "PASS: no round breaks" in output
    assert "choices 3, reported values 4" in output
    assert "Largest tolerance, score: 5.01e-4" in output  # half of 0.001, a little more, rounded up
    assert hashlib.sha256(source.read_bytes()).hexdigest() in output
    assert sorted(folder.rglob("*")) == before


def test_a_fail_names_its_first_wrong_round(tmp_path):
    status, output = verified(certified(tmp_path, log(0.75)))
    assert status == 0
    assert "FAIL: round 2 is the first to break a rule: wrong-value" in output


def test_it_runs_the_very_judge_that_is_proved(passing):
    copies = sorted((passing / "exact_linucb" / "kernel").glob("[a-z]*.py"))
    assert "judge.py" in [path.name for path in copies]
    for path in copies:
        assert path.read_bytes() == (Path(kernel.__file__).parent / path.name).read_bytes()
    replace(passing / "exact_linucb/kernel/judge.py", "x.high <= allowed", "x.low <= allowed")
    status, output = verified(passing)
    assert status == 1
    assert "another sha256" in output


def test_its_names_are_those_of_the_judge_s_constants():
    for names in verify.FIELDS, verify.TIES, verify.RULES:
        constants = [getattr(verify.judge, name.upper().replace("-", "_")) for name in names]
        assert constants == list(range(len(names)))


def test_numbers_stand_as_in_the_log(passing, tmp_path):
    events = (passing / "events.jsonl").read_text()
    assert all(text in events for text in (str(SCORE), '"reward":0.1,', "[[0.3,0.7]]"))
    records = [SETTINGS, {"context": ["0.3", "1/3"], "choice": "a", "reward": 1}]
    exact = certified(tmp_path / "exact", records, arithmetic="exact")
    assert '[["0.3","1/3"]]' in (exact / "events.jsonl").read_text()
    assert verify.number("0.3") == Ratio(3, 10)
    assert verify.number(0.3) == Fraction(0.3).as_integer_ratio()


@pytest.mark.parametrize(
    ("old", "new"),
    [(str(SCORE), "0.85"), ('"choices":[0]', '"choices":[1]'), ('"reward":1.0', '"reward":0.9')],
    ids=["score", "choice", "reward"],
)
def test_a_changed_event_is_refused_by_the_judge_even_if_the_hash_is_mended(passing, old, new):
    replace(passing / "events.jsonl", old, new)
    assert verified(passing)[0] == 1
    mend_the_hash(passing)
    status, output = verified(passing)
    assert status == 1
    assert "another verdict" in output or "too poor" in output


def test_a_change_within_the_tolerance_is_refused_too(passing):
    replace(passing / "events.jsonl", str(SCORE), "0.8535533905932739")
    assert verified(passing)[0] == 1


def test_a_wider_tolerance_than_the_claim_states_is_refused(passing):
    lines = [json.loads(line) for line in (passing / "events.jsonl").read_text().splitlines()]
    lines[1]["tolerance"]["values"][0] = 0.5
    (passing / "events.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    mend_the_hash(passing)
    status, output = verified(passing)
    assert status == 1
    assert "another largest_tolerance" in output


@pytest.mark.parametrize("name", ["events.jsonl", "hints.jsonl", "claim.json"])
def test_a_cut_file_is_refused(passing, name, capsys):
    whole = (passing / name).read_bytes()
    line_ends = [i + 1 for i, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for end in [0, len(whole) // 2, len(whole) - 3, *line_ends]:
        (passing / name).write_bytes(whole[:end])
        if name == "events.jsonl":
            mend_the_hash(passing)
        assert verify.main(passing) == 1
    assert "ESTABLISHED" not in capsys.readouterr().out


def with_a_changed_hint(value, rng):
    if isinstance(value, str):
        n = int(value, 16)
        return f"{rng.choice([0, 1, -n, n + 1, n * 2, n // 2, n * 3 // 4, n << 70]):x}"
    if isinstance(value, int):
        return rng.choice([-1, 0, 1, 2])
    changed = value.copy()
    if value:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        changed[key] = with_a_changed_hint(value[key], rng)
    return changed


@pytest.mark.parametrize(("score", "truth"), [(SCORE, "pass"), (SCORE + 1e-9, "fail")])
def test_no_hint_establishes_the_wrong_verdict(tmp_path, score, truth):
    path, rng = certified(tmp_path, log(score)) / "hints.jsonl", random.Random(0)
    hints = [json.loads(line) for line in path.read_text().splitlines()]
    verdicts = set()
    for _ in range(300):
        changed = with_a_changed_hint(with_a_changed_hint(hints, rng), rng)
        path.write_text("".join(json.dumps(line) + "\n" for line in changed))
        try:
            verdicts.add(verify.established(tmp_path)["verdict"])
        except ValueError:
            verdicts.add("refused")
    assert verdicts == {truth, "refused"}


def every_kind_of_event(rounds):
    """A log whose choices are arbitrary: it has many wrong rounds, and ties at the start."""
    rng = np.random.default_rng(0)
    notices = {
        3: {"event": "restore", "arm": "b", "V": [[2.5, 1], [1, 0.7]], "b": [0.1, 1]},
        5: {"event": "discount", "factor": 0.9, "lambda": True},
        7: {"event": "reset", "arm": "a"},
    }
    yield SETTINGS | {"discount": 0.99}
    for t in range(rounds):
        yield from [notices[t]] if t in notices else []
        yield {
            "context": rng.normal(size=2),
            "choice": "ab"[t % 2],
            "reward": np.float64(rng.normal()),
            "weight": np.int64(1 + t % 3),
        }


@pytest.mark.parametrize("arithmetic", ["float64", "float32", "exact"])
def test_every_kind_of_event_is_certified(tmp_path, arithmetic):
    report = audit(every_kind_of_event(12), certificate=tmp_path, arithmetic=arithmetic)
    lines = (tmp_path / "events.jsonl").read_text().splitlines()
    kinds = {json.loads(line)["event"] for line in lines}
    assert kinds == {"start", "decide", "learn", "scale", "restore", "reset"}
    status, output = verified(tmp_path)
    assert status == 0
    assert f"Rounds: 12, of which wrong: {report.counts['wrong-choice']}," in output


def test_other_processes_write_the_same_certificate(tmp_path):
    alone = certified(tmp_path / "alone", every_kind_of_event(12))
    with ProcessPoolExecutor(2) as pool:
        shared = certified(tmp_path / "shared", every_kind_of_event(12), executor=pool, workers=2)
    for name in "events.jsonl", "hints.jsonl", "claim.json":
        assert (alone / name).read_bytes() == (shared / name).read_bytes()


def test_tables_with_groups_give_one_certificate_with_the_hash_of_each_file(tmp_path):
    """Two tenants each play the first two rounds of the log, in turn."""
    decisions, clicks = tmp_path / "decisions.csv", tmp_path / "clicks.csv"
    decisions.write_text(
        "id,t,tenant,x,y,choice,score\n1,1,p,1,0,a,0.5\n2,3,q,1,0,a,0.5\n"
        f"3,5,p,1,0,a,{SCORE}\n4,6,q,1,0,a,{SCORE}\n"
    )
    clicks.write_text("id,t,reward\n1,2,1\n2,4,1\n3,7,0\n4,8,0\n")
    names = {"features": ["x", "y"], "time": "t", "group": "tenant", "rewards": clicks, "id": "id"}
    settings = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"]}
    status, output = verified(certified(tmp_path / "certificate", decisions, **names, **settings))
    assert status == 0
    assert "PASS" in output
    assert "Rounds: 4," in output
    for path in decisions, clicks:
        assert hashlib.sha256(path.read_bytes()).hexdigest() in output


def leaves(value):
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return {kind for part in value for kind in leaves(part)}
    return {type(value)}


RADIUS = {"algorithm": "self-normalized", "lambda": 1, "delta": 0.1, "m2": 1, "noise": 0.5}
WITH_A_RADIUS = [
    RADIUS,
    *({"actions": np.eye(2) * x, "choice": np.int64(0), "reward": 1, "det": 1} for x in (1, 0.3)),
]


@pytest.mark.parametrize("records", [list(every_kind_of_event(9)), WITH_A_RADIUS, log()])
def test_nothing_but_python_ints_reaches_the_judge(tmp_path, records):
    """From the audit, and then from verify.py, which the audit runs on what it wrote."""
    files, seen, called = {str(path) for path in verify.JUDGE}, set(), set()

    def watch(frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename in files and not code.co_name.startswith("<"):
            called.add(code.co_name)
            seen.update(leaves([frame.f_locals[x] for x in code.co_varnames[: code.co_argcount]]))

    sys.setprofile(watch)
    try:
        certified(tmp_path, records)
    finally:
        sys.setprofile(None)
    assert {"learn", "take_hint", "enclose", "judge"} <= called
    assert seen == {int, bool, type(None)}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("hints.jsonl", '"roots":64', '"roots":64.0'),
        ("hints.jsonl", '"factor_scale":"1"', '"factor_scale":1.5'),
        ("events.jsonl", '"model":0', '"model":0.0'),
        ("events.jsonl", '"eligible":2', '"eligible":true'),
        ("events.jsonl", '"is_bounded":true', '"is_bounded":1'),
        ("events.jsonl", str(SCORE), "NaN"),
    ],
)
def test_what_is_not_an_int_is_refused(passing, name, old, new):
    replace(passing / name, old, new)
    with pytest.raises(ValueError, match="at line"):
        verify.established(passing)


def test_a_folder_in_use_is_refused_and_left_alone(tmp_path):
    (tmp_path / "verify.py").write_text("mine")
    for target in tmp_path, tmp_path / "verify.py":
        with pytest.raises(InputError, match="new or empty folder"):
            certified(target, log())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_log_with_no_verdict_leaves_no_certificate(tmp_path):
    with pytest.raises(InputError, match="line 5"):
        certified(tmp_path / "certificate", [*log(), {"context": [1], "choice": "a"}])
    assert not list(tmp_path.iterdir())
