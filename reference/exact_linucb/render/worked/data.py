"""Worked steps and marks as JSON. A rational is text, in full; a real has a decimal as well."""

from fractions import Fraction
from typing import Any

from exact_linucb.logs.settings import number_json
from exact_linucb.reals.real import Real
from exact_linucb.reals.text import fraction_text
from exact_linucb.render.worked.formulas import (
    MOST_ENTRIES,
    MOST_INVERTED,
    closed_form,
    constant,
    sides,
)
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.marking import Marking
from exact_linucb.textbook.questions import Choice
from exact_linucb.textbook.scoring import Quantity, quantity
from exact_linucb.textbook.solution import Solution, States, WorkedRound, WorkedState, WorkedUpdate

VERSION = 1


Json = dict[str, Any]


def _json(x: object, places: int) -> Any:
    """Any worked value or record of them, as JSON holds it."""
    if isinstance(x, Fraction):
        return fraction_text(x)
    if isinstance(x, Real):
        x = quantity(x)
    if isinstance(x, Quantity):
        exact = None if x.form is None else closed_form(x.form).text
        return {"exact": exact, "decimal": sides(x, places)[-1].text}
    if isinstance(x, Choice):
        return x.winner
    if hasattr(x, "_asdict"):
        return {name: _json(value, places) for name, value in x._asdict().items()}
    return [_json(item, places) for item in x] if isinstance(x, list) else x


def _state(state: WorkedState, places: int) -> Json:
    names = ["arm", "updates"]
    if not state.costly:
        names += ["V", "b", "D", "theta"]
        if state.dimension <= MOST_INVERTED:
            names.append("W")
        if state.dimension <= MOST_ENTRIES:
            names.append("elimination")
    return {name: _json(getattr(state, name), places) for name in names}


def _update(update: WorkedUpdate, places: int) -> Json:
    """The first payment, and the state of its model afterwards."""
    payment = update.payments[0]
    given = {name: _json(getattr(payment, name), places) for name in ("action", "reward", "weight")}
    return given | {"after": _state(update.after[payment.model], places)}


def _round(round: WorkedRound, places: int) -> Json:
    steps = round.scoring
    models = sorted({option.model for option in steps.options})
    options = _json(steps.options, places)
    for option in options:
        if (logged := round.logged.get(option["position"])) is not None:
            option["logged"] = str(number_json(logged))
    return {
        "round": round.number,
        "states": [_state(round.states[k], places) for k in models],
        "radius": _json(steps.radius, places),
        "options": options,
        "offered": steps.offered,
        "choice": steps.winner.name,
        "tied": steps.tied,
        "played": round.played if len(round.played) > 1 else round.played[0],
        "update": round.update and _update(round.update, places),
    }


def _end(states: States, places: int) -> Json:
    radius = _json(states[0].radius, places)
    return {"states": [_state(state, places) for state in states.values()], "radius": radius}


def solution_json(solution: Solution | Elimination, places: int) -> Json:
    if isinstance(solution, Elimination):
        return {"version": VERSION, **_json(solution, places)}
    roots = {name: constant(x).text for name, x in solution.roots.items()}
    return {
        "version": VERSION,
        "settings": solution.settings.as_json() | roots,
        "updates": [_update(update, places) for update in solution.updates],
        "rounds": [_round(round, places) for round in solution.rounds],
        "end": None if solution.log else _end(solution.end, places),
    }


def marking_json(marking: Marking, places: int) -> Json:
    keys = {mark.question: mark.key for mark in marking.marks}
    marks = [
        {
            "step": mark.key,
            "given": mark.given,
            **mark.verdict._asdict(),
            "points": int(mark.counts and mark.verdict.earns_point),
            "right": _json(mark.right, places),
        }
        for mark in marking.marks
    ]
    slips = [x._asdict() | {"explains": [keys[q] for q in x.explains]} for x in marking.slips]
    return {
        "version": VERSION,
        "verdict": "pass" if marking.passed else "fail",
        "points": marking.points,
        "out_of": marking.out_of,
        "marks": marks,
        "skipped_lines": [skipped.line.line for skipped in marking.skipped],
        "first_wrong": marking.first_wrong and marking.first_wrong.key,
        "slips": slips,
    }
