"""Values as laboratories, forms and databases write them."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewest.core.errors import InputError
from fewest.tables import ReadOptions, encode_features, read_table
from fewest.tables.values import centuries
from fewest.tables.values.columns import Column
from fewest.tables.values.dates import parse_dates
from fewest.tables.values.quantities import parse_quantities
from fewest.tables.values.types import ColumnType
from fewest.tables.values.units import SECONDS
from tests.tables.samples import codes_of, columns_of, save, study_of

LEVELS = np.random.default_rng(0).lognormal(size=200).round(3)
Y = np.arange(200) % 2


def read(cells, name="c", **options):
    study = study_of({name: cells, "other": LEVELS[: len(cells)]}, options, labels=Y[: len(cells)])
    assert study.dataset.names[0] == name
    return study.dataset.X[:, 0], study


@pytest.mark.parametrize("share", [0.02, 0.3, 0.95])
@pytest.mark.parametrize(
    "form",
    ["<{}", "< {}", "<={}", "≤{}", "<LOD ({})", "less than {}", "<{} ng/mL", "<{}*", "<{} (ND)"],
)
def test_values_below_a_limit_are_the_limit_in_any_share(share, form):
    limit = round(float(np.quantile(LEVELS, share)), 2)
    values, study = read([form.format(limit) if v < limit else str(v) for v in LEVELS])
    np.testing.assert_array_equal(values, np.maximum(LEVELS, limit))
    (notice,) = (notice for notice in study.notices if notice.code == "detection-limit")
    assert notice.acted
    assert f"{(limit > LEVELS).sum()} values" in notice.message


@pytest.mark.parametrize(("low", "high"), [("< LOD", "> ULOQ"), ("BLQ", "ALQ"), ("OOR <", "OOR >")])
def test_a_limit_without_a_number_is_the_last_value_of_training(low, high):
    values, study = read([low if v < 0.5 else high if v > 3 else str(v) for v in LEVELS])
    measured = LEVELS[(LEVELS >= 0.5) & (LEVELS <= 3)]
    np.testing.assert_array_equal(values, LEVELS.clip(measured.min(), measured.max()))
    schema = study.schema.select([0])
    later = schema.encode(schema.read({"c": [low, "1.5", high]}))[0]
    assert later.ravel().tolist() == [measured.min(), 1.5, measured.max()]


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3", ">3"],
        ["<18", "18-25", "26-64", ">64"],
        ["<50", "50", ">50"],
        ["<=50K", ">50K"],
        [*map(str, range(1, 23)), "X", "X", "X", "Y"],
        [*map(str, range(250, 280)), "V45", "V58", "E88", "V27"],
    ],
)
def test_levels_that_look_like_limits_or_gaps_stay_levels(cells):
    assert encode_features({"c": cells * 5})[1].kinds == {0: "category"}


@pytest.mark.parametrize("share", [0.2, 0.9])
@pytest.mark.parametrize("wording", ["[Not Available]", "not done", "Haemolysed", "nicht gemessen"])
def test_a_wording_in_any_share_is_missing(share, wording):
    is_absent = np.arange(200) % 10 < 10 * share
    values, _ = read(np.where(is_absent, wording, LEVELS.astype(str)))
    np.testing.assert_array_equal(values, np.where(is_absent, np.nan, LEVELS))
    days = (np.datetime64("1970-01-01") + np.arange(200)).astype(str)
    values, _ = read(np.where(is_absent, wording, days))
    np.testing.assert_array_equal(values, np.where(is_absent, np.nan, np.arange(200)))


def test_a_bracketed_wording_is_no_class_and_durations_can_be():
    labels = ["36 months", "60 months", "[Not Available]", "36 months"] * 50
    dataset = study_of({"x": LEVELS, "y": labels}, target="y").dataset
    assert (dataset.classes.tolist(), dataset.n_rows) == (["36 months", "60 months"], 150)


@pytest.mark.parametrize("seed", range(6))
def test_random_measurements_come_back(tmp_path, seed):
    generator = np.random.default_rng(seed)
    mark, unit = ".,"[seed % 2], ["", " mg/L", "µg"][seed % 3]
    values = generator.lognormal(2, 2, 60).round(2)
    signs = generator.choice(["", "", "<", "> ", ">="], 60)
    cells = [f"{s}{v}{unit}".replace(".", mark) for s, v in zip(signs, values, strict=True)]
    text = "c;y\n" + "".join(f"{cell};{row % 2}\n" for row, cell in enumerate(cells))
    assert study_of(save(tmp_path, text), target="y").dataset.X[:, 0].tolist() == values.tolist()


def test_a_lab_value_is_never_an_identifier():
    flagged = [f"{v} H" if v > 2 else f"{v} L" if v < 0.4 else str(v) for v in LEVELS]
    np.testing.assert_array_equal(read(flagged)[0], LEVELS)
    remarks = [f"see note {row}" if row % 4 == 0 else str(v) for row, v in enumerate(LEVELS)]
    np.testing.assert_array_equal(read(remarks)[0], np.where(np.arange(200) % 4, LEVELS, np.nan))
    assert np.isfinite(read([*map(str, LEVELS[:8]), *["clotted"] * 92])[0]).sum() == 8


def test_a_limit_is_no_missing_code_and_no_row_of_limits(tmp_path):
    cells = ["LOD" if row % 4 == 0 else -999 if row % 8 == 1 else v for row, v in enumerate(LEVELS)]
    text = "c,x,y\n" + "".join(f"{cell},{row % 7},{row % 2}\n" for row, cell in enumerate(cells))
    values = study_of(save(tmp_path, text), target="y").dataset.X[:, 0]
    lowest = min(cell for cell in cells if cell not in ("LOD", -999))
    np.testing.assert_array_equal(values, [{"LOD": lowest, -999: np.nan}.get(c, c) for c in cells])


def test_another_unit_is_not_read_as_that_of_training():
    cells = pl.Series(["5 mg/L", "5 g/L", "5"])
    assert parse_quantities(cells, "mg/l", ".").to_list() == [5, None, 5]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda span: pd.Timedelta(span).isoformat(),
        lambda span: str(pd.Timedelta(span)),
        lambda span: "{}d {}h {}m {}s".format(*pd.Timedelta(span).components),
        lambda span: f"{span.days // 7} weeks and {span.days % 7 + span.seconds / 86_400} days",
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_durations_agree_with_the_standard_library(spell, seed):
    seconds = np.random.default_rng(seed).integers(0, 10**8, 100)
    values, _ = read([spell(dt.timedelta(seconds=int(second))) for second in seconds])
    np.testing.assert_allclose(values, seconds / 86_400, rtol=1e-13)


def test_negative_durations():
    spans = [dt.timedelta(hours=-1), dt.timedelta(days=-3)]
    cells = pl.Series([*map(str, spans), *(str(pd.Timedelta(span)) for span in spans)])
    values = parse_quantities(cells, "day", ".")
    np.testing.assert_allclose(values, [-1 / 24, -3] * 2)


def test_later_durations_are_counted_in_the_unit_of_training():
    values, study = read([f"{months} months" for months in range(2, 40)])
    assert values.tolist() == list(range(2, 40))
    schema, month = study.schema.select([0]), dt.timedelta(seconds=SECONDS["month"])
    for cells in (["2 years", "6", "1 mo"], [24 * month, 6 * month, month]):
        np.testing.assert_allclose(schema.encode(schema.read({"c": cells}))[0].ravel(), [24, 6, 1])


@pytest.mark.parametrize(
    ("spelling", "hours"),
    [
        ("%Y/%m/%d %I:%M:%S %p GMT+2", 2),
        ("%Y/%m/%d %I:%M:%S %p GMT+5:30", 5.5),
        ("%Y-%m-%d %H:%M:%S UTC-11", -11),
        ("%Y-%m-%d %H:%M:%S -0700 PDT", -7),
        ("%Y-%m-%d %H:%M:%S EST", -5),
        ("%Y-%m-%dT%H:%M:%S+01:00[Europe/Paris]", 1),
        ("%a %b %d %Y %H:%M:%S GMT+0200 (Central European Summer Time)", 2),
        ("%a %b %d %H:%M:%S +0000 %Y", 0),
        ("%d/%b/%Y:%H:%M:%S +0930", 9.5),
        ("%B %d, %Y at %I:%M:%S %p CEST", 2),
    ],
)
def test_zones_agree_with_the_standard_library(spelling, hours):
    seconds = np.random.default_rng(0).integers(0, 2 * 10**9, 100)
    zone = dt.timezone(dt.timedelta(hours=hours))
    cells = [dt.datetime.fromtimestamp(second, zone).strftime(spelling) for second in seconds]
    np.testing.assert_allclose(read(cells)[0], seconds / 86_400, rtol=1e-14)


@pytest.mark.parametrize("spelling", ["%m/%d/%y", "%d-%b-%y", "%d.%m.%y %H:%M"])
@pytest.mark.parametrize(
    ("name", "first", "last"),
    [
        *(("c", 1940, 1999), ("c", 1931, 2024), ("c", 1921, 1990), ("c", 1950, 1968)),
        *(("born", 1918, 1934), ("c", 2015, 2026), ("due", 2024, 2031)),
        *(("Ergebnisdatum", 2024, 2031), ("fecha_terminacion", 2024, 2031)),
    ],
)
def test_two_digit_years_keep_their_century(monkeypatch, spelling, name, first, last):
    monkeypatch.setattr(centuries, "this_year", lambda: 2026)
    start, end = (np.datetime64(day, "D").astype(int) for day in (f"{first}-01", f"{last}-12"))
    days = np.append(np.random.default_rng(first).integers(start, end, 198), [start, end])
    values, study = read(pd.to_datetime(days, unit="D").strftime(spelling).tolist(), name)
    np.testing.assert_array_equal(values, days)
    is_doubtful = first < 1970 or last > 2026
    assert columns_of(study.notices, "two-digit-years") == [name] * is_doubtful


@pytest.mark.parametrize(
    ("first", "cell", "year"), [(1930, "3/15/45", 1945), (2020, "3/15/31", 2031)]
)
@pytest.mark.parametrize("typed", [False, True])
def test_later_two_digit_years_lie_near_those_of_training(first, cell, year, typed):
    days = pd.date_range(f"{first}-01-01", periods=200, freq="11D")
    schema = read(days if typed else days.strftime("%m/%d/%Y").tolist())[1].schema.select([0])
    expected = (dt.date(year, 3, 15) - dt.date(1970, 1, 1)).days
    assert schema.encode(schema.read({"c": [cell]}))[0].item() == expected


def test_older_runs_keep_their_centuries_and_gaps():
    assert parse_dates(pl.Series(["1/1/45"]), "dmy")[0] == (2045 - 1970) * 365 + 19
    column = Column.at(read_table({"c": ["<0.5", "2,5", "1.5", "1.25"]}), 0, [])
    np.testing.assert_array_equal(column.read(ColumnType()), [np.nan, np.nan, 1.5, 1.25])


@pytest.mark.parametrize("missing", [{"glucose": [0]}, {"GLU*": 0}, [-5, {"glucose": "0"}]])
def test_a_missing_code_for_one_column(tmp_path, missing):
    text = "glucose,children,y\n0,0,a\n90.5,1,b\n0.0,0,b\n110,2,a\n"
    study = study_of(save(tmp_path, text), {"missing": missing}, target="y")
    expected = [[np.nan, 0], [90.5, 1], [np.nan, 0], [110, 2]]
    np.testing.assert_array_equal(study.dataset.X, expected)
    for later in (save(tmp_path, text), pl.read_csv(text.encode())):
        matrix, notices = study.schema.encode(study.schema.read(later))
        np.testing.assert_array_equal(matrix, expected)
        assert notices == []


def test_a_missing_level_or_class_for_one_column():
    columns = {
        "c": ["a", "b", "x", "x"] * 5,
        "d": ["x", "z"] * 10,
        "y": ["p", "q", "q", "x", "p"] * 4,
    }
    study = study_of(columns, {"missing": {"c": "X", "y": "x"}}, target="y")
    assert [study.schema.types[at].levels for at in (0, 1)] == [("a", "b"), ("x", "z")]
    later = study.schema.read(columns)
    assert codes_of(study.schema.encode(later)[1]) == []
    assert study.schema.encode_outcome(later).target.tolist() == study.dataset.target.tolist()


def test_a_missing_code_for_no_column_is_refused():
    with pytest.raises(InputError, match=r"'glucos'.*'glucose'"):
        study_of({"glucose": [1, 2], "y": [0, 1]}, {"missing": {"glucos": 0}}, target="y")


def test_none_only_stops_the_audit():
    options = ReadOptions(missing="none")
    assert (options.finds_codes, options.missing_everywhere) == (False, ())


def test_infinities_keep_their_order_unless_named_as_missing():
    cells = [-np.inf, 1, 2, np.inf, 3, 2]
    assert read(cells)[0].tolist() == [1, 1, 2, 3, 3, 2]
    assert np.isnan(read(cells, missing=["inf", "-inf"])[0]).sum() == 2
    assert np.isnan(read([5, np.inf, 5, 5], types={"c": "number"})[0]).sum() == 1


def test_percentages_with_and_without_their_sign_are_refused():
    with pytest.raises(InputError, match=r"'45' in row 3 of column 'c' has no percent sign"):
        read(["12%", "80%", "45", "33%"])
    assert read(["12%", "80%", "0", "0.45", "33%"])[0].tolist() == [0.12, 0.8, 0, 0.45, 0.33]
