import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.svm import SVC

import fewest
from fewest import InputError
from tests.api.samples import customers, quickly, two_classes, two_of_five


class NearestMean(ClassifierMixin, BaseEstimator):
    def __init__(self, power=2):
        self.power = power

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means_ = np.array([X[y == each].mean(axis=0) for each in self.classes_])
        return self

    def predict(self, X):
        distances = (np.abs(X[:, None] - self.means_) ** self.power).sum(axis=2)
        return self.classes_[distances.argmin(axis=1)]


@pytest.fixture(scope="module")
def result():
    return quickly(customers(), "left", assess="nested")


def test_evaluation_agrees_with_scikit_learn(result):
    later = customers(300, seed=1)
    truth = later["left"].to_numpy()
    found = result.evaluate(later)
    assert found.value == pytest.approx(1 - balanced_accuracy_score(truth, result.predict(later)))
    assert found.rows == 300 and found.miss == found.value - result.estimate.value
    by_auc = result.evaluate(later.drop("left"), truth, metric="auc")
    assert by_auc.value == pytest.approx(roc_auc_score(truth, result.predict_proba(later)[:, 1]))
    assert by_auc.expected is None


def test_other_labels_are_refused_until_mapped(result):
    later = customers(seed=1)
    renamed = later["left"].replace({"yes": "gone", "no": "stayed"})
    with pytest.raises(InputError, match="--label-map"):
        result.evaluate(later, renamed)
    mapped = result.evaluate(later, renamed, label_map={"gone": "yes", "stayed": "no"})
    assert mapped.value == result.evaluate(later).value


@pytest.mark.parametrize("labels", [(0, 1), (-1, 1), (False, True), ("01", "1"), (3, 10)], ids=str)
def test_predictions_are_the_users_own_labels(labels):
    X, y = two_of_five()
    y = np.array(labels)[(y > 0).astype(int)]
    predicted = quickly(X, y).predict(X)
    assert predicted.dtype.kind == y.dtype.kind and np.mean(predicted == y) > 0.9


def test_a_number_has_no_probabilities():
    X, y = two_of_five()
    with pytest.raises(InputError, match="Use predict"):
        quickly(X, y).predict_proba(X)


def test_the_frames_agree_with_the_answer(result):
    assert result.feature_frame()["feature"].to_list() == result.features
    assert set(result.frequency_frame().filter("chosen")["feature"]) == set(result.features)
    assert result.model_frame().filter("chosen")["size"].to_list() == [len(result.features)]
    assert result.curve_frame()["size"].is_sorted()
    assert result.confusion_frame()["rows"].sum() == 200


def test_a_saved_run_is_the_same_run_and_is_not_replaced_unasked(result, tmp_path):
    result.save(tmp_path)
    loaded, later = fewest.load(tmp_path), customers(seed=1)
    assert loaded.to_dict() == result.to_dict() and repr(loaded) == repr(result)
    assert np.array_equal(loaded.predict_proba(later), result.predict_proba(later))
    assert "<html" in (tmp_path / "report.html").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="--overwrite"):
        result.save(tmp_path)


def test_a_scikit_learn_estimator_loads_without_trust(tmp_path):
    X, y = two_classes()
    result = quickly(X, y, models=(SVC(), {"C": [1, 10]}), out=tmp_path)
    assert np.array_equal(fewest.load(tmp_path).predict_proba(X), result.predict_proba(X))


def test_an_estimator_that_cannot_be_saved_is_refused_before_the_work(tmp_path):
    heard, model = [], SVC(kernel=lambda left, right: left @ right.T)
    with pytest.raises(InputError, match="cannot be saved"):
        quickly(*two_classes(), models=model, out=tmp_path, callback=heard.append)
    assert not heard


def test_a_users_own_class_loads_only_with_trust(tmp_path):
    X, y = two_classes()
    result = quickly(X, y, models=(NearestMean(), {"power": [1, 2]}), out=tmp_path)
    with pytest.raises(InputError, match=r"NearestMean.*--trust"):
        fewest.load(tmp_path)
    loaded = fewest.load(tmp_path, trust=[f"{__name__}.NearestMean"])
    assert np.array_equal(loaded.predict_proba(X), result.predict_proba(X))
