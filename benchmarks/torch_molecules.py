"""The networks of `jobs/molecules.py` in PyG, with an edge list and fused Adam."""

import torch
import torch.nn.functional as F
import torch_geometric as pyg
from inputs import edge_features
from torch import nn


def mlp(width, outputs):
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs))


def epoch(graphs, model, width, depth):
    examples = [
        pyg.data.Data(*map(torch.from_numpy, (g.x, g.edge_index, edge_features(g))), y=float(g.y))
        for g in graphs
    ]
    layers = [pyg.nn.GINEConv(mlp(width, width), edge_dim=4) for _ in range(depth)]
    if model == "gps":
        layers = [pyg.nn.GPSConv(width, conv, heads=4) for conv in layers]
    encoder, head = nn.Linear(graphs[0].x.shape[1], width), mlp(width, 1)

    def loss(batch):
        h = encoder(batch.x)
        for layer in layers:
            if model == "gps":
                h = layer(h, batch.edge_index, batch.batch, edge_attr=batch.edge_attr)
            else:
                h = h + F.relu(layer(h, batch.edge_index, batch.edge_attr))
        output = head(pyg.nn.global_add_pool(h, batch.batch, batch.num_graphs))
        return F.l1_loss(output[:, 0], batch.y)

    parameters = nn.ModuleList([encoder, *layers, head]).parameters()
    optimizer = torch.optim.Adam(parameters, 0.002, fused=True)
    return optimizer, pyg.loader.DataLoader(examples, 64, shuffle=True), loss
