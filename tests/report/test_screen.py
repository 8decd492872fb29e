import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from rich.cells import cell_len

import fewest
from fewest.core.errors import Notice
from fewest.record.panel import panel_rows
from fewest.record.run import Marks, Substitute
from fewest.record.screen import first_screen
from fewest.record.screen_text import screen_lines
from fewest.record.wording import figure
from fewest.report.methods import methods_paragraph
from fewest.report.page import render, render_summary
from tests.api.samples import customers, quickly
from tests.report.runs import KINDS, VALUES, X, run
from tests.report.test_page import Page


def text_of(record, width=100, folder=None):
    note = "# or open " + "x" * 78 if folder else ""
    return "\n".join(map(str, screen_lines(first_screen(record, folder), width, note)))


def flat(text):
    return " ".join(text.split())


def crowded(record, seed):
    """The record with as much to say as any could have."""
    random = np.random.default_rng(seed)

    def words(most):
        return " ".join(
            random.choice(["a", "年齢" * 9, "\x1b[2J\n", "word" * 40], random.integers(1, most))
        )

    notices = [
        Notice(f"code-{at}", words(60), (words(4),) * (at % 3), acted=bool(at % 2))
        for at in range(random.integers(12))
    ]
    return replace(
        record,
        notices=(*record.notices, *notices),
        data=replace(record.data, target=words(9), reading=(words(50),)),
        size_reason=words(50),
        kept=record.features[: seed % 2],
        adjusted_for=(words(9),) * 5,
        core=record.features,
        substitutes=tuple(Substitute(name, words(5), 0.9, 0.1) for name in record.features[:9] * 3),
    )


@pytest.mark.parametrize("kind", KINDS)
def test_every_screen_has_at_most_20_lines_of_100_characters(kind):
    record = run(kind).record
    texts = [
        repr(run(kind)),
        *(text_of(crowded(record, seed), 200, "d/" * 99) for seed in range(6)),
    ]
    for lines in map(str.splitlines, texts):
        assert len(lines) <= 20 and max(map(cell_len, lines)) <= 100
        assert "".join(lines).isprintable() and any(line.startswith("Next") for line in lines)
    assert max(map(cell_len, text_of(crowded(record, 0), 60).splitlines())) <= 60


@cache
def leavers():
    return quickly(customers(), "left", assess="nested", sizes=[1, 2, 3])


def test_the_sentence_counts_the_held_out_rows_that_were_found_and_the_false_alarms():
    held_out = leavers().held_out_frame()
    truth, said = (held_out[name].to_numpy() == "yes" for name in ("true", "prediction"))
    numbers = re.match(
        r"With 2 of 5 columns it finds (\d+) of 100 rows where left is yes, and (\d+) of 100",
        repr(leavers()),
    )
    wanted = [100 * said[truth].mean(), 100 * (~truth)[said].mean()]
    assert list(map(int, numbers.groups())) == pytest.approx(wanted, abs=0.51)


def test_the_terminal_the_report_and_a_notebook_say_the_same():
    record = replace(leavers().record, size_reason="So says the rule.", core=("calls",))
    screen = first_screen(record)
    sentences = [screen.headline, screen.figure, screen.size, screen.other_sizes, screen.core]
    sentences += [screen.actions[0].message, *(row.direction for row in screen.columns)]
    assert all(sentences) and "So says the rule." in screen.size
    report = Page(render(record)).part("<header", "<section").text
    notebook = Page(render_summary(record).partition("<details")[0])
    assert "svg" in notebook.tags
    for shown in (flat(text_of(record)), report, notebook.text):
        assert [sentence for sentence in sentences if sentence not in shown] == []
        assert not re.search("penalty|candidates|search score|Leaner|stability", shown)


def test_each_column_adds_the_step_between_two_sizes():
    result = leavers()
    values = [result.baseline, result.at(1).estimate.value, result.estimate.value]
    guess, first, both = (figure(value, result.record.metric) for value in values)
    adds = [row.adds for row in panel_rows(result.record, 9)]
    assert adds == [f"{guess} -> {first}", f"{first} -> {both}"]


def test_directions_are_those_that_made_the_target():
    random = np.random.default_rng(0)
    up, down, peak, unknown = random.uniform(-1, 1, size=(4, 200))
    kind, is_absent = random.choice(list("abc"), 200), np.arange(200) % 3 == 0
    y = up - down - 2 * peak**2 + (kind == "b") + 2 * is_absent
    unknown = pl.Series(np.where(is_absent, np.nan, unknown)).fill_nan(None)
    table = pl.DataFrame({"up": up, "down": down, "peak": peak, "kind": kind, "unknown": unknown})
    rows = panel_rows(quickly(table, y, models="polynomial", keep=table.columns).record, 9)
    assert {row.name: row.direction for row in rows} == {
        "up": "higher as it rises",
        "down": "lower as it rises",
        "peak": "highest in between",
        "kind": "highest for b",
        "unknown": "higher where it is missing",
    }


def test_with_kept_columns_it_leads_with_what_the_others_add():
    y = VALUES + X[:, [0, 2, 3]] @ [1, 0.8, 0.6]
    result = quickly(X, y, keep=["x4", "x7"], assess="nested", sizes=[2, 3, 4, 5])
    alone, whole = (
        figure(own.estimate.value, result.record.metric) for own in (result.at(2), result)
    )
    text = flat(repr(result))
    assert text.startswith("Adding 4 columns to the 2 kept columns improves")
    assert f"from {alone} to {whole}." in text and re.search("Kept x[47], x[47] Columns", text)
    assert re.search("1 added gives .*2 added give .*3 added give", text)
    useless = quickly(X, VALUES, keep=["x1", "x4"], assess="nested", sizes=[3]).at(3)
    assert re.match("Nothing shows that adding|No other column was added", repr(useless))


def test_a_warning_that_has_no_room_is_still_named():
    notices = tuple(Notice(f"code-{at}", f"Message {at}. " * 14) for at in range(8))
    text = text_of(replace(leavers().record, notices=notices))
    assert all(f"Message {at}." in text or f"code-{at}" in text for at in range(8))


def test_a_column_has_one_standing_and_the_core_is_never_called_rarely_chosen():
    record = leavers().record
    first, second = record.features
    record = replace(
        record,
        evidence=replace(record.evidence, frequencies={first: 0.2, second: 0.2}),
        core=(first,),
        marks=Marks((first, second), 0.1),
        substitutes=(Substitute(first, "twin", 0.97, 0.004),),
    )
    assert [row.standing for row in panel_rows(record, 9)] == ["core", "related"]
    page = Page(render(record)).text
    assert "Core, as one of a group that take turns" in page and "twin 0.97 +0.4" in page
    assert "twin" in text_of(record) and fewest.Result(record).core == (first,)
    assert fewest.Result(record).substitute_frame().rows() == [(first, "twin", 0.97, 0.004)]


def test_methods_claims_only_the_size_rule_that_the_run_saved():
    record = leavers().record
    assert "Its own rule." in methods_paragraph(replace(record, size_reason="Its own rule."))
    for unruled in (replace(record, size_reason=""), record.at(1)):
        assert not re.search("lowest loss|charge|fewest columns", methods_paragraph(unruled))
    assert "at most 1 column from the run's curve" in methods_paragraph(record.at(1))
    assert "1 column, as asked." in text_of(record.at(1))


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_of_an_earlier_release_gets_the_screen_and_no_claim_of_a_rule(
    version, tmp_path, monkeypatch
):
    monkeypatch.setattr("fewest.report.supplement._figures", lambda record: [])
    result = fewest.load(
        Path(__file__).parents[1] / f"storage/saved_runs/version-{version}/logistic"
    )
    assert len(repr(result).splitlines()) <= 20 and result.features[0] in repr(result)
    result.supplement(tmp_path)
    assert not re.search(
        "lowest loss|charge", (tmp_path / "methods.md").read_text(encoding="utf-8")
    )
