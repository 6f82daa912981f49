"""How long the editor's preview takes, from the request to the last byte of its reply."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.speed.bench import Bench, Row
from benchmarks.speed.course import SLUG
from benchmarks.speed.visitor import Visitor, hidden_fields
from grader.plugins import STARTER, load_catalogue
from tests.support.authoring import THREE_LAYERS

TARGET = "under 1,000 ms"


def measure(bench: Bench) -> Iterator[Row]:
    bundled = {plugin.id: plugin.text for plugin in load_catalogue() if plugin.text}
    texts = {"the starter": STARTER, "three layers": THREE_LAYERS, **bundled}
    with bench.course(1) as course:
        instructor = course.sign_in(course.instructor)
        form = hidden_fields(instructor.get(f"/teach/{SLUG}/new-exercise"))
        waits = {
            name: [_wait(instructor, form, text, seed) for seed in range(min(bench.rounds, 3))]
            for name, text in texts.items()
        }
    slowest = max(waits, key=lambda name: median(waits[name]))
    for name in dict.fromkeys(("the starter", "three layers", slowest)):
        yield f"{name}, median", f"{median(waits[name]) * 1e3:.0f} ms", TARGET
    longest = max(map(max, waits.values()))
    yield f"the longest wait for any of {len(waits)} exercises", f"{longest * 1e3:.0f} ms", TARGET


def _wait(instructor: Visitor, form: dict[str, str], text: str, seed: int) -> float:
    """Each text is new to the server, as after a keystroke, and its numbers are drawn."""
    fields = form | {"text": text.replace("\n", f" {seed}\n", 1), "variant": str(seed)}
    started = time.perf_counter()
    reply = instructor.post(f"/teach/{SLUG}/exercise-preview", fields)
    waited = time.perf_counter() - started
    assert 'id="solution"' in reply, reply
    return waited
