// Conveniences for the staff's pages. Each page also works without them.
"use strict";

const POLL_MILLISECONDS = 1500;

for (const picker of document.querySelectorAll("[data-guess-zone]")) {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if ([...picker.options].some((option) => option.value === zone)) picker.value = zone;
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
