"""How long the workbench takes from an edit to the report of its new card, in the browser.

Run `python -m benchmarks.workbench`. It needs Playwright, and chromium on PATH.
"""

import contextlib
import io
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, Locator, Page, sync_playwright

import riskcut as rc
from benchmarks.tables import TARGET, credit

ROWS, NUMERIC, TEXT, REPEATS = 100_000, 288, 12, 3
# How many of the 300 columns bear on the outcome, and the options.
CASES = [(60, {}), (300, {}), (60, {"fit": "woe"})]
# Notes when the page starts and stops being busy, by the page's own clock.
_WATCH = """() => {
  const bar = document.getElementById("toolbar");
  window.times = [];
  const note = () => times.push([bar.ariaBusy, performance.now()]);
  new MutationObserver(note).observe(bar, { attributeFilter: ["aria-busy"] });
}"""

Edit = Callable[[int], object]


def table(telling: int) -> pl.DataFrame:
    whole = pl.from_pandas(credit(ROWS, NUMERIC, TEXT))
    if telling == NUMERIC + TEXT:
        return whole
    few = pl.from_pandas(credit(ROWS, telling))
    return few.hstack(whole.drop(few.columns).sample(fraction=1, shuffle=True, seed=0))


def editor(page: Page, name: str) -> Locator:
    link = page.locator("#variables").get_by_role("link", name=name, exact=True)
    link.click()
    panel = page.locator(link.get_attribute("href"))
    panel.get_by_role("button", name="Edit bins").click()
    return panel


def edits(page: Page, card: rc.Scorecard) -> Iterator[Edit]:
    """Type a cut, undo, set a trend, and keep a candidate."""
    number = next(name for name in card.variables if card.bins[name].cuts)
    panel, cut = editor(page, number), card.bins[number].cuts[0]

    def type_cut(turn: int) -> None:
        panel.get_by_label("Cut at").fill(str(cut + 0.0123 * (turn + 1)))
        page.keyboard.press("Enter")

    yield type_cut
    yield lambda _: page.get_by_role("button", name="Undo").click()
    yield lambda turn: panel.get_by_label("Trend").select_option(index=2 + turn)
    yield lambda _: page.locator("#workbench button").first.click()


def seconds(page: Page, edit: Edit, turn: int) -> tuple[float, float]:
    """The time until the page shows the new card, and the server's processor time."""
    page.evaluate("times.length = 0")
    began = time.process_time()
    edit(turn)
    page.locator("#toolbar[aria-busy=false]").wait_for(timeout=120_000)
    used, times = time.process_time() - began, page.evaluate("times")
    start = next(at for busy, at in times if busy == "true")
    return (next(at for busy, at in times if busy == "false" and at > start) - start) / 1000, used


def measure(browser: Browser, folder: Path, telling: int, options: dict[str, str]) -> None:
    table(telling).write_parquet(path := folder / "table.parquet")
    config, quiet = folder / "settings.toml", {"browser": False, "wait": False}
    with contextlib.redirect_stdout(io.StringIO()):
        workbench = rc.edit(
            path, TARGET, holdout=0.3, config=config, out=folder, **quiet, **options
        )
    with workbench, contextlib.closing(browser.new_page()) as page:
        path, card = path.rename(path.with_stem("moved")), workbench.card  # it cannot be read again
        page.goto(workbench.url)
        page.evaluate(_WATCH)
        medians = [
            "{:.2f} ({:.2f})".format(
                *np.median([seconds(page, edit, n) for n in range(REPEATS)], 0)
            )
            for edit in edits(page, card)
        ]
        assert workbench.card.points.equals(rc.fit_scorecard(path, config=config).points)
    cells = [telling, options.get("fit", "points"), len(card.variables), *medians]
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    print("| columns that matter | fit | in the card | a cut | undo | a trend | keep |")
    print("|--:|---|--:|--:|--:|--:|--:|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for telling, options in CASES:
            with tempfile.TemporaryDirectory() as folder:
                measure(browser, Path(folder), telling, options)


if __name__ == "__main__":
    main()
