"""exact-linucb explain"""

from pathlib import Path
from typing import Any

import click

from exact_linucb import limits
from exact_linucb.cli import options, problem_options

_LOG_SUFFIXES = {".jsonl", ".ndjson", ".csv", ".tsv", ".gz"}


@click.command("explain")
@click.argument("file", required=False)
@problem_options.problem
@click.option("--round", type=int, metavar="N", help="FILE is a log: work its round N.")
@click.option("--features", metavar="X,Y", callback=options.name_list, help="A table's features.")
@click.option(
    "--digits",
    type=click.IntRange(0, limits.PRINTED_DIGITS),
    default=6,
    metavar="N",
    help="Decimal places, correctly rounded.  [default: 6]",
)
@problem_options.format_option(*problem_options.FORMATS)
@options.as_json
def command(file: str | None, form: str, as_json: bool, **flags: Any) -> None:
    """Work a problem step by step, as on problem_options.

    FILE is a problem in TOML, or with --round a log; - is standard input. Flags supply or override
    its fields, so a small problem needs no file:

    \b
      exact-linucb explain --alpha 1/2 --arms a,b --update a:1,0=1 --context 1,0
      exact-linucb explain --delta 0.1 --m2 1 --update 1,0=1/4 --actions '1,0; 0,1'
      exact-linucb explain --matrix '0,1; 1,0'

    A problem's numbers are exact. A log's are read as audit reads them.
    """
    from exact_linucb.render.worked.tutor import explain

    if flags["round"] is not None and file is None:
        raise click.UsageError("--round needs a log.")
    if flags["round"] is None and Path(file or "").suffix.lower() in _LOG_SUFFIXES:
        raise click.UsageError("This is a log: name one of its rounds with --round N.")
    problem_options.show(explain(file, **problem_options.fields(flags)), form, as_json)
