"""Sends one student's grade (Assignment and Grade Services)."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import urlsplit

from grader.errors import Message
from grader.lti.advantage import Advantage
from grader.lti.failures import Refused, TryLater, unreadable_reply
from grader.lti.parties import Platform
from grader.lti.replies import Reply
from grader.lti.urls import origin_of
from grader.lti.vocabulary import CANVAS, SCORE_SCOPE

# Moodle refuses a score stamped in the second in which it last wrote that student's grade.
SCORE_SPACING_SECONDS = 1.5

_HEADERS = {"Content-Type": "application/vnd.ims.lis.v1.score+json", "Accept": "*/*"}


@dataclass(frozen=True)
class Score:
    user_id: str
    points: float | None  # None takes the grade away
    maximum: float

    def __post_init__(self) -> None:
        if not (0 < self.maximum < math.inf and 0 <= (self.points or 0) < math.inf):
            raise ValueError(f"{self.points} out of {self.maximum} is not a score.")


def send_score(advantage: Advantage, platform: Platform, line_item_url: str, score: Score) -> None:
    body = _body(score, advantage.clock())
    reply = advantage.call(platform, _scores_url(line_item_url), SCORE_SCOPE, _HEADERS, body)
    _check_delivered(reply, advantage.clock())


def _scores_url(line_item_url: str) -> str:
    if not origin_of(line_item_url):
        return line_item_url  # for the guard to refuse
    parts = urlsplit(line_item_url)  # Moodle's has a query, which must stay
    return parts._replace(path=parts.path.rstrip("/") + "/scores").geturl()


def _body(score: Score, now: datetime) -> dict[str, object]:
    body: dict[str, object] = {
        "userId": score.user_id,
        "timestamp": now.astimezone(UTC).isoformat(timespec="milliseconds"),
        # Else each score spends one of the student's Canvas attempts. Other platforms ignore it.
        CANVAS + "submission": {"new_submission": False},
    }
    if score.points is None:
        return body | {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    return body | {
        "scoreGiven": score.points,
        "scoreMaximum": score.maximum,
        "activityProgress": "Completed",
        "gradingProgress": "FullyGraded",  # anything else erases or hides the grade
    }


def _check_delivered(reply: Reply, now: datetime) -> None:
    # Canvas and Open edX say with a 400 what Moodle says with a 409.
    if reply.status == 409 or (reply.status == 400 and b"timestamp" in reply.body.lower()):
        message = Message("The LMS holds a grade with a later time. This one will be sent again.")
        raise TryLater("conflict", message, SCORE_SPACING_SECONDS)
    if reply.status in (400, 412, 422):
        message = Message(
            "The LMS refused the grade ({detail}). Check that this person is a student "
            "in the course and that the assignment is published, then resend.",
            detail=reply.detail,
        )
        raise Refused("score_rejected", message)
    reply.check(now)
    if reply.is_page:  # a sign-in or maintenance page, served as a success
        raise unreadable_reply()
