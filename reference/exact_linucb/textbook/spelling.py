"""The ways to type one formula (Unicode, LaTeX, NumPy, MATLAB), brought to that of notation.py."""

import re
import unicodedata

from exact_linucb import limits
from exact_linucb.errors import InputError

GREEK = {
    "\N{GREEK SMALL LETTER ALPHA}": "alpha",
    "\N{GREEK SMALL LETTER BETA}": "beta",
    "\N{GREEK SMALL LETTER DELTA}": "delta",
    "\N{GREEK SMALL LETTER THETA}": "theta",
    "\N{GREEK SMALL LETTER LAMDA}": "lambda",
    "\N{GREEK SMALL LETTER RHO}": "rho",
    "\N{GREEK SMALL LETTER SIGMA}": "sigma",
}
_SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{MIDDLE DOT}": "*",
    "\N{DOT OPERATOR}": "*",
    "@": "*",
    "\N{DIVISION SIGN}": "/",
    "\N{SQUARE ROOT}": "sqrt",
    "\N{SUPERSCRIPT TWO}": "^2",
    "\N{SUPERSCRIPT MINUS}\N{SUPERSCRIPT ONE}": "^-1",
    "\N{MATHEMATICAL LEFT ANGLE BRACKET}": "(",
    "\N{MATHEMATICAL RIGHT ANGLE BRACKET}": ")",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "",
    "**": "^",
    "&": ",",
    "\\\\": ";",
    r"\cdot": "*",
    r"\times": "*",
    "{": "(",
    "}": ")",
    **GREEK,
}
# Patterns and their replacements, in the order in which they apply.
_REWRITES = {
    r"\\begin\{(?:[pb]matrix\}|array\}\{[lcr]*\})": "(",
    r"(?:\\\\\s*)?\\end\{(?:[pb]matrix|array)\}": ")",
    r"(?<=\\\\)\[[0-9]+pt\]": "",
    r"\\left|\\right|\\hat|(?<!\\)\\[,;! ]": " ",
    r"\\text\{(\w+)\}": r" \1 ",
    r"\\[dt]frac": r"\\frac",
    r"\\frac([0-9])([0-9])": r"\\frac{\1}{\2}",
    r"\b(?:np\.|numpy\.|math\.)(?:linalg\.)?(?:array)?|\barray(?=\()": "",
    # A transpose, in all its spellings.
    r"\^(?:[tT]|\\top|[({](?:[tT]|\\top)[)}])|\.T\b|[\u1d40\u2019\u2032]": "'",
    r"\b([Dm])(?:_([02])|_\{([02])\})": r"\1\2\3",
    # A subscript that says which round or arm is meant, as in V_t and x_{t,a}.
    r"_(?:[^\W\d]|\{[^\W\d][^{}]*\})(?![^\W\d])": " ",
    r"(?<=[^0-9.\s]) ?\. ?(?=[^0-9.\s])": "*",  # the dot of an inner product
}
_VULGAR = r"[\u00bc-\u00be\u2150-\u215e]"  # a fraction as one character
_EQUALS = re.compile(r"[=~\N{ALMOST EQUAL TO}]|\\approx|\bapprox(?:imately\b|\.|\b)|\babout\b")
_APPROXIMATION = re.compile(r" ?\( ?([=~\N{ALMOST EQUAL TO}] ?-?[0-9.]+) ?\)$")  # 1/3 (~0.333)
_PRECISION = re.compile(r" ?\((?:to )?[0-9]+ ?(?:d\.? ?p\.?|(?:decimal )?places|decimals)\)$")
_ENTRY_GAP = r"(?<=[0-9.])\s+(?=[-+]?[0-9.])"


def sides(text: str) -> list[str]:
    """The sides of a chain, such as `bonus = sqrt(2)/4 ~ 0.354`."""
    limits.check("the length of a formula", len(text), limits.ANSWER_CHARACTERS)
    chain = _APPROXIMATION.sub(r" \1", _PRECISION.sub("", text.strip()))
    parts = [side for part in _EQUALS.split(chain) if (side := part.strip(" \t\n$"))]
    limits.check("the number of sides of a chain", len(parts), limits.ANSWER_SIDES)
    return parts or [text]


def plain(text: str, depth: int) -> str:
    """A formula as notation.py reads it. `depth` is 0 for a number, 1 for a vector, 2 a matrix."""
    text = re.sub(r"[^\S\n]+", " ", text.strip().strip("$").strip())
    if re.search(r"\.\.\.|\N{HORIZONTAL ELLIPSIS}", text):
        raise InputError("dots leave the digits open: write a rounded decimal or a closed form")
    if re.search(rf"[0-9] ?{_VULGAR}", text):
        raise InputError("a mixed number can be read as a product: write it as in 1 + 1/2")
    text = re.sub(r"(?:(\.[0-9]+|[)\]])\.|[,;])$", r"\1", text)  # the end of a sentence
    text = re.sub(_VULGAR, _bracketed, text)
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    for sign, replacement in _SIGNS.items():
        text = text.replace(sign, replacement)
    text = _list(text) if depth else _number(text)
    # Spaces part the entries of any list in square brackets that has no commas.
    return re.sub(r"\[[^\[\],]*\]", lambda row: re.sub(_ENTRY_GAP, ",", row[0]), text).strip()


def _bracketed(fraction: re.Match[str]) -> str:
    return f"({unicodedata.normalize('NFKC', fraction[0])})".replace("\N{FRACTION SLASH}", "/")


def _number(text: str) -> str:
    if power := re.fullmatch(r"([-+]?[0-9.]+) ?\* ?10\^(?:(-?[0-9]+)|\((-?[0-9]+)\))", text):
        return f"{power[1]}e{power[2] or power[3]}"  # still a decimal, and so judged as rounded
    if re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", text):
        options = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise InputError(f"the comma in {text} can be read in two ways: write {options}")
    return text.replace(",", ".") if re.fullmatch(r"[-+]?[0-9]+,[0-9]+", text) else text


def _list(text: str) -> str:
    if not re.search(r"[;\[(]", text):
        text = ";".join(filter(str.strip, text.splitlines()))
    if "," not in text:  # spaces part the entries, as in [1 -2; 3 4]
        text = re.sub(_ENTRY_GAP, ",", text)
    if ";" not in text:  # rows that only stand one below the other
        text = re.sub(r"(?<=\])\s*(?=\[(?!\[))", ",", text)
    return re.sub(r"[,;]\s*(?=\])", "", text)
