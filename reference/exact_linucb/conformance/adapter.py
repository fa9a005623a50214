"""A port that is a Python object with `select` and `update`, as the reference's policies are."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from exact_linucb.conformance.case import (
    Choose,
    Invert,
    Message,
    Observation,
    Step,
    Update,
    UpdateMany,
)
from exact_linucb.conformance.protocol import REPORTED

# The user's own object. Which methods it has, and what they take, depends on its settings.
Policy = Any
# Given the settings of `start`, it returns a policy or raises NotImplementedError.
Make = Callable[[dict[str, Any]], Policy]


class PolicyAdapter:
    """Answers each request of the protocol with a call that docs/testing.md lists."""

    def __init__(self, make: Make) -> None:
        self._make = make
        self.policy: Policy = None

    def __call__(self, request: Message) -> object:
        if request["op"] == "start":
            return self._start({name: x for name, x in request.items() if name != "op"})
        step: Step = msgspec.convert(request, Step)
        if isinstance(step, Choose):
            return _as_reply(self._select(step))
        if isinstance(step, Invert):
            return self.policy.invert(step.matrix)
        if isinstance(step, Update):
            self._update(step)
        else:
            self._update_many(step)
        return {"ok": True}

    def _start(self, settings: Message) -> Message:
        try:
            self.policy = self._make(settings)
        except NotImplementedError as why:
            # A class can opt in even though it makes no policy for these settings.
            supports = getattr(self._make, "supports", [])
            listed = supports if isinstance(supports, list | tuple) else []
            return {"unsupported": str(why) or "not implemented", "supports": listed}
        return {"ok": True, "supports": getattr(self.policy, "supports", [])}

    def _select(self, step: Choose) -> object:
        if step.eligible is None:
            return self.policy.select(step.actions)
        if step.contexts is None:
            return self.policy.select(step.context, step.eligible)
        contexts = dict(zip(step.eligible, step.contexts, strict=True))
        if step.shared is None:
            return self.policy.select(None, step.eligible, contexts=contexts)
        shared = dict(zip(step.eligible, step.shared, strict=True))
        return self.policy.select(contexts=contexts, shared=shared, eligible=step.eligible)

    def _update(self, step: Update) -> None:
        if step.weight is None:
            self.policy.update(*_arguments(step))
        else:
            self.policy.update(*_arguments(step), weight=step.weight)

    def _update_many(self, step: UpdateMany) -> None:
        """Each argument of `update` becomes a list."""
        columns = [list(column) for column in zip(*map(_arguments, step.updates), strict=True)]
        if all(seen.weight is None for seen in step.updates):
            self.policy.update_many(*columns)
        else:
            weights = [1 if seen.weight is None else seen.weight for seen in step.updates]
            self.policy.update_many(*columns, weights=weights)


def _arguments(seen: Observation) -> list[object]:
    """The positional arguments of `update`."""
    arguments = (seen.choice, seen.context, seen.shared, seen.action, seen.reward)
    return [x for x in arguments if x is not None]


def _as_reply(answer: object) -> object:
    """`select` may return the choice, or a dict or object that holds it."""
    if hasattr(answer, "choice"):
        names = ("choice", *REPORTED)
        return {name: getattr(answer, name) for name in names if hasattr(answer, name)}
    return answer if isinstance(answer, Mapping) else {"choice": answer}
