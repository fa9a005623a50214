"""Print the table of docs/performance.md. Name sections to run only those."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import online
from workloads import Workload, hybrid_file

ALGORITHMS = ("disjoint", "shared", "self-normalized")
FORMATS = {"jsonl": "JSON Lines", "csv": "CSV"}
COMMAND = [sys.executable, "-m", "exact_linucb"]
REPLAY = [sys.executable, str(Path(__file__).with_name("numpy_replay.py"))]
# Each shape, with its target.
UNFRIENDLY = {
    "20 of 100,000 arms on offer": (Workload(rounds=50_000, options=100_000, eligible=20), 1.5),
    "user features and a one-hot item, d = 208": (
        Workload("shared", 1_000, 208, 200, "items", "rare"),
        1.5,
    ),
    "a millisecond timestamp": (Workload(features="timestamp"), 1.5),
    "1,000 arms": (Workload(rounds=10_000, options=1000), 1.5),
    "d = 128": (Workload(rounds=10_000, d=128), 1.5),
    "rare rewards": (Workload(rewards="rare"), 1.5),
    "rewards 100 rounds late": (Workload(delay=100), 1.5),
    "a discount": (Workload(rounds=40_000, discount=0.999), 1.5),
    "a window": (Workload(window=1000), 1.5),
    "features by arm": (Workload(rounds=50_000, features="by-arm"), 1.5),
    "1,000 arms, choices only": (Workload(rounds=30_000, options=1000, scores="none"), 1),
    "wrong in every round": (Workload(scores="wrong"), 1),
    "d = 2": (Workload(d=2), ""),
    "d = 64": (Workload(rounds=20_000, d=64), ""),
    "d = 128, self-normalized": (Workload("self-normalized", 5_000, 128), ""),
    "a discount, shared": (Workload("shared", 50_000, discount=0.99), 1.5),
    "short decimals": (Workload(features="decimals"), ""),
    "unscaled features": (Workload(features="unscaled"), ""),
    "choices only": (Workload(scores="none"), ""),
    "one-hot contexts, rare rewards": (Workload(features="one-hot", rewards="rare"), ""),
    "one-hot actions, rare rewards": (Workload("shared", features="one-hot", rewards="rare"), ""),
    "100 arms, rare rewards": (Workload(rounds=50_000, options=100, rewards="rare"), ""),
}
REPEATS = int(os.environ.get("REPEATS", "3"))


def measure(*commands, repeats=REPEATS, clock="cpu"):
    """Each command's least seconds and most megabytes. They take turns."""
    results = [[] for _ in commands]
    for _ in range(repeats):
        for command, runs in zip(commands, results, strict=True):
            start = time.perf_counter()
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            assert process.returncode in (0, 1), command
            wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            runs.append((cpu if clock == "cpu" else wall, usage.ru_maxrss / 1024))
    return [(min(s for s, _ in runs), max(m for _, m in runs)) for runs in results]


def audit_command(workload, folder):
    settings = {name: value for name, value in workload.settings.items() if name != "arms"}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    return [*COMMAND, "audit", workload.file(folder), *flags]


def against_numpy(name, workload, folder, target):
    flags = [json.dumps(workload.settings)] if workload.suffix == "csv" else []
    replay = [*REPLAY, workload.file(folder), *flags]
    (ours, megabytes), (theirs, _) = measure(audit_command(workload, folder), replay)
    row(name, f"{ours:.2f} s, {megabytes:.0f} MB", f"NumPy {theirs:.2f} s", theirs / ours, target)


def row(work, ours, theirs, ratio, target=""):
    digits = 2 if ratio < 10 else 3
    print(f"| {work} | {ours} | {theirs} | {ratio:.{digits}g} | {target} |", flush=True)


def audits(folder):
    for algorithm in ALGORITHMS:
        for suffix, name in FORMATS.items():
            against_numpy(f"{algorithm}, {name}", Workload(algorithm, suffix=suffix), folder, 2.5)


def million(folder):
    for suffix, name in FORMATS.items():
        workload = Workload(rounds=1_000_000, suffix=suffix)
        against_numpy(f"a million rounds, {name}", workload, folder, 4)


def unfriendly(folder):
    for name, (workload, target) in UNFRIENDLY.items():
        against_numpy(f"{name} ({workload.rounds:,} rounds)", workload, folder, target)


def rounds(_):
    def micro(seconds):
        return f"{seconds * 1e6:,.0f} µs"

    online.seconds_a_round([online.product], "disjoint", 16, [500], laps=1)  # loads Numba
    for algorithm in ALGORITHMS:
        players = online.product, online.flint
        ours, flint = online.seconds_a_round(players, algorithm, 16, (500, 30))
        work = f"`select` and `update`, {algorithm}"
        row(work, micro(ours), f"FLINT {micro(flint)}", flint / ours, 300)
    players = (online.product, *online.PEERS)
    ours, *peers = online.seconds_a_round(players, "disjoint", 16, [100] * len(players))
    names = (f"{p.__name__} {micro(t)}" for p, t in zip(online.PEERS, peers, strict=True))
    row("`select` and `update`, disjoint", micro(ours), ", ".join(names), min(peers) / ours, 6)
    for algorithm in ALGORITHMS:
        players = online.product_exact, online.flint
        ours, flint = online.seconds_a_round(players, algorithm, 8, (30, 30))
        work = f"The same with exact values, {algorithm}, d = 8"
        row(work, micro(ours), f"FLINT {micro(flint)}", flint / ours, 4)


def proofs(folder):
    for algorithm in ALGORITHMS:
        workload = Workload(algorithm, 5_000)
        commands = [*audit_command(workload, folder), "--proved"], [*REPLAY, workload.file(folder)]
        (ours, _), (theirs, _) = measure(*commands)
        work = f"`audit --proved`, {algorithm} (5,000 rounds)"
        row(work, f"{ours:.2f} s", f"NumPy {theirs:.2f} s", theirs / ours, 0.05)


def start(folder):
    commands = [*COMMAND, "--help"], audit_command(Workload(rounds=200), folder)
    *ours, (numpy, _) = measure(*commands, [sys.executable, "-c", "import numpy"], repeats=15)
    rows = zip(("`--help`", "A proved `audit` of 200 rounds"), ours, (1, 0.25), strict=True)
    for name, (seconds, _), target in rows:
        row(name, f"{seconds:.3f} s", f"`import numpy` {numpy:.3f} s", numpy / seconds, target)


def jobs(folder):
    """Jobs with no baseline."""

    def timed(work, command, clock="cpu"):
        ((seconds, megabytes),) = measure(command, repeats=1, clock=clock)
        print(f"| {work} | {seconds:.1f} s | {megabytes:.0f} MB |", flush=True)

    def audit(workload):
        return audit_command(workload, folder)

    with tempfile.TemporaryDirectory() as empty:
        work = "`audit`, 100,000 rounds, the first time: Numba's cache is empty"
        timed(work, ["env", f"NUMBA_CACHE_DIR={empty}", *audit(Workload())])
        timed("The same, the second time", ["env", f"NUMBA_CACHE_DIR={empty}", *audit(Workload())])
        timed("The same with `--html`", [*audit(Workload()), f"--html={empty}/report.html"])
        timed("A million rounds, by the clock", audit(Workload(rounds=10**6)), "wall")
        timed("The same with `--jobs 2`", [*audit(Workload(rounds=10**6)), "--jobs=2"], "wall")
        timed("`audit`, a hybrid log of 10,000 rounds", [*COMMAND, "audit", hybrid_file(folder)])
        timed("`audit --literal`, 20 rounds", [*audit(Workload(rounds=20)), "--literal"])
        timed(
            "`run --json`, 200 rounds",
            [*COMMAND, "run", Workload(rounds=200).file(folder), "--json"],
        )
        port = ["--", sys.executable, str(Path(__file__).parents[2] / "vectors/ports/port.py")]
        timed("`check`, with the example port in Python", [*COMMAND, "check", *port])
        timed("`fuzz`, likewise", [*COMMAND, "fuzz", *port])
        problem = Path(empty, "problem.toml")
        problem.write_bytes(subprocess.check_output([*COMMAND, "exercise", "--seed=7", "--key"]))
        timed("`explain`, an exercise", [*COMMAND, "explain", problem])
        timed("`mark`, its key", [*COMMAND, "mark", problem, problem])
        log = Workload().file(folder)
        timed("`explain --round 100000`", [*COMMAND, "explain", log, "--round=100000"])
        for name, seconds in online.seconds_a_recorded_round(Path(empty, "log.jsonl")).items():
            print(f"| `Recorder`, {name} | {seconds * 1e6:.0f} µs | |")


# A child's peak memory starts at its parent's, so `rounds`, which runs in this process, is last.
SECTIONS = {f.__name__: f for f in (jobs, audits, million, unfriendly, proofs, start, rounds)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(SECTIONS))
    parser.add_argument("--logs", type=Path, help="keep the logs, about 5 GB, in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or SECTIONS:
            print(f"\n{name}")
            SECTIONS[name](arguments.logs or Path(scratch))
