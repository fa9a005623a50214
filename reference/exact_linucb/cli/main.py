"""The command: its subcommands, and how it ends."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from exact_linucb.errors import ExactLinUCBError
from exact_linucb.render.terminal import safe
from exact_linucb.version import VERSION

# Each is the `command` of the module of its name.
COMMANDS = (
    "audit",
    "run",
    "check",
    "fuzz",
    "vectors",
    "explain",
    "mark",
    "exercise",
    "lab",
    "inequalities",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"exact_linucb.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> None:
        """click would give status 1 to some of these, and 1 means that the port is wrong."""
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            _stop(141)
        except (KeyboardInterrupt, click.Abort):
            _stop(128 + signal.SIGINT)
        except (ExactLinUCBError, OSError) as error:
            click.echo("\n".join(map(safe, f"error: {error}".split("\n"))), err=True)
            _stop(2)
        except MemoryError:
            click.echo("error: this input needs more memory than there is", err=True)
            _stop(2)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception:
            sys.excepthook(*sys.exc_info())
            click.echo("This is a fault in exact-linucb, and not a verdict.", err=True)
            _stop(70)


def _stop(status: int) -> NoReturn:
    """Exit, and drop any output that could not be written."""
    sys.stdout = io.StringIO()
    sys.exit(status)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="exact-linucb")
def cli() -> None:
    """LinUCB in exact arithmetic.

    The exit status is 0 if all is well, 1 if the thing checked is wrong, and 2 for bad input.
    """


def main() -> None:
    # The matrices are small: BLAS's threads would only wait for one another.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A long log makes millions of small objects, and next to no cycles.
    gc.set_threshold(200_000)
    # Ending by an exception lets ports and half-written files be cleared away.
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        ending = getattr(signal, name, None)  # Windows has only the first
        if ending and signal.getsignal(ending) != signal.SIG_IGN:  # nohup ignores SIGHUP
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed, and only the exit status is wanted
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="exact-linucb")
    finally:
        gc.freeze()  # or Python looks through all of Numba for garbage on its way out
