"""Running vectors against a port."""

from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import get_args

from exact_linucb import limits
from exact_linucb.conformance.case import Case, Tier
from exact_linucb.conformance.dialogue import Attempt, attempt
from exact_linucb.conformance.fitting import fitted
from exact_linucb.conformance.golden.store import load
from exact_linucb.conformance.outcome import Conformance
from exact_linucb.conformance.protocol import Port
from exact_linucb.conformance.terms import Terms
from exact_linucb.errors import InputError, quoted
from exact_linucb.files import PathLike, read_text

TIERS = get_args(Tier)
# Each break costs a restart. A port that has passed a case gets more: its adapter can work.
_MOST_BROKEN, _MOST_BROKEN_AFTER_A_PASS = 3, 12


def cases_for(terms: Terms, path: PathLike | None = None) -> list[Case]:
    """The golden vectors, or those at this path, fitted to the port's fixed settings."""
    return fitted(load(path), terms) if terms.fixed else load(path)


def selected(
    cases: Iterable[Case],
    tier: str = "default",
    patterns: Collection[str] = (),
    algorithms: Collection[str] = (),
    float32: bool = False,
) -> list[Case]:
    """The cases of this tier and the ones before it. A pattern matches any part of an id."""
    if tier not in TIERS:
        raise InputError(f"{quoted(tier)} is not one of {', '.join(TIERS)}", "tier")
    chosen = [
        case
        for case in cases
        if TIERS.index(case.tier) <= TIERS.index(tier)
        and (not algorithms or case.settings["algorithm"] in algorithms)
        and (case.float32 or not float32)
    ]
    for pattern in patterns or ["*"]:
        if not any(fnmatchcase(case.id, f"*{pattern}*") for case in chosen):
            problem = f"no case up to the {tier} tier matches {quoted(pattern)}"
            raise InputError(f"{problem}: `exact-linucb vectors` lists them")
    return [x for x in chosen if any(fnmatchcase(x.id, f"*{p}*") for p in patterns or ["*"])]


def read_skips(path: PathLike) -> list[str]:
    """An id or a pattern on each line. A comment starts with #."""
    lines = read_text(path, limits.SKIP_LIST_BYTES).splitlines()
    entries = [line.partition("#")[0].strip() for line in lines]
    return [entry for entry in entries if entry]


def check(
    port: Port,
    cases: Sequence[Case],
    terms: Terms,
    skips: Collection[str] = (),
    all_cases: Collection[Case] = (),
    progress: Callable[[int], None] | None = None,
) -> Conformance:
    """Run the cases. A skipped case is still run: an entry that excuses no failure is stale.

    `all_cases` is the set that the cases were selected from. An entry for one of those may stay.
    """
    outcome, broken, stopped = Conformance(), 0, False
    for done, case in enumerate(cases):
        if progress:
            progress(done)
        trial = Attempt(case, "unrun") if stopped else attempt(port, case, terms)
        if trial.status in ("failed", "broken") and any(fnmatchcase(case.id, x) for x in skips):
            trial.status = "skipped"
        elif trial.error:
            broken += 1
            most = _MOST_BROKEN_AFTER_A_PASS if outcome.having("passed") else _MOST_BROKEN
            stopped = broken >= most or trial.timed_out
        outcome.trials.append(trial)
    outcome.evidence = outcome.trials
    statuses = {case.id: "unrun" for case in all_cases}
    statuses |= {trial.case.id: trial.status for trial in outcome.trials}
    excused = [id for id, status in statuses.items() if status in ("skipped", "unrun")]
    outcome.stale = [entry for entry in skips if not any(fnmatchcase(id, entry) for id in excused)]
    return outcome
