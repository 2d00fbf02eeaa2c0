"""Tables, times and keys as people have them; what is said of them, and what is refused."""

from datetime import UTC, date, datetime, timedelta, timezone

import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import riskcut as rc
from tests.logs.samples import BERLIN, Sample, assert_same, quietly, sample
from tests.notes import warns

NOON = datetime(2024, 3, 20, 12)
EARLIER = datetime(2024, 3, 19, 6)


def derive(keys=(1,), as_of=NOON, **log):
    """Columns of the log are lists, and its options are not."""
    columns = {"key": [1], "at": [EARLIER]} | {k: v for k, v in log.items() if isinstance(v, list)}
    options = {"key": "key", "time": "at"} | {k: v for k, v in log.items() if k not in columns}
    rows = max(map(len, columns.values()))
    events = pl.DataFrame({name: cells * (rows // len(cells)) for name, cells in columns.items()})
    table = pl.DataFrame({"key": keys, "as_of": [as_of] * len(keys)})
    return rc.derive(table, as_of="as_of", logs={"calls": {"data": events, **options}})


def refuses(pattern):
    return pytest.raises(rc.RiskcutError, match=pattern)


def test_key_and_time_are_enough_and_clean_input_is_quiet():
    found = derive().row(0, named=True)
    assert (found["calls_count_7d"], found["calls_count_7d_to_30d"]) == (1, 1)
    assert (found["calls_active_days_all"], found["calls_days_since_last"]) == (1, 1.25)


@quietly
@pytest.mark.parametrize("clock", ["naive", "zoned", "dates"])
def test_every_kind_of_table_gives_the_same_and_comes_back(clock, tmp_path):
    logs = sample(1, clock, windows=["1d", "1mo"])
    expected = logs.derive().drop("id", "key", "as_of")

    def in_csv(frame):
        frame.write_csv(path := tmp_path / f"{frame.height}.csv")
        return path

    def derived(convert, **options):
        return Sample(convert(logs.applications), convert(logs.events), logs.options).derive(
            **options
        )

    assert_same(derived(pl.DataFrame.to_pandas).reset_index(), expected)
    assert_same(derived(pl.DataFrame.lazy).collect(), expected)
    assert_same(derived(pl.DataFrame.to_arrow).to_pydict(), expected)
    # Text has only offsets, which do not say whose calendar it is.
    assert_same(derived(in_csv, time_zone="Europe/Berlin"), expected)


def test_pandas_keeps_its_index():
    table = pd.DataFrame({"key": [2, 1], "as_of": NOON}, index=["b", "a"])
    events = [{"key": 1, "at": EARLIER}, {"key": 2, "at": EARLIER}, {"key": 2, "at": EARLIER}]
    found = rc.derive(
        table, as_of="as_of", logs={"c": {"data": events, "key": "key", "time": "at"}}
    )
    assert found["c_count_7d"].to_dict() == {"b": 2, "a": 1}


@quietly
@pytest.mark.parametrize(
    ("at", "days"),
    [
        ("2024-03-19 06:00:00", 1.25),
        ("2024-03-19T06:00", 1.25),
        (" 19.03.2024 06:00 ", 1.25),
        ("3/19/2024 6:00 AM", 1.25),
        ("19MAR2024:06:00:00", 1.25),
        (20240319060000, 1.25),
        ("2024-03-19", 1),
        ("19/03/24", 1),
        (20240319, 1),
        (20240319.0, 1),
        ("20240319", 1),
    ],
)
def test_times_in_many_spellings(at, days):
    assert derive(at=[at, None])["calls_days_since_last"].item() == days


@quietly
@pytest.mark.parametrize(
    "at",
    [
        "2024-03-19T06:00:00Z",
        "2024-03-19 08:00:00+02",
        "2024-03-19T00:30:00.000-05:30",
        "19 Mar 2024 07:00 +0100",
        "2024-03-19 06:00:00 UTC",
        datetime(2024, 3, 19, 7, tzinfo=BERLIN),
        1710828000,
        1710828000000,
    ],
)
def test_times_with_a_zone_are_instants(at):
    zoned = datetime(2024, 3, 20, 13, tzinfo=BERLIN)
    assert derive(as_of=zoned, at=[at])["calls_days_since_last"].item() == 1.25
    with refuses("'at' has a time zone and 'as_of' has none.*time_zone"):
        derive(at=[at])
    in_berlin = derive(as_of=datetime(2024, 3, 20, 13), at=[at], time_zone="Europe/Berlin")
    assert in_berlin["calls_days_since_last"].item() == 1.25


def test_pandas_times_with_a_bare_offset():
    as_of = NOON.replace(tzinfo=timezone(timedelta(hours=5, minutes=30)))
    table = pd.DataFrame({"key": [1], "as_of": [as_of]})
    events = pd.DataFrame({"key": [1], "at": [datetime(2024, 3, 20, 0, 30, tzinfo=UTC)]})
    found = rc.derive(
        table, as_of="as_of", logs={"c": {"data": events, "key": "key", "time": "at"}}
    )
    assert found["c_days_since_last"].item() == 0.25


@pytest.mark.parametrize(
    ("at", "message"),
    [
        (["01/02/2024"], "day or the month may come first"),
        (["2024-03-19", "soon"], "'soon'"),
        (["2024-03-19 06:00:00Z", "2024-03-19 06:00:00"], "with a time zone and times without"),
        (["2024-03-19 06:00 CST"], "names the zone 'CST'"),
        ([202402, 202401], "may be months or days"),
        ([10124, 130124], "010124, in which the day, the month or the year may come first"),
        ([240319], "Give date_order"),
        ([930705, 930732], "930732, which are no dates"),
        ([20240319, 20240231], "20240231, which are no dates"),
        ([-30, -5], "no dates"),
        ([True], "not dates or times"),
    ],
)
def test_unclear_times_are_refused(at, message):
    with refuses(f"Cannot use the log 'calls'. Column 'at' .*{message}"):
        derive(at=at)


@quietly
@pytest.mark.parametrize("spell", [str, lambda moment: moment])
def test_one_date_among_times_is_known_only_from_the_next_day(spell):
    events = [{"key": 1, "at": spell(at)} for at in [EARLIER] * 9 + [NOON.date()]]
    log = {"data": [*events, {"key": 1, "at": pd.NaT}], "key": "key", "time": "at"}
    found = rc.derive(pl.DataFrame({"key": 1, "at": NOON}), as_of="at", logs={"calls": log})
    assert found["calls_count_7d"].item() == 9


def test_the_order_of_a_date_can_be_given():
    assert derive(at=["03/02/2024"], date_order="mdy")["calls_days_since_last"].item() == 18


def daily(spelling, kind=int, **options):
    """300 daily events, of which 182 come before the application."""
    days = (date(2024, 1, 1) + timedelta(n) for n in range(300))
    at = [kind(day.strftime(spelling)) for day in days]
    return derive(as_of=date(2024, 7, 1), at=at, **options)["calls_count_all"].item()


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_six_digits_are_read_in_the_order_given_and_only_year_first_is_guessed(order, kind):
    spelling = "".join(f"%{part}" for part in order)
    with warns(f"read as {''.join(part * 2 for part in order.upper())}"):
        assert daily(spelling, kind, date_order=order) == 182
    if order == "ymd":
        with warns("read as YYMMDD"):
            assert daily(spelling, kind) == 182
    else:
        with refuses("Give date_order"):
            daily(spelling, kind)


@quietly
def test_an_order_that_six_digits_cannot_have_is_left_to_other_columns():
    assert derive(at=[930705], date_order="dmy")["calls_count_all"].item() == 1
    with refuses("320124, which are no dates"):
        derive(at=[300124, 310124, 320124], date_order="dmy")


@quietly
def test_a_saved_fit_remembers_the_order_of_six_digits(tmp_path):
    table = pl.DataFrame({"key": range(40), "as_of": NOON, "bad": [0, 1] * 20})
    events = pl.DataFrame({"key": range(0, 40, 2), "at": 150324})
    log = {"data": events, "key": "key", "time": "at", "date_order": "dmy"}
    fit = {"as_of": "as_of", "logs": {"calls": log}, "columns": "calls_count_7d"}
    rc.fit_bins(table, "bad", **fit).save(path := tmp_path / "bins.json")
    found = rc.derive(table[:2], like=rc.load(path), logs={"calls": events[:1]})
    assert found["calls_count_7d"].to_list() == [1, 0]


@pytest.mark.parametrize("key", [7, 7.0, "7", " 7 ", "7.0"])
def test_a_key_matches_in_any_type(key):
    assert derive(keys=[7], key=[key])["calls_count_7d"].item() == 1


def test_keys_that_fail_by_padding_are_counted_and_none_matching_is_an_error():
    with warns(r"1 of 2 applications \(50.0%\).* Left out 2 events whose 'key' matches .* zeros"):
        assert derive(keys=[7, 123], key=["007", "007", "123", "x"])[
            "calls_count_7d"
        ].to_list() == [0, 1]
    with refuses("No event's 'key' matches.* 1 event would match but for leading zeros"):
        derive(keys=[7], key=["007"])
    with refuses("No event's 'key' matches.* same kind of key"):
        derive(key=[2])
    with refuses("floats too long"):
        derive(key=[1.0, 1e17])


def test_events_and_applications_that_are_left_out_are_counted():
    with warns("Left out 1 event with no 'at'. Left out 2 events not yet known at 'as_of'"):
        derive(at=[EARLIER, None, NOON, NOON + timedelta(1)])
    with warns("With no 'key', 1 application can have no events"):
        derive(keys=[1, None])
    with warns("In 2 events, 'at' is midnight"):
        derive(at=[EARLIER, datetime(2024, 3, 1), datetime(2024, 3, 2)])


def test_dates_that_pose_as_zoned_times_are_refused():
    noon = NOON.replace(tzinfo=UTC)
    days = [noon.replace(hour=0) - timedelta(day) for day in range(40)]
    with refuses("'at' is often midnight.*convert the column to dates.*set midnight to time"):
        derive(as_of=noon, at=days)
    options = {"windows": ("all",), "as_of": noon}
    assert derive(at=days, midnight="time", **options)["calls_count_all"][0] == 40
    dates = [day.date() for day in days]
    with warns("1 event not yet known"):
        assert derive(at=dates, time_zone="UTC", **options)["calls_count_all"][0] == 39


def test_windows_that_begin_before_the_log_are_named():
    times = [NOON - timedelta(hours=hours) for hours in range(1, 24 * 40, 5)]
    with warns(r"begins in 2024-02, .* before it does: 90d for 1, 12mo for 1\.$"):
        derive(at=times)


def test_rare_levels_are_pooled_and_spellings_merged():
    kinds = ["Out"] * 100 + ["out "] * 50 + ["in"] * 30 + [None] * 18 + ["fax", "pager"]
    with warns("'kind' has 2 rare levels, with 2 events, pooled as other"):
        found = derive(kind=kinds, by="kind", statistics="count", windows="7d")
    assert found.drop("key", "as_of").row(0, named=True) == {
        "calls_count_7d": 200,
        "calls_out_count_7d": 150,
        "calls_in_count_7d": 30,
        "calls_kind_missing_count_7d": 18,
        "calls_kind_other_count_7d": 2,
    }


def test_a_listed_level_that_no_event_has_is_pointed_out():
    with warns("No event's 'kind' is 'outgoing'"):
        derive(kind=["OUT", "in"], by={"kind": ("outgoing", "In")})


def test_levels_that_would_share_a_name_get_their_own():
    found = derive(a=["x y", "x-y"], b=[1, 2], by=("a", "b"), statistics="count", windows="1w")
    names = [
        "calls_a_x_y_count_7d",
        "calls_a_x_y_count_7d_2",
        "calls_b_1_count_7d",
        "calls_b_2_count_7d",
    ]
    assert found.columns[3:] == names


def test_too_many_variables_are_refused_before_the_log_is_opened():
    log = {"data": "absent.csv", "key": "key", "time": "at", "values": list(range(100))}
    with refuses("would give 3,416 variables, and the limit is 2,000"):
        rc.derive(pl.DataFrame({"key": 1, "at": NOON}), as_of="at", logs={"calls": log})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"windows": "6m"}, "'6m' is no window"),
        ({"windows": "0d"}, "'0d' is no window"),
        ({"time": "when"}, "no column 'when' .named in time"),
        ({"time": None}, "Name its time"),
        ({"value": "x"}, "no option 'value'. Did you mean 'values'"),
        ({"values": "kind", "kind": ["in"]}, "values needs numbers"),
        ({"by": "at"}, "by needs text or numbers"),
        ({"statistics": "share"}, "give no variable"),
        ({"application_key": "customer"}, "no column 'customer'"),
        ({"time_zone": "Berlin"}, "is no time zone"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with refuses(message):
        derive(**options)


def test_a_column_of_the_data_is_never_replaced():
    log = {"data": [{"key": 1, "at": EARLIER}], "key": "key", "time": "at"}
    with refuses("already has 'calls_count_7d'"):
        rc.derive(derive(), as_of="as_of", logs={"calls": log})


def test_a_file_keeps_its_columns_as_written_and_no_input_is_overwritten(tmp_path):
    (table := tmp_path / "loans.csv").write_text("key,as_of,rate\n007,20.03.2024,5%\n")
    (events := tmp_path / "calls.csv").write_text("key;at\n007;2024-03-19\n7;2024-03-18\n")
    log = {"data": events, "key": "key", "time": "at", "statistics": "count", "windows": "7d"}
    with warns("Left out 1 event whose 'key'"):
        rc.derive(table, as_of="as_of", logs={"calls": log}, out=tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "007,20.03.2024,5%,1"
    with warns("Left out"), refuses("over the input"):
        rc.derive(table, as_of="as_of", logs={"calls": log}, out=events)


def test_no_applications_give_no_rows():
    table = pl.DataFrame(schema={"key": pl.Int64, "as_of": pl.Date})
    log = {"data": [{"key": 1, "at": date(2024, 1, 1)}], "key": "key", "time": "at"}
    found = rc.derive(table, as_of="as_of", logs={"calls": log})
    assert_frame_equal(found.drop("as_of"), derive().clear().drop("as_of"))
