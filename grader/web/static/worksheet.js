// Comforts for the worksheet's form, which also works without them.
"use strict";

(() => {
  const form = document.querySelector("form.answers");
  if (!form) return;

  const PAUSE_MS = 350;
  const DRAFT_LIFE_MS = 30 * 24 * 3600 * 1000;
  const DRAFTS = "draft:";
  const steps = [...form.querySelectorAll(".step")];
  const fields = [...form.querySelectorAll(".step input:not([type=hidden]), .step select")];
  const submitButton = form.querySelector("button[type=submit]");
  const isLocked = "locked" in form.dataset;
  const keepsDrafts = !("timed" in form.dataset); // A timed quiz saves to the server instead.
  const boxesOf = (step) => [...step.querySelectorAll("input.box")];
  const stepOf = (field) => field.closest(".step");
  const isBox = (target) => target.matches("input.box");
  const textsOf = (step) => boxesOf(step).map((box) => box.value);

  function isFirstOfSeveral(field) {
    const own = boxesOf(stepOf(field));
    return field === own[0] && own.length > 1;
  }

  // Reading: the server's own reader says how it understands a step, and marks nothing.
  // Plain numbers can be read in only one way, so they are written out here, with no request.

  const timers = new Map();
  const latest = new Map();

  // A box as the server would write it, or null if only the server can say. The server rounds to
  // 12 digits, and writes a number with more than 9 decimals in other ways.
  function plainCell(text) {
    if (text === "") return "_";
    const match = /^([-−]?)(?=\.?\d)(0|[1-9]\d*)?(?:\.(\d{0,9}))?$/.exec(text);
    if (!match) return null;
    const [, minus, whole = "0", decimals = ""] = match;
    if (whole.length + decimals.length > 12) return null;
    const size = `${whole}.${decimals}`.replace(/\.?0*$/, "");
    return minus && size !== "0" ? `−${size}` : size;
  }

  function plainReading(step, boxes) {
    const cells = boxes.map(plainCell);
    if (cells.includes(null)) return null;
    const list = (items) => `[${items.join(", ")}]`;
    const [height, width] = step.dataset.shape.split(",").map(Number);
    const row = (_, place) => list(cells.slice(place * width, (place + 1) * width));
    const values = cells.length === 1 ? cells[0] : list(width ? Array.from({ length: height }, row) : cells);
    return { words: form.dataset.readAs.replace("{}", values) };
  }

  async function ask(step, boxes) {
    const body = new URLSearchParams({ step: step.dataset.name, shape: step.dataset.shape });
    body.append("formula", step.dataset.formula);
    body.append("csrf_token", form.elements.csrf_token.value);
    body.append("older", step.querySelector("input.older")?.value ?? "");
    boxes.forEach((text) => body.append("box", text));
    try {
      const reply = await fetch(form.dataset.reader, { method: "POST", body, redirect: "error" });
      return reply.ok ? await reply.json() : null;
    } catch {
      return null; // Offline or signed out: submitting will say so.
    }
  }

  function tell(step, reading) {
    const line = step.querySelector(".reading");
    line.textContent = reading?.words ?? "";
    line.classList.toggle("unreadable", Boolean(reading?.unreadable));
  }

  // Gives the reading, unless the step has been changed in the meantime.
  async function read(step, { spread, sent = textsOf(step) }) {
    clearTimeout(timers.get(step));
    const shown = String(textsOf(step));
    const turn = Symbol();
    latest.set(step, turn);
    const reading = sent.join("").trim() ? (plainReading(step, sent) ?? (await ask(step, sent))) : null;
    if (latest.get(step) !== turn || shown !== String(textsOf(step))) return null;
    if (spread && reading?.cells) fill(step, reading.cells);
    tell(step, reading);
    return reading;
  }

  function fill(step, cells) {
    const boxes = boxesOf(step);
    boxes.forEach((box, place) => (box.value = cells[place]));
    edited(boxes);
    form.dispatchEvent(new Event("filled"));
    // What is typed next then replaces the focused cell, and is not added to its end.
    if (boxes.slice(1).includes(document.activeElement)) document.activeElement.select();
  }

  async function paste(event) {
    const box = event.target;
    const text = event.clipboardData.getData("text").trim();
    if (!isBox(box) || !isFirstOfSeveral(box) || !/[\s,;，；、]/.test(text)) return;
    // A box would lose the line breaks, so the reader gets the clipboard's own text.
    event.preventDefault();
    const step = stepOf(box);
    box.setRangeText(text.replace(/\s+/g, " "), box.selectionStart, box.selectionEnd, "end");
    typedIn(box);
    const reading = await read(step, { spread: true, sent: [text, ...textsOf(step).slice(1)] });
    if (reading && !reading.cells) read(step, { spread: false });
  }

  function typedIn(field) {
    const step = stepOf(field);
    edited([field]);
    // The server lets a whole step in the first box replace only what was there before it.
    if (isFirstOfSeveral(field)) {
      step.querySelector("input.older").value = textsOf(step).slice(1).join("|");
    }
  }

  // A mark is about what was submitted, so it fades once its step is changed.
  function edited(changed) {
    changed.forEach((field) => stepOf(field).classList.add("edited"));
    if (keepsDrafts) withStorage((storage) => saveDraft(storage, changed));
  }

  // Drafts: one for each person and worksheet. Another person's are removed, never shown.
  //
  // Tabs and pages in the history share a draft, so each changes only the fields typed in it.
  // `unsent` names those fields, each with the key of the last form that carried it, if any.
  // A field leaves only when the server says that it accepted that form. `values` also holds
  // the rest of the sheet as of `attempt`, for a page that shows an older attempt or none.

  const ownDrafts = `${DRAFTS}${form.dataset.owner}:`;
  const draftName = ownDrafts + form.dataset.sheet;
  const draftNote = form.querySelector(".draft-note");
  const attempt = Number(form.dataset.attempt);
  const valueOf = (name) => form.elements[name]?.value;

  function withStorage(use) {
    if (!form.dataset.sheet) return; // Staff who enter a paper keep no draft.
    try {
      use(window.localStorage);
    } catch {
      // A browser may refuse storage, above all in a frame. The form works without it.
    }
  }

  function loadDraft(storage) {
    return JSON.parse(storage.getItem(draftName)) ?? { attempt, values: {}, unsent: {} };
  }

  function storeDraft(storage, draft) {
    if (Object.keys(draft.unsent).length) storage.setItem(draftName, JSON.stringify(draft));
    else storage.removeItem(draftName);
  }

  function saveDraft(storage, changed) {
    const draft = loadDraft(storage);
    const rest = attempt < draft.attempt ? [] : fields.filter(({ name }) => !(name in draft.unsent));
    for (const { name } of [...rest, ...changed]) draft.values[name] = valueOf(name);
    for (const { name } of changed) draft.unsent[name] = null;
    storeDraft(storage, { ...draft, attempt: Math.max(attempt, draft.attempt), saved: Date.now() });
  }

  function noteSending(storage) {
    const draft = loadDraft(storage);
    for (const name of Object.keys(draft.unsent)) {
      if (draft.values[name] === valueOf(name)) draft.unsent[name] = form.elements.key.value;
    }
    storeDraft(storage, draft);
  }

  function forgetAccepted(storage) {
    const draft = loadDraft(storage);
    for (const [name, key] of Object.entries(draft.unsent)) {
      if (key === form.dataset.accepted) delete draft.unsent[name];
    }
    storeDraft(storage, draft);
  }

  function tidyDrafts(storage) {
    for (const name of Object.keys(storage).filter((key) => key.startsWith(DRAFTS))) {
      const isOld = () => Date.now() - JSON.parse(storage.getItem(name)).saved > DRAFT_LIFE_MS;
      if (!name.startsWith(ownDrafts) || isOld()) storage.removeItem(name);
    }
  }

  function restoreDraft(storage) {
    if (!keepsDrafts) return;
    const draft = loadDraft(storage);
    const isBehind = attempt < draft.attempt && !("returned" in form.dataset);
    const isNewer = (name) => name in draft.unsent || (isBehind && name in draft.values);
    const changed = fields.filter(({ name }) => isNewer(name) && valueOf(name) !== draft.values[name]);
    for (const field of changed) {
      if (field.type === "radio") field.checked = field.value === draft.values[field.name];
      else field.value = draft.values[field.name];
      draftNote.hidden = false;
    }
    for (const step of new Set(changed.map(stepOf))) {
      step.classList.add("edited");
      if (boxesOf(step).length) read(step, { spread: false });
    }
  }

  function discardDraft({ target }) {
    if (!window.confirm(target.dataset.question)) return;
    withStorage((storage) => storage.removeItem(draftName));
    form.reset();
    latest.clear();
    for (const step of steps.filter((each) => each.matches(".edited"))) {
      step.classList.remove("edited");
      tell(step, null);
    }
    draftNote.hidden = true;
  }

  // The deadline may pass while the page lies open. The server says how long there is to go,
  // since this computer's clock may be wrong. A timer would stop while the computer sleeps.
  function watchDeadline(warning) {
    const due = Date.now() + Number(warning.dataset.seconds) * 1000;
    const watch = setInterval(() => {
      if (Date.now() < due) return;
      warning.hidden = false;
      clearInterval(watch);
    }, 500);
  }

  // Keyboard: arrows move as on the matrix, and Enter goes on, so that it never spends an attempt.

  function neighbour(box, key) {
    const step = stepOf(box);
    const own = boxesOf(step);
    const all = boxesOf(form);
    const columns = Number(step.dataset.columns);
    const place = own.indexOf(box);
    const beside = (from, offset) => all[all.indexOf(from) + offset];
    const caret = box.selectionStart === box.selectionEnd ? box.selectionStart : null;
    const isWhollySelected = box.selectionEnd - box.selectionStart === box.value.length;
    switch (key) {
      case "ArrowDown":
        return own[place + columns] ?? beside(own.at(-1), 1);
      case "ArrowUp":
        return own[place - columns] ?? beside(own[0], -1);
      case "ArrowRight":
        return caret === box.value.length || isWhollySelected ? beside(box, 1) : null;
      case "ArrowLeft":
        return caret === 0 ? beside(box, -1) : null;
    }
  }

  function afterEnter(field, backwards) {
    const from = fields.indexOf(field);
    const ahead = backwards ? fields.slice(0, from).reverse() : fields.slice(from + 1);
    // The options of one choice share a name, and are one stop.
    return ahead.find((other) => other.name !== field.name) ?? (backwards ? null : submitButton);
  }

  // An opening bracket, a separator other than a decimal comma, or two values side by side.
  const looksWhole = (text) =>
    /^\[|;|、|,\D|,.*,|[\d)%]\s+[-−+]?[\d.(]/.test(text.normalize("NFKC").trim());

  // A whole step in the first box is followed by the next step. Typing does not wait for the
  // reader, so the focus moves on a guess, and is put right if nothing has been typed since.
  async function leaveFirstBox(box) {
    const step = stepOf(box);
    const next = (isWhole) => afterEnter(isWhole ? boxesOf(step).at(-1) : box, false);
    const guessed = next(looksWhole(box.value));
    let isUntouched = true;
    form.addEventListener("input", () => (isUntouched = false), { once: true });
    goTo(guessed);
    const reading = await read(step, { spread: true });
    if (!reading || reading.unreadable || !isUntouched) return;
    if (document.activeElement === guessed) goTo(next(Boolean(reading.cells)));
  }

  function goTo(field) {
    field?.focus();
    if (field && isBox(field)) field.select();
  }

  function move(event) {
    const { target, key } = event;
    if (!fields.includes(target) || event.isComposing) return;
    const isCommand = event.ctrlKey || event.metaKey;
    const goesOn = key === "Enter" || (key === "Tab" && looksWhole(target.value));
    if (goesOn && isFirstOfSeveral(target) && !isCommand && !event.shiftKey && !isLocked) {
      event.preventDefault();
      leaveFirstBox(target);
    } else if (key === "Enter") {
      event.preventDefault();
      if (isCommand) submitButton?.click();
      else goTo(afterEnter(target, event.shiftKey));
    } else if (isBox(target) && !isCommand && !event.shiftKey && !event.altKey) {
      const next = neighbour(target, key);
      if (next) event.preventDefault();
      goTo(next);
    }
  }

  // Phones: the number pad has no minus sign on some, so a row of keys follows the focus.

  function offerKeys() {
    const keys = form.querySelector(".keys");
    let box;
    boxesOf(form).forEach((each) => (each.inputMode = "decimal"));
    form.addEventListener("focusin", ({ target }) => {
      if (!isBox(target)) return;
      box = target;
      stepOf(box).querySelector(".reading").before(keys);
      keys.hidden = false;
    });
    keys.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the keyboard up
    keys.addEventListener("click", ({ target }) => {
      const key = target.dataset.key;
      if (!key) return;
      if (key === "letters") {
        const mode = box.inputMode === "text" ? "decimal" : "text";
        boxesOf(form).forEach((each) => (each.inputMode = mode));
        box.blur();
      } else {
        box.setRangeText(key, box.selectionStart, box.selectionEnd, "end");
        box.dispatchEvent(new Event("input", { bubbles: true }));
      }
      box.focus();
    });
  }

  // Beside a long form the problem stays in view: its foot, with the numbers, if it is too tall.
  function pinProblem() {
    const problem = document.querySelector(".worksheet > .problem");
    if (!problem) return;
    const pin = () => {
      const isBeside = problem.offsetLeft !== form.offsetLeft;
      problem.classList.toggle("pinned", isBeside);
      problem.style.top = `${Math.min(16, window.innerHeight - problem.offsetHeight - 16)}px`;
    };
    new ResizeObserver(pin).observe(problem);
    window.addEventListener("resize", pin);
  }

  // A box lights up the given numbers and earlier boxes that it is worked out from.
  function showSources({ type, target }) {
    const sources = new Set(type === "focusin" ? JSON.parse(target.dataset.from ?? "[]") : []);
    for (const cell of document.querySelectorAll("[data-cell], input.box")) {
      cell.classList.toggle("source", sources.has(cell.dataset.cell ?? cell.name));
    }
  }

  pinProblem();
  form.addEventListener("focusin", showSources);
  form.addEventListener("focusout", showSources);
  form.addEventListener("keydown", move);
  form.addEventListener("input", ({ target }) => {
    const step = stepOf(target);
    if (!step) return;
    typedIn(target);
    if (!isBox(target)) return;
    clearTimeout(timers.get(step));
    // A sign or a point alone is the start of a number, and is read only if the box is left so.
    if (/^[-−]?\.?$/.test(target.value) && target.value) tell(step, null);
    else timers.set(step, setTimeout(read, PAUSE_MS, step, { spread: false }));
  });
  form.addEventListener("change", ({ target }) => {
    if (isBox(target)) read(stepOf(target), { spread: true });
  });
  form.addEventListener("submit", ({ submitter }) => {
    latest.clear(); // A reading that comes back now must not change what has been sent.
    if (submitter?.name !== "help") withStorage(noteSending);
  });
  draftNote?.querySelector("button").addEventListener("click", discardDraft);
  form.querySelectorAll("[data-seconds]").forEach(watchDeadline);
  if (!isLocked) {
    form.addEventListener("paste", paste);
    if (matchMedia("(pointer: coarse)").matches) offerKeys();
  }
  for (const button of document.querySelectorAll("button.print")) {
    button.hidden = false;
    button.addEventListener("click", () => window.print());
  }
  withStorage(tidyDrafts);
  withStorage(forgetAccepted);
  withStorage(restoreDraft);
  // Back and Forward may bring this page back from memory, without running the script again.
  window.addEventListener("pageshow", ({ persisted }) => persisted && withStorage(restoreDraft));
})();
