"""Where a table's rows and derived columns came from, as a result remembers it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from riskcut.errors import Note
from riskcut.summaries.definitions import Definitions


class Derivation(NamedTuple):
    """The variables that were added to a table from logs, what was found, and the logs' files."""

    definitions: Definitions | None = None
    notes: tuple[Note, ...] = ()
    paths: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Origin:
    """Where a result's rows came from, so that its report can say how to fit it again."""

    file: str | None = None
    """The file's path from the working folder, or else just its name. None for a table in memory,
    or for several files."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options of reading that were given."""
    continued: bool = False
    """Whether an earlier fit's bins or screening were used as they were."""
    loaded: bool = field(default=False, compare=False)
    """Whether the result came from a saved file, and so is saved again with all that it has."""
