"""A reader of the page, who sees only what is on the screen."""

import re
from itertools import accumulate

import pytest

_COLUMNS = {"Count": "count", "Bads": "events", "WOE": "woe", "IV": "iv"}
_CELLS = """table => [...table.rows].filter(row => !row.matches(".over, .group"))
  .map(row => [...row.cells].map(cell => cell.abbr || cell.textContent))"""
_SECOND_CLICK = """() => {
  const { clientX, clientY } = window.clicked;
  const second = new MouseEvent("click", { bubbles: true, detail: 2, clientX, clientY });
  document.elementFromPoint(clientX, clientY).dispatchEvent(second);
}"""

in_both_browsers = pytest.mark.parametrize("context", ["chromium", "firefox"], indirect=True)


class Reader:
    def __init__(self, page, folder):
        self.page, self._folder = page, folder

    def variable(self, name):
        """Its panel, reached by its link in the table of variables."""
        link = self.page.locator("#variables").get_by_role("link", name=name, exact=True)
        link.click()
        return self.page.locator(link.get_attribute("href"))

    def edit(self, name):
        panel = self.variable(name)
        panel.get_by_role("button", name="Edit bins").click()
        return panel

    def draw_all(self):
        self.page.evaluate("['beforeprint', 'afterprint'].map(t => dispatchEvent(new Event(t)))")

    def picks(self):
        self.draw_all()
        links = self.page.locator("#clusters tr.chosen a")
        return set(links.all_text_contents())

    def choose(self, name, verb):
        self.variable(name).get_by_label(verb, exact=True).check()

    def press(self, button):
        self.page.locator("#toolbar button", has_text=button).click()

    def download(self):
        button = self.page.locator("button:visible", has_text="Download settings").last
        if folder := self.page.context.unannounced:  # Playwright does not hear of Firefox's
            button.click()
            for _ in range(600):
                if done := [path for path in folder.glob("*.toml") if path.stat().st_size]:
                    break
                self.page.wait_for_timeout(50)
            return done[0].replace(self._folder / done[0].name)
        with self.page.expect_download() as waiting:
            button.click()
        path = self._folder / waiting.value.suggested_filename
        waiting.value.save_as(path)
        return path


def clustered_picks(screening):
    return set(screening.variables.drop_nulls("cluster").filter(selected=True)["variable"])


def columns_of(table):
    headings, *rows = table.evaluate(_CELLS)
    return dict(zip(headings, map(list, zip(*rows, strict=True)), strict=True))


def figures(panel):
    """The columns of a variable's table, without the total."""
    return {name: cells[:-1] for name, cells in columns_of(panel.locator(".figures table")).items()}


def type_cut(panel, value):
    panel.get_by_label(re.compile("^Cut (near|at)$")).fill(str(value))
    panel.page.keyboard.press("Enter")


def drag(panel, cut, *steps):
    """Press on a cut, move by these numbers of pixels in turn, and let go."""
    handle = panel.get_by_role("slider").nth(cut).locator("rect")
    handle.scroll_into_view_if_needed()
    box, mouse = handle.bounding_box(), panel.page.mouse
    for at, x in enumerate(accumulate(steps, initial=box["x"] + 6)):
        mouse.move(x, box["y"] + 30)
        if not at:
            mouse.down()
    mouse.up()


def double_click(target):
    """Firefox's driver counts clicks only within one command, and Playwright sends one for each.

    So there the second click is made in the page, on whatever the first left under the pointer.
    """
    page = target.page
    if page.context.browser.browser_type.name != "firefox":
        return target.dblclick()
    page.evaluate("addEventListener('click', event => (window.clicked = event), true)")
    target.click()
    return page.evaluate(_SECOND_CLICK)


def assert_shows(panel, bins, name):
    """To the last digit that the page has."""
    shown, table = figures(panel), bins[name].table
    assert shown["Bin"][: len(table)] == table["bin"].to_list()
    assert shown["Bin"][len(table) :] in ([], ["Unseen"])
    for heading, column in _COLUMNS.items():
        _assert_rounds_to(table[column], shown[heading])
    for (sample, variable), held in bins.holdout.group_by("sample", "variable"):
        for heading in ("Count", "Bads", "WOE") if variable == name else ():
            _assert_rounds_to(held[_COLUMNS[heading]], shown[f"{heading}, {sample}"])
    assert f"IV {bins[name].iv:.4f}" in panel.locator(".head").first.text_content()


def _assert_rounds_to(values, texts):
    assert len(texts) >= len(values)
    for value, text in zip(values, texts, strict=False):
        half = 0.5001 * 10 ** -len(text.partition(".")[2])
        number = float(text.replace(",", "")) if text else None
        assert number == (None if value is None else pytest.approx(value, abs=half))
