"""Takes a user's seeds, settings and retries into a crawl, for the next round to find."""

import os
import re
import time
from collections.abc import Iterable

from crawler_lib.errors import InputError
from crawler_lib.frontier.inbox import Inbox, RetryRequest
from crawler_lib.frontier.pending_work import pending_work
from crawler_lib.frontier.requeue import requeue
from crawler_lib.frontier.seeds import sources
from crawler_lib.frontier.seeds.files import SeedReport
from crawler_lib.logs import log
from crawler_lib.records.vocabulary import Reason, http_reason
from crawler_lib.settings.model import Settings
from crawler_lib.storage import steps
from crawler_lib.storage.control import Control
from crawler_lib.storage.store import Store
from crawler_lib.web.media import wanted_types

PathLike = str | os.PathLike[str]
# A change of one of these settings gives the URLs that it had turned away another chance.
_DECIDES: dict[str, list[str]] = {
    "scope": [Reason.OUT_OF_SCOPE],
    "include": [Reason.NOT_INCLUDED],
    "exclude": [Reason.EXCLUDED],
    "proxy": [Reason.NO_SUCH_HOST, Reason.UNREACHABLE],
    "network": [Reason.ADDRESS_NOT_ALLOWED],
    "block": [Reason.DENIED],
    "block_file": [Reason.DENIED],
    "ca_file": [Reason.BAD_CERTIFICATE],
    "name_servers": [Reason.NO_SUCH_HOST],
    "max_page_bytes": [Reason.TOO_LARGE],
    "hosts": [Reason.HOST_PAGE_LIMIT],
    "max_pages_per_host": [Reason.HOST_PAGE_LIMIT],
    "trap_patience": [Reason.BARREN_PATTERN, Reason.BARREN_HOST, Reason.TOO_MANY_FEEDS, Reason.IGNORED_PARAMETER],
    "access": [Reason.LOGIN_FAILED, http_reason(401), http_reason(403)],
}


_ODD_HOST = re.compile(r"^[^.:]*[^.:*][^.:]*$|^\.|[^\w.:*\[\]-]")  # a lone word, or with a character that no host has


def add_seeds(
    store: Store,
    settings: Settings,
    urls: str | Iterable[str],
    seeds: PathLike | Iterable[PathLike],
    column: str | None,
) -> SeedReport:
    files = [seeds] if isinstance(seeds, str | os.PathLike) else list(seeds)
    urls = [urls] if isinstance(urls, str) else urls
    report = sources.add_seeds(store, urls, [os.fspath(file) for file in files], column, settings)
    _warn_of_bad_lines(report)
    if not report.added and (report.bad or files or not _has_urls(store, settings)):
        raise InputError("There is no usable seed. A seed is a URL such as https://example.org/, or a host name.")
    return report


def adopt_settings(store: Store, before: Settings, settings: Settings) -> None:
    changed = {name for name in _DECIDES if getattr(before, name) != getattr(settings, name)}
    for pattern in {*settings.include, *settings.exclude} - {*before.include, *before.exclude}:
        host = pattern.partition("/")[0]
        if _ODD_HOST.search(host) and host != "localhost":
            log.warning(
                "The pattern %s is for a host named %s. For a path on any host, write */%s.", pattern, host, pattern
            )
    if settings.block_file and (report := sources.load_block_list(store, settings.block_file)):
        _warn_of_bad_lines(report)
        changed.add("block_file")
    requests = [RetryRequest(reason, None) for reason in {reason for name in changed for reason in _DECIDES[name]}]
    if new_types := wanted_types(settings.media) - wanted_types(before.media):
        requests.append(RetryRequest(Reason.NOT_HTML, None, sorted(new_types)))
    # What an open round has turned away is not in the frontier yet.
    has_open_round = requests and pending_work(store, before, time.time()).work.is_done(steps.OPEN)
    for request in requests:
        Inbox(store).add_request(request) if has_open_round else requeue(store, request)
    Control(store).save_settings(settings.model_dump(mode="json"))


def _has_urls(store: Store, settings: Settings) -> bool:
    pending = pending_work(store, settings, time.time())
    return bool(pending.last or pending.has_work)


def _warn_of_bad_lines(report: SeedReport) -> None:
    for problem in report.problems:
        log.warning("Skipped %s", problem)
    if report.bad > len(report.problems):
        log.warning("Skipped %s more bad lines.", f"{report.bad - len(report.problems):,}")
