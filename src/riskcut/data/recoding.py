"""What makes new columns from a batch of rows, and the warning for values unseen in fitting."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, Protocol

import polars as pl
from numpy.typing import NDArray

from riskcut.data.text import (
    Expected,
)
from riskcut.errors import warn

Array = NDArray[Any]

# The rows of each column whose value is unseen, and those whose number is far out of range.
Unseen = Counter[tuple[str, Literal["unseen", "far"]]]

_WARNINGS = {
    "unseen": "Levels or missing values unseen in fitting were given WOE 0, or a card's points "
    "for Unseen.",
    "far": "Numbers far outside the range of development were put in the outer bins. They may be "
    "new codes, or in another unit.",
}

# Numbers stay NumPy arrays, which pandas and Polars can both take over without a copy.
NewColumns = dict[str, pl.Series | Array]


class Recoder(Protocol):
    """Makes new columns, such as WOE or scores, from a batch of rows."""

    @property
    def inputs(self) -> Sequence[str]: ...

    @property
    def expected(self) -> Expected:
        """What the inputs were in fitting, so that a file is read in the same way."""

    def __call__(self, frame: pl.DataFrame, unseen: Unseen) -> NewColumns:
        """Return the new columns, and count values never seen in fitting into `unseen`."""


def warn_of_unseen(unseen: Unseen, so_far: bool = False) -> None:
    for kind, warning in _WARNINGS.items() if unseen else ():
        found = sorted((name, rows) for (name, of), rows in unseen.items() if rows and of == kind)
        if counts := [f"{name!r} {rows:,}" for name, rows in found]:
            warn(f"{warning} Rows{' so far' * so_far}, by column: {', '.join(counts)}.")


def assemble(frame: pl.DataFrame, passed: Sequence[str], new: NewColumns) -> pl.DataFrame:
    """The passed columns and the new ones. A new one replaces a passed one of the same name."""
    columns = {name: frame.get_column(name) for name in passed}
    return pl.DataFrame(columns | new)
