"""The whole path for an LMS that speaks REST."""

import json
import os
import subprocess

from tests.support.databases import on_sqlite
from tests.support.manual import code_blocks
from tests.support.programs import need_program
from tests.support.school import COURSE, NO_RELU, PROBLEM
from tests.support.server import GRADER, serving, variables_for

ROSTER = f"{COURSE}/roster"


@on_sqlite
def test_the_calls_in_the_manual_run(settings):
    need_program("curl")
    need_program("jq")
    with serving(settings) as server:
        path = f"{GRADER.parent}{os.pathsep}{os.environ['PATH']}"
        variables = {"GRADER_PUBLIC_URL": server.url, "PATH": path, "no_proxy": "*"}
        script = "".join(code_blocks("docs/lms.md", "sh"))
        printed = subprocess.check_output(
            ["bash", "-euo", "pipefail", "-c", script],
            env=os.environ | variables_for(settings) | variables,
        )
    *_, roster, link, problem, attempt, _, feed, gradebook = map(json.loads, printed.splitlines())
    assert roster["counts"]["added"] == 2
    assert link["url"].startswith(server.url)
    assert problem["config"]["x"] == [2, 1]
    assert (attempt["username"], attempt["submitted_by"]) == ("ada", "prof")
    assert [(item["lms_id"], item["points"]) for item in feed["items"]] == [("4712", 12)]
    assert [row["grades"]["week-1"] for row in gradebook["items"]] == [10, 12]


def test_a_roster_follows_the_lms_ids_and_is_taken_whole_or_not_at_all(classroom):
    lms = classroom.integration("roster")

    def sync(*members, query="", expect=200):
        return lms.put(ROSTER + query, {"members": members}, expect)

    def students():
        found = lms.get(ROSTER)["items"]
        return {m["username"]: (m["lms_id"], m["name"]) for m in found if m["role"] == "student"}

    sync({"lms_id": "1", "username": "ada"}, {"lms_id": "2", "name": "Cy"})
    renamed = {"lms_id": "1", "username": "lovelace", "name": "Ada"}
    sync(renamed, {"lms_id": "2"}, query="?drop_missing=true")
    assert students() == {"ada": ("1", "Ada"), "lms-2": ("2", "Cy")}
    assert list(sync({"lms_id": "3"}, {"lms_id": "3"}, expect=422)["errors"]) == [
        "members.1.username"
    ]
    assert list(sync({"lms_id": ""}, expect=422)["errors"]) == ["members.0.lms_id"]
    sync({"lms_id": "3", "role": "instructor"}, expect=403)
    assert sync(query="?drop_missing=true&dry_run=true")["counts"]["dropped"] == 2
    assert len(students()) == 2


def test_voids_and_regrades_reach_the_feed(classroom):
    classroom.assign()
    classroom.ada.submit(NO_RELU)
    hw = PROBLEM.removesuffix("/problems/p")
    classroom.prof.put(f"{PROBLEM}/voided-steps/h")
    classroom.prof.delete(f"{PROBLEM}/voided-steps/h", 200)
    problem = classroom.prof.get(hw)["problems"][0]
    classroom.prof.patch(hw, {"problems": [problem | {"follow_through": 0}]})
    classroom.prof.post(f"{hw}/regrades", {"apply": True}, 200)
    feed = classroom.integration("grades").get(f"{COURSE}/grade-changes")["items"]
    told = [(item["cause"], item["points"]) for item in feed]
    assert told == [("attempt", 10), ("void", 12), ("void", 10), ("regrade", 6)]
