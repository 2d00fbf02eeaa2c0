"""The memory budget, the threads, the compiled kernels and the progress bar of long jobs."""

import gc
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ContextDecorator, ExitStack, contextmanager, suppress
from functools import cache, cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar, cast

import polars as pl

from riskcut.errors import RiskcutError, counted

SETTING = "RISKCUT_TABLE_MB"
# With the interpreter, the reader's buffers and the summaries, this stays under 2 GB.
_USUAL_MB = 800
# One batch is counted while the next is read, and a reader needs as much again.
_BATCHES = 6
# This limits each thread's working memory, since it converts one column of one batch at a time.
BATCH_ROWS = 2**21


def table_bytes() -> int:
    """Return the memory budget. A file that would need more is read in batches."""
    given = os.environ.get(SETTING) or str(_USUAL_MB)
    try:
        megabytes = float(given)
    except ValueError:
        megabytes = math.nan
    if not 0 < megabytes < math.inf:
        raise RiskcutError(f"{SETTING} cannot be {given!r}: should be megabytes, such as 4000.")
    return int(megabytes * 2**20)


def batch_rows(row_bytes: float) -> int:
    """Return how many rows of this size a batch may have, within the memory budget."""
    return min(max(int(table_bytes() / _BATCHES / max(row_bytes, 1)), 1), BATCH_ROWS)


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause the garbage collector, which would search a growing heap of lists again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


Item = TypeVar("Item")
Request = TypeVar("Request")
Result = TypeVar("Result")

# With fewer rows than this, a column is done before a thread could take over.
_FEWEST_THREADED_ROWS = 10_000
_THREAD = threading.local()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], rows: int) -> list[Result]:
    """Apply `work` to each item, in threads if the items have enough `rows` to gain by it."""
    listed = list(items)
    return list(each_in_threads(work, listed, rows, ahead=len(listed)))


def each_in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], rows: int, ahead: int | None = None
) -> Generator[Result, None, None]:
    """Work as `in_threads` does, but take items and yield results as they come, in order.

    Only a few items are begun `ahead`, so two such steps, one feeding the other, share the threads.
    """
    # POLARS_MAX_THREADS limits our threads as well as Polars's.
    threads, rest = pl.thread_pool_size(), iter(items)
    first = list(islice(rest, 2))
    items = chain(first, rest)
    if (
        min(threads, len(first)) < 2
        or rows < _FEWEST_THREADED_ROWS
        or vars(_THREAD).get("is_worker")
    ):
        yield from map(work, items)
        return
    coming: deque[Future[Result]] = deque()
    try:
        for item in items:
            coming.append(_workers(threads, os.getpid()).submit(work, item))
            if len(coming) > (ahead or threads):
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()
    finally:
        wait([future for future in coming if not future.cancel()])


@cache
def _workers(threads: int, _process: int) -> ThreadPoolExecutor:
    """The pool of threads. Each process gets its own, since a fork copies no threads."""
    return ThreadPoolExecutor(threads, "riskcut", partial(setattr, _THREAD, "is_worker", True))


# Held around stretches of pure Python. Threads that ran those at once would only pass the GIL
# to and fro, which costs more than the work.
PYTHON_LOCK = threading.Lock()


def in_step(
    work: Mapping[Item, Generator[Request, Any, Result]],
    answer: Callable[[dict[Item, Request]], Mapping[Item, Any]],
) -> dict[Item, Result]:
    """Advance generators together, and answer each round of their requests in one call.

    Only one thread at a time runs the generators' Python, while the others are in `answer`.
    """
    results: dict[Item, Result] = {}
    answers: Mapping[Item, Any] = dict.fromkeys(work)
    while answers:
        requests = {}
        with PYTHON_LOCK:
            for key, own in answers.items():
                try:
                    requests[key] = work[key].send(own)
                except StopIteration as finished:
                    results[key] = finished.value
        answers = answer(requests) if requests else {}
    return {key: results[key] for key in work}


_SCRATCH, _MOST_SCRATCH_VALUES = threading.local(), 2**22


def scratch(name: str, shape: tuple[int, ...], dtype: type = float) -> Any:
    """An uncleared work array, valid until this thread next asks for one of the same name.

    A fresh one would cost more in page faults than a short column does to count.
    """
    import numpy as np

    size, spare = math.prod(shape), vars(_SCRATCH).get(name)
    if spare is None or len(spare) < size:
        spare = np.empty(size, dtype)
        if size <= _MOST_SCRATCH_VALUES:
            setattr(_SCRATCH, name, spare)
    return spare[:size].reshape(shape)


class _OneBlasThread(ContextDecorator):
    """Limits BLAS to one thread. On small matrices more gain nothing, and spin while ours work.

    The limit is the whole process's, so it is lifted when the last thread that wants it is done.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @cached_property
    def _libraries(self) -> Any:
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(self._libraries.limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


one_blas_thread = _OneBlasThread()


def in_groups(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    rest = iter(items)
    while group := list(islice(rest, size)):
        yield group


def read_ahead(frames: Iterator[pl.DataFrame]) -> Generator[pl.DataFrame, None, None]:
    """Yield the frames, reading the next one while the current one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, frames, None)
        while (frame := coming.result()) is not None:
            coming = pool.submit(next, frames, None)
            yield frame


# After a fork, Polars either answers a trivial query within milliseconds, or hangs.
_ANSWER_SECONDS = 2.0
_forked = threading.Event()
if hasattr(os, "register_at_fork"):  # Windows has no fork.
    os.register_at_fork(after_in_child=_forked.set)


def require_threads() -> None:
    """Refuse a forked process that would wait for ever for the Polars threads of its parent."""
    if not _forked.is_set():
        return
    query = threading.Thread(target=pl.LazyFrame({"a": [2, 1]}).sort("a").collect, daemon=True)
    query.start()
    query.join(_ANSWER_SECONDS)
    if query.is_alive():
        raise RiskcutError(
            "This process was forked from one that had used Polars, whose threads do not survive "
            'a fork. Start workers with multiprocessing.get_context("spawn"), or use joblib.'
        )
    _forked.clear()


Function = TypeVar("Function", bound=Callable[..., Any])


# Division by zero gives infinity, as in NumPy, and nothing is called from C.
_COMPILING = {"error_model": "numpy", "no_cfunc_wrapper": True}


def in_kernels(function: Function, **options: Any) -> Function:
    """Let kernels call this function. It must neither allocate nor return arrays.

    Numba then counts no references to arrays, so it is quicker than a kernel to compile and to run.
    """
    from numba.extending import register_jitable

    registered: Function = register_jitable(**_COMPILING, **options, _nrt=False)(function)
    return registered


def inlined(function: Function) -> Function:
    """Copy this function into each kernel that calls it, so that it may return arrays.

    A step that calls a large function also compiles faster so.
    """
    from numba import njit

    return cast(Function, njit(inline="always")(function))


def kernel(allocates: bool = False, **options: Any) -> Callable[[Function], Function]:
    """Declare a Numba kernel, which is kept on disk wherever it can be.

    It releases the GIL. One that takes only microseconds does better to give `nogil=False`.
    It makes no array, and so compiles faster, unless it is given `allocates=True`.
    """
    from numba import njit

    def declare(function: Function) -> Function:
        compiled: Any = njit(**{**_COMPILING, "nogil": True, "_nrt": allocates, **options})(
            function
        )
        with suppress(RuntimeError):  # No folder is writable, so each process compiles its own.
            compiled.enable_caching()
            compiled._cache = _OptionalCache(compiled._cache)
        # Compiling makes millions of objects, and is a fifth quicker without the collector.
        compiled.compile = without_collection()(compiled.compile)
        declared: Function = compiled
        return declared

    return declare


class _OptionalCache:
    """Numba's cache of one kernel, whose failure costs only the time to compile again."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._dropped_on_failure():
            return self._cache.load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with self._dropped_on_failure():
            self._cache.save_overload(signature, compiled)

    @contextmanager
    def _dropped_on_failure(self) -> Iterator[None]:
        """Remove the index, which is damaged or may now point at an earlier release's code."""
        try:
            yield
        except Exception:  # A damaged pickle raises errors of any class.
            with suppress(OSError):
                Path(self._cache._cache_file._index_path).unlink()


BAR_DELAY_SECONDS = 1.0
_REFRESH_SECONDS = 0.1
# Only the outermost job shows a bar.
_ONE_BAR = threading.Lock()


def reading(columns: Sequence[str]) -> str:
    """Return the progress bar's title for a pass over these columns."""
    return f"Reading {counted(len(columns), 'column')}"


@contextmanager
def progress(doing: str | None, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield a function that advances it. With no total, the bar only pulses."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if doing is None or not on_terminal or not _ONE_BAR.acquire(blocking=False):
        yield lambda _: None
        return
    bar = _Bar(doing, total)
    try:
        bar.start()
        yield bar.amounts.append
    finally:
        _ONE_BAR.release()
        bar.finished.set()
        bar.join()


class _Bar(threading.Thread):
    """A thread that draws the progress bar once a job has run for `BAR_DELAY_SECONDS`."""

    def __init__(self, doing: str, total: int | None) -> None:
        super().__init__(daemon=True)
        self._doing, self._total, self._began = doing, total, time.monotonic()
        self.amounts: list[int] = []
        self.finished = threading.Event()

    def run(self) -> None:
        if self.finished.wait(BAR_DELAY_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

        with Progress(
            self._doing,
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            get_time=time.monotonic,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        ) as display:
            task = display.add_task("", total=self._total)
            display.tasks[0].start_time = self._began
            while not self.finished.wait(_REFRESH_SECONDS):
                display.update(task, completed=sum(self.amounts), refresh=True)
