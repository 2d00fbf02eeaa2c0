"""Options of variable clustering and of screening."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from riskcut.errors import listing
from riskcut.options.base import Name, Options, one_or_many
from riskcut.options.binning import BinsOptions, ColumnOptions


class ClusteringOptions(Options):
    """Options that say how variables are correlated and when clusters are split."""

    max_eigenvalue: float | None = Field(None, ge=0)
    """Split a cluster whose second eigenvalue is above this. When no criterion is given it is 1
    in clustering, as in SAS, and 0.7 in screening."""

    min_proportion: float | None = Field(None, gt=0, le=1)
    """Split a cluster whose component explains less than this share of its variance."""

    min_clusters: int | None = Field(None, ge=1)
    """Keep splitting until there are this many clusters."""

    max_clusters: int | None = Field(None, ge=1)
    """Stop at this many clusters. Given alone, it splits until there are that many, though
    identical variables stay together."""

    hierarchy: bool = False
    """After a split, move variables only between the two new clusters, so that they form a tree."""

    missing: Literal["pairwise", "listwise"] = "pairwise"
    """Correlate each pair on the rows that have both values, or, as SAS does, use only the rows
    that have every value."""

    @model_validator(mode="after")
    def _limits_agree(self) -> Self:
        if self.max_clusters and (self.min_clusters or 0) > self.max_clusters:
            raise ValueError(
                f"min_clusters ({self.min_clusters}) is above max_clusters ({self.max_clusters})."
            )
        return self


# SAS's 1.0 merges variables that each carry information of their own: see docs/screening.md.
MAX_EIGENVALUE = 0.7
# MAX_EIGENVALUE applies unless one of these options is given.
STOPPING_CRITERIA = frozenset({"max_eigenvalue", "min_proportion", "max_clusters"})
_CLASSIC = {
    "method": "quantile",
    "max_bins": 10,
    "cluster_on": "raw",
    "pick": "iv",
    "min_clusters": 2,
    "min_proportion": 0.75,
    "max_eigenvalue": 7,
    "hierarchy": True,
    "missing": "listwise",
    "min_iv": 0,
    "beat_chance": False,
    "leak_share": 1,
    "max_correlation": 1,
}


def _with_reasons(given: Any) -> Any:
    return given if isinstance(given, Mapping) else dict.fromkeys(one_or_many(given), "")


Reasons = Annotated[dict[Name, str], BeforeValidator(_with_reasons)]


class VarclusOptions(ClusteringOptions, ColumnOptions):
    """All the options of `varclus`."""


class ScreeningOptions(ClusteringOptions, BinsOptions):
    """All the options of `screen`."""

    cluster_on: Literal["woe", "raw"] = "woe"
    """Cluster the WOE-coded columns, or the numeric columns as they are."""

    pick: Literal["adds", "iv", "ratio"] = "adds"
    """Pick the variables that add information to each other, or exactly one from each cluster:
    the highest IV, or the lowest 1-R² ratio."""

    min_iv: float | None = Field(None, ge=0)
    """Set aside a variable with a lower IV. By default one below 0.02 is not clustered, but can
    still be picked for what it adds."""

    beat_chance: bool = True
    """Do not cluster a variable whose IV pure noise could reach."""

    leak_share: float = Field(0.5, gt=0, le=1)
    """Set aside, as a likely leak, a variable that alone explains more than this share of the
    target's entropy, or of a fractional target's standard deviation."""

    max_correlation: float | None = Field(None, gt=0, le=1)
    """No two picks are correlated above this, unless both are in keep. By default 0.7, and 0.8 in
    a card that refines its screening."""

    max_psi: float | None = Field(None, gt=0)
    """Set aside a variable whose PSI, from development to any holdout sample or period, is above
    this and beyond chance."""

    keep: Reasons = Field(default_factory=dict)
    """Variables to select, whatever they add: names, or names with reasons."""

    drop: Reasons = Field(default_factory=dict)
    """Variables never to pick, with optional reasons. A runner-up may take their place."""

    @property
    def clustering(self) -> ClusteringOptions:
        """The options of clustering, with screening's own default for when to stop."""
        if self.model_fields_set & STOPPING_CRITERIA:
            return self
        return self.model_copy(update={"max_eigenvalue": MAX_EIGENVALUE})

    @property
    def correlation_limit(self) -> float:
        return self.max_correlation or 0.7

    @model_validator(mode="before")
    @classmethod
    def _with_recipe(cls, given: Any) -> Any:
        if given.get("recipe") == "classic":
            single = {"min_clusters": 1} if str(given.get("max_clusters")) == "1" else {}
            return {**_CLASSIC, **single, **given}
        return given

    @model_validator(mode="after")
    def _keep_and_drop_agree(self) -> Self:
        if both := self.keep.keys() & self.drop.keys():
            raise ValueError(f"{listing(sorted(both))} cannot be in both keep and drop.")
        return self
