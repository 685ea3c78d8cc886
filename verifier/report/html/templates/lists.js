"use strict";

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const counted = (number) => number.toLocaleString("en");
const VERDICT_ORDER = ["fragile", "unknown", "robust"];

// NaN stands for a cell with no value, which sorts last in both directions.
function numberIn(text) {
  if (text === "never" || text === "∞") return Infinity;
  if (text === "-∞") return -Infinity;
  return parseFloat(text.replace(/[,<>]/g, "")) * (text[0] === "<" ? 0.5 : 1);
}

// A number to sort by for each distinct value. Text is ranked so that A9 comes before A10.
function sortKeys({ kind, values }) {
  if (kind === "number") return values.map(numberIn);
  if (kind === "verdict") return values.map((value) => VERDICT_ORDER.indexOf(value));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const ranks = new Float64Array(values.length);
  [...values.keys()].sort((a, b) => compare(values[a], values[b])).forEach((place, rank) => (ranks[place] = rank));
  return ranks;
}

function enliven(list) {
  const columns = JSON.parse(list.querySelector("script").textContent);
  for (const column of columns) column.codes ??= [...column.values.keys()];
  const control = (name) => list.querySelector(`[name=${name}]`);
  const headers = [...list.querySelectorAll("th")];
  const verdicts = columns.find((column) => column.kind === "verdict");
  const given = [...columns[0].codes.keys()];
  let sorted = given;
  let shown = given;
  let page = 0;

  function draw() {
    const size = Number(control("size").value);
    const rows = shown.slice(page * size, (page + 1) * size);
    const body = document.createElement("tbody");
    for (const row of rows) {
      const line = body.insertRow();
      for (const { kind, values, codes } of columns) {
        const cell = line.insertCell();
        cell.textContent = values[codes[row]];
        cell.className = kind === "verdict" ? `verdict ${cell.textContent}` : kind;
      }
    }
    list.querySelector("tbody").replaceWith(body);
    const span = `${counted(page * size + 1)} to ${counted(page * size + rows.length)} of ${counted(shown.length)}`;
    const asked = [control("search").value.trim(), control("verdict")?.value].filter(Boolean).map((text) => `“${text}”`);
    const among = asked.length ? ` for ${asked.join(" and ")}, among ${counted(given.length)}` : "";
    list.querySelector("[role=status]").textContent = `${rows.length ? `Rows ${span}` : "No rows"}${among}.`;
    control("previous").disabled = page === 0;
    control("next").disabled = (page + 1) * size >= shown.length;
  }

  // Each word must be in some text column of the row.
  function filter() {
    const verdict = control("verdict")?.value;
    shown = verdict ? sorted.filter((row) => verdicts.values[verdicts.codes[row]] === verdict) : sorted;
    for (const word of fold(control("search").value).split(/\s+/).filter(Boolean)) {
      const hits = columns
        .filter((column) => column.kind !== "number")
        .map((column) => [column.codes, (column.folded ??= column.values.map(fold)).map((text) => text.includes(word))]);
      shown = shown.filter((row) => hits.some(([codes, found]) => found[codes[row]]));
    }
    page = 0;
    draw();
  }

  // A header goes from rising to falling, and then back to the order of the report.
  function sortBy(header, column) {
    const order = { ascending: "descending", descending: null, null: "ascending" }[header.getAttribute("aria-sort")];
    for (const each of headers) each.removeAttribute("aria-sort");
    sorted = given;
    if (order) {
      header.setAttribute("aria-sort", order);
      column.keys ??= sortKeys(column);
      const keys = Float64Array.from(column.codes, (code) => column.keys[code] * (order === "ascending" ? 1 : -1));
      const missing = (row) => Number.isNaN(keys[row]);
      const known = given.filter((row) => !missing(row)).sort((a, b) => keys[a] - keys[b] || 0);
      sorted = known.concat(given.filter(missing));
    }
    filter();
  }

  function turn(pages) {
    page += pages;
    draw();
    if (list.getBoundingClientRect().top < 0) list.scrollIntoView();
  }

  headers.forEach((header, place) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    button.addEventListener("click", () => sortBy(header, columns[place]));
    header.append(button);
  });
  control("search").addEventListener("input", filter);
  for (const menu of list.querySelectorAll("select")) menu.addEventListener("change", filter);
  control("previous").addEventListener("click", () => turn(-1));
  control("next").addEventListener("click", () => turn(1));
  for (const controls of list.querySelectorAll(".controls")) controls.hidden = false;
  draw();
}

document.querySelectorAll(".list").forEach(enliven);

// Paper cannot unfold anything.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details.printed:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
