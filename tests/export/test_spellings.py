"""Every target reads other spellings, units and float32 values as Python does, and flags alike."""

import math
from dataclasses import replace

import polars as pl
import pytest

import riskcut as rc
from riskcut.export.dialects import DIALECTS
from riskcut.export.expressions import CardSql
from tests.export.cards import ALL, HOSTILE, SQL, Card, apart, assert_agrees, cycled, on
from tests.export.internals import (
    ALWAYS_MISSING,
    MISSING_AMONG_NUMBERS,
    SPACES,
    Lookup,
    Reading,
    Special,
)
from tests.export.targets import Pypmml

CASELESS = Reading("caseless")
EVERY = [*ALL, "pypmml"]
LEVELS = ["Own", "with parents", "École", "ecole", "ΟΔΟΣ", "Straße", "İl", "prime", "kiosk", "007"]
LEVELS += ["Съешь же ещё этих мягких французских булок да выпей чаю", "𐐀", "大专", "None"]


def respelt(*words):
    cased = [change(w) for w in words for change in (str, str.upper, str.lower, str.title)]
    padded = [f"{pad}{w}{pad} " for w, pad in zip(words, (" " + SPACES) * 99, strict=False)]
    return list(dict.fromkeys([*cased, *padded, *(w.replace(" ", "\xa0") for w in words)]))


@on(EVERY)
def test_levels_in_every_spelling(target):
    def lookup(matching):
        codes = (Special(("N/A",)), Special(("Refused",)))
        return apart(*LEVELS, special=codes, missing_bin=len(LEVELS) + 2, reading=Reading(matching))

    values = respelt(*LEVELS, *ALWAYS_MISSING, "Refused", "NA", "7", "new")
    values += ["prİme", "prıme", "\u212aiosk", "οδοσ", "STRAẞE", "ow n", "\u2003own", None]
    lookups = {"caseless": lookup("caseless"), "trimmed": lookup("trimmed")}
    if target.name != "sas":  # which ignores trailing blanks
        lookups["exact"] = lookup("exact")
    frame = pl.DataFrame(dict.fromkeys(lookups, values))
    reasons = 1 if isinstance(target, Pypmml) else 2  # which repeats a row's last reason
    assert_agrees(target, Card(lookups), frame, reasons=reasons, flags=True)


@on(ALL)
def test_levels_stay_text_in_other_spellings(target):
    card = Card({"home": apart(*HOSTILE, "a\r\nb", reading=CASELESS)})
    assert_agrees(target, card, cycled(home=respelt(*HOSTILE, "a\r\nb")), flags=True)


@on(EVERY)
def test_a_group_that_takes_all_other_levels(target):
    groups = (("own",), ("rent", "(other levels)"))
    lookups = {
        "home": Lookup(groups=groups, reading=CASELESS),
        "grade": Lookup(groups=((1,), (2, "(other levels)")), reading=CASELESS),
    }
    frame = cycled(
        home=["OWN", "rent", "boat", "(other levels)", "n/a", None], grade=[1, 2, 3, None]
    )
    assert_agrees(target, Card(lookups), frame, flags=True)


@on(EVERY)
def test_words_among_numbers(target):
    codes = (Special(("No record",)), Special(("Néant", "N/A")), Special((-1,)))
    lookup = Lookup(cuts=(0.7, 10), special=codes, missing_bin=6, reading=CASELESS)
    words = respelt("No record", "Néant", *ALWAYS_MISSING, *MISSING_AMONG_NUMBERS)
    words.remove("No\xa0record")  # which Python refuses
    frame = cycled(income=[*words, "-1.0", " 9 ", "10", "0.7", "1e3", ".b", None])
    assert_agrees(target, Card({"income": lookup}), frame, flags=True)


@on(SQL)
def test_numbers_and_booleans_that_are_held_as_text(target):
    lookups = {
        "age": Lookup(cuts=(25,), missing_bin=2, reading=CASELESS),
        "grade": apart(1, 2.5, "x", missing_bin=3, reading=CASELESS),
        "flag": apart(False, True, missing_bin=2, reading=CASELESS),
    }
    missing = respelt(*ALWAYS_MISSING, *MISSING_AMONG_NUMBERS)
    frame = cycled(
        age=[*missing, " 24 ", "25.0"],
        grade=[*missing, *respelt("1", "2.50", "x", "3", "y")],
        flag=[*missing, *respelt("true", "false", "1", "0", "maybe")],
    )
    assert_agrees(target, Card(lookups), frame, flags=True)


@on(EVERY)
def test_float32_values_score_as_the_decimals_that_they_stand_for(target):
    reading = replace(CASELESS, limits=(-0.3, 2.3))
    ranges = Lookup(cuts=(0.1, 0.7, 1.3), special=(Special((-999.9,)),), reading=reading)
    card = Card({"ratio": ranges, "step": apart(0.1, 0.7, reading=CASELESS)})
    values = [0.1, 0.7, 1.3, -999.9, 0.69999, -0.3, 2.3, -0.31, 2.29, None]
    frame = pl.DataFrame({"ratio": values, "step": values})
    assert card.score(frame.cast(pl.Float32), flags=True).equals(card.score(frame, flags=True))
    assert_agrees(target, card, frame.cast(pl.Float32), flags=True)


NOTATIONS = {
    "percent": ("%", ".", ["83.70%", "83.69 %", "-5%", "(1.1%)", "1,200%", ".5%", "83.7％"]),
    "dollars": ("$", ".", ["$1,200", "$1,199.99", "-$5", "$-5", "($1,200)", "1200", "$1,20,000"]),
    "weight": ("kg", ".", ["45 kg", "44.9 kgs", "\xa01\xa0200 kg ", "5", "1'200 kg"]),
    "euros": ("€", ",", ["1.200,00 €", "1.199,99€", "1.200", "0,837 €", "−5 €", "1\u202f200 €"]),
    "commas": ("", ",", ["0,837", "0,8369", "1.200", "45", "44,9", "5,5-"]),
    "points": ("", ",", ["0.837", "0.8369", "1200.0", "45"]),
    "grouped": ("", ".", ["1,200", "1,199.5", "45", "1,000,000"]),
}


def written(unit, decimal):
    reading = Reading("caseless", unit, decimal, (-100.0, 5000.0))
    return Lookup(cuts=(-0.011, 0.837, 45, 1200), special=(Special((-5,)),), reading=reading)


@on(SQL)
def test_numbers_as_they_were_written_and_as_typed(target):
    card = Card({name: written(unit, mark) for name, (unit, mark, _) in NOTATIONS.items()})
    frame = cycled(**{name: [*texts, "n/a", "-", None] for name, (*_, texts) in NOTATIONS.items()})
    assert_agrees(target, card, frame, flags=True)
    typed = pl.DataFrame(dict.fromkeys(NOTATIONS, (0.837, 0.8369, -5.0, 1.2, 1200.0, None)))
    assert_agrees(target, card, typed, flags=True)


@on(SQL)
def test_levels_that_were_written_with_a_unit(target):
    card = Card({"rate": apart(0.05, 0.075, reading=Reading("caseless", "%", "."))})
    assert_agrees(target, card, cycled(rate=["5%", "7.50 %", "9%", "0.05", "N/A", None]))


@on(SQL)
def test_text_in_another_unit_or_shape_stops_the_query(target):
    others = ["€5", "5%", "US$5", "5 kg", "1$2", "$1,2", "$1,2345", "$1.2.3", "--$5", "($5", "$"]
    for unit, text in [*(("$", text) for text in others), ("g", "5 mg"), ("MB", "5 Mb")]:
        with pytest.raises(Exception, match="Column tenure holds text"):
            target.run(Card({"tenure": written(unit, ".")}), pl.DataFrame({"tenure": ["3", text]}))


@on(["sas", "pmml"])
@pytest.mark.parametrize(("unit", "mark", "text"), [("%", ".", "83.7%"), ("", ",", "1.200")])
def test_sas_and_pmml_stop_at_written_numbers(target, unit, mark, text):
    lookup = replace(written(unit, mark), special=(Special(("none given",)),))
    with pytest.raises(Exception, match=r"tenure|83\.7%|1_200"):
        target.run(Card({"tenure": lookup}), pl.DataFrame({"tenure": ["3", text]}))


@on([*SQL, "sas"])
def test_percentages_that_have_lost_their_sign_are_refused(target):
    card = Card({"used": Lookup(cuts=(0.5,), reading=Reading("caseless", "%", ".", (-1.0, 2.0)))})
    assert_agrees(target, card, pl.DataFrame({"used": [0.2, 8.9, 0.0, None]}), flags=True)
    if target.name == "spark":
        assert len(card.score(target.session.table("loans")).collect()) == 4
    frame = pl.DataFrame({"used": [83.7, 0.0, 0.0, 1.5, 20.0, None]})
    with pytest.raises(rc.RiskcutError, match="percentages"):
        card.score(frame)
    with pytest.raises(Exception, match="Column used holds percentages"):
        target.run(card, frame)
    if target.name == "spark":
        with pytest.raises(Exception, match="Column used holds percentages"):
            card.score(target.session.table("loans")).collect()


def percentages(*words):
    special = tuple(Special((code,)) for code in (999, *words))
    reading = Reading("caseless", "%", ".", (-1.0, 2.0))
    return Card({"used": Lookup(cuts=(0.5,), special=special, reading=reading)})


@on(SQL)
def test_bare_expressions_stop_at_one_lost_percent_sign(target):
    card = percentages()
    sql = CardSql(DIALECTS[target.name], card.record.points)
    target.load(frame := pl.DataFrame({"used": ["0.2", "1.9", "999", "250%", None]}))
    got = target.query(f"SELECT {sql.score()} AS score FROM loans")
    assert got["score"] == [card.score(row)["score"].item() for row in frame.iter_slices(1)]
    target.load(pl.DataFrame({"used": [0.2, 0.3, 83.7]}))
    assert target.query(f"SELECT {sql.flags()} AS flags FROM loans")["flags"] == [0, 0, 1]
    with pytest.raises(Exception, match="Column used holds percentages"):
        target.query(f"SELECT {sql.score()} AS score FROM loans")


@on(["pmml", "pypmml"])
@pytest.mark.parametrize("words", [(), ("none given",)], ids=["numbers", "text"])
def test_pmml_gives_no_score_for_a_lost_percent_sign(target, words):
    card, dtype = percentages(*words), pl.String if words else pl.Float64
    assert_agrees(target, card, pl.DataFrame({"used": [0.2, 1.9, -5, 999, None]}).cast(dtype))
    lost = pl.DataFrame({"used": [83.7]}).cast(dtype)
    if isinstance(target, Pypmml) and not words:
        assert math.isnan(*target.run(card, lost)["score"])
    else:
        with pytest.raises(Exception, match=r"invalid|Undefined result|NoSuchElement"):
            target.run(card, lost)


@on(["spark"])
def test_a_stream_goes_on_with_no_score_for_a_lost_percent_sign(target, tmp_path):
    card, frame = percentages(), pl.DataFrame({"used": [0.2, 999.0, 83.7]})
    frame.write_parquet(tmp_path / "part.parquet")
    stream = target.session.readStream.schema("used DOUBLE").parquet(str(tmp_path))
    writer = card.score(stream, flags=True).writeStream.format("memory").queryName("scored")
    writer.trigger(availableNow=True).start().awaitTermination()
    got = target.query("SELECT score, flags FROM scored")
    assert got == {"score": [*card.score(frame[:2])["score"], None], "flags": [0, 0, 1]}


@on(ALL)
def test_a_code_above_the_best_range_is_no_reason(target):
    lookup = Lookup(cuts=(1,), special=(Special((-1,)),), missing_bin=3, reading=CASELESS)
    points = Card(dict.fromkeys("ab", lookup)).record.points
    variables = tuple(replace(v, points=(10, 20, 50, 40, 30)) for v in points.variables)
    card = rc.Scorecard(replace(Card({}).record, points=replace(points, variables=variables)))
    values = pl.DataFrame({"a": [0, 1, -1, None]})
    frame = values.join(values.rename({"a": "b"}), how="cross")
    assert card.score(frame, 2)["reason_1"].count() == 7
    assert_agrees(target, card, frame, reasons=2)


@on(SQL)
def test_each_expression_stands_alone(target):
    card = Card({"age": written("", "."), "home": apart("own", "rent", reading=CASELESS)})
    frame = cycled(age=[1.0, 50.0, 9000.0], home=["OWN", "rent", "boat"])
    target.load(frame)
    sql = CardSql(DIALECTS[target.name], card.record.points)
    got = target.query(f"SELECT {sql.reason(1)} AS reason_1, {sql.flags()} AS flags FROM loans")
    assert got == card.score(frame, 1, flags=True).select(list(got)).to_dict(as_series=False)


@on(["spark"])
def test_sparks_own_score_and_the_hive_query(target):
    card = Card({"debt": written("$", "."), "home": apart("Öl", "rent", reading=CASELESS)})
    frame = cycled(debt=["$1,200", "n/a", "$9,000", "3"], home=[" öL", "rent", "boat"])
    expected = card.score(frame, 3, flags=True).drop("probability").to_dict(as_series=False)
    target.load(frame)
    scored = card.score(target.session.table("loans"), 3, flags=True)
    assert scored.columns[-1] == "flags"
    assert scored.select(*expected).toArrow().to_pydict() == expected
    target.session.conf.set("spark.sql.ansi.enabled", "false")  # as Hive converts text
    try:
        got = target.query(card.to_sql("hive", "loans", reasons=3, flags=True))
    finally:
        target.session.conf.unset("spark.sql.ansi.enabled")
    assert {name: got[name] for name in expected} == expected
