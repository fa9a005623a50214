"""Replay the small golden vectors in Coq, through the very functions that the theorems name."""

import json
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from tools.coq import literal
from tools.project import GOLDEN, Failure
from tools.translate import HEADER

# Coq computes with integers as lists of bits, so the sample is the cases within these limits.
DIMENSION, UPDATES, CHARACTERS = 4, 12, 10_000
PRECISIONS = [16, 64, 256]
KINDS = "invert", "disjoint", "shared", "self-normalized"

Json = dict[str, Any]
Updates = list[tuple[list[Fraction], Fraction]]


def exact(value: Any) -> Any:
    """A number, an expected value or lists of either, as Fractions."""
    if isinstance(value, list):
        return [exact(item) for item in value]
    return Fraction(value["exact"] if isinstance(value, dict) else value)


def claim(function: str, *arguments: object, result: object) -> str:
    return f"{function} {' '.join(map(literal, arguments))} = Py.Ok {literal(result)}"


def invert(step: Json) -> str:
    expect = step["expect"]
    call = f"linear.gauss_jordan {literal(exact(step['matrix']))}"
    if expect.get("failure"):
        return f"{call} = Py.Ok None"
    return f"{call} = Py.Ok (Some {literal((exact(expect['inverse']), exact(expect['det'])))})"


def choose(settings: Json, models: dict[Any, Updates], step: Json) -> Iterator[str]:
    """The choice, and each option's predicted reward and variance."""
    expect, algorithm = step["expect"], settings["algorithm"]
    d, lam = settings["dimension"], exact(settings["lambda"])
    first = expect["choice"] if settings["ties"] == "first" else expect["tied"][0]
    if algorithm == "disjoint":
        x, arms = exact(step["context"]), [models[arm] for arm in step["eligible"]]
        options = [(updates, x) for updates in arms]
        alpha, position = exact(settings["alpha"]), step["eligible"].index(first)
        yield claim("choose_disjoint", d, lam, alpha, arms, x, result=position)
    else:
        updates, actions = models[None], exact(step["actions"])
        options = [(updates, a) for a in actions]
        if algorithm == "shared":
            alpha = exact(settings["alpha"])
            yield claim("choose_shared", d, lam, alpha, updates, actions, result=first)
        else:
            radius = [exact(settings[name]) for name in ("delta", "m2", "noise")]
            given = " ".join(map(literal, (d, lam, *radius, updates, actions)))
            attempt = f"(choose_self_normalized {given})"
            yield f"refine {literal(PRECISIONS)} {attempt} = Py.Ok {literal(first)}"
    for (updates, a), p, v in zip(options, expect["predicted"], expect["variance"], strict=True):
        yield claim("moments", d, lam, updates, a, result=(exact(p), exact(v)))


def replay(case: Json, seen: Counter[str]) -> Iterator[str]:
    """What the case says, as equations between the translated kernel and its expected values."""
    settings = case["settings"]
    models: dict[Any, Updates] = {arm: [] for arm in settings.get("arms", [None])}
    for step in case["steps"]:
        if step["op"] == "update":
            disjoint = settings["algorithm"] == "disjoint"
            arm, a = (step["choice"], step["context"]) if disjoint else (None, step["action"])
            models[arm] += [(exact(a), exact(step["reward"]))] * step.get("repeat", 1)
        elif step["op"] == "invert":
            seen["invert"] += 1
            yield invert(step)
        else:
            seen[settings["algorithm"]] += 1
            yield from choose(settings, models, step)
    d, lam = settings["dimension"], exact(settings["lambda"])
    for updates, final in zip(models.values(), case["final"], strict=True):
        state = tuple(exact(final[name]) for name in ("V", "b", "theta", "det"))
        yield claim("final_state", d, lam, updates, result=state)


def is_small(case: Json) -> bool:
    updates = sum(step.get("repeat", 1) for step in case["steps"] if step["op"] == "update")
    return (
        case["settings"]["dimension"] <= DIMENSION
        and updates <= UPDATES
        and len(json.dumps(case)) <= CHARACTERS
    )


def golden_files() -> tuple[dict[str, str], int]:
    """The Coq file, and how many cases it replays."""
    lines = [
        HEADER + "From LinUCB Require Import Selection Agree Replay.",
        "From LinUCB Require linear.",
    ]
    seen: Counter[str] = Counter()
    for path in sorted(set(GOLDEN.glob("*.json")) - {GOLDEN / "schema.json"}):
        stored = json.loads(path.read_bytes(), parse_float=str)  # the decimal as written
        if stored["version"] == 2:  # its variants are not among the functions that are replayed
            continue
        if stored["version"] != 1:
            raise Failure(f"{path.name} has a version that the replay does not know")
        for case in filter(is_small, stored["cases"]):
            seen["cases"] += 1
            name = "".join(c if c.isalnum() else "_" for c in case["id"])
            lines += [
                f"Lemma {name}_{k} : {equation}. Proof. by_running. Qed."
                for k, equation in enumerate(replay(case, seen))
            ]
    if missing := [kind for kind in KINDS if not seen[kind]]:
        raise Failure(f"no golden vector was replayed for: {', '.join(missing)}")
    return {"generated/Golden.v": "\n".join(lines) + "\n"}, seen["cases"]
