"""A file as people save it gives the clean file's report, or a message that names the cause."""

import gzip
import re

import numpy as np
import pytest

from exact_linucb import InputError, audit
from support.files import json_lines
from support.numpy_ports import random_log

ARMS = ["café", "thé", "été"]


def faulty(algorithm, **settings):
    log = random_log(algorithm, 12, d=2, **settings)
    log[9]["scores"][1] += 0.25
    return log


BY_ARM, BY_ACTION = faulty("disjoint", arms=ARMS), faulty("shared")


def table(log):
    if arms := log[0].get("arms"):
        rows = [[*x["context"], x["choice"], x["reward"], *x["scores"]] for x in log[1:]]
        return [["x1", "x2", "choice", "reward", *(f"score_{arm}" for arm in arms)], *rows]
    rows = [
        [t, *action, int(i == x["choice"]), x["reward"] if i == x["choice"] else "", x["scores"][i]]
        for t, x in enumerate(log[1:], 1)
        for i, action in enumerate(x["actions"])
    ]
    return [["round", "x1", "x2", "chosen", "reward", "score"], *rows]


def text_of(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def gist(report):
    findings = [(f.round, f.kind, f.logged, f.exact, f.gap) for f in report.findings]
    return report.rounds, report.checked, report.closest_call.margin, findings


@pytest.fixture
def read(tmp_path):
    def read(content, log=BY_ARM, name="log.csv", **flags):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        settings = {"algorithm": log[0]["algorithm"], "alpha": 0.5} if "csv" in name else {}
        return audit(tmp_path / name, diagnose=False, **settings | flags)

    return read


def in_header(change):
    return lambda text: change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]


def with_column(name, cell):
    def add(text):
        header, *lines = text.splitlines()
        return "\n".join([f"{name},{header}", *(f"{cell(i)},{x}" for i, x in enumerate(lines))])

    return add


ANY_TEXT = {
    "clean": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.rstrip,
    "gzip": lambda text: gzip.compress(text.encode()),
}
TABLES = ANY_TEXT | {
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "title": lambda text: "Bandit log, March\n,,,\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,,,\n", 3),
    "header case": in_header(lambda x: re.sub(r"\b[a-z]", lambda m: m[0].upper(), x, count=4)),
    "spaces": lambda text: text.replace(",", " , "),
    "quotes": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "pandas index": with_column("", str),
    "id": with_column("user_id", lambda i: 7 * i % 5),
    "remarks": with_column("Remarks", lambda i: "seen" * (i % 2)),
    "camel case id": with_column("userId", lambda i: 7 * i % 5),
    "dates": with_column("created", lambda i: f"2024-01-{i + 1:02}"),
    "timestamp": with_column("Timestamp", lambda i: 1.7e9 + i),
    "true and false": lambda text: text.replace(",1,", ",True,").replace(",0,", ",FALSE,"),
}


@pytest.mark.parametrize("log", [BY_ARM, BY_ACTION], ids=["by arm", "by action"])
class TestSameReport:
    @pytest.mark.parametrize("variant", TABLES)
    def test_tables(self, read, log, variant, monkeypatch):
        monkeypatch.setattr("exact_linucb.logs.stream.CHUNK", 1000)
        report = read(TABLES[variant](text_of(table(log))), log)
        assert gist(report) == gist(audit(log, diagnose=False))
        assert [(f.round, f.gap) for f in report.findings] == [(9, "0.250")]

    @pytest.mark.parametrize("variant", ANY_TEXT)
    def test_json_lines(self, read, log, variant):
        report = read(ANY_TEXT[variant](json_lines(log)), name="log.jsonl")
        assert gist(report) == gist(audit(log, diagnose=False))

    def test_data_frames_and_arrays(self, log):
        pandas = pytest.importorskip("pandas")
        (header, *rows), records = table(log), pandas.DataFrame(log[1:])
        flat = pandas.DataFrame(rows, columns=header).replace("", np.nan)
        arrays = {name: np.array(column.tolist()) for name, column in records.items()}
        for source in (flat, records, arrays):
            assert gist(audit(source, diagnose=False, **log[0])) == gist(audit(log, diagnose=False))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    data = text_of(table(BY_ARM)).encode(encoding)
    with pytest.raises(InputError, match="--encoding"):
        read(data)
    assert read(data, encoding=encoding).findings[0].option == "thé"


def test_other_columns_can_be_named_and_the_report_says_so(read):
    text = with_column("step", str)(text_of(table(BY_ARM)).replace("choice,reward", "arm,click"))
    report = read(text, features=["x1", "x2"], choice="arm", reward="click")
    assert gist(report) == gist(audit(BY_ARM, diagnose=False))
    assert (report.columns["features"], report.ignored) == (["x1", "x2"], ["step"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_column("n", lambda i: 3 * i), "may be a feature or may be bookkeeping"),
        (with_column("x9", lambda i: 1.7e9 + i // 1.5), "may be a feature or may be bookkeeping"),
        (with_column("shard", lambda i: 7 * i % 5), "'shard'.*may be a feature"),
        (with_column("x0", lambda i: '"[0.1, 0.2]"'), "one number to a cell"),
        (with_column("eligible", lambda i: "café thé"), r"join their names with \|"),
        (with_column("time", lambda i: i / 3), "may be a feature or may be bookkeeping"),
        (with_column("x0", lambda i: '"1,234"'), "line 2, 'x0'.*decimals or thousands"),
        (with_column("x0", lambda i: "" if i == 4 else 1), "line 6, 'x0': a feature is blank"),
        (with_column("x0", lambda i: "nan" if i == 4 else 1), "line 6, 'x0'.*not a finite"),
        (with_column("x1", lambda i: 1), "more than one column"),
        (in_header(lambda x: x.replace("score_", "scroe_")), "did you mean 'score_<arm>'"),
        (lambda text: text + "1,2\n", "line 14: has 2 cells, but the header has 7"),
        (lambda text: text_of(row[:4] for row in table(BY_ARM)), "--arms.*'café'"),
        (lambda text: gzip.compress(text.encode())[:-20], "cannot read"),
        (lambda text: "", "empty"),
    ],
)
def test_a_doubtful_table_gets_a_message(read, change, message):
    with pytest.raises(InputError, match=rf"log\.csv.*{message}"):
        read(change(text_of(table(BY_ARM))))


@pytest.mark.parametrize(
    ("line", "change", "message"),
    [
        (0, {"lam": 2}, "line 1, 'lam'.*did you mean 'lambda'"),
        (0, {"version": 3}, "line 1, version"),
        (5, {"score": [1, 2, 3]}, "line 6, score.*did you mean 'scores'"),
        (5, {"context": [1]}, "line 6, context: has 1 features"),
        (5, {"context": [1, float("nan")]}, "line 6, context.*not a finite"),
        (5, {"reward": "much"}, "line 6, reward"),
        (5, {"choice": "tea"}, "line 6, choice: 'tea' is not one of the arms"),
        (5, {"choice": None}, "line 6, choice: is missing"),
        (5, {"scores": [1]}, "line 6, scores: expected one for each arm"),
    ],
)
def test_a_bad_line_is_named_with_its_field(read, line, change, message):
    log = [*BY_ARM[:line], BY_ARM[line] | change, *BY_ARM[line + 1 :]]
    with pytest.raises(InputError, match=rf"log\.jsonl, {message}"):
        read(json_lines(log), name="log.jsonl")


def test_a_near_miss_can_be_ignored_by_name(read):
    text = with_column("score", lambda i: 1)(text_of(table(BY_ARM)))
    lines = json_lines([BY_ARM[0], *(line | {"score": 1} for line in BY_ARM[1:])])
    for report in (read(text, ignore=["score"]), read(lines, name="log", ignore=["score"])):
        assert (gist(report), report.ignored) == (gist(audit(BY_ARM)), ["score"])


def test_one_row_with_no_line_end(read):
    assert read("x;choice;reward;score_a;score_b\n0.5;a;1;0.25;0.25").checked["values"] == 2


def test_blank_scores_are_listed_as_not_checked(read):
    report = read("x,choice,reward,score_a,score_b\n1,a,1,0.5,\n1,a,1,,\n")
    assert report.unchecked == [
        "1 value left blank beside others (pandas saves a NaN as a blank)",
        "the scores in 1 round that reported none",
    ]
    assert report.assumed.keys() >= {"arms", "features"}


def test_a_reward_under_another_name_is_not_skipped():
    with pytest.raises(InputError, match="'click': no line has a reward"):
        audit([BY_ARM[0], *[{"context": [1], "choice": "café", "click": 0}] * 2])


def test_pandas_as_people_use_it(read):
    pandas = pytest.importorskip("pandas")
    settings = {"algorithm": "disjoint", "alpha": 0.5, "arms": [1, 0]}
    scores = pandas.Series({0: 0.5, 1: 0.5 + 2**0.5 / 4})
    first = {"context": [1], "choice": 1, "reward": 1}
    assert audit([first, first | {"scores": scores.rename(str)}], **settings)

    late = pandas.DataFrame([first | {"reward": None, "id": 1}, {"id": 1, "reward": 1}, first])
    assert read(late.to_json(orient="records", lines=True), name="log", **settings).rounds == 2

    flat = pandas.DataFrame({0: [1, 1], "choice": [1, 1], "reward": [1, None]})
    assert audit(flat, features=flat.columns[:1], **settings).coverage["updates"] == 1
    assert audit({"context": flat[[0]], "choice": [1, 1], "reward": [1, 1]}, **settings)


def test_a_mask_is_not_taken_for_the_names_of_eligible_arms():
    line = {"context": [1], "choice": 0, "eligible": [1, 0, 1]}
    with pytest.raises(InputError, match="looks like a mask"):
        audit([line], algorithm="disjoint", alpha=1, arms=[0, 1, 2])


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_float32_is_read_from_the_text_and_not_from_a_float64(read, name):
    # Its nearest float64 is halfway between 1 and the next float32, which is its nearest.
    x = "1.0000000596046447753906250000001"
    text = f"round,x,chosen,reward\n1,1,0,\n1,{x},1,0\n"
    if name == "log.jsonl":
        text = f'{{"actions": [[1], [{x}]], "choice": 1, "reward": 0}}'
    report = read(text, name=name, algorithm="shared", alpha=1, arithmetic="float32")
    assert str(report.closest_call.margin) == "1.19E-7"


def test_version_1_of_the_log_format_opens(read):
    text = """\
{"algorithm": "disjoint", "alpha": "1/2", "lambda": 1, "arms": ["a", 2], "dimension": 1, \
"ties": "first", "arithmetic": "exact", "decimals": 6, "version": 1}
{"context": ["0x1p0"], "choice": "a", "id": "x", "scores": {"a": "0.500000", "2": "0.500000"}}
{"id": "x", "reward": 1}
{"context": [1], "eligible": ["a", 2], "choice": 2, "forced": true, "scores": [0.853553, 0.5]}
"""
    report = read(text, name="log.jsonl")
    assert (report.verdict, report.checked) == ("pass", {"choices": 1, "values": 4})
