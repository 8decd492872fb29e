import re
from dataclasses import replace
from functools import cache
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest

import fewest
from fewest.core.errors import Notice
from fewest.record.wording import figure
from fewest.report.facts import ranked_models
from fewest.report.page import render, render_summary
from fewest.report.tables import column_rows
from tests.report.runs import KINDS, ODD_NAMES, run

pytestmark = pytest.mark.filterwarnings("error:Glyph")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.pieces = source, [], [], []
        self.feed(re.sub(r"<style.*?</style>", "", source, flags=re.DOTALL))
        self.text = " ".join("".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.pieces.append(data)

    def values(self, *names):
        return [value for name, value in self.attributes if name in names]

    def part(self, start, end):
        return Page(self.source[self.source.index(start) :].partition(end)[0])


@cache
def page(kind):
    return Page(render(run(kind).record))


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_run_has_a_small_page_that_stands_alone(kind):
    found = page(kind)
    assert len(found.source.encode()) < 2_000_000
    assert not {"script", "img", "iframe"} & set(found.tags)
    assert "://" not in found.source
    assert not re.search(r"\b(nan|inf)\b|None(?! of)", found.text)
    identifiers = found.values("id")
    assert len(identifiers) == len(set(identifiers))
    links = set(found.values("href", "xlink:href", "src")) - {"data:,"}
    assert links <= {f"#{each}" for each in identifiers}
    assert Page(render_summary(run(kind).record)).text.startswith(found.part("<h1", "</h1>").text)


@pytest.mark.parametrize("kind", ["numbers", "classes", "auc", "timed", "bbc"])
def test_the_first_screen_gives_the_estimate_and_not_the_search_score(kind):
    record = replace(run(kind).record, selection_score=0.777)
    first, estimate = (
        Page(render(record)).part("<header", "<section").text,
        record.evidence.estimate,
    )
    for value in (estimate.value, estimate.low, estimate.high, record.evidence.baseline):
        assert figure(value, record.metric) in first
    assert all(name in first for name in record.features)
    assert record.model.title[1:] in first and str(record.model) in page(kind).text
    assert figure(0.777, record.metric) not in first


@pytest.mark.parametrize(
    ("kind", "claim"),
    [
        ("numbers", "With 2 of 8 columns it predicts"),
        ("everything", "With all 2 columns it predicts"),
        ("nothing", "No column helped"),
        ("unassessed", "were chosen to predict"),
        ("leak", "but a leak is suspected"),
        ("wide", "3,000 of 100,000 columns"),
    ],
)
def test_the_headline_claims_only_what_was_shown(kind, claim):
    assert claim in page(kind).part("<h1", "</h1>").text


def test_a_grave_warning_leads_the_worries_and_changes_the_headline():
    minor = [Notice("short-rows", f"Minor {at}.") for at in range(5)]
    notices = (*minor, Notice("no-better-than-baseline", "Grave."))
    found = Page(render(replace(run("numbers").record, notices=notices)))
    assert found.part("<h1", "</h1>").text.startswith("Nothing shows")
    assert "What to worry about Grave." in found.text
    assert all(each.message in found.text for each in notices)


@pytest.mark.parametrize("kind", ["unassessed", "withheld"])
def test_without_an_estimate_none_is_implied(kind):
    text = page(kind).text
    assert "Not estimated" in text
    assert not re.search("On new rows|interval|Held-out predictions", text)


@pytest.mark.parametrize(
    ("kind", "sections", "pictures"),
    [
        ("numbers", {"held-out"}, 3),
        ("classes", {"held-out", "decisions"}, 5),
        ("bbc", set(), 1),
        ("odd", {"held-out", "cost"}, 5),
    ],
)
def test_the_sections_follow_the_run(kind, sections, pictures):
    assert {"held-out", "cost", "decisions"} & set(page(kind).values("id")) == sections
    assert page(kind).tags.count("svg") == pictures + len(run(kind).features)


def test_the_confusion_matrix_has_true_classes_down():
    record = run("classes").record
    held_out = replace(record.evidence.held_out, confusion=np.array([[30.0, 10], [20, 60]]))
    found = Page(render(replace(record, evidence=replace(record.evidence, held_out=held_out))))
    cells = re.findall(r"--share[^>]*>(\d+)<small>(\d+)%", found.source)
    assert cells == [("30", "75"), ("10", "25"), ("20", "25"), ("60", "75")]


def test_a_loss_within_the_noise_has_no_long_bar():
    record = run("numbers").record
    assert max(row.loss for row in column_rows(record)) == 1
    slight = [
        replace(each, score_without=record.selection_score + 1e-9)
        for each in record.search.contributions
    ]
    record = replace(record, search=replace(record.search, contributions=slight))
    assert max(row.loss for row in column_rows(record)) < 0.01


def test_names_stay_text():
    for found in (page("odd"), Page(render_summary(run("odd").record))):
        assert all(name in found.text for name in [*ODD_NAMES[:5], "<i>$y$</i>"])
        assert not {"script", "u"} & set(found.tags)
    assert "<u>gyro Bundle of g_1, g_2" in page("odd").text
    assert ODD_NAMES[5] in page("odd").text


def test_too_many_classes_for_a_matrix_still_show_their_mistakes():
    text = page("crowded").text
    assert "With 40 classes the confusion matrix is too large" in text
    assert "taken for" in text


def test_pipelines_that_come_to_the_same_model_are_listed_once():
    record = run("everything").record
    assert [each.size for each in record.search.rivals] == [2, 2]
    assert [(each.size, each.chosen) for each in ranked_models(record)] == [(2, True), (0, False)]


def test_a_long_list_says_what_it_leaves_out():
    listed = page("wide").part('<ol id="list"', "</ol>").tags.count("li")
    assert f"The other {3000 - listed:,} are in result.features" in page("wide").text


def test_an_undefined_figure_costs_the_diagnosis_and_not_the_page():
    assert "rule of thumb" in page("numbers").text
    assert "rule of thumb" not in render(replace(run("numbers").record, training_score=np.nan))


def test_a_file_name_that_is_not_text_can_be_written():
    record = run("numbers").record
    record = replace(record, data=replace(record.data, source="caf\udce9.csv"))
    assert "caf\N{REPLACEMENT CHARACTER}.csv".encode() in render(record).encode()


def test_the_page_neither_depends_on_nor_changes_matplotlib_settings():
    usual = page("classes").source
    with matplotlib.rc_context({"axes.facecolor": "black", "font.size": 30, "text.usetex": True}):
        before = dict(matplotlib.rcParams.copy())
        assert render(run("classes").record) == usual
        assert dict(matplotlib.rcParams.copy()) == before


def test_a_loaded_run_draws_the_page_that_was_saved(tmp_path):
    run("odd").save(tmp_path / "run")
    saved = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert render(fewest.load(tmp_path / "run").record) == saved == page("odd").source
