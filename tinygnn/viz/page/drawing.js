// What both views draw with. Text only ever enters the page as text nodes, never as markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = (numbers) =>
  numbers.reduce((best, x) => (Number.isFinite(+x) ? Math.max(best, Math.abs(x)) : best), 0);

// Makes an <svg> count in pixels, and returns where the points fit in it and how large they may be.
function fit(canvas, points) {
  const { width, height } = canvas.getBoundingClientRect();
  canvas.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const [spanX, spanY] = [0, 1].map((axis) => largest(points.map((p) => p[axis])));
  const room = (size, span) => Math.min((size - 56) / (span || 1), 200);
  const even = Math.min(room(width, spanX), room(height, spanY));
  const [sx, sy] = [room(width, spanX), room(height, spanY)].map((s) => Math.min(s, 1.35 * even));
  const places = points.map(([x, y]) => ({
    x: width / 2 + (x - spanX / 2) * sx,
    y: height / 2 - (y - spanY / 2) * sy,
  }));
  return { places, radius: clamp(0.15 * even, 6.5, 16) };
}

const FONT = 11; // of a name that stands beside its node
const pen = document.createElement("canvas").getContext("2d");
function textWidth(text, size) {
  pen.font = `${size}px ${getComputedStyle(document.body).fontFamily}`;
  return pen.measureText(text).width;
}

// The size at which a name fits inside a node, or 0 if it could not be read there.
function sizeInside(text, radius) {
  const size = Math.min(12, 1.25 * radius, (17 * radius) / (textWidth(text, 10) || 1));
  return size >= 7.5 ? size : 0;
}

// A class has a colour and, past the last colour, another shape, as in tinygnn's figures.
function drawNode(place, radius, kind, text, attributes = {}, size = sizeInside(text, radius)) {
  const { colours, inks, corners } = DATA.style;
  const count = corners[Math.floor(kind / colours.length) % corners.length];
  const [sides, turn] = count ?? [0, 0];
  const corner = (_, i) => {
    const angle = 2 * Math.PI * (i / sides + turn);
    const reach = (sides === 3 ? 1.6 : 1.3) * radius;
    return [reach * Math.sin(angle), -reach * Math.cos(angle)];
  };
  const look = { class: "body", fill: colours[kind % colours.length] };
  return svg(
    "g",
    { class: "node", transform: `translate(${place.x} ${place.y})`, ...attributes },
    svg("title", {}, text),
    svg("circle", { class: "ring", r: radius + 3 }),
    sides
      ? svg("polygon", { points: Array.from({ length: sides }, corner).join(" "), ...look })
      : svg("circle", { r: radius, ...look }),
    size ? svg("text", { fill: inks[kind % inks.length], "font-size": size }, text) : null,
  );
}

// Very long names lose their middles, unless two of them would then read alike.
function shortened(names) {
  const short = names.map((name) => {
    const letters = [...name];
    return letters.length > 22 ? [...letters.slice(0, 12), "…", ...letters.slice(-8)].join("") : name;
  });
  return short.map((name, i) => (short.indexOf(name) === short.lastIndexOf(name) ? name : names[i]));
}

// Each name goes where it covers least, in order. That of a "far" node must cover nothing.
function drawNames(entries, places, radius, width) {
  const box = ({ x, y }, across, down) => [x - across, y - down, x + across, y + down];
  const shared = (a, b, i) => Math.max(0, Math.min(a[i + 2], b[i + 2]) - Math.max(a[i], b[i]));
  const covered = (a, boxes) => boxes.reduce((sum, b) => sum + shared(a, b, 0) * shared(a, b, 1), 0);
  const [bodies, names] = [places.map((place) => box(place, 0.8 * radius, 0.8 * radius)), []];
  return entries.flatMap(({ place, text, look }) => {
    const half = textWidth(text, FONT) / 2 + 1;
    const spots = [[0, 1], [0, -1], [1, 0], [-1, 0], [0.8, 0.8], [-0.8, 0.8], [0.8, -0.8], [-0.8, -0.8]];
    const tried = spots.map(([dx, dy]) => {
      const x = clamp(place.x + dx * (radius + half + 3), half, width - half);
      const at = { x, y: place.y + dy * (radius + 9) };
      const area = box(at, half, 6);
      return { at, area, cost: 5 * covered(area, names) + covered(area, bodies) };
    });
    const best = tried.reduce((a, b) => (b.cost < a.cost ? b : a));
    if (best.cost && look === "far") return [];
    names.push(best.area);
    return [svg("text", { class: `name ${look}`, ...best.at }, text)];
  });
}

const chip = (kind, text = "") =>
  svg("svg", { class: "chip", viewBox: "-12 -12 24 24" }, drawNode({ x: 0, y: 0 }, 10, kind, text));

function clickable(node, name, action) {
  return {
    "data-node": node,
    role: "button",
    tabindex: 0,
    "aria-label": `Node ${name}`,
    onclick: action,
    onkeydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      action();
    },
  };
}

// A line from a to b that stops at the nodes' rims, or a loop if they are one place.
function drawEdge(a, b, { gap = 0, width, tip = false, flowing = false, kind = "", turn = 0 } = {}) {
  const length = Math.hypot(b.x - a.x, b.y - a.y);
  const parts = [];
  let d = `M${a.x - 0.5 * gap} ${a.y - 0.8 * gap} a${0.8 * gap} ${0.8 * gap} 0 1 1 ${gap} 0`;
  if (length) {
    const [dx, dy] = [(b.x - a.x) / length, (b.y - a.y) / length];
    const before = (back, side = 0) => `${b.x - back * dx - side * dy} ${b.y - back * dy + side * dx}`;
    const head = tip ? 6 + (width ?? 1) : 0;
    d = `M${before(length - gap)} L${before(gap + 2 + head)}`;
    const corners = [before(gap + 2), before(gap + 2 + head, head / 2), before(gap + 2 + head, -head / 2)];
    if (tip) parts.push(svg("polygon", { class: "tip", points: corners.join(" ") }));
  }
  parts.push(svg("path", { class: "edge", d, style: width && `stroke-width: ${width}` }));
  if (flowing) parts.push(svg("path", { class: "flow", d, "stroke-width": (width ?? 1) + 3 }));
  return svg("g", { class: kind, transform: `rotate(${turn} ${a.x} ${a.y})` }, parts);
}

// Each edge once: a plain line if it runs both ways, and an arrow otherwise.
function drawEdges(edges, places, gap) {
  const pairs = new Map(edges.map(([u, v]) => [`${u} ${v}`, [u, v]]));
  return [...pairs.values()].flatMap(([u, v]) => {
    const mutual = pairs.has(`${v} ${u}`);
    return mutual && u >= v ? [] : [drawEdge(places[u], places[v], { gap, tip: !mutual })];
  });
}

function markCurrent(buttons, current) {
  buttons.forEach((button, i) => button.setAttribute("aria-current", i === current));
}

// Drawing replaces elements, so this gives the focus to the one that takes the old one's place.
function keepingFocus(draw) {
  const before = document.activeElement;
  const home = before.parentElement?.closest("[id]");
  const key = ["data-node", "data-key"].find((name) => before.hasAttribute(name));
  draw();
  if (before.isConnected && !before.disabled) return;
  const twin = key && home.querySelector(`[${key}="${before.getAttribute(key)}"]`);
  const others = "main:not([hidden]) .node.chosen";
  (twin || home?.querySelector('[aria-current="true"]') || document.querySelector(others))?.focus();
}

// Where the reader is, which the address keeps over a reload. A notebook's frame has no address.
const address = new URLSearchParams(location.hash.slice(1));
const recalled = (name, usual, count) =>
  /^\d+$/.test(address.get(name)) && address.get(name) < count ? Number(address.get(name)) : usual;
function remember(values) {
  for (const [name, value] of Object.entries(values)) address.set(name, value);
  if (location.protocol !== "about:") history.replaceState(null, "", `#${address}`);
}
