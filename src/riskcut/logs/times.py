"""Read a column of times, however it is written, and put several such columns on one clock."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import polars as pl

from riskcut.data.columns import is_text, unnamed
from riskcut.data.conversion import repeats
from riskcut.data.meaning import implausibility
from riskcut.data.spelling import ORDERS, PIVOT_YEAR, DecimalMarks, is_no_number, moments, tidy
from riskcut.data.text import CellKinds
from riskcut.errors import RiskcutError, listing
from riskcut.logs.keys import as_ints
from riskcut.summaries.arrays import Ints
from riskcut.summaries.definitions import SECOND, SIX_DIGITS, TICKS, Clock, Form, Log

_NAIVE, _UTC = pl.Datetime("us"), pl.Datetime("us", "UTC")
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:(?P<gap>[ T])\d\d:\d\d:\d\d(?:\.\d+)?(?P<zone>Z|[+-][\d:]+)?)?"
)
_ZONE = (
    r"(?i)[0-9]:?[0-9]{2}(?:\.[0-9]+)? ?(?:[ap]m)? ?(?<name>Z|UTC|[A-Z]{2,3}T)? ?"
    r"(?:(?<sign>[+-])(?<hours>[0-9]{2})(?::?(?<minutes>[0-9]{2}))?)?$"
)
_HAS_TIME = "[0-9]:[0-9]{2}|[0-9]T[0-9]"
# The range of each kind of number. Seconds and milliseconds are counted from 1970, in UTC.
_NUMBER_FORMS: dict[Form, tuple[float, float]] = {
    **dict.fromkeys(SIX_DIGITS.values(), (101, 991_231)),
    "yyyymmdd": (1e7, 1e8),
    "seconds": (1e8, 1e10),
    "milliseconds": (1e11, 1e13),
    "yyyymmddhhmmss": (1e13, 1e14),
}


class TimeReader:
    """Reads one column of times, a batch at a time. The first values decide how it is written."""

    def __init__(self, column: str, date_order: str | None, fitted: Clock | None = None) -> None:
        self._column, self._fitted = column, fitted
        self._order = date_order or (fitted.form if fitted and fitted.form in ORDERS else None)
        self._form: Form = "time"
        self._zoned: bool | None = None
        self.zone: str | None = None
        """The zone that the column's type states."""
        self.has_dates = False
        """Whether the column's type, or any cell so far, gives a date and no time of day."""

    @property
    def has_values(self) -> bool:
        return self._zoned is not None

    @property
    def clock(self) -> Clock:
        return Clock(self._column, self._form, bool(self._zoned))

    def __call__(self, cells: pl.Series) -> pl.Series:
        """The times in microseconds, in UTC if they have a zone."""
        cells = unnamed(cells)
        if cells.dtype.is_float():
            cells = cells.fill_nan(None)
        times = self._read(cells) if cells.count() else cells.clear().cast(_NAIVE)
        if not times.count():
            return pl.repeat(None, len(cells), dtype=_NAIVE, eager=True)
        zoned = times.dtype == _UTC
        if self._zoned not in (None, zoned):
            raise self._mixed()
        self._zoned = zoned
        return times

    def _read(self, cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.Date:
            self.has_dates = True
            return cells.cast(_NAIVE)
        if isinstance(cells.dtype, pl.Datetime):
            self.zone = cells.dtype.time_zone
            return cells.cast(_UTC if self.zone else _NAIVE)
        if cells.dtype.is_numeric():
            return self._of_numbers(cells.cast(pl.Float64))
        if is_text(cells.dtype):
            return self._of_text(cells.cast(pl.String))
        raise RiskcutError(f"Column {self._column!r} holds {cells.dtype}, not dates or times.")

    def _of_text(self, cells: pl.Series) -> pl.Series:
        times = self._of_iso(cells)
        if times is not None and times.count() == cells.count():
            return times
        tidied = tidy(pl.first())
        cells = cells.to_frame().select(pl.when(~is_no_number(tidied)).then(tidied)).to_series()
        if times is not None and times.count() == cells.count():
            return times
        numbers = cells.cast(pl.Float64, strict=False)
        if numbers.count() == cells.count():
            return self._of_numbers(numbers) if numbers.count() else numbers.cast(_NAIVE)
        spellings = cells.drop_nulls().unique(maintain_order=True)
        return cells.replace_strict(spellings, self._of_spellings(spellings), default=None)

    def _of_iso(self, cells: pl.Series) -> pl.Series | None:
        """Read the cells that are in the first one's form of ISO 8601, which is far quicker."""
        if not (found := _ISO.fullmatch(cells.drop_nulls()[0])):
            return None
        form = "%Y-%m-%d" + (f"{found['gap']}%H:%M:%S%.f" if found["gap"] else "")
        self.has_dates |= not found["gap"]
        times = cells.str.to_datetime(
            form + "%#z" * bool(found["zone"]), time_unit="us", strict=False, cache=repeats(cells)
        )
        # That format would take the 01 of 01-02-03 for a year.
        return times.set(cells.str.slice(4, 1) != "-", None)

    def _of_spellings(self, cells: pl.Series) -> pl.Series:
        how = CellKinds(self._column).add(cells).conversion(DecimalMarks(), self._order)
        if how.kind != "dates":
            odd = cells.filter(moments(cells)["dmy"].is_null())
            problem = f"holds text such as {listing(odd[:3])}, which is no date. Write 2024-01-31"
            dates = how.problem and how.problem.startswith("holds dates")
            raise RiskcutError(f"Column {self._column!r} {how.problem if dates else problem}.")
        read = moments(cells)
        if not read["dmy"].equals(read["mdy"]) or not read["dmy"].equals(read["ymd"]):
            self._order = self._form = cast(Form, how.order)
        self.has_dates |= not cells.str.contains(_HAS_TIME).all()
        return self._with_offsets(cells, read[how.order])

    def _with_offsets(self, cells: pl.Series, times: pl.Series) -> pl.Series:
        timed = cells.set(~cells.str.contains(_HAS_TIME), None)
        name, sign, hours, minutes = timed.str.extract_groups(_ZONE).struct.unnest()
        unclear = name.filter(sign.is_null() & ~name.str.contains("(?i)^(?:Z|UTC|GMT)$"))
        if len(unclear):
            raise RiskcutError(
                f"Column {self._column!r} names the zone {unclear[0]!r}, which may be one of "
                "several. Write the offset, as in 2024-01-31 10:00+01:00."
            )
        zoned = name.is_not_null() | sign.is_not_null()
        if not zoned.any():
            return times
        if not zoned.all():
            raise self._mixed()
        ahead = hours.cast(pl.Int64).fill_null(0) * 60 + minutes.cast(pl.Int64).fill_null(0)
        ahead = (-ahead).zip_with(sign.eq_missing("-"), ahead)
        return (times.cast(pl.Int64) - ahead * 60 * SECOND).cast(_UTC)

    def _of_numbers(self, numbers: pl.Series) -> pl.Series:
        if self._form == "time":
            self._form = self._number_form(numbers)
        if self._form in TICKS:
            times = (numbers * TICKS[self._form]).round().cast(pl.Int64, strict=False).cast(_UTC)
        else:
            self.has_dates |= self._form != "yyyymmddhhmmss"
            times = _of_digits(numbers, self._form)
        low, high = _NUMBER_FORMS.get(self._form, (0, 0))
        if len(
            odd := numbers.filter(times.is_null() | ~numbers.is_between(low, high)).drop_nulls()
        ):
            raise self._no_dates(odd)
        return times

    def _number_form(self, numbers: pl.Series) -> Form:
        middle = cast(float, numbers.median())
        fitting = [form for form, (low, high) in _NUMBER_FORMS.items() if low <= middle <= high]
        if not fitting:
            raise self._no_dates(numbers.drop_nulls())
        if fitting[0] in SIX_DIGITS.values():
            return self._six_digit_form(numbers.drop_nulls().unique().sort())
        return fitting[0]

    def _six_digit_form(self, values: pl.Series) -> Form:
        """The order that was given, or else the fit's. Only YYMMDD is ever guessed."""
        days = {form: _of_digits(values, form) for form in SIX_DIGITS.values()}
        for form in (SIX_DIGITS.get(self._order or ""), self._fitted and self._fitted.form):
            # A few mistyped dates must give an error, and not another order.
            if form in days and days[form].count() > len(values) / 2:
                return form
        if (values.is_between(190_001, 209_912) & (values % 100).is_between(1, 12)).all():
            raise RiskcutError(
                f"Column {self._column!r} holds numbers such as {values[0]:.0f}, which may be "
                "months or days. Write months as their last day, as in 20240131; for YYMMDD, give "
                "--date-order ymd."
            )
        ranks = {form: implausibility(own.cast(pl.Date).to_numpy()) for form, own in days.items()}
        year_first = ranks.pop("yymmdd")
        rivals = (form for form, rank in ranks.items() if rank <= year_first)
        if any(days[form].count() > len(values) / 2 for form in rivals):
            raise RiskcutError(
                f"Column {self._column!r} holds dates such as {values[0]:06.0f}, in which the day, "
                "the month or the year may come first. Give date_order as dmy, mdy or ymd. A log "
                "takes it among its own options."
            )
        return "yymmdd"

    def _no_dates(self, odd: pl.Series) -> RiskcutError:
        return RiskcutError(
            f"Column {self._column!r} holds numbers such as {odd[0]:.15g}, which are no dates. "
            "Empty them, or give dates, numbers such as 20240131, or seconds since 1970."
        )

    def _mixed(self) -> RiskcutError:
        return RiskcutError(
            f"Column {self._column!r} has times with a time zone and times without. "
            "Write them all in one way."
        )


def _of_digits(numbers: pl.Series, form: Form) -> pl.Series:
    digits = numbers.set(numbers % 1 != 0, None).cast(pl.Int64, strict=False)
    if form in SIX_DIGITS.values():
        digits = digits.set(digits >= 10**6, None)
        year, month, day = (digits // 10 ** (4 - form.index(part)) % 100 for part in "ymd")
        century = 19 + (year < PIVOT_YEAR).cast(pl.Int64)
        digits = ((century * 100 + year) * 100 + month) * 100 + day
    layout = "%Y%m%d" + "%H%M%S" * (form == "yyyymmddhhmmss")
    return digits.cast(pl.String).str.to_datetime(layout, time_unit="us", strict=False)


def agreed_clocks(
    readers: Sequence[TimeReader], dated: Sequence[bool], zone: str | None, calendar: str | None
) -> tuple[tuple[Clock, Clock, Clock | None], str | None]:
    """The clocks of as_of, time and known_at, and the zone of calendar days.

    Times with and without a zone can meet only in a given `zone`.
    """
    zoned = [reader.clock.column for reader in readers if reader.clock.zoned]
    naive = [r.clock.column for r in readers if r.has_values and not r.clock.zoned]
    if zoned and naive and zone is None:
        raise RiskcutError(
            f"{zoned[0]!r} has a time zone and {naive[0]!r} has none, so they cannot be compared. "
            f"Give the zone of {naive[0]!r} as the log's time_zone, such as UTC or Europe/Berlin."
        )
    clocks = []
    for reader, is_dated in zip(readers, [None, *dated], strict=False):
        # A column with no values agrees with any other. An instant is never a date alone.
        clock = replace(reader.clock, zoned=reader.clock.zoned or bool(zoned and not naive))
        is_dated = is_dated is not None and (is_dated or reader.has_dates)
        clocks.append(replace(clock, dated=is_dated and not clock.zoned))
    zone = zone or calendar or ((readers[0].zone or "UTC") if zoned else None)
    return (clocks[0], clocks[1], clocks[2] if clocks[2:] else None), zone


def on_clock(times: pl.Series, log: Log) -> Ints:
    """Times as they are compared: in UTC if all have a zone, or else on the clocks of the zone."""
    micros = times.cast(pl.Int64)
    return as_ints(_local(micros, log) if times.dtype == _UTC and not log.in_utc else micros)


def in_calendar(compared: Ints, log: Log) -> Ints:
    """Compared times on the clocks that say where days and months begin."""
    return as_ints(_local(pl.Series(compared), log)) if log.in_utc else compared


def _local(micros: pl.Series, log: Log) -> pl.Series:
    zoned = micros.cast(_UTC).dt.convert_time_zone(log.zone or "UTC")
    return zoned.dt.replace_time_zone(None).cast(pl.Int64)
