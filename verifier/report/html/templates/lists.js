// The long lists: menus, a search for an id, sorting, paging and printing. The data is that of Listing, in lists.py.

const VERDICT_ORDER = ["fragile", "unknown", "robust"];
const LONGEST_MENU = 500;
const PRINTED_WHOLE = 500;
const MOST_PRINTED = 5000;
const { compare } = new Intl.Collator("en", { numeric: true });

// Case, accents, spacing, invisible marks and the shapes of quotes and dashes do not count in a search.
const fold = (text) =>
  text.replace(/[‘’‚ʼʻ`´′]/g, "'").replace(/[“”„″]/g, '"').replace(/[\p{Pd}−]/gu, "-")
    .normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "").replace(/\s+/g, " ").trim().toLowerCase();

// A bracket sorts by its first number. NaN stands for a cell with no value, which sorts last in both directions.
function numberIn(text) {
  if (text === "never" || text === "∞") return Infinity;
  if (text === "-∞") return -Infinity;
  return parseFloat(text.replace(/^at (least|most)|[,<>]/g, "")) * (text[0] === "<" ? 0.5 : 1);
}

// A number to sort by for each distinct value. Text is ranked so that A9 comes before A10.
function sortKeys({ kind, values }) {
  if (kind === "number") return values.map(numberIn);
  if (kind === "verdict") return values.map((value) => VERDICT_ORDER.indexOf(value));
  const ranks = new Float64Array(values.length);
  [...values.keys()].sort((a, b) => compare(values[a], values[b])).forEach((place, rank) => (ranks[place] = rank));
  return ranks;
}

// A column with too many values for a menu gets a box, in which one is typed whole.
function menuFor(column) {
  const attributes = { name: column.menu, autocomplete: "off" };
  if (column.values.length > LONGEST_MENU) return element("input", [], { ...attributes, type: "search" });
  const values = column.kind === "verdict" ? VERDICT_ORDER : [...column.values].sort(compare);
  const options = values.map((value) => Object.assign(new Option(value, value), { dir: "auto" }));
  return element("select", [new Option("any", ""), ...options], attributes);
}

class List {
  constructor(root) {
    const data = JSON.parse(root.querySelector("script").textContent);
    Object.assign(this, data, { root, page: 0, opened: new Set() });
    for (const column of this.columns) column.codes ??= [...column.values.keys()];
    this.menus = this.columns.filter((column) => column.menu);
    this.verdicts = this.columns.find((column) => column.kind === "verdict");
    this.shown = this.sorted = this.given = [...this.columns[0].codes.keys()];
    this.table = root.querySelector("table");
    this.headers = [...root.querySelectorAll("th")];
    this.addControls();
    this.draw();
  }

  control(name) {
    return this.root.querySelector(`[name=${name}]`);
  }

  addControls() {
    // A button in a header stops it from repeating on each printed page, so paper gets the bare title.
    this.headers.forEach((header, place) => {
      const { title } = this.columns[place];
      const button = element("button", title, { type: "button" });
      button.addEventListener("click", () => this.sortBy(header, this.columns[place]));
      header.replaceChildren(button, element("span", title, { class: "on-paper" }));
    });
    const menus = this.menus.map((column) => element("label", [element("span", column.title), menuFor(column)]));
    this.control("size").parentElement.before(...menus);
    for (const field of this.root.querySelectorAll("input, select")) {
      field.addEventListener(field.matches("input") ? "input" : "change", () => this.filter());
    }
    for (const button of this.root.querySelectorAll(".pager button")) {
      button.addEventListener("click", () => this.turn(button.name));
    }
    for (const link of document.querySelectorAll("a[data-chosen]")) {
      link.addEventListener("click", () => this.choose(JSON.parse(link.dataset.chosen)));
    }
    for (const controls of this.root.querySelectorAll(".controls")) controls.hidden = false;
    addEventListener("beforeprint", () => this.drawForPaper());
    addEventListener("afterprint", () => this.draw());
  }

  text(column, row) {
    return column.values[column.codes[row]];
  }

  line(row) {
    const cells = this.columns.map((column) => {
      const text = this.text(column, row);
      const kind = column.kind === "verdict" ? `verdict ${text}` : column.kind;
      return tableCell("td", text, kind, { "data-title": column.title });
    });
    const line = element("tr", cells);
    if (!this.explained) return [line];
    const opener = element("button", element("span", [...cells[0].childNodes]), { type: "button", "aria-expanded": this.opened.has(row) });
    opener.addEventListener("click", () => {
      const closes = this.opened.delete(row);
      opener.setAttribute("aria-expanded", !closes);
      if (closes) return line.nextElementSibling.remove();
      this.opened.add(row);
      line.after(this.openedLine(row));
    });
    cells[0].append(opener);
    return this.opened.has(row) ? [line, this.openedLine(row)] : [line];
  }

  openedLine(row) {
    const parts = explanation(this.explained, row, this.text(this.columns[0], row), this.root.querySelector("template"));
    const cell = element("td", element("div", parts), { colspan: this.columns.length });
    return element("tr", cell, { class: `opened ${this.text(this.verdicts, row)}` });
  }

  // The filters in words, for the line that says what is shown.
  get asked() {
    const search = this.control("search").value.trim();
    const chosen = this.menus.map(({ title, menu }) => [title, this.control(menu).value.trim()]).filter(([, value]) => value);
    const id = `“${search}” in the ${this.columns[0].title.toLowerCase()}`;
    return [...(search ? [id] : []), ...chosen.map(([title, value]) => `${title} “${value}”`)];
  }

  show(rows, which) {
    this.table.tBodies[0].replaceWith(element("tbody", rows.flatMap((row) => this.line(row))));
    const among = this.asked.length ? ` with ${this.asked.join(" and ")}, among ${counted(this.given.length)}` : "";
    this.root.querySelector("[role=status]").replaceChildren(element("span", `${which}${among}.`));
  }

  draw() {
    const size = Number(this.control("size").value);
    const start = this.page * size;
    const rows = this.shown.slice(start, start + size);
    const span = `Rows ${counted(start + 1)} to ${counted(start + rows.length)} of ${counted(this.shown.length)}`;
    this.show(rows, rows.length ? span : "No rows");
    // A button that is really disabled drops the keyboard's focus.
    this.isEnd = { previous: start === 0, next: start + size >= this.shown.length };
    for (const button of this.root.querySelectorAll(".pager button")) {
      button.setAttribute("aria-disabled", this.isEnd[button.name]);
    }
  }

  // Paper gets every page. Of a long list it gets those rows that are not robust, if there are any.
  drawForPaper() {
    const { shown, verdicts } = this;
    const doubtful = verdicts && shown.length > PRINTED_WHOLE ? shown.filter((row) => this.text(verdicts, row) !== "robust") : shown;
    const wanted = doubtful.length ? doubtful : shown;
    const rows = wanted.slice(0, doubtful.length ? MOST_PRINTED : PRINTED_WHOLE);
    const part = rows.length < wanted.length ? `The first ${counted(rows.length)} of the` : "All";
    const kind = wanted.length < shown.length ? ` that are fragile or unknown, of ${counted(shown.length)}` : "";
    this.show(rows, rows.length ? `${part} ${counted(wanted.length)} row${wanted.length > 1 ? "s" : ""}${kind}` : "No rows");
    for (const details of this.table.querySelectorAll("details")) details.open = true;
  }

  // A menu matches a whole value. The search matches part of an id: the very id comes first, and is opened.
  filter() {
    const folded = (column) => (column.folded ??= column.values.map(fold));
    let rows = this.sorted;
    for (const column of this.menus) {
      const field = this.control(column.menu);
      const [values, wanted] = field.matches("select") ? [column.values, field.value] : [folded(column), fold(field.value)];
      if (wanted) rows = rows.filter((row) => values[column.codes[row]] === wanted);
    }
    const [ids] = this.columns;
    const typed = this.control("search").value.trim();
    const sought = fold(typed);
    this.opened.clear();
    if (sought) {
      const id = (row) => folded(ids)[ids.codes[row]];
      const rank = (row) => (this.text(ids, row) === typed ? 0 : id(row) === sought ? 1 : id(row).startsWith(sought) ? 2 : 3);
      rows = rows.filter((row) => id(row).includes(sought)).sort((a, b) => rank(a) - rank(b));
      if (rows.length === 1 || (rows.length && rank(rows[0]) < 2)) this.opened.add(rows[0]);
    }
    // Under a filter, the cards would be other people's.
    for (const cards of document.querySelectorAll("details.cards")) cards.open = !this.asked.length;
    Object.assign(this, { shown: rows, page: 0 }).draw();
  }

  choose(chosen) {
    this.control("search").value = "";
    for (const { menu } of this.menus) this.control(menu).value = chosen[menu] ?? "";
    this.filter();
  }

  // A header goes from rising to falling, and then back to the order of the report.
  sortBy(header, column) {
    const order = { ascending: "descending", descending: null, null: "ascending" }[header.getAttribute("aria-sort")];
    for (const each of this.headers) each.removeAttribute("aria-sort");
    this.sorted = this.given;
    if (order) {
      header.setAttribute("aria-sort", order);
      column.keys ??= sortKeys(column);
      const keys = Float64Array.from(column.codes, (code) => column.keys[code] * (order === "ascending" ? 1 : -1));
      const missing = (row) => Number.isNaN(keys[row]);
      const known = this.given.filter((row) => !missing(row)).sort((a, b) => keys[a] - keys[b] || 0);
      this.sorted = known.concat(this.given.filter(missing));
    }
    this.filter();
  }

  // The focus goes to the same button above the table, which is where the new page starts.
  turn(way) {
    if (this.isEnd[way]) return;
    this.page += way === "next" ? 1 : -1;
    this.draw();
    this.control(way).focus({ preventScroll: true });
    if (this.control(way).getBoundingClientRect().top < 0) this.control(way).closest(".pager").scrollIntoView();
  }
}

for (const root of document.querySelectorAll(".list")) new List(root);
