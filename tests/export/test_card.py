"""A scorecard's query and graph give its score, points and reasons."""

import numpy as np
import onnxruntime
import polars as pl
import pytest

from fewest.api.rows import score_sheet
from tests.api.test_scorecards import card_for, loans
from tests.export.engines import DATABASES, scored


def later_rows():
    """With values on the edges, missing values, and levels that training never saw."""
    return loans(200, seed=4).with_columns(
        pl.col("income").round_sig_figs(1),
        pl.col("opened").dt.month_start(),
        pl.col("purpose").replace("boat", None),
        pl.col("grade").replace("A2", "Z9"),
    )


@pytest.fixture(scope="module", params=["defaulted", "loss", "months"])
def card(request):
    return card_for(request.param, **{"event": "closed"} if request.param == "months" else {})


def expected_sheet(card, rows):
    sheet = pl.DataFrame(
        {
            name: list(each)
            for name, each in score_sheet(card.record, rows, {}, n_reasons=4)[0].items()
        }
    )
    reasons = pl.selectors.starts_with("reason_", "value_")
    sheet = sheet.drop(pl.selectors.starts_with("contribution_"), "baseline")
    if card.classes is None:
        return sheet.drop(reasons)
    return sheet.with_columns(pl.when(pl.col("prediction") == "yes").then(reasons))


@pytest.mark.parametrize("database", DATABASES)
def test_the_query_gives_what_predict_does(card, database, tmp_path):
    rows = later_rows().with_columns(pl.col("income").cast(pl.Int64))
    found, expected = scored(DATABASES[database], card, rows, tmp_path), expected_sheet(card, rows)
    for column, own in zip(expected, zip(*found, strict=True), strict=True):
        wanted = pytest.approx(column.to_list()) if column.dtype.is_float() else column.to_list()
        assert list(own) == wanted, column.name
    assert card.classes is None or expected["reason_2"].count() > 20


def test_the_query_spells_the_card_out(card, tmp_path):
    card.export(tmp_path / "card.sql")
    text = (tmp_path / "card.sql").read_text().partition("-- The card.")[2]
    first = card.points_frame().filter(column="income").row(0, named=True)
    assert f"{first['bin']} THEN {first['points']}\n" in text and "IN ('A1'" in text


def test_the_graph_gives_what_predict_does(card, tmp_path):
    rows = later_rows()
    card.export(tmp_path / "card.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "card.onnx")
    texts = rows.with_columns(pl.col("grade", "purpose", "opened").cast(pl.String).fill_null(""))
    feed = {given.name: texts[given.name].to_numpy() for given in session.get_inputs()}
    names = [output.name for output in session.get_outputs()]
    found, expected = (
        dict(zip(names, session.run(None, feed), strict=True)),
        expected_sheet(card, rows),
    )
    if card.classes is not None:
        np.testing.assert_allclose(found.pop("probabilities")[:, 1], expected["probability_yes"])
    assert "points_grade" in found
    for name, values in found.items():
        assert values.tolist() == pytest.approx(expected[name].to_list()), name
