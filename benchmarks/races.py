"""The races: what is done, on which table, against whom, and the ratio that we aim for."""

from typing import Any, NamedTuple


class Race(NamedTuple):
    work: str
    table: dict[str, Any]
    """Arguments of `tables.credit`."""
    ours: str
    options: dict[str, Any]
    figure: str
    """What the two results are compared by."""
    rivals: list[tuple[str, str, float]]
    """Each peer's name, its entry and the target."""


TALL = {"rows": 1_000_000, "numeric": 40}
CARD = {"rows": 200_000, "numeric": 20}
CLUSTERS_500 = {"rows": 20_000, "numeric": 500, "gaps": False}
CLUSTERS_2000 = {"rows": 20_000, "numeric": 2_000, "gaps": False}
IV, SPREAD, EXPLAINED = "summed IV", "mean deviation of WOE", "variance explained"

RACES = [
    Race("fit_bins, 1,000,000 x 40 numeric", TALL, "fit_bins", {}, IV,
         [("optbinning", "optbinning_fit", 120), ("fastbinning", "fastbinning_fit", 15)]),
    Race("fit_bins, 50,000 x 500", {"rows": 50_000, "numeric": 500}, "fit_bins", {}, IV,
         [("optbinning", "optbinning_fit", 60)]),
    Race("fit_bins, 15,000 x 400, some text", {"rows": 15_000, "numeric": 380, "text": 20},
         "fit_bins", {}, IV, [("optbinning", "optbinning_fit", 60)]),
    Race("fit_bins greedy, 1,000,000 x 40 numeric", TALL, "fit_bins", {"method": "greedy"}, IV,
         [("optbinning", "optbinning_fit", 50)]),
    Race("fit_bins, 1,000,000 x 4 text", {"rows": 1_000_000, "text": 4}, "fit_bins", {}, IV,
         [("optbinning", "optbinning_fit", 50)]),
    Race("fit_bins, 1,000 x 16", {"rows": 1_000, "numeric": 14, "text": 2}, "fit_bins", {}, IV,
         [("optbinning", "optbinning_fit", 20)]),
    Race("transform, 1,000,000 x 40", TALL, "transform", {}, SPREAD,
         [("optbinning", "optbinning_transform", 40), ("fastbinning", "fastbinning_transform", 2)]),
    Race("information_gain, 1,000,000 x 20 categorical", {"rows": 1_000_000, "text": 20},
         "information_gain", {}, "summed gain", [("scikit-learn", "mutual_information", 25)]),
    Race("varclus with hierarchy, 20,000 x 500", CLUSTERS_500, "varclus", {"hierarchy": True},
         EXPLAINED, [("fast-varclushi", "varclushi", 100)]),
    Race("varclus with hierarchy, 20,000 x 2,000", CLUSTERS_2000, "varclus", {"hierarchy": True},
         EXPLAINED, [("numpy.corrcoef", "corrcoef", 0.1)]),
    Race("varclus, 20,000 x 2,000", CLUSTERS_2000, "varclus", {}, EXPLAINED,
         [("numpy.corrcoef", "corrcoef", 0.1)]),
    Race("screen, 200,000 x 300", {"rows": 200_000, "numeric": 288, "text": 12}, "screen", {},
         "clusters", [("optbinning, then fast-varclushi", "glued_screening", 60)]),
    Race("fit_scorecard, 200,000 x 20", CARD, "fit_scorecard", {}, "AUC",
         [("optbinning", "optbinning_scorecard", 5)]),
    Race("fit_scorecard on WOE, 200,000 x 20", CARD, "fit_scorecard", {"fit": "woe"}, "AUC",
         [("optbinning", "optbinning_scorecard", 15)]),
    Race("fit_scorecard on a loss rate, 200,000 x 20", CARD | {"precision": 2}, "fit_loss_card", {},
         "RMSE", [("optbinning", "optbinning_loss_card", 20)]),
    Race("fit_scorecard on a loss rate, on WOE, 200,000 x 20", CARD | {"precision": 2},
         "fit_loss_card", {"fit": "woe"}, "RMSE", [("optbinning", "optbinning_loss_card", 20)]),
    Race("score, 200,000 x 20", CARD, "score", {}, "mean score",
         [("optbinning", "optbinning_score", 20)]),
    Race("score, one applicant", CARD, "score_one", {}, "score",
         [("optbinning", "optbinning_score_one", 100)]),
    Race("riskcut screen bankloan.csv --out, whole process", {"rows": 10}, "screen_command", {}, "",
         [("import optbinning", "optbinning_import", 1)]),
]  # fmt: skip
