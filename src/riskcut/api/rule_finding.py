"""The steps of `find_rules` and `Rules.measure`: read the rows, search them, and count the hits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from riskcut.api.bins import BinningStages, bin_dataset
from riskcut.api.fit_data import FitData, find_candidates, find_target, names_alike
from riskcut.api.holdouts import periods_of
from riskcut.api.reviewing import open_sample
from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.binning.variable import plan_column
from riskcut.data.datasets import Dataset
from riskcut.data.samples import DEVELOPMENT, Grouping, Sample
from riskcut.data.text import Expected, Known
from riskcut.engine.codes import CodedRows
from riskcut.engine.counting import Totals
from riskcut.engine.lookups import Binner
from riskcut.engine.rules import CountRules, NotDeclined, RuleRecoder, expected_by, sum_segments
from riskcut.errors import Note, RiskcutError, first_reasons, warn
from riskcut.export.rules import named_like_hits
from riskcut.options.binning import BinsOptions
from riskcut.options.rules import MeasureOptions, RuleOptions
from riskcut.options.scorecard import OutcomeOptions
from riskcut.rules.classes import Classes, segment_text
from riskcut.rules.conditions import TOPIC, notes_on, rule_of
from riskcut.rules.record import FADED, RuleSet, faded_notes, none_found_note
from riskcut.rules.search import Population, search_rules
from riskcut.rules.wording import Clause, read_rule
from riskcut.runtime import progress, without_collection
from riskcut.selection.filters import why_unsafe
from riskcut.selection.leaks import set_aside_leaks
from riskcut.selection.picks import by_user
from riskcut.summaries.counts import CountTable
from riskcut.summaries.histogram import ColumnPlan
from riskcut.summaries.rules import Approval, Rule, RuleCounts, variables_of

# Each segment's sums take memory and time for every variable.
MAX_SEARCHED = 500
_WEAKER = f"not among the {MAX_SEARCHED} of highest IV"
LATER = "later"


def find_rule_set(
    dataset: Dataset, target: str, options: RuleOptions, approval: Approval | None
) -> RuleSet:
    screening, target = options.screening, find_target(dataset, target)
    written = [(text.strip(), read_rule(text)) for text in options.rules]
    columns = _columns_named(dataset, written, {target: "the target", **screening.roles})
    fit_data, binned = _read(dataset, target, options, list(columns.values()), approval)
    given, notes = _given_rules(fit_data, written, columns, screening)
    fit_data, set_aside = _approved(fit_data, approval), _not_searched(binned, options)
    tables = [own.count_table for name, own in binned.ranked.items() if name not in set_aside]
    rules = (*given, *_found_rules(fit_data, tables, given, approval, options))
    names, job = variables_of(rules), partial(CountRules, RuleRecoder(rules))
    derived = binned.derived and binned.derived.only(variables_of(rules, approval))
    record = RuleSet(
        rules=rules,
        approval=approval,
        outcome=fit_data.outcome,
        options=options.given(),
        samples={DEVELOPMENT: fit_data.of_development(names, job)}
        | fit_data.by_holdout(names, job),
        periods=fit_data.by_period(names, job),
        set_aside=set_aside,
        notes=(*binned.notes, *_set_aside_notes(set_aside), *notes),
        derived=derived if derived and derived.variables else None,
        clashes=named_like_hits(dataset.names),
    )
    return _with_findings(record)


def _with_findings(record: RuleSet) -> RuleSet:
    options = RuleOptions.parse(record.options)
    notes = [*record.notes, *faded_notes(record, options.min_lift)]
    if options.max_rules and all(rule.given for rule in record.rules):
        notes.append(none_found_note(record, options.min_lift))
    return replace(record, notes=tuple(dict.fromkeys(notes)))


def _read(
    dataset: Dataset, target: str, options: RuleOptions, named: list[str], approval: Approval | None
) -> tuple[FitData, BinnedTable]:
    """Open the candidates, and the columns of the user's rules and card. Bin the candidates."""
    screening, of_card = options.screening, expected_by((), approval)
    dataset.require(options.keep, "named in keep")
    dataset.require(options.drop, "named in drop")
    dataset.require(of_card, "needed by the card")
    candidates = find_candidates(dataset, screening, target) if options.max_rules else []
    wanted = screening.model_copy(
        update={"columns": (*candidates, *named, *of_card), "exclude": ()}
    )
    # The card's numbers are read as any candidate's are, since they are to be counted too.
    words = {
        name: known if known.kind == "levels" else Known(known.words)
        for name, known in of_card.items()
        if known.words
    }
    return bin_dataset(dataset, target, wanted, options.keep, _Stages(candidates, words))


@dataclass(frozen=True)
class _Stages(BinningStages):
    """Bins only the candidates among the columns that are read, and counts no holdout."""

    candidates: list[str]
    expected: Expected

    def read(
        self, dataset: Dataset, target: str, options: BinsOptions, expected: Expected
    ) -> FitData:
        fit_data = super().read(dataset, target, options, {**self.expected, **expected})
        return replace(fit_data, candidates=self.candidates)

    def bin(
        self, fit_data: FitData, plans: Mapping[str, ColumnPlan], options: BinsOptions
    ) -> tuple[dict[str, BinnedVariable], dict[str, str]]:
        return super().bin(fit_data, plans, options) if plans else ({}, {})

    def with_samples(self, fit_data: FitData, binned: BinnedTable) -> BinnedTable:
        return binned


def _approved(fit_data: FitData, approval: Approval | None) -> FitData:
    if approval is None:
        return fit_data
    sample = replace(fit_data.sample, among=NotDeclined(approval))
    totals = fit_data.engine.summarise(sample, [], Totals.of)
    if not totals.weights.all():
        low, high = approval.points.score_range
        raise RiskcutError(
            f"The {totals.rows.sum():,} development rows that score {approval.cutoff:g} or more "
            f"lack goods or bads. The card's scores run from {low:g} to {high:g}."
        )
    return replace(fit_data, sample=sample, totals=totals)


def _columns_named(
    dataset: Dataset, written: Sequence[tuple[str, list[Clause]]], roles: Mapping[str, str]
) -> dict[str, str]:
    """The column for each name in the user's rules, which may differ in its letter case."""
    columns = {}
    for text, clauses in written:
        for name in (clause[0].column for clause in clauses):
            alike = names_alike(dataset, name)
            columns[name] = column = alike[0] if len(alike) == 1 else name
            dataset.require([column], f"named in the rule {text[:200]!r}")
            if column in roles:
                raise RiskcutError(f"The rule {text[:200]!r} cannot test {roles[column]}.")
    return columns


def _given_rules(
    fit_data: FitData,
    written: Sequence[tuple[str, list[Clause]]],
    columns: Mapping[str, str],
    options: BinsOptions,
) -> tuple[list[Rule], list[Note]]:
    """The user's rules may test any column, even one that the search leaves alone."""
    if not written:
        return [], []
    plans = {name: replace(plan_column(name, options), trusted=True) for name in columns.values()}
    unusable: dict[str, str] = {}
    counted = replace(fit_data, candidates=list(plans)).count(plans, unusable)
    by_column = {table.column: table for table in counted}
    if unusable:
        raise RiskcutError(" ".join(["A rule cannot test this column.", *first_reasons(unusable)]))
    tables = {name: by_column[column] for name, column in columns.items()}
    rules = [rule_of(text, clauses, tables, given=True) for text, clauses in written]
    pairs = zip(rules, written, strict=True)
    return rules, [note for rule, (_, own) in pairs for note in notes_on(rule, own, tables)]


def _not_searched(binned: BinnedTable, options: RuleOptions) -> dict[str, str]:
    screening = options.screening
    leaks = {
        name: why
        for name in binned.variables
        if name not in options.keep and (why := why_unsafe(binned, name, screening))
    }
    reasons = binned.set_aside | leaks | by_user("dropped", options.drop)
    left = [name for name in binned.ranked if name not in reasons]
    weakest = [name for name in left[MAX_SEARCHED:] if name not in options.keep]
    return reasons | dict.fromkeys(weakest, _WEAKER)


def _set_aside_notes(set_aside: Mapping[str, str]) -> list[Note]:
    notes = set_aside_leaks(set_aside, when="the decision is made")
    if _WEAKER in set_aside.values():
        text = f"Only the {MAX_SEARCHED} variables of highest IV, and any in keep, were searched."
        notes.append(Note(TOPIC, None, text))
    return notes


def _found_rules(
    fit_data: FitData,
    tables: Sequence[CountTable],
    given: Sequence[Rule],
    approval: Approval | None,
    options: RuleOptions,
) -> list[Rule]:
    variables = [own for own in map(Classes.of, tables) if own.n_ranges or own.n_common]
    if not variables:
        return []
    totals = fit_data.totals
    population = Population(int(totals.rows.sum()), totals.weights, totals.squares)
    binners = [Binner(own.table.column, own.lookup) for own in variables]
    sample = (
        replace(fit_data.sample, among=NotDeclined(approval, given)) if given else fit_data.sample
    )
    with progress("Searching for rules"), without_collection():
        rows = CodedRows.of(fit_data.engine, sample, binners, population.rows)
        segments = search_rules(
            variables,
            lambda asked: rows.summarise(partial(sum_segments, asked)).sums,
            population,
            options,
        )
    by_name = {table.column: table for table in tables}
    texts = (segment_text(segment, variables) for segment in segments)
    return [rule_of(text, read_rule(text), by_name, given=False) for text in texts]


def measure_rule_set(record: RuleSet, dataset: Dataset, options: MeasureOptions) -> RuleSet:
    """The same rules, with these rows in place of their holdouts and periods."""
    outcome, by = record.outcome, Grouping(options.by).columns
    target = find_target(dataset, options.target or outcome.target)
    expected = expected_by(record.rules, record.approval)
    dataset.require(expected, "needed by the rules")
    dataset.require(by, "named in by")
    engine, sample = open_sample(
        None, dataset, _outcome_options(record, dataset, options), Sample(target), expected, by
    )
    sample = replace(sample, among=NotDeclined(record.approval) if record.approval else None)
    recoder = RuleRecoder(record.rules)

    def count(grouping: Grouping) -> dict[str, RuleCounts]:
        job = CountRules(recoder, grouping)
        return engine.summarise(sample, [*recoder.inputs, *grouping.columns], job).in_order()

    date_order = dataset.reading.date_order
    periods = count(periods_of(engine, by[0], options.every, date_order)) if by else {}
    if not (later := count(Grouping(label=LATER))):
        approved = " that the card approves" * bool(record.approval)
        raise RiskcutError(f"The data has no rows with an outcome{approved}.")
    samples = {DEVELOPMENT: record.samples[DEVELOPMENT], **later}
    notes = tuple(note for note in record.notes if note.topic != FADED)
    return _with_findings(replace(record, samples=samples, periods=periods, notes=notes))


def _outcome_options(record: RuleSet, dataset: Dataset, options: MeasureOptions) -> OutcomeOptions:
    """The event and the weight are those of development, unless others are given."""
    outcome, weight = record.outcome, options.weight
    if weight is None and outcome.weight in dataset.names:
        weight = outcome.weight
    elif weight is None and outcome.weighted:
        warn(f"The data lacks the weight {outcome.weight!r}, so all rows count alike.")
    classes = options.model_dump(include={"event", "non_event"}, exclude_none=True)
    as_before = {"event": outcome.event, "non_event": record.options.get("non_event")}
    return OutcomeOptions.parse({"weight": weight, **(classes or as_before)})
