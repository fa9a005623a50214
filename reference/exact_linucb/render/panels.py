"""Each figure, drawn on the axes that it is given."""

import math
from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from exact_linucb.reals.arrays import Floats
from exact_linucb.render.chart import Chart, Line, Point
from exact_linucb.render.terminal import safe

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_CONTROLLER_COLOURS = ("#5e3c99", "#b2182b", "#1b7837", "#8c510a")
_GREY = "#777777"
_MOST_BARS = 48
_MARKED = 40  # with at most so many rounds, each gets a marker


def label(name: str, most: int = 28) -> str:
    """A user's name, short, with escapes where the font would draw an empty box."""
    font = get_font(findfont("DejaVu Sans"))
    text = safe(name if len(name) <= most else f"{name[: most // 2]}…{name[-most // 2 :]}")
    text = "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in text)
    text = text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"
    return f" {text}" if text.startswith("_") else text  # a legend would drop it


def _colours(chart: Chart) -> dict[int, str]:
    return dict(zip(chart.shown, _COLOURS, strict=False))


def _finish(axes: Axes, title: str, y: str, x: str, more: tuple[Artist, ...] = ()) -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    axes.grid(axis="y", color="#e6e6e6")
    handles = [*more, *axes.get_legend_handles_labels()[0]]
    axes.legend(handles=handles, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)


def _over_time(axes: Axes, chart: Chart) -> None:
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    if chart.change and chart.change[0] < chart.rounds:
        axes.axvline(chart.change[0], color=_GREY, linestyle=":", label=chart.change[1])


def _line(axes: Axes, line: Line, **style: Any) -> None:
    axes.plot(*zip(*line, strict=True), marker="." if len(line) <= _MARKED else "", **style)


def _value_of(values: Floats, option: int) -> float:
    """NaN for an option that the round does not have."""
    return float(values[option]) if option < len(values) else math.nan


def _is_smooth(values: list[float]) -> bool:
    """Lines through values that jump about, or have gaps, would hide one another."""
    return bool(np.abs(np.diff(values)).mean() <= 0.05 * np.ptp(values))


def scores(axes: Axes, chart: Chart) -> None:
    few = len(chart.points) <= _MARKED
    numbers = [point.number for point in chart.points]
    series = {k: [_value_of(point.scores, k) for point in chart.points] for k in chart.shown}
    style = ".-" if few else "-" if all(map(_is_smooth, series.values())) else "."
    for option, colour in _colours(chart).items():
        name, size = label(chart.name(option)), 6 if few else 3
        axes.plot(numbers, series[option], style, color=colour, ms=size, label=name)
    played = [point.scores[point.choice] for point in chart.points]
    if few:
        axes.plot(numbers, played, "o", color="black", fillstyle="none", ms=9, label="chosen")
    elif chart.options > len(chart.shown):
        axes.plot(numbers, played, "x", color="black", ms=3, mew=0.7, label="chosen")
    title = "Scores"
    if chart.options > len(chart.shown):
        title += f" of the {len(chart.shown)} most chosen of {chart.options:,}"
    if len(chart.points) < chart.rounds:
        title += f", in {len(chart.points)} of {chart.rounds:,} {chart.unit}s"
    _over_time(axes, chart)
    _finish(axes, title, "score", chart.unit)


def parts(axes: Axes, chart: Chart) -> None:
    """Every option side by side while they fit, and otherwise the chosen one."""
    colours, title = _colours(chart), "Predicted and bonus"
    bars: list[tuple[float, Point, int]]
    if chart.options == len(colours) and chart.rounds * len(colours) <= _MOST_BARS:
        width = 0.8 / len(colours)
        offsets = {option: (option + 0.5) * width - 0.4 for option in colours}
        bars = [(p.number + offsets[k], p, k) for p in chart.points for k in colours]
        chosen = [(x, max(p.scores[k], 0)) for x, p, k in bars if k == p.choice]
        style: dict[str, Any] = {"marker": "v", "ms": 5, "linestyle": "", "color": "black"}
        axes.plot(*zip(*chosen, strict=True), label="chosen", **style)
    else:
        points = chart.points[:: math.ceil(len(chart.points) / _MOST_BARS)]
        width = 0.8 * (points[1].number - points[0].number if len(points) > 1 else 1)
        bars = [(point.number, point, point.choice) for point in points]
        title += " of the choice"
        if len(points) < chart.rounds:
            title += f", in {len(points)} of {chart.rounds:,} {chart.unit}s"
    x, colour = [bar[0] for bar in bars], [colours.get(k, _GREY) for _, _, k in bars]
    predicted, score = np.array(
        [(_value_of(p.predicted, k), _value_of(p.scores, k)) for _, p, k in bars]
    ).T
    axes.bar(x, predicted, width * 0.92, color=colour)
    # Below zero the bonus starts at the foot of the predicted bar, and is drawn over it.
    pale = [_pale(c) for c in colour]
    widths = width * np.where(predicted < 0, 0.5, 0.92)
    axes.bar(x, score - predicted, widths, predicted, color=pale)
    axes.use_sticky_edges = False
    axes.axhline(0, color="black", linewidth=0.6)
    names = [Patch(color=c, label=label(chart.name(k))) for k, c in colours.items()]
    others = [Patch(color=_GREY, label="others")] if _GREY in colour else []
    key = [Patch(color="#333333", label="predicted"), Patch(color="#cccccc", label="bonus")]
    _over_time(axes, chart)
    _finish(axes, title, "score", chart.unit, (*names, *others, *key))


def _pale(colour: str) -> tuple[float, ...]:
    return tuple(0.62 + 0.38 * channel / 255 for channel in bytes.fromhex(colour[1:]))


def reward(axes: Axes, chart: Chart) -> None:
    """Colours stand for arms elsewhere, so the controllers get others."""
    styles: dict[str, dict[str, Any]] = {
        "priority": {"color": "#b8a04a", "linewidth": 3},
        "legacy": {"color": "#aaaaaa", "linewidth": 3},
    }
    others = cycle(_CONTROLLER_COLOURS)
    for name, line in chart.rewards.items():
        if name.startswith("best fixed family ("):
            hindsight = name.replace(" (", "\n(")
            _line(axes, line, label=hindsight, color="black", linestyle="--", linewidth=1)
        else:
            _line(axes, line, label=label(name), **(styles.get(name) or {"color": next(others)}))
    _over_time(axes, chart)
    _finish(axes, "Cumulative reward", "total reward", chart.unit)


def ellipse(axes: Axes, chart: Chart) -> None:
    colours, angles = _colours(chart), np.linspace(0, 2 * np.pi, 201)
    circle = np.array([np.cos(angles), np.sin(angles)])
    for i, (name, option, centre, factor) in enumerate(chart.ellipses, 1):
        last = i == len(chart.ellipses)
        # One model's earlier sets are grey, and darker the later they are.
        ageing = _COLOURS[0] if last else str(0.85 - 0.55 * i / len(chart.ellipses))
        colour = ageing if option is None else colours[option]
        x, y = centre[:, None] + factor @ circle
        axes.plot(x, y, color=colour, label=label(name))
        if last or option is not None:
            axes.fill(x, y, color=colour, alpha=0.12)
            axes.plot(*centre, "+", color=colour)
    for option, theta in chart.true_theta.items():
        axes.plot(*theta, "*", color="black" if option is None else colours[option], ms=10)
    marks = {"+": "estimate"} | ({"*": "true parameter"} if chart.true_theta else {})
    for marker, name in marks.items():
        axes.add_line(Line2D([], [], marker=marker, linestyle="", color="black", label=name))
    axes.set_aspect("equal", adjustable="datalim")
    by_arm = chart.ellipses[-1].option is not None
    _finish(axes, "Confidence sets at the end" if by_arm else "Confidence sets", "θ₂", "θ₁")


def regret(axes: Axes, chart: Chart) -> None:
    if chart.bound:
        _line(axes, chart.bound, color="black", linestyle="--", label="√(8 n βₙ ln(Dₙ/D₀))")
    _line(axes, chart.regret, color="#5e3c99", label="regret")
    title, total = "Regret and its bound", chart.regret[-1][1]
    if chart.bound and chart.bound[-1][1] > 10 * total > 0:  # the regret would lie on the axis
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.set_major_formatter("{x:,.0f}")  # the default one writes mathematical text
        title += ", on a scale that is logarithmic above 1"
    if chart.broken:
        title = f"Regret. The bound is not applicable:\n{chart.broken[0]}"
    _over_time(axes, chart)
    _finish(axes, title, "cumulative regret", chart.unit)


PANELS: dict[str, Callable[[Axes, Chart], None]] = {
    panel.__name__: panel for panel in (scores, parts, reward, ellipse, regret)
}
