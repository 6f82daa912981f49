"""Sends a page's form as a browser without JavaScript does."""

from html.parser import HTMLParser

from werkzeug.datastructures import MultiDict


class Form(HTMLParser):
    """What the page's controls hold."""

    def __init__(self, reply):
        super().__init__()
        self.fields, self.invalid, self._open = MultiDict(), set(), None
        self.feed(reply.text.partition("<main")[2].partition("</main>")[0])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if "aria-invalid" in given:
            self.invalid.add(name)
        if tag in ("select", "textarea"):
            self._open = tag, name
        elif tag == "option" and "selected" in given:
            self.fields[self._open[1]] = given["value"]
        elif tag == "input" and name and (given.get("type") != "checkbox" or "checked" in given):
            self.fields.add(name, given.get("value", ""))

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self.fields[self._open[1]] = data

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


def send(visitor, path, reply, changes):
    return visitor.post(path, Form(reply).fields.to_dict(flat=False) | changes)
