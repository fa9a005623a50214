"""A played scenario as a table."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain

from exact_linucb.events.block import Payment
from exact_linucb.logs.settings import Settings, number_json
from exact_linucb.logs.steps import Interlude, Step
from exact_linucb.render.terminal import table


def trace_lines(
    events: Iterable[Step | Interlude], settings: Settings, places: int
) -> Iterator[str]:
    """One row for each option of each round."""
    radius = ["rho"] * (settings.algorithm == "self-normalized")
    header = ["round", *radius, "arm" if settings.arms else "action", "predicted", "bonus", "score"]

    def rows(event: Step | Interlude) -> Iterator[list[object]]:
        if isinstance(event, Interlude):
            yield [*[""] * len(header), _between_rounds(event)]
            return
        selection, rho = event.selection, event.selection.rho
        first = [str(event.number), *([] if rho is None else [f"{rho:.{places}f}"])]
        for option in selection.options:
            score = selection.score(option)
            values = (f"{x:.{places}f}" for x in (score.mean, score.bonus, score))
            yield [*first, selection.name(option), *values, _remark(event, option)]
            first = [""] * len(first)

    align = ">" * (len(header) - 4) + "<>>><"
    return table(chain([[*header, ""]], chain.from_iterable(map(rows, events))), align)


def _remark(step: Step, option: int) -> str:
    best = step.selection.best
    words = ["tied" if len(best) > 1 else "best"] if option in best else []
    if option not in step.choices:
        return "".join(words)
    place = step.choices.index(option)
    played = "chosen" if option == step.selection.index else "played as given"
    played = f"place {place + 1}" if len(step.choices) > 1 else played
    tied = [word for word in words if word == "tied"]
    return ", ".join([played, *tied, *_paid(step.slate[place].reward)])


def _between_rounds(event: Interlude) -> str:
    entry = event.entry
    if isinstance(entry, Payment):
        paid = ", ".join(str(number_json(x)) for x in entry.rewards if x is not None)
        return f"{entry.id} is paid {paid}"
    factor = f" by {number_json(entry.factor)}" if entry.event == "discount" else ""
    return " ".join(map(str, [entry.event, *(entry.arms or ())])) + factor


def _paid(reward: Fraction | float | None) -> list[str]:
    return [] if reward is None else [f"paid {number_json(reward)}"]
