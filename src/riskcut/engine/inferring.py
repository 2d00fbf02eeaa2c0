"""Apply a reject inference to rows, on their way to any job."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from riskcut.data.samples import Batch
from riskcut.data.target import Target
from riskcut.engine.codes import BinCodes
from riskcut.engine.local import Summary
from riskcut.engine.lookups import Binner
from riskcut.summaries.arrays import Floats, Ints
from riskcut.summaries.inference import Inference
from riskcut.summaries.likelihood import probability_of


def on_accepts(
    inference: Inference, job: Callable[[BinCodes], Summary], codes: BinCodes
) -> Summary:
    factors = inference.accept_factors[_bands(inference, codes), codes.target.classes]
    target = replace(codes.target, weights=_weights(codes) * factors)
    return job(replace(codes, target=target))


def on_rejects(
    inference: Inference, job: Callable[[BinCodes], Summary], codes: BinCodes
) -> Summary:
    return job(replace(codes, target=_inferred(inference, codes)))


def on_batch_of_rejects(
    inference: Inference, binners: Sequence[Binner], job: Callable[[Batch], Summary], batch: Batch
) -> Summary:
    return job(replace(batch, target=_inferred(inference, BinCodes.of(binners, batch))))


def _inferred(inference: Inference, codes: BinCodes) -> Target:
    if (log_odds := inference.log_odds) is None:
        shares = inference.rates[_bands(inference, codes)]
    else:
        shares = probability_of(log_odds[0] + codes.totals(log_odds[1:]))
    # Only the weights are split between goods and bads. The rows are all counted as one class.
    classes = np.zeros(len(shares), np.int32)
    return Target(classes, 2, _weights(codes) * inference.reject_factor, shares)


def _bands(inference: Inference, codes: BinCodes) -> Ints:
    return inference.cuts.searchsorted(codes.totals(inference.units), side="right")


def _weights(codes: BinCodes) -> Floats:
    return np.ones(len(codes.target)) if codes.target.weights is None else codes.target.weights
