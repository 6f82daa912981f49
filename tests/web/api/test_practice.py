import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from grader.web.app import create_app
from tests.support.commands import grader
from tests.support.databases import on_sqlite
from tests.support.school import NO_RELU, PROBLEM, RIGHT, Client, wrong_y


def test_an_attempt_is_marked_stored_and_read_back_by_its_owner_alone(school, clock):
    ada, typed = school.account("ada"), {"z": "［1，－1］", "h": [1, -1], "y": 2}
    attempt = ada.practise(typed)
    assert attempt["score"] == pytest.approx(5 / 6)
    assert (attempt["first_error"], attempt["answers"]) == ("h", typed)
    assert (attempt["username"], attempt["submitted_at"]) == ("ada", clock.after())
    assert attempt["steps"]["h"] == {
        "status": "wrong",
        "score": 0.5,
        "read": [1, -1],
        "cells": ["correct", "wrong"],
        "mistake": "skipped-activation",
    }
    assert ada.get("/attempts")["items"] == [attempt]
    path = f"/attempts/{attempt['id']}"
    assert ada.get(path) == attempt | {"config": ada.get("/exercises/mlp-forward")["config"]}
    bob = school.account("bob")
    bob.get(path, expect=404)
    assert bob.get("/attempts", username="ada")["items"] == []
    school.account("prof", "instructor").get(path, expect=404)
    [mark] = school.account("root", "admin").get(path)["marks"]
    assert mark["evidence"]["h"]["key"] == [1, 0]


@on_sqlite
def test_every_exercise_is_listed_and_described_without_its_key(school):
    ada = school.account("ada")
    listed = ada.get("/exercises")["items"]
    assert {"mlp-forward", "tiny-transformer"} <= {entry["id"] for entry in listed}
    for entry in listed:
        shown = ada.get(f"/exercises/{entry['id']}")
        words = {"id", "version", "title", "statement", "hint"}
        assert set(shown) == words | {"config", "decimals", "steps"}
        assert {key for step in shown["steps"] for key in step} <= {
            "name",
            "shape",
            "kind",
            "options",
        }
    ada.get("/exercises/no-such", expect=404)
    first = ada.get("/exercises", limit=2)
    assert first["items"] + ada.get("/exercises", cursor=first["next"])["items"] == listed


@on_sqlite
def test_a_variant_is_a_preset_or_a_seed(school):
    ada = school.account("ada")
    assert ada.get("/exercises/mlp-forward", variant="second-input")["config"]["x"] == [1, 3]
    assert ada.practise({"z": [-2, 2], "h": [0, 2], "y": 3}, variant="second-input")["score"] == 1
    attempt = ada.practise(RIGHT, variant=7)
    shown = ada.get("/exercises/mlp-forward", variant=7)
    assert ada.get(f"/attempts/{attempt['id']}")["config"] == shown["config"]


def test_an_idempotency_key_gives_the_first_attempt_again_to_the_same_user(school):
    ada = school.account("ada")
    first = ada.practise(RIGHT, key="k")
    assert ada.practise(RIGHT, key="k", expect=200) == first
    assert "Idempotency-Key" in ada.practise(NO_RELU, key="k", expect=422)["errors"]
    ada.practise(RIGHT, key="k", variant="second-input", expect=422)
    assert school.account("bob").practise(RIGHT, key="k")["id"] != first["id"]
    ada.practise({"y": "three"}, key="unused", expect=422)
    ada.practise(RIGHT, key="unused")
    assert len(ada.get("/attempts")["items"]) == 2


def test_racing_requests_with_one_key_store_one_attempt(school):
    ada = school.account("ada")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: ada.practise(RIGHT, None, "k"), range(16)))
    assert sorted(reply.status_code for reply in replies) == [200] * 15 + [201]
    assert len({reply.json["id"] for reply in replies}) == len(ada.get("/attempts")["items"]) == 1


def test_paging_gives_each_attempt_once_while_more_arrive(school):
    ada = school.account("ada")
    ids = [ada.practise(wrong_y(n))["id"] for n in range(6)]
    first = ada.get("/attempts", limit=3)
    ada.practise(RIGHT)
    second = ada.get("/attempts", limit=3, cursor=first["next"])
    assert [item["id"] for item in first["items"] + second["items"]] == ids[::-1]
    assert second["next"] is None


def test_the_rate_limit_is_shared_by_workers_and_is_per_student(school, site, clock):
    limited = replace(site, settings=replace(site.settings, rate_limit=3))
    token = school.account("ada").token
    one, other = Client(create_app(limited), token), Client(create_app(limited), token)
    for worker in (one, other, one):
        worker.practise(RIGHT)
    clock.advance(seconds=20)
    refused = other.practise(RIGHT, expect=None)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "40")
    Client(one.app, school.account("bob").token).practise(RIGHT)
    clock.advance(seconds=40)
    other.practise(RIGHT)
    assert len(one.get("/attempts")["items"]) == 4


@on_sqlite
def test_both_routes_describe_a_problem_as_the_command_does(classroom):
    shown = json.loads(grader("show", "mlp-forward", "--json").stdout)
    assert classroom.ada.get("/exercises/mlp-forward") == shown
    classroom.assign()
    assert classroom.ada.get(PROBLEM).items() >= (shown | {"exercise": "mlp-forward"}).items()
