"""What explain, mark and exercise share: a problem as flags, and the formats."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import click

from exact_linucb.cli import options
from exact_linucb.cli.output import print_json, print_lines
from exact_linucb.errors import InputError, quoted

if TYPE_CHECKING:
    from exact_linucb.render.worked.tutor import Page

FORMATS = ("text", "markdown", "latex")

problem = options.together(
    options.settings,
    click.option("--V", "V", metavar="[ARM:]ROWS", multiple=True, help="Start from this V."),
    click.option("--b", "b", metavar="[ARM:]X,Y", multiple=True, help="Start from this b."),
    click.option("--theta", metavar="[ARM:]X,Y", multiple=True, help="The same, in place of b."),
    click.option(
        "--update",
        "updates",
        metavar="[ARM:]X,Y=REWARD",
        multiple=True,
        help="An update before the round. Repeat it for more.",
    ),
    click.option("--context", metavar="X,Y", help="The round's context, or 'a: 1,0; b: 0,2'."),
    click.option("--shared", metavar="ROWS", help="For hybrid, each arm's shared features."),
    click.option("--actions", metavar="ROWS", help="Its actions, as in '1,0; 0,1' or 'up: 0,1'."),
    click.option("--choice", metavar="NAME", help="What it plays; in a table, that column."),
    click.option("--reward", metavar="NUMBER", help="What that pays; in a table, that column."),
    click.option("--matrix", metavar="ROWS", help="Do the row procedure on this matrix."),
    click.option("--encoding", metavar="NAME", help="The file's encoding.  [default: utf-8]"),
)


def format_option(*formats: str) -> Callable[[options.F], options.F]:
    choice = click.Choice(formats, case_sensitive=False)
    return click.option("--format", "form", type=choice, default=formats[0], show_default=True)


def once_each(pairs: Iterable[tuple[str, str, str]], flag: str) -> dict[str, str]:
    """Partitioned flags, by what stands before the separator."""
    found: dict[str, str] = {}
    for key, _, value in pairs:
        if key.strip() in found:
            raise InputError(f"{quoted(key.strip() or value)} is a second value", flag)
        found[key.strip()] = value
    return found


def fields(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that are given, as the fields of a problem."""
    for name in ("V", "b", "theta"):
        by_arm = once_each((text.rpartition(":") for text in flags[name]), f"--{name}")
        flags[name] = by_arm[""] if [*by_arm] == [""] else by_arm or None
    return {name: value for name, value in flags.items() if value not in (None, ())}


def show(page: "Page", form: str, as_json: bool) -> None:
    if as_json:
        print_json(page.as_json())
    else:
        print_lines([getattr(page, form)()])
