"""How the command starts and ends."""

import json
import os
import pty
import resource
import signal
import subprocess
import sys

import pytest

from exact_linucb import limits
from support.files import COMMAND, LOGS, ROOT, command, json_lines

SHARED = '{"algorithm": "shared", "alpha": 1}\n'
ROUND = '{"actions": [[1], [2]], "choice": 1, "reward": 1}\n'


def test_help_loads_nothing_heavy():
    words = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "flint", "sympy", "hypothesis", "jinja2"}


def test_run_pipes_into_audit():
    scenario = SHARED + '{"actions": [[1, 0], [0, 1]], "rewards": [1, 0]}\n' * 3
    log = command("run", "-", "--json", "--digits", 6, stdin=scenario).stdout
    assert json.loads(log.splitlines()[2])["scores"] == ["1.207107", "1.000000"]
    assert command("audit", "-", stdin=log).stdout.startswith("PASS: nothing is wrong in 3 rounds")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jsonl"], "missing.jsonl: No such file"),
        ([LOGS], "audit the two apart"),
        ([LOGS / "*.xyz"], "no file matches"),
        ([LOGS / "mabwiser-wine.csv"], "algorithm: is missing"),
        ([LOGS / "mabwiser-wine.jsonl", "--lambda", "0"], "lambda: must be above 0"),
        ([LOGS / "mabwiser-wine.jsonl", "--encoding", "rot13"], "unknown encoding"),
    ],
)
def test_bad_input_exits_with_2(arguments, message):
    done = command("audit", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("job", ["audit", "run"])
def test_names_cannot_drive_the_terminal(job):
    name = "\x1b[2J\r\u202e"
    first = {"algorithm": "disjoint", "alpha": 1, "arms": ["a", name], name: 1}
    done = command(job, "-", stdin=json_lines([first, {"context": [1], "choice": name}]))
    assert "\\x1b[2J" in done.stdout
    assert all(line.isprintable() for line in done.stdout.split("\n"))


def test_progress_shows_only_on_a_terminal():
    reader, terminal = pty.openpty()
    words = [*COMMAND, "audit", LOGS / "mabwiser-wine.jsonl"]
    subprocess.run(words, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"178 rounds, 100% read" in os.read(reader, 1000)
    assert command(*words[len(COMMAND) :]).stderr == ""
    os.close(reader)
    os.close(terminal)


def test_a_closed_pipe_ends_quietly(tmp_path):
    (path := tmp_path / "long.jsonl").write_text(SHARED + ROUND * 5000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "run", path, "--json"], **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_quietly_and_leaves_nothing_behind(jobs, tmp_path):
    words = [*COMMAND, "audit", "-", "--jobs", jobs, "--html", tmp_path / "report.html"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)

    def as_in_a_terminal():
        os.setsid()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    with subprocess.Popen(words, **pipes, preexec_fn=as_in_a_terminal) as process:
        process.stdin.write((SHARED + (" " * 2000 + ROUND) * 5000).encode())
        process.stdin.flush()
        os.killpg(process.pid, signal.SIGINT)
        assert (*process.communicate(), process.wait()) == (b"", b"", 130)
    assert list(tmp_path.iterdir()) == []


def actions(text):
    return f'{SHARED}{{"choice": 0, "reward": 1, "actions": {text}}}\n'


PAST_A_LIMIT = {
    "dimension": lambda: actions([[1] * (limits.DIMENSION + 1)]),
    "options": lambda: actions([[1]] * (limits.OPTIONS + 1)),
    "numbers": lambda: actions("[[" + "1," * limits.ROUND_NUMBERS + "1]]"),
    "digits": lambda: actions(f"[[0.{'1' * 10**6}]]"),
    "exponent": lambda: actions("[[1e-3000000]]"),
    "nesting": lambda: actions("[" * 10**5 + "]" * 10**5),
    "line": lambda: SHARED + "x" * (limits.LINE_CHARACTERS + 1),
    "printed digits": lambda: SHARED.replace("}", ', "decimals": 1e9}') + ROUND,
    "state": lambda: json_lines(
        [
            {"algorithm": "disjoint", "alpha": 1, "arms": list(range(70))},
            *({"context": [1] * 1000, "choice": arm, "reward": 1} for arm in range(70)),
        ]
    ),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory(name):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    text = PAST_A_LIMIT[name]()
    done = command("audit", "-", "--arithmetic", "exact", stdin=text, preexec_fn=cap)
    assert done.returncode == 2
    assert "limit" in done.stderr


def test_the_manual_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    values = {name: value for name, value in vars(limits).items() if name.isupper()}
    stated = {
        name: (f"{x:,}", f"{x / 2**20:g} MiB", f"{x / 2**10:g} KiB") for name, x in values.items()
    }
    assert [name for name, forms in stated.items() if not any(x in page for x in forms)] == []
