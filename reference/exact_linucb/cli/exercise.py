"""exact-linucb exercise"""

from pathlib import Path
from typing import Any

import click

from exact_linucb.cli import options, problem_options
from exact_linucb.cli.output import print_json, print_lines
from exact_linucb.errors import counted
from exact_linucb.render.terminal import safe


@click.command("exercise")
@click.option("--algorithm", metavar="NAME", help="disjoint (default), self-normalized or shared.")
@click.option("--seed", type=int, metavar="N", help="[default: a new one, shown in the title]")
@click.option("--dimension", type=int, default=2, metavar="D", help="2 (default) or 3.")
@click.option("--tie", is_flag=True, help="Make the two best scores tie exactly.")
@click.option("--clamp", is_flag=True, help="Make rho less than 1. It implies self-normalized.")
@click.option("--key", is_flag=True, help="Give the answers too.")
@click.option("--roster", metavar="NAMES", help="A file of names: make an exercise for each.")
@click.option("--out", metavar="FOLDER", help="With --roster: where the handouts and keys go.")
@click.option("--encoding", metavar="NAME", help="The roster's encoding.  [default: utf-8]")
@problem_options.format_option("toml", *problem_options.FORMATS)
@options.as_json
def command(
    key: bool,
    roster: str | None,
    out: str | None,
    encoding: str | None,
    form: str,
    as_json: bool,
    **wanted: Any,
) -> None:
    """Make a problem with small, pleasant numbers.

    As TOML it is a file for explain and mark, with the answers left blank. The other formats state
    it in words. With --roster, each student gets a different one of the same difficulty.
    """
    from exact_linucb.render.worked.classroom import class_exercises
    from exact_linucb.render.worked.tutor import exercise

    if roster is None and out is None:
        problem_options.show(exercise(key=key, **wanted), form, as_json)
        return
    if roster is None or out is None:
        raise click.UsageError("--roster and --out go together.")
    exercises = class_exercises(roster, out, format=form, encoding=encoding, **wanted)
    if as_json:
        print_json({name: made.as_json() for name, made in exercises.items()})
    else:
        handouts, keys = (safe(Path(out, folder)) for folder in ("handouts", "keys"))
        count = counted(len(exercises), "exercise")
        print_lines([f"Wrote {count}. Hand out {handouts}, and keep {keys} to yourself."])
