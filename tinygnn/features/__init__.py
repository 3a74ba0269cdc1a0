"""Node features from structure alone. On a batch, each graph gets what it would get by itself."""

from tinygnn.features.basic import constant, degree, one_hot_degree, one_hot_id
from tinygnn.features.counting import clique_counts, homomorphism_counts, subgraph_counts
from tinygnn.features.cycles import cycle_counts
from tinygnn.features.distances import closeness
from tinygnn.features.homophily import adjusted_homophily, edge_homophily
from tinygnn.features.paths import betweenness
from tinygnn.features.ranking import pagerank
from tinygnn.features.recipes import DEFAULT_SPEC, FEATURES, Featurizer, compute
from tinygnn.features.spectral import eigenvector_centrality, laplacian_encoding
from tinygnn.features.triads import clustering, triangles
from tinygnn.features.walks import closed_walks, random_walk_encoding

__all__ = [
    "DEFAULT_SPEC",
    "FEATURES",
    "Featurizer",
    "adjusted_homophily",
    "betweenness",
    "clique_counts",
    "closed_walks",
    "closeness",
    "clustering",
    "compute",
    "constant",
    "cycle_counts",
    "degree",
    "edge_homophily",
    "eigenvector_centrality",
    "homomorphism_counts",
    "laplacian_encoding",
    "one_hot_degree",
    "one_hot_id",
    "pagerank",
    "random_walk_encoding",
    "subgraph_counts",
    "triangles",
]
