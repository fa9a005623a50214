"""exact-linucb mark"""

import sys
from pathlib import Path
from typing import Any

import click

from exact_linucb.cli import options, problem_options


@click.command("mark")
@click.argument("file", required=False)
@click.argument("sheet", required=False)
@click.option("--answer", metavar="STEP=TEXT", multiple=True, help="One answer, in place of SHEET.")
@click.option("--places", metavar="N", help="A rounded decimal must have at least so many.")
@click.option("--strict", is_flag=True, help="Judge each answer against the right value alone.")
@click.option(
    "--gradebook", metavar="FILE", help="For a folder: write a CSV line for each student."
)
@problem_options.problem
@problem_options.format_option(*problem_options.FORMATS)
@options.as_json
def command(
    file: str | None,
    sheet: str | None,
    answer: tuple[str, ...],
    gradebook: str | None,
    form: str,
    as_json: bool,
    **flags: Any,
) -> None:
    """Mark answers, and name the likely slip.

    FILE is a problem in TOML with a table of [answers]; - is standard input. If the answers are in
    SHEET or in flags, those in FILE only say which steps must be answered. SHEET may be a folder
    of sheets, and FILE then also the folder that `exercise --roster` wrote.

    \b
      exact-linucb mark problem.toml
      exact-linucb mark problem.toml --answer 'scores.a=1/2 + sqrt(2)/4' --answer choice=a
      exact-linucb mark problem.toml handed-in/ --gradebook marks.csv
    """
    from exact_linucb.render.worked.classroom import Gradebook, mark_class
    from exact_linucb.render.worked.tutor import Marked, mark

    if sheet and answer:
        raise click.UsageError("Give the answers in SHEET or with --answer, not both.")
    marked: Marked | Gradebook
    if sheet and Path(sheet).is_dir():
        marked = mark_class(file, sheet, gradebook, **problem_options.fields(flags))
    elif gradebook or (file and Path(file).is_dir()):
        raise click.UsageError("To mark a class, give the problem and then the folder of sheets.")
    else:
        given = problem_options.once_each((text.partition("=") for text in answer), "--answer")
        marked = mark(file, sheet or given or None, **problem_options.fields(flags))
    problem_options.show(marked, form, as_json)
    sys.exit(0 if marked else 1)
