"""Start the workbench on a free port of this machine, and stop it."""

import os
import socket
import sys
import threading
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import uvicorn

from riskcut.api.scorecard import Scorecard
from riskcut.data.files.table import PathLike
from riskcut.errors import RiskcutError
from riskcut.export.dialects import find_dialect
from riskcut.options.base import takes
from riskcut.options.scorecard import ScorecardOptions
from riskcut.workbench.editing import Editing
from riskcut.workbench.server import Application
from riskcut.workbench.writing import write_card

_HOST = "127.0.0.1"
_SHARED = "\n\nWhen the data is a path, the options of `read` apply too."


class Workbench:
    """A workbench that is running. As a context manager, it stops at the end of the block."""

    def __init__(self, editing: Editing, out: Path, dialect: str, listener: socket.socket) -> None:
        self._editing, self._port = editing, listener.getsockname()[1]
        self._application = Application(
            editing, lambda: write_card(editing.card, out, editing.file.path, dialect)
        )
        # No log: it would hold the token.
        quiet = uvicorn.Config(
            self._application.asgi, log_config=None, access_log=False, lifespan="off", ws="none"
        )
        self._server = uvicorn.Server(quiet)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        """The page's address, with the token that opens it."""
        return self._address(self._application.token)

    def _address(self, token: str) -> str:
        return f"http://{_HOST}:{self._port}/?token={token}"

    def _open_browser(self) -> None:
        address = self._address(self._application.opening_token())
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    @property
    def card(self) -> Scorecard:
        """The card as it is now, which is also the one that the settings file gives."""
        with self._application.lock:
            self._editing.follow_file()
            return self._editing.card

    def wait(self) -> None:
        """Serve until Ctrl-C, and then stop."""
        with suppress(KeyboardInterrupt), self:
            while self._thread.is_alive():
                self._thread.join(0.5)  # Windows cannot interrupt an endless wait

    def close(self) -> None:
        """Stop serving, once any edit that is under way has been saved."""
        self._server.should_exit = True
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Workbench at {self.url}" if self._thread.is_alive() else "Workbench, stopped"


@takes(ScorecardOptions, _SHARED)
def edit(
    data: Any,
    target: str | None = None,
    *,
    config: PathLike = "settings.toml",
    out: PathLike = "edited",
    dialect: str = "postgres",
    port: int = 0,
    browser: bool = True,
    wait: bool | None = None,
    **options: Any,
) -> Workbench:
    """Open a card's report in the browser, where each edit refits it.

    The options, and then every edit and reason, go into the settings file `config`. The page's
    button writes the card, its reports and its exports into the folder `out`, with SQL for
    `dialect`. Port 0 is any free one. A script waits here until Ctrl-C and a notebook does not,
    unless `wait` says otherwise.
    """
    find_dialect(dialect)
    settings, folder = Path(config).expanduser(), Path(out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise RiskcutError(f"{folder} is a file. Name a folder for the card, with out (--out).")
    with ExitStack() as unless_started:
        listener = unless_started.enter_context(_listen(port))
        editing = Editing(data, settings, folder, {"target": target, **options})
        workbench = Workbench(editing, folder, dialect, listener)
        unless_started.pop_all()
    waits = not _is_interactive() if wait is None else wait
    print(f"The workbench is at {workbench.url}")
    if editing.replaced:
        print(editing.news)
    stop = "Ctrl-C stops it." if waits else "Its close() stops it."
    print(
        f"It saves each edit in {settings}, and writes the card into {folder}. {stop}", flush=True
    )
    if browser and _has_screen():
        workbench._open_browser()
    if waits:
        workbench.wait()
    return workbench


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise RiskcutError(
            f"Cannot listen on port {port}: {cause}. Leave port (--port) out, to get a free one."
        ) from None


def _is_interactive() -> bool:
    return hasattr(sys, "ps1") or bool(sys.flags.interactive) or "ipykernel" in sys.modules


def _has_screen() -> bool:
    """Whether a browser can open. With no screen, Python would run a text one in the terminal."""
    named = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    return named or sys.platform in ("win32", "darwin")
