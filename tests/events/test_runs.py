"""`select` and the command line, for survival times and for counts."""

import io
import json

import numpy as np
import polars as pl
import pytest
from onnxruntime import InferenceSession
from pytest import approx
from sklearn.metrics import mean_poisson_deviance
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv

import fewest as library
from fewest import InputError
from fewest.api.rows import score_sheet
from fewest.tables import build_study, read_table
from tests.cli.conftest import fewest  # noqa: F401
from tests.events.samples import counts, policies, survival, trial
from tests.export.engines import in_duckdb, in_sqlite

both_kinds = pytest.mark.parametrize(("run", "table"), [(survival, trial), (counts, policies)])


@pytest.fixture(scope="module")
def study():
    return survival(trial(400), models=None, horizon=24)


@pytest.fixture(scope="module")
def book():
    return counts(policies(600), models=None)


def codes(frame, target, **options):
    found = build_study(read_table(frame), target=target, **options)
    return {each.code: each.message for each in found.notices}


def test_risks_and_chances_are_near_the_truth(study):
    later = trial(2000, seed=1)
    risks, true = study.predict(later), (later["a"] - 0.7 * later["b"]).to_numpy()
    assert set(study.features) == {"a", "b"} and np.corrcoef(risks, true)[0, 1] > 0.98
    for horizon in (6, 24):
        chances = study.predict_proba(later, horizon=horizon)
        assert np.abs(chances + np.expm1(-horizon / 20 * np.exp(true))).mean() < 0.04
    assert study.predict_proba(later) == approx(chances)
    expected = concordance_index_censored(later["died"].to_numpy() == 1, later["months"], risks)[0]
    assert study.evaluate(later).value == approx(expected)
    assert study.estimate.low < expected < study.estimate.high and study.baseline == 0.5
    assert study.evaluate(later, metric="brier").metric == "horizon_brier"


def test_counts_follow_the_exposure(book):
    later = policies(2000, seed=1)
    said = book.predict(later)
    assert set(book.features) == {"a", "b"}
    assert said.sum() == approx(later["claims"].sum(), rel=0.1)
    assert book.evaluate(later).value == approx(mean_poisson_deviance(later["claims"], said))
    assert book.predict(later.with_columns(years=1)) * later["years"].to_numpy() == approx(said)
    with pytest.raises(InputError, match="for one unit"):
        book.predict(later.drop("years"))


@pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
def test_a_far_row_gets_a_finite_positive_count(book):
    said = book.predict({"a": [-1e9, 1e9], "b": [0, 0], "years": [1, 1]})
    assert (said > 0).all() and np.isfinite(said).all()


def test_saved_runs_predict_alike_and_draw_their_pictures(study, book, tmp_path):
    for result, table, words in ((study, trial(), "Hazard ratios"), (book, policies(), "Observed")):
        result.save(folder := tmp_path / result.metric)
        loaded = library.load(folder)
        assert loaded.at(1).predict(table) == approx(result.at(1).predict(table))
        assert json.dumps(loaded.to_dict()) == json.dumps(result.to_dict(), allow_nan=False)
        assert words in (folder / "report.html").read_text()
    groups = study.record.evidence.held_out.risk_groups
    assert groups[0].observed[2] < groups[2].observed[1]
    assert groups[0].observed[1] < groups[0].predicted < groups[0].observed[2]


@both_kinds
@pytest.mark.parametrize(
    "options",
    [
        {"keep": "site", "group": "clinic", "weight": "w", "assess": "nested"},
        {"costs": {"*": 1}, "budget": 2, "time": "clinic", "size_rule": "lean"},
        {"models": "boosting", "bundle": {"both": ["a", "b"]}},
        {"search": "floating", "max_features": 2, "assess": "none"},
        {"assess": "bbc"},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_option_works(run, table, options):
    rows = np.arange(200)
    frame = table(200).with_columns(clinic=rows // 10, w=rows % 3)
    result = run(frame, drop=[n for n in ("clinic", "w") if n not in options.values()], **options)
    assert {"a", "b"} <= set(result.features)
    if result.estimate:
        assert (result.estimate.value > result.baseline) == (result.metric == "c_index")


@pytest.mark.parametrize("metric", ["auc", "brier"])
def test_a_metric_at_the_horizon(metric):
    result = survival(metric=metric, horizon=12)
    assert result.metric == f"horizon_{metric}"
    assert (result.estimate.value > result.baseline) == (metric == "auc")


def test_noise_gives_the_curve_of_all_rows():
    result = survival(trial().drop("a", "b", "c", "site"), horizon=12)
    assert result.features == [] and result.estimate.low < 0.5 < result.estimate.high
    assert np.ptp(result.predict_proba(trial())) == 0


def test_the_target_may_come_in_scikit_survivals_form():
    frame = trial()
    X, y = frame.drop("months", "died"), Surv.from_arrays(frame["died"] == 1, frame["months"])
    result = library.select(X, y, models="cox", effort="quick", assess="none")
    assert result.evaluate(X, y).value == approx(survival(assess="none").evaluate(frame).value)


def test_a_run_resumes_only_with_its_own_horizon(tmp_path):
    def interrupt(progress):
        if progress.done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        survival(out=tmp_path, callback=interrupt)
    with pytest.raises(InputError, match="horizon"):
        survival(out=tmp_path, resume=True, horizon=5)
    assert survival(out=tmp_path, resume=True).estimate == survival().estimate


@pytest.mark.parametrize(
    ("censored", "event", "positive"),
    [
        (False, True, None),
        ("No", "Yes", None),
        (1.0, 2.0, 2),
        ("0:LIVING", "1:DECEASED", None),
        ("censored", "gone", None),
        (1, 0, 0),
        ("p", "q", "Q"),
    ],
)
def test_the_event_is_found_in_any_coding(censored, event, positive):
    frame = trial()
    coded = frame.with_columns(
        died=pl.Series([event if each else censored for each in frame["died"]])
    )
    found = build_study(read_table(coded), target="months", event="died", positive=positive)
    assert found.dataset.target["event"].tolist() == (frame["died"] == 1).to_list()
    assert found.dataset.names == ["a", "b", "c", "d", "site"]
    assert found.dataset.response.worth() == frame["died"].sum()


def with_cell(frame, name, value):
    return frame.with_columns(frame[name].clone().scatter(2, value))


@pytest.mark.parametrize(
    ("run", "frame", "options", "words"),
    [
        (survival, trial().with_columns(died=0), {}, "No row of 'died' has the event"),
        (survival, with_cell(trial(), "died", 2), {}, "Name the event with --positive"),
        (survival, with_cell(trial(), "months", -1), {}, "'months' is -1 in row 3"),
        (survival, None, {"event": None, "task": "survival"}, "Name it with --event"),
        (survival, None, {"event": "months"}, "--positive"),
        (survival, None, {"horizon": 1000}, "no row was followed beyond"),
        (survival, None, {"horizon": -1}, "above zero"),
        (survival, None, {"task": "regression"}, "makes the task survival"),
        (survival, None, {"metric": "rmse"}, "Choose from c_index"),
        (survival, None, {"models": "ridge"}, "use cox, scorecard, boosting"),
        (survival, None, {"keep": "died"}, "is the event"),
        (counts, with_cell(policies(), "claims", -1), {}, "'claims' is -1 in row 3"),
        (counts, policies().with_columns(claims=0.5), {}, "whole number"),
        (counts, policies().with_columns(claims=0), {}, "Every count"),
        (counts, with_cell(policies(), "years", 0), {}, "'years' is 0 in row 3"),
        (counts, with_cell(policies(), "years", None), {}, "'years' is missing in row 3"),
        (counts, None, {"horizon": 3}, "--horizon is for survival"),
        (counts, None, {"positive": 1}, "--positive"),
    ],
)
def test_refusals(run, frame, options, words):
    with pytest.raises(InputError, match=words):
        run(frame, **options)


def test_refusals_of_a_finished_run(study, book):
    with pytest.raises(InputError, match="no row was followed beyond"):
        study.predict_proba(trial(), horizon=1000)
    with pytest.raises(InputError, match="'died' as the event"):
        study.evaluate(trial().drop("died"))
    with pytest.raises(InputError, match="holds '2'"):
        study.evaluate(with_cell(trial(), "died", 2))
    with pytest.raises(InputError, match="no C-index"):
        study.evaluate(trial().with_columns(died=0))
    with pytest.raises(InputError, match="horizon is for survival"):
        book.predict_proba(policies(), horizon=3)


def test_the_audit_names_the_flags():
    for target in ("died", "months"):
        assert "--target months --event died" in codes(trial(), target)["survival-suspect"]
    assert "survival-suspect" not in codes(trial().rename({"months": "age_years"}), "died")
    assert "--task counts" in codes(policies(), "claims")["counts-suspect"]
    even = policies().with_columns(claims=np.arange(300) % 5)
    assert "counts-suspect" not in codes(even, "claims")
    assert (
        codes(trial(), "months", event="died") == codes(policies(), "claims", task="counts") == {}
    )
    leaky = trial().with_columns(cause=pl.when(pl.col("died") == 1).then(pl.col("site")))
    assert "'cause'" in codes(leaky, "months", event="died")["follow-up-leak"]


@both_kinds
@pytest.mark.parametrize("is_linear", [True, False])
def test_exports_give_the_columns_of_predict(run, table, is_linear, tmp_path):
    options = {} if is_linear else {"models": "boosting"}
    result = run(table(100), keep=["a", "site"], max_features=2, assess="none", **options)
    later = table(20, seed=1)
    expected = np.column_stack(list(score_sheet(result.record, later, {})[0].values()))
    assert expected.shape == (20, 2)
    result.export(tmp_path / "model.sql")
    for engine in (in_duckdb, in_sqlite):
        assert np.array(engine((tmp_path / "model.sql").read_text(), later)) == approx(expected)
    result.export(tmp_path / "model.onnx")
    session = InferenceSession(tmp_path / "model.onnx")
    feed = {each.name: later[each.name].to_numpy() for each in session.get_inputs()}
    assert np.transpose(session.run(None, feed)) == approx(expected)


def test_ratios_subgroups_and_the_horizon(study, book, tmp_path):
    for result, name in ((study, "hazard_ratio"), (book, "rate_ratio")):
        ratios = dict(result.coefficient_frame().select("feature", name).rows()[1:])
        assert ratios == approx({"a": np.exp(1), "b": np.exp(-0.7)}, rel=0.25)
    later = trial(1000, seed=1)
    found = study.evaluate(later, by="site", report=tmp_path / "cohort.html")
    east = study.evaluate(later.filter(site="east"))
    assert found.subgroups[0].estimate.value == approx(east.value)
    document = study.to_dict()
    assert document["horizon"] == 24 and "By 24" in study._repr_html_()
    for name in ("horizon_auc", "horizon_brier"):
        expected = document["at_horizon"][name]
        assert expected["low"] < found.metrics[name].value < expected["high"]
    for refused in (
        lambda: book.predict_interval(policies(), 0.9),
        lambda: survival(threshold=0.3),
    ):
        with pytest.raises(InputError):
            refused()


def test_the_command_line(fewest):  # noqa: F811
    trial().write_csv("trial.csv")
    data = "trial.csv --target months --event died"
    quick = "--effort quick --jobs 1 --quiet --json"
    found = fewest(f"select {data} --models cox --assess none --out run {quick}").json
    assert (found["task"], found["metric"]) == ("survival", "c_index")
    scores = pl.read_csv(io.StringIO(fewest("predict run trial.csv --horizon 12").out))
    assert scores.columns == ["prediction", "probability_by_12"]
    assert fewest(f"rank {data} --json").json["features"] == ["a", "b"]
    assert (
        fewest(f"assess {data} --model cox --method holdout {quick}").json["estimate"]["low"] > 0.5
    )
    policies().write_csv("book.csv")
    assert fewest("rank book.csv --target claims --exposure years --json").json["features"] == [
        "a",
        "b",
    ]


def test_held_out_counts_are_counts_beside_their_exposure_and_rate():
    frame = counts().held_out_frame()
    rows = policies()[frame["row"]]
    assert frame["true"].to_list() == rows["claims"].to_list()
    assert np.allclose(frame["prediction"], frame["rate"] * rows["years"])


def test_the_scale_of_the_weights_does_not_move_the_baseline_of_counts():
    weights = np.linspace(1, 2, 300)
    usual, tiny = (counts(weight=scale * weights).baseline for scale in (1, 1e-9))
    assert np.isclose(usual, tiny)
