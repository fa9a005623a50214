"""The types of the kernel's subset of Python, and the names that a module binds. Trusted."""

import ast
import builtins
from typing import NamedTuple, NoReturn

STANDARD = {
    "fractions": {"Fraction"},
    "math": {"floor", "gcd", "isqrt"},
    "operator": {"mul"},
    "typing": {"NamedTuple"},
}


class Refusal(Exception):
    """The source is outside the subset."""


def refuse(node: ast.expr | ast.stmt | ast.arg) -> NoReturn:
    raise Refusal(f"line {node.lineno}: outside the subset: {ast.unparse(node).splitlines()[0]}")


class Type(NamedTuple):
    """`parts` are the types of the items. Those of a NamedTuple also have `fields` for names."""

    name: str
    parts: tuple["Type", ...] = ()
    fields: tuple[str, ...] = ()

    def gallina(self) -> str:
        if self.fields:
            return self.name
        return f"({' '.join([f'Py.{self.name}', *(part.gallina() for part in self.parts)])})"

    def holds_a_dict(self) -> bool:
        return self.name == "dict" or any(part.holds_a_dict() for part in self.parts)


INT = Type("int")
FRACTION = Type("fraction")
BOOL = Type("boolean")
# The types of `None`, `[]` and `{}`, which take their items' type from where they are used.
NONE = Type("optional")
EMPTY_LIST = Type("list")
EMPTY_DICT = Type("dict")


class Term(NamedTuple):
    """A value in Gallina."""

    text: str
    type: Type


class Function(NamedTuple):
    name: str
    parameters: tuple[Type, ...]
    result: Type


def converted(node: ast.expr | ast.stmt, term: Term, wanted: Type) -> str:
    """The term as a value of the wanted type. Only `T` becomes `T | None`."""
    if term.type == wanted or (term.type == Type(wanted.name) and not wanted.fields):
        return term.text
    if wanted == Type("optional", (term.type,)):
        return f"(Some {term.text})"
    refuse(node)


def item_type(node: ast.expr | ast.stmt, whole: Type, kind: str) -> Type:
    """The T of `list[T]`, `dict[int, T]` or `T | None`."""
    if whole.name != kind or not whole.parts:
        refuse(node)
    return whole.parts[0]


class Names:
    """What a module has bound. Each name is bound once, and no local hides one."""

    def __init__(self) -> None:
        self.bound: dict[str, Type | Term | Function] = {}
        self.standard: set[str] = set()
        self.taken = set(dir(builtins)) - {"_"}  # a prompt or a doctest adds that

    def local(self, node: ast.expr | ast.stmt | ast.arg, name: str) -> str:
        if name in self.taken or not name.isascii():
            refuse(node)
        return f"{name}'"

    def annotation(self, node: ast.expr) -> Type:
        match node:
            case ast.Name("int"):
                return INT
            case ast.Name("bool"):
                return BOOL
            case ast.Name("Fraction") if "Fraction" in self.standard:
                return FRACTION
            case ast.Name(name) if isinstance(known := self.bound.get(name), Type):
                return known
            case ast.Subscript(ast.Name("list"), item):
                return Type("list", (self.annotation(item),))
            case ast.Subscript(ast.Name("dict"), ast.Tuple([ast.Name("int"), item])):
                return Type("dict", (self.annotation(item),))
            case ast.Subscript(ast.Name("tuple"), ast.Tuple([first, second])):
                return Type("pair", (self.annotation(first), self.annotation(second)))
            case ast.BinOp(ast.Name() | ast.Subscript() as item, ast.BitOr(), ast.Constant(None)):
                return Type("optional", (self.annotation(item),))
        refuse(node)
