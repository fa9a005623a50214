"""Translate the kernel to Gallina, or refuse it. Trusted, with expressions.py and subset.py.

The translation follows the syntax. It works out each value's type from the annotations, refuses a
mix, and Coq checks the types again. A local x is written x' and a global with its module, so that
no name can capture another. The NamedTuple T becomes a record, made by `T_`, with fields `T_x`.
"""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import NamedTuple

from tools.expressions import Steps
from tools.subset import (
    BOOL,
    FRACTION,
    INT,
    STANDARD,
    Function,
    Names,
    Refusal,
    Term,
    Type,
    converted,
    item_type,
    refuse,
)

PACKAGE = "exact_linucb.kernel"
HEADER = """From Coq Require Import ZArith.
From mathcomp Require Import all_ssreflect all_algebra ssrZ.
From LinUCB Require Import Fraction Python.
"""


def translate(sources: dict[str, bytes]) -> dict[str, str]:
    """The Gallina for each module of a package, by name."""
    trees = {name: ast.parse(source, f"{name}.py") for name, source in sources.items()}
    imports = {
        name: {
            (s.module or "").rpartition(".")[2] for s in tree.body if isinstance(s, ast.ImportFrom)
        }
        for name, tree in trees.items()
    }
    try:
        order = [name for name in TopologicalSorter(imports).static_order() if name in trees]
    except CycleError as cycle:
        raise Refusal(f"these modules import each other: {cycle.args[1]}") from None
    modules: dict[str, Names] = {}
    translated = {}
    for name in order:
        compile(trees[name], f"{name}.py", "exec")  # finds the syntax errors that parsing does not
        try:
            module = Module(name, modules)
            translated[name] = HEADER + module.translate(body(trees[name]))
            modules[name] = module.names
        except Refusal as refusal:
            raise Refusal(f"{name}.py, {refusal}") from None
    return translated


def body(node: ast.Module | ast.FunctionDef | ast.ClassDef) -> list[ast.stmt]:
    """The statements, less the docstring."""
    return node.body if ast.get_docstring(node) is None else node.body[1:]


def callees_first(functions: list[ast.FunctionDef]) -> list[ast.FunctionDef]:
    """No function runs until its module is loaded, so their order means nothing to Python."""
    by_name = {f.name: f for f in functions}
    uses = {
        f.name: [n.id for n in ast.walk(f) if isinstance(n, ast.Name) and n.id in by_name]
        for f in functions
    }
    try:
        return [by_name[name] for name in TopologicalSorter(uses).static_order()]
    except CycleError as cycle:
        refuse(by_name[cycle.args[1][0]])


class Loop(NamedTuple):
    """The variables that a loop carries from turn to turn, and how a turn hands them on."""

    carried: dict[str, Type]
    going_on: str


class Module:
    def __init__(self, name: str, earlier: dict[str, Names]) -> None:
        self.name = name
        self.earlier = earlier
        self.names = Names()
        self.numbers = count(1)

    def translate(self, statements: list[ast.stmt]) -> str:
        if statements and not re.fullmatch("[a-z]+", self.name):
            raise Refusal("line 1: only a module named in lower-case letters may hold code")
        functions = [s for s in statements if isinstance(s, ast.FunctionDef)]
        lines = [self.declaration(s) for s in statements if not isinstance(s, ast.FunctionDef)]
        for f in functions:
            self.declare(f, f.name, "[a-z][a-z0-9_]*")
        lines += [self.function(f) for f in callees_first(functions)]
        return "".join(line + "\n" for line in lines if line)

    def declare(self, node: ast.stmt, name: str, shape: str) -> str:
        if name in self.names.taken or not re.fullmatch(shape, name, re.ASCII):
            refuse(node)
        self.names.taken.add(name)
        return name

    def declaration(self, node: ast.stmt) -> str:
        """An import, a constant, an alias of a list type, or a NamedTuple."""
        names = self.names
        match node:
            case ast.ImportFrom(str(source), aliases, 0) if not any(a.asname for a in aliases):
                package, _, module = source.rpartition(".")
                imported = {a.name for a in aliases}
                if imported <= STANDARD.get(source, set()):
                    names.standard |= {self.declare(node, name, r"\w+") for name in imported}
                    return ""
                if package == PACKAGE and module in self.earlier:
                    for name in imported:
                        meaning = self.earlier[module].bound.get(name) or refuse(node)
                        names.bound[self.declare(node, name, r"\w+")] = meaning
                    return f"From LinUCB.kernel Require Export {module}."
            case ast.Assign([ast.Name(name)], ast.Subscript(ast.Name("list")) as value):
                names.bound[self.declare(node, name, "[A-Z][a-z]+")] = names.annotation(value)
                return ""
            case ast.Assign([ast.Name(name)], value):
                steps = Steps(names, {}, self.numbers)
                term = steps.term(value)
                if not steps.text and term.type in (INT, FRACTION):
                    self.declare(node, name, "[A-Z][A-Z_]+")
                    names.bound[name] = Term(f"{self.name}.{name}", term.type)
                    return f"Definition {name} := {term.text}."
            case ast.ClassDef(_, [ast.Name("NamedTuple")], [], _, []) if (
                "NamedTuple" in names.standard and not getattr(node, "type_params", None)
            ):
                return self.record(node)
        refuse(node)

    def record(self, node: ast.ClassDef) -> str:
        """The record, and its equality, which is that of its fields."""
        fields: dict[str, Type] = {}
        for line in body(node):
            match line:
                case ast.AnnAssign(ast.Name(x), annotation, None) if (
                    x not in fields and re.fullmatch(r"[A-Za-z]\w*", x, re.ASCII)
                ):
                    fields[x] = self.names.annotation(annotation)
                case _:
                    refuse(line)
        if not fields:
            refuse(node)
        T = self.declare(node, node.name, "([A-Z][a-z]+)+")
        self.names.bound[T] = Type(f"{self.name}.{T}", tuple(fields.values()), tuple(fields))
        typed = "; ".join(f"{T}_{x} : {kind.gallina()}" for x, kind in fields.items())
        values = ", ".join(f"{T}_{x} x" for x in fields)
        return (
            f"Record {T} := {T}_ {{ {typed} }}.\n"
            f"Lemma {T}'injective : injective (fun x => ({values})).\n"
            "Proof. by intros [] []; cbn; congruence. Qed.\n"
            f"Canonical {T}'eqType := EqType {T} (InjEqMixin {T}'injective).\n"
        )

    def function(self, node: ast.FunctionDef) -> str:
        match node:
            case ast.FunctionDef(
                name, ast.arguments([], [_, *_] as given, None, [], [], None, []), _, [], returns
            ) if returns and not getattr(node, "type_params", None):
                scope = {a.arg: self.names.annotation(a.annotation or refuse(a)) for a in given}
                typed = " ".join(
                    f"({self.names.local(a, a.arg)} : {scope[a.arg].gallina()})" for a in given
                )
                result = self.names.annotation(returns)
                term = self.block(node, body(node), scope, result, None)
                full_name = f"{self.name}.{name}"
                self.names.bound[name] = Function(full_name, tuple(scope.values()), result)
                return f"Definition {name} {typed} : Py.result {result.gallina()} :=\n{term}.\n"
        refuse(node)

    def block(
        self,
        owner: ast.stmt,
        nodes: list[ast.stmt],
        scope: dict[str, Type],
        result: Type,
        loop: Loop | None,
    ) -> str:
        """Statements in sequence. A loop's body runs on to its next turn; any other must return."""
        if not nodes:
            if loop is None or any(scope[x] != kind for x, kind in loop.carried.items()):
                refuse(owner)
            return f"Py.Ok {loop.going_on}"
        node, *rest = nodes
        steps = Steps(self.names, scope, self.numbers)

        def then(bound: dict[str, Type]) -> str:
            return self.block(owner, rest, scope | bound, result, loop)

        def branch(inner: list[ast.stmt], bound: dict[str, Type]) -> str:
            """The body of an `if`. Unless it leaves, what follows the `if` is repeated after it."""
            leaves = isinstance(inner[-1], ast.Return | ast.Raise)
            return self.block(owner, inner if leaves else inner + rest, scope | bound, result, loop)

        match node:
            case ast.Assign([ast.Name(x)], value):
                term = steps.term(value)
                last = f"let {self.names.local(node, x)} := {term.text} in\n{then({x: term.type})}"
            case ast.AnnAssign(ast.Name(x), annotation, ast.expr() as value):
                kind = self.names.annotation(annotation)
                typed = f"{self.names.local(node, x)} : {kind.gallina()}"
                last = f"let {typed} := {steps.of_type(value, kind)} in\n{then({x: kind})}"
            case ast.Assign([ast.Tuple([ast.Name(x), ast.Name(y)]) as target], value):
                term = steps.term(value)
                _, _, bound = steps.target(target, term.type)
                last = f"let '({x}', {y}') := {term.text} in\n{then(bound)}"
            case ast.If(
                ast.Compare(ast.Name(x), [ast.Is() | ast.IsNot() as test], [ast.Constant(None)]),
                inner,
                [],
            ) if x in scope:
                known = {x: item_type(node, scope[x], "optional")}
                if isinstance(test, ast.Is):
                    absent, present = branch(inner, {}), then(known)
                else:
                    absent, present = then({}), branch(inner, known)
                last = f"match {x}' with None => {absent} | Some {x}' =>\n{present} end"
            case ast.If(test, inner, []):
                condition = steps.of_type(test, BOOL)
                last = f"if {condition} then ({branch(inner, {})}) else\n{then({})}"
            case ast.For(_, _, _, []):
                last = f"{self.for_loop(node, steps, result)} =>\n{then({})} end"
            case ast.Return(ast.Constant(None)) if result.name == "optional" and not rest:
                last = "Py.Ok None"
            case ast.Return(ast.expr() as value) if loop is None and not rest:
                last = f"Py.Ok {converted(node, steps.term(value), result)}"
            case ast.Raise(ast.Call(ast.Name("ValueError"), [ast.Constant()], []), None) if (
                not rest
            ):
                last = "Py.Raise"
            case _:
                refuse(node)
        return steps.text + last

    def for_loop(self, node: ast.For, steps: Steps, result: Type) -> str:
        """Run the loop, and open a `match` on the variables that it reassigns.

        Those that it creates end with it. It may leave its function only by `return None`.
        """
        items = steps.items(node.iter)
        parameter, lets, bound = steps.target(node.target, items.type.parts[0])
        parts = [part for statement in node.body for part in ast.walk(statement)]
        stored = {p.id for p in parts if isinstance(p, ast.Name) and type(p.ctx) is ast.Store}
        carried = {x: steps.scope[x] for x in sorted(stored & steps.scope.keys())}
        if not carried or bound.keys() & steps.scope.keys():
            refuse(node)
        state = "(" + ", ".join(f"{x}'" for x in carried) + ")"
        model, going_on, stopped = "Py.for_each", state, ""
        if any(isinstance(part, ast.Return) for part in parts):
            model, going_on = "Py.for_each_or_none", f"(Some {state})"
            stopped = "None => Py.Ok None | "
        turn = self.block(node, node.body, steps.scope | bound, result, Loop(carried, going_on))
        call = f"{model} {items.text} {state} (fun {parameter} '{state} =>\n{lets}{turn})"
        return f"match {steps.run(call, result).text} with {stopped}{going_on}"
