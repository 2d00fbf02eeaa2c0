"""Every key of a saved file, and the record that each part of it becomes.

The keys here are the format. A record's field may be renamed freely: name it in `attribute`, and
no file changes. To change a key, add a version, as `riskcut.saved.files` describes.
"""

import base64
import math
from functools import cache
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
)
from pydantic import StrictBool as Bool
from pydantic import StrictFloat as Float
from pydantic import StrictInt as Int
from pydantic import StrictStr as Text

from riskcut.binning.record import BinnedTable, BinnedVariable
from riskcut.clustering.record import Clustered, Excerpt, History, Solution, Statistics, Step
from riskcut.data.origin import Origin
from riskcut.data.target import Outcome
from riskcut.errors import Note
from riskcut.options.base import Options
from riskcut.options.logs import Statistic, WindowName
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import InferenceMethod, ScorecardOptions
from riskcut.scorecard.hand_set import HandSet, SetBin
from riskcut.scorecard.inference import Inferred
from riskcut.scorecard.path import Path
from riskcut.scorecard.record import Adjustment, Baseline, Card, CardFit, Model
from riskcut.selection.record import Screened
from riskcut.summaries.correlations import Correlations, Standardisation
from riskcut.summaries.counts import Counts, CountTable
from riskcut.summaries.definitions import Clock, Definitions, Derived, Form, Log, Measure
from riskcut.summaries.lookup import Lookup, Reading, Special
from riskcut.summaries.points import Grades, Points, ReasonCodes, VariablePoints
from riskcut.summaries.scores import SampleCounts, ScoreCounts, Spread

_PART_OF: dict[type, type["Part"]] = {}


def attribute(name: str) -> Any:
    """For a key whose value the record keeps under another name."""
    return Field(serialization_alias=name)


class Part(BaseModel):
    """One JSON object. All its keys are required, and any other is refused."""

    model_config = ConfigDict(extra="forbid", defer_build=True)
    record: ClassVar[type]
    has_nan: ClassVar[bool]
    """Whether the values are lists of figures that may be NaN, which JSON must write as null."""

    def __init_subclass__(cls, record: type, has_nan: bool = False) -> None:
        super().__init_subclass__()
        cls.record, cls.has_nan, _PART_OF[record] = record, has_nan, cls

    @classmethod
    @cache
    def attributes(cls) -> dict[str, str]:
        return {key: field.serialization_alias or key for key, field in cls.model_fields.items()}

    @classmethod
    def plain(cls, record: Any) -> dict[str, Any]:
        plain = {key: to_plain(getattr(record, name)) for key, name in cls.attributes().items()}
        if not cls.has_nan:
            return plain
        return {key: [None if math.isnan(v) else v for v in own] for key, own in plain.items()}

    def build(self) -> Any:
        values = self.__dict__
        return self.record(**{name: _built(values[key]) for key, name in self.attributes().items()})


# A wide result has a million such values, so they are told by their exact type, which is quick.
_SCALARS = frozenset({str, int, float, bool, type(None)})


def _built(value: Any) -> Any:
    kind = type(value)
    if kind in _SCALARS or kind is np.ndarray:
        return value
    if kind is dict:
        return {key: _built(item) for key, item in value.items()}
    if kind is tuple:
        return value if _SCALARS.issuperset(map(type, value)) else tuple(map(_built, value))
    return value.build() if isinstance(value, Part) else value


def to_plain(value: Any) -> Any:
    """A record as the dicts and lists of its saved form."""
    if type(value) in _SCALARS:
        return value
    if part := _PART_OF.get(type(value)):
        return part.plain(value)
    if isinstance(value, (tuple, list)):
        return [item if type(item) in _SCALARS else to_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value


def _array(dtype: type | None, dimensions: int) -> PlainValidator:
    kinds = "i" if dtype is np.int64 else "if"

    def read(lists: Any) -> Any:
        array = np.array(lists)
        if not isinstance(lists, list) or (
            array.size and (array.ndim != dimensions or array.dtype.kind not in kinds)
        ):
            raise ValueError("it is not an array of the right numbers")
        return array.astype(dtype or array.dtype, copy=False)

    return PlainValidator(read)


def _signed_bytes(text: str) -> Any:
    return np.frombuffer(base64.b64decode(text, validate=True), np.int8)


def _valid_as(kind: type[Options]) -> AfterValidator:
    """Options are saved as the user gave them, under their public names, which do not change."""

    def check(options: dict[str, Any]) -> dict[str, Any]:
        kind.parse(options)
        return options

    return AfterValidator(check)


Vector = Annotated[Any, _array(np.float64, 1)]
Figures = Annotated[list[Float | None], AfterValidator(lambda values: np.array(values, np.float64))]
WholeVector = Annotated[Any, _array(np.int64, 1)]
Edges = Annotated[Any, _array(None, 1)]
Matrix = Annotated[Any, _array(np.float64, 2)]
WholeMatrix = Annotated[Any, _array(np.int64, 2)]
Number = Int | Float
Value = Bool | Number | Text
FitOptions = Annotated[dict[Text, Any], _valid_as(ScorecardOptions)]


class SavedOrigin(Part, record=Origin):
    file: Text | None
    reading: Annotated[dict[Text, Any], _valid_as(ReadingOptions)]
    continued: Bool


class SavedOutcome(Part, record=Outcome):
    target: Text
    event: Value | tuple[Value, ...] | None
    class_rows: tuple[Int, ...]
    unlabelled: Int
    weight: Text | None
    weightless: Int
    non_event: Value | tuple[Value, ...] | None
    held_out: Int
    indeterminate: Int
    mean: Float | None


class SavedNote(Part, record=Note):
    topic: Text
    variable: Text | None
    text: Text


class SavedReading(Part, record=Reading):
    matching: Literal["exact", "trimmed", "caseless"]
    unit: Text | None
    decimal: Literal[".", ","] | None
    limits: tuple[Float, Float] | None


class SavedCounts(Part, record=Counts):
    rows: WholeMatrix
    weights: Matrix | None
    """None if they equal the rows."""

    @classmethod
    def plain(cls, record: Counts) -> dict[str, Any]:
        differ = np.count_nonzero(record.rows != record.weights)
        return {
            "rows": record.rows.tolist(),
            "weights": record.weights.tolist() if differ else None,
        }

    def build(self) -> Counts:
        weights = self.rows.astype(np.float64) if self.weights is None else self.weights
        return Counts(self.rows, weights)


class SavedSpecial(Part, record=Special):
    codes: tuple[Value, ...]
    name: Text | None


class SavedLookup(Part, record=Lookup):
    cuts: tuple[Number, ...] | None
    groups: tuple[tuple[Value, ...], ...] | None
    special: tuple[SavedSpecial, ...]
    missing_bin: Int | None
    reading: SavedReading


class SavedCountTable(Part, record=CountTable):
    column: Text
    counts: SavedCounts
    squared_weights: Vector
    edges: Edges | None
    levels: tuple[Value, ...] | None
    special: tuple[SavedSpecial, ...]
    ordered: Bool
    required_edges: tuple[Number, ...]
    reading: SavedReading
    dispersion: Float
    ends: tuple[tuple[Float, Float], ...]


class SavedVariable(Part, record=BinnedVariable):
    count_table: SavedCountTable
    lookup: SavedLookup
    counts: SavedCounts
    woe: Vector
    bin_iv: Vector
    bin_notes: tuple[Text, ...]
    chance_iv: Float
    freedom: Float
    notes: tuple[Text, ...]


class SavedClock(Part, record=Clock):
    column: Text
    form: Form
    zoned: Bool
    dated: Bool


class SavedLog(Part, record=Log):
    key: Text
    application_key: Text
    whole_keys: Bool
    as_of: SavedClock
    time: SavedClock
    known_at: SavedClock | None
    zone: Text | None
    by: dict[Text, SavedLookup]
    booleans: tuple[Text, ...]
    days_after: dict[Text, SavedClock]


class SavedMeasure(Part, record=Measure):
    statistic: Statistic
    window: WindowName
    column: Text | None
    by: Text | None
    level: Int | None


class SavedDerived(Part, record=Derived):
    log: Text
    measure: SavedMeasure
    over: SavedMeasure | None


class SavedDefinitions(Part, record=Definitions):
    logs: dict[Text, SavedLog]
    variables: dict[Text, SavedDerived]


class SavedBins(Part, record=BinnedTable):
    outcome: SavedOutcome
    options: FitOptions
    labels: dict[Text, Text]
    set_aside: dict[Text, Text]
    variables: dict[Text, SavedVariable]
    holdouts: dict[Text, dict[Text, SavedCounts]]
    periods: dict[Text, dict[Text, SavedCounts]]
    notes: tuple[SavedNote, ...]
    derived: SavedDefinitions | None


class SavedStandardisation(Part, record=Standardisation):
    means: Vector
    deviations: Vector
    listwise: Bool
    rows: Int
    fewest_rows: Int


class SavedCorrelations(Part, record=Correlations):
    names: tuple[Text, ...]
    matrix: Matrix
    set_aside: dict[Text, Text]
    standardisation: SavedStandardisation | None


class SavedStep(Part, record=Step):
    split: Int
    moved: tuple[Int, ...]
    moved_to: tuple[Int, ...]


class SavedSolution(Part, record=Solution, has_nan=True):
    labels: WholeVector
    r2_own: Figures
    r2_next: Figures
    ratio: Figures
    scoring: Figures
    members: WholeVector
    variation_explained: Figures
    proportion: Figures
    second_eigenvalue: Figures


class SavedHistory(Part, record=History, has_nan=True):
    clusters: WholeVector
    explained: Figures
    proportion: Figures
    min_proportion: Figures
    max_second_eigenvalue: Figures
    min_r2: Figures
    max_ratio: Figures
    split: WholeVector


class SavedStatistics(Part, record=Statistics):
    solution: SavedSolution
    history: SavedHistory


class SavedExcerpt(Part, record=Excerpt):
    picks: SavedCorrelations | None
    shown: tuple[Text, ...]
    hundredths: Annotated[Text, AfterValidator(_signed_bytes)]

    @classmethod
    def plain(cls, record: Excerpt) -> dict[str, Any]:
        packed = base64.b64encode(record.hundredths.tobytes()).decode()
        return {"picks": to_plain(record.picks), "shown": list(record.shown), "hundredths": packed}


class SavedClusters(Part, record=Clustered):
    correlations: SavedCorrelations
    steps: tuple[SavedStep, ...]
    statistics: SavedStatistics | None = attribute("noted")
    excerpt: SavedExcerpt | None


class SavedScreening(Part, record=Screened):
    selected: tuple[Text, ...]
    reasons: dict[Text, Text]
    pick: Literal["adds", "iv", "ratio"]
    cluster_on: Literal["woe", "raw"]
    binned: SavedBins
    clustered: SavedClusters | None
    contributions: dict[Text, Float]
    shortlist: SavedCorrelations | None


class SavedVariablePoints(Part, record=VariablePoints):
    name: Text
    lookup: SavedLookup
    points: tuple[Number, ...]


class SavedGrades(Part, record=Grades):
    names: tuple[Text, ...]
    by: Literal["probability", "score"]
    limits: tuple[Float, ...]


class SavedReasonCodes(Part, record=ReasonCodes):
    by_bin: tuple[tuple[Text | None, ...], ...]
    wordings: dict[Text, Text]


class SavedPoints(Part, record=Points):
    variables: tuple[SavedVariablePoints, ...]
    offset: Float
    factor: Float
    decimals: Int
    baseline: Literal["ordinary", "any"] | tuple[Float, ...]
    base: Number
    grades: SavedGrades | None
    codes: SavedReasonCodes | None


class SavedModel(Part, record=Model):
    names: tuple[Text, ...]
    coefficients: Vector
    std_errors: Vector
    vif: Vector


class SavedPath(Part, record=Path):
    names: tuple[Text, ...]
    gini: Vector
    holdout_gini: Vector | None
    likelihood_ratio: Vector


class SavedSpread(Part, record=Spread):
    scores: Vector
    hundredths: Vector
    weights: Vector
    mixed: Vector
    mixed_squares: Vector


class SavedScores(Part, record=ScoreCounts):
    scores: Vector
    counts: SavedCounts
    squared_weights: Matrix
    spread: SavedSpread | None


class SavedSample(Part, record=SampleCounts):
    scores: SavedScores
    bins: dict[Text, SavedCounts]
    unseen: dict[Text, dict[Text, Int]]
    out_of_range: dict[Text, Int]


class SavedSetBin(Part, record=SetBin):
    variable: Text
    bin: Int
    setting: Number | Literal["neutral", "worst"]
    fitted: Number


class SavedHandSet(Part, record=HandSet):
    bins: tuple[SavedSetBin, ...]
    fitted_gini: dict[Text, Float]


class SavedInference(Part, record=Inferred):
    method: InferenceMethod
    risk: Float
    share: Float
    file: Text | None
    rejects: SavedSample
    accepts_points: tuple[tuple[Number, ...], ...]
    accepts_coefficients: Vector


def _kind_of_basis(content: Any) -> str:
    return "screening" if isinstance(content, dict) and "selected" in content else "bins"


class SavedFit(Part, record=CardFit):
    outcome: SavedOutcome
    options: FitOptions
    model: SavedModel
    dropped: dict[Text, Text]
    notes: tuple[SavedNote, ...]
    development: SavedSample
    holdouts: dict[Text, SavedSample]
    periods: dict[Text, SavedSample]
    basis: Annotated[
        Annotated[SavedScreening, Tag("screening")] | Annotated[SavedBins, Tag("bins")],
        Discriminator(_kind_of_basis),
    ] = attribute("source")
    clashes: tuple[Text, ...]
    path: SavedPath | None
    hand_set: SavedHandSet | None
    inferred: SavedInference | None


class SavedBaseline(Part, record=Baseline):
    outcome: SavedOutcome
    development: SavedSample
    clashes: tuple[Text, ...]


class SavedAdjustment(Part, record=Adjustment):
    step: Text
    detail: Text
    reason: Text | None


class SavedCard(Part, record=Card):
    points: SavedPoints
    fit: SavedFit | None
    baseline: SavedBaseline | None
    notes: tuple[SavedNote, ...]
    adjustments: tuple[SavedAdjustment, ...]


KINDS: dict[str, type[Part]] = {
    "bins": SavedBins,
    "screening": SavedScreening,
    "scorecard": SavedCard,
}
