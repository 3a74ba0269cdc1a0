// The computation tree of one node: its senders in a layer, their senders before that, and so on.

// `top` is the layer at the root. `isLive(layer, child, atRoot)` says which edges this step is about.
function drawTree({ rounds, labels, mark }, root, top, isLive, { flowing, backward }) {
  const lowest = Math.max(0, top - 2); // at most three layers
  const canvas = byId("tree");
  const { width } = canvas.getBoundingClientRect();
  const margin = width < 500 ? 56 : 100; // for the names of the levels

  function unroll(node, layer, most) {
    const entry = layer < lowest ? null : rounds[layer][node];
    if (!entry) return { node, children: [], leaves: 1 };
    const kept = entry.senders.slice(0, most);
    const children = kept.map((u) => unroll(u, layer - 1, most));
    if (entry.own) children.unshift({ ...unroll(node, layer - 1, most), own: true });
    const more = entry.degree - kept.length;
    if (more) children.push({ more, children: [], leaves: 1.7 });
    return { node, children, leaves: children.reduce((n, child) => n + child.leaves, 1) };
  }

  let tree = unroll(root, top, 1);
  for (let most = 2; most <= 24; most++) {
    const larger = unroll(root, top, most);
    if (larger.leaves > (width - margin) / 13) break;
    tree = larger;
  }
  const slot = Math.min((width - margin) / tree.leaves, 70);
  const levels = top - lowest + 1;
  const areShort = labels.every((text) => text.length <= 3);
  const heightOf = (level) => 18 + level * Math.max(112 / levels, areShort ? 0 : 52);
  const [edges, marks, names] = [[], [], []];
  const widest = largest(labels.map((text) => textWidth(text, FONT)));
  let below = 16; // the room under the leaves

  function name(branch, here, radius) {
    const text = labels[branch.node];
    const long = textWidth(text, FONT);
    if (areShort && sizeInside(text, radius)) return;
    if (branch.children.length ? long < slot * branch.leaves + 20 : widest + 6 < slot) {
      names.push(svg("text", { class: "name", x: here.x, y: here.y + radius + 8 }, text));
      below = Math.max(below, 30);
    } else if (!branch.children.length && slot >= 10) {
      const transform = `translate(${here.x} ${here.y + radius + 3}) rotate(-60)`;
      names.push(svg("text", { class: "name leaf", transform }, text));
      below = Math.max(below, 0.8 * long + radius + 8);
    }
  }

  function hang(branch, left, level) {
    const here = { x: left + (slot * branch.leaves) / 2, y: heightOf(level) };
    left += slot / 2; // a branch is one slot wider than its children, which keeps families apart
    for (const child of branch.children) {
      const there = hang(child, left, level + 1);
      const live = !child.more && isLive(top - level, child, level === 0);
      const kind = `${live ? "live" : ""} ${child.own ? "own" : ""}`;
      const ends = backward ? [here, there] : [there, here];
      edges.push(drawEdge(...ends, { gap: child.more ? 9 : 0, kind, flowing: live && flowing }));
      left += slot * child.leaves;
    }
    const radius = clamp(0.48 * slot * branch.leaves, 3, 13);
    if (branch.more) marks.push(svg("text", { class: "label", ...here }, `+${branch.more}`));
    else {
      marks.push(mark(branch.node, here, radius, level ? "" : "chosen", areShort ? undefined : 0));
      name(branch, here, radius);
    }
    return here;
  }

  hang(tree, margin + (width - margin - slot * tree.leaves) / 2, 0);
  for (let level = 0; level <= levels; level++) {
    const text = top - level < 0 ? "features" : `${width < 500 ? "" : "after "}layer ${top - level}`;
    names.push(svg("text", { class: "label level", x: 0, y: heightOf(level) }, text));
  }
  canvas.style.height = `${heightOf(levels) + below}px`;
  canvas.replaceChildren(...edges, ...marks, ...names);
}
