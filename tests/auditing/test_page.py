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
        "lambda 4",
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
