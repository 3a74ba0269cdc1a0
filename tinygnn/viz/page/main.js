// The two tabs, and the arrow keys.

const views = { wl: wlView(DATA.pairs), model: DATA.model && modelView(DATA.model) };
let view;

function show(name) {
  view = views[name];
  for (const other of Object.keys(views)) {
    byId(other).hidden = other !== name;
    byId(`show-${other}`).setAttribute("aria-current", other === name);
  }
  byId("about").hidden = name === "wl" && Boolean(DATA.model); // it is about the model
  byId("hint").textContent = `${view.keys}  ·  click any node`;
  remember({ view: name });
  view.draw();
}

for (const name of Object.keys(views)) byId(`show-${name}`).onclick = () => show(name);
byId("views").hidden = !DATA.model;
byId("about").textContent = DATA.about;
show(DATA.model && address.get("view") !== "wl" ? "model" : "wl");

addEventListener("resize", () => view.draw());
addEventListener("keydown", (event) => {
  const move = {
    ArrowLeft: () => view.across(-1),
    ArrowRight: () => view.across(1),
    ArrowUp: () => view.down(-1),
    ArrowDown: () => view.down(1),
  }[event.key];
  const isChoosing = event.target.tagName === "SELECT" && /Up|Down/.test(event.key);
  if (!move || event.altKey || event.metaKey || isChoosing) return;
  event.preventDefault();
  move();
});
