"""The names that `exact_linucb` exports."""

from exact_linucb.auditing.audit import audit
from exact_linucb.auditing.findings import Finding
from exact_linucb.auditing.report import Report
from exact_linucb.errors import ExactLinUCBError, InputError, PrecisionError, SingularMatrixError
from exact_linucb.kernel.linear import identity
from exact_linucb.lesson.contract import (
    Candidate,
    Decision,
    Outcome,
    State,
    register_schema,
    stable_best,
)
from exact_linucb.lesson.controller import Controller
from exact_linucb.lesson.controllers import make_controller
from exact_linucb.logs.recorder import Recorder
from exact_linucb.logs.running import run
from exact_linucb.policies.action_sets import Box, Polytope
from exact_linucb.policies.core import LinUCB
from exact_linucb.policies.disjoint import DisjointLinUCB
from exact_linucb.policies.hybrid import HybridLinUCB
from exact_linucb.policies.matrices import gauss_jordan, solve
from exact_linucb.policies.selection import Score, Selection
from exact_linucb.policies.shared import SelfNormalizedLinUCB, SharedLinUCB
from exact_linucb.reals.real import Real
from exact_linucb.render.lab import lab
from exact_linucb.render.page import report_page
from exact_linucb.render.worked.classroom import class_exercises, mark_class
from exact_linucb.render.worked.tutor import exercise, explain, mark
from exact_linucb.textbook.inequalities.checks import Inequalities, check_inequalities

__all__ = [
    "Box",
    "Candidate",
    "Controller",
    "Decision",
    "DisjointLinUCB",
    "ExactLinUCBError",
    "Finding",
    "HybridLinUCB",
    "Inequalities",
    "InputError",
    "LinUCB",
    "Outcome",
    "Polytope",
    "PrecisionError",
    "Real",
    "Recorder",
    "Report",
    "Score",
    "Selection",
    "SelfNormalizedLinUCB",
    "SharedLinUCB",
    "SingularMatrixError",
    "State",
    "audit",
    "check_inequalities",
    "class_exercises",
    "exercise",
    "explain",
    "gauss_jordan",
    "identity",
    "lab",
    "make_controller",
    "mark",
    "mark_class",
    "register_schema",
    "report_page",
    "run",
    "solve",
    "stable_best",
]
