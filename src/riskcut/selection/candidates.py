"""The correlations of the variables that may be picked, held without copying a large matrix."""

from collections.abc import Collection, Sequence

import numpy as np

from riskcut.summaries.arrays import Floats
from riskcut.summaries.correlations import Correlations


class Candidates:
    """Divides a matrix into that of the `strong` variables and a line for each of the reserves.

    Clustering needs a matrix of the strong ones alone, and picking reads only a few lines.
    """

    def __init__(
        self, whole: Correlations, strong: Collection[str], reserves: Collection[str]
    ) -> None:
        """The matrix of `whole` is overwritten, to save memory."""
        self.names = [name for name in whole.names if name in strong or name in reserves]
        weak = [name for name in self.names if name in reserves]
        order = [*(name for name in self.names if name in strong), *weak]
        self._place = {name: index for index, name in enumerate(order)}
        self._of_reserves = whole.matrix[np.ix_(whole.places(weak), whole.places(order))]
        self._whole, self.strong = whole, whole.shrunk_to(strong)

    def lines(self, names: Sequence[str]) -> "CandidateLines":
        """The matrix of these variables, to be read a line at a time."""
        return CandidateLines(
            self.strong.matrix, self._of_reserves, [self._place[n] for n in names]
        )

    def only(self, names: Sequence[str]) -> Correlations:
        """The correlations of these variables, in this order."""
        lines = self.lines(names)
        matrix = np.reshape([lines[index] for index in range(len(names))], (len(names),) * 2)
        return self._whole.with_matrix(names, matrix)


class CandidateLines:
    """Lines of a matrix whose variables have these `places`: the strong, and then the reserves."""

    def __init__(self, strong: Floats, of_reserves: Floats, places: Sequence[int]) -> None:
        self._strong, self._of_reserves = strong, of_reserves
        self._places = np.array(places, np.int64)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Floats:
        place = int(self._places[index])
        if place < len(self._strong):
            return np.append(self._strong[place], self._of_reserves[:, place]).take(self._places)
        line: Floats = self._of_reserves[place - len(self._strong), self._places]
        return line
