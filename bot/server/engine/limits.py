"""How long the engine waits, and when it gives up."""

from dataclasses import dataclass

from bot.core.base.errors import RefusedError, UnavailableError
from bot.edges.github.pacing import IN_FLIGHT


@dataclass(frozen=True, slots=True)
class EngineLimits:
    """Times are in seconds."""

    task: float = 15 * 60
    drain: float = 22
    """With the rest of a shutdown, within the 30 s that Kubernetes and Heroku allow."""
    lease: float = 30
    """A replica that is silent for this long loses its work. It stops by itself after half."""
    beat: float = 5
    """Between heartbeats, and between rounds of upkeep."""
    poll: float = 1
    """Between looks for tasks that have come due, or that another process added."""
    in_flight: float = IN_FLIGHT
    """Before an interrupted task runs again."""
    first_wait: float = 1
    longest_wait: float = 30 * 60
    tries: int = 24
    """For a temporary error: about six hours."""
    bug_tries: int = 3

    def wait_after(self, error: Exception, tries: int, jitter: float) -> float | None:
        """Seconds until the next try, or None to park. `jitter` is from 0 to 1."""
        if isinstance(error, RefusedError):
            return None
        is_temporary = isinstance(error, UnavailableError)
        if tries >= (self.tries if is_temporary else self.bug_tries):
            return None
        backoff = min(self.first_wait * 2.0 ** (tries - 1), self.longest_wait)
        asked = error.retry_after if isinstance(error, UnavailableError) else None
        return max(backoff * (1 - jitter / 4), (asked or 0) + jitter * self.first_wait)
