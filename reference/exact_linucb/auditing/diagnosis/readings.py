"""Looser ways to read a log: another tie rule, fewer digits, a narrower arithmetic.

A looser reading excuses any error that is small enough. So each needs a sign of its own in the
log, or one damaged value would be put down to it.
"""

import csv
import io
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product

import numpy as np

from exact_linucb.auditing.diagnosis import digits
from exact_linucb.auditing.diagnosis.candidate import Difference
from exact_linucb.auditing.diagnosis.editing import Edit, scored_options, with_numbers, with_options
from exact_linucb.auditing.diagnosis.search import Search
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.faults.choosing import TiesLast, TiesRandom
from exact_linucb.auditing.faults.fault import Fault
from exact_linucb.auditing.faults.numbers import Float32, RoundedValues
from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.reals.arrays import Array, Floats, approximate

Reading = list[Difference]
_MOST_INPUTS = 2**16
_EARLY = 8  # rounds


def logged_values(trials: Iterable[Trial], field: str | None = None) -> Floats:
    """The finite values that the samples report, in one field or in all."""
    columns = [x.values.logged[(x.values.fields == field) | (field is None)] for x in trials]
    values = np.concatenate(columns)
    return np.asarray(values[np.isfinite(values)])


def _setting(name: str, cause: str, repair: str, setting: str, value: object) -> Difference:
    flag = f"--{setting.replace('_', '-')} {value}"
    return Difference("setting", name, cause, repair, flag, {setting: value}, is_exact=True)


def _declared(fault: type[Fault]) -> Difference:
    """A variant of the catalogue that a setting can declare."""
    ((setting, value),) = fault.setting.items()
    return replace(_setting(fault.name, fault.cause, fault.fix, setting, value), kind="variant")


def _precision(places: int, significant: int | None) -> str:
    return counted(significant, "significant digit") if significant else counted(places, "place")


def _read_as(number_type: type[np.floating]) -> Edit:
    def convert(numbers: Array) -> Array:
        floats = approximate(numbers)
        rounded = floats.astype(number_type).astype(float)
        return np.where(np.isfinite(rounded), rounded, floats)

    return lambda log: (with_numbers(events, convert) for events in log)


ANY_TIES = _declared(TiesRandom)
FLOAT32 = replace(_declared(Float32), edits=[_read_as(np.float32)])
FLOAT32_BY_SIZE = replace(
    FLOAT32,
    cause="The port computes in float32, or its inputs match the log's only as closely.",
    repair="Keep the features, V, b and the scores in float64, and log all their digits.",
    note="Only the size of the errors points to float32: the values do not show it.",
)
FLOAT64 = replace(
    _setting(
        "float64",
        "The port computes in float64, not exactly.",
        "Compute with fractions.",
        "arithmetic",
        "float64",
    ),
    edits=[_read_as(np.float64)],
)
UNSCORED_ARMS = Difference(
    "setting",
    "unscored-arms",
    "Arms that have no score were not eligible, and the log does not say so.",
    "List the arms that could be chosen in each round under `eligible`.",
    edits=[lambda log: (with_options(events, scored_options(events)) for events in log)],
    is_exact=True,
)


class Readings:
    """The readings that the failing logs show signs of."""

    def __init__(self, search: Search) -> None:
        self._search, self._failing = search, search.failing
        self._declared = search.failing[0].settings

    @cached_property
    def _wrong_columns(self) -> list[Floats]:
        """The logged values of each field that has a wrong one."""
        tables = [trial.values for trial in self._failing]
        fields = {name for x in tables for name in x.fields[x.is_wrong].tolist()}
        return [logged_values(self._failing, name) for name in sorted(fields)]

    @cached_property
    def allows_float32(self) -> bool:
        """Whether the settings still have a meaning when they are read as float32."""
        try:
            for trial in self._failing:
                replace(trial.settings, arithmetic="float32").parameters()
        except InputError:
            return False
        return True

    @cached_property
    def shows_float32(self) -> bool:
        return self.allows_float32 and any(map(digits.are_float32, self._wrong_columns))

    @cached_property
    def value_roundings(self) -> dict[int, int | None]:
        if self.shows_float32 or not self._wrong_columns:
            return {}
        return digits.roundings(np.concatenate(self._wrong_columns))

    @cached_property
    def input_roundings(self) -> dict[int, int | None]:
        """Of the features and rewards. Those that look like float32 are left to that reading."""
        stretches = self._failing[0].sample.stretches
        inputs = [x.decisions.options.vectors for x in stretches] + [
            x.learns.rewards for x in stretches
        ]
        values = np.concatenate([x.ravel()[:_MOST_INPUTS] for x in inputs])
        if self._declared.arithmetic == "float32":  # back to the decimals that were written
            values = values[:_MOST_INPUTS].astype(np.float32).astype(str).astype(float)
        is_float32 = digits.are_shortest_float32(values)
        return {
            k: n for k, n in digits.roundings(values).items() if k > 0 and not (n and is_float32)
        }

    @cached_property
    def is_pervasive(self) -> bool:
        """Whether a quarter of the rounds with values have a wrong one, beginning early."""
        search = self._search
        is_early = any(
            x.run.with_values[: x.run.first_failure].sum() < _EARLY for x in self._failing
        )
        return is_early and 4 * search.count("wrong-value") >= search.count("with values") > 0

    @cached_property
    def tie_rules(self) -> list[Difference]:
        """The other rules, with `any` last."""
        if not self._search.count("tie-rule", "wrong-choice") or self._declared.ties == "any":
            return []
        cause = "Ties go to the first of the best options."
        first = _setting("ties-first", cause, "Follow the declared tie rule.", "ties", "first")
        return [first if self._declared.ties == "last" else _declared(TiesLast), ANY_TIES]

    @cached_property
    def _decimals(self) -> list[Difference]:
        places = min(self.value_roundings, default=0)
        if places <= 0:
            return []
        precision = _precision(places, self.value_roundings[places])
        cause = f"The reported values were rounded to {precision}."
        return [_setting(RoundedValues.name, cause, RoundedValues.fix, "decimals", places)]

    def shown(self) -> list[Reading]:
        """What the digits themselves show, or none of it; the tightest first."""
        arithmetics = (
            [FLOAT64] if any(x.settings.arithmetic == "exact" for x in self._failing) else []
        )
        if self.shows_float32 and any(x.settings.arithmetic != "float32" for x in self._failing):
            arithmetics.append(FLOAT32)
        pairs = product([None, *self._decimals], [None, *arithmetics])
        return [[x for x in pair if x] for pair in pairs]

    @cached_property
    def is_cut_alike(self) -> bool:
        """Whether one format, such as %g, has plainly cut both the values and the inputs."""
        return bool({*self.value_roundings.values()} & {*self.input_roundings.values()} - {None})

    @cached_property
    def may_be_float32(self) -> bool:
        """Although that is not declared, and the values do not show it."""
        is_hidden = self._declared.arithmetic != "float32" and not self.shows_float32
        return self._search.is_audit and self.is_pervasive and is_hidden and self.allows_float32

    def by_size(self) -> Iterator[Reading]:
        """Readings that only the size of the errors can speak for: see `resemblance.py`."""
        search, declared = self._search, self._declared
        # The cases of `check` are built to bring out small faults, which these would hide.
        if not search.is_audit:
            return
        is_cut_alike = self.is_cut_alike
        if self.may_be_float32 and not is_cut_alike:
            yield [FLOAT32_BY_SIZE, *self._decimals]
        if declared.input_decimals is None and (
            is_cut_alike or self.is_pervasive or not search.count("with values")
        ):
            for places in sorted(self.input_roundings, reverse=not is_cut_alike):
                precision = _precision(places, self.input_roundings[places])
                cause = f"The logged features and rewards were rounded to {precision}."
                repair = "Log the numbers that it computes with."
                yield [
                    _setting("rounded-inputs", cause, repair, "input_decimals", places),
                    *self._decimals,
                ]

    def with_ties(self, reading: Reading) -> list[Reading]:
        """A reading as it is, and then under each other tie rule."""
        return [reading, *([*reading, rule] for rule in self.tie_rules)]


def has_unscored_arms(trial: Trial) -> bool:
    """Whether some arms have no score, and many rounds have a choice to judge without them."""
    if not trial.settings.has_arms:
        return False
    before, after = [], []
    for events in trial.sample.stretches:
        before.append(events.decisions.options.counts)
        after.append(with_options(events, scored_options(events)).decisions.options.counts)
    left = np.concatenate(after)
    return bool((left < np.concatenate(before)).any() and (left > 1).mean() > 1 / 4)


def arm_order(trial: Trial) -> Difference | None:
    """An order of the arms in which the declared rule gives every tie to the logged choice."""
    arms = trial.settings.arms
    if not arms or trial.sample.settings.arms != tuple(map(str, arms)):
        return None
    sorter = TopologicalSorter[int]({k: [] for k in range(len(arms))})
    for round, reference in zip(trial.rounds, trial.reference, strict=True):
        scores, choice = reference.values.scores, round.choices[0]
        for k in np.flatnonzero(round.offered & (scores == scores[choice])).tolist():
            if k != choice and not round.is_forced:
                sorter.add(k, choice)
    try:
        order = [arms[k] for k in sorter.static_order()]
    except CycleError:
        return None
    order = order if trial.settings.ties == "first" else order[::-1]
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(order)
    flag = shlex.quote(row.getvalue()) if len(row.getvalue()) < 200 else "in that order"
    cause = f"The port lists the arms in another order, which settles ties: {quoted(order)}."
    return Difference(
        "setting", "arm-order", cause, "Keep the declared order.", f"--arms {flag}", {"arms": order}
    )
