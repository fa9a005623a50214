"""Test the translator: run the same calls through Python and through their Gallina."""

import inspect
import random
import sys
from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from tools.audit import kernel_functions
from tools.coq import literal
from tools.project import KERNEL, REFERENCE, Failure
from tools.translate import HEADER, translate

CALLS_EACH = 30
TRACED_CALLS_EACH = 8
NUMBERS = [Fraction(x) for x in (0, 0, 0, 1, 1, -1, 2, -2, 4, "1/2", "-1/3", "9/4", "7/10", 1.1)]
INTEGERS = range(-5, 10)

Arguments = tuple[object, ...]
# A function's calls, by the lines that they ran through.
Paths = dict[frozenset[int], list[Arguments]]


def argument(parameter: inspect.Parameter, d: int, rng: random.Random) -> object:
    """A value for a parameter. Some are of the wrong size or sign, so that some calls raise."""

    def size() -> int:
        return d if rng.random() < 0.95 else rng.randrange(5)

    if parameter.annotation is Fraction:
        return rng.choice(NUMBERS)
    if parameter.annotation == list[Fraction]:
        return rng.choices(NUMBERS, k=size())
    if parameter.annotation == list[list[Fraction]]:
        return [rng.choices(NUMBERS, k=size()) for _ in range(d)]
    if parameter.annotation == list[int]:
        return rng.choices(INTEGERS, k=rng.randrange(5))
    if parameter.annotation is not int:
        raise Failure(f"cannot make up a value for {parameter}")
    choices = {"bits": [0, 1, 7, 24, -1], "m": INTEGERS, "n": range(-3, 6)}
    return rng.choice(choices.get(parameter.name, range(-1, d + 1)))


def made_up_calls(f: Callable[..., Any], rng: random.Random) -> list[Arguments]:
    parameters = inspect.signature(f).parameters.values()
    dimensions = rng.choices([0, 1, 2, 2, 3, 3, 4], k=CALLS_EACH)
    return [tuple(argument(p, d, rng) for p in parameters) for d in dimensions]


def trace(run: Callable[[], None]) -> dict[CodeType, Paths]:
    """Every call that reaches the kernel."""
    calls: dict[CodeType, Paths] = defaultdict(lambda: defaultdict(list))

    def on_call(frame: FrameType, _event: str, _value: object) -> Callable[..., Any] | None:
        code = frame.f_code
        if not code.co_filename.startswith(str(KERNEL)) or code.co_name.startswith("<"):
            return None
        given = tuple(frame.f_locals[name] for name in code.co_varnames[: code.co_argcount])
        lines = set()

        def on_line(frame: FrameType, event: str, _value: object) -> Callable[..., Any]:
            lines.add(frame.f_lineno)
            if event == "return":
                calls[code][frozenset(lines)].append(given)
            return on_line

        return on_line

    sys.settrace(on_call)
    try:
        run()
    finally:
        sys.settrace(None)
    return calls


def damaged(value: Any, rng: random.Random) -> Any:
    """The value with one int replaced by a small one, or one list cut short."""
    if type(value) is int:
        return rng.randint(-2, 2)
    if not isinstance(value, list | tuple) or len(value) == 0:
        return value
    if isinstance(value, list) and rng.random() < 0.2:
        return value[:-1]
    parts = list(value)
    i = rng.randrange(len(parts))
    parts[i] = damaged(parts[i], rng)
    return value._make(parts) if hasattr(value, "_make") else type(value)(parts)


def traced_calls(paths: Paths, rng: random.Random) -> list[Arguments]:
    """A call down each path, a few more of any, and as many with a damaged argument."""
    every = [given for calls in paths.values() for given in calls]
    return [
        *(rng.choice(calls) for calls in paths.values()),
        *rng.choices(every, k=TRACED_CALLS_EACH),
        *(damaged(given, rng) for given in rng.choices(every, k=TRACED_CALLS_EACH)),
    ]


def statements(module: str, f: Callable[..., Any], calls: list[Arguments]) -> list[str]:
    """Statements that Coq can prove only if its function does what Python's did."""
    signature = inspect.signature(f)
    annotations = [parameter.annotation for parameter in signature.parameters.values()]
    ends = {}
    for given in calls:
        try:
            end = f"Py.Ok {literal(f(*given), signature.return_annotation)}"
        except (IndexError, ValueError, ZeroDivisionError):
            end = "Py.Raise"
        ends[" ".join(map(literal, given, annotations))] = end
    name = f"{module}.{f.__name__}"
    if set(ends.values()) == {"Py.Raise"}:
        raise Failure(f"{name} raised on every test call")
    return [
        f"Lemma {name.replace('.', '_')}_call_{k} : {name} {given} = {end}. Proof. by_running. Qed."
        for k, (given, end) in enumerate(ends.items())
    ]


def case_files(kernel: dict[str, bytes]) -> tuple[dict[str, str], int]:
    """The Coq files, and how many calls they hold."""
    sys.path.insert(0, str(REFERENCE))  # the source that was translated, not an installed copy
    traced = trace(import_module("tools.scenarios").run_audits)
    sources = kernel | {"sampler": Path(__file__).with_name("sampler.py").read_bytes()}
    functions = kernel_functions(sources)
    lines = []
    for module, name in functions:
        package = "tools" if module == "sampler" else "exact_linucb.kernel"
        f = getattr(import_module(f"{package}.{module}"), name)
        rng = random.Random(name)
        # The audits make their hints with linear.py, on regular matrices only.
        is_traced = f.__code__ in traced and module != "linear"
        calls = traced_calls(traced[f.__code__], rng) if is_traced else made_up_calls(f, rng)
        lines += statements(module, f, calls)
    modules = " ".join(sorted({module for module, _ in functions}))
    imports = f"From LinUCB Require Import Agree.\nFrom LinUCB Require Import {modules}.\n"
    files = {
        "generated/sampler.v": translate(sources)["sampler"],
        "generated/Cases.v": HEADER + imports + "\n".join(lines) + "\n",
    }
    return files, len(lines)
