"""The losses of `functional` as modules, for code in PyTorch's style."""

from tinygnn.nn import functional as F
from tinygnn.nn.activations import Calling


class CrossEntropyLoss(Calling):
    function = F.cross_entropy


class NLLLoss(Calling):
    function = F.nll_loss


class BCEWithLogitsLoss(Calling):
    function = F.binary_cross_entropy_with_logits


class BCELoss(Calling):
    function = F.binary_cross_entropy


class MSELoss(Calling):
    function = F.mse_loss


class L1Loss(Calling):
    function = F.l1_loss


class MarginRankingLoss(Calling):
    function = F.margin_ranking_loss


class TripletMarginLoss(Calling):
    function = F.triplet_margin_loss


class SoftMarginLoss(Calling):
    function = F.soft_margin_loss


class HuberLoss(Calling):
    function = F.huber_loss


class SmoothL1Loss(Calling):
    function = F.smooth_l1_loss


class KLDivLoss(Calling):
    function = F.kl_div
