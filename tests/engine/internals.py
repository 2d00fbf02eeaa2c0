"""All that this folder's tests take from inside riskcut, so that a move is mended here."""

from riskcut import runtime
from riskcut.api.clustering import raw_correlations
from riskcut.api.fit_data import open_engine
from riskcut.data.files.source import Source
from riskcut.data.frames import open_dataset
from riskcut.data.samples import Batch, Sample
from riskcut.data.target import Target
from riskcut.engine.codes import BinCodes
from riskcut.engine.counting import LevelCounts, count_tables
from riskcut.engine.local import JointJob, MemoryEngine
from riskcut.engine.scoring import ScoreRecoder
from riskcut.engine.spark import Summarise, joined, merge_parts, unpacked
from riskcut.options.reading import ReadingOptions
from riskcut.options.screening import ClusteringOptions
from riskcut.summaries.correlations import variance_inflation
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.lookup import Special, spell

__all__ = [
    "Batch",
    "BinCodes",
    "ClusteringOptions",
    "ColumnPlan",
    "JointJob",
    "LevelCounts",
    "MemoryEngine",
    "Sample",
    "ScoreRecoder",
    "Source",
    "Special",
    "Summarise",
    "Target",
    "count_tables",
    "engine_for",
    "joined",
    "merge_parts",
    "raw_correlations",
    "runtime",
    "spell",
    "unpacked",
    "variance_inflation",
]


def engine_for(data, columns):
    return open_engine(open_dataset(data, ReadingOptions()), columns)
