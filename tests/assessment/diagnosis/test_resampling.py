import numpy as np

from fewest.assessment.diagnosis.resampling import portion, resample
from fewest.core.rows import Rows

TRAIN, CLUSTERS = np.arange(20, 100), np.arange(100) // 4


def test_portions_are_nested_and_keep_the_rare_class():
    classes = (np.arange(100) > 97).astype(int)
    small, large = (portion(TRAIN, share, classes, Rows(), 0) for share in (0.1, 0.5))
    assert (len(small), len(large)) == (8, 40)
    assert set(small) <= set(large) and classes[small].any()


def test_portions_take_whole_groups_or_the_latest_rows():
    assert set(np.bincount(CLUSTERS[portion(TRAIN, 0.33, None, Rows(CLUSTERS), 0)])) == {0, 4}
    assert list(portion(TRAIN, 0.12, None, Rows(time=CLUSTERS), 0)) == list(range(88, 100))


def test_resamples_copy_clusters_whole():
    for rows in (Rows(groups=CLUSTERS), Rows(time=CLUSTERS)):
        copies = np.bincount(resample(TRAIN, None, rows, np.random.default_rng(0)), minlength=100)
        assert copies.max() > 1 and not copies[:20].any()
        assert not np.ptp(copies.reshape(-1, 4), axis=1).any()
