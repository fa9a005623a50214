"""exact-linucb audit"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exact_linucb import limits
from exact_linucb.cli import options
from exact_linucb.cli.output import print_json, print_lines, progress_line

if TYPE_CHECKING:
    from concurrent.futures import Executor


@contextmanager
def _processes(count: int) -> Iterator["Executor | None"]:
    if count == 1:
        yield None
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children

    ignore_interrupts = (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(count, initializer=signal.signal, initargs=ignore_interrupts) as pool:
        try:
            yield pool
        except (KeyboardInterrupt, SystemExit):
            for worker in active_children():
                worker.kill()
            raise


@click.command("audit")
@click.argument("files", nargs=-1)
@options.settings
@options.allowances
@options.reading
@options.tables
@click.option("--config", metavar="FILE", help="TOML with any of these flags, and `files`.")
@click.option("--title", metavar="TEXT", help="What the report calls this audit.")
@click.option(
    "--allow-large-errors", is_flag=True, help="Pass errors that are large beside the bonus."
)
@click.option(
    "--jobs",
    type=click.IntRange(0, limits.JOBS),
    metavar="N",
    help="Use N processes; 0 is one for each core.",
)
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also write the report as one web page.",
)
@click.option("--proved", is_flag=True, help="Put a log of any length through the proved judge.")
@click.option(
    "--certificate",
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="Prove the verdict, and write what lets anyone check it with Python alone.",
)
@click.option(
    "--blind-spots",
    is_flag=True,
    help="If the log passes, list the faults that it could not have shown. --html implies this.",
)
@options.literal
@options.as_json
def command(files: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Judge every choice and reported value of a log.

    FILES are JSON Lines, JSON arrays, CSV or Parquet, or folders or patterns of them; - is standard
    input. Numbers are read as float64 unless the log or --arithmetic says otherwise.
    """
    from exact_linucb.auditing.audit import audit
    from exact_linucb.filter.compiling import spare_scipy
    from exact_linucb.logs.sources import expanded
    from exact_linucb.render.report import report_lines
    from exact_linucb.tables.request import read_config, refuse_to_overwrite

    spare_scipy()
    stored = {} if flags["config"] is None else read_config(flags["config"])
    log = list(files) or stored.get("files")
    if not log:
        raise click.UsageError("Missing argument 'FILES', or a --config that lists `files`.")
    flags["rewards"] = flags["rewards"] or None
    refuse_to_overwrite(log, stored | {key: x for key, x in flags.items() if x is not None})
    html, jobs = flags.pop("html") or stored.get("html"), flags.pop("jobs")
    flags["blind_spots"] |= html is not None
    as_json = as_json or stored.get("json", False)
    workers = (stored.get("jobs", 1) if jobs is None else jobs) or os.cpu_count() or 1
    with progress_line() as show, _processes(workers) as executor:
        size = sum(Path(x).stat().st_size for x in expanded(log) if os.path.isfile(x))  # noqa: PTH113

        def progress(rounds: int, done: int) -> None:
            read = f", {done / size:.0%} read" if done <= size and size else ""
            show(f"{rounds:,} rounds{read}")

        report = audit(log, executor=executor, workers=workers, progress=progress, **flags)
    try:
        if html:
            from exact_linucb.files import write_whole
            from exact_linucb.render.page import report_page

            write_whole(html, report_page(report))
    finally:  # a page that cannot be written must not cost the verdict of a long audit
        if as_json:
            print_json(report.as_json())
        else:
            print_lines(report_lines(report))
    sys.exit(0 if report else 1)
