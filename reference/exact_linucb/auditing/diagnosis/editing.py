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
from exact_linucb.reals.arrays import Array, Column, Indices, Mask, is_finite, joined, stacked

# From the stretches of a log, in order, to those of the changed log.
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


def with_updates_replaced(
    log: Iterable[Events], start: int, end: int, update: Learn | None
) -> Iterator[Events]:
    """Without the updates from `start` up to `end`, or with another in place of the one there."""
    for events in log:
        learns, kinds = events.learns, events.kinds
        first, last = max(start, 0), min(end, len(learns.models))
        if first < last:
            if update is None:
                kinds = np.delete(kinds, np.flatnonzero(kinds == LEARN)[first:last])
            new = Learns.of([update] if update else [], events.dimension)
            parts = learns.take(slice(first)), new, learns.take(slice(last, None))
            yield replace(events, kinds=kinds, learns=all_updates(parts))
        else:
            yield events
        start, end = start - len(learns.models), end - len(learns.models)


def after_updates(events: Events, learns: Learns) -> Events:
    """With some more updates at the start."""
    kinds = np.append(np.full(len(learns.models), LEARN), events.kinds)
    return replace(events, kinds=kinds, learns=all_updates([learns, events.learns]))


def with_reset(log: Iterable[Events], number: int, model: int) -> Iterator[Events]:
    """With a model, or every one, untrained again before a round. That begins a new stretch."""
    is_done = False
    for events in log:
        found = np.flatnonzero(events.decisions.numbers == number)
        if is_done or not len(found):
            yield events
            continue
        is_done, first = True, found.item(0)
        if first:
            yield between(events, 0, first)
        rest = between(events, first, len(events.decisions))
        yield replace(rest, restores=[*rest.restores, Restore(model)])


def with_first_forced(events: Events) -> Events:
    forced = np.append(True, events.decisions.forced[1:])
    return replace(events, decisions=replace(events.decisions, forced=forced))


def all_updates(parts: Iterable[Learns]) -> Learns:
    """Runs of updates, end to end. A hybrid model's earlier vectors get zeros for its new arms."""
    runs = list(parts)
    d = max(x.vectors.shape[1] for x in runs)
    wide = [
        x if x.vectors.shape[1] == d else x._replace(vectors=stacked(list(x.vectors), d))
        for x in runs
    ]
    return Learns(*map(joined, zip(*wide, strict=True)))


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
