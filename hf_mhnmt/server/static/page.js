"use strict";

const MOST_SHOWN = 2000; // sentences of a file
const $ = (selector) => document.querySelector(selector);
const form = $("#form");
let running = null;

function element(tag, children, properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child); // a string stays text
  return made;
}

// The server counts in code points.
function withSpans(text, spans, tag) {
  const characters = Array.from(text), pieces = [];
  let position = 0;
  for (const [start, end] of spans) {
    pieces.push(characters.slice(position, start).join(""), element(tag, [characters.slice(start, end).join("")]));
    position = end;
  }
  return [...pieces, characters.slice(position).join("")];
}

function marked(sentence) {
  return element(sentence.doubtful ? "mark" : "span", withSpans(sentence.translation, sentence.added, "ins"));
}

// A sentence may have been wrapped over several lines, which its own text does not show.
function inLayout(text, sentences) {
  const flat = (each) => each.replace(/\s/g, " "), searched = flat(text), pieces = [];
  let position = 0;
  for (const sentence of sentences) {
    const start = searched.indexOf(flat(sentence.translation), position), end = start + sentence.translation.length;
    if (start < 0) continue;
    pieces.push(text.slice(position, start), marked({ ...sentence, translation: text.slice(start, end) }));
    position = end;
  }
  return [...pieces, text.slice(position)];
}

function list(section, sentences, lines) {
  const items = sentences.slice(0, MOST_SHOWN).map((each) => element("li", [element("small", [each.source]), ...lines(each)]));
  $(`${section} ul`).replaceChildren(...items);
  $(section).hidden = !items.length;
}

function show({ translatedText, translatedFileUrl, sentences }, lang) {
  const line = (children) => element("p", children, { lang, dir: "auto" });
  const note = (text) => element("p", [text], { className: "warning" });
  const doubtful = sentences.filter((each) => each.doubtful);
  const changed = sentences.filter((each) => each.added.length || each.removed.length);
  const shown = translatedFileUrl
    ? sentences.slice(0, MOST_SHOWN).map((each) => line([marked(each)]))
    : inLayout(translatedText, sentences);
  $("#translation").replaceChildren(element("div", shown, { lang }));
  Object.assign($("#download"), { href: translatedFileUrl ?? "", hidden: !translatedFileUrl });
  list("#doubts", doubtful, (each) => [
    line([marked(each)]),
    ...(each.warnings.length ? each.warnings.map((text) => note(`Warning: ${text}`)) : [note(`Confidence: ${Math.round(100 * each.confidence)}%`)]),
  ]);
  list("#changes", changed, (each) => [
    line(withSpans(each.draft, each.removed, "del")),
    line(withSpans(each.translation, each.added, "ins")),
  ]);
  const cut = translatedFileUrl && sentences.length > MOST_SHOWN ? ` The first ${MOST_SHOWN} are shown.` : "";
  const count = `${sentences.length} sentence${sentences.length === 1 ? "" : "s"}`;
  $("#status").textContent = `${count}: ${doubtful.length} to check, ${changed.length} changed by context.${cut}`;
}

async function answerOf(response) {
  if (!response.ok) return response.json();
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (!("progress" in message)) return message;
      if (message.progress) $("#progress").value = message.progress;
    }
  }
  throw new Error("The answer broke off.");
}

function setBusy(isBusy) {
  if (document.activeElement === $("#stop")) $("#translate").focus();
  $("#progress").hidden = $("#stop").hidden = !isBusy;
  $("#progress").removeAttribute("value");
  $("#status").textContent = isBusy ? "Translating…" : "";
}

async function translate() {
  const [file] = $("#file").files, body = new FormData(form), limit = form.dataset.maxMegabytes;
  running?.abort();
  const own = (running = new AbortController());
  $("#translation").replaceChildren();
  $("#download").hidden = $("#doubts").hidden = $("#changes").hidden = true;
  $("#error").textContent = "";
  body.delete(file ? "q" : "file");
  if (!body.get("formality")) body.delete("formality");
  body.set("sentences", true);
  body.set("progress", true);
  setBusy(true);
  let answer;
  try {
    if (file?.size > limit * 1e6) answer = { error: `${file.name} is larger than the limit of ${limit} MB.` };
    else if (!file && !body.get("q").trim()) answer = { error: "Paste a text or choose a file first." };
    else answer = await answerOf(await fetch(file ? "translate_file" : "translate", { method: "POST", body, signal: own.signal }));
  } catch {
    answer = { error: own.signal.aborted ? "Stopped." : "The server cannot be reached." };
  }
  if (running !== own) return;
  setBusy(false);
  if (answer.error) $("#error").textContent = answer.error;
  else show(answer, body.get("target"));
}

function fileChanged() {
  const hasFile = $("#file").files.length > 0;
  $("#text").disabled = hasFile;
  $("#remove").hidden = !hasFile;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  translate();
});
$("#text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
$("#stop").addEventListener("click", () => running.abort());
$("#file").addEventListener("change", fileChanged);
$("#remove").addEventListener("click", () => {
  $("#file").value = "";
  fileChanged();
  $("#text").focus();
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", name === "dragover");
    if (name !== "drop") return;
    if (event.dataTransfer.files.length > 1) {
      $("#error").textContent = "Drop one file at a time.";
      return;
    }
    $("#file").files = event.dataTransfer.files;
    fileChanged();
    form.requestSubmit();
  });
}
