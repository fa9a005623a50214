"""A broken adapter is told from wrong arithmetic, and no port outlives the command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exact_linucb.conformance.dialogue import attempt
from exact_linucb.conformance.process import Process
from exact_linucb.conformance.protocol import PortError
from exact_linucb.conformance.terms import Terms
from exact_linucb.errors import InputError
from exact_linucb.render.conformance import junit, outcome_lines
from support.adapters import PYTHON_PORT, checked, edited_port, example_port, golden
from support.files import COMMAND, command

OK = """print('{"ok": true}', flush=True)"""


def python(code):
    return [sys.executable, "-S", "-c", f"import os, sys, time\n{code}"]


def text_of(outcome):
    return "\n".join(outcome_lines(outcome, "case"))


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("input(); raise KeyError('lamda')", "KeyError: 'lamda'"),
        ("input(); sys.exit(3)", "exited with status 3"),
        (f"input(); {OK}", "it must keep reading requests"),
        ("input(); os.kill(os.getpid(), 9)", "killed before it replied"),
        ("input(); os.close(1); time.sleep(60)", "closed its standard output"),
        ("input(); print('Loading...', flush=True); input()", "not JSON: 'Loading...'"),
        ("input(); print({'ok': True}, flush=True); input()", "not JSON"),
        (r"input(); os.write(1, b'\xff\xfe\x00\n'); input()", "not JSON"),
        ("input(); print('[' * 100000, flush=True); input()", "not JSON"),
        (r"input(); os.write(1, b'{}\n{}\n'); input()", "more than one line"),
        ("input(); print(1, flush=True); input()", "not a JSON object"),
        ("while True: print(input(), flush=True)", 'should be {"ok": true}'),
        ("while True: os.write(1, b'x' * 2**20)", "past the limit"),
    ],
)
def test_a_crash_or_rubbish_is_a_broken_adapter(code, words):
    with closing(Process(python(code), 30)) as port:
        outcome = checked(port, "hand-derivation")
    assert (outcome.verdict, outcome.counterexample, outcome.diagnosis) == ("error", None, [])
    assert text_of(outcome).startswith("NO VERDICT: the adapter is broken")
    assert words in text_of(outcome)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("exec sleep 60", "the port hangs"),
        ("cat > /dev/null; echo '{}'", "flush after each reply"),
        ("printf '{}'; cat > /dev/null", "did not end the line"),
    ],
)
def test_a_late_reply_stops_the_run_and_says_why(script, words):
    with closing(Process(["sh", "-c", script], 0.5)) as port:
        outcome = checked(port, "lesson/")
    assert [trial.status for trial in outcome.trials] == ["broken", "unrun"]
    assert words in text_of(outcome)


def test_the_command_gives_status_2_for_a_broken_adapter():
    done = command("check", "--", *python("sys.exit('no model file')"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "3 broken" in done.stderr
    assert "no model file" in done.stderr


def test_blank_lines_crlf_and_much_logging_do_no_harm(tmp_path):
    noisy = r'end="\r\n\n", flush=not print("x" * 200000, file=sys.stderr))'
    with closing(Process(edited_port(tmp_path, "flush=True)", noisy), 30)) as port:
        assert checked(port, "lesson/")


def test_a_port_that_gives_out_on_hard_cases_is_still_run_on_the_rest():
    others = "lambda-absorbed", "det-", "sweep/shared/d1-"
    outcome = checked(example_port(), "basics/shared/root", *others, tier="robust")
    assert [trial.status for trial in outcome.trials] == ["passed", *["broken"] * 3, "passed"]
    assert "V is singular once rounded" in text_of(outcome)


def test_wrong_arithmetic_before_a_crash_is_wrong_arithmetic():
    def spoil(request, reply):
        if request["op"] == "update":
            raise OverflowError
        return reply | {"choice": "b"} if request["op"] == "choose" else reply

    assert checked(example_port(spoil), "hand-derivation").verdict == "fail"


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"choice": "z"}, "broken", "choice"),
        ({"choice": None}, "broken", '{"choice": ...}'),
        ({"score": {"a": 1}}, "broken", "scores"),
        ({"scores": [0.5]}, "broken", "scores"),
        ({"scores": {"a": "half", "b": 0.5}}, "broken", "half"),
        ({"scores": {}}, "broken", "scores is empty"),
        ({"error": "no memory"}, "broken", "no memory"),
        ({"scores": {"a": float("nan"), "b": 0.5}}, "failed", "non-finite"),
        ({"scores": {"a": None, "b": 0.5}}, "failed", "non-finite"),  # JavaScript's NaN
        ({"scores": {"a": 0.5, "b": 0.6}}, "failed", "wrong-value"),
        ({"choice": None, "scores": {"a": None, "b": 0.5}}, "failed", "non-finite"),
        ({"choice": -1, "scores": [0.5, "NaN"]}, "failed", "non-finite"),
        ({"choice": -1}, "broken", "at request 2 (choose), in the reply, choice"),
        ({"scores": [0.25]}, "broken", 'The reply was {"choice": "a", "scores": [0.25]}'),
        ({"elapsed": 3}, "passed", ""),
    ],
)
def test_replies_to_choose(change, status, words):
    port = example_port(lambda request, reply: reply | change if "eligible" in request else reply)
    [trial] = checked(port, "hand-derivation").trials
    assert trial.status == status
    assert words in trial.reason


@pytest.mark.parametrize(("step", "verdict"), [(1, "pass"), (-1, "fail")])
def test_a_list_of_scores_may_follow_eligible(step, verdict):
    def listed(request, reply):
        if request["op"] == "choose" and len(request["eligible"]) < len(arms):
            reply["scores"] = [reply["scores"][arm] for arm in request["eligible"]][::step]
        return reply

    arms = golden()["basics/disjoint/eligible"].settings["arms"]
    assert checked(example_port(listed), "basics/disjoint/eligible").verdict == verdict


NAMES = "ok choice scores predicted bonus rho beta theta det inverse failure supports unsupported a"
KEYS = st.sampled_from(NAMES.split())
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.sampled_from(["a", "b", 0, 1, "1/0", "1e99999999", "NaN", "\ud800", 10**400]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=6,
)
SHORT = ["lesson/hand-derivation", "radius/first-rounds", "rows/swap"]


@settings(max_examples=200)
@given(
    st.sampled_from(SHORT),
    st.sampled_from(["start", "choose", "choose", "update", "invert"]),
    st.dictionaries(KEYS, VALUES, min_size=1, max_size=2) | VALUES,
)
def test_any_reply_gives_a_status_that_can_be_shown(id, op, value):
    def spoil(request, reply):
        if request["op"] != op:
            return reply
        return reply | value if isinstance(value, dict) else value

    outcome = checked(example_port(spoil), id)
    outcome.evidence = []  # the diagnosis has its own tests
    assert outcome.trials[0].status in ("passed", "failed", "broken", "unsupported")
    assert all(line.isprintable() for line in outcome_lines(outcome, "case"))
    assert junit(outcome).startswith(b"<?xml")
    json.dumps(outcome.as_json(), allow_nan=False)


def test_any_bytes_give_a_reply_or_a_port_error():
    echo = "for line in sys.stdin: os.write(1, bytes.fromhex(line[1:-2]) + b'\\n')"
    pieces = [b"{", b"}", b"[", b'"', b"\\u", b"9" * 5000, b"NaN", b":", b"\xef\xbb\xbf", b"\0"]

    @settings(max_examples=200)
    @given(st.lists(st.sampled_from(pieces) | st.binary(max_size=4), max_size=6))
    def parses(parts):
        line = b"".join(parts).replace(b"\n", b"")
        if line.strip():
            with suppress(PortError):
                assert json.dumps(port.ask(line.hex())) == json.dumps(json.loads(line))

    with closing(Process(python(echo), 30)) as port:
        parses()


def test_a_request_larger_than_a_pipe_reaches_a_port_that_reads_it():
    with closing(Process(python("print(len(input()), flush=True)"), 30)) as port:
        assert port.ask({"x": "y" * 10**6}) == 10**6 + len('{"x": ""}')


@pytest.fixture
def pipe(tmp_path):
    """A named pipe. Reading it ends only when every process that holds it has gone."""
    os.mkfifo(tmp_path / "held")
    return tmp_path / "held"


def stubborn(pipe, then):
    """A port that ignores signals and the end of its input, and has started a child."""
    return ["sh", "-c", f"trap '' INT TERM PIPE; exec 3> \"$0\"; sleep 100 & {then}", pipe]


def ends_whole(process, held):
    """The status and errors of a command, once neither its port nor the port's child is left."""
    errors = process.communicate(timeout=60)[1]
    subprocess.run(["cat"], stdin=held, timeout=60, check=True)
    return process.returncode, errors


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("check", signal.SIGINT),
        ("fuzz", signal.SIGINT),
        ("fuzz", signal.SIGTERM),
        ("check", signal.SIGHUP),
        ("fuzz", signal.SIGHUP),
        ("check", signal.SIGQUIT),
    ],
)
def test_a_signal_leaves_no_port_running(pipe, name, number):
    port = stubborn(pipe, "read request; echo asked >&3; wait")
    process = subprocess.Popen(
        [*COMMAND, name, "--timeout", "100", "--", *port],
        stderr=subprocess.PIPE,
        # A shell's background job starts with some of these ignored.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    with pipe.open() as held:
        assert held.readline() == "asked\n"
        process.send_signal(number)
        assert ends_whole(process, held) == (128 + number, b"")


def test_under_nohup_a_hangup_does_not_end_the_check():
    hang_up = 'kill -HUP $PPID; exec "$@"'
    words = ["check", "--filter", "lesson/", "--", "sh", "-c", hang_up, "sh", *PYTHON_PORT]
    done = command(*words, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert (done.returncode, done.stdout) == (0, "PASS: 2 passed\n")


def test_on_windows_a_command_is_refused_in_plain_words(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(InputError, match=r"cannot be run as a command on Windows.*WSL"):
        Process(PYTHON_PORT, 10)


def test_a_closed_pipe_leaves_no_port_running(pipe):
    port = [*stubborn(pipe, '"$@"; wait'), *PYTHON_PORT]
    words = [*COMMAND, "check", "--filter", "lesson/", "--", *port]
    reader, writer = os.pipe()
    os.close(reader)
    process = subprocess.Popen(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    with pipe.open() as held:
        assert ends_whole(process, held) == (141, b"")


def test_a_port_is_sent_plain_requests_and_no_answers():
    sent = attempt(example_port(), golden()["lesson/hand-derivation"], Terms()).sent
    settings = {"algorithm": "disjoint", "dimension": 2, "alpha": 0.5, "lambda": 1}
    settings |= {"arms": ["a", "b"], "ties": "first", "arithmetic": "float64"}
    assert sent == [
        {"op": "start", "protocol": 1, **settings},
        {"op": "choose", "context": [1, 0], "eligible": ["a", "b"]},
        {"op": "update", "context": [1, 0], "choice": "a", "reward": 1},
        {"op": "choose", "context": [1, 0], "eligible": ["a", "b"]},
    ]
