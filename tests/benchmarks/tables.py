"""Audits of Parquet tables against a plain NumPy replay, in CPU time and peak memory.

    python tests/benchmarks/tables.py FOLDER [ROUNDS] [SHAPE ...]

The tables are written to FOLDER once. Each side runs as a process of its own, imports included.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

D, ALPHA, ARMS = 16, 0.5, [f"arm{k}" for k in range(10)]
SECOND, WAIT, PERIOD, PART = 10**6, 600, 3600, 250_000
SHAPES = {
    "parquet": "",
    "joined": "--id id --time ts --missing-reward 0 --wait 10m --retrain 1h",
    "groups": "--group tenant",
}


def scores_of(V, b, X):
    W = np.linalg.inv(V)
    return X @ (W @ b[..., None])[..., 0].T + ALPHA * np.sqrt(((X @ W) * X).sum(2)).T


def table(X, choices, scores, **others):
    features = pa.ListArray.from_arrays(np.arange(len(X) + 1, dtype=np.int32) * D, X.ravel())
    ucb = pa.StructArray.from_arrays(list(scores.T.copy()), ARMS)
    action = pa.array(ARMS).take(choices)
    return pa.table({"features": features, "action": action, "ucb": ucb, **others})


def write_at_once(folder, rounds, groups):
    """Each reward is learned at once. The groups take turns."""
    rng, own = np.random.default_rng(0), np.arange(groups)
    V, b = np.tile(np.eye(D), (groups, 10, 1, 1)), np.zeros((groups, 10, D))
    W, theta = V.copy(), b.copy()
    for part, start in enumerate(range(0, rounds, PART)):
        n = min(PART, rounds - start) // groups
        X, paid = rng.random((n, groups, D)), rng.integers(0, 2, (n, groups))
        scores = np.empty((n, groups, 10))
        for t, x in enumerate(X):
            column = x[:, None, :, None]
            variances = ((W @ column) * column).sum((2, 3))
            scores[t] = (theta @ x[..., None])[..., 0] + ALPHA * np.sqrt(variances)
            at = own, scores[t].argmax(1)
            V[at] += x[:, :, None] * x[:, None]
            b[at] += paid[t, :, None] * x
            W[at] = np.linalg.inv(V[at])
            theta[at] = (W[at] @ b[at][..., None])[..., 0]
        scores, others = (
            scores.reshape(-1, 10),
            {"clicked": paid.ravel(), "tenant": np.tile(own, n)},
        )
        rows = table(X.reshape(-1, D), scores.argmax(1), scores, **others)
        pq.write_table(rows, folder / "decisions" / f"part-{part}.parquet")


def write_joined(folder, rounds):
    """Ten requests a second. Each file has rows from all over the log, in no order."""
    rng, files = np.random.default_rng(0), -(-rounds // PART)
    V, b = np.tile(np.eye(D), (10, 1, 1)), np.zeros((10, D))
    waiting, writers = [np.empty(0, int), np.empty((0, D)), np.empty(0, int), np.empty(0)], {}
    for start in range(0, rounds, 10 * PERIOD):
        numbers = start + rng.permutation(min(10 * PERIOD, rounds - start))
        times, X = numbers * SECOND // 10, rng.random((len(numbers), D))
        is_due = waiting[0] < start * SECOND // 10
        _, seen, arms, rewards = (column[is_due] for column in waiting)
        for k in range(10):
            V[k] += seen[arms == k].T @ seen[arms == k]
            b[k] += rewards[arms == k] @ seen[arms == k]
        scores, delays = scores_of(V, b, X), rng.integers(0, 660 * SECOND, len(X))
        is_clicked = rng.random(len(X)) < 0.3
        is_paid = is_clicked & (delays <= WAIT * SECOND)
        new = times + np.where(is_paid, delays, WAIT * SECOND), X, scores.argmax(1), is_paid
        waiting = [np.concatenate([x[~is_due], y]) for x, y in zip(waiting, new, strict=True)]
        ids = pa.array([f"{n * 0x9E3779B97F4A7C15 % 2**64:016x}" for n in numbers.tolist()])
        stamps = pa.timestamp("us", "UTC")
        clicks = {"id": ids, "ts": pa.array(times + delays, stamps), "clicked": np.ones(len(X))}
        decisions = table(X, new[2], scores, id=ids, ts=pa.array(times, stamps))
        for name, rows in ("decisions", decisions), ("clicks", pa.table(clicks).filter(is_clicked)):
            for part in range(count := max(1, files // 8)):
                path = folder / name / f"part-{part}.parquet"
                writers[path] = writers.get(path) or pq.ParquetWriter(path, rows.schema)
                writers[path].write_table(rows.take(np.arange(part, len(rows), count)))
    for writer in writers.values():
        writer.close()


def numpy_replay(folder, shape):
    """The baseline: a round at a time, with an inverse for each model that has changed."""
    rows = pq.read_table(folder / "decisions")
    updates = None
    if shape == "joined":
        clicks = pq.read_table(folder / "clicks").rename_columns(["id", "paid_at", "clicked"])
        keys = rows.select(["id", "ts"]).append_column("row", pa.array(np.arange(len(rows))))
        keys = keys.join(clicks, "id").sort_by("ts")
        rows, times = rows.take(keys["row"]), keys["ts"].cast(pa.int64()).to_numpy()
        paid_at = keys["paid_at"].cast(pa.int64()).fill_null(2**62).to_numpy()
        rewards, due = paid_at <= times + WAIT * SECOND, np.minimum(paid_at, times + WAIT * SECOND)
        updates, due = np.argsort(due).tolist(), due.tolist()
        horizons = (times // (PERIOD * SECOND) * (PERIOD * SECOND)).tolist()
    else:
        rewards, tenants = rows["clicked"].to_numpy(), rows["tenant"].to_pylist()
    X = rows["features"].combine_chunks().flatten().to_numpy().reshape(-1, D)
    logged = np.column_stack([x.to_numpy() for x in rows["ucb"].flatten()])
    choices = list(map({arm: k for k, arm in enumerate(ARMS)}.get, rows["action"].to_pylist()))
    models, wrong, learned = {}, 0, 0
    for t, (x, k) in enumerate(zip(X, choices, strict=True)):
        tenant = 0 if updates else tenants[t]
        if tenant not in models:
            models[tenant] = *np.tile(np.eye(D), (2, 10, 1, 1)), *np.zeros((2, 10, D))
        V, W, b, theta = models[tenant]
        if updates and due[updates[learned]] < horizons[t]:
            while due[i := updates[learned]] < horizons[t]:
                V[choices[i]] += np.outer(X[i], X[i])
                b[choices[i]] += rewards[i] * X[i]
                learned += 1
            W[:] = np.linalg.inv(V)
            theta[:] = (W @ b[..., None])[..., 0]
        scores = theta @ x + ALPHA * np.sqrt(W @ x @ x)
        wrong += scores[k] < scores.max() - 1e-9 or abs(scores - logged[t]).max() > 1e-7
        if not updates:
            V[k] += np.outer(x, x)
            b[k] += rewards[t] * x
            W[k] = np.linalg.inv(V[k])
            theta[k] = W[k] @ b[k]
    print("FAIL" if wrong else "PASS")


def measured(*words):
    """CPU seconds and peak megabytes of a command, which must pass."""
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.PIPE)
    output = process.stdout.read()
    usage = os.wait4(process.pid, 0)[2]
    assert output.startswith(b"PASS"), output
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(root, rounds=10**6, *shapes):
    os.environ["OPENBLAS_NUM_THREADS"], rounds = "1", int(rounds)
    for shape in shapes or SHAPES:
        folder = Path(root) / f"{shape}-{rounds}"
        if not folder.exists():  # in a process of its own, since a child inherits the peak memory
            subprocess.run(
                [sys.executable, __file__, "write", folder, shape, str(rounds)], check=True
            )
        flags = "--features features --choice action --reward clicked --scores ucb"
        flags += f" --algorithm disjoint --alpha {ALPHA} --arms {','.join(ARMS)} {SHAPES[shape]}"
        rewards = ["--rewards", folder / "clicks"] if shape == "joined" else []
        ours, peak = measured(
            "-m", "exact_linucb", "audit", folder / "decisions", *flags.split(), *rewards
        )
        print(f"{shape}, {rounds:,} rounds: {ours:.1f} s, {peak:.0f} MB", end="", flush=True)
        if rounds <= 2 * 10**6:  # the baseline holds everything in memory
            theirs, peak = measured(__file__, "replay", folder, shape)
            print(
                f"; NumPy {theirs:.1f} s, {peak:.0f} MB; {theirs / ours:.1f} times as fast", end=""
            )
        print()


def write(folder, shape, rounds):
    for name in ("decisions", "clicks"):
        (folder / name).mkdir(parents=True)
    if shape == "joined":
        write_joined(folder, int(rounds))
    else:
        write_at_once(folder, int(rounds), 1000 if shape == "groups" else 1)


if __name__ == "__main__":
    if step := {"write": write, "replay": numpy_replay}.get(sys.argv[1]):
        step(Path(sys.argv[2]), *sys.argv[3:])
    else:
        main(*sys.argv[1:])
