"""Other names for what changes the arithmetic. To ignore one would give a wrong verdict."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress

from exact_linucb.errors import InputError, quoted
from exact_linucb.reals.reading import rational

_DISCOUNT = (
    r"gamma|(.*_)?(forget(ting)?|decay|discount(ing)?|fading)(_(factor|rate|gamma|lambda))?"
    r"|(.*_)?half_?life"
)
_WINDOW = r"(sliding_)?window(_?(size|length|len))?"
_BATCH = (
    r"(mini_?|update_)?batch(_?size)?"
    r"|(update|refit|refresh|retrain)_(every|interval|period|freq(uency)?)"
)
_INTERCEPT = r"(fit|add|use|with|has|include)_(intercept|bias|constant)|bias"
_STATE = (
    r"(init(ial)?_|prior_|start_)?(v|a|w|b|theta|a_?inv|v_?inv|cov(ariance)?|precision|mean)_?0?"
    r"|prior|state|checkpoint|warm_start"
)
_REGULARIZER = (
    r"l2(_reg(ularization)?)?|ridge|reg(_?lambda)?|lambda_reg"
    r"|(regulari[sz](ation|er)|tikhonov)(_weight)?"
)
_OFFSETS = r"costs?|offsets?"


def _number_other_than(*neutral: int) -> Callable[[object], bool]:
    def matters(value: object) -> bool:
        with suppress(InputError):
            return not isinstance(value, bool) and rational(value) not in neutral
        return False

    return matters


def _is_on(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1")


def _holds_numbers(value: object) -> bool:
    """Whether it is a list or table with a number other than 0 somewhere in it."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if hasattr(value, "tolist"):
        value = value.tolist()
    if not isinstance(value, list | tuple):
        return False
    return any(_holds_numbers(x) or _number_other_than(0)(x) for x in value)


_MEANINGS: list[tuple[str, Callable[[object], bool], str]] = [
    (_DISCOUNT, _number_other_than(0, 1), "a discount: give its factor as `discount`"),
    (_WINDOW, _number_other_than(0, -1), "a window: give its length as `window`"),
    (_BATCH, _number_other_than(0, 1), "a batch of updates: give its size as `batch`"),
    (_INTERCEPT, _is_on, "an intercept: give `intercept: true`"),
    (_REGULARIZER, _number_other_than(1), "the regularizer: give it as `lambda`"),
    (_OFFSETS, _holds_numbers, "something added to the scores: give each round its `offsets`"),
    (_STATE, _holds_numbers, "a starting state: give it with --state, or in a `restore` event"),
]


def refuse_foreign_settings(unknown: Mapping[str, object]) -> None:
    """Refuse an unknown setting that would change the scores, and name the right one."""
    for name, value in unknown.items():
        words = re.sub(r"[ -]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).strip().lower())
        for pattern, matters, meaning in _MEANINGS:
            if re.fullmatch(pattern, words) and matters(value):
                problem = f"this is no setting, but it looks like {meaning}"
                raise InputError(f"{problem}. If it is not, --ignore {name}", quoted(name))
