"""The terminal, Markdown, LaTeX and Jupyter. A user's text stays text in each."""

import html
import re
import shutil
import subprocess

import pytest

from exact_linucb import DisjointLinUCB, exercise, explain, mark
from support.files import LOGS
from support.problems import CLAMPED, LESSON, RADIUS

NAMES = [
    r"\end{document}\input{nowhere}",
    "$x^2$ & 100% #1 ~_{",
    "<script>alert(1)</script>",
    "a|b `c` *d* [e](f)",
    "[link](there)",
    "red\x1b[31m\n# line\u202e",
    "café Straße 日本",
    "^^5cbye",
]
HOSTILE = {
    "title": NAMES[0] + NAMES[2],
    "alpha": 1,
    "arms": NAMES,
    "updates": [[name, [1, n], 1] for n, name in enumerate(NAMES)],
    "context": [1, 1],
    "answers": {"scores": dict.fromkeys(NAMES, r"\frac{1}{9}"), "choice": NAMES[1]},
}
PAGES = {
    "disjoint": lambda: explain(LESSON, reward=1),
    "radius": lambda: explain(RADIUS, noise="1/2"),
    "clamp": lambda: explain(CLAMPED),
    "variants": lambda: explain(
        LESSON, alpha="√2", discount="1/2", batch=2, weight=2, reward=1, intercept=True
    ),
    "hybrid": lambda: explain(
        alpha=1, context=[1], arms=["a", "b"], shared=[[1], [2]], offsets=[1, 0], reward=1
    ),
    "named": lambda: explain(
        alpha=1, actions=dict.fromkeys(NAMES, (1, 0)), W="1 0; 0 1", theta=[1, 2], reward=1
    ),
    "matrix": lambda: explain(matrix="0 2 1; 3 1 1; 3 3 2"),
    "log": lambda: explain(LOGS / "numpy-diabetes-faulty.jsonl", round=40),
    "long": lambda: explain(alpha="1e30", actions=[[1, "1e-30"]], digits=200),
    "exercise": lambda: exercise("shared", seed=1, dimension=3, key=True),
    "marks": lambda: mark(RADIUS, {"W": "[2 1; 1 2]/3", "rho": "1+√(ln 300)"}),
    "hostile": lambda: explain(HOSTILE),
    "hostile marks": lambda: mark(HOSTILE),
}


def run(program, *arguments, cwd):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], cwd=cwd, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def compiled(page, folder):
    (folder / "page.tex").write_text(page.latex(), encoding="ascii")
    options = "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"
    return run("pdflatex", *options, "page.tex", cwd=folder)


@pytest.mark.parametrize("name", PAGES)
def test_latex_compiles_and_stays_on_the_page(name, tmp_path):
    report = compiled(PAGES[name](), tmp_path)
    assert "Output written on page.pdf" in report
    assert "Overfull" not in report


def test_names_are_printed_by_latex_and_not_obeyed(tmp_path):
    compiled(explain(HOSTILE), tmp_path)
    text = run("pdftotext", "page.pdf", "-", cwd=tmp_path)
    for name in (NAMES[0], NAMES[2], NAMES[7], "100% #1", "<U+65E5>", "wins"):
        assert name in text


@pytest.mark.parametrize("make", [explain, mark])
def test_names_stay_text_in_markdown(make):
    parser = pytest.importorskip("markdown_it").MarkdownIt("commonmark").enable("table")
    source = make(HOSTILE).markdown()
    # A notebook takes the formulas out first.
    formulas = re.compile(r"\$\$.*?\$\$|\$[^$\n]*\$", re.DOTALL)
    assert not any("x^2" in formula or "input" in formula for formula in formulas.findall(source))
    page = parser.render(formulas.sub("", source))
    ours = {"h1", "h2", "h3", "p", "code", "table", "thead", "tbody", "tr", "th", "td"}
    assert set(re.findall(r"<(\w+)", page)) <= ours
    shown = [html.unescape(x) for x in re.findall("<code>(.*?)</code>", page)]
    for name in NAMES[:5]:
        assert any(x.endswith(name) for x in shown)


@pytest.mark.parametrize("make", [explain, mark])
def test_names_stay_text_on_a_terminal(make):
    text = make(HOSTILE).text()
    assert all(line.isprintable() for line in text.split("\n"))
    assert r"red\x1b[31m\n# line\u202e" in text


def test_jupyter_shows_the_formulas():
    shown = explain(LESSON)._repr_markdown_()
    assert shown.startswith("# Disjoint LinUCB\n")
    assert r"\frac{1}{2} + \frac{\sqrt{2}}{4} \approx 0.853553" in shown
    assert (
        "| `bonus.a` | `0.354` | right to 3 places |"
        in mark(LESSON, {"bonus.a": 0.354})._repr_markdown_()
    )
    assert r"$\lambda = " in exercise(seed=1)._repr_markdown_()


def test_jupyter_shows_a_score_in_closed_form():
    score = DisjointLinUCB(["a"], dimension=2, alpha="1/4").select([1, 1]).scores["a"]
    assert score._repr_latex_().startswith(r"$\frac{\sqrt{2}}{4} \approx")
