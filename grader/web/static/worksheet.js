// Comforts for the worksheet's form, which also works without them.
"use strict";

(() => {
  const form = document.querySelector("form.answers");
  if (!form) return;

  const PAUSE_MS = 350;
  const DRAFT_LIFE_MS = 30 * 24 * 3600 * 1000;
  const DRAFTS = "draft:";
  const steps = [...form.querySelectorAll(".step")];
  const fields = [...form.querySelectorAll(".step input, .step select")];
  const submitButton = form.querySelector("button[type=submit]");
  const boxesOf = (step) => [...step.querySelectorAll("input.box")];
  const stepOf = (field) => field.closest(".step");
  const isBox = (target) => target.matches("input.box");

  // Reading: the server's own reader says how it understands a step, and marks nothing.

  const timers = new Map();
  const latest = new Map();

  async function ask(step, boxes) {
    const body = new URLSearchParams({ shape: step.dataset.shape });
    body.append("csrf_token", form.elements.csrf_token.value);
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

  async function read(step, { spread }) {
    clearTimeout(timers.get(step));
    const texts = () => boxesOf(step).map((box) => box.value);
    const sent = texts();
    const turn = Symbol();
    latest.set(step, turn);
    const reading = sent.join("").trim() ? await ask(step, sent) : null;
    if (latest.get(step) !== turn || String(sent) !== String(texts())) return;
    if (spread && reading?.cells) fill(step, reading.cells);
    tell(step, reading);
  }

  function fill(step, cells) {
    boxesOf(step).forEach((box, place) => (box.value = cells[place]));
    edited(step);
  }

  async function paste(event) {
    const box = event.target;
    const text = event.clipboardData.getData("text").trim();
    const boxes = isBox(box) ? boxesOf(stepOf(box)) : [];
    if (box !== boxes[0] || boxes.length < 2 || !/[\s,;，；、]/.test(text)) return;
    // A box would lose the line breaks, so the reader gets the clipboard's own text.
    event.preventDefault();
    const step = stepOf(box);
    box.setRangeText(text.replace(/\s+/g, " "), box.selectionStart, box.selectionEnd, "end");
    edited(step);
    const shown = box.value;
    const reading = await ask(step, [text, ...boxes.slice(1).map(() => "")]);
    if (box.value !== shown) return;
    if (!reading?.cells) return read(step, { spread: false });
    fill(step, reading.cells);
    tell(step, reading);
  }

  // A mark is about what was submitted, so it fades once its step is changed.
  function edited(step) {
    step.classList.add("edited");
    saveDraft();
  }

  // Drafts: one for each person and worksheet. Another person's are removed, never shown.

  const ownDrafts = `${DRAFTS}${form.dataset.owner}:`;
  const draftName = ownDrafts + form.dataset.sheet;
  const attempt = Number(form.dataset.attempt);
  const valueOf = (field) => (field.type === "radio" ? field.checked : field.value);

  function withStorage(use) {
    try {
      use(window.localStorage);
    } catch {
      // A browser may refuse storage, above all in a frame. The form works without it.
    }
  }

  function saveDraft() {
    const draft = { attempt, saved: Date.now(), values: fields.map(valueOf) };
    withStorage((storage) => storage.setItem(draftName, JSON.stringify(draft)));
  }

  function tidyDrafts(storage) {
    for (const name of Object.keys(storage).filter((key) => key.startsWith(DRAFTS))) {
      const isOld = () => Date.now() - JSON.parse(storage.getItem(name)).saved > DRAFT_LIFE_MS;
      if (!name.startsWith(ownDrafts) || isOld()) storage.removeItem(name);
    }
  }

  function restoreDraft(storage) {
    const draft = JSON.parse(storage.getItem(draftName));
    if (!draft || "returned" in form.dataset || "locked" in form.dataset) return;
    if (draft.attempt < attempt) return storage.removeItem(draftName);
    const changed = fields.filter((field, place) => valueOf(field) !== draft.values[place]);
    for (const field of changed) {
      field[field.type === "radio" ? "checked" : "value"] = draft.values[fields.indexOf(field)];
      stepOf(field).classList.add("edited");
    }
    form.querySelector(".draft-note").hidden = changed.length === 0;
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
    const own = boxesOf(stepOf(field));
    const holdsWholeStep = field === own[0] && field.value.startsWith("[");
    const from = fields.indexOf(holdsWholeStep && !backwards ? own.at(-1) : field);
    const ahead = backwards ? fields.slice(0, from).reverse() : fields.slice(from + 1);
    // The options of one choice share a name, and are one stop.
    return ahead.find((other) => other.name !== field.name) ?? (backwards ? null : submitButton);
  }

  function goTo(field) {
    field?.focus();
    if (field && isBox(field)) field.select();
  }

  function move(event) {
    const { target, key } = event;
    if (!fields.includes(target) || event.isComposing) return;
    const isCommand = event.ctrlKey || event.metaKey;
    if (key === "Enter") {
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
    const pin = () => {
      const isBeside = problem.offsetLeft !== form.offsetLeft;
      problem.classList.toggle("pinned", isBeside);
      problem.style.top = `${Math.min(16, window.innerHeight - problem.offsetHeight - 16)}px`;
    };
    new ResizeObserver(pin).observe(problem);
    window.addEventListener("resize", pin);
  }

  pinProblem();
  form.addEventListener("keydown", move);
  form.addEventListener("input", ({ target }) => {
    const step = stepOf(target);
    edited(step);
    if (!isBox(target)) return;
    clearTimeout(timers.get(step));
    timers.set(step, setTimeout(read, PAUSE_MS, step, { spread: false }));
  });
  form.addEventListener("change", ({ target }) => {
    if (isBox(target)) read(stepOf(target), { spread: true });
  });
  if (!("locked" in form.dataset)) {
    form.addEventListener("paste", paste);
    if (matchMedia("(pointer: coarse)").matches) offerKeys();
  }
  for (const button of document.querySelectorAll("button.print")) {
    button.hidden = false;
    button.addEventListener("click", () => window.print());
  }
  withStorage(tidyDrafts);
  withStorage(restoreDraft);
  steps.filter((step) => step.matches(".edited") && boxesOf(step).length).forEach((step) => {
    read(step, { spread: false });
  });
})();
