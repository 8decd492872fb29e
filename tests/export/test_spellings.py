"""However a column was spelled, an export reads it as `predict` does, or refuses and names it."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal
from functools import cache

import numpy as np
import polars as pl
import pyreadstat
import pytest

import fewest
from fewest.export.dialects import DIALECTS
from tests.api.samples import quickly
from tests.export.engines import DATABASES, ONNX, assert_agrees, check, scored

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
N_ROWS = 60
AMOUNTS = np.random.default_rng(0).permutation(np.arange(N_ROWS) * 83 + 7).tolist()
TIMES = [dt.datetime(1965, 1, 1) + dt.timedelta(minutes=4567 * n, seconds=n) for n in AMOUNTS]


def spelled(*ways):
    return [ways[row % len(ways)](amount) for row, amount in enumerate(AMOUNTS)]


def dated(*formats):
    return [time.strftime(formats[row % len(formats)]) for row, time in enumerate(TIMES)]


def unpadded(time):
    return f"{time.month}/{time.day}/{time.year % 100:02} {time.hour % 12 or 12}:{time:%M %p}"


NUMBERS = {
    "european": spelled(lambda n: f"{n:,}".replace(",", "."), "{},50".format),
    "accounts": spelled("({:,}.50)".format, "${:,}".format, "{}.25-".format, "\u2212{}".format),
    "currencies": spelled("{} EUR".format, "CHF {:,}".format, "-{}\u00a0€".format, "{} zł".format),
    "spaced": spelled(
        lambda n: f"{n * 999:,}".replace(",", "\u202f"), lambda n: f"{n % 90 + 1}'000"
    ),
    "shares": spelled("{}.5%".format, "-{} %".format),
    "limits": spelled(*["{}.5".format] * 4, "<{}".format, ">= {}".format, lambda n: "<LOD"),
    "units": spelled("{} mg/L".format, "{}.5mg/l".format, "<{} mg/L".format),
    "areas": spelled("{} kg/m2".format),
    "days": spelled("{} days".format, "{} weeks".format),
    "spans": spelled(lambda n: f"{n // 60}h {n % 60}min", lambda n: f"{n}:{n % 60:02}:07"),
    "pandas": spelled(lambda n: f"{n - 900} days +{n % 24:02}:30:00"),
    "powers": spelled("{}e-3".format, "{}.5E+2".format, " {} ".format, lambda n: "inf"),
}
DATES = {
    "short": dated("%m/%d/%y"),
    "named": dated("%d %b %Y", "%B %d, %Y", "%d-%b-%y", "%A, %d %B %Y", "%d%b%Y"),
    "months": dated("%Y-%m", "%b %Y"),
    "minutes": dated("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %H:%M:%S.25 UTC"),
    "offsets": dated("%Y-%m-%dT%H:%M:%S+05:30", "%Y-%m-%d %H:%M -0800", "%Y-%m-%d %H:%M:%S-03"),
    "zones": dated("%Y-%m-%d %H:%M EST", "%b %d, %Y at %I:%M p.m. CEST", "%Y-%m-%d %H:%M UTC+1"),
    "browser": dated("%a %b %d %Y %H:%M:%S GMT+0100 (CET)", "%Y-%m-%dT%H:%M+01:00[Europe/Paris]"),
    "halves": [unpadded(time) for time in TIMES],
    "dotted": dated("%d.%m.%Y", "%d.%m.%Y, %H:%M"),
    "compact": dated("%Y%m%d"),
}
LEVELS = {
    "spaces": ["New\u00a0York", "San\tJosé", "Los\r\nAngeles", "  Rio   Grande\u3000"],
    "accents": ["Cafe\u0301", "Café", "Cafe", "ÉTÉ", "été", "ΟΔΟΣ", "İz", "😀"],
    "marks": ["a\\b", "a\\", "it's", "50%", "a_b", "?x", ":y"],
    "flags": ["Yes", " no", "YES\r", "No"],
}
LEVELS = {name: [levels[n % 97 % len(levels)] for n in AMOUNTS] for name, levels in LEVELS.items()}
TYPED = {
    "interval": pl.Series([dt.timedelta(minutes=7 * (n - 1000)) for n in AMOUNTS]),
    "clock": pl.Series([time.time() for time in TIMES]),
    "date": pl.Series([time.date() for time in TIMES]),
    "single": pl.Series(np.array(AMOUNTS) / 7, dtype=pl.Float32),
    "decimal": pl.Series([Decimal(n) / 8 for n in AMOUNTS], dtype=pl.Decimal(12, 3)),
    "boolean": pl.Series([n % 3 == 0 for n in AMOUNTS]),
}
TABLES = {"numbers": NUMBERS, "dates": DATES, "levels": LEVELS, "typed": TYPED}


def trained(data, **options):
    """Every column is kept, and has a say."""
    target = np.random.default_rng(1).normal(size=len(data))
    data = pl.DataFrame(data)
    result = quickly(data, target, keep=data.columns, sizes=[data.width], **options)
    assert np.abs(result.record.predictor.model.coefficients).min() > 0
    return result, data


@cache
def run(name):
    kinds = dict.fromkeys(DATES, "date") if name == "dates" else {}
    return trained(pl.DataFrame(TABLES[name]), types=kinds)


@pytest.mark.parametrize("name", TABLES)
def test_a_query_reads_the_training_table_as_predict_does(name, database, tmp_path):
    result, data = run(name)
    if name == "numbers":
        assert {result.record.schema.type_of(at).kind for at in range(data.width)} == {"number"}
    check(database, result, data, tmp_path)


@pytest.mark.parametrize("name", ["dates", "levels"])
def test_a_graph_reads_the_training_table_as_predict_does(name, tmp_path):
    check(ONNX, *run(name), tmp_path)


LATER_NUMBERS = [
    *("10-20", "5+", "1e", "e5", "1e+", "2024-01-31", "1.2.3", "--1", ".", "-", "1 2", "1,2,3"),
    *("", " ", None, "n/a", "NaN", "0x1F", "1_000", "½", "12abc", "1e5x", "#5", "no", "1:30"),
    *("1.5", "-.5", "5.", "+7", "1E2", "1e-999", "-0", "007", "12\r", "\t3", "1,200.50", "2,5"),
    *("$1,200", "(3)", "12,34,567", "<0.5", "> 40", "<LOD", "-inf", "Infinity", "-999", "-999.0"),
]
LATER_DATES = [
    *("2024-02-30", "2023-02-29", "2024-02-29", "2024-13-01", "0000-00-00", "13/13/2020", "soon"),
    *("1-2-3-4", "12", "", None, "9:30", "2024-01-31 at nine", "2024-01-31 9", "1900-01-01"),
    *("3rd March 2021", "Sept 5 2021", " 2021-3-4 ", "12/31/1999 12:00 AM", "12/31/99 12:05pm"),
]


def test_later_numbers_are_read_or_missing_as_in_predict(database, tmp_path):
    result, _ = trained(pl.DataFrame({"x": np.array(AMOUNTS) / 100}), missing={"x": [-999]})
    check(database, result, pl.DataFrame({"x": LATER_NUMBERS}), tmp_path)


def test_later_dates_are_read_or_missing_as_in_predict(engine, tmp_path):
    result, _ = trained(pl.DataFrame({"x": dated("%m/%d/%Y")}), missing=["1900-01-01"])
    check(engine, result, pl.DataFrame({"x": LATER_DATES}), tmp_path)


def test_later_levels_are_read_in_any_case_and_spacing(engine, tmp_path):
    levels = ["Île de Ré", "north", "007", "Été"]
    result, _ = trained(pl.DataFrame({"x": [levels[n % 4] for n in AMOUNTS]}))
    later = ["ÎLE DE RÉ", "île  de\u00a0ré", " North\r", "7", "7.0", "Ete", "E\u0301te\u0301", None]
    check(engine, result, pl.DataFrame({"x": later}), tmp_path)


def test_what_the_database_holds_as_a_number_is_never_read_as_text(engine, tmp_path):
    """Where 1.234 meant a thousand and more in training, the double 1.234 still does not."""
    flags = [n % 2 for n in AMOUNTS]
    result, _ = trained(pl.DataFrame({"x": NUMBERS["european"], "flag": flags}))
    later = {"x": [1.234, 12.5, np.nan, np.inf, -np.inf], "flag": [True, False, None, True, True]}
    if engine.dialect == "mysql":
        later = {name: cells[:3] for name, cells in later.items()}
    check(engine, result, pl.DataFrame(later), tmp_path)


def test_codes_stand_for_their_labels(engine, tmp_path):
    data = pl.DataFrame({"arm": [n % 3 + 1.0 for n in AMOUNTS], "y": np.sqrt(AMOUNTS)})
    labels = {"arm": {1: "low dose", 2: "high dose", 3: "placebo"}}
    pyreadstat.write_sav(data.to_pandas(), tmp_path / "trial.sav", variable_value_labels=labels)
    result = quickly(tmp_path / "trial.sav", "y", keep="arm")
    assert_agrees(scored(engine, result, data, tmp_path), result, tmp_path / "trial.sav")


def test_a_file_of_decimal_commas_is_read_by_its_own_mark(database, tmp_path):
    data = pl.DataFrame({"x": [f"{n // 1000 + 1},{n % 1000:03}" for n in AMOUNTS]})
    data = data.with_columns(y=pl.Series(AMOUNTS) % 1300)
    data.write_csv(path := tmp_path / "table.csv", separator=";")
    result = quickly(path, "y", keep="x", decimal=",")
    assert_agrees(scored(database, result, data, tmp_path), result, path)


def test_random_text_neither_stops_a_query_nor_is_taken_for_a_number(database, tmp_path):
    random = np.random.default_rng(0)
    cells = ["".join(random.choice(list("0112.,e-+"), size)) for size in random.integers(1, 6, 400)]
    result, _ = trained(pl.DataFrame({"x": np.array(AMOUNTS) / 100}))
    data = pl.DataFrame({"x": [*cells, *["1.5"] * 100]})
    expected, found = result.predict(data), np.ravel(scored(database, result, data, tmp_path))
    is_usual = np.abs(expected) < 1e150
    assert found[is_usual] == pytest.approx(expected[is_usual])


@pytest.mark.parametrize(
    ("cells", "kind", "name"),
    [
        (
            spelled(lambda n: "".join(chr(0xFEE0 + ord(digit)) for digit in str(n))),
            "number",
            "m.sql",
        ),
        (spelled("kr. {}".format), "number", "m.sql"),
        ([40_000 + n for n in AMOUNTS], "date", "m.onnx"),
    ],
)
def test_a_spelling_that_an_export_cannot_read_is_refused(cells, kind, name, tmp_path):
    trained(pl.DataFrame({"odd": cells}), types={"odd": kind})[0].save(tmp_path / "run")
    with pytest.raises(fewest.InputError, match="cannot read 'odd', which training spelled like"):
        fewest.load(tmp_path / "run").export(tmp_path / name)
    assert not (tmp_path / name).exists()


def test_a_graph_says_which_text_must_be_given_as_numbers(tmp_path):
    with pytest.warns(fewest.FewestWarning) as caught:
        run("numbers")[0].export(tmp_path / "model.onnx")
    told = " ".join(str(warning.message) for warning in caught)
    assert all(f"takes {name!r} as a number" in told for name in NUMBERS.keys() - {"powers"})


def test_a_run_holds_the_shapes_of_cells_and_none_of_their_digits():
    for name in ("numbers", "dates"):
        shapes = "".join("".join(own.shapes) for own in run(name)[0].record.schema.types.values())
        assert {mark for mark in shapes if mark.isdigit()} == {"9"}


@pytest.mark.parametrize("dialect", [name for name in DIALECTS if name != "bigquery"])
def test_every_dialect_that_is_offered_runs(dialect, tmp_path):
    name = {"postgresql": "postgres", "mariadb": "mysql"}.get(dialect, dialect)
    check(replace(DATABASES[name], dialect=dialect), *run("levels"), tmp_path)
