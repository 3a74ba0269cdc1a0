"""Everything that can be chosen about a training run."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are Kipf and Welling's, for a GCN that classifies nodes.

    model                    one of `MODELS`, or the name of a layer
    layer                    the layer inside jknet, diffpool, gae and vgae
    hidden, layers           the width and the number of layers
    act, norm, skip, jk      as for `models.GNN`
    dropout, input_dropout   the shares dropped of hidden rows, and of x
    head_layers              Linear layers after the graph layers
    heads, output_heads      attention heads in a hidden layer, and in the last
    attention_dropout        the share of attention weights dropped
    max_distance             up to which gps learns a bias for each distance
    readout                  how a graph's nodes are pooled
    clusters                 how many diffpool has at each level
    head                     how a pair of nodes is scored
    bases                    matrices that the relations of an R-GCN share
    encoder                  "rgcn", in front of a knowledge-graph model
    p, q                     node2vec's return and in-out parameters; None tries a few
    walks_per_node           how many walks node2vec starts at each node
    walk_length, window      the length of a walk, and how far apart a pair may be on it
    features                 structural features to add; None chooses on validation, "" adds none
    normalize_features       apply `transforms.normalize_features`
    scale_features           scale each column of x, by the training data
    self_loops               add a loop at each node
    virtual_edges            join nodes that are two hops apart
    virtual_node             add a node that is joined to all the others
    val, test                the fractions held out; without them, a fixed split if there is one
    folds                    of cross-validation
    split                    of molecules: "random" or "scaffold"
    inductive                keep held-out nodes out of the training graph
    metric                   a key of `train.METRICS`; None is the usual one for the labels
    optimizer                "adam" or "adagrad"
    lr, weight_decay         the optimiser's rate and decay
    decay_first_layer_only   spare the later layers, as the GCN paper does
    penalty                  on the embeddings that a step uses, for triples and recommending
    negatives                wrong tails that a step draws; 0 takes all entities
    halve_lr_every, cosine   halve the rate every so many epochs, or lower it along half a cosine
    epochs, patience         as for `train.fit`
    batch_size               the examples in one step
    sampler, fanout          train on samples, with this many neighbours at each hop
    augment                  a key of `augment.METHODS`
    """

    # The model
    model: str = "gcn"
    layer: str | None = None
    hidden: int = 16
    layers: int = 2
    act: str = "relu"
    norm: str | None = None
    dropout: float = 0.5
    input_dropout: float = 0.5
    skip: str | None = None
    jk: str | None = None
    head_layers: int = 0
    heads: int = 1
    output_heads: int = 1
    attention_dropout: float = 0.0
    max_distance: int | None = None
    readout: str = "sum"
    clusters: tuple[int, ...] = (8,)
    head: str = "dot"
    bases: int | None = None
    encoder: str | None = None

    # The walks of node2vec. Without p and q, a few are tried.
    p: float | None = None
    q: float | None = None
    walks_per_node: int | None = None
    walk_length: int = 40
    window: int = 10

    # Its inputs
    features: str | None = None
    normalize_features: bool = False
    scale_features: bool = False
    self_loops: bool = False
    virtual_edges: bool = False
    virtual_node: bool = False

    # The split. Without fractions, a fixed split is used if there is one.
    val: float | None = None
    test: float | None = None
    folds: int | None = None
    split: str | None = None
    inductive: bool = False

    # Training
    metric: str | None = None
    optimizer: str = "adam"
    lr: float = 0.01
    weight_decay: float = 5e-4
    penalty: float = 0.0
    negatives: int = 0
    decay_first_layer_only: bool = False
    halve_lr_every: int | None = None
    cosine: bool = False
    epochs: int = 200
    patience: int | None = None
    batch_size: int = 32
    sampler: str | None = None
    fanout: tuple[int, ...] = (10,)
    augment: str | None = None

    def __post_init__(self) -> None:
        limits = {
            "hidden": (1, 8192),
            "layers": (1, 1024),
            "head_layers": (0, 64),
            "epochs": (1, 10**7),
            "batch_size": (1, math.inf),
            "dropout": (0, 1),
            "input_dropout": (0, 1),
            "lr": (0, math.inf),
            "weight_decay": (0, math.inf),
            "penalty": (0, math.inf),
            "negatives": (0, 2**16),
        }
        for name, (least, most) in limits.items():
            if not least <= (value := getattr(self, name)) <= most:
                raise ValueError(f"{name} must be from {least} to {most}, not {value}")
        if self.patience is not None and self.patience < 1:
            raise ValueError(f"patience must be at least 1, not {self.patience}")
        for name in ("val", "test"):
            if (value := getattr(self, name)) is not None and not 0 < value < 1:
                raise ValueError(f"{name} is a fraction between 0 and 1, not {value}")
        if self.folds is not None and (self.val or self.test):
            raise ValueError("choose either folds, or val and test")
        if self.folds is not None and self.folds < 3:
            raise ValueError(f"training, validation and test need 3 folds, not {self.folds}")
        if len(both := [n for n in ("sampler", "augment", "inductive") if getattr(self, n)]) > 1:
            raise ValueError(f"--{both[0]} and --{both[1]} do not combine")
