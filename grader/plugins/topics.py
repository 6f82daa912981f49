"""The catalogue's topics, in the order in which a first course teaches them."""

from grader.errors import Message

TOPICS = {
    "networks": Message("Neurons and layers"),
    "learning": Message("Loss and learning"),
    "images": Message("Images"),
    "sequences": Message("Sequences"),
    "transformer-parts": Message("The parts of a Transformer"),
    "language-models": Message("Language models"),
    "other": Message("More exercises"),
}
# The heading under which a course finds the exercises that it wrote.
OWN_TOPIC = "this-course"


def topic_title(topic: str) -> Message | str:
    """A plugin may name a topic of its own."""
    return Message("This course's own") if topic == OWN_TOPIC else TOPICS.get(topic, topic)


def topic_place(topic: str) -> int:
    return list(TOPICS).index(topic) if topic in TOPICS else len(TOPICS)
