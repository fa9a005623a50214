"""Unknown names are ignored, unless they look like a slip for a known one."""

from collections.abc import Collection

from exact_linucb.errors import InputError, quoted

_SYNONYMS = {
    "lam": "lambda",
    "lambda_": "lambda",
    "l2_lambda": "lambda",
    "dtype": "arithmetic",
    "ucb": "scores",
    "ucbs": "scores",
    "pred": "predicted",
    "prediction": "predicted",
    "predictions": "predicted",
    "determinant": "det",
}
_OTHER_WORDS_FOR_REWARD = {"r", "y", "click", "clicked", "payoff", "outcome", "feedback", "label"}


def near_miss(name: str, known: Collection[str]) -> str | None:
    """The known name that this one was probably meant to be."""
    plain = _folded(name)
    if _SYNONYMS.get(plain) in known:
        return _SYNONYMS[plain]
    return next((word for word in known if _one_slip(plain, word.casefold())), None)


def _folded(name: str) -> str:
    return name.strip().casefold().replace("-", "_").replace(" ", "_")


def _one_slip(name: str, word: str) -> bool:
    if word in (name, f"{name}s") or name in (f"{word}s", f"{word}es"):
        return True
    if len(word) < 3 or abs(len(name) - len(word)) > 1:
        return False
    i = next((i for i, (x, y) in enumerate(zip(name, word, strict=False)) if x != y), len(word) - 1)
    x, y = name[i:], word[i:]
    swapped = x == y[1::-1] + y[2:]
    # One letter off a short word is usually another word: meta, beta.
    return swapped or (len(word) > 4 and (x[1:] in (y, y[1:]) or x == y[1:] or name[:-1] == word))


def perhaps_reward(ignored: Collection[str]) -> str | None:
    """An ignored field that may be the reward, in a log that has none."""
    return next((name for name in ignored if name.casefold() in _OTHER_WORDS_FOR_REWARD), None)


def unknown(
    names: Collection[str], known: Collection[str], quiet: Collection[str] = ()
) -> list[str]:
    """The names to ignore. A near miss is an error: what it holds would go unchecked.

    For a `quiet` name, only its other spellings and its plural are near misses: logs written before
    it was known may use words like it.
    """
    others = [name for name in names if name not in known]
    for name in others:
        word = near_miss(name, [x for x in known if x not in quiet])
        word = word or next((x for x in quiet if _folded(name) in (x, f"{x}s", x[:-1])), None)
        if word:
            raise InputError(
                f"unknown field; did you mean {word!r}? If not, --ignore it", quoted(name)
            )
    return others
