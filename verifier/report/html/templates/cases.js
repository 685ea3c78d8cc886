// What a row of the list opens to. The data is that of Cases.data, in cases.py.

const ROWS_UNFOLDED = 10;

function rangeBar(template, [score, proved, reached, limits]) {
  const bar = template.content.firstElementChild.cloneNode(true);
  for (const [name, ends] of Object.entries({ proved, reached })) {
    bar.querySelector(`.${name}`).setAttribute("x", `${ends?.[0] ?? 0}%`);
    bar.querySelector(`.${name}`).setAttribute("width", `${ends ? ends[1] - ends[0] : 0}%`);
  }
  const mark = bar.querySelector(".mark");
  mark.replaceWith(...limits.map((limit) => {
    const line = mark.cloneNode();
    for (const end of ["x1", "x2"]) line.setAttribute(end, `${limit}%`);
    return line;
  }));
  bar.querySelector("circle").setAttribute("cx", `${score}%`);
  return bar;
}

function witnessTable({ header, align, lines }, codes) {
  const cells = (tag, texts) => texts.map((text, at) => tableCell(tag, text, align[at] === ">" ? "number" : "text"));
  const rows = codes.map((code) => element("tr", cells("td", lines[code])));
  return element("table", [element("thead", element("tr", cells("th", header))), element("tbody", rows)]);
}

// The command is null for a page that was made in Python, and empty for one that must not show it.
function howToAsk({ command }, id, what) {
  const quoted = /^[\w.:@%+/-]+$/.test(id) ? id : `'${id.replaceAll("'", `'"'"'`)}'`;
  const [how, code] = command === null
    ? ["In Python, this gives the rows:", `result.witness(result.to_frame()["id"].tolist().index(${JSON.stringify(id)}))`]
    : [command ? "In the folder of the data, run:" : "Whoever has the data can run the same command with:",
      `${command} --only=${quoted} --top 1000000`.trim()];
  return [element("p", `To keep this page small and quick, it leaves out ${what}. ${how}`), element("pre", element("code", code))];
}

function explanation(explained, row, id, template) {
  const found = explained.cases[explained.of[row]];
  if (!found) return howToAsk(explained, id, "this explanation");
  const parts = found.story.map((text) => element("p", text));
  if (found.bar) parts.unshift(rangeBar(template, found.bar));
  if (found.leftOut) return [...parts, ...howToAsk(explained, id, "the training rows for this one")];
  if (!found.lines.length) return parts;
  parts.push(witnessTable(explained, found.lines.slice(0, ROWS_UNFOLDED)));
  if (found.size > ROWS_UNFOLDED) {
    const rest = [element("summary", `And ${counted(found.size - ROWS_UNFOLDED)} more`)];
    rest.push(witnessTable(explained, found.lines.slice(ROWS_UNFOLDED)));
    const beyond = found.size - found.lines.length;
    if (beyond) rest.push(...howToAsk(explained, id, `the last ${counted(beyond)}`));
    parts.push(element("details", rest, { class: "printed" }));
  }
  return parts;
}
