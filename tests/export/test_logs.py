"""The query from raw tables gives Python's variables and scores, and so does Spark itself."""

import polars as pl
import pytest
import sqlglot
from polars.testing import assert_frame_equal

import riskcut as rc
from tests.logs.samples import assert_same, events_of, quietly, sample, with_outcomes
from tests.notes import warns

pytestmark = quietly
slow = pytest.mark.slow
DATABASES = [
    "sqlite",
    "duckdb",
    *(pytest.param(n, marks=slow) for n in ("postgres", "mysql", "spark")),
]
_WINDOWS = ["5h", "1mo", "all"]


@pytest.fixture(autouse=True)
def few_tasks(request):
    """On so few rows, Spark's time goes to its 200 tasks for each step, and to compiling."""
    if "spark" not in request.node.name:
        yield
        return
    settings = request.getfixturevalue("spark_session").conf
    quick = {
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.autoBroadcastJoinThreshold": "-1",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    for name, value in quick.items():
        settings.set(name, value)
    yield
    for name in quick:
        settings.unset(name)


def load(target, frame, name):
    """SQLite holds times as ISO text. MySQL's TIMESTAMP is given in the session's zone, UTC."""
    if target.name == "mysql":
        target.cursor.execute("SET time_zone = '+00:00'")
        frame = frame.with_columns(pl.col(pl.Datetime("us", "*")).dt.convert_time_zone("UTC"))
    if target.name == "sqlite":
        frame = frame.with_columns(pl.selectors.temporal().dt.to_string("iso:strict"))
    target.load(target.storable(frame.cast({pl.UInt32: pl.Int64})), name)


def as_digits(logs, order="ymd"):
    digits = pl.col(pl.Date).dt.strftime("".join(f"%{part}" for part in order)).cast(pl.Int64)
    stamp = pl.col("as_of").dt.strftime("%Y%m%d%H%M%S").cast(pl.Int64)
    return logs._replace(
        applications=logs.applications.with_columns(stamp),
        events=logs.events.with_columns(digits),
        options=logs.options | {"date_order": order},
    )


def half_zoned(logs):
    """Local applications, and events in seconds since 1970."""
    local = logs.applications.with_columns(pl.col("as_of").dt.replace_time_zone(None))
    events = logs.events.with_columns(pl.col("at").dt.epoch("s"), amount=pl.col("amount") > 1)
    return logs._replace(
        applications=local,
        events=events,
        options=logs.options
        | {"time_zone": "Europe/Berlin", "statistics": ["count", "mean", "days_since_last"]},
    )


SAMPLES = {
    "zoned, late": lambda: sample(1, "zoned", True, ("a", "A", "007", "7"), windows=_WINDOWS),
    "dates": lambda: sample(2, "dates", windows=_WINDOWS[1:]),
    "digits": lambda: as_digits(sample(3, "dates", True, windows=_WINDOWS[1:2])),
    "half zoned": lambda: half_zoned(sample(4, "zoned", windows=_WINDOWS)),
}


def bins_of(logs):
    """Any result's query can carry every variable that was defined, by way of `keep`."""
    data = logs.applications.with_columns(bad=pl.col("id") % 2)
    return rc.fit_bins(data, "bad", as_of="as_of", logs=logs.logs, columns="log_count_1mo")


def assert_query_agrees(target, logs, every=1):
    expected = logs.derive().drop("key", "as_of")
    names = expected.columns[::every]
    load(target, logs.applications, "loans")
    load(target, logs.events, "events")
    query = bins_of(logs).to_sql(target.name, "loans", logs={"log": "events"}, keep=names)
    assert_same(pl.DataFrame(target.query(query), strict=False).sort("id"), expected[names])


@pytest.mark.parametrize(
    ("target", "order"), [("sqlite", "dmy"), ("duckdb", "mdy")], indirect=["target"]
)
def test_the_query_reads_six_digits_in_the_order_given(target, order):
    assert_query_agrees(target, as_digits(sample(3, "dates", windows=["1mo"]), order), every=5)


@pytest.mark.parametrize("case", SAMPLES)
@pytest.mark.parametrize("target", DATABASES, indirect=True)
def test_the_query_gives_pythons_variables(target, case):
    logs = SAMPLES[case]()
    assert_query_agrees(target, logs, every=11 if target.name == "spark" else 1)


@pytest.fixture(scope="module")
def fitted():
    data, logs = with_outcomes(400)
    logs["calls"] |= {"statistics": None}
    names = ["age", "calls_night_share_30d", "calls_seconds_std_7d", "lender_apps_days_since_last"]
    with pytest.warns(rc.RiskcutWarning):
        card = rc.fit_scorecard(
            data, "bad", as_of="applied_at", logs=logs, columns=names, keep=names, method="quantile"
        )
    return (
        card,
        data.head(60),
        {
            n: log.filter(pl.col("customer").is_in(data["customer"].head(70).implode()))
            for n, log in events_of(logs).items()
        },
    )


@pytest.mark.parametrize("target", DATABASES, indirect=True)
def test_the_query_gives_pythons_scores(target, fitted):
    card, data, events = fitted
    for name, frame in (events | {"loans": data}).items():
        load(target, frame, name)
    found = target.query(card.to_sql(target.name, "loans", logs={n: n for n in events}, reasons=2))
    found, expected = pl.DataFrame(found).sort("application_id"), card.score(data, 2, logs=events)
    assert expected["score"].n_unique() > 10
    assert_frame_equal(found[expected.columns], expected, check_dtypes=False)


@pytest.mark.parametrize("case", SAMPLES)
@pytest.mark.parametrize(
    ("dialect", "grammar"), [("hive", "hive"), ("sqlserver", "tsql"), ("oracle", "oracle")]
)
def test_the_other_dialects_parse(dialect, grammar, case):
    logs = SAMPLES[case]()
    bins = bins_of(logs)
    keep = [name for name in logs.derive().columns if "cash" in name and "_to_" not in name]
    sqlglot.parse_one(bins.to_sql(dialect, logs={"log": "risk.events"}, keep=keep[::3]), grammar)


@pytest.mark.parametrize("target", ["sqlite", "duckdb"], indirect=True)
def test_names_and_levels_stay_text(target):
    odd = 'x\'); DROP TABLE "loans"; -- {0}'
    logs = sample(5, windows=["1mo"])
    events = logs.events.rename({"amount": odd, "at": "k"}).with_columns(
        pl.col("kind").replace("cash", odd)
    )
    options = logs.options | {"values": odd, "time": "k", "by": {"kind": [odd]}}
    assert_query_agrees(target, logs._replace(events=events, options=options))


@pytest.mark.parametrize("target", ["sqlite", pytest.param("mysql", marks=slow)], indirect=True)
def test_text_that_is_no_date_stops_the_query(target):
    logs = sample(5, "dates", windows=["1mo"])
    logs = logs._replace(events=logs.events.with_columns(pl.col("at").dt.strftime("%d.%m.%Y")))
    with (
        warns("'at' was text such as 31/01/2024|Log 'log'"),
        pytest.raises(Exception, match="at holds text that is no ISO date"),
    ):
        assert_query_agrees(target, logs)


def on_spark(session, frame):
    naive = [name for name, dtype in frame.schema.items() if dtype == pl.Datetime("us")]
    text = frame.cast({pl.UInt32: pl.Int64}).with_columns(pl.col(naive).dt.to_string("iso"))
    table = session.createDataFrame(text.to_arrow())
    return table.withColumns({name: table[name].cast("timestamp_ntz") for name in naive})


@slow
def test_spark_derives_natively_and_says_the_same(spark_session):
    logs = sample(6, late=True, keys=("a", "7", "b", "007"), windows=["1mo"])
    logs = logs._replace(
        options=logs.options | {"by": "kind", "max_levels": 1, "statistics": ["count", "last"]}
    )
    tables = (on_spark(spark_session, frame) for frame in logs[:2])
    with pytest.warns(rc.RiskcutWarning) as said:
        expected, found = logs.derive(), type(logs)(*tables, logs.options).derive()
    assert str(said[0].message) == str(said[1].message)
    assert "Python" not in found._jdf.queryExecution().optimizedPlan().toString()
    assert found.columns == expected.columns
    assert_same(pl.from_arrow(found.toArrow()).sort("id"), expected.drop("key", "as_of"))


@slow
def test_spark_scores_from_raw_logs(spark_session, fitted):
    card, data, events = fitted
    tables = {name: on_spark(spark_session, frame) for name, frame in events.items()}
    found = card.score(on_spark(spark_session, data), logs=tables).orderBy("application_id")
    assert [row.score for row in found.collect()] == list(card.score(data, logs=events)["score"])
