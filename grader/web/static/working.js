// Comforts for the lines of a cell's working, which can also be filled in without them.
"use strict";

(() => {
  const form = document.querySelector("form.cell-lines");
  if (!form) return;
  const boxes = [...form.querySelectorAll("input.box")];

  // A formula shows what the student typed on an earlier line, so they need not scroll back.
  function putIn(box) {
    const line = box.dataset.line;
    const typed = box.value.trim();
    for (const reference of form.querySelectorAll(`.reference[data-line="${line}"]`)) {
      reference.textContent = /^[\d.]*$/.test(typed) ? typed || `#${line}` : `(${typed})`;
      reference.title = `#${line}`;
    }
  }

  // The lines are a draft, which worksheet.js tidies away with its own. Each is kept under its
  // formula, so it does not come back once a changed answer has made it another line.
  const draftName = `draft:${form.dataset.owner}:${form.dataset.sheet}`;
  const formulas = new Map(boxes.map((box) => [box, `${box.name} ${box.labels[0].textContent}`]));

  function withDraft(use) {
    try {
      use(JSON.parse(localStorage.getItem(draftName))?.lines ?? {});
    } catch {
      // A browser may refuse storage, above all in a frame. The form works without it.
    }
  }

  function save(box) {
    withDraft((lines) => {
      lines[formulas.get(box)] = box.value;
      localStorage.setItem(draftName, JSON.stringify({ lines, saved: Date.now() }));
    });
  }

  function restore(lines) {
    for (const box of boxes.filter((each) => !each.value && lines[formulas.get(each)])) {
      box.value = lines[formulas.get(box)];
      box.closest("details").open = true;
    }
  }

  withDraft(restore);
  boxes.forEach(putIn);
  form.addEventListener("input", ({ target }) => {
    putIn(target);
    save(target);
    target.closest("li").classList.remove("wrong");
  });
  form.addEventListener("keydown", (event) => {
    const place = boxes.indexOf(event.target);
    if (event.key !== "Enter" || place < 0 || event.isComposing) return;
    event.preventDefault();
    const next = boxes[place + (event.shiftKey ? -1 : 1)] ?? form.querySelector("button.primary");
    next.closest("details")?.setAttribute("open", "");
    next.focus();
  });
})();
