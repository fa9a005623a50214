"""The logs that get no verdict, because one would mislead."""

import shlex

from exact_linucb.auditing.notes import MOST_ERROR
from exact_linucb.auditing.refining import still_open
from exact_linucb.auditing.report import Report
from exact_linucb.errors import InputError, counted, quoted
from exact_linucb.events.rewards import Rewards
from exact_linucb.logs.columns import folded
from exact_linucb.logs.log import Log
from exact_linucb.logs.names import perhaps_reward

_FEW_REWARDS = 9  # so many may all be for the decisions of an earlier log
_MOST_BACKWARDS = 0.25  # of a column's steps; below this, several servers' clocks may explain it


def refuse_if_unclear(report: Report, rewards: Rewards, allow_large_errors: bool) -> None:
    """Raise an InputError that says why, and what to do."""
    settings = report.settings

    # A round that the judge could not settle stands in the way of a pass, but not of a fail.
    if report.first_open is not None and not report.findings:
        raise still_open(report.first_open)

    # Nothing was checked.
    if not report.findings and not any(report.checked.values()):
        why = f"; not checked: {'; '.join(report.unchecked[1:])}" if report.rounds else ""
        raise InputError(f"there is nothing to judge{why}")

    # The rewards may be there, under another name.
    if report.rounds > 1 and not rewards.updates and (name := perhaps_reward(report.ignored)):
        raise InputError("no line has a reward: is this field meant to be `reward`?", quoted(name))

    # A blank reward may mean "no click" or "not known", and the wrong reading inverts the verdict.
    blank = rewards.ambiguous_blank() if settings.missing_reward is None else None
    if blank is not None and blank < report.last_judged:
        raise InputError(
            f"round {blank:,} has no reward, and all the rewards that there are are equal, as in a"
            " log of clicks. If a blank means no click, and the system learned from it, give"
            " --missing-reward 0. If it did not learn from it, give --missing-reward skip",
            "missing_reward",
        )

    # The tolerance is so wide beside the bonus that it would excuse a port that does not explore.
    error = report.large_error
    if error and not report.findings and settings.tolerance is None and not allow_large_errors:
        origin = report.origins[error.round]
        raise InputError(
            f"no verdict: nothing is past the tolerance, but in round {error.round:,} the chosen"
            f" option's value is off by about {error.share:.2g} times its bonus (or the standard"
            f" error of its prediction, if that is more). Past {MOST_ERROR}, rounding in"
            f" {settings.arithmetic} cannot be told from a fault. Centre the rewards and features,"
            " or compute in more precision; or state the error that you accept with --tolerance",
            line=error.line,
        ).at(source=origin.name, unit=origin.unit)


def refuse_if_misread(report: Report, log: Log, late_rewards: int) -> None:
    """A failure is no verdict if it may well be due to how the tables were read."""
    if not report.findings:
        return

    # The rows may not be in the order played.
    if found := log.disorder():
        name, share = found
        how = "run backwards" if share == 1 else "are not in order"
        problem = f"the times {how}. Give --time {shlex.quote(name)} to put the rows in their order"
        if share > _MOST_BACKWARDS:
            problem += f", or --ignore {shlex.quote(name)} if they were played as they stand"
            raise InputError(problem, quoted(name))
        report.notes.append(f"in {quoted(name)}, {problem}")

    # The two tables may write their ids in different ways.
    if log.names.rewards_are_apart and report.skipped.get("no decision", 0) == late_rewards:
        problem = f"of {counted(late_rewards, 'reward')}, none has the id of a decision"
        if late_rewards > _FEW_REWARDS:
            raise InputError(f"{problem}: are these the right files and columns?", "--rewards")
        report.notes.append(problem)

    groups = {folded(share.name): share.name for share in report.impact.by_group}
    if alike := [x.name for x in report.impact.by_group if groups[folded(x.name)] != x.name]:
        pair = f"{quoted(alike[0])} and {quoted(groups[folded(alike[0])])}"
        report.notes.append(f"{pair} were taken for two groups")

    # The order of the arms was taken from the scores, and only ties depend on it.
    is_assumed = {"arms", "ties"} <= {*report.settings.assumed}
    if is_assumed and {x.kind for x in report.findings} == {"tie-rule"}:
        first = report.findings[0]
        raise InputError(
            f"in round {first.round:,} a tie went to {quoted(first.logged)} and not to"
            f" {quoted(first.exact)}, and nothing else is wrong. The order of the arms was only"
            " taken from the scores: give the system's order with --arms, or its rule with --ties",
            "arms",
        )
