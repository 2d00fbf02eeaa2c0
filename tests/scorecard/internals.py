"""All that this folder's tests take from inside riskcut, so that a move is mended here."""

from riskcut.data.frames import PolarsDataset
from riskcut.data.samples import Batch, RandomSplit
from riskcut.report.findings import findings_table
from riskcut.scorecard.record import Card
from riskcut.scorecard.regression import bounded_solution

__all__ = ["Batch", "Card", "PolarsDataset", "RandomSplit", "bounded_solution", "findings_table"]
