"""Give a fitted result raw logs, from which it computes the variables that it needs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from riskcut.binning.record import BinnedTable
from riskcut.data.datasets import Dataset
from riskcut.data.frames import PolarsDataset
from riskcut.errors import RiskcutError, announce, listing, suggestion
from riskcut.options.binning import BinsOptions
from riskcut.options.logs import DeriveOptions, EventOptions, GivenLogs, LogOptions
from riskcut.scorecard.any_record import Record, bins_in
from riskcut.scorecard.record import Card
from riskcut.summaries.definitions import Definitions, Log

# `riskcut.logs` is imported only where there are logs, since its kernels take time to declare.
Logs = Mapping[str, Any] | None


def is_given(logs: Logs) -> bool:
    """Whether logs were given. A table passed by mistake counts, so that it gets its error."""
    return bool(logs) if isinstance(logs, Mapping) else logs is not None


def definitions_in(record: Record) -> Definitions | None:
    if isinstance(record, Card):
        return record.fit.binned.derived if record.fit else None
    return bins_in(record).derived


def known_definitions(logs: Logs, derived: Definitions | None) -> Definitions:
    """A result's definitions, which must know each of these logs."""
    if derived is None:
        raise RiskcutError("This was not fitted on logs, so logs cannot apply. Leave it out.")
    if not isinstance(logs, Mapping):
        raise RiskcutError(f"Give each log by name, as in logs={{{min(derived.logs)!r}: ...}}.")
    for name in logs:
        if name not in derived.logs:
            raise RiskcutError(
                f"The fit had no log {name!r}. {suggestion(str(name), derived.logs)} Give each "
                f"log under the name that it had, as in --logs {min(derived.logs)}=..."
            )
    return derived


def for_refitting(dataset: Dataset, binned: BinnedTable, options: BinsOptions) -> Dataset:
    """Add the variables from logs that an earlier fit binned, as it defined them."""
    before = DeriveOptions.parse({k: binned.options.get(k) for k in DeriveOptions.model_fields})
    changed = ["as_of"] * (options.as_of not in (None, before.as_of))
    for name, log in options.logs.items() if binned.derived else ():
        then = before.logs.get(name, log)
        given = sorted(log.model_fields_set & EventOptions.model_fields.keys())
        changed += [option for option in given if getattr(log, option) != getattr(then, option)]
    if changed:
        raise RiskcutError(
            f"The given bins or screening are used as they are, so {changed[0]} cannot apply. "
            "Leave it out, or fit them again with it."
        )
    if not options.logs:
        if binned.derived and binned.derived.variables.keys().isdisjoint(dataset.names):
            _require_columns(dataset.names, binned.derived, binned.variables)
        return dataset
    return _derived_again(dataset, binned.derived, binned.variables, options.logs, reread=True)


def for_applying(
    dataset: Dataset, derived: Definitions | None, names: Iterable[str], logs: Logs
) -> Dataset:
    """Add those of these variables that come from logs. With no logs, the data must have them."""
    if not is_given(logs):
        _require_columns(dataset.names, derived, names)
        return dataset
    dataset = _derived_again(dataset, derived, names, GivenLogs.parse({"logs": logs}).logs)
    announce(dataset.derivation.notes)
    return dataset


def for_comparing(dataset: Dataset, cards: Sequence[Card], logs: Logs) -> Dataset:
    """Add each card's variables from logs. Two that share a name must be the same variable."""
    on_logs = [
        (own, [v.name for v in card.points.variables])
        for card in cards
        if (own := definitions_in(card))
    ]
    meanings: dict[str, object] = {}
    for derived, names in on_logs:
        for name in derived.only(names).variables:
            if meanings.setdefault(name, derived.meaning(name)) != derived.meaning(name):
                raise RiskcutError(
                    f"The two cards define {name!r} in different ways. Score the rows with the "
                    "other card first, and compare against that column."
                )
    if is_given(logs):
        every = {name: log for derived, _ in on_logs for name, log in derived.logs.items()}
        known_definitions(logs, Definitions(every, {}) if every else None)
    for derived, names in on_logs:
        given = {name: events for name, events in (logs or {}).items() if name in derived.logs}
        dataset = for_applying(dataset, derived, names, given)
    return dataset


def _derived_again(
    dataset: Dataset,
    derived: Definitions | None,
    names: Iterable[str],
    logs: Mapping[str, LogOptions],
    reread: bool = False,
) -> Dataset:
    from riskcut.logs.deriving import derive_again

    needed = known_definitions(logs, derived).only(names)
    return derive_again(dataset, needed, logs, reread) if needed.variables else dataset


def _require_columns(
    columns: Iterable[Any], derived: Definitions | None, names: Iterable[str]
) -> None:
    held = set(columns)
    if derived and (absent := derived.only(name for name in names if name not in held)).variables:
        raise RiskcutError(
            f"The data lacks {listing(absent.variables, 3)}. Give the events of "
            f"{listing(absent.logs)} to compute them from, with logs (--logs NAME=FILE)."
        )


def with_variables(
    applicant: Mapping[Any, Any], derived: Definitions | None, names: Iterable[str], logs: Logs
) -> Mapping[Any, Any]:
    """One applicant's values, with those of these variables that come from logs."""
    if not is_given(logs):
        _require_columns(applicant, derived, names)
        return applicant
    from riskcut.logs.deriving import as_frame

    needed = known_definitions(logs, derived).only(names)
    if not needed.variables:
        return applicant
    own = {name: [applicant[name]] for name in needed.joins if name in applicant}
    if absent := [name for name in needed.joins if name not in own]:
        raise RiskcutError(f"The applicant has no {listing(absent)}, by which logs are joined.")
    logs = {
        name: _as_own(events, needed.logs.get(name), applicant)
        for name, events in (logs or {}).items()
    }
    dataset = for_applying(PolarsDataset(as_frame(own, ())), derived, needed.variables, logs)
    return {**applicant, **dataset.frame(list(needed.variables)).row(0, named=True)}


def _as_own(events: Any, log: Log | None, applicant: Mapping[Any, Any]) -> Any:
    """Give the applicant's key to each event in a list that has none."""
    if log is None or not isinstance(events, list):
        return events
    key = {log.key: applicant[log.application_key]}
    return [{**key, **event} if isinstance(event, Mapping) else event for event in events]
