"""The commands beside the main job: rank, assess, compare and diagnose."""

from pathlib import Path

import polars as pl
import pytest

TABLE = "train.csv --target left"
QUICK = "--effort quick --method holdout --jobs 1"


def is_picture(name):
    return "<svg" in Path(name).read_text(encoding="utf-8")


def test_rank(fewest):
    document = fewest(f"rank {TABLE} --level 0.001 --json --out ranks.csv --plot ranks.svg").json
    assert sorted(document["features"]) == ["calls", "plan"]
    assert len(pl.read_csv("ranks.csv")) == 5 and is_picture("ranks.svg")
    assert "The first 3 lines are shown" in fewest(f"rank {TABLE} --top 3").out


def test_rank_adjusts_for_columns_of_the_file(fewest):
    document = fewest(f"rank {TABLE} --level 0.001 --adjust 1,age --json").json
    assert (document["features"], document["adjusted_for"]) == (["calls"], ["plan", "age"])
    assert "beyond 'plan'" in fewest(f"rank {TABLE} --adjust plan").out
    assert "'left'" in fewest(f"rank {TABLE} --adjust left").err


def test_rank_finds_covariates_among_the_labels(fewest):
    table = pl.read_csv("train.csv")
    table.select("customer_id", "plan", "left").reverse().write_csv("sheet.csv")
    table.drop("plan", "left").write_csv("assay.csv")
    joined = fewest("rank assay.csv --labels sheet.csv --target left --adjust plan --json").json
    assert joined["ranking"] == fewest(f"rank {TABLE} --adjust plan --json").json["ranking"]


def test_assess_names_the_columns_that_a_built_in_model_chose(fewest):
    document = fewest(f"assess {TABLE} --model ridge {QUICK} --json").json
    assert {"calls", "plan"} <= set(document["frequencies"])
    assert document["estimate"]["high"] < document["baseline"]
    assert 0 < document["selection_score"] < document["baseline"]


def test_assess_takes_an_estimator_by_name(fewest):
    ran = fewest(f"assess train.csv --target calls --model 'Ridge(alpha=2)' {QUICK}")
    assert ran.code == 0 and "rmse" in ran.out


def test_the_positive_class_is_that_of_select(fewest):
    table = pl.read_csv("train.csv")
    table.with_columns(pl.col("left").replace("yes", "Yes")).write_csv("capital.csv")

    def f1(arguments):
        ran = fewest(f"assess {arguments} --model GaussianNB --metric f1 {QUICK} --json --quiet")
        assert ran.err == ""
        return ran.json["estimate"]["value"]

    assert f1("capital.csv --target left") == f1(TABLE) != f1(f"{TABLE} --positive no")


def test_compare(fewest):
    line = f"compare {TABLE} --models 'DummyClassifier,SVC(C=1, kernel=\"linear\")' {QUICK}"
    (difference,) = fewest(f"{line} --json --plot models.svg").json["differences"]
    assert difference["p_value"] < 0.01 and is_picture("models.svg")
    assert "SVC" in fewest(line).out


def test_diagnose(fewest):
    line = f"diagnose {TABLE} --model DecisionTreeClassifier --resamples 3 --jobs 1"
    document = fewest(f"{line} --json --plot tree.svg").json
    assert document["fit"] == "overfitting" and is_picture("tree.svg")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"rank {TABLE} --ranker relif", "Did you mean 'relieff'?"),
        (f"rank {TABLE} --plot ranks.doc", ".png"),
        ("diagnose absent.csv --plot tree.doc", ".png"),
        ("rank train.csv left", "use --target"),
        ("rank train.csv --labels later.csv --out later.csv", "would replace an input"),
        (f"rank {TABLE} --seed -1 --probes 10", "seed is -1"),
        (f"rank {TABLE} --out - --json", "--out"),
        (f"rank {TABLE} --top -1", "--top"),
        (f"assess {TABLE} --model SVR", "not for classification"),
        (f"assess {TABLE} --model os.system", "not a scikit-learn estimator"),
        (f"assess {TABLE} --model 'SVC(C=-1)' {QUICK}", "'C'"),
        (f"assess {TABLE} --confidence 95", "confidence"),
        (f"compare {TABLE} --models ridge", "two"),
        (f"compare {TABLE}", "--models"),
        (f"diagnose {TABLE} --model rigde", "Did you mean 'ridge'?"),
        (f"diagnose {TABLE} --model 'SVC(C=-1)' --jobs 1", "'C'"),
    ],
)
def test_bad_input_gets_one_line(fewest, line, words):
    ran = fewest(line)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1) and words in ran.err


def test_the_logs_of_lightgbm_stay_out_of_json(fewest):
    pytest.importorskip("lightgbm")
    model = "lightgbm.LGBMClassifier(n_estimators=2,verbose=1,n_jobs=1)"
    ran = fewest(f"assess {TABLE} --model '{model}' {QUICK} --method holdout --json")
    assert ran.json["metric"] == "ber" and "[LightGBM]" in ran.err


@pytest.mark.parametrize("command", ["assess --model", "select --sizes 1 --models"])
def test_a_column_gives_the_folds_and_a_scorer_the_metric(fewest, command):
    table = pl.read_csv("train.csv")
    table.with_columns(part=pl.int_range(pl.len()) % 2).write_csv("train.csv")
    found = fewest(
        f"{command} ridge {TABLE} --effort quick --jobs 1 --folds part --metric f1_macro --json"
    ).json
    assert found["metric"] == "f1_macro" and "2 split" in found["assessment"]
