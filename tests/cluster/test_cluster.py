import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from PIL import Image

from scrollkit import InputError, ink, winding, words
from scrollkit.core.cluster import active_client, connected
from scrollkit.core.parallel import run_jobs
from scrollkit.ink.workflows import study
from scrollkit.winding.algorithms import slabs, solver

pytestmark = pytest.mark.cluster
STUDY = ["--factors", "1,2", "--folds", "2", "--steps", "20", "--pixel-size", "0.7"]


@contextmanager
def tasks_run_on(cluster):
    """Connect, and afterwards give the kinds of task that the cluster has run, with the worker of each."""
    from distributed import get_task_stream

    tasks = []
    with connected(cluster.address), get_task_stream(active_client()) as stream:
        yield tasks
    tasks += [(task["key"].partition("-")[0], task["worker"]) for task in stream.data]


def count(tasks, kind):
    return sum(name == kind for name, _ in tasks)


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("test_maps") / "maps").mkdir()
    for sample in ink.simulate(4, size=96, groups=1):
        np.save(folder / f"{sample.name}.npy", sample.heightmap.heights)
        Image.fromarray(sample.mask).save(folder / f"{sample.name}_label.png")
    return folder


@pytest.fixture(scope="module")
def local_scores(maps):
    return ink.resolution_study(ink.read_samples(maps, 0.7), factors=[1, 2], folds=2, steps=20, workers=1).scores


def assert_same_scores(folder, expected):
    pd.testing.assert_frame_equal(ink.read_study(folder).scores, expected, check_exact=True)


def test_the_workers_cannot_see_the_users_files(cluster, maps):
    with connected(cluster.address), pytest.raises(FileNotFoundError, match="user's disk"):
        list(run_jobs(np.load, list(maps.glob("*.npy")), "Reading"))


def test_a_killed_study_resumes_with_the_scores_of_a_local_run(
    cluster, scrollkit, maps, local_scores, wait_for, tmp_path
):
    command = ["ink", "study", maps, "-o", tmp_path, *STUDY, "--scheduler", cluster.address]
    start = [sys.executable, "-c", "from scrollkit.cli.main import main; main()"]
    with subprocess.Popen([*start, *command, "--workers", "1"]) as first:
        wait_for(lambda: any(tmp_path.glob("trials/[!.]*")) or first.poll() is not None)
        first.kill()
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("trials/[!.]*")}
    assert 0 < len(kept) < 4
    assert scrollkit(*command).exit_code == 0
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())
    assert_same_scores(tmp_path, local_scores)


def test_an_ablation_with_dropout_gives_the_local_scores(cluster):
    graph, unseen = winding.simulate(3000, turns=5, seed=1), winding.simulate(300, turns=3, seed=2)
    configs = winding.NetworkConfig("angle", features="basic", steps=15, dropout=0.5).varied(layers=[1, 2])
    local = winding.ablate(graph, configs, unseen=unseen, seeds=2, workers=1)
    with tasks_run_on(cluster) as tasks:
        remote = winding.ablate(graph, configs, unseen=unseen, seeds=2)
    assert count(tasks, "Ablation") == 4
    pd.testing.assert_frame_equal(remote.drop(columns="seconds"), local.drop(columns="seconds"), check_exact=True)


def test_slabs_give_the_local_solution_and_small_loops_stay_here(cluster, monkeypatch):
    monkeypatch.setattr(solver, "solve_in_slabs", partial(slabs.solve_in_slabs, size=1000))
    graph = winding.simulate(3000, turns=5, seed=1)
    with tasks_run_on(cluster) as tasks:
        remote = winding.solve(graph)
    assert count(tasks, "Slabs") == 3 and {name for name, _ in tasks} <= {"Slabs", "data"}
    np.testing.assert_array_equal(remote.angle, winding.solve(graph).angle)


def test_pages_of_every_kind_give_the_local_words_and_index(cluster, tmp_path):
    book = words.simulate(4, lines=2)
    images = [Image.fromarray(page.image()) for page in book.pages]
    images[0].save(tmp_path / "bare.png")
    images[1].save(tmp_path / "bound.pdf", save_all=True, append_images=images[2:3], resolution=300)
    images[3].save(tmp_path / "lined.png")
    line = book.lines.iloc[-1]
    (tmp_path / "lined.hocr").write_text(
        f"<html><div class='ocr_page' title='image lined.png; bbox 0 0 {images[3].width} {images[3].height}'>"
        f"<span class='ocr_line' title='bbox {line.x0} {line.y0} {line.x1} {line.y1}'>{line.text}</span></div></html>",
        encoding="utf-8",
    )
    (tmp_path / "bound.pdf").rename(tmp_path.with_suffix(".pdf"))  # Beside a layout file, a PDF is passed over.
    for source in (tmp_path, tmp_path.with_suffix(".pdf")):
        with tasks_run_on(cluster) as tasks:
            remote = words.read_manuscript(source)
            remote_index = words.build_index(remote, engine="quick")
        assert count(tasks, "Reading_pages") == count(tasks, "Cutting_out_words") == 2
        pd.testing.assert_frame_equal(remote.table, (local := words.read_manuscript(source)).table)
        np.testing.assert_array_equal(remote_index.similarities, words.build_index(local, engine="quick").similarities)


def test_a_shared_array_is_sent_once_and_both_workers_get_jobs(cluster):
    shared = np.arange(2_000_000)
    with tasks_run_on(cluster) as tasks:
        found = list(run_jobs(lambda place: time.sleep(0.5) or shared[place], range(12), "Picking"))
    assert found == list(range(12)) and count(tasks, "data") == 1
    assert {worker for name, worker in tasks if name == "Picking"} == set(cluster.workers)


def test_a_job_on_a_worker_has_one_thread(cluster):
    def threads(_):
        import threading

        import cv2
        import torch
        from threadpoolctl import threadpool_info

        inner = set(run_jobs(lambda _: threading.get_ident(), range(8), "Inner", threads=True, workers=4))
        return {
            len(inner),
            torch.get_num_threads(),
            cv2.getNumThreads(),
            *(p["num_threads"] for p in threadpool_info()),
        }

    with connected(cluster.address):
        active_client().run(lambda: [__import__(name) and None for name in ("torch", "cv2")])
        assert set.union(*run_jobs(threads, range(8), "Counting")) == {1}
        assert all(max(found) > 1 for found in active_client().run(threads, 0).values())


def test_bad_input_that_a_worker_finds_is_an_input_error(cluster):
    with connected(cluster.address), pytest.raises(InputError, match="no device 'cuda:99'"):
        ink.resolution_study(ink.simulate(2, size=64, groups=1), factors=[1], folds=2, steps=1, device="cuda:99")


@pytest.mark.parametrize(("theirs", "message"), [("0.0.1", "has scrollkit 0.0.1"), (None, "has no scrollkit")])
def test_a_worker_with_another_scrollkit_is_named(cluster, scrollkit, maps, tmp_path, theirs, message):
    def pretend():
        from importlib import metadata
        from unittest.mock import Mock, patch

        fault = None if theirs else metadata.PackageNotFoundError("scrollkit")
        patch.object(metadata, "distribution", return_value=Mock(version=theirs), side_effect=fault).start()

    with connected(cluster.address):
        active_client().run(pretend, workers=cluster.workers[:1])
        try:
            result = scrollkit("ink", "study", maps, "-o", tmp_path, "--scheduler", cluster.address)
        finally:
            active_client().run(lambda: __import__("unittest.mock").mock.patch.stopall())
    assert result.exit_code == 2 and f"{cluster.workers[0]} {message}" in result.output


def test_no_scheduler_and_no_workers_are_told_apart(new_cluster, scrollkit, maps, tmp_path, monkeypatch):
    monkeypatch.setattr("scrollkit.core.cluster._PATIENCE_S", 2)
    with new_cluster() as empty, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address, message in [
            (f"127.0.0.1:{closed.getsockname()[1]}", "No Dask scheduler answers"),
            ("nonsense://127.0.0.1:1", "No Dask scheduler answers"),
            (empty.address, "has no workers"),
        ]:
            result = scrollkit("ink", "study", maps, "-o", tmp_path, "--scheduler", address)
            assert result.exit_code == 2 and message in result.output
    assert active_client() is None


def test_a_lost_scheduler_ends_the_run(new_cluster):
    with new_cluster() as small:
        small.start(small.address)
        with pytest.raises(InputError, match="cluster was lost"), connected(small.address):
            for _ in run_jobs(time.sleep, [0, 60, 60], "Sleeping"):
                small.processes[small.address].kill()


def test_a_killed_worker_loses_nothing(cluster, maps, local_scores, tmp_path, monkeypatch):
    def die_once(job):
        with suppress(FileExistsError), (cluster_root / "a worker has died").open("x"):
            psutil.Process().kill()
        return job.run()

    def with_a_death(work, jobs, *arguments, **options):
        return run_jobs(die_once, jobs, *arguments, **options)

    cluster_root = cluster.root
    monkeypatch.setattr(study, "run_jobs", with_a_death)
    monkeypatch.setattr("scrollkit.core.cluster._LARGE_BYTES", 1000)  # so that the dead worker held shared maps
    with connected(cluster.address):
        ink.resolution_study(ink.read_samples(maps, 0.7), tmp_path, factors=[1, 2], folds=2, steps=20)
    assert len(cluster.workers) == 1
    assert_same_scores(tmp_path, local_scores)


def test_the_manuals_commands_run_a_study(scrollkit, maps, local_scores, wait_for, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    page = (Path(__file__).parents[2] / "docs" / "clusters.md").read_text(encoding="utf-8")
    block = page.split("```sh\n")[1].split("```")[0].replace("8786", str(port)).replace("--nworkers 2", "--nworkers 1")
    scheduler, worker, command = (line.split() for line in block.splitlines())
    shutil.copytree(maps, tmp_path / "maps")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    with (log := tmp_path / "log").open("w") as output:
        servers = [psutil.Popen([sys.executable, "-m", *line], stderr=output) for line in (scheduler, worker)]
    try:
        wait_for(lambda: "Registered to" in log.read_text())
        assert scrollkit(*command[1:], *STUDY).exit_code == 0
    finally:
        for process in [*servers, *(child for server in servers for child in server.children(recursive=True))]:
            process.kill()
        psutil.wait_procs(servers)
    assert_same_scores(tmp_path / "study", local_scores)
