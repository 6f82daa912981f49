// The steps of LTI that only a script can take. Each page says which in its data attributes.
"use strict";

const PATIENCE_MS = 3000;

// Gives the value that the LMS holds for us, or null if it does not answer.
function askStorage({ target, origin, state }, subject, more = {}) {
  return new Promise((resolve) => {
    const message = { subject, message_id: `${subject} ${state}`, key: `state-${state}`, ...more };
    window.addEventListener("message", ({ data, origin: sender }) => {
      const isReply = data?.subject === `${subject}.response` && data.message_id === message.message_id;
      if (sender === origin && isReply) resolve(data.error ? null : (data.value ?? more.value ?? null));
    });
    setTimeout(resolve, PATIENCE_MS, null);
    try {
      (target === "_parent" ? parent : parent.frames[target]).postMessage(message, origin);
    } catch {
      resolve(null);
    }
  });
}

const steps = {
  async put(element) {
    element.hidden = true;
    const kept = await askStorage(element.dataset, "lti.put_data", { value: element.dataset.state });
    if (kept) location.replace(element.dataset.next);
    else element.hidden = false;
  },
  async get(form) {
    form.elements.held_state.value = (await askStorage(form.dataset, "lti.get_data")) ?? "";
    form.submit();
  },
  submit(form) {
    form.submit();
  },
  close(button) {
    const close = () => (window.opener ?? parent).postMessage({ subject: button.dataset.subject }, "*");
    button.addEventListener("click", close);
    close();
  },
};

for (const element of document.querySelectorAll("[data-lti]")) steps[element.dataset.lti](element);
