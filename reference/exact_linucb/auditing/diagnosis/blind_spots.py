"""The faults that a log which passes could not have shown."""

import numpy as np

from exact_linucb.auditing.diagnosis.candidate import CORRECT, Difference
from exact_linucb.auditing.diagnosis.evidence import Evidence
from exact_linucb.auditing.diagnosis.explanation import BlindSpot, BlindSpots
from exact_linucb.auditing.diagnosis.run import KeptRun
from exact_linucb.auditing.diagnosis.sample import can_be_replayed, sample_of
from exact_linucb.auditing.diagnosis.trial import Trial
from exact_linucb.auditing.faults.catalogue import faults_of

_MOST_ROUNDS = 256


@np.errstate(all="ignore")
def find_blind_spots(evidence: Evidence) -> BlindSpots:
    """Those under which a port would have written the same rounds.

    A round that a correct port in floats does not match says nothing.
    """
    if evidence.error:
        raise evidence.error
    runs = [KeptRun(evidence)]
    if evidence.opening:
        runs.insert(0, KeptRun(evidence, [evidence.opening]))
    if not all(map(can_be_replayed, runs)):
        return BlindSpots([], 0, evidence.counts["judged"])
    trials = [Trial(sample_of(run, _MOST_ROUNDS)) for run in runs]
    misfits = [trial.outcome(CORRECT).misfit for trial in trials]
    hidden = []
    for fault in faults_of(evidence.settings.algorithm):
        candidate = CORRECT.plus([Difference.of_fault(fault)])
        if not fault.setting and all(
            trial.outcome(candidate).misfit == misfit
            for trial, misfit in zip(trials, misfits, strict=True)
        ):
            hidden.append(BlindSpot(fault.name, fault.cause))
    replayed = sum(
        len(x.rounds) if end is None else end for x, end in zip(trials, misfits, strict=True)
    )
    return BlindSpots(hidden, replayed, evidence.counts["judged"])
