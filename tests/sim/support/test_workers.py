import multiprocessing
import os
import time
from functools import partial

import pytest

from sparring_sim.support.errors import InputError, ToolError
from sparring_sim.support.workers import in_parallel


@pytest.mark.parametrize("jobs", [1, 3, 20])
def test_results_keep_the_order_of_the_tasks(jobs):
    with in_parallel([partial(pow, n, 2) for n in range(7)], jobs, "") as results:
        assert list(results) == [0, 1, 4, 9, 16, 25, 36]


def test_leaving_early_ends_the_workers():
    with in_parallel([int, partial(time.sleep, 1000), int], 2, "") as results:
        assert next(results) == 0
    assert multiprocessing.active_children() == []


def test_an_error_in_a_task_reaches_the_parent():
    def refuse():
        raise InputError("no")

    with pytest.raises(InputError, match="no"), in_parallel([refuse], 1, "") as results:
        next(results)


def test_a_worker_that_dies_is_an_error_and_no_hang():
    with pytest.raises(ToolError), in_parallel([partial(os._exit, 1)], 1, "") as results:
        next(results)
