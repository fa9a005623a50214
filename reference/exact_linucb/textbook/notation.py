"""Numbers, vectors and matrices as people write them. The text is parsed, and never run.

list    = row {";" row}                 row   = sum {"," sum}
sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed | power}
signed  = {"+" | "-"} power             power = atom {"'"} ["^" signed]
atom    = number | symbol | "(" list ")" | "[" list "]" | function power | "frac" atom atom
"""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import NamedTuple

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.reals.reading import parse
from exact_linucb.textbook import algebra, spelling, values
from exact_linucb.textbook.algebra import Calculator, Entry, Exact, Written

NUMBER, VECTOR, MATRIX = 0, 1, 2  # what a formula is expected to give: how deep its lists go

_FUNCTIONS = ("sqrt", "ln", "log", "max", "det", "inv", "diag")
_TOKEN = re.compile(
    r"""(?P<space>\s*)(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | \\?(?P<word>(?i:sqrt|ln|log(?![0-9_])|max|det|inv|diag|frac))
      | \\?(?P<name>(?i:alpha|lambda|delta|m2|noise|sigma|theta|rho|beta|predicted|variance|bonus
                      |score|offset))(?![0-9_])
      | (?P<letter>D0|[AabDdIiVWx])(?![0-9_])
      | (?P<sign>[-+*/^,;'()\[\]])
      | (?P<other>\w+|\S)
    )""",
    re.VERBOSE,
)
_CLOSERS = {"(": ")", "[": "]"}


class Symbol(NamedTuple):
    """What a name stands for. A formula that names a `step` is working, and not yet an answer."""

    value: Callable[[], Exact]
    step: bool = False


class Formula(NamedTuple):
    """`is_working` if it names a step, or leaves arithmetic on vectors and matrices to be done."""

    value: Written
    is_working: bool = False


class UnknownWordError(InputError):
    """A formula holds a word or sign that has no meaning here."""


def read(text: str, shape: int) -> Written:
    """The value of a formula without symbols. `shape` is NUMBER, VECTOR or MATRIX."""
    return read_formula(text, shape, {}).value


def read_formula(text: str, shape: int, symbols: Mapping[str, Symbol]) -> Formula:
    limits.check("the length of a formula", len(text), limits.ANSWER_CHARACTERS)
    return _Parser(spelling.plain(text, shape), shape, symbols).whole()


class _Token(NamedTuple):
    text: str
    follows_space: bool


def _tokens(text: str, symbols: Mapping[str, Symbol]) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(text):
        symbol = match["letter"] or (match["name"] or "").lower()
        if match["other"] or (symbol and symbol not in symbols):
            start = match.end("space")
            while start and text[start - 1].isalpha():
                start -= 1
            word = re.match(r"\\?\w+|\S", text[start:])
            raise UnknownWordError(
                f"cannot read {quoted(word and word[0])}: write numbers with + - * / ^, brackets, "
                "sqrt and ln, as in 1/2 + sqrt(2)/4"
            )
        token = symbol or match["number"] or match["sign"] or match["word"].lower()
        tokens.append(_Token(token, bool(match["space"])))
    functions = sum(token.text in _FUNCTIONS for token in tokens)
    limits.check("the number of roots and logarithms", functions, limits.ANSWER_FUNCTIONS)
    return tokens


class _Parser:
    def __init__(self, text: str, shape: int, symbols: Mapping[str, Symbol]) -> None:
        self._symbols = symbols
        self._tokens = _tokens(text, symbols)
        self._at = 0
        self._nesting = 0
        self._calculator = Calculator(wants_matrix=shape == MATRIX)
        self._names_step = False

    @property
    def _next(self) -> str:
        """The next token, or nothing at the end."""
        return self._tokens[self._at].text if self._at < len(self._tokens) else ""

    def _take(self, *tokens: str) -> str | None:
        if (token := self._next) not in tokens:
            return None
        self._at += 1
        return token

    def _expected(self, what: str) -> InputError:
        return InputError(f"expected {what}, not {quoted(self._next) if self._next else 'the end'}")

    def whole(self) -> Formula:
        x = self._list(in_square_brackets=False)
        if self._next:
            raise self._expected("an operator or the end")
        return Formula(x, self._names_step or self._calculator.did_working)

    def _list(self, in_square_brackets: bool) -> Written:
        rows = [[self._sum()]]
        while separator := self._take(",", ";"):
            if separator == ";":
                rows.append([])
            rows[-1].append(self._sum())
        if len(rows) > 1:
            return [row[0] if len(row) == 1 and isinstance(row[0], list) else row for row in rows]
        return rows[0] if in_square_brackets or len(rows[0]) > 1 else rows[0][0]

    def _sum(self) -> Written:
        x = self._product()
        while self._next in ("+", "-"):
            x = self._calculator.add(x, self._product())
        return x

    def _product(self) -> Written:
        x, divided = self._signed(), False
        while True:
            if self._take("*"):
                x, divided = self._calculator.multiply(x, self._signed()), False
            elif self._take("/"):
                x, divided = self._calculator.divide(x, self._signed()), True
            elif self._next in _CLOSERS or self._next[:1].isalpha():
                touches = not self._tokens[self._at].follows_space
                y = self._power()
                if divided and touches and isinstance(y, Entry):
                    raise InputError("a/bc can be read in two ways: write a/(bc) or (a/b)c")
                x = self._calculator.multiply(x, y)
            else:
                return x

    def _signed(self) -> Written:
        negated = False
        while sign := self._take("+", "-"):
            negated ^= sign == "-"
        return algebra.negative(self._power()) if negated else self._power()

    def _power(self) -> Written:
        self._nesting += 1
        limits.check("the nesting of a formula", self._nesting, limits.ANSWER_NESTING)
        x = self._atom()
        if self._take("'"):
            x = algebra.transpose(x)
        if self._take("^"):
            x = self._calculator.power(x, self._signed())
        self._nesting -= 1
        return x

    def _atom(self) -> Written:
        if opener := self._take(*_CLOSERS):
            x = self._list(in_square_brackets=opener == "[")
            if not self._take(_CLOSERS[opener]):
                raise self._expected(repr(_CLOSERS[opener]))
            return x
        if function := self._take(*_FUNCTIONS):
            return self._call(function)
        if self._take("frac"):
            return self._calculator.divide(self._group(), self._group())
        if name := self._take(*self._symbols):
            self._names_step |= self._symbols[name].step
            return algebra.written(self._symbols[name].value())
        if not (text := self._next) or text[0] not in ".0123456789":
            raise self._expected("a number")
        self._at += 1
        value, literal = values.of(parse(text)), Decimal(text)
        return Entry(value, literal, max(0, -int(literal.as_tuple().exponent)))

    def _call(self, function: str) -> Written:
        # ln(10)^2 squares the logarithm, and ln 10^2 squares the 10.
        bracketed = self._next == "("
        argument = self._atom() if bracketed else self._power()
        if function == "det":
            return self._calculator.determinant(argument)
        if function == "inv":
            return self._calculator.inverse(argument)
        if function == "diag":
            return algebra.diagonal(argument)
        if function == "max":
            if not isinstance(argument, list) or len(argument) != 2:
                raise algebra.ShapeError("max takes two numbers")
            self._calculator.did_working = True
            return algebra.apply(values.maximum, *argument)
        if function == "sqrt" and not bracketed and self._next in ("ln", "log"):
            raise InputError("it is not clear where the root ends: give it brackets")
        if isinstance(argument, list) and len(argument) == 1:
            raise InputError(f"{function} takes round brackets")  # sqrt[3]{8} is not sqrt(3) 8
        return algebra.apply(values.root if function == "sqrt" else values.logarithm, argument)

    def _group(self) -> Written:
        if self._next != "(":
            raise self._expected("a bracket")
        return self._atom()
