"""TransE (Bordes et al. 2013), https://hal.science/hal-00920777."""

from tinygnn.autograd import Tensor
from tinygnn.knowledge.model import DistanceModel


class TransE(DistanceModel):
    """score(h, r, t) = -|h + r - t|: a relation is a step from the head to the tail.

    `num_nodes`, `num_relations` and `encoder` are as for `KGEModel`. Unlike in PyG, the distance is
    Euclidean, and entities are not scaled to length 1.

    Bordes et al. 2013, https://hal.science/hal-00920777

    >>> model = TransE(num_nodes=2, num_relations=1, hidden_channels=2)
    >>> model.entity.weight.data[:], model.relation.weight.data[0] = [[0, 0], [4, 4]], [1, 0]
    >>> model([0], [0], [1])  # (0, 0) + (1, 0) is (3, 4) away from (4, 4)
    Tensor([-5.], requires_grad=True)
    """

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return h + r
