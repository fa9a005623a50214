"""Ports as `check` and `fuzz` meet them: in this process, or as commands."""

import runpy
import sys
from functools import cache, partial

from exact_linucb.conformance.adapter import PolicyAdapter
from exact_linucb.conformance.check import cases_for, check, selected
from exact_linucb.conformance.dialogue import attempt
from exact_linucb.conformance.golden.store import load
from exact_linucb.conformance.protocol import InProcess
from exact_linucb.conformance.terms import Terms
from support.files import ROOT
from support.player import Player

GOLDEN = ROOT / "vectors" / "golden"
PORTS = ROOT / "vectors" / "ports"
PYTHON_PORT = [sys.executable, str(PORTS / "port.py")]


@cache
def golden():
    return {case.id: case for case in load()}


def checked(port, *patterns, tier="default", skips=(), algorithm=None, **declared):
    terms = Terms.read(algorithm, **declared)
    every = cases_for(terms) if terms.fixed else list(golden().values())
    cases = selected(every, tier, patterns, terms.algorithms, terms.is_float32)
    return check(port, cases, terms, skips, every)


def policy_port(make, **options):
    return InProcess(PolicyAdapter(partial(make, **options)))


def example_port(spoil=lambda request, reply: reply, path=PYTHON_PORT[1]):
    """The Python example in this process. `spoil` may change each reply."""
    port = runpy.run_path(path)["Port"]()
    return InProcess(lambda request: spoil(request, getattr(port, request["op"])(request)))


def edited_port(folder, old, new):
    """The command of the Python example, with one piece of its text replaced."""
    text = (PORTS / "port.py").read_text()
    assert text.count(old) == 1
    (folder / "edited.py").write_text(text.replace(old, new))
    return [sys.executable, str(folder / "edited.py")]


def faulty_port(fault, report=("scores",)):
    """A port with a fault of the catalogue. It reports its choice and the values named."""
    player = Player(fault)
    shown = ("ok", "choice", *report)
    return InProcess(lambda request: {k: x for k, x in player(request).items() if k in shown})


@cache
def _sound_cases():
    """Those that the catalogue's port passes when it has no fault. Others would catch any."""
    cases = selected(golden().values(), "robust")
    short = [case for case in cases if len(list(case.requests())) < 2000]
    port = InProcess(Player())
    return [case for case in short if attempt(port, case, Terms()).status == "passed"]


def catchers(fault, report=("scores",)):
    """The cases that this fault fails, the default tier first."""
    port = faulty_port(fault, report)
    for case in sorted(_sound_cases(), key=lambda case: case.tier != "default"):
        applies = case.settings["algorithm"] in fault.algorithms
        if applies and attempt(port, case, Terms()).status == "failed":
            yield case
