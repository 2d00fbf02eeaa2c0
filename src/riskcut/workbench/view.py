"""The report of the card that is being edited, as a whole page or as an update to one."""

from dataclasses import replace
from typing import Any

from riskcut.api.results import origin_in, shareable
from riskcut.api.scorecard import Scorecard
from riskcut.report.content import Summary
from riskcut.report.page import page_data, page_markup, report_markup
from riskcut.report.sections import summarise
from riskcut.workbench.comparison import Comparison, Figures
from riskcut.workbench.editing import Editing

_NEVER = -1


class View:
    def __init__(self, editing: Editing) -> None:
        self._editing = editing
        self._figures: dict[int, tuple[Scorecard, Figures]] = {}
        # For each variable, what its cells depend on, and the revision in which that last changed.
        self._cells: dict[str, tuple[object, int]] = {}

    def status(self) -> dict[str, Any]:
        editing = self._editing
        return {
            "revision": editing.revision,
            "undo": editing.history.undo_label,
            "redo": editing.history.redo_label,
            "news": editing.news,
            "subject": editing.subject,
            "problem": editing.problem,
        }

    def page(self) -> str:
        return page_markup(*self._report(_NEVER))

    def since(self, shown: int) -> dict[str, Any]:
        """The update for a page that shows this revision."""
        if shown == self._editing.revision:
            return {"status": self.status()}
        summary, names, data = self._report(shown)
        report = {"markup": report_markup(summary, names), "data": data}
        return {"status": self.status(), "report": report}

    def _report(self, shown: int) -> tuple[Summary, list[str], dict[str, Any]]:
        comparison, origin = self._compare(), origin_in(self._editing.card)
        card = comparison.now.card
        summary = summarise(card, origin)
        first, *others = summary.sections
        sections = (first, comparison.section(), *others)
        data = page_data(card, origin, self._changed_since(shown))
        for variable in data["variables"]:
            variable["before"] = comparison.of_variable(variable["name"])
        data["live"] = {"status": self.status(), **comparison.in_brief()}
        return replace(summary, sections=sections), list(card.binned.variables), data

    def _compare(self) -> Comparison:
        cards = self._editing.card, self._editing.before or self._editing.card
        self._figures = {
            id(card): self._figures.get(id(card)) or (card, Figures(shareable(card).record))
            for card in cards
        }
        return Comparison(*(self._figures[id(card)][1] for card in cards))

    def _changed_since(self, shown: int) -> list[str]:
        card, cells = self._editing.card, {}
        for name, variable in card.record.binned.variables.items():
            # Only a variable of the card names its rare levels.
            basis = variable.count_table, variable.lookup, name in card.variables
            known = self._cells.get(name)
            cells[name] = known if known and known[0] == basis else (basis, self._editing.revision)
        self._cells = cells
        return [name for name, (_, revision) in cells.items() if revision > shown]
