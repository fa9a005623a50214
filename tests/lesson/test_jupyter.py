"""What a notebook shows, asked of a real kernel."""

import base64
import json

import pytest

manager = pytest.importorskip("jupyter_client.manager")
pytest.importorskip("ipykernel")
pytest.importorskip("matplotlib")


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """A function that runs a cell, and gives each of its outputs by format."""
    folder = tmp_path_factory.mktemp("kernel")
    kernel = manager.KernelManager(transport="ipc", connection_file=str(folder / "kernel.json"))
    kernel.start_kernel(cwd=folder)
    client = kernel.client()
    client.start_channels()

    def run(cell):
        messages = []
        reply = client.execute_interactive(cell, output_hook=messages.append, timeout=300)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [x["content"]["data"] for x in messages if "data" in x["content"]]

    try:
        client.wait_for_ready(timeout=300)
        run("from exact_linucb import *")
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel(now=True)


def test_the_lab_shows_a_table_and_its_figures(outputs):
    table, figures = outputs(
        'lab("drifting-signal", controllers={"<mine>": make_controller("legacy")})'
    )
    assert "| `linucb` | 83.538598 | -23.822717 |" in table["text/markdown"]
    assert "<code>&#60;mine&#62;</code> | 59.715881" in table["text/markdown"]
    assert len(json.dumps(table)) < 2000
    assert base64.b64decode(figures["image/png"]).startswith(b"\x89PNG")


def test_the_trace_ends_with_typeset_matrices(outputs):
    table, _ = outputs("lab()")
    assert r"7 & 2 \\[3pt] 2 & 3" in table["text/markdown"]


def test_worked_steps_and_scores_are_typeset(outputs):
    (steps,) = outputs("explain(matrix='0 2; 3 1')")
    assert r"\begin{array}" in steps["text/markdown"]
    (score,) = outputs("SharedLinUCB(2, alpha=1).select([[1, 1]]).scores[0]")
    assert score["text/latex"].startswith(r"$\sqrt{2}")


def test_a_policys_matrices_are_typeset(outputs):
    outputs("policy = DisjointLinUCB(['a', '$}'], 2, alpha=1); policy.update('a', [1, 1], 1)")
    (W,) = outputs("policy.W['a']")
    rows = r"\frac{2}{3} & -\frac{1}{3} \\ -\frac{1}{3} & \frac{2}{3}"
    assert W["text/latex"] == rf"$\begin{{bmatrix}} {rows} \end{{bmatrix}}$"
    (theta,) = outputs("policy.theta")
    assert r"\text{a}\colon \begin{bmatrix} \frac{1}{3} \\ \frac{1}{3}" in theta["text/latex"]
    assert r"\text{??}\colon" in theta["text/latex"]
    (large,) = outputs("SharedLinUCB(100, alpha=1).V")
    assert len(large["text/latex"]) < 500
