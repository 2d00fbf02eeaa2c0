"""Write the edited card, its reports and its exports into one folder."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from riskcut.api.folders import ResultFolder
from riskcut.api.logs import definitions_in
from riskcut.api.results import inputs_of
from riskcut.api.scorecard import Scorecard
from riskcut.data.files.writing import write_table
from riskcut.errors import RiskcutError


def write_card(card: Scorecard, out: Path, config: Path, dialect: str) -> str:
    """Return what to tell the user. An export that this card cannot have stops no other file."""
    exports: dict[str, Callable[[], str]] = {
        "scorecard.sql": partial(card.to_sql, dialect),
        "scorecard.sas": card.to_sas,
        "scorecard.pmml": card.to_pmml,
    }
    if (derived := definitions_in(card.record)) and (logs := derived.only(card.variables).logs):
        exports["from_logs.sql"] = partial(card.to_sql, dialect, logs={log: log for log in logs})
    refusals = []
    with ResultFolder(str(out), *inputs_of(card), config) as folder:
        folder.add_card(card, excel=True)
        for name, export in exports.items():
            try:
                program = export()
            except RiskcutError as error:
                stale = " The one in the folder is of an earlier card." * (out / name).exists()
                refusals.append(f"Did not write {name}: {error}{stale}")
            else:
                folder.stage(folder.add(name)).write_bytes(program.encode())
        write_table([card.test_cases()], folder.add("test_cases.csv"), folder)
    return " ".join([f"Wrote {', '.join(folder.written)} in {out}.", *refusals])
