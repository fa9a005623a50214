"""A class: a sheet for each student, and the gradebook."""

import csv
import json
import random
import shutil
import tomllib

import pytest
import sympy

from exact_linucb import InputError, class_exercises, mark, mark_class
from support.files import command
from support.problems import LESSON_TOML
from support.students import Student, typed

NAMES = ["Ada King", "José García", "O'Neil, Pat", "李 明", "Ada King Jr"]
STEMS = ["ada-king", "jose-garcia", "oneil-pat", "李-明", "ada-king-jr"]
ASKED = LESSON_TOML + '[answers]\nbonus.a = ""\nchoice = ""\n'


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def folder_of(path, sheets):
    for name, text in sheets.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        *[("disjoint", {}), ("shared", {"dimension": 3}), ("self-normalized", {})],
        *[("disjoint", {"tie": True}), (None, {"clamp": True})],
    ],
)
def test_sheets_differ_and_take_the_same_work(algorithm, options, tmp_path):
    made = class_exercises([f"s{n}" for n in range(8)], tmp_path, algorithm, seed=1, **options)
    assert (
        len({str([x for k, x in task.key.items() if "scores" in k]) for task in made.values()}) == 8
    )
    shapes = set()
    for task in made.values():
        problem = task.problem
        settings = [problem.get(name) for name in ("alpha", "lambda", "delta", "m2", "arms")]
        shapes.add(str([settings, len(problem["updates"]), *task.key]))
        for key, text in task.key.items():
            if key.startswith("V"):
                assert not sympy.Matrix(json.loads(text)).is_diagonal()
            if key.startswith("variance"):
                assert not sympy.sqrt(sympy.Rational(text)).is_rational
    assert len(shapes) == 1


def test_a_handout_has_the_name_and_the_symbols_but_no_seed_and_no_answer(tmp_path):
    seed = 918273645
    class_exercises(NAMES, tmp_path, "self-normalized", seed=seed, format="markdown")
    assert {x.name for x in (tmp_path / "handouts").glob("*.toml")} == {f"{x}.toml" for x in STEMS}
    for path in (tmp_path / "handouts").iterdir():
        assert str(seed) not in path.read_text("utf-8")
        assert "Solution" not in path.read_text("utf-8")
    text = (tmp_path / "handouts" / "jose-garcia.toml").read_text("utf-8")
    handout = tomllib.loads(text)
    assert (handout["name"], set(handout["answers"]["scores"].values())) == ("José García", {""})
    defined = {line.split()[1] for line in text.split("\n") if line.startswith("#  ")}
    assert defined >= {"V", "b", "W", "D", "theta", "rho", "beta", "variance", "bonus", "score"}
    assert "Solution" in (tmp_path / "keys" / "jose-garcia.md").read_text("utf-8")
    assert mark(tmp_path / "keys" / "jose-garcia.toml")
    assert (tmp_path / "keys" / "seed.txt").read_text() == f"{seed}\n"
    with pytest.raises(InputError, match="exists already"):
        class_exercises(NAMES, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "Ada King\nPat Doe\n",
        "\ufeffName\r\n\r\n Ada  King \r\nPat Doe",
        "id,Student,email\n1,Ada King,a@x\n2,Pat Doe,p@x\n,,\n",
        "Class list\nLast name;First name\nKing;Ada\nDoe;Pat\n",
        'name\tgroup\n"Ada King"\t1\nPat Doe\t2\n',
    ],
)
def test_a_roster_as_it_is_saved(text, tmp_path):
    (tmp_path / "names.csv").write_bytes(text.encode())
    assert [*class_exercises(tmp_path / "names.csv", tmp_path / "out")] == ["Ada King", "Pat Doe"]


@pytest.mark.parametrize(
    ("names", "cause"),
    [([], "no names"), (["Ada", "ADA"], "cannot be told apart"), (["../.."], "no letter")],
)
def test_a_bad_roster_writes_nothing(names, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        class_exercises(names, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [("id,email\n1,a@x\n", "has no column `name`"), ("id,name\n1,Ada\n2,\n", "'2,' has no name")],
)
def test_a_table_without_names_is_not_taken_for_a_list_of_them(text, cause, tmp_path):
    (tmp_path / "names.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        class_exercises(tmp_path / "names.csv", tmp_path / "out")


def test_a_name_stays_within_the_folder(tmp_path):
    class_exercises(["../up", "nul"], tmp_path / "out")
    assert {x.name for x in (tmp_path / "out/handouts").iterdir()} == {"up.toml", "nul_.toml"}


def test_from_the_roster_to_the_gradebook(tmp_path):
    (roster := tmp_path / "names.txt").write_text("\n".join(NAMES), "utf-8")
    out, book = tmp_path / "week1", tmp_path / "marks.csv"
    assert command("exercise", "--roster", roster, "--out", out, "--seed", 5).returncode == 0

    def work(stem, **how):
        problem = tomllib.loads((out / "handouts" / f"{stem}.toml").read_text("utf-8"))
        return Student(random.Random(0), **how).work(problem)

    dice = random.Random(1)
    sheets = {
        "ada-king.toml": typed(dice, "Ada", work("ada-king")),
        "Garcia_Jose_4711/homework.txt": typed(dice, "JG", work("jose-garcia", slip="W.a")),
        "hw (1).toml": "Name: Pat O'Neil\n" + typed(dice, "", work("oneil-pat")),
        "ada-king-jr.toml": (out / "keys" / "ada-king.toml").read_text("utf-8"),
        "stranger.toml": "choice = a\n",
        ".DS_Store": b"\0\xff",
    }
    done = command("mark", out, folder_of(tmp_path / "in", sheets), "--gradebook", book)
    assert done.returncode == 1
    assert "2 of 6 students passed. 1 handed in no sheet. 2 could not be marked." in done.stdout
    found = {row["student"]: row for row in rows(book)}
    assert {name: (x["points"], x["out_of"], x["result"]) for name, x in found.items()} == {
        "Ada King": ("17", "17", "pass"),
        "José García": ("16", "17", "fail"),
        "O'Neil, Pat": ("17", "17", "pass"),
        "李 明": ("0", "17", "no sheet"),
        "Ada King Jr": ("0", "17", "not marked"),
        "stranger": ("0", "0", "not marked"),
    }
    assert found["José García"]["feedback"].startswith("W.a: wrong")
    assert "differs from the problem's" in found["Ada King Jr"]["feedback"]
    assert len(book.read_text("utf-8").splitlines()) == 7


def test_of_two_sheets_by_one_student_neither_is_picked(tmp_path):
    class_exercises(["Ada King"], tmp_path / "out")
    (folder := tmp_path / "in").mkdir()
    for name in ("ada-king.toml", "ada-king (2).toml"):
        shutil.copy(tmp_path / "out/keys/ada-king.toml", folder / name)
    (grade,) = mark_class(tmp_path / "out", folder).grades
    assert (grade.result, grade.reason) == ("not marked", "there are 2 sheets: keep one")


def test_one_problem_for_all_and_no_sheet_stops_the_rest(tmp_path):
    sheets = {
        "problem.toml": ASKED,
        "a.toml": "Name: Ada\nbonus.a = √2/4\nchoice = a\n",
        "b.toml": "bonus.a = 0.707\n",
        "c.pdf": b"%PDF\xff\xfe",
        "d.toml": "",
    }
    folder, book = folder_of(tmp_path, sheets), tmp_path / "marks.csv"
    for _ in range(2):  # the second time, the gradebook lies among the sheets
        result = mark_class(folder / "problem.toml", folder, book)
    found = [(x["student"], x["points"], x["out_of"]) for x in rows(book)]
    assert found == [("Ada", "2", "2"), ("b", "0", "2"), ("c", "0", "2"), ("d", "0", "2")]
    assert "choice: missing. Likely slip: The bonus is not multiplied" in rows(book)[1]["feedback"]
    assert json.loads(json.dumps(result.as_json()))["students"][0]["marking"]["points"] == 2


def test_a_students_text_stays_text_in_a_spreadsheet(tmp_path):
    names = ["=HYPERLINK(1,2)", "+1+1", "-1+1", "@SUM(A1)", "x;=1+1", "a\x1b[31m"]
    sheets = {f"={n}.toml": f"name: {name}\n+x = 1\nchoice = a\n" for n, name in enumerate(names)}
    mark_class(LESSON_TOML, folder_of(tmp_path / "in", sheets), tmp_path / "marks.csv")
    found = rows(tmp_path / "marks.csv")
    assert [x["student"] for x in found[:2]] == ["'=HYPERLINK(1,2)", "'+1+1"]
    for cell in (part for row in found for x in row.values() for part in x.split(";")):
        assert cell.isprintable()
        assert not cell.lstrip().startswith(("=", "+", "-", "@"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("mark problem.toml empty", "holds no sheets"),
        ("mark empty sheets", "holds no keys"),
        ("mark problem.toml problem.toml --gradebook a.csv", "the folder of sheets"),
        ("mark problem.toml sheets --gradebook problem.toml", "would replace"),
        ("exercise --roster problem.toml", "go together"),
    ],
)
def test_bad_usage(words, message, tmp_path):
    folder_of(tmp_path, {"problem.toml": ASKED, "sheets/a.toml": "choice = a", "empty/.x": ""})
    done = command(*words.split(), cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert (tmp_path / "problem.toml").read_text() == ASKED
