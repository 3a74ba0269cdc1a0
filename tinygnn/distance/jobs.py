"""Cut any list of pairs into jobs of equal-sized graphs, and run them here or on an executor."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from tinygnn.distance.branching import Solution
from tinygnn.distance.pairs import Labelled, Pairs, labelled, padded
from tinygnn.graph import Graph
from tinygnn.graph.batching import check_graphs
from tinygnn.sparse import in_parallel

Solver = Callable[[Pairs], Solution]
ENTRIES = 2**19  # of the adjacency matrices in one job


class Job(NamedTuple):
    """The pairs (graphs[small[p]], graphs[large[p]]), whose larger graphs all have n nodes."""

    graphs: list[Labelled]
    small: np.ndarray
    large: np.ndarray
    n: int


def _run(solver: Solver, job: Job) -> Solution:
    return solver(
        Pairs(*padded(job.graphs, job.small, job.n), *padded(job.graphs, job.large, job.n))
    )


def listed(graphs: Iterable[Graph]) -> list[Graph]:
    if isinstance(graphs, Graph):
        raise TypeError("expected a list of graphs: write [graph], or tg.unbatch(batch)")
    return list(graphs)


class PairList:
    """The pairs (graphs[i[p]], graphs[j[p]]), each turned so that its smaller graph comes first.

    With unit costs, some cheapest edit path from the smaller graph deletes no node.
    """

    def __init__(self, graphs: Sequence[Graph], i: np.ndarray, j: np.ndarray) -> None:
        self.graphs = labelled(graphs)
        self.nodes = np.array([graph.num_nodes for graph in graphs], np.int32)
        self.edges = np.array([graph.num_edges // 2 for graph in graphs], np.int32)
        # Between graphs of one size, the search is shorter from the one with fewer edges.
        rank = self.nodes * np.int64(2**20) + self.edges
        self.turned = rank[i] > rank[j]
        self.small, self.large = np.where(self.turned, j, i), np.where(self.turned, i, j)

    @classmethod
    def zipped(cls, gs: Iterable[Graph], hs: Iterable[Graph]) -> PairList:
        """The pairs (gs[p], hs[p]). A graph that is in many of them is prepared once."""
        gs, hs = listed(gs), listed(hs)
        if len(gs) != len(hs):
            raise ValueError(f"pairs need two lists of one length, not {len(gs)} and {len(hs)}")
        check_graphs(gs + hs)
        number = {graph: i for i, graph in enumerate(dict.fromkeys(gs + hs))}
        i, j = np.array([number[graph] for graph in gs + hs], int).reshape(2, -1)
        return cls(list(number), i, j)

    def only(self, which: np.ndarray) -> PairList:
        """Some of the pairs, without preparing their graphs again."""
        some = copy.copy(self)
        some.turned, some.small, some.large = (
            self.turned[which],
            self.small[which],
            self.large[which],
        )
        return some

    def _groups(self) -> Iterator[np.ndarray]:
        """The pairs of each job. Their smaller graphs are alike in size too, to save padding."""
        sizes = self.nodes[self.large]
        order = np.lexsort((self.nodes[self.small], sizes))
        for group in np.split(order, np.flatnonzero(np.diff(sizes[order])) + 1):
            step = max(1, ENTRIES // max(int(sizes[group].max(initial=0)), 8) ** 2)
            yield from (group[at : at + step] for at in range(0, len(group), step))

    def _job(self, group: np.ndarray) -> Job:
        used, ends = np.unique([self.small[group], self.large[group]], return_inverse=True)
        small, large = ends.reshape(2, -1)
        n = max(1, int(self.nodes[used].max()))
        return Job([self.graphs[i] for i in used.tolist()], small, large, n)

    def solve(
        self,
        solver: Solver,
        receive: Callable[[np.ndarray, Solution], None],
        executor: Executor | None = None,
        progress: bool = False,
    ) -> None:
        """Call `receive(some pairs, their solution)` until all are done, or until it raises."""
        groups, quiet = list(self._groups()), None if progress else True
        with tqdm(total=len(self.small), unit="pair", leave=False, disable=quiet, delay=1) as bar:

            def finish(group: np.ndarray, solution: Solution) -> None:
                receive(group, solution)
                bar.update(len(group))

            run = partial(_run, solver)
            if executor is None:
                in_parallel(lambda group: finish(group, run(self._job(group))), groups)
                return
            futures = [executor.submit(run, self._job(group)) for group in groups]
            try:
                for group, future in zip(groups, futures):
                    finish(group, future.result())
            finally:
                for future in futures:
                    future.cancel()
