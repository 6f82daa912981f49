// Conveniences for the staff's pages. Each page also works without them.
"use strict";

const POLL_MILLISECONDS = 1500;

for (const picker of document.querySelectorAll("[data-guess-zone]")) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...picker.options].some((option) => option.value === zone)) picker.value = zone;
}

// The Numbers box says what students will really get, whatever is typed below it.
for (const problem of document.querySelectorAll(".problem-fields")) {
  const box = problem.querySelector("[data-said]");
  const option = box.querySelector("[value=per-student]");
  const seed = problem.querySelector("[name$='.seed']");
  if (!option) continue;
  const said = JSON.parse(box.dataset.said);
  const drawn = [...problem.querySelectorAll("[data-drawn]")];
  problem.addEventListener("input", ({ target }) => {
    if (target === box && !option.selected) seed.value = "";
    const variant = seed.value.trim();
    const left = drawn.filter((grid) => !isOwn(grid)).map((grid) => grid.dataset.drawn);
    if (variant) option.selected = true;
    if (variant) option.text = said.seed.replace("{seed}", variant);
    else if (left.length === drawn.length) option.text = said.all;
    else option.text = left.length ? said.some.replace("{keys}", left.join(", ")) : said.none;
  });
}

function isOwn(grid) {
  const any = (selector, test) => [...grid.querySelectorAll(selector)].some(test);
  return (
    any(".boxes input, select", (box) => box.value.trim()) ||
    any(".sizes input", (size) => size.value.trim() && size.value.trim() !== size.placeholder) ||
    any("[type=checkbox]", (none) => none.checked)
  );
}

// Enter in a size resizes its grid, and does not save the assignment.
for (const sizes of document.querySelectorAll(".own-value .sizes")) {
  sizes.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    sizes.querySelector("button").click();
  });
}

async function follow(panel) {
  try {
    const reply = await fetch(location.href);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.querySelector("[data-progress]");
    if (reply.ok && !fresh) return location.reload();
    for (const part of fresh ? [".number", "progress"] : []) {
      panel.querySelector(part).replaceWith(fresh.querySelector(part));
    }
  } catch {
    // The server is away for a moment, and the job outlasts that.
  }
  setTimeout(follow, POLL_MILLISECONDS, panel);
}

const panel = document.querySelector("[data-progress]");
if (panel) setTimeout(follow, POLL_MILLISECONDS, panel);
