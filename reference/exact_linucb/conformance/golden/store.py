"""Vector files: where they are, and reading and writing them."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec

from exact_linucb import limits
from exact_linucb.conformance.case import (
    Case,
    Choose,
    Invert,
    Update,
    VectorFile,
    observations,
    times_sent,
    variants_in,
)
from exact_linucb.conformance.golden.expected import inverse_of, with_answers
from exact_linucb.conformance.reference import fresh_policy, learn, select
from exact_linucb.errors import InputError, quoted
from exact_linucb.files import PathLike, read_text, write_whole

SCHEMA = "schema.json"


def shipped(folder: str) -> Path:
    """A folder of vectors/: inside the package in a wheel, and beside reference/ in a checkout."""
    package = Path(__file__).parents[2]
    # An editable install has a stale copy in site-packages, which is not beside this file.
    root = package if (package / "vectors").is_dir() else package.parents[1]
    return root / "vectors" / folder


def read_files(path: PathLike | None = None, pattern: str = "*.json") -> dict[str, str]:
    """The text of a file, or of a folder's JSON files. By default, the shipped set."""
    place = shipped("golden") if path is None else Path(path)
    files = sorted(place.glob(pattern)) if place.is_dir() else [place]
    return {file.name: read_text(file, limits.VECTOR_BYTES) for file in files}


def write_files(folder: PathLike, files: Mapping[str, str]) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        write_whole(Path(folder, name), text)


def refuse_to_replace(folder: PathLike, files: Mapping[str, str]) -> None:
    """A copy that differs, in more than its line ends, may hold the user's work."""
    for name, text in files.items():
        path = Path(folder, name)
        if path.is_file() and path.read_bytes().splitlines() != text.encode().splitlines():
            problem = "differs from the copy that would replace it: move it, or name another folder"
            raise InputError(problem, source=str(path))


def load(path: PathLike | None = None) -> list[Case]:
    """The cases. A user's are tried on the reference, lest a port be blamed for a bad one."""
    cases: list[Case] = []
    for name, text in read_files(path).items():
        if name == SCHEMA:
            continue
        try:
            for case in msgspec.json.decode(text, type=VectorFile).cases:
                if path is not None:
                    _check_playable(case)
                cases.append(case)
        except (msgspec.MsgspecError, RecursionError) as error:
            raise InputError(f"not a vector file of version 1 or 2: {error}", source=name) from None
        except InputError as error:
            raise error.at(source=name) from None
    if not cases:
        raise InputError("there are no vectors here", source=str(path))
    [(commonest, times)] = Counter(case.id for case in cases).most_common(1)
    if times > 1:
        raise InputError(f"two cases have the id {quoted(commonest)}", source=str(path))
    return cases


def _check_playable(case: Case) -> None:
    """Refuse a case that is too long, that the reference cannot play, or that asks nothing."""
    try:
        requests = sum(times_sent(step) * max(1, len(observations(step))) for step in case.steps)
        limits.check("the count of requests", requests, limits.CASE_REQUESTS)
        for variant in variants_in(case.settings, case.steps):
            if variant not in case.needs:
                raise InputError(f"must list {variant}, which the case uses", "needs")
        has_arms = case.settings["algorithm"] in ("disjoint", "hybrid")
        if has_arms and not case.settings.get("arms"):
            raise InputError("is missing", "arms")
        policy, asks = fresh_policy(case.settings), False
        for step in case.steps:
            if isinstance(step, Choose):
                if has_arms != (step.eligible is not None):
                    raise InputError("is given exactly when the settings have arms", "eligible")
                asks |= len(select(policy, step).scores) > 1
            elif isinstance(step, Invert):
                inverse_of(step)
                asks = True
            elif isinstance(step, Update):
                learn(policy, msgspec.structs.replace(step, repeat=1))
            else:
                learn(policy, step)
        if not asks:
            raise InputError("it never offers two options, so it checks nothing")
    except InputError as error:
        raise InputError(str(error), f"case {case.id}") from None


def files_of(cases: Iterable[Case]) -> dict[str, str]:
    """The cases with their answers, in a file for each first part of an id; and the schema."""
    groups: dict[str, list[Case]] = {}
    for case in cases:
        _check_playable(case)
        groups.setdefault(case.id.split("/")[0], []).append(with_answers(case))
    files = {f"{name}.json": _file_text(group) for name, group in groups.items()}
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    schema |= msgspec.json.schema(VectorFile)
    return files | {SCHEMA: json.dumps(schema, indent=1, sort_keys=True) + "\n"}


def _least_version(case: Case) -> int:
    """Version 2 adds the variants, and `repeat` on a choice."""
    repeats_a_choice = any(isinstance(step, Choose) and step.repeat > 1 for step in case.steps)
    return 2 if repeats_a_choice or variants_in(case.settings, case.steps) else 1


def _file_text(cases: list[Case]) -> str:
    """A file has the least version that can hold it, so that the most programs can read it."""
    version = max(map(_least_version, cases))
    head = f'{{"schema": "{SCHEMA}", "version": {version}, "cases": [\n'
    return head + ",\n".join(map(_case_text, cases)) + "\n]}\n"


def _case_text(case: Case) -> str:
    """One step a line."""

    def lines(items: list[object]) -> str:
        return ",\n".join(f"  {json.dumps(item, separators=(',', ':'))}" for item in items)

    fields = msgspec.to_builtins(case)
    steps, final = lines(fields.pop("steps")), lines(fields.pop("final"))
    return f'{json.dumps(fields)[:-1]},\n "steps": [\n{steps}],\n "final": [\n{final}]}}'
