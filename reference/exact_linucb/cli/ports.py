"""What check and fuzz share: naming a port, declaring its terms, and ending."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, NoReturn, cast

import click

from exact_linucb.cli import options
from exact_linucb.cli.output import print_json, print_lines

if TYPE_CHECKING:
    from exact_linucb.conformance.outcome import Conformance
    from exact_linucb.conformance.protocol import Port
    from exact_linucb.conformance.terms import Declarations, Terms

algorithms = click.option(
    "--algorithm",
    "algorithms",
    type=click.Choice(["disjoint", "hybrid", "self-normalized", "shared"], case_sensitive=False),
    multiple=True,
    help="Only this algorithm. May be repeated.",
)
patterns = click.option(
    "--filter",
    "patterns",
    metavar="TEXT",
    multiple=True,
    help="Only cases with this in their id; * matches anything. May be repeated.",
)
port = options.together(
    click.argument("words", metavar="-- COMMAND...", nargs=-1),
    click.option(
        "--library",
        type=click.Choice(["mabwiser", "contextualbandits", "river", "coba"], case_sensitive=False),
        help="Test an installed library, in place of a command.",
    ),
    algorithms,
    click.option("--float32", is_flag=True, help="The port computes in float32."),
    click.option("--arithmetic", metavar="NAME", help="float64, float32 or exact."),
    click.option("--ties", metavar="RULE", help="Its rule: first, last or any.  [default: first]"),
    click.option("--decimals", metavar="N", help="It rounds what it reports to so many places."),
    click.option("--tolerance", metavar="NUMBER", help="The cap on relative error, as for audit."),
    click.option("--alpha", metavar="NUMBER", help="Its alpha is fixed at this."),
    click.option("--lambda", "lam", metavar="NUMBER", help="So is its lambda."),
    click.option("--dimension", metavar="N", help="So is its number of features."),
    click.option("--arms", metavar="A,B", callback=options.name_list, help="So are its arms."),
    click.option("--delta", metavar="NUMBER", help="So is its delta."),
    click.option("--m2", metavar="NUMBER", help="So is its m2."),
    click.option("--noise", metavar="NUMBER", help="So is its noise."),
    click.option("--shared-dimension", metavar="N", help="So is its number of shared features."),
    click.option("--discount", metavar="NUMBER", help="It always discounts, by this."),
    click.option("--intercept", is_flag=True, help="It always has an intercept."),
    click.option(
        "--timeout",
        type=click.FloatRange(0, 86_400, min_open=True),
        default=10,
        metavar="SECONDS",
        help="How long a command may take over one reply.  [default: 10]",
    ),
)


def terms_of(algorithms: Sequence[str], flags: dict[str, object]) -> "Terms":
    """What the flags declare about the port."""
    from exact_linucb.conformance.terms import Terms

    if flags.pop("float32"):
        if flags["arithmetic"] not in (None, "float32"):
            raise click.UsageError("--float32 and --arithmetic disagree")
        flags["arithmetic"] = "float32"
    arms = flags["arms"]
    if isinstance(arms, list) and all(re.fullmatch("0|-?[1-9][0-9]{0,17}", arm) for arm in arms):
        flags["arms"] = [int(arm) for arm in arms]
    return Terms.read(algorithms, **cast("Declarations", flags))


@contextmanager
def opened(words: Sequence[str], library: str | None, timeout: float) -> Iterator["Port"]:
    from exact_linucb.conformance.libraries import library_port
    from exact_linucb.conformance.process import Process

    if bool(words) == bool(library):
        raise click.UsageError("give either the port's command after --, or --library NAME")
    if not timeout > 0:
        raise click.UsageError("--timeout must be a number")
    chosen: Port = library_port(library) if library else Process(words, timeout)
    with closing(chosen):
        yield chosen


def finish(outcome: "Conformance", noun: str, as_json: bool, **more: object) -> NoReturn:
    from exact_linucb.render.conformance import outcome_lines

    if as_json:
        print_json(outcome.as_json() | more)
    if outcome.verdict == "error":
        click.echo("\n".join(outcome_lines(outcome, noun)), err=True)
    elif not as_json:
        print_lines(outcome_lines(outcome, noun))
    sys.exit({"pass": 0, "fail": 1, "error": 2}[outcome.verdict])
