"""Which solver a method's name stands for, and which of its two bounds is the answer."""

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinygnn.distance import assignment, branching
from tinygnn.distance.branching import Solution
from tinygnn.distance.jobs import PairList
from tinygnn.distance.pairs import Pairs
from tinygnn.distance.problems import CommonSubgraph, EditDistance

WIDTH, LIMIT = 128, 10**8
METHODS = {"ged": ("exact", "beam", "hungarian", "hausdorff"), "mcs": ("exact", "beam")}


class WorkLimitError(ValueError):
    """An exact search stopped. `lower` and `upper` hold its bounds, shaped like the answer."""

    lower: Any
    upper: Any


@dataclass(frozen=True)
class Method:
    """How to compute a measure, "ged" or "mcs". Calling it solves some `Pairs`."""

    measure: str
    method: str = "exact"
    width: int = WIDTH
    limit: int = LIMIT

    def __post_init__(self) -> None:
        if self.measure not in METHODS:
            raise ValueError(f"unknown measure {self.measure!r}: choose ged or mcs")
        if self.method not in (known := METHODS[self.measure]):
            raise ValueError(f"unknown method {self.method!r}: choose from {', '.join(known)}")
        if min(self.width, self.limit) < 1:
            raise ValueError(f"width and limit must be positive, not {self.width}, {self.limit}")

    def __call__(self, pairs: Pairs) -> Solution:
        if self.method in ("hungarian", "hausdorff"):
            return getattr(assignment, self.method)(pairs)
        problem = EditDistance(pairs) if self.measure == "ged" else CommonSubgraph(pairs)
        if self.method == "beam":
            return branching.solve(problem, int(self.width))
        width = max(1, int(self.limit) // problem.work(problem.n))
        return branching.solve(problem, width, give_up=True)

    def measured(self, lower: Any, upper: Any, n: int) -> tuple[Any, Any]:
        """Bounds on a solver's cost as bounds on the measure: "mcs" costs the nodes left out."""
        return (lower, upper) if self.measure == "ged" else (n - upper, n - lower)

    def bounds(
        self,
        pairs: PairList,
        normalize: bool = False,
        executor: Executor | None = None,
        progress: bool = False,
    ) -> np.ndarray:
        """(2, P): lower and upper. An exact method returns early if a pair stays open."""
        n1, n2 = pairs.nodes[pairs.small], pairs.nodes[pairs.large]
        m1, m2 = pairs.edges[pairs.small], pairs.edges[pairs.large]
        # What sizes alone prove. It stands for the pairs that an early return never reaches.
        by_size = (n2 - n1 + abs(m1 - m2), n2 + m1 + m2) if self.measure == "ged" else (0 * n1, n1)
        lower, upper = bounds = np.array(by_size, int)

        def receive(which: np.ndarray, found: Solution) -> None:
            low, high = self.measured(found.lower, found.upper, found.image.shape[1])
            lower[which] = np.maximum(lower[which], low)
            upper[which] = np.minimum(upper[which], high)
            if self.method == "exact" and (lower[which] < upper[which]).any():
                raise WorkLimitError

        with suppress(WorkLimitError):
            pairs.solve(self, receive, executor, progress)
        return 2 * bounds / np.maximum(n1 + n2, 1) if normalize else bounds

    def answer(self, lower: Any, upper: Any) -> Any:
        """The bound that this method stands for. "exact" gives one only if the two have met."""
        if self.method == "exact" and (gaps := np.count_nonzero(lower < upper)):
            left = f"{gaps:,} of {np.size(lower):,} values open (see its .lower and .upper)"
            if np.size(lower) == 1:
                left = f"the answer between {np.min(lower):g} and {np.max(upper):g}"
            error = WorkLimitError(
                f"the exact search reached its work limit with {left}: "
                f'set a limit above {self.limit:,}, or accept a bound with method="beam"'
            )
            error.lower, error.upper = lower, upper
            raise error
        return lower if self.method == "hausdorff" or self.measure == "mcs" else upper
