// The marking queue from the keyboard. Each control names its key in `aria-keyshortcuts`.
"use strict";

(() => {
  const form = document.querySelector("form.marking");
  if (!form) return;

  const items = [...form.querySelectorAll("input[name=ticked]")];
  const nothing = form.elements.nothing;
  const total = form.querySelector("output");

  function addUp() {
    const ticked = items.filter((item) => item.checked);
    const sum = ticked.reduce((points, item) => points + Number(item.dataset.points), 0);
    const points = Math.min(Math.max(sum, 0), Number(total.dataset.most));
    total.value = ticked.length || nothing.checked ? Number(points.toFixed(2)) : "–";
  }

  form.addEventListener("change", ({ target }) => {
    if (target === nothing) items.forEach((item) => (item.checked = false));
    else if (items.includes(target)) nothing.checked = false;
    addUp();
  });

  function keyOf(event) {
    // By position, since some layouts need Shift for a digit, and an input method hides it.
    return event.code.match(/^(?:Digit|Numpad)(\d)$/)?.[1] ?? event.key;
  }

  document.addEventListener("keydown", (event) => {
    const { target } = event;
    const isCommand = event.ctrlKey || event.metaKey;
    if (event.isComposing || event.altKey) return;
    if (target.matches("textarea")) {
      if (event.key === "Escape") form.focus();
      if (!(isCommand && event.key === "Enter")) return;
    } else if (isCommand || (event.key === "Enter" && target.matches("a, button, summary"))) {
      return;
    }
    const key = CSS.escape(keyOf(event));
    const control = document.querySelector(`[aria-keyshortcuts="${key}" i]`);
    if (!control) return;
    event.preventDefault();
    // A key that is held down must not run on into the next answer.
    if (event.repeat) return;
    if (control.matches("textarea")) control.focus();
    else control.click();
  });

  addUp();
  form.focus({ preventScroll: true });
})();
