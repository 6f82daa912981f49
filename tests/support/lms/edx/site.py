"""Stands in for the rest of Open edX around the real LTI views: a course, people and grades."""

import json
from collections import defaultdict
from functools import cache
from types import SimpleNamespace
from uuid import uuid4

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.http import JsonResponse
from django.shortcuts import redirect
from django.urls import include, path
from lti_consumer import api
from lti_consumer.data import Lti1p3LaunchData
from lti_consumer.models import CourseAllowPIISharingInLTIFlag, Lti1p3Passport, LtiConfiguration
from lti_consumer.plugin import compat
from opaque_keys.edx.keys import CourseKey

COURSE = CourseKey.from_string("course-v1:Paper+NN101+2026")
members = {}
published = defaultdict(dict)


def signed_in(get_response):
    def middleware(request):
        request.user = AnonymousUser()
        return get_response(request)

    return middleware


def _block(location):
    def publish(user_id, share, *_):
        published[location][user_id] = share

    return SimpleNamespace(
        display_name="Homework",
        scope_ids=SimpleNamespace(usage_id=location),
        weight=10,
        has_score=True,
        is_past_due=lambda: False,
        max_score=lambda: 10,
        set_user_module_score=publish,
    )


compat.load_enough_xblock = compat.load_block_as_user = _block
compat.get_user_from_external_user_id = lambda user_id: user_id
compat.user_has_studio_write_access = lambda *_: True
compat.get_course_members = lambda _: {member["id"]: dict(member) for member in members.values()}
compat.merge_course_forum_roles = lambda _, found: found
compat.batch_get_or_create_externalids = lambda users: {
    user.id: SimpleNamespace(external_user_id=user.username) for user in users
}
User.profile = User.groups  # the roster view prefetches a relation of this name


@cache  # making a key is slow, so blocks share one
def _key():
    passport = Lti1p3Passport.objects.create()
    return {
        "lti_1p3_internal_private_key": passport.lti_1p3_private_key,
        "lti_1p3_internal_private_key_id": passport.lti_1p3_private_key_id,
    }


def install(tool_url, grades):
    CourseAllowPIISharingInLTIFlag.objects.get_or_create(course_id=COURSE, enabled=True)
    keyset_url = tool_url + "/lti/jwks"
    block = LtiConfiguration.objects.create(
        version=LtiConfiguration.LTI_1P3,
        config_store=LtiConfiguration.CONFIG_ON_DB,
        location=COURSE.make_usage_key("lti_consumer", uuid4().hex),
        lti_1p3_passport=Lti1p3Passport.objects.create(
            lti_1p3_tool_keyset_url=keyset_url, **_key()
        ),
        lti_1p3_oidc_url=tool_url + "/lti/login",
        lti_1p3_launch_url=tool_url + "/lti/launch",
        lti_advantage_deep_linking_enabled=True,
        lti_advantage_deep_linking_launch_url=tool_url + "/lti/launch",
        lti_advantage_enable_nrps=True,
        lti_advantage_ags_mode=grades,
    )
    shown = api.get_lti_1p3_launch_info(_launch_data(block, "author", {"roles": ["staff"]}))
    return {
        "issuer": settings.LMS_ROOT_URL,
        "client_id": shown["client_id"],
        "deployment_id": shown["deployment_id"],
        "auth_url": shown["oidc_callback"],
        "token_url": shown["token_url"],
        "jwks_url": shown["keyset_url"],
    }


def enrol(user_id, role, name, email):
    user, _ = User.objects.get_or_create(username=user_id)
    members[user_id] = {"id": user.id, "roles": [role], "name": name, "email": email}
    return {}


def gradebook(client_id):
    return published[_configuration(client_id).location]


def control(request, action):
    actions = {"install": install, "enrol": enrol, "gradebook": gradebook}
    return JsonResponse(actions[action](**json.loads(request.body)))


def start(request):
    user_id = request.GET["user_id"]
    data = _launch_data(_configuration(request.GET["client_id"]), user_id, members[user_id])
    if request.GET["deep_linking"] == "1":
        return redirect(api.get_lti_1p3_launch_start_url(data, deep_link_launch=True))
    return redirect(api.get_lti_1p3_content_url(data))


def _configuration(client_id):
    return LtiConfiguration.objects.get(lti_1p3_passport__lti_1p3_client_id=client_id)


def _launch_data(block, user_id, member):
    return Lti1p3LaunchData(
        user_id=user_id,
        user_role=member["roles"][0],
        config_id=block.config_id,
        resource_link_id=str(block.location),
        name=member.get("name"),
        email=member.get("email"),
        context_id=str(COURSE),
        context_type=["course_offering"],
        context_title="Neural networks",
    )


urlpatterns = [
    path("api/", include("lti_consumer.plugin.urls")),
    path("control/<action>", control),
    path("start", start),
]
