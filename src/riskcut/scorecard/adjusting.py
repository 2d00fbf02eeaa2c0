"""Adjust a frozen card: its probabilities, its grades and its reasons. The points never change."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from riskcut.errors import Note, RiskcutError, listing, suggestion
from riskcut.options.life import GradeOptions, ReasonOptions
from riskcut.scorecard.calibration import refit_line
from riskcut.scorecard.record import Adjustment, Card
from riskcut.summaries.likelihood import log_odds_of, probability_of
from riskcut.summaries.measures import line_shares
from riskcut.summaries.points import Grades, Points, ReasonCodes, VariablePoints
from riskcut.summaries.scores import ScoreCounts

# The topics of the notes that a later adjustment makes obsolete.
SCALE, _GRADES, _REASONS = "Scale", "Grades", "Reasons"
_BISECTIONS = 60


def scale_text(points: Points) -> str:
    pdo = points.factor * math.log(2)
    score = points.offset + points.factor * math.log(50)
    return (
        f"50 goods for each bad at a score of {score:.6g}, and {pdo:.6g} points to double the odds"
    )


def _adjusted(card: Card, points: Points, adjustment: Adjustment, topic: str) -> Card:
    kept = (note for note in card.notes if note.topic not in (topic, _GRADES))
    return replace(
        card,
        points=points,
        notes=(*kept, *_unreachable_grades(points)),
        adjustments=(*card.adjustments, adjustment),
    )


def shifted(
    card: Card, scores: ScoreCounts, bad_rate: float, rows: str, reason: str | None
) -> Card:
    """Move all log-odds alike, until the mean probability of these scores is the bad rate."""
    share, log_odds = line_shares(scores.counts), np.asarray(card.points.log_odds(scores.scores))
    low, high = log_odds_of(bad_rate) - log_odds.max(), log_odds_of(bad_rate) - log_odds.min()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        is_under = share @ probability_of(log_odds + middle) < bad_rate
        low, high = (middle, high) if is_under else (low, middle)
    points = replace(card.points, offset=card.points.offset + float(low) * card.points.factor)
    detail = (
        f"Shifted by {low:+.4f} in log-odds, which takes the mean probability of {rows} from "
        f"{share @ probability_of(log_odds):.4%} to {bad_rate:.4%}: {scale_text(points)}."
    )
    return _adjusted(card, points, Adjustment("Calibrated", detail, reason), SCALE)


def refitted(card: Card, scores: ScoreCounts, rows: str, reason: str | None) -> Card:
    """Regress the outcomes on the card's log-odds."""
    old = card.points
    # Standardised scores converge from a flat start, however wrong the old scale is.
    mean, spread = float(scores.scores.mean()), float(scores.scores.std())
    line = refit_line((mean - scores.scores) / (spread or 1), scores.counts.weights, start=0.0)
    level, slope = line.coefficients.tolist()
    if not line.converged or slope <= 0:
        raise RiskcutError(
            f"No slope fits {rows}: a higher score is not safer there, or parts goods from bads "
            "entirely. Give more rows, or give bad_rate to shift the card alone."
        )
    points = replace(old, offset=mean + level * spread / slope, factor=spread / slope)
    detail = (
        f"Refitted on {rows}, with intercept {(points.offset - old.offset) / points.factor:+.4f} "
        f"and slope {old.factor / points.factor:.4f} on the log-odds: {scale_text(points)}."
    )
    return _adjusted(card, points, Adjustment("Calibrated", detail, reason), SCALE)


def graded(card: Card, options: GradeOptions) -> Card:
    names, limits = zip(*options.safest_first, strict=True)
    lowest = card.points.score_range[0]
    if limits[-1] > lowest if options.by == "score" else limits[-1] < 1:
        end = f"{lowest:g} or less" if options.by == "score" else "1"
        raise RiskcutError(
            f"The riskiest grade, {names[-1]!r}, ends at {limits[-1]:g}, so some rows could have "
            f"no grade. Make its limit {end}."
        )
    points = replace(card.points, grades=Grades(names, options.by, limits))
    end = "lowest score" if options.by == "score" else "highest probability"
    scale = ", ".join(f"{name} {limit:g}" for name, limit in options.safest_first)
    return _adjusted(
        card, points, Adjustment("Graded", f"By {end}: {scale}.", options.reason), _GRADES
    )


def _grade_spans(points: Points) -> list[tuple[int, int]]:
    """The lowest and highest units in each grade, as far as the card can reach."""
    lowest, highest = (round(end * points.per_point) for end in points.score_range)
    edges = pairwise([highest + 1, *points.grade_floors, lowest])
    return [(max(low, lowest), min(beyond - 1, highest)) for beyond, low in edges]


def _unreachable_grades(points: Points) -> Iterator[Note]:
    spans = zip(points.grades.names if points.grades else (), _grade_spans(points), strict=False)
    if names := [name for name, (low, high) in spans if low > high]:
        yield Note(_GRADES, None, f"No score of this card can have the grade {listing(names)}.")


def grade_scale_table(points: Points) -> pl.DataFrame:
    """Each grade's scores and probabilities. They are null if the card cannot reach it."""
    names = points.grades.names if points.grades else ()
    spans = np.array(_grade_spans(points)[: len(names)], float).reshape(-1, 2) / points.per_point
    low, high = np.where(spans[:, 0] <= spans[:, 1], spans.T, np.nan)
    columns = {
        "grade": pl.Series(names, dtype=pl.String),
        "lowest_score": low,
        "highest_score": high,
        "lowest_probability": points.probability(high),
        "highest_probability": points.probability(low),
    }
    table = pl.DataFrame(columns, nan_to_null=True)
    return table if points.decimals else table.cast({pl.selectors.ends_with("score"): pl.Int64})


def with_reason_codes(card: Card, options: ReasonOptions) -> Card:
    variables = {variable.name: variable for variable in card.points.variables}
    by_bin = _codes_by_bin(variables, options)
    wordings = {code: own.wording for code, own in options.reason_codes.items() if own.wording}
    if not any(code for codes in by_bin.values() for code in codes):
        raise RiskcutError("never_cite names every variable. Leave some to be cited.")
    is_coded = options.reason_codes or options.never_cite
    codes = ReasonCodes(tuple(map(tuple, by_bin.values())), wordings) if is_coded else None
    points = replace(card.points, codes=codes, baseline="ordinary")
    if options.reason_baseline == "mean":
        points = replace(points, baseline=_mean_points(card))
    detail = [f"From the {options.reason_baseline} points"]
    detail += [f"codes {listing(options.reason_codes, 50)}"] * bool(options.reason_codes)
    detail += [f"never {listing(options.never_cite, 50)}"] * bool(options.never_cite)
    adjustment = Adjustment("Reasons set", "; ".join(detail) + ".", options.reason)
    card = _adjusted(card, points, adjustment, _REASONS)
    unworded = [reason.code for reason in points.reasons if reason.code not in wordings]
    if wordings and unworded:
        text = f"{listing(unworded)} can be cited, and would be their own wording. Give each one."
        return replace(card, notes=(*card.notes, Note(_REASONS, None, text)))
    return card


def _mean_points(card: Card) -> tuple[float, ...]:
    counts = card.as_population(card.developed.development).bins
    means = (line_shares(counts[v.name]) @ v.points for v in card.points.variables)
    return tuple(round(float(mean), card.points.decimals) for mean in means)


def _codes_by_bin(
    variables: dict[str, VariablePoints], options: ReasonOptions
) -> dict[str, list[str | None]]:
    """A bin's own code comes first, then its variable's, and else the variable's name."""
    codes = options.reason_codes
    given: dict[tuple[str, int | None], str | None] = {}
    claims: list[tuple[str, str | None, str | None]] = [(n, None, None) for n in options.never_cite]
    for code, own in codes.items():
        if not own.variables and not any(own.bins.values()):
            raise RiskcutError(f"The reason code {code!r} stands for nothing. Give it variables.")
        claims += [(name, None, code) for name in own.variables]
        claims += [(name, label, code) for name, labels in own.bins.items() for label in labels]
    for name, label, claim in claims:
        if name not in variables:
            raise RiskcutError(f"The card has no variable {name!r}. {suggestion(name, variables)}")
        at = None if label is None else _bin_of(variables[name], label)
        if given.setdefault((name, at), claim) != claim or (claim and name in options.never_cite):
            raise RiskcutError(
                f"{name!r}{f' {label!r}' * bool(label)} is under the reason code {claim!r}, and "
                "also under another or in never_cite. Name it once."
            )
    return {
        name: [given.get((name, at), given.get((name, None), name)) for at in range(len(v.points))]
        for name, v in variables.items()
    }


def _bin_of(variable: VariablePoints, label: str) -> int:
    lookup = variable.lookup
    at = lookup.bin_of_missing if label.casefold() == "missing" else lookup.bin_named(label)
    if at is None:
        labels = listing(lookup.labels_with_unseen, 20)
        raise RiskcutError(f"{variable.name!r} has no bin {label!r}. Choose from {labels}.")
    return at


def reason_codes_table(points: Points) -> pl.DataFrame:
    """A row for each variable and code, with the bins if the code is not that of them all."""
    wordings, rows = {reason.code: reason.wording for reason in points.reasons}, []
    for place, variable in enumerate(points.variables):
        labels = variable.lookup.labels_with_unseen
        codes = points.codes.by_bin[place] if points.codes else (variable.name,)
        baseline = points.baselines[place] / points.per_point
        for code in dict.fromkeys(codes):
            own = [label for label, its in zip(labels, codes, strict=False) if its == code]
            bins = "; ".join(own) if len(own) < len(codes) else None
            rows.append(
                (variable.name, bins, baseline, code, wordings.get(code or "", "(never cited)"))
            )
    schema = dict.fromkeys(("variable", "bins", "baseline", "code", "wording"), pl.String)
    return pl.DataFrame(rows, schema | {"baseline": pl.Float64}, orient="row")


def adjustments_table(card: Card) -> pl.DataFrame:
    rows = [(own.step, own.detail, own.reason) for own in card.adjustments]
    return pl.DataFrame(rows, dict.fromkeys(("step", "detail", "reason"), pl.String), orient="row")
