"""A real Dask scheduler and two worker processes on loopback, which can't open any file of the tests."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import pytest

PATIENCE_S = 120
# Left to itself, Dask probes an outside address to learn its own, and serves its pages on every interface.
LAUNCHER = """
import asyncio, json, os, sys
from pathlib import Path

hidden, role = sys.argv[1:3]

def guard(event, arguments):
    if event == "open" and os.path.abspath(os.fsdecode(str(arguments[0]))).startswith(hidden):
        raise FileNotFoundError(f"{arguments[0]} is on the user's disk")
    if event in ("socket.connect", "socket.bind") and arguments[1][0] != "127.0.0.1":
        raise RuntimeError(f"{arguments[1]} is not on loopback")

sys.addaudithook(guard)
from distributed import Scheduler, Worker

async def serve():
    place = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if role == "scheduler":
        server = Scheduler(**place)
    else:
        server = Worker(role, nthreads=2, memory_limit=0, local_directory=".", **place)
    async with server:
        Path("draft").write_text(json.dumps(server.address))
        Path("draft").rename("address")
        await server.finished()

asyncio.run(serve())
"""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@dataclass
class Cluster:
    """Its processes by their addresses. They have no limit on threads but the one that scrollkit sets."""

    root: Path
    hidden: Path
    processes: dict[str, subprocess.Popen] = field(default_factory=dict)

    def start(self, role):
        (folder := self.root / str(len(self.processes))).mkdir()
        environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2", "OPENCV_FOR_THREADS_NUM": "2"}
        environment["DASK_TEMPORARY_DIRECTORY"] = str(folder)
        command = [sys.executable, "-c", LAUNCHER, self.hidden, role]
        process = subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.DEVNULL)
        self.processes[folder.name] = process
        wait_for(lambda: (folder / "address").exists() or process.poll() is not None)
        self.processes[address := json.loads((folder / "address").read_text())] = self.processes.pop(folder.name)
        return address

    @property
    def workers(self):
        return [address for address, process in list(self.processes.items())[1:] if process.poll() is None]

    def __enter__(self):
        self.address = self.start("scheduler")
        return self

    def __exit__(self, *_):
        for process in self.processes.values():
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def new_cluster(tmp_path_factory):
    """`with new_cluster() as cluster` gives a scheduler with no workers yet."""
    return lambda: Cluster(tmp_path_factory.mktemp("cluster"), tmp_path_factory.getbasetemp() / "test_")


@pytest.fixture(scope="session")
def running_cluster(new_cluster):
    with new_cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    while len(running_cluster.workers) < 2:
        running_cluster.start(running_cluster.address)
    return running_cluster


@pytest.fixture(name="wait_for")
def waiter():
    return wait_for
