"use strict";

const counted = (number) => number.toLocaleString("en");
const RIGHT_TO_LEFT = new RegExp(document.body.dataset.rightToLeft);

// Text goes in as text, never as markup. Its right-to-left words are set apart, as in the rest of the page.
function element(tag, content = [], attributes = {}) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  for (const part of [content].flat()) {
    const pieces = typeof part === "string" ? part.split(RIGHT_TO_LEFT) : [part];
    made.append(...pieces.map((piece, at) => (at % 2 ? Object.assign(element("bdi"), { textContent: piece }) : piece)));
  }
  return made;
}

// A cell with a long word may break it anywhere. parts.html has the same rule.
function tableCell(tag, text, kind, attributes = {}) {
  const isLong = kind !== "number" && /\S{15}/.test(text);
  return element(tag, text, { class: isLong ? `${kind} long` : kind, ...attributes });
}

// A table that is wider than the page says so.
const widths = new ResizeObserver((changes) => {
  for (const { target } of changes) {
    const box = target.closest(".scroll");
    requestAnimationFrame(() => box?.classList.toggle("wide", box.scrollWidth > box.clientWidth + 1));
  }
});
for (const each of document.querySelectorAll(".scroll, .scroll > table")) widths.observe(each);

// Paper cannot unfold anything.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details.printed:not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
