import os
import sys
import threading

import cv2
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from scrollkit import InputError
from scrollkit.core.cluster import pack, run_packed
from scrollkit.core.parallel import run_jobs
from scrollkit.core.threads import one_thread


@pytest.fixture
def threads_in_use():
    """A function that counts each library's threads, of which there are three until something limits them."""

    def count():
        return {cv2.getNumThreads(), *(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")}

    before = cv2.getNumThreads()
    cv2.setNumThreads(3)
    with threadpool_limits(3, "blas"):
        yield count
    cv2.setNumThreads(before)


@pytest.mark.parametrize("options", [{"workers": 2, "threads": True}, {"workers": 2}, {"workers": 1}], ids=str)
def test_a_job_has_one_thread_and_the_caller_gets_its_own_back(threads_in_use, options):
    def job(_):
        inner = run_jobs(lambda _: (os.getpid(), threading.get_ident()), range(4), "Inner", workers=2)
        return threads_in_use(), set(inner) == {(os.getpid(), threading.get_ident())}

    before = threads_in_use()
    assert list(run_jobs(job, range(3), "Outer", **options)) == [({1}, True)] * 3
    assert threads_in_use() == before and 3 in before


def test_the_limit_lasts_until_the_last_of_overlapping_blocks_ends(threads_in_use):
    first, second = one_thread(), one_thread()
    first.__enter__(), second.__enter__()
    first.__exit__(None, None, None)
    assert threads_in_use() == {1}
    second.__exit__(None, None, None)
    assert 3 in threads_in_use()


def test_large_arrays_are_packed_apart_from_their_job():
    large, small = np.arange(100_000), np.arange(3)
    packed, apart = pack(lambda: large[-1] + small[-1])
    assert len(packed) < 5000 and len(apart) == 1 and apart[0] is large
    assert run_packed(packed, *apart) == 100_001


def test_a_scheduler_without_dask_says_what_to_install(scrollkit, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = scrollkit("words", "segment", tmp_path, "--scheduler", "tcp://127.0.0.1:1")
    assert result.exit_code == 2 and "extra 'dask'" in result.output


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        run_jobs(len, ["a"], "Counting", workers=0)
