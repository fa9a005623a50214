import io
import json
import math
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from click.testing import CliRunner

from exact_linucb import audit, check_inequalities
from exact_linucb.cli.main import cli
from exact_linucb.lesson.script import scenario
from exact_linucb.logs.log import open_log
from exact_linucb.logs.running import play
from exact_linucb.render.chart import MOST_POINTS, ChartRecorder, lab_chart
from exact_linucb.render.figures import Picture
from support.files import ROOT, json_lines

matplotlib = pytest.importorskip("matplotlib")
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

RADIUS = {"algorithm": "self-normalized", "delta": "1/10", "m2": 1}
ROUND = {"actions": [[1, 0], [0.6, 0.8]], "rewards": [0, 0.8]}


def artifact(name):
    return json.loads((ROOT / "vectors" / "lesson" / f"{name}.json").read_text())


def recorded(records, true_theta=None):
    with open_log(records) as log:
        recorder = ChartRecorder("title", log.settings, true_theta, literal=False)
        list(recorder.following(play(log)))
    return recorder.chart()


def drawn(chart, name):
    picture = Picture("unwritten.png")
    picture.choose([name], 2, with_theta=True)
    (axes,) = picture.draw(chart).axes
    return axes


def lines(axes):
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def invoke(*arguments, records=()):
    return CliRunner().invoke(cli, list(map(str, arguments)), input=json_lines(records))


@pytest.mark.parametrize("source", ["artifact", "run"])
def test_scores_and_bars_show_the_trace(source):
    trace = artifact("eight-steps")
    chart = lab_chart(trace) if source == "artifact" else recorded(scenario())
    rows = [row["scores"] for row in trace["controllers"]["linucb"]["trace"]]
    for family in ("fam-a", "fam-b"):
        expected = [float(row[family]["score"]) for row in rows]
        assert lines(drawn(chart, "scores"))[family][:, 1] == pytest.approx(expected, abs=1e-6)
    bases, caps = drawn(chart, "parts").containers
    for base, cap, parts in zip(
        bases, caps, [x for row in rows for x in row.values()], strict=True
    ):
        assert (
            base.get_height() == cap.get_y() == pytest.approx(float(parts["predicted"]), abs=1e-6)
        )
        assert cap.get_height() == pytest.approx(float(parts["bonus"]), abs=2e-6)


@pytest.mark.parametrize("figure", ["scores", "parts"])
def test_the_flip_of_the_signal_is_marked(figure):
    assert lines(drawn(lab_chart(artifact("eight-steps")), figure))["signal flips"][0, 0] == 4


def test_cumulative_reward_ends_at_the_lessons_totals():
    curves = lines(drawn(lab_chart(artifact("drifting-signal")), "reward"))
    ends = [curves[name][-1, 1] for name in ("priority", "legacy", "linucb")]
    assert ends == [47.391417, 59.715881, 83.538598]
    assert curves["drift"][0, 0] == 60


def test_an_ellipse_is_the_edge_of_the_confidence_set():
    edge = lines(drawn(lab_chart(artifact("eight-steps")), "ellipse"))["fam-a"]
    V, error = np.array([[7, 2], [2, 3]]), edge - np.array([12, -8]) / 17
    assert np.vecdot(error @ V, error) == pytest.approx(0.25)
    assert np.ptp(edge, axis=0) == pytest.approx(np.sqrt([3 / 17, 7 / 17]), rel=1e-3)


def test_a_long_run_is_sampled_and_ends_at_the_certified_values():
    records = [RADIUS, *[ROUND] * 1000]
    chart, certified = recorded(records, [0, 1]), check_inequalities(records, [0, 1]).regret.values
    assert MOST_POINTS / 2 <= len(chart.points) <= MOST_POINTS + 1
    bound, regret = lines(drawn(chart, "regret")).values()
    assert regret[-1] == pytest.approx([1000, float(certified["regret"])])
    assert bound[-1] == pytest.approx([1000, float(certified["bound"])])
    assert bound[0] == pytest.approx([1, 3.145966 * math.sqrt(8 * math.log(2))])


def test_the_bound_stops_where_a_hypothesis_fails():
    forced = {"actions": [[1, 0], [0, 0]], "choice": 1, "reward": 0}
    chart = recorded([RADIUS, ROUND, ROUND, forced, ROUND], [0, 1])
    assert [number for number, _ in chart.bound] == [1, 2]
    assert "round 3 did not play" in drawn(chart, "regret").get_title("left")


def test_of_many_arms_the_most_chosen_are_named():
    settings = {"algorithm": "disjoint", "alpha": 1, "arms": list(range(300))}
    chart = recorded([settings, *[{"context": [1], "choice": 299, "reward": 1}] * 3])
    assert [*lines(drawn(chart, "scores"))] == ["0", "1", "2", "3", "4", "299", "chosen"]


def test_names_stay_text(tmp_path):
    names = ["$x^2$", r"$\frac{$", "_under", "<b>&", "a\x1b\n", "中"]
    records = [{"algorithm": "disjoint", "alpha": 1, "arms": names}, {"context": [1]}]
    with matplotlib.rc_context({"text.usetex": True}):
        done = invoke("run", "-", "--plot", tmp_path / "a.svg", records=records)
    assert done.exit_code == 0
    ElementTree.parse(tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text()
    # The glyphs of each label are preceded by a comment. Mathematical text would be oblique.
    assert all(f"{text} -->" in svg for text in [*names[:3], r"a\x1b\n", r"\u4e2d"])
    assert "Oblique" not in svg


@pytest.mark.parametrize(
    "rounds",
    [
        [{"actions": [[0, 0]]}],
        [{"actions": [["1e400", "1e-400"]], "rewards": ["-1e400"]}] * 2,
        [{"actions": [[1, 0]], "id": "x"}, ROUND, {"id": "x", "reward": 1}],
    ],
    ids=["unpaid", "huge", "late and ragged"],
)
def test_odd_runs_are_drawn(rounds, tmp_path):
    options = ["--plot", tmp_path / "a.png", "--true-theta", "0,1"]
    assert invoke("run", "-", *options, records=[RADIUS, *rounds]).exit_code == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_leaves_the_log_as_it_was(tmp_path):
    records, plot = [RADIUS, ROUND, ROUND], tmp_path / "a.PDF"
    done = invoke("run", "-", "--json", "--plot", plot, "--figure", "reward", records=records)
    assert done.stdout == invoke("run", "-", "--json", records=records).stdout
    assert audit(io.BytesIO(done.stdout_bytes))
    assert plot.read_bytes().startswith(b"%PDF")


def test_the_lab_draws_the_same_bytes_twice(tmp_path):
    for name in ("a.svg", "b.svg"):
        assert invoke("lab", "--plot", tmp_path / name, "--figure", "parts").exit_code == 0
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize("words", [["lab"], ["run", "absent.jsonl"]])
def test_a_missing_matplotlib_is_found_before_any_work(words, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    done = invoke(*words, "--plot", tmp_path / "a.png")
    assert (done.exit_code, done.stdout) == (2, "")
    assert "pip install matplotlib" in done.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lab --plot a.txt", "must end in"),
        ("lab --plot absent/a.png", "no folder"),
        ("lab --plot a.png --world steady-families --figure ellipse", "needs dimension 2"),
        ("lab --figure scores", "needs --plot"),
        ("run - --plot a.png --figure regret", "needs --true-theta"),
        ("run - --true-theta 1,0", "need --plot"),
        ("run - --plot a.png --true-theta 1", "dimension is 2"),
        ("run - --plot a.png", "line 3"),
    ],
)
def test_a_refusal_damages_no_file(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_text("old")
    done = invoke(*words.split(), records=[RADIUS, ROUND, {"actions": [[1]]}])
    assert done.exit_code == 2
    assert message in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
