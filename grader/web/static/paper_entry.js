// Lets staff go through a pile of papers without the mouse. worksheet.js moves between the boxes.
"use strict";

(() => {
  const finder = document.querySelector("#find[autofocus]");
  finder?.select();

  const matches = [...document.querySelectorAll(".matches :is(a, button)")];
  document.querySelector(".matches")?.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    (matches[matches.indexOf(event.target) + step] ?? document.querySelector("#find")).focus();
  });

  const form = document.querySelector("form.entry");
  if (!form) return;

  const FIELD = ":is(input:not([type=hidden]), select)";
  const trouble = form.querySelector(".step.refused, section:has(> .notice)");
  const first = (trouble ?? form).querySelector(FIELD);
  first.focus();
  first.select?.();

  form.addEventListener("keydown", ({ target, key }) => {
    if (target.type !== "radio" || !["Delete", "Backspace"].includes(key)) return;
    for (const option of form.elements[target.name]) option.checked = false;
    target.dispatchEvent(new Event("input", { bubbles: true }));
  });

  let isUnsaved = "returned" in form.dataset;
  form.addEventListener("input", () => (isUnsaved = true));
  form.addEventListener("submit", () => (isUnsaved = false));
  window.addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());
})();
