from numba.core import event

from fewest.core import compiled


def test_the_stopwatch_leaves_out_the_time_spent_compiling(monkeypatch):
    monkeypatch.setattr(compiled.time, "perf_counter", lambda: 100.0)
    with compiled.stopwatch() as now:
        assert now() == 100
        with event.install_recorder("numba:compile") as recorder:
            assert compiled.numba.njit(lambda x: x + 1)(1) == 2
        (started, _), *_, (ended, _) = recorder.buffer
        assert 100 - now() >= 0.9 * (ended - started) > 0
