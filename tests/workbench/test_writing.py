"""What "Write the card" puts in its folder."""

import sqlite3

import polars as pl

import riskcut as rc
from riskcut.workbench.writing import write_card
from tests.logs.samples import quietly
from tests.notes import warns

pytestmark = quietly


def test_a_card_on_logs_is_written_with_a_query_that_reads_them(tmp_path):
    loans, logs = rc.demo_logs(300)
    name, calls = "calls_count_30d", logs["calls"]
    card = rc.fit_scorecard(
        loans, "bad", as_of="applied_at", logs={"calls": calls}, columns=name, keep=name
    )
    with warns("reads no logs"):
        write_card(card, tmp_path, tmp_path / "settings.toml", "sqlite")
    database = sqlite3.connect(":memory:")
    for table, frame in {"applications": loans, "calls": calls["data"]}.items():
        rows = frame.with_columns(pl.selectors.temporal().dt.to_string("iso:strict")).rows()
        database.execute(f"CREATE TABLE {table} ({', '.join(frame.columns)})")
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * frame.width)})", rows)
    query = (tmp_path / "from_logs.sql").read_text()
    found = database.execute(f"SELECT score FROM ({query}) ORDER BY application_id").fetchall()
    expected = card.score(loans.sort("application_id"), logs={"calls": calls["data"]})["score"]
    assert expected.n_unique() > 1
    assert [score for (score,) in found] == expected.to_list()
