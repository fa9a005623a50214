"""exact-linucb fuzz"""

import click

from exact_linucb.cli import options, ports
from exact_linucb.cli.output import progress_line


@click.command("fuzz", context_settings={"allow_interspersed_args": False})
@ports.port
@click.option("--seed", type=int, default=0, metavar="N", help="Which search.  [default: 0]")
@click.option("--examples", type=int, default=200, metavar="N", help="How many.  [default: 200]")
@click.option("--harsh", is_flag=True, help="Also look for unstable arithmetic.")
@options.as_json
def command(
    words: tuple[str, ...],
    library: str | None,
    timeout: float,
    algorithms: tuple[str, ...],
    seed: int,
    examples: int,
    harsh: bool,
    as_json: bool,
    **flags: object,
) -> None:
    """Search for an input that a port gets wrong, and shrink it.

    COMMAND is as for check. A failure is printed as a log for audit, or for a bug report.
    """
    from exact_linucb.conformance.fuzz import fuzz, leaving_no_files

    terms = ports.terms_of(algorithms, flags)
    with ports.opened(words, library, timeout) as port, leaving_no_files(), progress_line() as show:
        outcome = fuzz(
            port,
            terms,
            seed=seed,
            examples=examples,
            harsh=harsh,
            progress=lambda count: show(f"{count:,} examples"),
        )
    ports.finish(outcome, "example", as_json, seed=seed)
