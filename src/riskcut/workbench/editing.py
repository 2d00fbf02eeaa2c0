"""A card that is being edited, with its settings file and that file's history.

A change is fitted first and written second, so the file always gives the last good card.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from riskcut.api.results import inputs_of
from riskcut.api.scorecard import Scorecard
from riskcut.errors import RiskcutError
from riskcut.options.reading import ReadingOptions
from riskcut.options.scorecard import ScorecardOptions
from riskcut.options.settings import gather, named_target
from riskcut.workbench.given import replaced_settings, with_options
from riskcut.workbench.history import History, Step, save_history, saved_history
from riskcut.workbench.refitting import Refitter, without_reasons
from riskcut.workbench.settings_file import Change, SettingsFile

_BY_HAND = "edit the settings file by hand"


class Editing:
    """Keeps the settings file, its history and the fitted card in agreement."""

    def __init__(self, data: Any, config: Path, out: Path, given: Mapping[str, Any]) -> None:
        """The given options go into the file, which then holds all the card's settings."""
        self.file, self._refitter = SettingsFile(config), Refitter(data)
        self._history_path = out / f"{config.stem}-undo.json"
        found = self.file.read() or ""
        text, self._tables = with_options(self.file, found, given)
        self._card, self._fitted_text = self._fit(text), text
        self.history = self._history_up_to(found) if found else History((Step(text),))
        self.replaced = list(replaced_settings(*map(self.file.values, (found, text))))
        """The settings of the file that gave way to the given options."""
        self.news = f"Each edit is saved in {config}."
        if self.replaced:
            self.news = (
                f"The options given replaced {', '.join(self.replaced)} in {config}. "
                "Undo takes that back."
            )
        if text != self.history.text:
            self.history = self.history.then(Step(text, "take in the options given at the start"))
        if text != found:
            self.file.write(text, inputs_of(self._card))
        if self.history.undo_label:
            self._save_history()
        self.revision = 0
        self.before: Scorecard | None = None
        """The card as it was before the last change to more than a reason."""
        self.subject: str | None = None
        self._faulty: tuple[str, str] | None = None

    @property
    def card(self) -> Scorecard:
        """The current card. After a change of reasons alone, it is refitted only here."""
        if self._fitted_text != self.history.text:
            self._card, self._fitted_text = self._fit(self.history.text), self.history.text
        return self._card

    @property
    def problem(self) -> str | None:
        """What is wrong with the file, after a change by hand."""
        return self._faulty and self._faulty[1]

    def edit(self, step: Step, changes: Sequence[Change], revision: int) -> None:
        """Make an edit, if the page's `revision` is the latest. A reason needs no such check."""
        self.require_valid_file()
        text = self.file.changed(self.history.text, changes)
        if not self._differs_only_in_reasons(text):
            self._require_latest(revision)
        if text != self.history.text:
            before, continues = self.before, self.history.is_continued_by(step)
            history = self.history.then(step._replace(text=text))
            self._go_to(history, f"Saved: {step.label}.", step.subject)
            if continues:  # a cut that is moved key by key is compared with where it began
                self.before = before

    def undo(self, revision: int) -> None:
        self.require_valid_file()
        self._require_latest(revision)
        if label := self.history.undo_label:
            self._go_to(self.history.undone(), f"Undid: {label}.", self.history.past[-1].subject)

    def redo(self, revision: int) -> None:
        self.require_valid_file()
        self._require_latest(revision)
        if label := self.history.redo_label:
            self._go_to(self.history.redone(), f"Redid: {label}.", self.history.future[0].subject)

    def follow_file(self) -> None:
        """Take in any change that was made to the file by hand, as a step like any other."""
        text = ""
        try:
            if (text := self.file.read() or self.history.text) == self.history.text:
                self._faulty = None
            elif not (self._faulty and self._faulty[0] == text):
                history = self.history.then(Step(text, _BY_HAND))
                self._go_to(history, f"Read the changes in {self.file.path}.", None, write=False)
                self._faulty = None
        except RiskcutError as error:
            remedy = "This is the last good card, and no edit is saved until the file is mended."
            self._faulty = text, f"{self.file.path} was changed by hand. {error} {remedy}"

    def require_valid_file(self) -> None:
        self.follow_file()
        if self.problem:
            raise RiskcutError(self.problem)

    def _require_latest(self, revision: int) -> None:
        if revision != self.revision:
            raise RiskcutError(
                "That was not done, since the card had just changed, by an undo or in another "
                "tab or program. This is the card now: do it again if you still want it."
            )

    def _history_up_to(self, text: str) -> History:
        """The saved history, with any change made to the file since then as one more step."""
        history = saved_history(self._history_path) or History((Step(text),))
        return history if history.text == text else history.then(Step(text, _BY_HAND))

    def _save_history(self) -> None:
        try:
            save_history(self.history, self._history_path, inputs_of(self._card))
        except RiskcutError as error:
            cause = str(error).removesuffix(" No file was changed.")
            self.news += f" Undo will last only until the workbench stops. {cause}"

    def _go_to(self, history: History, news: str, subject: str | None, write: bool = True) -> None:
        card = None if self._differs_only_in_reasons(history.text) else self._fit(history.text)
        if write:
            if (self.file.read() or self.history.text) != self.history.text:
                raise RiskcutError(f"{self.file.path} has just changed. Make your edit again.")
            self.file.write(history.text, inputs_of(self._card))
        if card:
            self.before, self._card, self._fitted_text = self._card, card, history.text
        self.history, self.news, self.subject = history, news, subject
        self.revision += 1
        self._save_history()

    def _differs_only_in_reasons(self, text: str) -> bool:
        return self._without_reasons(text) == self._without_reasons(self.history.text)

    def _without_reasons(self, text: str) -> object:
        target, options, reading = self._options(text)
        return target, reading, without_reasons(options)

    def _fit(self, text: str) -> Scorecard:
        return self._refitter.fit(*self._options(text))

    def _options(self, text: str) -> tuple[str, ScorecardOptions, ReadingOptions]:
        values = self.file.values(text)
        given = {"config": self.file.path, **self._tables}
        options, reading = gather(ScorecardOptions, given, values)
        return named_target(values.get("target"), {}), options, reading
