# %% [markdown]
# # 23. Knowledge graphs
#
# A knowledge graph is a list of facts (head, relation, tail), such as (Ann, mother of, Bo). It is
# never complete. **Can the missing facts be guessed from the others?** We give each entity and each
# relation a vector, and choose a geometry in which true facts score high.
#
# ## By hand
#
# TransE takes a relation to be a step: the score is $-\|h + r - t\|$. Put Ann at (0, 0), Bo at
# (3, 0) and Cy at (3, 4), and let "mother of" be (3, 0). Asked whose mother Ann is, we land on
# (3, 0). So Bo scores 0, Ann -3 and Cy -4.

# %%
import matplotlib.pyplot as plt
import numpy as np

import tinygnn as tg
from tinygnn import knowledge, optim, train, viz
from tinygnn.knowledge.patterns import in_the_plane

model = in_the_plane("transe", entities=[0, 3, 3 + 4j], relations=[3])
assert model(head=[0], relation=[0]).tolist() == [[-3, 0, -4]]

# %% [markdown]
# If the fact to find were (Ann, mother of, Cy), its *rank* would be 3. But Bo is a right answer
# too, and should not count against it: the *filtered* rank is 2. MRR is the mean of 1 / rank.

# %%
known, wanted = [("Ann", "mother of", "Bo")], [("Ann", "mother of", "Cy")]
family = knowledge.Triples.from_names(known, test=wanted)
assert knowledge.filtered_ranks(model, family)[0] == 2

# %% [markdown]
# ## What a geometry can say
#
# | Model | Score | A relation is |
# |---|---|---|
# | TransE | $-\|h + r - t\|$ | a step |
# | DistMult | $\sum_k h_k r_k t_k$ | a weight for each axis |
# | ComplEx | $\mathrm{Re} \sum_k h_k r_k \bar t_k$ | a turn and a stretch |
# | RotatE | $-\|h e^{ir} - t\|$ | a turn |
#
# "Married to" is symmetric. A step there and the same step back must be no step at all, so TransE
# would have to merge the couple. Half a turn, done twice, comes back.

# %%
for pattern in knowledge.PATTERNS:
    able = [m for m in knowledge.MODELS if knowledge.can_hold(m, pattern).verdict == "can"]
    print(f"{pattern:13} {', '.join(able)}")
print(knowledge.can_hold("transe", "symmetry"))
assert knowledge.holds("rotate", "symmetry", entities=[1, -1], relations=[np.pi])

# %% [markdown]
# ## Training
#
# Our world is a clock. Its relations are "one hour later", "two hours later", and so on up to five,
# and "opposite". We hide some of its facts. Training is classification: a softmax over all the
# tails, for a given head and relation.

# %%
tg.manual_seed(0)
facts = [(hour, step, (hour + step) % 12) for hour in range(12) for step in range(1, 7)]
clock = knowledge.Triples.from_names(facts).split(val=0.1, test=0.2)
task, trained, scores = knowledge.TripleTask(clock), {}, {}
for name, kind in knowledge.MODELS.items():
    model = trained[name] = kind(clock.num_entities, clock.num_relations, 8 // kind.entity_parts)
    train.fit(model, task, optim.Adam(model.parameters(), lr=0.1), epochs=200, progress=False)
    scores[name] = train.evaluate(model, task, "test").score
print(scores)

_, axes = plt.subplots(1, 2, figsize=(9, 4), layout="constrained")
viz.style.axes(axes[0]).bar(list(scores), list(scores.values()))
axes[0].set(ylabel="filtered MRR on the hidden facts", ylim=(0, 1))
real, imaginary = trained["rotate"].entity.weight.numpy().reshape(12, 2, -1).transpose(1, 2, 0)
turn = np.angle(np.exp(1j * trained["rotate"].relation.weight.numpy()[0]))  # of "one hour later"
k = np.argmax(np.hypot(real, imaginary).mean(axis=1))  # the channel that it leans on most
viz.style.axes(axes[1]).plot(*np.c_[real[k], imaginary[k]][[*range(12), 0]].T, "o-", lw=0.5)
for hour, point in enumerate(np.c_[real[k], imaginary[k]]):
    away = point / np.hypot(*point) * (14 if hour < 6 else -16)  # two hours may share a place
    axes[1].annotate(hour, point, away, textcoords="offset points", ha="center", va="center")
axes[1].margins(0.15)
axes[1].set_title(
    f"A channel of RotatE: an hour turns it by {np.degrees(turn[k]):.0f}°", fontsize=11
)
axes[1].set_aspect(1)
plt.show()

assert scores["rotate"] > 0.9 and scores["rotate"] > scores["transe"] + 0.2

# %% [markdown]
# Twelve equal steps cannot close a circle, and twelve turns by any multiple of 30° do.
#
# ## Things to try
#
# 1. Make the clock a line, by leaving out the facts that pass midnight. How does TransE do now?
# 2. Find TransE vectors for "composition" other than those of `can_hold`, and check them with
#    `knowledge.holds`.
# 3. Each relation has a second vector for questions about the head. Does that cure DistMult?
# 4. In a terminal, run `tinygnn train umls --model complex transe --runs 2`.
#
# **Read next:** `tinygnn/knowledge/model.py`, then `tinygnn/knowledge/patterns.py`.
