"""The short worked steps of a round, in words."""

from collections.abc import Iterator, Mapping

from exact_linucb.errors import counted
from exact_linucb.events.arms import Arm
from exact_linucb.logs.settings import Settings
from exact_linucb.reals.real import Real
from exact_linucb.render.worked.document import (
    Block,
    Equations,
    Math,
    Name,
    Piece,
    paragraph,
)
from exact_linucb.render.worked.formulas import (
    PLACES,
    closed_form,
    constant,
    digits,
    factor,
    joined,
    number,
    sides,
    stated,
    symbol,
    vector,
)
from exact_linucb.render.worked.plain import plain
from exact_linucb.textbook.scoring import MOST_SHOWN, OptionSteps, Quantity, RadiusSteps, Scoring
from exact_linucb.textbook.solution import setting

_ROOT = Math("sqrt(#)", r"\sqrt{#}")


def called(name: Arm, by_arm: bool, capital: bool = False) -> list[Piece]:
    """`arm 'a'`, `action 0` or `action 'left'`."""
    noun = "arm " if by_arm else "action "
    noun = noun.capitalize() if capital else noun
    return [noun, Name(name)] if by_arm or isinstance(name, str) else [f"{noun}{name}"]


def if_exact(side: Math) -> list[Math]:
    """The side, or nothing if it has rounded numbers: working with those would not be true."""
    return [] if side.rounded else [side]


def _exact(x: Quantity) -> Math:
    return Math("", "", rounded=True) if x.form is None else closed_form(x.form)


def radius_blocks(
    radius: RadiusSteps, settings: Settings, roots: Mapping[str, Real], places: int
) -> Iterator[Block]:
    given, m2 = settings.parameters(), constant(setting(settings, roots, "m2"))
    noise = [] if given["noise"] == 1 else [symbol("noise")]
    growth = Math("ln(D/D0)", r"\ln(D_{t-1}/D_0)")
    under = Math("2 ln(#) + #", r"2 \ln # + #")
    confidence = Math("1/delta", r"(1/\delta)")
    formula = Math("# # + #", r"#\, # + #")
    root = joined([*noise, _ROOT(under(confidence, growth))], " ")
    general = formula(_ROOT(symbol("lambda")), symbol("m2"), root)
    noise = [factor(number(given["noise"]))] if noise else []
    root = joined([*noise, _ROOT(under(number(1 / given["delta"]), _exact(radius.growth)))], " ")
    filled = formula(_ROOT(number(given["lam"])), Math("(#)", r"\cdot #")(m2), root)
    clamp = Math("max(1, rho^2)", r"\max(1, \rho_t^2)")
    yield Equations(
        [
            [growth, *sides(radius.growth, places)],
            [symbol("rho"), general, *if_exact(filled), *sides(radius.rho, places)],
            [symbol("beta"), clamp, *sides(radius.beta, places)],
        ]
    )
    width = _ROOT(symbol("beta"))
    if radius.clamped:
        why = Math("rho < 1", r"\rho_t < 1"), ", the clamp is active: "
    else:
        why = Math("rho >= 1", r"\rho_t \ge 1"), ", the clamp is not active: "
    yield paragraph("As ", *why, stated(width, symbol(1 if radius.clamped else "rho")), ".")


def _option(
    steps: Scoring, option: OptionSteps, working: tuple[Math, Math] | None, places: int
) -> Iterator[Block]:
    by_arm = bool(steps.settings.arms)
    x = symbol("x" if by_arm else "a")
    about: list[Piece] = []
    if not _has_one_context(steps):
        about += [", ", stated(x, vector(option.features, places))]
    if not steps.radius and option.width.value != setting(steps.settings, steps.roots, "alpha"):
        about += [", ", stated(symbol("alpha"), constant(option.width.value))]
    if steps.settings.algorithm == "disjoint" and option.updates:
        about.append(f", after {counted(option.updates, 'update')}")
    yield paragraph(*called(option.name, by_arm, capital=True), *about, ":")
    inner, quadratic = map(if_exact, working) if working else ([], [])
    width = _ROOT(symbol("beta")) if steps.radius else symbol("alpha")
    product = Math("# #", r"#\, #")
    bonus = product(factor(_exact(option.width)), _ROOT(_exact(option.variance)))
    formulas = {
        "predicted": [Math("theta . #", r"\hat\theta \cdot #")(x), *inner],
        "variance": [Math("#' W #", r"#^\top W #")(x, x), *quadratic],
        "bonus": [product(width, _ROOT(symbol("variance"))), *if_exact(bonus)],
    }
    chains = [
        [symbol(name), *formula, *sides(getattr(option, name), places)]
        for name, formula in formulas.items()
    ]
    terms = [symbol("predicted"), symbol("bonus")]
    if option.offset:
        terms.append(symbol("offset"))
        chains.append([symbol("offset"), number(option.offset, places)])
    yield Equations(
        [*chains, [symbol("score"), joined(terms, " + "), *sides(option.score, places)]]
    )


def _has_one_context(steps: Scoring) -> bool:
    """Whether every arm that is shown is scored at the same vector."""
    same = all(option.features == steps.winner.features for option in steps.options)
    return steps.settings.algorithm == "disjoint" and same


def _reason(winner: OptionSteps, second: OptionSteps) -> str:
    if winner.offset != second.offset:
        return "Their offsets differ, and are part of the scores."
    predicted = (winner.predicted.value - second.predicted.value).sign()
    bonus = (winner.bonus.value - second.bonus.value).sign()
    return {
        (1, 1): "Its prediction and its bonus are both larger.",
        (1, 0): "The bonuses are equal, and its prediction is larger.",
        (0, 1): "The predictions are equal, and its bonus is larger: it explores.",
        (1, -1): "Its bonus is smaller, but its prediction more than makes up for that.",
        (-1, 1): "Its prediction is smaller, but its bonus more than makes up for that.",
    }[predicted, bonus]


def _verdict(steps: Scoring) -> Iterator[Block]:
    by_arm, winner, second = bool(steps.settings.arms), steps.winner, steps.runner_up
    if len(steps.tied) > 1:
        listed = [x for name in steps.tied[:MOST_SHOWN] for x in (", ", *called(name, by_arm))]
        more = len(steps.tied) - MOST_SHOWN
        rule = {
            "first": "The tie goes to the first in order: ",
            "last": "The tie goes to the last in order: ",
            "any": "Any of them may be chosen. The reference takes the first: ",
        }[steps.settings.ties]
        yield paragraph(
            "The highest score is an exact tie: ",
            *listed[1:],
            f" and {more:,} more. " if more > 0 else ". ",
            *[rule, *called(winner.name, by_arm), " wins."],
        )
    elif second:
        lead = digits((winner.score.value - second.score.value).to_digits(3))
        yield paragraph(
            *called(winner.name, by_arm, capital=True),
            *[" wins. It leads ", *called(second.name, by_arm), " by about ", lead, ". "],
            _reason(winner, second),
        )
    else:
        yield paragraph(*called(winner.name, by_arm, capital=True), " wins: it has no rival.")


def scoring_blocks(
    steps: Scoring, places: int = PLACES, working: dict[int, tuple[Math, Math]] | None = None
) -> Iterator[Block]:
    """`working` has, by position, the predicted value and the variance with numbers put in."""
    if steps.radius:
        yield from radius_blocks(steps.radius, steps.settings, steps.roots, places)
    if _has_one_context(steps):
        context = stated(symbol("x"), vector(steps.winner.features, places))
        yield paragraph("The context is ", context, ".")
    for option in steps.options:
        yield from _option(steps, option, (working or {}).get(option.position), places)
    if hidden := steps.offered - len(steps.options):
        noun = "other arm" if steps.settings.arms else "other action"
        yield paragraph(f"Not shown: {counted(hidden, noun)}.")
    yield from _verdict(steps)


def scoring_text(steps: Scoring, places: int = PLACES) -> str:
    """Plain text, in which ~ marks a correctly rounded decimal."""
    return plain(scoring_blocks(steps, places))
