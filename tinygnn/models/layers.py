"""The layers that a `GNN` can stack, by name.

Each entry of `LAYERS` is a function (inputs, outputs, options) -> layer. To add your own:

    LAYERS["mine"] = lambda inputs, outputs, options: MyConv(inputs, outputs)
"""

from collections.abc import Callable
from typing import NamedTuple

from tinygnn import nn


class LayerOptions(NamedTuple):
    """What some layers need besides their widths. The names are those of `GNN`'s arguments."""

    gives_logits: bool  # whether it is the last layer, with nothing after it
    hidden_channels: int
    norm: str | None
    heads: int
    attention_dropout: float
    edge_dim: int | None


def _gat(inputs: int, outputs: int, options: LayerOptions) -> nn.Module:
    """The heads of a hidden layer share its width. Those that give the logits are averaged."""
    heads, concat = options.heads, not options.gives_logits
    if concat and outputs % heads:
        raise ValueError(f"{outputs} hidden channels cannot be shared between {heads} heads")
    width = outputs // heads if concat else outputs
    return nn.GATConv(
        inputs, width, heads, concat, dropout=options.attention_dropout, edge_dim=options.edge_dim
    )


def _mlp(inputs: int, outputs: int, options: LayerOptions) -> nn.Module:
    return nn.MLP([inputs, options.hidden_channels, outputs], norm=options.norm)


def _gine(inputs: int, outputs: int, options: LayerOptions) -> nn.Module:
    if not options.edge_dim:
        raise ValueError("a 'gine' layer needs edge features: give their number as edge_dim")
    return nn.GINEConv(_mlp(inputs, outputs, options), edge_dim=options.edge_dim)


LAYERS: dict[str, Callable[[int, int, LayerOptions], nn.Module]] = {
    "gcn": lambda inputs, outputs, options: nn.GCNConv(inputs, outputs),
    "sage": lambda inputs, outputs, options: nn.SAGEConv(inputs, outputs),
    "sage-max": lambda inputs, outputs, options: nn.SAGEConv(inputs, outputs, "max"),
    "gat": _gat,
    "gin": lambda inputs, outputs, options: nn.GINConv(_mlp(inputs, outputs, options)),
    "gine": _gine,
}
