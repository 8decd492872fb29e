import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fewest
from fewest.cli.app import dispatch
from fewest.core.errors import InputError
from tests.tables.samples import codes_of, save, study_of

N = 30
RANDOM = np.random.default_rng(0)
IDS = [f"S-{row}" for row in range(N)]
A, B, AGE = RANDOM.normal(size=(3, N)).round(3)
Y = (A + AGE).round(3)
DATA = pl.DataFrame({"sample": IDS, "a": A, "b": B})
SHEET = pl.DataFrame(
    {"sample": IDS, "age": AGE, "site": ["north", "south"] * 15, "ward": np.arange(N) // 3, "y": Y}
)[RANDOM.permutation(N)]
NUMBER = pl.col("sample").str.slice(2).cast(pl.Int64)


@pytest.fixture
def file(tmp_path):
    def write(frame, **options):
        return save(tmp_path, frame.write_csv(**options), f"{len(list(tmp_path.iterdir()))}.csv")

    return write


def turned(frame):
    return frame.drop("sample").transpose(
        include_header=True, header_name="feature", column_names=frame["sample"]
    )


PAIRS = {
    "one name": (DATA, SHEET),
    "two names": (DATA.rename({"sample": "tube"}), SHEET.rename({"sample": "barcode"})),
    "not the first column": (DATA[:, ::-1][:, [1, 0, 2]], SHEET[:, ::-1]),
    "numbers": (DATA.with_columns(NUMBER), SHEET.with_columns(NUMBER)),
    "long numbers": (DATA.with_columns(NUMBER + 10**18), SHEET.with_columns(NUMBER + 10**18)),
    "numbers under two names": (
        DATA.with_columns(NUMBER * 7).rename({"sample": "eid"}),
        SHEET.with_columns(NUMBER * 7).rename({"sample": "f.eid"}),
    ),
    "zeros lost": (DATA.with_columns(NUMBER.cast(str).str.zfill(4)), SHEET.with_columns(NUMBER)),
    "names of R": (DATA.with_columns(pl.col("sample").str.replace("-", ".")), SHEET),
    "names of files": (DATA.with_columns(sample="out/" + pl.col("sample") + ".bam"), SHEET),
    "both count rows": (DATA.with_row_index(""), SHEET.with_row_index("")),
    "both have a running id": (DATA.with_row_index("id"), SHEET.with_row_index("id")),
    "samples head the data": (turned(DATA), SHEET),
    "samples head the sheet": (DATA, turned(SHEET.drop("site"))),
}


@pytest.mark.parametrize("manner", PAIRS)
def test_each_sample_gets_its_own_label(file, manner):
    data, sheet = PAIRS[manner]
    study = study_of(file(data), labels=file(sheet), target="y")
    assert (study.dataset.names, study.dataset.target.tolist()) == (["a", "b"], Y.tolist())
    assert "30 of 30 rows" in " ".join(study.reading)


@pytest.mark.parametrize("header", [True, False])
def test_the_only_other_column_is_the_target(file, header):
    for separator in ", ":
        labels = file(SHEET["sample", "y"], include_header=header, separator=separator)
        assert study_of(DATA, labels=labels).dataset.target.tolist() == Y.tolist()


def test_frames_and_series_are_joined_by_their_index():
    data, sheet = (each.to_pandas().set_index("sample").rename_axis(None) for each in (DATA, SHEET))
    for study in (
        study_of(data, labels=sheet, target="y"),
        study_of(data, labels=sheet["y"]),
        study_of(data.T, labels=SHEET, target="y"),
    ):
        assert (study.dataset.names, study.dataset.target.tolist()) == (["a", "b"], Y.tolist())
        assert "index-differs" not in codes_of(study.notices)


@pytest.mark.parametrize("indexed", [True, False])
def test_an_index_that_is_passed_over_is_reported(file, indexed):
    y = SHEET.to_pandas().set_index("sample")["y"]
    data = DATA.to_pandas().set_index("sample") if indexed else file(DATA)
    assert "index-differs" in codes_of(study_of(data, target=y).notices)
    in_order = study_of(data, target=y[IDS])
    assert "index-differs" not in codes_of(in_order.notices)


def test_an_index_that_is_passed_over_in_evaluation_is_reported():
    data, y = DATA.drop("sample").to_pandas(), pd.Series(Y)
    schema = study_of(data, labels=y).schema
    assert codes_of(schema.encode_outcome(schema.read(data), y[::-1]).notices) == ["index-differs"]


def test_samples_without_a_partner_are_named(file):
    sheet = SHEET.filter(pl.col("sample") != "S-4")
    study = study_of(file(DATA[:-2]), labels=file(sheet), target="y")
    assert study.dataset.target.tolist() == np.delete(Y[:-2], 4).tolist()
    assert study.notices[0].code == "unmatched-samples"
    assert all(f"'{name}'" in study.notices[0].message for name in ("S-4", "S-28", "S-29"))


def test_only_the_columns_that_are_asked_for_come_in(file):
    wishes = {"labels": file(SHEET), "target": "y", "keep": "age", "group": "ward"}
    study = study_of(file(DATA), {"types": {"site": "category"}}, **wishes)
    assert (study.dataset.names, study.dataset.kinds) == (
        ["a", "b", "age", "site"],
        {3: "category"},
    )
    assert study.dataset.X[:, 2:].T.tolist() == [AGE.tolist(), [0, 1] * 15]
    assert study.dataset.rows.groups.tolist() == (np.arange(N) // 3).tolist()


def test_covariates_come_into_a_sparse_matrix():
    X, sheet = sparse.csr_array(DATA["a", "b"].to_numpy()), SHEET.sort(NUMBER)
    study = study_of(X, labels=sheet, target="y", keep=["age", "site"])
    assert study.dataset.X.toarray()[:, 2:].T.tolist() == [AGE.tolist(), [0, 1] * 15]
    assert "paired-by-order" in codes_of(study.notices)
    later = study.schema.encode(study.schema.read(X, labels=sheet))[0]
    assert (later != study.dataset.X).nnz == 0


def test_a_third_file_gives_the_groups(file):
    labels, wards = (
        file(SHEET["sample", "y"]),
        file(SHEET.select("sample", Sample="ward").reverse()),
    )
    for wishes in (
        {"labels": labels, "group": wards},
        {"labels": [labels, wards], "group": "Sample"},
    ):
        dataset = study_of(file(DATA), **wishes).dataset
        assert dataset.rows.groups.tolist() == (np.arange(N) // 3).tolist()
        assert dataset.target.tolist() == Y.tolist()


@pytest.mark.parametrize("options", [{}, {"id": ["patient", "visit"]}])
def test_two_columns_identify_together(file, options):
    both = {"patient": NUMBER // 3, "visit": NUMBER % 3}
    study = study_of(file(DATA.select("a", **both)), options, labels=SHEET.select("y", **both))
    assert study.dataset.target.tolist() == Y.tolist()
    assert "repeated-subject" in codes_of(study.notices)


def test_a_subject_in_the_sheet_is_noticed():
    study = study_of(DATA, labels=SHEET.rename({"ward": "patient"}), target="y")
    assert [notice.columns for notice in study.notices if notice.acted] == [("patient",)]


def test_repeated_measurements_share_their_subjects_label(file):
    twice = file(pl.concat([DATA, DATA.with_columns(pl.col("a") + 1)]))
    with pytest.raises(InputError, match=r"repeats 'S-0'.*rows 1 and 31.*--group sample"):
        study_of(twice, labels=SHEET, target="y")
    dataset = study_of(twice, labels=SHEET, target="y", group="sample").dataset
    assert dataset.target.tolist() == 2 * Y.tolist()


@pytest.mark.parametrize(
    ("data", "sheet", "problem"),
    [
        (DATA, pl.concat([SHEET, SHEET[:1]]), "repeats"),
        (DATA, SHEET.with_columns(sample="T" + pl.col("sample")), "no identifier in common.*'S-0'"),
        (
            DATA.select("a", SEQN=NUMBER + 100),
            SHEET.select("y", SEQN=NUMBER + 500),
            "no identifier in common.*'SEQN'",
        ),
        (DATA.select("a", ward=NUMBER // 3), SHEET["ward", "y"], "'ward' shows.*different orders"),
        (DATA.select("a", SEQN=NUMBER), SHEET.select("y", SEQN=NUMBER.clip(1)), "repeats '1'"),
        (DATA, SHEET.with_columns(sample="S-" + (NUMBER + 25).cast(str)), "only 5 identifiers"),
        (
            DATA.with_columns(tube="t" + NUMBER.cast(str)),
            SHEET.with_columns(tube="t" + (29 - NUMBER).cast(str)),
            "'sample', 'tube'.*--id",
        ),
        (
            DATA.with_columns(NUMBER).rename({"sample": ""}),
            SHEET.with_columns(NUMBER).rename({"sample": ""}),
            "--id x0.*--id none",
        ),
    ],
)
def test_rows_that_cannot_be_paired(file, data, sheet, problem):
    with pytest.raises(InputError, match=problem):
        study_of(file(data), labels=file(sheet), target="y")


def test_id_settles_the_pairing(file):
    data = file(DATA.with_columns(tube="t" + NUMBER.cast(str)))
    sheet = file(SHEET.with_columns(tube="t" + (29 - NUMBER).cast(str)))
    for name, expected in (("sample", Y), ("tube", Y[::-1]), ("none", SHEET["y"])):
        found = study_of(data, {"id": name}, labels=sheet, target="y").dataset.target
        assert found.tolist() == list(expected)
    with pytest.raises(InputError, match="no column 'tub'"):
        study_of(data, {"id": "tub"}, labels=sheet, target="y")


def test_a_later_file_may_lie_either_way_round(file):
    files = file(DATA), file(turned(DATA))
    for training in files:
        schema = study_of(training, labels=SHEET, target="y").schema
        for later in files:
            assert schema.encode(schema.read(later))[0].T.tolist() == [A.tolist(), B.tolist()]


def test_the_commands_join(file, tmp_path, capsys):
    data, sheet, run = str(file(turned(DATA))), str(file(SHEET)), str(tmp_path / "run")
    options = {"keep": ["a", "age"], "models": "ridge", "effort": "quick", "assess": "none"}
    fewest.select(data, "y", labels=sheet, time="ward", out=run, **options)

    def output(*arguments):
        capsys.readouterr()
        dispatch([*arguments, "--labels", sheet])
        return capsys.readouterr()

    scores = pl.read_csv(output("predict", run, data, "--id", "sample").out.encode())
    assert scores["sample"].to_list() == IDS
    np.testing.assert_allclose(scores["prediction"], Y, atol=0.1)
    evaluation = json.loads(output("evaluate", run, data, "--json").out)
    assert (evaluation["value"] < 0.1, [own["code"] for own in evaluation["warnings"]]) == (
        True,
        ["training-rows"],
    )
    assert "Joined" in output("evaluate", run, data, "--by", "site").out
    indexed = tmp_path / "indexed.parquet"
    DATA.to_pandas().set_index("sample").to_parquet(indexed)
    assert output("predict", run, str(indexed), "--id", "sample").out == scores.write_csv()
    assert "Joined" in output("rank", data, "--target", "y", "--id", "sample").err
