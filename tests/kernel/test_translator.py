"""What the translator refuses. proofs/check tests what it accepts, by running that in Coq."""

import sys
from importlib import import_module
from pathlib import Path

import pytest

from exact_linucb import kernel

sys.path.append(str(Path(__file__).parents[2] / "proofs"))
translate, Refusal = (
    import_module("tools.translate").translate,
    import_module("tools.subset").Refusal,
)

PRELUDE = """from fractions import Fraction
from typing import NamedTuple
class Pair(NamedTuple): n: int; table: dict[int, int]
ZERO = Fraction(0)
def pair(n: int) -> tuple[int, int]: return n, n
def same(n: int) -> int: return n
"""


def module(source):
    return translate({"m": (PRELUDE + source).encode()})["m"]


def function(body, result="int"):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return module(f"def f(n: int, x: Fraction, v: list[int], p: Pair) -> {result}:\n{lines}")


def test_the_whole_kernel_is_within_the_subset():
    sources = {path.stem: path.read_bytes() for path in Path(kernel.__file__).parent.glob("*.py")}
    gallina = translate(sources)
    for name, source in sources.items():
        assert gallina[name].count(": Py.result") == source.count(b"\ndef ")
    assert "Definition gauss_jordan" in gallina["linear"]


def test_an_index_may_raise_and_no_local_captures_a_name():
    gallina = function("o = v[n]\nreturn o")
    assert "_1 <- Py.item v' n' ;;\nlet o' := _1 in\nPy.Ok o'." in gallina


def test_what_follows_an_if_runs_on_both_paths():
    gallina = function("if n < 0:\n    n = 0\nreturn n")
    assert "if (n' < 0%py)%R then (let n' := 0%py in\nPy.Ok n') else\nPy.Ok n'." in gallina


@pytest.mark.parametrize(
    "source",
    [
        "import math",
        "from math import sqrt",
        "from math import floor as isqrt",
        "from .linear import dot",
        "from exact_linucb.kernel.linear import *",
        "from exact_linucb.reals.real import Real",
        "from exact_linucb.kernel.linear import ZERO",
        "print(1)",
        "if ZERO: pass",
        "class C: pass",
        "class Child(Pair): m: int",
        "class Other(NamedTuple): m: int = 0",
        "class Other(NamedTuple): m: int; m: int",
        "class Other(NamedTuple):\n  def __eq__(self, other): return True",
        "@same\nclass Other(NamedTuple): m: int",
        "class Pair(NamedTuple): m: int",
        "TABLE = [1]",
        "LATE = same(1)",
        "ZERO = Fraction(1)",
        "HALF = Fraction(1, 2)",
        "HALF = Fraction(0.5)",
        "same = pair",
        "Fraction.__add__ = same",
        "Names = list[str]",
        "def same(n: int) -> int: return 0",
        "def len(n: int) -> int: return n",
        "@same\ndef f(n: int) -> int: return n",
        "async def f(n: int) -> int: return n",
        "def f(n) -> int: return n",
        "def f(n: int): return n",
        "def f(n: float) -> int: return 0",
        "def f(n: int = 1) -> int: return n",
        "def f(n: int, *more: int) -> int: return n",
        "def f(n: int, *, m: int) -> int: return n",
        "def f(ZERO: int) -> int: return ZERO",
        "def f(t: dict[Fraction, int]) -> int: return 0",
        "def f(n: int) -> int: return g(n)\ndef g(n: int) -> int: return f(n)",
        "def f(n: int) -> int: return f(n)",
    ],
)
def test_a_module_level_statement_is_refused(source):
    with pytest.raises(Refusal, match=r"m\.py, line [78]: outside the subset"):
        module(source)


@pytest.mark.parametrize(
    "body",
    [
        # Names that would hide another, or are not bound
        "ZERO = x\nreturn n",
        "same = n\nreturn n",
        "range = n\nreturn n",
        "é = n\nreturn n",
        "return len([n for ZERO in range(n)])",
        "return m",
        "for i in range(n):\n    n = n + i\nreturn i",
        "for i in range(n):\n    m = i\n    n = m\nreturn m",
        "for n in range(n):\n    x = x\nreturn n",
        "global ZERO\nreturn n",
        # Mutation
        "v[0] = n\nreturn n",
        "v += v\nreturn n",
        "v.append(n)\nreturn n",
        "del v\nreturn n",
        # Control flow
        "n = n + 1",
        "return",
        "return None",
        "return n\nreturn n",
        "if n < 0:\n    m = 0\nreturn m",
        "if n < 0:\n    return 0\nelse:\n    return n",
        "while n < 0:\n    n = n + 1\nreturn n",
        "for i in v:\n    n = x\nreturn 0",
        "for i in p.table:\n    n = n + i\nreturn n",
        "for i in range(0, n, 2):\n    n = n + i\nreturn n",
        "for i in range(n):\n    n = i\n    break\nreturn n",
        "for i in range(n):\n    n = i\n    return n\nreturn n",
        "for i in range(n):\n    n = i\nelse:\n    n = 0\nreturn n",
        "try:\n    return v[n]\nexcept IndexError:\n    return 0",
        "assert n > 0\nreturn n",
        "yield n",
        # Floats, and division that could give one
        "return 0.5",
        "return n / n",
        "return x / x",
        "return float(x)",
        # Tuples, which Coq would add up
        "return (n, n) + (n, n)",
        "return pair(n) + pair(n)",
        "return same(pair(n))",
        "n, n = pair(n)\nreturn n",
        # Mixed types, and operators that mean something else on a type
        "return True",
        "return (n < 0) + (n < 0)",
        "y = x + n\nreturn n",
        "return n ** n",
        "y = Fraction(n) / n\nreturn n",
        "return x // x",
        "return len(v * 2)",
        "return 1 if v < v else 0",
        "return len(max(v, v))",
        "return v[x]",
        "return (p + p).n",
        "return p[0]",
        "return len(p)",
        "return 1 if p == p else 0",
        "return 1 if n in p else 0",
        "return n or 1",
        "return n if n is None else 0",
        "return p.count",
        "return Pair(n).n",
        "return Pair(n=n, table={}).n",
        # Iterators, which are used up
        "z = zip(v, v)\nreturn n",
        "return len(map(abs, v))",
        "g = (i for i in v)\nreturn n",
        # Other expressions
        "return n % 2",
        "return n if n else 0",
        "return n if 0 < n < 2 else 0",
        "return (m := n)",
        "return len(v[1:])",
        "return len(v[:n:2])",
        "return x.numerator",
        "return floor(x)",
        "return same(n=n)",
        "return same(*v)",
        "return (lambda: n)()",
        "return len([i for i in range(n) for j in range(n)])",
        "return sum(map(mul, v, v))",
        "t = {k + 1: y for k, y in p.table.items()}\nreturn n",
    ],
)
def test_a_function_body_is_refused(body):
    with pytest.raises(Refusal, match="outside the subset"):
        function(body)


@pytest.mark.parametrize("name", ["__init__", "Py"])
def test_code_is_refused_in_a_module_of_this_name(name):
    with pytest.raises(Refusal, match="lower-case"):
        translate({name: PRELUDE.encode()})


def test_the_source_is_read_as_python_reads_it():
    hidden = b"# coding: utf-7\n# +AAo-print(1)\n"  # decodes to a line break, and then a call
    with pytest.raises(Refusal, match="print"):
        translate({"m": hidden})
