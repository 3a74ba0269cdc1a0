"""The one table of tasks. Each says how to split, build, train, score and answer; see `base`."""

from tinygnn.experiment.tasks.base import TaskSpec
from tinygnn.experiment.tasks.edges import EdgeLabels
from tinygnn.experiment.tasks.graphs import GraphLabels
from tinygnn.experiment.tasks.links import Links
from tinygnn.experiment.tasks.molecules import Molecules
from tinygnn.experiment.tasks.nodes import NodeLabels
from tinygnn.experiment.tasks.recommend import Recommendation
from tinygnn.experiment.tasks.triples import KnowledgeGraph
from tinygnn.experiment.tasks.typed_nodes import TypedNodeLabels

TASKS: dict[str, TaskSpec] = {
    "node": NodeLabels(),
    "edge": EdgeLabels(),
    "link": Links(),
    "graph": GraphLabels(),
    "molecule": Molecules(),
    "typed-node": TypedNodeLabels(),
    "triples": KnowledgeGraph(),
    "recommend": Recommendation(),
}
