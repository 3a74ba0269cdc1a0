# %% [markdown]
# # 27. Symmetry
#
# **What should happen to the output when the molecule is turned?**
#
# Its energy should stay the same: energy is *invariant*. The forces on its atoms should turn with
# it: they are *equivariant*. Every GNN already treats a renumbering of the nodes in this way. With
# positions come three more transformations: rotation, reflection and translation.
#
# Points have no edges of their own, so join those that are close.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import nn, optim, theory, transforms, viz
from tinygnn.nn import functional as F

rng = np.random.default_rng(0)
lattice = np.argwhere(np.ones((4, 3)))
points = tg.Graph([], x=rng.normal(size=(12, 1)), pos=lattice + rng.uniform(0, 0.6, (12, 2)))
near, nearest = transforms.radius_graph(points, 1.2), transforms.knn_graph(points, 2)

_, axes = plt.subplots(1, 2, figsize=(7, 3), layout="constrained")
viz.draw_graph(near, positions=points.pos, title="within 1.2", node_size=80, ax=axes[0])
viz.draw_graph(nearest, positions=points.pos, title="from the 2 nearest", node_size=80, ax=axes[1])
plt.show()

# %% [markdown]
# ## Coordinates are not features
#
# The obvious way is to feed the coordinates to a layer. `check_symmetry` transforms the input at
# random and compares the outputs. Only the symmetry of the graph survives.

# %%
sage = nn.SAGEConv(2, 4, rng=0).double()
found = theory.check_symmetry(lambda x, graph: sage(graph.pos, graph), near)
print(found)
assert found["permutation"] == "equivariant" and found["rotation"] == "neither"

# %% [markdown]
# ## Distances are invariant, and differences are equivariant
#
# A layer that reads only the length of each edge cannot notice a rotation. That is `SchNetConv`.
# To give a vector, scale each edge's difference pos[v] - pos[u] by an invariant number and sum.
# That is how `EGNNConv` moves the points, and it takes three lines to write.


# %%
def push(x, graph):
    difference = nn.target(graph, graph.pos) - nn.source(graph, graph.pos)
    strength = F.exp(-(difference * difference).sum(1, keepdim=True))
    return nn.aggregate(graph, strength * difference)


assert theory.check_symmetry(nn.SchNetConv(1, 4), near)["rotation"] == "invariant"
assert theory.check_symmetry(nn.EGNNConv(1, 4), near)["rotation"] == ("invariant", "equivariant")
print(theory.check_symmetry(push, near))

# %% [markdown]
# ## What it buys
#
# Learn the energy of five atoms joined by springs. All training examples lie along the x axis. A
# network on coordinates learns something of them, and fails when they are turned. The invariant
# one has, in effect, seen every angle.

# %%
pos = rng.normal(size=(100, 5, 2)) * [1, 0.2]
lengths = np.linalg.norm(pos[:, :, None] - pos[:, None], axis=-1)
energy = ((lengths - 1) ** 2).mean(axis=(1, 2)).astype(np.float32)


def turned(which, angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    ones = np.ones((5, 1), np.float32)
    clouds = [tg.Graph([], x=ones, pos=(p @ turn).astype(np.float32)) for p in pos[which]]
    return transforms.knn_graph(tg.batch(clouds), 4)


class Energy(nn.Module):
    def __init__(self, is_invariant):
        super().__init__()
        self.is_invariant, self.head = is_invariant, nn.Linear(32, 1, rng=0)
        self.layer = (
            nn.SchNetConv(1, 32, 8, 8, rng=0) if is_invariant else nn.SAGEConv(2, 32, rng=0)
        )

    def forward(self, x, graph):
        h = self.layer(x if self.is_invariant else graph.pos, graph)
        return nn.readout(self.head(F.relu(h)), graph, "mean")[:, 0]


training, angles, errors = turned(slice(70), 0), np.linspace(0, np.pi, 13), {}
tests = [turned(slice(70, None), angle) for angle in angles]
for name, model in ("coordinates", Energy(False)), ("distances", Energy(True)):
    optimizer = optim.Adam(model.parameters(), lr=0.01)
    for _ in range(200):
        optimizer.zero_grad()
        F.mse_loss(model(training.x, training), energy[:70]).backward()
        optimizer.step()
    errors[name] = [F.l1_loss(model(test.x, test), energy[70:]).item() for test in tests]

ax = viz.style.axes(size=(5, 3))
for name, curve in errors.items():
    ax.plot(np.degrees(angles), curve, label=name)
ax.set(xlabel="test molecules turned by (degrees)", ylabel="mean absolute error", ylim=0)
ax.legend(frameon=False)
plt.show()

assert np.ptp(errors["distances"]) < 1e-4
assert max(errors["coordinates"]) > 2 * errors["coordinates"][0]

# %% [markdown]
# ## Forces for free
#
# A force is minus the gradient of the energy by the positions, and the gradient of an invariant
# function turns with its input. The forces on a free molecule also add up to zero, because moving
# all atoms together changes nothing.

# %%
molecule = turned(slice(1), 0)
where = tg.Tensor(molecule.pos, requires_grad=True)
model(molecule.x, molecule.replace(pos=where)).sum().backward()
forces = -np.asarray(where.grad)
print(forces.round(3))
assert np.allclose(forces.sum(axis=0), 0, atol=1e-5)

# %% [markdown]
# ## Things to try
#
# 1. Replace `F.exp` in `push` by anything else. Then apply `F.relu` to its result. Which change
#    breaks the symmetry?
# 2. A molecule and its mirror image can be different drugs. Can either layer tell them apart? Check
#    `np.linalg.det(graph.pos[1:3] - graph.pos[0])` under rotation and under reflection.
# 3. Train the network on coordinates with a new random angle in each step. How close does it get?
#
# **Read next:** `tinygnn/nn/geometric.py`, then `tinygnn/theory/symmetry.py`.
