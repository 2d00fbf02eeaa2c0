"""The Spark SQL for what a result adds to each row, so that no row leaves the cluster."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from riskcut.data.on_spark import SparkDataset
from riskcut.data.recoding import Recoder
from riskcut.engine.lookups import (
    Binner,
    BinRecoder,
    BinValues,
    ComponentRecoder,
    require_numbers,
    require_usable,
)
from riskcut.engine.rules import RuleRecoder
from riskcut.engine.scoring import ScoreRecoder
from riskcut.export.dialects import SPARK
from riskcut.export.expressions import (
    RANKED,
    CardSql,
    Value,
    lookup_sql,
    lost_percent_sign,
    scale_check,
)
from riskcut.export.rules import rule_columns
from riskcut.summaries.points import FLAGS


def new_columns(recoder: Recoder, dataset: SparkDataset) -> dict[str, str]:
    """Return the Spark SQL for each column that the recoder would make."""
    new = _expressions(recoder, dataset)
    return _unless_sign_is_lost(new, recoder, dataset) if dataset.table.isStreaming else new


def selected(recoder: Recoder, dataset: SparkDataset, output: Mapping[str, str]) -> Any:
    """Return a Spark DataFrame of these expressions, under their names."""
    # Without a name, Spark would spell each expression out as one.
    named = [f"{expression} AS r{place}" for place, expression in enumerate(output.values())]
    rows = dataset.select(["*", *_shared(recoder, dataset)])
    for check in () if rows.isStreaming else _scale_checks(recoder, dataset):
        rows = rows.crossJoin(check).where("passed = 1").drop("passed")
    return rows.selectExpr(*named).toDF(*output)


def _expressions(recoder: Recoder, columns: SparkDataset) -> dict[str, str]:
    if isinstance(recoder, BinRecoder):
        return {name: _coded(woe, recoder.to, columns) for name, woe in recoder.woe.items()}
    if isinstance(recoder, ScoreRecoder):
        return _scores(recoder, columns)
    if isinstance(recoder, ComponentRecoder):
        return _components(recoder, columns)
    if isinstance(recoder, RuleRecoder):
        for binner in recoder.binners:
            require_usable(binner.name, columns.schema[binner.name])
        return rule_columns(SPARK, recoder.rules, columns.sql)
    return {}


def _coded(woe: BinValues, to: str, columns: SparkDataset) -> str:
    name, lookup = woe.binner.name, woe.binner.lookup
    require_usable(name, columns.schema[name])
    values: Sequence[Value] = (
        [*woe.values.tolist(), 0.0] if to == "woe" else lookup.labels_with_unseen
    )
    return lookup_sql(SPARK, name, lookup, values, columns.sql[name], checks_scale=False)


def _scores(recoder: ScoreRecoder, columns: SparkDataset) -> dict[str, str]:
    for name in recoder.inputs:
        require_usable(name, columns.schema[name])
    asked = recoder.reasons, recoder.points, recoder.flags
    expressions = _card(recoder, columns).results(*asked, ranked=RANKED)
    names = recoder.scorer.column_names(*asked)
    return dict(zip(names, expressions, strict=True))


def _shared(recoder: Recoder, columns: SparkDataset) -> list[str]:
    """Return the named SQL for what several new columns read, which is worked out once."""
    if isinstance(recoder, ScoreRecoder) and recoder.reasons:
        return [f"{_card(recoder, columns).ranked()} AS {RANKED}"]
    return []


def _scale_checks(recoder: Recoder, columns: SparkDataset) -> Iterator[Any]:
    """For each column of percentages, yield a lazy row that fails if they are bare numbers."""
    for binner in _binners(recoder):
        if check := scale_check(SPARK, binner.name, binner.lookup, columns.sql[binner.name]):
            votes, verdict = check
            yield columns.select([votes]).selectExpr(f"{verdict} AS passed")


def _unless_sign_is_lost(
    new: dict[str, str], recoder: Recoder, columns: SparkDataset
) -> dict[str, str]:
    """Make a row's results null, but for its flags, if it holds a percentage as a bare number.

    A stream cannot check a whole column, and an error would stop it at that row on every restart.
    """
    tests = (
        lost_percent_sign(SPARK, b.name, b.lookup, columns.sql[b.name]) for b in _binners(recoder)
    )
    if not (is_lost := " OR ".join(filter(None, tests))):
        return new
    flags = FLAGS if isinstance(recoder, ScoreRecoder) else None
    return {n: sql if n == flags else f"IF({is_lost}, NULL, {sql})" for n, sql in new.items()}


def _binners(recoder: Recoder | None) -> Sequence[Binner]:
    if isinstance(recoder, BinRecoder):
        return [woe.binner for woe in recoder.woe.values()]
    if isinstance(recoder, ScoreRecoder):
        return recoder.scorer.binners
    if isinstance(recoder, RuleRecoder):
        return recoder.binners
    return _binners(recoder.coding) if isinstance(recoder, ComponentRecoder) else ()


def _card(recoder: ScoreRecoder, columns: SparkDataset) -> CardSql:
    inputs = [columns.sql[name] for name in recoder.inputs]
    return CardSql(SPARK, recoder.scorer.points, inputs, checks_scale=False)


def _components(recoder: ComponentRecoder, columns: SparkDataset) -> dict[str, str]:
    inputs = _expressions(recoder.coding, columns) if recoder.coding else _raw(recoder, columns)
    scale, number = recoder.scale, SPARK.float_literal
    terms: dict[str, list[str]] = {name: [] for name in recoder.outputs}
    for index, name in enumerate(recoder.inputs):
        slope = recoder.scoring[index] / scale.deviations[index]
        term = f"({inputs[name]} - ({number(scale.means[index])})) * ({number(slope)})"
        if not scale.listwise:  # a missing value counts as the mean
            term = f"COALESCE({term}, 0)"
        terms[recoder.outputs[recoder.labels[index]]].append(term)
    return {name: _sum(own) for name, own in terms.items()}


def _raw(recoder: ComponentRecoder, columns: SparkDataset) -> Mapping[str, str]:
    """Return SQL for each input as a finite number or null. In Spark, NaN is above infinity."""
    endless, finite = str(SPARK.infinity).format(sign=""), {}
    for name in recoder.inputs:
        require_numbers(name, columns.schema[name])
        number = SPARK.as_float.format(x=columns.sql[name])
        finite[name] = f"IF(ABS({number}) < {endless}, {number}, NULL)"
    return finite


def _sum(terms: Sequence[str]) -> str:
    """Add the terms by halves, since a long chain overflows the stack of Spark's planner."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])} + {_sum(terms[half:])})" if half else terms[0]
