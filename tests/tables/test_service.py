"""A correct service's tables pass, and a spoiled request is found, however the service learns."""

import csv
import json
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from exact_linucb import InputError, audit
from support.files import command
from support.service import Service, moment, shuffled

SERVICES = {
    "late rewards": {},
    "wait": {"wait": 120},
    "hourly": {"wait": 120, "retrain": 300},
    "discounted periods": {"wait": 120, "retrain": 20, "discount": 0.875},
    "window": {"wait": 120, "window": 25},
    "batches": {"batch": 7, "discount": 0.75, "tenants": 3},
    "tenants": {"wait": 120, "retrain": 300, "tenants": 5},
    "lagging servers": {"wait": 120, "lags": (60, 450), "tenants": 2},
    "weighted slates": {"wait": 120, "slate": 2, "weighted": True, "by_arm": True},
    "hybrid": {"wait": 120, "retrain": 300, "hybrid": True, "by_arm": True, "requests": 90},
}
SPOILED = (41, 42, 77)


@cache
def service(name, spoiled=()):
    return Service(**SERVICES[name], spoiled=spoiled)


def audited(run, decisions=None, clicks=None, **flags):
    decisions, clicks = (shuffled(x) for x in (decisions or run.decisions, clicks or run.clicks))
    tables = pa.Table.from_pylist(decisions), pa.Table.from_pylist(clicks)
    return audit(tables[0], rewards=tables[1], diagnose=False, **run.flags | flags)


def gist(report):
    return [(x.id, x.kind, x.logged, x.exact, x.gap) for x in report.findings]


@pytest.fixture
def on_disk(monkeypatch):
    """Many small buckets, none of them in memory, and the filter in place of the judge."""
    monkeypatch.setattr("exact_linucb.tables.spilling.RUN_NUMBERS", 900)
    monkeypatch.setattr("exact_linucb.tables.spilling._ROOM", 0)
    monkeypatch.setattr("exact_linucb.logs.parquet._MOST_ROWS", 17)
    monkeypatch.setattr("exact_linucb.auditing.basis.MOST_WORK_BY_DEFAULT", -1)


@pytest.mark.parametrize("name", SERVICES)
def test_a_correct_service_passes(name):
    run = service(name)
    report = audited(run)
    assert (report.verdict, report.checked["values"]) == ("pass", 3 * run.requests)
    assert report.skipped == ({"late": run.late} if run.late else {})
    paid = len(run.clicks) - run.late
    assert report.coverage["nonzero_rewards"] == paid * (run.slate or 1)
    assert report.coverage["updates"] == (run.requests if run.wait else paid) * (run.slate or 1)


@pytest.mark.parametrize("name", SERVICES)
def test_spoiled_requests_are_found_by_round_id_and_time(name, on_disk):
    run = service(name, SPOILED)
    wrong = [number for number in SPOILED if run.losses[number] > 1e-9]
    with ThreadPoolExecutor(2) as threads:
        report = audited(run, executor=threads, ties="any")
    assert [x.round for x in report.findings] == wrong != []
    for finding in report.findings:
        row = run.decisions[finding.round - 1]
        assert shuffled(run.decisions)[finding.line - 1] is row
        assert (finding.id, finding.group) == (row["request_id"], row.get("tenant"))
        assert finding.time == f"{row['ts']:%Y-%m-%dT%H:%M:%SZ}"
    total = report.impact.total
    assert total.differed == len(wrong) == sum(x.differed for x in report.impact.by_arm)
    assert float(total.cost) == pytest.approx(sum(run.losses.values()), rel=0.005)


@pytest.mark.parametrize(
    "flags",
    [{"wait": "119s"}, {"wait": "121s"}, {"retrain": None}, {"retrain": "5m1s"}, {"group": None}],
)
def test_each_flag_matters(flags):
    assert not audited(service("tenants"), **flags)


def test_the_first_findings_are_the_first_by_round_over_all_groups(monkeypatch):
    monkeypatch.setattr("exact_linucb.auditing.report.MOST_FINDINGS", 12)
    report = audited(service("lagging servers"), alpha=0.5)
    values = [x.round for x in report.findings if x.kind == "wrong-value"]
    assert values == list(range(1, len(values) + 1))
    assert 12 <= len(report.findings) <= 14


def test_rewards_that_are_skipped_are_counted_by_reason():
    run = service("wait")
    times = {row["request_id"]: row["ts"] for row in run.decisions}
    prompt = next(x for x in run.clicks if x["ts"] == times[x["request_id"]])
    others = [
        prompt | {"request_id": "of yesterday"},
        prompt | {"request_id": None},
        prompt | {"clicked": 9},
        prompt | {"clicked": 9, "ts": moment(-1)},
        prompt | {"clicked": None},
    ]
    report = audited(run, clicks=[*run.clicks, *others])
    assert report.skipped == {
        "no decision": 2,
        "second": 1,
        "early": 1,
        "blank": 1,
        "late": run.late,
    }
    assert (report.verdict, report.coverage["skipped_rewards"]) == ("pass", 5 + run.late)


@pytest.mark.parametrize("name", [x for x in SERVICES if x != "lagging servers"])
def test_day_by_day_finds_what_one_audit_finds(name, tmp_path):
    run, state = service(name, SPOILED), tmp_path / "state.json"
    whole, days = audited(run), []
    for start, stop in (0, 700), (700, 790), (790, 10**6):
        own = [
            [x for x in rows if moment(start) <= x["ts"] < moment(stop)]
            for rows in (run.decisions, run.clicks)
        ]
        resumed = {"state": state} if start else {}
        days.append(audited(run, *own, **resumed, save_state=state if stop < 10**6 else None))
    assert [x for day in days for x in gist(day)] == gist(whole) != []
    for key in ("rounds", "updates", "nonzero_rewards", "skipped_rewards"):
        assert sum(day.coverage[key] for day in days) == whole.coverage[key]


def test_a_state_is_not_for_its_own_day_nor_for_other_flags(tmp_path):
    run, state = service("tenants"), tmp_path / "state.json"
    audited(run, save_state=state)
    renamed = [row | {"request_id": f"new {row['request_id']}"} for row in run.decisions]
    for flags, message in [
        ({}, "also the id of a decision in the starting state"),
        ({"decisions": renamed}, "too early for the starting state"),
        ({"group": None}, "saved with --group"),
        ({"lam": 2}, "lambda: is 1 in the state, but 2"),
    ]:
        with pytest.raises(InputError, match=message):
            audited(run, state=state, **flags)


@pytest.mark.parametrize("spoiled", [(), SPOILED])
@pytest.mark.parametrize("name", SERVICES)
def test_a_saved_log_gives_the_same_verdict(name, spoiled, tmp_path):
    report = audited(service(name, spoiled), save_log=tmp_path / "log.jsonl")
    again = audit(tmp_path / "log.jsonl", diagnose=False)
    assert sorted(gist(again)) == sorted(gist(report))
    assert (again.verdict, again.checked) == ("fail" if spoiled else "pass", report.checked)


def as_text(rows, time=lambda x: x.isoformat()):
    return [row | {"ts": time(row["ts"])} for row in rows]


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        for row in as_text(rows):
            writer.writerow(
                {k: json.dumps(x) if isinstance(x, list | dict) else x for k, x in row.items()}
            )


WRITERS = {
    "a.parquet": lambda path, rows: pq.write_table(pa.Table.from_pylist(rows), path, 20),
    "a.csv": write_csv,
    "a.jsonl": lambda path, rows: path.write_text("\n".join(map(json.dumps, as_text(rows)))),
    "a.json": lambda path, rows: path.write_text(json.dumps(as_text(rows), indent=1)),
    "ms.jsonl": lambda path, rows: path.write_text(
        "\n".join(map(json.dumps, as_text(rows, lambda x: int(x.timestamp()) * 1000)))
    ),
}


@pytest.mark.parametrize("name", ["tenants", "weighted slates", "hybrid"])
@pytest.mark.parametrize("form", [*WRITERS, "mixed"])
def test_every_format_gives_the_same_findings(name, form, tmp_path, monkeypatch):
    monkeypatch.setattr("exact_linucb.logs.stream.CHUNK", 5000)
    run = service(name, SPOILED)
    for folder, rows in ("decisions", shuffled(run.decisions)), ("clicks", shuffled(run.clicks)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "_SUCCESS").touch()
        for k, suffix in enumerate(list(WRITERS) if form == "mixed" else [form] * 5):
            part = rows[k * len(rows) // 5 : (k + 1) * len(rows) // 5]
            WRITERS[suffix](tmp_path / folder / f"part-{k + 8}-{suffix}", part)
    rewards = f"{tmp_path}/clicks/part-*"
    report = audit(tmp_path / "decisions", rewards=rewards, diagnose=False, **run.flags)
    assert gist(report) == gist(audited(run))
    assert [x.role for x in report.sources] == ["log"] * 5 + ["rewards"] * 5
    assert all(x.source.startswith(f"{tmp_path}/decisions/part-") for x in report.findings)


@pytest.mark.parametrize("library", ["pandas", "nullable pandas", "polars", "lazy polars"])
def test_data_frames_give_the_same_findings(library):
    module = pytest.importorskip(library.split()[-1])
    run = service("tenants", SPOILED)
    frames = [module.DataFrame(shuffled(rows)) for rows in (run.decisions, run.clicks)]
    if library == "nullable pandas":
        frames = [frame.convert_dtypes() for frame in frames]
    if library == "lazy polars":
        frames = [frame.lazy() for frame in frames]
    report = audit(frames[0], rewards=frames[1], diagnose=False, **run.flags)
    assert gist(report) == gist(audited(run))


def test_rewards_may_stand_in_their_decisions_rows_or_on_lines_of_their_own():
    run = service("hourly", SPOILED)
    clicks = {x["request_id"]: {"clicked": x["clicked"], "click_ts": x["ts"]} for x in run.clicks}
    blank = {"clicked": None, "click_ts": None}
    rows = [row | clicks.get(row["request_id"], blank) for row in shuffled(run.decisions)]
    in_rows = audit(pa.Table.from_pylist(rows), reward_time="click_ts", diagnose=False, **run.flags)
    on_lines = audit(shuffled(run.decisions + run.clicks), diagnose=False, **run.flags)
    assert gist(in_rows) == gist(on_lines) == gist(audited(run))


def test_exact_arithmetic_goes_through_the_join():
    report = audited(service("weighted slates"), arithmetic="exact", decimals=9, alpha="0.4")
    assert report.checked["values"] == 450
    assert report


def test_ids_that_never_match_are_no_fault_of_the_services():
    run = service("hourly")
    with pytest.raises(InputError, match="none has the id of a decision"):
        audited(run, clicks=[row | {"request_id": row["request_id"][2:]} for row in run.clicks])


def test_a_table_that_went_through_a_spreadsheet():
    run = service("tenants")
    rows = [row | {"ts": f"{row['ts']:%Y/%m/%d %H:%M:%S}"} for row in run.decisions]
    rows[::2] = [row | {"tenant": row["tenant"].replace(" ", "\xa0")} for row in rows[::2]]
    table = pa.Table.from_pylist(rows).flatten()
    names = [name.replace("_", " ").replace(".", " ").title() for name in table.column_names]
    assert audit(table.rename_columns(names), rewards=run.clicks, time_zone="UTC", **run.flags)


def test_jobs_give_the_same_report_over_groups(tmp_path):
    run = service("tenants", SPOILED)
    WRITERS["a.parquet"](tmp_path / "decisions", shuffled(run.decisions))
    WRITERS["a.csv"](tmp_path / "clicks", run.clicks)
    report = audit(tmp_path / "decisions", rewards=tmp_path / "clicks", diagnose=False, **run.flags)
    done = command(*shlex.split(report.command)[1:], "--jobs", 2, "--json")
    assert json.loads(done.stdout)["findings"] == [x.as_json() for x in report.findings] != []
