"""Reading and writing: graph files, tables, saved arrays and the named data sets."""

import tempfile
from pathlib import Path

import numpy as np

from jobs.rows import add, as_given, igraph, nx, our_modules, to_networkx

io, datasets = our_modules("io datasets")


def reading(job, file, n, with_igraph):
    peers = {"igraph": as_given(lambda folder: with_igraph(str(folder / file)))}
    add("Files", job, {"files": n}, as_given(lambda folder: io.read_graph(folder / file)), peers)


reading("edges, integer ids", "edges.txt", 20_000, lambda f: igraph.Graph.Read_Edgelist(f, False))
reading("edges, text ids", "names.txt", 20_000, lambda f: igraph.Graph.Read_Ncol(f, directed=False))
reading("GraphML", "graph.graphml", 2000, lambda f: igraph.Graph.Read_GraphML(f))
add(
    "Files",
    "edges and 17 node columns",
    {"files": 20_000},
    as_given(lambda folder: io.read_graph(folder / "edges.txt", folder / "nodes.csv")),
)
add("Files", "read_table", {"files": 2000}, as_given(lambda at: io.read_table(at / "nodes.csv")))


def on_file(name, before, call):
    """Time `call(path, made)`, where `made = before(input, path)` is not timed."""

    def prepare(data):
        folder = tempfile.TemporaryDirectory()
        made = before(data, Path(folder.name, name))
        return lambda: call(Path(folder.name, name), made)

    return prepare


def written(job, shapes, name, write, peer, with_peer):
    """Both libraries read what `write(networks, path)` wrote."""

    def reader(read):
        return on_file(
            name, lambda gs, path: write(list(map(to_networkx, gs)), path), lambda at, _: read(at)
        )

    add("Files", job, shapes, reader(lambda at: io.read_graphs(at)), {peer: reader(with_peer)})


def write_folder(networks, folder):
    folder.mkdir()
    for i, network in enumerate(networks):
        nx.write_graphml(network, folder / f"{i}.graphml")


written(
    "GEXF",
    {"hubs": 100},
    "g.gexf",
    lambda networks, path: nx.write_gexf(networks[0], path),
    "networkx",
    lambda path: nx.read_gexf(path),
)
written(
    "GML",
    {"hubs": 100},
    "g.gml",
    lambda networks, path: nx.write_gml(networks[0], path),
    "igraph",
    lambda path: igraph.Graph.Read_GML(str(path)),
)
written(
    "graph6",
    {"tiny": 320},
    "g.g6",
    lambda networks, path: path.write_bytes(b"".join(map(nx.to_graph6_bytes, networks))),
    "networkx",
    lambda path: nx.read_graph6(path),
)
written(
    "a folder of GraphML",
    {"tiny": 32},
    "set",
    write_folder,
    "igraph",
    lambda folder: [igraph.Graph.Read_GraphML(str(file)) for file in folder.iterdir()],
)


def answers(n, _):
    rng = np.random.default_rng(0)
    return {"id": np.arange(n), "class": rng.choice(["red", "blue"], n), "chance": rng.random(n)}


def save_and_load(path, arrays):
    io.save_arrays(path, "model", arrays)
    io.load_arrays(path, "model")


for job, n, call in [
    ("write_table", 10_000, lambda path, columns: io.write_table(path, columns)),
    ("save_arrays and load_arrays", 100_000, save_and_load),
]:
    add("Files", job, {"values": n}, on_file("out", answers, call))

for name in "cora", "nci1":
    load = as_given(lambda _, name=name: datasets.load(name))
    add("Files", f"datasets.load {name}", {"built in": (1,)}, load)
