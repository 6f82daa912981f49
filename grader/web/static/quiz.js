// A timed quiz: counts down, and sends each edit to the server until the server has it.
// The server keeps the time, and merges edits by when they were typed (student/autosave.py).
"use strict";

(() => {
  const quiz = document.querySelector(".quiz");
  if (!quiz) return;

  const PAUSE_MS = 700;
  const RETRY_MS = 2000;
  const PATIENCE_MS = 8000;
  const ASK_EVERY_MS = 30000;
  const HURRY_MS = 5000;
  const { source, page } = quiz.dataset;
  const form = document.querySelector("form.answers");
  const fields = [...(form?.querySelectorAll(".step input:not([type=hidden]), .step select, textarea") ?? [])];
  const names = [...new Set(fields.map(({ name }) => name))];
  const valueOf = (name) => form.elements[name].value;
  const isEmpty = (object) => !Object.keys(object).length;

  // Unsent edits, by the address that takes them. They are also kept in the browser's storage, so
  // that any page of the quiz can send them, even after this tab is closed.

  const prefix = `draft:${quiz.dataset.owner}:quiz:`;
  const drafts = new Map();

  function withStorage(use) {
    try {
      use(window.localStorage);
    } catch {
      // A browser may refuse storage, above all in a frame. The edits are then sent from memory.
    }
  }

  function changeDraft(url, change) {
    const draft = drafts.get(url) ?? { edits: {} };
    withStorage((storage) => {
      const stored = JSON.parse(storage.getItem(prefix + url));
      draft.layout ??= stored?.layout;
      for (const [name, edit] of Object.entries(stored?.edits ?? {})) {
        if (edit[1] > (draft.edits[name]?.[1] ?? 0)) draft.edits[name] = edit;
      }
    });
    change?.(draft);
    if (isEmpty(draft.edits)) drafts.delete(url);
    else drafts.set(url, draft);
    withStorage((storage) => {
      if (drafts.has(url)) storage.setItem(prefix + url, JSON.stringify({ ...draft, saved: Date.now() }));
      else storage.removeItem(prefix + url);
    });
  }

  function loadDrafts() {
    withStorage((storage) => {
      const ours = Object.keys(storage).filter((key) => key.startsWith(`${prefix}${quiz.dataset.quiz}/`));
      ours.forEach((key) => changeDraft(key.slice(prefix.length)));
    });
  }

  loadDrafts();
  if (!quiz.matches(".running")) {
    const lost = Object.entries(drafts.get(source)?.edits ?? {});
    quiz.querySelector(".too-late").hidden = !lost.length;
    const told = ([name, [text]]) => [form.elements[name]?.ariaLabel, text].filter(Boolean).join(": ");
    quiz.querySelector("bdi").textContent = lost.map(told).join("; ");
    return;
  }

  // The time. This computer's clock may be wrong, so only its difference from the server's is used.

  const [load] = performance.getEntriesByType("navigation");
  let offset = Number(quiz.dataset.now) - (Date.now() - performance.now() + (load?.responseStart ?? 0));
  let ends = Number(quiz.dataset.ends);
  let isOver = false;
  const serverTime = () => Math.round(Date.now() + offset);
  const timeLeft = () => ends - serverTime();
  const open = fields.filter((field) => !field.readOnly && !field.disabled);

  function say(selector, text) {
    const line = quiz.querySelector(selector);
    if (line.textContent !== text) line.textContent = text;
  }

  function tick() {
    const seconds = Math.max(0, Math.ceil(timeLeft() / 1000));
    const two = (number) => String(Math.floor(number)).padStart(2, "0");
    const hours = seconds >= 3600 ? `${Math.floor(seconds / 3600)}:` : "";
    say("[role=timer]", `${hours}${two((seconds / 60) % 60)}:${two(seconds % 60)}`);
    const warnings = quiz.querySelector(".time-warning").dataset;
    say(".time-warning", warnings[[0, 60, 300].find((limit) => seconds <= limit)] ?? "");
    quiz.classList.toggle("ending", seconds <= 60);
    if (isOver === (seconds === 0)) return;
    isOver = !isOver;
    open.forEach((field) => (field.disabled = isOver));
    // The server may know of extra time, so it is asked before the page is left.
    if (isOver) syncIn(0);
  }

  // Edits

  const known = Object.fromEntries(names.map((name) => [name, valueOf(name)]));
  let latest = 0;

  function noteEdits() {
    const changed = names.filter((name) => valueOf(name) !== known[name]);
    if (!changed.length) return;
    latest = Math.max(latest + 1, serverTime());
    changeDraft(source, (draft) => {
      draft.layout = [...new FormData(form)].filter(([name]) => /^(numbers|choices):/.test(name));
      for (const name of changed) draft.edits[name] = [(known[name] = valueOf(name)), latest];
    });
    showState();
    syncIn(timeLeft() < HURRY_MS ? 0 : PAUSE_MS);
  }

  // What is typed here and not yet sent stays. Every other box follows the server.
  function show(texts) {
    const unsent = drafts.get(source)?.edits ?? {};
    for (const field of open) {
      const text = unsent[field.name]?.[0] ?? texts[field.name] ?? known[field.name];
      if (text === known[field.name]) continue;
      if (field.type === "radio") field.checked = field.value === text;
      else field.value = text;
      field.closest(".step")?.classList.add("edited");
    }
    for (const name of names) known[name] = valueOf(name);
    const shown = { ...JSON.parse(form.elements.shown.value), ...texts };
    form.elements.shown.value = JSON.stringify(shown);
  }

  function showState() {
    const { saving, saved } = quiz.querySelector(".save-state").dataset;
    say(".save-state", drafts.size ? saving : saved);
  }

  // Sending

  let timer;
  let nextSync = Infinity;
  let isBusy = false;

  // A later call never puts a sync off, so steady typing is saved too.
  function syncIn(delay) {
    if (performance.now() + delay >= nextSync) return;
    nextSync = performance.now() + delay;
    clearTimeout(timer);
    timer = setTimeout(sync, delay);
  }

  async function ask(url, options) {
    const headers = { Accept: "application/json" };
    const reply = await fetch(url, { headers, redirect: "error", signal: AbortSignal.timeout?.(PATIENCE_MS), ...options });
    const body = await reply.json();
    if (!reply.ok) return { status: reply.status, cause: Object.values(body.errors ?? {})[0] ?? body.detail };
    offset = body.now - Date.now();
    ends = body.ends;
    latest = Math.max(latest, body.latest ?? 0);
    return body;
  }

  async function send(url, { keepalive } = {}) {
    const { layout = [], edits } = structuredClone(drafts.get(url));
    const token = document.querySelector("[name=csrf_token]").value;
    const body = new URLSearchParams([...layout, ["edits", JSON.stringify(edits)], ["csrf_token", token]]);
    const reply = await ask(url, { method: "POST", body, keepalive });
    // With no attempt left, numbers will never be taken, and must not hold up the words.
    const isSettled = (name) => !reply.status || (reply.status === 409 && !name.startsWith("words."));
    changeDraft(url, (draft) => {
      for (const name of Object.keys(edits).filter(isSettled)) {
        if (draft.edits[name]?.[1] <= edits[name][1]) delete draft.edits[name];
      }
    });
    return reply;
  }

  // Gives what keeps the edits from being saved, if anything does.
  async function exchange() {
    const faults = quiz.querySelector(".save-fault").dataset;
    const replies = new Map();
    loadDrafts();
    try {
      for (const url of [...drafts.keys()]) replies.set(url, await send(url));
      const own = replies.get(source)?.now ? replies.get(source) : await ask(source);
      if (own.texts) show(own.texts);
      if (own.now >= own.ends) leave();
      const refusal = [...replies.values(), own].find(({ status }) => status);
      if (!refusal) return "";
      if (refusal.status === 401) return faults.signedOut;
      return refusal.status < 429 ? refusal.cause : faults.offline;
    } catch {
      return drafts.size ? faults.offline : "";
    }
  }

  async function sync() {
    nextSync = Infinity;
    if (isBusy) return;
    isBusy = true;
    const fault = await exchange();
    isBusy = false;
    say(".save-fault", fault);
    showState();
    const pause = timeLeft() < HURRY_MS ? 0 : PAUSE_MS;
    syncIn(fault || isOver ? RETRY_MS : drafts.size ? pause : ASK_EVERY_MS);
  }

  function leave() {
    window.removeEventListener("beforeunload", warnOfLoss);
    window.location.replace(page);
  }

  function warnOfLoss(event) {
    if (drafts.size && quiz.querySelector(".save-fault").textContent) event.preventDefault();
  }

  // A request with `keepalive` outlives its tab.
  function sendBeforeLeaving() {
    if (drafts.has(source)) send(source, { keepalive: true }).catch(() => {});
  }

  quiz.querySelector(".fixed-time").hidden = true;
  quiz.querySelector(".countdown").hidden = false;
  tick();
  setInterval(tick, 250);
  if (form) show({});
  syncIn(0);
  for (const type of ["input", "change", "filled"]) form?.addEventListener(type, noteEdits);
  for (const type of ["online", "focus", "pageshow"]) window.addEventListener(type, () => syncIn(0));
  window.addEventListener("beforeunload", warnOfLoss);
  window.addEventListener("pagehide", sendBeforeLeaving);
  document.addEventListener("visibilitychange", () => (document.hidden ? sendBeforeLeaving() : syncIn(0)));
  document.querySelector("form.hand-in")?.addEventListener("submit", (event) => {
    loadDrafts();
    if (!drafts.size) return;
    // Nothing is handed in while something typed is still on its way.
    event.preventDefault();
    event.stopPropagation();
    showState();
    syncIn(0);
  });
})();
