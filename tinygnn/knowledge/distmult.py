"""DistMult (Yang et al. 2015), https://arxiv.org/abs/1412.6575."""

from tinygnn.autograd import Tensor
from tinygnn.knowledge.model import KGEModel


class DistMult(KGEModel):
    """score(h, r, t) = sum over k of h[k] r[k] t[k]: a dot product, weighted by the relation.

    `num_nodes`, `num_relations` and `encoder` are as for `KGEModel`.

    Yang et al. 2015, https://arxiv.org/abs/1412.6575

    >>> model = DistMult(num_nodes=2, num_relations=1, hidden_channels=2)
    >>> model.entity.weight.data[:], model.relation.weight.data[0] = [[1, 2], [3, 4]], [10, 1]
    >>> model([0, 1], [0, 0], [1, 0])  # 1 * 10 * 3 + 2 * 1 * 4, whichever is the head
    Tensor([38., 38.], requires_grad=True)
    """

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return h * r
