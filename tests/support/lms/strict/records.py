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
    given_name: str | None = None
    family_name: str | None = None
    login: str | None = None
    locale: str = "en"
    timezone: str = "99"  # Moodle's word for the server's own
    switched_role: str | None = None  # Moodle's "Switch role to", which only launches show


@dataclass
class Grade:
    points: float | None
    stamped: datetime
    written: datetime
    progress: str = "FullyGraded"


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
    allows_one_attempt: bool = False
    submitted: dict = field(default_factory=dict)  # Canvas: when each student handed something in
    typed: set = field(default_factory=set)  # Canvas: whose grade a teacher typed
    locked: set = field(default_factory=set)  # Moodle: whose grade is locked
    broken: set = field(default_factory=set)  # whose grade crashes the server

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
    concluded: int | None = None  # Canvas: the status with which it then answers, 422 or 404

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

    def duplicate(self, link):
        maximum = link.column and link.column.maximum
        return self.add_link(f"{link.title} (copy)", link.custom, maximum, url=link.url)

    def delete(self, link):
        self.columns = [column for column in self.columns if column.link_id != link.id]
        self.links.remove(link)
