"""A whole job of `tinygnn train`, in tuned PyG: python pyg_job.py JOB.pickle SETTING

The job holds the prepared arrays and tinygnn's settings, so nothing is parsed on this side. A run
validates after every epoch, keeps the best weights, stops by the same rule and tests once. Runs
share the cores as forked processes. The layers are those of `torch_peers.py`.
"""

import copy
import multiprocessing
import os
import pickle
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
import torch_geometric as pyg
from scipy.sparse import issparse
from torch import nn
from torch_peers import pyg_layer, sparse_tensor

JOB, PEER = pickle.loads(Path(sys.argv[1]).read_bytes()), sys.argv[2]
S = JOB["settings"]


class ForNodes(nn.Module):
    def __init__(self):
        super().__init__()
        ((edge_index, n, x, y, _),), model = JOB["graphs"], S["model"]
        self.x = sparse_tensor(x) if issparse(x) else torch.from_numpy(x)
        self.y, self.graph = torch.from_numpy(y), torch.from_numpy(edge_index)
        if model == "gat":
            self.graph = torch.cat([self.graph, torch.arange(n).repeat(2, 1)], dim=1)
        if PEER == "pyg-csr":
            self.graph = pyg.utils.to_torch_csr_tensor(self.graph.flip(0), size=(n, n))
        heads, p = S["output_heads"], S["attention_dropout"]
        self.first = pyg_layer(PEER, model, x.shape[1], S["hidden"], S["heads"], p)
        self.second = pyg_layer(PEER, model, S["hidden"], heads * (int(y.max()) + 1), heads, p)

    def batches(self, nodes, training):
        return [torch.from_numpy(nodes)]

    def forward(self, nodes):
        x = self.x
        if self.training:
            values = F.dropout(x.values(), S["input_dropout"])
            x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
        h = F.dropout(getattr(F, S["act"])(self.first(x, self.graph)), S["dropout"], self.training)
        h = self.second(h, self.graph)[nodes]
        return h.unflatten(1, (S["output_heads"], -1)).mean(1), self.y[nodes]


class ForGraphs(nn.Module):
    def __init__(self):
        super().__init__()
        self.examples = [
            pyg.data.Data(torch.from_numpy(x), torch.from_numpy(edges), y=torch.tensor(int(y)))
            for edges, _, x, y, _ in JOB["graphs"]
        ]
        hidden = S["hidden"]
        widths = [self.examples[0].num_features] + [hidden] * S["layers"]
        mlps = [
            nn.Sequential(
                nn.Linear(w, hidden), nn.BatchNorm1d(hidden), nn.ReLU(), nn.Linear(hidden, hidden)
            )
            for w in widths[:-1]
        ]
        self.layers = nn.ModuleList(pyg.nn.GINConv(mlp, train_eps=True) for mlp in mlps)
        self.norms = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in mlps)
        self.output = nn.Linear(sum(widths), 2)

    def batches(self, items, training):
        size = S["batch_size"] * (1 if training else 4)
        loader = pyg.loader.DataLoader([self.examples[i] for i in items], size, shuffle=training)
        return loader if training else list(loader)

    def forward(self, batch):
        states = [batch.x]
        for layer, norm in zip(self.layers, self.norms):
            states.append(F.relu(norm(layer(states[-1], batch.edge_index))))
        vectors = [pyg.nn.global_add_pool(h, batch.batch, batch.num_graphs) for h in states]
        return self.output(F.dropout(torch.cat(vectors, 1), S["dropout"], self.training)), batch.y


@torch.no_grad()
def evaluate(net, batches):
    logits, y = map(torch.cat, zip(*map(net.eval(), batches)))
    return (logits.argmax(1) == y).float().mean().item(), -F.cross_entropy(logits, y).item()


def run(number):
    torch.manual_seed(number)
    net, split = (ForGraphs if len(JOB["graphs"]) > 1 else ForNodes)(), JOB["splits"][number]
    train, val, test = (net.batches(part, part is split[0]) for part in split)
    optimizer = torch.optim.Adam(
        net.parameters(), S["lr"], weight_decay=S["weight_decay"], fused=True
    )
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, S["halve_lr_every"] or 10**9, 0.5)
    best, best_loss, idle = (-1, 0), -np.inf, 0
    for _ in range(S["epochs"]):
        net.train()
        for batch in train:
            optimizer.zero_grad()
            F.cross_entropy(*net(batch)).backward()
            optimizer.step()
        schedule.step()
        key = evaluate(net, val)
        idle = 0 if key > best or key[1] > best_loss else idle + 1
        if key > best:
            best, weights = key, copy.deepcopy(net.state_dict())
        best_loss = max(best_loss, key[1])
        if idle == S["patience"]:
            break
    net.load_state_dict(weights)
    return evaluate(net, test)[0]


if __name__ == "__main__":
    runs = range(len(JOB["splits"]))
    processes = min(len(runs), os.cpu_count())
    torch.set_num_threads(max(os.cpu_count() // processes, 1))
    if processes == 1:
        scores = list(map(run, runs))
    else:
        with multiprocessing.get_context("fork").Pool(processes) as pool:
            scores = pool.map(run, runs, chunksize=1)
    print(f"test accuracy {np.mean(scores):.4f}")
