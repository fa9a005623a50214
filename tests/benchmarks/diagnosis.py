"""What diagnosis adds to an audit, in seconds of one core. Usage: diagnosis.py FOLDER"""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

from workloads import Workload

from exact_linucb import audit

WORKLOADS = [
    Workload(rounds=200),
    Workload(),
    Workload(rounds=2000, d=128),
    Workload(rounds=2000, options=1000),
]


def timed(path, **options):
    start = time.process_time()
    report = audit(path, **options)
    return time.process_time() - start, report


def added(path, names, **settings):
    """The seconds that it takes to find these names."""
    off = min(timed(path, diagnose=False, **settings)[0] for _ in range(2))
    on, report = timed(path, **settings)
    assert [entry.name for entry in report.diagnosis] == names, report
    return f"{on - off:.2f}"


def with_wrong_rewards(path, count):
    """A copy of a log in which so many rewards, evenly spread, are not those that were learned."""
    lines = path.read_text().splitlines()
    for i in range(1, count + 1):
        place = i * len(lines) // (count + 1)
        line = json.loads(lines[place])
        lines[place] = json.dumps(line | {"reward": line["reward"] + 1})
    changed = path.with_name(f"{count}-incidents-{path.name}")
    changed.write_text("\n".join(lines))
    return changed


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for w in WORKLOADS:
        right, wrong = w.file(folder), replace(w, scores="wrong").file(folder)
        alone = min(timed(right, diagnose=False)[0] for _ in range(2))
        cells = [f"{w.rounds:,}", w.d, f"{w.options:,}", f"{alone:.2f}", added(right, [])]
        cells += [added(right, ["alpha", "alpha-missing"], alpha=0.5), added(wrong, [None])]
        cells += [added(with_wrong_rewards(right, n), ["wrong-reward"] * n) for n in (1, 3)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
