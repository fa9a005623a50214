"""When an update takes effect, and for how long: batches, the discount and the window."""

from collections import deque

from exact_linucb import limits
from exact_linucb.events.kinds import EVERY_MODEL, Change, Learn, Scale
from exact_linucb.events.variant import Variant


class Schedule:
    """`waiting` has the updates of the next batch, and `remembered` those within the window."""

    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self._has_discount = variant.discount != 1
        self.waiting: list[Learn] = []
        self.remembered: deque[Learn] = deque()
        # Whether each update is simply learned as it comes.
        self.is_plain = variant.batch == 1 and not self._has_discount and variant.window is None

    @property
    def only_waits(self) -> bool:
        """Whether the next batch will give its own updates, and no other event."""
        return not self._has_discount and self._variant.window is None and not self.waiting

    def copy(self) -> "Schedule":
        other = Schedule(self._variant)
        other.waiting, other.remembered = list(self.waiting), deque(self.remembered)
        return other

    def add(self, update: Learn) -> list[Change]:
        """The events that follow from one more update."""
        if self.is_plain:
            return [update]
        limits.check("the size of a batch", len(self.waiting) + 1, limits.WAITING_UPDATES)
        self.waiting.append(update)
        return self.publish() if len(self.waiting) == self._variant.batch else []

    def publish(self) -> list[Change]:
        """The events of learning the waiting updates as one batch. An empty one has none."""
        variant, batch, self.waiting = self._variant, self.waiting, []
        events: list[Change] = []
        if batch and self._has_discount:
            models = [EVERY_MODEL]
            if variant.discount_models == "updated":
                models = sorted({update.model for update in batch})
            events += [Scale(k, variant.discount, variant.discount_lambda) for k in models]
        events += batch
        if variant.window is not None:
            self.remembered += batch
            while len(self.remembered) > variant.window:
                model, a, X, w, number = self.remembered.popleft()
                if w:
                    events.append(Learn(model, a, X, -w, number))
        return events
