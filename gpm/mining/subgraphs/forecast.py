"""A warning for an exact search that is going to take hours."""

import time

from gpm.errors import warn

SETTLED_SECONDS = 60  # Before this, compiling and the first few batches say little about the rest.
LONG_SECONDS = 3600


class Forecast:
    """Follows a search that is this `share` of its call. With a share of zero it says nothing."""

    def __init__(self, share: float) -> None:
        self.share, self.done, self.start = share, 0.0, time.monotonic()

    def note(self, share: float) -> None:
        """One more share of the call is done."""
        self.done += share
        seconds = time.monotonic() - self.start
        if self.done and seconds >= SETTLED_SECONDS and (left := seconds * (self.share / self.done - 1)) > LONG_SECONDS:
            self.share = 0.0
            warn(
                f"at this pace the search needs about {left / 3600:,.1f} more hours; "
                "gpm.estimate_embeddings, or task=estimate, gives an approximate count far sooner"
            )
