"""The tables of docs/vectors.md and docs/libraries.md.

PYTHONPATH=tests python -m support.conformance_tables faults
PYTHONPATH=tests python -m support.conformance_tables libraries
"""

import sys
from importlib.metadata import version

from exact_linucb.auditing.faults.catalogue import FAULTS
from exact_linucb.conformance.libraries import library_port
from support.adapters import catchers, checked

HARD = {"tier": "robust", "filter": "hard/"}
ANY = {"ties": "any"}
NOISE = ANY | {"decimals": 11}
RUNS = {
    "mabwiser": [{}, HARD],
    "contextualbandits": [{}, NOISE, NOISE | HARD, NOISE | HARD | {"arithmetic": "float32"}],
    "river": [{}, ANY],
    "coba": [{}, ANY, ANY | HARD],
}

# Whether a difference is meant is read from the library's source. The rest of a row is measured.
UNSTABLE = "Instability"
KINDS = {
    ("mabwiser", "wrong-value"): "**Bug**: untrained arms use lambda I as the inverse",
    ("mabwiser", "hard/large-integer"): "**Bug**: integer features overflow",
    ("mabwiser", "hard/lambda-absorbed"): UNSTABLE,
    ("contextualbandits", "tie-rule"): "Variant: random ties among untrained arms",
    ("contextualbandits", "wrong-value"): "Variant: random ties among untrained arms",
    ("contextualbandits", "intercept/disjoint/untrained"): (
        "**Bug**: an untrained arm's bonus omits the intercept"
    ),
    ("contextualbandits", "hard/timestamps"): UNSTABLE,
    ("contextualbandits", "hard/unscaled-feature"): UNSTABLE,
    ("river", "tie-rule"): "Variant: random ties",
    ("river", "wrong-choice"): "Variant: the noise variance is under the root",
    ("coba", "tie-rule"): "Variant: random ties",
    ("coba", "hard/timestamps"): UNSTABLE,
}


def markdown(header, rows):
    return "".join(
        f"| {' | '.join(map(str, x))} |\n" for x in [header, ["---"] * len(header), *rows]
    )


def faults():
    caught = {}
    for name, fault in FAULTS.items():
        caught.setdefault(next(catchers(fault)).id, []).append(f"`{name}`")
    rows = ([f"`{id}`", ", ".join(names)] for id, names in sorted(caught.items()))
    return markdown(["Case", "Faults that it is the first to catch"], rows)


def reproducer(trial):
    *before, last = (trial.reproducer or trial.sent)[1:]
    steps = [f"lambda {trial.case.settings['lambda']}"]
    steps += [
        f"{x['choice']} gets ({x['context']}, {x['reward']})" for x in before if "reward" in x
    ]
    steps.append(f"{'update' if last.get('op') == 'update' else 'context'} {last['context']}")
    if trial.finding:
        what = str(trial.finding).split(": ", 2)[2].partition(" (gap")[0]
    else:
        what = f"it raises {type(trial.error.__cause__).__name__}"
    return f"`{trial.case.id}`: {'; '.join(steps)}: {what}"


def library_rows(name, options):
    terms = dict(options)
    outcome = checked(library_port(name), terms.pop("filter", "*"), **terms)
    counts, wrong = outcome.counts, outcome.having("failed") + outcome.having("broken")
    flags = " ".join(f"--{flag} {value}" for flag, value in options.items())
    head = [f"{name} {version(name)}", flags and f"`{flags}`"]
    head += [counts["passed"], len(wrong), counts["unsupported"]]
    if not wrong:
        yield [*head, "", ""]
    for trial in wrong if "filter" in options or not wrong else [outcome.smallest]:
        kind = KINDS.get((name, trial.case.id))
        if not kind and "filter" not in options:
            kind = KINDS.get((name, trial.finding.kind))
        yield [*head, kind or "Not classified", reproducer(trial)]
        head = [""] * len(head)


def libraries():
    header = ["Library", "Options", "Pass", "Fail", "Unsupported", "Kind", "Smallest reproducer"]
    runs = ((name, options) for name, some in RUNS.items() for options in some)
    return markdown(header, (row for run in runs for row in library_rows(*run)))


if __name__ == "__main__":
    print({"faults": faults, "libraries": libraries}[sys.argv[1]](), end="")
