"""The report as a web page, as Chromium sees it."""

import hashlib
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

from exact_linucb import audit, report_page
from support.files import LOGS, command, json_lines
from support.numpy_ports import random_log
from support.service import Service

HOSTILE = '</pre><script>document.title="ran"</script><img src=x>{{7*7}}&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_a_failing_page_has_all_that_an_auditor_hands_over(tmp_path):
    log, path = LOGS / "mabwiser-wine-lambda4.jsonl", tmp_path / "report.html"
    assert command("audit", log, "--html", path).returncode == 1
    page = Page(path.read_text("utf-8"))
    for part in (
        "FAIL: first at round 1 of 178",
        "Untrained arms use lambda I as the inverse",
        "2.6575818697107265",
        "score     = predicted + bonus ~ 0.664395",  # a quarter of what was logged
        hashlib.sha256(log.read_bytes()).hexdigest(),
        "lambda4\n",
        "What it does not establish",
    ):
        assert part in page.text
    assert path.read_text("utf-8").count("class=past") == 3
    assert not page.attributes & {"src", "href"}


def test_names_stay_text_in_chromium(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    first = {"algorithm": "disjoint", "alpha": 1, "arms": ["a", HOSTILE], "<b>": 1}
    log, path = tmp_path / "<i>.jsonl", tmp_path / "report.html"
    log.write_text(json_lines([first, {"context": [1], "choice": HOSTILE, "reward": 1}]))
    command("audit", log, "--html", path)
    flags = ["--headless", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    flags += ["--disable-background-networking", *["--no-sandbox"] * (os.geteuid() == 0)]
    done = subprocess.run([chromium, *flags, path.as_uri()], capture_output=True, check=True)
    page = Page(done.stdout.decode())
    assert not {*page.tags} & {"script", "img", "b", "i"}
    assert all(part in page.text for part in (HOSTILE[:50], "<i>.jsonl", "<b>", "FAIL"))


def test_the_page_stays_small_for_a_million_rounds():
    log = random_log("shared", 300)
    report = audit([log[0] | {"alpha": 1}, *log[1:]], diagnose=False)
    ratios = np.random.default_rng(0).lognormal(size=10**6)
    report.profile.add(np.arange(10**6) + 1, ratios, np.arange(0), None)
    html = report_page(report)
    assert len(html) < 100_000
    assert 256 < len(re.findall("<rect", html)) <= 512


def test_a_page_with_no_errors_to_draw_says_so():
    assert "nothing to draw" in report_page(audit(random_log("shared", report=())))


def test_the_log_is_never_overwritten(tmp_path):
    log = shutil.copy(LOGS / "mabwiser-wine.jsonl", tmp_path)
    assert command("audit", log, "--html", log).returncode == 2
    assert audit(log).rounds == 178


def test_a_page_that_cannot_be_written_does_not_cost_the_verdict(tmp_path):
    done = command("audit", LOGS / "mabwiser-wine.jsonl", "--html", tmp_path / "no" / "page.html")
    assert (done.returncode, done.stdout[:4]) == (2, "PASS")
    assert "cannot write" in done.stderr


def test_a_pass_has_a_worked_round_and_says_what_its_basis_is(monkeypatch):
    # After (1, 2) pays 3: V = [[2, 2], [2, 5]], b = (3, 6) and theta = (1/2, 1).
    log = [{"actions": [[1, 2], [0, 0]], "choice": 0, "reward": 3}] * 2
    html = report_page(audit(log, algorithm="shared", alpha=1, title="<b>March</b>"))
    rows = re.findall(r"<tr>((?:<td>[^<]*</td>){4})</tr>", html)
    assert [re.findall(r"[\d.]+", row) for row in rows] == [
        ["2", "2", "3", "0.5"],
        ["2", "5", "6", "1"],
    ]
    assert "<h1>&lt;b&gt;March" in html
    assert "The basis is proved" in Page(html).text
    monkeypatch.setattr("exact_linucb.auditing.basis.MOST_WORK_BY_DEFAULT", -1)
    assert (
        "certified, not proved" in Page(report_page(audit(log, algorithm="shared", alpha=1))).text
    )


def test_impact_comes_first_and_a_finding_has_its_request():
    run = Service(requests=60, wait=120, tenants=2, spoiled=(50,))
    report = audit(run.decisions, rewards=run.clicks, diagnose=False, **run.flags)
    text, row = " ".join(Page(report_page(report)).text.split()), run.decisions[49]
    assert text.index("1 of 60 decisions differed") < text.index("Error against tolerance")
    first, last = (f"{run.decisions[i]['ts']:%Y-%m-%dT%H:%M:%SZ}" for i in (0, -1))
    cost = f"cost in score is {run.losses[50]:#.3g}"
    for part in (row["request_id"], row["tenant"], cost, f"{first} to {last}", "--group tenant"):
        assert part in text


def test_every_one_of_80_arms_is_among_the_settings():
    text = Page(
        report_page(audit(random_log("disjoint", 5, options=80, arms=list(range(80)))))
    ).text
    assert ", ".join(map(str, range(80))) in text
