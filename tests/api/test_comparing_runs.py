import json
from functools import cache

import numpy as np
import polars as pl
import pytest

import fewest
from fewest import InputError
from fewest.assessment.pairing import BlockTotals, JudgedRun, RowIdentity, paired_difference
from fewest.assessment.pooling import Pooled, compare_pools
from fewest.assessment.procedure import FoldResult
from fewest.assessment.schemes import draw_scheme
from fewest.cli.app import dispatch
from fewest.data import make_dataset
from fewest.metrics import METRICS
from tests.api.samples import quickly, two_of_five


def table(seed=0):
    X, y = two_of_five(80, seed)
    return pl.DataFrame(X, list("abcde")).with_columns(y=y)


@cache
def run(rows=0, **options):
    return quickly(table(rows), "y", **{"assess": "nested", "sizes": [1]} | options)


def test_two_runs_get_a_paired_interval_whether_live_or_saved(tmp_path, capsys):
    runs = [run(drop="e"), run()]
    found = fewest.compare(runs)
    gap = found.differences[0]
    assert (gap.first, gap.verdict, found.best) == ("run 1", "worse", "run 2")
    assert 0 < gap.low < gap.value == pytest.approx(runs[0].estimate.value - runs[1].estimate.value)
    paths = [str(tmp_path / name) for name in ("one", "other")]
    for result, path in zip(runs, paths, strict=True):
        result.save(path)
    assert fewest.compare([fewest.load(path) for path in paths]) == found
    dispatch(["compare", *paths, "--json"])
    assert json.loads(capsys.readouterr().out)["differences"][0]["low"] == gap.low


def test_a_run_does_the_same_as_itself_and_its_sizes_can_be_compared():
    same = fewest.compare([run(), run()]).differences[0]
    assert (same.low, same.high, same.verdict) == (0, 0, "unclear")
    assert fewest.compare({"one": run().at(1), "all": run()}).preferred == "all"


def test_other_folds_of_the_same_rows_are_no_obstacle():
    assert fewest.compare([run(), run(seed=1)]).differences[0].verdict == "unclear"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rows": 1}, "different rows"),
        ({"metric": "mae"}, "same --metric"),
        ({"assess": "holdout"}, "held out different rows"),
        ({"assess": "none"}, "no held-out losses"),
        ({"time": "a"}, "same --group, --time"),
    ],
)
def test_runs_that_cannot_be_paired_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        fewest.compare([run(), run(**options)])


def test_two_cohorts_that_are_sorted_alike_are_told_apart_by_their_columns():
    def sorted_run(frame):
        return quickly(frame.sort("y").drop("y"), np.arange(80) >= 40, assess="holdout")

    one = sorted_run(table())
    with pytest.raises(InputError, match="columns of the same name"):
        fewest.compare([one, sorted_run(table(1))])
    assert not fewest.compare([one, sorted_run(table().select(pl.all().exp()))]).notices
    unrelated = sorted_run(table(1).rename(lambda name: name if name == "y" else name.upper()))
    assert [own.code for own in fewest.compare([one, unrelated]).notices] == [
        "rows-matched-by-target"
    ]


@pytest.mark.parametrize("rows", [{}, {"groups": np.arange(900) // 9}, {"time": np.arange(900)}])
@pytest.mark.parametrize(("name", "method"), [("rmse", "repeated"), ("auc", "holdout")])
def test_block_totals_give_the_interval_that_each_rows_loss_gives(rows, name, method):
    random, metric = np.random.default_rng(0), METRICS[name]
    signal = random.normal(size=900)
    data = make_dataset(signal[:, None], signal > 0 if name == "auc" else signal, **rows)
    scheme = draw_scheme("auto" if "time" in rows else method, data, seed=0)
    pools, runs = [], []
    for spread in (1, 1.2):
        said = signal + spread * (random.normal(size=900) + random.normal(size=100).repeat(9))
        results = [FoldResult(said[test]) for test in scheme.folds.tests]
        pools.append(pool := Pooled.of(scheme, results, data.target, data.rows, metric))
        blocks, estimate = BlockTotals.of(pool, scheme), pool.estimate("nested", 0.95)
        runs.append(JudgedRun(metric, (), estimate, "", RowIdentity.of(data), blocks))
        assert blocks.totals[0].shape[1] <= len(np.unique(pool.rows)) / 4
    exact, found = compare_pools(*pools, ("a", "b")), paired_difference(*runs, ("a", "b"), 0.95)
    assert found.value == pytest.approx(exact.value)
    assert found.high - found.low == pytest.approx(exact.high - exact.low, rel=0.2)
