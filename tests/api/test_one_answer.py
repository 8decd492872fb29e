"""One model has one figure, which neither the order of the columns nor the seed moves."""

import numpy as np
import polars as pl
import pytest
from sklearn.cross_decomposition import PLSRegression

import fewest
from fewest.record.screen import first_screen
from tests.api.samples import codes, message, quickly


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def frame(X, **more):
    return pl.DataFrame(X, schema=[f"x{at}" for at in range(X.shape[1])]).with_columns(**more)


X = normal(200, 12)
Y = X[:, :4] @ [3.0, 2.0, 1.5, 1.0] + 0.5 * normal(200, seed=1)
CURVED = X[:, 0] * X[:, 1] + np.abs(X[:, 2]) + 0.2 * normal(200, seed=1)


@pytest.mark.parametrize("assess", ["nested", "holdout"])
@pytest.mark.parametrize("target", [Y, normal(200, seed=2)], ids=["signal", "noise"])
def test_the_delivered_size_is_a_point_of_the_curve_and_every_fold_used_it(assess, target):
    result = quickly(X, target, assess=assess, sizes=[2])
    point = result.at(len(result.features))
    assert len(result.features) == (4 if target is Y else 0)
    assert (point.estimate, point.features) == (result.estimate, result.features)
    assert np.array_equal(point.predict(X), result.predict(X))
    if assess == "nested":
        assert sum(result.record.evidence.frequencies.values()) == len(result.features)


def test_the_estimate_and_the_sizes_asked_for_do_not_change_the_answer():
    plain, judged = (
        quickly(X, CURVED, models=None),
        quickly(X, CURVED, models=None, assess="holdout", sizes=[1, 7]),
    )
    assert plain.features == judged.features and set(plain.features) == {"x0", "x1", "x2"}
    assert np.array_equal(plain.predict(X), judged.predict(X))


@pytest.mark.parametrize("width", [12, 600])
def test_the_order_of_the_columns_does_not_change_the_answer(width):
    skewed = np.exp(normal(200, width - 12, seed=3) * (np.arange(width - 12) > 400))
    table = frame(
        np.hstack([X, skewed + normal(200, width - 12, seed=4) ** 2 * 0.01]), y=CURVED + X[:, 5]
    )
    one, other = (
        quickly(table.select(names), "y", models=None, sizes=[5])
        for names in (table.columns, table.columns[::-1])
    )
    assert one.features == other.features and one.at(5).features == other.at(5).features
    assert one.at(5).predict(table) == pytest.approx(other.at(5).predict(table), abs=1e-6)


def test_unnamed_chosen_columns_come_in_the_order_of_the_table():
    result = quickly(X, X[:, 2] + 3 * X[:, 7])
    assert result.features == ["x7", "x2"]
    with pytest.warns(fewest.FewestWarning, match="by position"):
        assert result.predict(X[:, [2, 7]]) == pytest.approx(result.predict(X))


def test_other_seeds_and_another_order_of_rows_give_the_same_list():
    wide = np.hstack([X, normal(200, 500, seed=3)])[:90]
    orders = (np.random.default_rng(seed).permutation(90) for seed in range(3))
    lists = [quickly(wide[at], Y[at], seed=seed).features for seed, at in enumerate(orders)]
    assert lists == [["x0", "x1", "x2", "x3"]] * 3


@pytest.mark.parametrize("options", [{}, {"max_features": 3}])
def test_noise_seldom_gets_a_column(options):
    runs = (
        quickly(normal(60, 40, seed=seed), normal(60, seed=seed + 99), **options)
        for seed in range(20)
    )
    assert sum(bool(result.features) for result in runs) <= 2


def test_the_tolerance_moves_the_size_and_the_run_saves_its_sentence(tmp_path):
    faint = X @ 0.6 ** np.arange(12) + 0.3 * normal(200, seed=1)
    runs = [quickly(X, faint, tolerance=share) for share in (0, 0.05, 0.3)]
    assert len(runs[0].features) > len(runs[1].features) > len(runs[2].features)
    runs[2].save(tmp_path)
    assert "within 30%" in fewest.load(tmp_path).to_dict()["size_reason"]
    with pytest.raises(fewest.InputError, match="Give a share"):
        quickly(X, Y, tolerance=5)


def test_a_model_with_a_formula_is_preferred_where_it_costs_next_to_nothing():
    assert quickly(X, Y, models=None).model.name == "ridge"
    assert quickly(X, CURVED, models=None).model.name == "average"


def test_no_size_of_a_default_run_holds_a_training_row():
    result = quickly(X, CURVED, models=None, sizes=[3, 5, 12])
    for size in (3, 5, 12):
        predictor = result.at(size).record.predictor
        kernel = next(own for own in predictor.model.members if hasattr(own, "rows"))
        rows = predictor.preparation.apply(X[:, predictor.columns]) @ kernel.projection
        nearest = np.linalg.norm(rows[:, None] - kernel.rows, axis=2).min()
        assert len(kernel.rows) <= len(X) / 3 and nearest > 0.01
    assert "stores-rows" not in codes(result)
    assert "stores-rows" in codes(quickly(X, Y, models="neighbours"))


def test_an_estimator_that_needs_several_columns_gets_them():
    result = quickly(
        X, 3 * X[:, 0] + normal(200, seed=1), models=PLSRegression(3), assess="holdout"
    )
    assert result.features[0] == "x0" and len(result.features) == 3 and result.estimate.value < 1.3


@pytest.fixture(scope="module")
def twinned():
    """x0 has a twin with the other sign, and x1 has none."""
    twin = -X[:, 0] + 0.05 * normal(200, seed=4)
    y = 2 * X[:, 0] + X[:, 1] + normal(200, seed=1)
    return quickly(frame(X, twin=twin, y=y), "y", assess="nested")


def test_a_twin_is_a_substitute_and_a_lone_column_has_none(twinned):
    (found,) = twinned.substitute_frame().to_dicts()
    assert {found["column"], found["substitute"]} == {"x0", "twin"}
    assert found["correlation"] < -0.99 and abs(found["change"]) < 0.03


def test_a_close_column_that_cannot_take_the_place_is_no_substitute():
    level = normal(200, 1, seed=5)
    table = frame(level + 0.1 * X[:, :5], y=X[:, 0] - X[:, 1] + 0.1 * normal(200, seed=1))
    result = quickly(table, "y")
    assert set(result.features) == {"x0", "x1"} and result.substitute_frame().is_empty()


def test_twins_count_as_one_in_the_core_and_noise_has_none(twinned):
    assert twinned.core == tuple(twinned.features) and len(twinned.core) == 2
    assert twinned.feature_frame()["frequency"].to_list() == [1, 1]
    forced = quickly(normal(60, 200), normal(60, seed=1), assess="nested", size_rule="best")
    assert forced.core == ()


def test_a_covariate_is_adjusted_for_and_not_shipped():
    batch = np.arange(200) % 4
    shifted = np.column_stack([X[:, :6], X[:, 6:] + 3 * np.array([1, -1, 1, -1])[batch, None]])
    y = np.array([2, -2, 2, -2])[batch] + X[:, 0] + 0.3 * normal(200, seed=1)
    table = frame(shifted, lot=np.array(list("ABCD"))[batch], y=y)
    assert "x0" not in quickly(table.drop("lot"), "y", max_features=1).features
    result = quickly(table, "y", adjust="lot", max_features=1, assess="nested")
    assert result.features == ["x0"] and result.sizes == [0, 1]
    assert result.predict(table.select("x0")) == pytest.approx(X[:, 0], abs=0.6)
    # The headline is the shipped model's, and the added value that of a model with the batch.
    assert result.estimate.value == pytest.approx(2, abs=0.15)
    assert result.to_dict()["against_kept"]["value"] == pytest.approx(
        0.3 - np.hypot(X[:, 0].std(), 0.3), abs=0.05
    )
    assert quickly(table.with_columns(y=y - X[:, 0]), "y", adjust="lot").features == []


def test_beside_a_covariate_the_kept_columns_alone_have_their_own_figure():
    result = quickly(X, Y, keep=[3], adjust=[0], assess="nested")
    alone = result.at(1)
    assert alone.features == ["x3"] and f"from {alone.estimate.value:.3g} to" in " ".join(
        str(result).split()
    )


def test_kept_columns_are_followed_by_one_two_and_three_more():
    assert quickly(X, X[:, 0], keep=[5, 6, 7, 8]).sizes[:4] == [4, 5, 6, 7]


def test_with_prices_the_curve_has_the_cheap_kits(tmp_path):
    costs = [100, 40, 5, 1, *[3] * 8]
    quickly(X, Y, costs=costs, assess="nested", out=tmp_path)
    result = fewest.load(tmp_path)
    kits = {budget: result.at(budget=budget) for budget in (1, 10, 60, 1000)}
    found = [sorted(kit.features)[:4] for kit in kits.values()]
    assert found[:3] == [["x3"], ["x2", "x3"], ["x1", "x2", "x3"]]
    assert sorted(result.at(budget=45).features) == ["x1", "x2"]
    assert kits[60].estimate.low < np.hypot(3, 0.5) < kits[60].estimate.high
    assert result.size_frame()["cost"].is_sorted() and kits[1000].estimate.value < 0.6
    with pytest.raises(fewest.InputError, match="cheapest costs 1"):
        result.at(budget=0.5)


def test_a_kit_stays_a_kit_in_advice_refits_and_recalibration():
    result = quickly(X, Y, costs=[100, 40, 5, 1, *[3] * 8], assess="nested")
    kit = result.at(budget=10)
    assert first_screen(kit.record, "run").next.endswith("NEW.csv --budget 6.0")
    options = kit.estimator.get_params()["options"]
    assert options["budget"] >= 6 and "max_features" not in options
    with pytest.raises(fewest.InputError, match="no model that costs at most 10"):
        result.recalibrated(X, Y + 1).at(budget=10)


def test_a_suspected_leak_gets_a_held_out_figure_without_it():
    table = frame(X, after=Y + 0.01 * normal(200, seed=6), y=Y)
    result = quickly(table, "y", assess="nested")
    honest = quickly(table.drop("after"), "y", assess="nested").estimate.value
    said = message(result, "leak-suspect").split("on new rows is ")[1].split(",")[0]
    assert result.features[0] == "after" and float(said) == pytest.approx(honest, rel=0.03)
