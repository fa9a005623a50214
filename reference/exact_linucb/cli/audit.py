"""exact-linucb audit"""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from exact_linucb.cli import options
from exact_linucb.cli.output import print_json, print_lines, progress_line
from exact_linucb.errors import InputError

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
@click.argument("log")
@options.settings
@options.allowances
@options.reading
@click.option(
    "--jobs",
    type=click.IntRange(0, 256),
    default=1,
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
def command(log: str, jobs: int, html: Path | None, as_json: bool, **settings: Any) -> None:
    """Judge every choice and reported value of a log.

    LOG is JSON Lines or CSV, gzipped or not; - is standard input. Numbers are read as float64
    unless the log or --arithmetic says otherwise.
    """
    from exact_linucb.auditing.audit import audit
    from exact_linucb.filter.compiling import spare_scipy
    from exact_linucb.render.report import report_lines

    spare_scipy()
    if html and html.exists() and Path(log).exists() and html.samefile(log):
        raise InputError("this is the log itself", "--html", source=str(html))
    settings["blind_spots"] |= html is not None
    workers = jobs or os.cpu_count() or 1
    with progress_line() as show, _processes(workers) as executor:

        def progress(rounds: int, done: int) -> None:
            size = Path(log).stat().st_size if log != "-" else 0
            show(f"{rounds:,} rounds" + (f", {done / size:.0%} read" if size else ""))

        report = audit(log, executor=executor, workers=workers, progress=progress, **settings)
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
