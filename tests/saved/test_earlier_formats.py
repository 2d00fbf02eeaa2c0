"""Every release must pass these on the files in `tests/export/saved`, which are never edited."""

import json
import sqlite3
from contextlib import closing
from statistics import NormalDist

import openpyxl
import polars as pl
import pytest

import riskcut as rc
from tests.saved.recording import FORMAT_VERSION, KINDS, LATER_KINDS, SAVED, tables_of
from tests.summaries.internals import measures


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def folder(request):
    return SAVED / f"version-{request.param}"


def read(path):
    return json.loads(path.read_bytes())


def wilson_hilferty(freedom, p_value):
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance - NormalDist().inv_cdf(p_value) * variance**0.5) ** 3


@pytest.mark.parametrize("kind", KINDS)
def test_the_recorded_tables_transforms_and_scores_hold(folder, kind, monkeypatch):
    if folder.name == "version-1":  # whose chance_psi was recorded with approximate quantiles
        monkeypatch.setattr(measures, "chi_square_quantile", wilson_hilferty)
    assert_as_recorded(folder, kind)


@pytest.mark.parametrize("kind", LATER_KINDS)
@pytest.mark.parametrize("version", range(2, FORMAT_VERSION + 1))
def test_so_do_those_of_rules_fractions_and_rejects(version, kind):
    assert_as_recorded(SAVED / f"version-{version}", kind)


def assert_as_recorded(folder, kind):
    result = rc.load(folder / f"{kind}.json")
    assert type(result).__name__.lower() == kind.partition("-")[0]
    tables = tables_of(kind, result, pl.DataFrame(read(folder / "rows.json")))
    # A later release may add columns.
    for name, recorded in read(folder / f"{kind}-tables.json").items():
        for column, values in recorded.items():
            expected = [pytest.approx(v, rel=1e-9) if type(v) is float else v for v in values]
            assert tables[name][column].to_list() == expected, (name, column)


def test_the_exported_card_gives_the_recorded_scores(folder):
    rows = pl.DataFrame(read(folder / "rows.json"))
    query = rc.load(folder / "scorecard.json").to_sql("sqlite", table="rows", keep=[])
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE rows ({', '.join(rows.columns)})")
        database.executemany(
            f"INSERT INTO rows VALUES ({', '.join('?' * rows.width)})", rows.rows()
        )
        scores = [score for score, _ in database.execute(query)]
    assert scores == read(folder / "scorecard-tables.json")["scores"]["score"]


@pytest.mark.filterwarnings("ignore:.*extension is not supported")
@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_result_is_reported(folder, kind, tmp_path):
    result = rc.load(folder / f"{kind}.json")
    result.report(tmp_path / "report.html")
    result.report(tmp_path / "report.xlsx")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    with closing(openpyxl.load_workbook(tmp_path / "report.xlsx", read_only=True)) as book:
        cells = {cell for row in book["Bins"].values for cell in row}
    for label in ("[35, inf)", "Special: no record"):
        assert label in cells
    for words in ("Special: no record", "Yearly income", "自雇", "policy"):
        assert words in page
