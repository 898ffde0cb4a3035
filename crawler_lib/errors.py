"""Errors that a user can mend. Each message names the cause and the fix."""


class CrawlError(Exception):
    """The base class of these errors. The command line prints the message without a traceback."""


class InputError(CrawlError):
    """A setting, a seed file, a ROOT or another argument is wrong. Nothing was changed."""


class BusyError(CrawlError):
    """Another process holds the lease."""

    def __init__(self, job: str, place: str, holder: str) -> None:
        advice = "Watch it with `lakecrawl status`, add URLs with `lakecrawl seed`, or stop it with `lakecrawl pause`."
        super().__init__(
            f"The {job} at {place} is already running ({holder}). {advice if job == 'crawl' else 'Wait for it to end.'}"
        )


class StoreError(CrawlError):
    """The object store does not answer, or answers with a fault of its own."""

    def __init__(self, place: str, cause: str) -> None:
        super().__init__(
            f"The store at {place} failed: {cause}. Check the network, AWS_ENDPOINT_URL and the keys. Nothing that "
            "was saved is lost: run the same command again to go on."
        )


class DamagedError(CrawlError):
    """A file or a table of the crawl cannot be read, or lacks a part."""


class BlockedError(CrawlError):
    """A round failed a check, as when our own network is down, and was not published."""
