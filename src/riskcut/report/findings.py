"""What a reviewer should look at in a result: leaks, drift, reversals, thin bins and the like."""

import math
from collections.abc import Iterator
from itertools import groupby, product
from statistics import NormalDist

import numpy as np
import polars as pl

from riskcut.binning.record import BinnedTable
from riskcut.errors import counted
from riskcut.report.content import short_labels
from riskcut.scorecard.any_record import (
    Record,
    bins_in,
    final_variables,
    notes_in,
    screening_options,
)
from riskcut.scorecard.development import BADS_PER_VARIABLE
from riskcut.scorecard.discrimination import discrimination
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import ScoredSamples, monitoring_of, validation_of
from riskcut.selection.leaks import why_leak
from riskcut.summaries.arrays import TIE, Floats, Ints
from riskcut.summaries.counts import EVENT, NON_EVENT
from riskcut.summaries.likelihood import log_odds_of
from riskcut.summaries.measures import chance_psi, effective_counts, line_shares, shares, woe_and_iv
from riskcut.summaries.scores import SampleCounts, ScoreCounts

# The usual rules of thumb.
_HIGH_PSI, _HIGH_VIF, _THIN_ROWS = 0.1, 5, 30
# A finding has to be large as well as beyond chance: a halved IV, or odds that are a tenth out.
_COLLAPSED, _MISCALIBRATED = 0.5, 0.1
# The chance that a sound variable or score is found at fault by one kind of test, in any group.
_FALSE_ALARM = 0.01
_MOST_PER_TOPIC, _LONGEST_LABEL = 6, 60

# A topic, the variable concerned (if any), and the message.
_Finding = tuple[str, str | None, str]


def findings_table(record: Record) -> pl.DataFrame:
    binned, final = bins_in(record), final_variables(record)
    notes = sorted((n for n in notes_in(record) if n.topic != "Leak"), key=lambda note: note.topic)
    weights = {note.variable for note in notes if note.topic == "Weight"}
    leaks = _leaks(binned, final, screening_options(record).leak_share)
    found = [*(leak for leak in leaks if leak[1] not in weights), *_drift(binned, final)]
    found += [*_collapses(binned, final), *_reversals(binned, final)]
    found += [(note.topic, note.variable, str(note)) for note in notes]
    if isinstance(record, Card):
        found += [*_card_findings(record), *_score_drift(record), *_miscalibration(record)]
    found += _thin_bins(binned, final)
    if not final:
        found.append(("No picks", None, "No variable passed. The reasons are under Variables."))
    rows: list[_Finding] = []
    for topic, group in groupby(found, key=lambda finding: finding[0]):
        alike = list(group)
        rows += alike[:_MOST_PER_TOPIC]
        if more := alike[_MOST_PER_TOPIC:]:
            names = ", ".join(name for _, name, _ in more if name)
            rows.append((topic, None, f"And {len(more):,} more: {names}"))
    schema = dict.fromkeys(("topic", "variable", "finding"), pl.String)
    return pl.DataFrame(rows, schema, orient="row")


def _leaks(binned: BinnedTable, final: list[str], leak_share: float) -> Iterator[_Finding]:
    for name, variable in binned.ranked.items():
        if why := why_leak(variable, leak_share):
            advice = "Check that it is known when the score is needed."
            advice = advice if name in final else "It was left out; to use it, name it in keep."
            yield "Leak", name, f"{why.capitalize()}. {advice}"


def _drift(binned: BinnedTable, final: list[str]) -> Iterator[_Finding]:
    for name in final if binned.has_groups else ():
        drift = binned.worst_drift(name)
        if drift.psi > max(_HIGH_PSI, drift.chance_psi):
            where = f"{drift.kind} {drift.group}"
            yield "Drift", name, f"PSI {drift.psi:.3f} from development to {where}, beyond chance."


def _critical_z(tests: int) -> float:
    return -NormalDist().inv_cdf(_FALSE_ALARM / max(tests, 1))


def _collapses(binned: BinnedTable, final: list[str]) -> Iterator[_Finding]:
    for name, sample in product(final, binned.holdouts):
        variable, counts = binned.variables[name], binned.holdout_bins(sample, name)
        if not counts.rows.any(axis=0).all():
            continue
        # With development's WOE, the IV is the gap between the two classes' mean WOE.
        weights, woe = (
            effective_counts(counts.weights, variable.count_table),
            variable.woe_with_unseen,
        )
        means = shares(weights.T) @ woe
        variances = (shares(weights.T) @ woe**2 - means**2).clip(0) / weights.sum(axis=0)
        fall, iv = variable.iv - float(np.diff(means)[0]), float(woe_and_iv(counts)[1].sum())
        is_sure = fall > _critical_z(len(binned.holdouts)) * math.sqrt(variances.sum())
        if is_sure and iv < _COLLAPSED * variable.iv:
            text = f"IV falls from {variable.iv:.3f} in development to {iv:.3f} in {sample}"
            yield "IV collapse", name, f"{text}, beyond chance."


def _reversals(binned: BinnedTable, final: list[str]) -> Iterator[_Finding]:
    """Name the two bins of a variable whose order of risk is most surely the other way round."""
    for name in final:
        variable, labels = binned.variables[name], short_labels(binned.variables[name])
        groups = {f"sample {s}": binned.holdout_bins(s, name) for s in binned.holdouts}
        groups |= {f"period {p}": counts[name] for p, counts in binned.periods.items()}
        safer, riskier = np.nonzero(variable.woe[:, None] < variable.woe - TIE)
        if not groups or not len(safer):
            continue
        weights = np.array([counts.weights for counts in groups.values()])
        z = _z_of_difference(effective_counts(weights, variable.count_table), safer, riskier)
        group, pair = np.unravel_index(z.argmax(), z.shape)
        if z.max() > _critical_z(z.size):
            one, other = (
                f"{_cut_short(labels[at])} ({shares(weights[group, at])[EVENT]:.1%} bad)"
                for at in (safer[pair], riskier[pair])
            )
            text = f"In {list(groups)[group]}, {one} is riskier than {other}"
            yield "WOE reversal", name, f"{text}. In development it was safer."


def _z_of_difference(counts: Floats, first: Ints, second: Ints) -> Floats:
    """In each group, the z by which the event rate of the first bins is above the second's."""
    one, other = counts[:, first], counts[:, second]
    excess = one[..., EVENT] * other[..., NON_EVENT] - one[..., NON_EVENT] * other[..., EVENT]
    margins = one.sum(axis=-1) * other.sum(axis=-1) * (one + other).prod(axis=-1)
    z: Floats = excess * np.sqrt((one + other).sum(axis=-1) / margins.clip(TIE))
    return z


def _thin_bins(binned: BinnedTable, final: list[str]) -> Iterator[_Finding]:
    for name in final:
        variable = binned.variables[name]
        sizes = variable.counts.rows.tolist()
        thin = [
            f"{_cut_short(label)} has {why}"
            for label, (goods, bads) in zip(short_labels(variable), sizes, strict=True)
            if (why := _why_thin(goods, bads, binned.outcome.fractional))
        ]
        if thin:
            more = f", and {len(thin) - 1:,} more bins are thin" * (len(thin) > 2)
            yield "Thin bin", name, f"{'; '.join(thin[: 1 if more else 2])}{more}."


def _why_thin(goods: int, bads: int, fractional: bool) -> str | None:
    rows, is_small = counted(goods + bads, "row"), 0 < goods + bads < _THIN_ROWS
    if fractional:
        return f"only {rows}" if is_small else None
    return f"{counted(bads, 'bad')} in {rows}" if is_small or bool(goods) != bool(bads) else None


def _cut_short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"


def _card_findings(card: Card) -> Iterator[_Finding]:
    scored = validation_of(card)
    fitted = discrimination(scored.development.scores)
    if not scored.groups:
        yield "No holdout", None, "Every figure is from the rows that the card was fitted on."
    for sample, counts in scored.groups.items():
        found = discrimination(counts.scores)
        margin = math.hypot(found.gini_high - found.gini, fitted.gini - fitted.gini_low)
        if fitted.gini - found.gini > margin:
            fall = f"from {fitted.gini:.3f} in development to {found.gini:.3f} in {sample}"
            yield "Weaker holdout", None, f"Gini falls {fall}, beyond chance."
    fewest, n_variables = min(card.fitted.outcome.class_rows), len(card.points.variables)
    if fewest < BADS_PER_VARIABLE * n_variables and not card.fitted.outcome.fractional:
        rarer = "bad" if fewest == card.fitted.outcome.class_rows[EVENT] else "good"
        text = f"{counted(fewest, rarer)} for {counted(n_variables, 'variable')}"
        yield f"Few {rarer}s", None, f"{text}: the usual rule asks for {BADS_PER_VARIABLE} each."
    for name, vif in zip(card.fitted.model.names, card.fitted.model.vif, strict=True):
        if vif > _HIGH_VIF:
            yield "Collinearity", name, f"VIF {vif:.1f}: its coefficient is poorly determined."


def _own_groups(card: Card) -> Iterator[tuple[str, ScoredSamples, SampleCounts]]:
    for kind, scored in (("sample", validation_of(card)), ("period", monitoring_of(card))):
        yield from ((f"{kind} {label}", scored, own) for label, own in scored.groups.items())


def _score_drift(card: Card) -> Iterator[_Finding]:
    groups = list(_own_groups(card))
    for group, scored, counts in groups:
        sizes = scored.development.scores.effective_rows, counts.scores.effective_rows
        chance = chance_psi(scored.development_bands, sizes, _FALSE_ALARM / len(groups))
        if (psi := scored.score_psi(counts)) > max(_HIGH_PSI, chance):
            yield "Score drift", None, f"The score's PSI is {psi:.3f} in {group}, beyond chance."


def _miscalibration(card: Card) -> Iterator[_Finding]:
    groups = list(_own_groups(card))
    for group, scored, counts in groups:
        scores = counts.scores
        if not scores.class_rows.all():
            continue
        predicted = float(line_shares(scores.counts) @ scored.probabilities(counts))
        actual = float(shares(scores.class_weights)[EVENT])
        error = abs(log_odds_of(actual) - log_odds_of(predicted))
        # The card's own level is uncertain too.
        variance = _variance_of_level(scores) + _variance_of_level(scored.development.scores)
        if error > max(_MISCALIBRATED, _critical_z(2 * len(groups)) * math.sqrt(variance)):
            text = f"In {group} the card predicts {predicted:.1%} bad, and {actual:.1%} were."
            yield "Calibration", None, text


def _variance_of_level(scores: ScoreCounts) -> float:
    """The variance of the log-odds of a sample's event rate."""
    per_weight = 1 / scores.class_weights
    whole = scores.squared_weights.sum(axis=0) @ per_weight**2
    return max(float(whole - scores.mixed_squares.sum() * per_weight.sum() ** 2), 0.0)
