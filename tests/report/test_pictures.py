from dataclasses import replace

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from fewest import InputError, report
from tests.report.runs import ODD_NAMES, run
from tests.report.studies import KINDS, study

SUBJECTS = {
    "plot_curve": "odd",
    "plot_frontier": "odd",
    "plot_models": "odd",
    "plot_frequencies": "odd",
    "plot_contributions": "odd",
    "plot_confusion": "odd",
    "plot_sizes": "odd",
    "plot_effects": "odd",
    "plot_decision_curve": "classes",
    "plot_spectrum": "spectrum",
    "plot_roc": "classes",
    "plot_calibration": "classes",
    "plot_residuals": "numbers",
    "plot_survival": "survival",
    "plot_event_calibration": "survival",
    "plot_learning_curve": "diagnose",
    "plot_complexity_curve": "diagnose",
    "plot_decomposition": "diagnose",
    "plot_comparison": "compare",
    "plot_differences": "compare",
    "plot_ranking": "rank",
    "plot_plan": "plan",
}


def draw(plot, result, **options):
    return plot(result, ax=Figure().add_subplot(), **options)


def line(ax, label):
    return next(each for each in ax.lines if each.get_label().startswith(label))


def bars(ax):
    """Each row's label, with the length of its bar."""
    labels = [each.get_text() for each in ax.get_yticklabels()]
    return {labels[round(bar.get_center()[1])]: bar.get_width() for bar in ax.patches}


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", [name for name in report.__all__ if name.startswith("plot_")])
def test_each_picture_draws_on_the_given_axes_and_refuses_other_results(name):
    kind, plot, ax = SUBJECTS[name], getattr(report, name), Figure().add_subplot()
    assert plot(study(kind) if kind in KINDS else run(kind), ax=ax) is ax
    ax.figure.draw_without_rendering()
    assert ax.has_data()
    assert not pyplot.get_fignums()
    with pytest.raises(InputError, match="cannot draw a str"):
        plot("run/")


def test_without_axes_a_pyplot_figure_is_made():
    pyplot.switch_backend("agg")
    ax = report.plot_curve(run("numbers"))
    assert pyplot.gcf() is ax.figure
    pyplot.close(ax.figure)


def test_the_curve_sets_the_estimate_beside_the_search_scores():
    result = run("numbers")
    ax, curve = draw(report.plot_curve, result), result.curve_frame()[1:]
    assert np.array_equal(line(ax, "Search score").get_xydata(), curve["size", "score"].to_numpy())
    assert line(ax, "On new rows").get_xydata().tolist() == [[2, result.estimate.value]]


def test_the_estimate_is_placed_where_a_bundle_counts_as_one():
    result = run("odd")
    assert {"g_1", "g_2"} <= set(result.features)
    assert line(draw(report.plot_curve, result), "On new").get_xdata() == [len(result.features) - 1]


def test_the_frontier_holds_exactly_the_subsets_that_nothing_cheaper_matches():
    record = run("odd").record
    scores = np.random.default_rng(3).uniform(size=len(record.search.curve))
    curve = [replace(p, score=score) for p, score in zip(record.search.curve, scores, strict=True)]
    ax = draw(report.plot_frontier, replace(record, search=replace(record.search, curve=curve)))
    best = [p for p in curve if not any(q.cost <= p.cost and q.score < p.score for q in curve)]
    assert 0 < len(best) < len(curve)
    assert line(ax, "Frontier").get_xydata().tolist() == [[p.cost, p.score] for p in best]


def test_bars_belong_to_their_labels():
    result, table, plan = run("classes"), study("rank"), study("plan")
    assert bars(draw(report.plot_frequencies, result)) == result.record.evidence.frequencies
    expected = {each.name: each.score for each in table.columns[:2]}
    assert bars(draw(report.plot_ranking, table, top=2)) == expected
    needed = {each.search: each.rows_needed for each in plan.searches}
    assert needed.items() <= bars(draw(report.plot_plan, plan)).items()


def test_residuals_are_true_minus_predicted():
    predicted, true = run("numbers").record.evidence.held_out.residuals
    dots = draw(report.plot_residuals, run("numbers")).lines[0]
    assert np.array_equal(dots.get_data(), [predicted, true - predicted])


def test_an_infinite_score_has_the_longest_bar():
    table = study("rank")
    table = replace(table, columns=(replace(table.columns[0], score=np.inf), *table.columns[1:]))
    lengths = bars(draw(report.plot_ranking, table))
    assert max(lengths, key=lengths.get) == table.columns[0].name
    assert np.isfinite(list(lengths.values())).all()


def test_names_are_labels_as_written():
    labels = draw(report.plot_confusion, run("odd")).get_yticklabels()
    assert set(ODD_NAMES[1:5]) <= {each.get_text() for each in labels}
    assert not any(each.get_parse_math() for each in labels)


@pytest.mark.parametrize(
    ("name", "kind", "reason"),
    [
        ("plot_frontier", "numbers", "no costs"),
        ("plot_roc", "numbers", "no held-out probabilities"),
        ("plot_residuals", "classes", "no held-out numbers"),
        ("plot_confusion", "bbc", "assess='nested'"),
        ("plot_frequencies", "auc", "assess='nested'"),
        ("plot_contributions", "nothing", "no columns"),
    ],
)
def test_a_picture_that_the_run_cannot_give_says_why(name, kind, reason):
    with pytest.raises(InputError, match=reason):
        getattr(report, name)(run(kind))
    assert not pyplot.get_fignums()
