"""What an export is to compute, and the names of its columns."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from riskcut.errors import RiskcutError, suggestion
from riskcut.summaries.points import FLAGS, GRADE, TOTALS, Citation, Points, VariablePoints


@dataclass(frozen=True)
class Request:
    variables: tuple[VariablePoints, ...]
    """When `card` is None, the `points` of these variables hold their WOE."""
    card: Points | None = None
    points: bool = False
    reasons: int = 0
    keep: Sequence[str] | None = None
    """The columns to carry over from the table; None for all of them."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """The column's name in the other system, for each variable whose name differs there."""
    flags: bool = False
    clashes: Sequence[str] = ()
    """The development table's columns that are named like a result."""

    def __post_init__(self) -> None:
        # Rules have results of their own, even with no variable: they then decline nobody.
        if not self.variables and (self.card or not self.totals):
            raise RiskcutError("There is nothing to export, since no variable was kept.")
        names = [variable.name for variable in self.variables]
        for name in self.rename:
            if name not in names:
                raise RiskcutError(f"Cannot rename {name!r}: not used. {suggestion(name, names)}")

    @property
    def columns(self) -> list[str]:
        return [self.rename.get(variable.name, variable.name) for variable in self.variables]

    @property
    def totals(self) -> list[str]:
        return self.card.totals if self.card else []

    @property
    def per_variable(self) -> list[str]:
        """The names of the columns for each variable's points or WOE, if those are wanted."""
        if self.card and not self.points:
            return []
        return [f"{'points' if self.card else 'woe'}_{column}" for column in self.columns]

    @property
    def citations(self) -> list[Citation]:
        return self.card.citations(self.reasons) if self.card else []

    @property
    def reason_names(self) -> list[str]:
        return [citation.name for citation in self.citations]

    @property
    def flag_names(self) -> list[str]:
        return [FLAGS] * self.flags

    @property
    def results(self) -> list[str]:
        return [*self.totals, *self.per_variable, *self.reason_names, *self.flag_names]

    @property
    def known_columns(self) -> list[str]:
        """The input columns that the export names: the variables, and those in `keep`."""
        return list(dict.fromkeys([*self.columns, *(self.keep or ())]))

    def renamed_inputs(self) -> dict[str, str]:
        """A new name for each input column that has the same name as a result."""
        fixed = [*self.totals, *self.reason_names, *self.flag_names]
        clashes = [name for name in self.known_columns if name.casefold() in fixed]
        free = free_names((f"input_{name}" for name in clashes), self.known_columns)
        return dict(zip(clashes, free, strict=True))

    def check_distinct_columns(self, fold: Callable[[str], str], target: str) -> None:
        """Refuse two columns whose names the target system, comparing by `fold`, takes as one."""
        first: dict[str, str] = {}
        for variable, column in zip(self.variables, self.columns, strict=True):
            if (other := first.setdefault(fold(column), variable.name)) != variable.name:
                raise RiskcutError(
                    f"{target} cannot tell the columns {other!r} and {variable.name!r} apart. "
                    "Give one another name there, with rename."
                )


def named_like_results(columns: Iterable[str]) -> tuple[str, ...]:
    """The columns whose names some export of a card could repeat."""
    pattern = "|".join([*TOTALS, GRADE, FLAGS, r"reason_\d+(_wording)?", "points_.+"])
    return tuple(name for name in columns if re.fullmatch(pattern, name, re.IGNORECASE))


def free_names(wanted: Iterable[str], taken: Iterable[str], most_bytes: int = 255) -> list[str]:
    """Each name, cut to length, and numbered if it would repeat another in any letter case."""
    used, names = {name.casefold() for name in taken}, []
    for name in wanted:
        for number in count(1):
            ending = f"_{number}" if number > 1 else ""
            stem = name.encode()[: most_bytes - len(ending)].decode(errors="ignore").rstrip()
            if (stem + ending).casefold() not in used:
                break
        names.append(stem + ending)
        used.add(names[-1].casefold())
    return names


def table_parts(table: str) -> list[str]:
    """Split a name into schema (or library) and table. A part with a dot is in double quotes."""
    if not isinstance(table, str) or not table.isprintable() or not table:
        raise RiskcutError(f"table cannot be {table!r}: should be a name, such as risk.loans.")
    return next(csv.reader([table], delimiter="."))
