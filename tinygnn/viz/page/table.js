// One step's equation and numbers. `link` gives the attributes that tie a line to its node.

const inSymbols = (text) =>
  text.replaceAll("->", "→").replaceAll("*", "·").replaceAll("sqrt", "√").replaceAll(" . ", " · ");

// Text that may be wrapped after an arrow or an equals sign.
const wrappable = (text) => text.split(/(?<=[→=])/).flatMap((part) => [part, html("wbr")]);

// A row of numbers on a colour scale: blue above zero and orange below.
function drawRow(row, scale) {
  if (!row) return null;
  if (typeof row === "string") return html("div", { class: "row" }, html("span", { class: "words" }, row));
  const cells = row.map((text) => {
    const strength = `calc(0.05 + var(--tint) * ${Math.abs(text) / (scale || 1) || 0})`;
    const style = `background: rgba(${text < 0 ? "230, 159, 0" : "86, 180, 233"}, ${strength})`;
    return html("span", { class: text === "0" ? "number zero" : "number", style }, text);
  });
  return html("div", { class: "row" }, cells);
}

function drawTable({ equation, titles, power, lines, notes }, link) {
  byId("equation").textContent = inSymbols(equation.replaceAll(" ** ", "^")).replaceAll(",  ", "\n");
  byId("notes").textContent = notes.join(" ");
  const figures = lines.flatMap((line) => [line.operand, line.result].filter(Array.isArray).flat());
  const scale = largest(figures);
  const PARTS = ["label", "weight", "operand", "sign", "result", "aside"];
  const tableRow = (tag, attributes, ...cells) =>
    html("tr", attributes, cells.map((cell, i) => html(tag, { class: PARTS[i] }, cell ?? null)));

  const hasOperands = lines.some((line) => line.operand && line.weight);
  function drawHeadings(headings, corner = "", weight = "") {
    const row = () => html("div", { class: "row" }, headings.map((x) => html("span", { class: "heading" }, wrappable(x))));
    return tableRow("th", {}, corner, weight, hasOperands ? row() : null, "", row(), "");
  }
  function drawLine(line, i) {
    const { label, weight, operand, sign, result, aside } = line;
    if (!result && !weight) return [html("tr", {}, html("td", { class: "label", colspan: 6 }, label))];
    const cells = [wrappable(label), weight, drawRow(operand, scale), sign, drawRow(result, scale), inSymbols(aside ?? "")];
    const isNew = i && line.headings?.some(Boolean);
    return [...(isNew ? [drawHeadings(line.headings)] : []), tableRow("td", link(line), ...cells)];
  }

  const head = [];
  if (lines[0]?.headings) {
    if (titles[1]) head.push(tableRow("th", {}, "", "", inSymbols(titles[1]), "", titles[2], ""));
    const isNumbered = lines[0].headings.every((x) => /^\d+$/.test(x));
    const corner = power ? `in units of 1e${power}` : isNumbered ? "column" : "";
    head.push(drawHeadings(lines[0].headings, corner, titles[0]));
  } else if (power) head.push(tableRow("th", {}, `in units of 1e${power}`));
  const rows = lines.map(drawLine);
  const table = byId("lines");
  table.replaceChildren(
    html("thead", {}, head),
    html("tbody", {}, ...rows.filter((_, i) => !lines[i].total)),
    html("tfoot", {}, ...rows.filter((_, i) => lines[i].total)),
  );

  const headings = lines.flatMap((line) => line.headings ?? []);
  const words = headings.flatMap((heading) => heading.split(/[ =]/)).map((word) => Math.min(word.length, 11));
  table.style.setProperty("--digits", largest([4, ...figures.map((text) => text.length), ...words]));
  table.className = "";
  for (const measure of ["no-aside", "no-operand", "broken", "wrapped"]) {
    if (table.offsetWidth > table.parentElement.clientWidth) table.classList.add(measure);
  }
  // Many systems hide scroll bars, and then the lines in view would seem not to add up to the total.
  if (table.offsetHeight > table.parentElement.clientHeight + 1) {
    byId("notes").prepend(html("b", {}, "Scroll the table for more lines. "));
  }
}
