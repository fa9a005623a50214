"""Without --features, which columns are features. An id or a time must not quietly become one."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from exact_linucb.errors import InputError, quoted

_BOOKKEEPING = re.compile(
    r"|unnamed: \d+|index|idx|row|round|ts|date|datetime|.*_at"
    r"|(.*_)?(id|u?uid|timestamp)|(user|session|request|event|item)id"
)
_DOUBTFUL = re.compile(
    r"t|step|trial|iteration|action|arm|user|customer|session|item|seed|alpha|lambda|created"
    r"|(.*_)?(time|ts|epoch|unix|version|propensity|probability|regret|reward|score|forced)"
    r"|(reward|ucb|latency)(_.*)?"
)
_NUMBERED = re.compile(r"(x|f|feat|feature|ctx|context|)_?\d+")
_CONSTANT = re.compile(r"bias|intercept|const|constant|ones?")
# Wider than what is read: "1.5 kg" and "yes" deserve an error, and a date or a word does not.
_MEANT_AS_A_NUMBER = re.compile(
    r"\W*(\d[\d.,' /]*(e[+-]?\d+)?\D{0,5}|0x.*|true|false|yes|no|[yntf]|na|nan|inf)|\[.*",
    re.IGNORECASE,
)
_RISING_VALUES = 8


def features_among(columns: Mapping[str, Sequence[Any]]) -> list[str]:
    """From each column's plain name and first cells. One that may be either is an error."""
    texts = {key: [str(cell).strip() for cell in cells] for key, cells in columns.items()}
    kept = [key for key in texts if not _BOOKKEEPING.fullmatch(key) and not _is_words(texts[key])]
    are_numbered = sum(bool(_NUMBERED.fullmatch(key)) for key in kept) > 1
    for key in kept:
        is_odd_one = are_numbered and not _NUMBERED.fullmatch(key) and not _CONSTANT.fullmatch(key)
        if is_odd_one or _DOUBTFUL.fullmatch(key) or _only_rises(texts[key]):
            problem = "this column may be a feature or may be bookkeeping"
            fix = "name the feature columns with --features, or the others with --ignore"
            raise InputError(f"{problem}: {fix}", quoted(key))
    return kept


def _is_words(texts: list[str]) -> bool:
    return any(texts) and not any(map(_MEANT_AS_A_NUMBER.fullmatch, texts))


def _only_rises(texts: list[str]) -> bool:
    try:
        numbers = [float(text.replace(",", ".")) for text in texts]
    except ValueError:
        return False
    return len({*numbers}) >= _RISING_VALUES and all(x <= y for x, y in pairwise(numbers))
