"""RotatE (Sun et al. 2019), https://arxiv.org/abs/1902.10197."""

from tinygnn.autograd import Tensor
from tinygnn.autograd.complex import complex_product
from tinygnn.autograd.pointwise import cos, sin
from tinygnn.knowledge.model import DistanceModel
from tinygnn.nn import functional as F


class RotatE(DistanceModel):
    """score(h, r, t) = -|h e^(ir) - t|: a relation turns each complex h[k] by the angle r[k].

    `num_nodes`, `num_relations` and `encoder` are as for `KGEModel`.

    Sun et al. 2019, https://arxiv.org/abs/1902.10197

    >>> model = RotatE(num_nodes=2, num_relations=1, hidden_channels=1)
    >>> model.entity.weight.data[:] = [[1, 0], [0, 3]]  # 1 and 3i
    >>> model.relation.weight.data[0] = 3.14159 / 2  # a quarter turn
    >>> model([0, 1], [0, 0], [1, 0])  # i is 2 from 3i, and -3 is 4 from 1
    Tensor([-2., -4.], requires_grad=True)
    """

    entity_parts = 2

    def query(self, h: Tensor, r: Tensor) -> Tensor:
        return complex_product(h, F.cat([cos(r), sin(r)], dim=1))
