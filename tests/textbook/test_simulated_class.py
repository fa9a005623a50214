"""Simulated students: the right method earns every point, and a mistake costs its own."""

import random
from decimal import Decimal

import pytest

from exact_linucb import exercise, mark
from support.students import Student, typed

KINDS = ["disjoint", "shared", "self-normalized"]


def task(seed):
    kind = KINDS[seed % 3]
    clamp = kind == "self-normalized" and seed % 5 == 0
    problem = exercise(kind, seed=seed, dimension=3 if seed % 7 == 0 else 2, clamp=clamp).problem
    return {key: value for key, value in problem.items() if key != "answers"}


def results(marked):
    return {x.key: x.verdict.result for x in marked.marks if x.verdict.result != "right"}


def test_two_hundred_students_who_round_each_step_all_pass():
    fail_strictly = 0
    for seed in range(200):
        problem = task(seed % 40)
        sheet = Student(random.Random(seed)).work(problem)
        assert results(mark(problem, sheet)) == {}, seed
        if seed < 20:
            fail_strictly += not mark(problem, sheet, strict=True)
    assert fail_strictly >= 10  # so their rounding does show in their answers


@pytest.mark.parametrize("seed", range(30))
def test_they_pass_with_only_some_steps_shown(seed):
    dice, problem = random.Random(seed), task(seed)
    sheet = Student(dice).work(problem)
    share = dice.choice([0, 0.5])
    shown = {k: x for k, x in sheet.items() if k.startswith("scores") or dice.random() < share}
    assert results(mark(problem, shown)) == {}


@pytest.mark.parametrize("seed", range(6))
def test_they_pass_with_more_places_than_are_asked_for(seed):
    problem = task(seed)
    assert results(mark(problem, Student(random.Random(seed), places=5).work(problem))) == {}


@pytest.mark.parametrize("seed", range(30))
def test_one_slip_costs_one_point(seed):
    dice, problem = random.Random(seed), task(seed)
    slip = dice.choice([key for key in Student(dice).work(problem) if key != "choice"])
    marked = mark(problem, Student(dice, slip=slip).work(problem))
    assert [key for key, result in results(marked).items() if result != "carried"] == [slip]
    assert (bool(marked), marked.points, marked.first_wrong.key) == (False, marked.out_of - 1, slip)


@pytest.mark.parametrize("seed", range(30))
def test_a_score_that_follows_neither_from_the_working_nor_from_the_truth_fails(seed):
    dice, problem = random.Random(seed), task(seed)
    sheet = Student(dice).work(problem)
    key = dice.choice([key for key in sheet if key.startswith("scores")])
    for error in ("0.001", "-0.001"):
        nudged = {key: str(Decimal(sheet[key]) + Decimal(error))}
        is_true_score = bool(mark(problem, nudged, strict=True))
        assert (key not in results(mark(problem, sheet | nudged))) == is_true_score


@pytest.mark.parametrize("seed", range(30))
def test_sheets_typed_as_students_type_get_the_marks_of_a_clean_one(seed):
    dice, problem = random.Random(seed), task(seed)
    sheet = Student(dice).work(problem)
    marked = mark(problem, typed(dice, "Jane O'Neil", sheet))
    assert (results(marked), marked.points) == ({}, len(sheet))
