import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.linear_model import Ridge
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import fewest
from fewest import AutoRegressor, AutoSelector, InputError, RankingSelector, WrapperSelector
from tests.api.samples import customers, quickly, two_of_five
from tests.auto.test_estimators import expected_failures

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
QUICK = {"models": "ridge", "effort": "quick"}


@parametrize_with_checks([AutoSelector(**QUICK)], expected_failed_checks=expected_failures)
@pytest.mark.filterwarnings("ignore:No features were selected")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_selector_chooses_as_the_regressor_does_even_for_whole_numbers():
    X, y = two_of_five(60)
    selector = AutoSelector(**QUICK).fit(X, np.round(100 * y))
    assert selector.features_ == AutoRegressor(**QUICK).fit(X, np.round(100 * y)).features_
    assert make_pipeline(AutoSelector(**QUICK), Ridge()).fit(X, y).score(X, y) > 0.99


def test_the_selector_hands_on_categories_as_they_came():
    table = customers().drop("customer_id")
    kept = AutoSelector(**QUICK).fit_transform(table.drop("left"), table["left"])
    assert kept.equals(table.select("plan", "calls"))


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_the_estimator_takes_the_table_as_given_and_suits_any_scorer(positive):
    table = pd.DataFrame(customers().to_dict(as_series=False))
    result = quickly(table, "left", positive=positive)
    model, X, y = (
        pickle.loads(pickle.dumps(result.estimator)),
        table.drop(columns="left"),
        table.left,
    )
    assert model.predict(X).tolist() == result.predict(table).tolist()
    wanted = roc_auc_score(y == positive, result.predict_proba(X)[:, 1])
    assert get_scorer("roc_auc")(model, X, y) == pytest.approx(wanted)
    drops = permutation_importance(model, X, y, n_repeats=1, random_state=0).importances_mean
    assert set(X.columns[drops > 0]) == set(result.features) == {"plan", "calls"}


def test_the_estimator_works_in_pipelines_frozen_or_refitted(tmp_path):
    X, y = two_of_five(60)
    quickly(X, y).save(tmp_path / "run")
    result = fewest.load(tmp_path / "run")
    frozen = make_pipeline(FunctionTransformer(), FrozenEstimator(result.estimator)).fit(X, -y)
    assert frozen.predict(X) == pytest.approx(result.predict(X))
    refitted = make_pipeline(FunctionTransformer(), result.estimator).fit(X, -y)
    assert refitted.predict(X) == pytest.approx(-result.predict(X))
    assert np.ptp(partial_dependence(result.estimator, X, [3], grid_resolution=3)["average"]) > 5


def test_cross_validating_the_estimator_sees_neither_the_held_out_rows_nor_the_target():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(40, 31))).add_prefix("x")
    model = quickly(table, "x30", keep=[f"x{at}" for at in range(25)]).estimator
    assert cross_val_score(model, table, table.x30, cv=2).mean() < 0.1


def test_groups_that_were_given_as_values_are_asked_for_again():
    X, y = two_of_five()
    model = clone(quickly(X, y, group=np.arange(40) // 2, models=[Ridge()]).estimator)
    with pytest.raises(InputError, match="'group' cannot be used again"):
        model.fit(X, y)
    assert model.fit(X, y, groups=np.arange(40) // 2).result_.model.name == "Ridge"


def test_results_selectors_assessments_and_comparisons_draw_themselves():
    X, y = two_of_five()
    labels = {
        "umber of columns": [
            quickly(X, y),
            WrapperSelector(Ridge()).fit(X, y),
            RankingSelector("f").fit(X, y),
        ],
        "chosen columns": [AutoSelector(**QUICK).fit(X, y)],
        "ranker": [RankingSelector("f", 2).fit(X, y)],
        "lower is better": [
            fewest.assess(Ridge(), X, y, effort="quick"),
            fewest.compare([Ridge(), Ridge(100)], X, y, effort="quick"),
        ],
    }
    for label, drawables in labels.items():
        for drawable in drawables:
            ax = Figure().add_subplot()
            assert drawable.plot(ax) is ax and label in ax.get_xlabel() and ax.has_data()


def test_survival_times_are_selected_for_and_scored_by_the_c_index():
    X, risk = two_of_five(80)
    y = np.array([(row % 4 > 0, time) for row, time in enumerate(np.exp(-risk))], "?,f8")
    assert quickly(X, y, models="cox").estimator.fit(X, y).score(X, y) > 0.9
    assert {"x3", "x4"} <= set(AutoSelector(models="cox", effort="quick").fit(X, y).features_)
