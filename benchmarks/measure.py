"""What the benchmarks share: the test data, and a stopwatch that also reads CPU time and peak memory."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil


def real_data() -> Path:
    """The folder of real data, which is not part of the project."""
    if not (folder := os.environ.get("SCROLLKIT_TEST_DATA")):
        raise SystemExit("Set SCROLLKIT_TEST_DATA to the folder of test data.")
    return Path(folder)


@dataclass
class Cost:
    """Seconds on the clock and on the CPU, and the most resident memory, child processes included."""

    wall: float = 0.0
    cpu: float = 0.0
    peak_gb: float = 0.0
    gpu_peak_gb: float = 0.0


def _usage() -> tuple[float, float]:
    """CPU seconds so far and resident gigabytes now, of this process and its children."""
    own = psutil.Process()
    cpu, memory = time.process_time() + sum(own.cpu_times()[2:4]), own.memory_info().rss
    for child in own.children(recursive=True):
        try:
            cpu, memory = cpu + sum(child.cpu_times()[:4]), memory + child.memory_info().rss
        except psutil.NoSuchProcess:
            continue
    return cpu, memory / 1e9


@contextmanager
def measured(name: str, device: object = "cpu") -> Iterator[Cost]:
    """Measure a block, and print its cost under `name`. Memory is sampled five times a second.

    On a CUDA `device`, the clock waits for the card's queued work, and the card's peak memory is read too.
    """
    cost, done = Cost(), Event()
    if on_gpu := str(device).startswith("cuda"):
        from torch import cuda

        cuda.synchronize(str(device))
        cuda.reset_peak_memory_stats(str(device))

    def watch_memory() -> None:
        while not done.wait(0.2):
            cost.peak_gb = max(cost.peak_gb, _usage()[1])

    Thread(target=watch_memory, daemon=True).start()
    cpu, start = _usage()[0], time.perf_counter()
    try:
        yield cost
        if on_gpu:
            cuda.synchronize(str(device))
            cost.gpu_peak_gb = cuda.max_memory_allocated(str(device)) / 1e9
    finally:
        done.set()
    cost.wall = time.perf_counter() - start
    cpu_now, memory = _usage()
    cost.cpu, cost.peak_gb = cpu_now - cpu, max(cost.peak_gb, memory)
    card = f", {cost.gpu_peak_gb:.2f} GB on the GPU" * on_gpu
    print(f"{name}: {cost.wall:.2f} s, {cost.cpu:.2f} CPU s, {cost.peak_gb:.2f} GB{card}", flush=True)
