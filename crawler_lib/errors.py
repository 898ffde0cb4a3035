"""Errors that a user can mend. Each message names the cause and the fix."""


class CrawlError(Exception):
    """The base of them all: the command line prints the message, without a traceback."""


class InputError(CrawlError):
    """A setting, a seed file, a ROOT or another argument is wrong. Nothing was changed."""


class BusyError(CrawlError):
    """Another driver holds the crawl's lease."""


class OutageError(CrawlError):
    """Our own network or resolver is down. No site was blamed for it."""
