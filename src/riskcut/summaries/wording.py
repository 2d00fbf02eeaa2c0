"""Tables and sentences are written for goods and bads. Here they are reworded for fractions."""

from typing import NamedTuple

import polars as pl

_RENAMED = {
    "events": "sum",
    "event_rate": "mean",
    "mean_probability": "predicted_mean",
    "lowest_probability": "lowest_predicted_mean",
    "highest_probability": "highest_predicted_mean",
    "against_event_rate": "against_mean",
    "cumulative_events": "cumulative_sum_share",
    "events_declined": "sum_declined",
    "event_amount": "amount_times_target",
    "added_events": "added_sum",
    "added_event_rate": "added_mean",
    "declined_event_rate": "declined_mean",
    "remaining_event_rate": "remaining_mean",
}
_LEFT_OUT = {
    *("non_events", "cumulative_non_events", "non_events_declined"),
    *("event_share", "non_event_share", "auc", "ks", "gap"),
}
# The columns whose cells are sentences of ours.
_SENTENCES = ("note", "basis", "detail", "finding")

_NAMES = {
    "Actual bad rate": "Actual mean",
    "Bad rate": "Mean",
    "Bad rate by grade": "Mean by grade",
    "Bad rate of the approved": "Mean of the approved",
    "Bad rate of the rest": "Mean of the rest",
    "Bads": "Sum",
    "Bads declined": "Share of the sum declined",
    "Size and bad rate": "Size and mean",
    "bad rate": "mean",
    "no bads": "all 0",
    "no goods": "all 1",
    "no events": "all 0",
    "no non-events": "all 1",
    "no events, few rows": "all 0, few rows",
    "no non-events, few rows": "all 1, few rows",
}
_PHRASES = {
    " has no non-events.": " is all 1.",
    " has no events.": " is all 0.",
    "The bins' event rates": "The bins' means",
    "is its bad rate over": "is its mean over",
    "at a bad rate of": "at a mean of",
    "the mean probability of": "the predicted mean of",
    "By highest probability": "By highest predicted mean",
    "equal bad rate": "equal mean",
    "% bad)": "% on average)",
    "% bad, and": "% on average, and",
    "% were.": "% was observed.",
    "of the events and almost nothing else": "of the target's sum and almost nothing else",
    "goods for each bad": "as the odds (1 − mean) / mean",
    "parts bads from goods, and how true its probabilities": "ranks the target, and how true its "
    "predicted means",
    "regression of the bad outcome": "regression of the target, with robust standard errors,",
    "the mean scores of goods and bads": "the mean scores weighted by the target and by 1 less it",
    "shares of the bads and of the goods": "shares of the sums of the target and of 1 less it",
    "G good rows and B bad ones in all": "B rows above the mean and G others",
    "Goods and bads are those with just this score": "The sum is of the rows with just this score",
    "The AUC is the share of the pairs of a good and a bad in which the good scores higher, with a "
    "tie as a half. The Gini is twice the AUC, less 1.": "The Gini takes a target of y as y of one "
    "outcome and 1 − y of the other, so that even a perfect score stays below 1.",
    "Low and high bound DeLong's": "Low and high bound the Gini's",
    "Jeffreys asks": "The t-test asks",
    "grade's probability is too low. The light is Jeffreys's.": "predicted mean is too low.",
    "The bad rate is": "The mean is",
    "the bad rate is": "the mean is",
}


class Wording(NamedTuple):
    """Says a table or a sentence in the words that suit the target."""

    fractional: bool = False
    weighted: bool = False

    @property
    def by_weight(self) -> bool:
        """Whether events are sums of weights or of fractions, and not counts of rows."""
        return self.weighted or self.fractional

    @property
    def names(self) -> dict[str, str]:
        """What takes the place of each title or heading that changes."""
        return _NAMES if self.fractional else {}

    def name(self, title: str) -> str:
        return self.names.get(title, title)

    def sentence(self, text: str) -> str:
        for old, new in _PHRASES.items() if self.fractional else ():
            text = text.replace(old, new)
        return text

    def column(self, name: str) -> str | None:
        """A column's name, which may end in a bar and a sample's; None if it has no meaning."""
        own, bar, sample = name.partition("|")
        if not self.fractional:
            return name
        return None if own in _LEFT_OUT else _RENAMED.get(own, own) + bar + sample

    def table(self, frame: pl.DataFrame) -> pl.DataFrame:
        if not self.fractional:
            return frame
        if not self.weighted and "count" in frame:  # The two parts of each row add up to 1.
            frame = frame.drop("rows", strict=False)
        named = ((self.column(column.name), column) for column in frame)
        return pl.DataFrame({name: self._cells(column) for name, column in named if name})

    def _cells(self, column: pl.Series) -> pl.Series:
        if column.name in _SENTENCES:
            return pl.Series(
                [text and self.sentence(self.name(text)) for text in column], dtype=pl.String
            )
        if column.name.partition("|")[0] not in ("count", "development_count"):
            return column
        # A count is the sum of its rows' two parts, which may miss a whole number by a last digit.
        return column.round_sig_figs(12) if self.weighted else column.round().cast(pl.Int64)
