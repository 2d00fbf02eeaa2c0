"""Write all of a run's files or none, and never over an input."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Self

from riskcut.data.files.table import PathLike
from riskcut.errors import RiskcutError

# A private folder hides unfinished data. On Windows a file would take that privacy along when it
# is moved, in place of the permissions of its destination's folder.
_STAGING_MODE = 0o777 if os.name == "nt" else 0o700


class Outputs:
    """A run's output files, written beside their destinations and moved there only on success.

    No input is overwritten, and nothing is written into a folder that is an input.
    """

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._inputs = [path for path in map(Path, inputs) if path.exists()]
        self._staged: dict[Path, Path] = {}
        self._new_folders: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def stage(self, destination: PathLike) -> Path:
        """Return the temporary path to write in place of the destination."""
        # Resolved, so that a link stays a link and its target takes the new content.
        final = Path(os.path.realpath(Path(destination).expanduser()))
        self._check(final, destination)
        for folder in reversed(final.parents):
            if not folder.exists():
                folder.mkdir()
                self._new_folders.append(folder)
        private = final.with_name(f".riskcut-{secrets.token_hex(6)}")
        private.mkdir(_STAGING_MODE)
        self._staged[final] = private / f"new{Path(destination).suffix}"
        return self._staged[final]

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        done = False
        try:
            if error is None:
                self._move_into_place()
                done = True
        except OSError as failure:
            error = failure
        finally:
            self._tidy(done)
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            where = ", ".join(map(str, self._staged)) or error.filename or "the output"
            raise RiskcutError(
                f"Cannot write {where}: {error.strerror or error}. No file was changed."
            ) from error

    def _check(self, final: Path, given: PathLike) -> None:
        if final in self._staged:
            raise RiskcutError(f"Two outputs would go to {given}. Give each its own name.")
        for place in filter(Path.exists, [final, *final.parents]):
            for source in filter(place.samefile, self._inputs):
                how = "over" if place == final else "into"
                raise RiskcutError(
                    f"Writing {given} would write {how} the input {source}. Choose another place."
                )
        if final.exists() and not final.is_file():
            raise RiskcutError(f"Cannot write {given}: it is a folder or a device. Name a file.")
        if final.exists() and not os.access(final, os.W_OK):
            raise RiskcutError(f"Cannot write {given}: it is read-only. Choose another name.")

    def _move_into_place(self) -> None:
        for final, temporary in self._staged.items():
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())  # Some file systems report a full disk only now.
            if final.exists():
                shutil.copymode(final, temporary)
        with contextlib.ExitStack() as undo:
            for position, (final, temporary) in enumerate(self._staged.items(), 1):
                # The last move never has to be undone, so a lone file is replaced in one step.
                if position < len(self._staged):
                    if final.exists():
                        undo.callback(final.replace(temporary.with_name("old")).replace, final)
                    else:
                        undo.callback(final.unlink, missing_ok=True)
                temporary.replace(final)
            undo.pop_all()

    def _tidy(self, done: bool) -> None:
        for temporary in self._staged.values():
            shutil.rmtree(temporary.parent, ignore_errors=True)
        for folder in () if done else reversed(self._new_folders):
            with contextlib.suppress(OSError):  # Someone else has put a file there.
                folder.rmdir()
