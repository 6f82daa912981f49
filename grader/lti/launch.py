"""What a verified launch says."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.lti.people import Person
from grader.lti.urls import origins_of


@dataclass(frozen=True)
class Context:
    """A course. Its id is unique only within a deployment, and changes when it is copied."""

    id: str
    title: str | None
    label: str | None


@dataclass(frozen=True)
class ResourceLink:
    """A placed link. Its id is unique only within a deployment, and changes when it is copied."""

    id: str
    title: str | None


@dataclass(frozen=True)
class DeepLinking:
    """The LMS asks for links to place. Keep this until the instructor has chosen."""

    deployment_id: str
    return_url: str
    wants_url: bool = True
    accepts_line_item: bool = True
    data: object = None  # opaque JSON, to be echoed


@dataclass(frozen=True)
class GradeService:
    """The line item may be absent, or change: take it afresh from each launch."""

    scopes: frozenset[str]
    line_items_url: str | None
    line_item_url: str | None


@dataclass(frozen=True)
class Launch:
    """Exactly one of `link` and `deep_linking` is set."""

    issuer: str
    deployment_id: str
    user: Person
    context: Context | None
    link: ResourceLink | None
    deep_linking: DeepLinking | None
    # A copied link keeps these, and its instructor can edit them: they grant nothing.
    custom: Mapping[str, str]
    grades: GradeService | None
    roster_url: str | None

    @property
    def service_origins(self) -> frozenset[str]:
        """Where the LMS signed that its services are. Add these to `Platform.other_origins`."""
        grades = (self.grades.line_items_url, self.grades.line_item_url) if self.grades else ()
        return origins_of(self.roster_url, *grades)
