"""The tests of a review, and their lights: green, amber or red by limits that the user can set."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from riskcut.options.scorecard import LIMITS, LOWER_IS_WORSE
from riskcut.scorecard.discrimination import auc_and_error, mean_error, somers_d
from riskcut.scorecard.validation import ScoredSamples, band_labels
from riskcut.summaries.arrays import Ints
from riskcut.summaries.counts import EVENT, NON_EVENT, Counts
from riskcut.summaries.measures import chi_square_tail, line_shares, psi, shares
from riskcut.summaries.scores import SampleCounts, ScoreCounts
from riskcut.summaries.tables import by_group
from riskcut.summaries.tails import beta_below, normal_above, student_above

LIGHTS = ("green", "amber", "red")
Limits = Mapping[str, tuple[float, float]]


class Check(NamedTuple):
    test: str
    subject: str | None
    value: float
    p_value: float
    limit: str
    """The name of the limits on the value, or p_value if that alone decides."""
    floor: float = 0.0
    """What the limits are counted from."""


def light_of(figure: float, name: str, limits: Limits) -> str | None:
    sign = -1 if name in LOWER_IS_WORSE else 1
    passed = sum(sign * figure > sign * limit for limit in (LIMITS | dict(limits))[name])
    return None if math.isnan(figure) else LIGHTS[passed]


def checks_table(checks: Iterable[Check], limits: Limits) -> pl.DataFrame:
    """A figure that has a p-value stays green while chance could explain it."""
    rows = []
    for check in checks:
        name, by_chance = check.limit, light_of(check.p_value, "p_value", limits)
        light = light_of(check.value - check.floor, name, limits)
        amber, red = (check.floor + limit for limit in (LIMITS | dict(limits))[name])
        side = "p " * (name == "p_value") + ("below" if name in LOWER_IS_WORSE else "above")
        rule = f"amber {side} {amber:.3g}, red {side} {red:.3g}"
        light = by_chance if name == "p_value" or by_chance == "green" else light
        rows.append((*check[:4], light, rule))
    schema = dict.fromkeys(("test", "subject", "figure", "p_value", "light", "limits"), pl.String)
    figures = dict.fromkeys(("figure", "p_value"), pl.Float64)
    return pl.DataFrame(rows, schema | figures, orient="row").fill_nan(None)


def worst_light(table: pl.DataFrame) -> str:
    return str(max(table["light"].drop_nulls(), key=LIGHTS.index, default=LIGHTS[0]))


class _Grade(NamedTuple):
    """A grade's rows. `size` is the number of equal rows that carry as much evidence."""

    rows: int
    events: float
    weight: float
    size: float
    event_rate: float
    mean_probability: float
    t: float = math.nan
    """For fractions, the mean's excess over the predicted one, in standard errors."""

    @classmethod
    def of(cls, review: ScoredSamples, scores: ScoreCounts) -> "_Grade":
        if not scores.class_rows.any():
            return cls(0, 0, 0.0, 0.0, math.nan, math.nan)
        predicted = review.probability(scores.scores)
        excess, error = mean_error(scores, predicted)
        return cls(
            int(scores.class_rows.sum()),
            (scores.class_weights if review.is_fractional else scores.class_rows)[EVENT].item(),
            float(scores.class_weights.sum()),
            scores.effective_rows,
            float(shares(scores.class_weights)[EVENT]),
            float(line_shares(scores.counts) @ predicted),
            excess / error if error else math.nan,
        )

    def too_low(self, more_events: float, more_non_events: float) -> float:
        """The p-value against a probability that is too low, from a beta with these additions."""
        if math.isnan(self.mean_probability):
            return math.nan
        events = self.size * self.event_rate
        shapes = events + more_events, self.size - events + more_non_events
        return beta_below(self.mean_probability, *shapes)

    @property
    def jeffreys_p(self) -> float:
        return self.too_low(0.5, 0.5)

    @property
    def binomial_p(self) -> float:
        return self.too_low(0, 1)

    @property
    def t_p(self) -> float:
        return student_above(self.t, self.size - 1)

    @property
    def chi_square(self) -> float:
        variance = max(self.mean_probability * (1 - self.mean_probability), 1e-300)
        return self.size * (self.event_rate - self.mean_probability) ** 2 / variance


class _GradeTest(NamedTuple):
    """The test of whether a grade's predictions are too low."""

    name: str
    figures: tuple[str, ...]
    p_value: Callable[[_Grade], float]


def _test_of(review: ScoredSamples) -> _GradeTest:
    if review.is_fractional:
        return _GradeTest("t-test", ("t", "t_p"), attrgetter("t_p"))
    return _GradeTest("Jeffreys", ("jeffreys_p", "binomial_p"), attrgetter("jeffreys_p"))


def _grades(review: ScoredSamples) -> dict[str, _Grade]:
    """The grades of all the rows together, safest first; score bands, if there are no grades."""
    scores, names = review.overall.scores, review.grade_names
    if review.graded:
        return {name: _Grade.of(review, own) for name, own in review.graded.items()}
    places: Ints = len(review.band_cuts) - review.band_of(scores)
    if names:
        points = review.card.points
        places = points.grade_of(np.rint(scores.scores * points.per_point).astype(np.int64))
    labels = enumerate(names or band_labels(review)[::-1])
    return {name: _Grade.of(review, scores[places == place]) for place, name in labels}


def grades_table(review: ScoredSamples) -> pl.DataFrame:
    grades, test = _grades(review), _test_of(review)
    total = sum(grade.weight for grade in grades.values())
    rows = [
        {
            "grade": name,
            "rows": own.rows,
            "share": own.weight / total,
            "events": own.events,
            "event_rate": own.event_rate,
            "mean_probability": own.mean_probability,
            **{figure: getattr(own, figure) for figure in test.figures},
            "light": light_of(test.p_value(own), "p_value", review.limits),
        }
        for name, own in grades.items()
    ]
    return pl.DataFrame(
        rows, schema_overrides={"light": pl.String}, infer_schema_length=None
    ).fill_nan(None)


def validation_tests(review: ScoredSamples) -> pl.DataFrame:
    return checks_table(_validation_checks(review), review.limits)


def _validation_checks(review: ScoredSamples) -> Iterator[Check]:
    overall, grades = review.overall, _grades(review)
    ranking = "Somers' D" if review.is_fractional else "Gini"
    yield Check(ranking, None, somers_d(overall.scores), math.nan, "gini")
    if review.has_development and review.groups:
        yield from _gini_fall(review, overall, as_fixed=True)
        yield _score_psi(review, overall)
    if review.has_probabilities:
        yield from _calibration(review, {name: own for name, own in grades.items() if own.rows})
    if review.grade_names:
        squares = float((shares(np.array([own.weight for own in grades.values()])) ** 2).sum())
        yield Check("Concentration", None, squares, math.nan, "concentration", 1 / len(grades))


def _calibration(review: ScoredSamples, grades: Mapping[str, _Grade]) -> Iterator[Check]:
    whole, test = _Grade.of(review, review.overall.scores), _test_of(review)
    yield Check(test.name, None, whole.event_rate, test.p_value(whole), "p_value")
    p_values = {name: p for name, own in grades.items() if not math.isnan(p := test.p_value(own))}
    if p_values:
        worst = min(p_values, key=p_values.__getitem__)
        # The worst of many is often low by chance, so its p-value is multiplied by their number.
        among_all = min(p_values[worst] * len(grades), 1)
        name = f"{test.name}, worst grade"
        yield Check(name, worst, grades[worst].event_rate, among_all, "p_value")
    if review.is_fractional:
        return
    statistic = sum(own.chi_square for own in grades.values())
    freedom = len(grades) if review.groups else max(len(grades) - 2, 1)
    yield Check("Hosmer-Lemeshow", None, statistic, chi_square_tail(freedom, statistic), "p_value")


def _gini_fall(review: ScoredSamples, now: SampleCounts, as_fixed: bool) -> Iterator[Check]:
    """The share of development's Gini that is lost. The ECB's test takes that Gini as fixed."""
    (before, its_error), (auc, error) = map(auc_and_error, (review.development.scores, now.scores))
    error = error if as_fixed else math.hypot(error, its_error)
    if before > 0.5 and error > 0:
        fall = before - auc
        yield Check(
            "Gini fall", None, fall / (before - 0.5), normal_above(fall / error), "gini_fall"
        )


def _score_psi(review: ScoredSamples, now: SampleCounts) -> Check:
    counts = review.development_bands, review.banded(now)
    return Check("Score PSI", None, *_psi_and_p(review, now, *counts), "psi")


def _psi_and_p(
    review: ScoredSamples, now: SampleCounts, before: Counts, after: Counts
) -> tuple[float, float]:
    scale = 1 / review.population.scores.effective_rows + 1 / now.scores.effective_rows
    freedom = max(int(before.rows.any(axis=1).sum()) - 1, 1)
    return (found := psi(before, after)), chi_square_tail(freedom, found / scale)


def monitoring_tests(review: ScoredSamples) -> pl.DataFrame:
    """One period of many is often off by chance, so p-values are multiplied by their number."""

    def table(now: SampleCounts) -> pl.DataFrame:
        checks = _period_checks(review, now)
        among_all = (c._replace(p_value=min(c.p_value * len(review.groups), 1)) for c in checks)
        return checks_table(among_all, review.limits)

    return by_group("period", {period: table(own) for period, own in review.groups.items()})


def _period_checks(review: ScoredSamples, now: SampleCounts) -> Iterator[Check]:
    yield _score_psi(review, now)
    if now.scores.class_rows[[NON_EVENT, EVENT]].all():
        yield from _gini_fall(review, now, as_fixed=False)
    for name, after in now.bins.items():
        before = review.population.bins[name]
        yield Check("PSI", name, *_psi_and_p(review, now, before, after), "psi")
        if flagged := int(after.rows[-1].sum()) + now.out_of_range.get(name, 0):
            yield Check(
                "Unseen or out of range", name, flagged / after.rows.sum(), math.nan, "unseen"
            )
