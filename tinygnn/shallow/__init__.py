"""Learning on graphs without graph layers: what came before GNNs, and what a GNN has to beat.

node2vec     DeepWalk and node2vec: `skip_gram` on random walks, updating only a few `rows`
matrices     the matrix that DeepWalk factorises
propagation  label propagation, and Correct & Smooth
heuristics   link scores from counting neighbours and walks
"""

from tinygnn.shallow.heuristics import (
    HEURISTICS,
    adamic_adar,
    common_neighbours,
    degree_product,
    jaccard,
    katz,
)
from tinygnn.shallow.matrices import deepwalk_matrix, factorise
from tinygnn.shallow.node2vec import deepwalk, fit_skip_gram, node2vec
from tinygnn.shallow.propagation import correct, correct_and_smooth, label_propagation
from tinygnn.shallow.rows import RowAdagrad, SparseEmbedding
from tinygnn.shallow.skip_gram import SkipGram

__all__ = [
    "HEURISTICS",
    "RowAdagrad",
    "SkipGram",
    "SparseEmbedding",
    "adamic_adar",
    "common_neighbours",
    "correct",
    "correct_and_smooth",
    "deepwalk",
    "deepwalk_matrix",
    "degree_product",
    "factorise",
    "fit_skip_gram",
    "jaccard",
    "katz",
    "label_propagation",
    "node2vec",
]
