"""Events, changed: cut, thinned, rescheduled, or with one accident put into them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from exact_linucb.events.kinds import (
    DECIDE,
    LEARN,
    SCALE,
    Change,
    Events,
    Learn,
    Learns,
    Options,
    Restore,
    Scale,
)
from exact_linucb.events.schedule import Schedule
from exact_linucb.events.variant import Variant
from exact_linucb.reals.arrays import Array, Column, Indices, Mask, is_finite, joined

# It is given the stretches of a log in order, and gives one stretch for each.
Edit = Callable[[Iterable[Events]], Iterator[Events]]


def between(events: Events, first: int, end: int) -> Events:
    """The decisions from `first` up to `end`, each with the events that follow it."""
    count = len(events.decisions)
    if first == 0 and end == count:
        return events
    at = np.append(np.flatnonzero(events.kinds == DECIDE), len(events.kinds))
    start, stop = at.item(first) if first else 0, at.item(end)

    def span(kind: int) -> slice:
        return slice(*(np.count_nonzero(events.kinds[:x] == kind) for x in (start, stop)))

    return Events(
        events.kinds[start:stop],
        events.decisions.take(np.arange(first, end)),
        events.learns.take(span(LEARN)),
        events.scales[span(SCALE)],
        [] if first else events.restores,
    )


def with_decisions(events: Events, kept: Indices) -> Events:
    """Only some of the decisions, and every other event."""
    if len(kept) == len(events.decisions):
        return events
    stays = events.kinds != DECIDE
    stays[np.flatnonzero(~stays)[kept]] = True
    return replace(events, kinds=events.kinds[stays], decisions=events.decisions.take(kept))


def with_numbers(events: Events, convert: Callable[[Array], Array]) -> Events:
    """The events with every feature, reward, weight, alpha and reported value converted."""

    def table(options: Options) -> Options:
        reported = {k: Column(convert(x.values), x.present) for k, x in options.reported.items()}
        vectors, alphas, offsets = map(convert, (options.vectors, options.alphas, options.offsets))
        return replace(options, vectors=vectors, alphas=alphas, offsets=offsets, reported=reported)

    decisions, (models, vectors, rewards, weights, rounds) = events.decisions, events.learns
    probes = None if decisions.probes is None else table(decisions.probes)
    return replace(
        events,
        decisions=replace(decisions, options=table(decisions.options), probes=probes),
        learns=Learns(models, convert(vectors), convert(rewards), convert(weights), rounds),
    )


def with_update_changed(events: Events, j: int, update: Learn | None) -> Events:
    """With update j replaced, or with no such update."""
    learns, kinds = events.learns, events.kinds
    if update is None:
        kinds = np.delete(kinds, np.flatnonzero(kinds == LEARN)[j])
    new = Learns.of([update] if update else [], events.dimension)
    parts = learns.take(slice(j)), new, learns.take(slice(j + 1, None))
    return replace(events, kinds=kinds, learns=all_updates(parts))


def after_change(events: Events, change: Learn | Restore) -> Events:
    """With one more event at the start."""
    if isinstance(change, Restore):
        return replace(events, restores=[*events.restores, change])
    learns = all_updates([Learns.of([change], events.dimension), events.learns])
    return replace(events, kinds=np.append(LEARN, events.kinds), learns=learns)


def all_updates(parts: Iterable[Learns]) -> Learns:
    """Runs of updates, end to end."""
    return Learns(*map(joined, zip(*parts, strict=True)))


def at_stretch(place: int, change: Callable[[Events], Events]) -> Edit:
    """The edit that changes one stretch."""
    return lambda log: (change(x) if i == place else x for i, x in enumerate(log))


def rescheduled(variant: Variant, has_own_discount: bool) -> Edit:
    """The edit that puts the updates through another schedule.

    What the declared schedule added, its discounts and its taking back of updates, is left out.
    """

    def edit(log: Iterable[Events]) -> Iterator[Events]:
        schedule = Schedule(variant)
        for events in log:
            updates, scales = events.learns.each(), iter(events.scales)
            stream: list[Change | None] = []  # None stands for a decision
            for kind in events.kinds.tolist():
                if kind == DECIDE:
                    stream.append(None)
                elif kind == SCALE:
                    stream += [] if has_own_discount else [next(scales)]
                elif (update := next(updates)).w >= 0:
                    stream += schedule.add(update)
            kind_of = {type(None): DECIDE, Learn: LEARN, Scale: SCALE}
            yield replace(
                events,
                kinds=np.array([kind_of[type(x)] for x in stream], dtype=np.intp),
                learns=Learns.of([x for x in stream if isinstance(x, Learn)], events.dimension),
                scales=[x for x in stream if isinstance(x, Scale)],
            )

    return edit


def scored_options(events: Events) -> Mask:
    """The options that have a score, and all those of a round whose choice has none.

    A score of minus infinity is none.
    """
    options, chosen = events.decisions.options, events.decisions.chosen
    if "scores" not in options.reported:
        return np.ones(len(options), bool)
    values, present = options.reported["scores"]
    scored = present & (is_finite(values) | (values != -np.inf))
    is_usable = (chosen >= 0) & scored[options.starts[:-1, None] + np.maximum(chosen, 0)]
    return np.asarray(scored | ~is_usable.all(1).repeat(options.counts))


def with_options(events: Events, kept: Mask) -> Events:
    """Only some of the options. The chosen ones must be among them."""
    decisions, options, at = events.decisions, events.decisions.options, np.flatnonzero(kept)
    before = np.append(0, kept.cumsum())
    starts = before[options.starts]
    chosen = before[options.starts[:-1, None] + np.maximum(decisions.chosen, 0)] - starts[:-1, None]
    fewer = Options(
        starts,
        options.positions[at],
        options.models[at],
        options.rows[at],
        options.vectors,
        options.alphas[at],
        options.offsets[at],
        {name: column.take(at) for name, column in options.reported.items()},
    )
    chosen = np.where(decisions.chosen >= 0, chosen, decisions.chosen)
    return replace(events, decisions=replace(decisions, options=fewer, chosen=chosen))
