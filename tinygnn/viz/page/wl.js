// The second view: colour refinement and a GIN, round by round, on two graphs.

function wlView(pairs) {
  let pair = pairs[recalled("pair", 0, pairs.length)];
  let round = recalled("round", 0, pair.wl.length);
  let chosen = recalled("ringed", 0, pair.wl[0].length);

  byId("pairs").append(...pairs.map(({ name }, i) => html("option", { value: i }, name)));
  byId("pairs").value = pairs.indexOf(pair);
  byId("pairs").onchange = (event) => open(+event.target.value);
  byId("previous-round").onclick = () => go(round - 1);
  byId("next-round").onclick = () => go(round + 1);

  function open(number) {
    byId("pairs").value = clamp(number, 0, pairs.length - 1);
    [pair, chosen] = [pairs[byId("pairs").value], 0];
    go(0);
  }

  function go(to) {
    round = clamp(to, 0, pair.wl.length - 1);
    draw();
  }

  function choose(node) {
    chosen = node;
    draw();
  }

  function counts(colours) {
    const found = new Map();
    for (const colour of [...colours].sort((a, b) => a - b)) {
      found.set(colour, (found.get(colour) ?? 0) + 1);
    }
    return [...found];
  }

  const numbered = (colour) => chip(colour, String(colour));
  const tally = (colours) => counts(colours).map(([c, n]) => html("span", {}, numbered(c), `×${n}`));

  const split = (colours) => pair.graphs.map(({ first, points }) => colours.slice(first, first + points.length));
  const differ = (colours) => new Set(split(colours).map((part) => String(counts(part)))).size > 1;

  function drawSide(side, title, rounds, detail) {
    side.querySelector("h2").textContent = title;
    const parts = split(rounds[round]);
    const halves = parts.map((part, i) =>
      html("div", {}, html("h3", {}, pair.names[i]), svg("svg", { class: "half" }), html("div", { class: "counts" }, tally(part))),
    );
    side.querySelector(".two").replaceChildren(...halves);
    pair.graphs.forEach(({ first, points, edges }, i) => {
      const canvas = halves[i].querySelector(".half");
      const { places, radius } = fit(canvas, points);
      const marks = places.map((place, v) =>
        drawNode(place, Math.max(radius, 8), parts[i][v], String(parts[i][v]), {
          ...clickable(first + v, v, () => choose(first + v)),
          class: first + v === chosen ? "node chosen" : "node",
        }),
      );
      canvas.append(...drawEdges(edges, places, radius), ...marks);
    });
    const parted = rounds.findIndex(differ);
    const apart = 0 <= parted && parted <= round;
    const verdict = side.querySelector(".verdict");
    verdict.classList.toggle("apart", apart);
    if (parted === round) verdict.textContent = "The counts differ: the graphs are told apart in this round.";
    else if (apart) verdict.textContent = `The graphs were told apart in round ${parted}.`;
    else if (round < pair.wl.length - 1) verdict.textContent = "The same counts so far.";
    else verdict.textContent = "The same counts, and no class splits any more: never told apart.";
    side.querySelector(".detail").replaceChildren(...detail);
  }

  const draw = () => keepingFocus(drawRound);

  function drawRound() {
    remember({ pair: pairs.indexOf(pair), round, ringed: chosen });
    const buttons = pair.wl.map((_, i) => html("button", { "data-key": i, onclick: () => go(i) }, String(i)));
    byId("rounds").replaceChildren(html("b", {}, "Round"), ...buttons);
    markCurrent(buttons, round);
    byId("previous-round").disabled = round === 0;
    byId("next-round").disabled = round === pair.wl.length - 1;
    byId("pair-story").textContent = pair.story;

    const [wl, gin, before] = [pair.wl[round], pair.gin[round], pair.wl[round - 1]];
    const { first, edges } = pair.graphs.findLast((graph) => graph.first <= chosen);
    const senders = edges.filter(([, v]) => first + v === chosen).map(([u]) => first + u);
    const why = round
      ? ["The ringed node was ", numbered(before[chosen]), " with the neighbours {", ...tally(senders.map((u) => before[u])), "}, so it is now "]
      : ["Equal features start with equal colours. The ringed node is "];
    const row = `The ringed node’s row has ${pair.rows[round][chosen]}.`;
    drawSide(byId("wl-side"), `WL colours after round ${round}`, pair.wl, [...why, numbered(wl[chosen])]);
    drawSide(byId("gin-side"), `GIN classes after ${round} of its layers`, pair.gin, [row]);
    byId("agreement").textContent =
      String(wl) === String(gin)
        ? "The GIN groups the nodes exactly as WL does."
        : "The GIN groups the nodes differently from WL here.";
  }

  const down = (by) => open(pairs.indexOf(pair) + by);
  return { draw, keys: "← → round  ·  ↑ ↓ pair", across: (by) => go(round + by), down };
}
