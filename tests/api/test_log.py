from tests.support.school import ASSIGNMENT, NO_RELU, RIGHT, TEXTBOOK


def test_filters_narrow_the_log_to_what_each_caller_may_see(classroom, clock):
    ada, bob, prof = classroom.ada, classroom.bob, classroom.prof
    classroom.assign(problems=[TEXTBOOK, TEXTBOOK | {"slug": "q"}])
    rival = classroom.account("rival", "instructor")
    rival.post("/courses", {"slug": "other", "title": "Other"})
    rival.put("/courses/other/roster/ada", {})
    rival.post("/courses/other/assignments", {"slug": "hw", "title": "T", "problems": [TEXTBOOK]})
    made = {"right": ada.submit(RIGHT), "slip": bob.submit(NO_RELU)}
    clock.advance(hours=1)
    made |= {
        "second": ada.submit({"y": 0}, to=f"{ASSIGNMENT}/problems/q"),
        "practice": ada.submit({"total": 9}, to="/exercises/parameter-count"),
        "elsewhere": ada.submit(RIGHT, to="/courses/other/assignments/hw/problems/p"),
        "unrelated": classroom.account("stranger").practise(RIGHT),
    }

    def found(client, **filters):
        ids = [item["id"] for item in client.get("/attempts", **filters)["items"]]
        assert ids == sorted(ids, reverse=True)
        return " ".join(name for name, attempt in made.items() if attempt["id"] in ids)

    assert found(prof) == "right slip second practice"
    assert found(rival) == found(rival, username="ada") == "practice elsewhere"
    assert found(ada) == "right second practice elsewhere"
    assert found(classroom.account("root", "admin")) == " ".join(made)
    assert found(prof, course="nn") == found(prof, assignment="hw") == "right slip second"
    assert found(prof, username="ada") == "right second practice"
    assert found(prof, username="ada", course="nn", assignment="hw", problem="p") == "right"
    assert found(prof, exercise="parameter-count") == "practice"
    assert found(prof, status="wrong") == "second"
    assert found(prof, mistake="skipped-activation") == "slip"
    assert found(prof, mistake="skipped") == found(prof, mistake="%") == ""
    assert found(prof, course="nn", since="2030-01-10T20:30") == "second"
    assert found(prof, until="2030-01-10T12:30") == "right slip"
    assert found(bob, course="nn") == found(bob, assignment="hw") == "slip"
    assert found(bob, course="nn", username="ada") == ""
    prof.get("/attempts", expect=404, course="other")
