"""What a row is, and how each library gets a graph in its own format before the clock starts."""

import importlib
import warnings
from typing import NamedTuple

CAP = 4  # seconds for one call of a peer, unless the row has its own
warnings.simplefilter("ignore")  # the peers' notes on beta features and disconnected graphs


class Row(NamedTuple):
    group: str
    job: str
    shape: str  # a name in `inputs.make`
    sizes: tuple
    contestants: dict  # library -> f(input), which sets up and returns the call to time
    cap: float
    usual_only: tuple  # slow peers that the larger input is not worth
    also_ran: tuple  # settings of a peer that another setting beats; only `training.py` runs them

    @property
    def name(self):
        return f"{self.group}: {self.job}: {self.shape} {self.sizes[0]}"


ROWS = {}


def add(group, job, shapes, tinygnn, peers=(), cap=CAP, usual_only=(), also_ran=()):
    """A row for each of `shapes`, which maps a shape to n, for n and 10 n, or to all its sizes."""
    for shape, n in shapes.items():
        sizes = n if isinstance(n, tuple) else (n, 10 * n)
        contestants = {"tinygnn": tinygnn, **dict(peers)}
        row = Row(group, job, shape, sizes, contestants, cap, usual_only, also_ran)
        ROWS[row.name] = row


class Lazy:
    """A module that is imported when first used, so that each process loads one library only."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        setattr(self, name, value := getattr(importlib.import_module(self._module), name))
        return value


tg, nx, igraph, torch, dgl, pyg = map(
    Lazy, ["tinygnn", "networkx", "igraph", "torch", "dgl", "torch_geometric"]
)


def our_modules(names):
    return [Lazy(f"tinygnn.{name}") for name in names.split()]


def our_graphs(graphs):
    return [tg.Graph(g.edge_index, g.n, g.x, g.y) for g in graphs]


def ours(function):
    """A set is one batch. Its cache is emptied for each call, so that every index is built anew."""

    def prepare(graphs):
        g = tg.batch(our_graphs(graphs))
        g = tg.Graph(g.edge_index, g.num_nodes, g.x, ptr=g.ptr)

        def call():
            g._cache.clear()
            return function(g)

        return call

    return prepare


def on(convert):
    """on(convert)(function) times `function(convert(input))`, without the conversion."""

    def timing(function):
        def prepare(data):
            converted = convert(data)
            return lambda: function(converted)

        return prepare

    return timing


def on_each(convert):
    """The same with one call for each graph of a set."""
    return lambda f: on(lambda gs: [convert(g) for g in gs])(lambda gs: [f(g) for g in gs])


def node_labels(g):
    return dict(enumerate([0] * g.n if g.x is None else g.x.argmax(axis=1).tolist()))


def to_networkx(g):
    network = nx.Graph()
    network.add_nodes_from((v, {"label": label}) for v, label in node_labels(g).items())
    network.add_edges_from(g.pairs.tolist())
    return network


def to_pyg(g):
    return pyg.data.Data(edge_index=torch.from_numpy(g.edge_index), num_nodes=g.n)


def to_dgl(g):
    return dgl.graph(tuple(torch.from_numpy(g.edge_index)), num_nodes=g.n)


our_list, as_given = on(our_graphs), on(lambda data: data)
in_networkx, in_pyg, in_dgl = on_each(to_networkx), on_each(to_pyg), on_each(to_dgl)
in_igraph = on_each(lambda g: igraph.Graph(g.n, g.pairs))
