"""Translate an expression to Gallina, or refuse it. Trusted.

Whatever can raise in Python becomes a step `_1 <- ... ;;` in the `result` monad of model/Python.v,
called Py here. The steps run in Python's order, before the term that uses their values.
"""

import ast
from collections.abc import Iterator

from tools.subset import (
    BOOL,
    EMPTY_DICT,
    EMPTY_LIST,
    FRACTION,
    INT,
    NONE,
    Function,
    Names,
    Term,
    Type,
    converted,
    item_type,
    refuse,
)

ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}
ORDER = {ast.Lt: "<", ast.Gt: ">", ast.LtE: "<=", ast.GtE: ">="}
EQUALITY = {ast.Eq: "==", ast.NotEq: "!="}
NUMBERS = (INT, FRACTION)

# By the operator, or the function, and the types of its operands: the model, and the result's type.
MAY_RAISE = {
    ("Div", FRACTION, FRACTION): ("Py.divide", FRACTION),
    ("Pow", FRACTION, INT): ("Py.power", FRACTION),
    ("FloorDiv", INT, INT): ("Py.floor_divide", INT),
    ("LShift", INT, INT): ("Py.shift_left", INT),
    ("isqrt", INT): ("Py.isqrt", INT),
    ("min", Type("list", (INT,))): ("Py.least", INT),
}
NEVER_RAISE = {
    ("Fraction", INT): ("Py.Fraction", FRACTION),
    ("floor", FRACTION): ("Py.floor", INT),
    ("abs", FRACTION): ("Py.abs", FRACTION),
    ("abs", INT): ("Z.abs", INT),
    ("max", FRACTION, FRACTION): ("Py.max", FRACTION),
    ("max", INT, INT): ("Z.max", INT),
    ("min", INT, INT): ("Z.min", INT),
    ("gcd", INT, INT): ("Z.gcd", INT),
}


class Steps:
    """Translates expressions among some local variables, and gathers what must run first."""

    def __init__(self, names: Names, scope: dict[str, Type], numbers: Iterator[int]) -> None:
        self.names = names
        self.scope = scope
        self.numbers = numbers
        self.text = ""

    def inner(self, more: dict[str, Type]) -> "Steps":
        """For a part whose steps run only when it is reached."""
        return Steps(self.names, self.scope | more, self.numbers)

    def fresh(self) -> str:
        """No Python name translates to _1."""
        return f"_{next(self.numbers)}"

    def run(self, call: str, result: Type) -> Term:
        """Run something that may raise, and name its value."""
        name = self.fresh()
        self.text += f"{name} <- {call} ;;\n"
        return Term(name, result)

    def ending_in(self, value: str) -> str:
        return f"({self.text}Py.Ok {value})"

    def of_type(self, node: ast.expr, wanted: Type) -> str:
        return converted(node, self.term(node), wanted)

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Name(x) if x in self.scope:
                return Term(f"{x}'", self.scope[x])
            case ast.Name(x) if isinstance(constant := self.names.bound.get(x), Term):
                return constant
            case ast.Constant(None):
                return Term("None", NONE)
            case ast.Constant(bool(truth)):
                return Term("true" if truth else "false", BOOL)
            case ast.Constant(int(n)):
                return Term(f"{n}%py", INT)
            case ast.UnaryOp(ast.Not(), a):
                return Term(f"(~~ {self.of_type(a, BOOL)})", BOOL)
            case ast.UnaryOp(ast.USub(), a):
                x = self.term(a)
                return Term(f"(- {x.text})%R", x.type) if x.type in NUMBERS else refuse(node)
            case ast.BinOp():
                return self.operation(node)
            case ast.BoolOp(operator, operands):
                return self.connective(operator, operands)
            case ast.Compare(left, [relation], [right]):
                return self.comparison(node, self.term(left), relation, self.term(right))
            case ast.IfExp():
                return self.conditional(node)
            case ast.Attribute(a, field):
                x = self.term(a)
                if field in x.type.fields:
                    part = x.type.parts[x.type.fields.index(field)]
                    return Term(f"({x.type.name}_{field} {x.text})", part)
            case ast.Subscript(a, ast.Slice(None, ast.expr() as end, None)):
                x = self.term(a)
                item_type(node, x.type, "list")
                return Term(f"(Py.prefix {x.text} {self.of_type(end, INT)})", x.type)
            case ast.Subscript(a, i):
                x = self.term(a)
                call = f"Py.item {x.text} {self.of_type(i, INT)}"
                return self.run(call, item_type(node, x.type, "list"))
            case ast.Tuple([a, b]):
                x, y = self.term(a), self.term(b)
                return Term(f"({x.text}, {y.text})", Type("pair", (x.type, y.type)))
            case ast.List([]):
                return Term("[::]", EMPTY_LIST)
            case ast.List(items):
                lists = [self.list_part(item) for item in items]
                texts = [converted(node, part, lists[0].type) for part in lists]
                return Term(f"({' ++ '.join(texts)})%SEQ", lists[0].type)
            case ast.ListComp():
                return self.comprehension(node)
            case ast.Dict([], []):
                return Term("[::]", EMPTY_DICT)
            case ast.DictComp():
                return self.new_values(node)
            case ast.Call(_, _, []):
                return self.call(node)
        refuse(node)

    def list_part(self, node: ast.expr) -> Term:
        if isinstance(node, ast.Starred):
            return self.items(node.value)
        x = self.term(node)
        return Term(f"[:: {x.text}]", Type("list", (x.type,)))

    def primitive(self, node: ast.expr, name: str, operands: list[Term]) -> Term:
        key = (name, *(x.type for x in operands))
        given = " ".join(x.text for x in operands)
        if key in MAY_RAISE:
            model, result = MAY_RAISE[key]
            return self.run(f"{model} {given}", result)
        model, result = NEVER_RAISE.get(key) or refuse(node)
        return Term(f"({model} {given})", result)

    def operation(self, node: ast.BinOp) -> Term:
        x = self.term(node.left)
        match node:
            case ast.BinOp(_, ast.BitOr(), ast.Dict([ast.expr() as key], [value])):
                item = item_type(node, x.type, "dict")
                entry = f"{self.of_type(key, INT)} {self.of_type(value, item)}"
                return Term(f"(Py.with_item {x.text} {entry})", x.type)
            # int / int is a float, so the numerator must be a Fraction whatever was passed in.
            case ast.BinOp(ast.Call(ast.Name("Fraction")), ast.Div()):
                pass
            case ast.BinOp(ast.Name(name), ast.Div()) if name in self.names.bound:
                pass
            case ast.BinOp(_, ast.Div()):
                refuse(node)
        y = self.term(node.right)
        if type(node.op) in ARITHMETIC and x.type == y.type and x.type in NUMBERS:
            return Term(f"({x.text} {ARITHMETIC[type(node.op)]} {y.text})%R", x.type)
        if isinstance(node.op, ast.Add) and x.type == y.type and x.type.name == "list":
            return Term(f"({x.text} ++ {y.text})%SEQ", x.type)
        return self.primitive(node, type(node.op).__name__, [x, y])

    def connective(self, operator: ast.boolop, operands: list[ast.expr]) -> Term:
        """`and` and `or` stop at the first operand that settles them."""
        first = self.of_type(operands[0], BOOL)
        if len(operands) == 1:
            return Term(first, BOOL)
        later = self.inner({})
        rest = later.connective(operator, operands[1:]).text
        is_and = isinstance(operator, ast.And)
        if not later.text:
            return Term(f"({first} {'&&' if is_and else '||'} {rest})", BOOL)
        if is_and:
            return self.run(f"(if {first} then {later.ending_in(rest)} else Py.Ok false)", BOOL)
        return self.run(f"(if {first} then Py.Ok true else {later.ending_in(rest)})", BOOL)

    def comparison(self, node: ast.expr, x: Term, relation: ast.cmpop, y: Term) -> Term:
        if type(relation) in ORDER and x.type == y.type and x.type in NUMBERS:
            return Term(f"({x.text} {ORDER[type(relation)]} {y.text})%R", BOOL)
        # Python ignores the order of a dict's items, and the model's equality would not.
        if type(relation) in EQUALITY and x.type == y.type and not x.type.holds_a_dict():
            return Term(f"({x.text} {EQUALITY[type(relation)]} {y.text})%R", BOOL)
        if isinstance(relation, ast.In | ast.NotIn) and x.type == INT:
            if y.type.name == "dict":
                y = Term(f"(Py.keys {y.text})", Type("list", (INT,)))
            member = "\\in" if isinstance(relation, ast.In) else "\\notin"
            return Term(f"({x.text} {member} {converted(node, y, Type('list', (INT,)))})", BOOL)
        refuse(node)

    def conditional(self, node: ast.IfExp) -> Term:
        test = self.of_type(node.test, BOOL)
        yes, no = self.inner({}), self.inner({})
        x, y = yes.term(node.body), no.term(node.orelse)
        both = x.type
        if x.type == NONE and y.type.name != "optional":
            both = Type("optional", (y.type,))
        first = yes.ending_in(converted(node, x, both))
        second = no.ending_in(converted(node, y, both))
        return self.run(f"(if {test} then {first} else {second})", both)

    def items(self, node: ast.expr) -> Term:
        """The list of what a loop runs over. An iterator may stand nowhere else."""
        integers = Type("list", (INT,))
        match node:
            case ast.Call(ast.Name("range"), [_] | [_, _] as given, []):
                ends = ["0%py", *(self.of_type(end, INT) for end in given)]
                return Term(f"(Py.range {ends[-2]} {ends[-1]})", integers)
            case ast.Call(ast.Name("zip"), [a, b], []):
                x, y = self.items(a), self.items(b)
                pair = Type("pair", (x.type.parts[0], y.type.parts[0]))
                return Term(f"(seq.zip {x.text} {y.text})", Type("list", (pair,)))
            case ast.Call(ast.Name("map"), [ast.Name("abs"), a], []):
                return Term(f"(seq.map Z.abs {self.of_type(a, integers)})", integers)
            case ast.Call(ast.Name("map"), [ast.Name("mul"), a, b], []) if (
                "mul" in self.names.standard
            ):
                factors = f"{self.of_type(a, integers)} {self.of_type(b, integers)}"
                return Term(f"(Py.products {factors})", integers)
        x = self.term(node)
        item_type(node, x.type, "list")
        return x

    def target(self, node: ast.expr, item: Type) -> tuple[str, str, dict[str, Type]]:
        """For the `x` or `x, y` of a loop: a parameter, the lets that unpack it, and the types."""
        match node:
            case ast.Name(x):
                return self.names.local(node, x), "", {x: item}
            case ast.Tuple([ast.Name(x), ast.Name(y)]) if x != y and item.name == "pair":
                pair, first, second = self.fresh(), *(self.names.local(node, z) for z in (x, y))
                lets = f"let {first} := {pair}.1 in let {second} := {pair}.2 in "
                return pair, lets, {x: item.parts[0], y: item.parts[1]}
        refuse(node)

    def for_each_item(self, target: ast.expr, items: Term, node: ast.expr) -> Term:
        """A function from an item to the result of an expression, and that result's type."""
        parameter, lets, bound = self.target(target, items.type.parts[0])
        inner = self.inner(bound)
        value = inner.term(node)
        return Term(f"(fun {parameter} => {lets}{inner.ending_in(value.text)})", value.type)

    def test_of_item(self, target: ast.expr, items: Term, node: ast.expr) -> str:
        return converted(node, self.for_each_item(target, items, node), BOOL)

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Term:
        """All tests run before all values. That only changes which exception is raised."""
        match node.generators:
            case [ast.comprehension(target, source, tests, 0)]:
                items = self.items(source)
                for test in tests:
                    kept = f"Py.keep {items.text} {self.test_of_item(target, items, test)}"
                    items = self.run(kept, items.type)
                each = self.for_each_item(target, items, node.elt)
                return self.run(f"Py.collect {items.text} {each.text}", Type("list", (each.type,)))
        refuse(node)

    def new_values(self, node: ast.DictComp) -> Term:
        """`{k: f(k, x) for k, x in old.items()}`, which has the same keys."""
        match node.key, node.generators:
            case ast.Name(key), [
                ast.comprehension(
                    ast.Tuple([ast.Name(k), _]) as target,
                    ast.Call(ast.Attribute(source, "items"), [], []),
                    [],
                    0,
                )
            ] if key == k:
                old = self.term(source)
                pair = Type("pair", (INT, item_type(node, old.type, "dict")))
                each = self.for_each_item(target, Term(old.text, Type("list", (pair,))), node.value)
                return self.run(f"Py.new_values {old.text} {each.text}", Type("dict", (each.type,)))
        refuse(node)

    def call(self, node: ast.Call) -> Term:
        match node.func, node.args:
            case ast.Name(f), given if isinstance(known := self.names.bound.get(f), Function):
                arguments = self.arguments(node, given, known.parameters)
                return self.run(f"{known.name} {arguments}", known.result)
            case ast.Name(f), given if (
                isinstance(known := self.names.bound.get(f), Type) and known.fields
            ):
                return Term(f"({known.name}_ {self.arguments(node, given, known.parts)})", known)
            case ast.Name("len"), [a]:
                x = self.term(a)
                item_type(node, x.type, "list")
                return Term(f"(Py.len {x.text})", INT)
            case ast.Name("list"), [a]:
                return self.items(a)
            case ast.Name("sum"), [a]:
                return Term(f"(Py.total {converted(a, self.items(a), Type('list', (INT,)))})", INT)
            case ast.Name("sum"), [ast.GeneratorExp() as a, start]:
                terms = converted(a, self.comprehension(a), Type("list", (FRACTION,)))
                return Term(f"(Py.sum {terms} {self.of_type(start, FRACTION)})", FRACTION)
            case ast.Name("any"), [ast.GeneratorExp(test, [ast.comprehension(x, source, [], 0)])]:
                items = self.items(source)
                return self.run(f"Py.any {items.text} {self.test_of_item(x, items, test)}", BOOL)
            case ast.Name("next"), [
                ast.GeneratorExp(
                    ast.Name(y), [ast.comprehension(ast.Name(name) as x, source, [test], 0)]
                ),
                ast.Constant(None),
            ] if name == y:
                items = self.items(source)
                first = f"Py.first {items.text} {self.test_of_item(x, items, test)}"
                return self.run(first, Type("optional", items.type.parts))
            case ast.Name(f), given if f in self.names.standard | {"abs", "min", "max"}:
                return self.primitive(node, f, [self.term(a) for a in given])
            case ast.Attribute(a, "bit_length"), []:
                return Term(f"(Py.bit_length {self.of_type(a, INT)})", INT)
            case ast.Attribute(a, "get"), [key, default]:
                x = self.term(a)
                item = item_type(node, x.type, "dict")
                wanted = f"{self.of_type(key, INT)} {self.of_type(default, item)}"
                return Term(f"(Py.get {x.text} {wanted})", item)
        refuse(node)

    def arguments(self, node: ast.expr, given: list[ast.expr], wanted: tuple[Type, ...]) -> str:
        if len(given) != len(wanted):
            refuse(node)
        return " ".join(self.of_type(a, kind) for a, kind in zip(given, wanted, strict=True))
