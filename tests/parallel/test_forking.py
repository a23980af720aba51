import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from visemic.errors import HtkError, VisemicError
from visemic.parallel.forking import can_fork, forked_map


@pytest.fixture(autouse=True)
def forking_allowed(monkeypatch):
    """Dask and the web servers of other tests leave idle threads in this process."""
    monkeypatch.setattr("visemic.parallel.forking.can_fork", lambda: True)


def test_a_process_with_other_threads_does_not_fork(monkeypatch):
    monkeypatch.setattr("visemic.parallel.forking.can_fork", can_fork)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int).result()
        with forked_map(lambda _: os.getpid(), range(4), 2) as made:
            assert set(made) == {os.getpid()}


@pytest.mark.parametrize(("count", "processes"), [(0, 2), (1, 4), (10, 1), (10, 3)])
def test_results_keep_their_order(count, processes):
    with forked_map(lambda n: (n * n, os.getpid()), range(count), processes) as made:
        results = list(made)
    assert [square for square, _ in results] == [n * n for n in range(count)]
    assert len({process for _, process in results}) == min(count, processes)


def test_the_first_error_arrives_whole_and_ends_the_children():
    def task(n):
        if n >= 4:
            raise HtkError(6313, "bad", file=f"{n}.fea")
        return os.getpid()

    seen = []
    with pytest.raises(VisemicError, match=r"4\.fea: bad"), forked_map(task, range(9), 3) as made:
        seen.extend(made)
    assert len(seen) == 4
    with pytest.raises(ProcessLookupError):
        os.kill(seen[1], 0)


def test_a_child_that_dies_is_reported():
    with (
        pytest.raises(VisemicError, match="killed"),
        forked_map(lambda n: n and os._exit(1), range(2), 2) as made,
    ):
        list(made)


def test_a_child_that_dies_halfway_through_a_result_is_reported():
    class Fatal:
        def __reduce__(self):
            os._exit(1)

    with (
        pytest.raises(VisemicError, match="killed"),
        forked_map(lambda _: [bytes(200_000), Fatal()], range(2), 2) as made,
    ):
        list(made)
