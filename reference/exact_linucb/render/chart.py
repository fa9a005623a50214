"""What the figures show, from an artifact of the lab or from a run. Only pictures use floats."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeVar

import numpy as np

from exact_linucb.kernel.linear import Matrix, Vector
from exact_linucb.lesson.lab import TRACE, Artifact
from exact_linucb.logs.settings import Settings
from exact_linucb.logs.steps import Interlude, Step
from exact_linucb.reals.arrays import Floats, Numbers
from exact_linucb.reals.reading import rational, to_float
from exact_linucb.reals.real import Real
from exact_linucb.textbook.inequalities.observer import RunObserver

MOST_OPTIONS = 6  # drawn by name: those that were chosen most often
MOST_POINTS = 400  # on a line; a longer run is sampled evenly
_LARGEST = 1e150  # past this a value is left out: matplotlib's own arithmetic would overflow

T = TypeVar("T")
Line = list[tuple[int, float]]


class Point(NamedTuple):
    """A round, by option. One that was not on offer is NaN."""

    number: int
    choice: int
    predicted: Floats
    scores: Floats


class Ellipse(NamedTuple):
    """The confidence set: centre + axes u, for every |u| <= 1."""

    label: str
    option: int | None
    centre: Floats
    axes: Floats


@dataclass
class Chart:
    title: str
    unit: str  # "step" counts from 0, as the lesson does, and "round" from 1
    names: Sequence[str] = ()  # of arms; actions have only their index
    points: list[Point] = field(default_factory=list)
    rounds: int = 0
    chosen: Counter[int] = field(default_factory=Counter)
    rewards: dict[str, Line] = field(default_factory=dict)
    change: tuple[int, str] | None = None  # the step at which the world changes, and how
    ellipses: list[Ellipse] = field(default_factory=list)
    true_theta: dict[int | None, Floats] = field(default_factory=dict)
    regret: Line = field(default_factory=list)
    bound: Line = field(default_factory=list)
    broken: list[str] = field(default_factory=list)  # why the bound ends early

    @property
    def options(self) -> int:
        return max(len(point.scores) for point in self.points)

    @property
    def shown(self) -> list[int]:
        return sorted(sorted(range(self.options), key=lambda k: -self.chosen[k])[:MOST_OPTIONS])

    def name(self, option: int) -> str:
        return self.names[option] if self.names else f"action {option}"


def _drawn(x: Real | Fraction | float) -> float:
    """A float near enough for a picture, found without exact work where the enclosure allows."""
    if isinstance(x, Real):
        lower, upper = x.enclosure
        tight = upper - lower <= 1e-4 * abs(lower) < math.inf
        x = (lower + upper) / 2 if tight else float(x)
    return nearest if abs(nearest := to_float(x)) < _LARGEST else math.nan


def _floats(values: Iterable[Real | Fraction | float]) -> Floats:
    return np.array([_drawn(x) for x in values])


def ellipse(label: str, option: int | None, V: Matrix, b: Vector, radius: Real) -> Ellipse:
    """The axes are radius times the Cholesky factor of W, taken exactly: V may be lopsided."""
    (p, q), (_, r) = V
    D = p * r - q * q
    centre = _floats([(r * b[0] - q * b[1]) / D, (p * b[1] - q * b[0]) / D])
    factor = _floats([Real.sqrt(r / D), 0.0, Real.sqrt(1 / (r * D)) * -q, Real.sqrt(1 / r)])
    return Ellipse(label, option, centre, factor.reshape(2, 2) * _drawn(radius))


def _sampled(items: Sequence[T], most: int) -> list[T]:
    """At most so many, evenly spread, with the first and the last."""
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, min(most, len(items)))]


def lab_chart(artifact: Artifact) -> Chart:
    rows = artifact["controllers"]["linucb"]["trace"]
    names, is_trace = list(rows[0]["scores"]), artifact["format"] == TRACE
    title = "The eight-step trace" if is_trace else f"{artifact['world']}, seed {artifact['seed']}"
    chart = Chart(title, "step", names, rounds=len(rows))
    if is_trace:
        chart.change = next(row["step"] for row in rows if row["x"] != rows[0]["x"]), "signal flips"
    elif artifact["drift_at"] is not None:
        chart.change = artifact["drift_at"], "drift"
    chart.chosen.update(names.index(row["chosen_family"]) for row in rows)
    for row in _sampled(rows, MOST_POINTS):
        by_family = row["scores"].values()
        values = (_floats(float(x[part]) for x in by_family) for part in ("predicted", "score"))
        chart.points.append(Point(row["step"], names.index(row["chosen_family"]), *values))
    totals = {
        name: [row["cumulative_reward"] for row in controller["trace"]]
        for name, controller in artifact["controllers"].items()
    }
    if best := artifact.get("best_fixed_family"):
        totals[f"best fixed family ({best['family']})"] = best["cumulative_reward"]
    for name, series in totals.items():
        chart.rewards[name] = _sampled(list(enumerate(map(float, series))), MOST_POINTS)
    for name, family in artifact.get("families", {}).items():
        A, b = [list(map(rational, row)) for row in family["A"]], list(map(rational, family["b"]))
        chart.ellipses.append(ellipse(name, names.index(name), A, b, Real.of(artifact["alpha"])))
    return chart


class _Sample(NamedTuple):
    point: Point
    reward: float
    regret: float
    bound: float | None


class ChartRecorder:
    """Passes a run's events on, and keeps an even sample of them, whatever the run's length."""

    def __init__(self, title: str, settings: Settings, true_theta: Numbers, literal: bool) -> None:
        self._observer = RunObserver(settings, true_theta, literal)
        self._chart = Chart(title, "round", [str(arm) for arm in settings.arms or ()])
        self._samples: list[_Sample] = []
        self._stride, self._reward, self._growth = 1, 0.0, 0.0
        self._earlier: list[Ellipse] = []

    def following(self, events: Iterable[Step | Interlude]) -> Iterator[Step | Interlude]:
        observer = self._observer
        for event in events:
            for update in observer.add(event):
                self._reward += to_float(update.X)
                self._growth += math.log1p(observer.variances[-1][1])  # the determinant lemma
            if isinstance(event, Step):
                self._add(event)
            yield event

    def _add(self, step: Step) -> None:
        self._last = step
        self._chart.chosen[step.choice] += 1
        if (step.number - 1) % self._stride == 0:
            self._samples.append(self._sample(step))
        if len(self._samples) > MOST_POINTS:
            self._samples, self._stride = self._samples[::2], 2 * self._stride
        if self._one_ellipse and step.number == 4 ** len(self._earlier):
            ridge, label = step.selection.ridges[0], f"round {step.number:,}"
            self._earlier.append(ellipse(label, None, ridge.V, ridge.b, step.selection.width))

    @property
    def _one_ellipse(self) -> bool:
        return self._observer.policy.dimension == 2 and not self._chart.names

    def _sample(self, step: Step) -> _Sample:
        observer, selection = self._observer, step.selection
        predicted, scores = np.full((2, len(selection.maximizers)), math.nan)
        for option in selection.options:
            score = selection.score(option)
            predicted[option], scores[option] = _drawn(score.mean), _drawn(score)
        bound = None
        if observer.true_theta is not None and not observer.failed_hypotheses:
            width = (
                _drawn(observer.width) if selection.rho is None else max(_drawn(selection.rho), 1)
            )
            bound = _drawn(width * math.sqrt(8 * step.number * self._growth))
        point = Point(step.number, step.choice, predicted, scores)
        return _Sample(point, _drawn(self._reward), _drawn(observer.regret), bound)

    def chart(self) -> Chart:
        """The chart, once the run is over."""
        chart, observer = self._chart, self._observer
        observer.check_paid()
        # The last round is taken afresh: rewards may have arrived after it.
        samples = [s for s in self._samples if s.point.number < observer.rounds]
        samples.append(self._sample(self._last))
        chart.rounds, chart.points = observer.rounds, [sample.point for sample in samples]
        chart.rewards = {observer.settings.algorithm: [(s.point.number, s.reward) for s in samples]}
        if observer.true_theta is not None:
            chart.regret = [(s.point.number, s.regret) for s in samples]
            chart.bound = [(s.point.number, s.bound) for s in samples if s.bound is not None]
            chart.broken = list(observer.failed_hypotheses.values())
        if observer.policy.dimension == 2:
            self._add_ellipses()
        return chart

    def _add_ellipses(self) -> None:
        chart, policy, true_theta = self._chart, self._observer.policy, self._observer.true_theta
        chart.ellipses = [e for i, e in enumerate(self._earlier) if 2 * 4**i <= chart.rounds][-3:]
        for k in chart.shown if chart.names else [0]:
            label, option = (chart.names[k], k) if chart.names else ("at the end", None)
            ridge = policy.models[k]
            chart.ellipses.append(
                ellipse(label, option, ridge.V, ridge.b, policy.width.exact(ridge))
            )
            if true_theta is not None:
                chart.true_theta[option] = _floats(true_theta[k])
