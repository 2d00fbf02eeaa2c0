"""Options of fitting, applying, validating and monitoring a scorecard."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from riskcut.errors import suggestion
from riskcut.options.base import Name, Options, plain
from riskcut.options.binning import PeriodOptions, Statuses
from riskcut.options.logs import GivenLogs
from riskcut.options.screening import ScreeningOptions

# With fewer rounding steps in a doubling of the odds, rounding moves a bin's odds by over 7%.
_FEWEST_STEPS = 5


class PopulationOptions(Options):
    """The option that corrects for a sample in which bads are over-represented."""

    population_bad_rate: float | None = Field(None, gt=0, lt=1)
    """The population's true bad rate, if bads were oversampled."""


class ScaleOptions(Options):
    """Options that say what odds a score stands for."""

    base_score: float = Field(600, ge=-1e6, le=1e6)
    """The score at the base odds."""

    base_odds: float = Field(50, gt=0)
    """The goods for each bad at the base score."""

    pdo: float = Field(20, gt=0, le=1e6)
    """The points that double the odds of a good."""


class ModelOptions(ScaleOptions, PopulationOptions):
    """Options of the regression and of its scaling to points."""

    fit: Literal["points", "woe"] = "points"
    """points fits the variables, bins and points together. woe is the usual logistic regression,
    with a coefficient for each variable's WOE."""

    refine: bool = True
    """With fit="points", cut each variable's bins anew, and consider the screening's runners-up.
    Given bins, or a given screening, are never refined."""

    stepwise: bool = False
    """Remove and add variables until just the significant ones are in the card."""

    significance: float = Field(0.05, gt=0, lt=1)
    """With stepwise, the highest p-value at which a variable enters or stays."""

    max_variables: int | None = Field(None, ge=1)
    """The most variables in the card. Those that add least are dropped. By default 30, or one
    for every ten bads if that is fewer."""

    decimals: int = Field(0, ge=0, le=4)
    """The decimal places of the points."""

    @property
    def refines(self) -> bool:
        return self.refine and self.fit == "points"

    @model_validator(mode="after")
    def _points_are_fine_enough(self) -> Self:
        if self.pdo * 10**self.decimals < _FEWEST_STEPS:
            raise ValueError(
                f"With pdo={self.pdo:g}, rounding the points would spoil the card. "
                "Raise pdo or decimals."
            )
        return self


InferenceMethod = Literal["fuzzy", "parcelling", "cutoff", "reweighting"]


class RejectOptions(Options):
    """Options of reject inference."""

    rejects: Any = Field(None, exclude=True, repr=False)
    """The declined applications, as a path or any kind of table. The points are then fitted to
    all applicants, with the rejects' outcomes inferred."""

    inference: InferenceMethod = "fuzzy"
    """How rejects count: each as partly bad by its own probability, or by its score band's bad
    rate; the riskiest as bad and the rest as good; or through heavier accepts of like scores."""

    reject_share: float | None = Field(None, gt=0, lt=1)
    """The true share of all applicants that were rejected. By default, as in the two tables."""

    reject_risk: float = Field(1, ge=0.01, le=100)
    """How many times the odds of a bad are assumed to be for a reject, against an accept with the
    same score."""


class ScorecardOptions(RejectOptions, ModelOptions, ScreeningOptions):
    """All the options of `fit_scorecard`."""

    def given(self) -> dict[str, Any]:
        """Any `inference` is always stated, so that a rerun cannot forget its rejects."""
        return super().given() | ({} if self.rejects is None else {"inference": self.inference})

    @property
    def correlation_limit(self) -> float:
        """The default fit shrinks its variables together, so it can allow more correlation."""
        if self.max_correlation is None and self.refines and self.pick == "adds":
            return 0.8
        return super().correlation_limit

    @model_validator(mode="before")
    @classmethod
    def _classic_fit(cls, given: Any) -> Any:
        return {"fit": "woe", **given} if given.get("recipe") == "classic" else given


class ScoreOptions(Options):
    """Options that add reasons and points to each score."""

    reasons: int = Field(0, ge=0, le=100)
    """Add this many reasons for each score: the variables that cost it most points."""

    points: bool = False
    """Add each variable's points."""
    flags: bool = False
    """Add the number of a row's values that are unseen or far out of range."""


BANDS = 10


# For each figure of a review, the limits beyond which its light is amber, and red.
LIMITS = {
    "psi": (0.1, 0.25),
    "unseen": (0.01, 0.05),
    "gini": (0.3, 0.2),
    "gini_fall": (0.1, 0.2),
    "concentration": (0.1, 0.2),
    "p_value": (0.05, 0.01),
}
LOWER_IS_WORSE = ("gini", "p_value")


class OutcomeOptions(GivenLogs):
    """Options that say what later rows' outcomes and weights are, and how to judge the results."""

    target: Name | None = None
    """The column that holds the outcome. By default the card's own."""

    event: Statuses | None = None
    """The target's value, or values, for a bad. By default the card's own, in any spelling."""
    non_event: Statuses | None = None
    """The target's value, or values, for a good. Rows with any other value are left out."""

    weight: Name | None = None
    """The column of row weights. By default the card's own, if the data has it."""

    limits: dict[str, tuple[float, float]] = {}  # noqa: RUF012 (Pydantic copies defaults)
    """Where a light turns amber and red, as in `{"psi": [0.1, 0.25]}`, for psi, unseen, gini,
    gini_fall, concentration or p_value."""

    @field_validator("limits")
    @classmethod
    def _amber_is_first(cls, limits: dict[str, tuple[float, float]]) -> Any:
        for name, (amber, red) in limits.items():
            if name not in LIMITS:
                raise ValueError(f"There is no limit {name!r}. {suggestion(name, LIMITS)}")
            if amber < red if name in LOWER_IS_WORSE else amber > red:
                raise ValueError(f"Give amber and then red, as in {name}={LIMITS[name]}.")
        return limits


def _count_or_edges(given: Any) -> Any:
    """The command line gives a list of text, in which one whole number is a count."""
    values = plain(given)
    if isinstance(values, list) and len(values) == 1 and isinstance(values[0], str):
        return values[0] if values[0].isdigit() else values
    return values


class MonitoringOptions(OutcomeOptions, PeriodOptions):
    """Options of `Scorecard.monitor`."""

    by: Name | None = None
    """A column of dates, periods or segments; each gets its own figures."""

    bands: Annotated[
        Annotated[int, Field(ge=1, le=1000)] | Annotated[tuple[float, ...], Field(min_length=1)],
        BeforeValidator(_count_or_edges),
    ] = BANDS
    """The number of score bands, of near-equal weight in development; or a list of their edges."""

    population: Literal["accepts", "applicants"] | None = None
    """For a card fitted with rejects, who the rows are. By default, applicants if many have no
    outcome."""


class ValidationOptions(PopulationOptions, MonitoringOptions):
    """Options of `Scorecard.validate`."""


class DirectionOptions(Options):
    higher: Literal["safer", "riskier"] | None = None
    """Whether a higher score is safer or riskier. By default, the outcomes decide."""


class ColumnValidationOptions(DirectionOptions, ValidationOptions):
    """Options of `validate`, for a score with no card."""

    score: Name | None = None
    """A column of scores to validate, in place of a card."""
    probability: Name | None = None
    """A column of probabilities to validate: of a bad, or with higher=safer, of a good."""
    grade: Name | None = None
    """The column that has each row's grade."""


class ComparisonOptions(DirectionOptions, OutcomeOptions):
    """Options of `Scorecard.compare`."""

    against_cutoff: float | None = None
    """The cut-off in use: the riskiest score that is approved."""
    approval_rate: float | None = Field(None, gt=0, le=1)
    """The share that the score in use approves, if against_cutoff is not given.
    By default 0.8."""
    cutoff: float | None = None
    """The lowest score that the card would approve, for a swap set at given cut-offs."""
    amount: Name | None = None
    """A column of money, such as the loan's size, to add up in each swap set."""

    @model_validator(mode="after")
    def _one_policy(self) -> Self:
        if self.against_cutoff is not None and self.approval_rate is not None:
            raise ValueError("Give against_cutoff or approval_rate, not both.")
        return self
