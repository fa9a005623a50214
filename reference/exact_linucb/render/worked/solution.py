"""A worked problem, or a worked round of a log, in words."""

from collections.abc import Iterator

from exact_linucb.errors import counted
from exact_linucb.kernel.linear import Vector, times
from exact_linucb.logs.settings import Settings, number_json, written
from exact_linucb.reals.real import Real
from exact_linucb.render.worked.document import (
    Block,
    Equations,
    Heading,
    Math,
    Name,
    Piece,
    Table,
    Words,
    paragraph,
)
from exact_linucb.render.worked.formulas import (
    MOST_ENTRIES,
    MOST_INVERTED,
    column,
    constant,
    joined,
    marked,
    matrix,
    number,
    sides,
    stated,
    symbol,
    vector,
)
from exact_linucb.render.worked.rows import elimination_blocks
from exact_linucb.render.worked.scores import called, if_exact, radius_blocks, scoring_blocks
from exact_linucb.render.worked.updates import of_model, update_blocks
from exact_linucb.ridge.state import CHEAP_DIMENSION
from exact_linucb.textbook.elimination import Elimination
from exact_linucb.textbook.scoring import OptionSteps, is_short
from exact_linucb.textbook.solution import Solution, WorkedRound, WorkedState

V, b, W, D, THETA = map(symbol, ("V", "b", "W", "D", "theta"))
_TITLES = {
    "disjoint": "Disjoint LinUCB",
    "hybrid": "Hybrid LinUCB",
    "self-normalized": "LinUCB with the self-normalized radius",
    "shared": "LinUCB with one shared model",
}
_LEGEND = "The sign ", Math("~", r"\approx"), " marks a correctly rounded decimal."
STARTS_FRESH: Words = [
    " starts from ",
    Math("V = lambda I", r"V = \lambda I"),
    " and ",
    Math("b = 0", "b = 0"),
    ".",
]
_MOST_ARMS = 20


def _titled(subject: str, title: object) -> Heading:
    return Heading(1, [f"{subject}: ", Name(title, bare=True)] if title else [subject])


def heading(settings: Settings, title: object) -> Heading:
    return _titled(_TITLES[settings.algorithm], title)


def settings_words(solution: Solution) -> list[Piece]:
    settings = solution.settings
    names = ["lam", "delta", "m2"] if settings.delta else ["alpha", "lam"]
    if settings.noise != 1:
        names.append("noise")
    words: list[Piece] = ["Here ", stated(symbol("d"), symbol(_dimension(solution)))]
    for name in names:
        value = solution.roots.get(name) or Real.of(getattr(settings, name))
        words += [", ", stated(symbol(written(name)), constant(value))]
    words.append(". ")
    if arms := settings.arms:
        listed = [x for arm in arms[:_MOST_ARMS] for x in (", ", Name(arm))][1:]
        more = f" and {len(arms) - _MOST_ARMS:,} more" if len(arms) > _MOST_ARMS else ""
        words += ["The arms, in order, are ", *listed, f"{more}. "]
    return [*words, *_variant_words(settings)]


def _variant_words(settings: Settings) -> Iterator[Piece]:
    if settings.intercept:
        yield "The intercept, a constant 1, is put after each vector's own features. "
    if settings.algorithm == "hybrid":
        yield "All arms share one model, whose features "
        yield symbol("x")
        yield " are the shared ones and then a block for each arm. An arm has its context in its "
        yield "own block, and zeros in the others. "
    if settings.batch not in (None, 1):
        yield "Updates are learned in batches"
        yield ". " if settings.batch == "manual" else f" of {settings.batch:,}. "
    if settings.discount not in (None, 1):
        yield "A discount comes before each "
        yield "update. " if settings.batch in (None, 1) else "batch. "
    if settings.window:
        yield f"The window is {counted(settings.window, 'update')}: earlier ones are forgotten. "


def _dimension(solution: Solution) -> int:
    """That of the models."""
    return next(iter(solution.start.values())).dimension


def matrix_blocks(steps: Elimination, title: object, places: int) -> Iterator[Block]:
    yield _titled("The row procedure", title)
    yield from elimination_blocks(steps, places)
    if steps.W is not None:
        yield Equations(
            [
                [W, matrix(steps.W, places)],
                [symbol("det"), Math("s D", "sD"), number(steps.D, places)],
            ]
        )


class Narrator:
    """Writes a solution out in order. A state is solved once, and after that only recalled."""

    def __init__(self, solution: Solution, places: int) -> None:
        self._solution, self._places = solution, places
        self._d, self._by_arm = _dimension(solution), bool(solution.settings.arms)
        self._solved: set[WorkedState] = set()

    def blocks(self, title: object) -> Iterator[Block]:
        solution = self._solution
        yield heading(solution.settings, title or solution.log)
        yield paragraph(*settings_words(solution), *self._reading(), *_LEGEND)
        if not solution.log:
            yield from self._start()
        if solution.updates:
            yield Heading(2, ["Updates"])
        for update in solution.updates:
            yield from update_blocks(update, self._by_arm, self._places)
        for round in solution.rounds:
            yield from self._round(round)
        if not solution.rounds:
            yield Heading(2, ["The estimate"])
            for state in solution.end.values():
                yield from self._solve(state)
            if radius := solution.end[0].radius:
                yield paragraph("The next round has this radius:")
                yield from radius_blocks(radius, solution.settings, solution.roots, self._places)

    def _reading(self) -> list[Piece]:
        if (arithmetic := self._solution.settings.arithmetic) == "exact":
            return []
        return [
            f"Inputs count as the nearest {arithmetic}, and all that follows from them is exact. "
        ]

    def _start(self) -> Iterator[Block]:
        states = self._solution.start.values()
        for state in states:
            if state.given:
                yield paragraph(*of_model(state), " starts from:")
                yield Equations(self._given(state))
        if fresh := [state for state in states if state.fresh]:
            each = "Each arm" if len(fresh) == len(states) else "Each other arm"
            yield paragraph("The model" if fresh[0].arm is None else each, *STARTS_FRESH)

    def _given(self, state: WorkedState) -> list[list[Math]]:
        """V and b, each after what it is worked out from."""
        (_, value_V), (_, value_b) = self._sums(state)
        chains = [[V, value_V], [b, value_b]]
        if "theta" in state.given:
            product = Math("V theta", r"V \hat\theta")
            chains[1:] = [[THETA, vector(state.theta, self._places)], [b, product, value_b]]
        if "W" in state.given:
            chains[:1] = [[W, matrix(state.W, self._places)], [V, Math("W^-1", "W^{-1}"), value_V]]
        return chains

    def _sums(self, state: WorkedState) -> list[list[Math]]:
        return [[V, matrix(state.V, self._places)], [b, vector(state.b, self._places)]]

    def _solve(self, state: WorkedState) -> Iterator[Block]:
        places, is_new = self._places, state not in self._solved
        self._solved.add(state)
        if state.fresh:
            inverse, det = Math("I/lambda", r"I/\lambda"), Math("lambda^d", r"\lambda^d")
            known = stated(W, inverse), ", ", stated(D, det), " and ", stated(THETA, symbol(0))
            yield paragraph(*of_model(state), " has had no update, so ", *known, ".")
            return
        product = [Math("W b", "W b")] if is_new else []
        if self._solution.log and is_new:
            yield paragraph(*of_model(state), f" has had {counted(state.updates, 'update')}.")
            yield Equations(self._sums(state))
        elif is_new:
            yield paragraph(*of_model(state), " needs the inverse of its ", V, ".")
        else:
            yield paragraph(*of_model(state), " stands as before:")
        if is_new and self._d <= MOST_ENTRIES:
            if not self._solution.log or all(is_short(x) for row in state.V for x in row):
                yield from elimination_blocks(state.elimination, places)
            product += if_exact(joined([matrix(state.W, places), column(state.b, places)], " "))
        solved = [[W, matrix(state.W, places)]] if self._d <= MOST_INVERTED else []
        yield Equations(
            [
                *solved,
                [D, number(state.D, places)],
                [THETA, *product, vector(state.theta, places)],
            ]
        )

    def _round(self, round: WorkedRound) -> Iterator[Block]:
        steps, states = round.scoring, round.states
        yield Heading(2, [f"Round {round.number:,}"])
        working = {}
        costly = any(state.costly for state in states.values())
        if costly:
            size = f"{self._d:,} rows" if self._d > CHEAP_DIMENSION else "very long fractions"
            yield paragraph(f"The matrices have {size}, and are left out.")
        else:
            for k in sorted({option.model for option in steps.options}):
                yield from self._solve(states[k])
        if self._d <= MOST_ENTRIES and not costly:
            working = {x.position: self._working(x, states[x.model]) for x in steps.options}
        yield Heading(3, ["Scores"])
        yield from scoring_blocks(steps, self._places, working)
        yield from self._as_played(round)
        if round.update:
            yield Heading(3, ["Update"])
            yield from update_blocks(round.update, self._by_arm, self._places)
            for state in () if self._solution.log else round.update.after.values():
                if state in round.update.changed:
                    yield from self._solve(state)

    def _working(self, option: OptionSteps, state: WorkedState) -> tuple[Math, Math]:
        """theta . a and a . (W a), with the numbers put in."""

        def dot(x: Vector, y: Vector) -> Math:
            return Math("# . #", r"# \cdot #")(vector(x, self._places), vector(y, self._places))

        a = option.features
        return dot(state.theta, a), dot(a, times(state.W, a))

    def _as_played(self, round: WorkedRound) -> Iterator[Block]:
        steps = round.scoring
        if round.logged:
            rows: list[list[list[Piece]]] = [[[""], ["logged score"], ["exact score"]]]
            for option in steps.options:
                if option.position in round.logged:
                    logged = Name(number_json(round.logged[option.position]), bare=True)
                    exact = sides(option.score, self._places)[-1]
                    rows.append([called(option.name, self._by_arm), [logged], [marked(exact)]])
            yield Table(rows)
        played = called(round.played[0], self._by_arm)
        source = "The log" if self._solution.log else "The problem"
        if round.played[0] != steps.winner.name:
            how = "as a forced choice" if round.forced else "instead"
            yield paragraph(source, " plays ", *played, f" {how}.")
        elif self._solution.log:
            yield paragraph("The log plays ", *played, " too.")
        if rest := [x for name in round.played[1:] for x in (", ", *called(name, self._by_arm))]:
            yield paragraph("Its slate goes on with ", *rest[1:], ".")
