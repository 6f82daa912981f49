"""The pages that students use."""

from grader.web import pictures
from grader.web.pages import Pages
from grader.web.student import coursework, history, practice, quizzes, submitting

_COURSE = "/courses/<course>"

_pages = Pages("student")
_pages.add("GET", "/")(coursework.home)
_pages.add("GET", _COURSE)(coursework.course)
_pages.add("GET", f"{_COURSE}/<assignment>")(coursework.assignment)
_pages.add("GET POST", f"{_COURSE}/<assignment>/<problem>", once=False)(coursework.problem)
_pages.add("GET POST", f"{_COURSE}/<assignment>/<problem>/saved", once=False)(quizzes.saved_boxes)
_pages.add("POST", f"{_COURSE}/<assignment>/quiz/start", once=False)(quizzes.start)
_pages.add("POST", f"{_COURSE}/<assignment>/quiz/finish", once=False)(quizzes.finish)
_pages.add("GET", f"{_COURSE}/<assignment>/quiz/time")(quizzes.quiz_time)
_pages.add("GET", "/practice")(practice.catalogue)
_pages.add("GET POST", "/practice/<exercise>", once=False)(practice.practice)
_pages.add("GET", "/practice/<exercise>/new")(practice.new_numbers)
_pages.add("GET", "/progress")(practice.progress)
_pages.add("GET", "/mistakes/<mistake>/practice")(practice.practise_mistake)
_pages.add("GET", "/pictures/<signed_id>")(pictures.picture)
_pages.add("GET", "/attempts")(history.history)
_pages.add("GET POST", "/attempts/<int:attempt_id>")(history.attempt)
_pages.add("POST", "/read", once=False)(submitting.read)

blueprints = (_pages.blueprint,)
