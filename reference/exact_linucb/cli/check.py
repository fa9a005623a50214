"""exact-linucb check"""

import click

from exact_linucb.cli import options, ports
from exact_linucb.cli.output import progress_line
from exact_linucb.files import write_whole


@click.command("check", context_settings={"allow_interspersed_args": False})
@ports.port
@click.option(
    "--tier",
    type=click.Choice(["default", "robust", "exact"], case_sensitive=False),
    default="default",
    help="Run this tier and those before it.",
)
@ports.patterns
@click.option("--skip", metavar="FILE", help="Ids that are known to fail, one on each line.")
@click.option("--vectors", metavar="PATH", help="Use this file or folder of vectors.")
@click.option("--junit", "junit_path", metavar="FILE", help="Also write JUnit XML.")
@options.as_json
def command(
    words: tuple[str, ...],
    library: str | None,
    timeout: float,
    algorithms: tuple[str, ...],
    tier: str,
    patterns: tuple[str, ...],
    skip: str | None,
    vectors: str | None,
    junit_path: str | None,
    as_json: bool,
    **flags: object,
) -> None:
    """Run the golden vectors against a port.

    COMMAND reads a JSON request on each line and answers with one line. The exit status is 1 for
    wrong arithmetic, and 2 if the adapter is broken or no case was checked.
    """
    from exact_linucb.conformance.check import cases_for, check, read_skips, selected
    from exact_linucb.render.conformance import junit

    terms = ports.terms_of(algorithms, flags)
    with ports.opened(words, library, timeout) as port, progress_line() as show:
        every, skips = cases_for(terms, vectors), read_skips(skip) if skip else []
        cases = selected(every, tier, patterns, algorithms, terms.is_float32)
        outcome = check(port, cases, terms, skips, every, lambda n: show(f"{n} of {len(cases)}"))
    if junit_path:
        write_whole(junit_path, junit(outcome))
    ports.finish(outcome, "case", as_json, tier=tier)
