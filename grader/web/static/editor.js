// The editor: colours the text, previews it as it is typed, and keeps a draft in the browser.
// Without this script, the form still previews, uploads and saves.
"use strict";

const PAUSE_MILLISECONDS = 350;
const RETRY_SECONDS = 5;
const SEEDS = 1_000_000;
const DRAFT_FIELDS = ["text", "pictures", "seen", "slug"];

const form = document.getElementById("editor");
const area = form.elements.text;
const mirror = form.querySelector(".mirror");
const saved = JSON.parse(form.dataset.saved);
const part = (name) => document.getElementById(`editor-${name}`);
const pictures = () => JSON.parse(form.elements.pictures.value);

// Colours and line numbers

const IN_FORMULAS = /(?<comment>#.*)|(?<quoted>"[^"]*"|'[^']*')|(?<call>[\p{L}_][\p{L}\p{N}_]*(?=\())|[\p{L}_][\p{L}\p{N}_]*|(?<figures>\d*\.?\d+(?:e-?\d+)?)/gu;
const IN_WORDS = /(?<title>^#+ .*)|(?<fence>^\s*```.*)|(?<latex>\$+[^$]+\$+)|(?<quoted>\{\{.*?\}\}|!\[.*?\]\(.*?\))/g;

function coloured(line, pattern) {
  const row = document.createElement("div");
  let done = 0;
  for (const match of line.matchAll(pattern)) {
    const span = document.createElement("span");
    span.className = Object.keys(match.groups).find((kind) => match.groups[kind]) ?? "";
    span.textContent = match[0];
    row.append(line.slice(done, match.index), span);
    done = match.index + match[0].length;
  }
  row.append(line.slice(done));
  return row;
}

function colour() {
  const rows = document.createDocumentFragment();
  let inBlock = false;
  for (const line of area.value.split("\n")) {
    const isFence = line.trimStart().startsWith("```");
    const row = coloured(line, inBlock && !isFence ? IN_FORMULAS : IN_WORDS);
    const wasInBlock = inBlock;
    if (isFence) inBlock = /```\s*network/.test(line);
    row.classList.toggle("formula", inBlock || wasInBlock);
    rows.append(row);
  }
  rows.children[part("findings").dataset.line - 1]?.classList.add("at-fault");
  mirror.replaceChildren(rows);
}

function goToLine(number) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
  area.focus({ preventScroll: true });
  area.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
  mirror.children[number - 1]?.scrollIntoView({ block: "nearest" });
}

// The draft. A tab has a copy of its own, so two tabs on one exercise keep their texts apart.

const keyOf = (address) => `exercise:${form.dataset.owner}:${address}`;
const draftKey = keyOf(form.getAttribute("action"));

function stores() {
  try {
    return [sessionStorage, localStorage];
  } catch {
    return []; // A frame in an LMS may have no storage.
  }
}

function current() {
  const fields = DRAFT_FIELDS.filter((name) => form.elements[name]);
  return Object.fromEntries(fields.map((name) => [name, form.elements[name].value]));
}

function isSame(draft, text, named) {
  const listed = (digests) => JSON.stringify(Object.entries(digests).sort());
  return draft.text === text && listed(JSON.parse(draft.pictures)) === listed(named);
}

const isSaved = (draft) => saved !== null && isSame(draft, saved.text.replace(/\r\n?/g, "\n"), saved.pictures);
let isKept = true;

function keep() {
  const draft = current();
  part("other-draft").hidden = true;
  try {
    for (const store of stores()) {
      if (isSaved(draft)) store.removeItem(draftKey);
      else store.setItem(draftKey, JSON.stringify(draft));
    }
    isKept = stores().length > 0 || isSaved(draft);
  } catch {
    isKept = false; // The storage is full.
  }
}

function forgetWhatIsSaved() {
  for (const store of stores()) {
    for (const key of Object.keys(store)) {
      const isOurs = key === draftKey || key.startsWith(keyOf(form.dataset.new));
      if (isOurs && isSaved(JSON.parse(store.getItem(key)))) store.removeItem(key);
    }
  }
}

function put(draft) {
  for (const [name, value] of Object.entries(draft)) form.elements[name].value = value;
}

function restore() {
  const brought = current();
  const draft = stores().map((store) => JSON.parse(store.getItem(draftKey))).find(Boolean);
  const differs = draft && !isSame(draft, brought.text, pictures());
  const open = () => {
    put(draft);
    part("other-draft").hidden = true;
    part("restored").hidden = false;
  };
  part("other-draft").querySelector("button").addEventListener("click", () => {
    open();
    changed();
  });
  part("restored").querySelector("button").addEventListener("click", () => {
    // As a change that Undo takes back.
    area.select();
    type(brought.text);
    put(brought);
    changed();
    for (const store of stores()) store.removeItem(draftKey);
    part("restored").hidden = true;
  });
  if (!("brought" in form.dataset)) {
    if (differs) open();
    return;
  }
  // The text came from a form, a file or an older version. A reload should bring the draft.
  history.replaceState(null, "", form.action);
  if (differs) part("other-draft").hidden = false;
  else if (form.dataset.brought === "POST") keep();
}

// The preview. One request is under way at a time, and the last text always gets its turn.

let variant = "";
let timer = 0;
let isBusy = false;
let isWanted = false;

function post(address, body) {
  body.set("csrf_token", form.elements.csrf_token.value);
  return fetch(address, { method: "POST", body, headers: { Accept: "application/json" } });
}

async function causeOf(reply) {
  const problem = await reply?.json().catch(() => null);
  return Object.values(problem?.errors ?? {})[0] ?? problem?.detail ?? form.dataset.away;
}

async function preview() {
  isWanted = isBusy;
  if (isBusy) return;
  isBusy = true;
  const fields = { ...current(), exercise: form.elements.exercise.value, variant };
  const reply = await post(form.dataset.preview, new URLSearchParams(fields)).catch(() => null);
  const html = reply?.ok && (await reply.text().catch(() => ""));
  if (html) {
    show(new DOMParser().parseFromString(html, "text/html"));
  } else {
    tell(await causeOf(reply));
    if (!reply || reply.status === 429 || reply.status > 500) {
      previewIn(1000 * (reply?.headers.get("Retry-After") ?? RETRY_SECONDS));
    }
  }
  isBusy = false;
  if (isWanted) preview();
}

function previewIn(milliseconds) {
  clearTimeout(timer);
  timer = setTimeout(preview, milliseconds);
}

function show(page) {
  const wasOpen = [...part("panels").querySelectorAll("details")].map((each) => each.open);
  for (const fresh of [...page.body.children]) {
    const old = document.getElementById(fresh.id);
    // An unchanged part stays, so that a screen reader does not announce it again.
    if (!old.isEqualNode(fresh)) old.replaceWith(fresh);
  }
  const details = part("panels").querySelectorAll("details");
  if (details.length === wasOpen.length) details.forEach((each, place) => (each.open = wasOpen[place]));
  part("draw").hidden = !("varies" in part("findings").dataset);
  part("defaults").hidden = variant === "";
  colour();
}

function tell(cause) {
  const notice = Object.assign(document.createElement("p"), { className: "notice danger", textContent: cause });
  part("findings").replaceChildren(notice);
}

function previewNumbers(chosen) {
  variant = chosen;
  previewIn(0);
}

// Pictures

function type(text) {
  area.focus();
  // Unlike setting the value, this can be undone.
  if (!document.execCommand("insertText", false, text)) area.setRangeText(text);
}

function setPictures(named) {
  form.elements.pictures.value = JSON.stringify(named);
  changed();
}

// Below the caret's line if that is in the statement, and else just above the formulas.
function mention(name) {
  if (["(", "/"].some((before) => area.value.includes(`${before}${name})`))) return;
  const block = area.value.search(/^\s*```\s*network/m);
  const statementEnd = block < 0 ? area.value.length : block;
  const lineEnd = area.value.indexOf("\n", area.selectionEnd);
  const place = lineEnd > area.value.indexOf("\n") ? Math.min(lineEnd, statementEnd) : statementEnd;
  const description = form.dataset.description;
  area.setSelectionRange(place, place);
  type(`\n![${description}](${name})\n`);
  area.setSelectionRange(place + 3, place + 3 + description.length);
}

// Every pasted picture is called image.png, and must not replace the one before.
function unusedName(name) {
  let candidate = name;
  for (let number = 2; candidate in pictures(); number++) candidate = name.replace(/(\.\w+)?$/, `-${number}$1`);
  return candidate;
}

async function upload(files, nameOf = (name) => name) {
  const fault = part("upload-fault");
  fault.hidden = true;
  for (const file of files) {
    const body = new FormData();
    body.set("files", file, nameOf(file.name));
    const reply = await post(form.dataset.upload, body).catch(() => null);
    if (reply?.ok) {
      const added = (await reply.json()).pictures;
      Object.keys(added).forEach(mention);
      setPictures({ ...pictures(), ...added });
    } else {
      fault.textContent = await causeOf(reply);
      fault.hidden = false;
    }
  }
}

// Saving loads the page anew, and the author goes on from where they were.

const placeKey = keyOf("place");

function keepPlace() {
  const scrolls = [mirror.parentElement.scrollTop, document.querySelector(".sheet").scrollTop];
  const panel = document.querySelector("[name=panel]:checked").value;
  try {
    stores()[0]?.setItem(placeKey, JSON.stringify({ caret: area.selectionEnd, scrolls, panel }));
  } catch {
    // The storage is full, which must not stop the save.
  }
}

async function returnToPlace(previewed) {
  const place = JSON.parse(stores()[0]?.getItem(placeKey) ?? null);
  if (!place) return;
  stores()[0].removeItem(placeKey);
  area.setSelectionRange(place.caret, place.caret);
  area.focus({ preventScroll: true });
  mirror.parentElement.scrollTop = place.scrolls[0];
  document.querySelector(`[name=panel][value=${place.panel}]`).checked = true;
  await previewed;
  document.querySelector(".sheet").scrollTop = place.scrolls[1];
}

// Wiring

function refresh() {
  part("unsaved").hidden = isSaved(current());
  colour();
}

function changed() {
  keep();
  refresh();
  previewIn(PAUSE_MILLISECONDS);
}

function letEdit() {
  form.elements.preview.hidden = true;
  forgetWhatIsSaved();
  restore();
  area.addEventListener("input", changed);
  form.elements.slug?.addEventListener("input", keep);
  form.elements.files.addEventListener("change", (event) => {
    upload([...event.target.files]);
    event.target.value = "";
  });
  for (const [kind, holder, nameOf] of [["paste", "clipboardData", unusedName], ["drop", "dataTransfer"]]) {
    area.addEventListener(kind, (event) => {
      // A word processor puts a picture of the copied text beside the text itself.
      const isText = kind === "paste" && event[holder].getData("text/plain");
      if (isText || event[holder].files.length === 0) return;
      event.preventDefault();
      upload([...event[holder].files], nameOf);
    });
  }
  form.addEventListener("submit", (event) => {
    if (event.submitter?.name !== "remove") {
      isKept = true;
      keepPlace();
      return;
    }
    event.preventDefault();
    const { [event.submitter.value]: _, ...others } = pictures();
    setPictures(others);
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit(form.elements.save);
  });
  window.addEventListener("beforeunload", (event) => {
    if (!isKept) event.preventDefault();
  });
}

document.querySelector(".findings").addEventListener("click", (event) => {
  if (event.target.matches(".to-line")) goToLine(Number(event.target.dataset.line));
});
part("draw").addEventListener("click", () => previewNumbers(String(Math.floor(Math.random() * SEEDS))));
part("defaults").addEventListener("click", () => previewNumbers(""));

mirror.parentElement.classList.add("mirrored");
area.rows = 1;
if (!area.readOnly) letEdit();
refresh();
returnToPlace(preview());
