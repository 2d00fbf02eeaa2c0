"""A card beside the one before it, and the candidates that would add most to it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import isnan
from typing import Any

import polars as pl

from riskcut.report.columns import shown
from riskcut.report.content import Section, Table, short_labels
from riskcut.report.findings import findings_table
from riskcut.scorecard.any_record import screening_options
from riskcut.scorecard.discrimination import discrimination
from riskcut.scorecard.record import Card
from riskcut.scorecard.validation import validation_of
from riskcut.selection.filters import why_unsafe
from riskcut.selection.picks import contributions_beside
from riskcut.summaries.lookup import UNSEEN_LABEL

_CANDIDATES = 10


@dataclass(frozen=True, eq=False)
class Figures:
    """What is compared of a card, worked out once."""

    card: Card

    @cached_property
    def headlines(self) -> dict[str, str]:
        scored = validation_of(self.card)
        samples = {"development": scored.development}
        if scored.groups:
            samples["holdouts pooled" if len(scored.groups) > 1 else "holdout"] = scored.overall
        ginis = {name: discrimination(own.scores).gini for name, own in samples.items()}
        known = {f"Gini, {n}": shown(gini, "four") for n, gini in ginis.items() if not isnan(gini)}
        return known | {"Variables": str(len(self.points))}

    @cached_property
    def points(self) -> dict[str, dict[str, float]]:
        """By variable, and then by bin."""
        bins = self.card.binned.variables
        return {
            v.name: dict(zip([*short_labels(bins[v.name]), UNSEEN_LABEL], v.points, strict=True))
            for v in self.card.points.variables
        }

    @cached_property
    def findings(self) -> dict[tuple[str, str | None], str]:
        return {(topic, name): text for topic, name, text in findings_table(self.card).rows()}


@dataclass(frozen=True, eq=False)
class Comparison:
    now: Figures
    before: Figures
    """The same card, until the first edit."""

    def section(self) -> Section:
        tables = (self._candidates(), self._findings(), self._points())
        lead = (
            "Edit a variable under Bins, or keep one of these. Each edit refits the card, and the "
            "whole report follows."
        )
        return Section("Workbench", lead, tuple(table for table in tables if table.frame.height))

    def in_brief(self) -> dict[str, Any]:
        """The headline figures and changes, for the bar that is always in view."""
        now, before = self.now, self.before
        findings = [f"{topic}, {name}" if name else topic for topic, name in self._new_findings()]
        changes = {
            "In": [name for name in now.points if name not in before.points],
            "Out": [name for name in before.points if name not in now.points],
            "New finding": findings,
        }
        return {
            "figures": [
                {"name": name, "now": value, "before": before.headlines.get(name)}
                for name, value in now.headlines.items()
            ],
            "changes": " ".join(
                f"{kind}: {'; '.join(own)}." for kind, own in changes.items() if own
            ),
        }

    def of_variable(self, name: str) -> dict[str, Any] | None:
        """A variable's IV and points before the last edit."""
        variable = self.before.card.binned.variables.get(name)
        points = list(self.before.points.get(name, {}).items())
        return {"iv": variable.iv, "points": points} if variable else None

    def _new_findings(self) -> list[tuple[str, str | None]]:
        return [key for key in self.now.findings if key not in self.before.findings]

    def _findings(self) -> Table:
        now, before = self.now.findings, self.before.findings
        rows = [("new", *key, now[key]) for key in self._new_findings()]
        rows += [("gone", *key, text) for key, text in before.items() if key not in now]
        schema = dict.fromkeys(("status", "topic", "variable", "finding"), pl.String)
        frame = pl.DataFrame(rows, schema, orient="row")
        return Table("Findings that changed", self.now.card.fitted.outcome.wording.table(frame))

    def _points(self) -> Table:
        rows = []
        for name in self.now.points | self.before.points:
            now, before = self.now.points.get(name, {}), self.before.points.get(name, {})
            pairs = ((label, now.get(label), before.get(label)) for label in now | before)
            rows += [(name, label, new, old) for label, new, old in pairs if new != old]
        schema = {
            "variable": pl.String,
            "bin": pl.String,
            "points": pl.Float64,
            "before": pl.Float64,
        }
        note = "A blank is a bin that one of the two cards does not have."
        return Table("Points that changed", pl.DataFrame(rows, schema, orient="row"), note)

    def _candidates(self) -> Table:
        card = self.now.card
        binned, screened, options = card.binned, card.fitted.screened, screening_options(card)
        adds = contributions_beside(screened, self.now.points) if screened else {}
        names = sorted(adds, key=lambda name: -adds[name]) if adds else list(binned.ranked)
        free = (name for name in names if name not in self.now.points and name not in options.drop)
        safe = [*islice((n for n in free if not why_unsafe(binned, n, options)), _CANDIDATES)]
        frame = pl.DataFrame({"variable": pl.Series(safe, dtype=pl.String), "iv": binned.ivs(safe)})
        if adds:
            frame.insert_column(1, pl.Series("contribution", map(adds.get, safe), pl.Float64))
            note = "Adds is the IV that a variable would add to those in the card."
            return Table("Would add most", frame, note, bar="contribution")
        reasons = (screened.reasons if screened else {}) | card.fitted.dropped
        why = pl.Series("reason", map(reasons.get, safe), pl.String)
        return Table("Strongest of those left out", frame.with_columns(why), bar="iv")
