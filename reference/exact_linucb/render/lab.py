"""`lab`, with a result that shows itself: on a terminal, in Jupyter, and as an artifact."""

import base64
import json
from collections.abc import Iterator
from fractions import Fraction
from importlib import import_module
from typing import Any

from exact_linucb.errors import MissingPackageError, counted
from exact_linucb.lesson.lab import TRACE, Players, experiment
from exact_linucb.lesson.linucb import DEFAULT_ALPHA
from exact_linucb.reals.reading import Number
from exact_linucb.render.terminal import table
from exact_linucb.render.worked.document import Block, Equations, Name, Table, Words, paragraph
from exact_linucb.render.worked.formulas import matrix, symbol, vector
from exact_linucb.render.worked.markdown import markdown

Rows = list[list[str]]  # the first is the header


class LabResult(dict[str, Any]):
    """The artifact, as a dict. It prints as a table, and Jupyter shows its figures as well."""

    def json_text(self) -> str:
        """JSON with one step a line, so that a diff shows which steps changed."""
        return _json_text(self, "")

    def text(self) -> str:
        return "\n".join(self._trace_lines() if self._is_trace else self._comparison_lines())

    def markdown(self) -> str:
        return markdown(self._blocks())

    def png(self) -> bytes:
        """The figures. They need matplotlib."""
        from exact_linucb.render.chart import lab_chart
        from exact_linucb.render.figures import Picture

        picture = Picture("figures.png")
        picture.figures = ["scores", "parts"] if self._is_trace else ["scores"]
        if len(self["controllers"]) > 1:
            picture.figures.insert(0, "reward")
        return picture.content(lab_chart(self))

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _ipython_display_(self) -> None:
        """The table and the figures are two outputs, which no single format can hold."""
        display = import_module("IPython.display").display

        display({"text/plain": self.text(), "text/markdown": self.markdown()}, raw=True)
        try:
            figures = base64.b64encode(self.png()).decode()
        except MissingPackageError as error:
            print(f"No figures: {error}")
        else:
            display({"text/plain": "The figures", "image/png": figures}, raw=True)

    @property
    def _is_trace(self) -> bool:
        return bool(self["format"] == TRACE)

    def _step_rows(self) -> Rows:
        rows = [["step", "x", "family", "predicted", "bonus", "score", ""]]
        for row in self["controllers"]["linucb"]["trace"]:
            first = [str(row["step"]), _tuple(row["x"])]
            for family, parts in row["scores"].items():
                paid = f"chosen, paid {row['reward']}" if family == row["chosen_family"] else ""
                rows.append(
                    [*first, family, parts["predicted"], parts["bonus"], parts["score"], paid]
                )
                first = ["", ""]
        return rows

    def _total_rows(self) -> Rows:
        if self._is_trace:
            totals = [[name, x["total_reward"]] for name, x in self["controllers"].items()]
            return [["controller", "total reward"], *totals]
        totals = [[name, x["total_reward"], x["regret"]] for name, x in self["controllers"].items()]
        best = self["best_fixed_family"]
        hindsight = [f"best fixed family ({best['family']})", best["total_reward"], ""]
        return [["controller", "total reward", "regret"], *totals, hindsight]

    def _title(self) -> str:
        steps = counted(self["steps"], "step")
        return f"{self['world']}: {steps}, seed {self['seed']}, alpha {self['alpha']}"

    def _trace_lines(self) -> Iterator[str]:
        yield from table(self._step_rows(), "><<>>><")
        yield ""
        for family, model in self["families"].items():
            A = _tuple([_tuple(row) for row in model["A"]])
            yield f"{family} ends with A = {A} and b = {_tuple(model['b'])}"
        if len(self["controllers"]) > 1:
            yield from ("", *table(self._total_rows(), "<>"))

    def _comparison_lines(self) -> Iterator[str]:
        yield from (self._title(), "", *table(self._total_rows(), "<>>"))

    def _blocks(self) -> Iterator[Block]:
        if self._is_trace:
            yield Table([[[cell] for cell in row] for row in self._step_rows()])
            for family, model in self["families"].items():
                A = matrix([[Fraction(x) for x in row] for row in model["A"]])
                b = vector([Fraction(x) for x in model["b"]])
                yield paragraph(Name(family), " ends with:")
                yield Equations([[symbol("A"), A], [symbol("b"), b]])
        else:
            yield paragraph(self._title())
        if len(self["controllers"]) > 1:
            header, *totals = self._total_rows()
            body: list[list[Words]] = [[[Name(x[0])], *([y] for y in x[1:])] for x in totals]
            yield Table([[[title] for title in header], *body])


def lab(
    world: str | None = None,
    *,
    seed: int | None = None,
    steps: int | None = None,
    drift_at: int | None = None,
    alpha: Number = DEFAULT_ALPHA,
    controllers: Players = (),
) -> LabResult:
    """The comparison in a world or, with no world, the eight-step trace.

    `controllers` are your own, which play beside the lesson's: one, a list, or a dict by name.
    """
    return LabResult(experiment(world, seed, steps, drift_at, alpha, controllers))


def _json_text(value: object, indent: str) -> str:
    inner = indent + "  "
    if isinstance(value, dict):
        lines = [f"{inner}{json.dumps(key)}: {_json_text(x, inner)}" for key, x in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and isinstance(value[0], dict):
        return "[\n" + ",\n".join(inner + json.dumps(row) for row in value) + f"\n{indent}]"
    return json.dumps(value)


def _tuple(numbers: list[str]) -> str:
    return f"({', '.join(numbers)})"
