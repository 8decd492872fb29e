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
def test_a_drifting_target_asks_for_time(frame, wishes):
    notices = study_of(frame, target="y", **wishes).notices
    assert codes_of(notices) == ["drifts-with-time"]
    assert "--time day" in notices[0].message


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
