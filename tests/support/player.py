"""A port of the catalogue, behind the three requests of the port protocol."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from exact_linucb.auditing.faults.port import FloatPort
from exact_linucb.events.arms import Arms
from exact_linucb.events.kinds import PER_OPTION
from exact_linucb.logs.settings import NAMES, Settings

Message = Mapping[str, Any]


class Player:
    """Call it with a request to get the reply. Without a fault it is a correct port."""

    def __init__(self, fault: type[FloatPort] = FloatPort) -> None:
        self._fault = fault

    def __call__(self, request: Message) -> dict[str, Any]:
        steps = {"start": self.start, "choose": self.choose, "update": self.update}
        return steps[request["op"]](request)

    def start(self, request: Message) -> dict[str, Any]:
        settings = Settings.read({name: request.get(name) for name in NAMES}, "float64")
        self._arms = Arms(settings.arms) if settings.arms else None
        applies = settings.algorithm in getattr(self._fault, "algorithms", [settings.algorithm])
        self._port = (self._fault if applies else FloatPort)(settings)
        return {"ok": True}

    def choose(self, request: Message) -> dict[str, Any]:
        port, arms, eligible = self._port, self._arms, request.get("eligible")
        A = np.array(request["context" if arms else "actions"], float, ndmin=2)
        offered = None
        if arms and eligible is not None:
            offered = np.isin(np.arange(len(arms)), arms.offered(eligible))
        values = port.select(A, offered)
        options = {name: getattr(values, name).tolist() for name in PER_OPTION}
        models = {"theta": port.theta[:, : A.shape[1]].tolist(), "det": port.D.tolist()}
        port.decided(values.choice % len(port.V), A[values.choice % len(A)])
        if arms:
            shown = range(len(arms.keys)) if offered is None else np.flatnonzero(offered)
            reply = {name: {arms.keys[k]: x[k] for k in shown} for name, x in options.items()}
            reply |= {name: dict(zip(arms.keys, x, strict=True)) for name, x in models.items()}
            return {"choice": arms.names[values.choice], **reply}
        radius = {"rho": values.rho, "beta": values.beta}
        return (
            {"choice": values.choice, **options}
            | {name: float(x) for name, x in radius.items() if x is not None}
            | {name: x[0] for name, x in models.items()}
        )

    def update(self, request: Message) -> dict[str, Any]:
        k = self._arms.position(request["choice"], "choice") if self._arms else 0
        self._port.update(k, request["context" if self._arms else "action"], request["reward"])
        return {"ok": True}
