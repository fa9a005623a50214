"""Translate the kernel afresh, build every proof against it, and audit the result."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import audit, coq
from tools.cases import case_files
from tools.golden import golden_files
from tools.project import PROOFS, Failure, Missing, kernel_sources, proof_sources
from tools.subset import Refusal
from tools.translate import translate


def check(folder: Path, jobs: int) -> str:
    """What was checked. Anything short of it is raised."""
    kernel, proofs = kernel_sources(), proof_sources()
    translated = {f"kernel/{name}.v": text for name, text in translate(kernel).items()}
    del translated["kernel/__init__.v"]  # it holds no code, or it would have been refused

    functions = audit.kernel_functions(kernel)
    theorems, examples = audit.stated("Theorem", proofs), audit.stated("Example", proofs)
    audit.refuse_shortcuts(proofs)
    subjects = audit.with_own_theorems(kernel, theorems)
    generated = {"generated/Audit.v": audit.audit_file(subjects, theorems, examples)}
    audit.match_readme(theorems)
    cases, calls = case_files(kernel)
    golden, replayed = golden_files()
    generated |= cases | golden
    audit.refuse_unused(proofs, generated)

    coq.require_tools()
    coq.build(proofs | translated | generated, folder, jobs)
    audit.refuse_other_axioms(folder)
    return (
        f"Proved: {len(theorems)} theorems, each with an example, which cover all"
        f" {len(functions)} kernel functions and assume only the listed axioms.\n"
        f"Tested: {calls} calls end the same in Python and in Coq."
        f" Coq reproduces {replayed} golden vectors."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--build-in",
        type=Path,
        metavar="FOLDER",
        help="keep the build here, and reuse it next time",
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="default: all cores")
    options = parser.parse_args()
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    with TemporaryDirectory() as scratch:
        folder = (options.build_in or Path(scratch) / "build").resolve()
        marker = folder / ".exact-linucb-proofs"
        if folder.is_relative_to(PROOFS) or (folder.exists() and not marker.exists()):
            parser.error("--build-in needs a new folder outside proofs/, or that of an earlier run")
        folder.mkdir(parents=True, exist_ok=True)
        marker.touch()
        try:
            print(check(folder, options.jobs))
        except (Failure, Refusal, SyntaxError) as failure:
            print(f"FAILED: {failure}", file=sys.stderr)
            return 1
        except Missing as missing:
            print(f"NOT CHECKED: {missing}", file=sys.stderr)
            return 2
    return 0
