"""Print the table of docs/performance.md. Name sections to run only those."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import online
from workloads import Workload

ALGORITHMS = ("disjoint", "shared", "self-normalized")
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
    "a discount, shared": (Workload("shared", 50_000, discount=0.99), ""),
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
    (ours, _), (theirs, _) = measure(audit_command(workload, folder), replay)
    row(f"`audit`, {name}", f"{ours:.2f} s", f"NumPy {theirs:.2f} s", theirs / ours, target)


def row(work, ours, theirs, ratio, target=""):
    print(
        f"| {work} | {ours} | {theirs} | {ratio:.{1 if ratio >= 1 else 2}f} | {target} |",
        flush=True,
    )


def audits(folder):
    for algorithm in ALGORITHMS:
        for d in (8, 16):
            for suffix, name in (("jsonl", "JSON Lines"), ("csv", "CSV")):
                workload = Workload(algorithm, d=d, suffix=suffix)
                target = 3 if algorithm == "disjoint" else 2
                against_numpy(f"{algorithm}, d = {d}, {name}", workload, folder, target)


def unfriendly(folder):
    for name, (workload, target) in UNFRIENDLY.items():
        against_numpy(f"{name} ({workload.rounds:,} rounds)", workload, folder, target)


def rounds(_):
    def micro(seconds):
        return f"{seconds * 1e6:,.0f} µs"

    for algorithm in ALGORITHMS:
        for d, target in ((8, 20), (16, 100)):
            players = online.product, online.product_exact, online.flint
            fast, exact, flint = online.seconds_a_round(players, algorithm, d, (500, 30, 30))
            name, theirs = f"{algorithm}, d = {d}", f"FLINT {micro(flint)}"
            row(f"`select` and `update`, {name}", micro(fast), theirs, flint / fast, target)
            row(f"The same with exact values, {name}", micro(exact), theirs, flint / exact, 4)
    for d in (8, 16):
        players = (online.product, *online.PEERS)
        ours, *peers = online.seconds_a_round(players, "disjoint", d, [100] * len(players))
        names = (f"{p.__name__} {micro(t)}" for p, t in zip(online.PEERS, peers, strict=True))
        work = f"`select` and `update`, disjoint, d = {d}"
        row(work, micro(ours), ", ".join(names), min(peers) / ours, 2)


def literal(folder):
    fast = audit_command(Workload(rounds=200), folder)
    (ours, _), (slow, _) = measure(fast, [*fast, "--literal"], repeats=1)
    row("`audit`, 200 rounds", f"{ours:.2f} s", f"`--literal` {slow:.0f} s", slow / ours)


def start(folder):
    commands = [*COMMAND, "--help"], audit_command(Workload(rounds=200), folder)
    *ours, (numpy, _) = measure(*commands, [sys.executable, "-c", "import numpy"], repeats=15)
    rows = zip(("`--help`", "`audit`, 200 rounds"), ours, (1, 0.33), strict=True)
    for name, (seconds, _), target in rows:
        row(name, f"{seconds:.3f} s", f"`import numpy` {numpy:.3f} s", numpy / seconds, target)


def scale(folder):
    short, long = Workload(), replace(Workload(), rounds=1_000_000)
    commands = [audit_command(workload, folder) for workload in (short, long)]
    tenth, whole, shared = measure(*commands, [*commands[1], "--jobs=2"], repeats=2)
    texts = [
        f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in (tenth, whole, shared)
    ]
    row(
        "`audit`, 1,000,000 rounds",
        texts[1],
        f"100,000 rounds {texts[0]}",
        tenth[0] / whole[0],
        0.1,
    )
    row("The same with `--jobs 2`", texts[2], f"one job {texts[1]}", whole[0] / shared[0])


# A child's peak memory starts at its parent's, so `scale` runs before this process grows.
SECTIONS = {f.__name__: f for f in (scale, audits, rounds, start, literal, unfriendly)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="|".join(SECTIONS))
    parser.add_argument("--logs", type=Path, help="keep the logs, about 4 GB, in this folder")
    arguments = parser.parse_args()
    print("| Work | exact-linucb | Against | Times as fast | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](arguments.logs or Path(scratch))
