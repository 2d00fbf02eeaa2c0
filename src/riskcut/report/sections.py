"""The sections of a report. To add one, write a function here and list it in `summarise`."""

from dataclasses import replace

import polars as pl

from riskcut import __version__
from riskcut.binning.record import BinnedTable, overrides_table, summary_table
from riskcut.clustering.record import history_table
from riskcut.data.origin import Origin
from riskcut.options.scorecard import ModelOptions
from riskcut.report import charts, counts
from riskcut.report.content import Section, Summary, Table, short_labels
from riskcut.report.life import adjustment_tables, policy_tables, scale_lead
from riskcut.report.overview import headlines, overview, subtitle
from riskcut.report.rejects import rejects_section
from riskcut.report.rerun import toml_value
from riskcut.report.wording import reworded
from riskcut.scorecard.any_record import (
    Record,
    bins_in,
    final_variables,
    outcome_in,
    refit_options,
    screening_in,
    screening_options,
)
from riskcut.scorecard.record import (
    Card,
    coefficients_table,
    dropped_table,
    path_table,
    points_table,
)
from riskcut.scorecard.validation import monitoring_of, validation_of
from riskcut.selection.leaks import why_leak
from riskcut.selection.record import Screened, picks_table, variables_table
from riskcut.summaries.lookup import UNSEEN_LABEL
from riskcut.summaries.measures import woe_and_iv
from riskcut.summaries.points import scaling
from riskcut.summaries.tables import with_labels

# The page and the workbook find these two sections by title, to draw them in their own ways.
CLUSTERS, BINS = "Clusters", "Bins"
_SCALING = ("base_score", "base_odds", "pdo", "decimals")
_OF_VARIABLES = ("trend", "share", "lr_chi_square", "lr_p_value")
_POINTS_FIRST = ("variable", "bin", "points")
_FIRST = ("variable", "iv", "contribution")
_DECISIONS = {"overrides", "keep", "drop", "labels"}
_CONTINUED = (
    " This card was fitted on an earlier screening or bins, as they were. These settings alone"
    " screen afresh, and may choose other variables."
)
_HOW_PICKED = {
    "adds": "and a variable is picked if it adds information to the other picks",
    "iv": "and the one with the highest IV is picked",
    "ratio": "and the one with the lowest 1-R² ratio is picked",
}
_BINS_LEAD = (
    "A range holds its lower end, and not its upper. With b and g as a bin's shares of the bads "
    "and of the goods, WOE is ln(b / g), and IV is (b − g) × WOE. If b or g is 0, WOE is "
    "ln((1 + 2bG) / (1 + 2gB)), for G good rows and B bad ones in all. A missing or special bin "
    "with few rows has its WOE multiplied by its rows over shrink_below, which is 30 unless set."
)
_STABILITY_LEAD = (
    "A PSI under 0.1 is commonly read as steady, and one over 0.25 as a real shift. With a and d "
    "as a bin's share and its share in development, PSI sums (a − d) × ln(a / d). An empty bin "
    "counts as half a row, or as the other share if that is less."
)


def summarise(record: Record, origin: Origin) -> Summary:
    """The whole report. Its sections come in this order, and one that is None is left out."""
    card, screened = record if isinstance(record, Card) else None, screening_in(record)
    candidates = variables_table(screened) if screened else pl.DataFrame()
    sections = (
        overview(record),
        _scorecard(card) if card else None,
        rejects_section(card, _bin_labels(card)) if card else None,
        _performance(card) if card else None,
        _stability(record),
        _variables(record, candidates),
        _clusters(screened, candidates) if screened else None,
        Section(BINS, _BINS_LEAD, ()),  # each format fills this from the variables themselves
        _audit_trail(record, origin),
    )
    kind = "Scorecard" if card else "Variable screening" if screened else "Binning"
    about = subtitle(outcome_in(record), origin.file)
    summary = Summary(f"{kind} report", about, headlines(record), tuple(filter(None, sections)))
    return reworded(summary, outcome_in(record).wording)


def _bin_labels(card: Card) -> list[str]:
    variables = [card.binned.variables[name] for name in card.fitted.model.names]
    return [label for v in variables for label in (*short_labels(v), UNSEEN_LABEL)]


def _scorecard(card: Card) -> Section:
    points = points_table(card).with_columns(bin=pl.Series(_bin_labels(card)))
    scale = ModelOptions.parse({k: v for k, v in card.fitted.options.items() if k in _SCALING})
    coefficients = coefficients_table(card)
    tables = [
        Table(
            "Points",
            points.select(*_POINTS_FIRST, pl.exclude(*_POINTS_FIRST, "label", "non_events")),
            "Unseen is any value that the development rows did not have."
            + " Counts and rates are weighted to the population's bad rate, except those marked as "
            "the sample's." * (card.fitted.population_bad_rate is not None),
            bar="points",
        ),
        Table(
            "Coefficients",
            coefficients.drop(_OF_VARIABLES, strict=False),
            "The logistic regression of the bad outcome on each variable's WOE.",
            bar="points_range",
        ),
    ]
    if card.fitted.path:
        tables = [_card_variables(coefficients), *tables, _path(card)]
    tables += policy_tables(card)
    if card.fitted.dropped:
        tables.append(Table("Left out of the model", dropped_table(card)))
    lead = (
        f"A score is the sum of a row's points, and higher is safer: {scale.base_score:g} means "
        f"{scale.base_odds:g} goods for each bad, and every {scale.pdo:g} points double the odds."
    )
    if (card.points.offset, card.points.factor) != scaling(
        scale.base_score, scale.base_odds, scale.pdo
    ):
        lead = scale_lead(card)  # It was calibrated since.
    return Section("Scorecard", lead, tuple(tables))


def _card_variables(coefficients: pl.DataFrame) -> Table:
    shown = pl.selectors.by_name("variable", "label", *_OF_VARIABLES, require_all=False)
    note = (
        "A variable's share is its part of the gap between the mean scores of goods and bads. The "
        "likelihood-ratio test is of the card against the card without it."
    )
    return Table("Variables in the card", coefficients[1:].select(shown), note, bar="share")


def _path(card: Card) -> Table:
    note = "Each row is a card of the variables so far, with the same bins and rescaled points."
    return Table("With fewer variables", path_table(card), note, bar="gini")


def _performance(card: Card) -> Section:
    scored = validation_of(card)
    tables = (*charts.performance_tables(scored), counts.every_score(scored))
    return Section("Performance", charts.PERFORMANCE_LEAD + _reweighting(card), tables)


def _reweighting(record: Record) -> str:
    rate = record.fitted.population_bad_rate if isinstance(record, Card) else None
    if rate is None:
        return ""
    return (
        f" The score's counts and rates are reweighted to the population's bad rate of {rate:.1%}, "
        "except in the columns of rows and bads beside each Gini."
    )


def _stability(record: Record) -> Section | None:
    binned, tables = bins_in(record), list[Table]()
    if isinstance(record, Card) and record.fitted.periods:
        scored = monitoring_of(record)
        tables += [charts.periods_table(scored), counts.bands_by_period(scored)]
        tables.append(counts.every_score_by_period(scored))
    if binned.has_groups and (names := final_variables(record)):
        drifts = {name: binned.worst_drift(name) for name in names}
        rows = [(n, d.psi, d.chance_psi, d.group, d.rows) for n, d in drifts.items()]
        frame = pl.DataFrame(rows, ["variable", "psi", "chance_psi", "group", "rows"], orient="row")
        note = "From development to the holdout sample or period where each variable moves most."
        tables.append(Table("Variables", frame.sort("psi", descending=True), note, bar="psi"))
        tables.append(counts.bins_where_moved(binned, names))
    lead = _STABILITY_LEAD + _reweighting(record)
    return Section("Stability", lead, tuple(tables)) if tables else None


def _variables(record: Record, candidates: pl.DataFrame) -> Section:
    binned = bins_in(record)
    frame = summary_table(binned).select(
        "variable", "iv", "chance_iv", "n_bins", "trend", "missing_share"
    )
    if binned.holdouts:
        frame.insert_column(2, pl.Series("holdout_iv", _holdout_ivs(binned), pl.Float64))
    unbinned = pl.DataFrame({"variable": list(binned.set_aside)}, {"variable": pl.String})
    frame = pl.concat([frame, unbinned], how="diagonal")
    if "cluster" in candidates:
        added = pl.selectors.by_name("variable", "contribution", "cluster", require_all=False)
        frame = frame.join(candidates.select(added), "variable", "left", maintain_order="left")
        frame = frame.select(pl.selectors.by_name(_FIRST, require_all=False), pl.exclude(_FIRST))
    statuses = [_status_and_reason(record, name) for name in frame["variable"]]
    frame = frame.hstack(
        pl.DataFrame(statuses, {"status": pl.String, "reason": pl.String}, orient="row")
    )
    lead = "Every candidate, highest IV first. Pure noise seldom exceeds the chance IV."
    lead += " Adds is the IV that it adds to the other picks." * ("contribution" in frame)
    lead += " Holdout IV is of all the holdouts pooled." * (len(binned.holdouts) > 1)
    # A leak's IV would flatten all the other bars.
    leak_share = screening_options(record).leak_share
    sound = next((v.iv for v in binned.ranked.values() if not why_leak(v, leak_share)), None)
    table = Table("", with_labels(frame, binned.labels), bar="iv", full_bar=sound)
    return Section("Variables", lead, (table,))


def _holdout_ivs(binned: BinnedTable) -> list[float | None]:
    """Each variable's IV in all the holdout samples together, in the order of `ranked`."""
    ivs = []
    for name in binned.ranked:
        counts, *others = (binned.holdout_bins(s, name) for s in binned.holdouts)
        for other in others:
            counts = counts.merge(other)
        ivs.append(float(woe_and_iv(counts)[1].sum()) if counts.weights.any(axis=0).all() else None)
    return ivs


def _status_and_reason(record: Record, name: str) -> tuple[str, str | None]:
    screened, binned = screening_in(record), bins_in(record)
    if name in binned.set_aside:
        return "set aside", binned.set_aside[name]
    reason = screened.reasons.get(name) if screened else None
    if isinstance(record, Card):
        status = "in card" if name in record.fitted.model.names else "left out"
        return status, record.fitted.dropped.get(name, reason)
    if screened:
        return "pick" if name in screened.selected else "left out", reason
    return "binned", " ".join(binned.variables[name].notes) or None


def _clusters(screened: Screened, candidates: pl.DataFrame) -> Section | None:
    if not (clustered := screened.clustered):
        return None
    members = (
        candidates.drop_nulls("cluster")
        .sort("cluster", maintain_order=True)
        .select("cluster", "variable", "selected", "iv", "r2_own", "r2_next", "ratio")
    )
    history = history_table(clustered, clustered.n_clusters).select(
        "clusters", "split", "proportion"
    )
    lead = (
        f"Variables that say much the same form a cluster, {_HOW_PICKED[screened.pick]}. A low "
        "ratio marks a member that is close to its own cluster and far from others."
    )
    tables = (
        Table("Picks", picks_table(screened).drop("variation_explained")),
        Table("Members", members, charts=(charts.MEMBERS,)),
        Table("The tree", history, charts=(charts.EXPLAINED,)),
    )
    return Section(CLUSTERS, lead, tables)


def _audit_trail(record: Record, origin: Origin) -> Section:
    options = refit_options(record)
    decisions = overrides_table(replace(bins_in(record), options=options)).rows()
    for verb in ("keep", "drop"):
        decisions += [(name, verb, why or None) for name, why in options.get(verb, {}).items()]
    schema = dict.fromkeys(("variable", "override", "reason"), pl.String)
    given = {name: v for name, v in {**options, **origin.reading}.items() if v is not None}
    settings = [("riskcut version", __version__)]
    settings += [(name, toml_value(v)) for name, v in given.items() if name not in _DECISIONS]
    decided = pl.DataFrame(decisions, schema, orient="row")
    listed = pl.DataFrame(settings, ["setting", "value"], orient="row")
    # Bins alone have chosen no variable, and their levels are listed in the editor.
    chosen = [] if isinstance(record, BinnedTable) else final_variables(record)
    tables = (
        Table("Overrides", decided, "" if decisions else "None."),
        counts.levels_in_full([bins_in(record).variables[name] for name in chosen]),
        *adjustment_tables(record if isinstance(record, Card) else None),
        Table("Settings", listed, "Every other option has this version's default."),
    )
    lead = "What was decided by hand, and what it takes to get this result again."
    return Section("Record", lead + _CONTINUED * origin.continued, tuple(filter(None, tables)))
