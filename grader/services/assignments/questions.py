"""Checks a problem's written questions, and shows ready-made ones in the reader's language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from grader.errors import Message
from grader.plugins import Plugin
from grader.sdk.questions import MOST_ITEMS, Question
from grader.services.assignments.model import AssignedProblem
from grader.services.base.checks import (
    LATEX_MACRO,
    range_fault,
    required_text_fault,
    slug_fault,
    text_fault,
    tidied,
)

MAX_QUESTIONS = 10
MAX_PROMPT = 4000
MAX_ITEM = 500
MAX_QUESTION_POINTS = 10_000


def tidied_questions(questions: Sequence[Question]) -> tuple[Question, ...]:
    return tuple(
        replace(
            question,
            prompt=tidied(question.prompt),
            model_answer=tidied(question.model_answer),
            rubric=tuple(replace(i, text=" ".join(i.text.split())) for i in question.rubric),
        )
        for question in questions
    )


def question_settings(questions: Sequence[Question]) -> dict[str, object]:
    """The questions as flat settings, so that a change to one item can be named and merged."""
    settings: dict[str, object] = {"questions": [question.slug for question in questions]}
    for question in questions:
        prefix = f"questions.{question.slug}."
        settings |= {
            f"{prefix}prompt": question.prompt,
            f"{prefix}points": question.points,
            f"{prefix}model_answer": question.model_answer,
            f"{prefix}rubric": [item.slug for item in question.rubric],
        }
        for item in question.rubric:
            settings[f"{prefix}rubric.{item.slug}.text"] = item.text
            settings[f"{prefix}rubric.{item.slug}.points"] = item.points
    return settings


def question_faults(questions: Sequence[Question]) -> dict[str, Message | None]:
    """The faults by field, such as `questions.0.rubric.1.points`."""
    faults: dict[str, Message | None] = {}
    if len(questions) > MAX_QUESTIONS:
        cause = Message("A problem has at most {most} written questions.", most=MAX_QUESTIONS)
        return {"questions": cause}
    if len({question.slug for question in questions}) < len(questions):
        faults["questions"] = Message("Two questions have the same short name.")
    for place, question in enumerate(tidied_questions(questions)):
        faults |= {f"questions.{place}.{name}": fault for name, fault in _faults(question)}
    return faults


def _faults(question: Question) -> Iterator[tuple[str, Message | None]]:
    most, prompt, rubric = MAX_QUESTION_POINTS, question.prompt, question.rubric
    yield "slug", slug_fault(question.slug)
    yield "prompt", required_text_fault(prompt, MAX_PROMPT) or macro_fault(prompt)
    yield "points", range_fault(question.points, 0, most)
    answer = question.model_answer
    yield "model_answer", text_fault(answer, MAX_PROMPT) or macro_fault(answer)
    if not 1 <= len(rubric) <= MOST_ITEMS:
        yield "rubric", Message("A rubric has from 1 to {most} items.", most=MOST_ITEMS)
        return
    if len({item.slug for item in rubric}) < len(rubric):
        yield "rubric", Message("Two items have the same short name.")
    for place, item in enumerate(rubric):
        yield f"rubric.{place}.slug", slug_fault(item.slug)
        text = item.text
        yield f"rubric.{place}.text", required_text_fault(text, MAX_ITEM) or macro_fault(text)
        yield f"rubric.{place}.points", range_fault(item.points, -most, most)


def macro_fault(text: str) -> Message | None:
    if macro := LATEX_MACRO.search(text):
        return Message("A formula cannot use {command}. Write it out in full.", command=macro[0])
    return None


def question_warnings(problem: AssignedProblem, plugin: Plugin | None) -> Iterator[Message]:
    is_practised = problem.own is None or problem.own.in_practice
    files = plugin.statements.values() if plugin and is_practised else ()
    public = {each.model_answer for file in files for each in file.questions}
    for number, question in enumerate(problem.questions, start=1):
        gains = [item.slug for item in question.rubric if item.points > 0]
        if (most := question.points_for(gains)) < round(question.points, 10):
            yield Message(
                "The rubric of written question {number} can give only {most} of its {points} "
                "points.",
                number=number,
                most=f"{most:g}",
                points=f"{question.points:g}",
            )
        if question.model_answer in public:
            yield Message(
                "The model answer to written question {number} is public. Practice hides it only "
                "from a student who can answer it here. For an exam, write your own.",
                number=number,
            )


def in_language(question: Question, plugin: Plugin | None, language: str) -> Question:
    """Translate each text that is still the exercise's own. An instructor's words stay."""
    wanted = {each.slug: each for each in plugin.questions(language)} if plugin else {}
    if plugin is None or question.slug not in wanted:
        return question
    target = _texts(wanted[question.slug])
    translations = {
        text: translated
        for file in plugin.statements.values()
        for source in file.questions
        if source.slug == question.slug and len(_texts(source)) == len(target)
        for text, translated in zip(_texts(source), target, strict=True)
    }
    prompt, answer, *items = (translations.get(text, text) for text in _texts(question))
    rubric = (replace(item, text=text) for item, text in zip(question.rubric, items, strict=True))
    return replace(question, prompt=prompt, model_answer=answer, rubric=tuple(rubric))


def _texts(question: Question) -> list[str]:
    return [question.prompt, question.model_answer, *(item.text for item in question.rubric)]
