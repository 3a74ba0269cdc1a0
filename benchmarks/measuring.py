"""Measure one library on one row, in a process of its own: the usual input, then the larger."""

import importlib
import multiprocessing
import os
import pickle
import resource
import signal
import statistics
import sys
import time

from floor import floor
from harness import peak_megabytes
from jobs import ROWS

os.environ.setdefault("DGLBACKEND", "pytorch")
PACKAGES = {"pyg": "torch_geometric", "scikit-learn": "sklearn"}


def package(library):
    return PACKAGES["pyg"] if library.startswith("pyg") else PACKAGES.get(library, library)


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def median_seconds(call, cap, one_core, warm_up):
    """The first call warms up, unless it takes over a second and has no caches to fill."""
    clock = cpu_seconds if one_core else time.perf_counter
    timer = signal.ITIMER_PROF if one_core else signal.ITIMER_REAL

    def once(cap):
        signal.setitimer(timer, cap)  # its signal ends the process, even inside compiled code
        start = clock()
        call()
        signal.setitimer(timer, 0)
        return clock() - start

    if (first := once(cap)) > 1 and not warm_up:
        return first
    times, budget = [], 0.4 if warm_up else 0.12
    while sum(times) < budget or len(times) < (2 if sum(times) > 0.5 else 3):
        times.append(once(0))
    return statistics.median(times)


def _work(name, library, files, one_core, results):
    sys.stdout = None  # some peers print as they work
    row, ours = ROWS[name], library == "tinygnn"
    if row.group not in ("Command line", "Whole jobs"):  # elsewhere, importing is no part of a job
        module = importlib.import_module(package(library))
        if ours and one_core:
            module.set_num_threads(1)
    try_one_thread = not one_core
    for file in files:
        call = row.contestants[library](pickle.loads(file.read_bytes()))
        options = 0 if ours else row.cap, one_core, row.group == "Training"
        seconds = median_seconds(call, *options)
        # PyTorch gets the better of all threads and one. One never catches up on a larger input.
        if try_one_thread and (torch := sys.modules.get("torch")) and seconds < 1:
            threads = torch.get_num_threads()
            torch.set_num_threads(1)
            serial = median_seconds(call, *options)
            torch.set_num_threads(threads)
            try_one_thread, seconds = serial < seconds, min(serial, seconds)
        result = {"seconds": seconds, "megabytes": peak_megabytes()}
        results.put(result | ({"floor": floor(call)} if ours and row.group == "Training" else {}))
        del call
    if "torch" in sys.modules:  # unloading it takes longer than many rows
        os._exit(0)


def measure(row, library, files, one_core):
    """For each file {"seconds", "megabytes"}; the list ends early with {"over"} or {"failed"}."""
    context = multiprocessing.get_context("spawn")
    queue, results = context.SimpleQueue(), []
    process = context.Process(target=_work, args=(row.name, library, files, one_core, queue))
    process.start()
    process.join()
    while not queue.empty():
        results.append(queue.get())
    if -process.exitcode in (signal.SIGALRM, signal.SIGPROF):
        results.append({"seconds": row.cap, "over": True})
    elif len(results) < len(files):
        results.append({"failed": True})
    return results
