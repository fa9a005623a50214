"""docs/faults.md lists the catalogue. Run this file as a script to bring the list up to date."""

import re
from pathlib import Path

from exact_linucb.auditing.faults.catalogue import GROUPS

PAGE = Path(__file__).parents[2] / "docs" / "faults.md"
HEADING = "\n## The catalogue\n"


def _row(fault):
    marks = ["variant"] * fault.variant
    marks += [" and ".join(fault.algorithms)] * (len(fault.algorithms) < 3)
    name = f"`{fault.name}`" + f" ({'; '.join(marks)})" * bool(marks)
    cause, fix = (re.sub(r"[|*_@]", r"\\\g<0>", text) for text in (fault.cause, fault.fix))
    return f"| {name} | {cause} | {fix} |\n"


def updated(page):
    prose = page.partition(HEADING)[0]
    lead = (
        f"\nThere are {sum(map(len, GROUPS.values()))} faults. Their names never change. A fault"
        " applies to every algorithm unless some are listed,\nand those of `shared` apply to"
        " `hybrid`. A variant is something that some libraries do on purpose; it still differs"
        " from\nthe specifications.\n"
    )
    tables = (
        f"\n### {title}\n\n| Name | Cause | Fix |\n|---|---|---|\n" + "".join(map(_row, faults))
        for title, faults in GROUPS.items()
    )
    return prose + HEADING + lead + "".join(tables)


def test_the_page_lists_the_catalogue():
    page = PAGE.read_text(encoding="utf-8")
    assert page == updated(page), "run: python tests/faults/test_page.py"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
