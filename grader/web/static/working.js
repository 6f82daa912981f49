// Comforts for the lines of a cell's working, which can also be filled in without them.
"use strict";

(() => {
  const form = document.querySelector("form.lines");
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

  boxes.forEach(putIn);
  form.addEventListener("input", ({ target }) => {
    putIn(target);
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
