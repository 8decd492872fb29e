import numpy as np
import pandas as pd
import pytest

from tests.tables.samples import codes_of, columns_of, save, study_of

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=300)
DAYS = pd.date_range("2023-01-01", periods=300)
FRAME = pd.DataFrame({"day": DAYS, "x": RANDOM.normal(size=300), "y": NOISE.cumsum()})


@pytest.mark.parametrize(
    ("frame", "wishes"),
    [
        (FRAME, {}),
        (FRAME.sample(frac=1, random_state=0), {}),
        (FRAME.astype({"day": str}), {"drop": "day"}),
        (FRAME.set_index("day"), {}),
        (FRAME.assign(day=np.arange(300) // 20), {}),
        (FRAME.assign(y=np.arange(300) / 150 + NOISE > 1), {}),
        (FRAME.assign(y=np.arange(300) / 3 + NOISE), {}),
    ],
)
def test_a_drifting_target_is_judged_in_time_order(frame, wishes):
    study = study_of(frame, target="y", **wishes)
    assert [(notice.code, notice.acted) for notice in study.notices] == [("drifts-with-time", True)]
    days = frame.reset_index()["day"]
    assert study.dataset.rows.time.tolist() == (days.rank(method="dense") - 1).tolist()
    overruled = study_of(frame, target="y", time="none", **wishes)
    assert (overruled.dataset.rows.time, overruled.notices[0].acted) == (None, False)


@pytest.mark.parametrize(
    ("frame", "wishes"),
    [
        (FRAME, {"time": "day"}),
        (FRAME.assign(y=NOISE), {}),
        (FRAME.assign(y=NOISE > 0).sort_values("y"), {}),
        (FRAME.assign(day=np.arange(300)).sample(frac=1, random_state=0), {}),
    ],
)
def test_no_drift_is_reported(frame, wishes):
    assert columns_of(study_of(frame, target="y", **wishes).notices, "drifts-with-time") == []


def test_later_rows_have_their_time_in_the_order_of_training(tmp_path):
    text = FRAME.to_csv(index=False, date_format="%m/%d/%Y")
    schema = study_of(save(tmp_path, text), target="y", time="day").schema
    later = schema.read(save(tmp_path, "day,x,y\n02/01/2024,1,1\n01/02/2024,2,2\n"))
    assert schema.encode_outcome(later).rows.time.tolist() == [1, 0]
    timeless = schema.encode_outcome(schema.read(FRAME[["x", "y"]]))
    assert (timeless.rows.time, codes_of(timeless.notices)) == (None, ["role-column-absent"])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("order_date", DAYS.strftime("%Y%m%d").astype(int)),
        ("quarter", pd.period_range("2001", periods=15, freq="Q").astype(str).repeat(20)),
        ("when", DAYS.where(np.arange(300) % 20 > 0)),
    ],
)
def test_other_forms_of_a_date_order_the_rows(name, values):
    frame = FRAME.drop(columns="day").assign(**{name: values}).sample(frac=1, random_state=0)
    assert study_of(frame, target="y").dataset.rows.time is not None


@pytest.mark.parametrize(
    ("frame", "wishes"),
    [
        (FRAME.rename(columns={"day": "date_of_birth"}), {}),
        (FRAME.assign(patient=np.arange(300) // 5, y=NOISE[::5].repeat(5)), {}),
        (FRAME.assign(y=np.arange(300) > 200), {}),
        (FRAME, {"folds": np.arange(300) % 3}),
    ],
)
def test_time_order_is_not_imposed_where_it_cannot_serve(frame, wishes):
    assert study_of(frame, target="y", **wishes).dataset.rows.time is None
