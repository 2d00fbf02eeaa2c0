"""Find policy rules, and the result that holds them."""

import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from riskcut.api.exports import TABLE, Keep, Rename, Tables, kept_columns, renamed_columns
from riskcut.api.fit_data import for_fitting
from riskcut.api.logs import Logs, for_applying, known_definitions, with_variables
from riskcut.api.results import Summarised, inputs_of
from riskcut.api.rows import AddedColumns, refuse_file_options, row_as_dict
from riskcut.api.rule_finding import find_rule_set, measure_rule_set
from riskcut.api.scorecard import Scorecard
from riskcut.data.datasets import Dataset, origin_of
from riskcut.data.files.outputs import Outputs
from riskcut.data.files.table import PathLike
from riskcut.data.frames import open_dataset
from riskcut.data.origin import Origin
from riskcut.data.recoding import Unseen, warn_of_unseen
from riskcut.data.target import Outcome
from riskcut.engine.rules import ApplicantRules, RuleRecoder, expected_by
from riskcut.errors import RiskcutError, announce, counted
from riskcut.export.dialects import find_dialect
from riskcut.export.rules import RulesRequest, write_rules_sql
from riskcut.export.sources import sql_from
from riskcut.options.base import takes
from riskcut.options.reading import ReadingOptions
from riskcut.options.rules import MeasureOptions, RuleOptions
from riskcut.options.settings import gather, named_target, split_reading
from riskcut.report.content import Summary
from riskcut.report.markup import notebook_markup
from riskcut.report.rules import rules_summary
from riskcut.rules.record import RuleSet, rules_table, together_table
from riskcut.saved.files import load_record, save_record
from riskcut.saved.rules import without_cells
from riskcut.saved.schema import to_plain
from riskcut.scorecard.record import Card
from riskcut.summaries.points import VariablePoints
from riskcut.summaries.rules import Approval, variables_of


class Rules(Summarised[RuleSet]):
    """Policy rules, in order. An applicant is declined if any of them hits."""

    def __init__(self, record: RuleSet, inputs: Sequence[Path], origin: Origin) -> None:
        super().__init__(record, inputs, origin.file)
        self._origin = origin

    @property
    def rules(self) -> list[str]:
        """Each rule as text, in the form that the option `rules` takes."""
        return [rule.text for rule in self._record.rules]

    @property
    def variables(self) -> list[str]:
        """The columns that the rules test."""
        return variables_of(self._record.rules)

    @property
    def table(self) -> pl.DataFrame:
        """Each rule's hit rate, bad rate and lift in each sample: alone, and what it adds."""
        return self._worded(rules_table(self._record, "sample", self._record.samples))

    @property
    def periods(self) -> pl.DataFrame:
        """The figures of `table` in each period."""
        return self._worded(rules_table(self._record, "period", self._record.periods))

    @property
    def summary(self) -> pl.DataFrame:
        """A row for each sample: the share that all the rules decline, and the bads among them."""
        return self._worded(together_table(self._record, "sample", self._record.samples))

    @property
    def set_aside(self) -> dict[str, str]:
        """The reason for each column that was not searched."""
        return dict(self._record.set_aside)

    @property
    def notes(self) -> list[str]:
        """What was guessed or set aside, and any rule that did worse beyond development."""
        return list(map(str, self._record.notes))

    @property
    def outcome(self) -> Outcome:
        """The target, the event, and the rows that were used and left out, before any cut-off."""
        return self._record.outcome

    @property
    def options(self) -> dict[str, Any]:
        """The options that were given, ready for another search."""
        return deepcopy(self._record.options)

    def apply(
        self, data: Any, *, logs: Logs = None, out: PathLike | None = None, **reading: Any
    ) -> Any:
        """Each row's `declined`, `first_rule` and `rule_1` on, as the kind of table that came in.

        A hit is 1, and `first_rule` is 0 where no rule hits. Any card plays no part. A dict is one
        applicant, and gives a dict. Given `out`, the input's columns and the new ones go to that
        file, and the number of rows is returned.
        """
        if isinstance(data := row_as_dict(data), Mapping):
            refuse_file_options(out, reading)
            applicant = with_variables(data, self._record.derived, self.variables, logs)
            hits = self._applicant_rules(applicant, unseen := Unseen())
            warn_of_unseen(unseen)
            return hits
        dataset = open_dataset(data, ReadingOptions.parse(reading), self._recoder.expected)
        dataset = for_applying(dataset, self._record.derived, self.variables, logs)
        recoder = self._recoder if self.variables else RuleRecoder((), dataset.names[:1])
        return AddedColumns(recoder).deliver(dataset, out, reading, self._inputs)

    @takes(MeasureOptions, "\n\nWhen the data is a path, the options of `read` apply too.")
    def measure(self, data: Any, **options: Any) -> "Rules":
        """The same rules, whose tables set later rows with outcomes beside development."""
        record, logs = self._record, options.pop("logs", None)
        checked, reading = split_reading(MeasureOptions, options)
        dataset = open_dataset(data, reading, expected_by(self._recoder.rules, record.approval))
        names = variables_of(record.rules, record.approval)
        dataset = for_applying(dataset, record.derived, names, logs)
        measured = measure_rule_set(record, dataset, checked)
        announce(note for note in measured.notes if note not in record.notes)
        return Rules(measured, [*self._inputs, *dataset.inputs], self._origin)

    def to_sql(
        self,
        dialect: str,
        table: str = TABLE,
        *,
        logs: Tables = None,
        keep: Keep = None,
        rename: Rename = None,
    ) -> str:
        """One SELECT of the columns of `apply`, and the table's own or those in `keep`.

        The dialect is postgres, sqlite, duckdb, spark, hive, mysql, sqlserver or oracle. `rename`
        maps a variable to its column's name in the database. `logs` maps each log to its table.
        """
        record, recoder = self._record, self._recoder
        request = RulesRequest(
            tuple(VariablePoints(binner.name, binner.lookup, ()) for binner in recoder.binners),
            keep=kept_columns(keep),
            rename=renamed_columns(rename),
            clashes=[name for name in record.clashes if name not in (rename or {})],
            rules=record.rules,
        )
        derived = known_definitions(logs, record.derived) if logs else record.derived
        return sql_from(request, find_dialect(dialect), table, derived, logs, write_rules_sql)

    def save(self, path: PathLike) -> None:
        """Write readable JSON, with the options and no rows, for `riskcut.load` to open."""
        with Outputs(self._inputs) as outputs:
            stage_rules(self, path, outputs)

    @cached_property
    def _applicant_rules(self) -> ApplicantRules:
        return ApplicantRules(self._recoder)

    @cached_property
    def _recoder(self) -> RuleRecoder:
        return RuleRecoder(self._record.rules)

    def _worded(self, table: pl.DataFrame) -> pl.DataFrame:
        return self._record.wording.table(table)

    def _summary(self) -> Summary:
        return rules_summary(without_cells(self._record), self._file)

    def __len__(self) -> int:
        return len(self._record.rules)

    def __eq__(self, other: object) -> bool:
        """Results are equal if they would be saved alike."""
        return isinstance(other, Rules) and self._plain == other._plain

    def __hash__(self) -> int:
        return hash(type(self))

    @property
    def _plain(self) -> Any:
        return to_plain(without_cells(self._record))

    def __str__(self) -> str:
        record, approval = self._record, self._record.approval
        last = together_table(record, "sample", record.samples).row(-1, named=True)
        losses = "the target's sum" if record.outcome.fractional else "their bads"
        among = f" that score {approval.cutoff:g} or more" if approval else ""
        return (
            f"{counted(len(self), 'rule')}, declining {last['declined']:.1%} of the "
            f"{last['sample']} rows{among} and {last['events_declined'] or 0:.1%} of {losses}"
        )

    def __repr__(self) -> str:
        with pl.Config(tbl_rows=60, fmt_str_lengths=120, tbl_width_chars=160, float_precision=4):
            return f"{self}; {self.outcome}\n{at_a_glance(self)}\n{self.summary}"

    def _repr_html_(self) -> str:
        return notebook_markup(f"{self}; {self.outcome}", at_a_glance(self), self.summary)


def at_a_glance(rules: Rules) -> pl.DataFrame:
    """A row for each rule: what it adds in development, and its lift in each other sample."""
    samples = rules.table.partition_by("sample") or [rules.table]
    rate = str(rules.record.wording.column("added_event_rate"))
    shown = samples[0]["rule", "conditions", "added_hit_rate", rate, "added_lift"]
    others = (own["added_lift"].alias(f"added_lift in {own['sample'][0]}") for own in samples[1:])
    return shown.hstack(list(others))


def stage_rules(rules: Rules, path: PathLike, outputs: Outputs) -> None:
    """Do what `save` does, as one of several outputs that must appear together."""
    save_record(without_cells(rules.record), rules._origin, path, outputs)


@takes(RuleOptions)
def find_rules(
    data: Any,
    target: str | None = None,
    *,
    card: Scorecard | PathLike | None = None,
    **options: Any,
) -> Rules:
    """Find short rules that decline few applicants and many bads, and measure any of your own.

    Given a `card`, or its saved file, and a `cutoff`, only the rows that it approves count.
    """
    checked, reading = gather(RuleOptions, options)
    target = named_target(target, options)
    approval, paths = _approval(card, checked.cutoff)
    dataset: Dataset = for_fitting(open_dataset(data, reading), target, checked.screening)
    record = find_rule_set(dataset, target, checked, approval)
    announce(record.notes)
    return Rules(record, [*dataset.inputs, *paths], origin_of(dataset, reading))


def _approval(card: object, cutoff: float | None) -> tuple[Approval | None, Sequence[Path]]:
    """The card with its cut-off, and the files that it came from."""
    if card is None and cutoff is None:
        return None, ()
    if card is None or cutoff is None:
        raise RiskcutError("Give both card and cutoff, the lowest score approved, or neither.")
    if isinstance(card, Scorecard):
        return Approval(card.record.points, cutoff), inputs_of(card)
    if isinstance(card, str | os.PathLike) and isinstance(record := load_record(card)[0], Card):
        return Approval(record.points, cutoff), [Path(card)]
    raise RiskcutError("card is what fit_scorecard or read_scorecard returned, or its saved file.")
