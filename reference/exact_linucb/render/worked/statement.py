"""An exercise: as a problem file, and in words."""

import json
from collections.abc import Iterator, Mapping

from exact_linucb.reals.real import Real
from exact_linucb.render.worked.document import Block, Math, Name, Piece, Table, Words, paragraph
from exact_linucb.render.worked.formulas import PLACES, closed_form, stated, symbol, vector
from exact_linucb.render.worked.plain import plain
from exact_linucb.render.worked.solution import STARTS_FRESH, heading, settings_words
from exact_linucb.render.worked.updates import paid
from exact_linucb.textbook.questions import Choice, Right
from exact_linucb.textbook.sheets import Fields
from exact_linucb.textbook.solution import Solution

_CHOICE = "The choice is the one with the highest score, and a tie goes to the first."


def answer_text(right: Right) -> str:
    """A right answer as text that `mark` reads back exactly."""
    if isinstance(right, Choice):
        return str(right.winner)
    if isinstance(right, list):
        return f"[{', '.join(map(answer_text, right))}]"
    return closed_form(Real.of(right).terms).text


def _toml(value: object) -> str:
    """JSON's numbers, strings and lists are TOML's too."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_toml(x)}' for key, x in value.items())} }}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + "".join(f"  {_toml(x)},\n" for x in value) + "]"
    return json.dumps(value, ensure_ascii=False)


def problem_file(solution: Solution, fields: Fields, answers: Mapping[str, str]) -> str:
    """The fields, what the symbols mean, and the answers."""
    lines = [f"{key} = {_toml(value)}" for key, value in fields.items()]
    places = fields["places"]
    lines += ["", "# Apply the updates, then work the round. Actions count from 0."]
    lines += [f"#{line}" for line in plain([_definitions(solution)]).split("\n")]
    lines += [
        f"# {_CHOICE}",
        f'# Write closed forms, such as "1/2 + sqrt(2)/4", or decimals to {places} places.',
        "[answers]",
    ]
    return "\n".join(lines + [f"{key} = {_toml(text)}" for key, text in answers.items()])


def _definitions(solution: Solution) -> Table:
    """What each symbol of an exercise means."""
    by_arm, has_radius = bool(solution.settings.arms), bool(solution.rounds[0].scoring.radius)
    x, seen, paid = map(symbol, "xxr" if by_arm else "aAX")
    over = ", summed over that arm's updates" if by_arm else ", summed over the updates"
    outer = Math("# #'", r"# #^\top")(seen, seen)
    meanings: dict[str, Words] = {
        "d": ["the number of features"],
        "lambda": ["the regularizer, and ", symbol("I"), " is the identity matrix"],
        "V": [Math("lambda I", r"\lambda I"), " plus ", outer, over],
        "b": ["the reward times the features, ", Math("# #", "# #")(paid, seen), over],
        "W": ["the inverse of ", symbol("V")],
    }
    if not by_arm:
        meanings["V"] = [*meanings["V"], "; ", seen, " is an update's action"]
    width = symbol("alpha")
    if has_radius:
        meanings["D"] = ["the determinant of ", symbol("V")]
    meanings["theta"] = ["the estimate, ", Math("W b", "W b")]
    if has_radius:
        text = "sqrt(lambda) m2 + sqrt(2 ln(1/delta) + ln(D/lambda^d))"
        latex = r"\sqrt{\lambda}\, m_2 + \sqrt{2 \ln(1/\delta) + \ln(D/\lambda^d)}"
        meanings["delta"] = ["the chance that the confidence set may miss the true parameter"]
        meanings["m2"] = ["a bound on the length of the true parameter"]
        meanings["rho"] = ["the radius, ", Math(text, latex)]
        meanings["beta"] = [Math("max(1, rho^2)", r"\max(1, \rho_t^2)")]
        width = Math("sqrt(beta)", r"\sqrt{\beta_t}")
    else:
        meanings["alpha"] = ["the weight of exploration"]
    of = " for the context " if by_arm else " for the action "
    meanings["predicted"] = [Math("theta . #", r"\hat\theta \cdot #")(x), of, x]
    meanings["variance"] = [Math("#' W #", r"#^\top W #")(x, x)]
    meanings["bonus"] = [Math("# sqrt(variance)", r"#\, \sqrt{\text{variance}}")(width)]
    meanings["score"] = [Math("# + #", "# + #")(symbol("predicted"), symbol("bonus"))]
    rows: list[list[Words]] = [[[symbol(name)], words] for name, words in meanings.items()]
    return Table([[["symbol"], ["meaning"]], *rows])


def statement_blocks(solution: Solution, fields: Fields) -> Iterator[Block]:
    settings, steps = solution.settings, solution.rounds[0].scoring
    yield heading(settings, fields["title"])
    if "name" in fields:
        yield paragraph("Name: ", Name(fields["name"], bare=True))
    each = "Each arm" if settings.arms else "The model"
    yield paragraph(*settings_words(solution), each, *STARTS_FRESH, " Then, in turn:")
    for update in solution.updates:
        yield paragraph(*paid(update.payments[0], bool(settings.arms), PLACES), ".")
    offer: list[Piece] = [
        "The next context is ",
        stated(symbol("x"), vector(steps.winner.features)),
    ]
    if not settings.arms:
        offer = ["The next round offers"]
        for option in steps.options:
            offer += [", " if option.position else " ", vector(option.features)]
            offer.append(f" as action {option.name}")
    names = ["V", "b", "W", "theta"]
    if steps.radius:
        names = ["V", "b", "W", "D", "theta", "rho", "beta"]
    wanted = [x for name in names for x in (", ", symbol(name))][1:]
    noun = "arm" if settings.arms else "action"
    yield paragraph(*offer, ".")
    yield paragraph(
        "Find ",
        *wanted,
        " for each arm" if settings.arms else "",
        f", and then each {noun}'s prediction, variance, bonus and score. Which {noun} is chosen? ",
        f"{_CHOICE} Give closed forms, or decimals to {fields['places']} places.",
    )
    yield _definitions(solution)
