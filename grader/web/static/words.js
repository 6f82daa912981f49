// Keeps unsaved words in this browser, until the server shows that it has them.
"use strict";

for (const box of document.querySelectorAll("form.answers .question textarea")) {
  const form = box.form;
  const was = form.elements[box.name.replace(/^words\./, "was:")];
  const note = box.closest(".question").querySelector(".unsaved");
  const stored = box.dataset.stored ?? "";
  const drawnWith = was?.value;
  // It is named like the worksheet's own draft, so that it is tidied away by the same rules.
  const name = `draft:${form.dataset.owner}:${form.dataset.sheet}:${box.name}`;
  const isUnsaved = (text) => text.trim() !== stored;

  const withStorage = (use) => {
    try {
      use(window.localStorage);
    } catch {
      // A browser may refuse storage, above all in a frame. The form works without it.
    }
  };

  const show = () => note && (note.hidden = !isUnsaved(box.value));

  const keep = (storage) => {
    const draft = { text: box.value, was: was?.value, saved: Date.now() };
    if (isUnsaved(box.value)) storage.setItem(name, JSON.stringify(draft));
    else storage.removeItem(name);
  };

  const restore = (storage) => {
    const draft = JSON.parse(storage.getItem(name));
    // After a refusal, the page itself has brought back what was typed.
    if (isUnsaved(box.defaultValue) && box.value === box.defaultValue) return keep(storage);
    if (!draft) return;
    if (!isUnsaved(draft.text)) return storage.removeItem(name);
    box.value = draft.text;
    // The server can then tell if other words have been saved since this draft was begun.
    if (was && !("returned" in form.dataset)) was.value = draft.was;
  };

  const refresh = () => {
    withStorage(restore);
    show();
  };

  box.addEventListener("input", () => {
    withStorage(keep);
    show();
  });
  const discard = note?.querySelector("button");
  discard?.removeAttribute("hidden");
  discard?.addEventListener("click", () => {
    if (!window.confirm(discard.dataset.question)) return;
    box.value = box.defaultValue = stored;
    was.value = drawnWith;
    withStorage(keep);
    show();
  });
  // Discarding the draft of the numbers resets the whole form.
  form.addEventListener("reset", () => {
    const text = box.value;
    setTimeout(() => (box.value = text));
  });
  window.addEventListener("pageshow", ({ persisted }) => persisted && refresh());
  refresh();
}
