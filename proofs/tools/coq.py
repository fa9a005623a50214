"""Run Coq on a set of files, and say where it stopped."""

import re
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path
from types import UnionType
from typing import get_args

from tools.project import Failure, Missing

INSTALL = """The proofs need Coq 8.16, mathcomp 1.15 and mathcomp-analysis 0.6. On Debian 12:
  sudo apt-get install make coq libcoq-mathcomp-algebra libcoq-mathcomp-analysis \\
    libcoq-mathcomp-algebra-tactics libcoq-mathcomp-zify
Without Coq, `pytest tests/kernel` checks the same Python symbolically, up to dimension 4."""
OPTIONS = [
    *("-w", "-notation-overridden,-ambiguous-paths"),
    *("-set", "'Default Timeout=120'"),  # on changed code a proof script may never end
]


def require_tools() -> None:
    for tool in "coqc", "coq_makefile", "make":
        if not shutil.which(tool):
            raise Missing(f"{tool} was not found.\n{INSTALL}")


def literal(value: object, annotation: object = None) -> str:
    """A Python value in Gallina. Only its annotation can tell whether it is optional."""
    parts = get_args(annotation)
    if isinstance(annotation, UnionType):
        return "None" if value is None else f"(Some {literal(value, parts[0])})"
    item = parts[-1] if parts else None
    match value:
        case bool():
            return "true" if value else "false"
        case Fraction():
            return f"(ratio ({value.numerator})%py {value.denominator}%positive)"
        case int():
            return f"({value})%py"
        case list():
            return f"[:: {'; '.join(literal(x, item) for x in value)}]"
        case dict():
            return (
                f"[:: {'; '.join(f'({literal(k)}, {literal(x, item)})' for k, x in value.items())}]"
            )
        case tuple() if type(value) is not tuple:
            record = type(value)
            fields = map(literal, value, record.__annotations__.values())
            return f"({record.__module__.rpartition('.')[2]}.{record.__name__}_ {' '.join(fields)})"
        case tuple():
            return f"({', '.join(map(literal, value))})"
    raise Failure(f"{value!r} is not a value of the kernel's subset")


def build(files: dict[str, str], folder: Path, jobs: int) -> None:
    """Compile the files in the folder. What has not changed since the last build there is kept."""
    for name, text in files.items():
        path = folder / name
        if not path.exists() or path.read_text("utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
    for compiled in folder.glob("*/*.vo"):  # a proof must not lean on a file that is gone
        if compiled.relative_to(folder).with_suffix(".v").as_posix() not in files:
            compiled.unlink()
    options = [part for option in OPTIONS for part in ("-arg", option)]
    first = "theorems/", "verdict/"  # a fault in the kernel shows here
    order = sorted(files, key=lambda name: not name.startswith(first))
    for command in (
        ["coq_makefile", "-R", ".", "LinUCB", *options, *order, "-o", "Makefile"],
        ["make", "--silent", f"--jobs={jobs}"],
    ):
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if re.search(r"(physical path|locate library)[^.]*prefix\s+mathcomp", run.stderr):
            raise Missing(f"A mathcomp library was not found.\n{INSTALL}")
        if run.returncode:
            raise Failure(diagnosis(run.stderr, files))


def diagnosis(errors: str, files: dict[str, str]) -> str:
    """Coq's first error, under the name of the statement that it is in."""
    found = re.search(r'File "\./(.+?)", line (\d+).*\n(Error:(?s:.*?))\n+make', errors)
    if not found:
        return f"the build failed:\n{errors}"
    name, line, message = found.groups()
    before = "\n".join(files[name].splitlines()[: int(line)])
    statements = re.findall(r"^(?:Theorem|Lemma|Example|Definition) (\w+)", before, re.MULTILINE)
    what = statements[-1] if statements else "the file"
    return f"Coq rejects {what} ({name}, line {line}):\n{message[:2000]}"
