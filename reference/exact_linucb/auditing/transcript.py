"""The lines of a certificate: what the judge was given, in the form that verify.py reads."""

import json
import math
from fractions import Fraction

from exact_linucb.auditing import integers, verify
from exact_linucb.auditing.proving import Ruling
from exact_linucb.auditing.verify import Json
from exact_linucb.events.kinds import Decisions, Learn, Restore, Scale
from exact_linucb.kernel.ranges import Ratio
from exact_linucb.kernel.state import ModelHint, Settings
from exact_linucb.kernel.sums import Vector
from exact_linucb.reals.arrays import Array, Exact
from exact_linucb.reals.text import exact_text


def start_line(settings: Settings) -> bytes:
    line = {
        "event": "start",
        "version": verify.VERSION,
        "dimension": settings.d,
        "lambda": _ratio(settings.lam),
        "finer": math.gcd(*settings.lam),
        "bits": settings.bits,
    }
    if settings.radius is not None:
        line |= {name: _ratio(x) for name, x in settings.radius._asdict().items()}
    return _line(line)


def learn_line(event: Learn) -> bytes:
    numbers = {"vector": _array(event.a), "reward": _number(event.X), "weight": _number(event.w)}
    return _line({"event": "learn", "model": event.model, "round": event.round} | numbers)


def scale_line(event: Scale) -> bytes:
    numbers = {"factor": _number(event.factor), "with_lambda": bool(event.with_lambda)}
    return _line({"event": "scale", "model": int(event.model)} | numbers)


def restore_line(event: Restore) -> bytes:
    if event.V is None or event.b is None:
        return _line({"event": "reset", "model": int(event.model)})
    numbers = {"V": _array(event.V), "b": _array(event.b), "finer": integers.FINER_UNIT}
    return _line({"event": "restore", "model": int(event.model)} | numbers)


def decision_line(decisions: Decisions, ruling: Ruling) -> bytes:
    decision, tolerance, i = ruling.hearing.decision, ruling.tolerance, ruling.i
    vectors = {id(x.a): x.a for x in decision.options}  # arms that share a context share a vector
    places = {key: place for place, key in enumerate(vectors)}
    options: list[Json] = [
        {
            "model": x.model,
            "vector": places[id(x.a)],
            "alpha": _ratio(x.alpha),
            "offset": _ratio(x.offset),
        }
        for x in decision.options
    ]
    positions = decisions.options.positions[decisions.options.of_decision(i)].tolist()
    for option, position in zip(options, positions, strict=False):
        option["name"] = decisions.name(position)
    reported = [
        {"option": j, "field": verify.FIELDS[field], "value": None if x is None else _ratio(x)}
        for j, field, x in decision.reported
    ]
    return _line(
        {
            "event": "decide",
            "round": decisions.numbers.item(i),
            "source": decisions.places.origin(i).name,
            decisions.places.origin(i).unit: decisions.places.lines.item(i),
            "vectors": [[_ratio(Ratio(x, a.unit)) for x in a.entries] for a in vectors.values()],
            "options": options,
            "eligible": decision.eligible,
            "choices": decision.choices,
            "reported": reported,
            "ties": verify.TIES[decision.ties],
            "histories": decision.histories,
            "tolerance": tolerance._asdict()
            | {
                "values": [_ratio(x) for x in tolerance.values],
                "scores": [_ratio(x) for x in tolerance.scores],
                "own_lead": _ratio(tolerance.own_lead),
            },
        }
    )


def hints_line(ruling: Ruling) -> bytes:
    """Only the state under a decision's first hints goes on to later rounds, as in the audit."""
    first, *later = ruling.hearing.model_hints
    hints = ruling.hearing.hints
    return _line(
        {
            "to_keep": [_model_hint(k, hint) for k, hint in first.items()],
            "for_this_round": [_model_hint(k, hint) for some in later for k, hint in some.items()],
            "scale": f"{hints.U:x}",
            "roots": hints.roots,
            "guesses": [_guess(y) for y in hints.guesses],
        }
    )


def _model_hint(k: int, hint: ModelHint) -> Json:
    return {
        "model": k,
        "factor": [[f"{x:x}" for x in row] for row in hint.factor],
        "factor_scale": f"{hint.factor_scale:x}",
        "theta": _guess(hint.theta),
        "pivots": [_guess(y) for y in hint.pivots],
    }


def _guess(y: Vector) -> list[str]:
    return [f"{x:x}" for x in (y.unit, *y.entries)]


def _line(fields: Json) -> bytes:
    return json.dumps(fields, separators=(",", ":")).encode() + b"\n"


def _array(numbers: Array) -> list[float | str]:
    return [_number(x) for x in numbers.ravel().tolist()]


def _number(x: Exact) -> float | str:
    return x if isinstance(x, float) else _ratio(integers.ratio(x))


def _ratio(x: Ratio) -> float | str:
    """The float64 that it is, or else its exact text."""
    try:
        nearest = x.top / x.bottom
    except OverflowError:
        return exact_text(Fraction(*x))
    top, bottom = nearest.as_integer_ratio()
    return nearest if top * x.bottom == x.top * bottom else exact_text(Fraction(*x))
