"""The losses of `functional` as modules, for code in PyTorch's style."""

from tinygnn.nn import functional as F
from tinygnn.nn.activations import Calling


class CrossEntropyLoss(Calling):
    """Calls `functional.cross_entropy(*inputs, *args, **options)`."""

    function = F.cross_entropy


class NLLLoss(Calling):
    """Calls `functional.nll_loss(*inputs, *args, **options)`."""

    function = F.nll_loss


class BCEWithLogitsLoss(Calling):
    """Calls `functional.binary_cross_entropy_with_logits(*inputs, *args, **options)`."""

    function = F.binary_cross_entropy_with_logits


class BCELoss(Calling):
    """Calls `functional.binary_cross_entropy(*inputs, *args, **options)`."""

    function = F.binary_cross_entropy


class MSELoss(Calling):
    """Calls `functional.mse_loss(*inputs, *args, **options)`."""

    function = F.mse_loss


class L1Loss(Calling):
    """Calls `functional.l1_loss(*inputs, *args, **options)`."""

    function = F.l1_loss


class MarginRankingLoss(Calling):
    """Calls `functional.margin_ranking_loss(*inputs, *args, **options)`."""

    function = F.margin_ranking_loss


class TripletMarginLoss(Calling):
    """Calls `functional.triplet_margin_loss(*inputs, *args, **options)`."""

    function = F.triplet_margin_loss


class SoftMarginLoss(Calling):
    """Calls `functional.soft_margin_loss(*inputs, *args, **options)`."""

    function = F.soft_margin_loss


class HuberLoss(Calling):
    """Calls `functional.huber_loss(*inputs, *args, **options)`."""

    function = F.huber_loss


class SmoothL1Loss(Calling):
    """Calls `functional.smooth_l1_loss(*inputs, *args, **options)`."""

    function = F.smooth_l1_loss


class KLDivLoss(Calling):
    """Calls `functional.kl_div(*inputs, *args, **options)`."""

    function = F.kl_div
