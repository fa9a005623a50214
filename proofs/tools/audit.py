"""That the proofs leave nothing out and assume nothing unstated."""

import ast
import re
from pathlib import Path

from tools.project import PROOFS, Failure

# mathcomp-analysis builds its reals, limits and ln on these three.
THEOREM_AXIOMS = {
    "boolp.propositional_extensionality",
    "boolp.functional_extensionality_dep",
    "boolp.constructive_indefinite_description",
}
# The examples also construct the real numbers, as Coq's standard library does.
EXAMPLE_AXIOMS = THEOREM_AXIOMS | {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Epsilon.epsilon_statement",
    "FunctionalExtensionality.functional_extensionality_dep",
}
SHORTCUT = re.compile(
    r"\b(Admitted|admit|give_up|Abort|Axioms?|Parameters?|Conjectures?|bypass_check"
    r"|Unset\s+\w+\s+Checking)\b"
)


def stated(keyword: str, files: dict[str, str]) -> dict[str, str]:
    """The file of each Theorem, or of each Example, by name."""
    found: dict[str, str] = {}
    for file, text in files.items():
        for name in re.findall(rf"^\s*{keyword}\s+(\w+)", text, re.MULTILINE):
            if found.setdefault(name, file) != file:
                raise Failure(f"{name} is stated in both {found[name]} and {file}")
    return found


def kernel_functions(kernel: dict[str, bytes]) -> list[tuple[str, str]]:
    """Each function's module and name."""
    functions = []
    for module, source in kernel.items():
        names = [s.name for s in ast.parse(source).body if isinstance(s, ast.FunctionDef)]
        if not names and module != "__init__":
            raise Failure(f"no theorem covers kernel/{module}.py")
        functions += [(module, name) for name in names]
    if not functions:
        raise Failure("the kernel has no functions")
    return functions


def with_own_theorems(kernel: dict[str, bytes], theorems: dict[str, str]) -> list[tuple[str, str]]:
    """The functions f of module.py with a theorem f_correct in Module.v. They call the rest."""
    calls: dict[tuple[str, str], set[tuple[str, str]]] = {}
    for module, source in kernel.items():
        statements = ast.parse(source).body
        homes = {
            alias.name: (s.module or "").rpartition(".")[2]
            for s in statements
            if isinstance(s, ast.ImportFrom)
            for alias in s.names
        }
        for f in statements:
            if isinstance(f, ast.FunctionDef):
                used = {node.id for node in ast.walk(f) if isinstance(node, ast.Name)}
                calls[module, f.name] = {(homes.get(name, module), name) for name in used}
    files = {name: Path(file).stem.lower() for name, file in theorems.items()}
    own = [(module, f) for module, f in calls if files.get(f"{f}_correct") == module]
    covered, waiting = set(own), list(own)
    while waiting:
        callees = (calls[waiting.pop()] & calls.keys()) - covered
        covered |= callees
        waiting += callees
    for module, f in calls:
        if (module, f) not in covered:
            raise Failure(f"no theorem covers {module}.{f}: state {f}_correct")
    return own


def refuse_shortcuts(files: dict[str, str]) -> None:
    for file, text in files.items():
        if found := SHORTCUT.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise Failure(f"{file}, line {line}: {found[0]} is not allowed")


def refuse_unused(files: dict[str, str], generated: dict[str, str]) -> None:
    """Each file must be loaded by another. The audit loads those with a theorem or an example."""
    texts = "\n".join([*files.values(), *generated.values()])
    loaded = " ".join(re.findall(r"From LinUCB Require([\w\s]+)\.", texts)).split()
    for file in files:
        if Path(file).stem not in loaded:
            raise Failure(f"no theorem covers {file}")


def match_readme(theorems: dict[str, str]) -> None:
    """The README's tables must name just the theorems that there are, each beside its file."""
    readme = (PROOFS / "README.md").read_text("utf-8")
    rows = re.findall(r"^\| (`.+?`) \| \[.+?\]\((.+?\.v)\) \|", readme, re.MULTILINE)
    listed = {(name, file) for names, file in rows for name in re.findall(r"\w+", names)}
    for name, file in sorted(listed ^ set(theorems.items())):
        if (name, file) in listed:
            raise Failure(f"README.md lists {name}, but {file} has no such theorem")
        raise Failure(f"README.md does not list the theorem {name} of {file}")


def audit_file(
    functions: list[tuple[str, str]], theorems: dict[str, str], examples: dict[str, str]
) -> str:
    """Has Coq confirm the shape of each statement, and write out what they all assume."""
    modules = {name: Path(file).stem for name, file in (theorems | examples).items()}
    full = {name: f"@{module}.{name}" for name, module in modules.items()}
    lines = [
        "From LinUCB Require Import Shapes.",
        f"From LinUCB Require {' '.join(sorted(set(modules.values())))}.",
    ]
    for module, f in functions:
        about = f"is_about ({full[f'{f}_correct']}) LinUCB.kernel.{module}.{f}"
        lines.append(f"Lemma {f}_is_covered : True. Proof. {about}; exact I. Qed.")
    for name in theorems:
        if f"{name}_example" not in examples:
            raise Failure(f"{name} could be vacuous: state {name}_example")
        instance = f"is_instance ({full[f'{name}_example']}) ({full[name]})"
        lines.append(f"Lemma {name}_is_not_vacuous : True. Proof. {instance}; exact I. Qed.")
    for group, names in ("theorems", theorems), ("examples", examples):
        lines.append(f"Definition {group} := ({', '.join(full[name] for name in names)}).")
        lines.append(f'Redirect "{group}" Print Assumptions {group}.')
    return "\n".join(lines) + "\n"


def refuse_other_axioms(folder: Path) -> None:
    """Coq lists each assumption at the start of a line, and indents the rest of it."""
    for group, allowed in ("theorems", THEOREM_AXIOMS), ("examples", EXAMPLE_AXIOMS):
        report = (folder / f"{group}.out").read_text("utf-8")
        assumed = set(re.findall(r"^\S+", report, re.MULTILINE))
        if "Axioms:" not in assumed:
            raise Failure(f"Coq's list of axioms cannot be read:\n{report}")
        if others := assumed - allowed - {"Axioms:"}:
            raise Failure(
                f"the {group} assume an axiom outside the list: {', '.join(sorted(others))}"
            )
