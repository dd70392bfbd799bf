"""Computes with SciPy what package stats computes, for the samples on standard input."""

import json
import sys

import numpy as np
from scipy import stats

RESAMPLES = 2**16


def interval(scores: list[float]) -> tuple[float, float]:
    if set(scores) <= {0, 1}:
        low, high = stats.binomtest(int(sum(scores)), len(scores)).proportion_ci(method="wilson")
    elif len(set(scores)) == 1:
        low = high = scores[0]
    else:
        low, high = stats.t.interval(0.95, len(scores) - 1, np.mean(scores), stats.sem(scores))
    return max(float(low), 0), min(float(high), 1)


def chance(changes: list[float]) -> tuple[float, float]:
    """Returns the p-value, and by how much two samplings of it may differ."""
    sign = -1 if sum(changes) < 0 else 1
    changed = [sign * c for c in changes if abs(c) > 1e-9]
    if not changed:
        return 1, 0
    if len({round(abs(c), 9) for c in changed}) == 1:
        return stats.binomtest(sum(c > 0 for c in changed), len(changed), alternative="greater").pvalue, 1e-9
    result = stats.permutation_test(
        (changed,),
        lambda x, axis: np.round(np.sum(x, axis=axis), 8),
        permutation_type="samples",
        alternative="greater",
        n_resamples=RESAMPLES,
        batch=2048,
        rng=1,
    )
    p = float(result.pvalue)
    return p, 1e-9 if 2 ** len(changed) <= RESAMPLES else 4 * (2 * p * (1 - p) / RESAMPLES) ** 0.5 + 2 / RESAMPLES


results = []
for sample in json.load(sys.stdin):
    values = (*interval(sample["Scores"]), *chance(sample["Changes"]))
    results.append(dict(zip(("Low", "High", "P", "Tolerance"), values, strict=True)))
json.dump(results, sys.stdout)
