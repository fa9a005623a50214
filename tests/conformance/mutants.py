"""Measure the default tier on example ports that universalmutator has broken. It takes minutes.

    python -m pip install universalmutator
    python tests/conformance/mutants.py py js c

It prints each mutant that survives, and then the counts.
"""

import difflib
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from exact_linucb.conformance.check import selected
from exact_linucb.conformance.dialogue import attempt
from exact_linucb.conformance.golden.store import load, shipped
from exact_linucb.conformance.process import Process
from exact_linucb.conformance.terms import Terms

CASES = selected(load())


class ChoicesOnly(Process):
    def ask(self, request):
        reply = super().ask(request)
        if isinstance(reply, dict):
            reply.pop("scores", None)
        return reply


def built(source):
    """The command that runs it, or None if it does not compile."""
    binary = source.with_name("port.out")
    build, run = {
        ".py": ([sys.executable, "-S", "-m", "py_compile", source], [sys.executable, "-S", source]),
        ".js": (["node", "--check", source], ["node", source]),
        ".c": (["cc", "-o", binary, source, "-lm"], [binary]),
    }[source.suffix]
    return None if subprocess.run(build, capture_output=True).returncode else list(map(str, run))


def statuses(port):
    with closing(port):
        for case in CASES:
            yield attempt(port, case, Terms()).status


def fate(port, usual):
    """The first status that differs from that of the sound port."""
    with closing(statuses(port)) as run:
        changed = (x for x, y in zip(run, usual, strict=True) if x not in (y, "passed"))
        return next(changed, "survived")


def measure(language, folder):
    source = Path(folder, f"port.{language}")
    source.write_text(text := (shipped("ports") / source.name).read_text())
    subprocess.run(
        ["mutate", source.name, "--noCheck"], cwd=folder, check=True, capture_output=True
    )
    usual, counts = list(statuses(Process(built(source), 5))), Counter()
    for mutant in sorted(Path(folder).glob(f"port.mutant.*.{language}")):
        if not (command := built(mutant)):
            continue
        counts[result := fate(Process(command, 5), usual)] += 1
        if result == "failed" and fate(ChoicesOnly(command, 5), usual) == "survived":
            counts["failed only by its scores"] += 1
            result = "survived on choices alone"
        if result.startswith("survived"):
            lines = difflib.ndiff(text.splitlines(), mutant.read_text().splitlines())
            print(mutant.name, result, *(x for x in lines if x[0] in "+-"), sep="\n  ", flush=True)
    return counts


if __name__ == "__main__":
    for language in sys.argv[1:]:
        with TemporaryDirectory() as folder:
            print(f"port.{language}: {dict(measure(language, folder))}", flush=True)
