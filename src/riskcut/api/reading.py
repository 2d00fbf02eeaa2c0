"""Read a data file, or open a saved result."""

from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.bins import Bins
from riskcut.api.rules import Rules
from riskcut.api.scorecard import Scorecard
from riskcut.api.screening import Screening
from riskcut.binning.record import BinnedTable
from riskcut.data.files.source import open_source
from riskcut.data.files.table import PathLike
from riskcut.data.frames import LABELS
from riskcut.options.base import one_or_many, takes
from riskcut.options.reading import ReadingOptions
from riskcut.rules.record import RuleSet
from riskcut.saved.files import load_saved
from riskcut.scorecard.record import Card


@takes(ReadingOptions, shared="")
def read(path: PathLike, columns: list[str] | None = None, **options: Any) -> pl.DataFrame:
    """Read a file, or these columns of it: delimited text, Parquet, Arrow, Excel, SAS, SPSS, Stata.

    The file's variable labels go with the frame, into the tables of any fit that is given it.
    """
    source = open_source(path, ReadingOptions.parse(options))
    frame = source.read(None if columns is None else one_or_many(columns))
    source.announce_problems()
    setattr(frame, LABELS, source.labels)
    return frame


def load(path: PathLike) -> Bins | Screening | Scorecard | Rules:
    """Open a result that `save` wrote, with this release or an earlier one."""
    record, origin = load_saved(path)
    if isinstance(record, BinnedTable):
        return Bins(record, [Path(path)], origin)
    if isinstance(record, RuleSet):
        return Rules(record, [Path(path)], origin)
    if isinstance(record, Card):
        return Scorecard(record, [Path(path)], origin)
    return Screening(record, [Path(path)], origin)
