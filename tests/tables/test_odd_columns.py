"""Whatever a column holds, the audit gives a verdict or an InputError."""

from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from exact_linucb import InputError, audit

DECISIONS = {"x": [[1, 0], [1, 1]], "k": ["a", "b"], "id": [1, 2], "t": [1, 2], "ucb": [[1, 1]] * 2}
REWARDS = {"id": [1, 2], "t": [1, 2], "r": [0, 1]}
FLAGS = {"algorithm": "disjoint", "alpha": 1, "arms": ["a", "b"], "diagnose": False}
FLAGS |= {"features": "x", "choice": "k", "scores": "ucb", "id": "id", "time": "t", "reward": "r"}
ODD = [
    [None, None],
    [None, 1.5],
    [float("nan"), -1.0],
    [True, False],
    [2**63 - 1, -(2**63)],
    ["", "é\0"],
    ["[", "{}"],
    ["[1, 2]", '{"a": [1]}'],
    ["[[], [[1]]]", "7"],
    [b"\xff", b""],
    [[], None],
    [[None], [1, 2, 3]],
    [["a"], ["a", "a"]],
    [[[1], None], [[1, 2], []]],
    [{"a": 1, "b": "x"}, None],
    [{"a": [1, 0], "b": None}] * 2,
    [{"a": {"b": {"c": 1}}}] * 2,
    [date(2026, 1, 1), None],
    [datetime(2026, 1, 1), datetime(1, 1, 1)],
    [timedelta(1), timedelta(2)],
    [Decimal("1.5"), Decimal("2")],
]
ROLES = ["features", "choice", "scores", "score", "eligible", "forced", "weight", "offsets"]
ROLES += ["round_alpha", "id", "group", "time", "trained_until", "reward_time", "reward"]


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("form", [pa.table, dict, lambda columns: pa.table(columns).to_pylist()])
def test_any_column_in_any_role(role, form):
    outcomes = []
    for cells in ODD:
        tables = [(DECISIONS | {"odd": cells, "r": [0, 1]}, None)]
        if role in ("id", "reward", "reward_time", "weight"):
            tables.append(
                (DECISIONS | ({"odd": [1, 2]} if role == "id" else {}), REWARDS | {"odd": cells})
            )
        for decisions, rewards in tables:
            outcomes.append("refused")
            with suppress(InputError):
                report = audit(
                    form(decisions), rewards=rewards and form(rewards), **FLAGS | {role: "odd"}
                )
                outcomes[-1] = report.verdict
    assert "refused" in outcomes
