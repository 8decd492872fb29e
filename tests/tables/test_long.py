import numpy as np
import polars as pl
import pytest

import fewest
from fewest.api.rows import score_sheet
from fewest.core.errors import InputError
from fewest.tables import ReadOptions, read_table
from tests.tables.samples import codes_of, save, study_of

LONG = ReadOptions(long=("sample", "feature", "value"))
ROWS = pl.int_range(96)
MARKERS = ["CRP", "IL6", "TNF", "ALB"]


def wide(n_rows=24, seed=0):
    values = np.random.default_rng(seed).normal(5, 1, (n_rows, 4)).round(3)
    return pl.DataFrame(values, MARKERS).with_columns(
        sample=pl.Series([f"S{row:02}" for row in range(n_rows)]),
        y=pl.col("IL6") - pl.col("TNF"),
    )


def melted(frame=None, feature="feature", value="value"):
    frame = wide() if frame is None else frame
    index = [name for name in frame.columns if name not in MARKERS]
    return frame.unpivot(MARKERS, index=index, variable_name=feature, value_name=value)


def assert_wide(study, expected=None):
    expected = wide() if expected is None else expected
    assert study.dataset.names == MARKERS
    np.testing.assert_array_equal(study.dataset.X, expected.select(MARKERS))
    np.testing.assert_allclose(study.dataset.target, expected["y"])


def test_the_wide_table_is_that_of_a_plain_loop(tmp_path):
    for seed in range(30):
        random = np.random.default_rng(seed)
        sample, feature = random.choice(["S{}", "{}", "00{}"]), random.choice(["g {}", "{}.5"])
        cells = {
            (sample.format(row + 1), feature.format(column)): round(random.normal(), 3)
            for row in range(random.integers(1, 9))
            for column in range(random.integers(1, 7))
            if random.random() < 0.8 or row == column == 0
        }
        keys = [list(cells)[at] for at in random.permutation(len(cells))]
        lines = [f"{cells[key]},{key[1]},{key[0]}{' ' * random.integers(2)}\n" for key in keys]
        text = "".join(["value,feature,sample\n", *lines, *lines[: seed % 2]])
        table = read_table(save(tmp_path, text), LONG)
        samples, features = (list(dict.fromkeys(names)) for names in zip(*keys, strict=True))
        assert table.names == ["sample", *features]
        assert [name.strip() for name in table.text(0)] == samples
        expected = [tuple(cells.get((row, column)) for column in features) for row in samples]
        assert table.cells.frame[:, 1:].rows() == expected


def test_columns_of_the_sample_stay_and_each_feature_has_its_own_type():
    frame = pl.DataFrame(
        {
            "sample": ["a", "a", "b", "b"],
            "feature": ["dose", "sex"] * 2,
            "value": ["1.5", "F", "2", "M"],
            "unit": ["mg", ""] * 2,
            "age": [None, 41, 35, 35],
        }
    )
    table = read_table(frame, LONG)
    assert table.names == ["sample", "dose", "sex", "age"]
    assert table.cells.frame.rows() == [("a", 1.5, "F", 41), ("b", 2.0, "M", 35)]
    assert "'unit'" in table.reading[-1]


@pytest.mark.parametrize(
    "names", [("feature", "value"), ("gene_id", "log2 TPM"), ("Stoff", "Wert")]
)
@pytest.mark.parametrize("order", ["sample", "feature"])
def test_a_long_table_is_recognised_wherever_its_target_is(tmp_path, names, order):
    frame = melted(None, *names)
    frame = frame.sort("sample", maintain_order=True) if order == "sample" else frame
    labels = wide().select(id="sample", y="y").reverse()
    as_feature = wide().unpivot(index="sample", variable_name=names[0], value_name=names[1])
    for source, roles in [
        (save(tmp_path, frame.with_row_index("", 1).write_csv()), {"target": "y"}),
        (frame.drop("y").select(*names, "sample"), {"labels": labels}),
        (frame.to_pandas().set_index(["sample", names[0]]), {"target": "y"}),
        (frame.select(*names, "sample", "y"), {"target": "last"}),
        (as_feature, {"target": "y"}),
    ]:
        study = study_of(source, **roles)
        assert_wide(study)
        assert codes_of(study.notices) == ["long-table"]
        assert "--group" not in study.notices[0].message


def test_spellings_of_a_feature_are_one_unless_a_sample_has_both():
    frame = melted()
    frame[0, "feature"], frame[30, "sample"] = "crp.", "s06"
    assert_wide(study_of(frame, target="y"))
    twins = melted().with_columns(pl.col("feature").replace("ALB", "crp"))
    assert study_of(twins, target="y").dataset.names == ["CRP", "IL6", "TNF", "crp"]


def test_a_patient_and_a_visit_together_are_the_sample():
    rows = pl.int_range(24)
    visits = wide().drop("sample").with_columns(patient=rows // 2 + 100, visit=rows % 2)
    frame = melted(visits, "analyte", "result").with_columns(LOD=pl.int_range(96) / 7 % 1)
    study = study_of(frame, target="y", drop="visit", group="patient")
    assert_wide(study)
    assert len(set(study.dataset.rows.groups)) == 12


@pytest.mark.parametrize(
    ("frame", "roles"),
    [
        (melted(), {"target": "value"}),
        (melted(), {"target": "feature"}),
        (melted(), {"target": "y", "group": "sample"}),
        (melted(), {"target": "y", "keep": "value"}),
        (melted(), {"target": "y", "options": {"long": "none"}}),
        (melted().drop("y"), {"labels": np.arange(96) / 7}),
        (
            melted(None, "lab", "count").select(
                "lab", "count", id=pl.format("S{}", ROWS), site_id=ROWS % 5
            ),
            {"labels": pl.select(id=pl.format("S{}", ROWS), y=ROWS % 7 / 3)},
        ),
        (melted(None, "visit", "weight"), {"target": "y"}),
        (melted(None, "site", "a").with_columns(b=np.sin(np.arange(96))), {"target": "y"}),
    ],
)
def test_other_tables_keep_their_rows(frame, roles):
    assert study_of(frame, **roles).dataset.n_rows == 96


@pytest.mark.parametrize(
    ("frame", "options", "cause"),
    [
        (melted().with_columns(tpm=pl.col("value") ** 2), {}, "--long sample,feature,value"),
        (pl.concat([melted(), melted().with_columns(pl.col("value") + 1)]), {}, "Average them"),
        (pl.concat([melted(), melted()[:1].with_columns(value=0.5)]), {}, "rows 1 and 97"),
        (melted().with_columns(pl.col("sample").replace("S05", "")), {}, "empty in row 6"),
        (melted().with_columns(y=pl.col("value")), {"long": LONG.long}, "several values for one"),
        (melted().with_columns(y=melted()["y"].scatter(0, 9.5)), {}, "several values for one"),
        (melted(), {"long": "sample,gene,value"}, "no column 'gene'"),
        (melted(), {"long": "sample,value"}, "Name three columns"),
        (melted(), {"long": "sample,sample,value"}, "different columns"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(frame, options, cause):
    with pytest.raises(InputError, match=cause):
        study_of(frame, options, target="y")


def test_values_for_each_sample_need_the_flag():
    frame, labels = melted().drop("y"), wide()["y"].to_numpy()
    with pytest.raises(InputError, match=r"24 samples.* --long sample,feature,value"):
        study_of(frame, labels=labels)
    assert_wide(study_of(frame, {"long": LONG.long}, labels=labels))


def test_a_saved_run_scores_later_tables_long_or_wide(tmp_path):
    path = save(tmp_path, melted(wide(40)).write_csv())
    fewest.select(path, "y", models="ridge", effort="quick", assess="none").save(tmp_path / "run")
    result, later = fewest.load(tmp_path / "run"), wide(5, seed=1)
    expected = result.predict(later)
    np.testing.assert_allclose(expected, later["y"], atol=0.2)
    np.testing.assert_allclose(result.predict(melted(later).reverse()), expected[::-1])
    np.testing.assert_allclose(result.predict(melted(later[:1]).drop("y")), expected[:1])
    path = save(tmp_path, melted(later).write_csv())
    assert list(score_sheet(result.record, path, {})[0]["sample"]) == later["sample"].to_list()
