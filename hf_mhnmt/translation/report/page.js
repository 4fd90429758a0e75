"use strict";
const tip = document.getElementById("tip");
const contextColumn = document.querySelector("main").dataset.context;
let marked = [];

function clear() {
  for (const word of marked) word.classList.remove("lit", "chosen");
  marked = [];
  tip.hidden = true;
}

function addLine(title, text) {
  const line = tip.appendChild(document.createElement("p"));
  line.appendChild(document.createElement("b")).textContent = title;
  line.append(text);
}

// A link is [sentences back, word, weight]. No sentences back is the draft.
function light(title, links, [story, position], column) {
  const found = [];
  for (const [distance, index, weight] of links) {
    const word = document.querySelector(`#${story}-${position - distance} .${column} .text`)?.children[index];
    if (!word) continue;
    word.classList.add("lit");
    word.style.setProperty("--weight", weight / links[0][2]);
    marked.push(word);
    found.push(`${word.textContent}\u00a0${Math.round(100 * weight)}%`);
  }
  if (found.length) addLine(title, found.join(" · "));
}

function show(event) {
  clear();
  const word = event.target.closest("[data-read]");
  if (!word) return;
  const [links, gates] = JSON.parse(word.dataset.read);
  const row = word.closest("tr").id.split("-");
  tip.replaceChildren();
  light("Earlier", links.filter(([distance]) => distance), row, word.closest(".source") ? "source" : contextColumn);
  light("Draft", links.filter(([distance]) => !distance), row, "draft");
  if (gates.length) addLine("Gate by layer", gates.map((gate) => gate.toFixed(2)).join(" "));
  word.classList.add("chosen");
  marked.push(word);

  const box = word.getBoundingClientRect();
  tip.hidden = !tip.children.length;
  tip.style.left = "0";
  tip.style.left = `${scrollX + Math.max(8, Math.min(box.left, innerWidth - tip.offsetWidth - 24))}px`;
  tip.style.top = `${scrollY + box.bottom + 8}px`;
}

// Each row with the document that it belongs to. Sorted, they all stand in the first.
const rows = [...document.querySelectorAll("tbody tr")].map((row) => ({
  row,
  home: row.parentNode,
  file: row.closest("section").querySelector("h2").textContent,
  confidence: Number(row.querySelector(".confidence").textContent),
}));

function arrange(sorted) {
  clear();
  document.body.classList.toggle("sorted", sorted);
  for (const { row, home, file } of sorted ? [...rows].sort((a, b) => a.confidence - b.confidence) : rows) {
    if (rows[0].file !== rows.at(-1).file) row.querySelector(".source").dataset.file = file;
    (sorted ? rows[0].home : home).append(row);
  }
}

document.querySelector("fieldset").addEventListener("change", (event) => (document.body.dataset.show = event.target.id));
document.getElementById("order").addEventListener("change", (event) => arrange(event.target.checked));
document.addEventListener("mouseover", show);
document.addEventListener("focusin", show);
document.addEventListener("keydown", (event) => event.key === "Escape" && clear());
