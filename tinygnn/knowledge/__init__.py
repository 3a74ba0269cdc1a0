"""Knowledge graphs: facts (head, relation, tail), and embeddings that guess the missing ones.

Read `model`, then `transe`, `distmult`, `complex` and `rotate`, which are a line each. `training`
and `ranking` fit and score them, and `patterns` says what each can and cannot express.
"""

from tinygnn.knowledge.complex import ComplEx
from tinygnn.knowledge.distmult import DistMult
from tinygnn.knowledge.encoder import RGCNEncoder
from tinygnn.knowledge.model import DistanceModel, KGEModel
from tinygnn.knowledge.ranking import filtered_ranks, summary
from tinygnn.knowledge.rotate import RotatE
from tinygnn.knowledge.training import TripleTask
from tinygnn.knowledge.transe import TransE
from tinygnn.splits.typed import Triples

__all__ = [
    "ComplEx",
    "DistMult",
    "DistanceModel",
    "KGEModel",
    "RGCNEncoder",
    "RotatE",
    "TransE",
    "TripleTask",
    "Triples",
    "filtered_ranks",
    "summary",
]
