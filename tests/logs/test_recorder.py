"""A Python port writes a valid log in two lines."""

import uuid
from fractions import Fraction

import numpy as np
import pytest

from exact_linucb import InputError, Recorder, audit
from support.files import read_json_lines

SETTINGS = {"algorithm": "disjoint", "alpha": 0.5, "arms": np.array([3, 4])}


def test_numpy_values_fractions_and_late_rewards(tmp_path):
    record = Recorder(path := tmp_path / "log.jsonl", **SETTINGS, lam=Fraction(1))
    record(
        context=np.ones(1, np.float32),
        choice=np.int64(3),
        id=(key := uuid.uuid4()),
        scores=np.array([0.5, 0.5]),
    )
    record(id=key, reward=np.True_)
    record(context=[Fraction(1, 3)], choice=3, reward=0, predicted={np.int64(3): 1 / 6})
    report = audit(path)
    assert (report.verdict, report.checked) == ("pass", {"choices": 2, "values": 3})
    assert read_json_lines(path.read_text())[0]["version"] == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"score": [1, 2]}, "did you mean 'scores'"),
        ({"context": [1, 2]}, "has 2 features"),
        ({"choice": 5}, "not one of the arms"),
        ({"reward": object()}, "reward.*not a finite number"),
    ],
)
def test_a_bad_line_is_refused_and_not_written(tmp_path, fields, message):
    record, good = (
        Recorder(tmp_path / "log", **SETTINGS),
        {"context": [1], "choice": 3, "reward": 1},
    )
    record(**good)
    with pytest.raises(InputError, match=f"log, line 3.*{message}"):
        record(**good | fields)
    record(**good)
    assert audit(tmp_path / "log").rounds == 2


def test_an_earlier_log_is_kept_unless_asked(tmp_path):
    (path := tmp_path / "log").write_text("earlier")
    with pytest.raises(InputError, match="overwrite=True"):
        Recorder(path, **SETTINGS)
    with pytest.raises(InputError, match="alpha"):
        Recorder(path, algorithm="shared", overwrite=True)
    assert path.read_text() == "earlier"
    Recorder(path, **SETTINGS, overwrite=True)
    assert "disjoint" in path.read_text()
