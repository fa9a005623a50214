"""A port of the catalogue as a learner of the one replay."""

import numpy as np

from exact_linucb.auditing.faults.port import ALL, FloatPort
from exact_linucb.events.kinds import EVERY_MODEL, Learns, Restore, Scale
from exact_linucb.reals.arrays import Floats, approximate

_WORK_OF_A_STEP = 2**15  # a few calls of NumPy take as long as so many multiplications


class PortLearner:
    """The events must be in floats. `work` counts the multiplications so far, roughly."""

    def __init__(self, port: FloatPort) -> None:
        self.port, self.work = port, 0

    def count(self, multiplications: int) -> None:
        self.work += _WORK_OF_A_STEP + multiplications

    def widened(self, A: Floats) -> Floats:
        """A hybrid model that gains an arm is replayed at its last size from the start."""
        missing = (self.port.settings.dimension or 0) - A.shape[1]
        return np.pad(A, ((0, 0), (0, missing))) if missing else A

    def learn(self, events: Learns) -> None:
        port, (models, A, X, w, _) = self.port, events
        A = self.widened(A)
        self.count(len(X) * (_WORK_OF_A_STEP if port.stepwise else port.d**2 // 8 + 64))
        if (w == 1).all():
            port.update(models, A, X)
            return
        A, X, roots = port.features(A), port.rewards(X), np.sqrt(abs(w))
        A, X = A * roots[:, None], X * roots
        if (w > 0).any():
            port.credit(models[w > 0], A[w > 0], X[w > 0])
        for j in np.flatnonzero(w < 0):  # a window takes these back
            port.V[models[j]] -= np.outer(A[j], A[j])
            port.b[models[j]] -= X[j] * A[j]
            port.stale[models[j]] = True

    def scale(self, event: Scale) -> None:
        port, gamma = self.port, float(event.factor)
        k = ALL if event.model == EVERY_MODEL else event.model
        port.V[k] *= gamma
        port.b[k] *= gamma
        if not event.with_lambda:
            port.V[k] += (1 - gamma) * port.initial_V()
        port.stale[k] = True
        self.count(port.V[k].size)

    def restore(self, event: Restore) -> None:
        port = self.port
        if event.model == EVERY_MODEL:
            port.reset()
        elif event.model >= len(port.V):  # an arm that is never scored
            return
        elif event.V is None or event.b is None:
            port.restore(event.model, port.initial_V(), port.initial_b(), updates=0)
        else:
            port.restore(
                event.model, approximate(event.V), approximate(event.b), event.updates or 1
            )
