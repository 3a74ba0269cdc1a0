"""Everything that can be chosen about a training run."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are Kipf and Welling's, for a GCN that classifies nodes."""

    # The model
    model: str = "gcn"
    layer: str | None = None  # inside jknet, diffpool, gae and vgae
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
    max_distance: int | None = None  # up to which gps learns a bias for each distance
    readout: str = "sum"
    clusters: tuple[int, ...] = (8,)
    head: str = "dot"
    bases: int | None = None  # matrices that the relations of an R-GCN share
    encoder: str | None = None  # "rgcn", in front of a knowledge-graph model

    # The walks of node2vec. Without p and q, a few are tried.
    p: float | None = None
    q: float | None = None
    walks_per_node: int | None = None
    walk_length: int = 40
    window: int = 10

    # Its inputs
    features: str | None = None  # None: choose on validation; "": add none
    normalize_features: bool = False
    scale_features: bool = False
    self_loops: bool = False
    virtual_edges: bool = False
    virtual_node: bool = False

    # The split. Without fractions, a fixed split is used if there is one.
    val: float | None = None
    test: float | None = None
    folds: int | None = None
    split: str | None = None  # of molecules: "random" or "scaffold"
    inductive: bool = False

    # Training
    metric: str | None = None  # a key of train.METRICS; None: the usual one for the labels
    optimizer: str = "adam"  # or "adagrad"
    lr: float = 0.01
    weight_decay: float = 5e-4
    penalty: float = 0.0  # on the embeddings that a step uses, for triples and recommending
    negatives: int = 0  # wrong tails that a step draws; 0: all entities
    decay_first_layer_only: bool = False
    halve_lr_every: int | None = None
    cosine: bool = False  # let the rate fall to 0 along half a cosine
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
