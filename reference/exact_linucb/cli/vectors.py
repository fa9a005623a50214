"""exact-linucb vectors"""

import sys
from collections.abc import Mapping

import click

from exact_linucb.cli import options, ports
from exact_linucb.cli.output import print_json, print_lines
from exact_linucb.errors import counted
from exact_linucb.render.terminal import safe, table


@click.group("vectors", invoke_without_command=True)
@options.as_json
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, export, generate and verify golden vectors."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
    else:
        context.invoke(list_cases, path=None, patterns=(), algorithms=(), as_json=as_json)


@command.command("list")
@click.argument("path", required=False)
@ports.patterns
@ports.algorithms
@options.as_json
def list_cases(
    path: str | None, patterns: tuple[str, ...], algorithms: tuple[str, ...], as_json: bool
) -> None:
    """Say what each case pins. PATH is another set than the golden one."""
    from exact_linucb.conformance.check import selected
    from exact_linucb.conformance.golden.store import load

    cases = selected(load(path), "exact", patterns, algorithms)
    if as_json:
        names = ("id", "tier", "pins", "needs", "float32", "settings")
        print_json({"cases": [{name: getattr(case, name) for name in names} for case in cases]})
    else:
        print_lines(table(((case.id, case.tier, case.pins) for case in cases), "<<<"))


def _write(folder: str, files: Mapping[str, str], as_json: bool) -> None:
    from exact_linucb.conformance.golden.store import write_files

    write_files(folder, files)
    if as_json:
        print_json({"folder": folder, "files": sorted(files)})
    else:
        print(safe(f"Wrote {counted(len(files), 'file')} to {folder}"))


@command.command()
@click.argument("folder")
@click.option("--ports", "examples", is_flag=True, help="Copy the example ports instead.")
@options.as_json
def export(folder: str, examples: bool, as_json: bool) -> None:
    """Copy the golden vectors and their schema to a folder. No file that differs is replaced."""
    from exact_linucb.conformance.golden.store import read_files, refuse_to_replace, shipped

    files = read_files(shipped("ports"), "port.*") if examples else read_files()
    refuse_to_replace(folder, files)
    _write(folder, files, as_json)


@command.command()
@click.argument("folder")
@click.option("--seed", type=click.IntRange(0, 2**64), metavar="N", help="Draw a new set.")
@click.option("--scenario", metavar="FILE", help="Make a case of a scenario, as run takes it.")
@options.settings
@options.reading
@options.as_json
def generate(
    folder: str, seed: int | None, scenario: str | None, as_json: bool, **settings: object
) -> None:
    """Work out vectors with the literal kernel: by default, the golden ones."""
    from exact_linucb.conformance.golden import seeded, sets
    from exact_linucb.conformance.golden.store import files_of
    from exact_linucb.logs.log import open_log

    if scenario is None:
        if any(value is not None for value in settings.values()):
            raise click.UsageError("settings go with --scenario")
        files = files_of(sets.golden() if seed is None else seeded.cases(seed, f"seed-{seed}"))
    elif seed is None:
        reading = options.split_reading(settings)
        with open_log(scenario, "exact", settings, **reading) as log:
            files = files_of([sets.from_scenario(log)])
    else:
        raise click.UsageError("give --seed or --scenario, and not both")
    _write(folder, files, as_json)


@command.command()
@click.argument("path", required=False)
@options.as_json
def verify(path: str | None, as_json: bool) -> None:
    """Work out every stored answer again, with the literal kernel.

    The stored tolerances may be those of another release. Without PATH, verify the golden vectors,
    and also that their inputs are those that generate writes.
    """
    from exact_linucb.conformance.golden import sets
    from exact_linucb.conformance.golden.store import load
    from exact_linucb.conformance.golden.verify import changed_cases, wrong_answers

    cases = load(path)
    problems = list(wrong_answers(cases))
    if path is None:
        problems += changed_cases(cases, sets.golden())
    verdict = "fail" if problems else "pass"
    if as_json:
        print_json({"verdict": verdict, "cases": len(cases), "problems": problems})
    else:
        print_lines([f"{verdict.upper()}: {counted(len(cases), 'case')}", *map(safe, problems)])
    sys.exit(bool(problems))
