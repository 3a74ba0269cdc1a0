# %% [markdown]
# # 25. Molecules
#
# **How does a GNN read a molecule, and what do cycle counts add?**
#
# Atoms are nodes and bonds are edges. An atom's element is a category, so it becomes a one-hot row,
# and so does a bond's type. `io.from_smiles("CCO")` builds such graphs with RDKit. To run without
# it, we make up our own: one to three rings of 5 to 8 atoms, joined by bonds, with a few oxygens.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import features, models, nn, optim, splits, train, viz
from tinygnn.nn import functional as F

ELEMENTS = np.array(["C", "N", "O"])
rng = np.random.default_rng(0)


def made_up_molecule():
    """The graph, and its ring sizes. y counts the rings of over 6 atoms, plus a half for each N."""
    rings, bonds, n = rng.integers(5, 9, rng.integers(1, 4)), [], 0
    for size in rings:
        bonds += [(n + i, n + (i + 1) % size) for i in range(size)]
        if n:
            bonds.append((n - 1, n))  # to the ring before
        n += size
    kinds, is_double = list(rng.choice(2, n, p=[0.85, 0.15])), [0] * len(bonds)
    free = np.flatnonzero((np.bincount(np.ravel(bonds)) == 2) & (np.array(kinds) == 0))
    for carbon in rng.permutation(free)[: rng.integers(3)]:
        bonds.append((carbon, len(kinds)))
        kinds.append(2)
        is_double.append(rng.integers(2))
    ends = np.array(bonds).T
    graph = tg.Graph(
        np.hstack([ends, ends[::-1]]),  # each bond in both directions
        x=np.eye(3, dtype=np.float32)[kinds],
        edge_attr=np.eye(8, dtype=np.float32)[is_double * 2],  # `from_smiles` has 8 columns too
        y=np.float32((rings > 6).sum() + 0.5 * kinds.count(1)),
        node_ids=ELEMENTS[kinds],
    )
    return graph, str(sorted(rings))


molecules, ring_sizes = zip(*(made_up_molecule() for _ in range(400)))

_, axes = plt.subplots(1, 3, figsize=(9, 2.6), layout="constrained")
for ax, molecule in zip(axes, molecules):
    viz.draw_molecule(molecule, title=f"y = {molecule.y}", ax=ax)
plt.show()

# %% [markdown]
# ## Atom and bond encoders
#
# A Linear layer on a one-hot row picks one column of its weights: a learnt vector for each element.
# With several one-hot properties side by side (element, charge, ...), it adds up one for each. That
# is all that an *atom encoder* is. GINE adds an encoded bond to each message:
#
#     h'[v] = MLP(h[v] + sum over neighbours u of relu(h[u] + bond_encoder(bond between u and v)))

# %%
atom_encoder, first = nn.Linear(3, 4, bias=False), molecules[0]
looked_up = atom_encoder.weight.numpy().T[first.x.argmax(axis=1)]
assert np.allclose(atom_encoder(first.x).numpy(), looked_up)

# %% [markdown]
# ## Test on new scaffolds
#
# A molecule's *scaffold* is its rings and what joins them. Chemists make many variants of one
# scaffold, so after a random split most test molecules have a near twin in the training set. A
# scaffold split keeps each family in one part, and asks about the next family. Ours stand in for
# scaffolds by their ring sizes.

# %%
split = splits.group_split(ring_sizes, val=0.15, test=0.15)
seen, new = ({ring_sizes[i] for i in part} for part in (split.train, split.test))
print(split, f"with {len(seen)} scaffolds for training and {len(new)} for testing")
assert not seen & new

# %% [markdown]
# ## What cycle counts add
#
# From inside, a ring of 6 carbons and a ring of 7 look alike: every atom has two neighbours, which
# have two neighbours. Message passing can only guess a ring's size from the landmarks on it. Cycle
# counts tell each atom outright. Train the same network with and without them.

# %%
everything = tg.batch(molecules)
with_cycles = everything.replace(
    x=np.hstack([everything.x, features.compute(everything, "cycles:8")])
)
absolute_error = train.Objective(
    "mae",
    loss=lambda output, y: F.l1_loss(output[:, 0], y),
    predict=lambda output: output[:, 0],
    score=tg.metrics.mae,
    higher_is_better=False,
)

errors, ax = {}, viz.style.axes(size=(5, 3))
for name, graphs in ("atoms and bonds", everything), ("and cycle counts", with_cycles):
    model = models.MoleculeGNN("gine", graphs.num_features, 32, 1, skip="sum", edge_dim=8, rng=0)
    task = train.GraphTask(tg.unbatch(graphs), split, 32, absolute_error)
    optimizer = optim.Adam(model.parameters(), lr=0.005)
    cosine = optim.CosineAnnealingLR(optimizer, 40)
    history = train.fit(model, task, optimizer, epochs=40, scheduler=cosine, progress=False, rng=0)
    errors[name] = train.evaluate(model, task).score
    ax.plot(history.val_score, label=name)
ax.set(xlabel="epoch", ylabel="validation MAE", ylim=0)
ax.legend(frameon=False)
plt.show()

print({name: round(error, 3) for name, error in errors.items()})
assert errors["and cycle counts"] < errors["atoms and bonds"] / 2

# %% [markdown]
# We built y from ring sizes, so this was the best case. The usual target on ZINC also has a penalty
# for rings of over 6 atoms, which is why cycle counts help so much there. A property that does not
# depend on ring sizes gains little.
#
# ## Things to try
#
# 1. Give the plain network `num_layers=6`. How much of the gap does depth close?
# 2. Use `"cycles:6"`, which never counts a ring of 7 or 8. Why does it still help?
# 3. With RDKit and a table of your own: `tinygnn train table.csv --label COLUMN --model gine`, with
#    and without `--split scaffold`. Which score would you report?
#
# **Read next:** `tinygnn/nn/gine.py`, then `tinygnn/io/smiles.py`.
