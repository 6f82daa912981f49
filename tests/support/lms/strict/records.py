"""What the platform stores."""

from dataclasses import dataclass, field
from datetime import datetime
from uuid import uuid4


def new_id():
    return uuid4().hex[:12]


@dataclass
class Client:
    login_url: str
    redirect_uris: list
    jwks_url: str
    launch_url: str
    scopes: tuple
    metadata: dict | None = None  # as sent to Dynamic Registration
    id: str = field(default_factory=new_id)
    deployment_id: str = field(default_factory=new_id)
    keys: dict = field(default_factory=dict)


@dataclass
class User:
    id: str
    role: str  # a key of names.ROLES
    name: str | None = None
    email: str | None = None
    active: bool = True


@dataclass
class Grade:
    points: float | None
    stamped: datetime
    written: datetime


@dataclass
class Column:
    label: str
    maximum: float
    resource_id: str | None = None
    link_id: str | None = None
    published: bool = True
    id: str = field(default_factory=new_id)
    grades: dict = field(default_factory=dict)
    attempts_spent: int = 0

    @property
    def points(self):
        return {user_id: grade.points for user_id, grade in list(self.grades.items())}


@dataclass
class Link:
    course: "Course" = field(repr=False, compare=False)
    title: str
    custom: dict
    url: str | None = None
    id: str = field(default_factory=new_id)

    @property
    def column(self):
        return next((c for c in self.course.columns if c.link_id == self.id), None)


@dataclass
class Course:
    title: str
    client: Client
    id: str = field(default_factory=new_id)
    users: dict = field(default_factory=dict)
    links: list = field(default_factory=list)
    columns: list = field(default_factory=list)

    def enrol(self, user_id, role="student", **details):
        self.users[user_id] = User(user_id, role, **details)
        return self.users[user_id]

    def add_link(self, title="Homework", custom=None, maximum=None, resource_id=None, url=None):
        """With a grade column if it has a `maximum`."""
        link = Link(self, title, dict(custom or {}), url)
        self.links.append(link)
        if maximum:
            self.columns.append(Column(title, maximum, resource_id, link.id))
        return link
