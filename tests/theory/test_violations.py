from benchmarks.bounds import INVALID, search_on_noise, simulate


def test_after_a_search_on_noise_only_the_visited_count_fails():
    failures = {bound: n for bound, (n, _) in simulate(search_on_noise, 60, 100, runs=100).items()}
    assert failures.pop(INVALID) > 50
    assert max(failures.values()) <= 5
