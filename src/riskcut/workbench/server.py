"""The workbench's web application: who may use it, and what each request does."""

import math
import re
import secrets
import threading
import time
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import (
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    RedirectResponse,
    Response,
)
from starlette.routing import Route

from riskcut.errors import RiskcutError
from riskcut.workbench.editing import Editing
from riskcut.workbench.history import Step
from riskcut.workbench.view import View

# Any port, since a tunnel may give the workbench another one.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# A browser that riskcut starts must ask for its page within so many seconds.
_SECONDS_TO_OPEN = 120
# The settings that the page may change, with the number of keys that lead to each value.
_EDITABLE = {"max_variables": 1, "keep": 2, "drop": 2, "overrides": 3}


def _editable(keys: list[str]) -> list[str]:
    if not keys or _EDITABLE.get(keys[0]) != len(keys):
        raise ValueError("this setting cannot be changed from the page")
    return keys


class _Request(BaseModel):
    revision: int
    """The one that the page had seen."""


class _Edit(_Request):
    label: str
    subject: str | None = None
    gesture: str | None = None
    changes: list[tuple[Annotated[list[str], AfterValidator(_editable)], str | None]]


_Asked = TypeVar("_Asked", bound=_Request)


def _why_foreign(request: Request) -> str | None:
    """Why a request is refused as another site's.

    The Host header shows a site whose name is pointed at this machine, and Origin any other.
    """
    host = request.headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return "The workbench answers only at 127.0.0.1 or localhost."
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return "The workbench answers only its own page."
    return None


def _has_token(request: Request, token: str) -> bool:
    # Not a cookie, which the browser would send to every other port of this machine too.
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    given = bearer or request.query_params.get("token", "")
    return secrets.compare_digest(given.encode(), token.encode())


class Application:
    """Serves one card. Requests take turns, so each sees the whole of the one before."""

    def __init__(self, editing: Editing, write: Callable[[], str]) -> None:
        self.token, self.lock = secrets.token_urlsafe(24), threading.Lock()
        self._editing, self._view, self._write = editing, View(editing), write
        self._opening_token, self._opens_until = "", -math.inf
        actions = {
            "edit": self._doing(_Edit, self._edit),
            "undo": self._doing(_Request, lambda asked: editing.undo(asked.revision)),
            "redo": self._doing(_Request, lambda asked: editing.redo(asked.revision)),
            "write": self._doing(_Request, lambda _: self._write_card()),
        }
        routes = [
            Route("/", self._page),
            Route("/report", self._report),
            *(Route(f"/{n}", act, methods=["POST"]) for n, act in actions.items()),
        ]
        guard = Middleware(BaseHTTPMiddleware, dispatch=self._guard)
        self.asgi = Starlette(routes=routes, middleware=[guard])

    def opening_token(self) -> str:
        """A token that opens the page once, soon, by a redirect to the address with the real one.

        It is for a browser's command line, which the machine's other users can read.
        """
        self._opening_token = secrets.token_urlsafe(24)
        self._opens_until = time.monotonic() + _SECONDS_TO_OPEN
        return self._opening_token

    async def _guard(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        response: Response
        if why := _why_foreign(request):
            response = PlainTextResponse(why, 403)
        elif _has_token(request, self.token):
            response = await answer(request)
        elif time.monotonic() < self._opens_until and _has_token(request, self._opening_token):
            self._opens_until = -math.inf
            response = RedirectResponse(f"/?token={self.token}", 303)
        else:
            why = "Open the whole address that riskcut edit printed, with its token."
            response = PlainTextResponse(why, 403)
        response.headers.update(_HEADERS)
        return response

    def _page(self, _: Request) -> Response:
        with self.lock:
            self._editing.follow_file()
            return HTMLResponse(self._view.page())

    def _report(self, request: Request) -> Response:
        shown = request.query_params.get("shown", "")
        if not re.fullmatch(r"[0-9]{1,9}", shown):
            return PlainTextResponse("Give the revision that is shown.", 400)
        with self.lock:
            self._editing.follow_file()
            return JSONResponse(self._view.since(int(shown)))

    def _doing(
        self, kind: type[_Asked], act: Callable[[_Asked], None]
    ) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            try:
                asked = kind.model_validate_json(await request.body())
            except ValidationError as error:
                return PlainTextResponse(f"That is not an edit: {error.errors()[0]['msg']}.", 400)
            return await run_in_threadpool(self._do, partial(act, asked))

        return answer

    def _do(self, act: Callable[[], None]) -> Response:
        """Act, and answer with the status. The page shows any refusal beside the last good card."""
        with self.lock:
            refused = None
            try:
                act()
            except RiskcutError as error:
                refused = str(error)
            except Exception as error:
                traceback.print_exc()
                refused = f"riskcut failed, with {error!r}. The terminal has the details."
            return JSONResponse(self._view.status() | {"refused": refused})

    def _edit(self, edit: _Edit) -> None:
        step = Step("", edit.label, edit.subject, edit.gesture)
        self._editing.edit(step, edit.changes, edit.revision)

    def _write_card(self) -> None:
        self._editing.require_valid_file()
        self._editing.news = self._write()
