"""The methods that export a card, or the WOE of bins, as SQL, SAS, PMML and test cases."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from riskcut.api.logs import definitions_in, known_definitions
from riskcut.api.rows import woe_codings
from riskcut.binning.record import BinnedVariable
from riskcut.data.recoding import Recoder, Unseen
from riskcut.engine.lookups import BinRecoder
from riskcut.engine.scoring import Scorer, ScoreRecoder
from riskcut.export.cases import case_inputs
from riskcut.export.dialects import find_dialect
from riskcut.export.pmml import write_pmml
from riskcut.export.request import Request, free_names
from riskcut.export.sas import write_sas
from riskcut.export.sources import needed_by, remark, remarked_pmml, sql_from
from riskcut.options.base import one_or_many
from riskcut.options.scorecard import ScoreOptions
from riskcut.scorecard.any_record import Record
from riskcut.scorecard.record import Card
from riskcut.summaries.points import VariablePoints

Keep = str | Sequence[str] | None
Rename = Mapping[str, str] | None
Tables = Mapping[str, str] | None

TABLE = "applications"


class CardExports:
    _record: Card

    def to_sql(
        self,
        dialect: str,
        table: str = TABLE,
        *,
        logs: Tables = None,
        keep: Keep = None,
        points: bool = False,
        reasons: int = 0,
        flags: bool = False,
        rename: Rename = None,
    ) -> str:
        """One SELECT of the table's columns, or those in `keep`, with `score` and `probability`.

        The dialect is postgres, sqlite, duckdb, spark, hive, mysql, sqlserver or oracle. `points`
        adds each variable's points, and `reasons` that many reason codes. `flags` adds the number
        of the row's values that are unseen or far out of range. `rename` maps a variable to its
        column's name in the database. `logs` maps each log to its table, for a query that starts
        from the raw events.
        """
        request = self._request(keep, rename, points, reasons, flags)
        return _sql(self._record, request, dialect, table, logs)

    def to_sas(
        self,
        table: str = TABLE,
        into: str = "scored",
        *,
        keep: Keep = None,
        points: bool = False,
        reasons: int = 0,
        flags: bool = False,
        rename: Rename = None,
    ) -> str:
        """A DATA step that reads `table` and writes `into`. The options are those of `to_sql`."""
        return _sas(self._record, self._request(keep, rename, points, reasons, flags), table, into)

    def to_pmml(self, *, reasons: int = 4, flags: bool = False, rename: Rename = None) -> str:
        """A PMML 4.4 Scorecard with the outputs `score`, `probability` and reason codes."""
        return _pmml(self._record, self._request(None, rename, False, reasons, flags))

    def test_cases(self, *, reasons: int = 4, flags: bool = False) -> pl.DataFrame:
        """Rows on and beside every cut, and with every level, code, missing and unseen value.

        The columns that start with `expected_` hold what a deployment must give.
        """
        request = self._request(None, None, True, reasons, flags)
        recoder = ScoreRecoder(Scorer(self._record.points), request.reasons, True, request.flags)
        return _with_expected(request, recoder)

    def _request(
        self, keep: Keep, rename: Rename, points: bool, reasons: int, flags: bool
    ) -> Request:
        card, fit = self._record.points, self._record.measured
        asked = ScoreOptions.parse({"reasons": reasons, "points": points, "flags": flags})
        return Request(
            card.variables,
            card,
            points=asked.points,
            reasons=asked.reasons,
            keep=kept_columns(keep),
            rename=renamed_columns(rename),
            flags=asked.flags,
            clashes=[name for name in fit.clashes if name not in (rename or {})] if fit else (),
        )


class WoeExports:
    _record: Any

    @property
    def _exported(self) -> Sequence[BinnedVariable]:
        raise NotImplementedError

    def to_sql(
        self,
        dialect: str,
        table: str = TABLE,
        *,
        logs: Tables = None,
        keep: Keep = None,
        rename: Rename = None,
    ) -> str:
        """One SELECT of the table's columns, or those in `keep`, with each variable's WOE.

        The dialect is postgres, sqlite, duckdb, spark, hive, mysql, sqlserver or oracle. `rename`
        maps a variable to its column's name in the database. `logs` maps each log to its table.
        """
        return _sql(self._record, self._request(keep, rename), dialect, table, logs)

    def to_sas(
        self, table: str = TABLE, into: str = "coded", *, keep: Keep = None, rename: Rename = None
    ) -> str:
        """A DATA step that reads `table` and writes `into`. The options are those of `to_sql`."""
        return _sas(self._record, self._request(keep, rename), table, into)

    def to_pmml(self, *, rename: Rename = None) -> str:
        """A PMML 4.4 model with an output for each variable's WOE."""
        return _pmml(self._record, self._request(None, rename))

    def test_cases(self) -> pl.DataFrame:
        """Rows on and beside every cut, and with every level, code, missing and unseen value.

        The columns that start with `expected_` hold what a deployment must give.
        """
        return _with_expected(self._request(None, None), BinRecoder(woe_codings(self._exported)))

    def _request(self, keep: Keep, rename: Rename) -> Request:
        woe = (
            VariablePoints(v.name, v.lookup, tuple(v.woe_with_unseen.tolist()))
            for v in self._exported
        )
        return Request(tuple(woe), keep=kept_columns(keep), rename=renamed_columns(rename))


def _sql(record: Record, request: Request, dialect: str, table: str, logs: Tables) -> str:
    derived = known_definitions(logs, definitions_in(record)) if logs else definitions_in(record)
    return sql_from(request, find_dialect(dialect), table, derived, logs)


def _sas(record: Record, request: Request, table: str, into: str) -> str:
    step = write_sas(request, table, into)
    return remark(needed_by(request, definitions_in(record)), "/* {} */") + step


def _pmml(record: Record, request: Request) -> str:
    return remarked_pmml(write_pmml(request), needed_by(request, definitions_in(record)))


def kept_columns(keep: Keep) -> list[str] | None:
    return None if keep is None else list(dict.fromkeys(map(str, one_or_many(keep))))


def renamed_columns(rename: Rename) -> dict[str, str]:
    return {str(old): str(new) for old, new in (rename or {}).items()}


def _with_expected(request: Request, recoder: Recoder) -> pl.DataFrame:
    """Test rows with their expected results, which come from Python and not from an export."""
    inputs = case_inputs(request.variables, request.flags)
    results = recoder(inputs, Unseen())
    wanted = ["case_id", *(f"expected_{name}" for name in request.results)]
    case_id, *names = free_names(wanted, inputs.columns)
    numbers = pl.int_range(1, inputs.height + 1, eager=True).alias(case_id)
    return pl.DataFrame([numbers, *inputs, *map(pl.Series, names, results.values())])
