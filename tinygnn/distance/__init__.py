"""How far apart two graphs are: edit distance and maximum common subgraph.

Read `branching` for the search, then `problems` for its bounds; `assignment` has the quick ones.
A call in `measures` or `paths` picks one of the `methods`, and `jobs` feeds it arrays of `pairs`.
"""

from tinygnn.distance.measures import (
    ged,
    ged_bounds,
    ged_matrix,
    mcs,
    mcs_matrix,
    paired,
    paired_bounds,
)
from tinygnn.distance.methods import WorkLimitError
from tinygnn.distance.paths import Edit, EditPath, common_subgraph, edit_path

__all__ = [
    "Edit",
    "EditPath",
    "WorkLimitError",
    "common_subgraph",
    "edit_path",
    "ged",
    "ged_bounds",
    "ged_matrix",
    "mcs",
    "mcs_matrix",
    "paired",
    "paired_bounds",
]
