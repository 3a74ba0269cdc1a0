"""How the files beside this one were made, by the release that wrote format version 1.

Do not run it again: the point of these files is that they are old.
"""

import numpy as np

from tinygnn.cli import main

FILES = ["edges.csv", "--nodes", "nodes.csv"]
COMMANDS = {
    "node-gcn": [*FILES, "--label", "group"],
    "node-gat-values": [*FILES, "--label", "size", "--model", "gat"],
    "node-ids": [*FILES, "--label", "group", "--model", "sage", "--features", "id,pagerank"],
    "node-jknet": [*FILES, "--label", "group", "--model", "jknet", "--jk", "lstm"],
    "node-dropedge": [*FILES, "--label", "group", "--augment", "dropedge"],
    "edge-gine": ["rated.csv", "--task", "edge", "--label", "rating", "--model", "gine"],
    "link-gcn": [*FILES, "--task", "link"],
    "link-vgae": [*FILES, "--task", "link", "--model", "vgae"],
    "graph-gin": ["csl", "--model", "gin", "--runs", "1", "--features", "cycles:6"],
    "graph-diffpool": ["csl", "--model", "diffpool", "--runs", "1", "--features", "cycles:6"],
}


def data_of(name):
    command = COMMANDS[name]
    return FILES if command[:3] == FILES else command[:1]


def write(path, header, rows):
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(f"{row}\n" for row in [header, *rows])


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    pairs = [(u, v) for u in range(40) for v in range(u) if rng.random() < (0.3, 0.04)[(u + v) % 2]]
    write("edges.csv", "source,target", (f"n{u},n{v}" for u, v in pairs))
    rated = (f"n{u},n{v},{rng.normal():.2f},{rng.choice(['good', 'bad'])}" for u, v in pairs)
    write("rated.csv", "source,target,age,rating", rated)
    nodes = (f"n{v},{rng.normal(v % 2):.2f},{rng.normal(9):.2f},{'ab'[v % 2]}" for v in range(40))
    write("nodes.csv", "id,height,size,group", nodes)
    for name, command in COMMANDS.items():
        main(["train", *command, "--hidden", "8", "--epochs", "10", "--save", f"{name}.npz"])
        main(["predict", f"{name}.npz", *data_of(name), "-o", f"{name}.expected.csv"])
    main(
        ["embed", "csl", "--out", "embedding.npy", "--epochs", "1", "--dim", "4", "--pairs", "200"]
    )
