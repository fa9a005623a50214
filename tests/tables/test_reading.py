"""Tables as services write them. With alpha 1/2, the scores of ROWS are derived by hand."""

import io
import json
import math
import shlex
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from exact_linucb import DisjointLinUCB, InputError, audit
from support.files import command, json_lines
from support.numpy_ports import random_log

SETTINGS = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"], "diagnose": False}
# After x = (1, 0) pays 0, a has W = diag(1/2, 1). After (1, 1) pays 1, b has theta = (1/3, 1/3).
X = [[1, 0], [1, 1], [1, 2]]
SCORES = [[0.5, 0.5], [math.sqrt(1.5) / 2, math.sqrt(2) / 2], [math.sqrt(4.5) / 2, 1 + 0.5**0.5]]
ROWS = {"context": X, "choice": ["a", "b", "b"], "reward": [0, 1, 1], "scores": SCORES}


def table(**changes):
    return pa.table({name: x for name, x in (ROWS | changes).items() if x is not None})


def values_passed(source, **flags):
    report = audit(source, **SETTINGS | flags)
    assert report.verdict == "pass"
    return report.checked["values"]


BY_NAME = [dict(zip("ab", x, strict=True)) for x in SCORES]
COLUMNS = {
    "fixed lists": {"context": pa.array(X, pa.list_(pa.float32(), 2))},
    "large lists": {"context": pa.array(X, pa.large_list(pa.uint8()))},
    "decimals": {"reward": list(map(Decimal, "011"))},
    "booleans": {"reward": [False, True, True]},
    "named features": {"context": [{"u": bool(u), "v": v} for u, v in X]},
    "JSON in any order": {"context": ['{"u":1,"v":0}', '{"v":1,"u":1}', '{"v":2,"u":1.0}']},
    "JSON scores": {"scores": list(map(json.dumps, BY_NAME))},
    "a map": {"scores": pa.array(BY_NAME, pa.map_(pa.string(), pa.float64()))},
    "a struct in another order": {"scores": [{"b": b, "a": a} for a, b in SCORES]},
    "categories": {"choice": pa.array(ROWS["choice"]).dictionary_encode()},
    "eligible": {"eligible": [["a", "b"], None, ["b", "a"]]},
    "a vector for each arm": {"context": [[x, x] for x in X]},
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_columns_of_every_type(kind, tmp_path):
    pq.write_table(table(**COLUMNS[kind]), tmp_path / "log")
    assert values_passed(tmp_path / "log") == values_passed(table(**COLUMNS[kind])) == 6


def test_null_is_not_logged_in_a_table_and_a_finding_in_json():
    pandas = pytest.importorskip("pandas")
    scores = [x | {"a": None} for x in BY_NAME]
    nulls = table(scores=scores)
    assert values_passed(nulls) == values_passed(pandas.DataFrame(nulls.to_pylist())) == 3
    flat = {"x1": [1, 1, 1], "x2": [0, 1, 2], "choice": ROWS["choice"], "reward": [0, 1, 1]}
    flat["score_a"] = pandas.array([0.5, None, None], "Float64")
    assert values_passed(pandas.DataFrame(flat)) == 1
    assert audit(nulls.to_pylist(), **SETTINGS).counts["non-finite"] == 3
    assert audit(table(scores=[[math.nan, 0.5], *SCORES[1:]]), **SETTINGS).counts["non-finite"] == 1


def test_a_masked_array_is_not_read_through_its_mask():
    scores = np.ma.array(SCORES)
    scores[1, 0] = 99
    scores[1, 0] = np.ma.masked
    assert values_passed(ROWS | {"scores": scores}) == 5
    assert values_passed(ROWS | {"scores": scores}, features="context") == 5
    unpaid = audit(ROWS | {"reward": np.ma.array([0, 1, 7], mask=[0, 0, 1])}, **SETTINGS)
    assert unpaid.coverage["updates"] == 2
    hidden = np.ma.masked_equal(X, 2)
    with pytest.raises(InputError, match="3, context"):
        audit(ROWS | {"context": hidden}, **SETTINGS)
    with pytest.raises(InputError, match="masked"):
        DisjointLinUCB(["a"], 2, alpha=1).select(hidden[2])


def test_a_shared_model_has_a_row_for_each_round_or_for_each_action(tmp_path, monkeypatch):
    monkeypatch.setattr("exact_linucb.logs.parquet._MOST_ROWS", 7)
    first, *lines = random_log("shared", 12)
    lines[8]["scores"][1] += 0.25
    by_action = [
        {
            "request": f"r{t}",
            "ts": t,
            "v": x,
            "shown": i == line["choice"],
            "ucb": line["scores"][i],
        }
        | {"reward": line["reward"]}
        for t, line in reversed(list(enumerate(lines)))
        for i, x in enumerate(line["actions"])
    ]
    pq.write_table(pa.Table.from_pylist(by_action), tmp_path / "actions.parquet")
    flags = {"features": "v", "choice": "shown", "scores": "ucb", "id": "request", "time": "ts"}
    for source, own in (pa.Table.from_pylist(lines), {}), (tmp_path / "actions.parquet", flags):
        report = audit(source, diagnose=False, **first, **own)
        assert [(x.round, x.option, x.gap) for x in report.findings] == [(9, 1, "0.250")]


def test_a_log_that_was_saved_line_for_line_as_parquet():
    late = [{"context": [1, 0], "choice": "a", "id": 7, "reward": None}, {"id": 7, "reward": 0}]
    rows = pa.Table.from_pylist([*late, {"context": [1, 1], "choice": "b", "reward": 1}])
    assert audit(rows, **SETTINGS).coverage["updates"] == 2


def test_a_name_is_data_and_a_folder_may_name_a_column(tmp_path):
    odd = 'x"); DROP TABLE decisions; -- a.b'
    for tenant in ("p", "q"):
        (folder := tmp_path / "log [1]" / f"tenant={tenant}").mkdir(parents=True)
        rows = table(reward=None, t=[1, 2, 3], **{odd: [f"{odd}{tenant}{i}" for i in range(3)]})
        pq.write_table(rows, folder / "0.parquet")
        pq.write_table(rows[:0], folder / "1.parquet")
    paid = [{odd: f"{odd}{x}{i}", "t": i + 1, "reward": i} for x in "pq" for i in range(2)]
    flags = {"id": odd, "time": "t", "group": "tenant", "rewards": paid}
    assert values_passed(tmp_path / "log [1]", **flags) == 12


@pytest.mark.parametrize(
    ("own", "paid"),
    [
        ([7, 8, 9], ["7.0", "8.0"]),
        ([7.0, 8.0, 9.0], [7, 8]),
        ([2**60, 2**60 + 1, 2**60 + 2], [str(2**60), str(2**60 + 1)]),
        ([UUID(int=i).bytes for i in range(3)], [str(UUID(int=i)) for i in range(2)]),
    ],
)
def test_ids_match_however_they_are_written(own, paid):
    rewards = pa.table({"id": paid, "t": [1, 2], "reward": [0, 1]})
    assert values_passed(table(reward=None, id=own, t=[1, 2, 3]), rewards=rewards, time="t") == 6


def test_seven_point_zero_is_the_id_seven_in_json_lines():
    text = '{"context": [1], "choice": "a", "id": 7}\n{"id": 7.0, "reward": 1}\n'
    assert audit(io.BytesIO(text.encode()), **SETTINGS).coverage["updates"] == 1


T0, E0 = datetime(2026, 3, 2, 12), 1_772_452_800
STAMPS = [T0 + timedelta(seconds=s) for s in (0, 700, 1400)]
ZONED = [f"{x.isoformat()}Z" for x in STAMPS]


def timed(own, paid, **flags):
    """Each reward is meant to come at exactly the end of a wait of ten minutes."""
    rewards = pa.table({"id": [1, 2], "t": paid, "reward": [0, 1]})
    source, flags = table(reward=None, id=[1, 2, 3], t=own), {"wait": "10m"} | flags
    return audit(source, rewards=rewards, time="t", **SETTINGS | flags)


@pytest.mark.parametrize(
    ("own", "paid", "flags"),
    [
        (STAMPS, ["2026-03-02 12:10", "2026-03-02t12:21:40.000"], {}),
        (ZONED, ["2026-03-02T13:10:00+01:00", "2026-03-02 12:21:40 UTC"], {}),
        (ZONED, ["2026-03-02 13:10", "2026-03-02 13:21:40"], {"time_zone": "Europe/Paris"}),
        (ZONED, [1000 * (E0 + 600), 1000 * (E0 + 1300)], {"wait": timedelta(minutes=10)}),
        (
            [E0 + 0.1, E0 + 700.1, E0 + 1400],
            [f"{E0 + 600}.35", f"{E0 + 1300}.35"],
            {"wait": "600.25"},
        ),
        ([0.1, 0.7, 1.4], [0.1 + 0.2, 0.9], {"wait": "0.2"}),
        ([0, 700, 1400], [600, 1300], {"time_unit": "s", "wait": "9m 60s"}),
    ],
)
def test_times_of_every_kind(own, paid, flags):
    report = timed(own, paid, **flags)
    assert (report.verdict, report.skipped) == ("pass", {})


def test_one_nanosecond_past_the_wait_is_late():
    paid = ["2026-03-02T12:10:00.000000001Z", ZONED[1]]
    assert timed(ZONED, paid, missing_reward=0).skipped == {"late": 1}


@pytest.mark.parametrize(
    ("own", "paid", "flags", "message"),
    [
        (STAMPS, ZONED[:2], {}, "rewards, row 1, time: .*which zone"),
        ([ZONED[0], "2026-03-02 12:11", ZONED[2]], ZONED[:2], {}, "row 2, 't': .*which zone"),
        (["01/02/2026 10:00"] * 3, ZONED[:2], {}, "does the day come first"),
        ([0, 700, 1400], [600, 1300], {}, "--wait: the times are plain numbers"),
        (ZONED, [600, 1300], {}, "what do the numbers count"),
        (ZONED, ZONED[:2], {"wait": 600}, "600 of what"),
        (ZONED, ZONED[:2], {"wait": "1 month"}, "not a length of time"),
        (["2026-10-25 02:30"] * 3, ZONED[:2], {"time_zone": "Europe/Paris"}, "which hour"),
        (ZONED, ZONED[:2], {"time_zone": "../x"}, "not a zone"),
        ([ZONED[0], None, ZONED[2]], ZONED[:2], {}, "row 2, 't': is blank"),
        ([datetime(9999, 1, 1)] * 3, ZONED[:2], {}, "past the limit"),
        ([1.0, math.inf, 3.0], [1, 2], {}, "row 2, 't'"),
        (ZONED, ZONED[:2], {"wait": None, "missing_reward": 0}, "needs --wait"),
        (ZONED, ZONED[:2], {"retrain": "1h", "batch": 5}, "exclude one another"),
        (ZONED, ZONED[:2], {"retrain": "0h"}, "longer than 0"),
        (ZONED, ZONED[:2], {"trained_until": "t", "window": 5}, "discount or a window"),
        (ZONED, ZONED[:2], {"weight": "w"}, "neither the decisions nor the rewards"),
    ],
)
def test_what_is_ambiguous_gets_a_question(own, paid, flags, message):
    with pytest.raises(InputError, match=message):
        timed(own, paid, **flags)


@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"context": [[1, 0], [1], [1, 2]]}, {}, "row 2, 'context': has 1 features"),
        ({"context": [[1, 0], [1, None], [1, 2]]}, {}, "row 2, 'context': a feature is blank"),
        ({"context": [[1, 0], None, [1, 2]]}, {}, "row 2, 'context': a feature is blank"),
        ({"context": [[1, 0], [1, 1], [1, math.inf]]}, {}, "row 3, 'context': inf is not"),
        ({"context": ["[1,0]", "[1,", "[1,2]"]}, {}, "row 2, 'context': expected a list"),
        ({"choice": ["a", "c", "b"]}, {}, "row 2, 'choice': 'c' is not one of the arms"),
        ({"choice": ["a", None, "b"]}, {}, "row 2, choice: is missing"),
        ({"scores": [[1], [1], [1]]}, {}, "row 1, 'scores': expected one for each arm"),
        ({"scores": [{"c": 1}] * 3}, {}, "row 1, 'scores': 'c' is not one of the arms"),
        ({"w": [1, -1, 1]}, {"weight": "w"}, "row 2, weight: must not be negative"),
        ({"g": ["p", "p", None]}, {"group": "g"}, "row 3, 'g': is blank"),
        ({}, {"forced": "nothing"}, "no column 'nothing' for --forced; the columns are 'context'"),
        ({"t": [1, 2, 3], "u": [1, 3, 3]}, {"time": "t", "trained_until": "u"}, "row 2.*future"),
        (
            {"id": [1, 2, 1], "t": [1, 2, 3]},
            {"time": "t", "rewards": [{"id": 2, "t": 2, "reward": 1}]},
            r"row 3, id: '1' is also the id of a decision in .*log.parquet, row 1",
        ),
    ],
)
def test_a_bad_cell_is_named_with_its_file_row_and_column(changes, flags, message, tmp_path):
    pq.write_table(table(**changes), tmp_path / "log.parquet")
    with pytest.raises(InputError, match=rf"log\.parquet.*{message}"):
        audit(tmp_path / "log.parquet", **SETTINGS | flags)


def test_files_that_cannot_be_read_are_named_as_what_they_are(tmp_path):
    with zipfile.ZipFile(tmp_path / "book", "w") as book:
        book.writestr("xl/workbook.xml", "")
    pq.write_table(table(), tmp_path / "cut")
    (tmp_path / "cut").write_bytes((tmp_path / "cut").read_bytes()[:-30])
    for name, message in ("book", "an Excel workbook"), ("cut", "cannot read this Parquet"):
        with pytest.raises(InputError, match=message):
            audit(tmp_path / name, **SETTINGS)


@pytest.mark.parametrize("delimiter", [" ", ","])
def test_numpy_savetxt(delimiter, tmp_path):
    header = delimiter.join(["x1", "x2", "choice", "reward", "forced", "score_0", "score_1"])
    rows = np.column_stack([X, [0, 1, 1], [0, 1, 1], [0, 0, 1], SCORES])
    np.savetxt(tmp_path / "log.txt", rows, delimiter=delimiter, header=header)
    assert values_passed(tmp_path / "log.txt", arms=[0, 1]) == 6


def flat(header, rows=range(3)):
    cells = [[*X[i], ROWS["choice"][i], ROWS["reward"][i], *SCORES[i], 3 - i] for i in rows]
    names = ["x1", "x2", "choice", "reward", "score_a", "score_b", "timestamp"]
    lines = [header, *([row[names.index(name)] for name in header] for row in cells)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


HEADER = ["x1", "x2", "choice", "reward", "score_a", "score_b"]


def test_a_long_cell():
    text = f'x,choice,reward,payload\n1,a,1,"{"words " * 40_000}"\n'
    assert audit(io.BytesIO(text.encode()), **SETTINGS).ignored == ["payload"]


def test_each_file_may_order_its_columns_in_its_own_way(tmp_path):
    (tmp_path / "day-9.csv").write_text(flat(HEADER, [0, 1]))
    (tmp_path / "day-10.csv").write_text(flat(HEADER[::-1], [2]))
    assert values_passed(tmp_path) == values_passed(f"{tmp_path}/day-*") == 6
    with pytest.raises(InputError, match="given twice"):
        audit([tmp_path, tmp_path / "day-9.csv"], **SETTINGS)


def test_daily_files_that_each_have_a_settings_line(tmp_path):
    first, *lines = random_log("disjoint", 20)
    days = [json_lines([first, *lines[:10]]), json_lines([first, *lines[10:]])]
    for k, text in enumerate(days):
        (tmp_path / f"{k}.jsonl").write_text(text)
    for source in (tmp_path, io.BytesIO("".join(days).encode())):
        assert (report := audit(source)).rounds == 20
        assert report
    (tmp_path / "2.jsonl").write_text(json_lines([first | {"alpha": 9}, lines[0]]))
    with pytest.raises(InputError, match=r"2\.jsonl, line 1, alpha: is not as in .*0\.jsonl"):
        audit(tmp_path)


def test_the_score_column_is_the_chosen_arms():
    text = "x1,x2,choice,reward,score\n1,0,a,0,0.5\n1,1,b,1,0.7071067811865476\n"
    assert values_passed(io.BytesIO(text.encode())) == 2


def test_times_that_run_backwards_are_no_fault_of_the_systems():
    text = flat([*HEADER, "timestamp"], [2, 1, 0]).replace(",1\n", ",9\n").replace(",3\n", ",1\n")
    with pytest.raises(InputError, match=r"the times run backwards\. Give --time timestamp"):
        audit(io.BytesIO(text.encode()), **SETTINGS)
    assert values_passed(io.BytesIO(text.encode()), time="timestamp") == 6
    assert not audit(io.BytesIO(text.encode()), ignore=["timestamp"], **SETTINGS)


def test_the_order_of_the_columns_is_no_fault_of_the_systems():
    text = flat([*HEADER[:4], "score_b", "score_a"]).encode()
    with pytest.raises(InputError, match="order with --arms"):
        audit(io.BytesIO(text), **SETTINGS | {"arms": None})
    assert not audit(io.BytesIO(text), **SETTINGS | {"arms": ["b", "a"]})


@pytest.mark.parametrize("name", ["own names.jsonl", "own.parquet", "own.csv"])
def test_the_command_that_is_offered_works(name, tmp_path):
    rows = table(scores=BY_NAME).rename_columns(["features", "action", "clicked", "ucb"])
    (tmp_path / "own names.jsonl").write_text(json_lines(rows.to_pylist()))
    pq.write_table(rows, tmp_path / "own.parquet")
    lines = [
        f"{x};{k};{r};{json.dumps(s)}"
        for x, k, r, s in zip(*rows.to_pydict().values(), strict=True)
    ]
    (tmp_path / "own.csv").write_text("\n".join([";".join(rows.column_names), *lines]))
    refusal = command("audit", tmp_path / name)
    assert refusal.returncode == 2
    assert "'features', 'action', 'clicked', 'ucb'" in refusal.stderr
    words = shlex.split(refusal.stderr.splitlines()[-1].replace("ALPHA", "0.5"))
    assert "6 reported values" in command(*words[1:], check=True).stdout


def test_columns_that_end_in_each_arm_are_offered_as_scores(tmp_path):
    p_a, p_b = zip(*SCORES, strict=True)
    x1, x2 = zip(*X, strict=True)
    rows = {"x1": x1, "x2": x2, "item": ROWS["choice"], "click": ROWS["reward"]}
    pq.write_table(pa.table(rows | {"p_a": p_a, "p_b": p_b}), tmp_path / "own.parquet")
    offered = command("audit", tmp_path / "own.parquet").stderr.splitlines()[-1]
    words = shlex.split(offered.replace("ALPHA", "0.5"))
    assert "6 reported values" in command(*words[1:], check=True).stdout


def test_a_first_line_with_no_setting_is_still_no_round():
    lines = [{"experiment": "x"}, *table().to_pylist()]
    assert values_passed(lines) == values_passed(io.BytesIO(json_lines(lines).encode())) == 6


def test_a_reward_before_any_decision_is_skipped():
    lines = [{"id": "yesterday", "reward": 1}, {"id": "r1", "context": [1, 0], "choice": "a"}]
    report = audit(lines, **SETTINGS)
    assert (report.coverage["skipped_rewards"], report.settings.dimension) == (1, 2)


def test_time_puts_a_logs_events_in_order_too(tmp_path):
    def decision(t, score, **more):
        return {"t": t, "context": [1], "choice": "a", "scores": {"a": score}, **more}

    # With n updates that paid s in all, the score of a is s / (1 + n) + 1 / (2 sqrt(1 + n)).
    groups = [
        [{"t": 0, "event": "restore", "arm": "a", "V": [[4]], "b": [4]}],
        [decision(1, 1.25, id="p")],
        [{"t": 2, "event": "reset"}, decision(2, 0.5, id="q")],
        [
            {"t": 3, "id": "p", "reward": 6},
            {"t": 3, "event": "publish"},
            {"t": 3, "id": "q", "reward": 3},
        ],
        [decision(4, 3 + 0.125**0.5), {"t": 4, "event": "publish"}, decision(4, 3 + 12**-0.5)],
        [{"t": 5, "event": "discount", "factor": 0.5}],
        [decision(6, 2.25 + 0.125**0.5)],
        [{"t": 7, "event": "reset"}],
    ]
    lines = [line for group in groups[::-1] for line in group]
    flags = {"time": "t", "batch": "manual", "save_log": tmp_path / "log.jsonl"}
    assert values_passed(lines, **flags) == values_passed(tmp_path / "log.jsonl") == 5
    with pytest.raises(InputError, match="line 1, event: `add` cannot be combined with --time"):
        audit([{"t": 9, "event": "add", "arm": "c"}, *lines], **SETTINGS | flags)
