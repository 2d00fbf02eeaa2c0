"""Find the variables that are filled in only on approval, and so would mark the rejects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from riskcut.api.fit_data import FitData
from riskcut.binning.record import BinnedVariable, cell_lookup
from riskcut.data.samples import Batch, Grouping, Sample
from riskcut.engine.counting import LevelCounts
from riskcut.engine.groups import CountBins
from riskcut.engine.local import Engine, Summaries
from riskcut.engine.lookups import Binner
from riskcut.rules.conditions import codes_of
from riskcut.summaries.counts import Counts, CountTable
from riskcut.summaries.lookup import Level, Lookup, Special, spell

# A variable is lacking if rejects have a value less than this many times as often as accepts do.
# Thin credit files are commoner among rejects too, but not by so much.
_LACKING = 0.2
# Where fewer rejects than this would have a value anyway, chance could explain its absence.
_FEWEST_EXPECTED = 10
# A filler, such as 0, has odds among the rejects of at least so many times those among the accepts.
_FILLER_ODDS = 50


def find_lacking(
    accepts: FitData,
    engine: Engine,
    sample: Sample,
    variables: Sequence[BinnedVariable],
    held: Sequence[BinnedVariable],
) -> dict[str, str]:
    """Say why the rejects lack each such variable. They have columns for those that are `held`."""
    tables = {variable.name: variable.count_table for variable in held}
    rejects = _counted(engine, sample, {name: cell_lookup(own) for name, own in tables.items()})
    reasons = {v.name: "the rejects have no such column" for v in variables if v.name not in tables}
    suspects: list[CountTable] = []
    for name, table in tables.items():
        rows, n_rejects = rejects[name].rows[: table.n_ordinary].sum(axis=1), _rows(rejects[name])
        known = _rows(table.ordinary) / _rows(table.counts)
        if _is_lacking(rows.sum(), n_rejects, known):
            reasons[name] = (
                f"known for {known:.0%} of the accepts, but only {rows.sum() / n_rejects:.0%} of "
                "the rejects"
            )
        elif _is_lacking(rows.sum() - rows.max(initial=0), n_rejects, known):
            suspects.append(table)
    reasons |= _filled(accepts, engine, sample, suspects) if suspects else {}
    return {v.name: reasons[v.name] for v in variables if v.name in reasons}


def _is_lacking(with_value: int, n_rejects: int, accepts_share: float) -> bool:
    expected = accepts_share * n_rejects
    return expected >= _FEWEST_EXPECTED and with_value < _LACKING * expected


def _filled(
    accepts: FitData, engine: Engine, sample: Sample, tables: Sequence[CountTable]
) -> dict[str, str]:
    """Of the variables that have most rejects in one cell, those in which one value is a filler."""
    names = [table.column for table in tables]
    levels = engine.summarise(sample, names, partial(_count_levels, names))
    values = {t.column: v for t in tables if (v := _commonest(levels[t.column], t)) is not None}
    lookups = {t.column: _apart(t, values[t.column]) for t in tables if t.column in values}
    if not lookups:
        return {}
    rejects = _counted(engine, sample, lookups)
    reasons = {}
    for name, counts in _counted(accepts.engine, accepts.sample, lookups).items():
        (others, same), (usual_others, usual) = (
            own.rows[:2].sum(axis=1).tolist() for own in (rejects[name], counts)
        )
        n_rejects, n_accepts = _rows(rejects[name]), _rows(counts)
        stands_out = same * usual_others >= _FILLER_ODDS * usual * others
        if stands_out and _is_lacking(others, n_rejects, usual_others / n_accepts):
            reasons[name] = (
                f"{spell(values[name])} for {same / n_rejects:.0%} of the rejects, but for "
                f"{usual / n_accepts:.0%} of the accepts"
            )
    return reasons


def _count_levels(names: Sequence[str], batch: Batch) -> Summaries:
    return Summaries((name, LevelCounts.of(name, batch)) for name in names)


def _commonest(found: LevelCounts, table: CountTable) -> Level | None:
    """The commonest value that is no special code."""
    codes = codes_of(table)
    order = (-found.counts.rows[:-1].sum(axis=1)).argsort(kind="stable")[: len(codes) + 1]
    return next((value for value in found.levels.gather(order) if value not in codes), None)


def _apart(table: CountTable, value: Level) -> Lookup:
    """A look-up whose first bin has all other ordinary values, and whose second has this one."""
    cells = cell_lookup(table)
    special = (Special((value,)), *table.special)
    if table.levels is None:
        return replace(cells, cuts=(), special=special, missing_bin=len(special) + 1)
    others = tuple(level for level in table.levels if level != value)
    return replace(cells, groups=(others,), special=special, missing_bin=len(special) + 1)


def _counted(engine: Engine, sample: Sample, lookups: Mapping[str, Lookup]) -> dict[str, Counts]:
    job = CountBins([Binner(name, lookup) for name, lookup in lookups.items()], Grouping())
    counts: dict[str, Counts] = engine.summarise(sample, list(lookups), job).summaries["all"]
    return counts


def _rows(counts: Counts) -> int:
    return int(counts.rows.sum())
