"""Everything in the protocol that needs the network, a key or the time."""

from collections.abc import Callable, Mapping

from grader.lti.advantage import (
    AccessTokens,
    Advantage,
    ContentLink,
    FormPost,
    LineItem,
    Member,
    Score,
    deep_linking_reply,
    ensure_line_item,
    fetch_roster,
    line_item_urls,
    send_score,
)
from grader.lti.keys import KeySets, ToolKey
from grader.lti.launch import (
    DeepLinking,
    GradeService,
    Launch,
    check_freshness,
    check_parties,
    read_launch,
    signed_claims,
)
from grader.lti.outbound import Outbound, OutboundPolicy, Resolver, system_resolver
from grader.lti.protocol import Clock
from grader.lti.registration import Platform, Tool, register


class LtiClient:
    """Make one per process: it holds the caches, and threads may share it.

    A call to an LMS that fails raises TryLater or Refused.
    """

    def __init__(
        self,
        signing_key: Callable[[], ToolKey],
        clock: Clock,
        policy: OutboundPolicy | None = None,
        resolver: Resolver = system_resolver,
    ) -> None:
        self._signing_key = signing_key  # asked each time, so that rotation needs no restart
        self._clock = clock
        self._outbound = Outbound(policy or OutboundPolicy(), resolver)
        self._key_sets = KeySets(self._outbound, clock)
        tokens = AccessTokens(self._outbound, signing_key, clock)
        self._advantage = Advantage(self._outbound, tokens, clock)

    def verify_launch(self, platform: Platform, id_token: str, nonce: str) -> Launch:
        """`platform` and `nonce` are the Login's, taken once from storage. Raises LaunchRefused."""
        claims = signed_claims(id_token, platform, self._key_sets)
        check_parties(claims, platform)
        check_freshness(claims, nonce, self._clock())
        return read_launch(claims, platform)

    def deep_linking_reply(
        self, platform: Platform, request: DeepLinking, link: ContentLink | None
    ) -> FormPost:
        """The form that returns to the LMS. `link` is None if the instructor cancelled."""
        return deep_linking_reply(platform, request, link, self._signing_key(), self._clock())

    def send_score(self, platform: Platform, line_item_url: str, score: Score) -> None:
        """Raises unless it is delivered. It is dated now, so send only a student's latest."""
        send_score(self._advantage, platform, line_item_url, score)

    def ensure_line_item(
        self, platform: Platform, grades: GradeService, wanted: LineItem, link_id: str | None = None
    ) -> str:
        """The grade column's address. It is looked up or created if the launch named none."""
        return ensure_line_item(self._advantage, platform, grades, wanted, link_id)

    def line_item_urls(self, platform: Platform, grades: GradeService) -> frozenset[str] | None:
        """The addresses of our columns in the course. None if the LMS does not list them."""
        return line_item_urls(self._advantage, platform, grades)

    def fetch_roster(self, platform: Platform, roster_url: str) -> tuple[Member, ...]:
        """Read every page or raise an error, so that a missing member has really left."""
        return fetch_roster(self._advantage, platform, roster_url)

    def register(self, params: Mapping[str, str], tool: Tool) -> Platform:
        """Dynamic Registration. It fetches an address from `params`: check an invitation first."""
        return register(self._outbound, self._clock, params, tool)
