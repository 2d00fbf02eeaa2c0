"""The history of the settings: each whole text, with the step that led to it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import TypeAdapter, ValidationError

from riskcut.data.files.outputs import Outputs

_STEPS_SAVED = 200


class Step(NamedTuple):
    text: str
    label: str | None = None
    """What was done, such as "drop age"."""
    subject: str | None = None
    """The variable that it was done to."""
    gesture: str | None = None
    """Steps in a row that share this, such as an edit and its reason, are undone together."""


@dataclass(frozen=True)
class History:
    past: tuple[Step, ...]
    future: tuple[Step, ...] = ()

    @property
    def text(self) -> str:
        return self.past[-1].text

    @property
    def undo_label(self) -> str | None:
        return self.past[-1].label if len(self.past) > 1 else None

    @property
    def redo_label(self) -> str | None:
        return self.future[0].label if self.future else None

    def is_continued_by(self, step: Step) -> bool:
        return step.gesture is not None and step.gesture == self.past[-1].gesture

    def then(self, step: Step) -> Self:
        earlier = self.past[:-1] if self.is_continued_by(step) else self.past
        return replace(self, past=(*earlier, step), future=())

    def undone(self) -> Self:
        return replace(self, past=self.past[:-1], future=(self.past[-1], *self.future))

    def redone(self) -> Self:
        return replace(self, past=(*self.past, self.future[0]), future=self.future[1:])


_JSON = TypeAdapter(History)


def save_history(history: History, path: Path, inputs: Iterable[Path]) -> None:
    recent = History(history.past[-_STEPS_SAVED - 1 :], history.future[:_STEPS_SAVED])
    with Outputs(inputs) as outputs:
        outputs.stage(path).write_bytes(_JSON.dump_json(recent))


def saved_history(path: Path) -> History | None:
    """The saved history, or None if it cannot be read: the card needs only the settings file."""
    try:
        history = _JSON.validate_json(path.read_bytes())
    except (OSError, ValidationError):
        return None
    return history if history.past else None
