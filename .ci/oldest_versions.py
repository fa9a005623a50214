"""Print pyproject.toml's dependencies, and those of some extras, pinned to their lower bounds."""

import argparse
import sys
import tomllib
from pathlib import Path

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("extras", nargs="*")
parser.add_argument("--extras-only", action="store_true")
arguments = parser.parse_args()

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
requirements = [] if arguments.extras_only else project["dependencies"]
for extra in arguments.extras:
    requirements += project["optional-dependencies"][extra]
for requirement in requirements:
    if ">=" not in requirement:
        sys.exit(f"pyproject.toml gives no lower bound for {requirement}")
    print(requirement.replace(">=", "==", 1))
