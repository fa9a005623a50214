"""A chart as a picture file. matplotlib is optional, and is imported only to draw."""

import io
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from exact_linucb.errors import InputError, MissingPackageError
from exact_linucb.files import PathLike, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from exact_linucb.render.chart import Chart

FIGURES = ("scores", "parts", "reward", "ellipse", "regret")
# With no date and fixed ids, the same chart gives the same bytes.
_METADATA = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_STYLE = {"text.parse_math": False, "svg.hashsalt": "exact-linucb", "axes.titlesize": 11}


class Picture:
    """A request for figures. It is made first, so that what is wrong with it costs no work."""

    figures: list[str]

    def __init__(self, path: PathLike) -> None:
        if find_spec("matplotlib") is None:
            raise MissingPackageError("matplotlib")
        self.path = Path(path)
        if self.path.suffix.lower() not in _METADATA:
            raise InputError(f"the name must end in {', '.join(_METADATA)}", "--plot")
        if not self.path.parent.is_dir():
            raise InputError(f"there is no folder {str(self.path.parent)!r}", "--plot")

    def choose(self, figures: Sequence[str], dimension: int | None, with_theta: bool) -> None:
        """The figures that are asked for or, if none is, all that the run allows."""
        lacking = {} if dimension == 2 else {"ellipse": "needs dimension 2"}
        lacking |= {} if with_theta else {"regret": "needs --true-theta, which `run` takes"}
        if refused := sorted(lacking.keys() & {*figures}):
            raise InputError(f"{refused[0]} {lacking[refused[0]]}", "--figure")
        self.figures = list(dict.fromkeys(figures)) or [f for f in FIGURES if f not in lacking]

    def draw(self, chart: "Chart") -> "Figure":
        """The figures, one below the other."""
        from matplotlib.figure import Figure

        from exact_linucb.render.panels import PANELS, label

        heights = [4.2 if name == "ellipse" else 3.0 for name in self.figures]
        figure = Figure((9, 0.4 + sum(heights)), dpi=110, layout="constrained")
        figure.suptitle(label(chart.title, 70), fontweight="bold")
        grid = figure.add_gridspec(len(heights), height_ratios=heights)
        for row, name in enumerate(self.figures):
            PANELS[name](figure.add_subplot(grid[row]), chart)
        return figure

    def save(self, chart: "Chart") -> None:
        write_whole(self.path, self.content(chart))

    def content(self, chart: "Chart") -> bytes:
        """The bytes of the file."""
        from matplotlib import style

        suffix, buffer = self.path.suffix.lower(), io.BytesIO()
        # The default style first: a user's own might send the arms' names through LaTeX.
        with style.context(["default", _STYLE]):
            self.draw(chart).savefig(buffer, format=suffix[1:], metadata=_METADATA[suffix])
        return buffer.getvalue()
