// The first view: one step of the model at a time, at one node.

function modelView({ nodes, points, edges, rounds, steps, start, asked, head, legend, leftOut }) {
  const STORIES = {
    message: "Each edge into the node carries a row of numbers from its sender.",
    aggregate: "The node reduces what arrived to one row, whatever the order.",
    update: "It makes its new row from the aggregate.",
    readout: "The rows of all the nodes become one row for the graph.",
    head: "The head turns the last rows into one number for each output.",
    scores: "The outputs become a prediction.",
    loss: "The loss measures how wrong that is, and its gradient starts the backward pass.",
    backward: "The gradient (d) of the loss flows back along the same edges, reversed.",
    edges: "Which edges mattered: how fast the loss would rise if an edge’s messages faded.",
  };
  const labels = shortened(nodes.map((node) => node.name));
  let at = recalled("step", 0, steps.length);
  let chosen = recalled("node", start, nodes.length);
  let relation = address.get("relation");
  head = recalled("head", head, Infinity);

  const groupOf = ({ phase, layer }) =>
    ({ backward: "Backward", edges: "Why" })[phase] ?? (layer === undefined ? "Output" : `Layer ${layer}`);
  const buttons = steps.map(({ layer, phase }, i) =>
    html(
      "button",
      { "data-step": layer === undefined ? phase : `${layer} ${phase}`, onclick: () => go(i) },
      phase === "backward" ? `layer ${layer}` : phase,
    ),
  );
  const group = (name, members) => html("div", { class: "group" }, html("b", {}, name), members);
  for (const name of new Set(steps.map(groupOf))) {
    byId("steps").append(group(name, buttons.filter((_, i) => groupOf(steps[i]) === name)));
  }
  byId("previous").onclick = () => go(at - 1);
  byId("next").onclick = () => go(at + 1);
  byId("legend").append(...legend.flatMap(([kind, name]) => [chip(kind), `${name}  `]));
  byId("left-out").textContent = leftOut;

  const draw = () => keepingFocus(drawStep);

  function go(step) {
    at = clamp(step, 0, steps.length - 1);
    draw();
  }

  function changeLayer(by) {
    const { layer, phase } = steps[at];
    const found = steps.findIndex((step) => step.layer === layer + by && step.phase === phase);
    if (found >= 0) go(found);
  }

  // Pointing at a node lights it up in the graph, the table and the tree.
  function linked(node) {
    const light = (on) => () => {
      for (const twin of byId("model").querySelectorAll(`[data-node="${node}"]`)) {
        twin.classList.toggle("lit", on);
      }
    };
    const action = clickable(node, nodes[node].name, () => draw((chosen = node)));
    return { ...action, onmouseenter: light(true), onmouseleave: light(false) };
  }

  const mark = (node, place, radius, look, size) =>
    drawNode(place, radius, nodes[node].kind, nodes[node].name, { ...linked(node), class: `node ${look}` }, size);

  function drawStep() {
    const step = steps[at];
    const { layer, phase } = step;
    byId("model").classList.toggle("backward", phase === "backward");
    markCurrent(buttons, at);
    byId("previous").disabled = at === 0;
    byId("next").disabled = at === steps.length - 1;
    const where = layer === undefined ? "" : `, layer ${layer} (${step.module})`;
    const subject = step.subject ?? `Node ${nodes[chosen].name}`;
    byId("heading").replaceChildren(`${subject}${where}: `, html("em", {}, phase));
    byId("story").textContent = STORIES[phase];

    const table = chooseTable(step.shared ?? step.tables[chosen]);
    const link = ({ edge }) => (edge ? { ...linked(edge[0]), role: undefined, "aria-label": undefined } : {});
    drawTable(table, link);
    const lines = table.lines.filter((line) => line.edge && (phase !== "backward" || +line.size));
    drawGraph(step, table, lines);
    drawOwnTree(step, lines);
    remember({ step: at, node: chosen, head, ...(relation && { relation }) });
  }

  // The table of the chosen relation and head, with a switch for each if there are several.
  function chooseTable(tables) {
    const relations = [...new Set(tables.map((table) => table.relation))];
    const busy = tables.find((table) => table.lines.some((line) => line.edge))?.relation;
    const shown = relations.includes(relation) ? relation : (busy ?? relations[0]);
    const heads = tables.filter((table) => table.relation === shown);
    const table = heads.find((table) => table.head === head) ?? heads[0];

    const options = relations.map((name) => html("option", { selected: name === shown ? "" : undefined }, name));
    const onchange = (event) => draw((relation = relations[event.target.selectedIndex]));
    const switches = heads.map((x) =>
      html("button", { "data-key": x.head, onclick: () => draw((head = x.head)) }, String(x.head)),
    );
    markCurrent(switches, heads.indexOf(table));
    byId("choices").replaceChildren(
      ...(shown ? [html("select", { "data-key": "relation", "aria-label": "Relation", onchange }, options)] : []),
      ...(heads.length > 1 ? [group("Attention head", switches)] : []),
    );
    const label = `This step computes nothing for ${nodes[chosen].name}.`;
    return table ?? { equation: "", titles: [], lines: [{ label }], notes: [] };
  }

  // An arrow for each of the table's `lines`, and no others.
  function drawGraph({ phase, shared }, table, lines) {
    const canvas = byId("graph");
    const passing = phase === "readout" ? [] : lines;
    const key = phase === "edges" ? " Orange raises the loss." : "";
    byId("measure").textContent = passing.length ? `Width: ${table.measure}.${key}` : "";
    const { places, radius } = fit(canvas, points);
    const scale = largest(passing.map((line) => line.size)) || 1;
    // The direction, in degrees from straight up, that is furthest from a node's other edges.
    const roomAt = (v) => {
      const towards = ({ x, y }) => Math.atan2(x - places[v].x, places[v].y - y);
      const taken = edges.filter((edge) => edge[1] === v).map(([u]) => towards(places[u]));
      const crowding = (turn) => largest(taken.map((angle) => 1 + Math.cos(angle - (turn * Math.PI) / 180)));
      return Array.from({ length: 12 }, (_, i) => 30 * i).sort((a, b) => crowding(a) - crowding(b))[0];
    };
    const arrows = passing.map(({ edge: [u, v], size }) => {
      const [a, b] = (phase === "backward" ? [v, u] : [u, v]).map((i) => places[i]);
      const turn = u === v ? roomAt(v) : 0;
      const width = 0.8 + (4.2 * Math.abs(size)) / scale || 0.8;
      const flowing = phase === "message" || phase === "backward";
      const kind = phase === "edges" && size < 0 ? "live against" : "live";
      const arrow = drawEdge(a, b, { gap: radius, width, tip: phase !== "edges", flowing, kind, turn });
      return fill(arrow, { "data-edge": `${u} ${v}` }, []);
    });

    const everyone = nodes.map((_, i) => i);
    const subjects = !shared ? [chosen] : phase === "edges" ? [start, ...asked] : asked.length ? asked : everyone;
    const near = new Set([...subjects, ...lines.flatMap((line) => line.edge)]);
    const ringed = shared && phase === "edges" && steps.some((x) => x.subject === "The graph") ? [] : subjects;
    const look = (i) => (ringed !== everyone && ringed.includes(i) ? "chosen" : near.has(i) ? "" : "far");
    const halos = ["message", "backward", "edges"].includes(phase) || subjects === everyone ? [] : subjects;
    // Names stand inside the nodes if they all fit there, and otherwise all beside them.
    const inside = nodes.every((node) => sizeInside(node.name, radius));
    const marks = places.map((place, i) => mark(i, place, radius, look(i), inside ? undefined : 0));
    const named = inside ? [] : [...new Set([...near, ...everyone])];
    const entries = named.map((i) => ({ place: places[i], text: labels[i], look: look(i) }));
    if (table.titles[0] === "attention" && passing.length <= 12) {
      const tag = ({ edge, weight }) => ({ place: places[edge[0]], text: weight, look: "tag" });
      entries.splice(inside ? 0 : near.size, 0, ...passing.map(tag));
    }
    const [u, v] = shared ? asked.map((i) => places[i]) : [];
    canvas.replaceChildren(
      ...drawEdges(edges, places, radius),
      ...(u ? [svg("line", { class: "asked", x1: u.x, y1: u.y, x2: v.x, y2: v.y })] : []),
      ...halos.map((i) => svg("circle", { class: "halo", cx: places[i].x, cy: places[i].y, r: 2.1 * radius })),
      ...places.map(({ x, y }) => svg("circle", { class: "blank", cx: x, cy: y, r: radius })),
      ...marks.filter((_, i) => !near.has(i)),
      ...arrows, // over the nodes that they merely pass
      ...marks.filter((_, i) => near.has(i)),
      ...drawNames(entries, places, radius, canvas.getBoundingClientRect().width),
    );
  }

  function drawOwnTree({ phase, layer }, lines) {
    const backward = phase === "backward";
    // Backwards, the tree starts at this layer, and only the table's own gradients flow in it.
    const last = rounds.findLastIndex((round) => round[chosen]);
    const top = backward ? layer : Math.max(0, Math.min(last, Math.max((layer ?? last) + 1, 2)));
    const reached = new Set(lines.map((line) => line.edge[0]));
    const isLive = (level, child, atRoot) =>
      level === layer && (phase === "update" ? child.own : !child.own && (!atRoot || reached.has(child.node)));
    drawTree({ rounds, labels, mark }, chosen, top, isLive, { flowing: phase !== "aggregate", backward });
    const dashes = rounds.flat().some((entry) => entry?.own) ? " A dashed line is a node’s own row." : "";
    byId("tree-heading").replaceChildren(
      `Computation tree of node ${nodes[chosen].name} `,
      html("span", { class: "note", style: "font-weight: normal" }, `Its senders, and theirs.${dashes}`),
    );
  }

  return { draw, keys: "← → step  ·  ↑ ↓ layer", across: (by) => go(at + by), down: changeLayer };
}
