"""The audit's tolerance for one selection of a policy, for those who store it beside the values."""

import numpy as np

from exact_linucb.auditing import history
from exact_linucb.auditing.history import History
from exact_linucb.auditing.tolerance import Tolerance, ln
from exact_linucb.events.kinds import Options
from exact_linucb.filter import loop
from exact_linucb.logs.settings import Settings
from exact_linucb.policies.selection import Selection
from exact_linucb.reals.reading import to_float
from exact_linucb.reals.real import Real


def tolerance_of(settings: Settings, selection: Selection) -> Tolerance:
    """As an audit has it after plain updates. Under a discount or a window, it is near that."""
    count, d = len(selection.options), selection.offer.vectors.shape[1]
    estimates, table = np.zeros((loop.FULL_OUTPUT, count)), np.zeros((count, history.COLUMNS))
    for j, (option, ridge) in enumerate(zip(selection.options, selection.ridges, strict=True)):
        score, prior = selection.score(option), min(settings.lam, ridge.trace / d)
        rows = [loop.PREDICTED, loop.ROOT, loop.BONUS]
        estimates[rows, j] = [float(x) for x in (score.mean, score.root, score.bonus)]
        table[j, history.UPDATES], table[j, history.PRIOR] = ridge.n, to_float(prior)
        table[j, history.TRACE] = to_float(ridge.trace - d * prior)
        table[j, history.REWARDS] = float(Real.sqrt(ridge.energy))
    if selection.rho is not None:
        estimates[loop.RHO], estimates[loop.LN_DET] = (
            float(selection.rho),
            ln(selection.ridges[0].D),
        )
    options = Options(np.array([0, count]), *selection.offer, reported={})
    return Tolerance(
        settings, options, estimates, History(table, np.zeros(count, np.intp), np.arange(count))
    )
