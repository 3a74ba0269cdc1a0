"""Jobs without gradients: features, transforms and splits."""

from functools import partial

import numpy as np
from inputs import LARGE

from jobs.rows import (
    Lazy,
    add,
    as_given,
    dgl,
    igraph,
    in_dgl,
    in_igraph,
    in_networkx,
    in_pyg,
    nx,
    on,
    our_list,
    our_modules,
    ours,
    pyg,
    tg,
    to_dgl,
    to_pyg,
    torch,
)

features, transforms, sampling, splits = our_modules("features transforms sampling splits")
(viz,) = our_modules("viz")


def feature(job, shapes, tinygnn, with_igraph, with_networkx, usual_only=("networkx",), **options):
    peers = {"igraph": in_igraph(with_igraph), "networkx": in_networkx(with_networkx)}
    add("Features", job, shapes, ours(tinygnn), peers, usual_only=usual_only, **options)


SHAPES = {"hubs": 5000, "dense": 500, "path": 5000, "nci1": 411}
feature(
    "clustering",
    SHAPES,
    lambda g: features.clustering(g),
    lambda g: g.transitivity_local_undirected(mode="zero"),
    lambda g: nx.clustering(g),
)
# NetworkX's default tolerances stop several digits before the other two.
feature(
    "PageRank",
    SHAPES | {"hubs": (17_000, LARGE), "cora": 2708},
    lambda g: features.pagerank(g),
    lambda g: g.pagerank(),
    lambda g: nx.pagerank(g, tol=1e-10 / len(g), max_iter=1000),
)
feature(
    "eigenvector",
    {"hubs": 5000, "grid": 1000, "nci1": 411},
    lambda g: features.eigenvector_centrality(g),
    lambda g: g.eigenvector_centrality(),
    lambda g: nx.eigenvector_centrality(g, tol=1e-9 / len(g), max_iter=10**6),
)
for name in "closeness", "betweenness":
    calls = (
        lambda g, name=name: getattr(features, name)(g),
        lambda g, name=name: getattr(g, name)(),
        lambda g, name=name: getattr(nx, f"{name}_centrality")(g),
    )
    feature(name, {"hubs": 500}, *calls, usual_only=(), cap=8 if name == "betweenness" else 4)
    feature(name, {"dense": 200, "path": 300, "nci1": 411}, *calls)
    if name == "betweenness":  # a path needs no search, so this is its worst shape
        feature(name, {"ring": 200}, *calls)
for k, shapes in {4: {"hubs": 1000, "grid": 5000}, 6: {"cora": 2708, "nci1": 411}}.items():
    feature(  # the peers only list the cycles, and do not tally them by node
        f"cycles up to {k}",
        shapes,
        lambda g, k=k: features.cycle_counts(g, k),
        lambda g, k=k: g.simple_cycles(min=3, max=k),
        lambda g, k=k: list(nx.simple_cycles(g, k)),
    )
feature(
    "degree",
    {"hubs": 5000},
    lambda g: features.degree(g),
    lambda g: g.degree(),
    lambda g: dict(g.degree),
)
add("Features", "closed walks up to 6", {"hubs": 500}, ours(lambda g: features.closed_walks(g, 6)))
add(
    "Features",
    "random-walk encoding",
    {"hubs": 500, "nci1": 411},
    ours(lambda g: features.random_walk_encoding(g, 8)),
    {"pyg": in_pyg(lambda g: pyg.transforms.AddRandomWalkPE(8)(g))},
)
add(
    "Features",
    "Laplacian encoding",
    {"hubs": 500, "nci1": 411},
    ours(lambda g: features.laplacian_encoding(g, 2)),
    {"pyg": in_pyg(lambda g: pyg.transforms.AddLaplacianEigenvectorPE(2, is_undirected=True)(g))},
)
add(
    "Features",
    "one-hot degree",
    {"hubs": 5000},
    ours(lambda g: features.one_hot_degree(g, 64)),
)
add("Features", "one-hot ids", {"nci1": 411}, ours(lambda g: features.one_hot_id(g)))
add(
    "Features",
    "fit and apply a Featurizer",
    {"cora": 2708},
    ours(lambda g: features.Featurizer.fit(g, "constant,degree,clustering")(g)),
)


def beside_pyg(group, job, tinygnn, with_pyg, n=10_000, **others):
    add(group, job, {"hubs": n}, ours(tinygnn), {"pyg": in_pyg(with_pyg), **others})


transform = partial(beside_pyg, "Graphs and transforms")
transform(
    "virtual edges",
    lambda g: transforms.add_virtual_edges(g),
    lambda g: pyg.transforms.TwoHop()(g),
    n=2000,
)
transform(
    "virtual node",
    lambda g: transforms.add_virtual_node(g),
    lambda g: pyg.transforms.VirtualNode()(g),
)
transform(
    "self-loops",
    lambda g: transforms.add_self_loops(g),
    lambda g: pyg.utils.add_remaining_self_loops(g.edge_index, num_nodes=g.num_nodes),
)
transform(
    "subgraph of half",
    lambda g: transforms.subgraph(g, np.arange(0, g.num_nodes, 2)),
    lambda g: g.subgraph(torch.arange(0, g.num_nodes, 2)),
)
transform(
    "3 hops from a node",
    lambda g: transforms.k_hop(g, 0, 3),
    lambda g: pyg.utils.k_hop_subgraph(0, 3, g.edge_index, num_nodes=g.num_nodes),
    igraph=in_igraph(lambda g: g.neighborhood(0, 3)),
)
transform(
    "drop edges",
    lambda g: transforms.drop_edges(g, 0.2),
    lambda g: pyg.utils.dropout_edge(g.edge_index, 0.2, force_undirected=True),
)
graph_job = partial(add, "Graphs and transforms")
graph_job(  # one Graph for all calls, as when each node's neighbourhood is cut out
    "3 hops, later calls",
    {"hubs": 10_000},
    our_list(lambda gs: transforms.k_hop(gs[0], 0, 3)),
    {"igraph": in_igraph(lambda g: g.neighborhood(0, 3))},
)
graph_job(  # and as in each epoch of DropEdge
    "drop edges, later calls",
    {"hubs": 10_000},
    our_list(lambda gs: transforms.drop_edges(gs[0], 0.2)),
    {"pyg": in_pyg(lambda g: pyg.utils.dropout_edge(g.edge_index, 0.2, force_undirected=True))},
)
graph_job("normalize features", {"cora": 2708}, ours(lambda g: transforms.normalize_features(g)))
graph_job(
    "build a graph",
    {"hubs": 10_000},
    as_given(lambda gs: tg.Graph(gs[0].edge_index, gs[0].n)),
    {
        "pyg": as_given(lambda gs: to_pyg(gs[0]).validate()),  # the others check the numbers too
        "dgl": as_given(lambda gs: to_dgl(gs[0])),
        "igraph": on(lambda gs: (gs[0].n, gs[0].pairs))(lambda given: igraph.Graph(*given)),
    },
)
graph_job(
    "from pairs",
    {"hubs": 10_000},
    on(lambda gs: gs[0].pairs)(lambda pairs: tg.Graph.from_edges(pairs)),
    {"igraph": on(lambda gs: gs[0].pairs)(lambda pairs: igraph.Graph(edges=pairs))},
)
graph_job("to SciPy and back", {"hubs": 10_000}, ours(lambda g: tg.Graph.from_scipy(g.to_scipy())))
graph_job(
    "to NetworkX",
    {"hubs": 1000},
    ours(lambda g: g.to_networkx()),
    {"igraph": in_igraph(lambda g: g.to_networkx())},
)
transform(
    "add random edges",
    lambda g: transforms.add_random_edges(g, 0.2),
    lambda g: pyg.utils.add_random_edge(g.edge_index, 0.2, True, g.num_nodes),
)
graph_job(
    "batch",
    {"tiny": 1000},
    our_list(lambda graphs: tg.batch(graphs)),
    {"pyg": on(lambda gs: [*map(to_pyg, gs)])(lambda gs: pyg.data.Batch.from_data_list(gs))},
)
graph_job("unbatch", {"tiny": 1000}, ours(lambda g: tg.unbatch(g)))
graph_job(
    "from NetworkX",
    {"hubs": 2000},
    in_networkx(lambda g: tg.Graph.from_networkx(g)),
    {"igraph": in_networkx(lambda g: igraph.Graph.from_networkx(g))},
)
graph_job(
    "layout",
    {"hubs": 30},
    ours(lambda g: viz.layout(g)),
    {"igraph": in_igraph(lambda g: g.layout_fruchterman_reingold())},
)

split = partial(beside_pyg, "Splits and sampling")
split(
    "link split",
    lambda g: splits.link_split(g),
    lambda g: pyg.transforms.RandomLinkSplit(0.05, 0.1, True, disjoint_train_ratio=0.3)(g),
)
split(
    "negative edges",
    lambda g: splits.negative_edges(g, g.num_edges // 2),
    lambda g: pyg.utils.negative_sampling(g.edge_index, g.num_nodes, g.num_edges // 2),
)
sample = partial(add, "Splits and sampling")
sample(
    "audit a link split",
    {"hubs": 10_000},
    on(lambda gs: splits.link_split(tg.Graph(*gs[0][:2])))(lambda split: splits.audit(split)),
)
on_classes = on(lambda n: np.random.default_rng(0).integers(10, size=n))
folds = Lazy("sklearn.model_selection")
sample(
    "10 stratified folds",
    {"values": 10_000},
    on_classes(lambda y: list(splits.k_fold(len(y), 10, y))),
    {"scikit-learn": on_classes(lambda y: [*folds.StratifiedKFold(10, shuffle=True).split(y, y)])},
)
sample(
    "stratified split",
    {"values": 10_000},
    on_classes(lambda y: splits.random_split(len(y), 0, 0.2, y)),
    {"scikit-learn": on_classes(lambda y: folds.train_test_split(y, test_size=0.2, stratify=y))},
)
on_features = on(lambda n: np.random.default_rng(0).standard_normal((n, 32), np.float32))
preprocessing = Lazy("sklearn.preprocessing")
sample(
    "scale 32 features",
    {"values": 10_000},
    on_features(lambda x: splits.Scaling.fit(x)(tg.Graph([], x=x))),
    {"scikit-learn": on_features(lambda x: preprocessing.StandardScaler().fit_transform(x))},
)


def inductive_nodes(g):
    labelled = g.replace(y=np.zeros(g.num_nodes, int))
    return splits.inductive_node_split(labelled, splits.random_split(g.num_nodes))


sample("edge split", {"hubs": 10_000}, ours(lambda g: splits.edge_split(g, g.senders % 2)))
sample("inductive node split", {"hubs": 10_000}, ours(inductive_nodes))
sample("inductive link split", {"hubs": 10_000}, ours(lambda g: splits.inductive_link_split(g)))


def seeds(n, rng=np.random.default_rng(0)):  # noqa: B008
    return rng.choice(n, 1024, replace=False)


def our_sampler(fanouts, graphs):
    sampler = sampling.NeighbourSampler(tg.Graph(*graphs[0][:2]), fanouts)
    return lambda: sampler.sample(seeds(graphs[0].n))


def dgl_sampler(fanouts, graphs):
    """With 64-bit indices: with 32-bit ones, DGL 1.1.3 crashes on this workload."""
    graph = to_dgl(graphs[0]).formats("csc")
    sampler = dgl.dataloading.NeighborSampler(fanouts[::-1])  # it lists the first layer first
    return lambda: sampler.sample_blocks(graph, torch.from_numpy(seeds(graphs[0].n)))


for fanouts, shapes in [
    ([10, 10], {"hubs": (17_000, LARGE), "dense": 2000}),
    ([15, 10, 5], {"hubs": (17_000, LARGE)}),
]:
    peers = {"dgl": partial(dgl_sampler, fanouts)}
    sample(f"neighbours {fanouts} of 1,024", shapes, partial(our_sampler, fanouts), peers)


def an_epoch(make_sampler, graphs):
    sampler = make_sampler(tg.Graph(*graphs[0][:2]))
    nodes = np.arange(graphs[0].n)
    return lambda: [sampler.sample(batch).graph for batch in sampler.batches(nodes)]


for job, make_sampler in {
    "an epoch of 50 clusters": lambda g: sampling.ClusterSampler(g, 50, 5),
    "an epoch of walk samples": lambda g: sampling.RandomWalkSampler(g),
}.items():
    sample(job, {"hubs": 5000}, partial(an_epoch, make_sampler))
sample(
    "a walk of 20 from each node",
    {"hubs": 10_000},
    our_list(lambda gs: sampling.random_walks(gs[0], np.arange(gs[0].num_nodes), 20)),
    {"dgl": in_dgl(lambda g: dgl.sampling.random_walk(g, g.nodes(), length=20))},
)
sample(
    "partition into 50",
    {"hubs": 5000},
    ours(lambda g: sampling.partition(g, 50)),
    {"dgl": in_dgl(lambda g: dgl.metis_partition_assignment(g, 50))},
)
