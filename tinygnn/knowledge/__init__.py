"""Knowledge graphs: facts (head, relation, tail), and embeddings that guess the missing ones.

Read `model`, then `transe`, `distmult`, `complex` and `rotate`, which are a line each. `training`
and `ranking` fit and score them, and `patterns` says what each can and cannot express.
"""

from tinygnn.knowledge.complex import ComplEx
from tinygnn.knowledge.distmult import DistMult
from tinygnn.knowledge.encoder import RGCNEncoder
from tinygnn.knowledge.model import DistanceModel, KGEModel
from tinygnn.knowledge.patterns import PATTERNS, can_hold, holds
from tinygnn.knowledge.ranking import filtered_ranks, most_popular, summary, top_tails
from tinygnn.knowledge.rotate import RotatE
from tinygnn.knowledge.training import TripleTask
from tinygnn.knowledge.transe import TransE
from tinygnn.splits.typed import Triples

MODELS: dict[str, type[KGEModel]] = {
    "transe": TransE,
    "distmult": DistMult,
    "complex": ComplEx,
    "rotate": RotatE,
}

__all__ = [
    "MODELS",
    "PATTERNS",
    "ComplEx",
    "DistMult",
    "DistanceModel",
    "KGEModel",
    "RGCNEncoder",
    "RotatE",
    "TransE",
    "TripleTask",
    "Triples",
    "can_hold",
    "filtered_ranks",
    "holds",
    "most_popular",
    "summary",
    "top_tails",
]
