"""Add variables from logs to a table of applications."""

import json
import os
from typing import Any

import polars as pl

from riskcut.api.logs import definitions_in, for_applying, known_definitions
from riskcut.api.reading import load
from riskcut.api.results import Result, inputs_of
from riskcut.api.rows import RowOutput
from riskcut.data.files.table import PathLike
from riskcut.data.files.writing import check_ending
from riskcut.data.frames import LABELS, open_dataset
from riskcut.data.on_spark import SparkDataset
from riskcut.engine.lookups import NoNewColumns
from riskcut.errors import RiskcutError, announce
from riskcut.logs.deriving import derive_new
from riskcut.options.base import takes
from riskcut.options.logs import DeriveOptions
from riskcut.options.settings import gather
from riskcut.scorecard.any_record import final_variables


@takes(DeriveOptions)
def derive(
    data: Any,
    *,
    like: Result[Any] | PathLike | None = None,
    out: PathLike | None = None,
    **options: Any,
) -> Any:
    """Add variables from logs of events to each row, as they stood at the row's `as_of`.

    The result is the kind of table that came in, with its own columns first. Given `out`, the rows
    go to that file instead, and their number is returned. Given `like`, a fitted result or its
    saved file, just its variables are added, and `logs` needs only the events.
    """
    checked, reading = gather(DeriveOptions, options)
    if out is not None:
        check_ending(out)
    dataset, inputs = (
        open_dataset(data, reading),
        [options["config"]] if options.get("config") else [],
    )
    if like is None:
        dataset = derive_new(dataset, checked, fewest_keys=1)
        announce(dataset.derivation.notes)
    else:
        result = _fitted_on_logs(like, checked)
        derived = known_definitions(checked.logs, definitions_in(result.record))
        names = final_variables(result.record)
        dataset = for_applying(dataset, derived, names, checked.logs)
        inputs += inputs_of(result)
    if out is None and isinstance(dataset, SparkDataset):
        return dataset.table
    table = RowOutput(NoNewColumns(()), passes=lambda _: True).deliver(dataset, out, {}, inputs)
    if isinstance(table, pl.DataFrame):
        setattr(table, LABELS, dataset.labels)
    elif hasattr(table, "attrs"):
        table.attrs[LABELS] = json.dumps(dataset.labels)
    return table


def _fitted_on_logs(like: object, options: DeriveOptions) -> Result[Any]:
    result = load(like) if isinstance(like, str | os.PathLike) else like
    if not isinstance(result, Result):
        raise RiskcutError(f"like is a {type(like).__name__}. Give a fitted result, or its file.")
    if not options.logs:
        raise RiskcutError("Give the events to compute the variables from, with logs (--logs).")
    derived = definitions_in(result.record)
    if derived and options.as_of not in (None, *derived.joins):
        raise RiskcutError(f"It was fitted with as_of={derived.joins[1]!r}. Name the column so.")
    return result
