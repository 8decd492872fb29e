"""Which status is the event, and the columns that the follow-up determines."""

import numpy as np
import pandas as pd
import pytest

from fewest import InputError
from tests.tables.samples import study_of

RANDOM = np.random.default_rng(0)
RISK, AGE = RANDOM.normal(size=200), RANDOM.uniform(40, 80, 200)
DEATH, END = RANDOM.exponential(90 * np.exp(-0.8 * RISK)), RANDOM.uniform(20, 90, 200)
MONTHS, DIED = np.minimum(DEATH, END).round(2) + 0.01, DEATH < END
RELAPSE = RANDOM.exponential(50 * np.exp(-0.8 * RISK))
ENROLLED = pd.Timestamp("2010-01-01") + pd.to_timedelta(RANDOM.integers(1500, size=200), "D")
LEFT = ENROLLED + pd.to_timedelta((30.4 * MONTHS).round(), "D")
BASE = {"risk": RISK, "age": AGE.round(), "enrolled": ENROLLED, "months": MONTHS}


def events(name, if_died, if_not, **wishes):
    frame = pd.DataFrame(BASE | {name: np.where(DIED, if_died, if_not)})
    return study_of(frame, target="months", event=name, **wishes).dataset.target["event"]


@pytest.mark.parametrize(
    ("name", "if_died", "if_not"),
    [
        *((name, 0, 1) for name in ("alive", "isAlive", "survived", "event_free", "CNSR", "lebt")),
        *(
            (name, 1, 0)
            for name in ("status", "OS_STATUS", "not_alive", "progression_free_survival")
        ),
        ("is_censored", False, True),
        ("still active", "no", "yes"),
        ("vivo", "no", "sí"),
        ("outcome", "did not survive", "survivor"),
        ("outcome", "Non-survivor", "Survivor"),
        ("outcome", "nonsurvivor", "other"),
        ("outcome", "metastasis", "no metastasis"),
        ("outcome", "relapse", "relapse-free"),
        ("outcome", "1:DECEASED", "0:LIVING"),
        ("alive", "décédé", "vivant"),
    ],
)
def test_the_name_or_the_labels_settle_the_event(name, if_died, if_not):
    assert events(name, if_died, if_not).tolist() == DIED.tolist()


@pytest.mark.parametrize(
    ("name", "if_died", "if_not"),
    [
        ("status", 2, 1),
        ("cens", 1, 0),
        ("survival", 0, 1),
        ("dead_or_alive", 1, 0),
        ("s", "A", "B"),
    ],
)
def test_otherwise_the_event_must_be_named(name, if_died, if_not):
    with pytest.raises(InputError, match=f"'{name}'.*--positive"):
        events(name, if_died, if_not)
    assert events(name, if_died, if_not, positive=if_died).tolist() == DIED.tolist()


def survival(extra, **wishes):
    frame = pd.DataFrame(BASE | {"died": DIED} | extra)
    return study_of(frame, target="months", event="died", **wishes)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("DFS_MONTHS", np.minimum(MONTHS, RELAPSE)),
        ("v7", np.minimum(MONTHS, RELAPSE)),
        ("days_clear", (30.4 * np.minimum(MONTHS, RELAPSE)).round()),
        ("v7", MONTHS / 12),
        ("PFS_STATUS", np.where(DIED | (RELAPSE < MONTHS), "1:Progressed", "0:Free")),
        ("recurrence", RELAPSE < MONTHS / 4 + 40 * DIED),
        ("v7", np.where(DIED, np.array(["heart", "cancer"])[(RISK > 0) * 1], "none of these")),
        ("v7", AGE.round() + MONTHS / 12),
        ("age_now", (AGE + MONTHS / 12).round()),
        ("year_of_last_contact", LEFT.year),
        ("abschluss", LEFT),
        ("v7", LEFT.where(DIED)),
    ],
)
def test_what_the_follow_up_determines_is_set_aside(name, values):
    study = survival({name: values})
    assert study.dataset.names == ["risk", "age", "enrolled"]
    assert [(n.code, n.columns) for n in study.notices if n.acted] == [("follow-up-leak", (name,))]
    assert name in survival({name: values}, keep=name).dataset.names


def test_what_is_known_at_the_start_is_left_alone():
    known = {
        "prior_relapse": RISK > 0.5,
        "heart_failure": RISK > 1,
        "months_since_diagnosis": np.exp(2 - RISK),
        "stage": np.digitize(RISK, [-1, 0, 2]),
        "father_age_at_death": AGE[::-1],
        "start_weight": AGE + RISK,
    }
    assert [notice for notice in survival(known).notices if notice.acted] == []


@pytest.mark.parametrize("name", ["start", "entry_time", "tstart"])
def test_a_start_that_no_time_precedes_is_the_entry(name):
    start = MONTHS * np.random.default_rng(1).uniform(0, 0.9, 200)
    study = survival({name: start})
    assert study.dataset.target["entry"].tolist() == start.tolist()
    assert name not in study.dataset.names
    assert survival({name: start}, drop=name).schema.target.follow_up.entry is None


@pytest.mark.parametrize(
    ("target", "name", "values"),
    [
        ("died", "months", MONTHS),
        ("y", "futime", MONTHS),
        ("verstorben", "Monate", MONTHS),
        ("died", "date_last_seen", LEFT),
    ],
)
def test_the_follow_up_of_an_event_that_is_the_target_is_set_aside(target, name, values):
    study = study_of(pd.DataFrame({"risk": RISK, name: values, target: DIED}), target=target)
    assert (study.dataset.names, study.dataset.rows.time) == (["risk"], None)


def test_the_term_of_a_loan_is_no_follow_up():
    frame = pd.DataFrame({"a": RISK, "duration": np.exp(3 + RISK / 2).round(), "default": DIED})
    assert study_of(frame, target="default").notices == []
