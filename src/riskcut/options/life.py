"""Options of importing a card, and of adjusting one: its calibration, grades and reason codes."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from riskcut.options.base import Name, Names, Options, one_or_many, plain
from riskcut.options.binning import BinName, SpecialCodes, Statuses, TargetOptions
from riskcut.options.logs import GivenLogs


class ImportOptions(Options):
    """Options of `read_scorecard`."""

    base_score: float = Field(600, ge=-1e6, le=1e6)
    """The score at the base odds."""
    base_odds: float = Field(50, gt=0)
    """The goods for each bad at the base score."""
    pdo: float = Field(20, gt=0, le=1e6)
    """The points that double the odds of a good."""

    columns: Annotated[Names, Field(min_length=3, max_length=3)] | None = None
    """The headings of the variable, the bin and the points, if they are not usual ones."""
    rename: dict[Name, Name] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """The column's name in the data, for each variable that the table calls something else."""
    closed: Literal["left", "right"] | None = None
    """Whether 35 belongs to 35-45 (left) or to 25-35 (right)."""
    categorical: Names = ()
    """Variables whose bins are levels, though they look like ranges."""
    special: SpecialCodes = ()
    """The codes behind the rows that say only Special, or a name."""

    def code_sets(self, name: str) -> list[tuple[str | None, tuple[Any, ...]]]:
        return TargetOptions.model_construct(special=self.special).code_sets(name)


class BaselineOptions(Options):
    """Options of `Scorecard.with_baseline`."""

    event: Statuses | None = None
    """The target's value, or values, for a bad."""
    non_event: Statuses | None = None
    """The target's value, or values, for a good. Rows with any other value are left out."""
    weight: Name | None = None
    """The column of row weights."""


class AdjustmentOptions(Options):
    reason: str | None = None
    """Why, for the record."""


class CalibrationOptions(GivenLogs, AdjustmentOptions, BaselineOptions):
    """Options of `Scorecard.calibrate`."""

    bad_rate: float | None = Field(None, gt=0, lt=1)
    """Shift the probabilities until this is their mean. Without it, the intercept and the slope
    are refitted to the rows' outcomes."""
    target: Name | None = None
    """The column that holds the outcome. By default the card's own."""


def _printable(given: Any) -> str:
    if not (text := str(given).strip()) or not text.isprintable():
        raise ValueError(
            f"{given!r:.60} is blank or has a control character. Use one line of text."
        )
    return text


Line = Annotated[str, BeforeValidator(_printable)]


class GradeOptions(AdjustmentOptions):
    """Options of `Scorecard.with_grades`."""

    grades: dict[Line, Annotated[float, BeforeValidator(plain)]] = Field(min_length=2)
    """Each grade's highest probability, as in `{"A": 0.01, "B": 0.05, "C": 1}`, or its lowest
    score."""
    by: Literal["probability", "score"] = "probability"
    """What the limits of the grades are."""

    @property
    def safest_first(self) -> list[tuple[str, float]]:
        return sorted(self.grades.items(), key=lambda item: item[1], reverse=self.by == "score")

    @model_validator(mode="after")
    def _limits_differ(self) -> Self:
        for (one, limit), (other, following) in pairwise(self.safest_first):
            if limit == following:
                raise ValueError(f"The grades {one!r} and {other!r} have one limit. Drop one.")
        for name, limit in self.grades.items() if self.by == "probability" else ():
            if not 0 < limit <= 1:
                raise ValueError(
                    f"The limit of grade {name!r} is {limit:g}, which is no probability. Write 1% "
                    "as 0.01; for lowest scores, give by='score' (--by score)."
                )
        return self


class ReasonCode(Options):
    """One entry of `reason_codes`."""

    wording: Line | None = None
    """The sentence for a letter."""
    variables: Names = ()
    """The variables that are cited by this code."""
    bins: dict[Name, Annotated[tuple[BinName, ...], BeforeValidator(one_or_many)]] = {}  # noqa: RUF012
    """Single bins that are, as in `{"bureau_score": ["Missing", -1]}`."""


class ReasonOptions(AdjustmentOptions):
    """Options of `Scorecard.with_reasons`."""

    reason_codes: dict[Line, ReasonCode] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """For each code, its wording and the variables or bins that it stands for."""
    never_cite: Names = ()
    """Variables that are never given as a reason."""
    reason_baseline: Literal["best", "mean"] = "best"
    """Measure a shortfall from a variable's best range or group, or from its mean points in
    development."""
