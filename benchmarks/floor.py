"""A training row's floor: the time of its dense and sparse products alone."""

import sys
import threading
import time
from contextlib import ExitStack
from unittest.mock import patch


def floor(call):
    """Each product of `call()` runs twice, and its second time counts: its index is built."""
    from tinygnn import sparse
    from tinygnn.sparse._adjacency import Adjacency

    times, busy = [], threading.Lock()

    def timed(product):
        def run(*args):
            if not busy.acquire(blocking=False):  # a part of a product that is being timed
                return product(*args)
            try:
                product(*args)
                start = time.perf_counter()
                result = product(*args)
                times.append(time.perf_counter() - start)
                return result
            finally:
                busy.release()

        return run

    products = sparse.matmul, sparse.edge_dot
    ours = [module for name, module in sys.modules.items() if name.startswith("tinygnn")]
    with ExitStack() as patches:
        patches.enter_context(patch.object(Adjacency, "__matmul__", timed(Adjacency.__matmul__)))
        for module in ours:
            for name, value in list(vars(module).items()):
                if any(value is product for product in products):
                    patches.enter_context(patch.object(module, name, timed(value)))
        totals = []
        for _ in range(3):
            call()
            totals.append(sum(times))
            times.clear()
    return sorted(totals)[1]
