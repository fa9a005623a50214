"""Options that several commands share."""

import csv
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])


def name_list(ctx: click.Context, param: click.Parameter, text: str | None) -> list[str] | None:
    """A list, written as a row of CSV so that a name may hold a comma."""
    if text is None:
        return None
    return [
        name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row
    ]


def together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _number(*names: str, help: str) -> Callable[[F], F]:
    """It stays text, so that it is read exactly."""
    return click.option(*names, metavar="NUMBER", help=help)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
literal = click.option(
    "--literal",
    is_flag=True,
    help="Solve by the row procedure, as the specification does. It is slow.",
)

settings = together(
    click.option(
        "--algorithm", metavar="NAME", help="disjoint, hybrid, self-normalized or shared."
    ),
    _number("--alpha", help="The width, unless it is the radius."),
    _number("--lambda", "lam", help="The regularizer.  [default: 1]"),
    _number("--delta", help="The failure probability of self-normalized."),
    _number("--m2", help="Its bound on the norm of the true parameter."),
    _number("--noise", help="Its scale of the noise.  [default: 1]"),
    _number("--L", "L", help="Refuse a feature vector that is longer than this."),
    click.option("--arms", metavar="A,B", callback=name_list, help="Every arm, in order."),
    click.option(
        "--intercept/--no-intercept", default=None, help="Append a constant 1 to each vector."
    ),
    click.option("--batch", metavar="N", help="Updates wait until N have gathered; or manual."),
    _number("--discount", help="Before each batch, multiply V - lambda I and b by this."),
    click.option(
        "--discount-models",
        "--discount_models",
        metavar="WHICH",
        help="all or updated.  [default: all]",
    ),
    click.option(
        "--discount-lambda/--no-discount-lambda", default=None, help="Discount lambda I too."
    ),
    click.option("--window", metavar="N", help="Only the last N updates count."),
    click.option(
        "--missing-reward",
        "--missing_reward",
        metavar="X",
        help="What a decision with no reward paid, or skip.",
    ),
    click.option("--ties", metavar="RULE", help="first, last or any.  [default: first]"),
    click.option("--arithmetic", metavar="NAME", help="Read numbers as exact, float64 or float32."),
)
allowances = together(
    _number("--decimals", help="The reported values were rounded to so many places."),
    _number(
        "--input-decimals",
        "--input_decimals",
        "input_decimals",
        help="So were the features and rewards.",
    ),
    _number("--tolerance", help="The cap on relative error.  [default: 1e-6; float32: 1e-3]"),
)
reading = together(
    click.option(
        "--features", metavar="X,Y", callback=name_list, help="A table's feature columns."
    ),
    click.option("--choice", metavar="COLUMN", help="Its column of choices."),
    click.option("--reward", metavar="COLUMN", help="Its column of rewards."),
    click.option("--ignore", metavar="X,Y", callback=name_list, help="Fields or columns to skip."),
    click.option("--encoding", metavar="NAME", help="The file's encoding.  [default: utf-8]"),
)


def _column(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, metavar="COLUMN", help=help)


def _file(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, metavar="FILE", help=help)


tables = together(
    _column("--score", "The chosen option's score."),
    click.option("--scores", metavar="NAME", help="All the scores, or the prefix of NAME_<arm>."),
    _column("--eligible", "The arms on offer."),
    _column("--forced", "Whether the choice was not the policy's."),
    _column("--weight", "The weight of the update."),
    _column("--shared", "For hybrid: each arm's shared features."),
    _column("--offsets", "What is added to each option's score."),
    _column("--round-alpha", "Each round's own alpha."),
    _column("--id", "The decision's id."),
    _column("--group", "Each value has models of its own."),
    _column("--time", "Put the events in the order of these times."),
    click.option("--time-unit", metavar="UNIT", help="Of times that are numbers: s, ms, us or ns."),
    click.option("--time-zone", metavar="ZONE", help="Of times that have none, such as UTC."),
    click.option(
        "--rewards", metavar="FILE", multiple=True, help="A table of rewards, joined by --id."
    ),
    _column("--reward-time", "The time of a reward.  [default: as --time]"),
    click.option("--wait", metavar="30m", help="A later reward is dropped, and counts as missing."),
    click.option("--retrain", metavar="1h", help="The models learn at each multiple of this."),
    _column("--trained-until", "Each decision sees the rewards from before this time."),
    _file("--state", "Start from a checkpoint, a snapshot or a saved state."),
    _file("--save-state", "Write the final state, for the next audit."),
    _file("--save-log", "Write the joined and ordered events as a log."),
)


def split_reading(options: dict[str, Any]) -> dict[str, Any]:
    """Take the `reading` options out of the others."""
    return {name: options.pop(name) for name in ("features", "choice", "reward", "encoding")}
