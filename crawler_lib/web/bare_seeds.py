"""The other addresses that a seed such as `example.org` may mean, for when https://example.org/ does not answer."""

from dataclasses import replace

from crawler_lib.records.rows import FrontierRow
from crawler_lib.records.vocabulary import Via
from crawler_lib.web.discovery import new_entry, seed_key_of
from crawler_lib.web.domains import domain_of
from crawler_lib.web.urls import split_origin


def with_other_scheme(entry: FrontierRow) -> FrontierRow:
    """The entry with http for https, or the reverse. Its key stays."""
    scheme = "http" if entry.scheme == "https" else "https"
    url, request_url = (one and scheme + one[one.index(":") :] for one in (entry.url, entry.request_url))
    return replace(entry, scheme=scheme, url=str(url), request_url=request_url)


def www_twin(entry: FrontierRow) -> FrontierRow | None:
    """The seed at www.example.org for one at example.org, and the reverse. Other subdomains have none."""
    domain = domain_of(entry.host)
    host = {domain: f"www.{domain}", f"www.{domain}": domain}.get(entry.host)
    if not host:
        return None
    url, request_url = (one and f"https://{host}{split_origin(one)[1]}" for one in (entry.url, entry.request_url))
    return replace(
        new_entry(str(url), request_url, 0, Via.SEED, entry.url),
        kind=entry.kind,
        bare=True,
        seed_key=seed_key_of(entry),
    )
