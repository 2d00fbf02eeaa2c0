"""Read what bins, screenings and cards have in common, from the record of any of them."""

from typing import Any

from riskcut.binning.record import BinnedTable
from riskcut.data.target import Outcome
from riskcut.errors import Note
from riskcut.options.screening import ScreeningOptions
from riskcut.scorecard.record import Card
from riskcut.selection.filters import screening_notes
from riskcut.selection.record import Screened
from riskcut.summaries.wording import Wording

Record = BinnedTable | Screened | Card


def screening_in(record: Record) -> Screened | None:
    source = record.fitted.source if isinstance(record, Card) else record
    return source if isinstance(source, Screened) else None


def bins_in(record: Record) -> BinnedTable:
    return record if isinstance(record, BinnedTable) else record.binned


def outcome_in(record: Record) -> Outcome:
    return record.developed.outcome if isinstance(record, Card) else bins_in(record).outcome


def wording_in(record: Record) -> Wording:
    is_unmeasured = isinstance(record, Card) and record.measured is None
    return Wording() if is_unmeasured else outcome_in(record).wording


def notes_in(record: Record) -> list[Note]:
    """All that was skipped, merged, guessed or set aside on the way to a record."""
    if isinstance(record, Card) and record.fit is None:
        return list(record.notes)
    own = (*record.fitted.notes, *record.notes) if isinstance(record, Card) else ()
    screened = screening_in(record)
    earlier = screening_notes(screened) if screened else bins_in(record).notes
    if isinstance(record, Card):  # which may have taken in what its screening set aside
        earlier = tuple(
            n for n in earlier if n.topic != "Leak" or n.variable not in record.fitted.model.names
        )
    return list(dict.fromkeys([*earlier, *own]))


def final_variables(record: Record) -> list[str]:
    """A card's variables, a screening's picks, or every binned variable, highest IV first."""
    if isinstance(record, Card):
        return [name for name in bins_in(record).ranked if name in record.fitted.model.names]
    return list(record.selected if isinstance(record, Screened) else record.ranked)


def refit_options(record: Record) -> dict[str, Any]:
    """The options that would fit a record again: those of its bins, updated by its card's."""
    earlier, outcome = bins_in(record).options, outcome_in(record)
    later = dict(record.fitted.options) if isinstance(record, Card) else {}
    merged = earlier | {name: value for name, value in later.items() if value is not None}
    if "exclude" in merged:
        merged["exclude"] = sorted({*earlier.get("exclude", ()), *merged["exclude"]})
    for verb, opposite in (("keep", "drop"), ("drop", "keep")):
        reasons = earlier.get(verb, {}) | later.get(verb, {})
        overruled = {*later.get(opposite, ()), *later.get("exclude", ())}
        merged[verb] = {name: why for name, why in reasons.items() if name not in overruled}
    return {"target": outcome.target, "event": outcome.event} | merged


def screening_options(record: Record) -> ScreeningOptions:
    """The `refit_options` that concern binning and screening, with defaults for the rest."""
    known = ScreeningOptions.model_fields
    return ScreeningOptions.parse({k: v for k, v in refit_options(record).items() if k in known})
