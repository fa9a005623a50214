"""Which LinUCB this is: what decides the events that a log or a policy gives rise to."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from exact_linucb import limits
from exact_linucb.errors import InputError, quoted
from exact_linucb.reals.arrays import exact_scalar
from exact_linucb.reals.reading import Number, whole_number

Algorithm = Literal["disjoint", "hybrid", "self-normalized", "shared"]
DiscountModels = Literal["all", "updated"]
Batch = int | Literal["manual"]

WITH_ARMS = ("disjoint", "hybrid")
# What a policy's constructor and a log's first line both take, besides an algorithm's own.
VARIANT_SETTINGS = (
    "intercept",
    "batch",
    "discount",
    "discount_models",
    "discount_lambda",
    "window",
)


@dataclass(frozen=True)
class Variant:
    """`dimension` is that of a context or action as it is given, without the intercept."""

    algorithm: Algorithm
    dimension: int
    shared_dimension: int = 0
    intercept: bool = False
    batch: Batch = 1
    discount: Fraction = Fraction(1)
    discount_models: DiscountModels = "all"
    discount_lambda: bool = False
    window: int | None = None

    def __post_init__(self) -> None:
        if self.discount != 1:
            is_single = self.discount_models == "updated"
            self.check_event("discount", is_single, self.discount_lambda, "discount")

    def model_dimension(self, arms: int) -> int:
        """The length of the vectors that a model learns from."""
        own = self.dimension + self.intercept
        return self.shared_dimension + arms * own if self.algorithm == "hybrid" else own

    def check_size(self, arms: int) -> None:
        """Refuse a model whose dimension is past the limit."""
        what = "the dimension"
        if self.algorithm == "hybrid":
            what = "the dimension of a hybrid model, shared_dimension + arms x dimension,"
        limits.check(what, self.model_dimension(arms), limits.DIMENSION)

    def check_event(
        self, event: str, is_single: bool, with_lambda: bool = False, field: str = "event"
    ) -> None:
        """Refuse a discount, restore, reset or remove that would have no meaning here."""
        if self.window is not None and event != "remove":
            raise InputError(f"a window cannot be combined with a {event}", field)
        if self.algorithm == "self-normalized" and with_lambda:
            raise InputError("self-normalized cannot be combined with a discount of lambda", field)
        if self.algorithm == "hybrid" and is_single:
            problem = f"hybrid cannot be combined with a {event} of single arms"
            raise InputError(f"{problem}: they share one model", field)


def checked_variant_setting(name: str, value: Number) -> object:
    """One of VARIANT_SETTINGS as a user gave it, checked."""
    word = value.strip().lower() if isinstance(value, str) else None
    if name in ("intercept", "discount_lambda"):
        return checked_flag(value, name)
    if name == "discount":
        return checked_discount(value, name)
    if name == "discount_models":
        if word not in ("all", "updated"):
            raise InputError(f"{quoted(value)} is not one of all, updated", name)
        return word
    if name == "batch" and word == "manual":
        return word
    if name == "window" and value is None:
        return None
    return whole_number(value, name, 1, limits.WAITING_UPDATES)


def checked_flag(value: object, field: str) -> bool:
    """true or false, as JSON, Python or a command line writes it."""
    word = str(value).strip().lower()
    if word not in ("true", "false", "1", "0"):
        raise InputError(f"must be true or false, not {quoted(value)}", field)
    return word in ("true", "1")


def checked_discount(value: Number, field: str) -> Fraction:
    """A discount factor."""
    factor = Fraction(exact_scalar(value, field))
    if isinstance(value, bool) or not 0 < factor <= 1:
        raise InputError("must be above 0 and at most 1", field)
    return factor
