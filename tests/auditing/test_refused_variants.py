"""The new settings, fields and events: what is refused, and how each name is switched off."""

import pytest

from exact_linucb import InputError, Recorder, audit, run
from support.variant_logs import found

DISJOINT = {"algorithm": "disjoint", "alpha": 0.5, "arms": ["a", "b"]}
HYBRID = DISJOINT | {"algorithm": "hybrid"}
SHARED = {"algorithm": "shared", "alpha": 0.5}
RADIUS = {"algorithm": "self-normalized", "delta": 0.1, "m2": 1}
RESTORE = {"event": "restore", "V": [[2]], "b": [1]}
DISCOUNT = {"event": "discount", "factor": 0.5}


def round_of(first, **more):
    line = (
        {"context": [1], "choice": "a"} if "arms" in first else {"actions": [[1], [1]], "choice": 0}
    )
    return (
        line
        | ({"shared": [[1], [1]]} if first["algorithm"] == "hybrid" else {})
        | {"reward": 1}
        | more
    )


@pytest.mark.parametrize("job", [audit, run])
@pytest.mark.parametrize(
    ("first", "event", "names"),
    [
        (DISJOINT | {"window": 3, "discount": 0.9}, None, "line 1.*window.*discount"),
        (DISJOINT | {"window": 3}, DISCOUNT, "line 3.*window.*discount"),
        (SHARED | {"window": 3}, RESTORE, "line 3.*window.*restore"),
        (DISJOINT | {"window": 3}, {"event": "reset"}, "line 3.*window.*reset"),
        (RADIUS | {"discount": 0.9, "discount_lambda": True}, None, "self-normalized.*lambda"),
        (RADIUS, DISCOUNT | {"lambda": True}, "line 3.*self-normalized.*lambda"),
        (HYBRID | {"discount": 0.9, "discount_models": "updated"}, None, "hybrid.*discount"),
        (HYBRID, DISCOUNT | {"arms": ["a"]}, "line 3.*hybrid.*discount"),
        (HYBRID, RESTORE | {"arm": "a"}, "line 3.*hybrid.*restore"),
        (HYBRID, {"event": "reset", "arm": "a"}, "line 3.*hybrid.*reset"),
        (HYBRID, {"event": "remove", "arm": "b"}, "line 3.*hybrid.*remove"),
    ],
)
def test_a_combination_with_no_meaning_is_refused_by_name(job, first, event, names):
    with pytest.raises(InputError, match=names):
        job([first, round_of(first), *([event] if event else [])])


@pytest.mark.parametrize(
    "setting",
    [
        *({"discount": x} for x in (0, -0.5, 1.5, "often", True, [0.5], float("nan"))),
        *({"batch": x} for x in (0, 1.5, "auto", True, 10**9)),
        *({"window": x} for x in (0, -1, 2.5, "long")),
        *({"intercept": x} for x in (2, "maybe", [])),
        *({"missing_reward": x} for x in ("zero", [0], float("inf"))),
        {"discount_models": "some"},
        {"discount_lambda": 0.5},
    ],
    ids=str,
)
def test_a_bad_setting_is_named_with_the_way_to_ignore_it(setting):
    (name,) = setting
    with pytest.raises(InputError, match=f"line 1, {name}: .*--ignore {name}"):
        audit([DISJOINT | setting, round_of(DISJOINT)])


BAD_LINES = [
    *(
        (first, round_of(first, **{field: value}), field)
        for first, field, values in [
            (DISJOINT, "weight", [-1, "heavy", [1, 1], {"a": 1}, float("nan")]),
            (DISJOINT, "alpha", [-1, "wide", [1], [1, -1], {"z": 1}, [[1], [1]], float("inf")]),
            (DISJOINT, "offsets", [1, [1], {"z": 1}, ["x", 1], [float("nan"), 1]]),
            (DISJOINT, "score", ["high", [1, 1], {"a": 1}]),
            (DISJOINT, "choice", [[], ["a", "a"], ["a", "z"], [["a"]], ["a", None]]),
            (DISJOINT, "reward", [[1, 1], [], [[1]]]),
            (DISJOINT, "shared", [[[1], [1]]]),
            (HYBRID, "shared", [None, [1, 1], [[1]], [[1], [1, 1]], {"b": [1]}, {}, [[1], ["x"]]]),
            (RADIUS, "alpha", [1]),
            (SHARED, "contexts", [[[1], [1]]]),
        ]
        for value in values
    ),
    *(
        (DISJOINT, round_of(DISJOINT, context=None, contexts=value), "contexts")
        for value in ([], {}, [[1]], [1, 1], [[1], [1, 1]], {"b": [1]}, {"a": [1], "z": [1]})
    ),
    (DISJOINT, round_of(DISJOINT, choice=["a", "b"]), "reward"),
    (DISJOINT, {"id": "waits", "reward": [1, 1]}, "reward"),
    (DISJOINT, {"id": "waits", "reward": 1, "weight": -1}, "weight"),
    *((DISJOINT, DISCOUNT | {"factor": x}, "factor") for x in (None, 0, 2, "half", [0.5])),
    (DISJOINT, DISCOUNT | {"lambda": "all"}, "lambda"),
    (DISJOINT, DISCOUNT | {"arms": "a"}, "arms"),
    (DISJOINT, DISCOUNT | {"arms": ["z"]}, "arm"),
    (DISJOINT, DISCOUNT | {"arms": [["a"]]}, "arm"),
    (SHARED, DISCOUNT | {"arms": ["a"]}, "arm"),
    (DISJOINT, RESTORE, "arm"),
    *((SHARED, RESTORE | {"V": x}, "V") for x in (None, 2, [2], [[0]], [[-1]], [[1, 0]], [["x"]])),
    *((SHARED, RESTORE | {"b": x}, "b") for x in (None, 1, [], [1, 1], [[1]])),
    (RADIUS, RESTORE | {"V": [[1e-3]]}, "V"),
    (DISJOINT, {"event": "reset", "arm": "z"}, "arm"),
    (DISJOINT, {"event": "publish", "arm": "a"}, "arm"),
    *((DISJOINT, {"event": "add", "arm": x}, "arm") for x in (None, "a", ["c"], True)),
    *((DISJOINT, {"event": "remove", "arm": x}, "arm") for x in (None, "z", {})),
    (SHARED, {"event": "add", "arm": "c"}, "arm"),
]


@pytest.mark.parametrize(("first", "line", "field"), BAD_LINES, ids=lambda x: str(x)[-45:])
def test_a_bad_line_is_named_and_a_recorder_goes_on_without_it(first, line, field, tmp_path):
    waits = round_of(first, reward=None, id="waits")
    with pytest.raises(InputError, match=f"line 3, {field}"):
        audit([first, waits, line])
    record = Recorder(path := tmp_path / "log.jsonl", **first)
    record(**waits)
    with pytest.raises(InputError, match=f"line 3, {field}"):
        record(**line)
    record(id="waits", reward=2)
    record(**round_of(first))
    report = audit(path, diagnose=False)
    assert (found(report), report.coverage["updates"]) == ([], 2)


# Arm a's scores, once it is paid 1 on [1].
PLAIN = [DISJOINT, round_of(DISJOINT), round_of(DISJOINT, scores=[0.5 + 2**0.5 / 4, 0.5])]


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        (0, "intercept", True),
        (0, "intercept", 0.37),
        (0, "batch", 17),
        (0, "batch", "2024-03"),
        (0, "discount", "10%"),
        (0, "window", "main"),
        (0, "discount_models", "none"),
        (0, "discount_lambda", 3),
        (0, "missing_reward", "never"),
        (1, "weight", 70),
        (1, "contexts", ["web", "mobile"]),
        (1, "shared", True),
        (2, "alpha", 3),
        (2, "offsets", [10, 20]),
        (2, "score", 99),
    ],
)
def test_a_new_name_with_an_old_meaning_can_be_ignored(line, name, value):
    log = [*PLAIN[:line], PLAIN[line] | {name: value}, *PLAIN[line + 1 :]]
    try:
        advice = audit(log, diagnose=False).upgrade_note
    except InputError as error:
        advice = str(error)
    assert f"--ignore {name}" in advice
    report = audit(log, ignore=[name])
    assert (report.verdict, report.ignored, report.checked["values"]) == ("pass", [name], 2)


def test_an_event_with_an_old_meaning_can_be_ignored():
    log = [*PLAIN[:2], {"event": "reset"}, PLAIN[2]]
    assert "--ignore event" in audit(log, diagnose=False).upgrade_note
    report = audit(log, ignore=["event"])
    assert (report.verdict, report.ignored) == ("pass", ["event"])


def test_an_event_of_another_kind_is_ignored_and_listed():
    report = audit([PLAIN[0], PLAIN[1] | {"event": "add"}, {"event": "login"}, PLAIN[2]])
    assert (report.verdict, report.ignored, report.rounds) == ("pass", ["event"], 2)


def test_a_recorder_takes_a_state_before_it_knows_the_dimension(tmp_path):
    record = Recorder(path := tmp_path / "log.jsonl", **SHARED)
    with pytest.raises(InputError, match="line 2, V: not positive definite"):
        record(event="restore", V=[[1, 2], [2, 1]], b=[0, 0])
    record(event="restore", V=[[4, 0], [0, 1]], b=[4, 0])
    record(actions=[[1, 0], [0, 1]], choice=0, scores=[1.25, 0.5])
    assert audit(path).checked == {"choices": 1, "values": 2}
