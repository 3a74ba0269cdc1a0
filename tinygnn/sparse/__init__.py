"""The kernels: plain arrays in and out. Read `edges`; the private modules are for speed."""

from tinygnn.sparse._dense import axis_sum, column_sum, gather, matmul, row_size, shifted
from tinygnn.sparse._kernels import (
    edge_dot,
    neighbour_max,
    neighbour_max_gradient,
    shifted_by_receiver,
)
from tinygnn.sparse._threads import (
    BLOCK,
    even_slices,
    for_blocks,
    get_num_threads,
    in_parallel,
    num_cores,
    serial_blas,
    set_num_threads,
)
from tinygnn.sparse.edges import Edges, neighbour_sum

__all__ = [
    "BLOCK",
    "Edges",
    "axis_sum",
    "column_sum",
    "edge_dot",
    "even_slices",
    "for_blocks",
    "gather",
    "get_num_threads",
    "in_parallel",
    "matmul",
    "neighbour_max",
    "neighbour_max_gradient",
    "neighbour_sum",
    "num_cores",
    "row_size",
    "serial_blas",
    "set_num_threads",
    "shifted",
    "shifted_by_receiver",
]
