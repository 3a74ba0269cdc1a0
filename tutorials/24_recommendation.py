# %% [markdown]
# # 24. Recommendation
#
# Users and the items they like form a bipartite graph. **Which few items should each user be shown
# next?** This is link prediction, but only the top of each user's list counts.
#
# ## By hand
#
# *Matrix factorisation* learns a vector for each user and item, and scores a pair by their dot
# product. *LightGCN* first smooths those vectors over the graph, with no weights and no ReLU:
#
# $$e'_u = \sum_{i \in N(u)} \frac{e_i}{\sqrt{d_u d_i}}$$
#
# and takes the mean of all the rounds. Ann (1) likes tea (2) and jam (4); Bo (3) likes tea. So tea
# has degree 2, and one round gives Ann $2 / \sqrt{2 \cdot 2} + 4 / \sqrt{2 \cdot 1} = 3.83$. Her
# vector is $(1 + 3.83) / 2 = 2.41$.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import metrics, optim, recommend, train, viz

model = recommend.LightGCN(num_users=2, num_items=2, embedding_dim=1, num_layers=1)
model.load_state_dict({"user": [[1], [3]], "item": [[2], [4]]})
users, items = model(tg.Graph([[0, 0, 1], [0, 1, 0]], (2, 2)))
assert round(users[0].item(), 2) == 2.41

# %% [markdown]
# Say a user has two hidden items, and our list of three has one of them in second place. *Recall@3*
# is 1 / 2. *NDCG@3* also cares where: place $p$ gains $1 / \log_2(p + 1)$, and the best list would
# gain $1 + 0.63$, so it is $0.63 / 1.63 = 0.39$.

# %%
is_hit = [[False, True, False]]
assert metrics.recall_at_k(is_hit, [2]) == 0.5
assert metrics.ndcg_at_k(is_hit, [2]).round(2) == 0.39

# %% [markdown]
# ## Training
#
# A missing edge is no dislike: the user may never have seen the item. So the *BPR* loss asks only
# that a user's own item outscore a random other one: $-\ln \sigma(s_{ui} - s_{uj})$.
#
# Our users each have one of six tastes. They pick about ten items, mostly to their taste, and
# within a taste some items are far more popular than others.

# %%
tg.manual_seed(0)
rng, user = np.random.default_rng(0), np.arange(240).repeat(10)
taste = np.where(rng.random(2400) < 0.9, user // 40, rng.integers(6, size=2400))
item = 50 * taste + (50 * rng.random(2400) ** 2).astype(int)
data = recommend.Interactions.from_names(np.c_[user, item]).split(val=0.15, test=0.2)

task = recommend.RecommendationTask(data, metric="recall@10")
sizes = data.num_users, data.num_items, 16
candidates = {
    "factorisation": recommend.MatrixFactorization(*sizes),
    "LightGCN": recommend.LightGCN(*sizes),
}
for model in candidates.values():
    train.fit(model, task, optim.Adam(model.parameters(), lr=0.02), epochs=80, progress=False)

# %% [markdown]
# ## Is that good?
#
# Always compare with showing everyone the most popular items. And rank *all* the items: against a
# hundred random ones, every model looks fine.

# %%
candidates["most popular"] = recommend.MostPopular()
_, axes = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
ax, lengths = viz.style.axes(axes[0]), [1, 2, 5, 10, 20, 35, 50]
for name, model in candidates.items():
    recalls = [recommend.scores_at_k(model, data, "test", k)["recall"].mean() for k in lengths]
    ax.plot(lengths, recalls, "o-", label=name)
ax.set(xlabel="K", ylabel="Recall@K on the test pairs")
ax.legend(frameon=False)
_, vectors = candidates["LightGCN"](data.graph())
viz.draw_embeddings(vectors, data.items // 50, ax=axes[1])
axes[1].set_title("LightGCN's items, coloured by taste", fontsize=11)
plt.show()

recall = {name: train.evaluate(model, task).score for name, model in candidates.items()}
print(recall)
assert recall["LightGCN"] > recall["factorisation"] > recall["most popular"]

best, _ = recommend.top_items(candidates["LightGCN"], data.graph("test"), k=5, users=[0])
print("for user 0, whose taste is the items 0 to 49:", data.items[best[0]])

# %% [markdown]
# With few pairs for each user, factorisation can give any two users unrelated vectors. In LightGCN,
# users who share an item share a part of their vectors from the start.
#
# ## Things to try
#
# 1. Try 0, 1, 3 and 10 layers. Which is matrix factorisation? Where does over-smoothing begin?
# 2. Give each user 40 items. Does the graph still help as much?
# 3. Count how many different items each model ever recommends.
# 4. In a terminal, run `tinygnn train lastfm --model lightgcn`.
#
# **Read next:** `tinygnn/recommend/lightgcn.py`, then `tinygnn/recommend/training.py`.
