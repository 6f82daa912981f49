"""A written question, and short ways to answer and mark it over REST."""

from tests.support.school import ASSIGNMENT, PROBLEM, TEXTBOOK

WHY = {
    "slug": "why",
    "prompt": "Why is $h_2$ zero?",
    "points": 4,
    "rubric": [
        {"slug": "sign", "text": "Notices the negative input", "points": 1},
        {"slug": "cuts", "text": "Names the clipping", "points": 3},
        {"slug": "wrong", "text": "Blames the bias", "points": -2},
    ],
    "model_answer": "ReLU clips whatever is below zero.",
}
KEYS = ("Notices the negative input", "Names the clipping", "ReLU clips whatever")
WITH_WORDS = TEXTBOOK | {"questions": [WHY]}  # 12 points for the numbers, and 4 for the words
WORDS, QUESTIONS = f"{PROBLEM}/words", f"{PROBLEM}/questions"
ANSWERS = f"{ASSIGNMENT}/written-answers"


def write(student, text, expect=200):
    reply = student.patch(WORDS, {"words": {"why": text}}, expect)
    return reply["items"][0] if expect == 200 else reply


def answers_of(staff, username="ada", **query):
    return staff.get(ANSWERS, username=username, **query)["items"]


def mark(staff, *ticked, username="ada", **more):
    """Mark the student's latest words."""
    latest = answers_of(staff, username)[-1]
    return staff.put(f"{ANSWERS}/{latest['id']}/mark", {"ticked": ticked, **more})
