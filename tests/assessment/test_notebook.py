"""What a notebook shows of an assessment, a comparison, a diagnosis and a ranking."""

from xml.etree import ElementTree

import polars as pl
from sklearn.neighbors import KNeighborsClassifier

from fewest import assess, compare, diagnose
from fewest.ranking import rank_table
from tests.assessment.samples import Centroids, selecting, table
from tests.builders import dataset_of

X, Y = table()
NAME = "<script>$x$ & [red]"
QUICK = {"cv": 3, "repeats": 1}


def shown(found):
    """The text of each heading, sentence and cell. The markup must be well formed."""
    root = ElementTree.fromstring(found._repr_html_())
    assert "mathjax_ignore" in root.get("class")
    assert {each.tag for each in root.iter()} <= {"div", "p", "b", "table", "tr", "th", "td"}
    return list(root.itertext())


def test_an_assessment_shows_its_estimate_and_its_choices():
    found = assess(selecting(1), pl.DataFrame(X, schema=[NAME, *"abcd"]), Y, **QUICK)
    cells = shown(found)
    assert str(found.estimate) in cells[0]
    assert {found.description, f"{NAME} 100%"} <= set(cells)


def test_notices_are_shown():
    found = assess(Centroids(1), X, Y, **QUICK)
    assert found.notices[0].message in shown(found)


def test_a_comparison_shows_each_candidate_and_each_pair():
    found = compare({"noise": Centroids(1), NAME: Centroids(0)}, X, Y, **QUICK)
    cells = shown(found)
    assert cells[0].startswith(f"Best: {NAME}.")
    figures = [f"{each.value:.4g}" for each in (*found.estimates.values(), *found.differences)]
    assert {NAME, "noise", found.differences[0].verdict, *figures} <= set(cells)


def test_a_diagnosis_shows_its_verdict_and_its_curves():
    found = diagnose(KNeighborsClassifier(3), X, Y, cv=2, shares=[0.5], n_resamples=2)
    cells = shown(found)
    assert cells[0] == found.verdict.message
    points = (*found.learning_curve.points, *found.complexity_curve.points)
    assert {"rows", "n_neighbors", str(found.decomposition)} <= set(cells)
    assert {f"{point.held_out:.4g}" for point in points} <= set(cells)


def test_a_long_ranking_shows_its_leaders_and_its_notices():
    wide, y = table(n_columns=100)
    names = [NAME, *map(str, range(99))]
    found = rank_table(dataset_of(wide, names, y.astype(float)), n_probes=10)
    assert {NAME, "and 70 more", found.notices[0].message} <= set(shown(found))
