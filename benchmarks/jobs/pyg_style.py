"""A training step of layers written for PyG, from one source text on both libraries."""

from functools import partial
from importlib import import_module
from pathlib import Path

from jobs.rows import add, tg, torch

SOURCE = Path(__file__).parents[2] / "tests" / "interop" / "pyg_style.txt"
LAYERS = {
    "GCN": lambda layer, inputs: layer(inputs, 64),
    "SAGE": lambda layer, inputs: layer((inputs, inputs), 64),
    "GAT": lambda layer, inputs: layer(inputs, 8, 8),
    "EdgeConv": lambda layer, inputs: layer(inputs, 64),
}


def prepare(is_ours, name, graphs):
    (g,) = graphs
    library = tg if is_ours else torch
    modules = ["tinygnn.interop"] if is_ours else ["torch_geometric.nn", "torch_geometric.utils"]
    nn, F = library.nn, library.nn.functional
    names = {key: value for m in modules for key, value in vars(import_module(m)).items()}
    names |= {"torch": library, "nn": nn, "F": F, "__name__": __name__}
    exec(SOURCE.read_text(), names)
    x = library.tensor(g.x.toarray() if hasattr(g.x, "toarray") else g.x)
    edge_index, y = library.tensor(g.edge_index), library.tensor(g.y)
    first, last = nn.Linear(x.size(1), 64), nn.Linear(64, int(g.y.max()) + 1)
    convs = [LAYERS[name](names[name], 64) for _ in range(2)]
    optimizer = library.optim.Adam(nn.ModuleList([first, *convs, last]).parameters(), lr=0.01)

    def step():
        optimizer.zero_grad()
        h = first(x)
        for conv in convs:
            h = conv(h, edge_index).relu()
        F.cross_entropy(last(h), y).backward()
        optimizer.step()

    return step


for name in LAYERS:
    ours, peers = partial(prepare, True, name), {"pyg-edges": partial(prepare, False, name)}
    add("Training", f"{name} in PyG's style, step", {"cora": (2708,)}, ours, peers)
