"""The platform's HTML."""

from flask import render_template_string

_AUTO_POST = """<!doctype html><title>Launching</title>
<form method="post" action="{{ action }}">
{% for name, value in fields.items() %}<input type="hidden" name="{{ name }}" value="{{ value }}">
{% endfor %}</form><script>document.forms[0].submit()</script>"""

# Values are kept apart by the origin that stored them.
STORAGE = """<!doctype html><title>Storage</title><script>
const kept = new Map();
addEventListener("message", ({data, origin, source}) => {
  const {subject, message_id, key, value} = data;
  if (subject !== "lti.put_data" && subject !== "lti.get_data") return;
  const reply = {subject: subject + ".response", message_id, key};
  const slot = origin + " " + key;
  if (!key || !message_id) reply.error = {code: "bad_request"};
  else if (subject === "lti.put_data" && !value) kept.delete(slot);
  else if (subject === "lti.put_data") kept.set(slot, reply.value = value);
  else reply.value = kept.get(slot) ?? null;
  source.postMessage(reply, origin);
});
</script>"""

_FRAMING = """<!doctype html><html lang="en"><title>Course</title>
{% if storage %}
<iframe name="post_message_forwarding" src="{{ storage }}" hidden></iframe>
{% endif %}
<iframe id="tool" name="tool" title="Tool" width="1000" height="800"></iframe><script>
addEventListener("load", () => { document.getElementById("tool").src = {{ url | tojson }}; });
addEventListener("message", ({data}) => {
  if (data.subject === "org.imsglobal.lti.close") document.title = "Closed";
});
</script>"""


def auto_post(action, fields):
    return render_template_string(_AUTO_POST, action=action, fields=fields)


def framing(url, storage):
    return render_template_string(_FRAMING, url=url, storage=storage)
